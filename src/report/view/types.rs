//! The content of a report. Every form shows this and nothing else, and JSON is this serialised.
//!
//! All text in it is already redacted and free of control characters.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::model::Form;
use crate::series::Counts;
use crate::triage::{Confidence, FaultKind, Origin, Verdict};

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
    /// With no finding: what was looked for and not seen. Null when the dumps can rule nothing out.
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

#[derive(Serialize, JsonSchema)]
pub struct Comparison {
    /// Says which side is before and which is after.
    pub title: String,
    /// The index of the process that is after.
    pub process: usize,
    /// Findings first.
    pub differences: Vec<Difference>,
}

#[derive(Serialize, JsonSchema)]
pub struct Difference {
    /// The function that a maintainer would open.
    pub function: String,
    pub change: Change,
    /// How many goroutines wait there in the last dump before.
    pub before: u64,
    pub after: u64,
    /// Such as "leaking before, gone after".
    pub summary: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// It is a finding after, and not before.
    Broken,
    /// It is a finding on both sides.
    Unmended,
    /// It is a finding before, and not after.
    Mended,
    Gone,
    New,
    More,
    Fewer,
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
}

/// One undecided stack, and the processes of its build that have it.
#[derive(Serialize, JsonSchema)]
pub struct Question {
    pub process: usize,
    /// Its index in that process's undecided stacks.
    pub undecided: usize,
    pub processes: Vec<usize>,
    pub spread: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Process {
    pub name: String,
    /// Processes of one build have the same number.
    pub build: usize,
    /// Null unless its dumps were taken with `--pid`.
    pub program: Option<Program>,
    /// What the source paths in its dumps say of its build.
    pub versions: Versions,
    pub verdict: Verdict,
    /// Which dumps were taken as this process, and what their order rests on.
    pub grouping: String,
    pub snapshots: Vec<Snapshot>,
    /// Most suspicious first.
    pub findings: Vec<Finding>,
    /// Stacks that look stuck or growing, but may be healthy. Most suspicious first.
    pub undecided: Vec<Undecided>,
    /// The undecided stacks, and then those that stayed put for no known reason. Most suspicious first.
    pub parked: Vec<BucketId>,
    /// The stacks outside the findings that gained most goroutines.
    pub grew: Vec<BucketId>,
    /// Known resting places by library, largest first.
    pub idle: Vec<IdleLibrary>,
    /// Null unless there are two whole dumps.
    pub changes: Option<Changes>,
    /// Every goroutine is in exactly one.
    pub buckets: Vec<Bucket>,
}

/// What a binary says of itself.
#[derive(Serialize, JsonSchema)]
pub struct Program {
    /// Such as "go1.26.3".
    pub go: String,
    /// The path of the main module.
    pub module: Option<String>,
    pub version: Option<String>,
    pub revision: Option<String>,
    /// It was built with changes that were not committed.
    pub modified: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Versions {
    /// Such as "go1.26.3", where the toolchain's folder is named for it.
    pub go: Option<String>,
    /// The main module as `path@version`, where it was built from the module cache.
    pub module: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Snapshot {
    pub source: String,
    pub format: Form,
    pub goroutines: u64,
    /// It lost its start or its end.
    pub truncated: bool,
    /// It is a few chosen stacks, and no part of a series.
    pub partial: bool,
    /// RFC 3339, from the profile or the file's name.
    pub time: Option<String>,
}

/// The id of one of the process's buckets.
#[derive(Clone, Copy, JsonSchema)]
#[schemars(with = "String")]
pub struct BucketId {
    pub index: usize,
    pub hash: u64,
}

impl std::fmt::Display for BucketId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:016x}", self.hash)
    }
}

impl Serialize for BucketId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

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

/// Lines of the program's source. Only the terminal shows them while they are private.
#[derive(JsonSchema)]
#[schemars(with = "Vec<Listing>")]
pub struct Source {
    pub(super) listings: Vec<Listing>,
    pub(super) is_private: bool,
}

impl Source {
    pub fn to_post(&self) -> &[Listing] {
        if self.is_private { &[] } else { &self.listings }
    }

