//! The stacks during a scan. The stack of a goroutine that stays parked is known from the dump. All other stacks are
//! read again and again.

use foldhash::HashMap;

use super::graph::Node;
use super::{Parked, ScannedProcess};
use crate::live::layout::{G, Status};
use crate::live::memory::{Memory, word, words};
use crate::live::proof::parking::ParkedWait;
use crate::live::sample::{self, BATCH, MAX_STACK, MAX_STACK_IN_BATCH};

/// A stack that is moved during every one of these copies spoils the sweep.
const ATTEMPTS: usize = 8;

type Visit<'a> = &'a mut dyn FnMut(Node, u64);

pub struct Stacks {
    /// The goroutines that the dump saw parked or in a system call, by the address of their records.
    noted: Vec<Parked>,
    /// The runtime's list of goroutines. `states` is in the same order.
    addresses: Vec<u64>,
    states: Vec<StackOwner>,
    /// Positions in that list, in the order of the addresses.
    by_address: Vec<u32>,
    /// The address of each goroutine that was on a CPU at the last look, with its count of runs.
    pub running: HashMap<u64, u8>,
}

#[derive(Clone, Copy)]
struct StackOwner {
    id: u64,
    /// The goroutine's index in `noted`, until it is seen to have run.
    noted: Option<u32>,
}

impl Stacks {
    pub fn new(mut noted: Vec<Parked>) -> Self {
        noted.sort_unstable_by_key(|parked| parked.stay.address);
        let (addresses, states, by_address, running) = Default::default();
        Self { noted, addresses, states, by_address, running }
    }

    /// The parked goroutines that had not run since the dump at the last look.
    pub fn parked(&self) -> impl Iterator<Item = &Parked> + Clone {
        let noted = self.states.iter().filter_map(|state| Some(&self.noted[state.noted? as usize]));
        noted.filter(|parked| parked.stack.is_none())
    }

    /// The goroutines that the dump saw waiting on a timer, whether or not they have run since.
    pub fn timed(&self) -> impl Iterator<Item = &Parked> {
        self.noted.iter().filter(|parked| parked.has_timer)
    }

    /// The goroutine whose record is at `address`, if there is one.
    pub fn goroutine(&self, address: u64) -> Option<Node> {
        let place =
            self.by_address.binary_search_by_key(&address, |&position| self.addresses[position as usize]).ok()?;
        let StackOwner { id, noted } = self.states[self.by_address[place] as usize];
        Some(if noted.is_some() { Node::Parked(id) } else { Node::Awake(id) })
    }

    /// Offers each word of the goroutines that have run since the dump, or are in a system call.
    pub fn look(&mut self, process: &ScannedProcess, visit: Visit) -> Option<()> {
        let (memory, layout): (&dyn Memory, _) = (&*process.memory, &process.layout);
        self.add_new_goroutines(process)?;
        self.running.clear();
        for (batch, states) in self.addresses.chunks(BATCH).zip(self.states.chunks_mut(BATCH)) {
            let (records, before) = sample::records(memory, layout, batch);
            let mut moved = Vec::new();
            for (index, ((&address, state), g)) in batch.iter().zip(states).zip(before).enumerate() {
                let has_stayed =
                    |&noted: &u32| g.is_some_and(|g| ParkedWait::of(&g) == self.noted[noted as usize].stay);
                *state = StackOwner { id: g.map_or(0, |g| g.id), noted: state.noted.filter(has_stayed) };
                let noted = state.noted.map(|noted| &self.noted[noted as usize]);
                self.running.extend(g.filter(is_on_cpu).map(|g| (address, g.runs)));
                if noted.is_none_or(|noted| noted.stack.is_some()) && g.is_none_or(|g| g.status != Status::Unused) {
                    moved.push((address, g, records.get(index)?, noted));
                }
            }
            let stop = |g: Option<G>| g?.stop.filter(|stop| stop.depth <= MAX_STACK_IN_BATCH);
            let stacks =
                memory.gather(moved.iter().map(|it| stop(it.1).map_or((0, 0), |at| (at.sp, at.depth as usize))));
            let after = sample::records(memory, layout, &Vec::from_iter(moved.iter().map(|it| it.0))).1;
            for (index, (address, g, record, in_call)) in moved.into_iter().enumerate() {
                match (stacks.get(index).filter(|_| g == after[index]), in_call) {
                    (Some(stack), Some(Parked { stay, words, stack: Some(known), .. })) if **known == *stack => {
                        words.iter().for_each(|&word| visit(Node::Awake(stay.id), word));
                    }
                    (Some(stack), _) => offer(process, address, record, stack, visit),
                    (None, _) => look_alone(process, address, visit)?,
                }
            }
        }
        Some(())
    }

    fn add_new_goroutines(&mut self, process: &ScannedProcess) -> Option<()> {
        process.list.extend(&*process.memory, &process.layout.g, &mut self.addresses).ok()?;
        let new = self.states.len()..self.addresses.len();
        let noted = |address| self.noted.binary_search_by_key(address, |parked| parked.stay.address).ok();
        let state = |address| StackOwner { id: 0, noted: noted(address).map(|index| index as u32) };
        self.states.extend(self.addresses[new.clone()].iter().map(state));
        self.by_address.extend(new.map(|position| position as u32));
        self.by_address.sort_by_key(|&position| self.addresses[position as usize]);
        Some(())
    }
}

fn is_on_cpu(g: &G) -> bool {
    g.status == Status::Running && g.stop.is_none()
}

/// If the goroutine may be running, its whole stack is searched: preemption saves its registers below the stack
/// pointer.
fn look_alone(process: &ScannedProcess, address: u64, visit: Visit) -> Option<()> {
    let (memory, layout): (&dyn Memory, _) = (&*process.memory, &process.layout.g);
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
        offer(process, address, &before, &stack[unused as usize..], visit);
        (layout.stack(&after) == bounds).then_some(())
    })
}

/// `stack` is the part in use, or else all of it.
fn offer(process: &ScannedProcess, address: u64, record: &[u8], stack: &[u8], visit: Visit) {
    let (layout, g) = (&process.layout.g, process.layout.g.decode(address, record));
    let mut visit = |word| visit(g.map_or(Node::Globals, |g| Node::Awake(g.id)), word);
    // The end of a stack is the start of whatever follows it.
    let end = layout.stack(record).end;
    words(record).filter(|&word| word != end).for_each(&mut visit);
    let stop = g.and_then(|g| g.stop).filter(|stop| stop.depth == stack.len() as u64);
    match stop.and_then(|stop| process.shapes.live_slots(record, stop, stack)) {
        Some(slots) => slots.iter().for_each(|&slot| visit(word(stack, slot))),
        None => words(stack).for_each(visit),
    }
}
