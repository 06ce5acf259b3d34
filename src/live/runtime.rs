//! A Go runtime in some memory: finds its tables, dumps its goroutines, and samples them between dumps.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::error::Mismatch;
use super::flow::{self, Look, Tracker};
use super::globals::{GoroutineList, wait_reasons};
use super::layout::{G, Layout, Status};
use super::memory::Memory;
use super::print::Printed;
use super::proof::{self, Goroutine, Program, Prover};
use super::sample::{self, BATCH, Sample};
use super::sites::{Owner, Sites};
use super::trailer::{self, Trailer};
use super::types::Types;
use super::unwind::Trace;
use super::{module, on_cpu};
use crate::model::live::activity::Motion;
use crate::model::live::{Build, Reason, Record, Topic, Unknown};

const NANOSECONDS_PER_MS: i64 = 1_000_000;
/// Parts of the reasons for which the runtime parks a goroutine that is in the middle of computing.
const RUNTIME_PAUSES: [&str; 5] = ["GC ", "garbage collection", "preempted", "stopping the world", "flushing proc"];

pub struct Runtime {
    build: Build,
    layout: Layout,
    list: GoroutineList,
    /// The list as it was last read.
    addresses: Vec<u64>,
    reasons: Vec<WaitReason>,
    sites: Sites,
    types: Types,
    prover: Prover,
    tracker: Tracker,
    has_dumped: bool,
}

struct WaitReason {
    words: String,
    is_runtime_pause: bool,
}

/// A process at the time of a dump or of a round of sampling.
pub struct Moment<'a> {
    pub pid: u32,
    pub memory: &'a dyn Memory,
    /// The same memory, for another thread.
    pub shared: Arc<dyn Memory>,
    /// The runtime's `nanotime`.
    pub now: i64,
}

/// What Linux adds to a dump.
#[derive(Default)]
pub struct Surroundings {
    pub facts: Vec<Record>,
    /// By thread id.
    pub working_threads: HashMap<u64, Motion>,
}

#[derive(Debug)]
pub enum Failure {
    Mismatch(Mismatch),
    Write(io::Error),
}

impl From<Mismatch> for Failure {
    fn from(mismatch: Mismatch) -> Self {
        Self::Mismatch(mismatch)
    }
}

/// A dump that is under way.
struct Dump<'a> {
    moment: &'a Moment<'a>,
    working_threads: HashMap<u64, Motion>,
    text: String,
    trailer: Trailer,
    /// The positions of the goroutines that it shows.
    shown: Vec<usize>,
    lacks_a_stack: bool,
}

impl Runtime {
    pub fn find(memory: &dyn Memory, data: &[Range<u64>], build: Build) -> Result<Self, Mismatch> {
        let (program, types) = module::find(memory, data)?;
        let layout = Layout::read(&types)?;
        let list = GoroutineList::find(memory, &program.bss, &layout.g)?;
        let reasons = wait_reasons(memory, &program.data)?.into_iter().map(|words| WaitReason {
            is_runtime_pause: RUNTIME_PAUSES.iter().any(|part| words.contains(part)),
            words,
        });
        let (reasons, sites) = (reasons.collect(), Sites::read(memory, program)?);
        let (prover, tracker) = (Prover::default(), Tracker::default());
        Ok(Self {
            build,
            layout,
            list,
            addresses: Vec::new(),
            reasons,
            sites,
            types,
            prover,
            tracker,
            has_dumped: false,
        })
    }

    /// Writes all but the trailer's last line.
    pub fn dump(
        &mut self,
        moment: &Moment,
        surroundings: Surroundings,
        out: &mut dyn io::Write,
    ) -> Result<(), Failure> {
        let (memory, Surroundings { mut facts, working_threads }) = (moment.memory, surroundings);
        self.sites.add_plugins(memory, &self.types)?;
        let mut addresses = Vec::new();
        self.list.extend(memory, &self.layout.g, &mut addresses)?;
        let (text, trailer, shown) = Default::default();
        let mut dump = Dump { moment, working_threads, text, trailer, shown, lacks_a_stack: false };
        let (prover, program) = self.prover(moment);
        prover.begin(&program);

        let mut running = Vec::new();
        for (batch, start) in addresses.chunks(BATCH).zip((0..).step_by(BATCH)) {
            for (index, sample) in sample::take(memory, &self.layout, batch)? {
                if sample.g.stop.is_none() && self.sites.start(memory, sample.g.start_pc).owner != Owner::Runtime {
                    running.push((start + index, sample));
                } else {
                    self.add(&mut dump, start + index, &sample);
                }
            }
            out.write_all(dump.text.as_bytes()).map_err(Failure::Write)?;
            dump.text.clear();
        }
        for (position, sample) in on_cpu::take(memory, &self.layout, &mut self.sites, running)? {
            self.add(&mut dump, position, &sample);
        }
        out.write_all(dump.text.as_bytes()).map_err(Failure::Write)?;

        // The trailer's text is large, so it goes out before the proofs need their memory.
        dump.trailer.write(&self.build, out).map_err(Failure::Write)?;

        let no_stack = Unknown { topic: Topic::RunningStacks, reason: Reason::Unreadable };
        facts.extend(dump.lacks_a_stack.then_some(Record::Unknown(no_stack)));
        facts.extend(self.tracker.take_flows(&dump.shown, !self.has_dumped));
        (self.addresses, self.has_dumped) = (addresses, true);
        let (prover, program) = self.prover(moment);
        facts.extend(prover.finish(&program));
        trailer::write_facts(facts, out).map_err(Failure::Write)
    }

