//! The stacks during a scan. The stack of a goroutine that stays parked is known from the dump. All other stacks are
//! read again and again.

use foldhash::HashMap;

use super::graph::Node;
use super::{Ground, Parked};
use crate::live::layout::{G, Status};
use crate::live::memory::{Memory, word, words};
use crate::live::proof::parking::Stay;
use crate::live::sample::{self, BATCH, MAX_STACK, MAX_STACK_IN_BATCH};

/// A stack that is moved during every one of these copies spoils the sweep.
const ATTEMPTS: usize = 8;

type Visit<'a> = &'a mut dyn FnMut(Node, u64);

#[derive(Default)]
pub struct Stacks {
    /// The goroutines that have not run since the dump. Every map here is keyed by the address of a `runtime.g`.
    pub parked: HashMap<u64, Parked>,
    pub ids: HashMap<u64, u64>,
    /// The goroutines that were on a CPU at the last look, each with its count of runs.
    pub running: HashMap<u64, u8>,
    in_calls: HashMap<u64, Parked>,
    addresses: Vec<u64>,
}

impl Stacks {
    pub fn new(parked: Vec<Parked>) -> Self {
        let by_address = parked.into_iter().map(|parked| (parked.stay.address, parked));
        let (parked, in_calls) = by_address.partition(|(_, parked)| parked.stack.is_none());
        Self { parked, in_calls, ..Self::default() }
    }

    /// Offers each word of the goroutines that have run since the dump.
    pub fn look(&mut self, ground: &Ground, visit: Visit) -> Option<()> {
        let (memory, layout): (&dyn Memory, _) = (&*ground.memory, &ground.layout);
        ground.list.extend(memory, &layout.g, &mut self.addresses).ok()?;
        self.running.clear();
        for batch in self.addresses.chunks(BATCH) {
            let (records, before) = sample::records(memory, layout, batch);
            let mut moved = Vec::new();
            for (index, (&address, g)) in batch.iter().zip(before).enumerate() {
                self.ids.insert(address, g.map_or(0, |g| g.id));
                if g.zip(self.parked.get(&address)).is_some_and(|(now, parked)| Stay::of(&now) == parked.stay) {
                    continue;
                }
                self.parked.remove(&address);
                self.running.extend(g.filter(is_on_cpu).map(|g| (address, g.runs)));
                if g.is_none_or(|g| g.status != Status::Unused) {
                    moved.push((address, g, records.get(index)?));
                }
            }
            let stop = |g: Option<G>| g?.stop.filter(|stop| stop.depth <= MAX_STACK_IN_BATCH);
            let stacks =
                memory.gather(moved.iter().map(|it| stop(it.1).map_or((0, 0), |at| (at.sp, at.depth as usize))));
            let after = sample::records(memory, layout, &Vec::from_iter(moved.iter().map(|it| it.0))).1;
            for (index, (address, g, record)) in moved.into_iter().enumerate() {
                match stacks.get(index).filter(|_| g == after[index]) {
                    Some(stack) => {
                        match self.in_calls.get(&address).filter(|it| g.as_ref().map(Stay::of) == Some(it.stay)) {
                            Some(Parked { stay, words, stack: Some(known), .. }) if known == stack => {
                                words.iter().for_each(|&word| visit(Node::Goroutine(stay.id), word));
                            }
                            _ => offer(ground, address, record, stack, visit),
                        }
                    }
                    None => look_alone(ground, address, visit)?,
                }
            }
        }
        Some(())
    }
}

fn is_on_cpu(g: &G) -> bool {
    g.status == Status::Running && g.stop.is_none()
}

/// If the goroutine may be running, its whole stack is searched: preemption saves its registers below the stack
/// pointer.
fn look_alone(ground: &Ground, address: u64, visit: Visit) -> Option<()> {
    let (memory, layout): (&dyn Memory, _) = (&*ground.memory, &ground.layout.g);
    (0..ATTEMPTS).find_map(|_| {
        let before = memory.bytes(address, layout.size)?;
        let bounds = layout.stack(&before);
        let size = bounds.end.checked_sub(bounds.start).filter(|&size| size <= MAX_STACK)?;
        let (stack, after) = (memory.bytes(bounds.start, size as usize)?, memory.bytes(address, layout.size)?);
        let still = layout.decode(address, &before).filter(|&g| layout.decode(address, &after) == Some(g));
        let unused = match still {
            Some(G { status: Status::Unused, .. }) => return Some(()),
            Some(G { stop: Some(stop), .. }) => stop.sp - bounds.start,
            _ => 0,
        };
        offer(ground, address, &before, &stack[unused as usize..], visit);
        (layout.stack(&after) == bounds).then_some(())
    })
}

/// `stack` is the part in use, or else all of it.
fn offer(ground: &Ground, address: u64, record: &[u8], stack: &[u8], visit: Visit) {
    let (layout, g) = (&ground.layout.g, ground.layout.g.decode(address, record));
    let mut visit = |word| visit(g.map_or(Node::Globals, |g| Node::Goroutine(g.id)), word);
    // The end of a stack is the start of whatever follows it.
    let end = layout.stack(record).end;
    words(record).filter(|&word| word != end).for_each(&mut visit);
    let stop = g.and_then(|g| g.stop).filter(|stop| stop.depth == stack.len() as u64);
    match stop.and_then(|stop| ground.shapes.live_slots(record, stop, stack)) {
        Some(slots) => slots.iter().for_each(|&slot| visit(word(stack, slot))),
        None => words(stack).for_each(visit),
    }
}
