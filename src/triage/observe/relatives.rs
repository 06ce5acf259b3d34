//! Facts about a cohort's starters, children and kin.

use foldhash::HashSet;

use crate::model::{Frame, Wait};
use crate::rules::RuleKind;
use crate::triage::cohort::{Cohort, Oddness};
use crate::triage::fact::Fact::*;
use crate::triage::fact::{Facts, Witness};
use crate::triage::history::Basis;
use crate::triage::naming;
use crate::triage::scene::{RELATIVES, Scene, unit};
use crate::triage::sizes::SEVERAL;

/// A slot is taken within this many calls of the work that needs it.
const CALLERS: usize = 4;

pub fn observe<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>, facts: &mut Facts) {
    starters(scene, cohort, facts);
    // Most of a program waits in ways that no signal asks further about.
    let is_of_interest = cohort.oddness() == Oddness::Blocked || matches!(cohort.wait, Wait::WaitGroup | Wait::Running);
    if is_of_interest || cohort.role.work.is_some() {
        relatives(scene, cohort, facts);
    }
}

fn starters(scene: &Scene, cohort: &Cohort, facts: &mut Facts) {
    let starters: HashSet<(u64, bool)> = scene.starters(cohort).collect();
    if starters.is_empty() {
        return;
    }
    let alive = starters.iter().filter(|(_, is_alive)| *is_alive).count();
    let gone = starters.len() - alive;
    facts.set(StarterGone, Witness::Runtime, alive == 0);
    facts.set(Stranded, Witness::Runtime, alive > gone && gone as u64 >= SEVERAL && facts.yes(Stays));
}

fn relatives<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>, facts: &mut Facts) {
    facts.set(PassedBy, Witness::Series, is_passed_by(scene, cohort));

    facts.set(QueueDrains, Witness::Series, has_draining_queue(scene, cohort));

    // Nearly every goroutine descends from `main`, `init` or another package's launcher, so those make no family.
    let is_family = |creator: &&Frame| {
        !matches!(creator.symbol().name, "main" | "init")
            && cohort.site().is_some_and(|site| unit(site) == unit(creator))
    };
    let creator = cohort.stack.non_standard_creator().filter(is_family);
    let of_creator = creator.into_iter().flat_map(|creator| scene.of_owner(creator.symbol().owner()).take(RELATIVES));
    // A goroutine that is running is caught at other lines of its own function too.
    let is_itself = |other: &&Cohort| {
        let is_in_site = cohort.site().is_some_and(|site| other.frame_of(site).is_some());
        other.index == cohort.index || (cohort.wait == Wait::Running && is_in_site)
    };
    let mut kin = scene.kin(cohort).chain(of_creator).filter(|other| !is_itself(other));
    facts.set(KinAtWork, Witness::Series, kin.any(Cohort::is_at_work));
    facts.set(KinSends, Witness::Series, scene.kin(cohort).any(Cohort::is_sending));

    let parents = scene.parents(cohort);
    let is_request =
        |parent: &&Cohort| parent.role.work.is_some() && !parent.role.may_last && parent.history.window.is_some();
    let awaits_end = |parent: &&Cohort| {
        let is_supervisor = parent.site().is_none_or(|site| naming::is_resting(&site.symbol()));
        parent.wait == Wait::WaitGroup
            && parent.persists()
            && !is_supervisor
            && (!parent.role.is_main || parent.has_started(cohort))
    };
    facts.set(ServesWork, Witness::Series, parents.iter().any(is_request));
    facts.set(StarterWaits, Witness::Series, parents.iter().any(awaits_end));

    if cohort.waits_for_others() {
        let children = || scene.children(cohort).filter(|child| child.own_entry().is_some());
        let is_busy = |child: &&Cohort| child.is_at_work() || child.role.has_rule(RuleKind::Paced);
        let busy: u64 = children().filter(is_busy).map(|child| child.present().max(1)).sum();
        let retrying: u64 = children().filter(|child| child.is_retrying()).map(Cohort::present).sum();
        facts.set(ChildrenAtWork, Witness::Series, busy > 0 && 2 * busy >= facts.size && retrying < facts.size);
    }
    if cohort.wait == Wait::WaitGroup {
        facts.set(HasWorkers, Witness::Series, has_workers(scene, cohort));
    }
}

/// Slots that are all in use are as many in every dump. A count that varies is other traffic, and
/// without ids it does not explain why this one holds.
fn is_passed_by<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    let Some(site) = cohort.site() else { return false };
    let others = || scene.in_function(site).take(RELATIVES).filter(|other| other.bucket != cohort.bucket);
    let total = |position: usize| others().map(|other| other.recent[position]).sum::<u64>();
    let is_full = || (1..cohort.recent.len()).all(|position| total(position) == total(0));
    others().any(Cohort::is_at_work) && (scene.basis != Basis::Counts || is_full())
}

/// Those that have a pool's slots are as many in every dump, however fast its queue is served.
fn has_draining_queue<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    let drains = |other: &Cohort| {
        let shrinks = |pair: &[u64]| pair[0] >= pair[1] + cohort.size().max(SEVERAL);
        other.waits_for_others() && other.recent.len() > 1 && other.recent.windows(2).all(shrinks)
    };
    let shared = cohort.stack.non_standard_frames().filter(|frame| frame.symbol().name != "ServeHTTP");
    scene.basis == Basis::Counts
        && shared.take(CALLERS).any(|frame| scene.in_function(frame).take(RELATIVES).any(drains))
}

fn has_workers<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Option<bool> {
    let site = cohort.site()?.symbol();
    // `go func() { wg.Wait(); close(done) }()` waits for goroutines that its parent started.
    let waits_for_siblings =
        site.is_closure && (scene.siblings(cohort).next().is_some() || cohort.stack.creator.is_none());
    if waits_for_siblings || scene.children(cohort).chain(scene.kin(cohort)).next().is_some() {
        return Some(true);
    }
    // Without parent ids, workers of another type cannot be told from strangers.
    let is_traceable = scene.starters(cohort).next().is_some() || !site.receiver.is_empty();
    (is_traceable && scene.process.is_whole()).then_some(false)
}
