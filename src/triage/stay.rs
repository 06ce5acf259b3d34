//! How firmly a bucket's goroutines stayed where they are.

use crate::model::Wait;
use crate::series::{Process, Track};

/// The runtime's figure can overstate by two minutes, so less than this proves nothing.
pub const AGED_MINUTES: u32 = 3;

/// What persistence is judged by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The same ids in several dumps.
    Ids,
    /// Counts in several dumps; equal counts may still be different goroutines.
    Counts,
    /// One dump, where only age tells.
    Age,
}

impl Basis {
    pub fn of(process: &Process) -> Basis {
        match (process.tracks.snapshots.len(), process.compared.len()) {
            (2.., _) => Basis::Ids,
            (_, 2..) => Basis::Counts,
            _ => Basis::Age,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Stay {
    /// The count in the last compared dump.
    pub last: u64,
    /// How many were there throughout, whether or not they ran in between.
    pub present: u64,
    /// How many were there throughout and show no sign of having run.
    pub held: u64,
    /// The longest wait among its goroutines.
    pub minutes: u32,
    /// None has left.
    pub is_frozen: bool,
    /// The count has not changed.
    pub is_flat: bool,
    /// Several have stayed, and at most a few have passed through beside them.
    pub is_nearly_flat: bool,
    /// Its goroutines are seen to get work done.
    pub is_moving: bool,
}

impl Stay {
    pub fn of(process: &Process, basis: Basis, bucket: usize) -> Stay {
        let span = window(process.compared.len());
        let counts: Vec<u64> = process.counts(bucket).rev().take(span).collect();
        let (last, least) = (counts[0], counts.iter().copied().min().unwrap_or(0));
        let is_flat = counts.iter().all(|&count| count == last);
        let goroutines = || process.present(bucket);
        let minutes = goroutines().map(|(.., goroutine)| goroutine.minutes).max().unwrap_or(0);
        let wait = process.buckets[bucket].wait;
        let (present, held, is_frozen) = match basis {
            Basis::Ids => {
                let followed = process.tracks.snapshots.len();
                let span = window(followed) as u32;
                let tally =
                    |test: &dyn Fn(&Track) -> bool| goroutines().filter(|(track, ..)| test(track)).count() as u64;
                let departure = process.tracks.turnover[bucket].last_departure;
                let is_frozen = departure.is_none_or(|step| step + span <= followed as u32);
                (
                    tally(&|track| track.seen >= span),
                    tally(&|track| track.still >= span && !track.is_restless()),
                    is_frozen,
                )
            }
            Basis::Counts => (least, least, counts.is_sorted_by(|later, earlier| later >= earlier)),
            Basis::Age => {
                (last, goroutines().filter(|(.., goroutine)| goroutine.minutes >= AGED_MINUTES).count() as u64, true)
            }
        };
        let is_moving = wait.ends_by_itself() || !is_frozen || (basis == Basis::Ids && held == 0 && present > 0);
        let held = if last == 0 || wait == Wait::Running { 0 } else { held };
        let is_nearly_flat = held >= 5 && counts.iter().all(|&count| count <= held + 1 + held / 8);
        Stay { last, is_nearly_flat, present: present.min(last), held, minutes, is_frozen, is_flat, is_moving }
    }

    pub fn is_aged(&self) -> bool {
        self.minutes >= AGED_MINUTES
    }

    /// Some have stayed, and either nothing has left or they have waited far longer than those that did.
    pub fn is_stuck(&self) -> bool {
        self.held > 0 && (self.is_frozen || self.is_aged())
    }
}

/// A hang may begin in the middle of a long series, so only its last third has to show it.
pub fn window(dumps: usize) -> usize {
    dumps.min(3).max(dumps / 3)
}
