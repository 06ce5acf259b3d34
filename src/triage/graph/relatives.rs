//! Adds the edges that the stacks themselves suggest, for a wait that is not for a lock.

use std::cmp::Reverse;

use super::types::{Edge, Reason, Resource, ResourceKind, Witness};
use crate::model::{Frame, Wait};
use crate::rules::RuleKind;
use crate::triage::cohort::{Cohort, Growth, Oddness, Origin, Probe, Rest, Stay, Task, naming};
use crate::triage::filter::Baseline;
use crate::triage::scene::{Scene, unit};

/// A slot of a pool or a semaphore is taken in the function that uses it, or in a helper which that function calls.
const SLOT_DEPTH: usize = 2;
/// Only the largest few cohorts that wait for a resource are searched from, which bounds the work.
const WAITERS_TRACED: usize = 4;
/// A type with more goroutines than this tells little of which one serves a waiter, and each edge costs memory.
const MOST_GUESSES: usize = 8;

pub fn add<'a>(scene: &Scene<'a>, resource: &mut Resource<'a>, baseline: Option<&Baseline>) {
    let mut edges = Vec::new();
    for waiter in resource.waiters.iter().take(WAITERS_TRACED).map(|&index| &scene.cohorts[index]) {
        edges.extend(children(scene, waiter).chain(further(scene, waiter)).chain(own_loops(scene, waiter)));
    }
    let waiter = &scene.cohorts[resource.waiters[0]];
    edges.extend(starter(scene, waiter).into_iter().chain(borrowers(scene, waiter)).chain(descendants(scene, waiter)));
    // Where the running process has listed every goroutine that can release the resource, a guess can only choose among
    // them.
    if resource.is_complete_by == Some(Witness::Live) {
        edges.retain(|edge| resource.edges.iter().any(|known| known.to == edge.to));
    }
    // These hold the waiter up by way of other goroutines, such as a connection's, and so need not be in that list.
    edges.extend(last_requests(scene, waiter).chain(library_helpers(scene, waiter)));
    let is_deserted = resource.kind == ResourceKind::WaitGroup && has_no_workers(scene, waiter, &edges);
    // A loop may end in health too, so one that is there and stuck is the better explanation.
    let is_stuck = |edge: &Edge| {
        let other = &scene.cohorts[edge.to];
        let is_victim = other.wait.is_lock() || (other.is_sending && other.role.work.is_some());
        other.course.stay == Stay::Stays && other.oddness() == Oddness::Blocked && !is_victim && edge.to != waiter.index
    };
    let baseline = baseline.filter(|_| !resource.edges.iter().chain(&edges).any(is_stuck));
    resource.lost_loop = baseline.and_then(|baseline| baseline.lost_loop(scene, waiter));
    if is_deserted || resource.lost_loop.is_some() {
        resource.is_complete_by.get_or_insert(Witness::Series);
    }
    if resource.is_complete_by.is_none() || !resource.edges.is_empty() {
        resource.edges.extend(edges);
    }
    resource.edges.shrink_to_fit();
}

/// A goroutine in the middle of something, or in a WaitGroup, waits for the goroutines that it started.
fn children<'s, 'a>(scene: &'s Scene<'a>, parent: &'s Cohort<'a>) -> impl Iterator<Item = Edge<'a>> + 's {
    let is_awaited = move |child: &&Cohort| {
        // Nearly all goroutines are `main`'s children.
        let is_own = !parent.role.is_main || parent.has_started(child);
        let is_paired = parent.size() > 1 && parent.size() <= child.size();
        let awaits_result = parent.wait == Wait::Receive && parent.role.is_in_helper && parent.has_started(child);
        let is_waiting = parent.task.is_some() || parent.wait == Wait::WaitGroup || is_paired || awaits_result;
        // A library's own channel is not served by a goroutine that the program started before it called the library.
        // A select in a further library, such as a backoff's, is not served by the calling library's goroutines either.
        let reach = parent.role.site.filter(|_| parent.wait == Wait::Select).map_or(parent.role.focus, |site| site + 1);
        let is_in_call = |go: &Frame| parent.stack.frames.iter().take(reach).any(|it| unit(it) == unit(go));
        let is_apart = parent.role.is_in_library
            && parent.wait != Wait::WaitGroup
            && child.stack.non_standard_creator().is_some_and(|go| !is_in_call(go));
        is_own
            && !is_apart
            && is_waiting
            && child.own_entry().is_some()
            && (child.role.rest.is_none() || parent.wait == Wait::WaitGroup)
    };
    let children = scene.children(parent).filter(move |_| !parent.is_sending && !parent.role.is_calling());
    children.filter(is_awaited).map(|child| Edge { to: child.index, reason: Reason::Child })
}

