//! Works out what becomes of each resource: it is served, blocked by a goroutine that has stopped, or abandoned.

use std::cmp::Reverse;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::progress;
use super::types::{Cycle, Edge, Fate, Reason, Resource, ResourceKind, Witness};
use crate::model::code::Case;
use crate::model::{Frame, Wait};
use crate::rules::RuleKind;
use crate::triage::cohort::{Cohort, Growth, Oddness, Probe, Purpose, Stay, Task, naming};
use crate::triage::scene::{Scene, unit};
use crate::triage::sizes::{CANDIDATES, is_half_of};

/// What ties a waiter to a cohort that may block it, best evidence first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    /// The runtime, the running process or the source names the cohort.
    Named,
    ByParentId,
    ByStack,
    Reaches,
    Starter,
    SameType,
    FellowClient,
    Nearby,
}

/// `waits` gives the resource of each cohort. Locks have their fates already, since a lock's holder blocks it
/// whatever that holder does.
pub fn solve<'a>(scene: &Scene<'a>, resources: &mut [Resource<'a>], waits: &[Option<u32>]) {
    progress::spread(scene, resources, waits);
    let is_served: Vec<bool> = resources.iter().map(|resource| matches!(resource.fate, Fate::Served(_))).collect();
    // That a goroutine has not run at all outranks a guess that its own wait is served.
    let is_stopped = |cohort: &Cohort| {
        let is_still = cohort.task.is_some() && cohort.probed(Probe::is_endless);
        cohort.persists() && (is_still || waits[cohort.index].is_none_or(|it| !is_served[it as usize]))
    };
    for resource in
        resources.iter_mut().filter(|resource| resource.kind.is_internal() && resource.fate == Fate::Unknown)
    {
        settle(scene, resource, is_stopped);
        resource.edges.shrink_to_fit();
    }
    mark_cycles(scene, resources, waits);
}

/// Keeps the edges with the best evidence to cohorts that have stopped. One such edge names the blocker.
fn settle<'a>(scene: &Scene<'a>, resource: &mut Resource<'a>, is_stopped: impl Fn(&Cohort) -> bool) {
    if let Some(witness) = resource.is_complete_by.filter(|_| resource.edges.is_empty() || resource.lost_loop.is_some())
    {
        resource.fate = Fate::Abandoned(witness);
        return resource.edges.clear();
    }
    let waiter = &scene.cohorts[resource.waiters[0]];
    let waiters = &resource.waiters;
    let is_sole = resource.edges.iter().all(|edge| edge.to == resource.edges[0].to);
    let is_only_one = resource.is_complete_by.is_some() && is_sole;
    drop_bystanders(scene, waiter, &mut resource.edges);
    resource.edges.retain(|edge| is_stopped(&scene.cohorts[edge.to]));
    let (mut blockers, mut others): (Vec<Edge>, Vec<Edge>) =
        resource.edges.iter().partition(|edge| blocks(waiter, &scene.cohorts[edge.to], edge.reason, is_only_one));
    let is_possible = |edge: &Edge| edge.reason.is_firm() || !scene.is_on_other_object(&scene.cohorts[edge.to], waiter);
    blockers.retain(is_possible);
    // With no likely blocker, a few goroutines that are out of their usual place are still worth listing.
    if blockers.is_empty() {
        let has_strayed =
            |edge: &Edge| !waiters.contains(&edge.to) && may_have_strayed(waiter, &scene.cohorts[edge.to]);
        others.retain(|edge| has_strayed(edge) && is_possible(edge));
        others.sort_by_key(|edge| edge.to);
        others.dedup_by_key(|edge| edge.to);
        resource.edges = if others.len() > CANDIDATES { Vec::new() } else { others };
        return;
    }
    resource.edges = blockers;
    let rank = |edge: &Edge| {
        let other = &scene.cohorts[edge.to];
        let evidence = match edge.reason {
            Reason::Further(call) if is_fellow_client(waiter, other, call) => Tie::FellowClient,
            Reason::Proved(_) | Reason::Holds(..) | Reason::OtherSide(_) | Reason::Due(..) => Tie::Named,
            Reason::Child | Reason::Borrower => Tie::ByParentId,
            Reason::Further(_)
            | Reason::SameObject(_)
            | Reason::Reentry(_)
            | Reason::Ring
            | Reason::Serving
            | Reason::Upload => Tie::ByStack,
            Reason::Reaches => Tie::Reaches,
            Reason::Starter => Tie::Starter,
            Reason::SameType(_) | Reason::SameCreator | Reason::StartedBy(_) => Tie::SameType,
            Reason::Nearby => Tie::Nearby,
        };
        // A waiter for a lock, or another goroutine of the waiter's own kind, is more often a victim than the cause.
        let is_same_kind = other.has_entry_of(waiter) && !matches!(edge.reason, Reason::Further(_));
        let is_victim = (waiters.contains(&edge.to), other.wait.is_lock(), is_same_kind || other.wait.is_lock());
        // Each parent waits for children of its own, so a few children cannot be holding up a crowd of parents.
        let is_too_few = matches!(edge.reason, Reason::Child) && !is_half_of(other.size(), waiter.size());
        (evidence, is_too_few, Reverse(other.oddness()), is_victim, other.task.is_none() && !edge.reason.is_firm())
    };
    resource.edges.sort_by_key(|edge| (rank(edge), Reverse(scene.cohorts[edge.to].size()), edge.to));
    let best = resource.edges.first().map(rank);
    resource.edges.retain(|edge| Some(rank(edge)) == best);
    resource.edges.dedup_by_key(|edge| edge.to);
    // Each stopped child, or holder of a slot, does block the waiter. Several goroutines that merely could wake it are
    // only candidates.
    let is_tied = |edge: &Edge| edge.reason.is_sure();
    // A fellow caller is a victim. A guess that is no better than one at a victim names no cause.
    let count = resource.edges.len();
    resource.edges.retain(|edge| edge.reason.is_firm() || !is_fellow_caller(waiter, &scene.cohorts[edge.to]));
    // Goroutines that came to one line by different calls are one culprit.
    let site = |edge: &Edge| scene.cohorts[edge.to].site().map(Frame::key);
    let is_one_line = resource.edges.iter().all(|edge| site(edge).is_some() && site(edge) == site(&resource.edges[0]));
    let is_sole = count == resource.edges.len() && (count == 1 || (count > 1 && is_one_line));
    if is_sole || resource.edges.first().is_some_and(is_tied) {
        resource.fate = Fate::Blocked;
    }
}

