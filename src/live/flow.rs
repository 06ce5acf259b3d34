//! Follows each goroutine from one look to the next: whether it has run, and which waits ended after how long.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::num::NonZeroU32;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::layout::{G, Layout, Status};
use super::memory::Memory;
use super::sample::Sample;
use super::unwind::Trace;
use crate::model::live::activity::{Flow, Motion};
use crate::model::live::{Obstacle, Record, Topic, Unknown};

/// A round looks at this many recently active goroutines at most, and at as many of all goroutines in turn.
/// So a crowd of parked goroutines does not slow the sampling of the few that work.
const ROUND: usize = 2048;
/// A goroutine counts as recently active for this long after it has run.
const ACTIVE_MS: u32 = 2000;
/// The median duration is taken over this many of the latest waits.
const MAX_DURATIONS: usize = 255;
/// Programs make a channel for each request, so the tallies of a long interval need a bound.
const MAX_OBJECTS: usize = 1 << 16;

#[derive(Default)]
pub struct Tracker {
    /// By position in the runtime's list of goroutines, which only grows.
    tracks: Vec<Track>,
    active: VecDeque<usize>,
    next_in_turn: usize,
    rounds: u64,
    by_place: HashMap<u64, EndedWaits>,
    by_object: HashMap<u64, EndedWaits>,
    has_dropped_objects: bool,
}

/// One look at a goroutine's record.
pub struct Look<'a> {
    pub position: usize,
    pub g: &'a G,
    /// The goroutine is parked for a reason of the program's own, or is in a system call.
    pub is_waiting: bool,
    /// A clock in milliseconds, which wraps.
    pub time: u32,
}

/// There is one for every goroutine, so its hashes are short.
#[derive(Default)]
struct Track {
    id: u64,
    /// A hash of the fields of `runtime.g` that change only when the goroutine runs.
    mark: u32,
    /// The low bits of [`G::since`].
    since: u32,
    /// Hashes of the stack's address and of its bytes, from the last copy.
    stack: Option<(NonZeroU32, NonZeroU32)>,
    /// When the goroutine was first and last seen with this mark.
    first_seen: u32,
    last_seen: u32,
    wait: Option<Waiting>,
    is_active: bool,
    /// `None` if it started since the last dump.
    history: Option<Sightings>,
}

struct Waiting {
    place: u64,
    is_system_call: bool,
    cases: SmallVec<[WaitObject; 2]>,
}

/// A channel, lock, WaitGroup or Cond, with [`super::waits::ChannelWait::cursor`] if it is a buffered channel.
type WaitObject = (u64, Option<u32>);

/// What a goroutine was seen to do since the last dump.
#[derive(Clone, Copy, Default)]
struct Sightings {
    has_run: bool,
    /// The place of its latest wait, shortened.
    waited_at: Option<NonZeroU32>,
    has_waited_elsewhere: bool,
}

#[derive(Default)]
struct EndedWaits {
    passed: u64,
    longest: u32,
    durations: VecDeque<u32>,
}

impl Tracker {
    /// Makes room for `count` goroutines in all.
    pub fn reserve(&mut self, count: usize) {
        self.tracks.reserve(count.saturating_sub(self.tracks.len()));
    }

    /// The positions to look at in the next round, of `count` in all.
    pub fn plan_round(&mut self, count: usize, time: u32) -> Vec<usize> {
        self.rounds += 1;
        let mut positions: Vec<_> = self.active.drain(..self.active.len().min(ROUND)).collect();
        for &position in &positions {
            let track = &mut self.tracks[position];
            track.is_active = time.wrapping_sub(track.first_seen) < ACTIVE_MS;
            self.active.extend(track.is_active.then_some(position));
        }
        let start = if self.next_in_turn < count { self.next_in_turn } else { 0 };
        self.next_in_turn = count.min(start + ROUND);
        positions.extend(start..self.next_in_turn);
        positions.sort_unstable();
        positions.dedup();
        positions.retain(|&position| position < count);
        positions
    }

