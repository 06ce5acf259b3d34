//! Copies goroutines out of a process that keeps running, so that each copy is of one moment.

use std::borrow::Cow;

use super::error::Mismatch;
use super::layout::{G, Layout, Status};
use super::memory::{Gathered, Memory};
use super::waits::{self, ChannelWait, ChannelWaits};

/// Goroutines are copied this many at a time: enough to share reads, and few enough that most do not run meanwhile.
pub const BATCH: usize = 256;
/// A deeper stack is copied alone.
pub const MAX_STACK_IN_BATCH: u64 = 64 << 10;
/// Only runaway recursion goes deeper, and then the innermost frames tell the story.
pub const MAX_STACK: u64 = 64 << 20;
/// A goroutine that runs during this many copies in a row is busy, and is shown as running.
const ATTEMPTS: usize = 8;

pub struct Sample<'a> {
    pub g: G,
    /// The bytes of its `runtime.g`.
    pub record: Cow<'a, [u8]>,
    /// From the stack pointer up.
    pub stack: Cow<'a, [u8]>,
    pub waits: Cow<'a, [ChannelWait]>,
    /// For a goroutine on a CPU, how many of the innermost frames came and went while it was copied.
    pub passing_frames: usize,
}

/// One attempt to copy some goroutines. Their records are read before and after the rest, to see which have run.
pub struct Batch {
    records: Gathered,
    before: Vec<Option<G>>,
    stacks: Gathered,
    waits: Vec<Option<ChannelWaits>>,
    after: Vec<Option<G>>,
}

pub enum Attempt<'a> {
    Settled(Sample<'a>),
    /// The goroutine stayed still, but its channels did not list it.
    WithoutWaits(Sample<'a>),
    Moved(G),
    /// The goroutine cannot be read, or its stack is too deep for a batch.
    Unreadable,
}

impl Batch {
    pub fn copy(memory: &dyn Memory, layout: &Layout, addresses: &[u64]) -> Self {
        let max_stack = if addresses.len() == 1 { MAX_STACK } else { MAX_STACK_IN_BATCH };
        let (copies, before) = records(memory, layout, addresses);
        let stops = before.iter().map(|g| g.and_then(|g| g.stop).filter(|stop| stop.depth.min(MAX_STACK) <= max_stack));
        let stacks =
            memory.gather(stops.map(|stop| stop.map_or((0, 0), |at| (at.sp, at.depth.min(MAX_STACK) as usize))));
        let waits = waits::read(memory, layout, &before);
        Self { records: copies, before, stacks, waits, after: records(memory, layout, addresses).1 }
    }

    pub fn get(&self, index: usize) -> Attempt<'_> {
        let Some(g) = self.before[index] else { return Attempt::Unreadable };
        let stack = match (g.stop, self.stacks.get(index)) {
            (None, _) if g.status == Status::Unused => &[],
            _ if self.after[index] != Some(g) || g.status == Status::MovingStack => return Attempt::Moved(g),
            (None, _) => &[],
            (Some(_), Some(stack)) => stack,
            (Some(_), None) => return Attempt::Unreadable,
        };
        let (record, waits) = (self.records.get(index).unwrap_or_default(), self.waits[index].as_deref());
        let sample = Sample::new(g, record, stack, waits.unwrap_or_default());
        if waits.is_some() { Attempt::Settled(sample) } else { Attempt::WithoutWaits(sample) }
    }
}

impl<'a> Sample<'a> {
    fn new(g: G, record: &'a [u8], stack: &'a [u8], waits: &'a [ChannelWait]) -> Self {
        Self { g, record: record.into(), stack: stack.into(), waits: waits.into(), passing_frames: 0 }
    }

    pub fn into_owned(self) -> Sample<'static> {
        let (record, stack, waits) = (self.record.into_owned(), self.stack.into_owned(), self.waits.into_owned());
        Sample { g: self.g, record: record.into(), stack: stack.into(), waits: waits.into(), passing_frames: 0 }
    }
}

/// Copies one goroutine until it keeps still.
pub fn take_alone(memory: &dyn Memory, layout: &Layout, address: u64) -> Result<Sample<'static>, Mismatch> {
    let mut best = None;
    for _ in 0..ATTEMPTS {
        match Batch::copy(memory, layout, &[address]).get(0) {
            Attempt::Settled(sample) => return Ok(sample.into_owned()),
            Attempt::WithoutWaits(sample) => best = Some(sample.into_owned()),
            Attempt::Moved(g) => {
                best = Some(Sample::new(G { status: Status::Running, stop: None, ..g }, &[], &[], &[]))
            }
            Attempt::Unreadable => {}
        }
    }
    best.ok_or_else(|| Mismatch(format!("the goroutine at {address:#x} cannot be read")))
}

pub fn records(memory: &dyn Memory, layout: &Layout, addresses: &[u64]) -> (Gathered, Vec<Option<G>>) {
    let copies = memory.gather(addresses.iter().map(|&address| (address, layout.g.size)));
    let decode = |(index, &address)| layout.g.decode(address, copies.get(index)?);
    let decoded = addresses.iter().enumerate().map(decode).collect();
    (copies, decoded)
}
