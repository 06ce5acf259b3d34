//! The stacks outside the findings, and what changed between dumps.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::ShownTier;
use crate::report::view::{Bucket, BucketId, Changes, Process, Tier};
use crate::words::{self, counted};

const PARKED_SHOWN: usize = 5;
const BUSY_SHOWN: usize = 3;
const LIBRARIES_SHOWN: usize = 5;

/// The stacks of one tier, or those that grew.
pub struct List<'a> {
    pub title: &'static str,
    pub buckets: Vec<&'a Bucket>,
    /// How many rows are in view unless the reader asks for all.
    pub shown: usize,
}

impl Process {
    pub fn buckets_of(&self, ids: &[BucketId]) -> Vec<&Bucket> {
        ids.iter().map(|&id| &self[id]).collect()
    }

    /// Largest first.
    pub fn in_tier(&self, tier: Tier) -> Vec<&Bucket> {
        let mut buckets: Vec<_> = self.buckets.iter().filter(|bucket| bucket.tier == tier).collect();
        buckets.sort_by_key(|bucket| Reverse(bucket.last_count()));
        buckets
    }

    /// `64 goroutines: 25 at the stacks of findings, 30 coming and going, 9 idle`. The parts add up to the total.
    pub fn account(&self) -> String {
        let name = |tier| match tier {
            ShownTier::Finding => "at the stacks of findings",
            ShownTier::Undecided => "undecided",
            ShownTier::Parked => "parked",
            ShownTier::Busy => "coming and going",
            ShownTier::Idle => "idle",
            ShownTier::Hidden => "hidden by a filter",
        };
        let mut parts = BTreeMap::<_, u64>::new();
        self.buckets.iter().for_each(|bucket| *parts.entry(bucket.shown_tier()).or_default() += bucket.last_count());
        parts.retain(|_, count| *count > 0);
        let named: Vec<_> =
            parts.iter().map(|(&tier, &count)| format!("{} {}", words::number(count), name(tier))).collect();
        format!("{}: {}", counted(parts.values().sum::<u64>(), "goroutine"), named.join(", "))
    }

    /// The lists that have stacks in them. With `all`, stacks that have gone by the last dump are listed too.
    pub fn lists(&self, all: bool) -> Vec<List<'_>> {
        let parked = self.buckets_of(&self.parked).into_iter().filter(|bucket| !bucket.undecided).collect();
        let is_listed = |bucket: &&Bucket| all || bucket.last_count() > 0;
        let busy = self.in_tier(Tier::Busy).into_iter().filter(is_listed).collect();
        let mut lists = vec![
            List { title: "Parked, reason unknown", buckets: parked, shown: PARKED_SHOWN },
            List { title: "Coming and going", buckets: busy, shown: BUSY_SHOWN },
            List { title: "More than at first", buckets: self.buckets_of(&self.grew), shown: self.grew.len() },
        ];
        lists.retain(|list| !list.buckets.is_empty());
        lists
    }

    /// What changed between dumps. Without `all`, a single move of a single goroutine is not worth showing.
    pub fn news(&self, all: bool) -> Option<&Changes> {
        self.changes.as_ref().filter(|changes| {
            let is_of_move = |id: &BucketId| changes.moved.iter().any(|moved| [moved.from, moved.to].contains(id));
            let is_news = |id: &BucketId| self[*id].counts.peak() > 1 || !is_of_move(id);
            all || changes.moves > 1 || changes.came.iter().chain(&changes.went).any(is_news)
        })
    }

    /// `131 goroutines (net/http 61, grpc 40, …)`, unless no goroutine of the last dump is idle.
    pub fn idle_summary(&self) -> Option<String> {
        let present = self.idle.iter().filter(|idle| idle.goroutines > 0);
        let mut libraries: Vec<_> =
            present.map(|idle| format!("{} {}", idle.library, words::number(idle.goroutines))).collect();
        if libraries.len() > LIBRARIES_SHOWN {
            libraries.splice(LIBRARIES_SHOWN - 1.., ["…".to_owned()]);
        }
        let total: u64 = self.idle.iter().map(|idle| idle.goroutines).sum();
        (total > 0).then(|| format!("{} ({})", counted(total, "goroutine"), libraries.join(", ")))
    }
}

impl Changes {
    pub fn summary(&self) -> String {
        let parts = [
            (self.came.len() as u64, "stack", "came"),
            (self.went.len() as u64, "stack", "went"),
            (self.moves, "move", "from one stack to another"),
        ];
        let parts: Vec<_> = parts
            .iter()
            .filter(|(count, ..)| *count > 0)
            .map(|(count, noun, verb)| format!("{} {verb}", counted(*count, noun)))
            .collect();
        let summary = if parts.is_empty() { "no stack came or went".to_owned() } else { parts.join(", ") };
        if self.is_filtered { summary + ", not counting lone goroutines of the standard library" } else { summary }
    }
}

/// `19 goroutines in 9 stacks`. Stacks that have all emptied are given at their peaks.
pub fn size(buckets: &[&Bucket]) -> String {
    let goroutines = match buckets.iter().map(|bucket| bucket.last_count()).sum::<u64>() {
        0 => format!("up to {}", counted(buckets.iter().map(|bucket| bucket.counts.peak()).sum::<u64>(), "goroutine")),
        present => counted(present, "goroutine"),
    };
    format!("{goroutines} in {}", counted(buckets.len(), "stack"))
}

/// `… and 3 more stacks`, if a list is longer than what is shown of it.
pub fn more(total: usize, shown: usize, noun: &str) -> Option<String> {
    (total > shown).then(|| format!("… and {}", counted(total - shown, &format!("more {noun}"))))
}
