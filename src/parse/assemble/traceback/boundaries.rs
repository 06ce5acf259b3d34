//! Decides where one traceback ends and the next begins. Go prints no marker for either.
//!
//! A dump opens with a crash message, a signal, or the goroutine that is running. But a lone
//! `debug.Stack()` trace opens the same way, and so does each thread's block under
//! `GOTRACEBACK=crash`. So an opening is held until the record after it shows which it was.

use std::collections::VecDeque;
use std::mem;

use super::dump::{Dump, DumpStart};
use super::record::GoroutineRecord;
use crate::model::Ending;
use crate::parse::assemble::{Assembly, Position};
use crate::parse::trailer::Trailer;

/// No more goroutines run at once than a machine has CPUs.
const RUNNING_AT_ONCE: usize = 1024;
/// Between two goroutines of one dump stands only a blank line.
const ADJACENT_GAP: u64 = 2;

#[derive(Default)]
pub struct Boundaries {
    state: Progress,
    /// The dump that is being read. It stays open while an opening is held, since that goroutine may belong to it.
    dump: Option<Dump>,
    /// The latest running goroutines that were taken for lone traces. A trailer shows that they belong to its dump.
    lone: VecDeque<GoroutineRecord>,
}

#[derive(Default)]
enum Progress {
    /// Every record so far has its place.
    #[default]
    Settled,
    /// A thread's own stack, `goroutine 0`, has come. The goroutine that it was running comes next.
    AfterThread(DumpStart),
    /// The next record will show whether this one opened a dump.
    Holding(Opening),
}

/// A goroutine that may be the first of a dump.
struct Opening {
    start: DumpStart,
    first: GoroutineRecord,
    follows_thread: bool,
}

/// What a record says by itself about where it stands.
#[derive(Clone, Copy)]
enum Arrival {
    /// The first stack after a crash message or a signal.
    Announced,
    Thread,
    Running,
    Parked,
}

impl Boundaries {
    pub fn add(&mut self, record: GoroutineRecord, start: DumpStart, assembly: &mut Assembly) {
        let id = record.goroutine.id;
        let fits_open_dump = self.dump.as_ref().is_some_and(|dump| !dump.has(id));
        let arrival = match &start.ending {
            Some(Ending::Signal) => Arrival::Announced,
            Some(_) if record.is_running(assembly.lexicon) || !fits_open_dump || id <= 1 => Arrival::Announced,
            _ if id == 0 => Arrival::Thread,
            _ if record.is_running(assembly.lexicon) => Arrival::Running,
            _ => Arrival::Parked,
        };
        self.state = match (mem::take(&mut self.state), arrival) {
            (Progress::AfterThread(start), Arrival::Thread) => Progress::AfterThread(start),
            (Progress::AfterThread(start), Arrival::Running | Arrival::Parked) => {
                Progress::Holding(Opening { start, first: record, follows_thread: true })
            }
            (Progress::Holding(opening), Arrival::Parked) => {
                self.confirm(opening, id, assembly);
                return self.add_to_dump(record, assembly);
            }
            (Progress::Settled, Arrival::Parked) => {
                let dump = match &mut self.dump {
                    Some(dump) if fits_open_dump => {
                        dump.has_gap |= start.follows_stray_frames;
                        dump
                    }
                    _ => self.begin(Dump::new(DumpStart { ending: None, ..start }), assembly),
                };
                dump.add(record, assembly.lexicon);
                return;
            }
            (before, Arrival::Announced | Arrival::Thread | Arrival::Running) => {
                self.settle(before, assembly);
                match id {
                    0 => Progress::AfterThread(start),
                    _ => Progress::Holding(Opening { start, first: record, follows_thread: false }),
                }
            }
        };
    }

    /// The open dump, if a parked goroutine with a new id is sure to belong to it.
    pub fn settled_dump(&mut self) -> Option<&mut Dump> {
        self.dump.as_mut().filter(|dump| matches!(self.state, Progress::Settled) && dump.trailer.is_none())
    }

    /// A goroutine lost all of its frames.
    pub fn mark_gap(&mut self) {
        if let Some(dump) = self.dump.as_mut().filter(|dump| dump.trailer.is_none()) {
            dump.has_gap = true;
        }
    }

    /// The text ends in the middle of a record.
    pub fn mark_torn(&mut self) {
        if let (Progress::Settled, Some(dump)) = (&self.state, &mut self.dump) {
            dump.ends_torn = true;
        }
    }

    /// The open dump's trailer, once its first line has been read.
    pub fn trailer(&mut self) -> Option<&mut Trailer> {
        self.dump.as_mut()?.trailer.as_mut()
    }

