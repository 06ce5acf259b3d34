//! What the process's memory and descriptors prove about each wait.
//!
//! `parking` says what a goroutine waits on. `alarms` says when that ends by itself, from `timers` and `contexts`.
//! `outside` says whom it waits for, from `descriptors` and `sockets`, and `hijacks` which handlers have taken their
//! connections over. `holders` finds who holds a lock, and `releasers` who is due to release a WaitGroup or a channel,
//! from the deferred calls in `frames` and the code of their `closures`. `wakers` says who can still end a wait, from a
//! `scan` of the heap between dumps. `closed` finds the running goroutines that receive from a closed channel.

mod alarms;
mod closed;
mod closures;
mod contexts;
mod descriptors;
mod frames;
mod hijacks;
mod holders;
mod instructions;
mod outside;
mod parking;
mod releasers;
mod scan;
mod shapes;
mod sockets;
#[cfg(test)]
mod tests;
mod timers;
mod wakers;

use std::collections::BTreeMap;
use std::sync::Arc;

use alarms::Alarms;
use closed::{ClosedLayout, Receivers};
use contexts::Contexts;
use descriptors::Descriptors;
pub use descriptors::unaccepted;
use frames::Frames;
use hijacks::{ConnectionLayout, Handlers};
use holders::Holders;
use outside::{Outsiders, PollLayout};
pub use parking::object;
use parking::{ParkedWait, Parking};
use releasers::Releasers;
use scan::{ScannedProcess, SpanLayout};
use timers::Timers;
use wakers::{Scans, Verdicts};

use super::error::Mismatch;
use super::globals::GoroutineList;
use super::layout::{Layout, Status};
use super::memory::Memory;
use super::module::Architecture;
use super::sample::Sample;
use super::sites::Sites;
use super::types::{Field, Types};
use super::unwind::{Frame, Trace};
use crate::model::live::{Build, Obstacle, Record, Topic, Unknown};

/// Records are copied this many at a time, which bounds the memory that the copies take.
const BATCH: usize = 1024;
/// Keeps a line of the trailer short enough for any log.
const MAX_IN_LINE: usize = 256;

/// The process during one dump.
pub struct DumpedProcess<'a> {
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
    pub sample: &'a Sample<'a>,
    /// `None` if it is on a CPU.
    pub trace: Option<&'a Trace>,
    /// False for a goroutine of the runtime's own, which the dump leaves out.
    pub is_shown: bool,
}

/// Lasts from one dump to the next.
#[derive(Default)]
pub struct Prover {
    /// Found at the first dump.
    readers: Option<Readers>,
    holders: Holders,
    releasers: Releasers,
    outsiders: Outsiders,
    handlers: Handlers,
    receivers: Receivers,
    scans: Scans,
    waiters: Vec<Waiter>,
    /// The timer of each sleep and of each channel that is waited on.
    timers: Vec<u64>,
}

/// A reader is `None` if gdiff does not know how this Go version lays out the structs that it needs.
struct Readers {
    clocks: Option<Clocks>,
    polls: Option<PollLayout>,
    frames: Option<Frames>,
    connections: Option<ConnectionLayout>,
    closed: Option<ClosedLayout>,
}

struct Clocks {
    /// In a goroutine's record.
    sleep_timer: Field,
    timers: Timers,
    contexts: Option<Contexts>,
}

/// A goroutine of this dump that is parked in a known way.
struct Waiter {
    stay: ParkedWait,
    parking: Parking,
    /// The goroutine's index among the goroutines that are noted for a scan.
    scan_index: Option<u32>,
    /// Only another goroutine can end the wait, as far as is known.
    needs_a_waker: bool,
    /// What will first send on one of its channels.
    timer: Option<TimerKind>,
}

#[derive(Clone, Copy, PartialEq)]
enum TimerKind {
    Timer,
    Ticker,
}