    pub fn for_screen(&self) -> &[Listing] {
        &self.listings
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_post().serialize(serializer)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    /// The stack that it explains.
    pub bucket: BucketId,
    /// Such as "Waits at events.go:44".
    pub title: String,
    /// The number of the line that matters.
    pub line: u32,
    /// The number of the first of `lines`.
    pub first_line: u32,
    pub lines: Vec<String>,
}

/// An answer to `--explain`.
#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    /// The function or the goroutine id that was asked about.
    pub what: String,
    /// Most suspicious first or, for a goroutine, latest first.
    pub stacks: Vec<ExplainedStack>,
    /// Matching stacks that only the baseline has, largest first.
    pub gone: Vec<GoneStack>,
    /// How many more stacks match.
    pub unlisted: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct ExplainedStack {
    /// The index of its process.
    pub process: usize,
    pub bucket: BucketId,
    /// Its tier, and the reason for that.
    pub standing: String,
    /// Its goroutines, gathered by where they were. Those that are still here and oldest come first.
    pub trails: Vec<Trail>,
    /// How many more goroutines with ids have been here.
    pub unfollowed: usize,
    /// One for each signal.
    pub signals: Vec<Judgement>,
    /// What the signals had to go on, each with where it comes from.
    pub facts: Vec<String>,
    /// What `--pid` showed of its channels, and of whether it runs.
    pub live: Vec<String>,
    /// The lines around the wait, only with `--source` and `--unredacted`.
    pub source: Source,
}

/// Goroutines that were in the same places in the same dumps.
#[derive(Serialize, JsonSchema)]
pub struct Trail {
    pub goroutines: Vec<u64>,
    /// Covers the dumps that have ids, in order.
    pub stops: Vec<Stop>,
}

#[derive(Serialize, JsonSchema)]
pub struct Stop {
    /// The index of a snapshot.
    pub first: usize,
    pub last: usize,
    /// Null where these dumps do not hold the goroutines.
    pub bucket: Option<BucketId>,
    /// The wait that the runtime gives in the last of these dumps, or zero.
    pub minutes: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct Judgement {
    /// The fault that the signal looks for.
    pub looks_for: &'static str,
    pub outcome: SignalOutcome,
    /// Null when it does not apply.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SignalOutcome {
    Fired,
    CannotTell,
    DidNotFire,
    DoesNotApply,
}

#[derive(Serialize, JsonSchema)]
pub struct GoneStack {
    /// How many goroutines the baseline has here, and whether they are known to have gone.
    pub summary: String,
    /// Innermost first, without the creator.
    pub frames: Arc<[Arc<Frame>]>,
    pub creator: Option<Arc<Frame>>,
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
    /// Completes "To settle it, ...". Backticks enclose what to type.
    pub to_settle: &'static str,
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

#[derive(Serialize, JsonSchema)]
pub struct IdleLibrary {
    pub library: String,
    /// In the last dump.
    pub goroutines: u64,
    pub buckets: Vec<BucketId>,
}

#[derive(Serialize, JsonSchema)]
pub struct Changes {
    /// Stacks in the last dump and not the first, largest first.
    pub came: Vec<BucketId>,
    /// Stacks in the first dump and not the last, largest first.
    pub went: Vec<BucketId>,
    /// How often a goroutine was at another stack in the next dump.
    pub moves: u64,
    /// The commonest of those moves.
    pub moved: Vec<Move>,
}

#[derive(Serialize, JsonSchema)]
pub struct Move {
    pub from: BucketId,
    pub to: BucketId,
    pub goroutines: u64,
    /// The frames that differ, with one that does not on either side.
    pub diff: Vec<DiffLine>,
}

#[derive(Serialize, JsonSchema)]
pub struct DiffLine {
    /// `-` for a frame that it left, `+` for one that it entered, and a space for one that it kept.
    pub sign: char,
    pub frame: Arc<Frame>,
}

#[derive(Serialize, JsonSchema)]
pub struct Bucket {
    /// A hash of its functions and lines, the same from run to run.
    pub id: BucketId,
    pub tier: Tier,
    /// It is undecided. Its tier is then `parked`.
    pub undecided: bool,
    pub state: String,
    /// One for each snapshot.
    #[serde(serialize_with = "in_every_dump")]
    #[schemars(with = "Vec<u64>")]
    pub counts: Counts,
    /// The longest wait that the runtime gives, or zero.
    pub minutes: u32,
    /// Null unless two dumps have ids.
    pub turnover: Option<Turnover>,
    /// The ids of its first few goroutines in the last dump that has ids.
    pub goroutines: Vec<u64>,
    /// Why it is idle or hidden.
    pub reason: Option<String>,
    /// Its commonest profiler label sets, only under `--unredacted`.
    #[serde(rename = "labels")]
    pub label_sets: Vec<String>,
    /// For each profiler label, in the last dump that shows any here. Only under `--unredacted`.
    pub label_counts: Vec<LabelCounts>,
    /// `label_counts` in words, a line for each key.
    #[serde(skip)]
    pub labels: Vec<String>,
    /// The index of the frame that a maintainer would open.
    pub focus: usize,
    /// The index of the frame that is panicking. Any before it are deferred calls.
    pub panicking: Option<usize>,
    /// Innermost first, without the creator.
    pub frames: Arc<[Arc<Frame>]>,
    pub creator: Option<Arc<Frame>>,
}

#[derive(Serialize, JsonSchema)]
pub struct LabelCounts {
    pub key: String,
    /// The commonest values, largest first.
    pub values: Vec<LabelValue>,
    /// The goroutines that have this key, and are not counted in `values`.
    pub others: u64,
    /// False when the values were too many to keep. Each count is then the least that it can be.
    pub exact: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct LabelValue {
    pub value: String,
    pub goroutines: u64,
}

fn in_every_dump<S: Serializer>(counts: &Counts, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(counts.iter())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// Part of a finding.
    Finding,
    /// Parked in every dump, reason unknown.
    Parked,
    /// Idle as expected.
    Idle,
    /// Its goroutines come and go.
    Busy,
    /// Hidden by `--focus`, `--ignore` or `--label`.
    Hidden,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Turnover {
    /// Goroutines that are here in every dump.
    pub stayed: u64,
    pub came: u64,
    pub left: u64,
}

#[derive(PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Frame {
    pub function: String,
    #[serde(skip)]
    pub(in crate::report) short_function: String,
    pub file: String,
    pub line: u32,
    pub origin: Origin,
    /// A link to the line, where the dump gives enough to make one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}
