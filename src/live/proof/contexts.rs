//! The contexts of package `context`: which channels are their `Done`, and which of them have deadlines.

use foldhash::{HashMap, HashSet};

use super::timers::Timer;
use super::{DumpedProcess, read_each};
use crate::live::error::Mismatch;
use crate::live::memory::{Memory, WORD, word, words};
use crate::live::types::{Field, Types, is_channel, pointee};

/// The function whose closure a deadline's timer calls. The closure's first variable is the context.
const DEADLINE_SETTER: &str = "context.WithDeadline";
/// Following more contexts and their children would delay a dump by seconds.
const MAX_BYTES: usize = 64 << 20;
/// What a read costs besides its bytes.
const READ_COST: usize = 128;
/// In a map's descriptor: the type of the groups or buckets that hold its entries.
const MAP_GROUP_TYPE: u64 = 64;
/// In the header of a map from before Go 1.24: the bytes with its flags and the logarithm of its number of buckets.
const MAP_FLAGS: usize = 8;
const MAP_BUCKETS_LOG: usize = 9;
const SAME_SIZE_GROWTH: u8 = 8;

#[derive(Clone)]
pub struct Contexts {
    /// The size of a `cancelCtx`.
    size: usize,
    parent_type: u64,
    done: [Field; 2],
    children: Field,
    /// The descriptors of `cancelCtx` and `timerCtx`, the children that can have children.
    plain_type: u64,
    timed_type: Option<u64>,
    /// Only in Go 1.20 does a `timerCtx` point to its `cancelCtx`, and not start with it.
    is_timed_apart: bool,
    group_size: usize,
    /// From Go 1.24 on: where a map's table has its groups and their number less one.
    table: Option<Field>,
}

impl Contexts {
    /// `None` for a program that makes no context that can be cancelled.
    pub fn find(memory: &dyn Memory, types: &Types) -> Result<Option<Self>, Mismatch> {
        let Ok(plain) = types.find("context.cancelCtx", "children") else { return Ok(None) };
        let timed = types.find("context.timerCtx", "deadline").ok();
        let group = memory.words(plain.type_of("children")?.wrapping_add(MAP_GROUP_TYPE));
        let group_size = group.and_then(|[group]| memory.words(group)).map(|[size]| size as usize);
        let table = types.find("maps.table", "groups").ok();
        Ok(Some(Self {
            size: plain.size,
            parent_type: plain.type_of("Context")?,
            done: plain.two_words("done.v")?,
            children: plain.field("children")?,
            plain_type: plain.address,
            timed_type: timed.as_ref().map(|timed| timed.address),
            is_timed_apart: timed.is_some_and(|timed| timed.field("cancelCtx").is_ok()),
            group_size: group_size.filter(|size| (WORD..MAX_BYTES).contains(size)).ok_or("its maps are unknown")?,
            table: table.map(|table| table.field("groups.data")).transpose()?,
        }))
    }

    /// When the context of each `Done` channel runs out, by its own deadline or an ancestor's.
    pub fn deadlines(&self, process: &DumpedProcess, timers: &[Timer]) -> Option<HashMap<u64, i64>> {
        let memory = process.memory;
        let arguments: Vec<_> = timers.iter().map(|timer| timer.argument).collect();
        let closures = read_each(memory, &arguments, 2 * WORD, |_, closure| (word(closure, 0), word(closure, WORD)));
        let mut is_setter = HashMap::default();
        let name = |code| process.sites.function(memory, code).map(|function| function.name());
        let mut timed = Vec::new();
        for (timer, closure) in timers.iter().zip(closures) {
            let Some((when, (code, context))) = timer.when.zip(closure) else { continue };
            if *is_setter.entry(code).or_insert_with(|| name(code).is_some_and(|it| it.starts_with(DEADLINE_SETTER))) {
                timed.push((when, context));
            }
        }
        self.inherit(memory, timed)
    }

    /// Hands the deadline of each `timerCtx` down to its descendants.
    pub fn inherit(&self, memory: &dyn Memory, mut timed: Vec<(i64, u64)>) -> Option<HashMap<u64, i64>> {
        // The earliest goes first, so that a descendant gets the first deadline that will cancel it.
        timed.sort_unstable();
        let mut walk = Walk { contexts: self, memory, budget: MAX_BYTES, kinds: HashMap::default() };
        let (mut seen, mut deadlines) = (HashSet::default(), HashMap::default());
        for (when, root) in timed {
            let mut queue = Vec::from_iter(self.within_timed(memory, root));
            while let Some(context) = queue.pop() {
                let Some(record) = seen.insert(context).then(|| walk.read(context, self.size)).flatten() else {
                    continue;
                };
                deadlines.insert(self.done[1].of(&record), when);
                queue.extend(walk.children(self.children.of(&record)).unwrap_or_default());
            }
        }
        (walk.budget > 0).then_some(deadlines)
    }

