//! Decides where one traceback ends and the next begins. Go prints no marker for either.
//!
//! A dump opens with a crash message, a signal, or the goroutine that is running. But a lone
//! `debug.Stack()` trace opens the same way, and so does each thread's block under
//! `GOTRACEBACK=crash`. So an opening is held until the record after it shows which it was.

use foldhash::{HashMap, HashSet};

use super::announcement::Announcement;
use super::envelope::Found;
use super::grammar::Mark;
use super::lexicon::Lexicon;
use super::record::{Record, RecordBuilder};
use super::token::Token;
use super::{Harvest, Position};
use crate::limits::Limit;
use crate::model::{Ending, Extent, Form, Group, Snapshot};

/// With fewer goroutines, a dump that lacks its start was chosen by hand and not cut.
const SMALLEST_CUT_DUMP: usize = 12;

#[derive(Default)]
pub struct Tracebacks {
    pub builder: RecordBuilder,
    announcement: Option<Announcement>,
    /// The one that came before the record being built.
    heading: Option<Announcement>,
    /// Where the record being built started.
    start: Start,
    opening: Option<Opening>,
    dump: Option<Dump>,
    /// The line of the latest frame that belonged to no record.
    stray_frame: Option<u64>,
    /// The frames that follow are an ancestor's or a thread's.
    is_in_aside: bool,
}

#[derive(Default)]
struct Start {
    ending: Option<Ending>,
    position: Position,
    follows_stray_frames: bool,
}

struct Opening {
    start: Start,
    is_thread: bool,
    first: Option<Record>,
}

#[derive(Default)]
struct Dump {
    start: Start,
    has_opening: bool,
    groups: Vec<Group>,
    group_indexes: HashMap<(u32, u32), usize>,
    ids: HashSet<u64>,
    ends_torn: bool,
    /// A goroutine lost its header, or all of its frames.
    has_gap: bool,
}

impl Tracebacks {
    pub fn push(
        &mut self,
        token: Token,
        position: Position,
        lexicon: &mut Lexicon,
        harvest: &mut Harvest,
    ) -> Result<(), Limit> {
        let line = position.line;
        match token {
            Token::Call(call) => self.builder.call(call),
            Token::Creator { function, parent } => self.builder.creator(function, parent),
            Token::Location { place, certainty } => {
                if certainty == Found::PROVED && !self.builder.is_open() && !self.is_in_aside {
                    self.stray_frame = Some(line);
                }
                self.builder.location(place, certainty, lexicon)?;
            }
            Token::Header(header) => {
                self.finish_record(lexicon, harvest)?;
                self.heading = self.announcement.take();
                let follows_stray_frames = self.stray_frame.take().is_some_and(|above| line - above <= 3);
                self.start = Start { ending: None, position, follows_stray_frames };
                self.builder.start(header);
                self.is_in_aside = false;
            }
            Token::Crash(message) => self.announce(Ending::Crash(message.into()), position),
            Token::Mark(Mark::Signal) => self.announce(Ending::Signal, position),
            Token::Mark(Mark::RaceReport) => harvest.has_race_report = true,
            Token::Mark(Mark::SignalInC) => {
                if let Some(Announcement { ending: ending @ Ending::Signal, .. }) = &mut self.announcement {
                    *ending = Ending::Crash("SIGABRT: abort in C code".to_owned());
                }
            }
            Token::Mark(Mark::StackUnavailable) => self.builder.mark_unavailable(),
            Token::Mark(Mark::Ancestor | Mark::ThreadStack) => {
                self.builder.close();
                self.is_in_aside = true;
            }
            _ => {}
        }
        Ok(())
    }

    fn announce(&mut self, ending: Ending, position: Position) {
        self.announcement = Some(Announcement::new(ending, position, self.announcement.take()));
    }

    /// Whether the last thing seen was a message that no stack has followed yet.
    pub fn has_just_opened(&self) -> bool {
        self.announcement.is_some()
    }

