//! Turns snapshots into processes: dumps in order, with their stacks in buckets.

mod bucket;
mod counts;
mod grouping;
mod label_check;
mod run;
mod stays;

pub use bucket::Bucket;
pub use counts::Counts;
pub use grouping::Options;
pub use label_check::{LabelError, check_label};
pub use run::*;
pub use stays::{Departure, Stays, TimeAtStack};

use std::path::PathBuf;

use crate::model::live::Live;
use crate::model::{Extent, Goroutine, Group, SERIES, Snapshot};

/// Dumps that span less time than this catch the same requests in flight.
const SHORTEST_SPAN_SECONDS: f64 = 1.5;

pub struct Process {
    pub run: Run,
    pub buckets: Vec<Bucket>,
    /// The snapshots that can be compared: the whole ones, or all if fewer than two are whole.
    pub compared: Vec<usize>,
    pub stays: Stays,
    buckets_of: Vec<Vec<u32>>,
}

/// In the order in which the input first shows them. `arguments` are the inputs as the user typed them.
pub fn processes(snapshots: Vec<Snapshot>, arguments: &[PathBuf], options: &Options) -> Vec<Process> {
    grouping::group(snapshots, arguments, options).into_iter().map(Process::new).collect()
}

impl Process {
    /// Whether its last dump was read from the running process.
    pub fn is_live(&self) -> bool {
        self.live().is_some()
    }

    /// What the running process showed at the last dump.
    pub fn live(&self) -> Option<&Live> {
        self.run.snapshots.last()?.live.as_deref()
    }

    /// For each compared dump, the connections that have ended at the peer and are not closed, if all the dumps say.
    pub fn ended_connections(&self) -> Option<Vec<u64>> {
        self.compared.iter().map(|&dump| self.run.snapshots[dump].live.as_ref()?.proof.ended_connections).collect()
    }

    fn new(run: Run) -> Process {
        let snapshots = &run.snapshots;
        let (buckets, buckets_of) = bucket::fill(snapshots);
        let mut compared: Vec<usize> = (0..snapshots.len()).collect();
        if snapshots.iter().filter(|snapshot| snapshot.extent == Extent::Whole).count() >= 2 {
            compared.retain(|&index| snapshots[index].extent == Extent::Whole);
        }
        let stays = Stays::follow(snapshots, &buckets_of);
        Process { run, buckets, compared, stays, buckets_of }
    }

    /// The last few compared dumps: as many as it takes to rule a fault out.
    pub fn recent(&self) -> &[usize] {
        &self.compared[self.compared.len().saturating_sub(SERIES)..]
    }

    /// Whether a goroutine that is missing from a compared dump was really gone.
    pub fn is_whole(&self) -> bool {
        self.compared.iter().all(|&index| self.run.snapshots[index].extent == Extent::Whole)
    }

    /// Whether no stack of a compared dump has lost a line.
    pub fn has_all_frames(&self) -> bool {
        self.compared.iter().all(|&index| self.run.snapshots[index].broken_stacks == 0)
    }

    /// Whether there are the three whole dumps that it takes to rule a fault out.
    pub fn is_series(&self) -> bool {
        self.compared.len() >= SERIES && self.is_whole()
    }

    /// Whether the dumps are known to be too close together to tell a hang from a short wait.
    pub fn is_brief(&self) -> bool {
        self.seconds().is_some_and(|span| span < SHORTEST_SPAN_SECONDS)
    }

    /// Go 1.8 wrote protobuf profiles with addresses only.
    pub fn has_names(&self) -> bool {
        let mut frames = self.buckets.iter().flat_map(|bucket| &bucket.stack.frames).peekable();
        frames.peek().is_none() || frames.any(|frame| !frame.function.starts_with("0x"))
    }

    pub fn bucket_of(&self, snapshot: usize, group: usize) -> usize {
        self.buckets_of[snapshot][group] as usize
    }

    /// The group that a bucket's stack and wait were taken from.
    pub fn sample(&self, bucket: usize) -> &Group {
        let (snapshot, group) = self.buckets[bucket].sample;
        &self.run.snapshots[snapshot].groups[group]
    }

    /// The goroutine as the last dump of its stay shows it.
    pub fn goroutine(&self, stay: &TimeAtStack) -> (&Group, &Goroutine) {
        self.run.snapshots[stay.last as usize].at(stay.goroutine)
    }

    /// Whether the goroutine is at one stack in every dump that has ids, though it may have run.
    pub fn is_throughout(&self, stay: &TimeAtStack) -> bool {
        stay.end == Departure::NotYet && self.stays.dumps.first() == Some(&(stay.came as usize))
    }

    /// The seconds from the first compared dump to the last, where both have a time.
    pub fn seconds(&self) -> Option<f64> {
        let time = |index: Option<&usize>| self.run.snapshots[*index?].time;
        Some(time(self.compared.last())?.duration_since(time(self.compared.first())?).as_secs_f64())
            .filter(|&seconds| seconds > 0.0)
    }
}
