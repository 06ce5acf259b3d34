//! Joins what the processes of one build have in common, so that a fleet's report says it once.

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::types::{BucketId, Fault, Finding, Process, Question, Undecided};
use crate::triage::{Confidence, FaultKind};
use crate::words;

/// A sentence names this many processes or stacks, and counts the rest.
const NAMED: usize = 5;

/// A finding or an undecided stack of one process.
struct Item<Key> {
    /// The same in the processes that have the same fault.
    key: Key,
    confidence: Confidence,
    /// Among equally sure ones, the process that names a cause and has most goroutines there is the one to show.
    weight: (bool, u64),
    stacks: Vec<BucketId>,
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
            let stacks = found.steps.iter().filter_map(|step| step.bucket).chain(found.related.iter().copied());
            Item { key: (kind, found.bucket.hash, cause), confidence, weight, stacks: stacks.collect() }
        };
        process.findings.iter().map(item).collect()
    };
    join(processes, items)
}

pub fn questions(processes: &[Process]) -> Vec<Question> {
    let items = |process: &Process| {
        let item = |it: &Undecided| {
            let weight = (false, process[it.bucket].last_count());
            Item { key: it.bucket.hash, confidence: Confidence::Possible, weight, stacks: it.related.clone() }
        };
        process.undecided.iter().map(item).collect()
    };
    let question = |Fault { process, finding, processes, spread, scope }| Question {
        process,
        undecided: finding,
        processes,
        spread,
        scope,
    };
    join(processes, items).into_iter().map(question).collect()
}

fn join<Key: Eq + Hash>(processes: &[Process], items: impl Fn(&Process) -> Vec<Item<Key>>) -> Vec<Fault> {
    let mut joined = IndexMap::new();
    let mut fleet_sizes = HashMap::<usize, usize>::default();
    for (number, process) in processes.iter().enumerate() {
        *fleet_sizes.entry(process.build).or_default() += 1;
        for (rank, Item { key, confidence, weight, stacks }) in items(process).into_iter().enumerate() {
            let grade = (confidence, Reverse(weight));
            let first = Fault { process: number, finding: rank, processes: Vec::new(), spread: None, scope: None };
            let (best, fault, all_stacks) = joined.entry((process.build, key)).or_insert((grade, first, Vec::new()));
            if grade < *best && fault.process != number {
                (*best, fault.process, fault.finding) = (grade, number, rank);
            }
            fault.processes.push(number);
            all_stacks.extend(stacks.into_iter().map(|id| (number, id)));
        }
    }
    joined.sort_by_key(|_, ((confidence, _), fault, _)| (*confidence, fault.finding, Reverse(fault.processes.len())));
    let with_spread = |(_, mut fault, stacks): (_, Fault, Vec<_>)| {
        // One process can have two findings at one stack.
        fault.processes.dedup();
        let spread = || spread(processes, &fault.processes, fleet_sizes[&processes[fault.process].build]);
        let spread = (processes.len() > 1).then(spread);
        let scope = spread.clone().map(|spread| spread + &differences(processes, &fault, &stacks));
        Fault { spread, scope, ..fault }
    };
    joined.into_values().map(with_spread).collect()
}

fn spread(processes: &[Process], having: &[usize], fleet_size: usize) -> String {
    let names = first_few(having.iter().map(|&index| processes[index].name.clone()));
    match fleet_size {
        1 => format!("In {names}."),
        _ => format!("In {} of {fleet_size} processes: {names}.", having.len()),
    }
}

/// The sentences that keep one process from being taken for all. Each of `stacks` comes with the index of its process.
fn differences(processes: &[Process], fault: &Fault, stacks: &[(usize, BucketId)]) -> String {
    if fault.processes.len() == 1 {
        return String::new();
    }
    let mut seen: HashSet<_> = stacks.iter().filter(|(of, _)| *of == fault.process).map(|(_, id)| id.hash).collect();
    let mut others: Vec<_> = stacks.iter().map(|&(of, id)| (&processes[of], &processes[of][id])).collect();
    others.sort_by_key(|(_, bucket)| Reverse(bucket.last_count()));
    others.retain(|(_, bucket)| bucket.last_count() > 0 && seen.insert(bucket.id.hash));
    let named = others.iter().map(|(process, bucket)| {
        let line = bucket.focus_frame().map_or(String::new(), |frame| format!(" at {}", frame.short_location()));
        format!("{}{line} ({} in {})", bucket.place(), words::counted(bucket.last_count(), "goroutine"), process.name)
    });
    let figures = format!(" The figures and stacks are those of {}.", processes[fault.process].name);
    match others.is_empty() {
        true => figures,
        false => format!("{figures} Other processes have more stacks in it: {}.", first_few(named)),
    }
}

fn first_few(names: impl ExactSizeIterator<Item = String>) -> String {
    let rest = (names.len() > NAMED).then(|| format!("{} more", names.len() - NAMED));
    words::list(&names.take(NAMED).chain(rest).collect::<Vec<_>>())
}
