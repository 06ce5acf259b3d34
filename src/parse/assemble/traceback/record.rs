//! Builds one goroutine of a traceback from its lines.

use crate::limits::{self, Limit};
use crate::model::{Elided, Goroutine, Stack, Symbol, Tool, Wait};
use crate::parse::grammar::Certainty;
use crate::parse::lexicon::token::{Arguments, Call, Header};
use crate::parse::lexicon::{FirstArgument, Lexicon, Place, RawFrame};
use crate::parse::wait;

/// Enough to get from a library's objects out to the one that owns a lock.
const RECEIVERS: usize = 6;

/// A goroutine whose lines have all been read.
pub struct GoroutineRecord {
    pub goroutine: Goroutine,
    pub header: Header,
    pub stack: u32,
    pub wait: Wait,
    pub receivers: Receivers,
    /// The goroutine was running on another thread, so the runtime printed no frames.
    pub is_unavailable: bool,
    /// The text ends before the stack does.
    pub is_torn: bool,
    /// Only one of some frame's two lines could be read, so the stack lacks that frame.
    pub has_lost_frame: bool,
}

impl GoroutineRecord {
    /// Whether the goroutine was running and shows where, as the goroutine that prints a trace does.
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
        if self.count < RECEIVERS && !self.addresses.contains(&address) {
            self.addresses[self.count] = address;
            self.count += 1;
        }
    }
}

#[derive(Default)]
pub struct RecordBuilder {
    header: Option<Header>,
    calls: Vec<CallLine>,
    frames: Vec<RawFrame>,
    parts: Parts,
    /// Present where the frames were read all at once.
    whole: Option<(u32, ArgumentClues)>,
    /// Whether the record before this one had its file lines.
    had_places: Option<bool>,
}

/// A line that may be a frame. One that no location follows may as well be a log's own.
#[derive(Clone, Copy)]
struct CallLine {
    call: Call,
    place: Option<Place>,
    is_shortened: bool,
}

#[derive(Default)]
struct Parts {
    /// The line that is waiting for its location.
    pending: Option<Pending>,
    creator: Option<RawFrame>,
    parent: u64,
    /// How many of the calls have a location on a line of its own.
    placed: usize,
    /// The index of the first call that stood apart, unless a later line has shown that the stack went on.
    first_apart: Option<usize>,
    /// The index of the latest frame and how sure its location is, while a better one may still follow.
    unproved: Option<(usize, Certainty)>,
    /// Some call still has the arguments that the runtime printed.
    has_arguments: bool,
    /// A location with an offset that came with no call.
    without_call: Option<Place>,
    /// The likeliest location of the first call, where none was sure.
    entry: Option<(Certainty, Place)>,
    /// Its depth counts the calls, of which some may turn out to be no frames.
    elided: Option<Elided>,
    is_closed: bool,
    is_unavailable: bool,
}

#[derive(Clone, Copy)]
enum Pending {
    /// With its index among the calls.
    Call(usize),
    Creator(u32),
}

/// The lines from a header, or from below one, to the creator's location.
#[derive(Clone, Copy, Default)]
pub struct WholeStack {
    pub bytes: usize,
    pub shape: RecordShape,
    pub id: u64,
    pub minutes: u32,
    pub arguments: ArgumentClues,
    pub parent: u64,
}

/// What the goroutines have in common whose text differs only in its numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RecordShape {
    /// Present if the text starts with the header.
    pub state: Option<u32>,
    pub locked_to_thread: bool,
    pub stack: u32,
    /// How many lines there are below the header.
    pub lines: u32,
}

/// What the arguments on a stack tell.
#[derive(Clone, Copy, Default)]
pub struct ArgumentClues {
    operand: u64,
    semaphore: u64,
    receivers: Receivers,
    hash: u32,
}