    /// Looks at some of the goroutines, and copies the stacks of those that have begun a new wait.
    pub fn sample(&mut self, moment: &Moment) -> Result<(), Mismatch> {
        self.sites.add_plugins(moment.memory, &self.types)?;
        self.list.extend(moment.memory, &self.layout.g, &mut self.addresses)?;
        let positions = self.tracker.plan_round(self.addresses.len(), moment.milliseconds());
        for batch in positions.chunks(BATCH) {
            let addresses: Vec<_> = batch.iter().map(|&position| self.addresses[position]).collect();
            let (mut positions, mut waiting) = (Vec::new(), Vec::new());
            for (&position, g) in batch.iter().zip(sample::records(moment.memory, &self.layout, &addresses).1) {
                if g.is_some_and(|g| self.tracker.look(moment.memory, &self.layout, &self.look(moment, position, &g))) {
                    positions.push(position);
                    waiting.push(self.addresses[position]);
                }
            }
            for (index, sample) in sample::take_settled(moment.memory, &self.layout, &waiting) {
                let trace = Trace::of(moment.memory, &mut self.sites, &sample);
                self.track(moment, positions[index], &sample, trace.as_ref());
            }
        }
        Ok(())
    }

    fn add(&mut self, dump: &mut Dump, position: usize, sample: &Sample) {
        let (&Moment { memory, now, .. }, g) = (dump.moment, &sample.g);
        let trace = Trace::of(memory, &mut self.sites, sample);
        let place = self.track(dump.moment, position, sample, trace.as_ref());
        let thread_motion = self.layout.thread_id(memory, g).and_then(|id| dump.working_threads.get(&id).copied());
        let motion = match self.tracker.take_motion(position, place) {
            Some(Motion::Still) => thread_motion.or(Some(Motion::Still)),
            motion => motion,
        };
        let start = self.sites.start(memory, g.start_pc);
        let is_shown = match start.owner {
            Owner::Program => true,
            Owner::Runtime => false,
            Owner::Finalizers => trace.as_ref().is_none_or(Trace::is_in_program),
        };
        if is_shown {
            let creator = self.sites.creator(memory, g.creator_pc);
            let reason = self.reasons.get(g.reason).map_or("", |reason| &reason.words);
            let (start, creator) = (start.call.as_ref(), Option::as_ref(&creator));
            Printed { g, reason, trace: trace.as_ref(), start, creator }.write(now, &mut dump.text);
            dump.trailer.add(sample, motion, |descriptor| self.sites.type_name(memory, descriptor));
            dump.shown.push(position);
            dump.lacks_a_stack |= trace.is_none();
        }
        let frames = trace.as_ref().map_or(&[][..], |trace| &trace.frames);
        let (prover, program) = self.prover(dump.moment);
        prover.see(&program, &Goroutine { sample, frames, is_shown });
    }

    /// Returns the goroutine's [`flow::place`].
    fn track(&mut self, moment: &Moment, position: usize, sample: &Sample, trace: Option<&Trace>) -> Option<u64> {
        let mut look = self.look(moment, position, &sample.g);
        look.is_waiting &= !trace.is_some_and(Trace::is_in_collector);
        self.tracker.look(moment.memory, &self.layout, &look);
        let frames = &trace?.frames;
        let place = flow::place(sample, frames);
        self.tracker.note_wait(moment.memory, &self.layout, &look, sample, place, || proof::object(frames));
        Some(place)
    }

    fn look<'a>(&self, moment: &Moment, position: usize, g: &'a G) -> Look<'a> {
        let is_paused = || self.reasons.get(g.reason).is_some_and(|reason| reason.is_runtime_pause);
        let is_waiting = g.status == Status::Syscall || (g.status.is_parked() && !is_paused());
        Look { position, g, is_waiting, time: moment.milliseconds() }
    }

    fn prover<'a>(&'a mut self, moment: &'a Moment) -> (&'a mut Prover, Program<'a>) {
        let Self { prover, build, types, layout, sites, list, .. } = self;
        let &Moment { pid, memory, ref shared, now } = moment;
        (prover, Program { pid, memory, shared, now, build, types, layout, sites, list })
    }
}

impl Moment<'_> {
    fn milliseconds(&self) -> u32 {
        (self.now / NANOSECONDS_PER_MS) as u32
    }
}
