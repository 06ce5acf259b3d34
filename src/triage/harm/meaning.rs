//! What it would mean if a cohort stayed where it is, going by its kind of wait and by what it is in the middle of.

use super::assessment::Assessment;
use super::assessment::Ground::*;
use super::assessment::Level::{self, *};
use crate::model::code::Part;
use crate::model::{Frame, Symbol, Wait};
use crate::rules::RuleKind;
use crate::triage::cohort::{Basis, Cohort, Growth, Probe, Task, has_content_length, naming};
use crate::triage::observe::{asks_for_input, is_answered_for_requests, is_connecting, is_outrun};
use crate::triage::scene::Scene;
use crate::triage::sizes::{CROWD, SEVERAL};

/// What `main` calls directly may be the program's main loop.
const MAIN_LOOP_DEPTH: usize = 2;

pub fn of<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Assessment {
    let role = &cohort.role;
    let (has_lasted, is_several) = (cohort.course.has_lasted, cohort.size() > 1);
    let possible_if = |holds: bool, ground| if holds { Possible } else { Doubt }.because(ground);
    match cohort.task {
        _ if cohort.wait.is_lock() => Likely.because(OddWait),
        Some(Task::Init) => Likely.because(Unfinished),
        _ if cohort.wait == Wait::Write => {
            // A write in a system call may only be busy, while a parked one has a full buffer.
            let is_parked = cohort.stack.frames.first().is_some_and(|top| top.function.ends_with("runtime_pollWait"));
            let is_still = cohort.probed(|probe| probe.is_still) || (is_several && scene.basis == Basis::Ids);
            if has_lasted { Likely.because(OddWait) } else { possible_if(is_parked || is_still, OddWait) }
        }
        _ if cohort.is_sending && (cohort.is_request() || !role.has_rule(RuleKind::Trouble)) => of_send(scene, cohort),
        _ if role.has_rule(RuleKind::Trouble) => if has_lasted { Likely } else { Possible }.because(OddWait),
        Some(Task::Call | Task::Round) if is_connecting(cohort) => {
            if has_lasted { Likely } else { Possible }.because(Unfinished)
        }
        // A child process may rightly run for long.
        _ if role.is_calling() && cohort.awaits_child() => possible_if(is_several || cohort.is_aged(), OddWait),
        // Long polls come and go, and do not pile up for minutes.
        Some(Task::Request) if role.is_calling() && has_lasted && only_piles_up(cohort) => Likely.because(OddWait),
        // A lone call of a background loop may be a long poll, or the loop may spend all its time in calls.
        task if role.is_calling() => possible_if(task.is_some() || has_lasted || is_several, OddWait),
        // A select, or a helper of the program's own, may serve both short calls and long polls.
        Some(Task::Call)
            if role.is_in_library && cohort.wait == Wait::Receive && is_answered_for_requests(scene, cohort) =>
        {
            Possible.because(Overtaken)
        }
        // A read for a reply is judged like a call that the tables know.
        Some(Task::Call) if cohort.wait == Wait::Read && role.rule.is_none() => {
            possible_if(has_lasted || (is_several && scene.basis == Basis::Ids), Unfinished)
        }
        None | Some(Task::Step) if has_left_select(scene, cohort) => Doubt.because(Unfinished),
        Some(Task::Step) if is_meant_to_return(cohort) => Doubt.because(Unfinished),
        Some(Task::Step) if supervises(scene, cohort) => Quiet.because(Unfinished),
        Some(task) => in_task(cohort, task).because(Unfinished),
        None if cohort.wait == Wait::Syscall && cohort.size() >= CROWD => Doubt.because(Crowd),
        None if role.is_main && role.has_rule(RuleKind::Paced) => Doubt.because(OddWait),
        None if role.has_rule(RuleKind::Transfer) => {
            possible_if(has_lasted && has_content_length(cohort.stack), OddWait)
        }
        None if cohort.may_be_sending() => Doubt.because(OddWait),
        None if cohort.wait == Wait::Receive && cohort.probed(Probe::is_timer_stopped) => Doubt.because(OddWait),
        None if awaits_one_thing(cohort) && !supervises(scene, cohort) => Doubt.because(Unfinished),
        None if is_one_off_call(scene, cohort) => {
            if is_outrun(scene, cohort) {
                Possible.because(Overtaken)
            } else {
                Doubt.because(Unfinished)
            }
        }
        None if is_meant_to_return(cohort) || reads_in_accept_loop(scene, cohort) => Doubt.because(Unfinished),
        None => Quiet.because(Rests),
    }
}

