//! The view of one process.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::findings::Findings;
use super::frames::Frames;
use super::notes::grouping;
use super::privacy::{InputNames, Redactor, process_name};
use super::program::build_of;
use super::types::{Bucket, BucketId, IdleLibrary, Process, Program, RareFields, Snapshot, Tier, Turnover, Versions};
use super::wording::{Wording, has_one_creator, rest_library, rest_reason};
use super::{Analysis, changes, labels};
use crate::model::{Extent, Frame, Labels, Stack, Wait};
use crate::series::{self, Departure, TimeAtStack};
use crate::triage::{self, Basis, Cohort, Hider, Origin, Rest};
use crate::words;

const IDS_SHOWN: usize = 5;
const GROWERS_SHOWN: usize = 3;

pub fn process(analysis: &Analysis, inputs: &InputNames, frames: &Frames, redactor: Redactor) -> Process {
    let Analysis { process, code, triage } = analysis;
    let labels = if redactor.is_on { Vec::new() } else { labels::of_buckets(process) };
    let buckets: Vec<Bucket> =
        (0..process.buckets.len()).map(|index| bucket(analysis, index, labels.get(index), frames, redactor)).collect();
    let snapshots: Vec<Snapshot> = (process.run.snapshots.iter())
        .map(|snapshot| Snapshot {
            source: inputs.name(&snapshot.source),
            format: snapshot.form,
            goroutines: snapshot.total(),
            truncated: snapshot.extent == Extent::Cut,
            partial: snapshot.extent == Extent::Excerpt,
            time: snapshot.time.map(|time| format!("{time:.3}")),
        })
        .collect();
    let mut names: Vec<String> = snapshots.iter().map(|snapshot| snapshot.source.clone()).collect();
    names.dedup();
    let mut findings = Findings::new(Wording { process, code, triage, redactor }, &buckets, inputs);
    let undecided: Vec<_> = triage.undecided.iter().map(|undecided| findings.undecided(undecided)).collect();
    let in_doubt = undecided.iter().flat_map(|undecided| [&undecided.bucket].into_iter().chain(&undecided.related));
    let in_doubt = in_doubt.copied().filter(|id| buckets[id.index].undecided);
    Process {
        name: process_name(&names),
        build: process.run.build,
        program: build_of(process).map(|build| Program::new(build, redactor)),
        versions: Versions::of(process, redactor),
        verdict: triage.verdict,
        grouping: grouping::describe(process, names),
        snapshots,
        findings: triage.findings.iter().map(|found| findings.finding(found)).collect(),
        parked: in_doubt.chain(triage.parked.iter().map(|&index| buckets[index].id)).collect(),
        undecided,
        grew: grew(process, &buckets),
        idle: idle(analysis, &buckets, redactor),
        changes: changes::changes(process, &buckets),
        buckets,
    }
}

fn grew(process: &series::Process, buckets: &[Bucket]) -> Vec<BucketId> {
    let (&[first, .., last], true) = (process.compared.as_slice(), process.is_whole()) else { return Vec::new() };
    let gain = |bucket: &Bucket| bucket.counts.at(last).saturating_sub(bucket.counts.at(first));
    // A gain of one is only a goroutine that was caught somewhere else before.
    let is_unreported = |bucket: &&Bucket| !matches!(bucket.tier, Tier::Finding | Tier::Hidden) && gain(bucket) > 1;
    // A count that has been as high before, and has fallen since, only swings.
    let stays_at_peak = |bucket: &&Bucket| {
        let peak = bucket.counts.peak();
        let counts = process.compared.iter().map(|&dump| bucket.counts.at(dump));
        bucket.counts.at(last) == peak && counts.skip_while(|&count| count < peak).all(|count| count == peak)
    };
    let mut growers: Vec<_> = buckets.iter().filter(is_unreported).filter(stays_at_peak).collect();
    growers.sort_by_key(|bucket| Reverse(gain(bucket)));
    growers.into_iter().take(GROWERS_SHOWN).map(|bucket| bucket.id).collect()
}

