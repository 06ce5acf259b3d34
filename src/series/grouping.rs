//! Sorts snapshots into processes.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::build::number_builds;
use super::continuity::{Continuity, PROVING_GAP};
use super::name::Name;
use super::{Options, Order, Run, order};
use crate::model::{Extent, Form, Snapshot};

/// How many of the latest runs a dump is tried against, when several are mixed under one name.
pub const RUNS_COMPARED: usize = 64;

pub struct Entry {
    pub snapshot: Snapshot,
    pub name: Name,
    position: usize,
    build: usize,
    /// Its file holds other dumps too.
    shares_file: bool,
}

pub fn group(snapshots: Vec<Snapshot>, _: &Options) -> Vec<Run> {
    let (snapshots, unpacked_copies) = without_unpacked_copies(snapshots);
    let builds = number_builds(&snapshots);
    let mut dumps_in = HashMap::<Arc<str>, usize>::default();
    snapshots.iter().for_each(|snapshot| *dumps_in.entry(snapshot.source.clone()).or_default() += 1);
    let mut by_build = BTreeMap::<usize, Vec<Entry>>::new();
    let mut runs = Vec::new();
    for (position, (mut snapshot, build)) in snapshots.into_iter().zip(builds).enumerate() {
        let name = Name::new(&snapshot.source);
        let shares_file = dumps_in[&snapshot.source] > 1;
        snapshot.time = snapshot.time.or(name.time.filter(|_| !shares_file));
        let entry = Entry { snapshot, name, position, build, shares_file };
        match entry.snapshot.extent {
            Extent::Excerpt => runs.push(new_run(entry, Order::Given)),
            _ => by_build.entry(build).or_default().push(entry),
        }
    }
    for instance in by_build.into_values().flat_map(instances) {
        runs.extend(runs_of(instance));
    }
    runs.sort_by_key(|run| run.position);
    runs.iter_mut().take(1).for_each(|run| run.doubles.extend_from_slice(&unpacked_copies));
    runs
}

/// Someone who looked into an archive often leaves its files lying beside it.
fn without_unpacked_copies(snapshots: Vec<Snapshot>) -> (Vec<Snapshot>, Vec<Arc<str>>) {
    let mut kept: Vec<Snapshot> = Vec::new();
    let mut copies = Vec::new();
    let mut by_path = HashMap::<String, usize>::default();
    for snapshot in snapshots {
        let unpacked = |part| {
            [".zip", ".tar.gz", ".tgz", ".tar"].iter().fold(part, |part: &str, ending| part.trim_end_matches(ending))
        };
        let mut parts: Vec<&str> = snapshot.source.split('/').map(unpacked).collect();
        parts.dedup();
        match kept.get(*by_path.entry(parts.join("/")).or_insert(kept.len())) {
            Some(first) if first.source != snapshot.source && first.groups == snapshot.groups => {
                copies.push(snapshot.source)
            }
            _ => kept.push(snapshot),
        }
    }
    (kept, copies)
}

fn new_run(entry: Entry, order: Order) -> Run {
    let Entry { snapshot, position, build, .. } = entry;
    Run {
        snapshots: vec![snapshot],
        position,
        build,
        order,
        follows_restart: false,
        doubles: Vec::new(),
        leak_proof: None,
    }
}

/// Splits the dumps of one build by what their paths and log prefixes call them.
fn instances(entries: Vec<Entry>) -> Vec<Vec<Entry>> {
    let mut named = BTreeMap::<_, Vec<Entry>>::new();
    for entry in entries {
        // The first program in each log goes by the log's name, so that a series can span rotated files.
        let writer = if entry.snapshot.writer > 1 { entry.snapshot.writer } else { 0 };
        named.entry((entry.name.folder.clone(), entry.name.stem.clone(), writer)).or_default().push(entry);
    }
    // `low.txt` and `high.txt` differ only because someone named them freely. Names mark instances
    // when they say so, or when several of them each have a series.
    let has_series =
        |group: &&Vec<Entry>| group.iter().any(|entry| entry.name.moment != group[0].name.moment || entry.shares_file);
    let several_series = named.values().filter(has_series).count() > 1;
    let mut instances: Vec<Vec<Entry>> = Vec::new();
    let mut loose: Vec<Vec<Entry>> = Vec::new();
    let common_marker = named.len() > 1 && named.keys().all(|key| key.2 == 0) && shares_marker(&named);
    for group in named.into_values() {
        let is_marked = (group[0].name.names_instance && !common_marker) || group[0].shares_file;
        if several_series || is_marked {
            instances.push(group);
            continue;
        }
        match loose.iter_mut().rev().take(RUNS_COMPARED).find(|known| belong_together(&known[0], &group[0])) {
            Some(known) => known.extend(group),
            None => loose.push(group),
        }
    }
    instances.extend(loose);
    instances
}

