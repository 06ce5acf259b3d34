//! Copies goroutines out of a process that keeps running, so that each copy is of one moment.

use super::error::Mismatch;
use super::layout::{G, Layout, Status};
use super::memory::{Gathered, Memory};
use super::waits::{self, Wait};

/// Goroutines are copied this many at a time: enough to share reads, and few enough that most do not run meanwhile.
pub const BATCH: usize = 128;
/// A deeper stack is copied alone.
pub const MAX_STACK_IN_BATCH: u64 = 64 << 10;
/// Only runaway recursion goes deeper, and then the innermost frames tell the story.
pub const MAX_STACK: u64 = 64 << 20;
/// A goroutine that runs during this many copies in a row is busy, and is shown as running.
const ATTEMPTS: usize = 8;

pub struct Sample {
    pub g: G,
    /// The bytes of its `runtime.g`.
    pub record: Vec<u8>,
    /// From the stack pointer up.
    pub stack: Vec<u8>,
    pub waits: Vec<Wait>,
    /// For a goroutine on a CPU, how many of the innermost frames came and went while it was copied.
    pub passing_frames: usize,
}

enum Attempt {
    Settled(Sample),
    /// It stayed still, but the channels did not list it.
    WithoutWaits(Sample),
    Moved(G),
    Unreadable,
}

/// A sample of each goroutine in use among `addresses`, with its index there.
pub fn take(memory: &dyn Memory, layout: &Layout, addresses: &[u64]) -> Result<Vec<(usize, Sample)>, Mismatch> {
    let mut samples = Vec::with_capacity(addresses.len());
    for (index, first) in attempt(memory, layout, addresses, MAX_STACK_IN_BATCH).into_iter().enumerate() {
        let sample = match first {
            Attempt::Settled(sample) => sample,
            _ => take_alone(memory, layout, addresses[index])?,
        };
        samples.extend((sample.g.status != Status::Unused).then_some((index, sample)));
    }
    Ok(samples)
}

/// As [`take`], but leaves out the goroutines that move while they are copied.
pub fn take_settled(memory: &dyn Memory, layout: &Layout, addresses: &[u64]) -> Vec<(usize, Sample)> {
    let settled = |(index, first)| match first {
        Attempt::Settled(sample) => Some((index, sample)),
        Attempt::Unreadable => Some((index, take_alone(memory, layout, addresses[index]).ok()?)),
        _ => None,
    };
    attempt(memory, layout, addresses, MAX_STACK_IN_BATCH).into_iter().enumerate().filter_map(settled).collect()
}

fn take_alone(memory: &dyn Memory, layout: &Layout, address: u64) -> Result<Sample, Mismatch> {
    let mut best = None;
    for attempt in (0..ATTEMPTS).flat_map(|_| attempt(memory, layout, &[address], MAX_STACK)) {
        match attempt {
            Attempt::Settled(sample) => return Ok(sample),
            Attempt::WithoutWaits(sample) => best = Some(sample),
            Attempt::Moved(g) => {
                let g = G { status: Status::Running, stop: None, ..g };
                best = Some(Sample { g, record: Vec::new(), stack: Vec::new(), waits: Vec::new(), passing_frames: 0 });
            }
            Attempt::Unreadable => {}
        }
    }
    best.ok_or_else(|| Mismatch(format!("the goroutine at {address:#x} cannot be read")))
}

fn attempt(memory: &dyn Memory, layout: &Layout, addresses: &[u64], max_stack: u64) -> Vec<Attempt> {
    let (copies, before) = records(memory, layout, addresses);
    let stops = before.iter().map(|g| g.and_then(|g| g.stop));
    let stacks = memory.gather(stops.map(|stop| stop.map_or((0, 0), |at| (at.sp, at.depth.min(max_stack) as usize))));
    let waits = waits::read(memory, layout, &before);
    let (_, after) = records(memory, layout, addresses);
    let judge = |(index, waits): (usize, Option<Vec<Wait>>)| {
        let Some(g) = before[index] else { return Attempt::Unreadable };
        let stack = match (g.stop, stacks.get(index)) {
            (None, _) if g.status == Status::Unused => Vec::new(),
            _ if after[index] != Some(g) || g.status == Status::MovingStack => return Attempt::Moved(g),
            (None, _) => Vec::new(),
            (Some(stop), Some(stack)) if stop.depth.min(MAX_STACK) <= max_stack => stack.to_vec(),
            _ => return Attempt::Unreadable,
        };
        let record = copies.get(index).unwrap_or_default().to_vec();
        match waits {
            Some(waits) => Attempt::Settled(Sample { g, record, stack, waits, passing_frames: 0 }),
            None => Attempt::WithoutWaits(Sample { g, record, stack, waits: Vec::new(), passing_frames: 0 }),
        }
    };
    waits.into_iter().enumerate().map(judge).collect()
}

pub fn records(memory: &dyn Memory, layout: &Layout, addresses: &[u64]) -> (Gathered, Vec<Option<G>>) {
    let copies = memory.gather(addresses.iter().map(|&address| (address, layout.g.size)));
    let decode = |(index, &address)| layout.g.decode(address, copies.get(index)?);
    let decoded = addresses.iter().enumerate().map(decode).collect();
    (copies, decoded)
}
