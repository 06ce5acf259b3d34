//! What the running process shows of one cohort's members.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::history::History;
use crate::model::Wait;
use crate::model::code::Direction;
use crate::model::live::activity::{Flow, Motion, Vitals};
use crate::model::live::proof::{Alarm, Holding, Outside, Release, Wakers};
use crate::model::live::{Channel, Live, Topic, USUAL_CASES};
use crate::series::{Departure, Process, TimeAtStack};
use crate::triage::sizes::{LONGEST_POLL, SOON_MS};

/// Thousands of stacks may wait on one semaphore, and each keeps its own list.
const MOST_RELEASERS: usize = 256;

pub type Addresses = SmallVec<[u64; USUAL_CASES]>;

/// What `--pid` read about a cohort. Where members differ, the facts are about the member that has stayed longest.
pub struct Probe<'a> {
    pub cases: Vec<LiveCase<'a>>,
    /// The address of the lock, WaitGroup or Cond, or else of the first channel that [`awaited`] gives.
    pub object: Option<u64>,
    pub motion: Option<Motion>,
    /// The scheduler has not run the goroutine once during its stay.
    pub is_still: bool,
    /// Some goroutines have woken and come back to the very same channels, so the wait is in a loop.
    pub loops: bool,
    /// The goroutine keeps waking, and is seen nowhere but on the very same channels, as in a call that polls.
    pub polls: bool,
    pub alarm: Option<Alarm>,
    pub death: Death,
    /// Other goroutines have been at this stack for as long, and are not proved stuck. Later arrivals do not count,
    /// since they may only have missed the scan of the heap.
    pub has_living_twins: bool,
    /// Who can reach each address that [`awaited`] gives. Empty unless that is known for all.
    pub wakers: Vec<&'a Wakers>,
    pub holding: Option<&'a Holding>,
    /// The ids of the goroutines with a deferred call that would end the wait.
    pub releasers: Vec<(u64, Release)>,
    pub outside: Option<&'a Outside>,
    /// All the members wait for the same peer, file or child process.
    pub has_one_peer: bool,
    /// All the members are HTTP handlers that have hijacked a connection which another goroutine serves.
    pub has_hijacked: bool,
    /// The waits that ended at this stack in the last interval.
    pub flow: Option<Flow>,
    /// The waits that ended on `object`, at any stack.
    pub object_flow: Option<Flow>,
}

/// How much of a wait is proved never to end, because no goroutine that could run can reach the channel or the lock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Death {
    None,
    /// One done channel is dead, though a timer or another channel may still wake the goroutine.
    Signal,
    /// Every channel that carries values is dead. Only cancellation or a timer is left.
    Values,
    /// Nothing can ever wake the goroutine.
    Whole,
}

/// One channel operation of a wait, as read from the process. A cohort is at one line, so its goroutines have the same
/// cases.
#[derive(Clone, Copy)]
pub struct LiveCase<'a> {
    pub direction: Direction,
    /// The address of the first goroutine's channel.
    pub address: u64,
    pub channel: &'a Channel,
    /// On how many different channels the cohort waits in this case.
    pub channels: usize,
}

impl LiveCase<'_> {
    /// Whether the case sends, or receives from a channel that is neither a timer nor a mere signal such as
    /// `ctx.Done()`.
    fn carries_values(&self) -> bool {
        self.direction == Direction::Send || !(self.channel.is_timer() || self.channel.is_signal())
    }
}

