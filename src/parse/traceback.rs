//! Decides where one traceback ends and the next begins. Go prints no marker for either.
//!
//! A dump opens with a crash message, a signal, or the goroutine that is running. But a lone
//! `debug.Stack()` trace opens the same way, and so does each thread's block under
//! `GOTRACEBACK=crash`. So an opening is held until the record after it shows which it was.

use std::collections::VecDeque;

use super::announcement::Announcement;
use super::dump::{Dump, Start};
use super::envelope::Found;
use super::grammar::Mark;
use super::lexicon::Lexicon;
use super::piece::TrailerLine;
use super::record::{Record, RecordBuilder};
use super::token::Token;
use super::trailer::Trailer;
use super::{FoundDumps, Position};
use crate::limits::Limit;
use crate::model::Ending;

/// No more goroutines run at once than a machine has CPUs.
const RUNNING_AT_ONCE: usize = 1024;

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
    /// The latest running goroutines that were taken for lone traces. A trailer shows that they were not.
    lone: VecDeque<Record>,
    /// The report of goleak's that is being read.
    leaks: Option<Dump>,
    /// The line of the latest frame that belonged to no record.
    stray_frame: Option<u64>,
    /// The frames that follow are an ancestor's or a thread's.
    is_in_aside: bool,
}

struct Opening {
    start: Start,
    is_thread: bool,
    first: Option<Record>,
}

