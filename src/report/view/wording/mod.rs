//! Puts what triage concluded into words. A sentence is made only from the cohorts and the edges of the wait graph.

mod advice;
mod evidence;
mod finding;
pub mod grounds;
mod live;
mod names;
mod source;
mod steps;
mod undecided;

use std::borrow::Cow;

pub use names::Names;
pub use steps::{LINKS_SHOWN, Party};

use super::privacy::Redactor;
use crate::model::code::Code;
use crate::model::{SERIES, Wait};
use crate::rules::RuleKind;
use crate::series::{Departure, Process, TimeAtStack};
use crate::triage::{Cohort, Finding, Growth, Rest, Triage};
use crate::words::{counted, number};

/// Speaks of one process. Its sentences are not yet redacted.
#[derive(Clone, Copy)]
pub struct Wording<'t, 'a> {
    pub process: &'a Process,
    pub code: &'a Code,
    pub triage: &'t Triage<'a>,
    /// Redacts the names of subtests, which cannot be picked out of a finished sentence.
    pub redactor: Redactor,
}

impl<'t, 'a> Wording<'t, 'a> {
    fn cohort(self, index: usize) -> &'t Cohort<'a> {
        &self.triage.cohorts[index]
    }

    /// Whether a finding's chain leads back into itself: its root still waits for someone.
    fn ends_in_cycle(self, finding: &Finding) -> bool {
        self.triage.graph.link_from(finding.root()).is_some()
    }

    /// A cohort's count in each compared dump.
    fn counts(self, cohort: &Cohort) -> impl ExactSizeIterator<Item = u64> + Clone {
        self.process.compared.iter().map(|&dump| cohort.counts.at(dump))
    }

    /// The dumps from which a spin or a bottleneck is judged: in a long series, only the last few.
    fn recent_dumps(self) -> String {
        let is_all = self.process.compared.len() <= SERIES;
        if is_all { "every dump".to_owned() } else { format!("each of the last {SERIES} dumps") }
    }
}

/// The short name of the function that a maintainer would open.
fn place<'a>(cohort: &Cohort<'a>) -> Cow<'a, str> {
    cohort.focus().map_or("an unknown function".into(), |frame| frame.symbol().readable())
}

/// Like [`place`], but for a goroutine that always runs it is a function that every dump shows the goroutine in.
fn loop_place<'a>(cohort: &Cohort<'a>) -> Cow<'a, str> {
    let depth = cohort.role.focus.max(cohort.course.loop_depth.into());
    cohort.stack.frames.get(depth).map_or_else(|| place(cohort), |frame| frame.symbol().readable())
}

/// Why a cohort is idle, unless it is running, behind a rate limit, or a `main` under suspicion. `activity` says those
/// better.
fn resting<'a>(cohort: &Cohort<'a>) -> Option<Rest<'a>> {
    let is_plain = cohort.wait == Wait::Running || cohort.role.has_rule(RuleKind::Paced);
    cohort.role.rest.filter(|&rest| !is_plain && rest != Rest::MainWaits)
}

/// `HTTP request`, or `goroutine`.
fn noun<'a>(cohort: &Cohort<'a>) -> &'a str {
    let is_held = cohort.is_request() || cohort.role.has_rule(RuleKind::Paced);
    cohort.role.work.filter(|_| is_held).map_or("goroutine", |work| &work.reason)
}

/// `24 HTTP requests`, or `6 of 1,200 goroutines` where others at the stack are not stuck.
fn who(cohort: &Cohort, count: u64, of: u64) -> String {
    match count {
        1 if cohort.role.is_main => "the main goroutine".to_owned(),
        _ if count < of => format!("{} of {}", number(count), counted(of, noun(cohort))),
        _ => counted(count, noun(cohort)),
    }
}

/// How many goroutines were at a cohort's stack when its stay was last seen.
fn at_stack(cohort: &Cohort) -> u64 {
    cohort.history.window.map_or(cohort.present(), |window| cohort.counts.at(window.last))
}

/// How many of a cohort's goroutines are held up. In a growing queue that nobody has jumped, that is all of them,
/// though the latest arrivals have not been seen to stay. Where the count is level, such arrivals may be healthy.
fn held_up_count(cohort: &Cohort) -> u64 {
    let has_left = |stay: &&TimeAtStack| matches!(stay.end, Departure::Moved | Departure::Exited);
    let keeps_order =
        if cohort.wait.is_lock() { cohort.history.overtakers == 0 } else { !cohort.stays.iter().any(has_left) };
    let is_queue = cohort.course.growth == Growth::Grows && keeps_order;
    let is_level = cohort.course.growth == Growth::None && !cohort.wait.is_lock() && !cohort.stays.is_empty();
    match cohort.history.stayed {
        _ if is_queue && !cohort.is_over() && !cohort.probed(|probe| probe.has_living_twins) => cohort.present(),
        stayed @ 1.. if is_level => stayed,
        _ => cohort.size(),
    }
}