/// Drops the edges to cohorts that other evidence shows to have no part in the wait.
fn drop_bystanders<'a>(scene: &Scene<'a>, waiter: &Cohort<'a>, edges: &mut Vec<Edge<'a>>) {
    let releasers = edges.iter().map(|edge| &scene.cohorts[edge.to]);
    let strangers: Vec<&Cohort> = releasers.filter(|other| are_on_two_channels(waiter, other)).collect();
    // A stranger works on another object than the waiter does. So does a goroutine that waits for a stranger's lock.
    let is_stranger = |other: &Cohort| {
        let is_behind =
            |it: &&Cohort| other.wait.is_lock() && it.site().is_some_and(|site| other.frame_of(site).is_some());
        strangers.iter().any(|stranger| stranger.index == other.index || is_behind(stranger))
    };
    // A library's own idle goroutine ends that library's waits when the peer answers.
    let awaits_peer = waiter.role.is_calling()
        && edges
            .iter()
            .any(|edge| scene.cohorts[edge.to].role.rest.is_some() && matches!(edge.reason, Reason::Reaches));
    edges.retain(|edge| {
        let other = &scene.cohorts[edge.to];
        let is_reacher = matches!(edge.reason, Reason::Reaches);
        // A goroutine that is on its way to the same send has the same type, and reaches the channel too.
        let is_earlier = waiter.site().zip(other.site()).is_some_and(|(own, its)| own.is_past(its));
        let is_fellow_sender = waiter.is_sending && is_earlier && !other.is_sending && !other.wait.is_lock();
        // Nor does one that has yet to send at a line which the waiter has got past.
        let is_passed = |its: &Frame| waiter.stack.frames.iter().skip(1).any(|frame| frame.is_past(its));
        let is_behind = waiter.is_sending && other.is_sending && other.site().is_some_and(is_passed);
        let is_bystander = (awaits_peer && is_reacher) || ((is_fellow_sender || is_behind) && !edge.reason.is_sure());
        let is_closer = !edge.reason.is_proved() && waiter.is_sending && only_closes(other);
        !is_bystander && !is_closer && (edge.reason.witness() == Witness::Live || !is_stranger(other))
    });
}

