//! Finds the goroutines that are running in every dump.

use foldhash::{HashMap, HashSet};

use crate::model::Wait;
use crate::series::StayEnd;
use crate::triage::cohort::Cohort;
use crate::triage::fact::Fact::*;
use crate::triage::fact::{Facts, Witness};
use crate::triage::history::Basis;
use crate::triage::scene::Scene;
use crate::triage::sizes::SERIES;

/// A running goroutine is at another line each time, so its cohorts are joined by their function.
pub fn observe(scene: &Scene, facts: &mut [Facts]) {
    let recent = &scene.process.compared[scene.process.compared.len().saturating_sub(SERIES)..];
    if recent.len() < SERIES {
        return;
    }
    let mut by_function = HashMap::<u64, Vec<&Cohort>>::default();
    let is_running = |cohort: &&Cohort| cohort.wait == Wait::Running && cohort.recent.iter().any(|&count| count > 0);
    for cohort in scene.cohorts.iter().filter(is_running).filter(|cohort| cohort.role.rest.is_none()) {
        let functions: HashSet<u64> = cohort.stack.non_standard_frames().map(|frame| frame.function_key).collect();
        functions.into_iter().for_each(|function| by_function.entry(function).or_default().push(cohort));
    }
    for cohorts in by_function.values() {
        let Some(lead) = cohorts.iter().max_by_key(|cohort| cohort.present()) else { continue };
        let total = |position: usize| cohorts.iter().map(|cohort| cohort.recent[position]).sum::<u64>();
        let always_runs = match scene.basis {
            Basis::Ids => one_runs_throughout(scene, cohorts, recent),
            _ => total(0) > 0 && (1..SERIES).all(|position| total(position) == total(0)),
        };
        if always_runs {
            let facts = &mut facts[lead.index];
            facts.set(AlwaysRuns, Witness::Series, true);
            facts.set(BareLoop, Witness::Runtime, total(0) == 1 && cohorts.iter().all(|cohort| is_bare_loop(cohort)));
        }
    }
}

fn one_runs_throughout(scene: &Scene, cohorts: &[&Cohort], dumps: &[usize]) -> bool {
    let stays = || cohorts.iter().flat_map(|cohort| &cohort.stays);
    let mut sightings = HashMap::<u64, usize>::default();
    for stay in stays() {
        let is_within = |dump: &&usize| (stay.first..=stay.last).contains(&(**dump as u32));
        *sightings.entry(stay.seat.id).or_default() += dumps.iter().filter(is_within).count();
    }
    // A kept-alive connection's goroutine starts a new helper for each request that it serves.
    let newcomers = scene.process.stays.all.iter().filter(|stay| stay.born as usize > dumps[0]);
    sightings.retain(|_, seen| *seen == dumps.len());
    if !sightings.is_empty() {
        newcomers.for_each(|stay| _ = sightings.remove(&scene.process.goroutine(stay).1.parent));
    }
    stays().any(|stay| stay.end == StayEnd::Open && sightings.contains_key(&stay.seat.id))
}

fn is_bare_loop(cohort: &Cohort) -> bool {
    !cohort.role.is_in_helper && cohort.role.is_own()
}
