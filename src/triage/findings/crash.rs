//! A crash: a panic, a fatal error, a fatal log call or a test timeout. SIGQUIT is none; it is only
//! a way to take a dump.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::types::{Confidence, Crash, FaultKind, Finding};
use crate::model::{Ending, Group, Snapshot, Tool, Wait};
use crate::triage::cohort::Cohort;
use crate::triage::graph::{Graph, Link, Reason};
use crate::triage::scene::Scene;

/// Puts the crash first. A finding about the same goroutines is merged into the crash.
pub fn add<'a>(scene: &Scene<'a>, graph: &Graph<'a>, findings: &mut Vec<Finding<'a>>) {
    let Some(mut crash) = find(scene, graph) else { return };
    let mut listed: HashSet<usize> = crash.members().collect();
    let overlaps = |finding: &Finding| finding.members().any(|member| listed.contains(&member));
    if let Some(position) = findings.iter().position(overlaps) {
        let found = findings.remove(position);
        crash.related.extend(found.members().filter(|&other| listed.insert(other)));
        if found.lead == crash.lead {
            (crash.ground, crash.candidates) = (found.ground, found.candidates);
        }
    }
    findings.insert(0, crash);
}

fn find<'a>(scene: &Scene<'a>, graph: &Graph<'a>) -> Option<Finding<'a>> {
    let dump = scene.process.run.snapshots.len() - 1;
    let snapshot = &scene.process.run.snapshots[dump];
    let Some(Ending::Crash(message)) = &snapshot.ending else { return None };
    let listed = || {
        let cohort_of = move |(number, group)| Some((group, scene.cohort_of(dump, number)?));
        snapshot.groups.iter().enumerate().filter_map(cohort_of)
    };
    let (_, failing) = listed().next()?;
    let crash = kind_of(message);
    let is_in_bubble = |group: &Group| group.state().ends_with("(durable)") || group.state().ends_with("(synctest)");
    // Tests that only wait for other tests count as idle, which leaves the tests that hold the run up.
    let is_hung = |(group, cohort): &(&Group, &Cohort)| {
        let is_blamed = crash == Crash::TestTimeout || (crash == Crash::AllBlocked && cohort.wait != Wait::Running);
        is_blamed && cohort.site().is_some() && (cohort.is_test() || is_in_bubble(group))
    };
    let mut hung: Vec<&Cohort> = listed().filter(is_hung).map(|(_, cohort)| cohort).collect();
    hung.sort_by_key(|test| (test.wait.ends_by_itself(), Reverse(test.history.minutes), test.index));
    hung.dedup_by_key(|test| test.index);
    let lead = hung.first().copied().unwrap_or(failing);
    let chain: Vec<Link> = match crash {
        Crash::MapRace => other_party(snapshot, failing, listed()).into_iter().collect(),
        Crash::TestTimeout | Crash::AllBlocked => graph.chain(lead.index),
        Crash::Other => Vec::new(),
    };
    let cause = chain.last().map(|link| link.awaited);
    // go-deadlock prints the two stacks that took a pair of locks in opposite orders, and nothing else.
    let accused = listed().filter(|_| snapshot.tool == Some(Tool::GoDeadlock)).map(|(_, cohort)| cohort);
    let others = hung.iter().copied().chain(accused).map(|it| it.index).chain(chain.iter().map(|link| link.awaited));
    Some(Finding {
        kind: FaultKind::Crash,
        confidence: Confidence::Certain,
        lead: lead.index,
        ground: None,
        crash: Some(crash),
        related: others.filter(|&other| other != lead.index && Some(other) != cause).collect(),
        cause,
        chain,
        candidates: Vec::new(),
        holds_up_work: true,
        is_in_baseline: false,
    })
}

/// Only the start of a message counts, since a program's own panic may quote any of these words.
fn kind_of(message: &str) -> Crash {
    let text = ["panic: ", "fatal error: "].iter().find_map(|opening| message.strip_prefix(opening)).unwrap_or(message);
    let starts_with_any = |openings: &[&str]| openings.iter().any(|opening| text.starts_with(opening));
    match () {
        () if text.starts_with("test timed out") => Crash::TestTimeout,
        () if starts_with_any(&["all goroutines are asleep", "deadlock: all goroutines", "deadlock: main bubble"]) => {
            Crash::AllBlocked
        }
        () if starts_with_any(&["concurrent map ", "small map with no empty slot"]) => Crash::MapRace,
        () => Crash::Other,
    }
}

/// The other side of a map race: a running goroutine in a method of the same object, or else of the same type.
fn other_party<'s, 'a: 's>(
    snapshot: &Snapshot,
    failing: &Cohort<'a>,
    listed: impl Iterator<Item = (&'a Group, &'s Cohort<'a>)>,
) -> Option<Link<'a>> {
    let first = snapshot.groups.first()?;
    let object = first.receivers(first.goroutines.iter().next()?).first();
    let owner = failing.owner()?;
    let candidates = listed.skip(1).filter(|(group, _)| group.wait == Wait::Running).filter_map(|(group, cohort)| {
        let uses = |object| group.goroutines.iter().any(|goroutine| group.receivers(goroutine).contains(object));
        let is_same_object = object.is_some_and(uses);
        let depth = cohort.stack.frames.iter().position(|frame| frame.symbol().owner() == owner);
        Some((is_same_object, depth.or(cohort.role.site.filter(|_| is_same_object))?, cohort))
    });
    let (is_same_object, depth, other) =
        candidates.max_by_key(|&(is_same_object, depth, _)| (is_same_object, Reverse(depth)))?;
    let frame = &other.stack.frames[depth];
    let reason = if is_same_object { Reason::SameObject(frame) } else { Reason::SameType(frame) };
    Some(Link { waiter: failing.index, awaited: other.index, reason })
}
