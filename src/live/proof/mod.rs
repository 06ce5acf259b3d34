//! What the process's memory and descriptors prove about each wait.
//!
//! `parking` says what a goroutine waits on. `alarms` says when that ends by itself, from `timers` and `contexts`.
//! `outside` says whom it waits for, from `descriptors` and `sockets`. `holders` finds who holds a lock, from the
//! deferred calls in `frames`.

#![allow(dead_code)]

mod alarms;
mod contexts;
mod descriptors;
mod frames;
mod holders;
mod outside;
mod parking;
mod sockets;
mod timers;

use std::collections::BTreeMap;
use std::sync::Arc;

use alarms::{AlarmLayout, Alarms};
use contexts::Contexts;
use descriptors::Descriptors;
use frames::Frames;
use holders::Holders;
use outside::{Outsiders, Poll, PollLayout};
use parking::Parking;
use timers::Timers;

use super::error::Mismatch;
use super::globals::GoroutineList;
use super::layout::{G, Layout};
use super::memory::Memory;
use super::module::Architecture;
use super::sample::{self, Sample};
use super::sites::Sites;
use super::types::Types;
use super::unwind::Frame;
use crate::model::live::activity::Motion;
use crate::model::live::proof::{self, Alarm};
use crate::model::live::{Build, Reason, Record, Topic, Unknown};

/// Records are copied this many at a time, which bounds the memory that the copies take.
const BATCH: usize = 1024;
/// Keeps a line of the trailer short enough for any log.
const MAX_IN_LINE: usize = 256;

/// The process during one dump.
pub struct Program<'a> {
    pub pid: u32,
    pub memory: &'a dyn Memory,
    /// The same memory, for another thread.
    pub shared: &'a Arc<dyn Memory>,
    pub list: &'a GoroutineList,
    /// The runtime's `nanotime` when the dump began.
    pub now: i64,
    pub build: &'a Build,
    pub types: &'a Types,
    pub layout: &'a Layout,
    /// The modules and their functions.
    pub sites: &'a Sites,
}

pub struct Goroutine<'a> {
    pub sample: &'a Sample,
    /// Innermost first. Empty if it is on a CPU.
    pub frames: &'a [Frame<'a>],
    /// False for a goroutine of the runtime's own, which the dump leaves out.
    pub is_shown: bool,
    pub motion: Option<Motion>,
}

/// Lasts from one dump to the next.
#[derive(Default)]
pub struct Prover {
    /// Found at the first dump.
    readers: Option<Readers>,
    holders: Holders,
    outsiders: Outsiders,
    waiters: Vec<Waiter>,
}

/// Each is missing if the runtime's records are laid out in a way that it does not know.
struct Readers {
    clocks: Option<Clocks>,
    polls: Option<PollLayout>,
    frames: Option<Frames>,
}

struct Clocks {
    layout: AlarmLayout,
    timers: Timers,
    contexts: Option<Contexts>,
}

/// A goroutine of this dump that is parked in a known way.
struct Waiter {
    g: G,
    parking: Parking,
    sleep_timer: u64,
    poll: Option<Poll>,
    alarm: Option<Alarm>,
}

impl Prover {
    /// Called before each dump, also after one that failed.
    pub fn begin(&mut self, program: &Program) {
        self.readers.get_or_insert_with(|| Readers {
            clocks: Clocks::find(program).ok(),
            polls: PollLayout::read(program.types).ok(),
            frames: Frames::new(program.types).ok(),
        });
        self.holders.clear();
        (self.outsiders, self.waiters) = Default::default();
    }

    /// Called once for each goroutine in use.
    pub fn see(&mut self, program: &Program, goroutine: &Goroutine) {
        let Some(readers) = self.readers.as_mut().filter(|_| goroutine.is_shown) else { return };
        let (g, parking) = (goroutine.sample.g, Parking::of(goroutine));
        if let Some(frames) = &mut readers.frames {
            self.holders.see(program, goroutine, parking.as_ref(), &frames.deferred(program, goroutine));
        }
        let poll = match (&parking, &readers.polls) {
            (&Some(Parking::Poll(address)), Some(polls)) => polls.poll(program.memory, address, g.address),
            _ => None,
        };
        self.outsiders.see(program, goroutine, poll);
        let sleep_timer = readers.clocks.as_ref().map_or(0, |it| it.layout.sleep_timer.of(&goroutine.sample.record));
        self.waiters.extend(parking.map(|parking| Waiter { g, parking, sleep_timer, poll, alarm: None }));
    }

    /// The lock, WaitGroup or Cond that a goroutine waits on.
    pub fn object(&mut self, _: &Program, goroutine: &Goroutine) -> Option<u64> {
        parking::object(goroutine.frames)
    }

