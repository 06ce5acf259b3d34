//! Follows each goroutine from dump to dump by its id.

use std::collections::BTreeMap;

use crate::model::{Extent, Form, GoroutineRef, Snapshot, Wait};

/// A stay: the time that one goroutine spent at one stack, with no sign of having run. Dumps are given by index.
#[derive(Clone, Copy)]
pub struct TimeAtStack {
    /// Where the goroutine is in the dump `last`.
    pub goroutine: GoroutineRef,
    pub first: u32,
    pub last: u32,
    /// The first dump that has the goroutine at this stack, whether or not it has run since.
    pub came: u32,
    /// The first dump that has the goroutine at all.
    pub born: u32,
    /// How many dumps show this stay.
    seen: u32,
    pub end: Departure,
    /// Whether the scheduler has run the goroutine during the stay. Known only with `--pid`.
    pub has_woken: Option<bool>,
    has_new_arguments: bool,
}

/// How a goroutine left its stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Departure {
    NotYet,
    /// The goroutine ran, and came back to the same stack.
    Ran,
    Moved,
    Exited,
}

#[derive(Default)]
pub struct Stays {
    /// The dumps that have ids.
    pub dumps: Vec<usize>,
    pub all: Vec<TimeAtStack>,
    /// How many goroutines went from one bucket to another between two dumps.
    pub moves: BTreeMap<(usize, usize), u64>,
}

impl TimeAtStack {
    /// In how many successive dumps the goroutine was still. A collection can move a stack, and with it
    /// the arguments, so one change of arguments is forgiven once a further dump shows none.
    pub fn length(&self) -> u32 {
        if self.has_new_arguments && self.seen == 2 { 1 } else { self.seen }
    }

    /// Whether the goroutine is known to have run since it first came to this stack.
    pub fn has_come_back(&self) -> bool {
        self.came < self.first || self.has_woken == Some(true)
    }

    fn begin(goroutine: GoroutineRef, dump: u32) -> TimeAtStack {
        let (first, last, came, born) = (dump, dump, dump, dump);
        TimeAtStack {
            goroutine,
            first,
            last,
            came,
            born,
            seen: 1,
            end: Departure::NotYet,
            has_woken: None,
            has_new_arguments: false,
        }
    }
}

impl Stays {
    /// `buckets_of` gives the bucket of each group of each snapshot.
    pub fn follow(snapshots: &[Snapshot], buckets_of: &[Vec<u32>]) -> Stays {
        let dumps = (0..snapshots.len()).filter(|&dump| snapshots[dump].form == Form::Traceback).collect::<Vec<_>>();
        let mut follower = Follower { snapshots, buckets_of, stays: Stays::default() };
        let mut open = Vec::new();
        dumps.iter().for_each(|&dump| follower.step(&mut open, dump));
        // The open stays are usually the many, so the ended ones are copied to them.
        open.splice(..0, follower.stays.all);
        Stays { dumps, all: open, moves: follower.stays.moves }
    }
}

struct Follower<'a> {
    snapshots: &'a [Snapshot],
    buckets_of: &'a [Vec<u32>],
    stays: Stays,
}

