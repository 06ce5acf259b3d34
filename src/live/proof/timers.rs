//! The runtime's timers (`runtime/time.go`), and the processors that keep those still to fire.

use std::ops::Range;

use crate::live::error::Mismatch;
use crate::live::memory::{Memory, WORD, words};
use crate::live::types::{Field, Types};

/// Far more than any machine has cores.
const MAX_PROCESSORS: u64 = 1 << 14;
/// Reading more would delay a dump by seconds.
const MAX_TIMERS: usize = 1 << 20;
/// Until Go 1.23: no status, deleted, being removed, and removed.
const STOPPED: [u64; 4] = [0, 3, 4, 5];
/// Until Go 1.23: reset to an earlier or a later time, which waits in `nextwhen`.
const RESET: [u64; 2] = [7, 8];

#[derive(Clone, Copy)]
pub struct Timer {
    /// The `nanotime` at which it fires, unless it is stopped or has fired.
    pub when: Option<i64>,
    pub period: i64,
    /// The channel that the timer sends on, or the function that it calls.
    pub argument: u64,
    /// The address at which the timer keeps `argument`.
    pub slot: u64,
}

#[derive(Clone)]
pub struct Timers {
    /// The address of `runtime.allp`.
    processors: u64,
    /// Where a processor has its timers.
    pub heap: Field,
    size: usize,
    when: Field,
    period: Field,
    argument: Field,
    /// Until Go 1.23: its status and `nextwhen`.
    status: Option<(Field, Field)>,
}

impl Timers {
    pub fn find(memory: &dyn Memory, types: &Types, bss: &Range<u64>) -> Result<Self, Mismatch> {
        let (timer, processor) = (types.find("runtime.timer", "when")?, types.find("runtime.p", "runq")?);
        let ([pool, _], pool_space) = (processor.slice("deferpool")?, processor.extent("deferpoolbuf")?);
        let is_list = |address, &[start, length, capacity]: &[u64; 3]| {
            let is_slice = start != 0 && (1..=capacity).contains(&length) && capacity <= MAX_PROCESSORS;
            let [first] = is_slice.then(|| memory.words(start))??;
            // A processor's pool always lies within the processor.
            (pool.read(memory, first)? == first.wrapping_add(pool_space.start as u64)).then_some(address)
        };
        Ok(Self {
            processors: memory.scan(bss, is_list).ok_or("it has no list of processors")?,
            heap: processor.slice("timers.heap").or_else(|_| processor.slice("timers"))?[0],
            size: timer.size,
            when: timer.field("when")?,
            period: timer.field("period")?,
            argument: timer.two_words("arg")?[1],
            status: timer.field("status").ok().zip(timer.field("nextwhen").ok()),
        })
    }

    pub fn processors(&self, memory: &dyn Memory) -> Option<Vec<u64>> {
        let [start, length] = memory.words(self.processors).filter(|&[_, length]| length <= MAX_PROCESSORS)?;
        Some(words(&memory.bytes(start, length as usize * WORD)?).collect())
    }

    /// The timers that are still to fire, or `None` if they are too many or cannot be read.
    pub fn pending(&self, memory: &dyn Memory) -> Option<Vec<Timer>> {
        // From Go 1.23 on, each entry has a time after the pointer.
        let stride = if self.status.is_some() { 1 } else { 2 };
        let processors = self.processors(memory)?;
        let mut addresses = Vec::new();
        // A timer that is changing places can be missed, so each heap is read twice.
        for processor in processors.iter().chain(&processors) {
            let [start, length] = memory.words(processor.wrapping_add(self.heap.offset as u64))?;
            let length = Some(length as usize).filter(|&length| length <= 2 * MAX_TIMERS - addresses.len())?;
            addresses.extend(words(&memory.bytes(start, length * stride * WORD)?).step_by(stride));
        }
        addresses.sort_unstable();
        addresses.dedup();
        Some(self.read(memory, &addresses).into_iter().flatten().filter(|timer| timer.when.is_some()).collect())
    }

    pub fn read(&self, memory: &dyn Memory, addresses: &[u64]) -> Vec<Option<Timer>> {
        super::read_each(memory, addresses, self.size, |address, record| self.decode(address, record))
    }

    fn decode(&self, address: u64, record: &[u8]) -> Timer {
        let when = match self.status {
            Some((status, _)) if STOPPED.contains(&status.of(record)) => 0,
            Some((status, next)) if RESET.contains(&status.of(record)) => next.of(record),
            _ => self.when.of(record),
        };
        Timer {
            when: Some(when as i64).filter(|&when| when > 0),
            period: self.period.of(record) as i64,
            argument: self.argument.of(record),
            slot: address.wrapping_add(self.argument.offset as u64),
        }
    }
}
