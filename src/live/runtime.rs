//! A Go runtime in some memory: finds its tables, dumps its goroutines, and samples them between dumps.

use std::io;
use std::ops::Range;
use std::sync::{Arc, mpsc};
use std::thread::{self, Scope, ScopedJoinHandle};

use foldhash::HashMap;

use super::error::Mismatch;
use super::flow::{self, Look, Tracker};
use super::globals::{GoroutineList, wait_reasons};
use super::layout::{G, Layout, Status};
use super::memory::Memory;
use super::proof::{self, DumpedProcess, Goroutine, Prover};
use super::sample::{self, Attempt, BATCH, Batch, Sample};
use super::sites::{GoroutineKind, Sites};
use super::trailer::{self, Trailer};
use super::types::Types;
use super::unwind::{Trace, Traces};
use super::{module, on_cpu, print};
use crate::model::live::activity::Motion;
use crate::model::live::{Build, Obstacle, Record, Topic, Unknown};

/// How many batches a thread of a dump may be ahead of the next.
const BATCHES_AHEAD: usize = 4;
/// Most copies of a goroutine that keeps making system calls are whole, so a few more tries are enough.
const RETAKES: usize = 4;
/// Copying takes about twice as long as printing and writing together.
const COPIERS: usize = 2;
/// Room for the text of most goroutines.
const USUAL_TEXT: usize = 1 << 10;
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
    traces: Traces,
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

