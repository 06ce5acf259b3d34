//! One stack, and the goroutines that were there.

use std::cell::LazyCell;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use smallvec::SmallVec;

use crate::model::Elided;
use crate::series::Counts;
use crate::triage::Origin;

/// The id of one of the process's buckets.
#[derive(Clone, Copy, PartialEq, Eq, JsonSchema)]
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
pub struct Bucket {
    /// A hash of its functions and lines, the same from run to run.
    pub id: BucketId,
    pub tier: Tier,
    /// It is undecided. Its tier is then `parked`.
    pub undecided: bool,
    pub state: Arc<str>,
    /// Some of its goroutines are running, while the others are in `state`.
    pub partly_running: bool,
    /// One for each snapshot.
    #[serde(serialize_with = "in_every_dump")]
    #[schemars(with = "Vec<u64>")]
    pub counts: Counts,
    /// The longest wait that the runtime gives, or zero.
    pub minutes: u32,
    /// Null unless two dumps have ids.
    pub turnover: Option<Turnover>,
    /// The ids of its first few goroutines in the last dump that has ids.
    #[schemars(with = "Vec<u64>")]
    pub goroutines: SmallVec<[u64; 2]>,
    /// Why it is idle or hidden.
    pub reason: Option<Arc<str>>,
    /// The index of the frame that a maintainer would open.
    pub focus: usize,
    #[serde(flatten)]
    pub rare: Arc<RareFields>,
    /// Innermost first, without the creator.
    #[serde(serialize_with = "every_frame")]
    #[schemars(with = "Vec<Frame>")]
    pub frames: LazyFrames,
    /// Null where the dumps give none, or its goroutines were started in different places.
    pub creator: Option<Arc<Frame>>,
}

// What few buckets have. All the others share one empty copy, since a report may have many thousands.
#[derive(Default, Serialize, JsonSchema)]
pub struct RareFields {
    /// Its commonest profiler label sets, only under `--unredacted`.
    #[serde(rename = "labels")]
    pub label_sets: Box<[String]>,
    /// For each profiler label, in the last dump that shows any here. Only under `--unredacted`.
    pub label_counts: Box<[LabelCounts]>,
    /// The index of the frame that is panicking. Any before it are deferred calls.
    pub panicking: Option<usize>,
    /// Go leaves frames out of a stack that is deeper than 100.
    pub elided: Option<Elided>,
}

/// The frames of a stack, redacted when they are first used. Most reports show only a few of their stacks.
pub type LazyFrames = LazyCell<Arc<[Arc<Frame>]>, Box<dyn FnOnce() -> Arc<[Arc<Frame>]>>>;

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

fn every_frame<S: Serializer>(frames: &LazyFrames, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(frames.iter())
}

fn in_every_dump<S: Serializer>(counts: &Counts, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(counts.iter())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// Part of a finding.
    Finding,
    /// Parked from dump to dump, reason unknown.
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
    pub function: Arc<str>,
    #[serde(skip)]
    pub(in crate::report) short_function: Arc<str>,
    pub file: Arc<str>,
    pub line: u32,
    pub origin: Origin,
    /// A link to the line, where the dump gives enough to make one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}
