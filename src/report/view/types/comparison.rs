//! What differs from a baseline, or between two builds.

use schemars::JsonSchema;
use serde::Serialize;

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
