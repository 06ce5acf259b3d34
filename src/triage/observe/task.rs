//! What a goroutine is in the middle of, and whether its wait is meant to last.

use crate::model::code::{Case, ChannelKind, Direction, Part};
use crate::model::{Frame, Wait};
use crate::triage::cohort::{Cohort, Oddness, Origin, Purpose, Stay, Task, naming};
use crate::triage::filter::Baseline;
use crate::triage::scene::Scene;
use crate::triage::sizes::SERIES;

/// A loop that takes work from a queue waits in the queue's own method, through at most one wrapper.
const INTAKE_DEPTH: usize = 2;

pub fn task<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>, baseline: Option<&Baseline>) -> Option<Task> {
    let is_initialiser = |frame: &Frame| frame.symbol().owner().1 == "init" && !frame.function.contains(".func");
    let is_awaiting =
        |parent: &&Cohort| parent.is_request() && !parent.role.may_last && parent.history.window.is_some();
    let is_helper = cohort.role.is_in_helper;
    Some(match () {
        () if cohort.role.rest.is_some() => return None,
        () if cohort.is_request() => Task::Request,
        () if cohort.entry().is_some_and(is_initialiser) && cohort.stack.creator.is_none() => Task::Init,
        // The source and the running process outrank a name, and what siblings suggest.
        () if cohort.purpose == Some(Purpose::AwaitsStop) || !cohort.persists() => return None,
        () if naming::stopping_step(cohort.stack).is_some() => Task::Shutdown,
        () if cohort.role.is_main && naming::starting_step(cohort.stack).is_some() => Task::Startup,
        () if cohort.oddness() == Oddness::Blocked && scene.parents(cohort).iter().any(is_awaiting) => Task::Errand,
        () if is_in_callback(cohort) => Task::Callback,
        () if is_helper && is_past_rest(scene, cohort, baseline) => Task::Round,
        () if is_helper && has_left_connection(scene, cohort) => Task::Connection,
        () if is_in_call(cohort) || is_answered_for_requests(scene, cohort) => Task::Call,
        () if part(scene, cohort) == Part::Handling => Task::Step,
        () => return None,
    })
}

/// Whether a library has called the program, which has called that library again. An errgroup is often nested on
/// purpose, so a WaitGroup does not count.
fn is_in_callback(cohort: &Cohort) -> bool {
    let is_plain_wait = cohort.wait.is_receive() || cohort.wait == Wait::Cond;
    is_plain_wait && !cohort.role.is_named_to_rest && cohort.calling_library().is_some()
}

/// Whether the wait is for one answer from a library. A loop that takes its work from a library asks it for input
/// instead, or calls the library from its outermost function.
fn is_in_call(cohort: &Cohort) -> bool {
    let role = &cohort.role;
    let mut callers = cohort.stack.frames.iter().zip(&role.origins).skip(role.focus + 1);
    let has_caller = callers.any(|(frame, origin)| *origin == Origin::Own && !frame.symbol().is_closure);
    let awaits_answer = match cohort.wait {
        Wait::Receive | Wait::WaitGroup | Wait::Select => role.is_in_library && !role.may_last,
        Wait::Read | Wait::Cond => role.rule.is_none() && !role.serves_stream && !asks_for_input(cohort),
        _ => false,
    };
    let is_in_call = awaits_answer && has_caller && cohort.focus().is_some_and(|it| !naming::is_resting(&it.symbol()));
    // A framework keeps `main` in a channel wait for as long as the program runs.
    let may_be_framework = role.is_main && !cohort.waits_outside();
    !may_be_framework && cohort.purpose.is_none() && (is_in_call || is_connecting(cohort))
}

/// Whether the function that the program called is one that waits for input. A read under `Close` or `Send` is for a
/// reply, and so is one that reads to the end.
pub fn asks_for_input(cohort: &Cohort) -> bool {
    let Some(called) = cohort.role.focus.checked_sub(1) else { return true };
    let (called, caller) = (cohort.stack.frames[called].symbol(), cohort.stack.frames[called + 1].symbol());
    let takes_next = naming::is_taking(&called) && called.name != "ReadAll";
    takes_next || naming::is_resting(&called) || [called, caller].iter().any(naming::is_long_poll)
}