    /// Returns whether the goroutine is in a wait that [`Self::note_wait`] has not been told of.
    pub fn look(&mut self, memory: &dyn Memory, layout: &Layout, look: &Look) -> bool {
        let Look { position, g, is_waiting, time } = *look;
        if self.tracks.len() <= position {
            self.tracks.resize_with(position + 1, Track::default);
        }
        let id = if g.status == Status::Unused { 0 } else { g.id };
        // The collector moves stacks, so the stack pointer is no part of the mark.
        let stop = g.stop.filter(|_| is_waiting).map(|stop| (stop.pc, stop.depth));
        let mark = hash((id, g.runs, stop, g.first_sudog, layout.system_calls(memory, g))) as u32;
        let track = &self.tracks[position];
        if track.mark != mark || (track.since != 0 && track.since != g.since as u32) {
            self.note_run(memory, layout, look);
        }
        let track = &mut self.tracks[position];
        track.history = track.history.filter(|_| track.id == id);
        (track.id, track.mark, track.since, track.last_seen) = (id, mark, g.since as u32, time);
        track.note_place();
        is_waiting && track.wait.is_none()
    }

    /// Follows [`Self::look`]. `lock` gives the Mutex, WaitGroup or Cond that the goroutine waits on, if any.
    pub fn note_wait(
        &mut self,
        memory: &dyn Memory,
        layout: &Layout,
        look: &Look,
        sample: &Sample,
        place: u64,
        lock: impl FnOnce() -> Option<u64>,
    ) {
        let Some(stop) = sample.g.stop.filter(|_| look.is_waiting) else { return };
        // The runtime's count of runs is one byte, and wraps. A changed stack shows a run that it has hidden.
        let is_steady = !layout.g.is_being_scanned(&sample.record);
        let stack = is_steady.then(|| (shorten(hash(stop.sp)), shorten(hash(&sample.stack))));
        if self.tracks[look.position].stack.zip(stack).is_some_and(|(old, new)| old.0 == new.0 && old.1 != new.1) {
            self.note_run(memory, layout, look);
        }
        let track = &mut self.tracks[look.position];
        track.stack = stack;
        track.wait.get_or_insert_with(|| {
            let channels = sample.waits.iter().map(|wait| (wait.channel, (wait.capacity > 1).then_some(wait.cursor)));
            let cases = channels.chain(lock().map(|lock| (lock, None))).collect();
            Waiting { place, is_system_call: look.g.status == Status::Syscall, cases }
        });
        track.note_place();
    }

    /// What the goroutine that is now at `place` has done since the last dump. Its history starts again from here.
    pub fn take_motion(&mut self, position: usize, place: Option<u64>) -> Option<Motion> {
        let track = &mut self.tracks[position];
        let waited_at = track.real_wait().map(|wait| shorten(wait.place));
        let history = track.history.replace(Sightings { waited_at, ..Sightings::default() })?;
        Some(match history.waited_at {
            None => Motion::Busy,
            earlier if history.has_waited_elsewhere || earlier != place.map(shorten) => Motion::Moved,
            _ if history.has_run => Motion::Woke,
            _ => Motion::Still,
        })
    }

    /// The flows since the last dump, through the waits of the goroutines at `positions`. None for a first dump.
    pub fn take_flows(&mut self, positions: Vec<usize>, is_first: bool) -> Vec<Record> {
        let (mut by_place, mut by_object) = (std::mem::take(&mut self.by_place), std::mem::take(&mut self.by_object));
        let (rounds, is_whole) = (std::mem::take(&mut self.rounds), !std::mem::take(&mut self.has_dropped_objects));
        if is_first {
            return Vec::new();
        }
        let mut records = Vec::new();
        let mut places = HashSet::default();
        for track in positions.iter().map(|&position| &self.tracks[position]) {
            let Some(Waiting { place, cases, .. }) = &track.wait else { continue };
            if places.insert(place) {
                let flow = by_place.remove(place).unwrap_or_default().flow();
                records.push(Record::StackFlow { like: track.id, flow });
            }
            for &(address, _) in cases {
                let flow = by_object.remove(&address).map(EndedWaits::flow);
                records.extend(flow.map(|flow| Record::ObjectFlow { address, flow }));
            }
        }
        // This record comes last, so that a trailer that is cut short does not claim to have all flows.
        records.push(Record::Sampling { rounds, is_whole });
        let dropped = (!is_whole).then_some(Record::Unknown(Unknown { topic: Topic::Flow, reason: Obstacle::Budget }));
        records.extend(dropped);
        records
    }