fn only_piles_up(cohort: &Cohort) -> bool {
    cohort.course.growth == Growth::Grows && cohort.history.rivals == 0 && !cohort.role.may_last && !cohort.is_timed()
}

/// Whether goroutines that were each started for a piece of work, and not as a pool, stay in a library's channel wait.
pub fn is_one_off_call<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    let role = &cohort.role;
    let is_in_call = role.is_in_library && !cohort.waits_outside() && !cohort.wait.ends_by_itself();
    let is_named_to_wait = role.may_last || cohort.site().is_some_and(|site| naming::is_resting(&site.symbol()));
    let is_for_request = |parent: &Cohort| parent.is_request() || parent.is_in_package("net/http");
    // Without ids, nothing shows that several goroutines were started as a pool.
    let is_one_off = || {
        let starters = scene.starters(cohort);
        (scene.basis == Basis::Counts && cohort.size() > 1)
            || starters.alive + starters.gone > 1
            || scene.parents_by_id(cohort).any(is_for_request)
    };
    is_in_call && !is_named_to_wait && is_one_off()
}

/// Whether a goroutine stays in a plain receive further on in a loop, while more of its kind rest in that loop's select.
fn has_left_select<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    let Some(site) = cohort.site().filter(|_| cohort.wait == Wait::Receive) else { return false };
    let rests_earlier = |other: &Cohort| {
        let is_earlier = other.site().is_some_and(|its| site.is_past(its));
        is_earlier && other.wait == Wait::Select && other.persists() && other.size() > cohort.size()
    };
    scene.in_function(site).any(rests_earlier)
}

/// Whether a goroutine reads from one connection on its way to the `go` statement that has started the readers of
/// several others. That is a greeting or a handshake in an accept loop, and no client is accepted until it ends.
fn reads_in_accept_loop<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    let reads = |it: &Cohort| it.wait == Wait::Read && it.stack.find("net.(*conn).Read").is_some();
    let is_started_later = |go: &Frame| cohort.frame_of(go).is_some_and(|call| go.is_past(call));
    let are_sessions = |child: &Cohort| {
        reads(child) && child.history.stayed > 1 && child.stack.non_standard_creator().is_some_and(is_started_later)
    };
    reads(cohort) && cohort.size() == 1 && scene.children(cohort).any(are_sessions)
}

/// Whether the wait is under a call that has to return, whatever its caller is named: a `sync.Once`, a singleflight, or
/// `io.ReadAll`, which keeps all that it reads.
fn is_meant_to_return(cohort: &Cohort) -> bool {
    let is_flight = cohort.stack.frames.iter().any(|frame| frame.symbol().short == "singleflight.(*Group).doCall");
    is_flight || ["sync.(*Once).Do", "io.ReadAll"].iter().any(|call| cohort.stack.find(call).is_some())
}

/// Whether a cohort has started goroutines that read from a connection, and so may last as long as that does.
fn supervises<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    let reads = |child: &Cohort| child.wait == Wait::Read && !child.role.is_calling() && asks_for_input(child);
    scene.children(cohort).any(|child| reads(child) && cohort.has_started(child))
}

