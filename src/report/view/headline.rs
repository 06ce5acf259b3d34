//! The first line of a report, which is all that some readers see.

use std::collections::BTreeMap;

use super::process::census;
use super::types::Report;
use crate::triage::Verdict;
use crate::words::{self, counted};

pub fn headline(report: &Report) -> String {
    let outage = match report.outages.as_slice() {
        [] => String::new(),
        [only] => format!("Outage: {only}; "),
        several => format!("Outage: {} targets stopped giving dumps or restarted; ", several.len()),
    };
    let unjudged = match report.unjudged.as_slice() {
        [] => String::new(),
        [only] => format!("; {only} could not be judged"),
        several => format!("; {} could not be judged", counted(several.len(), "input")),
    };
    let undecided = match report.questions.len() {
        0 => String::new(),
        1 => "; 1 stack needs a look".to_owned(),
        stacks => format!("; {} need a look", counted(stacks, "stack")),
    };
    let dumps = counted(report.processes.iter().map(|process| process.snapshots.len()).sum::<usize>(), "dump");
    let found = found(report);
    match report.processes.as_slice() {
        [only] => format!("{outage}{found} in {dumps}{undecided}{unjudged} · {}", census(only)),
        all => format!("{outage}{found} in {dumps} of {}{undecided}{unjudged}", counted(all.len(), "process")),
    }
}

fn found(report: &Report) -> String {
    let mut titles = BTreeMap::<_, usize>::new();
    for fault in &report.faults {
        let (_, finding) = report.finding(fault);
        *titles.entry((finding.kind, finding.title)).or_default() += 1;
    }
    // The first word of a title is its noun: "2 tests timed out".
    let count = |((_, title), count): ((_, &str), usize)| match title.split_once(' ') {
        Some((noun, rest)) => format!("{} {rest}", counted(count, noun)),
        None => counted(count, title),
    };
    match report.verdict {
        Verdict::Suspect if titles.is_empty() => "no finding".to_owned(),
        Verdict::Suspect => words::list(&titles.into_iter().map(count).collect::<Vec<_>>()),
        Verdict::Inconclusive if report.questions.is_empty() => "Inconclusive: no finding".to_owned(),
        Verdict::Inconclusive => "No certain fault".to_owned(),
        Verdict::Clear => "No hang or leak found".to_owned(),
    }
}
