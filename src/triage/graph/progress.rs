//! Finds the resources that are served: a goroutine that can release them gets work done.

use std::cmp::Reverse;

use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};

use super::peers::wakers;
use super::types::{Edge, Fate, Reason, Resource, Witness};
use crate::model::Wait;
use crate::rules::RuleKind;
use crate::triage::cohort::{Basis, Cohort, Growth, Oddness, Probe, Stay, Task};
use crate::triage::scene::{SEARCH_LIMIT, Scene};
use crate::triage::sizes::is_half_of;

/// The waiters of a served resource serve their own waiters in turn. `waits` gives the resource of each cohort.
pub fn spread(scene: &Scene, resources: &mut [Resource], waits: &[Option<u32>]) {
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
                // The source and a shared type both point to every object of that type.
                let is_elsewhere = matches!(edge.reason, Reason::OtherSide(_) | Reason::SameType(_))
                    && scene.is_on_other_object(other, waiter);
                if is_elsewhere || (!edge.reason.is_firm() && is_client(other)) {
                    continue;
                }
                if goes_on(scene, waiter, other, edge.reason) {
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

/// A queue that grows, or that nothing can wake, is not being served. A queue that never empties is served only if a
/// releaser is busy in every dump.
fn could_be_served(scene: &Scene, resource: &Resource) -> bool {
    let waiter = &scene.cohorts[resource.waiters[0]];
    let releasers = || resource.edges.iter().map(|edge| &scene.cohorts[edge.to]);
    let is_busy = |dump: usize| releasers().any(|it| it.recent[dump] > 0 && it.oddness() > Oddness::InOwnLoop);
    let is_standing_queue = waiter.is_request() && waiter.is_sending && waiter.history.window.is_some();
    let is_dead = waiter.probed(Probe::is_unwakeable);
    !is_dead && waiter.course.growth < Growth::Grows && (!is_standing_queue || (0..waiter.recent.len()).all(is_busy))
}

/// Whether another cohort's progress would show that the waiter is served, given the reason that ties the two.
fn could_serve(waiter: &Cohort, other: &Cohort, reason: Reason) -> bool {
    // If the scheduler has not run the sender at all, or the request that started it stays too, that outranks a guess
    // at who receives from it.
    let stays_with_request = waiter.task == Some(Task::Errand) && !waiter.history.members.is_empty();
    let is_left_waiting =
        waiter.is_sending && waiter.task.is_some() && (stays_with_request || waiter.probed(|probe| probe.is_still));
    let is_caller = || other.is_request() || (other.role.is_in_helper && other.owner() == waiter.owner());
    match reason {
        // The waiter is itself in the loop that should answer it, so other goroutines in that loop belong to other
        // objects.
        Reason::OtherSide(peer) if peer.is_goroutine && waiter.role.is_in_helper => !peer.is_on(waiter.stack),
        // A goroutine that is due to release the waiter may be busy for ever without doing so.
        Reason::Starter | Reason::Due(..) => false,
        // A caller that is waiting on channels would take the value, so its coming and going is for another reason.
        _ if waiter.is_sending && other.wait == Wait::Select && !other.role.is_calling() && is_caller() => false,
        _ if is_left_waiting => reason.witness() < Witness::Series,
        _ if reason.is_firm() => true,
        _ => waiter.is_sending && (waiter.is_request() || !other.has_entry_of(waiter)),
    }
}

/// Whether `other` makes enough progress to release the waiter in time.
fn goes_on(scene: &Scene, waiter: &Cohort, other: &Cohort, reason: Reason) -> bool {
    // Each of a crowd of parents has children of its own, so a few busy children do not speak for all.
    let is_enough = !matches!(reason, Reason::Child | Reason::OtherSide(_))
        || waiter.is_sending
        || is_half_of(other.counts.peak(), waiter.size());
    // An idle loop that sometimes takes work from another goroutine says nothing of this waiter.
    // A child that stays in a receive, or in any wait for a minute, is idle, even if other parents' children pass
    // through its stack.
    let is_idle = match reason {
        Reason::Child => {
            other.course.stay == Stay::Stays
                && (other.wait.is_receive() || other.course.has_lasted && !other.wait.ends_by_itself())
                && other.history.stayed >= waiter.history.stayed
                && !other.stays.is_empty()
        }
        Reason::Reaches if are_wakers_still(scene, waiter, other) => true,
        _ => other.oddness() == Oddness::InOwnLoop && other.history.window.is_some(),
    };
    let is_paced = other.role.has_rule(RuleKind::Paced) && matches!(reason, Reason::Child | Reason::Upload);
    let wakes = matches!(reason, Reason::Child | Reason::Reaches)
        && other.oddness() < Oddness::Blocked
        && other.probed(Probe::is_due);
    is_enough && (is_paced || wakes || (other.is_at_work() && !is_idle))
}

/// Whether the very goroutines of `other` that can wake the waiter have not run. Others may pass through their stack.
fn are_wakers_still(scene: &Scene, waiter: &Cohort, other: &Cohort) -> bool {
    let members = &other.history.members;
    let is_still = |id: u64| {
        members.binary_search_by_key(&id, |stay| stay.goroutine.id).is_ok_and(|at| members[at].has_woken == Some(false))
    };
    let is_in_other = |&id: &u64| scene.cohort_with(id).is_some_and(|cohort| cohort.index == other.index);
    wakers(waiter).into_iter().flatten().take(SEARCH_LIMIT).filter(is_in_other).all(is_still)
}
