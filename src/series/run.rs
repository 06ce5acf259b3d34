//! The dumps of one run of a program, and what their grouping and order rest on.

use std::sync::Arc;

use crate::model::Snapshot;

/// What the user said about grouping and order.
#[derive(Clone, Default, clap::Args)]
#[group(id = "series")]
#[command(about = None, long_about = None)]
pub struct Options {}

/// The dumps that one run of a program printed.
pub struct Run {
    /// In the order of time.
    pub snapshots: Vec<Snapshot>,
    /// Runs of one build have the same number.
    pub build: usize,
    pub order: Order,
    /// An earlier run went by the same name.
    pub follows_restart: bool,
    /// Files that only repeat one of the moments in `snapshots`.
    pub doubles: Vec<Arc<str>>,
    /// A leak profile taken beside the dumps.
    pub leak_proof: Option<Snapshot>,
    pub(super) position: usize,
}

/// What the order of a run's dumps rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Time,
    Name,
    Ages,
    Given,
}

impl Run {
    /// Whether these dumps may as well be of several processes, so that they can rule nothing out.
    pub fn is_ambiguous(&self) -> bool {
        false
    }
}
