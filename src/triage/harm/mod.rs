//! Grades each cohort: how likely it is to be hanging, leaking or spinning, and on what ground.

mod assessment;
mod endless;
mod hang;
mod leak;
mod meaning;
mod session;
mod spin;

pub use assessment::*;

use super::cohort::{Oddness, Stay};
use super::graph::{Graph, Link, Reason};
use super::scene::Scene;
use super::sizes::MANY;
use crate::rules::RuleKind;

/// For each cohort, one assessment for each [`Check`].
pub fn assess<'a>(scene: &Scene<'a>, graph: &Graph<'a>) -> Vec<[Assessment; 3]> {
    let hang = hang::HangCheck::new(scene, graph);
    let mut all: Vec<_> = (scene.cohorts.iter())
        .map(|cohort| [hang.assess(cohort), spin::assess(scene, cohort), leak::assess(scene, cohort)])
        .collect();
    for cohort in confirmed_by_each_other(scene, graph, &all) {
        let hang = &mut all[cohort][Check::Hang as usize];
        if hang.level < Level::Possible {
            *hang = Level::Possible.because(Ground::Tied);
        }
    }
    all
}

/// Two doubtful cohorts are a finding when one waits for the other: each alone could be healthy, but not the pair.
fn confirmed_by_each_other(scene: &Scene, graph: &Graph, all: &[[Assessment; 3]]) -> Vec<usize> {
    let stays = |cohort: usize| scene.cohorts[cohort].course.stay == Stay::Stays && scene.is_spaced_series();
    let is_doubted = |cohort: usize| all[cohort][Check::Hang as usize].level >= Level::Doubt;
    let is_confirmed = |link: &Link| {
        let waiter = &scene.cohorts[link.waiter];
        let awaits_end = waiter.is_joining() && link.reason.is_firm();
        let is_mutual = graph.awaited_by(link.waiter).is_some_and(|resource| resource.cycle.is_some());
        // A child whose download moves is in the same read in every dump too.
        let awaited = &scene.cohorts[link.awaited];
        let is_download = matches!(link.reason, Reason::Child) && awaited.role.has_rule(RuleKind::Transfer);
        let may_move = is_download && !awaited.probed(|probe| probe.is_still) && !awaited.is_aged();
        let is_pair = is_doubted(link.awaited) && !may_move && (is_doubted(link.waiter) || awaits_end || is_mutual);
        // Requests that are all in one wait, and time out there, are as stuck as any that stay.
        // A few in a plain select may be long polls.
        let is_telling = waiter.present() >= MANY || waiter.oddness() == Oddness::Blocked;
        is_pair && (stays(link.waiter) || (waiter.course.stay == Stay::Churns && is_telling)) && stays(link.awaited)
    };
    let links = (0..all.len()).filter_map(|cohort| graph.link_from(cohort)).filter(is_confirmed);
    links.flat_map(|link| [link.awaited, link.waiter]).collect()
}
