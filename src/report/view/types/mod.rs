//! The content of a report. Every form shows this and nothing else, and JSON is this serialised.
//!
//! All text in it is already redacted and free of control characters.

mod bucket;
mod comparison;
mod explanation;
mod finding;
mod process;
mod source;

use schemars::JsonSchema;
use serde::Serialize;

pub use bucket::*;
pub use comparison::*;
pub use explanation::*;
pub use finding::*;
pub use process::*;
pub use source::*;

use crate::triage::Verdict;

/// A gdiff report.
#[derive(Serialize, JsonSchema)]
pub struct Report {
    /// The version of this format. Fields may be added without changing it.
    pub schema: u32,
    /// The version of gdiff.
    pub version: &'static str,
    pub verdict: Verdict,
    pub headline: String,
    /// False under `--unredacted`.
    pub redacted: bool,
    /// Doubts about the input, and how much the filters hid.
    pub notes: Vec<String>,
    /// Programs that stopped answering or restarted while gdiff took their dumps.
    pub outages: Vec<String>,
    /// Targets and files that should have given dumps and did not.
    pub unjudged: Vec<String>,
    /// Each distinct finding once, most suspicious first.
    pub faults: Vec<Fault>,
    /// Each distinct undecided stack once, most suspicious first.
    pub questions: Vec<Question>,
    /// What was looked for and not seen. Null unless the verdict is clear.
    pub ruled_out: Option<String>,
    /// With no finding: what these dumps cannot show, and how to get it.
    pub next_steps: Vec<String>,
    /// What differs from the baseline, or between two builds of one program. Null when there are not two to compare.
    pub comparison: Option<Comparison>,
    /// One for each `--explain`.
    pub explanations: Vec<Explanation>,
    /// In the order in which the input first shows them.
    pub processes: Vec<Process>,
}

/// One finding, and the processes of its build that have it.
#[derive(Serialize, JsonSchema)]
pub struct Fault {
    /// The index of the process that shows it best.
    pub process: usize,
    /// Its index in that process's findings.
    pub finding: usize,
    /// The indexes of all the processes that have it.
    pub processes: Vec<usize>,
    /// Such as "In 3 of 40 processes: a, b and c." Null when the report is of one process.
    pub spread: Option<String>,
    /// `spread`, whose figures are shown, and the stacks that only the other processes have.
    #[serde(skip)]
    pub scope: Option<String>,
}

/// One undecided stack, and the processes of its build that have it.
#[derive(Serialize, JsonSchema)]
pub struct Question {
    pub process: usize,
    /// Its index in that process's undecided stacks.
    pub undecided: usize,
    pub processes: Vec<usize>,
    pub spread: Option<String>,
    #[serde(skip)]
    pub scope: Option<String>,
}
