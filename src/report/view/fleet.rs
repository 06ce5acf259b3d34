//! Joins what the processes of one build have in common, so that a fleet's report says it once.

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::types::{Fault, Finding, Process, Question};
use crate::triage::Confidence;
use crate::words;

const PROCESSES_NAMED: usize = 5;

pub fn faults(processes: &[Process]) -> Vec<Fault> {
    let keys = |process: &Process| {
        // Triage ranks by harm as well as by confidence, so no finding may rank above those before it.
        let mut grade = Confidence::Certain;
        let graded = |found: &Finding| {
            grade = grade.max(found.confidence);
            ((found.kind, found.bucket.hash), grade)
        };
        process.findings.iter().map(graded).collect()
    };
    join(processes, keys)
}

pub fn questions(processes: &[Process]) -> Vec<Question> {
    let keys = |process: &Process| process.undecided.iter().map(|undecided| (undecided.bucket.hash, ())).collect();
    let question =
        |Fault { process, finding, processes, spread }| Question { process, undecided: finding, processes, spread };
    join(processes, keys).into_iter().map(question).collect()
}

/// `items` gives the key and the grade of each item of a process. The process with the lowest grade is the one to show.
fn join<Key: Eq + Hash, Grade: Ord + Copy>(
    processes: &[Process],
    items: impl Fn(&Process) -> Vec<(Key, Grade)>,
) -> Vec<Fault> {
    let mut joined = IndexMap::<_, (Grade, Fault)>::new();
    let mut fleet_sizes = HashMap::<usize, usize>::default();
    for (number, process) in processes.iter().enumerate() {
        *fleet_sizes.entry(process.build).or_default() += 1;
        for (rank, (key, grade)) in items(process).into_iter().enumerate() {
            let first = Fault { process: number, finding: rank, processes: Vec::new(), spread: None };
            let (best, fault) = joined.entry((process.build, key)).or_insert((grade, first));
            if grade < *best {
                (*best, fault.process, fault.finding) = (grade, number, rank);
            }
            fault.processes.push(number);
        }
    }
    joined.sort_by_key(|_, (grade, fault)| (*grade, fault.finding, Reverse(fault.processes.len())));
    let with_spread = |(_, mut fault): (Grade, Fault)| {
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
