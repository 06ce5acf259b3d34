//! The view of one process.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::frames::Frames;
use super::redact::Redactor;
use super::sources::{Sources, process_name};
use super::types::{Bucket, BucketId, Finding, IdleLibrary, Link, Process, Snapshot, Tier, Turnover, Verdict};
use super::{Analysis, changes, grouping, last_words};
use crate::model::source_path::ModuleFile;
use crate::model::{Extent, Symbol};
use crate::triage::{self, Basis, Hider, Origin, Tie};
use crate::words;

const IDS_SHOWN: usize = 5;
/// No reader follows a longer chain, and it bounds the size of one finding.
const LINKS_SHOWN: usize = 8;

pub fn process<'a>(analysis: &Analysis<'a>, sources: &Sources, frames: &mut Frames<'a>, redactor: Redactor) -> Process {
    let Analysis { process, triage } = analysis;
    let buckets: Vec<Bucket> =
        (0..process.buckets.len()).map(|index| bucket(analysis, index, frames, redactor)).collect();
    let snapshots: Vec<Snapshot> = (process.run.snapshots.iter())
        .map(|snapshot| Snapshot {
            source: sources.name(&snapshot.source),
            format: snapshot.form,
            goroutines: snapshot.total(),
            truncated: snapshot.extent == Extent::Cut,
            partial: snapshot.extent == Extent::Excerpt,
            time: snapshot.time.map(|time| format!("{time:.3}")),
        })
        .collect();
    let mut names: Vec<String> = snapshots.iter().map(|snapshot| snapshot.source.clone()).collect();
    names.dedup();
    let mut locks = BTreeMap::new();
    let last_words = |found: &triage::Finding| {
        Some(last_words::evidence(found.message.as_ref()?, process.run.snapshots.last()?, sources, redactor))
    };
    Process {
        name: process_name(&names),
        build: process.run.build,
        verdict: verdict(analysis),
        grouping: grouping::describe(process, names),
        snapshots,
        findings: triage
            .findings
            .iter()
            .map(|found| finding(found, last_words(found), &buckets, &mut locks, redactor))
            .collect(),
        parked: triage.parked.iter().map(|&index| buckets[index].id).collect(),
        idle: idle(analysis, &buckets, redactor),
        changes: changes::changes(process, &buckets),
        buckets,
    }
}

fn verdict(Analysis { process, triage }: &Analysis) -> Verdict {
    let snapshots = &process.run.snapshots;
    // A dump that is cut at 64 MiB after whole ones is what a leak looks like.
    let ends_whole = process.compared.last() == Some(&(snapshots.len() - 1));
    let is_series = process.is_series() && ends_whole && !snapshots[0].only_leaked && !process.run.is_ambiguous();
    match triage.findings.is_empty() {
        false => Verdict::Suspect,
        true if is_series && !process.is_brief() && process.has_names() => Verdict::Clear,
        true => Verdict::Inconclusive,
    }
}

fn bucket<'a>(
    Analysis { process, triage }: &Analysis<'a>,
    index: usize,
    frames: &mut Frames<'a>,
    redactor: Redactor,
) -> Bucket {
    let (bucket, verdict, group) = (&process.buckets[index], &triage.verdicts[index], process.sample(index));
    let (tier, reason) = match verdict.tier {
        triage::Tier::Finding => (Tier::Finding, None),
        triage::Tier::Parked => (Tier::Parked, None),
        triage::Tier::Busy => (Tier::Busy, None),
        triage::Tier::Idle(rest) => (Tier::Idle, Some(rest.reason)),
        triage::Tier::Hidden(Hider::Baseline) => (Tier::Idle, Some("it rests in the baseline too")),
        triage::Tier::Hidden(Hider::Focus) => (Tier::Hidden, Some("it does not match --focus")),
        triage::Tier::Hidden(Hider::Ignore) => (Tier::Hidden, Some("it matches --ignore")),
    };
    let turnover = &process.tracks.turnover[index];
    let stayed =
        turnover.present.iter().filter(|track| track.seen as usize == process.tracks.snapshots.len()).count() as u64;
    let creator_origin = |creator: &crate::model::Frame| match verdict.role.origins.last() {
        _ if creator.is_standard => Origin::Standard,
        Some(Origin::Library) => Origin::Library,
        _ => Origin::Own,
    };
    Bucket {
        id: BucketId { index, hash: bucket.id },
        tier,
        state: redactor.text(group.state()),
        counts: bucket.counts.clone(),
        minutes: verdict.stay.minutes,
        turnover: (triage.basis == Basis::Ids).then_some(Turnover { stayed, came: turnover.came, left: turnover.left }),
        goroutines: turnover.present.iter().take(IDS_SHOWN).map(|track| track.seat.id).collect(),
        reason: reason.map(|reason| redactor.text(reason)),
        labels: group.labels.iter().filter(|_| !redactor.is_on).map(|labels| redactor.text(labels)).collect(),
        focus: verdict.role.focus,
        frames: frames.stack(&bucket.stack, &verdict.role.origins),
        creator: bucket.stack.creator.as_ref().map(|creator| frames.frame(creator, creator_origin(creator))),
    }
}