/// Whether a cohort that has stopped is in a wait which could be holding the waiter up.
/// `is_only_one` says that nobody else could release the waiter.
fn blocks(waiter: &Cohort, other: &Cohort, reason: Reason, is_only_one: bool) -> bool {
    let is_awake = other.role.rest.is_none();
    let is_named_to_wait = (other.role.may_last && !waiter.is_sending && other.wait != Wait::Sleep)
        || other.role.is_named_to_rest
        || other.role.is_main;
    let is_in_call = other.role.is_in_library && !is_named_to_wait;
    // Senders and a Cond's waiters pile up only while the loop that serves them is away. Other waiters may have such a
    // loop each.
    let is_missed = (waiter.is_sending || waiter.wait == Wait::Cond || other.course.growth == Growth::Grows)
        && waiter.course.growth == Growth::Grows
        && other.role.is_in_helper
        && !is_named_to_wait
        && other.wait != Wait::Read
        && (other.wait != Wait::Cond || waiter.wait != Wait::Cond);
    let is_away = is_awake
        && other.purpose.is_none()
        && (other.oddness() == Oddness::Blocked
            || other.task.is_some()
            || is_in_call
            || is_missed
            || other.may_be_sending());
    // Without ids, a queue that grows is the only sign that the goroutines ahead of it do not move.
    let has_stayed = other.history.window.is_some()
        || other.course.stay >= Stay::Lingers
        || (waiter.course.growth == Growth::Grows && other.stays.is_empty());
    // Slow calls that keep a queue's slots in use, while that queue grows, hold it up though each of them ends.
    let is_bottleneck = waiter.course.growth == Growth::Grows && other.waits_outside() && !other.recent.contains(&0);
    let came_later = !other.is_too_young_to_block(waiter);
    let is_closing = waiter.task.is_some() && naming::stopping_step(waiter.stack).is_some();
    // `Close` may wait for a loop that looks idle, because that loop was never told to stop.
    let awaits_end = is_closing && !waiter.is_sending && (waiter.wait != Wait::Receive || is_only_one);
    let is_outgrown = other.course.growth == Growth::Grows && waiter.course.growth == Growth::None;
    let is_own_send = waiter.is_sending && waiter.role.site == Some(0) && !waiter.role.is_in_library;
    let offers_value = |probe: &Probe| is_own_send && probe.values().any(|case| !case.channel.is_signal());
    match reason {
        Reason::Serving => true,
        Reason::Borrower | Reason::Upload => came_later && has_stayed,
        Reason::Due(..) if other.wait == Wait::WaitGroup => has_stayed,
        // An idle loop is due to release its supervisor too, but only when the program stops.
        Reason::Due(..) => has_stayed && !other.is_at_work() && (is_away || waiter.task.is_some() || waiter.is_sending),
        // If the other cohort grows and the waiters do not, it is a leak beside them, and not their blocker.
        Reason::Child | Reason::SameType(_) | Reason::SameCreator if is_outgrown && waiter.wait != Wait::WaitGroup => {
            false
        }
        Reason::Child if other.wait == Wait::WaitGroup => true,
        Reason::Child if waiter.wait == Wait::WaitGroup => {
            // One step of a loop starts goroutines that are meant to end, so a read of theirs is no idle loop's.
            let is_step = waiter.role.is_in_helper && waiter.is_joining() && !waiter.role.may_last;
            // Nor is a read idle when the goroutines in it pile up together with those that wait for them.
            let pile_up = waiter.course.growth == Growth::Grows && other.course.growth > Growth::None;
            waiter.task.is_some()
                || is_away
                || ((is_step || pile_up) && is_awake && has_stayed && other.waits_outside())
        }
        Reason::Child => (is_away && has_stayed) || (is_only_one && waiter.task.is_some()),
        Reason::SameType(_) if !is_awake => {
            (awaits_end && waiter.wait == Wait::WaitGroup) || (waiter.is_sending && other.is_always_backing_off())
        }
        _ if awaits_end => is_awake,
        // A sibling that is further on in its round, and only lingers there, has no slot that the waiter needs.
        Reason::Further(_) if waiter.task == Some(Task::Round) && other.course.stay < Stay::Few => false,
        Reason::Further(_) if is_bottleneck => came_later && is_awake,
        Reason::Further(_) => came_later && has_stayed && (is_awake || other.role.has_rule(RuleKind::Paced)),
        // A goroutine that waits for others to finish can reach their objects anyway. It may be due to take their
        // results, but is no more likely than any other to hand them work or a slot.
        Reason::Reaches if other.wait == Wait::WaitGroup && !waiter.probed(offers_value) => false,
        Reason::Reaches if other.probed(Probe::is_unwakeable) => true,
        Reason::SameType(_) | Reason::SameCreator
            if waiter.is_sending && !other.is_sending && other.probed(Probe::is_unwakeable) =>
        {
            true
        }
        // A handler in its own select is a stream at rest.
        Reason::Reaches
            if other.is_request() && other.wait == Wait::Select && other.oddness() == Oddness::InOwnLoop =>
        {
            false
        }
        Reason::Reaches => is_away || (is_only_one && other.oddness() > Oddness::InOwnLoop),
        // An actor that sends to its own inbox is its own other side, and a callback may hold up its own library.
        _ if other.index == waiter.index => reason.is_firm() || waiter.task == Some(Task::Callback),
        _ => {
            let is_caller = waiter.purpose != Some(Purpose::Serves) && other.stack.shape != waiter.stack.shape;
            came_later && is_caller && is_away && (other.course.stay == Stay::Stays || (is_closing && has_stayed))
        }
    }
}