    /// Whether the object at `start` is a context, and the word at `slot` its `Done` channel.
    pub fn is_done_slot(&self, memory: &dyn Memory, start: u64, slot: u64) -> bool {
        let is_context = || {
            let record = memory.bytes(start, self.size)?;
            let [interface] = memory.words(word(&record, 0))?;
            Some(interface == self.parent_type && is_channel(memory, self.done[0].of(&record)))
        };
        slot.wrapping_sub(start) == self.done[1].offset as u64 && is_context() == Some(true)
    }

    /// The `cancelCtx` of a `timerCtx`.
    fn within_timed(&self, memory: &dyn Memory, timed: u64) -> Option<u64> {
        if self.is_timed_apart { memory.words(timed).map(|[inner]| inner) } else { Some(timed) }
    }
}

struct Walk<'a> {
    contexts: &'a Contexts,
    memory: &'a dyn Memory,
    budget: usize,
    /// The struct type behind each itab.
    kinds: HashMap<u64, Option<u64>>,
}

impl Walk<'_> {
    fn read(&mut self, address: u64, length: usize) -> Option<Vec<u8>> {
        self.budget = self.budget.saturating_sub(length.saturating_add(READ_COST));
        (self.budget > 0).then(|| self.memory.bytes(address, length))?
    }

    /// The keys of a map of children. Go zeroes a deleted key, so the map's control bytes need not be read.
    fn children(&mut self, map: u64) -> Option<Vec<u64>> {
        let header = (map != 0).then(|| self.read(map, 4 * WORD))?.filter(|header| word(header, 0) != 0)?;
        let entries = match self.contexts.table {
            Some(table) => self.groups(&header, table),
            None => self.buckets(&header),
        };
        let entries: Vec<u64> = words(&entries?).collect();
        Some(entries.array_windows().filter_map(|&[methods, child]| self.child(methods, child)).collect())
    }

    fn child(&mut self, methods: u64, child: u64) -> Option<u64> {
        if methods == 0 || child == 0 || !(methods | child).is_multiple_of(WORD as u64) {
            return None;
        }
        let Self { contexts, memory, .. } = *self;
        let pointee = || pointee(memory, memory.words::<2>(methods)?[1]);
        match (*self.kinds.entry(methods).or_insert_with(pointee))? {
            kind if kind == contexts.plain_type => Some(child),
            kind if Some(kind) == contexts.timed_type => contexts.within_timed(memory, child),
            _ => None,
        }
    }

    /// `internal/runtime/maps`: a small map is one group, and a large one a directory of tables of groups.
    fn groups(&mut self, header: &[u8], table: Field) -> Option<Vec<u8>> {
        let (directory, length, size) = (word(header, 2 * WORD), word(header, 3 * WORD), self.contexts.group_size);
        if length == 0 {
            return self.read(directory, size);
        }
        let mut tables: Vec<u64> = words(&self.read(directory, (length as usize).saturating_mul(WORD))?).collect();
        tables.dedup();
        let mut entries = Vec::new();
        for address in tables {
            let groups = self.read(address.wrapping_add(table.offset as u64), 2 * WORD)?;
            let count = (word(&groups, WORD) as usize).saturating_add(1);
            entries.extend(self.read(word(&groups, 0), count.saturating_mul(size))?);
        }
        Some(entries)
    }

    /// `runtime/map.go`: an array of buckets, the old array too while it grows, and a chain from each.
    fn buckets(&mut self, header: &[u8]) -> Option<Vec<u8>> {
        let size = self.contexts.group_size;
        let count = 1usize.checked_shl(header[MAP_BUCKETS_LOG].into())?;
        let mut entries = self.read(word(header, 2 * WORD), count.saturating_mul(size))?;
        if let old @ 1.. = word(header, 3 * WORD) {
            let count = if header[MAP_FLAGS] & SAME_SIZE_GROWTH == 0 { count / 2 } else { count };
            entries.extend(self.read(old, count * size)?);
        }
        let (mut end, mut seen) = (size, HashSet::default());
        while end <= entries.len() {
            if let next @ 1.. = word(&entries, end - WORD)
                && seen.insert(next)
            {
                entries.extend(self.read(next, size)?);
            }
            end += size;
        }
        Some(entries)
    }
}
