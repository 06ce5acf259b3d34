//! Judges one process. It is pure, knows no files, and writes no English.
//!
//! 1. `cohort` gathers the goroutines of each stack.
//! 2. `observe` works out whether each cohort stays or grows, and what it is in the middle of.
//! 3. `graph` ties waiters to resources, and resources to the goroutines that can release them.
//! 4. `harm` grades each cohort.
//! 5. `findings` joins the cohorts behind one root.

mod cohort;
mod filter;
mod findings;
mod graph;
mod harm;
mod observe;
mod placement;
mod scene;
mod sizes;
mod verdict;

pub use cohort::{
    Basis, Cohort, Growth, LiveCase, Origin, Origins, Probe, Rest, Roles, Stay, Task, has_false_age, naming,
};
pub use filter::{Filter, Hider, Pattern};
pub use findings::{Confidence, Crash, FaultKind, Finding, Undecided};
pub use graph::{Fate, Graph, Link, Reason, Resource, ResourceKind};
pub use harm::{Assessment, Check, Ground, Lack, Level, Witness};
pub use placement::{Placement, Tier};
pub use sizes::{CANDIDATES, is_half_of};
pub use verdict::{Verdict, can_rule_out, is_nearly_spent, is_spaced_series, standing_backlog};

use crate::model::code::Code;
use crate::model::{Stack, Wait};
use crate::series::{Bucket, Process};
use scene::Scene;

pub struct Triage<'a> {
    pub verdict: Verdict,
    pub basis: Basis,
    /// In the order of their buckets.
    pub cohorts: Vec<Cohort<'a>>,
    pub graph: Graph<'a>,
    /// For each cohort, one for each [`Check`].
    pub assessments: Vec<[Assessment; 3]>,
    /// Most suspicious first.
    pub findings: Vec<Finding<'a>>,
    /// Most suspicious first.
    pub undecided: Vec<Undecided>,
    /// The buckets in [`Tier::Parked`], most suspicious first.
    pub parked: Vec<usize>,
    /// One for each bucket.
    pub placements: Vec<Placement<'a>>,
    pub has_baseline: bool,
    /// Requests stay at a stack that is in no finding, so a fault may hold up more of them than its finding shows.
    pub has_unexplained_requests: bool,
}

impl<'a> Triage<'a> {
    pub fn cohorts_at(&self, bucket: usize) -> &[Cohort<'a>] {
        cohort::at_bucket(&self.cohorts, bucket)
    }

    /// A stack that the baseline hides is still judged, since it can yet be found to grow.
    pub fn is_all_filtered_out(&self) -> bool {
        self.placements.iter().all(|placement| matches!(placement.tier, Tier::Hidden(it) if it != Hider::Baseline))
    }
}

/// The stacks about which the source could say more than the rule tables do.
pub fn unexplained<'a>(processes: &'a [Process], roles: &mut Roles) -> impl Iterator<Item = (&'a Stack, Wait)> {
    let buckets = processes.iter().flat_map(|process| &process.buckets);
    let is_unexplained = |bucket: &&Bucket| {
        let role = roles.of(&bucket.stack, bucket.wait, None);
        role.rest.is_none() || role.is_own()
    };
    buckets.filter(is_unexplained).map(|bucket| (&*bucket.stack, bucket.wait))
}

pub fn triage<'r: 'a, 'a>(process: &'a Process, code: &'a Code, roles: &mut Roles<'r>, filter: &Filter) -> Triage<'a> {
    let mut scene = Scene::new(process, code, roles);
    let baseline = filter.baseline.as_ref();
    observe::observe(&mut scene, baseline);
    let mut graph = Graph::new(&scene, baseline);
    let assessments = harm::assess(&scene, &graph);
    let is_suspect = |&cohort: &usize| assessments[cohort][Check::Hang as usize].level > Level::Quiet;
    graph.follow_deferred_calls(&scene, (0..assessments.len()).filter(is_suspect));

    let hiders: Vec<_> = scene.cohorts.iter().map(|cohort| filter.hider(cohort)).collect();
    let healthy = baseline.filter(|baseline| !baseline.is_part_of(process));
    let suspects = findings::Suspects {
        scene: &scene,
        graph: &graph,
        assessments: &assessments,
        hiders: &hiders,
        baseline: healthy,
    };
    let (mut findings, mut undecided) = suspects.into_findings();
    for finding in &mut findings {
        finding.is_in_baseline = baseline.is_some_and(|baseline| baseline.has(&scene.cohorts[finding.lead]));
    }
    let mut placements = placement::unreported(&scene, &assessments, &hiders, healthy);
    placement::raise_reported(&mut placements, &scene, &findings, &undecided);
    undecided.retain(|undecided| matches!(placements[scene.cohorts[undecided.cohort].bucket].tier, Tier::Undecided));
    let is_unexplained_request = |cohort: &Cohort| {
        let is_unexplained = matches!(placements[cohort.bucket].tier, Tier::Parked | Tier::Undecided);
        let is_request = (cohort.is_request() && !cohort.is_test()) || cohort.role.rests_in_request;
        is_unexplained && is_request && cohort.present() > 0
    };
    Triage {
        has_unexplained_requests: scene.cohorts.iter().any(is_unexplained_request),
        verdict: Verdict::of_process(process, !findings.is_empty(), !undecided.is_empty()),
        parked: placement::ranked_parked(&placements, &scene),
        has_baseline: baseline.is_some(),
        basis: scene.basis,
        cohorts: scene.cohorts,
        graph,
        assessments,
        findings,
        undecided,
        placements,
    }
}
