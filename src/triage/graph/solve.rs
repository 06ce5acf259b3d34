//! Works out what becomes of each resource: it is served, blocked by a goroutine that has stopped, or abandoned.

use std::cmp::Reverse;

use petgraph::Direction::Incoming;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::types::{Cycle, Edge, Fate, Reason, Resource, ResourceKind, Witness};
use crate::model::Wait;
use crate::model::code::Case;
use crate::rules::RuleKind;
use crate::triage::cohort::{Basis, Cohort, Growth, Oddness, Probe, Purpose, Stay, Task};
use crate::triage::scene::Scene;
use crate::triage::sizes::AGED_MINUTES;

/// `waits` gives the resource of each cohort. Locks have their fates already, since a lock's holder blocks it
/// whatever that holder does.
pub fn solve<'a>(scene: &Scene<'a>, resources: &mut [Resource<'a>], waits: &[Option<u32>]) {
    spread_progress(scene, resources, waits);
    let is_served: Vec<bool> = resources.iter().map(|resource| matches!(resource.fate, Fate::Served(_))).collect();
    let is_stopped =
        |cohort: &Cohort| cohort.persists() && waits[cohort.index].is_none_or(|it| !is_served[it as usize]);
    for resource in
        resources.iter_mut().filter(|resource| resource.kind.is_internal() && resource.fate == Fate::Unknown)
    {
        settle(scene, resource, is_stopped);
    }
    mark_cycles(scene, resources, waits);
}

/// A resource is served if a goroutine that can release it gets work done. Its waiters then serve their own waiters in
/// turn.
fn spread_progress(scene: &Scene, resources: &mut [Resource], waits: &[Option<u32>]) {
    // Node `n` is resource `n`, with an edge to each resource that its releasers wait for.
    let mut graph = DiGraph::<(), Witness>::with_capacity(resources.len(), 0);
    resources.iter().for_each(|_| _ = graph.add_node(()));
    let mut served = Vec::new();
    for (index, resource) in resources.iter().enumerate() {
        let waiter = &scene.cohorts[resource.waiters[0]];
        // One stuck releaser is enough: a healthy goroutine in the same code may belong to another object.
        let is_stuck_fast = |edge: &Edge| {
            let other = &scene.cohorts[edge.to];
            let has_stayed = other.course.stay >= Stay::Few && scene.basis != Basis::Counts;
            has_stayed && other.oddness() == Oddness::Blocked && (edge.reason.is_firm() || !other.is_sending)
        };
        // Goroutines of a kind that piles up in a send are clients of the waiter, and do not serve it.
        let is_client = |other: &Cohort| {
            let mut all = resource.edges.iter().map(|edge| &scene.cohorts[edge.to]);
            all.any(|it| it.is_sending && it.course.growth == Growth::Grows && it.has_entry_of(other))
        };
        if let Fate::Served(witness) = resource.fate {
            served.push((index, witness));
        } else if resource.kind.is_internal()
            && could_be_served(scene, resource)
            && !resource.edges.iter().any(is_stuck_fast)
        {
            for edge in resource.edges.iter().filter(|edge| could_serve(waiter, &scene.cohorts[edge.to], edge.reason)) {
                let (other, witness) = (&scene.cohorts[edge.to], edge.reason.witness());
                if !edge.reason.is_firm() && is_client(other) {
                    continue;
                }
                if goes_on(waiter, other, edge.reason) {
                    served.push((index, witness));
                } else if let Some(awaited) = waits[edge.to] {
                    graph.add_edge(NodeIndex::new(index), NodeIndex::new(awaited as usize), witness);
                }
            }
        }
    }
    served.sort_by_key(|&(_, witness)| Reverse(witness));
    let mut is_spread = vec![false; resources.len()];
    while let Some((index, witness)) = served.pop() {
        if !std::mem::replace(&mut is_spread[index], true) {
            resources[index].fate = Fate::Served(witness);
            let behind = graph.edges_directed(NodeIndex::new(index), Incoming);
            served.extend(
                behind.map(|edge| (petgraph::visit::EdgeRef::source(&edge).index(), witness.max(*edge.weight()))),
            );
        }
    }
}

/// A queue that grows is not being served. A queue that never empties is served only if a releaser is busy in every
/// dump.
fn could_be_served(scene: &Scene, resource: &Resource) -> bool {
    let waiter = &scene.cohorts[resource.waiters[0]];
    let releasers = || resource.edges.iter().map(|edge| &scene.cohorts[edge.to]);
    let is_busy = |dump: usize| releasers().any(|it| it.recent[dump] > 0 && it.oddness() > Oddness::InOwnLoop);
    let is_standing_queue = waiter.is_request() && waiter.is_sending && waiter.history.window.is_some();
    waiter.course.growth < Growth::Grows && (!is_standing_queue || (0..waiter.recent.len()).all(is_busy))
}

