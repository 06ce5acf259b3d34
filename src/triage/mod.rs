//! Judges one process. It is pure, knows no files, and writes no English.
//!
//! Goroutines are gathered into `cohort`s, `observe` and `graph` work out the facts about each, the
//! `signals` turn facts into outcomes, and `fold` makes findings of those.

mod baseline;
mod channel;
mod cohort;
mod crash;
mod fact;
mod filter;
mod finding;
mod fold;
mod graph;
mod history;
mod holder;
mod link;
mod locks;
pub mod naming;
mod observe;
mod outcome;
mod parked;
mod pattern;
mod queue;
mod role;
mod scene;
mod signals;
mod sizes;
mod ties;
mod verdict;

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;

pub use channel::awaited_cases;
pub use cohort::{Cohort, has_false_age};
pub use fact::{Answer, Fact, Facts, Witness};
pub use filter::{Filter, Hider};
pub use finding::{Charge, Crash, FaultKind, Finding, Undecided};
pub use history::{Basis, Window};
pub use link::{Link, LockId, Tie};
pub use outcome::{Confidence, Lack, Outcome, Weight};
pub use pattern::Pattern;
pub use queue::Queue;
pub use role::{Origin, Rest, Role, Roles};
pub use signals::Signal;
pub use verdict::{Verdict, can_rule_out};

use crate::model::code::Code;
use crate::model::{Frame, Stack, Wait};
use crate::series::{Bucket, Process};
use fold::{Folder, Standing};
use graph::WaitGraph;
use scene::Scene;

pub struct Triage<'a> {
    pub verdict: Verdict,
    pub basis: Basis,
    /// In the order of their buckets.
    pub cohorts: Vec<Cohort<'a>>,
    /// One for each cohort.
    pub facts: Vec<Facts>,
    /// Most suspicious first.
    pub findings: Vec<Finding<'a>>,
    /// Most suspicious first.
    pub undecided: Vec<Undecided>,
    /// The buckets in [`Tier::Parked`], most suspicious first.
    pub parked: Vec<usize>,
    /// One for each bucket.
    pub placements: Vec<Placement<'a>>,
    /// The signals that fired on some cohort, or could not tell.
    pub raised: Vec<Signal>,
    /// For the cohorts with [`Fact::KinGone`], where that loop waited.
    pub lost_loops: HashMap<usize, Arc<Frame>>,
}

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

impl<'a> Triage<'a> {
    pub fn cohorts_at(&self, bucket: usize) -> &[Cohort<'a>] {
        cohort::at_bucket(&self.cohorts, bucket)
    }
}

/// The stacks about which source could say more than the rule tables do.
pub fn unexplained<'a>(
    processes: &'a [Process],
    roles: &mut Roles,
) -> impl Iterator<Item = (&'a Stack, crate::model::Wait)> {
    let buckets = processes.iter().flat_map(|process| &process.buckets);
    let is_unexplained = |bucket: &&Bucket| {
        let role = roles.of(&bucket.stack, bucket.wait, None);
        role.rest.is_none() || role.is_own()
    };
    buckets.filter(is_unexplained).map(|bucket| (&*bucket.stack, bucket.wait))
}

