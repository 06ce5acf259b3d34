//! Puts the goroutines of a process into buckets, one for each stack.

use std::sync::Arc;

use foldhash::HashMap;

use super::counts::Counts;
use crate::model::{Group, Snapshot, Stack, Wait};

pub struct Bucket {
    /// The stack's signature, inverted for the goroutines that `--label` keeps apart.
    pub id: u64,
    pub stack: Arc<Stack>,
    /// What most of the bucket's goroutines wait for, in the last dump that shows them waiting.
    pub wait: Wait,
    pub counts: Counts,
    /// The snapshot and group that `stack` and `wait` come from.
    pub(super) sample: (usize, usize),
}

/// Returns the buckets and, for each snapshot, the bucket of each of its groups.
pub fn fill(snapshots: &[Snapshot]) -> (Vec<Bucket>, Vec<Vec<u32>>) {
    let is_mixed = snapshots.iter().any(|snapshot| snapshot.form != snapshots[0].form);
    let mut buckets: Vec<Bucket> = Vec::new();
    let mut indexes = HashMap::<(u64, bool), usize>::default();
    let rank = |(snapshot, group): (usize, usize)| {
        let Group { wait, count, .. } = snapshots[snapshot].groups[group];
        (wait != Wait::Running, snapshots[snapshot].form, snapshot, count)
    };
    let mut place = |sample: (usize, usize), group: &Group| {
        let key = if is_mixed { group.stack.inner_signature() } else { group.stack.signature };
        let index = *indexes.entry((key, group.is_picked)).or_insert(buckets.len());
        let id = if group.is_picked { !group.stack.signature } else { group.stack.signature };
        let (stack, wait) = (group.stack.clone(), group.wait);
        match buckets.get_mut(index) {
            None => buckets.push(Bucket { id, stack, wait, counts: Counts::new(snapshots.len()), sample }),
            Some(bucket) if rank(sample) > rank(bucket.sample) => {
                (bucket.id, bucket.stack, bucket.wait, bucket.sample) = (id, stack, wait, sample)
            }
            Some(_) => {}
        }
        buckets[index].counts.add(sample.0, group.count);
        index as u32
    };
    let of_groups = snapshots
        .iter()
        .enumerate()
        .map(|(number, snapshot)| {
            snapshot.groups.iter().enumerate().map(|(index, group)| place((number, index), group)).collect()
        })
        .collect();
    buckets.shrink_to_fit();
    (buckets, of_groups)
}