pub fn bucket(
    Analysis { process, triage, .. }: &Analysis,
    index: usize,
    labels: Option<&Labels>,
    frames: &Frames,
    redactor: Redactor,
) -> Bucket {
    let (bucket, placement, group) = (&process.buckets[index], &triage.placements[index], process.sample(index));
    let (tier, reason) = match placement.tier {
        triage::Tier::Finding => (Tier::Finding, None),
        triage::Tier::Undecided | triage::Tier::Parked => (Tier::Parked, None),
        triage::Tier::Busy => (Tier::Busy, None),
        triage::Tier::Idle(Rest::Known { .. }) if bucket.wait == Wait::Running => {
            (Tier::Idle, Some("it was caught running, in code that usually waits"))
        }
        triage::Tier::Idle(rest) => (Tier::Idle, Some(rest_reason(rest))),
        triage::Tier::Hidden(Hider::Baseline) => (Tier::Idle, Some("it rests in the baseline too")),
        triage::Tier::Hidden(Hider::Focus) => (Tier::Hidden, Some("it does not match --focus")),
        triage::Tier::Hidden(Hider::Label) => (Tier::Hidden, Some("it does not match --label")),
        triage::Tier::Hidden(Hider::Ignore) => (Tier::Hidden, Some("it matches --ignore")),
    };
    let stays = || triage.cohorts_at(index).iter().flat_map(|cohort| &cohort.stays).copied();
    let present = || stays().filter(|stay| stay.end == Departure::NotYet);
    let role = &triage.cohorts[placement.cohort].role;
    let creator_origin = |creator: &Frame| match role.origins.last() {
        _ if creator.is_standard => Origin::Standard,
        Some(Origin::Library) => Origin::Library,
        _ => Origin::Own,
    };
    let is_running = |cohort: &Cohort| cohort.wait == Wait::Running && cohort.present() > 0;
    let is_common = triage.cohorts_at(index).iter().all(|cohort| has_one_creator(process, &cohort.stays));
    let creator = bucket.stack.creator.as_ref().filter(|_| is_common);
    Bucket {
        id: BucketId { index, hash: bucket.id },
        tier,
        state: frames.text(&redactor.text(group.state())),
        partly_running: bucket.wait != Wait::Running && triage.cohorts_at(index).iter().any(is_running),
        counts: bucket.counts.clone(),
        undecided: matches!(placement.tier, triage::Tier::Undecided),
        minutes: present().map(|stay| process.goroutine(stay).1.minutes).max().unwrap_or(0),
        turnover: (triage.basis == Basis::Ids).then(|| turnover(process, stays())),
        goroutines: present().take(IDS_SHOWN).map(|stay| stay.goroutine.id).collect(),
        reason: reason.map(|reason| frames.text(&redactor.text(reason))),
        focus: role.focus,
        rare: rare_fields(&bucket.stack, labels),
        frames: frames.stack(&bucket.stack, &role.origins),
        creator: creator.map(|creator| frames.frame(creator, creator_origin(creator))),
    }
}

fn rare_fields(&Stack { panicking, elided, .. }: &Stack, labels: Option<&Labels>) -> Arc<RareFields> {
    static NONE: LazyLock<Arc<RareFields>> = LazyLock::new(Arc::default);
    let labels = labels.filter(|labels| !labels.is_empty());
    if labels.is_none() && panicking.is_none() && elided.is_none() {
        return NONE.clone();
    }
    let (label_sets, label_counts) =
        labels.map(|it| (labels::commonest_sets(it), labels::counts(it))).unwrap_or_default();
    Arc::new(RareFields { label_sets, label_counts, panicking, elided })
}

fn turnover<'a>(process: &series::Process, stays: impl Iterator<Item = &'a TimeAtStack>) -> Turnover {
    let mut turnover = Turnover { stayed: 0, came: 0, left: 0 };
    // A stay that ends in running is continued by another, at the same stack.
    for stay in stays.filter(|stay| stay.end != Departure::Ran) {
        let before =
            process.stays.dumps[..process.stays.dumps.partition_point(|&dump| dump < stay.came as usize)].last();
        let was_absent = |&dump: &usize| stay.born < stay.came || process.run.snapshots[dump].extent == Extent::Whole;
        turnover.stayed += u64::from(process.is_throughout(stay));
        turnover.came += u64::from(before.is_some_and(was_absent));
        turnover.left += u64::from(stay.end != Departure::NotYet);
    }
    turnover
}

fn idle(Analysis { triage, .. }: &Analysis, buckets: &[Bucket], redactor: Redactor) -> Vec<IdleLibrary> {
    let mut by_library = BTreeMap::<&str, Vec<&Bucket>>::new();
    for (placement, bucket) in triage.placements.iter().zip(buckets).filter(|(_, bucket)| bucket.tier == Tier::Idle) {
        by_library
            .entry(if let triage::Tier::Idle(rest) = placement.tier { rest_library(rest) } else { "baseline" })
            .or_default()
            .push(bucket);
    }
    let library = |(library, mut members): (&str, Vec<&Bucket>)| {
        members.sort_by_key(|bucket| Reverse(bucket.last_count()));
        let goroutines = members.iter().map(|bucket| bucket.last_count()).sum();
        IdleLibrary {
            library: redactor.text(library),
            goroutines,
            buckets: members.iter().map(|bucket| bucket.id).collect(),
        }
    };
    let mut libraries: Vec<_> = by_library.into_iter().map(library).collect();
    libraries.sort_by_key(|library| Reverse(library.goroutines));
    libraries
}

/// `201 → 203 → 202 goroutines in 45 stacks`
pub fn census(process: &Process) -> String {
    let totals = process.snapshots.iter().map(|snapshot| snapshot.goroutines);
    let stacks = words::counted(process.buckets.iter().filter(|bucket| bucket.last_count() > 0).count(), "stack");
    format!("{} in {stacks}", words::counted_series(totals, "goroutine"))
}
