//! A crash: a panic, a fatal error, a fatal log call or a test timeout. SIGQUIT is none; it is only
//! a way to take a dump.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::cohort::Cohort;
use super::finding::{Crash, FaultKind, Finding};
use super::link::{Link, Tie};
use super::outcome::Confidence;
use super::scene::Scene;
use crate::model::{Ending, Group, Snapshot, Wait};

/// Puts the crash first. It takes over what was found about the goroutine that it names.
pub fn add<'a>(scene: &Scene<'a>, findings: &mut Vec<Finding<'a>>) {
    let Some(mut crash) = find(scene) else { return };
    let names_lead = |finding: &Finding| finding.lead == crash.lead || finding.related.contains(&crash.lead);
    if let Some(position) = findings.iter().position(names_lead) {
        let found = findings.remove(position);
        let others =
            found.related.iter().chain([&found.lead]).chain(&found.cause).filter(|&&other| other != crash.lead);
        let mut listed: HashSet<usize> = crash.related.iter().copied().collect();
        crash.related.extend(others.filter(|&&other| listed.insert(other)));
        if found.lead == crash.lead {
            crash = Finding {
                kind: crash.kind,
                confidence: crash.confidence,
                crash: crash.crash,
                related: crash.related,
                ..found
            };
        }
    }
    findings.insert(0, crash);
}

fn find<'a>(scene: &Scene<'a>) -> Option<Finding<'a>> {
    let dump = scene.process.run.snapshots.len() - 1;
    let snapshot = &scene.process.run.snapshots[dump];
    let Some(Ending::Crash(message)) = &snapshot.ending else { return None };
    let listed = || {
        let cohort_of = move |(number, group)| Some((group, scene.cohort_of(dump, number)?));
        snapshot.groups.iter().enumerate().filter_map(cohort_of)
    };
    let (_, failing) = listed().next()?;
    let crash = match () {
        () if message.contains("test timed out") => Crash::TestTimeout,
        () if message.contains("all goroutines are asleep") || message.contains("deadlock: ") => Crash::AllBlocked,
        () if message.contains("concurrent map") => Crash::MapRace,
        () => Crash::Other,
    };
    let is_in_bubble = |group: &Group| group.state().ends_with("(durable)") || group.state().ends_with("(synctest)");
    // The tests that only wait for other tests are idle, which leaves those that hold the run up.
    let is_hung = |(group, cohort): &(&Group, &Cohort)| {
        let is_test =
            cohort.role.work.is_some() && cohort.stack.frames.iter().any(|frame| frame.symbol().package == "testing");
        let is_blamed = crash == Crash::TestTimeout || (crash == Crash::AllBlocked && cohort.wait != Wait::Running);
        is_blamed && cohort.site().is_some() && (is_test || is_in_bubble(group))
    };
    let mut hung: Vec<&Cohort> = listed().filter(is_hung).map(|(_, cohort)| cohort).collect();
    hung.sort_by_key(|test| (test.wait.ends_by_itself(), Reverse(test.history.minutes), test.index));
    hung.dedup_by_key(|test| test.index);
    let lead = hung.first().copied().unwrap_or(failing);
    let chain: Vec<Link> =
        other_party(snapshot, failing, listed()).filter(|_| crash == Crash::MapRace).into_iter().collect();
    Some(Finding {
        kind: FaultKind::Crash,
        confidence: Confidence::Certain,
        lead: lead.index,
        charge: None,
        crash: Some(crash),
        lock: None,
        cause: chain.first().map(|link| link.awaited),
        chain,
        candidates: Vec::new(),
        related: hung.iter().skip(1).map(|test| test.index).collect(),
        waiting: 1,
        held_up: 1,
    })
}

/// The goroutine that was at work on the same object as the one that noticed a race.
fn other_party<'s, 'a: 's>(
    snapshot: &Snapshot,
    failing: &Cohort<'a>,
    listed: impl Iterator<Item = (&'a Group, &'s Cohort<'a>)>,
) -> Option<Link<'a>> {
    let first = snapshot.groups.first()?;
    let object = first.receivers(first.goroutines.first()?).first();
    let owner = failing.owner()?;
    let candidates = listed.skip(1).filter(|(group, _)| group.wait == Wait::Running).filter_map(|(group, cohort)| {
        let uses = |object| group.goroutines.iter().any(|goroutine| group.receivers(goroutine).contains(object));
        let is_same_object = object.is_some_and(uses);
        let depth = cohort.stack.frames.iter().position(|frame| frame.symbol().owner() == owner);
        Some((is_same_object, depth.or(cohort.role.site.filter(|_| is_same_object))?, cohort))
    });
    let (is_same_object, depth, other) =
        candidates.max_by_key(|&(is_same_object, depth, _)| (is_same_object, Reverse(depth)))?;
    let tie = Tie::OtherParty { frame: &other.stack.frames[depth], is_same_object };
    Some(Link { waiter: failing.index, awaited: other.index, tie, lock: None })
}