    pub fn finish(mut self, is_torn: bool, lexicon: &mut Lexicon, harvest: &mut Harvest) -> Result<(), Limit> {
        let ends_in_header = self.builder.is_open();
        let has_last_record = self.finish_record(lexicon, harvest)?;
        if let (Some(dump), None) = (&mut self.dump, &self.opening) {
            dump.ends_torn |= is_torn
                || (ends_in_header
                    && !has_last_record
                    && matches!(harvest.last_line.checked_sub(self.start.position.line), Some(0 | 1)));
        }
        self.settle_opening(lexicon, harvest)?;
        self.close_dump(harvest)
    }

    fn finish_record(&mut self, lexicon: &mut Lexicon, harvest: &mut Harvest) -> Result<bool, Limit> {
        let Some(record) = self.builder.finish(lexicon) else {
            self.dump.iter_mut().for_each(|dump| dump.has_gap |= self.builder.had_creator());
            return Ok(false);
        };
        harvest.count_record()?;
        let mut start = std::mem::take(&mut self.start);
        let announcement = self.heading.take();
        let id = record.goroutine.id;
        let known = lexicon.stack(record.stack);
        let is_running = &*lexicon.state(record.header.state).text == "running" && !record.is_unavailable;
        if is_running && known.stack.frames.first().is_some_and(|top| &*top.function == "runtime/debug.Stack") {
            harvest.lone_traces += 1;
            self.announcement = self.announcement.take().or(announcement.map(Announcement::across_trace));
            return Ok(true);
        }
        start.ending = announcement.and_then(|announcement| announcement.ending_for(start.position, known));
        let is_known = self.dump.as_ref().is_none_or(|dump| dump.ids.contains(&id));
        let is_announced =
            start.ending.is_some() && (is_running || is_known || id <= 1 || start.ending == Some(Ending::Signal));
        match &mut self.opening {
            Some(Opening { first: first @ None, .. }) if !is_announced && id != 0 => *first = Some(record),
            Some(Opening { first: None, .. }) if !is_announced => {}
            _ if is_announced || is_running || id == 0 => {
                self.settle_opening(lexicon, harvest)?;
                self.opening = Some(Opening { start, is_thread: id == 0, first: (id != 0).then_some(record) });
            }
            _ => self.add_parked(record, start, is_known, lexicon, harvest)?,
        }
        Ok(true)
    }

    fn add_parked(
        &mut self,
        record: Record,
        start: Start,
        is_known: bool,
        lexicon: &Lexicon,
        harvest: &mut Harvest,
    ) -> Result<(), Limit> {
        match (self.opening.take(), &mut self.dump) {
            // Tools that sort a dump put the running goroutine anywhere in it.
            (Some(Opening { start: Start { ending: None, .. }, is_thread: false, first: Some(first) }), Some(dump))
                if !is_known && record.goroutine.id != 1 && !dump.ids.contains(&first.goroutine.id) =>
            {
                dump.has_opening = true;
                dump.add(first, lexicon);
            }
            (Some(opening), _) => self.open_dump(opening, lexicon, harvest)?,
            (None, _) if is_known => {
                self.close_dump(harvest)?;
                self.dump = Some(Dump { start: Start { ending: None, ..start }, ..Dump::default() });
            }
            (None, Some(dump)) => dump.has_gap |= start.follows_stray_frames,
            (None, None) => {}
        }
        if self.dump.as_ref().is_some_and(|dump| dump.ids.contains(&record.goroutine.id)) {
            self.close_dump(harvest)?;
        }
        self.dump.get_or_insert_default().add(record, lexicon);
        Ok(())
    }