/// In recursive work, such as a crawl, each goroutine starts others for the same WaitGroup and then ends. That breaks
/// the line of parents from the waiter.
fn descendants<'s, 'a>(scene: &'s Scene<'a>, waiter: &'s Cohort<'a>) -> impl Iterator<Item = Edge<'a>> + 's {
    let is_descendant = move |other: &&Cohort<'a>| {
        other.index != waiter.index && !other.is_request() && is_recursive(other) && scene.starters(other).gone > 0
    };
    let near = waiter.focus().filter(|_| waiter.wait == Wait::WaitGroup).map(|focus| scene.in_unit(focus));
    let near = near.into_iter().flatten();
    near.filter(is_descendant).map(|other| Edge { to: other.index, reason: Reason::Nearby })
}

/// Whether goroutines are in the function that started them, or that wrote the closure which a launcher runs.
fn is_recursive(cohort: &Cohort) -> bool {
    let Some(entry) = cohort.named_entry().map(Frame::symbol) else { return false };
    let launched = cohort.stack.non_standard_frames().rev().take_while(|frame| frame.symbol().is_closure);
    let mut starters = launched.chain(cohort.stack.non_standard_creator()).map(Frame::symbol);
    starters.any(|starter| starter.is_in_function_of(&entry))
}

/// A call that seems to wait for the outside may be waiting for a goroutine that the library has started for it.
pub fn library_helpers<'s, 'a>(scene: &'s Scene<'a>, waiter: &'s Cohort<'a>) -> impl Iterator<Item = Edge<'a>> + 's {
    // An HTTP/2 request is written by a goroutine of its own, which may be waiting for a stream or for flow control.
    let is_in_trouble = |child: &Cohort| {
        let is_of_library = !child.role.is_own() && child.role.libraries.first() == waiter.role.libraries.first();
        child.role.has_rule(RuleKind::Trouble) && child.history.window.is_some() && is_of_library
    };
    let children = waiter.role.has_rule(RuleKind::Call).then(|| scene.children(waiter)).into_iter().flatten();
    let reason = move |child: &Cohort| {
        let sends_body = child.stack.frames.iter().any(|frame| frame.symbol().name == "writeRequestBody");
        is_in_trouble(child).then_some(Reason::Child).or(sends_body.then_some(Reason::Upload))
    };
    let helpers = children.filter_map(move |child| Some(Edge { to: child.index, reason: reason(child)? }));
    let copiers = output_copiers(scene, waiter).map(|copier| Edge { to: copier.index, reason: Reason::Child });
    let writers = body_writers(scene, waiter).map(|writer| Edge { to: writer.index, reason: Reason::Upload });
    helpers.chain(copiers).chain(writers)
}

