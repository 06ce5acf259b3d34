//! What the script reads. `script/data.js` unpacks it.
//!
//! The processes of a fleet repeat their texts, frames and stacks, so each is listed once and named by its index.
//! Frames and buckets are so many that they are arrays rather than objects, which saves the keys.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::report::outline::{Arrow, ShownTier};
use crate::report::view::{Bucket, BucketId, Changes, Counts, Finding, Frame, Process, Report, Snapshot, census};
use crate::triage::Origin;

type TextIndex = usize;
type FrameIndex = usize;
type StackIndex = usize;
type BucketIndex = usize;

#[derive(Serialize)]
pub struct Data<'a> {
    texts: Vec<Cow<'a, str>>,
    frames: Vec<PackedFrame<'a>>,
    stacks: Vec<Vec<FrameIndex>>,
    processes: Vec<PackedProcess<'a>>,
    /// The index of each process, and in a word or two what is wrong with it, or an empty text.
    pub fleet: Vec<(usize, String)>,
    /// The process to show first.
    featured: usize,
}

/// Items in the order of their first use, which is the same from run to run.
#[derive(Default)]
struct Tables<'a> {
    texts: IndexSet<Cow<'a, str>, RandomState>,
    frames: IndexMap<&'a Frame, PackedFrame<'a>, RandomState>,
    stacks: IndexSet<Vec<FrameIndex>, RandomState>,
    /// Saves hashing a stack again. Equal frames may still have two addresses, as when only their creators differ.
    stacks_by_address: HashMap<*const [Arc<Frame>], StackIndex>,
}

/// Function, short function, file, line, short location, origin and link.
type PackedFrame<'a> = (TextIndex, TextIndex, TextIndex, u32, String, Origin, Option<&'a str>);

/// The first of several dumps in a row, and the count in each.
type CountRun = (usize, Vec<u64>);

/// Id, stack, focus, creator, tier, counts, series, state, facts, reason, labels, and the remarks among its frames.
type PackedBucket = (
    TextIndex,
    StackIndex,
    usize,
    Option<FrameIndex>,
    ShownTier,
    Vec<CountRun>,
    TextIndex,
    TextIndex,
    TextIndex,
    Option<TextIndex>,
    Vec<String>,
    Vec<(usize, TextIndex)>,
);

#[derive(Serialize)]
struct PackedProcess<'a> {
    name: &'a str,
    census: String,
    dumps: &'a [Snapshot],
    buckets: Vec<PackedBucket>,
    /// The stacks of findings and then the parked ones, most suspicious first.
    ranked: Vec<BucketIndex>,
    graphs: Vec<PackedGraph<'a>>,
    changes: Option<PackedChanges>,
}

#[derive(Serialize)]
struct PackedGraph<'a> {
    title: &'static str,
    parties: Vec<(Option<BucketIndex>, String)>,
    resources: Vec<&'a str>,
    /// From, to, kind and label.
    arrows: Vec<(usize, usize, Arrow, &'static str)>,
}

#[derive(Serialize)]
struct PackedChanges {
    summary: String,
    came: Vec<BucketIndex>,
    went: Vec<BucketIndex>,
    moved: Vec<PackedMove>,
}

/// From, to, how many goroutines, and the signed frames of the diff.
type PackedMove = (BucketIndex, BucketIndex, u64, Vec<(char, FrameIndex)>);