/// `go func() { wg.Wait(); close(results) }()` never receives.
fn only_closes(other: &Cohort) -> bool {
    other.wait == Wait::WaitGroup
        && other.site().is_some_and(|site| site.symbol().is_closure && Some(site) == other.entry())
}

/// Whether a cohort that shows no sign of being stuck is still worth a look, because it is not where loops usually idle.
fn may_have_strayed(waiter: &Cohort, other: &Cohort) -> bool {
    // Several goroutines in one receive are a pool that waits for work.
    let is_idle_loop = other.oddness() == Oddness::InOwnLoop && (other.wait != Wait::Receive || other.size() > 1);
    let is_awake = other.role.rest.is_none() && other.purpose.is_none() && !other.role.is_main;
    is_awake && !is_idle_loop && other.course.stay == Stay::Stays && !other.has_entry_of(waiter)
}

/// Whether another cohort has made the same call as the waiter, and waits at the same line or for that function's lock.
fn is_fellow_caller(waiter: &Cohort, other: &Cohort) -> bool {
    let (Some(own), Some(its)) = (waiter.site(), other.site()) else { return false };
    let is_same_call = own.function_key == its.function_key && (own.line == its.line || other.wait.is_lock());
    is_same_call && other.task != Some(Task::Callback)
}

/// Whether a cohort that is further on in the waiter's caller waits on a channel in the same package as the waiter
/// does. Both are then more likely to be waiting for one loop of that package, if a loop is stuck, than for each other.
fn is_fellow_client(waiter: &Cohort, other: &Cohort, call: &Frame) -> bool {
    let (Some(own), Some(its)) = (waiter.site(), other.site()) else { return false };
    let is_on_channel = other.is_sending || other.wait.is_receive() || other.wait == Wait::Select;
    is_on_channel && !other.role.is_calling() && call.function_key != own.function_key && unit(own) == unit(its)
}

/// A sender and a receiver cannot both be blocked on one channel, so the same field name must be in two different
/// structs.
fn are_on_two_channels(waiter: &Cohort, other: &Cohort) -> bool {
    let is_opposite = |own: &Case, its: &Case| {
        own.direction != its.direction && own.name.rsplit('.').next() == its.name.rsplit('.').next()
    };
    waiter.index != other.index
        && waiter.awaited_cases().any(|own| other.cases().iter().any(|its| is_opposite(own, its)))
}

fn mark_cycles(scene: &Scene, resources: &mut [Resource], waits: &[Option<u32>]) {
    let next = |resource: &Resource| {
        let blocker = resource.blocker_of(resource.waiters[0])?.to;
        waits[blocker].filter(|&awaited| resources[awaited as usize].blocker_of(blocker).is_some())
    };
    let steps = resources.iter().zip(0..).filter_map(|(resource, index)| Some((index, next(resource)?)));
    let graph = DiGraph::<(), ()>::from_edges(steps);
    for members in kosaraju_scc(&graph).into_iter().filter(|it| it.len() > 1 || graph.contains_edge(it[0], it[0])) {
        // A select has other ways out, unless the evidence shows that it has no timer.
        let is_firm = |member: &NodeIndex| {
            let resource = &resources[member.index()];
            let (waiter, reason) = (&scene.cohorts[resource.waiters[0]], resource.edges[0].reason);
            // A parent in a WaitGroup reaches its children's channels, whether or not it was ever to use them.
            let is_mere_parent =
                matches!(reason, Reason::Reaches) && scene.cohorts[resource.edges[0].to].wait == Wait::WaitGroup;
            // Idle goroutines may reach a channel too, and could still wake its waiter.
            let is_named = reason.is_proved() || (waiter.probed(Probe::is_unwakeable) && !is_mere_parent);
            // A lock's holder may have returned, so a pointer to the lock proves nothing of who has it.
            let is_exact = if resource.kind == ResourceKind::Lock { reason.is_sure() } else { is_named };
            reason.is_firm()
                && !waiter.is_timed()
                && (is_exact || (matches!(reason, Reason::Child) && waiter.wait != Wait::Select))
        };
        let cycle = if members.iter().all(is_firm) { Cycle::Firm } else { Cycle::Suggested };
        members.iter().for_each(|member| resources[member.index()].cycle = Some(cycle));
    }
}