/// No HTTP/1 response is due until the connection's goroutine has got and sent the whole body. Nothing shows
/// whose body that is, so there must be one such goroutine for each call in the process.
fn body_writers<'s, 'a>(scene: &'s Scene<'a>, waiter: &'s Cohort<'a>) -> impl Iterator<Item = &'s Cohort<'a>> {
    let is_in_body = |other: &&Cohort| other.stack.find("net/http.(*transferWriter).writeBody").is_some();
    let call = waiter.stack.find("net/http.(*persistConn).roundTrip");
    let callers: Vec<&Cohort> = call.into_iter().flat_map(|call| scene.in_function(call)).collect();
    let writers = call.into_iter().flat_map(|_| scene.of_owner(("net/http", "transferWriter")));
    let writers: Vec<&Cohort> = writers.filter(is_in_body).collect();
    let total = |cohorts: &[&Cohort], dump: usize| cohorts.iter().map(|it| it.recent[dump]).sum::<u64>();
    let are_paired = (0..waiter.recent.len()).all(|dump| total(&writers, dump) == total(&callers, dump));
    writers.into_iter().filter(move |_| are_paired)
}

/// `Cmd.Wait` waits for the goroutines that copy the child's output to the program's writers. While one of those is
/// stuck, the pipe fills and the child cannot finish either.
fn output_copiers<'s, 'a>(scene: &'s Scene<'a>, waiter: &'s Cohort<'a>) -> impl Iterator<Item = &'s Cohort<'a>> {
    let is_stuck_copier = move |other: &&Cohort<'a>| {
        let is_copier = other.stack.frames.iter().any(|it| it.function.starts_with("os/exec.(*Cmd).writerDescriptor"));
        let is_own = || other.stays.is_empty() || scene.parents_by_id(other).any(|parent| parent.index == waiter.index);
        is_copier && other.oddness() == Oddness::Blocked && other.course.stay >= Stay::Few && is_own()
    };
    let commands = waiter.stack.find("os/exec.(*Cmd).Wait").map(|_| scene.of_owner(("os/exec", "Cmd")));
    commands.into_iter().flatten().filter(is_stuck_copier)
}

/// `database/sql` starts a goroutine for each open transaction or set of rows. Whoever started such a goroutine has
/// one of the pool's connections.
fn borrowers<'s, 'a>(scene: &'s Scene<'a>, waiter: &'s Cohort<'a>) -> impl Iterator<Item = Edge<'a>> + 's {
    let is_lender = |handle: &&Cohort| {
        let library = handle.role.rest.and_then(Rest::library);
        library.is_some_and(|it| waiter.role.libraries.first() == Some(&it))
    };
    // Where the goroutines that opened most handles have ended, those handles were leaked and exhaust the pool.
    let is_kept = |handle: &&Cohort<'a>| scene.starters(handle).gone == 0;
    let open = waiter.role.has_rule(RuleKind::Trouble).then(|| scene.open_handles());
    let handles = open.into_iter().flatten().filter(is_lender).filter(is_kept);
    handles.flat_map(|handle| scene.parents_by_id(handle)).map(|it| Edge { to: it.index, reason: Reason::Borrower })
}

/// A goroutine often sends to the one that started it. A starter that waits for a lock is more likely a victim.
fn starter<'a>(scene: &Scene<'a>, sender: &Cohort<'a>) -> Option<Edge<'a>> {
    let parent = (sender.is_sending || sender.may_be_sending()).then(|| scene.paired_parent(sender))??;
    // In a library's pipeline each stage starts the next, and sends to it.
    let is_earlier_stage = parent.is_sending && !parent.role.is_own();
    (!parent.wait.is_lock() && !is_earlier_stage).then_some(Edge { to: parent.index, reason: Reason::Starter })
}

