//! The answers to `--explain`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::bucket::{BucketId, Frame};
use super::source::Source;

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
    pub trails: Vec<GoroutineTrail>,
    /// How many more goroutines with ids have been here.
    pub unfollowed: usize,
    /// One for each signal.
    pub signals: Vec<SignalResult>,
    /// What the signals had to go on, each with where it comes from.
    pub facts: Vec<String>,
    /// What `--pid` showed of its channels, and of whether it runs.
    pub live: Vec<String>,
    /// The lines around the wait, only with `--source` and `--unredacted`.
    pub source: Source,
}

/// Goroutines that were in the same places in the same dumps.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Trail")]
pub struct GoroutineTrail {
    pub goroutines: Vec<u64>,
    /// Covers the dumps that have ids, in order.
    pub stops: Vec<TrailStop>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Stop")]
pub struct TrailStop {
    /// The index of a snapshot.
    pub first: usize,
    pub last: usize,
    /// Null where these dumps do not hold the goroutines.
    pub bucket: Option<BucketId>,
    /// The wait that the runtime gives in the last of these dumps, or zero.
    pub minutes: u32,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Judgement")]
pub struct SignalResult {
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
