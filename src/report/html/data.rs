//! What the script reads. `script/data.js` unpacks it.
//!
//! The processes of a fleet repeat their texts, frames and stacks, so each is listed once and named by its index.
//! Frames and buckets are so many that they are arrays rather than objects, which saves the keys.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;

use crate::report::view::{Bucket, BucketId, Changes, Counts, Finding, Frame, Process, Report, Snapshot, Tier, census};
use crate::triage::{FaultKind, Origin};

type TextIndex = usize;
type FrameIndex = usize;
type StackIndex = usize;
type BucketIndex = usize;

#[derive(Serialize)]
pub struct Data<'a> {
    #[serde(flatten)]
    tables: Tables<'a>,
    processes: Vec<PackedProcess<'a>>,
    /// The index of each process, and in a word or two what is wrong with it. That is empty where nothing was found.
    pub fleet: Vec<(usize, String)>,
    /// The process to show first.
    featured: usize,
}

#[derive(Default, Serialize)]
struct Tables<'a> {
    texts: Table<Cow<'a, str>, Cow<'a, str>>,
    frames: Table<&'a Frame, PackedFrame<'a>>,
    stacks: Table<Vec<FrameIndex>, Vec<FrameIndex>>,
    /// Only a shortcut: whether equal stacks share an address depends on which thread read them.
    #[serde(skip)]
    stacks_by_address: HashMap<*const [Arc<Frame>], StackIndex>,
}

/// Function, short function, file, line, short location, origin and link.
type PackedFrame<'a> = (TextIndex, TextIndex, TextIndex, u32, String, Origin, Option<&'a str>);

/// The first of several dumps in a row, and the count in each.
type Stretch = (usize, Vec<u64>);

/// Id, stack, focus, creator, tier, counts, series, state, facts, reason and labels.
type PackedBucket<'a> = (
    TextIndex,
    StackIndex,
    usize,
    Option<FrameIndex>,
    PageTier,
    Vec<Stretch>,
    TextIndex,
    TextIndex,
    TextIndex,
    Option<TextIndex>,
    &'a [String],
);

/// JSON counts an undecided stack as parked, but the page gives it a tier of its own.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum PageTier {
    Undecided,
    #[serde(untagged)]
    Other(Tier),
}

#[derive(Serialize)]
struct PackedProcess<'a> {
    name: &'a str,
    census: String,
    dumps: &'a [Snapshot],
    buckets: Vec<PackedBucket<'a>>,
    /// The stacks of findings and then the parked ones, most suspicious first.
    ranked: Vec<BucketIndex>,
    findings: Vec<PackedFinding<'a>>,
    changes: Option<PackedChanges>,
}

#[derive(Serialize)]
struct PackedFinding<'a> {
    kind: FaultKind,
    parties: Vec<PackedParty<'a>>,
}

/// A step of a finding's chain: its stack, its words, what it waits for, and the stack that should release that.
type PackedParty<'a> = (BucketIndex, String, Option<&'a str>, Option<BucketIndex>);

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
        Data { tables, processes, fleet: fleet(report), featured: featured.unwrap_or(0) }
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
            findings: process.findings.iter().map(finding).collect(),
            changes: process.changes.as_ref().map(|changes| self.changes(changes)),
        }
    }

    fn bucket(&mut self, bucket: &'a Bucket) -> PackedBucket<'a> {
        (
            self.text(bucket.id.to_string()),
            self.stack(&bucket.frames),
            bucket.focus,
            bucket.creator.as_ref().map(|creator| self.frame(creator)),
            if bucket.undecided { PageTier::Undecided } else { PageTier::Other(bucket.tier) },
            stretches(&bucket.counts),
            self.text(bucket.series()),
            self.text(&bucket.state),
            self.text(bucket.facts()),
            bucket.reason.as_ref().map(|reason| self.text(reason)),
            &bucket.labels,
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
        let index = self.stacks.intern(packed);
        self.stacks_by_address.insert(frames, index);
        index
    }

    fn frame(&mut self, frame: &'a Frame) -> FrameIndex {
        self.frames.find(&frame).unwrap_or_else(|| {
            let [function, short, file] =
                [&*frame.function, frame.short_function(), &frame.file].map(|text| self.text(text));
            let url = frame.url.as_deref();
            self.frames.add(frame, (function, short, file, frame.line, frame.short_location(), frame.origin, url))
        })
    }

    fn text(&mut self, text: impl Into<Cow<'a, str>>) -> TextIndex {
        self.texts.intern(text.into())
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

fn finding(finding: &Finding) -> PackedFinding<'_> {
    let parties = finding.steps.iter().filter_map(|step| {
        let behind = step.behind.and_then(|behind| finding.steps[behind].bucket).map(|bucket| bucket.index);
        Some((step.bucket?.index, format!("{} {}", step.who, step.what), step.resource.as_deref(), behind))
    });
    PackedFinding { kind: finding.kind, parties: parties.collect() }
}

fn stretches(counts: &Counts) -> Vec<Stretch> {
    let seen: Vec<_> = counts.seen().collect();
    let in_a_row = seen.chunk_by(|(earlier, _), (later, _)| earlier + 1 == *later);
    in_a_row.map(|dumps| (dumps[0].0, dumps.iter().map(|&(_, count)| count).collect())).collect()
}

fn indexes(ids: &[BucketId]) -> Vec<BucketIndex> {
    ids.iter().map(|id| id.index).collect()
}

/// Items in the order of their first use, which is the same from run to run.
#[derive(Serialize)]
#[serde(transparent)]
struct Table<Key, Item> {
    items: Vec<Item>,
    #[serde(skip)]
    indexes: HashMap<Key, usize>,
}

impl<Key, Item> Default for Table<Key, Item> {
    fn default() -> Self {
        Table { items: Vec::new(), indexes: HashMap::default() }
    }
}

impl<Key: Eq + Hash, Item> Table<Key, Item> {
    fn find(&self, key: &Key) -> Option<usize> {
        self.indexes.get(key).copied()
    }

    fn add(&mut self, key: Key, item: Item) -> usize {
        let index = self.items.len();
        self.items.push(item);
        self.indexes.insert(key, index);
        index
    }
}

impl<Item: Clone + Eq + Hash> Table<Item, Item> {
    fn intern(&mut self, item: Item) -> usize {
        self.find(&item).unwrap_or_else(|| self.add(item.clone(), item))
    }
}
