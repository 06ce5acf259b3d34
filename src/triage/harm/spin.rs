//! Whether a cohort spins: the same goroutine is running in the same function in every dump.
//!
//! Busy workers look alike, but another goroutine sends them work.

use super::assessment::Ground::{self, *};
use super::assessment::Level::*;
use super::assessment::{Assessment, Witness};
use crate::model::Wait;
use crate::model::code::Direction;
use crate::model::live::activity::Motion;
use crate::triage::cohort::{Basis, Cohort, Course, Stay, reads_in_vain};
use crate::triage::observe::siblings_at_rest;
use crate::triage::scene::Scene;

pub fn assess<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Assessment {
    match cohort.course {
        Course { always_runs: true, .. } => of_runner(scene, cohort),
        Course { mostly_runs: true, .. } => {
            let Assessment { level, ground } = of_runner(scene, cohort);
            level.min(Doubt).because(ground)
        }
        _ => Quiet.because(NotApplicable),
    }
}

fn of_runner<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Assessment {
    // A goroutine that is running is caught at other lines of its own function too.
    let in_site = |other: &&Cohort| cohort.site().is_some_and(|site| other.frame_of(site).is_some());
    let kin = || scene.kin(cohort).filter(|other| !in_site(other));
    let motion = cohort.live.as_ref().and_then(|probe| probe.motion);
    // A goroutine that never blocks takes no turns with the others, so only a sender can be keeping it busy.
    // One with the same entry function is this very goroutine in another dump, or a fellow worker.
    let takes_turns =
        |other: &Cohort| motion != Some(Motion::Busy) && other.wait == Wait::Running && !other.has_entry_of(cohort);
    let may_feed = |other: &Cohort| other.is_sending || takes_turns(other);
    let is_fed = kin().any(|other| other.is_sending || (may_feed(other) && other.is_at_work()));
    let is_own_loop = !cohort.role.is_in_helper && cohort.role.is_own();
    let is_bare_loop = (is_own_loop || is_tight(scene, cohort)) && !cohort.role.is_main && cohort.present() <= 1;
    let has_resting_twin = || {
        let mut twins = cohort.site().into_iter().flat_map(|site| scene.in_function(site));
        twins.any(|twin| twin.wait == Wait::Select && twin.persists())
    };
    let is_awaiting = |parent: &Cohort| {
        parent.task.is_some()
            && parent.wait == Wait::Receive
            && parent.course.stay == Stay::Stays
            && cohort.present() == 1
    };
    // A stream waits for its client at times.
    let may_be_stream = cohort.role.may_last && motion != Some(Motion::Busy);
    // No client waits for a minute of computing.
    let in_request = if cohort.course.has_lasted { Likely } else { Possible }.because(AlwaysRuns);
    match () {
        () if cohort.is_stackless => Doubt.because(AlwaysRuns),
        // On a busy machine, a loop that spins can be seen twice in one system call, which looks like a wait.
        () if let Some(ground) = spent_input(scene, cohort) => {
            if motion == Some(Motion::Busy) { Likely } else { Possible }.because(ground)
        }
        // On a machine that is short of CPU, a goroutine that has been woken stays at the line of its wait.
        () if motion.is_none() && is_always_at_known_wait(cohort) => Doubt.because(AlwaysRuns),
        // A loop that spins may take a lock on its way round, so another wait alone does not clear it.
        () if motion == Some(Motion::Moved) && is_bare_loop && !is_fed => Doubt.because(AlwaysRuns),
        () if motion == Some(Motion::Moved) => Quiet.because(Served(Witness::Live)),
        () if cohort.is_request() && !may_be_stream && (scene.basis == Basis::Ids || !is_fed) => in_request,
        () if !is_fed && scene.parents_by_id(cohort).any(|it| is_awaiting(it) && it.is_request()) => in_request,
        () if !is_fed && scene.parents_by_id(cohort).any(is_awaiting) => Possible.because(AlwaysRuns),
        () if !is_fed && is_in_one_job(scene, cohort) => Possible.because(AlwaysRuns),
        () if is_in_pipeline(scene, cohort) => Quiet.because(Served(Witness::Source)),
        // The loop has a select, in which other goroutines idle, and this goroutine has never blocked there.
        () if is_bare_loop && !is_fed && motion == Some(Motion::Busy) && has_resting_twin() => {
            Likely.because(AlwaysRuns)
        }
        () if is_bare_loop && !is_fed => Possible.because(AlwaysRuns),
        () if kin()
            .any(|other| may_feed(other) && other.probed(|probe| probe.flow.is_some_and(|flow| flow.passed > 0))) =>
        {
            Quiet.because(Served(Witness::Live))
        }
        () => Doubt.because(AlwaysRuns),
    }
}