impl<'a> Probe<'a> {
    pub fn of(process: &'a Process, history: &History, stays: &[&TimeAtStack], flow: Option<Flow>) -> Option<Self> {
        let oldest = history.members.iter().min_by_key(|stay| (stay.first, stay.has_woken))?;
        let (live, id) = (live_at(process, oldest.last)?, oldest.goroutine.id);
        let cases = cases(process, history);
        let awaited = awaited(live, id);
        let object = awaited.first().copied();
        let mut values = cases.iter().filter(|case| case.carries_values()).peekable();
        let has_own_channels = values.peek().is_some() && values.all(|case| case.channels >= history.members.len());
        let (worst, latest) = (death(process, oldest), history.members.iter().map(|stay| stay.first).max()?);
        let is_living_twin = |stay: &&TimeAtStack| {
            stay.end == Departure::NotYet && stay.first < latest.max(1) && death(process, stay) < worst
        };
        let mut ended = stays.iter().filter(|stay| stay.goroutine.id == id && stay.end != Departure::NotYet);
        let mut has_always_looped = || process.is_throughout(oldest) && ended.all(|stay| has_looped(process, stay));
        let peer = |id| live.proof.outside(id).map(|outside| &outside.name);
        Some(Probe {
            object,
            motion: live.activity.motion(id),
            is_still: oldest.has_woken == Some(false) && history.window.is_some(),
            loops: has_own_channels && history.members.len() > 1 && stays.iter().any(|stay| has_looped(process, stay)),
            polls: !cases.is_empty() && live.activity.motion(id) == Some(Motion::Woke) && has_always_looped(),
            alarm: live.proof.alarm(id),
            death: worst,
            has_living_twins: worst > Death::None && stays.iter().any(is_living_twin),
            wakers: awaited
                .iter()
                .map(|&address| live.proof.wakers(address))
                .collect::<Option<_>>()
                .unwrap_or_default(),
            holding: object.and_then(|address| live.proof.holding(address)),
            releasers: releasers(live, id, &awaited),
            outside: live.proof.outside(id),
            has_one_peer: peer(id).is_some() && history.members.iter().all(|stay| peer(stay.goroutine.id) == peer(id)),
            has_hijacked: history.members.iter().all(|stay| live.proof.is_hijacker(stay.goroutine.id)),
            flow,
            object_flow: object.and_then(|address| live.activity.flow_through(address)).copied(),
            cases,
        })
    }

    pub fn values(&self) -> impl Iterator<Item = &LiveCase<'a>> + Clone {
        self.cases.iter().filter(|case| case.carries_values())
    }

    /// Whether each of `members` goroutines has waited throughout on an empty channel of its own, with room for one
    /// value. That is how a reply is awaited.
    pub fn awaits_reply(&self, members: usize) -> bool {
        let is_reply = |case: &LiveCase| {
            case.direction == Direction::Receive && case.channel.capacity == 1 && case.channels == members
        };
        self.is_endless() && self.values().count() == 1 && self.values().all(is_reply)
    }

    pub fn is_unwakeable(&self) -> bool {
        self.death == Death::Whole
    }

    /// Whether no value can ever be sent or received in this wait.
    pub fn has_dead_wait(&self) -> bool {
        self.death >= Death::Values
    }

    pub fn has_dead_case(&self) -> bool {
        self.death > Death::None
    }

    /// How soon a timer or a deadline ends the wait.
    pub fn wakes_in_ms(&self) -> Option<u64> {
        match self.alarm? {
            Alarm::Never | Alarm::Stopped => None,
            Alarm::Sleep { in_ms }
            | Alarm::Timer { in_ms }
            | Alarm::Ticker { in_ms, .. }
            | Alarm::Deadline { in_ms }
            | Alarm::Context { in_ms } => Some(in_ms),
        }
    }

    /// Whether the goroutine has not run, and a timer that fires only once will soon end its wait.
    pub fn is_due(&self) -> bool {
        self.is_still && !self.is_ticking() && self.wakes_in_ms().is_some_and(|ms| ms <= SOON_MS)
    }

    /// Whether the wait's timer or deadline is so far off that no slow step would be given that long.
    pub fn is_far_from_waking(&self) -> bool {
        self.wakes_in_ms().is_some_and(|ms| u128::from(ms) > LONGEST_POLL.as_millis())
    }

    pub fn is_ticking(&self) -> bool {
        matches!(self.alarm, Some(Alarm::Ticker { .. }))
    }

    pub fn is_timer_stopped(&self) -> bool {
        self.alarm == Some(Alarm::Stopped)
    }

    /// Whether a case is for a signal from the operating system.
    pub fn awaits_signal(&self) -> bool {
        self.cases.iter().any(|case| &*case.channel.element == "os.Signal")
    }

    pub fn awaits_only_contexts(&self) -> bool {
        !self.cases.is_empty() && self.object.is_none() && !self.has_timer()
    }

    pub fn has_timer(&self) -> bool {
        self.cases.iter().any(|case| case.channel.is_timer())
    }

    pub fn is_timed(&self) -> bool {
        // `net/http` leaves a connection's idle timer running when it uses the connection again. That timer can reach the
        // channels of a call, but ends none.
        let timer_may_wake = self.wakers.contains(&&Wakers::Timer) && self.outside.is_none();
        self.wakes_in_ms().is_some() || (self.alarm.is_none() && self.has_timer()) || timer_may_wake
    }

    /// Whether the goroutine has not run during its stay, and has no timer or deadline that would end the wait.
    pub fn is_endless(&self) -> bool {
        self.is_still && self.alarm.is_some() && !self.is_timed()
    }
}

