//! Adds the edges to the other side of a channel, WaitGroup or Cond, where the running process or the source names it.

use std::collections::BTreeMap;

use super::types::{Edge, Fate, Reason, Resource, Witness};
use crate::model::code::{Case, Direction, Part, Peer};
use crate::model::live::proof::{Release, Wakers};
use crate::triage::cohort::{Cohort, awaited};
use crate::triage::scene::{SEARCH_LIMIT, Scene};

pub fn add<'a>(scene: &Scene<'a>, resource: &mut Resource<'a>) {
    let waiter = &scene.cohorts[resource.waiters[0]];
    if let Some((edges, is_complete)) = by_source(scene, waiter) {
        resource.edges.extend(edges);
        resource.is_complete_by = is_complete.then_some(Witness::Source);
    }
    // To reach a channel is not to use it: a gauge only takes its length.
    let is_deserted = resource.is_complete_by.is_some() && resource.edges.is_empty();
    if let Some(ids) = wakers(waiter).filter(|ids| !is_deserted || ids.is_empty()) {
        let others = ids.into_iter().take(SEARCH_LIMIT).filter_map(|id| scene.cohort_with(id));
        // Waiters on one resource cannot release each other.
        let others = others.filter(|other| !resource.waiters.contains(&other.index));
        let edges: Vec<_> = others.map(|other| Edge { to: other.index, reason: Reason::Reaches }).collect();
        resource.edges.retain(|known| edges.iter().any(|edge| edge.to == known.to));
        resource.edges.extend(edges);
        resource.is_complete_by = Some(Witness::Live);
    }
    resource.edges.extend(by_deferred_calls(scene, resource));
}

/// Makes a cohort that is due to release the resource its blocker, unless other evidence has named another.
pub fn name_releaser<'a>(scene: &Scene<'a>, resource: &mut Resource<'a>) {
    let is_possible = |edge: &Edge| match resource.fate {
        Fate::Unknown | Fate::Served(_) => scene.cohorts[edge.to].persists(),
        Fate::Blocked => resource.edges[0].to == edge.to,
        Fate::Abandoned(_) => false,
    };
    let rank = |it: &Cohort| (it.history.window.is_some(), it.oddness(), it.size());
    let edges = by_deferred_calls(scene, resource).into_iter().filter(is_possible);
    if let Some(edge) = edges.max_by_key(|edge| rank(&scene.cohorts[edge.to])) {
        (resource.edges, resource.fate) = (vec![edge], Fate::Blocked);
    }
}

fn by_deferred_calls<'a>(scene: &Scene<'a>, resource: &Resource) -> Vec<Edge<'a>> {
    let Some(probe) = &scene.cohorts[resource.waiters[0]].live else { return Vec::new() };
    let mut counts = BTreeMap::<(usize, Release), u32>::new();
    for &(id, release) in &probe.releasers {
        let Some(other) = scene.cohort_with(id) else { continue };
        // In a tree of goroutines, parents and children wait at one line, each for an object of its own.
        let is_on_own_object =
            || scene.process.live().is_some_and(|live| awaited(live, id).first() != probe.object.as_ref());
        if !(resource.waiters.contains(&other.index) && is_on_own_object()) {
            *counts.entry((other.index, release)).or_default() += 1;
        }
    }
    counts.into_iter().map(|((to, release), count)| Edge { to, reason: Reason::Due(release, count) }).collect()
}

/// The ids of all the goroutines that can reach what a cohort waits on, if the running process lists them.
pub fn wakers(waiter: &Cohort) -> Option<Vec<u64>> {
    let all = waiter.live.as_ref().map(|probe| &probe.wakers).filter(|wakers| !wakers.is_empty())?;
    let ids = |wakers: &&Wakers| match wakers {
        Wakers::Nobody => Some(Vec::new()),
        Wakers::Stuck(ids) | Wakers::Goroutines(ids) => Some(ids.clone()),
        Wakers::Timer | Wakers::Anyone => None,
    };
    Some(all.iter().map(ids).collect::<Option<Vec<_>>>()?.concat())
}

/// The edges that the source gives, and whether no other goroutine can come. `None` unless the source shows every use
/// of each awaited channel.
fn by_source<'a>(scene: &Scene<'a>, waiter: &Cohort<'a>) -> Option<(Vec<Edge<'a>>, bool)> {
    waiter.awaited_cases().next()?;
    let (mut edges, mut can_come) = (Vec::new(), !scene.shows_everyone());
    for case in waiter.awaited_cases() {
        for peer in case.peers.as_ref()? {
            let near = scene.all_in_unit(&peer.at).filter(|other| peer.is_on(other.stack));
            // A waiter is its own other side only in a loop, as when an actor sends to its own inbox.
            let others = near.filter(|other| other.index != waiter.index || is_own_server(waiter, case, peer));
            edges.extend(
                others.take(SEARCH_LIMIT).map(|other| Edge { to: other.index, reason: Reason::OtherSide(peer) }),
            );
            can_come |= can_still_come(scene, waiter, case, peer);
        }
    }
    Some((edges, !can_come))
}

fn is_own_server(waiter: &Cohort, case: &Case, peer: &Peer) -> bool {
    let is_one_select = waiter.cases().iter().any(|other| other.name == case.name && other.direction != case.direction);
    case.direction == Direction::Send && peer.part == Part::Intake && !is_one_select
}

/// Whether a goroutine that is not in the peer's function now could yet get there.
fn can_still_come<'a>(scene: &Scene<'a>, waiter: &Cohort<'a>, case: &Case, peer: &'a Peer) -> bool {
    let symbol = peer.at.symbol();
    if peer.is_goroutine && peer.part == Part::Intake {
        return false;
    }
    // A goroutine that is elsewhere in the same code may still get to the channel, as it does to a deferred `close`.
    let is_on_its_way = |other: &Cohort| {
        let is_in_function = other.stack.frames.iter().any(|frame| frame.symbol().name == symbol.name);
        other.index != waiter.index && (is_in_function || (!case.is_local && other.role.work.is_none()))
    };
    let is_callable = !peer.is_goroutine && (!case.is_local || symbol.is_closure);
    // Any call may start another goroutine for one send or receive on a lasting channel.
    let is_on_demand = !case.is_local && !peer.is_close && peer.part == Part::Step;
    is_callable || is_on_demand || scene.of_owner(symbol.owner()).any(is_on_its_way)
}