/// Whether another cohort's progress would show that the waiter is served, given the reason that ties the two.
fn could_serve(waiter: &Cohort, other: &Cohort, reason: Reason) -> bool {
    // If the scheduler has not run the sender at all, that outranks a guess at who receives from it.
    let is_left_waiting = waiter.is_sending && waiter.task.is_some() && waiter.probed(|probe| probe.is_still);
    match reason {
        // The waiter is itself in the loop that should answer it, so other goroutines in that loop belong to other
        // objects.
        Reason::OtherSide(peer) if peer.is_goroutine && waiter.role.is_in_helper => !peer.is_on(waiter.stack),
        Reason::Starter => false,
        _ if is_left_waiting => reason.witness() < Witness::Series,
        _ if reason.is_firm() => true,
        // A request that is waiting on channels would take the value, so its coming and going is for another reason.
        _ if other.is_request() && other.wait == Wait::Select && !other.role.is_calling() => false,
        _ => waiter.is_sending && (waiter.is_request() || !other.has_entry_of(waiter)),
    }
}

/// Whether `other` makes enough progress to release the waiter in time.
fn goes_on(waiter: &Cohort, other: &Cohort, reason: Reason) -> bool {
    // Each of a crowd of parents has children of its own, so a few busy children do not speak for all.
    let is_enough = !matches!(reason, Reason::Child | Reason::OtherSide(_))
        || waiter.is_sending
        || 2 * other.counts.peak() >= waiter.size();
    // An idle loop that sometimes takes work from another goroutine says nothing of this waiter.
    // Nor do other parents' children, where this waiter's own stay.
    let is_idle = match reason {
        Reason::Child => {
            other.course.stay == Stay::Stays
                && other.wait.is_receive()
                && other.history.stayed >= waiter.history.stayed
                && !other.stays.is_empty()
        }
        _ => other.oddness() == Oddness::InOwnLoop && other.history.window.is_some(),
    };
    let is_paced = other.role.has_rule(RuleKind::Paced) && matches!(reason, Reason::Child);
    let wakes = matches!(reason, Reason::Child | Reason::Reaches)
        && other.oddness() < Oddness::Blocked
        && other.probed(|it| it.is_still && it.is_timed());
    is_enough && (is_paced || wakes || (other.is_at_work() && !is_idle))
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
    let releasers = resource.edges.iter().map(|edge| &scene.cohorts[edge.to]);
    let strangers: Vec<&Cohort> = releasers.filter(|other| are_on_two_channels(waiter, other)).collect();
    // A stranger works on another object than the waiter does. So does a goroutine that waits for a stranger's lock.
    let is_stranger = |other: &Cohort| {
        let is_behind =
            |it: &&Cohort| other.wait.is_lock() && it.site().is_some_and(|site| other.frame_of(site).is_some());
        strangers.iter().any(|stranger| stranger.index == other.index || is_behind(stranger))
    };
    // A library's own idle goroutine ends that library's waits when the peer answers.
    let awaits_peer = waiter.role.is_calling()
        && resource
            .edges
            .iter()
            .any(|edge| scene.cohorts[edge.to].role.rest.is_some() && matches!(edge.reason, Reason::Reaches));
    resource.edges.retain(|edge| {
        let is_bystander = awaits_peer && matches!(edge.reason, Reason::Reaches);
        !is_bystander
            && !is_stranger(&scene.cohorts[edge.to])
            && is_stopped(&scene.cohorts[edge.to])
            && blocks(waiter, &scene.cohorts[edge.to], edge.reason, is_only_one)
    });
    let rank = |edge: &Edge| {
        let other = &scene.cohorts[edge.to];
        let evidence = match edge.reason {
            Reason::Proved(_) | Reason::Holds(..) | Reason::OtherSide(_) => 0,
            Reason::Child => 1,
            Reason::Further(_) | Reason::SameObject(_) | Reason::Reentry(_) | Reason::Ring | Reason::Serving => 2,
            Reason::Reaches => 3,
            Reason::Starter => 4,
            Reason::SameType(_) => 5,
            Reason::Nearby => 6,
        };
        // A waiter for a lock, or another goroutine of the waiter's own kind, is more often a victim than the cause.
        let is_peer = other.has_entry_of(waiter) && !matches!(edge.reason, Reason::Further(_));
        let is_victim = (waiters.contains(&edge.to), other.wait.is_lock(), is_peer || other.wait.is_lock());
        (evidence, Reverse(other.oddness()), is_victim)
    };
    resource.edges.sort_by_key(|edge| (rank(edge), Reverse(scene.cohorts[edge.to].size()), edge.to));
    let best = resource.edges.first().map(rank);
    resource.edges.retain(|edge| Some(rank(edge)) == best);
    resource.edges.dedup_by_key(|edge| edge.to);
    // Each stopped child, or holder of a slot, does block the waiter. Several goroutines that merely could wake it are
    // only candidates.
    let is_tied = |edge: &Edge| edge.reason.is_firm() && !matches!(edge.reason, Reason::Reaches);
    if resource.edges.len() == 1 || resource.edges.first().is_some_and(is_tied) {
        resource.fate = Fate::Blocked;
    }
}