/// Generators, and the early stages of a pipeline, wait in a send in their own loops.
fn of_send<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Assessment {
    let is_one_off = cohort.size() > 1 || cohort.site().is_some_and(|site| site.symbol().is_closure);
    let is_own_select = cohort.wait == Wait::Select && !cohort.role.is_in_helper && !cohort.is_in_pipe();
    match cohort.task {
        _ if cohort.wait == Wait::Select && cohort.is_timed() && cohort.course.growth < Growth::Grows => {
            Doubt.because(OddWait)
        }
        Some(Task::Request) => Likely.because(Unfinished),
        Some(Task::Errand | Task::Round | Task::Shutdown | Task::Startup) => Possible.because(Unfinished),
        _ if cohort.size() >= CROWD => Possible.because(Crowd),
        _ if is_left_to_gather(scene, cohort) => Possible.because(OddWait),
        // A loop that offers its next value until it is told to stop.
        _ if is_own_select && cohort.size() < SEVERAL => Quiet.because(Rests),
        _ if scene.starters(cohort).are_gone() && (is_one_off || cohort.role.is_in_helper) => {
            Possible.because(StarterGone)
        }
        _ if cohort.role.is_in_helper && !cohort.role.is_named_to_rest => Possible.because(OddWait),
        _ => Doubt.because(OddWait),
    }
}

/// Whether more senders come while the first have yet to get through. That does not happen in a pipeline, but does where
/// each session that is still there has a generator of its own.
fn is_left_to_gather<'a>(scene: &Scene<'a>, senders: &Cohort<'a>) -> bool {
    let gather = senders.history.rivals == 0 && senders.course.growth == Growth::Rises;
    gather && senders.history.stayed >= SEVERAL && scene.starters(senders).alive < SEVERAL
}

/// Watches, streams and long polls last by design. They wait in a select or a read, most often in the handler itself.
fn in_task(cohort: &Cohort, task: Task) -> Level {
    let role = &cohort.role;
    let awaits_others = matches!(cohort.wait, Wait::WaitGroup | Wait::Cond) && !cohort.waits_outside();
    // A plain receive has no case for cancellation, so it outlasts even the request's client.
    let is_library_call = role.is_in_library && cohort.wait == Wait::Select && !role.may_last;
    // In a handler itself it may be `<-ctx.Done()`, which only the running process can rule out.
    let is_no_stop_signal = cohort.course.has_lasted && cohort.probed(|it| !it.wakers.is_empty());
    let awaits_reply = (cohort.wait.is_receive() && (role.is_in_helper || is_no_stop_signal)) || is_library_call;
    let is_stalled_transfer = (cohort.course.has_lasted && role.has_rule(RuleKind::Transfer))
        || (cohort.is_aged() && cohort.wait == Wait::Syscall);
    let is_retrying = cohort.is_retrying() && !cohort.history.members.is_empty();
    match task {
        Task::Request
            if cohort.course.has_lasted
                && cohort.wait != Wait::Select
                && (awaits_others || role.is_bounded)
                && !role.may_last =>
        {
            Likely
        }
        Task::Request if role.is_bounded || awaits_others || awaits_reply || is_stalled_transfer => Possible,
        Task::Request if cohort.size() > 1 && (cohort.wait == Wait::Syscall || is_retrying) => Possible,
        Task::Request if cohort.line.is_some_and(|line| line.part == Part::Step) && !cohort.is_timed() => Doubt,
        Task::Request if cohort.wait == Wait::Select && !role.is_in_helper && cohort.size() < SEVERAL => Quiet,
        Task::Request if cohort.wait == Wait::Sleep && cohort.stays.is_empty() && cohort.size() < SEVERAL => Quiet,
        Task::Round if cohort.wait == Wait::Sleep => Quiet,
        Task::Round if cohort.awaits_peer_in_round() && cohort.course.has_lasted => Possible,
        Task::Round | Task::Callback if awaits_others || awaits_reply => Possible,
        Task::Step if cohort.wait == Wait::Sleep || (cohort.wait != Wait::Receive && role.is_named_to_rest) => Quiet,
        Task::Step if cohort.is_timed() && !cohort.is_aged() => Quiet,
        // A function named `Shutdown` may well begin by waiting for a signal, in a plain receive.
        Task::Shutdown if awaits_others || awaits_reply && role.is_in_library => Possible,
        // A library's shutdown may poll until its connections have gone, or take leave of a peer.
        Task::Shutdown if (cohort.wait == Wait::Sleep || cohort.waits_outside()) && role.is_in_library => Possible,
        // A program spends its life in a channel wait or a read, but not in a sleep or a rate limit.
        Task::Startup if cohort.wait == Wait::Sleep || role.has_rule(RuleKind::Paced) => Possible,
        _ => Doubt,
    }
}