fn to_be(cohort: &Cohort, count: u64) -> &'static str {
    match (count, cohort.is_over()) {
        (1, false) => "is",
        (1, true) => "was",
        (_, false) => "are",
        (_, true) => "were",
    }
}

/// Go rounds an age down, and dates it from a collection before the wait, so it can be minutes off either way.
fn age(minutes: u32) -> String {
    format!("{} by Go's estimate", counted(minutes, "minute"))
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// ` in amqp.(*Channel).Publish`, where a cohort waits inside a library and not in the function that `place` names.
fn inside(cohort: &Cohort) -> String {
    let site = cohort.site().filter(|_| cohort.role.is_in_library && library_call(cohort).is_none());
    let is_explained = cohort.role.rule.is_some() && !cohort.wait.is_lock();
    site.filter(|_| !is_explained).map_or(String::new(), |site| format!(" in {}", site.symbol().readable()))
}

/// The function that the program called, where it waits for one of that library's own channels.
fn library_call<'a>(cohort: &Cohort<'a>) -> Option<Cow<'a, str>> {
    let is_opaque =
        cohort.role.is_in_library && matches!(cohort.wait, Wait::Select | Wait::Receive) && !cohort.is_sending;
    Some(cohort.stack.frames[cohort.role.focus.checked_sub(1).filter(|_| is_opaque)?].symbol().readable())
}

/// What a cohort is doing, to follow "is": `waiting for an HTTP response`.
fn activity(cohort: &Cohort) -> String {
    let is_explained = |kind| kind <= RuleKind::Transfer && !cohort.wait.is_lock() && cohort.wait != Wait::Running;
    if let Some(rule) = cohort.role.rule.filter(|rule| is_explained(rule.kind)) {
        return format!("waiting for {}", rule.reason);
    }
    if let Some(call) = library_call(cohort) {
        return format!("waiting for {call} to return");
    }
    if let Some(activity) = source::channel_activity(cohort).filter(|_| !cohort.wait.is_nil()) {
        return activity;
    }
    if let Some(mutex) = cohort.mutex {
        let purpose = if cohort.wait == Wait::ReadLock { " for reading" } else { "" };
        return format!("waiting to lock {}{purpose}", mutex.name);
    }
    let is_c_call = cohort.stack.frames.first().is_some_and(|top| top.symbol().name.starts_with("_C"));
    match cohort.wait {
        Wait::Running => "running",
        _ if cohort.is_in_pipe() => "waiting for the other end of an io.Pipe",
        _ if is_in_net_pipe(cohort) => "waiting for the other end of a net.Pipe",
        Wait::Syscall if is_c_call => "in a call to C",
        Wait::Syscall => "in a system call",
        Wait::Read => "waiting to read from a connection or pipe",
        Wait::Write => "waiting to write to a connection, pipe or file",
        Wait::Sleep => "sleeping",
        Wait::Select if cohort.is_sending => "waiting in a select to send on a channel",
        Wait::Select => "waiting in a select",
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
        Wait::WaitGroup => "waiting on a sync.WaitGroup",
        Wait::Cond => "waiting on a sync.Cond",
        Wait::Unknown => "waiting",
    }
    .to_owned()
}

/// The dump calls this wait a select, though the program's own line has none.
fn is_in_net_pipe(cohort: &Cohort) -> bool {
    cohort.stack.frames.first().is_some_and(|top| top.function.starts_with("net.(*pipe)"))
}

/// Whether one `go` statement started all these goroutines. A stack's signature leaves its creator out.
pub fn has_one_creator(process: &Process, stays: &[&TimeAtStack]) -> bool {
    let creator = |stay: &TimeAtStack| process.goroutine(stay).0.stack.creator.as_ref().map(|creator| creator.key());
    let mut creators = stays.iter().filter_map(|stay| creator(stay));
    creators.next().is_none_or(|first| creators.all(|other| other == first))
}

/// Why a stack is idle, as a clause.
pub fn rest_reason(rest: Rest<'_>) -> &str {
    match rest {
        Rest::Known { rule, .. } => &rule.reason,
        Rest::TakingDump => "it is writing this dump",
        Rest::Runtime => "Go's runtime does its own work",
        Rest::MainWaits => "main waits for the program to end",
        Rest::Serves => "a loop waits for its next piece of work",
        Rest::AwaitsStop => "it waits only for a stop signal",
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
