//! Builds one goroutine of a traceback from its lines.

use super::certainty::Certainty;
use super::lexicon::{Argument, Lexicon, RawFrame};
use super::token::{Call, Header};
use super::wait;
use crate::limits::{self, Limit};
use crate::model::{Goroutine, Wait};

/// Enough to get from a library's objects out to the one that owns a lock.
const RECEIVERS: usize = 6;

/// A goroutine whose lines have all been read.
pub struct Record {
    pub goroutine: Goroutine,
    pub header: Header,
    pub stack: u32,
    pub wait: Wait,
    pub receivers: Receivers,
    /// It was running on another thread, so the runtime printed no frames.
    pub is_unavailable: bool,
    /// The text ends before the stack does.
    pub is_torn: bool,
}

impl Record {
    /// Whether it was running and shows where, as the goroutine that prints a trace does.
    pub fn is_running(&self, lexicon: &Lexicon) -> bool {
        &*lexicon.state(self.header.state).text == "running" && !self.is_unavailable
    }
}

#[derive(Clone, Copy, Default)]
pub struct Receivers {
    addresses: [u64; RECEIVERS],
    count: usize,
}

impl Receivers {
    pub fn as_slice(&self) -> &[u64] {
        &self.addresses[..self.count]
    }

    fn add(&mut self, address: u64) {
        if self.count < RECEIVERS && !self.as_slice().contains(&address) {
            self.addresses[self.count] = address;
            self.count += 1;
        }
    }
}

#[derive(Default)]
pub struct RecordBuilder {
    header: Option<Header>,
    frames: Vec<RawFrame>,
    /// The calls that no location followed, each with the number of frames before it.
    unplaced: Vec<(usize, Call)>,
    parts: Parts,
    /// Whether the record before this one had its file lines.
    had_places: Option<bool>,
}

#[derive(Default)]
struct Parts {
    /// The line that is waiting for its location.
    pending: Option<Pending>,
    creator: Option<RawFrame>,
    parent: u64,
    operand: u64,
    semaphore: u64,
    receivers: Receivers,
    arguments_hash: u32,
    /// How sure the last frame's location is, while a better one may still follow.
    certainty: Option<Certainty>,
    is_closed: bool,
    is_unavailable: bool,
}

enum Pending {
    Call(Call),
    Creator(u32),
}

impl Parts {
    #[inline]
    fn add_arguments(&mut self, call: Call, lexicon: &Lexicon) {
        if call.pointer != 0 {
            match lexicon.function(call.function).argument {
                Argument::Receiver => self.receivers.add(call.pointer),
                // A retry loop sleeps for another time on each round of the same work.
                Argument::Operand => return self.operand = call.pointer,
                Argument::Semaphore => self.semaphore = call.pointer,
                Argument::Nothing => {}
            }
        }
        self.arguments_hash = self.arguments_hash.rotate_left(5) ^ call.arguments_hash;
    }
}

impl RecordBuilder {
    /// Whether all that has been read of the record is goleak's sentence about this goroutine.
    pub fn is_goleak_preface(&self, id: u64) -> bool {
        self.frames.is_empty() && self.header.as_ref().is_some_and(|header| header.is_from_goleak && header.id == id)
    }

    pub fn start(&mut self, header: Header) {
        self.unplaced.clear();
        self.header = Some(header);
        self.frames.clear();
        self.parts = Parts::default();
    }

    /// Whether frame lines belong to this record.
    pub fn is_open(&self) -> bool {
        self.header.is_some() && !self.parts.is_closed
    }

    #[inline]
    pub fn call(&mut self, call: Call) {
        match self.parts.pending {
            Some(Pending::Creator(_)) => return,
            Some(Pending::Call(_)) => self.set_call_aside(),
            None => {}
        }
        self.parts.pending = Some(Pending::Call(call));
    }

    fn set_call_aside(&mut self) {
        if let Some(Pending::Call(call)) = self.parts.pending
            && self.is_open()
            && self.unplaced.len() < limits::FRAMES_PER_STACK
        {
            self.unplaced.push((self.frames.len(), call));
        }
    }

    pub fn creator(&mut self, function: u32, parent: u64) {
        if self.is_open() {
            self.set_call_aside();
            (self.parts.pending, self.parts.parent) = (Some(Pending::Creator(function)), parent);
        }
    }

    /// What follows describes the goroutine's ancestors or a thread, not its stack.
    pub fn close(&mut self) {
        self.parts.is_closed = true;
    }

    /// Whether the record just finished ran through to its creator, so it was no quotation in prose.
    pub fn had_creator(&self) -> bool {
        self.parts.creator.is_some()
    }

