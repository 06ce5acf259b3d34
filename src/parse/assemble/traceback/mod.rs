//! Makes records of a traceback's tokens, each with the message that announced it, and hands them on.

mod announcement;
mod boundaries;
mod dump;
mod ginkgo;
mod go_deadlock;
pub mod record;

use super::{Assembly, Position};
use crate::limits::Limit;
use crate::model::{Ending, Tool};
use crate::parse::grammar::{Certainty, Marker, TrailerLine};
use crate::parse::lexicon::token::Token;
use crate::parse::trailer::Trailer;
use announcement::Announcement;
use boundaries::Boundaries;
use dump::{Dump, DumpStart};
use ginkgo::ProgressReports;
use go_deadlock::LockReport;
use record::{GoroutineRecord, RecordBuilder, WholeStack};

/// Frames that end this few lines above a header belong to a goroutine whose own header is lost.
const STRAY_REACH: u64 = 3;

#[derive(Default)]
pub struct Tracebacks {
    pub builder: RecordBuilder,
    /// The latest message, until a header follows it.
    announcement: Option<Announcement>,
    /// The message that came before the record being built.
    heading: Option<Announcement>,
    /// Where the record being built started.
    start: DumpStart,
    boundaries: Boundaries,
    /// The report of goleak's that is being read.
    leaks: Option<Dump>,
    progress_reports: ProgressReports,
    lock_report: Option<LockReport>,
    /// The line of the latest frame that belonged to no record.
    stray_frame: Option<u64>,
    /// The frames that follow are an ancestor's or a thread's.
    is_in_aside: bool,
}

impl Tracebacks {
    pub fn push(&mut self, token: Token, position: Position, assembly: &mut Assembly) -> Result<(), Limit> {
        let line = position.own_line;
        match token {
            Token::Call(call) => self.builder.call(call),
            Token::Shortened { function, place } => self.builder.shortened(function, place),
            Token::LockFrame { frame, call } => {
                assembly.found.records += 1;
                self.lock_report.iter_mut().for_each(|report| report.add_frame(frame, call));
            }
            Token::Marker(Marker::Lock(line)) => {
                self.finish_record(assembly);
                assembly.found.records += 1;
                if self.lock_report.as_ref().is_some_and(|report| report.ends_before(line)) {
                    self.close_lock_report(assembly);
                }
                self.lock_report.get_or_insert_with(|| LockReport::new(position)).push(line);
            }
            Token::Marker(Marker::Ginkgo(line)) => {
                self.finish_record(assembly);
                self.progress_reports.push(line, position, assembly);
            }
            Token::Creator { is_bare: true, .. } if !self.builder.is_from(Tool::Ginkgo) => {}
            Token::Creator { function, parent, .. } => self.builder.creator(function, parent),
            Token::Location { place, certainty } => {
                if certainty == Certainty::Proved && !self.builder.is_open() && !self.is_in_aside {
                    self.stray_frame = Some(line);
                }
                self.builder.location(place, certainty)?;
            }
            Token::Header(mut header) => {
                if self.builder.is_goleak_preface(header.id) {
                    header.tool = Some(Tool::Goleak);
                }
                let may_end_message = self.builder.is_open() && self.start.position.gap == 0 && header.tool.is_none();
                if !self.finish_record(assembly) && may_end_message {
                    self.boundaries.mark_torn();
                }
                if self.boundaries.trailer().is_some() {
                    self.boundaries.close_dump(assembly);
                }
                self.heading = self.announcement.take();
                let follows_stray_frames = self.stray_frame.take().is_some_and(|above| line - above <= STRAY_REACH);
                self.start = DumpStart { position, follows_stray_frames, ..DumpStart::default() };
                self.builder.start(header);
                self.is_in_aside = false;
            }
            Token::Trailer(line) => self.add_to_trailer(*line, position, assembly),
            Token::Crash(message) => self.announce(Ending::Crash(message.into()), position),
            Token::Marker(Marker::Signal) => self.announce(Ending::Signal, position),
            Token::RunningTest(test) => {
                if let Some(timeout) = &mut self.announcement {
                    timeout.add_running_test(*test);
                }
            }
            Token::Marker(Marker::TornHeader) => {
                self.finish_record(assembly);
                self.boundaries.mark_torn();
            }
            Token::Marker(Marker::LeakReport) => {
                self.finish_record(assembly);
                self.close_leaks(assembly);
            }
            Token::Marker(Marker::Summary(tool)) => assembly.found.summary_by = Some(tool),
            Token::Marker(Marker::RaceReport) => assembly.found.caveats.has_race_report = true,
            Token::Marker(Marker::OtherEncoding) => assembly.found.caveats.has_other_encoding = true,
            Token::Marker(Marker::SignalInC) => {
                if let Some(Announcement { ending: ending @ Ending::Signal, .. }) = &mut self.announcement {
                    *ending = Ending::Crash("SIGABRT: abort in C code".to_owned());
                }
            }
            Token::Marker(Marker::Parent(parent)) => self.builder.set_parent(parent),
            Token::Marker(Marker::Elided(count)) => self.builder.mark_elided(count),
            Token::Marker(Marker::StackUnavailable) => self.builder.mark_unavailable(),
            Token::Marker(Marker::Ancestor | Marker::ThreadStack) => {
                self.builder.close();
                self.is_in_aside = true;
            }
            _ => {}
        }
        Ok(())
    }

