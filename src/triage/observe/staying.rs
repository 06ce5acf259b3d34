//! Whether a cohort's goroutines stay in their wait, and how well the dumps show it.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::task::siblings_at_rest;
use super::{running, unattended};
use crate::model::Wait;
use crate::model::live::activity::{Flow, Motion};
use crate::rules::RuleKind;
use crate::series::{Departure, TimeAtStack};
use crate::triage::cohort::{Basis, Cohort, Course, Growth, Probe, Stay, naming};
use crate::triage::scene::{SEARCH_LIMIT, Scene};
use crate::triage::sizes::{LASTING, MANY, SEVERAL, is_half_of};

/// A queue that loses one in this many of its longest waiters in an interval is being served.
const MOVING_SHARE: u64 = 4;
/// Without ids, fewer goroutines than this in a common wait are too often the same number by chance.
const STEADY_TRAFFIC: u64 = 4;
/// A wait that usually ends within this time is no long poll, and no client gives up so soon.
const QUICK_MS: u64 = 1000;
/// A median wait above this is slow for a request, with a margin over [`QUICK_MS`].
const SLOW_MS: u64 = 2000;
/// Sampling times a wait to within one part in this many.
const STEADY_TIME_SHARE: u64 = 10;
/// A count that varies by no more than one part in this many may be stuck goroutines with traffic on top.
const TRAFFIC_SHARE: u64 = 3;
/// A slot is taken within this many calls of the work that needs it.
const CALLERS: usize = 4;

/// What one cohort's course needs to know of all the others.
pub struct Overview {
    requests: u64,
    /// The ids of the goroutines that seem to have been at one piece of work throughout.
    long_requests: HashSet<u64>,
    youngest_age: Option<u32>,
}

impl Overview {
    pub fn of(scene: &Scene) -> Overview {
        let groups = scene.process.run.snapshots.last().into_iter().flat_map(|snapshot| &snapshot.groups);
        let ages = groups.flat_map(|group| group.goroutines.iter()).map(|goroutine| goroutine.minutes);
        let requests = scene.cohorts.iter().filter(|cohort| cohort.is_request() && !cohort.role.may_last);
        Overview {
            requests: requests.map(Cohort::present).sum(),
            long_requests: unattended::in_one_request(scene).chain(running::retriers(scene)).collect(),
            youngest_age: ages.filter(|&minutes| minutes > 0).min(),
        }
    }
}

pub fn course<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>, overview: &Overview) -> Course {
    let history = &cohort.history;
    let stay = match scene.basis {
        _ if cohort.is_aged() || cohort.probed(|probe| probe.has_dead_wait()) => Stay::Stays,
        Basis::Age if is_surge(cohort) || (is_rare_wait(scene, cohort) && cohort.present() > 0) => Stay::Lingers,
        Basis::Age => Stay::Passes,
        Basis::Counts => by_counts(scene, cohort),
        Basis::Ids => by_ids(scene, cohort, overview),
    };
    // Among streams, too, a few are busy while the rest are quiet. Sampling shows whether passing is the rule.
    let is_passed = match cohort.live.as_deref().and_then(|probe| Some((probe, probe.flow?))) {
        Some((probe, flow)) => probe.is_still && !probe.loops && is_quick(flow) && flow.passed >= history.stayed,
        None => history.passers > 1,
    };
    Course {
        stay,
        is_overtaken: is_passed && history.rivals <= 1,
        // Ages are rounded down, so those of one collection can differ by a minute.
        has_sound_age: cohort.is_aged()
            && overview.youngest_age.is_some_and(|youngest| history.minutes.saturating_sub(youngest) > 1),
        has_lasted: cohort.is_aged() || is_watched_long(scene, cohort),
        ..cohort.course
    }
}