/// Whether the wait is shaped like one step of some work, and not like a loop's wait for its next piece of work.
fn awaits_one_thing(cohort: &Cohort) -> bool {
    let role = &cohort.role;
    let is_named_to_wait = |site: &Frame| {
        (site.symbol().is_closure && !role.is_in_helper)
            || (naming::is_resting(&site.symbol()) && !is_called_as_step(cohort))
    };
    let is_deep = !role.is_main || role.depth() > MAIN_LOOP_DEPTH;
    let is_step = match cohort.wait {
        Wait::WaitGroup => true,
        Wait::Receive => role.is_in_helper && is_deep,
        Wait::Sleep => role.is_in_helper && role.is_main,
        _ if cohort.awaits_child() => role.is_in_helper,
        // A loop asks for its input itself, or through helpers that are named for that.
        Wait::Read if role.rule.is_none() && !role.is_in_library => {
            let mut steps = cohort.stack.non_standard_frames().map(Frame::symbol).take(MAIN_LOOP_DEPTH);
            role.depth() > MAIN_LOOP_DEPTH
                && steps.all(|it| !it.is_closure && !naming::is_taking(&it) && !naming::is_resting(&it))
        }
        Wait::Cond => role.is_in_helper && cohort.site().is_some_and(|site| !naming::is_taking(&site.symbol())),
        _ if cohort.is_in_pipe() => role.is_in_helper,
        // Loops idle in a select, but `main` has its loop near the top of its stack.
        wait => wait == Wait::Select && role.is_main && is_deep && !role.is_in_library,
    };
    // What the running process shows outranks a name.
    let has_reply_channel =
        role.is_in_helper && cohort.probed(|probe| probe.awaits_reply(cohort.history.members.len()));
    let is_unnamed = cohort.site().is_some_and(|site| !is_named_to_wait(site));
    let is_stream = role.may_last && !is_step_of_stream(cohort);
    role.is_own() && !is_stream && (has_reply_channel || (is_step && is_unnamed))
}

/// Whether a background loop that is named like a stream, such as `watch`, waits in a helper that is named neither like
/// a stream nor like a wait for input.
pub fn is_step_of_stream(cohort: &Cohort) -> bool {
    let is_plain = |site: Symbol| !naming::is_streaming(&site) && !naming::is_taking(&site) && !site.is_closure;
    let is_own_receive = cohort.wait == Wait::Receive && cohort.role.is_in_helper && !cohort.role.is_in_library;
    is_own_receive && cohort.role.work.is_none() && cohort.site().map(Frame::symbol).is_some_and(is_plain)
}

/// Whether a helper such as `awaitTurn` is called neither by its goroutine's loop nor by a function that is named to
/// last. A wrapper of a WaitGroup is named `Wait` whoever calls it, so its caller says nothing.
fn is_called_as_step(cohort: &Cohort) -> bool {
    let caller = cohort.stack.non_standard_frames().nth(1).filter(|&caller| Some(caller) != cohort.named_entry());
    let is_step = |caller: &Frame| !caller.symbol().is_closure && !naming::is_resting(&caller.symbol());
    caller.is_some_and(is_step) && !cohort.role.is_main && cohort.wait != Wait::WaitGroup
}
