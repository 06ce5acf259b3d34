//! Builds snapshots from debug=1 records.

use super::{Assembly, Position, pcs};
use crate::limits::{self, Limit};
use crate::model::{Extent, Form, Group, Snapshot, Wait};
use crate::parse::grammar::Marker;
use crate::parse::lexicon::token::{Token, is_frame_of};
use crate::parse::lexicon::{Lexicon, RawFrame};
use crate::parse::wait;

/// With fewer records, a profile that lacks its header was chosen by hand and not cut.
const SMALLEST_CUT_PROFILE: usize = 8;

#[derive(Default)]
pub struct Counted {
    profile: Option<Profile>,
    open: Option<OpenRecord>,
    /// The records that follow belong to a heap profile or the like.
    is_other_profile: bool,
    has_stray_frames: bool,
}

#[derive(Default)]
struct Profile {
    start: Position,
    announced: Option<u64>,
    only_leaked: bool,
    follows_stray_frames: bool,
    total: u64,
    records: Vec<CountedStack>,
    ends_torn: bool,
    broken_stacks: u64,
}

struct OpenRecord {
    count: u64,
    pcs: Box<[u64]>,
    labels: Option<Box<str>>,
    frames: Vec<RawFrame>,
    /// The indexes in `pcs` of the first and last frames printed.
    printed: Option<(usize, usize)>,
}

struct CountedStack {
    count: u64,
    stack: u32,
    hidden: Box<[u64]>,
    last_pc: u64,
    labels: Option<Box<str>>,
}

impl Counted {
    pub fn push(&mut self, token: Token, start: Position, assembly: &mut Assembly) -> Result<(), Limit> {
        match (token, &mut self.open) {
            (Token::Marker(marker), _) => {
                self.close_profile(assembly);
                self.is_other_profile = matches!(marker, Marker::OtherProfile(_));
                match marker {
                    Marker::Profile { total, only_leaked } => {
                        self.profile =
                            Some(Profile { start, announced: Some(total), only_leaked, ..Profile::default() });
                    }
                    Marker::OtherProfile(name) => assembly.found.other_profile = Some(name),
                    _ => {}
                }
            }
            _ if self.is_other_profile => {}
            (Token::Record { count, pcs }, _) => {
                assembly.found.records += 1;
                self.close_record(assembly.lexicon);
                if self.profile.as_ref().is_some_and(Profile::has_all_announced) {
                    self.close_profile(assembly);
                }
                let follows_stray_frames = std::mem::take(&mut self.has_stray_frames);
                let headless = || Profile { start, follows_stray_frames, ..Profile::default() };
                self.profile.get_or_insert_with(headless).total += count;
                self.open = Some(OpenRecord { count, pcs, labels: None, frames: Vec::new(), printed: None });
            }
            (Token::Labels(labels), Some(open)) if open.frames.is_empty() => open.labels = Some(labels),
            (Token::RecordFrame { address, frame }, Some(open)) => {
                Limit::Frames.check(open.frames.len() == limits::FRAMES_PER_STACK)?;
                open.add_frame(address, frame);
            }
            (Token::RecordFrame { .. }, None) => self.has_stray_frames = true,
            _ => {}
        }
        Ok(())
    }

    pub fn finish(mut self, assembly: &mut Assembly) {
        self.close_profile(assembly);
    }

    fn close_record(&mut self, lexicon: &mut Lexicon) {
        let (Some(open), Some(profile)) = (self.open.take(), &mut self.profile) else { return };
        let (first, last) = open.printed.unwrap_or_default();
        // Every PC after the first printed one has a line, apart from `goexit` at the end.
        profile.ends_torn = last + 2 < open.pcs.len() && open.frames.len() + first + 1 < open.pcs.len();
        profile.broken_stacks += if open.frames.len() + first + 1 < open.pcs.len() { open.count } else { 0 };
        profile.records.push(CountedStack {
            count: open.count,
            stack: lexicon.add_stack(&open.frames, None),
            hidden: open.pcs[..first].into(),
            last_pc: open.pcs.last().copied().unwrap_or(0),
            labels: open.labels,
        });
    }

    fn close_profile(&mut self, assembly: &mut Assembly) {
        self.close_record(assembly.lexicon);
        let Some(profile) = self.profile.take() else { return };
        let has_frames =
            profile.records.iter().any(|record| !assembly.lexicon.stack(record.stack).stack.frames.is_empty());
        // Prose can quote a header or a count. An empty leak profile, though, is a real answer.
        if !(has_frames || profile.only_leaked) {
            return;
        }
        let extent = match profile.announced {
            _ if profile.has_all_announced() && !profile.ends_torn => Extent::Whole,
            None if profile.records.len() < SMALLEST_CUT_PROFILE && !profile.follows_stray_frames => Extent::Excerpt,
            _ => Extent::Cut,
        };
        let Profile { start, announced, only_leaked, broken_stacks, .. } = profile;
        let whole = Snapshot::new(Form::Counted, profile.into_groups(assembly.lexicon));
        assembly.found.add(start, Snapshot { extent, broken_stacks, announced, only_leaked, ..whole });
    }
}

impl OpenRecord {
    fn add_frame(&mut self, address: u64, frame: RawFrame) {
        let from = self.printed.map_or(0, |(_, last)| last);
        if let Some(skipped) = self.pcs[from..].iter().position(|&pc| is_frame_of(pc, address)) {
            let last = from + skipped;
            let first = self.printed.map_or(last, |(first, _)| first);
            self.printed = Some((first, last));
        }
        self.frames.push(frame);
    }
}

impl Profile {
    fn has_all_announced(&self) -> bool {
        self.announced.is_some_and(|announced| self.total >= announced)
    }

    fn into_groups(self, lexicon: &Lexicon) -> Vec<Group> {
        let shapes = self.records.iter().map(|record| pcs::StackAddresses {
            hidden: &record.hidden,
            last_pc: record.last_pc,
            named: lexicon.stack(record.stack).wait,
        });
        let waits = pcs::waits(&shapes.collect::<Vec<_>>());
        let group = |(record, wait): (CountedStack, _)| {
            let stack = &lexicon.stack(record.stack).stack;
            // The runtime's own goroutines print all their frames, so they have no hidden PCs to judge by.
            let shows_park = stack.frames.first().is_some_and(|top| {
                &*top.function == "runtime.gopark" || (record.hidden.len() <= 1 && wait::is_coroutine_switch(top))
            });
            let mut group = Group::counted(stack.clone(), if shows_park { Wait::Unknown } else { wait }, record.count);
            group.leaked = self.only_leaked;
            group.is_picked = lexicon.picks(record.labels.as_deref());
            if let Some(labels) = record.labels {
                group.labels.add(&labels, record.count);
            }
            group
        };
        self.records.into_iter().zip(waits).map(group).collect()
    }
}
