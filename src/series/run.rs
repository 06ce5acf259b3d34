//! The dumps of one run of a program, and what their grouping and order rest on.

use crate::model::Snapshot;

/// The dumps that one run of a program printed.
pub struct Run {
    /// In the order of time.
    pub snapshots: Vec<Snapshot>,
    /// Runs of one build have the same number.
    pub build: usize,
    /// Below zero where the run's first dump is named like `before`, and above where it is named like `after`.
    pub stage: i128,
    pub order: Order,
    pub ambiguity: Option<Ambiguity>,
    /// An earlier run went by the same name.
    pub follows_restart: bool,
    /// How many dumps were left out as copies. The first run has the count for the whole input.
    pub doubles: usize,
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
    /// As typed or as one file holds them, with names that agree or that cannot matter.
    Given,
    /// As typed, with nothing in the names to confirm it.
    GivenAlone,
    /// As typed, though the names count the other way.
    GivenAgainstNames,
    Reversed,
    /// As a folder, an archive or a glob listed them, which says nothing of time.
    Listed,
}

/// Why a run's dumps may not be successive moments of one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ambiguity {
    /// `etcd-0`, `etcd-1`: the numbers may count replicas.
    NumberedNames,
    /// A profiler label such as `pod` differs from dump to dump.
    Labels,
    /// Goroutines vanish and come back, as when a load balancer picks who answers.
    Alternation,
    /// The dumps have ids, and are equal in every goroutine.
    Identical,
    UnknownOrder,
    /// The names or the counts suggest that the newest dump was typed first.
    NewestFirst,
    /// The names count in another order than the one typed, and that order could show a leak.
    Shuffled,
    /// A file ends with a dump that it has shown before, and the dumps between show a rise.
    Repeated,
}

impl Run {
    /// Whether these dumps may be of several processes, or out of order, so that they can rule nothing out.
    pub fn is_ambiguous(&self) -> bool {
        self.ambiguity.is_some()
    }
}
