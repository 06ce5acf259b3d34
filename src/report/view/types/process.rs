//! One process: its build, its dumps, and what changed between them.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::bucket::{Bucket, BucketId, Frame};
use super::finding::{Finding, Undecided};
use crate::model::Form;
use crate::triage::Verdict;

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
    /// The lists and counts leave out some changes that taking a dump can cause by itself.
    #[serde(skip)]
    pub is_filtered: bool,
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