impl Prover {
    /// Called before each dump, also after one that failed. The dump has at most `count` goroutines.
    pub fn begin(&mut self, process: &DumpedProcess, count: usize, is_last: bool) {
        self.readers.get_or_insert_with(|| Readers {
            clocks: Clocks::find(process).ok(),
            polls: PollLayout::read(process.types).ok(),
            frames: Frames::new(process.types).ok(),
            connections: ConnectionLayout::read(process.types).ok(),
            closed: ClosedLayout::read(process.types).ok(),
        });
        self.holders.clear();
        self.releasers.clear();
        self.scans.begin(count, is_last);
        (self.outsiders, self.handlers, self.receivers, self.timers) = Default::default();
        self.waiters = Vec::with_capacity(count);
    }

    /// Called once for each goroutine in use.
    pub fn see(&mut self, process: &DumpedProcess, goroutine: &Goroutine) {
        let Some(readers) = &mut self.readers else { return };
        let scan_index = self.scans.see(goroutine, || readers.frames.as_mut()?.live_words(process, goroutine));
        if !goroutine.is_shown {
            return;
        }
        let (g, mut parking) = (&goroutine.sample.g, Parking::of(goroutine));
        if let Some(frames) = &mut readers.frames {
            let deferred = frames.deferred(process, goroutine);
            self.holders.see(process, goroutine, parking.as_ref(), &deferred);
            self.releasers.see(process, goroutine, &deferred);
        }
        if let Some(layout) = &readers.closed {
            self.receivers.see(process, layout, goroutine);
        }
        let mut descriptor = None;
        match &mut parking {
            Some(Parking::Poll { address, deadline }) => {
                let poll = readers.polls.as_ref().and_then(|polls| polls.poll(process.memory, *address, g.address));
                (descriptor, *deadline) = poll.unzip();
            }
            Some(Parking::Sleep { timer }) => {
                *timer = readers.clocks.as_ref().map_or(0, |clocks| clocks.sleep_timer.of(&goroutine.sample.record));
                self.timers.push(*timer);
            }
            _ => self.timers.extend(goroutine.sample.waits.iter().map(|wait| wait.timer).filter(|&timer| timer != 0)),
        }
        self.outsiders.see(process, goroutine, descriptor);
        let needs_a_waker = matches!(parking, Some(Parking::Channels(_) | Parking::Sync(..)));
        if needs_a_waker || g.status == Status::Syscall {
            self.handlers.see(goroutine);
        }
        self.waiters.extend(parking.map(|parking| Waiter {
            stay: ParkedWait::of(g),
            parking,
            scan_index,
            needs_a_waker,
            timer: None,
        }));
    }

    /// The facts for this dump's trailer.
    pub fn finish(&mut self, process: &DumpedProcess) -> Vec<Record> {
        let (mut facts, mut waiters) = (Facts::default(), std::mem::take(&mut self.waiters));
        let Some(readers) = &self.readers else { return Vec::new() };
        let objects = waiters.iter().filter_map(|waiter| match waiter.parking {
            Parking::Sync(_, address) => Some((address, waiter.stay.id)),
            _ => None,
        });
        facts.add_shared(objects, |address, ids| Record::Object { address, ids });

        let alarms = readers.clocks.as_ref().ok_or(Obstacle::Layout).and_then(|clocks| {
            Alarms::read(process, &clocks.timers, clocks.contexts.as_ref(), &self.timers).ok_or(Obstacle::Budget)
        });
        match alarms {
            Ok(alarms) => {
                facts.add_shared(alarms.apply(process, &mut waiters), |alarm, ids| Record::Alarm { alarm, ids })
            }
            Err(reason) => facts.lack(Topic::Alarms, Some(reason)),
        }

        let mut descriptors = Descriptors::new(process.pid);
        let outsides = self.outsiders.resolve(&mut descriptors);
        let hijackers = readers.connections.iter().flat_map(|it| self.handlers.hijackers(process, it, &outsides));
        facts.add(hijackers, |ids| Record::Hijacked { ids });
        facts.add_shared(outsides, |outside, ids| Record::Outside { outside, ids });
        facts.0.extend(descriptors.ended_connections().map(|count| Record::EndedConnections { count }));
        facts.add(self.receivers.of_closed.drain(..), |ids| Record::ClosedChannel { ids });
        let lacks_polls =
            readers.polls.is_none() && waiters.iter().any(|it| matches!(it.parking, Parking::Poll { .. }));
        facts.lack(Topic::Outside, descriptors.was_refused.then_some(Obstacle::NoRights));
        facts.lack(Topic::Outside, lacks_polls.then_some(Obstacle::Layout));

        let Verdicts { mut findings, unwakeable } = self.scans.verdicts(&waiters);
        let holdings = self.holders.holdings(process.memory, &waiters);
        facts.lack(Topic::Holders, (readers.frames.is_none() && !holdings.is_empty()).then_some(Obstacle::Layout));
        for (address, mut holding) in holdings {
            if holding.holders.is_empty() && holding.candidates.is_empty() {
                holding.candidates = findings.neighbours.remove(&address).unwrap_or_default();
            }
            facts.0.push(Record::Holding { address, holding });
        }

        let due = self.releasers.awaited_by(&waiters);
        facts.add_shared(due, |(address, release), ids| Record::Due { address, release, ids });

        let wakers = findings.wakers.into_iter().map(|(address, wakers)| (wakers, address));
        facts.add_shared(wakers, |wakers, addresses| Record::Wakers { wakers, addresses });
        facts.add(findings.done_channels, |addresses| Record::Done { addresses });
        facts.add(unwakeable, |ids| Record::Unwakeable { ids });
        let outcome = self.scans.start(&waiters, || readers.for_scan(process));
        facts.lack(Topic::Wakers, findings.gap.or(outcome.err()));
        facts.0
    }
}

