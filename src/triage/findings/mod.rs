//! Joins the cohorts that one fault stops into one finding, and ranks the findings.

mod crash;
mod fold;
mod types;

pub use types::*;

use super::filter::Hider;
use super::graph::Graph;
use super::harm::Assessment;
use super::scene::Scene;

/// `assessments` and `hiders` have an entry for each cohort. Both results have the most suspicious first.
pub fn find<'a>(
    scene: &Scene<'a>,
    graph: &Graph<'a>,
    assessments: &[[Assessment; 3]],
    hiders: &[Option<Hider>],
) -> (Vec<Finding<'a>>, Vec<Undecided>) {
    let (mut findings, undecided) = fold::Suspects { scene, graph, assessments, hiders }.into_findings();
    crash::add(scene, graph, &mut findings);
    (findings, undecided)
}
