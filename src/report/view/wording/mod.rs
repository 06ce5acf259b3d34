//! Puts what triage concluded into words.

mod evidence;
mod finding;
pub mod judgement;
mod live;
mod source;
mod undecided;

use std::borrow::Cow;

use crate::model::Wait;
use crate::model::code::Code;
use crate::rules::RuleKind;
use crate::series::Process;
use crate::triage::{Cohort, Rest, Signal, Triage};
use crate::words::counted;

/// Speaks of one process. Its words are not yet redacted.
#[derive(Clone, Copy)]
pub struct Wording<'t, 'a> {
    pub process: &'a Process,
    pub code: &'a Code,
    pub triage: &'t Triage<'a>,
}

impl<'t, 'a> Wording<'t, 'a> {
    fn cohort(self, index: usize) -> &'t Cohort<'a> {
        &self.triage.cohorts[index]
    }
}

/// The short name of the function that a maintainer would open.
fn place<'a>(cohort: &Cohort<'a>) -> Cow<'a, str> {
    cohort.stack.frames.get(cohort.role.focus).map_or("an unknown function".into(), |frame| frame.symbol().readable())
}

/// `24 HTTP requests are`
fn subject(cohort: &Cohort, count: u64) -> String {
    let is_over = cohort.history.window.is_some_and(|window| window.is_over);
    let verb = match (count, is_over) {
        (1, false) => "is",
        (1, true) => "was",
        (_, false) => "are",
        (_, true) => "were",
    };
    match cohort.role.work {
        _ if cohort.role.is_main && count == 1 => format!("The main goroutine {verb}"),
        Some(work) => format!("{} {verb}", counted(count, &work.reason)),
        None => format!("{} {verb}", counted(count, "goroutine")),
    }
}

/// What a cohort is doing, to follow "is": `waiting for an HTTP response`.
fn activity(cohort: &Cohort) -> String {
    if let Some(rule) = cohort.role.rule.filter(|rule| rule.kind <= RuleKind::Transfer && !cohort.wait.is_lock()) {
        return format!("waiting for {}", rule.reason);
    }
    if let Some(activity) = source::channel_activity(cohort).filter(|_| !cohort.wait.is_nil()) {
        return activity;
    }
    if let Some(mutex) = cohort.mutex {
        return format!(
            "waiting to lock {}{}",
            mutex.name,
            if cohort.wait == Wait::ReadLock { " for reading" } else { "" }
        );
    }
    let is_pipe = cohort.stack.frames.first().is_some_and(|top| top.function.starts_with("io.(*pipe)"));
    match cohort.wait {
        _ if is_pipe => "waiting for the other end of an io.Pipe",
        Wait::Running => "running",
        Wait::Syscall => "in a system call",
        Wait::Read => "waiting to read from a connection or pipe",
        Wait::Write => "waiting to write to a connection, pipe or file",
        Wait::Sleep => "sleeping",
        Wait::Select => "waiting for any of several channels",
        Wait::Forever => "blocked for ever in an empty select",
        Wait::Send => "waiting to send on a channel",
        Wait::Receive | Wait::Range => "waiting to receive from a channel",
        Wait::NilSend => "sending on a nil channel",
        Wait::NilReceive | Wait::NilRange => "receiving from a nil channel",
        Wait::Mutex => "waiting for a mutex",
        Wait::WriteLock => "waiting for a write lock",
        Wait::ReadLock => "waiting for a read lock",
        Wait::Once => "waiting for a sync.Once",
        Wait::FileLock => "waiting for the lock of a file or socket",
        Wait::WaitGroup => "waiting for other goroutines to finish (a WaitGroup)",
        Wait::Cond => "waiting to be woken (a sync.Cond)",
        Wait::Unknown => "waiting",
    }
    .to_owned()
}

/// Why a stack is idle, as a clause.
pub fn rest_reason(rest: Rest<'_>) -> &str {
    match rest {
        Rest::Known { rule, .. } => &rule.reason,
        Rest::TakingDump => "it is writing this dump",
        Rest::Runtime => "a goroutine of Go's own runtime",
        Rest::MainWaits => "main waits for the program to end",
        Rest::Serves => "a loop waits for its next piece of work",
        Rest::AwaitsStop => "it waits only for the word to stop",
    }
}

/// The heading under which an idle stack is counted.
pub fn rest_library(rest: Rest<'_>) -> &str {
    match rest {
        Rest::Known { rule, .. } if rule.is_project => "your rules",
        Rest::Known { library, .. } => library.unwrap_or("other"),
        Rest::TakingDump | Rest::Runtime => "runtime",
        Rest::MainWaits => "main",
        Rest::Serves | Rest::AwaitsStop => "loops and stop signals",
    }
}

/// The fault that a signal looks for.
pub fn fault_name(signal: Signal) -> &'static str {
    match signal {
        Signal::Lock => "a lock that is never granted",
        Signal::Write => "a blocked write",
        Signal::NilChannel => "a wait on a nil channel",
        Signal::Channel => "a channel with nobody on its other side",
        Signal::Stall => "a stalled start-up or shutdown",
        Signal::Spin => "a loop that spins without end",
        Signal::Send => "an abandoned send",
        Signal::Work => "a stuck request",
        Signal::Call => "an unanswered call",
        Signal::WaitGroup => "an abandoned WaitGroup",
        Signal::Midway => "a loop that has stopped part of the way round",
        Signal::Leak => "a count that keeps growing",
        Signal::ProvedLeak => "a leak that the runtime has proved",
    }
}
