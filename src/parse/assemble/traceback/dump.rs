//! One traceback while its goroutines are collected, and how much of the process it shows.

use std::sync::Arc;

use foldhash::HashMap;

use super::announcement::Announcement;
use super::record::{GoroutineRecord, WholeStack};
use crate::model::{Ending, Extent, Form, GroupsBuilder, RunningTest, Snapshot, Tool};
use crate::parse::assemble::roster::{Roster, SMALLEST_CUT_DUMP};
use crate::parse::assemble::{Assembly, Position};
use crate::parse::lexicon::Lexicon;
use crate::parse::trailer::Trailer;

/// What stands at and before a goroutine's header.
#[derive(Default)]
pub struct DumpStart {
    pub ending: Option<Ending>,
    pub position: Position,
    pub follows_stray_frames: bool,
    pub message_line: Option<u64>,
    pub running_tests: Vec<RunningTest>,
}

impl DumpStart {
    pub fn follow(&mut self, announcement: Announcement) {
        self.message_line = matches!(announcement.ending, Ending::Crash(_)).then_some(announcement.position.line);
        (self.ending, self.running_tests) = (Some(announcement.ending), announcement.running_tests);
    }
}

#[derive(Default)]
pub struct Dump {
    pub start: DumpStart,
    pub has_opening: bool,
    pub ends_torn: bool,
    /// A goroutine lost its header, or all of its frames.
    pub has_gap: bool,
    pub trailer: Option<Trailer>,
    roster: Roster,
    broken_stacks: u64,
    /// The row of each goroutine whose stack was unavailable.
    unavailable: HashMap<u64, usize>,
}

impl Dump {
    pub fn new(start: DumpStart) -> Dump {
        Dump { start, ..Dump::default() }
    }

    /// A dump that nothing announced.
    pub fn at(position: Position) -> Dump {
        Dump::new(DumpStart { position, ..DumpStart::default() })
    }

    pub fn has(&self, id: u64) -> bool {
        self.roster.has(id)
    }

    pub fn is_empty(&self) -> bool {
        self.roster.count == 0
    }

    pub fn start_trailer(&mut self) {
        self.trailer = Some(Trailer::with_capacity(self.roster.count));
    }

    pub fn add(&mut self, record: GoroutineRecord, lexicon: &Lexicon) {
        self.ends_torn = record.is_torn;
        self.broken_stacks += u64::from(record.has_lost_frame);
        let key = (record.stack, record.header.state, lexicon.picks(record.header.labels.as_deref()));
        let id = record.goroutine.id;
        let index = self.roster.enrol(id, key, record.wait, lexicon);
        let row = self.roster.builder.add(index, record.goroutine, record.receivers.as_slice());
        if record.is_unavailable {
            self.unavailable.insert(id, row);
        }
        if let Some(labels) = record.header.labels {
            self.roster.builder.groups[index].labels.add(&labels, 1);
        }
    }

    /// Adds a goroutine with a new id to a group of parked goroutines, if there is one for it.
    pub fn add_like_others(&mut self, whole: &WholeStack) -> bool {
        let key = whole.shape.state.filter(|_| whole.id != 0).map(|state| (whole.shape.stack, state, false));
        let Some((index, wait)) = key.and_then(|key| self.roster.join_parked(whole.id, key)) else { return false };
        let goroutine = whole.arguments.goroutine(whole.id, whole.parent, whole.minutes, wait);
        self.roster.builder.add(index, goroutine, whole.arguments.receivers());
        self.ends_torn = false;
        true
    }

    /// With `GOTRACEBACK=crash`, each thread later prints the stack that the first list called unavailable.
    pub fn replace(&mut self, record: GoroutineRecord, lexicon: &Lexicon) {
        let Some(row) = self.unavailable.remove(&record.goroutine.id) else { return };
        self.roster.builder.remove(row);
        self.add(GoroutineRecord { is_torn: false, ..record }, lexicon);
    }

    pub fn into_builder(self) -> GroupsBuilder {
        self.roster.builder
    }

    pub fn close(self, assembly: &mut Assembly) {
        let (extent, groups) = (self.extent(), self.roster.builder.finish());
        let DumpStart { ending, position, message_line, running_tests, .. } = self.start;
        let line = message_line.filter(|_| ending.is_some()).unwrap_or(position.line);
        assembly.found.caveats.has_damaged_trailer |= self.trailer.as_ref().is_some_and(|trailer| !trailer.is_whole());
        let live = self.trailer.map(|trailer| Arc::new(trailer.finish()));
        let (broken_stacks, whole) = (self.broken_stacks, Snapshot::new(Form::Traceback, groups));
        let snapshot = Snapshot { extent, broken_stacks, ending, running_tests, live, ..whole };
        assembly.found.add(Position { line, ..position }, snapshot);
    }

    /// Closes a report of goleak's, which lists only the goroutines that it holds to be leaked.
    pub fn close_as_leaks(self, assembly: &mut Assembly) {
        let mut groups = self.roster.builder.finish();
        groups.iter_mut().for_each(|group| group.leaked = true);
        assembly.found.add(self.start.position, Snapshot::excerpt(Tool::Goleak, groups));
    }

    pub fn extent(&self) -> Extent {
        if let Some(trailer) = &self.trailer {
            let has_start = trailer.has_ended() || self.has(1);
            let has_all = trailer.live.ids().all(|id| self.has(id));
            return if has_start && has_all && !self.has_gap { Extent::Whole } else { Extent::Cut };
        }
        let count = self.roster.count;
        let has_start = self.has_opening && (self.has(1) || (self.start.ending.is_some() && count > 1));
        let is_lone_crash = count == 1 && self.start.ending.is_some();
        match (has_start && !is_lone_crash, self.ends_torn || self.has_gap) {
            (true, false) => Extent::Whole,
            (true, true) => Extent::Cut,
            (false, _) if count >= SMALLEST_CUT_DUMP => Extent::Cut,
            (false, _) if self.start.follows_stray_frames && !self.has_opening => Extent::Cut,
            (false, _) => Extent::Excerpt,
        }
    }
}