impl Follower<'_> {
    /// Carries the open stays, which are in the order of their ids, on to the next dump.
    fn step(&mut self, open: &mut Vec<TimeAtStack>, dump: usize) {
        let snapshot = &self.snapshots[dump];
        let starters = self.starters(open, snapshot);
        let begin = |newcomer| TimeAtStack::begin(newcomer, dump as u32);
        let (mut present, mut out_of_order) = (snapshot.by_id.iter().copied().peekable(), Vec::new());
        open.retain_mut(|stay| {
            let id = stay.goroutine.id;
            while let Some(newcomer) = present.next_if(|current| current.id < id) {
                out_of_order.push(begin(newcomer));
            }
            let Some(current) = present.next_if(|current| current.id == id) else { return self.miss(stay, snapshot) };
            self.see_again(stay, current, dump, starters.binary_search(&id).is_ok());
            true
        });
        open.extend(present.map(begin));
        if !out_of_order.is_empty() {
            open.append(&mut out_of_order);
            open.sort_by_key(|stay| stay.goroutine.id);
        }
    }

    /// The ids of the goroutines that have run a `go` statement since the last dump, and so were not blocked.
    /// This exposes a kept-alive connection that is caught in the same place on each new request.
    fn starters(&self, open: &[TimeAtStack], snapshot: &Snapshot) -> Vec<u64> {
        let previous = open.iter().map(|stay| stay.last).max().map(|dump| &self.snapshots[dump as usize]);
        let Some(previous) = previous.filter(|previous| previous.extent == Extent::Whole) else { return Vec::new() };
        let is_new = |current: &GoroutineRef| open.binary_search_by_key(&current.id, |stay| stay.goroutine.id).is_err();
        let newcomers = snapshot.matched_in(previous).filter(|(current, before)| before.is_none() && is_new(current));
        let mut starters: Vec<u64> = newcomers.map(|(current, _)| snapshot.at(current).1.parent).collect();
        starters.sort_unstable();
        starters
    }

    /// Returns whether the stay is still open. Ids are never reused, so a goroutine that is back after one dump only
    /// had its record lost.
    fn miss(&mut self, stay: &mut TimeAtStack, snapshot: &Snapshot) -> bool {
        match stay.end {
            _ if snapshot.extent != Extent::Whole => {}
            Departure::NotYet => stay.end = Departure::Exited,
            _ => {
                self.stays.all.push(*stay);
                return false;
            }
        }
        true
    }

    /// Lengthens a stay, or ends it and puts the goroutine's next stay in its place.
    fn see_again(&mut self, stay: &mut TimeAtStack, current: GoroutineRef, dump: usize, has_started_one: bool) {
        let (earlier, later) = (&self.snapshots[stay.last as usize], &self.snapshots[dump]);
        let ((old_group, old), (group, new)) = (earlier.at(stay.goroutine), later.at(current));
        let from = self.buckets_of[stay.last as usize][stay.goroutine.group as usize] as usize;
        let to = self.buckets_of[dump][current.group as usize] as usize;
        let fresh = TimeAtStack { born: stay.born, ..TimeAtStack::begin(current, dump as u32) };
        if from != to {
            // The record at which a dump was cut has only part of its stack.
            if later.extent != Extent::Whole && group.stack.creator.is_none() {
                return;
            }
            if earlier.extent == Extent::Whole || old_group.stack.creator.is_some() {
                *self.stays.moves.entry((from, to)).or_default() += 1;
                self.stays.all.push(TimeAtStack { end: Departure::Moved, ..*stay });
            }
            *stay = fresh;
            return;
        }
        let prints_alike = earlier.prints_like(later);
        let live = later.live.as_deref().zip(earlier.live.as_deref());
        let has_woken = live.and_then(|(now, before)| now.has_run(current.id, before));
        let has_new_arguments = prints_alike && new.arguments != old.arguments && has_woken != Some(false);
        // A timer or a broadcast wakes a goroutine that is getting nowhere, too.
        let wakes_idly = || {
            matches!(group.wait, Wait::Sleep | Wait::Cond | Wait::Running)
                || live.is_some_and(|(now, _)| now.has_timer(current.id))
        };
        let has_run = has_started_one
            || (has_woken == Some(true) && !wakes_idly())
            || (new.minutes < old.minutes && !group.leaked)
            || (group.wait == Wait::Running) != (old_group.wait == Wait::Running)
            || (prints_alike && group.wait.is_lock() && new.operand != old.operand)
            || (has_new_arguments && stay.has_new_arguments);
        let has_new_arguments = has_new_arguments || stay.has_new_arguments;
        if has_run {
            self.stays.all.push(TimeAtStack { end: Departure::Ran, ..*stay });
            *stay = TimeAtStack { came: stay.came, has_new_arguments, ..fresh };
            return;
        }
        (stay.goroutine, stay.last, stay.seen, stay.end) = (current, dump as u32, stay.seen + 1, Departure::NotYet);
        (stay.has_woken, stay.has_new_arguments) = (has_woken.max(stay.has_woken), has_new_arguments);
    }
}
