//! The overview of a report's processes.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::report::view::{Process, Report};
use crate::triage::Verdict;

/// A process's index, and in a word or two what is wrong with it. That is empty where nothing was found.
#[derive(Serialize)]
pub struct Member(pub usize, pub String);

/// Every process: those with findings, then those with undecided stacks, then the rest.
pub fn members(report: &Report) -> Vec<Member> {
    let mut processes: Vec<_> = report.processes.iter().enumerate().collect();
    processes.sort_by_key(|(_, process)| (!matches!(process.verdict, Verdict::Suspect), process.undecided.is_empty()));
    processes.into_iter().map(|(index, process)| Member(index, outcome(process))).collect()
}

fn outcome(process: &Process) -> String {
    let titles: BTreeSet<_> = process.findings.iter().map(|finding| finding.title).collect();
    let unexplained = (titles.is_empty() && matches!(process.verdict, Verdict::Suspect)).then_some("suspect");
    let undecided = (!process.undecided.is_empty()).then_some("undecided");
    titles.into_iter().chain(unexplained).chain(undecided).collect::<Vec<_>>().join(", ")
}