fn is_always_at_known_wait(runner: &Cohort) -> bool {
    runner.role.rest.is_some() && !runner.is_in_package("net") && !runner.recent.contains(&0)
}

/// What the running process shows a loop to ask for input, though no more can come.
fn spent_input(scene: &Scene, runner: &Cohort) -> Option<Ground> {
    let id = runner.history.members.first()?.goroutine.id;
    let mut recent = scene.process.recent().iter().filter_map(|&dump| scene.process.run.snapshots[dump].live.as_ref());
    let has_closed_channel = recent.any(|live| live.proof.receives_from_closed(id));
    has_closed_channel.then_some(ClosedChannel).or(reads_in_vain(scene.process, id).then_some(EmptyReads))
}

/// Whether a worker that runs must still be in its first job, since a channel serves its waiting receivers in turn.
/// Either its siblings have had no job throughout, or it has never joined their queue.
fn is_in_one_job<'a>(scene: &Scene<'a>, runner: &Cohort<'a>) -> bool {
    let has_never_waited = runner.probed(|probe| probe.motion == Some(Motion::Busy));
    let has_idled = |sibling: &Cohort| {
        let is_on_channel = sibling.wait.is_receive() || sibling.wait == Wait::Select;
        let has_had_no_job = sibling.history.window.is_some() && !sibling.history.has_departures;
        is_on_channel && (has_had_no_job || (has_never_waited && sibling.persists()))
    };
    scene.basis == Basis::Ids && siblings_at_rest(scene, runner).any(has_idled)
}

/// Whether every recent dump catches a goroutine running in the same innermost function. Real work goes through many.
fn is_tight<'a>(scene: &Scene<'a>, runner: &Cohort<'a>) -> bool {
    let Some(site) = runner.site() else { return false };
    let runs_there = |other: &&Cohort| {
        other.wait == Wait::Running && other.site().is_some_and(|it| it.function_key == site.function_key)
    };
    let runners = || scene.in_function(site).filter(runs_there);
    // A dump that lacks the goroutine's stack says nothing either way.
    let unknown = || scene.siblings(runner).filter(|other| other.is_stackless);
    (0..runner.recent.len()).all(|dump| runners().chain(unknown()).any(|other| other.recent[dump] > 0))
}

/// Whether the source shows that a running goroutine has just sent a value, or receives from senders that make
/// progress.
fn is_in_pipeline<'a>(scene: &Scene<'a>, runner: &Cohort<'a>) -> bool {
    let sends = |cohort: &Cohort<'a>| {
        cohort.line.into_iter().flat_map(|line| &line.cases).filter(|case| case.direction == Direction::Send)
    };
    let feeds_runner = |other: &Cohort<'a>| {
        let mut receivers = sends(other).flat_map(|case| case.peers.iter().flatten());
        other.is_at_work() && receivers.any(|peer| peer.is_on(runner.stack))
    };
    let mut near = runner.site().into_iter().flat_map(|site| scene.in_unit(site));
    (runner.line.is_some_and(|line| line.cases.len() == 1) && sends(runner).any(|case| case.peers.is_some()))
        || near.any(feeds_runner)
}
