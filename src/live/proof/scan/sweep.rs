//! One pass over all that can hold a pointer: the heap, the goroutines, the globals and the finalizers.
//! On the heap, and on a stack of unknown shape, every word is taken for a pointer.

use std::ops::Range;
use std::time::Instant;

use foldhash::HashMap;

use super::graph::{Index, Node, ObjectGraph, PointerFilter};
use super::heap::{Heap, PAGE};
use super::stacks::Stacks;
use super::{Parked, ScannedProcess};
use crate::live::memory::{Memory, Region, WORD, words};

/// Small enough to be still in the processor's cache when it is searched.
const CHUNK: usize = 1 << 17;
/// From Go 1.22 on, a larger object starts with a word that gives its type.
const HEADER: u64 = WORD as u64;
/// Objects of a sudog's size are rounded up by less than this.
const ROUNDING: u64 = 16;
/// The sizes of the stacks that the runtime gives a thread, for the scheduler and for signals.
const THREAD_STACKS: [u64; 3] = [8 << 10, 16 << 10, 32 << 10];
/// A pointer that goroutines pass around is caught by looking at their stacks again and again, for this share of
/// the time.
const LOOK_SHARE: u32 = 8;

pub struct Sweep<'a> {
    process: &'a ScannedProcess,
    heap: &'a Heap<'a>,
    pub graph: ObjectGraph,
    filter: PointerFilter,
    /// The piece that was searched last.
    copy: Region,
    /// The objects that are contexts' `Done` channels.
    pub done_channels: Vec<u64>,
    /// The channel or function of each pending timer, by where the timer keeps it.
    timer_slots: HashMap<u64, u64>,
    /// By the start of their objects.
    processors: HashMap<u64, u64>,
}

impl<'a> Sweep<'a> {
    pub fn new(process: &'a ScannedProcess, heap: &'a Heap<'a>, targets: impl Iterator<Item = u64>) -> Self {
        let (memory, timers, mut graph) = (&*process.memory, &process.timers, ObjectGraph::default());
        targets.for_each(|start| graph.add_target(start));
        Self {
            process,
            heap,
            filter: PointerFilter::new(heap, &graph),
            graph,
            copy: Region { start: 0, bytes: Vec::new() },
            done_channels: Vec::new(),
            timer_slots: timers
                .pending(memory)
                .into_iter()
                .flatten()
                .map(|timer| (timer.slot, timer.argument))
                .collect(),
            processors: timers
                .processors(memory)
                .into_iter()
                .flatten()
                .filter_map(|it| Some((heap.object(it)?.start, it)))
                .collect(),
        }
    }

    /// Fails if something cannot be read, or `goes_on` says no.
    pub fn run(&mut self, stacks: &mut Stacks, goes_on: impl Fn() -> bool) -> Option<()> {
        if self.graph.nodes.is_empty() {
            return Some(());
        }
        let process = self.process;
        let mut next_look = self.look(stacks)?;
        // In a fixed order, a pointer that moves in step with the sweeps could slip past them all.
        let mut heap_pieces: Vec<_> = self.heap.with_pointers().into_iter().flat_map(pieces).collect();
        fastrand::shuffle(&mut heap_pieces);
        for piece in heap_pieces {
            for (slot, word) in self.search(piece).filter(|_| goes_on())? {
                self.found_in_heap(slot, word, stacks);
            }
            if Instant::now() >= next_look {
                next_look = self.look(stacks)?;
            }
        }
        // The roots are also searched for the holders just found, which saves a sweep.
        self.filter = PointerFilter::new(self.heap, &self.graph);
        self.look(stacks)?;
        for Parked { stay, words, objects, .. } in stacks.parked() {
            words.iter().chain(objects).for_each(|&word| self.found(Node::Parked(stay.id), word));
        }
        for (range, mask) in &process.globals {
            for piece in pieces(range.clone()) {
                let found = self.search(piece)?.into_iter();
                let pointers = found.filter(|&(slot, _)| may_be_pointer(&*process.memory, *mask, slot - range.start));
                pointers.for_each(|(_, word)| self.found(Node::Globals, word));
            }
        }
        std::mem::take(&mut self.timer_slots).into_values().for_each(|word| self.found(Node::Timers, word));
        let heap = self.heap;
        heap.visit_specials(|word| self.found(Node::Globals, word))
    }

