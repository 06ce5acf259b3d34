//! The heap as the runtime divides it (`runtime/mheap.go`): spans, each an array of objects of one size.

use std::ops::Range;

use foldhash::HashSet;

use crate::live::error::Mismatch;
use crate::live::memory::{Memory, WORD, words};
use crate::live::proof::{BATCH, read_each};
use crate::live::types::{Field, Types};
use crate::model::live::Obstacle;

pub const PAGE: u64 = 8192;
/// Enough for 16 GB of small objects, and about 100 MB of gdiff's memory.
const MAX_SPANS: u64 = 1 << 21;
/// `recordspan` maps the list of spans by itself, with room for at least 8192.
const LIST_CAPACITIES: Range<u64> = 8192..1 << 32;
const LIST_ALIGNMENT: u64 = 4096;
/// `mSpanInUse`. Stacks lie in spans of another state.
const IN_USE: u64 = 1;
const LAST_STATE: u64 = 2;
/// Finalizers, cleanups and weak pointers are "specials". None has a pointer later than this after its header.
const SPECIAL_WORDS: usize = 3;
const MAX_SPECIALS: usize = 1 << 21;

#[derive(Clone)]
pub struct SpanLayout {
    size: usize,
    start: Field,
    pages: Field,
    state: Field,
    class: Field,
    object_size: Field,
    objects: Field,
    next_free: Field,
    allocated: Field,
    first_special: Field,
    special: SpecialLayout,
}

#[derive(Clone)]
struct SpecialLayout {
    size: usize,
    next: Field,
    offset: Field,
    kind: Field,
    /// The kind that only notes an object for the heap profile. In a version not known, every kind counts.
    profile_kind: Option<u64>,
}

struct Span {
    record: u64,
    start: u64,
    /// Where its last object ends.
    end: u64,
    object_size: u64,
    has_pointers: bool,
    first_special: u64,
}

/// The spans in use, by address.
pub struct Heap<'a> {
    memory: &'a dyn Memory,
    layout: &'a SpanLayout,
    spans: Vec<Span>,
}

impl SpanLayout {
    /// `version` is such as `go1.26.3`.
    pub fn read(types: &Types, version: &str) -> Result<Self, Mismatch> {
        let (span, special) = (types.find("runtime.mspan", "npages")?, types.find("runtime.special", "kind")?);
        let minor = version.strip_prefix("go1.").and_then(|rest| rest.get(..2)?.parse().ok());
        let profile_kind = match minor {
            Some(18..=22) => Some(2),
            Some(23..=24) => Some(3),
            Some(25..=28) => Some(4),
            _ => None,
        };
        Ok(Self {
            size: span.size,
            start: span.field("startAddr")?,
            pages: span.field("npages")?,
            state: span.field("state")?,
            class: span.field("spanclass")?,
            object_size: span.field("elemsize")?,
            objects: span.field("nelems")?,
            next_free: span.field("freeindex")?,
            allocated: span.field("allocBits")?,
            first_special: span.field("specials")?,
            special: SpecialLayout {
                size: special.size,
                next: special.field("next")?,
                offset: special.field("offset")?,
                kind: special.field("kind")?,
                profile_kind,
            },
        })
    }

    /// The address of `mheap_.allspans`: the slice of spans among which `object` lies.
    pub fn find_list(&self, memory: &dyn Memory, globals: &[(Range<u64>, u64)], object: u64) -> Result<u64, Obstacle> {
        let mut reason = Obstacle::Layout;
        let mut is_list = |address, &[start, length, capacity]: &[u64; 3]| {
            let is_slice = LIST_CAPACITIES.contains(&capacity) && (1..=capacity).contains(&length);
            let [first] = (is_slice && start.is_multiple_of(LIST_ALIGNMENT)).then(|| memory.words(start))??;
            let first = memory.bytes(first, self.size)?;
            let is_span = self.start.of(&first).is_multiple_of(PAGE) && self.state.of(&first) <= LAST_STATE;
            if is_span && length > MAX_SPANS {
                reason = Obstacle::Budget;
            }
            is_span.then(|| Heap::read(memory, self, address))??.object(object).map(|_| address)
        };
        let list = globals.iter().find_map(|(range, _)| memory.scan(range, &mut is_list));
        list.ok_or(reason)
    }