    /// A short cut for most goroutines of a large dump: one that comes straight after another, and is parked where the
    /// dump has one already, joins that group. Returns whether it did.
    pub fn add_like_others(&mut self, whole: &WholeStack, assembly: &mut Assembly) -> bool {
        let is_calm = self.announcement.is_none() && self.stray_frame.is_none() && self.lock_report.is_none();
        if !is_calm || self.is_in_aside || self.builder.is_open() || self.builder.had_creator() {
            return false;
        }
        self.finish_record(assembly);
        if !self.boundaries.settled_dump().is_some_and(|dump| dump.add_like_others(whole)) {
            return false;
        }
        assembly.found.records += 1;
        true
    }

    pub fn trailer(&mut self) -> Option<&mut Trailer> {
        self.boundaries.trailer()
    }

    fn add_to_trailer(&mut self, line: TrailerLine, position: Position, assembly: &mut Assembly) {
        if matches!(line, TrailerLine::Build(_)) {
            self.finish_record(assembly);
            self.boundaries.start_trailer(position, assembly);
        }
        let Some(trailer) = self.boundaries.trailer() else { return };
        assembly.found.records += 1;
        trailer.push(line);
        if trailer.has_ended() {
            self.boundaries.close_dump(assembly);
        }
    }

    fn announce(&mut self, ending: Ending, position: Position) {
        self.announcement = Some(Announcement::new(ending, position, self.announcement.take()));
    }

    /// Whether the last thing seen was a message that no stack has followed yet.
    pub fn has_just_opened(&self) -> bool {
        self.announcement.is_some()
    }

    pub fn finish(mut self, is_torn: bool, assembly: &mut Assembly) {
        let ends_in_header = self.builder.is_open();
        let has_last_record = self.finish_record(assembly);
        let is_header_last = matches!(assembly.found.last_line.checked_sub(self.start.position.line), Some(0 | 1));
        if is_torn || (ends_in_header && !has_last_record && is_header_last) {
            self.boundaries.mark_torn();
        }
        self.boundaries.settle_last(assembly);
        self.close_leaks(assembly);
        self.progress_reports.close(assembly);
        self.close_lock_report(assembly);
        self.boundaries.close_dump(assembly);
    }

    /// Returns whether there was a record with frames to finish.
    fn finish_record(&mut self, assembly: &mut Assembly) -> bool {
        let Some(record) = self.builder.finish(assembly.lexicon) else {
            if self.builder.had_creator() {
                self.boundaries.mark_gap();
            }
            return false;
        };
        assembly.found.records += 1;
        let mut start = std::mem::take(&mut self.start);
        let record = match &mut self.lock_report {
            Some(report) if self.heading.is_none() => report.take(record, assembly.lexicon),
            _ => Some(record),
        };
        let Some(record) = record else { return true };
        let heading = self.heading.take();
        let known = assembly.lexicon.stack(record.stack);
        let is_in_debug_stack =
            || known.stack.frames.first().is_some_and(|top| &*top.function == "runtime/debug.Stack");
        if record.header.tool == Some(Tool::Goleak) {
            self.add_leak(record, start, assembly);
        } else if let (Some(Tool::Ginkgo), Some(report)) = (record.header.tool, &mut self.progress_reports.dump)
            && !report.has(record.goroutine.id)
        {
            report.add(record, assembly.lexicon);
        } else if record.is_running(assembly.lexicon) && is_in_debug_stack() {
            assembly.found.caveats.lone_traces += 1;
            self.announcement = self.announcement.take().or(heading.map(Announcement::across_trace));
        } else {
            if let Some(heading) = heading.filter(|heading| heading.announces(start.position, known)) {
                start.follow(heading);
            }
            self.boundaries.add(record, start, assembly);
        }
        true
    }

    fn add_leak(&mut self, record: GoroutineRecord, start: DumpStart, assembly: &mut Assembly) {
        if self.leaks.as_ref().is_some_and(|leaks| leaks.has(record.goroutine.id)) {
            self.close_leaks(assembly);
        }
        self.leaks.get_or_insert_with(|| Dump::new(start)).add(record, assembly.lexicon);
    }

    fn close_lock_report(&mut self, assembly: &mut Assembly) {
        if let Some(report) = self.lock_report.take() {
            report.close(assembly);
        }
    }

    fn close_leaks(&mut self, assembly: &mut Assembly) {
        if let Some(leaks) = self.leaks.take() {
            leaks.close_as_leaks(assembly);
        }
    }
}
