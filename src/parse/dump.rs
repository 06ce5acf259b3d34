//! One traceback while its goroutines are collected, and how much of the process it shows.

use std::sync::Arc;

use super::announcement::Announcement;
use super::lexicon::Lexicon;
use super::record::Record;
use super::roster::{Roster, SMALLEST_CUT_DUMP};
use super::trailer::Trailer;
use super::{FoundDumps, Position};
use crate::limits::Limit;
use crate::model::{Ending, Extent, Form, Group, RunningTest, Snapshot};

/// What stands at and before a goroutine's header.
#[derive(Default)]
pub struct Start {
    pub ending: Option<Ending>,
    pub position: Position,
    pub follows_stray_frames: bool,
    pub message_line: Option<u64>,
    pub running_tests: Vec<RunningTest>,
}

impl Start {
    pub fn follow(&mut self, announcement: Announcement) {
        self.message_line = matches!(announcement.ending, Ending::Crash(_)).then_some(announcement.position.line);
        (self.ending, self.running_tests) = (Some(announcement.ending), announcement.running_tests);
    }
}

#[derive(Default)]
pub struct Dump {
    pub start: Start,
    pub has_opening: bool,
    pub ends_torn: bool,
    /// A goroutine lost its header, or all of its frames.
    pub has_gap: bool,
    pub trailer: Option<Trailer>,
    roster: Roster,
}

impl Dump {
    pub fn new(start: Start) -> Dump {
        Dump { start, ..Dump::default() }
    }

    pub fn has(&self, id: u64) -> bool {
        self.roster.ids.contains(&id)
    }

    pub fn add(&mut self, record: Record, lexicon: &Lexicon) {
        self.ends_torn = record.is_torn;
        let key = (record.stack, record.header.state, lexicon.picks(record.header.labels.as_deref()));
        let group = self.roster.enrol(record.goroutine.id, key, record.wait, lexicon);
        group.add(record.goroutine, record.receivers.as_slice());
        if let Some(labels) = record.header.labels {
            group.labels.add(&labels, 1);
        }
    }

    /// A thread's block shows the stack that the list before it called unavailable.
    pub fn replace(&mut self, record: Record, lexicon: &Lexicon) {
        let id = record.goroutine.id;
        let mut unavailable = self.roster.groups.iter_mut().filter(|group| group.stack.frames.is_empty());
        let index_in = |group: &Group| group.goroutines.iter().position(|listed| listed.id == id);
        let found = unavailable.find_map(|group| Some((index_in(group)?, group)));
        if let Some((index, group)) = found {
            group.goroutines.remove(index);
            group.count -= 1;
            self.add(Record { is_torn: false, ..record }, lexicon);
        }
    }

    pub fn close(mut self, found_dumps: &mut FoundDumps) -> Result<(), Limit> {
        let extent = self.extent();
        self.roster.groups.retain(|group| group.count > 0);
        let Start { ending, position, message_line, running_tests, .. } = self.start;
        let line = message_line.filter(|_| ending.is_some()).unwrap_or(position.line);
        let live = self.trailer.map(|trailer| Arc::new(trailer.live));
        let snapshot =
            Snapshot { extent, ending, running_tests, live, ..Snapshot::new(Form::Traceback, self.roster.groups) };
        found_dumps.add(Position { line, ..position }, snapshot)
    }

    /// Closes a report of goleak's, which lists only the goroutines that it holds to be leaked.
    pub fn close_as_leaks(mut self, found_dumps: &mut FoundDumps) -> Result<(), Limit> {
        self.roster.groups.iter_mut().for_each(|group| group.leaked = true);
        let snapshot = Snapshot::new(Form::Traceback, self.roster.groups);
        found_dumps.add(self.start.position, Snapshot { extent: Extent::Excerpt, is_from_goleak: true, ..snapshot })
    }

    fn extent(&self) -> Extent {
        if let Some(trailer) = &self.trailer {
            let has_start = trailer.has_ended() || self.has(1);
            let has_all = trailer.live.goroutines.keys().all(|&id| self.has(id));
            return if has_start && has_all && !self.has_gap { Extent::Whole } else { Extent::Cut };
        }
        let count = self.roster.ids.len();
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
