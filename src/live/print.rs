//! Prints one goroutine as `debug=2` does.

use super::layout::{G, Status};
use super::sample::Sample;
use super::sites::Call;
use super::template::write_number;
use super::unwind::Trace;

const MINUTE: i64 = 60_000_000_000;
const MAIN_GOROUTINE: u64 = 1;

/// `reason` says why the goroutine is parked, and `now` is the runtime's `nanotime`.
pub fn header(g: &G, reason: &str, now: i64, out: &mut Vec<u8>) {
    let state = match g.status {
        Status::Waiting | Status::Leaked if reason.is_empty() => "waiting",
        Status::Waiting | Status::Leaked => reason,
        Status::Runnable => "runnable",
        Status::Syscall => "syscall",
        Status::Preempted => "preempted",
        Status::Running | Status::MovingStack | Status::Unused => "running",
    };
    write_number::<10>("goroutine ", g.id, out);
    write([" [", state, if g.status == Status::Leaked { " (leaked)" } else { "" }], out);
    let minutes = now.saturating_sub(g.since) / MINUTE;
    if matches!(g.status, Status::Waiting | Status::Syscall) && g.since != 0 && minutes >= 1 {
        write_number::<10>(", ", minutes as u64, out);
        write([" minutes"], out);
    }
    write([if g.is_locked { ", locked to thread" } else { "" }, "]:\n"], out);
}

/// `start`, the function in which the goroutine began, stands in for a missing trace.
pub fn stack(sample: &Sample, trace: Option<&Trace>, start: Option<&Call>, creator: Option<&Call>, out: &mut Vec<u8>) {
    match (trace, start) {
        (Some(trace), _) => trace.template().write(&sample.stack, out),
        (None, Some(call)) => write([&call.name, "(...)\n\t", &call.position, "\n"], out),
        (None, None) => write(["\tgoroutine running on other thread; stack unavailable\n"], out),
    }
    if let Some(creator) = creator.filter(|_| sample.g.id != MAIN_GOROUTINE) {
        write(["created by ", &creator.name], out);
        if sample.g.parent != 0 {
            write_number::<10>(" in goroutine ", sample.g.parent, out);
        }
        write(["\n\t", &creator.position, "\n"], out);
    }
    out.push(b'\n');
}

#[inline(always)]
fn write<const N: usize>(parts: [&str; N], out: &mut Vec<u8>) {
    parts.iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
}