/// Whether the running process shows a wait with no deadline, or a run with no wait, that has gone on for a minute.
fn is_watched_long(scene: &Scene, cohort: &Cohort) -> bool {
    let snapshots = &scene.process.run.snapshots;
    let busy_since = |stay: &&TimeAtStack| {
        let motion = |dump: usize| snapshots[dump].live.as_ref()?.activity.motion(stay.goroutine.id);
        (0..snapshots.len()).rev().find(|&dump| motion(dump) != Some(Motion::Busy)).unwrap_or(0)
    };
    let since = match cohort.history.window {
        _ if cohort.course.always_runs => cohort.stays.iter().take(SEARCH_LIMIT).map(busy_since).min(),
        Some(window) if !window.is_over && cohort.probed(Probe::is_endless) => Some(window.first),
        _ => None,
    };
    let times = since.and_then(|dump| snapshots[dump].time.zip(snapshots.last()?.time));
    times.is_some_and(|(start, end)| end.duration_since(start) >= LASTING)
}

/// Whether several goroutines of the same kind started during a cohort's stay, got past its wait, and have ended. They
/// may never be caught in the wait itself, since it is so short for them.
pub fn is_outrun<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    let window = cohort.history.window.filter(|_| cohort.history.rivals == 0);
    let (Some(window), Some(call)) = (window, cohort.focus()) else { return false };
    let is_further = |other: &&Cohort| {
        other.has_entry_of(cohort) && other.frame_of(call).is_some_and(|frame| frame.line > call.line)
    };
    let stays = scene.in_function(call).filter(is_further).flat_map(|other| &other.stays);
    stays.filter(|stay| stay.born as usize >= window.first && stay.end == Departure::Exited).count() > 1
}

/// A few goroutines that were slow and have gone on are no hang, but no lock should be held for that long.
fn has_stayed(cohort: &Cohort) -> bool {
    cohort.history.window.is_some() && (!cohort.is_over() || cohort.history.stayed >= SEVERAL || cohort.wait.is_lock())
}

fn by_counts<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Stay {
    let (least, most) = cohort.recent.iter().fold((u64::MAX, 0), |(least, most), &n| (least.min(n), most.max(n)));
    let growth = cohort.course.growth;
    let gathers = growth == Growth::Grows || (growth == Growth::Rises && cohort.is_sending && !cohort.is_request());
    let is_traffic = cohort.role.work.is_some() || cohort.role.is_calling();
    let has_floor = least >= STEADY_TRAFFIC && (most - least) * TRAFFIC_SHARE <= most;
    let never_falls = cohort.recent.is_sorted() && (most >= SEVERAL || (is_rare_wait(scene, cohort) && least > 0));
    let is_pool = LazyCell::new(|| is_traffic && !cohort.wait.is_lock() && is_busy_pool(scene, cohort));
    match () {
        () if gathers => Stay::Stays,
        () if !(has_stayed(cohort) || has_floor || never_falls) => Stay::Passes,
        () if has_stayed(cohort) && cohort.size() < STEADY_TRAFFIC && is_traffic && !is_rare_wait(scene, cohort) => {
            Stay::Few
        }
        () if *is_pool && cohort.recent.is_sorted() => Stay::Lingers,
        () if *is_pool && cohort.role.is_calling() && growth == Growth::None => Stay::Served,
        () if growth == Growth::None && is_always_there_in_health(scene, cohort) => Stay::Lingers,
        () if !has_stayed(cohort) || *is_pool => Stay::Lingers,
        () => Stay::Stays,
    }
}

/// Whether a level count is just what health looks like: busy workers spend all their time in calls, and slow downloads
/// all theirs in writes.
fn is_always_there_in_health<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    if cohort.is_request() {
        return cohort.wait == Wait::Write;
    }
    cohort.role.is_calling() && cohort.waits_outside() && !scene.parents(cohort).iter().any(|it| it.is_request())
}