/// `locks` numbers the locks of a process in the order in which its findings mention them.
fn finding(
    found: &triage::Finding,
    last_words: Option<String>,
    buckets: &[Bucket],
    locks: &mut BTreeMap<usize, usize>,
    redactor: Redactor,
) -> Finding {
    let id = |index: usize| buckets[index].id;
    let link = |link: &triage::Link| {
        let (lock, role) = match link.tie {
            Tie::Holder { lock, address } => {
                let next = locks.len() + 1;
                let number = *locks.entry(lock).or_insert(next);
                let name = if redactor.is_on || address == 0 {
                    format!("L{number}")
                } else {
                    format!("L{number} ({address:#x})")
                };
                (Some(name.clone()), format!("Probable holder of {name}"))
            }
            Tie::Child | Tie::Server => (None, "Waits for".to_owned()),
            Tie::OtherParty => (None, "Other party".to_owned()),
        };
        Link { waiter: id(link.waiter), awaited: id(link.awaited), lock, role, reason: redactor.text(&link.reason) }
    };
    let stacks = found.chain.iter().map(|link| link.awaited).chain([found.bucket]);
    let modules: BTreeSet<String> = stacks
        .flat_map(|index| buckets[index].frames.iter())
        .filter_map(|frame| ModuleFile::new(&frame.file, Symbol::new(&frame.function).package))
        .map(|ModuleFile { module, version, .. }| format!("{module}@{version}"))
        .collect();
    Finding {
        kind: found.kind,
        confidence: found.confidence,
        bucket: id(found.bucket),
        cause: found.cause.map(id),
        related: found.related.iter().map(|&index| id(index)).collect(),
        summary: redactor.text(&found.summary),
        evidence: last_words.into_iter().chain(found.evidence.iter().map(|evidence| redactor.text(evidence))).collect(),
        check: redactor.text(&found.check),
        chain: found.chain.iter().take(LINKS_SHOWN).map(link).collect(),
        modules: modules.into_iter().collect(),
    }
}

fn idle(Analysis { triage, .. }: &Analysis, buckets: &[Bucket], redactor: Redactor) -> Vec<IdleLibrary> {
    let mut by_library = BTreeMap::<&str, Vec<&Bucket>>::new();
    for (verdict, bucket) in triage.verdicts.iter().zip(buckets).filter(|(_, bucket)| bucket.tier == Tier::Idle) {
        by_library
            .entry(if let triage::Tier::Idle(rest) = verdict.tier { rest.library } else { "baseline" })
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
    let totals: Vec<u64> = process.snapshots.iter().map(|snapshot| snapshot.goroutines).collect();
    let stacks = words::counted(process.buckets.iter().filter(|bucket| bucket.last_count() > 0).count(), "stack");
    match totals.as_slice() {
        [only] => format!("{} in {stacks}", words::counted(*only, "goroutine")),
        _ => format!("{} goroutines in {stacks}", words::series(totals.into_iter())),
    }
}