impl<'a> Data<'a> {
    pub fn new(report: &'a Report) -> Data<'a> {
        let mut tables = Tables::default();
        let processes = report.processes.iter().map(|process| tables.process(process)).collect();
        let featured = report.featured().first().and_then(|&first| report.processes.element_offset(first));
        Data {
            texts: tables.texts.into_iter().collect(),
            frames: tables.frames.into_values().collect(),
            stacks: tables.stacks.into_iter().collect(),
            processes,
            fleet: fleet(report),
            featured: featured.unwrap_or(0),
        }
    }
}

impl<'a> Tables<'a> {
    fn process(&mut self, process: &'a Process) -> PackedProcess<'a> {
        let in_findings = process.findings.iter().flat_map(|finding| {
            let exhibits = finding.exhibits(process).into_iter().map(|exhibit| exhibit.bucket);
            exhibits.map(|bucket| bucket.id.index).chain(indexes(&finding.related))
        });
        PackedProcess {
            name: &process.name,
            census: census(process),
            dumps: &process.snapshots,
            buckets: process.buckets.iter().map(|bucket| self.bucket(bucket)).collect(),
            ranked: in_findings.chain(indexes(&process.parked)).collect(),
            graphs: process.findings.iter().filter_map(graph).collect(),
            changes: process.changes.as_ref().map(|changes| self.changes(changes)),
        }
    }

    fn bucket(&mut self, bucket: &'a Bucket) -> PackedBucket {
        (
            self.text(bucket.id.to_string()),
            self.stack(&bucket.frames),
            bucket.focus,
            bucket.creator.as_ref().map(|creator| self.frame(creator)),
            bucket.shown_tier(),
            stretches(&bucket.counts),
            self.text(bucket.series()),
            self.text(&*bucket.state),
            self.text(bucket.facts()),
            bucket.reason.as_deref().map(|reason| self.text(reason)),
            bucket.labels(),
            bucket.remarks().map(|(depth, remark)| (depth, self.text(remark))).collect(),
        )
    }

    fn changes(&mut self, changes: &'a Changes) -> PackedChanges {
        let moved = changes.moved.iter().map(|moved| {
            let diff = moved.diff.iter().map(|line| (line.sign, self.frame(&line.frame))).collect();
            (moved.from.index, moved.to.index, moved.goroutines, diff)
        });
        PackedChanges {
            summary: changes.summary(),
            came: indexes(&changes.came),
            went: indexes(&changes.went),
            moved: moved.collect(),
        }
    }

    fn stack(&mut self, frames: &'a [Arc<Frame>]) -> StackIndex {
        if let Some(&known) = self.stacks_by_address.get(&std::ptr::from_ref(frames)) {
            return known;
        }
        let packed = frames.iter().map(|frame| self.frame(frame)).collect();
        let (index, _) = self.stacks.insert_full(packed);
        self.stacks_by_address.insert(frames, index);
        index
    }

    fn frame(&mut self, frame: &'a Frame) -> FrameIndex {
        if let Some(known) = self.frames.get_index_of(frame) {
            return known;
        }
        let [function, short, file] =
            [&*frame.function, frame.short_function(), &frame.file].map(|text| self.text(text));
        let packed = (function, short, file, frame.line, frame.short_location(), frame.origin, frame.url.as_deref());
        self.frames.insert_full(frame, packed).0
    }

    fn text(&mut self, text: impl Into<Cow<'a, str>>) -> TextIndex {
        self.texts.insert_full(text.into()).0
    }
}

/// Processes with findings come first, and then those with undecided stacks.
fn fleet(report: &Report) -> Vec<(usize, String)> {
    let mut processes: Vec<_> = report.processes.iter().enumerate().collect();
    processes.sort_by_key(|(_, process)| (process.findings.is_empty(), process.undecided.is_empty()));
    let outcome = |process: &Process| {
        let titles: BTreeSet<_> = process.findings.iter().map(|finding| finding.title).collect();
        let undecided = (!process.undecided.is_empty()).then_some("undecided");
        titles.into_iter().chain(undecided).collect::<Vec<_>>().join(", ")
    };
    processes.into_iter().map(|(index, process)| (index, outcome(process))).collect()
}

fn graph(finding: &Finding) -> Option<PackedGraph<'_>> {
    let graph = finding.wait_graph()?;
    let parties =
        graph.parties.iter().map(|step| (step.bucket.map(|id| id.index), format!("{} {}", step.who, step.what)));
    let arrows = graph.arrows.iter().map(|&(from, to, arrow)| (from, to, arrow, arrow.label())).collect();
    Some(PackedGraph { title: finding.title, parties: parties.collect(), resources: graph.resources, arrows })
}

fn stretches(counts: &Counts) -> Vec<CountRun> {
    let seen: Vec<_> = counts.seen().collect();
    let in_a_row = seen.chunk_by(|(earlier, _), (later, _)| earlier + 1 == *later);
    in_a_row.map(|dumps| (dumps[0].0, dumps.iter().map(|&(_, count)| count).collect())).collect()
}

fn indexes(ids: &[BucketId]) -> Vec<BucketIndex> {
    ids.iter().map(|id| id.index).collect()
}
