//! Joins what the processes of one build have in common, so that a fleet's report says it once.

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::types::{Fault, Finding, Process, Question, Undecided};
use crate::triage::{Confidence, FaultKind};
use crate::words;

const PROCESSES_NAMED: usize = 5;

/// A finding or an undecided stack of one process.
struct Item<Key> {
    /// The same in the processes that have the same fault.
    key: Key,
    confidence: Confidence,
    /// Among equally sure ones, the process that names a cause and has most goroutines there is the one to show.
    weight: (bool, u64),
}

pub fn faults(processes: &[Process]) -> Vec<Fault> {
    let place = |process: &Process, found: &Finding| (process.build, found.bucket.hash);
    let cause = |process: &Process, found: &Finding| Some(process[found.cause?].focus_frame()?.function.clone());
    // One stack can be stuck for different reasons. Where a process shows no reason, it goes with the first that does.
    let findings = processes.iter().flat_map(|process| process.findings.iter().map(move |found| (process, found)));
    let causes = findings.rev().filter_map(|(process, found)| Some((place(process, found), cause(process, found)?)));
    let first_causes: HashMap<_, _> = causes.collect();
    let items = |process: &Process| {
        // Triage ranks by harm as well as by confidence, so no finding may rank above those before it.
        let mut confidence = Confidence::Certain;
        let item = |found: &Finding| {
            confidence = confidence.max(found.confidence);
            let kind = if found.kind == FaultKind::Deadlock { FaultKind::Hang } else { found.kind };
            let cause = cause(process, found).or_else(|| first_causes.get(&place(process, found)).cloned());
            let weight = (found.cause.is_some(), process[found.bucket].last_count());
            Item { key: (kind, found.bucket.hash, cause), confidence, weight }
        };
        process.findings.iter().map(item).collect()
    };
    join(processes, items)
}

pub fn questions(processes: &[Process]) -> Vec<Question> {
    let items = |process: &Process| {
        let item = |&Undecided { bucket, .. }: &Undecided| {
            let weight = (false, process[bucket].last_count());
            Item { key: bucket.hash, confidence: Confidence::Possible, weight }
        };
        process.undecided.iter().map(item).collect()
    };
    let question =
        |Fault { process, finding, processes, spread }| Question { process, undecided: finding, processes, spread };
    join(processes, items).into_iter().map(question).collect()
}

fn join<Key: Eq + Hash>(processes: &[Process], items: impl Fn(&Process) -> Vec<Item<Key>>) -> Vec<Fault> {
    let mut joined = IndexMap::new();
    let mut fleet_sizes = HashMap::<usize, usize>::default();
    for (number, process) in processes.iter().enumerate() {
        *fleet_sizes.entry(process.build).or_default() += 1;
        for (rank, Item { key, confidence, weight }) in items(process).into_iter().enumerate() {
            let grade = (confidence, Reverse(weight));
            let first = Fault { process: number, finding: rank, processes: Vec::new(), spread: None };
            let (best, fault) = joined.entry((process.build, key)).or_insert((grade, first));
            if grade < *best && fault.process != number {
                (*best, fault.process, fault.finding) = (grade, number, rank);
            }
            fault.processes.push(number);
        }
    }
    joined.sort_by_key(|_, ((confidence, _), fault)| (*confidence, fault.finding, Reverse(fault.processes.len())));
    let with_spread = |(_, mut fault): (_, Fault)| {
        // One process can have two findings at one stack.
        fault.processes.dedup();
        let spread = || spread(processes, &fault.processes, fleet_sizes[&processes[fault.process].build]);
        Fault { spread: (processes.len() > 1).then(spread), ..fault }
    };
    joined.into_values().map(with_spread).collect()
}

fn spread(processes: &[Process], having: &[usize], fleet_size: usize) -> String {
    let mut names: Vec<String> =
        having.iter().take(PROCESSES_NAMED).map(|&index| processes[index].name.clone()).collect();
    names.extend((having.len() > PROCESSES_NAMED).then(|| format!("{} more", having.len() - PROCESSES_NAMED)));
    match fleet_size {
        1 => format!("In {}.", words::list(&names)),
        _ => format!("In {} of {fleet_size} processes: {}.", having.len(), words::list(&names)),
    }
}
