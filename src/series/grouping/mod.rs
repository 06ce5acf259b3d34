//! Sorts snapshots into the runs of programs that printed them.
//!
//! | Step | Does |
//! |---|---|
//! | `copies` | Leaves out each dump that the input shows a second time |
//! | `instances` | Splits the dumps by `build`, and by what each `name` says |
//! | `order` | Puts each instance's dumps into the order of time, by `name_order` where nothing better tells |
//! | `continuity` | Finds where an instance was started again |
//! | `ambiguity` | Notices what is still in doubt |

mod ambiguity;
mod build;
mod continuity;
mod copies;
mod entry;
mod instances;
mod name;
mod name_order;
mod options;
mod order;

use std::path::PathBuf;

use build::number_builds;
use continuity::Continuity;
use entry::{COMPARED, Entry};
pub use options::Options;

use super::run::{Order, Run};
use crate::model::{Extent, Form, Snapshot};

pub fn group(snapshots: Vec<Snapshot>, arguments: &[PathBuf], options: &Options) -> Vec<Run> {
    let found = snapshots.len();
    let entries = copies::remove(Entry::all(snapshots, arguments), options.group.as_ref());
    let doubles = found - entries.len();
    let mut runs: Vec<Run> =
        split_instances(entries, options).into_iter().flat_map(|instance| runs_of(instance, options)).collect();
    runs.sort_by_key(|run| run.position);
    if let Some(first) = runs.first_mut() {
        first.doubles = doubles;
    }
    runs
}

/// An excerpt is never part of a series.
fn split_instances(mut entries: Vec<Entry>, options: &Options) -> Vec<Vec<Entry>> {
    if options.group.is_none() {
        let builds = number_builds(entries.iter().map(|entry| &entry.snapshot));
        entries.iter_mut().zip(builds).for_each(|(entry, build)| entry.build = build);
    }
    let (excerpts, dumps) =
        entries.into_iter().partition::<Vec<_>, _>(|entry| entry.snapshot.extent == Extent::Excerpt);
    let mut instances = match &options.group {
        Some(group_by) => instances::as_told(dumps, group_by),
        None => instances::guess(dumps),
    };
    instances.extend(excerpts.into_iter().map(|excerpt| vec![excerpt]));
    instances
}

/// Orders one instance's dumps, and splits them where the process was started again.
fn runs_of(entries: Vec<Entry>, options: &Options) -> Vec<Run> {
    let (mut proofs, mut entries): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.snapshot.only_leaked);
    if entries.is_empty() {
        std::mem::swap(&mut proofs, &mut entries);
    }
    entries.sort_by_key(|entry| entry.position);
    let order = order::sort(&mut entries, options.order);
    let mut parts: Vec<Vec<Entry>> = Vec::new();
    for entry in entries {
        let may_follow = |part: &&mut Vec<Entry>| {
            let has_ended = part.last().is_some_and(|last| last.snapshot.ending.is_some());
            !has_ended && (options.group.is_some() || continues(part, &entry.snapshot, order))
        };
        match parts.iter_mut().rev().take(COMPARED).find(may_follow) {
            Some(part) => part.push(entry),
            None => parts.push(vec![entry]),
        }
    }
    let mut runs: Vec<Run> = parts.into_iter().map(|part| new_run(part, order, options)).collect();
    runs.iter_mut().skip(1).for_each(|run| run.follows_restart = true);
    if let Some(last) = runs.last_mut() {
        let age = |proof: &Entry| (proof.snapshot.time.or(proof.name.time), proof.position);
        last.leak_proof = proofs.into_iter().max_by_key(age).map(|proof| proof.snapshot);
    }
    runs
}

fn continues(run: &[Entry], snapshot: &Snapshot, order: Order) -> bool {
    let mut latest = run.iter().rev().take(COMPARED).map(|entry| &entry.snapshot);
    let earlier = latest.find(|earlier| earlier.form == Form::Traceback);
    earlier.is_none_or(|earlier| !Continuity::between(earlier, snapshot).is_another_run(order != Order::Ages))
}

fn new_run(entries: Vec<Entry>, order: Order, options: &Options) -> Run {
    Run {
        build: entries[0].build,
        stage: entries[0].name.stage(),
        position: entries.iter().map(|entry| entry.position).min().unwrap_or_default(),
        order,
        ambiguity: ambiguity::find(&entries, order, options),
        follows_restart: false,
        doubles: 0,
        leak_proof: None,
        snapshots: entries.into_iter().map(|entry| entry.snapshot).collect(),
    }
}
