//! The wait graph. A cohort waits for one resource, and each resource has edges to the cohorts that could release it.
//!
//! `resources` tells the resources apart. `holders`, `peers` and `relatives` add edges, each from its own kind of
//! evidence. `holders` and `contention` work out what becomes of each lock, and `solve` of every other resource.

mod contention;
mod holders;
mod peers;
mod progress;
mod relatives;
mod resources;
mod solve;
mod types;

use foldhash::HashSet;
pub use types::*;

use super::filter::Baseline;
use super::scene::Scene;

pub struct Graph<'a> {
    pub resources: Vec<Resource<'a>>,
    /// For each cohort, the index of the resource that it waits for.
    waits: Vec<Option<u32>>,
    /// The cohorts that a cycle leads to. Other waiters for a resource on a cycle are only behind that cycle.
    on_cycle: HashSet<usize>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(scene: &Scene<'a>, baseline: Option<&Baseline>) -> Graph<'a> {
        let mut resources = resources::find(scene);
        let mut waits = vec![None; scene.cohorts.len()];
        for (resource, index) in resources.iter().zip(0..) {
            resource.waiters.iter().for_each(|&waiter| waits[waiter] = Some(index));
        }
        holders::add(scene, &mut resources);
        for resource in resources.iter_mut().filter(|resource| resource.kind.is_internal()) {
            peers::add(scene, resource);
            relatives::add(scene, resource, baseline);
        }
        solve::solve(scene, &mut resources, &waits);
        let on_cycle = resources.iter().filter(|it| it.cycle.is_some()).map(|it| it.edges[0].to).collect();
        Graph { resources, waits, on_cycle }
    }

    /// A goroutine that is busy or idle is no sign that its waiter is stuck. But once other evidence has made a suspect of
    /// the waiter, whoever is due to release it is holding it up, whatever that goroutine does.
    pub(super) fn follow_deferred_calls(&mut self, scene: &Scene<'a>, suspects: impl Iterator<Item = usize>) {
        let mut is_followed = vec![false; self.resources.len()];
        for suspect in suspects {
            let mut next = self.index_for(suspect);
            while let Some(index) = next.filter(|&index| !std::mem::replace(&mut is_followed[index], true)) {
                peers::name_releaser(scene, &mut self.resources[index]);
                next = self.link_from(self.resources[index].waiters[0]).and_then(|link| self.index_for(link.awaited));
            }
        }
    }

    pub fn is_on_cycle(&self, cohort: usize) -> bool {
        self.on_cycle.contains(&cohort)
    }

    pub fn index_for(&self, cohort: usize) -> Option<usize> {
        self.waits[cohort].map(|index| index as usize)
    }

    pub fn awaited_by(&self, cohort: usize) -> Option<&Resource<'a>> {
        Some(&self.resources[self.index_for(cohort)?])
    }

    pub fn lock_awaited_by(&self, cohort: usize) -> Option<&Resource<'a>> {
        self.awaited_by(cohort).filter(|resource| resource.kind == ResourceKind::Lock)
    }

    /// The step from a cohort to the cohort that holds it up.
    pub fn link_from(&self, waiter: usize) -> Option<Link<'a>> {
        Some(self.awaited_by(waiter)?.blocker_of(waiter)?.from(waiter))
    }

    /// The links that follow from a cohort. On a cycle they never end.
    pub fn links_from(&self, cohort: usize) -> impl Iterator<Item = Link<'a>> {
        std::iter::successors(self.link_from(cohort), |link| self.link_from(link.awaited))
    }

    /// The links from a cohort to the root that it waits for, or once round its cycle.
    pub fn chain(&self, cohort: usize) -> Vec<Link<'a>> {
        let mut seen = HashSet::default();
        self.links_from(cohort).take_while(|link| seen.insert(link.waiter)).collect()
    }
}