/// Whether a cohort may be queueing for a slot, which goroutines that are further on would then hold.
fn may_await_slot<'a>(scene: &Scene<'a>, waiter: &Cohort<'a>) -> bool {
    if !waiter.is_sending {
        let is_held_up = waiter.task.is_some() || waiter.course.growth == Growth::Grows;
        // A pool can be a buffered channel of the things that it lends. A dump does not show the buffer, but long polls
        // that pile up would be in a select.
        let is_buffered = |probe: &Probe| probe.values().any(|case| case.channel.capacity > 1 && case.channels == 1);
        let may_be_pool = waiter.live.as_deref().map_or(waiter.course.growth == Growth::Grows, is_buffered);
        let may_borrow = waiter.wait == Wait::Receive && waiter.is_request() && may_be_pool;
        return waiter.role.is_calling() || (is_held_up && waiter.role.is_in_helper) || may_borrow;
    }
    let Some(site) = waiter.site().filter(|_| !waiter.is_in_pipe()) else { return false };
    // A helper that takes a slot then returns. A helper that goes on to wait for a reply has sent a message.
    let awaits_reply = |other: &Cohort| other.wait.is_receive() && other.site().is_some_and(|its| its.is_past(site));
    let is_unbuffered = waiter.probed(|probe| probe.values().any(|case| case.channel.capacity == 0));
    !is_unbuffered && !scene.in_function(site).any(awaits_reply)
}

/// The callers of a singleflight, a pool or a semaphore wait for the goroutines that got further in the same function.
fn further<'a>(scene: &Scene<'a>, waiter: &Cohort<'a>) -> Vec<Edge<'a>> {
    let frames = || waiter.stack.frames.iter().map(|frame| &**frame).zip(&waiter.role.origins);
    let site = waiter.role.site.unwrap_or(usize::MAX);
    let is_flight = |frame: &Frame| frame.symbol().package.ends_with("/singleflight");
    let is_pool = |(frame, _): &(&Frame, _)| waiter.role.is_calling() || is_flight(frame);
    let is_queue = may_await_slot(scene, waiter);
    let from_site = || frames().skip(site).filter(|_| is_queue);
    let own = from_site().filter(|(_, origin)| **origin == Origin::Own && waiter.role.is_in_library).take(SLOT_DEPTH);
    let is_caller = |(frame, _): &(&Frame, _)| !frame.is_standard && !naming::is_serve_http(frame);
    let calls = frames().take(site).filter(is_pool).chain(from_site().take(SLOT_DEPTH).chain(own).filter(is_caller));
    // A stage of a pipeline fetches before it sends, while a semaphore's channel carries no values.
    let hands_on = waiter.is_sending && !waiter.probed(|probe| probe.values().all(|case| case.channel.is_signal()));
    let mut edges = Vec::new();
    for (call, origin) in calls {
        let is_further = |other: &&Cohort| {
            // Two waits in one function may as well be its two branches, so the other must be in a call made from it.
            let mut calls = other.stack.frames.iter().skip(1).filter(|frame| frame.function_key == call.function_key);
            // A slot is taken first, but the code for a free slot, or for a flight's leader, may come before the wait.
            let may_precede = !hands_on && waiter.task != Some(Task::Round) && other.waits_outside();
            // Only the program's own code comes back for a second slot while it has one.
            let has_no_slot =
                *origin != Origin::Own && waiter.role.is_calling() && other.role.has_rule(RuleKind::Trouble);
            // A flight's leader that asks for its own key waits for itself.
            (other.index != waiter.index || is_flight(call))
                && !has_no_slot
                && calls.any(|frame| frame.line > call.line || (frame.line < call.line && may_precede))
        };
        let others = scene.in_function(call).filter(is_further);
        edges.extend(others.map(|other| Edge { to: other.index, reason: Reason::Further(call) }));
    }
    edges
}

/// A library's graceful shutdown waits for the requests and the streams that it still serves.
fn last_requests<'s, 'a>(scene: &'s Scene<'a>, waiter: &'s Cohort<'a>) -> impl Iterator<Item = Edge<'a>> + 's {
    let in_library = &waiter.stack.frames[..waiter.role.site.unwrap_or(waiter.stack.frames.len())];
    let is_graceful = waiter.role.is_calling() && in_library.iter().any(|frame| naming::is_stopping(&frame.symbol()));
    let is_served = |other: &&Cohort| {
        other.persists() && other.role.libraries.last().is_some_and(|it| waiter.role.libraries.contains(it))
    };
    let others = is_graceful.then(|| scene.open_requests()).into_iter().flatten().filter(is_served);
    others.filter(|other| other.index != waiter.index).map(|other| Edge { to: other.index, reason: Reason::Serving })
}

