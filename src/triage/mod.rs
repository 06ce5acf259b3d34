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
mod gather;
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
mod placement;
mod queue;
mod role;
mod scene;
mod signals;
mod sizes;
mod standing;
mod ties;
mod verdict;

use std::sync::Arc;

use foldhash::HashMap;

pub use channel::awaited_cases;
pub use cohort::Cohort;
pub use fact::{Answer, Fact, Facts, Witness};
pub use filter::{Filter, Hider};
pub use finding::{Crash, FaultKind, Finding, Undecided};
pub use gather::has_false_age;
pub use history::Basis;
pub use link::{Link, LockId, Tie};
pub use outcome::{Confidence, Lack, Outcome, Weight};
pub use pattern::Pattern;
pub use placement::{Placement, Tier};
pub use queue::Queue;
pub use role::{Origin, Rest, Roles};
pub use signals::Signal;
pub use verdict::{Verdict, can_rule_out};

use crate::model::code::{Code, Mutex};
use crate::model::{Frame, Stack, Wait};
use crate::series::{Bucket, Process};
use fold::Folder;
use graph::WaitGraph;
use scene::Scene;
use standing::Standing;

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

impl<'a> Triage<'a> {
    /// The lock that a cohort waits for, if nobody holds it and some path leaves it locked.
    pub fn unreleased_mutex(&self, waiter: &Cohort<'a>) -> Option<&'a Mutex> {
        waiter.mutex.filter(|_| self.facts[waiter.index].yes(Fact::NeverReleased))
    }

    pub fn cohorts_at(&self, bucket: usize) -> &[Cohort<'a>] {
        cohort::at_bucket(&self.cohorts, bucket)
    }
}

/// The stacks about which source could say more than the rule tables do.
pub fn unexplained<'a>(processes: &'a [Process], roles: &mut Roles) -> impl Iterator<Item = (&'a Stack, Wait)> {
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
    let lost_loops = lost_loops(&scene, filter, &mut facts);
    let graph = WaitGraph::new(&scene, &mut facts);
    let hiders: Vec<_> = scene.cohorts.iter().map(|cohort| filter.hider(cohort)).collect();
    let standings: Vec<_> = facts.iter().zip(&hiders).map(|(facts, &hider)| Standing::of(facts, hider)).collect();
    let (mut findings, mut undecided) =
        Folder { scene: &scene, facts: &facts, standings: &standings, graph: &graph }.fold();
    crash::add(&scene, &mut findings);

    let mut placements = placement::unreported(&scene, &facts, &hiders);
    placement::raise_reported(&mut placements, &scene, &findings, &undecided);
    undecided.retain(|undecided| matches!(placements[scene.cohorts[undecided.cohort].bucket].tier, Tier::Undecided));
    Triage {
        verdict: Verdict::of_process(process, !findings.is_empty(), !undecided.is_empty()),
        parked: placement::ranked_parked(&placements, &scene, &facts),
        raised: standing::raised(&standings, &facts),
        basis: scene.basis,
        cohorts: scene.cohorts,
        facts,
        findings,
        undecided,
        placements,
        lost_loops,
    }
}

/// The loops that the baseline has and these dumps lack, by the cohort that waits for each. Also adds that fact.
fn lost_loops(scene: &Scene, filter: &Filter, facts: &mut [Facts]) -> HashMap<usize, Arc<Frame>> {
    let lost = |cohort: &Cohort| Some((cohort.index, filter.baseline()?.lost_loop(scene, cohort)?));
    let loops: HashMap<_, _> = scene.cohorts.iter().filter_map(lost).collect();
    loops.keys().for_each(|&cohort| facts[cohort].set(Fact::KinGone, Witness::Series, true));
    loops
}
