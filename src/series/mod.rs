//! Turns snapshots into processes: dumps in order, with their stacks in buckets.

mod ambiguity;
mod bucket;
mod build;
mod continuity;
mod copies;
mod counts;
mod entry;
mod grouping;
mod instances;
mod listing;
mod name;
mod name_tokens;
mod options;
mod order;
mod run;
mod tracks;

pub use bucket::Bucket;
pub use counts::Counts;
pub use options::Options;
pub use run::*;
pub use tracks::{Track, Tracks, Turnover};

use std::path::PathBuf;

use crate::model::{Extent, Form, Goroutine, Group, Snapshot};

/// Dumps that span less time than this catch the same requests in flight.
const SHORTEST_SPAN_SECONDS: f64 = 1.5;

pub struct Process {
    pub run: Run,
    pub buckets: Vec<Bucket>,
    /// The snapshots that can be compared: the whole ones, or all if fewer than two are whole.
    pub compared: Vec<usize>,
    pub tracks: Tracks,
    buckets_of: Vec<Vec<usize>>,
}

/// In the order in which the input first shows them. `arguments` are the inputs as the user typed them.
pub fn processes(snapshots: Vec<Snapshot>, arguments: &[PathBuf], options: &Options) -> Vec<Process> {
    grouping::group(snapshots, arguments, options).into_iter().map(Process::new).collect()
}

impl Process {
    fn new(run: Run) -> Process {
        let snapshots = &run.snapshots;
        let (buckets, buckets_of) = bucket::fill(snapshots);
        let mut compared: Vec<usize> = (0..snapshots.len()).collect();
        if snapshots.iter().filter(|snapshot| snapshot.extent == Extent::Whole).count() >= 2 {
            compared.retain(|&index| snapshots[index].extent == Extent::Whole);
        }
        let followed = compared.iter().copied().filter(|&index| snapshots[index].form == Form::Traceback).collect();
        let tracks = Tracks::follow(snapshots, followed, &buckets_of, buckets.len());
        Process { run, buckets, compared, tracks, buckets_of }
    }

    /// Whether a goroutine that is missing from a compared dump was really gone.
    pub fn is_whole(&self) -> bool {
        self.compared.iter().all(|&index| self.run.snapshots[index].extent == Extent::Whole)
    }

    /// Whether there are the three whole dumps that it takes to rule a fault out.
    pub fn is_series(&self) -> bool {
        self.compared.len() >= 3 && self.is_whole()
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

    /// A bucket's counts in the compared dumps.
    pub fn counts(&self, bucket: usize) -> impl DoubleEndedIterator<Item = u64> + Clone + '_ {
        self.compared.iter().map(move |&index| self.buckets[bucket].counts.at(index))
    }

    /// How many goroutines a bucket gained from the first compared dump to the last.
    pub fn gain(&self, bucket: usize) -> i64 {
        let mut counts = self.counts(bucket);
        let first = counts.next().unwrap_or(0);
        counts.next_back().unwrap_or(first) as i64 - first as i64
    }

    pub fn bucket_of(&self, snapshot: usize, group: usize) -> usize {
        self.buckets_of[snapshot][group]
    }

    /// The group that a bucket's stack and wait were taken from.
    pub fn sample(&self, bucket: usize) -> &Group {
        let (snapshot, group) = self.buckets[bucket].sample;
        &self.run.snapshots[snapshot].groups[group]
    }

    /// The last dump that has ids, with its index.
    pub fn latest_traceback(&self) -> Option<(usize, &Snapshot)> {
        self.tracks.snapshots.last().map(|&index| (index, &self.run.snapshots[index]))
    }

    /// A bucket's goroutines in the last dump that has ids.
    pub fn present(&self, bucket: usize) -> impl Iterator<Item = (&Track, &Group, &Goroutine)> + Clone {
        let latest = self.latest_traceback().map(|(_, snapshot)| snapshot);
        self.tracks.turnover[bucket].present.iter().filter_map(move |track| {
            let (group, goroutine) = latest?.at(track.seat);
            Some((track, group, goroutine))
        })
    }

    /// The seconds from the first compared dump to the last, where both have a time.
    pub fn seconds(&self) -> Option<f64> {
        let time = |index: Option<&usize>| self.run.snapshots[*index?].time;
        Some(time(self.compared.last())?.duration_since(time(self.compared.first())?).as_secs_f64())
            .filter(|&seconds| seconds > 0.0)
    }
}
