//! What is wrong in one process, or may be.

use schemars::JsonSchema;
use serde::Serialize;

use super::bucket::BucketId;
use super::source::Source;
use crate::triage::{Confidence, FaultKind};

#[derive(Serialize, JsonSchema)]
pub struct Finding {
    pub kind: FaultKind,
    /// What it is headed with: its kind, or "test timed out".
    pub title: &'static str,
    pub confidence: Confidence,
    /// The stuck or growing stack.
    pub bucket: BucketId,
    /// The lock that it waits for, as `L1`.
    pub lock: Option<String>,
    /// What it waits for; `bucket` itself when that is the root which the related stacks wait for.
    pub cause: Option<BucketId>,
    /// Stacks that the same fault drags along.
    pub related: Vec<BucketId>,
    /// What is lost, such as "24 HTTP requests are held up, the longest for 3 minutes by Go's estimate".
    pub loss: String,
    /// A line for each party, from the goroutines that are held up down to the root.
    pub steps: Vec<Step>,
    /// The fault and its cause in one sentence.
    pub summary: String,
    pub evidence: Vec<String>,
    /// Completes "Check ...".
    pub check: String,
    /// Who waits for whom, from `bucket` to the root or round a cycle.
    pub chain: Vec<Link>,
    /// With no probable holder of the last lock in the chain, up to three that could be.
    pub candidates: Vec<Link>,
    /// The modules in its stacks, as `path@version`.
    pub modules: Vec<String>,
    /// The lines around each wait and each lock call, only with `--source` and `--unredacted`.
    pub source: Source,
}

#[derive(Serialize, JsonSchema)]
pub struct Step {
    /// Such as "24 HTTP requests", "goroutine 19" or "P1".
    pub who: String,
    /// Such as "holds L1, and is waiting to read from P1".
    pub what: String,
    /// Null for a line about the root resource, or one that counts several other stacks.
    pub bucket: Option<BucketId>,
    /// How many goroutines the line is about.
    pub goroutines: u64,
    /// What they wait for, such as "L1" or "a WaitGroup".
    pub resource: Option<String>,
    /// The index of the step that should release `resource`.
    pub behind: Option<usize>,
    /// The runtime, the running process or the source shows that. Otherwise `behind` is inferred from the stacks.
    pub is_proved: bool,
    /// Only something like a shared type or package suggests `behind`.
    #[serde(skip)]
    pub is_guess: bool,
    /// `resource`, with a few locks given one by one.
    #[serde(skip)]
    pub awaited: Vec<String>,
    /// The same in steps that wait for the same thing. `None` where each may have its own.
    #[serde(skip)]
    pub shared_resource: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Undecided {
    pub bucket: BucketId,
    /// Stacks that are one question with it.
    pub related: Vec<BucketId>,
    /// What was seen.
    pub summary: String,
    /// Completes "That is normal if ...".
    pub normal_if: String,
    /// Completes "To narrow it down, ...". Backticks enclose what to type.
    pub to_settle: String,
    /// The lines around the wait, only with `--source` and `--unredacted`.
    pub source: Source,
}

#[derive(Serialize, JsonSchema)]
pub struct Link {
    pub waiter: BucketId,
    pub awaited: BucketId,
    /// The lock, as `L1`, when that is what is waited for.
    pub lock: Option<String>,
    /// What the awaited stack is to the waiter, such as "Probable holder of L1".
    pub role: String,
    /// Why gdiff thinks so.
    pub reason: String,
}