/// The goroutines still at a stack whose waits have the worst [`Death`]. Healthy goroutines may wait beside them.
pub fn proved_stuck<'a>(process: &Process, stays: &[&'a TimeAtStack]) -> Vec<&'a TimeAtStack> {
    let open = || stays.iter().copied().filter(|stay| stay.end == Departure::NotYet);
    let worst = open().map(|stay| death(process, stay)).max().filter(|&worst| worst > Death::None);
    worst.map_or(Vec::new(), |worst| open().filter(|stay| death(process, stay) == worst).collect())
}

/// Whether `--pid` could not get the stacks of goroutines that were on a CPU. A dump without vitals never has them.
pub fn lacks_running_stacks(process: &Process, dump: usize) -> bool {
    let is_unknown = |live: &Live| live.unknowns.iter().any(|it| it.topic == Topic::RunningStacks);
    live_at(process, dump as u32).is_some_and(|live| live.activity.vitals.is_none() || is_unknown(live))
}

/// Whether many reads returned nothing in the last interval, and this goroutine has run and was caught making a read.
pub fn reads_in_vain(process: &Process, id: u64) -> bool {
    let live = process.live().filter(|live| live.activity.vitals.as_ref().is_some_and(Vitals::has_many_empty_reads));
    let is_reading = |&dump: &usize| {
        let snapshot = &process.run.snapshots[dump];
        let group = snapshot.find(id).map(|goroutine| snapshot.at(goroutine).0).filter(|it| it.wait != Wait::Read);
        // This function waits where a read would block, so it comes back empty only at the end or on an error.
        group.is_some_and(|group| group.stack.find("internal/poll.(*FD).Read").is_some())
    };
    live.and_then(|live| live.activity.motion(id)).is_some_and(|motion| motion != Motion::Still)
        && process.recent().iter().any(is_reading)
}

/// The flow through each bucket in the last interval.
pub fn flows(process: &Process) -> HashMap<usize, Flow> {
    let last = process.run.snapshots.len() - 1;
    let bucket = |id| Some(process.bucket_of(last, process.run.snapshots[last].find(id)?.group as usize));
    let flows = process.live().into_iter().flat_map(|live| &live.activity.stack_flows);
    let mut flows: Vec<_> = flows.filter_map(|&(like, flow)| Some((bucket(like)?, flow))).collect();
    // Stacks that print alike have a flow each, and the busiest speaks for the bucket.
    flows.sort_by_key(|(_, flow)| flow.passed);
    flows.into_iter().collect()
}

fn live_at(process: &Process, dump: u32) -> Option<&Live> {
    process.run.snapshots.get(dump as usize)?.live.as_deref()
}

fn waits(live: &Live, id: u64) -> impl Iterator<Item = LiveCase<'_>> + Clone {
    live.waits(id).map(|(direction, address, channel)| LiveCase { direction, address, channel, channels: 1 })
}

