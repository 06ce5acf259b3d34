//! Puts each bucket in one tier.

use std::cmp::Reverse;

use super::cohort::Cohort;
use super::fact::{Fact, Facts};
use super::filter::Hider;
use super::finding::{Finding, Undecided};
use super::history::Basis;
use super::parked;
use super::role::Rest;
use super::scene::Scene;
use super::standing::Standing;
use crate::model::Wait;

#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub tier: Tier<'a>,
    /// The cohort that speaks for the bucket.
    pub cohort: usize,
    /// A signal was raised on it, whether or not a filter then hid it.
    pub is_suspect: bool,
}

#[derive(Clone, Copy)]
pub enum Tier<'a> {
    Finding,
    Undecided,
    Parked,
    Idle(Rest<'a>),
    /// Its goroutines come and go.
    Busy,
    Hidden(Hider),
}

/// Where each bucket belongs if it is no part of a finding or a doubt. `facts` and `hiders` go with the cohorts.
pub fn unreported<'a>(scene: &Scene<'a>, facts: &[Facts], hiders: &[Option<Hider>]) -> Vec<Placement<'a>> {
    let would_be_suspect = |cohort: &Cohort| Standing::of(&facts[cohort.index], None).is_suspect();
    let place = |bucket: usize| {
        let speaker = (scene.at_bucket(bucket))
            .max_by_key(|cohort| (cohort.wait != Wait::Running, cohort.present()))
            .expect("a bucket has a group");
        let cohort = speaker.index;
        let (tier, is_suspect) = match hiders[cohort] {
            Some(hider) => (Tier::Hidden(hider), scene.at_bucket(bucket).any(would_be_suspect)),
            None => (quiet_tier(scene, speaker, &facts[cohort]), false),
        };
        Placement { tier, cohort, is_suspect }
    };
    (0..scene.process.buckets.len()).map(place).collect()
}

/// A bucket that is part of both a finding and a doubt goes with the finding.
pub fn raise_reported(placements: &mut [Placement], scene: &Scene, findings: &[Finding], undecided: &[Undecided]) {
    let mut raise = |cohort: usize, tier| {
        placements[scene.cohorts[cohort].bucket] = Placement { tier, cohort, is_suspect: true };
    };
    for doubt in undecided {
        doubt.related.iter().chain([&doubt.cohort]).for_each(|&cohort| raise(cohort, Tier::Undecided));
    }
    for finding in findings {
        let cohorts = finding.related.iter().chain(&finding.cause).chain([&finding.lead]);
        cohorts.for_each(|&cohort| raise(cohort, Tier::Finding));
    }
}

/// The buckets in [`Tier::Parked`], most suspicious first.
pub fn ranked_parked(placements: &[Placement], scene: &Scene, facts: &[Facts]) -> Vec<usize> {
    let is_parked = |&bucket: &usize| matches!(placements[bucket].tier, Tier::Parked);
    let mut buckets: Vec<usize> = (0..placements.len()).filter(is_parked).collect();
    buckets.sort_by_cached_key(|&bucket| {
        let cohort = placements[bucket].cohort;
        Reverse(parked::suspicion(&scene.cohorts[cohort], &facts[cohort]))
    });
    buckets
}

fn quiet_tier<'a>(scene: &Scene, cohort: &Cohort<'a>, facts: &Facts) -> Tier<'a> {
    let has_stayed = match scene.basis {
        Basis::Ids => cohort.stays.iter().any(|stay| scene.process.is_throughout(stay)),
        Basis::Counts => cohort.counts.least() > 0,
        Basis::Age => cohort.wait != Wait::Running || cohort.role.work.is_some(),
    };
    let in_source = [(Fact::Serves, Rest::Serves), (Fact::AwaitsStop, Rest::AwaitsStop)];
    let in_source = in_source.into_iter().find(|&(fact, _)| facts.yes(fact)).map(|(_, rest)| rest);
    match cohort.role.rest.or(in_source) {
        Some(rest) => Tier::Idle(rest),
        None if has_stayed && !cohort.stack.frames.is_empty() => Tier::Parked,
        None => Tier::Busy,
    }
}