impl Readers {
    fn for_scan(&self, process: &DumpedProcess) -> Option<ScannedProcess> {
        let Clocks { timers, contexts, .. } = self.clocks.as_ref()?;
        let modules = process.sites.modules.iter().map(|functions| &functions.module);
        Some(ScannedProcess {
            memory: process.shared.clone(),
            layout: process.layout.clone(),
            list: process.list.clone(),
            spans: SpanLayout::read(process.types, &process.build.go).ok()?,
            timers: timers.clone(),
            contexts: contexts.clone(),
            shapes: self.frames.as_ref()?.shapes.clone(),
            globals: modules
                .flat_map(|it| [it.data.clone(), it.bss.clone()].into_iter().zip(it.pointer_masks))
                .collect(),
        })
    }
}

impl Goroutine<'_> {
    /// Innermost first.
    fn frames(&self) -> &[Frame] {
        self.trace.map_or(&[], |trace| &trace.frames)
    }
}

impl DumpedProcess<'_> {
    fn is_arm64(&self) -> bool {
        self.sites.architecture() == Architecture::Arm64
    }
}

impl Clocks {
    fn find(&DumpedProcess { memory, types, sites, .. }: &DumpedProcess) -> Result<Self, Mismatch> {
        let mut found = sites.modules.iter().map(|functions| Timers::find(memory, types, &functions.module.bss));
        let timers = found.find_map(Result::ok).ok_or("it has no timers in a known form")?;
        let sleep_timer = types.find("runtime.g", "goid")?.field("timer")?;
        Ok(Self { sleep_timer, timers, contexts: Contexts::find(memory, types)? })
    }
}

#[derive(Default)]
struct Facts(Vec<Record>);

impl Facts {
    /// Adds a record for each fact, with the goroutines or addresses that it holds for.
    fn add_shared<T: Ord + Clone>(
        &mut self,
        facts: impl IntoIterator<Item = (T, u64)>,
        record: impl Fn(T, Vec<u64>) -> Record,
    ) {
        let mut groups: BTreeMap<T, Vec<u64>> = BTreeMap::new();
        for (fact, subject) in facts {
            groups.entry(fact).or_default().push(subject);
        }
        for (fact, subjects) in groups {
            self.add(subjects, |some| record(fact.clone(), some));
        }
    }

    fn add(&mut self, subjects: impl IntoIterator<Item = u64>, record: impl Fn(Vec<u64>) -> Record) {
        let mut subjects = Vec::from_iter(subjects);
        subjects.sort_unstable();
        self.0.extend(subjects.chunks(MAX_IN_LINE).map(|some| record(some.to_vec())));
    }

    fn lack(&mut self, topic: Topic, reason: Option<Obstacle>) {
        self.0.extend(reason.map(|reason| Record::Unknown(Unknown { topic, reason })));
    }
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
