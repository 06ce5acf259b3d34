//! Sorts the buckets of a process into findings, parked and idle. It is pure, and knows no files.

mod filter;
mod finding;
mod fold;
mod graph;
mod holder;
mod locks;
mod naming;
mod parked;
mod role;
mod scene;
mod signals;
mod stay;
mod ties;
mod trend;

pub use filter::{Filter, Hider};
pub use finding::{Confidence, Finding, Kind, Link, Signal, Tie};
pub use role::{Judge, Origin, Rest, Role};
pub use stay::{Basis, Stay};

use crate::model::Wait;
use crate::series::Process;
use finding::Suspect;
use graph::WaitGraph;
use scene::{Scene, Spot};

pub struct Triage<'a> {
    pub basis: Basis,
    /// Most suspicious first.
    pub findings: Vec<Finding>,
    /// The buckets in [`Tier::Parked`], most suspicious first.
    pub parked: Vec<usize>,
    /// One for each bucket.
    pub verdicts: Vec<Verdict<'a>>,
}

pub struct Verdict<'a> {
    pub tier: Tier<'a>,
    pub role: Role<'a>,
    pub stay: Stay,
    /// A signal fired on it, whether or not a filter then hid it.
    pub is_suspect: bool,
}

#[derive(Clone, Copy)]
pub enum Tier<'a> {
    Finding,
    Parked,
    Idle(Rest<'a>),
    /// Its goroutines come and go.
    Busy,
    Hidden(Hider),
}

pub fn triage<'r: 'a, 'a>(process: &'a Process, judge: &mut Judge<'r>, filter: &Filter) -> Triage<'a> {
    let scene = Scene::new(process, judge);
    let hiders: Vec<_> = scene.spots.iter().map(|spot| filter.hider(spot)).collect();
    let locks = locks::find(&scene);
    let graph =
        WaitGraph::new(scene.spots.len(), locks.iter().enumerate().flat_map(|(number, lock)| lock.links(number)));
    let mut suspects = signals::suspects(&scene, &locks, &graph);
    suspects.retain_mut(|suspect| holds_without_series(&scene, &graph, suspect));
    let mut is_suspect = vec![false; scene.spots.len()];
    suspects.iter().for_each(|suspect| is_suspect[suspect.bucket] = true);
    // A baseline says that a stack may rest, not that it may grow.
    suspects.retain(|suspect| {
        hiders[suspect.bucket].is_none_or(|hider| hider == Hider::Baseline && suspect.kind == Kind::Leak)
    });

    let mut findings = fold::fold(&scene, suspects, &locks, graph);
    if let Some(crash) = signals::crash::judge(&scene) {
        add_crash(&mut findings, crash);
    }
    let mut tiers: Vec<Tier> = scene
        .spots
        .iter()
        .zip(&hiders)
        .map(|(spot, hider)| hider.map_or_else(|| quiet_tier(&scene, spot), Tier::Hidden))
        .collect();
    for finding in &findings {
        finding
            .related
            .iter()
            .chain(&finding.cause)
            .chain([&finding.bucket])
            .for_each(|&bucket| tiers[bucket] = Tier::Finding);
    }
    let mut parked: Vec<usize> = (0..tiers.len()).filter(|&bucket| matches!(tiers[bucket], Tier::Parked)).collect();
    parked::rank(&scene, &mut parked);
    drop(locks);
    let verdict = |(spot, tier): (Spot<'a>, _)| Verdict {
        tier,
        role: spot.role,
        stay: spot.stay,
        is_suspect: is_suspect[spot.index],
    };
    Triage { basis: scene.basis, findings, parked, verdicts: scene.spots.into_iter().zip(tiers).map(verdict).collect() }
}

/// Two dumps, or several in one breath, show too little: a suspect loses a grade, or its place.
fn holds_without_series(scene: &Scene, graph: &WaitGraph, suspect: &mut Suspect) -> bool {
    let is_brief = scene.process.compared.len() == 2 || scene.process.is_brief();
    let stands_alone = scene.spots[suspect.bucket].stay.is_aged()
        || graph.is_deadlocked(suspect.bucket)
        || matches!(suspect.signal, Signal::NilChannel | Signal::ProvedLeak);
    if !is_brief || stands_alone {
        return true;
    }
    let was_likely = std::mem::replace(&mut suspect.confidence, Confidence::Possible) == Confidence::Likely;
    was_likely || suspect.signal == Signal::Leak || scene.spots[suspect.bucket].stay.last >= 100
}

/// The crash comes first, and takes over what was found about the goroutine that it names.
fn add_crash(findings: &mut Vec<Finding>, mut crash: Finding) {
    if let Some(position) = findings.iter().position(|finding| finding.bucket == crash.bucket) {
        let Finding { cause, chain, related, evidence, .. } = findings.remove(position);
        (crash.cause, crash.chain) = (cause, chain);
        crash.related.extend(related);
        crash.evidence.extend(evidence);
    }
    findings.insert(0, crash);
}

fn quiet_tier<'a>(scene: &Scene, spot: &Spot<'a>) -> Tier<'a> {
    let is_just_running = spot.stack.frames.is_empty()
        || (spot.wait == Wait::Running && scene.basis == Basis::Age && spot.role.work.is_none());
    match spot.role.rest {
        Some(rest) => Tier::Idle(rest),
        None if spot.stay.present > 0 && !is_just_running => Tier::Parked,
        None => Tier::Busy,
    }
}
