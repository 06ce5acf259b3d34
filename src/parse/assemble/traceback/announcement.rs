//! Tells the message of a real crash from a log line that only sounds like one.

use crate::model::{Ending, RunningTest};
use crate::parse::assemble::Position;
use crate::parse::lexicon::KnownStack;

/// A panic's value can run to many lines, but a message further up than this is about something else.
const REACH: u64 = 5000;
/// Other messages are one line, which at most a thread's stack follows.
const FATAL_REACH: u64 = 200;
/// Between a short message and its stack stand at most a signal's details and a blank line.
const NEAR: u64 = 4;

/// A crash message or a signal that no stack has followed yet.
pub struct Announcement {
    pub ending: Ending,
    pub position: Position,
    pub running_tests: Vec<RunningTest>,
    /// The message is the second of two panics, as the runtime prints when deferred code panics again.
    is_repanic: bool,
    /// A stack followed the message as part of the panic's value.
    follows_value: bool,
}

impl Announcement {
    pub fn new(ending: Ending, position: Position, before: Option<Announcement>) -> Announcement {
        let is_repanic =
            before.is_some_and(|before| !before.follows_value && position.own_line - before.position.own_line <= NEAR);
        Announcement { ending, position, running_tests: Vec::new(), is_repanic, follows_value: false }
    }

    /// Keeps the message across a `debug.Stack()` trace, which a wrapped panic carries in its value.
    pub fn across_trace(self) -> Announcement {
        Announcement { follows_value: true, ..self }
    }

    /// Only a timeout lists the tests that are running.
    pub fn add_running_test(&mut self, test: RunningTest) {
        if matches!(&self.ending, Ending::Crash(message) if message.contains("test timed out")) {
            self.running_tests.push(test);
        }
    }

    /// Whether this announces the stack whose header is at `header`.
    pub fn announces(&self, header: Position, stack: &KnownStack) -> bool {
        let distance = header.own_line - self.position.own_line;
        let Ending::Crash(message) = &self.ending else { return distance <= REACH };
        if stack.stack.is_taking_dump() {
            false
        } else if stack.is_recovering {
            self.is_repanic || message.contains("[recovered") || !message.starts_with("panic")
        } else if self.follows_value {
            header.gap <= NEAR
        } else {
            // The runtime starts a line with its message, so the same text precedes it as precedes the header.
            let reach = if message.starts_with("panic") { REACH } else { FATAL_REACH };
            distance <= NEAR || (distance <= reach && self.position.prefix_end == header.prefix_end)
        }
    }
}
