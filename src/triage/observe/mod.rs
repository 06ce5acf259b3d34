//! Works out whether each cohort stays or grows, and what it is in the middle of.

mod growth;
mod running;
mod staying;
mod task;
mod trend;
mod unattended;

pub use staying::is_outrun;
pub use task::{asks_for_input, is_answered_for_requests, is_connecting, siblings_at_rest};

use super::filter::Baseline;
use super::scene::Scene;

/// Fills in each cohort's `course`, `purpose` and `task`. Each step may use those before it.
pub fn observe(scene: &mut Scene, baseline: Option<&Baseline>) {
    for (index, rise) in growth::rising(scene) {
        scene.cohorts[index].course = rise;
    }
    for (index, loop_depth) in running::always_running(scene) {
        let course = &mut scene.cohorts[index].course;
        (course.always_runs, course.loop_depth) = (true, loop_depth);
    }
    for index in running::mostly_running(scene) {
        scene.cohorts[index].course.mostly_runs = true;
    }
    for (index, lost) in unattended::lost_clients(scene) {
        scene.cohorts[index].course.lost_clients = lost;
    }
    for index in [unattended::without_clients(scene), unattended::without_users(scene)].concat() {
        scene.cohorts[index].course.is_unattended = true;
    }
    let overview = staying::Overview::of(scene);
    for index in 0..scene.cohorts.len() {
        scene.cohorts[index].course = staying::course(scene, &scene.cohorts[index], &overview);
        scene.cohorts[index].purpose = task::purpose(scene, &scene.cohorts[index]);
    }
    for index in 0..scene.cohorts.len() {
        scene.cohorts[index].task = task::task(scene, &scene.cohorts[index], baseline);
    }
}