/// The workers of a busy pool, and the queue for its slots, are as many in every dump however fast they turn over.
fn is_busy_pool<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    let Some(site) = cohort.site() else { return false };
    let others = || scene.in_function(site).filter(|other| other.bucket != cohort.bucket);
    let total = |position: usize| others().map(|other| other.recent[position]).sum::<u64>();
    let is_full = (1..cohort.recent.len()).all(|position| total(position) == total(0));
    let drains = |other: &Cohort| {
        let shrinks = |pair: &[u64]| pair[0] >= pair[1] + cohort.size().max(SEVERAL);
        !other.waits_outside() && other.recent.len() > 1 && other.recent.windows(2).all(shrinks)
    };
    let mut callers = cohort.stack.non_standard_frames().filter(|frame| !naming::is_serve_http(frame)).take(CALLERS);
    (is_full && others().any(Cohort::is_at_work))
        || (!cohort.is_request() && cohort.role.is_calling() && scene.kin(cohort).any(Cohort::is_at_work))
        || callers.any(|frame| scene.in_function(frame).any(drains))
}

fn by_ids<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>, overview: &Overview) -> Stay {
    let history = &cohort.history;
    // One goroutine that leaves proves nothing: its client may have given up, or its record been lost.
    let has_rivals = history.rivals > 1;
    let is_served = has_rivals && history.rivals * MOVING_SHARE >= history.stayed;
    // Only a receiver ends a plain send, and it takes the oldest first.
    let is_taken_from =
        cohort.wait == Wait::Send && cohort.probed(|probe| probe.object_flow.is_some_and(|flow| flow.passed > 0));
    if has_stayed(cohort) {
        // Where all other goroutines pass within one interval, two that stay through the series are no chance.
        let is_tail = history.rivals > 0 || history.stayed == 1;
        let is_few = is_tail && history.stayed < SEVERAL && history.passers + history.rivals > history.stayed;
        let is_few = is_few && cohort.course.lost_clients < 2;
        return match () {
            () if is_served || is_taken_from => Stay::Served,
            () if has_rivals && history.overtakers == 0 => Stay::Trickles,
            () if is_few && !cohort.probed(|probe| probe.is_endless() || (probe.is_still && history.stayed > 1)) => {
                Stay::Few
            }
            () => Stay::Stays,
        };
    }
    let has_come_back = |stay: &&TimeAtStack| stay.has_come_back() || was_writing(scene, cohort, stay);
    let wakes = scene.process.is_live() && history.members.iter().any(has_come_back);
    let is_flowing = wakes && (cohort.wait == Wait::Write || cohort.role.has_rule(RuleKind::Transfer));
    let settled = history.members.iter().filter(|stay| stay.length() > 1).count() as u64;
    let has_settled = settled > history.passers && (settled >= SEVERAL || is_rare_wait(scene, cohort));
    let has_long_request = history.members.iter().any(|stay| overview.long_requests.contains(&stay.goroutine.id));
    match () {
        () if is_flowing || is_taken_from => Stay::Served,
        () if wakes_in_vain(scene, cohort) => Stay::Stays,
        // Sampling counts each poll as a wait that has ended, though the call has not returned.
        () if cohort.role.has_rule(RuleKind::Trouble) && cohort.probed(|probe| probe.polls) => Stay::Lingers,
        () if cohort.probed(|probe| probe.flow.is_some_and(is_quick)) && !has_long_request => Stay::Served,
        () if is_bottleneck(cohort, overview) || stops_every_request(cohort, overview) => Stay::Churns,
        // A request that wakes has not got its reply, if it then goes back to the same wait.
        () if wakes && has_long_request && cohort.awaits_reply() && !cohort.role.may_last => Stay::Lingers,
        () if is_served || (wakes && !cohort.role.is_calling()) => Stay::Served,
        // A start-up that retries one call for ever is in that call in every dump.
        () if cohort.role.is_main && cohort.role.is_calling() && !cohort.recent.contains(&0) => Stay::Lingers,
        () if is_surge(cohort) || has_settled || history.has_just_stopped || has_long_request => Stay::Lingers,
        () => Stay::Passes,
    }
}