/// Callers hand work to the loops of their own type or package, and `Close` waits for those loops to end.
fn own_loops<'a>(scene: &Scene<'a>, waiter: &Cohort<'a>) -> Vec<Edge<'a>> {
    let is_caller =
        waiter.task.is_some() || waiter.role.is_in_helper || waiter.is_sending || waiter.wait == Wait::WaitGroup;
    // No loop owes anything to a goroutine that only waits for a context to end.
    let is_caller = is_caller && !waiter.probed(Probe::awaits_only_contexts);
    let Some(site) = waiter.site().filter(|_| is_caller && !waiter.role.is_calling()) else { return Vec::new() };
    // A wait that is normal in itself still keeps a loop from ending, or from taking its next piece of work.
    let awaits_ends = waiter.wait == Wait::WaitGroup && waiter.task == Some(Task::Shutdown);
    let matters_at_rest = |other: &Cohort| other.is_always_backing_off() || (awaits_ends && other.is_in_owner_of(site));
    let is_loop = |other: &&Cohort| {
        other.index != waiter.index
            && other.role.work.is_none()
            && (other.role.rest.is_none() || matters_at_rest(other))
    };
    // The stages of a pipeline are often of different types, and started by one function.
    let family = waiter.stack.non_standard_creator().filter(|creator| {
        waiter.is_sending && unit(creator) == unit(site) && !matches!(creator.symbol().name, "main" | "init")
    });
    let of_family = family.into_iter().flat_map(|creator| scene.of_owner(creator.symbol().owner()));
    // A request that makes progress on another receiver says nothing of this receiver's channel.
    let is_elsewhere = |other: &Cohort<'a>| {
        let (own, others) = (scene.objects(waiter), scene.objects(other));
        own.are_apart_from(others)
    };
    let takes_values =
        |other: &&Cohort<'a>| is_loop(other) || (waiter.is_sending && other.is_at_work() && !is_elsewhere(other));
    let kin =
        scene.kin(waiter).filter(takes_values).map(|other| Edge { to: other.index, reason: Reason::SameType(site) });
    let of_family = of_family.filter(takes_values).filter(|other| other.index != waiter.index).map(|other| {
        let reason = if other.is_in_owner_of(site) { Reason::SameType(site) } else { Reason::SameCreator };
        Edge { to: other.index, reason }
    });
    let is_near = |other: &&Cohort| {
        let is_stuck =
            (other.is_sending || other.wait.is_lock()) && matches!(other.task, Some(Task::Round | Task::Step));
        // A library that hands messages to a callback backs up, stage by stage, when the callback does not return.
        let backs_up = waiter.is_sending && other.task == Some(Task::Callback);
        // So does a queue of requests when the workers of the same package are stuck in a call.
        let is_in_job = matches!(other.task, Some(Task::Call | Task::Round)) || other.role.is_calling();
        let is_worker = waiter.is_sending && waiter.is_request() && is_in_job;
        let is_writer = waiter.is_sending && other.wait == Wait::Write;
        let is_in_package = other.site().is_some_and(|it| unit(it) == unit(site));
        is_worker || is_writer || (is_in_package && (backs_up || (is_stuck && waiter.task.is_some())))
    };
    let near = scene.in_unit(site).filter(is_loop).filter(is_near);
    // A producer often starts its own workers.
    let workers = waiter.is_sending.then(|| scene.children(waiter)).into_iter().flatten().filter(is_loop);
    let workers = workers.filter(|child| waiter.has_started(child) && !child.is_in_owner_of(site));
    let mut edges: Vec<_> = kin
        .chain(of_family)
        .chain(workers.map(|other| Edge { to: other.index, reason: Reason::StartedBy(site) }))
        .chain(left_open(scene, waiter).filter(|edge| is_loop(&&scene.cohorts[edge.to])))
        .chain(near.map(|other| Edge { to: other.index, reason: Reason::Nearby }))
        .collect();
    if edges.len() > MOST_GUESSES {
        // Goroutines that are stuck or at work tell most, and idle loops least.
        let interest = |other: &Cohort| (other.oddness() == Oddness::Blocked, other.task.is_some(), other.is_at_work());
        edges.sort_by_cached_key(|edge| Reverse(interest(&scene.cohorts[edge.to])));
        edges.truncate(MOST_GUESSES);
    }
    edges
}

