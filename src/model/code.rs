//! What a program's source says about the frames in its dumps. Whatever cannot be followed is left out.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::{Frame, Stack, Wait};

#[derive(Default)]
pub struct Code {
    lines: HashMap<(u64, Arc<str>), CodeLine>,
    /// `None` when no source was given.
    pub fit: Option<Fit>,
}

/// How many distinct frames were looked up, by what came of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fit {
    pub fitting: usize,
    /// Their file is there, but is of another version, is generated, or does not parse.
    pub misfits: usize,
    /// No folder has their file.
    pub missing: usize,
}

impl Code {
    pub fn insert(&mut self, frame: &Frame, line: CodeLine) {
        self.lines.insert((frame.key(), frame.file.clone()), line);
    }

    /// `None` unless the frame fits the source.
    pub fn at(&self, frame: &Frame) -> Option<&CodeLine> {
        if self.lines.is_empty() { None } else { self.lines.get(&(frame.key(), frame.file.clone())) }
    }

    /// The locks that a stack holds, each with the frame that took it.
    pub fn held_by<'a>(&'a self, stack: &'a Stack) -> impl Iterator<Item = (&'a Frame, &'a Held)> {
        let lines = stack.non_standard_frames().filter_map(|frame| Some((frame, self.at(frame)?)));
        let mut released: Vec<&Arc<Mutex>> = Vec::new();
        lines.flat_map(move |(frame, line)| {
            let is_kept = |held: &&Held| {
                let release = released.iter().position(|mutex| mutex.id == held.mutex.id);
                release.map(|index| released.swap_remove(index)).is_none()
            };
            let kept: Vec<_> = line.held.iter().filter(is_kept).map(|held| (frame, held)).collect();
            released.extend(&line.released);
            kept
        })
    }
}

/// What the source says at one frame's line.
#[derive(Debug, Default)]
pub struct CodeLine {
    pub excerpt: Excerpt,
    /// The cases of the select on this line, or its one send, receive or range.
    pub cases: Vec<Case>,
    /// The part that the line's wait or call plays in its function.
    pub part: Part,
    /// The lock that this line asks for.
    pub asks: Option<Arc<Mutex>>,
    /// The locks that this function holds at this line. Only a lock that some goroutine waits for is listed.
    pub held: Vec<Held>,
    /// The locks of its callers that this function may have released by this line.
    pub released: Vec<Arc<Mutex>>,
}

impl CodeLine {
    /// The wait on this line, for a dump that does not say.
    pub fn wait(&self) -> Option<Wait> {
        match self.cases.as_slice() {
            [] => None,
            [only] if only.direction == Direction::Send => Some(Wait::Send),
            [_] => Some(Wait::Receive),
            _ => Some(Wait::Select),
        }
    }
}

/// A few lines of a file. They are private.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    pub first_line: u32,
    pub lines: Vec<String>,
}

/// A line of a function, named as a dump would name it.
pub type Location = Arc<Frame>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Part {
    /// The line runs once, or in a loop with a known number of iterations.
    #[default]
    Step,
    /// The line is where an endless loop gets its next piece of work, or waits for its next tick.
    Intake,
    /// The line is in an endless loop that takes no input, as in a generator or a retry.
    Repeat,
    /// The line comes after the intake of an endless loop, and so is a step in handling one piece of work.
    Handling,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub direction: Direction,
    /// Identifiers alone, such as `b.queue` or `ctx.Done()`: no literal, index or argument.
    pub name: String,
    pub kind: ChannelKind,
    /// Every function that could end this wait. `None` if the channel goes where it cannot be followed.
    pub peers: Option<Vec<Peer>>,
    /// The channel is made anew by each call, where otherwise it is a field or a package's variable.
    pub is_local: bool,
    /// The channel is a timer's only if some variable was set, and otherwise nil.
    pub is_optional_timer: bool,
}

impl Case {
    pub fn is_timer(&self) -> bool {
        matches!(self.kind, ChannelKind::Timer(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Send,
    Receive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelKind {
    /// The channel carries values, or nothing is known of it.
    Data,
    /// The channel is only ever closed.
    Closed,
    /// A context's `Done`.
    Context,
    /// The channel was given to `signal.Notify`.
    OsSignal,
    /// A timer, a ticker, or a context that this function gave a deadline, with its length if that is a constant.
    Timer(Option<Duration>),
}

/// A place in the source that could end a wait on a channel.
#[derive(Clone, Debug)]
pub struct Peer {
    /// The send, receive or close.
    pub at: Location,
    /// The lines of the innermost function or function literal around it.
    pub lines: RangeInclusive<u32>,
    pub is_close: bool,
    pub part: Part,
    /// The peer's function runs only as a goroutine of its own, so nothing can call it later on.
    pub is_goroutine: bool,
    /// The lines at which its loop can be left for good.
    pub exits: Vec<u32>,
}

impl Peer {
    pub fn is_on(&self, stack: &Stack) -> bool {
        stack.frames.iter().any(|frame| self.contains(frame))
    }

    /// Whether a frame is in the peer's function.
    pub fn contains(&self, frame: &Frame) -> bool {
        let is_alike = || frame.symbol().is_closure == self.at.symbol().is_closure;
        self.lines.contains(&frame.line) && frame.file == self.at.file && is_alike()
    }
}

/// A mutex field of a type, or a mutex variable.
#[derive(Debug)]
pub struct Mutex {
    /// Tells this mutex from every other in the program, such as `example.com/shop/store.Store.mu`.
    pub id: String,
    /// Such as `Store.mu`.
    pub name: String,
    /// Every use of the mutex was followed, so a stack whose frames fit and do not hold it cannot be its holder.
    pub is_followed: bool,
    /// The returns that leave it locked, in functions that release it on their other paths. There are none while the
    /// source leaves open whether some goroutine holds it.
    pub leaks: Vec<Leak>,
}

#[derive(Clone, Debug)]
pub struct Held {
    /// The frame that has taken the mutex.
    pub frame: Frame,
    pub mutex: Arc<Mutex>,
    /// The mutex is held for reading.
    pub is_shared: bool,
    /// The `Lock` in this function, or the call of a helper that returns with the lock held.
    pub line: u32,
    pub excerpt: Excerpt,
}

#[derive(Debug)]
pub struct Leak {
    /// The `return`, `continue` or closing brace that skips the release.
    pub at: Location,
    pub excerpt: Excerpt,
}