impl Tracebacks {
    pub fn push(
        &mut self,
        token: Token,
        position: Position,
        lexicon: &mut Lexicon,
        found_dumps: &mut FoundDumps,
    ) -> Result<(), Limit> {
        let line = position.own_line;
        match token {
            Token::Call(call) => self.builder.call(call),
            Token::Creator { function, parent } => self.builder.creator(function, parent),
            Token::Location { place, certainty } => {
                if certainty == Found::PROVED && !self.builder.is_open() && !self.is_in_aside {
                    self.stray_frame = Some(line);
                }
                self.builder.location(place, certainty, lexicon)?;
            }
            Token::Header(mut header) => {
                header.is_from_goleak |= self.builder.is_goleak_preface(header.id);
                self.finish_record(lexicon, found_dumps)?;
                if self.dump.as_ref().is_some_and(|dump| dump.trailer.is_some()) {
                    self.close_dump(found_dumps)?;
                }
                self.heading = self.announcement.take();
                let follows_stray_frames = self.stray_frame.take().is_some_and(|above| line - above <= 3);
                self.start = Start { position, follows_stray_frames, ..Start::default() };
                self.builder.start(header);
                self.is_in_aside = false;
            }
            Token::Trailer(line) => self.add_to_trailer(*line, position, lexicon, found_dumps)?,
            Token::Crash(message) => self.announce(Ending::Crash(message.into()), position),
            Token::Mark(Mark::Signal) => self.announce(Ending::Signal, position),
            Token::RunningTest(name) => {
                self.announcement.iter_mut().for_each(|timeout| timeout.add_running_test(&name))
            }
            Token::Mark(Mark::LeakReport) => {
                self.finish_record(lexicon, found_dumps)?;
                self.close_leaks(found_dumps)?;
            }
            Token::Mark(Mark::Summary(tool)) => found_dumps.summary_by = Some(tool),
            Token::Mark(Mark::RaceReport) => found_dumps.has_race_report = true,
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

    fn add_to_trailer(
        &mut self,
        line: TrailerLine,
        position: Position,
        lexicon: &mut Lexicon,
        found_dumps: &mut FoundDumps,
    ) -> Result<(), Limit> {
        if matches!(line, TrailerLine::Build(_)) {
            self.finish_record(lexicon, found_dumps)?;
            self.start_trailer(position, lexicon, found_dumps);
        }
        let Some(trailer) = self.dump.as_mut().and_then(|dump| dump.trailer.as_mut()) else { return Ok(()) };
        found_dumps.count_record()?;
        trailer.push(line);
        if trailer.has_ended() { self.close_dump(found_dumps) } else { Ok(()) }
    }

    /// No goroutine writes a dump that has a trailer, so those that run in it open nothing.
    fn start_trailer(&mut self, position: Position, lexicon: &Lexicon, found_dumps: &mut FoundDumps) {
        let opening = self.opening.take_if(|opening| opening.start.ending.is_none());
        let position = opening.as_ref().map_or(position, |opening| opening.start.position);
        found_dumps.lone_traces -= self.lone.len();
        for record in self.lone.drain(..).chain(opening.and_then(|opening| opening.first)) {
            let dump = self.dump.get_or_insert_with(|| Dump::new(Start { position, ..Start::default() }));
            match dump.has(record.goroutine.id) {
                true => found_dumps.lone_traces += 1,
                false => dump.add(record, lexicon),
            }
        }
        self.dump.iter_mut().for_each(|dump| dump.trailer = Some(Trailer::default()));
    }

    fn announce(&mut self, ending: Ending, position: Position) {
        self.announcement = Some(Announcement::new(ending, position, self.announcement.take()));
    }

    /// Whether the last thing seen was a message that no stack has followed yet.
    pub fn has_just_opened(&self) -> bool {
        self.announcement.is_some()
    }

    pub fn finish(mut self, is_torn: bool, lexicon: &mut Lexicon, found_dumps: &mut FoundDumps) -> Result<(), Limit> {
        let ends_in_header = self.builder.is_open();
        let has_last_record = self.finish_record(lexicon, found_dumps)?;
        if let (Some(dump), None) = (&mut self.dump, &self.opening) {
            dump.ends_torn |= is_torn
                || (ends_in_header
                    && !has_last_record
                    && matches!(found_dumps.last_line.checked_sub(self.start.position.line), Some(0 | 1)));
        }
        self.settle_opening(lexicon, found_dumps)?;
        self.close_leaks(found_dumps)?;
        self.close_dump(found_dumps)
    }

    fn finish_record(&mut self, lexicon: &mut Lexicon, found_dumps: &mut FoundDumps) -> Result<bool, Limit> {
        let Some(record) = self.builder.finish(lexicon) else {
            let unfinished = self.dump.iter_mut().filter(|dump| dump.trailer.is_none());
            unfinished.for_each(|dump| dump.has_gap |= self.builder.had_creator());
            return Ok(false);
        };
        found_dumps.count_record()?;
        let mut start = std::mem::take(&mut self.start);
        let announcement = self.heading.take();
        if record.header.is_from_goleak {
            self.add_leak(record, start, lexicon, found_dumps)?;
            return Ok(true);
        }
        let id = record.goroutine.id;
        let known = lexicon.stack(record.stack);
        let is_running = &*lexicon.state(record.header.state).text == "running" && !record.is_unavailable;
        if is_running && known.stack.frames.first().is_some_and(|top| &*top.function == "runtime/debug.Stack") {
            found_dumps.lone_traces += 1;
            self.announcement = self.announcement.take().or(announcement.map(Announcement::across_trace));
            return Ok(true);
        }
        if let Some(announcement) = announcement.filter(|announcement| announcement.announces(start.position, known)) {
            start.follow(announcement);
        }
        let is_known = self.dump.as_ref().is_none_or(|dump| dump.has(id));
        let is_announced =
            start.ending.is_some() && (is_running || is_known || id <= 1 || start.ending == Some(Ending::Signal));
        match &mut self.opening {
            Some(Opening { first: first @ None, .. }) if !is_announced && id != 0 => *first = Some(record),
            Some(Opening { first: None, .. }) if !is_announced => {}
            _ if is_announced || is_running || id == 0 => {
                self.settle_opening(lexicon, found_dumps)?;
                self.opening = Some(Opening { start, is_thread: id == 0, first: (id != 0).then_some(record) });
            }
            _ => self.add_parked(record, start, is_known, lexicon, found_dumps)?,
        }
        Ok(true)
    }

    fn add_leak(
        &mut self,
        record: Record,
        start: Start,
        lexicon: &Lexicon,
        found_dumps: &mut FoundDumps,
    ) -> Result<(), Limit> {
        if self.leaks.as_ref().is_some_and(|leaks| leaks.has(record.goroutine.id)) {
            self.close_leaks(found_dumps)?;
        }
        self.leaks.get_or_insert_with(|| Dump::new(start)).add(record, lexicon);
        Ok(())
    }

    fn close_leaks(&mut self, found_dumps: &mut FoundDumps) -> Result<(), Limit> {
        self.leaks.take().map_or(Ok(()), |leaks| leaks.close_as_leaks(found_dumps))
    }

    fn add_parked(
        &mut self,
        record: Record,
        start: Start,
        is_known: bool,
        lexicon: &Lexicon,
        found_dumps: &mut FoundDumps,
    ) -> Result<(), Limit> {
        match (self.opening.take(), &mut self.dump) {
            // Tools that sort a dump put the running goroutine anywhere in it.
            (Some(Opening { start: Start { ending: None, .. }, is_thread: false, first: Some(first) }), Some(dump))
                if !is_known && record.goroutine.id != 1 && !dump.has(first.goroutine.id) =>
            {
                dump.has_opening = true;
                dump.add(first, lexicon);
            }
            (Some(opening), _) => self.open_dump(opening, lexicon, found_dumps)?,
            (None, _) if is_known => {
                self.close_dump(found_dumps)?;
                self.dump = Some(Dump::new(Start { ending: None, ..start }));
            }
            (None, Some(dump)) => dump.has_gap |= start.follows_stray_frames,
            (None, None) => {}
        }
        if self.dump.as_ref().is_some_and(|dump| dump.has(record.goroutine.id)) {
            self.close_dump(found_dumps)?;
        }
        self.dump.get_or_insert_default().add(record, lexicon);
        Ok(())
    }

    /// Deals with an opening that no second goroutine followed.
    fn settle_opening(&mut self, lexicon: &Lexicon, found_dumps: &mut FoundDumps) -> Result<(), Limit> {
        let Some(opening) = self.opening.take() else { return Ok(()) };
        let Some(first) = &opening.first else { return Ok(()) };
        let stack = &lexicon.stack(first.stack).stack;
        let is_adjacent = opening.start.position.gap <= 2 && !lexicon.stack(first.stack).is_recovering;
        let is_listed = self.dump.as_ref().is_some_and(|dump| dump.has(first.goroutine.id));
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
                found_dumps.lone_traces += 1;
                if self.lone.len() == RUNNING_AT_ONCE {
                    self.lone.pop_front();
                }
                self.lone.extend(opening.first);
            }
            _ => {
                self.open_dump(opening, lexicon, found_dumps)?;
                self.close_dump(found_dumps)?;
            }
        }
        Ok(())
    }

    fn open_dump(&mut self, opening: Opening, lexicon: &Lexicon, found_dumps: &mut FoundDumps) -> Result<(), Limit> {
        self.close_dump(found_dumps)?;
        let mut dump = Dump::new(opening.start);
        dump.has_opening = true;
        if let Some(first) = opening.first {
            if let (None, Some(call)) = (&dump.start.ending, lexicon.stack(first.stack).stack.fatal_call()) {
                dump.start.ending = Some(Ending::Crash(format!("the program called {}", call.symbol().short)));
            }
            dump.add(first, lexicon);
        }
        self.dump = Some(dump);
        Ok(())
    }

    fn close_dump(&mut self, found_dumps: &mut FoundDumps) -> Result<(), Limit> {
        let Some(dump) = self.dump.take() else { return Ok(()) };
        self.lone.clear();
        dump.close(found_dumps)
    }
}