/// The goroutines of a type that is being closed. `Close` may wait for them by way of another type, such as a wrapper
/// of a WaitGroup, and they may be in functions of yet another.
fn left_open<'s, 'a>(scene: &'s Scene<'a>, waiter: &'s Cohort<'a>) -> impl Iterator<Item = Edge<'a>> + 's {
    naming::stopping_step(waiter.stack).into_iter().flat_map(move |step| {
        let is_of_type = move |frame: &Frame| frame.symbol().owner() == step.symbol().owner();
        let is_kin_of_site = waiter.site().is_some_and(is_of_type);
        scene.in_unit(step).filter_map(move |other| {
            let reason = match other.is_in_owner_of(step) {
                true => Some(Reason::SameType(step)).filter(|_| !is_kin_of_site),
                false => other.stack.non_standard_creator().filter(|it| is_of_type(it)).map(Reason::StartedBy),
            };
            Some(Edge { to: other.index, reason: reason? })
        })
    })
}

/// Whether a WaitGroup waits for nobody: the dumps would show its goroutines if there were any.
fn has_no_workers<'a>(scene: &Scene<'a>, waiter: &Cohort<'a>, edges: &[Edge]) -> bool {
    let Some(site) = waiter.site().map(Frame::symbol) else { return false };
    // `go func() { wg.Wait(); close(done) }()` waits for goroutines that its parent started. So may a plain function.
    let is_closer = site.is_closure || (site.receiver.is_empty() && !waiter.role.is_in_helper);
    let waits_for_siblings =
        (is_closer && scene.siblings(waiter).next().is_some()) || (site.is_closure && waiter.stack.creator.is_none());
    // Without parent ids, only workers of the waiter's own type can be recognised.
    let starters = scene.starters(waiter);
    let is_traceable = starters.alive + starters.gone > 0 || !site.receiver.is_empty();
    let is_alone = scene.children(waiter).all(|child| child.oddness() == Oddness::AtRest && waiter.is_request());
    // `Run` or `Close` may wait for any loop of its type, but one step of a loop waits only for what it has started.
    let is_step =
        waiter.role.is_in_helper && !waiter.role.is_named_to_rest && naming::stopping_step(waiter.stack).is_none();
    let has_workers = if is_step && starters.alive + starters.gone > 0 {
        edges.iter().any(|edge| edge.reason.is_firm()) || descendants(scene, waiter).next().is_some()
    } else {
        let linked = edges.iter().map(|edge| &scene.cohorts[edge.to]);
        let workers: Vec<&Cohort> = linked.chain(scene.kin(waiter).filter(|it| !it.is_request())).collect();
        // One dump that shows the waiter with no possible worker is enough.
        (0..waiter.recent.len()).all(|dump| waiter.recent[dump] == 0 || workers.iter().any(|it| it.recent[dump] > 0))
    };
    // A goroutine of the same package that is stuck at a lock may be on its way to call Done.
    let is_stuck = |it: &Cohort| it.wait.is_lock() && it.course.stay == Stay::Stays && !it.is_request();
    let has_stuck_neighbour = || waiter.site().is_some_and(|site| scene.in_unit(site).any(is_stuck));
    is_traceable && is_alone && !waits_for_siblings && scene.shows_everyone() && !has_workers && !has_stuck_neighbour()
}