/// Whether requests come and go at the line in a helper where a cohort stays, which shows that the wait is for one
/// answer.
pub fn is_answered_for_requests<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    let is_plain_call =
        cohort.role.is_in_helper && matches!(cohort.wait, Wait::Receive | Wait::Select) && !cohort.role.may_last;
    cohort.site().is_some_and(|site| is_plain_call && scene.is_passed_by_requests(site))
}

/// Whatever loop it is in, a `Dial` or `Open` of the standard library or of another library is meant to return.
pub fn is_connecting(cohort: &Cohort) -> bool {
    let Some(site) = cohort.role.site.filter(|_| cohort.waits_outside()) else { return false };
    let called = &cohort.stack.frames[..site + usize::from(cohort.role.is_in_library)];
    called.iter().any(|frame| naming::is_starting(&frame.symbol()))
}

/// Whether a goroutine is in the middle of an iteration.
fn is_past_rest<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>, baseline: Option<&Baseline>) -> bool {
    siblings_at_rest(scene, cohort).next().is_some() || baseline.is_some_and(|it| it.is_past_rest(cohort))
}

/// The cohorts that idle on an earlier line of the same loop, and so show where that loop waits for work.
pub fn siblings_at_rest<'s, 'a>(scene: &'s Scene<'a>, cohort: &'s Cohort<'a>) -> impl Iterator<Item = &'s Cohort<'a>> {
    let rests = |sibling: &&Cohort| {
        let has_rested = sibling.history.window.is_some()
            || sibling.stays.iter().any(|stay| (stay.last - stay.came) as usize + 1 >= SERIES);
        let awaits_work = matches!(sibling.wait, Wait::Read | Wait::Select | Wait::Range | Wait::Receive | Wait::Cond);
        (has_rested || sibling.oddness() == Oddness::InOwnLoop) && awaits_work && sibling.oddness() < Oddness::Blocked
    };
    let is_before = |sibling: &Cohort| {
        let mut pairs = cohort.stack.non_standard_frames().rev().zip(sibling.stack.non_standard_frames().rev());
        pairs
            .find(|(own, other)| own.key() != other.key())
            .is_some_and(|(own, other)| own.is_past(other) && Some(own) != cohort.site())
    };
    let is_sibling = |other: &&Cohort| other.index != cohort.index && !other.is_request() && other.has_entry_of(cohort);
    let in_loop = cohort.named_entry().into_iter().flat_map(|entry| scene.in_function(entry));
    in_loop.filter(is_sibling).filter(move |sibling| is_before(sibling)).filter(rests)
}

/// An accept loop starts a goroutine for each connection, which rests in a read.
fn has_left_connection<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    // A function that calls `http.Serve` is under an `Accept` too, but does not start the connections' goroutines.
    let accepts = |other: &Cohort| {
        let called = &other.stack.frames[..other.role.site.unwrap_or(0)];
        let is_on_socket = called.iter().any(|frame| &*frame.function == "internal/poll.(*FD).Accept");
        is_on_socket && called.last().is_some_and(|frame| frame.symbol().name.starts_with("Accept"))
    };
    let Some(creator) = cohort.stack.non_standard_creator().filter(|_| cohort.wait != Wait::Read) else { return false };
    let is_acceptor =
        |other: &Cohort| other.site().is_some_and(|site| site.function_key == creator.function_key) && accepts(other);
    cohort.course.stay == Stay::Stays
        && scene.in_function(creator).any(is_acceptor)
        && scene.siblings(cohort).all(|sibling| sibling.wait != Wait::Read)
}

pub fn purpose(scene: &Scene, cohort: &Cohort) -> Option<Purpose> {
    let is_own_wait = !cohort.role.is_calling() && !cohort.wait.is_lock() && cohort.wait != Wait::Running;
    if cohort.role.rest.is_some() || !is_own_wait || is_connecting(cohort) {
        return None;
    }
    let is_background = cohort.role.work.is_none() && !cohort.role.is_in_helper;
    match cohort.live.as_deref() {
        Some(probe) if probe.awaits_signal() && probe.values().next().is_none() => Some(Purpose::AwaitsStop),
        _ if cohort.line.is_some() => by_source(scene, cohort),
        Some(probe) if probe.loops && !cohort.is_sending && (!cohort.awaits_reply() || cohort.role.may_last) => {
            Some(Purpose::Serves)
        }
        Some(probe) if probe.loops && is_background => Some(Purpose::Generates),
        _ => None,
    }
}