/// What Linux and the caller add to a dump.
#[derive(Default)]
pub struct SystemFacts {
    pub facts: Vec<Record>,
    /// By thread id.
    pub working_threads: HashMap<u64, Motion>,
    /// No dump will follow, so nothing need be prepared for one.
    pub is_last: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub enum DumpError {
    Mismatch(#[from] Mismatch),
    Write(#[from] io::Error),
}

/// A dump that is under way.
struct Dump<'a> {
    moment: &'a Moment<'a>,
    working_threads: HashMap<u64, Motion>,
    /// There is an earlier or a later dump to compare with.
    is_tracked: bool,
    /// The goroutines on a CPU, with their positions. They are printed last.
    running: Vec<(usize, Sample<'static>)>,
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
            traces: Traces::default(),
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
        system_facts: SystemFacts,
        out: &mut (impl io::Write + Send),
    ) -> Result<(), DumpError> {
        let (memory, SystemFacts { mut facts, working_threads, is_last }) = (moment.memory, system_facts);
        self.sites.add_plugins(memory, &self.types)?;
        let (layout, mut addresses) = (&self.layout.clone(), std::mem::take(&mut self.addresses));
        addresses.clear();
        self.list.extend(memory, &layout.g, &mut addresses)?;
        // The long lists get their room at once, since a list that grows leaves copies that the allocator may keep.
        let (is_tracked, count) = (self.has_dumped || !is_last, addresses.len());
        let (running, trailer, shown) = (Vec::new(), Trailer::with_capacity(count), Vec::with_capacity(count));
        self.tracker.reserve(if is_tracked { count } else { 0 });
        let mut dump = Dump { moment, working_threads, is_tracked, running, trailer, shown, lacks_a_stack: false };
        let (prover, process) = self.prover(moment);
        prover.begin(&process, count, is_last);

        // Some threads copy batches in turn, this one prints them, and one writes. An allocator keeps freed memory for
        // the thread that took it, so all that lasts is taken by this thread, and the next dump can use it again.
        thread::scope(|scope| {
            let copies = addresses.chunks(BATCH);
            let copy = move |some| (some, Batch::copy(memory, layout, some));
            let mut copiers: [_; COPIERS] =
                std::array::from_fn(|first| ahead(scope, copies.clone().skip(first).step_by(COPIERS).map(copy)));
            let batches = (0..).map_while(move |number: usize| copiers[number % COPIERS].next());
            let (texts, printed) = mpsc::sync_channel::<Vec<u8>>(BATCHES_AHEAD);
            let writer = scope.spawn(|| printed.into_iter().try_for_each(|text| out.write_all(&text)));
            for ((some, batch), start) in batches.zip((0..).step_by(BATCH)) {
                // The writer stops listening only at an error, which it returns.
                if texts.send(self.add_batch(&mut dump, start, some, &batch)?).is_err() {
                    break;
                }
            }
            drop(texts);
            Ok::<_, DumpError>(outcome_of(writer)?)
        })?;
        let mut text = Vec::new();
        for (position, sample) in on_cpu::take(memory, layout, &mut self.sites, std::mem::take(&mut dump.running))? {
            self.add(&mut dump, position, &sample, &mut text);
        }
        out.write_all(&text)?;

        let no_stack = Unknown { topic: Topic::RunningStacks, reason: Obstacle::Unreadable };
        facts.extend(dump.lacks_a_stack.then_some(Record::Unknown(no_stack)));
        facts.extend(self.tracker.take_flows(dump.shown, !self.has_dumped));
        (self.addresses, self.has_dumped) = (addresses, true);
        let (prover, process) = self.prover(moment);
        let proofs = thread::scope(|scope| {
            let writer = scope.spawn(|| dump.trailer.write(process.build, out));
            let proofs = prover.finish(&process);
            outcome_of(writer).map(|()| proofs)
        })?;
        Ok(trailer::write_facts(facts.into_iter().chain(proofs), out)?)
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
            let batch = Batch::copy(moment.memory, &self.layout, &waiting);
            for (index, (position, address)) in positions.into_iter().zip(waiting).enumerate() {
                let sample = match batch.get(index) {
                    Attempt::Settled(sample) => Some(sample),
                    Attempt::Unreadable => sample::take_alone(moment.memory, &self.layout, address).ok(),
                    Attempt::WithoutWaits(_) | Attempt::Moved(_) => None,
                };
                let Some(sample) = sample else { continue };
                let trace = self.traces.of(moment.memory, &mut self.sites, &sample);
                self.track(moment, position, &sample, trace.as_deref());
            }
        }
        Ok(())
    }

    /// Returns the text of the goroutines at `addresses`, of which the first has the position `start`.
    fn add_batch(
        &mut self,
        dump: &mut Dump,
        start: usize,
        addresses: &[u64],
        batch: &Batch,
    ) -> Result<Vec<u8>, Mismatch> {
        let (memory, mut text) = (dump.moment.memory, Vec::with_capacity(BATCH * USUAL_TEXT));
        for (index, &address) in addresses.iter().enumerate() {
            let mut sample = match batch.get(index) {
                Attempt::Settled(sample) => sample,
                _ => sample::take_alone(memory, &self.layout, address)?,
            };
            // A loop of quick system calls can change its stack during the copy, and leave its record as it was.
            for _ in 0..RETAKES {
                let mut trace = || self.traces.of(memory, &mut self.sites, &sample);
                if sample.g.status != Status::Syscall || trace().is_none_or(|trace| trace.is_whole) {
                    break;
                }
                sample = sample::take_alone(memory, &self.layout, address)?;
            }
            match sample.g {
                G { status: Status::Unused, .. } => {}
                G { stop: None, start_pc, .. }
                    if self.sites.start(memory, start_pc).owner != GoroutineKind::Runtime =>
                {
                    dump.running.push((start + index, sample.into_owned()));
                }
                _ => self.add(dump, start + index, &sample, &mut text),
            }
        }
        Ok(text)
    }

    fn add(&mut self, dump: &mut Dump, position: usize, sample: &Sample, text: &mut Vec<u8>) {
        let (&Moment { memory, now, .. }, g) = (dump.moment, &sample.g);
        let trace = self.traces.of(memory, &mut self.sites, sample);
        let trace = trace.as_deref();
        let motion = dump.is_tracked.then(|| self.motion(dump, position, sample, trace)).flatten();
        let start = self.sites.start(memory, g.start_pc);
        let is_shown = match start.owner {
            GoroutineKind::Program => true,
            GoroutineKind::Runtime => false,
            GoroutineKind::Finalizers => trace.is_none_or(Trace::is_in_program),
        };
        if is_shown {
            let creator = self.sites.creator(memory, g.creator_pc);
            let reason = self.reasons.get(g.reason).map_or("", |reason| &reason.words);
            print::header(g, reason, now, text);
            print::stack(sample, trace, start.call.as_ref(), Option::as_ref(&creator), text);
            dump.trailer.add(sample, motion, |descriptor| self.sites.type_name(memory, descriptor));
            dump.shown.push(position);
            dump.lacks_a_stack |= trace.is_none();
        }
        let (prover, process) = self.prover(dump.moment);
        prover.see(&process, &Goroutine { sample, trace, is_shown });
    }

    fn motion(&mut self, dump: &Dump, position: usize, sample: &Sample, trace: Option<&Trace>) -> Option<Motion> {
        let place = self.track(dump.moment, position, sample, trace);
        let motion = self.tracker.take_motion(position, place)?;
        let thread = self.layout.thread_id(dump.moment.memory, &sample.g).filter(|_| motion == Motion::Still);
        Some(thread.and_then(|id| dump.working_threads.get(&id).copied()).unwrap_or(motion))
    }

    /// Returns the goroutine's [`flow::place`].
    fn track(&mut self, moment: &Moment, position: usize, sample: &Sample, trace: Option<&Trace>) -> Option<u64> {
        let mut look = self.look(moment, position, &sample.g);
        look.is_waiting &= !trace.is_some_and(|trace| trace.is_in_collector);
        self.tracker.look(moment.memory, &self.layout, &look);
        let (place, frames) = (flow::place(sample, trace?), &trace?.frames);
        self.tracker
            .note_wait(moment.memory, &self.layout, &look, sample, place, || proof::object(frames, &sample.stack));
        Some(place)
    }

    fn look<'a>(&self, moment: &Moment, position: usize, g: &'a G) -> Look<'a> {
        let is_paused = || self.reasons.get(g.reason).is_some_and(|reason| reason.is_runtime_pause);
        let is_waiting = g.status == Status::Syscall || (g.status.is_parked() && !is_paused());
        Look { position, g, is_waiting, time: moment.milliseconds() }
    }

    fn prover<'a>(&'a mut self, moment: &'a Moment) -> (&'a mut Prover, DumpedProcess<'a>) {
        let Self { prover, build, types, layout, sites, list, .. } = self;
        let &Moment { pid, memory, ref shared, now } = moment;
        (prover, DumpedProcess { pid, memory, shared, now, build, types, layout, sites, list })
    }
}

impl Moment<'_> {
    fn milliseconds(&self) -> u32 {
        (self.now / NANOSECONDS_PER_MS) as u32
    }
}

/// Works out the items on another thread.
fn ahead<'a, T: Send + 'a>(
    scope: &'a Scope<'a, '_>,
    mut items: impl Iterator<Item = T> + Send + 'a,
) -> mpsc::IntoIter<T> {
    let (sender, receiver) = mpsc::sync_channel(BATCHES_AHEAD);
    scope.spawn(move || items.try_for_each(|item| sender.send(item).ok()));
    receiver.into_iter()
}

fn outcome_of<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