    /// Deals with an opening that no second goroutine followed.
    fn settle_opening(&mut self, lexicon: &Lexicon, harvest: &mut Harvest) -> Result<(), Limit> {
        let Some(opening) = self.opening.take() else { return Ok(()) };
        let Some(first) = &opening.first else { return Ok(()) };
        let stack = &lexicon.stack(first.stack).stack;
        let is_adjacent = opening.start.position.line - opening.start.position.previous_line <= 2
            && !lexicon.stack(first.stack).is_recovering;
        let is_listed = self.dump.as_ref().is_some_and(|dump| dump.ids.contains(&first.goroutine.id));
        match (&opening.start.ending, &mut self.dump) {
            (Some(Ending::Signal), Some(dump)) if is_listed && dump.start.ending.is_some() => {
                opening.first.into_iter().for_each(|repeat| dump.replace(repeat, lexicon));
            }
            // debug=2 can show a second goroutine as running, and that one can come last.
            (None, Some(dump)) if !is_listed && (stack.is_taking_dump() || (dump.has_opening && is_adjacent)) => {
                dump.has_opening = true;
                opening.first.into_iter().for_each(|last| dump.add(last, lexicon));
            }
            (None, _) if !opening.is_thread && !stack.is_taking_dump() && stack.fatal_call().is_none() => {
                harvest.lone_traces += 1
            }
            _ => {
                self.open_dump(opening, lexicon, harvest)?;
                self.close_dump(harvest)?;
            }
        }
        Ok(())
    }

    fn open_dump(&mut self, opening: Opening, lexicon: &Lexicon, harvest: &mut Harvest) -> Result<(), Limit> {
        self.close_dump(harvest)?;
        let mut dump = Dump { start: opening.start, has_opening: true, ..Dump::default() };
        if let Some(first) = opening.first {
            if let (None, Some(call)) = (&dump.start.ending, lexicon.stack(first.stack).stack.fatal_call()) {
                dump.start.ending = Some(Ending::Crash(format!("the program called {}", call.symbol().short)));
            }
            dump.add(first, lexicon);
        }
        self.dump = Some(dump);
        Ok(())
    }

    fn close_dump(&mut self, harvest: &mut Harvest) -> Result<(), Limit> {
        let Some(mut dump) = self.dump.take() else { return Ok(()) };
        let extent = dump.extent();
        dump.groups.retain(|group| group.count > 0);
        let Start { ending, position, .. } = dump.start;
        harvest.add(position, Snapshot { extent, ending, ..Snapshot::new(Form::Traceback, dump.groups) })
    }
}

impl Dump {
    fn add(&mut self, record: Record, lexicon: &Lexicon) {
        let index = *self.group_indexes.entry((record.stack, record.header.state)).or_insert_with(|| {
            let state = lexicon.state(record.header.state);
            let mut group = Group::new(lexicon.stack(record.stack).stack.clone(), record.wait);
            (group.state, group.leaked) = (Some(state.text.clone()), state.leaked);
            self.groups.push(group);
            self.groups.len() - 1
        });
        self.ids.insert(record.goroutine.id);
        self.ends_torn = record.is_torn;
        let group = &mut self.groups[index];
        group.add(record.goroutine, record.receivers.as_slice());
        record.header.labels.into_iter().for_each(|labels| group.add_labels(labels.into()));
    }

    /// A thread's block shows the stack that the list before it called unavailable.
    fn replace(&mut self, record: Record, lexicon: &Lexicon) {
        let id = record.goroutine.id;
        let unavailable = self.groups.iter_mut().filter(|group| group.stack.frames.is_empty());
        let found = unavailable
            .filter_map(|group| Some((group.goroutines.iter().position(|listed| listed.id == id)?, group)))
            .next();
        if let Some((index, group)) = found {
            group.goroutines.remove(index);
            group.count -= 1;
            self.add(Record { is_torn: false, ..record }, lexicon);
        }
    }

    fn extent(&self) -> Extent {
        let has_start =
            self.has_opening && (self.ids.contains(&1) || (self.start.ending.is_some() && self.ids.len() > 1));
        let is_lone_crash = self.ids.len() == 1 && self.start.ending.is_some();
        match (has_start && !is_lone_crash, self.ends_torn || self.has_gap) {
            (true, false) => Extent::Whole,
            (true, true) => Extent::Cut,
            (false, _) if self.ids.len() >= SMALLEST_CUT_DUMP => Extent::Cut,
            (false, _) if self.start.follows_stray_frames && !self.has_opening => Extent::Cut,
            (false, _) => Extent::Excerpt,
        }
    }
}