impl ArgumentClues {
    #[inline]
    pub fn add(&mut self, Arguments { kind, first, hash }: Arguments) {
        match kind {
            _ if first == 0 => {}
            FirstArgument::Receiver => self.receivers.add(first),
            // A retry loop sleeps for another time on each round of the same work.
            FirstArgument::Operand => return self.operand = first,
            FirstArgument::Semaphore => self.semaphore = first,
            FirstArgument::Nothing => {}
        }
        self.hash = self.hash.wrapping_add(hash);
    }

    pub fn receivers(&self) -> &[u64] {
        self.receivers.as_slice()
    }

    pub fn goroutine(&self, id: u64, parent: u64, minutes: u32, wait: Wait) -> Goroutine {
        Goroutine { id, parent, operand: self.operand(wait), minutes, arguments: self.hash, ..Goroutine::default() }
    }

    fn operand(&self, wait: Wait) -> u64 {
        match (wait, self.operand) {
            (Wait::Sleep, nanoseconds) => nanoseconds,
            (wait, _) if !wait.is_lock() => 0,
            (wait, 0) => self.semaphore.saturating_sub(wait.semaphore_offset()),
            (_, lock) => lock,
        }
    }
}

impl RecordBuilder {
    /// Whether all that has been read of the record is goleak's sentence about this goroutine.
    pub fn is_goleak_preface(&self, id: u64) -> bool {
        self.is_new() && self.is_from(Tool::Goleak) && self.header.as_ref().is_some_and(|header| header.id == id)
    }

    pub fn is_from(&self, tool: Tool) -> bool {
        self.header.as_ref().is_some_and(|header| header.tool == Some(tool))
    }

    pub fn start(&mut self, header: Header) {
        self.header = Some(header);
        self.calls.clear();
        self.parts = Parts::default();
    }

    /// Whether frame lines belong to this record.
    pub fn is_open(&self) -> bool {
        self.header.is_some() && !self.parts.is_closed
    }

    /// Whether the header is all that has been read.
    pub fn is_new(&self) -> bool {
        self.is_open() && self.calls.is_empty() && self.parts.pending.is_none()
    }

    pub fn add_whole(&mut self, whole: &WholeStack) {
        self.whole = Some((whole.shape.stack, whole.arguments));
        (self.parts.parent, self.parts.is_closed) = (whole.parent, true);
        self.had_places = Some(true);
    }

    fn takes_calls(&mut self) -> bool {
        // A log that follows a stack with no creator can hold any number of calls.
        if self.calls.len() == 3 * limits::FRAMES_PER_STACK {
            self.calls.retain(|line| line.place.is_some());
            (self.parts.first_apart, self.parts.unproved) = (Some(self.calls.len()), None);
            self.parts.pending.take_if(|pending| matches!(pending, Pending::Call(_)));
        }
        self.is_open() && !matches!(self.parts.pending, Some(Pending::Creator(_)))
    }

    #[inline]
    pub fn call(&mut self, call: Call) {
        if self.takes_calls() {
            // Ginkgo quotes source code between its frames.
            if call.stands_apart && !self.is_from(Tool::Ginkgo) {
                self.parts.first_apart.get_or_insert(self.calls.len());
            }
            self.parts.has_arguments |= call.is_from_runtime && !call.is_inlined;
            self.parts.pending = Some(Pending::Call(self.calls.len()));
            self.calls.push(CallLine { call, place: None, is_shortened: false });
        }
    }

    /// A log's own line can look like a shortened frame, so such a frame never takes the location of a call that the
    /// runtime printed.
    pub fn shortened(&mut self, function: u32, place: Option<Place>) {
        let is_quoted_code = self.is_from(Tool::Ginkgo) && self.parts.placed > 0;
        if is_quoted_code && self.takes_calls() {
            self.parts.pending = None;
        } else if self.takes_calls() && self.parts.first_apart.is_none() && self.calls.len() < limits::FRAMES_PER_STACK
        {
            let awaits_place =
                matches!(self.parts.pending, Some(Pending::Call(index)) if !self.calls[index].is_shortened);
            if place.is_none() && !awaits_place && !self.parts.has_arguments {
                self.parts.pending = Some(Pending::Call(self.calls.len()));
            }
            self.calls.push(CallLine { call: Call { function, ..Call::default() }, place, is_shortened: true });
        }
    }