    /// Only `--pid` writes a trailer. No goroutine printed such a dump, so a running goroutine does not start a new
    /// one.
    pub fn start_trailer(&mut self, position: Position, assembly: &mut Assembly) {
        let (position, held) = match mem::take(&mut self.state) {
            Progress::Holding(Opening { start, first, .. }) if start.ending.is_none() => (start.position, Some(first)),
            Progress::AfterThread(start) if start.ending.is_none() => (start.position, None),
            other => {
                self.state = other;
                (position, None)
            }
        };
        assembly.found.caveats.lone_traces -= self.lone.len();
        for record in self.lone.drain(..).chain(held) {
            let dump = self.dump.get_or_insert_with(|| Dump::at(position));
            match dump.has(record.goroutine.id) {
                true => assembly.found.caveats.lone_traces += 1,
                false => dump.add(record, assembly.lexicon),
            }
        }
        if let Some(dump) = &mut self.dump {
            dump.start_trailer();
        }
    }

    /// Decides where a held opening belongs at the end of the text.
    pub fn settle_last(&mut self, assembly: &mut Assembly) {
        let last = mem::take(&mut self.state);
        self.settle(last, assembly);
    }

    pub fn close_dump(&mut self, assembly: &mut Assembly) {
        let Some(dump) = self.dump.take() else { return };
        self.lone.clear();
        dump.close(assembly);
    }

    /// Decides where a held opening belongs when the parked goroutine `next_id` has followed it.
    fn confirm(&mut self, opening: Opening, next_id: u64, assembly: &mut Assembly) {
        let is_only_running = opening.start.ending.is_none() && !opening.follows_thread;
        let goes_on = |dump: &Dump| next_id != 1 && !dump.has(next_id) && !dump.has(opening.first.goroutine.id);
        match &mut self.dump {
            // Tools that sort a dump put the running goroutine anywhere in it.
            Some(dump) if is_only_running && goes_on(dump) => {
                dump.has_opening = true;
                dump.add(opening.first, assembly.lexicon);
            }
            _ => self.open_dump(opening, assembly),
        }
    }

    /// Decides where a held opening belongs when no parked goroutine has followed it.
    fn settle(&mut self, state: Progress, assembly: &mut Assembly) {
        let Progress::Holding(opening) = state else { return };
        let known = assembly.lexicon.stack(opening.first.stack);
        let stack = &known.stack;
        let is_adjacent = opening.start.position.gap <= ADJACENT_GAP && !known.is_recovering;
        let is_listed = self.dump.as_ref().is_some_and(|dump| dump.has(opening.first.goroutine.id));
        match (&opening.start.ending, &mut self.dump) {
            (Some(Ending::Signal), Some(dump)) if is_listed && dump.start.ending.is_some() => {
                dump.replace(opening.first, assembly.lexicon);
            }
            // debug=2 can show a second goroutine as running, and that one can come last.
            (None, Some(dump)) if !is_listed && (stack.is_taking_dump() || (dump.has_opening && is_adjacent)) => {
                dump.has_opening = true;
                dump.add(opening.first, assembly.lexicon);
            }
            (None, _) if !opening.follows_thread && !stack.is_taking_dump() && stack.fatal_call().is_none() => {
                assembly.found.caveats.lone_traces += 1;
                if self.lone.len() == RUNNING_AT_ONCE {
                    self.lone.pop_front();
                }
                self.lone.push_back(opening.first);
            }
            _ => {
                self.open_dump(opening, assembly);
                self.close_dump(assembly);
            }
        }
    }

    /// An id comes once in a dump, so a repeated id starts another dump.
    fn add_to_dump(&mut self, record: GoroutineRecord, assembly: &mut Assembly) {
        if self.dump.as_ref().is_some_and(|dump| dump.has(record.goroutine.id)) {
            self.close_dump(assembly);
        }
        self.dump.get_or_insert_default().add(record, assembly.lexicon);
    }

    fn open_dump(&mut self, opening: Opening, assembly: &mut Assembly) {
        let Opening { mut start, first, .. } = opening;
        if let (None, Some(call)) = (&start.ending, assembly.lexicon.stack(first.stack).stack.fatal_call()) {
            start.ending = Some(Ending::Crash(format!("the program called {}", call.symbol().short)));
        }
        let dump = self.begin(Dump::new(start), assembly);
        dump.has_opening = true;
        dump.add(first, assembly.lexicon);
    }

    fn begin(&mut self, dump: Dump, assembly: &mut Assembly) -> &mut Dump {
        self.close_dump(assembly);
        self.dump.insert(dump)
    }
}
