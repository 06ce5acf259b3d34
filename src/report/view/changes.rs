//! What changed between the dumps of a process.

use std::cmp::Reverse;

use similar::{Algorithm, ChangeTag};

use super::types::{Bucket, Changes, DiffLine, Move};
use crate::series::{self, Process};

const MOVES_SHOWN: usize = 10;
/// A move is nearly always at the top of a stack, and diffing costs the square of the depth.
const DIFF_DEPTH: usize = 100;

pub fn changes(process: &Process, buckets: &[Bucket]) -> Option<Changes> {
    let (&[first, .., last], true) = (process.compared.as_slice(), process.is_whole()) else { return None };
    // Taking a dump moves the goroutine that writes the dump, and the background reader that net/http starts for that
    // request.
    let is_news = |index: usize| {
        let series::Bucket { stack, counts, .. } = &process.buckets[index];
        let is_lone_helper = counts.peak() <= 1 && stack.frames.iter().all(|frame| frame.is_standard);
        !stack.is_taking_dump() && !is_lone_helper
    };
    let only_in = |here: usize, not_here: usize| {
        let is_only_here = |bucket: &&Bucket| {
            bucket.counts.at(here) > 0 && bucket.counts.at(not_here) == 0 && is_news(bucket.id.index)
        };
        let mut found: Vec<_> = buckets.iter().filter(is_only_here).collect();
        found.sort_by_key(|bucket| Reverse(bucket.counts.at(here)));
        found.into_iter().map(|bucket| bucket.id).collect()
    };
    let mut moves: Vec<_> =
        process.stays.moves.iter().filter(|((from, to), _)| is_news(*from) && is_news(*to)).collect();
    moves.sort_by_key(|(_, goroutines)| Reverse(**goroutines));
    let moved = moves.iter().take(MOVES_SHOWN).map(|&(&(from, to), &goroutines)| Move {
        from: buckets[from].id,
        to: buckets[to].id,
        goroutines,
        diff: diff(&buckets[from], &buckets[to]),
    });
    let has_changed = |bucket: &Bucket| (bucket.counts.at(first) == 0) != (bucket.counts.at(last) == 0);
    Some(Changes {
        is_filtered: moves.len() < process.stays.moves.len()
            || buckets.iter().any(|bucket| has_changed(bucket) && !is_news(bucket.id.index)),
        came: only_in(last, first),
        went: only_in(first, last),
        moves: moves.iter().map(|(_, goroutines)| **goroutines).sum(),
        moved: moved.collect(),
    })
}

fn diff(from: &Bucket, to: &Bucket) -> Vec<DiffLine> {
    let [old, new] = [from, to].map(|bucket| &bucket.frames[..bucket.frames.len().min(DIFF_DEPTH)]);
    let operations = similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Myers, old, new), 1);
    let line = |change: similar::Change<_>| {
        let sign = match change.tag() {
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
            ChangeTag::Equal => ' ',
        };
        DiffLine { sign, frame: change.value() }
    };
    operations.iter().flatten().flat_map(|operation| operation.iter_changes(old, new)).map(line).collect()
}