    /// The facts for this dump's trailer.
    pub fn finish(&mut self, program: &Program) -> Vec<Record> {
        let (mut facts, mut waiters) = (Facts::default(), std::mem::take(&mut self.waiters));
        let Some(readers) = &self.readers else { return Vec::new() };
        let objects = waiters.iter().filter_map(|waiter| match waiter.parking {
            Parking::Sync(_, address) => Some((address, waiter.g.id)),
            _ => None,
        });
        facts.add_shared(objects, |address, ids| proof::Record::Object { address, ids });

        match readers.clocks.as_ref().ok_or(Reason::Layout).and_then(|it| it.set_alarms(program, &mut waiters)) {
            Ok(()) => {
                let alarms = waiters.iter().filter_map(|waiter| Some((waiter.alarm?, waiter.g.id)));
                facts.add_shared(alarms, |alarm, ids| proof::Record::Alarm { alarm, ids });
            }
            Err(reason) => facts.lack(Topic::Alarms, reason),
        }

        let mut descriptors = Descriptors::new(program.pid);
        facts.add_shared(self.outsiders.resolve(&mut descriptors), |outside, ids| proof::Record::Outside {
            outside,
            ids,
        });
        if descriptors.was_refused {
            facts.lack(Topic::Outside, Reason::NoRights);
        } else if readers.polls.is_none() && waiters.iter().any(|waiter| matches!(waiter.parking, Parking::Poll(_))) {
            facts.lack(Topic::Outside, Reason::Layout);
        }

        let holdings = self.holders.holdings(program.memory, &waiters);
        if readers.frames.is_none() && !holdings.is_empty() {
            facts.lack(Topic::Holders, Reason::Layout);
        }
        let holdings = holdings.into_iter().map(|(address, holding)| proof::Record::Holding { address, holding });
        facts.0.extend(holdings.map(Record::Proof));
        facts.0
    }
}

impl Program<'_> {
    fn is_arm64(&self) -> bool {
        self.sites.architecture() == Architecture::Arm64
    }
}

impl Clocks {
    fn find(&Program { memory, types, sites, .. }: &Program) -> Result<Self, Mismatch> {
        let mut found = sites.modules.iter().map(|functions| Timers::find(memory, types, &functions.module.bss));
        let timers = found.find_map(Result::ok).ok_or("it has no timers in a known form")?;
        Ok(Self { layout: AlarmLayout::read(types)?, timers, contexts: Contexts::find(memory, types)? })
    }

    fn set_alarms(&self, program: &Program, waiters: &mut [Waiter]) -> Result<(), Reason> {
        let alarms = Alarms::read(program, (&self.layout, &self.timers, self.contexts.as_ref()), waiters);
        let alarms = alarms.ok_or(Reason::Budget)?;
        for batch in waiters.chunks_mut(BATCH) {
            let addresses: Vec<_> = batch.iter().map(|waiter| waiter.g.address).collect();
            for (waiter, now) in batch.iter_mut().zip(sample::records(program.memory, program.layout, &addresses).1) {
                // A timer that has woken its goroutine since the copy would look like no timer at all.
                waiter.alarm = alarms.of(waiter).filter(|_| now.is_some_and(|now| has_stayed(&waiter.g, &now)));
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Facts(Vec<Record>);

impl Facts {
    /// Adds a record for each fact, with the goroutines or addresses that it holds for.
    fn add_shared<T: Ord + Clone>(
        &mut self,
        facts: impl IntoIterator<Item = (T, u64)>,
        record: impl Fn(T, Vec<u64>) -> proof::Record,
    ) {
        let mut groups: BTreeMap<T, Vec<u64>> = BTreeMap::new();
        for (fact, subject) in facts {
            groups.entry(fact).or_default().push(subject);
        }
        for (fact, subjects) in groups {
            self.0.extend(subjects.chunks(MAX_IN_LINE).map(|some| Record::Proof(record(fact.clone(), some.to_vec()))));
        }
    }

    fn lack(&mut self, topic: Topic, reason: Reason) {
        self.0.push(Record::Unknown(Unknown { topic, reason }));
    }
}

/// Whether a goroutine is still in the same wait. The collector may have moved its stack meanwhile.
fn has_stayed(before: &G, now: &G) -> bool {
    let wait = |g: &G| (g.id, g.runs, g.reason, g.first_sudog, g.stop.map(|stop| (stop.pc, stop.depth)));
    now.status.is_parked() && wait(before) == wait(now)
}

/// Decodes the record of `size` bytes at each address, where it can be read.
fn read_each<T>(
    memory: &dyn Memory,
    addresses: &[u64],
    size: usize,
    decode: impl Fn(u64, &[u8]) -> T,
) -> Vec<Option<T>> {
    let mut decoded = Vec::with_capacity(addresses.len());
    for batch in addresses.chunks(BATCH) {
        let copies = memory.gather(batch.iter().map(|&address| (address, size)));
        decoded.extend(batch.iter().enumerate().map(|(index, &address)| Some(decode(address, copies.get(index)?))));
    }
    decoded
}