    pub fn creator(&mut self, function: u32, parent: u64) {
        if self.is_open() {
            let parts = &mut self.parts;
            (parts.pending, parts.parent, parts.first_apart) = (Some(Pending::Creator(function)), parent, None);
        }
    }

    pub fn set_parent(&mut self, parent: u64) {
        if matches!(self.parts.pending, Some(Pending::Creator(_))) {
            self.parts.parent = parent;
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

    pub fn mark_elided(&mut self, count: Option<u32>) {
        if self.is_open() {
            self.parts.elided = Some(Elided { depth: self.calls.len(), count });
        }
    }

    pub fn mark_unavailable(&mut self) {
        self.parts.is_unavailable |= self.parts.placed == 0;
    }

    #[inline]
    pub fn location(&mut self, place: Place, certainty: Certainty) -> Result<(), Limit> {
        if !self.is_open() {
            return Ok(());
        }
        // Ginkgo prints no offsets, so in a log's record only their indentation marks its locations.
        let is_set_off = matches!(certainty, Certainty::SetOff | Certainty::SetOffLikeItsCall);
        let is_firm = certainty.is_firm() || (is_set_off && self.is_from(Tool::Ginkgo));
        let parts = &mut self.parts;
        match (parts.pending, parts.unproved) {
            (Some(Pending::Call(index)), _) => {
                let line = &mut self.calls[index];
                let is_stack =
                    line.call.is_from_runtime || parts.first_apart.is_none() || certainty == Certainty::Proved;
                if line.call.is_inlined || (is_firm && is_stack) {
                    Limit::Frames.check(parts.placed == limits::FRAMES_PER_STACK)?;
                    (line.place, parts.placed) = (Some(place), parts.placed + 1);
                    parts.unproved = line.call.is_inlined.then_some((index, certainty));
                    (parts.pending, parts.first_apart) = (None, None);
                } else if index == 0 && parts.entry.is_none_or(|(before, _)| before < certainty) {
                    parts.entry = Some((certainty, place));
                }
            }
            (Some(Pending::Creator(function)), _) if is_firm => {
                (parts.creator, parts.pending, parts.is_closed) = (Some((function, place)), None, true);
            }
            // An inlined call has no offset to prove its location, so a likelier one replaces the first.
            (None, Some((index, before))) if before < certainty && certainty < Certainty::Proved => {
                (parts.unproved, self.calls[index].place) = (Some((index, certainty)), Some(place));
            }
            (None, _) if certainty == Certainty::Proved => parts.without_call = Some(place),
            _ => {}
        }
        Ok(())
    }

    fn has_lost_frame(&self, lexicon: &Lexicon) -> bool {
        // A frame of C code has no arguments, and so is never read as a call.
        let lacks_call = self.parts.without_call.is_some_and(|place| lexicon.file(place).ends_with(".go"));
        let mut above_last = self.calls.iter().rev().skip(usize::from(!self.parts.is_closed));
        let lacks_place = |line: &CallLine| line.call.is_from_runtime && !line.call.is_inlined && line.place.is_none();
        lacks_call || (self.had_places == Some(true) && above_last.any(lacks_place))
    }

    /// Whether someone removed the file lines. Otherwise calls without one are a log's, or were cut short.
    fn lacks_places(&self, lexicon: &Lexicon) -> bool {
        let placed = self.parts.placed;
        let has_creator = self.parts.creator.is_some() || matches!(self.parts.pending, Some(Pending::Creator(_)));
        if placed > 0 && !has_creator {
            let up_to_last_place = self.calls.iter().rposition(|line| line.place.is_some()).map_or(0, |last| last + 1);
            return up_to_last_place > 2 * placed && !self.is_from(Tool::Ginkgo);
        }
        match (self.had_places, self.calls.as_slice()) {
            _ if has_creator => self.calls.len() > 2 * placed && (placed == 0 || !self.is_from(Tool::Ginkgo)),
            (_, []) => false,
            (_, calls @ [_, _, ..]) if calls.iter().any(|line| line.is_shortened) => true,
            (Some(true), _) => false,
            (None, [only]) => only.is_shortened || &*lexicon.function(only.call.function).name == "main.main",
            _ => true,
        }
    }

    /// Settles which of the lines were frames.
    fn stack(&mut self, lexicon: &mut Lexicon) -> Option<(u32, ArgumentClues)> {
        self.calls.truncate(self.parts.first_apart.unwrap_or(usize::MAX));
        // A goroutine that has yet to run is at the very start of its function, where Go prints no offset.
        if let ([first @ CallLine { place: None, .. }, last], Some((_, place))) =
            (&mut self.calls[..], self.parts.entry)
            && &*lexicon.function(last.call.function).name == "runtime.goexit"
        {
            (first.place, self.parts.placed) = (Some(place), self.parts.placed + 1);
        }
        let lacks_places = self.lacks_places(lexicon);
        let unknown_place = lacks_places.then(|| lexicon.unknown_place());
        if let (Some(Pending::Creator(function)), Some(place)) = (self.parts.pending, unknown_place) {
            (self.parts.creator, self.parts.pending, self.parts.is_closed) = (Some((function, place)), None, true);
        }
        let mut arguments = ArgumentClues::default();
        self.frames.clear();
        for line in &self.calls {
            if let Some(place) = line.place.or(unknown_place) {
                self.frames.push((line.call.function, place));
                arguments.add(line.call.arguments);
            }
        }
        let parts = &self.parts;
        if self.frames.is_empty() && !parts.is_unavailable {
            return None;
        }
        self.had_places = Some((parts.placed > 0 || parts.is_unavailable) && !lacks_places);
        let frames_above =
            |depth| self.calls.iter().take(depth).filter_map(|line| line.place.or(unknown_place)).count();
        let elided = parts.elided.map(|elided| Elided { depth: frames_above(elided.depth), ..elided });
        Some((lexicon.add_elided_stack(&self.frames, parts.creator, elided), arguments))
    }

    /// Returns nothing for a header with no frames, which is prose that quotes one.
    pub fn finish(&mut self, lexicon: &mut Lexicon) -> Option<GoroutineRecord> {
        self.header.as_ref()?;
        let found = self.whole.take().or_else(|| self.stack(lexicon));
        let (header, (stack, arguments), parts) = (self.header.take()?, found?, &self.parts);
        let known = lexicon.stack(stack);
        let state = lexicon.state(header.state);
        let wait = wait::of_record(&state.text, state.wait, &known.stack.frames, known.wait);
        let is_torn = match parts.pending {
            Some(Pending::Creator(_)) => true,
            // The runtime hides a creator that is one of its own functions.
            _ if parts.is_closed || known.is_started_by_runtime => false,
            _ if header.id == 1 => !reaches_main(&known.stack),
            // C threads have no creator.
            _ => header.id > 1 && !header.locked_to_thread,
        };
        let goroutine = arguments.goroutine(header.id, parts.parent, header.minutes, wait);
        let (receivers, is_unavailable) = (arguments.receivers, parts.is_unavailable);
        let has_lost_frame = self.has_lost_frame(lexicon);
        Some(GoroutineRecord { goroutine, header, stack, wait, receivers, is_unavailable, is_torn, has_lost_frame })
    }
}

/// Whether a stack goes out as far as goroutine 1's does: to `main.main`, an `init` or the runtime, or to where Go
/// stopped printing.
fn reaches_main(stack: &Stack) -> bool {
    let is_entry = |Symbol { package, short, .. }| {
        short == "main.main" || package == "runtime" || short.split('.').skip(1).any(|part| part == "init")
    };
    stack.frames.last().is_some_and(|frame| is_entry(frame.symbol()))
        || stack.elided.is_some_and(|elided| elided.depth == stack.frames.len())
}