    /// Returns when the next look is due.
    fn look(&mut self, stacks: &mut Stacks) -> Option<Instant> {
        let (start, process) = (Instant::now(), self.process);
        stacks.look(process, &mut |holder, word| self.found(holder, word))?;
        Some(start + start.elapsed() * LOOK_SHARE)
    }

    /// The address and value of each word that the filter admits.
    fn search(&mut self, piece: Range<u64>) -> Option<Vec<(u64, u64)>> {
        let Region { start, bytes } = &mut self.copy;
        *start = piece.start;
        bytes.resize((piece.end - piece.start) as usize, 0);
        if self.process.memory.read(piece.start, bytes) < bytes.len() {
            return None;
        }
        let (mut found, mut slot) = (Vec::new(), piece.start);
        for word in words(bytes) {
            if self.filter.admits(word) {
                found.push((slot, word));
            }
            slot += WORD as u64;
        }
        Some(found)
    }

    fn found(&mut self, holder: Node, word: u64) {
        if let Some(held) = self.filter.admits(word).then(|| self.held(word)).flatten() {
            self.graph.link(holder, held);
        }
    }

    fn held(&self, word: u64) -> Option<Index> {
        self.graph.index(Node::Object(self.heap.object(word)?.start))
    }

    fn found_in_heap(&mut self, slot: u64, word: u64, stacks: &Stacks) {
        let Some(held) = self.held(word).filter(|&held| self.graph.is_closed[held as usize]) else { return };
        let Some(holder) = self.holder(slot, stacks).filter(|_| !self.is_end_of_stack(slot, word)) else { return };
        if let (Node::Object(start), Some(contexts)) = (holder, &self.process.contexts)
            && contexts.is_done_slot(&*self.process.memory, start, slot)
        {
            self.done_channels.push(word);
        }
        self.graph.link(holder, held);
    }

    /// The record of a thread's own stack begins with its bounds, and the upper one is the start of whatever follows.
    fn is_end_of_stack(&self, slot: u64, word: u64) -> bool {
        let is_end = || {
            let record = self.heap.object(slot).filter(|it| slot == it.start + WORD as u64)?;
            let [low] = self.process.memory.words(record.start)?;
            Some(THREAD_STACKS.contains(&word.wrapping_sub(low)) && self.heap.object(low).is_none())
        };
        word.is_multiple_of(PAGE) && is_end() == Some(true)
    }

    /// The owner of the pointer at `slot`. A g or a sudog counts as its goroutine's, although the runtime can reach it.
    fn holder(&self, slot: u64, stacks: &Stacks) -> Option<Node> {
        let (object, sudog) = (self.heap.object(slot)?, &self.process.layout.sudog);
        // A goroutine's own record is searched with its stack.
        let is_record = |address: u64| {
            address.wrapping_add(self.process.layout.g.size as u64) <= object.end && stacks.goroutine(address).is_some()
        };
        let is_goroutine = is_record(object.start) || is_record(object.start.wrapping_add(HEADER));
        // Besides its timers, a processor has only spare records and the collector's notes.
        let timers = |processor: &u64| processor.wrapping_add(self.process.timers.heap.offset as u64);
        if is_goroutine || self.processors.get(&object.start).is_some_and(|processor| slot != timers(processor)) {
            return None;
        }
        if self.timer_slots.contains_key(&slot) {
            return Some(Node::Timers);
        }
        let memory: &dyn Memory = if object.start >= self.copy.start { &self.copy } else { &*self.process.memory };
        let is_sudog_sized = (object.end - object.start).wrapping_sub(sudog.size as u64) < ROUNDING;
        if let Some(owner) =
            is_sudog_sized.then(|| stacks.goroutine(sudog.goroutine.read(memory, object.start)?)).flatten()
        {
            return Some(owner);
        }
        let holder = Node::Object(object.start);
        (self.graph.index(holder).is_some() || !self.heap.is_free(object.start)).then_some(holder)
    }
}

fn may_be_pointer(memory: &dyn Memory, mask: u64, offset: u64) -> bool {
    let index = offset / WORD as u64;
    let bits = (mask != 0).then(|| memory.bytes(mask.wrapping_add(index / 8), 1)).flatten();
    bits.is_none_or(|bits| bits[0] >> (index % 8) & 1 == 1)
}

fn pieces(range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    range.clone().step_by(CHUNK).map(move |start| start..range.end.min(start.saturating_add(CHUNK as u64)))
}