/// Whether the only thing that names an instance is a folder that holds all the dumps.
fn shares_marker(named: &BTreeMap<(String, String, u64), Vec<Entry>>) -> bool {
    let first = named.keys().next().map(|key| &key.0);
    let file_name = |entry: &Entry| Name::new(entry.snapshot.source.rsplit('/').next().unwrap_or_default());
    named.iter().all(|(key, group)| Some(&key.0) == first && !file_name(&group[0]).names_instance)
}

fn belong_together(one: &Entry, other: &Entry) -> bool {
    let have_ids = one.snapshot.form == Form::Traceback && other.snapshot.form == Form::Traceback;
    let is_same_run = || have_ids && Continuity::between(&one.snapshot, &other.snapshot).is_same_run();
    one.name.folder == other.name.folder && (!one.name.may_name_instance || is_same_run())
}

/// Orders one instance's dumps, and splits them where the process was started again.
fn runs_of(entries: Vec<Entry>) -> Vec<Run> {
    let (mut proofs, mut entries): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.snapshot.only_leaked);
    if entries.is_empty() {
        std::mem::swap(&mut proofs, &mut entries);
    }
    entries.sort_by_key(|entry| entry.position);
    let (mut entries, mut doubles) = one_for_each_moment(entries);
    let order = order::sort(&mut entries);
    let mut runs: Vec<Run> = Vec::new();
    for entry in entries {
        let is_first = runs.is_empty();
        match runs.iter_mut().rev().take(RUNS_COMPARED).find(|run| continues(run, &entry.snapshot, order)) {
            Some(run) if run.snapshots.last().is_some_and(|last| is_copy(last, &entry.snapshot)) => {
                run.doubles.push(entry.snapshot.source)
            }
            Some(run) => {
                run.position = run.position.min(entry.position);
                run.snapshots.push(entry.snapshot);
            }
            None => runs.push(Run { follows_restart: !is_first, ..new_run(entry, order) }),
        }
    }
    if let Some(last) = runs.last_mut() {
        last.doubles.append(&mut doubles);
        last.leak_proof =
            proofs.into_iter().max_by_key(|proof| (proof.snapshot.time, proof.position)).map(|proof| proof.snapshot);
    }
    runs
}

/// Keeps the richest of the forms in which one moment was saved, and returns the others' names.
fn one_for_each_moment(entries: Vec<Entry>) -> (Vec<Entry>, Vec<Arc<str>>) {
    let mut kept: Vec<Entry> = Vec::new();
    let mut moments = HashMap::<_, usize>::default();
    let mut doubles = Vec::new();
    for mut entry in entries {
        let moment = (entry.name.folder.clone(), entry.name.stem.clone(), entry.name.moment.clone());
        let twin = moments.get(&moment).map(|&index| &mut kept[index]);
        match twin.filter(|twin| {
            !entry.shares_file
                && !twin.shares_file
                && (twin.snapshot.form != entry.snapshot.form || twin.snapshot.groups == entry.snapshot.groups)
        }) {
            Some(twin) => {
                let (time, position) = (twin.snapshot.time.or(entry.snapshot.time), twin.position);
                if (entry.snapshot.extent, entry.snapshot.form) > (twin.snapshot.extent, twin.snapshot.form) {
                    std::mem::swap(twin, &mut entry);
                }
                (twin.snapshot.time, twin.position) = (time, position);
                doubles.push(entry.snapshot.source);
            }
            None => {
                moments.insert(moment, kept.len());
                kept.push(entry);
            }
        }
    }
    (kept, doubles)
}

fn continues(run: &Run, snapshot: &Snapshot, order: Order) -> bool {
    let Some(last) = run.snapshots.last() else { return false };
    if last.ending.is_some() {
        return is_copy(last, snapshot);
    }
    let traceback = run.snapshots.iter().rev().take(RUNS_COMPARED).find(|earlier| earlier.form == Form::Traceback);
    traceback.is_none_or(|earlier| {
        let continuity = Continuity::between(earlier, snapshot);
        // Where time is known to run forwards, goroutines that all got younger are new ones.
        let went_back = order != Order::Ages && continuity.order(PROVING_GAP) == Ordering::Greater;
        !continuity.is_another_run() && !went_back
    })
}

/// Two honest dumps can be equal. But a crash happens once, a profile has its time, and every HTTP
/// request for a dump starts a goroutine with a new id.
fn is_copy(one: &Snapshot, other: &Snapshot) -> bool {
    let is_fetched =
        || one.groups.iter().any(|group| group.stack.find("net/http.(*connReader).backgroundRead").is_some());
    let is_unique = match one.form {
        Form::Traceback => one.ending.is_some() || is_fetched(),
        Form::Protobuf => one.time.is_some() && one.time == other.time,
        Form::Counted => false,
    };
    one.seats == other.seats && is_unique && one.source != other.source && one.groups == other.groups
}
