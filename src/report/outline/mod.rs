//! The wording and the choice of detail that the forms for people share.

mod excerpt;
mod exhibit;
pub mod explain;
mod graph;
mod lists;
mod stack;

use std::cmp::Reverse;
use std::ops::Index;

use foldhash::HashSet;

pub use excerpt::Row;
pub use exhibit::Exhibit;
pub use graph::Arrow;
pub use lists::{more, size};
pub use stack::{ShownTier, traceback};

use super::view::{Bucket, BucketId, Fault, Finding, Process, Question, Report, Undecided};

impl Index<BucketId> for Process {
    type Output = Bucket;

    fn index(&self, id: BucketId) -> &Bucket {
        &self.buckets[id.index]
    }
}

impl Report {
    pub fn privacy(&self) -> &'static str {
        if self.redacted { "Arguments, label values and local paths are left out." } else { "Not redacted." }
    }

    /// One line for each process, which names its dumps, their order and its build.
    pub fn groupings(&self) -> impl Iterator<Item = String> {
        self.processes.iter().zip(1..).map(|(process, number)| match self.processes.len() {
            1 => format!("Read: {}", process.provenance()),
            _ => format!("Read as process {number}: {}", process.provenance()),
        })
    }

    pub fn finding(&self, fault: &Fault) -> (&Process, &Finding) {
        let process = &self.processes[fault.process];
        (process, &process.findings[fault.finding])
    }

    pub fn undecided(&self, question: &Question) -> (&Process, &Undecided) {
        let process = &self.processes[question.process];
        (process, &process.undecided[question.undecided])
    }

    /// The processes whose lists are worth showing: one for each build, with a finding if any has one.
    pub fn featured(&self) -> Vec<&Process> {
        let mut builds = HashSet::default();
        let suspects =
            self.faults.iter().map(|fault| fault.process).chain(self.questions.iter().map(|question| question.process));
        let with_findings = suspects.map(|index| &self.processes[index]);
        let mut others: Vec<&Process> = self.processes.iter().collect();
        others.sort_by_key(|process| Reverse(process.snapshots.len()));
        with_findings.chain(others).filter(|process| builds.insert(process.build)).collect()
    }
}