pub fn triage<'r: 'a, 'a>(process: &'a Process, code: &'a Code, roles: &mut Roles<'r>, filter: &Filter) -> Triage<'a> {
    let scene = Scene::new(process, code, roles);
    let mut facts = observe::observe(&scene);
    let lost = |cohort: &Cohort| Some((cohort.index, filter.baseline()?.lost_loop(&scene, cohort)?));
    let lost_loops: HashMap<_, _> = scene.cohorts.iter().filter_map(lost).collect();
    lost_loops.keys().for_each(|&cohort| facts[cohort].set(Fact::KinGone, Witness::Series, true));
    let graph = WaitGraph::new(&scene, &mut facts);
    let hiders: Vec<_> = scene.cohorts.iter().map(|cohort| filter.hider(cohort)).collect();
    let standings: Vec<_> = facts.iter().zip(&hiders).map(|(facts, &hider)| standing(facts, hider)).collect();
    let (mut findings, mut undecided) =
        Folder { scene: &scene, facts: &facts, standings: &standings, graph: &graph }.fold();
    crash::add(&scene, &mut findings);

    let place = |bucket: usize| {
        let cohorts = || scene.at_bucket(bucket);
        let cohort = cohorts()
            .max_by_key(|cohort| (cohort.wait != Wait::Running, cohort.present()))
            .expect("a bucket has a group");
        let hider = hiders[cohort.index];
        let is_suspect = hider.is_some()
            && cohorts().any(|cohort| !matches!(standing(&facts[cohort.index], None), Standing::Unsuspected));
        Placement {
            tier: hider.map_or_else(|| quiet_tier(&scene, cohort, &facts[cohort.index]), Tier::Hidden),
            cohort: cohort.index,
            is_suspect,
        }
    };
    let mut placements: Vec<Placement> = (0..process.buckets.len()).map(place).collect();
    let in_findings =
        findings.iter().flat_map(|finding| finding.related.iter().chain(&finding.cause).chain([&finding.lead]));
    let in_doubt = undecided.iter().flat_map(|undecided| undecided.related.iter().chain([&undecided.cohort]));
    for (&cohort, tier) in
        in_doubt.map(|cohort| (cohort, Tier::Undecided)).chain(in_findings.map(|cohort| (cohort, Tier::Finding)))
    {
        placements[scene.cohorts[cohort].bucket] = Placement { tier, cohort, is_suspect: true };
    }
    undecided.retain(|undecided| matches!(placements[scene.cohorts[undecided.cohort].bucket].tier, Tier::Undecided));
    let mut parked: Vec<usize> =
        (0..placements.len()).filter(|&bucket| matches!(placements[bucket].tier, Tier::Parked)).collect();
    parked.sort_by_cached_key(|&bucket| {
        let cohort = placements[bucket].cohort;
        Reverse(parked::suspicion(&scene.cohorts[cohort], &facts[cohort]))
    });
    let suspects = || standings.iter().zip(&facts).filter(|(standing, _)| !matches!(standing, Standing::Unsuspected));
    let is_raised = |signal: &Signal| {
        suspects().any(|(_, facts)| matches!(signal.judge(facts), Some(Outcome::Fired(..) | Outcome::CannotTell(_))))
    };
    let raised = Signal::ALL.into_iter().filter(is_raised).collect();
    let verdict = Verdict::of_process(process, !findings.is_empty(), !undecided.is_empty());
    Triage {
        verdict,
        basis: scene.basis,
        cohorts: scene.cohorts,
        facts,
        findings,
        undecided,
        parked,
        placements,
        raised,
        lost_loops,
    }
}

/// The signal that fired and is nearest to a cause speaks for a cohort or, failing that, one that cannot tell.
fn standing(facts: &Facts, hider: Option<Hider>) -> Standing {
    // A baseline says that a stack may rest, not that it may grow.
    let is_heard = |signal: &Signal| {
        hider.is_none_or(|hider| hider == Hider::Baseline && *signal >= Signal::Leak && facts.yes(Fact::Rises))
    };
    let (mut charge, mut doubt): (Option<Charge>, _) = (None, None);
    for signal in Signal::ALL.into_iter().filter(is_heard) {
        match (signal.judge(facts), &mut charge) {
            (Some(Outcome::Fired(weight, _)), Some(first)) => first.weight = first.weight.min(weight),
            (Some(Outcome::Fired(weight, because)), None) => charge = Some(Charge { signal, weight, because }),
            (Some(Outcome::CannotTell(lack)), _) => doubt = doubt.or(Some(Standing::Undecided(signal, lack))),
            _ => {}
        }
    }
    charge.map(Standing::Charged).or(doubt).unwrap_or(Standing::Unsuspected)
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