    fn decode(&self, address: u64, record: &[u8]) -> Option<Span> {
        let (start, object_size) = (self.start.of(record), self.object_size.of(record));
        let length = object_size.checked_mul(self.objects.of(record))?;
        let is_whole = start.is_multiple_of(PAGE) && (1..=self.pages.of(record).checked_mul(PAGE)?).contains(&length);
        (is_whole && self.state.of(record) == IN_USE).then_some(Span {
            record: address,
            start,
            end: start.checked_add(length)?,
            object_size,
            has_pointers: self.class.of(record) & 1 == 0,
            first_special: self.first_special.of(record),
        })
    }
}

impl<'a> Heap<'a> {
    /// `None` if the spans are too many, or some cannot be read.
    pub fn read(memory: &'a dyn Memory, layout: &'a SpanLayout, list: u64) -> Option<Self> {
        let [start, length] = memory.words(list).filter(|&[_, length]| length <= MAX_SPANS)?;
        let records: Vec<u64> = words(&memory.bytes(start, length as usize * WORD)?).filter(|&it| it != 0).collect();
        let mut spans = Vec::new();
        for batch in records.chunks(BATCH) {
            for span in read_each(memory, batch, layout.size, |address, record| layout.decode(address, record)) {
                spans.extend(span?);
            }
        }
        spans.sort_unstable_by_key(|span| span.start);
        Some(Self { memory, layout, spans })
    }

    pub fn bounds(&self) -> Range<u64> {
        self.spans.first().map_or(0, |span| span.start)..self.spans.iter().map(|span| span.end).max().unwrap_or(0)
    }

    /// The object that `address` points into.
    pub fn object(&self, address: u64) -> Option<Range<u64>> {
        let span = self.span(address)?;
        let start = address - (address - span.start) % span.object_size;
        Some(start..start + span.object_size)
    }

    /// Whether the object is free at this very moment. A free object keeps the pointers that it last held.
    pub fn is_free(&self, address: u64) -> bool {
        let is_free = || {
            let (span, layout) = (self.span(address)?, self.layout);
            let (index, record) =
                ((address - span.start) / span.object_size, self.memory.bytes(span.record, layout.size)?);
            let is_same =
                layout.decode(span.record, &record).is_some_and(|now| (now.start, now.end) == (span.start, span.end));
            let bits = || self.memory.bytes(layout.allocated.of(&record).wrapping_add(index / 8), 1);
            Some(is_same && index >= layout.next_free.of(&record) && bits()?[0] >> (index % 8) & 1 == 0)
        };
        is_free() == Some(true)
    }

    /// The stretches that can hold pointers. Neighbouring spans are joined, to be read together.
    pub fn with_pointers(&self) -> Vec<Range<u64>> {
        let spans: Vec<_> = self.spans.iter().filter(|span| span.has_pointers).collect();
        let runs = spans.chunk_by(|low, high| (0..PAGE).contains(&high.start.wrapping_sub(low.end)));
        runs.map(|run| run[0].start..run[run.len() - 1].end).collect()
    }

    /// Offers each object that a finalizer or a weak pointer can bring back, and what finalizers and cleanups hold.
    pub fn visit_specials(&self, mut visit: impl FnMut(u64)) -> Option<()> {
        let layout = &self.layout.special;
        let mut heads: Vec<_> = self.spans.iter().map(|span| (span.start, span.first_special)).collect();
        let mut seen = HashSet::default();
        // The lists are followed side by side, so that one read serves many.
        loop {
            heads.retain(|&(_, special)| special != 0 && seen.insert(special));
            if heads.is_empty() || seen.len() > MAX_SPECIALS {
                return heads.is_empty().then_some(());
            }
            for batch in heads.chunks_mut(BATCH) {
                let copies = self.memory.gather(batch.iter().map(|&(_, it)| (it, layout.size + SPECIAL_WORDS * WORD)));
                for (index, (start, special)) in batch.iter_mut().enumerate() {
                    let record = copies.get(index)?;
                    if Some(layout.kind.of(record)) != layout.profile_kind {
                        visit(start.wrapping_add(layout.offset.of(record)));
                        words(&record[layout.size..]).for_each(&mut visit);
                    }
                    *special = layout.next.of(record);
                }
            }
        }
    }

    fn span(&self, address: u64) -> Option<&Span> {
        let index = self.spans.partition_point(|span| span.start <= address).checked_sub(1)?;
        Some(&self.spans[index]).filter(|span| address < span.end)
    }
}