    fn note_run(&mut self, memory: &dyn Memory, layout: &Layout, look: &Look) {
        let track = &mut self.tracks[look.position];
        let (is_real, duration) = (track.real_wait().is_some(), track.last_seen.wrapping_sub(track.first_seen));
        let wait = track.wait.take().filter(|_| is_real);
        (track.first_seen, track.stack) = (look.time, None);
        if let Some(history) = &mut track.history {
            history.has_run = true;
        }
        // A goroutine that is seen for the first time may have been parked for hours.
        if track.mark != 0 && !std::mem::replace(&mut track.is_active, true) {
            self.active.push_back(look.position);
        }
        let Some(Waiting { place, cases, .. }) = wait else { return };
        self.by_place.entry(place).or_default().add(duration);
        for &(address, cursor) in &cases {
            // Nothing records which case of a select was taken, but a buffer shows that values have left it.
            let has_passed = cases.len() == 1
                || cursor.is_some_and(|cursor| layout.cursor(memory, address).is_some_and(|now| now != cursor));
            if !has_passed {
                continue;
            }
            if self.by_object.len() >= MAX_OBJECTS {
                self.drop_rare_objects();
            }
            self.by_object.entry(address).or_default().add(duration);
        }
    }

    /// Keeps the busiest half at most.
    fn drop_rare_objects(&mut self) {
        let mut counts: Vec<_> = self.by_object.values().map(|tally| tally.durations.len()).collect();
        let (_, &mut median, _) = counts.select_nth_unstable(MAX_OBJECTS / 2);
        self.by_object.retain(|_, tally| tally.durations.len() > median);
        self.has_dropped_objects = true;
    }
}

impl Track {
    /// A system call is a wait only once two looks have seen it. A goroutine that spins on calls that return at once
    /// is in one of them at most looks.
    fn real_wait(&self) -> Option<&Waiting> {
        self.wait.as_ref().filter(|wait| !wait.is_system_call || self.last_seen != self.first_seen)
    }

    fn note_place(&mut self) {
        if let (Some(place), Some(history)) = (self.real_wait().map(|wait| shorten(wait.place)), &mut self.history) {
            history.has_waited_elsewhere |= history.waited_at.replace(place).is_some_and(|earlier| earlier != place);
        }
    }
}

impl EndedWaits {
    fn add(&mut self, duration: u32) {
        self.passed += 1;
        self.longest = self.longest.max(duration);
        self.durations.truncate(MAX_DURATIONS - 1);
        self.durations.push_front(duration);
    }

    fn flow(self) -> Flow {
        let mut durations = Vec::from(self.durations);
        durations.sort_unstable();
        Flow {
            passed: self.passed,
            median_ms: durations.get(durations.len() / 2).map_or(0, |&median| median.into()),
            longest_ms: self.longest.into(),
        }
    }
}

/// A hash of a stack's return addresses and its creator. This module calls that the goroutine's place.
pub fn place(sample: &Sample, trace: &Trace) -> u64 {
    hash((sample.g.creator_pc, trace.hash))
}

/// Never zero, so that an `Option` of it takes no more room.
fn shorten(hash: u64) -> NonZeroU32 {
    NonZeroU32::new(hash as u32).unwrap_or(NonZeroU32::MAX)
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}
