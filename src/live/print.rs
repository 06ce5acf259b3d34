//! Prints one goroutine as `debug=2` does.

use std::fmt::Write;

use super::layout::{G, Status};
use super::sites::Call;
use super::unwind::Trace;

const MINUTE: i64 = 60_000_000_000;
const MAIN_GOROUTINE: u64 = 1;

pub struct Printed<'a> {
    pub g: &'a G,
    /// Why it is parked.
    pub reason: &'a str,
    pub trace: Option<&'a Trace<'a>>,
    /// The function in which it began, which stands in for a missing trace.
    pub start: Option<&'a Call>,
    pub creator: Option<&'a Call>,
}

impl Printed<'_> {
    /// `now` is the runtime's `nanotime`.
    pub fn write(&self, now: i64, text: &mut String) {
        self.write_header(now, text);
        match (self.trace, self.start) {
            (Some(trace), _) => trace.write(text),
            (None, Some(call)) => text.extend([&call.name, "(...)\n\t", &call.position, "\n"]),
            (None, None) => text.push_str("\tgoroutine running on other thread; stack unavailable\n"),
        }
        if let Some(creator) = self.creator.filter(|_| self.g.id != MAIN_GOROUTINE) {
            text.extend(["created by ", &creator.name]);
            if self.g.parent != 0 {
                _ = write!(text, " in goroutine {}", self.g.parent);
            }
            text.extend(["\n\t", &creator.position, "\n"]);
        }
        text.push('\n');
    }

    fn write_header(&self, now: i64, text: &mut String) {
        let g = self.g;
        let state = match g.status {
            Status::Waiting | Status::Leaked if self.reason.is_empty() => "waiting",
            Status::Waiting | Status::Leaked => self.reason,
            Status::Runnable => "runnable",
            Status::Syscall => "syscall",
            Status::Preempted => "preempted",
            Status::Running | Status::MovingStack | Status::Unused => "running",
        };
        _ = write!(text, "goroutine {} [{state}", g.id);
        if g.status == Status::Leaked {
            text.push_str(" (leaked)");
        }
        let minutes = now.saturating_sub(g.since) / MINUTE;
        if matches!(g.status, Status::Waiting | Status::Syscall) && g.since != 0 && minutes >= 1 {
            _ = write!(text, ", {minutes} minutes");
        }
        if g.is_locked {
            text.push_str(", locked to thread");
        }
        text.push_str("]:\n");
    }
}