/// The addresses that are the point of a goroutine's wait: a lock, WaitGroup or Cond, or the channels that carry
/// values, or else any done channel that is not a context's.
pub fn awaited(live: &Live, id: u64) -> Addresses {
    let mut addresses = Addresses::new();
    waits(live, id).filter(LiveCase::carries_values).for_each(|case| addresses.push(case.address));
    if addresses.is_empty() {
        let signals = waits(live, id).filter(|case| case.channel.is_signal()).map(|case| case.address);
        addresses
            .extend(live.proof.object(id).into_iter().chain(signals.filter(|&it| !live.proof.is_context_done(it))));
    }
    addresses
}

fn releasers(live: &Live, waiter: u64, awaited: &[u64]) -> Vec<(u64, Release)> {
    let ends_wait = |address: u64, (id, release): (u64, Release)| {
        let has_case =
            |direction| waits(live, waiter).any(|case| (case.address, case.direction) == (address, direction));
        match release {
            // A `Done` that a waiter of the same group has deferred is more likely under an `if` than a deadlock.
            Release::Done => live.proof.object(id) != Some(address),
            Release::Receive => has_case(Direction::Send),
            // A channel's owner may close it on leaving the very loop that receives from it.
            Release::Close | Release::Send => has_case(Direction::Receive) && id != waiter,
        }
    };
    let due = |&address: &u64| live.proof.due(address).iter().map(move |&release| (address, release));
    let all = awaited.iter().flat_map(due).take(MOST_RELEASERS);
    all.filter(|&(address, release)| ends_wait(address, release)).map(|(_, release)| release).collect()
}

fn death(process: &Process, stay: &TimeAtStack) -> Death {
    let scanned = live_at(process, stay.last).filter(|live| live.proof.has_dead_waits());
    let (Some(live), id) = (scanned, stay.goroutine.id) else { return Death::None };
    let is_dead = |case: LiveCase| live.proof.wakers(case.address).is_some_and(Wakers::are_dead);
    let cases = waits(live, id);
    let mut values = cases.clone().filter(LiveCase::carries_values).peekable();
    match () {
        () if live.proof.is_unwakeable(id) => Death::Whole,
        () if values.peek().is_some() && values.all(is_dead) => Death::Values,
        () if cases.filter(|case| case.channel.is_signal()).any(is_dead) => Death::Signal,
        () => Death::None,
    }
}

fn cases<'a>(process: &'a Process, history: &History) -> Vec<LiveCase<'a>> {
    let all = history.members.iter().filter_map(|stay| Some(waits(live_at(process, stay.last)?, stay.goroutine.id)));
    // The runtime lists a select's cases in the order of their addresses, so they are matched by type.
    let mut cases: Vec<(LiveCase, Vec<u64>)> = Vec::new();
    all.flatten().for_each(|case| {
        let is_same =
            |known: &LiveCase| known.direction == case.direction && known.channel.element == case.channel.element;
        match cases.iter_mut().find(|(known, _)| is_same(known)) {
            Some((_, addresses)) if addresses.last() == Some(&case.address) => {}
            Some((_, addresses)) => addresses.push(case.address),
            None => cases.push((case, vec![case.address])),
        }
    });
    for (case, addresses) in &mut cases {
        addresses.sort_unstable();
        addresses.dedup();
        case.channels = addresses.len();
    }
    cases.into_iter().map(|(case, _)| case).collect()
}

/// Whether a goroutine ran and came back to the same channels. A new request at the same line would have new channels.
fn has_looped(process: &Process, stay: &TimeAtStack) -> bool {
    let cases = |live| waits(live, stay.goroutine.id).map(|case| (case.direction, case.address));
    let dumps = live_at(process, stay.last).zip(live_at(process, stay.last + 1));
    stay.end == Departure::Ran && dumps.is_some_and(|(before, after)| cases(before).eq(cases(after)))
}
