//! Puts each bucket in one tier.

use std::cmp::Reverse;

use super::cohort::{Basis, Cohort, Oddness, Purpose, Rest};
use super::filter::{Baseline, Hider};
use super::findings::{Finding, Undecided};
use super::harm::{self, Assessment, Level};
use super::scene::Scene;
use crate::model::Wait;

#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub tier: Tier<'a>,
    /// The cohort that the report describes, where the bucket has several.
    pub cohort: usize,
    /// The bucket looks stuck or growing, whether or not a filter then hid it.
    pub is_suspect: bool,
}

#[derive(Clone, Copy)]
pub enum Tier<'a> {
    Finding,
    Undecided,
    Parked,
    Idle(Rest<'a>),
    /// The goroutines come and go.
    Busy,
    Hidden(Hider),
}

/// Where each bucket belongs if it is no part of a finding or a doubt. `assessments` and `hiders` have an entry for
/// each cohort.
pub fn unreported<'a>(
    scene: &Scene<'a>,
    assessments: &[[Assessment; 3]],
    hiders: &[Option<Hider>],
    baseline: Option<&Baseline>,
) -> Vec<Placement<'a>> {
    let is_suspect = |cohort: &Cohort| harm::gravest(&assessments[cohort.index]).1.level > Level::Quiet;
    let place = |bucket: usize| {
        let speaker = (scene.at_bucket(bucket))
            .max_by_key(|cohort| (cohort.wait != Wait::Running, cohort.present()))
            .expect("a bucket has a group");
        let is_excused = baseline.is_some_and(|baseline| baseline.excuses(speaker));
        let hider = hiders[speaker.index].or(is_excused.then_some(Hider::Baseline));
        let tier = hider.map_or_else(|| quiet_tier(scene, speaker), Tier::Hidden);
        Placement { tier, cohort: speaker.index, is_suspect: scene.at_bucket(bucket).any(is_suspect) }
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
        // The lead comes last, so that it speaks for its bucket.
        finding.members().chain([finding.lead]).for_each(|cohort| raise(cohort, Tier::Finding));
    }
}

/// The buckets in [`Tier::Parked`]. Odd waits come before ordinary ones, and the program's own code before libraries'.
pub fn ranked_parked(placements: &[Placement], scene: &Scene) -> Vec<usize> {
    let is_parked = |&bucket: &usize| matches!(placements[bucket].tier, Tier::Parked);
    let mut buckets: Vec<usize> = (0..placements.len()).filter(is_parked).collect();
    buckets.sort_by_cached_key(|&bucket| {
        let cohort = &scene.cohorts[placements[bucket].cohort];
        let is_named_to_wait = cohort.role.is_named_to_rest || cohort.role.may_last;
        // A select and a sleep are how loops idle. A plain receive is as often a wait for one thing.
        let awaits_one_thing = !matches!(cohort.wait, Wait::Select | Wait::Sleep | Wait::Read);
        Reverse((
            cohort.oddness() == Oddness::Blocked,
            cohort.task.is_some() && !cohort.role.may_last,
            cohort.role.is_own(),
            !is_named_to_wait,
            scene.starters(cohort).are_gone(),
            awaits_one_thing,
            cohort.size(),
        ))
    });
    buckets
}

fn quiet_tier<'a>(scene: &Scene, cohort: &Cohort<'a>) -> Tier<'a> {
    let has_stayed = match scene.basis {
        Basis::Ids => {
            let has_settled = !cohort.history.has_departures && cohort.stays.iter().any(|stay| stay.length() > 1);
            has_settled || scene.has_one_throughout(cohort)
        }
        Basis::Counts => cohort.counts.least() > 0,
        Basis::Age => cohort.wait != Wait::Running || cohort.role.work.is_some(),
    };
    match (cohort.role.rest, cohort.purpose) {
        _ if cohort.is_stackless => Tier::Busy,
        (Some(rest), _) if !(cohort.role.rests_in_request && has_stayed) => Tier::Idle(rest),
        (None, Some(Purpose::Serves)) => Tier::Idle(Rest::Serves),
        (None, Some(Purpose::AwaitsStop)) => Tier::Idle(Rest::AwaitsStop),
        _ if has_stayed && !cohort.stack.frames.is_empty() => Tier::Parked,
        _ => Tier::Busy,
    }
}