/// Whether a cohort that has stopped is in a wait which could be holding the waiter up.
/// `is_only_one` says that nobody else could release the waiter.
fn blocks(waiter: &Cohort, other: &Cohort, reason: Reason, is_only_one: bool) -> bool {
    let is_awake = other.role.rest.is_none();
    let is_named_to_wait =
        (other.role.may_last && !waiter.is_sending) || other.role.is_named_to_rest || other.role.is_main;
    let is_in_call = other.role.is_in_library && !is_named_to_wait;
    // Senders pile up only while their receiver is away from its loop. Other waiters may have such a loop each.
    let is_missed = (waiter.is_sending || other.course.growth == Growth::Grows)
        && waiter.course.growth == Growth::Grows
        && other.role.is_in_helper
        && !is_named_to_wait
        && other.wait != Wait::Read;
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
    // A wait that is minutes older than the other cohort's cannot have been caused by that cohort.
    let came_later =
        waiter.history.minutes.saturating_sub(other.history.minutes) < AGED_MINUTES || other.wait.ends_by_itself();
    // `Close` may wait for a loop that looks idle, because that loop was never told to stop.
    let awaits_end =
        waiter.task == Some(Task::Shutdown) && !waiter.is_sending && (waiter.wait != Wait::Receive || is_only_one);
    let is_outgrown = other.course.growth == Growth::Grows && waiter.course.growth == Growth::None;
    match reason {
        Reason::Serving => true,
        // Goroutines that pile up while the waiters do not have been left behind, and hold nobody up.
        Reason::Child | Reason::SameType(_) if is_outgrown && waiter.wait != Wait::WaitGroup => false,
        Reason::Child if other.wait == Wait::WaitGroup => true,
        Reason::Child if waiter.wait == Wait::WaitGroup => waiter.task.is_some() || is_away,
        Reason::Child => (is_away && has_stayed) || (is_only_one && waiter.task.is_some()),
        _ if awaits_end => is_awake,
        // A sibling that is further on in its round, and only lingers there, has no slot that the waiter needs.
        Reason::Further(_) if waiter.task == Some(Task::Round) && other.course.stay < Stay::Few => false,
        Reason::Further(_) => came_later && has_stayed && (is_awake || other.role.has_rule(RuleKind::Paced)),
        Reason::Reaches if other.probed(Probe::is_unwakeable) => true,
        Reason::SameType(_) if waiter.is_sending && !other.is_sending && other.probed(Probe::is_unwakeable) => true,
        Reason::Reaches => is_away || (is_only_one && other.oddness() > Oddness::InOwnLoop),
        // An actor that sends to its own inbox is its own other side, and a callback may hold up its own library.
        _ if other.index == waiter.index => reason.is_firm() || waiter.task == Some(Task::Callback),
        _ => {
            let is_caller = waiter.purpose != Some(Purpose::Serves) && other.stack.shape != waiter.stack.shape;
            came_later && is_caller && is_away && other.course.stay == Stay::Stays
        }
    }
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
    let next = |resource: &Resource| waits[resource.edges.first().filter(|_| resource.fate == Fate::Blocked)?.to];
    let steps = resources.iter().zip(0..).filter_map(|(resource, index)| Some((index, next(resource)?)));
    let graph = DiGraph::<(), ()>::from_edges(steps);
    for members in kosaraju_scc(&graph).into_iter().filter(|it| it.len() > 1 || graph.contains_edge(it[0], it[0])) {
        // A select has other ways out, unless the evidence shows that it has no timer.
        let is_firm = |member: &NodeIndex| {
            let resource = &resources[member.index()];
            let (waiter, reason) = (&scene.cohorts[resource.waiters[0]], resource.edges[0].reason);
            // Idle goroutines may reach a channel too, and could still wake its waiter.
            let is_named = reason.is_proved() || waiter.probed(Probe::is_unwakeable);
            let is_exact = resource.kind == ResourceKind::Lock || is_named;
            reason.is_firm()
                && !waiter.is_timed()
                && (is_exact || (matches!(reason, Reason::Child) && waiter.wait != Wait::Select))
        };
        let cycle = if members.iter().all(is_firm) { Cycle::Firm } else { Cycle::Suggested };
        members.iter().for_each(|member| resources[member.index()].cycle = Some(cycle));
    }
}