    pub fn mark_unavailable(&mut self) {
        self.parts.is_unavailable |= self.frames.is_empty();
    }

    /// For a location that stands alone on its line.
    #[inline]
    pub fn known_location(&mut self, place: u32, lexicon: &Lexicon) -> Result<(), Limit> {
        self.location(place, Certainty::alone(lexicon.place(place).has_offset), lexicon)
    }

    #[inline]
    pub fn location(&mut self, place: u32, certainty: Certainty, lexicon: &Lexicon) -> Result<(), Limit> {
        if !self.is_open() {
            return Ok(());
        }
        let parts = &mut self.parts;
        match parts.pending {
            Some(Pending::Call(call)) if call.is_inlined || certainty.is_firm() => {
                Limit::Frames.check(self.frames.len() == limits::FRAMES_PER_STACK)?;
                self.frames.push((call.function, place));
                parts.add_arguments(call, lexicon);
                parts.certainty = call.is_inlined.then_some(certainty);
                parts.pending = None;
            }
            Some(Pending::Creator(function)) if certainty.is_firm() => {
                (parts.creator, parts.pending, parts.is_closed) = (Some((function, place)), None, true);
            }
            // An inlined call has no offset to prove its location, so a likelier one replaces the first.
            None if parts.certainty.is_some_and(|before| before < certainty) && certainty < Certainty::Proved => {
                parts.certainty = Some(certainty);
                if let Some((_, last_place)) = self.frames.last_mut() {
                    *last_place = place;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether someone removed the file lines. Otherwise calls without one are a log's, or were cut short.
    fn lacks_places(&self, lexicon: &Lexicon) -> bool {
        let has_creator = self.parts.creator.is_some() || matches!(self.parts.pending, Some(Pending::Creator(_)));
        let within_stack = self.unplaced.iter().filter(|(before, _)| has_creator || *before < self.frames.len());
        if has_creator || !self.frames.is_empty() {
            return within_stack.count() > self.frames.len();
        }
        match (self.had_places, self.unplaced.as_slice()) {
            (Some(true), _) | (_, []) => false,
            (None, [(_, only)]) => &*lexicon.function(only.function).name == "main.main",
            _ => true,
        }
    }

    /// Makes frames of the calls that have no location.
    fn add_unplaced(&mut self, lexicon: &mut Lexicon) {
        let place = lexicon.unknown_place();
        for (added, &(before, call)) in self.unplaced.iter().enumerate() {
            self.frames.insert(before + added, (call.function, place));
            self.parts.add_arguments(call, lexicon);
        }
        if let Some(Pending::Creator(function)) = self.parts.pending.take() {
            (self.parts.creator, self.parts.is_closed) = (Some((function, place)), true);
        }
    }

    /// Returns nothing for a header with no frames, which is prose that quotes one.
    pub fn finish(&mut self, lexicon: &mut Lexicon) -> Option<Record> {
        self.set_call_aside();
        let header = self.header.take()?;
        let lacks_places = self.lacks_places(lexicon);
        if lacks_places {
            self.add_unplaced(lexicon);
        }
        let parts = &self.parts;
        if self.frames.is_empty() && !parts.is_unavailable {
            return None;
        }
        self.had_places = Some(!lacks_places);
        let stack = lexicon.add_stack(&self.frames, parts.creator);
        let known = lexicon.stack(stack);
        let wait = wait::resolve(lexicon.state(header.state).wait, known.wait);
        // The runtime hides a creator that is one of its own functions, and C threads have none.
        let needs_creator = header.id > 1 && !header.locked_to_thread && !known.is_started_by_runtime;
        let is_torn = match parts.pending {
            Some(Pending::Creator(_)) => true,
            _ => !parts.is_closed && needs_creator,
        };
        let operand = match (wait, parts.operand) {
            (Wait::Sleep, nanoseconds) => nanoseconds,
            (wait, _) if !wait.is_lock() => 0,
            // An RWMutex holds a Mutex, then the writer's semaphore, then the readers'.
            (Wait::WriteLock, 0) => parts.semaphore.saturating_sub(8),
            (Wait::ReadLock, 0) => parts.semaphore.saturating_sub(12),
            (_, 0) => parts.semaphore.saturating_sub(4),
            (_, lock) => lock,
        };
        let (id, minutes, arguments) = (header.id, header.minutes, parts.arguments_hash);
        let goroutine = Goroutine { id, parent: parts.parent, operand, minutes, arguments, ..Goroutine::default() };
        Some(Record {
            goroutine,
            header,
            stack,
            wait,
            receivers: parts.receivers,
            is_unavailable: parts.is_unavailable,
            is_torn,
        })
    }
}