fn by_source(scene: &Scene, cohort: &Cohort) -> Option<Purpose> {
    let (cases, part) = (cohort.cases(), part(scene, cohort));
    let is_stop_signal = |case: &Case| match case.kind {
        ChannelKind::OsSignal => true,
        // A request may have made the context itself, for its own goroutines to cancel.
        ChannelKind::Context => !cohort.is_request() || cohort.role.may_last || case.name.contains(".Context()"),
        // In a request, in `Close`, in a library's call or in one round of a loop, a done channel should close soon.
        ChannelKind::Closed if part == Part::Handling => false,
        ChannelKind::Closed if cohort.role.is_in_library && !cohort.role.is_named_to_rest => false,
        ChannelKind::Closed => !cohort.is_request() && naming::stopping_step(cohort.stack).is_none() && !case.is_local,
        ChannelKind::Data | ChannelKind::Timer(_) => false,
    };
    let offers = cohort.awaited_cases().any(|case| case.direction == Direction::Send);
    let awaits_own_reply = cohort.awaited_cases().any(|case| case.is_local);
    // A stream has a case for its client leaving, so a request that only ranges over a channel is gathering a result.
    let gathers = (awaits_own_reply || cohort.wait.is_receive()) && cohort.is_request() && !cohort.role.may_last;
    let awaits_reply = cohort.awaits_reply() || gathers;
    // A request that loops on a timer may be retrying for ever.
    let may_retry = cohort.is_request() && (cohort.is_timed() || cohort.role.is_bounded) && !cohort.role.may_last;
    let is_intake = part == Part::Intake && !matches!(cohort.wait, Wait::Write | Wait::WaitGroup);
    let is_timed = cohort.is_timed() && !cases.iter().any(|case| case.is_optional_timer);
    let awaits_round = part == Part::Repeat && is_timed && !offers && !cohort.is_request();
    let is_paced = cohort.wait == Wait::Sleep && part == Part::Handling;
    match () {
        () if !cases.is_empty() && cases.iter().all(is_stop_signal) => Some(Purpose::AwaitsStop),
        () if offers && cohort.line?.part == Part::Repeat => Some(Purpose::Generates),
        () if cohort.is_sending => None,
        () if (is_intake && !may_retry && !awaits_reply) || awaits_round => Some(Purpose::Serves),
        () if is_paced || (is_timed && part == Part::Step && !awaits_own_reply) => Some(Purpose::TimesOut),
        () => None,
    }
}

/// The part that the wait plays in the nearest loop around it, which may be in a caller, as with a queue's `Pop`.
fn part(scene: &Scene, cohort: &Cohort) -> Part {
    let Some(site) = cohort.site() else { return Part::Step };
    let frames = cohort.stack.non_standard_frames().skip_while(|frame| !std::ptr::eq(*frame, site));
    let mut parts = frames.map_while(|frame| scene.code.at(frame)).map(|line| line.part).enumerate();
    // A channel that the waiting function made itself carries one reply, whatever loop the function is called from.
    let is_exchange = cohort.cases().iter().any(|case| case.is_local && case.kind == ChannelKind::Data);
    // So does a plain receive or a library's select, if an outer loop comes to it while handling a piece of work.
    let role = &cohort.role;
    let is_in_call = match cohort.wait {
        Wait::Select => role.is_in_library && !role.is_named_to_rest && !role.may_last,
        wait => wait == Wait::Receive && role.is_in_helper,
    };
    match parts.find(|&(_, part)| part != Part::Step) {
        Some((_, Part::Intake)) if is_in_call && parts.any(|(_, part)| part == Part::Handling) => Part::Handling,
        // In `for w.handleNext() {}` the call both takes the work and does it.
        Some((callers, Part::Intake)) if callers > INTAKE_DEPTH || (callers > 0 && is_exchange) => Part::Handling,
        found => found.map_or(Part::Step, |(_, part)| part),
    }
}
