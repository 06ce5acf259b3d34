//! The profiler labels of one stack, as counts for each value.

use super::types::{Bucket, LabelCounts, LabelValue};
use crate::model::{Labels, Tally};
use crate::series::Process;
use crate::words::{number, printable};

const SETS_LISTED: usize = 3;
const VALUES_LISTED: usize = 20;
const VALUES_IN_A_LINE: usize = 5;

/// For each bucket, its labels in the last dump that shows any.
pub fn of_buckets(process: &Process) -> Vec<Labels> {
    let mut latest = vec![(0, Labels::default()); process.buckets.len()];
    for (dump, snapshot) in process.run.snapshots.iter().enumerate().rev() {
        for (number, group) in snapshot.groups.iter().enumerate().filter(|(_, group)| !group.labels.is_empty()) {
            let (source, labels) = &mut latest[process.bucket_of(dump, number)];
            if labels.is_empty() || *source == dump {
                *source = dump;
                labels.merge(&group.labels);
            }
        }
    }
    latest.into_iter().map(|(_, labels)| labels).collect()
}

pub fn commonest_sets(labels: &Labels) -> Box<[String]> {
    labels.sets().into_iter().take(SETS_LISTED).map(|(set, _)| printable(set)).collect()
}

pub fn counts(labels: &Labels) -> Box<[LabelCounts]> {
    labels.by_key().iter().map(|(key, tally)| LabelCounts::new(key, tally)).collect()
}

impl Bucket {
    /// `label_counts` in words, a line for each key.
    pub fn labels(&self) -> Vec<String> {
        self.rare.label_counts.iter().map(LabelCounts::line).collect()
    }
}

impl LabelCounts {
    fn new(key: &str, tally: &Tally) -> LabelCounts {
        let mut values = tally.largest_first();
        let unlisted = values.split_off(values.len().min(VALUES_LISTED));
        let value = |(value, goroutines)| LabelValue { value: printable(value), goroutines };
        LabelCounts {
            key: printable(key),
            values: values.into_iter().map(value).collect(),
            others: tally.unnamed + unlisted.iter().map(|(_, count)| count).sum::<u64>(),
            exact: tally.unnamed == 0,
        }
    }

    /// `tenant: acme (18), zeta (3), others (9)`
    fn line(&self) -> String {
        let (shown, rest) = self.values.split_at(self.values.len().min(VALUES_IN_A_LINE));
        let bound = if self.exact { "" } else { "at least " };
        let mut parts: Vec<String> =
            shown.iter().map(|value| format!("{} ({bound}{})", value.value, number(value.goroutines))).collect();
        let others = self.others + rest.iter().map(|value| value.goroutines).sum::<u64>();
        parts.extend((others > 0).then(|| format!("others ({})", number(others))));
        format!("{}: {}", self.key, parts.join(", "))
    }
}
