//! Splits dumps by which instance of a program printed them.

use std::collections::BTreeMap;

use super::build::number_builds;
use super::continuity::Continuity;
use super::entry::{COMPARED, Entry};
use super::options::GroupBy;
use crate::model::{Form, SERIES};

/// Splits the dumps as the user said, and numbers the builds.
pub fn as_told(entries: Vec<Entry>, group_by: &GroupBy) -> Vec<Vec<Entry>> {
    let mut instances = split(entries, |entry| group_by.process_of(&entry.snapshot.source).to_owned());
    instances.sort_by_key(|instance| instance[0].position);
    let builds = number_builds(instances.iter().map(|instance| &instance[0].snapshot));
    for (instance, build) in instances.iter_mut().zip(builds) {
        instance.iter_mut().for_each(|entry| entry.build = build);
    }
    instances
}

/// Splits the dumps by build, and then by the instance that each path and log prefix names.
pub fn guess(entries: Vec<Entry>) -> Vec<Vec<Entry>> {
    let instances = split(entries, |entry| entry.build).into_iter().flat_map(of_one_build);
    instances.flat_map(split_stages).flat_map(split_replica_logs).collect()
}

fn split<K: Ord>(entries: Vec<Entry>, key: impl Fn(&Entry) -> K) -> Vec<Vec<Entry>> {
    let mut groups = BTreeMap::<K, Vec<Entry>>::new();
    entries.into_iter().for_each(|entry| groups.entry(key(&entry)).or_default().push(entry));
    groups.into_values().collect()
}

/// What a dump's path and log prefix call its instance.
fn label(Entry { snapshot, name, .. }: &Entry) -> (String, String, u64) {
    // The first program in each log goes by the log's name, so that a series can span rotated files.
    let writer = if snapshot.writer > 1 { snapshot.writer } else { 0 };
    (name.folder.clone(), name.stem.clone(), writer)
}

/// Different names, such as `low.txt` and `high.txt`, need not be different instances. They are if they look like
/// `node2`, or if several of the names each have a series of dumps.
fn of_one_build(entries: Vec<Entry>) -> Vec<Vec<Entry>> {
    let has_one_folder = entries.iter().all(|entry| entry.name.folder == entries[0].name.folder);
    let groups = split(entries, label);
    let has_series =
        |group: &&Vec<Entry>| group.iter().any(|entry| entry.name.moment != group[0].name.moment || entry.shares_file);
    if groups.iter().filter(has_series).count() > 1 {
        return groups;
    }
    let is_marked = |Entry { name, shares_file, .. }: &Entry| {
        *shares_file || name.file_names_instance || (name.folder_names_instance && !has_one_folder)
    };
    let (marked, loose): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| is_marked(&group[0]));
    let mut merged: Vec<Vec<Entry>> = Vec::new();
    for group in loose {
        match merged.iter_mut().rev().take(COMPARED).find(|known| belong_together(&known[0], &group[0])) {
            Some(known) => known.extend(group),
            None => merged.push(group),
        }
    }
    merged.extend(marked);
    merged
}

fn belong_together(one: &Entry, other: &Entry) -> bool {
    let have_ids = one.snapshot.form == Form::Traceback && other.snapshot.form == Form::Traceback;
    let is_same_run = || have_ids && Continuity::between(&one.snapshot, &other.snapshot).is_same_run();
    one.name.folder == other.name.folder && (!one.name.may_name_instance || is_same_run())
}

/// A series in `before/` and one in `after/` are judged apart, unless goroutine ids show that they are of one run.
fn split_stages(instance: Vec<Entry>) -> Vec<Vec<Entry>> {
    let stages = split(instance, |entry| entry.name.stage());
    let are_one_run = |pair: &[Vec<Entry>]| {
        pair[0].last().is_some_and(|last| Continuity::between(&last.snapshot, &pair[1][0].snapshot).is_same_run())
    };
    let are_apart = stages.iter().all(|stage| stage.len() >= SERIES) && !stages.windows(2).any(are_one_run);
    if are_apart {
        return stages;
    }
    let mut instance: Vec<Entry> = stages.into_iter().flatten().collect();
    instance.sort_by_key(|entry| entry.position);
    vec![instance]
}

/// `etcd-0.log` and `etcd-1.log`, with a series in each and no ids to join them, are judged apart.
fn split_replica_logs(instance: Vec<Entry>) -> Vec<Vec<Entry>> {
    let is_replica_log = |file: &[Entry]| {
        file.len() >= SERIES && file[0].name.replica_number.is_some() && file[0].snapshot.form != Form::Traceback
    };
    match instance.chunk_by(Entry::is_in_file_of).all(is_replica_log) {
        true => split(instance, |entry| entry.name.replica_number),
        false => vec![instance],
    }
}