/// A `Broadcast` wakes every waiter of a Cond to test its condition, so waking is no progress. A worker that is there
/// throughout has not finished its job either, if idle workers would have been given the next.
fn wakes_in_vain<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    let is_throughout = |stay: &&TimeAtStack| scene.process.is_throughout(stay);
    let is_idle = |sibling: &Cohort| is_half_of(sibling.counts.seen().count() as u64, sibling.counts.dumps() as u64);
    let is_worker_on_cond = cohort.wait == Wait::Cond && !cohort.is_request() && !cohort.waits_outside();
    is_worker_on_cond
        && cohort.history.members.iter().any(is_throughout)
        && siblings_at_rest(scene, cohort).any(is_idle)
}

/// Whether most requests are in this wait in every dump: many of them, or a few in a call that lasts or in a queue
/// that should be empty.
fn is_bottleneck(cohort: &Cohort, overview: &Overview) -> bool {
    let lasting = cohort.stays.iter().filter(|stay| stay.length() > 1).count() as u64;
    let is_slow = is_half_of(lasting, cohort.present())
        || cohort.probed(|probe| probe.flow.is_some_and(|flow| flow.median_ms > SLOW_MS));
    let gives_up = cohort.is_sending && cohort.probed(|probe| probe.flow.is_some_and(is_timeout));
    let should_be_empty = gives_up || cohort.role.has_rule(RuleKind::Trouble);
    let is_enough =
        |&count: &u64| count >= MANY || (count > 1 && (should_be_empty || (cohort.role.is_calling() && is_slow)));
    let is_most = cohort.is_request() && is_half_of(cohort.present(), overview.requests);
    is_most && cohort.recent.iter().all(is_enough) && !cohort.wait.is_lock()
}

/// Whether several requests are in a helper's select in every dump, and no other request is under way. A server that
/// answers has requests at other stages too. The running process tells better, by how its waits end.
fn stops_every_request(cohort: &Cohort, overview: &Overview) -> bool {
    let is_in_helper = cohort.wait == Wait::Select && cohort.role.is_in_helper && !cohort.waits_outside();
    let is_every = cohort.is_request() && !cohort.role.may_last && cohort.present() == overview.requests;
    is_in_helper && is_every && cohort.live.is_none() && cohort.recent.iter().all(|&count| count >= SEVERAL)
}

/// Waits that are served end at all sorts of times, and waits that time out all take equally long.
fn is_timeout(flow: Flow) -> bool {
    flow.passed >= SEVERAL
        && !is_quick(flow)
        && flow.longest_ms.saturating_sub(flow.median_ms) <= flow.longest_ms / STEADY_TIME_SHARE
}

fn is_quick(flow: Flow) -> bool {
    flow.passed >= SEVERAL && flow.median_ms < QUICK_MS
}

/// A buffered write blocks at one line or another, by how full its buffer happens to be.
fn was_writing(scene: &Scene, cohort: &Cohort, stay: &TimeAtStack) -> bool {
    let earlier = (stay.first as usize).checked_sub(1).map(|dump| &scene.process.run.snapshots[dump]);
    let group = earlier.and_then(|dump| Some(dump.at(dump.find(stay.goroutine.id)?).0));
    cohort.wait == Wait::Write && group.is_some_and(|group| group.wait == Wait::Write)
}

/// Whether a healthy program is seldom caught in this wait.
fn is_rare_wait<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    match cohort.wait {
        _ if cohort.is_sending || cohort.role.has_rule(RuleKind::Trouble) || cohort.role.is_main => true,
        // A request that fans out spends most of its time there, while its goroutines are seen at work.
        Wait::WaitGroup => {
            let works = |other: &Cohort| !other.is_request() && (other.is_at_work() || other.role.is_calling());
            let mut near = cohort.focus().into_iter().flat_map(|focus| scene.in_unit(focus));
            !(cohort.is_request() && near.any(works))
        }
        Wait::Cond => !cohort.waits_outside(),
        wait => wait.is_lock() || (cohort.role.is_in_library && !cohort.waits_outside()),
    }
}

/// Whether the last dump has more than twice the count of each recent dump before it.
fn is_surge(cohort: &Cohort) -> bool {
    let mut earlier = cohort.recent.iter().rev().skip(1);
    cohort.present() >= SEVERAL && earlier.all(|&count| !is_half_of(count, cohort.present()))
}
