//! Finds who can still reach what goroutines wait on, without a copy of the heap.
//!
//! A scan works backwards. Each `sweep` reads the `heap`, the `stacks` and the globals, and notes in a `graph` who
//! points at the `suspects` or at what held those in the sweep before. The program keeps running and may move a
//! pointer past a sweep, so several sweeps in a row must agree before anything is called out of reach.

mod graph;
mod heap;
mod stacks;
mod suspects;
mod sweep;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use graph::MAX_LISTED;
use heap::Heap;
pub use heap::SpanLayout;
use smallvec::SmallVec;
use stacks::Stacks;
use suspects::Suspects;
use sweep::Sweep;

use super::contexts::Contexts;
use super::parking::ParkedWait;
use super::shapes::Shapes;
use super::timers::Timers;
use crate::live::background::StopSignal;
use crate::live::globals::GoroutineList;
use crate::live::layout::Layout;
use crate::live::memory::Memory;
use crate::model::live::Obstacle;
use crate::model::live::proof::Wakers;

/// How many sweeps in a row must agree. A sweep reads the heap in random order, so it misses even a pointer that never
/// rests only about one time in three. This many misses in a row have a chance of one in ten million.
const AGREEMENTS: u32 = 16;
/// Sweeps start at least this far apart, so that the runtime preempts each running goroutine between them.
const PACE: Duration = Duration::from_millis(30);
/// After this long, a suspect that is known to be reachable is dropped, without a full list of who reaches it.
const LISTING_TIME: Duration = Duration::from_secs(2);
/// A scan ends after this long, unless it has not yet had time to follow `MIN_DEPTH` pointers back and agree.
const TIME: Duration = Duration::from_secs(8);
const MAX_TIME: Duration = Duration::from_secs(60);
const MIN_DEPTH: u32 = 4;
/// Each sweep follows one more pointer backwards, and only a linked list is deeper.
const MAX_SWEEPS: u32 = 64;

/// The process, with all that a scan needs to know of it.
pub struct ScannedProcess {
    pub memory: Arc<dyn Memory>,
    pub layout: Layout,
    pub list: GoroutineList,
    pub spans: SpanLayout,
    pub timers: Timers,
    pub contexts: Option<Contexts>,
    pub shapes: Shapes,
    /// The data and bss sections, each with the address of its pointer bitmap.
    pub globals: Vec<(Range<u64>, u64)>,
}

/// A goroutine as a dump saw it, parked or in a system call.
pub struct Parked {
    pub stay: ParkedWait,
    /// The words through which it can reach the heap.
    pub words: Box<[u64]>,
    /// The stack of one in a system call. The runtime does not count those calls, so only the stack shows a change.
    pub stack: Option<Box<[u8]>>,
    /// The addresses through which other goroutines can wake it.
    pub objects: SmallVec<[u64; 2]>,
    /// A timer, the network or the runtime can wake it too.
    pub wakes_by_itself: bool,
    /// One of its channels is a timer's or a ticker's, so it may run and come back to the others.
    pub has_timer: bool,
    /// The wait has no alarm or is a ticker's loop, and no recent scan has looked into it.
    pub needs_scan: bool,
}

#[derive(Clone, Default)]
pub struct Reachability {
    /// By the address of the channel or lock that is waited on.
    pub wakers: HashMap<u64, Wakers>,
    /// The addresses of the awaited channels that are a context's `Done` channel.
    pub done_channels: HashSet<u64>,
    /// By a lock's address, the parked goroutines that point at the struct around it, and do not wait on it.
    pub neighbours: HashMap<u64, Vec<u64>>,
    /// Why some of the findings are missing.
    pub gap: Option<Obstacle>,
}

/// Hands its findings to `publish` after each sweep. Returns the time that it worked, or `None` if it was stopped or
/// every goroutine that needed a scan has run since the dump.
pub fn scan(
    process: &ScannedProcess,
    parked: Vec<Parked>,
    publish: impl Fn(Reachability),
    stop: &StopSignal,
) -> Option<Duration> {
    let (start, mut stacks) = (Instant::now(), Stacks::new(parked));
    // This look only finds out who has moved.
    stacks.look(process, &mut |_, _| {});
    let some_object = stacks.parked().chain(stacks.timed()).find(|parked| parked.needs_scan)?.stay.address;
    let mut findings = Reachability { gap: Some(Obstacle::Budget), ..Reachability::default() };
    publish(findings.clone());
    let mut scan = match Scan::new(process, stacks, some_object) {
        Ok(scan) => scan,
        Err(reason) => {
            publish(Reachability { gap: Some(reason), ..findings });
            return Some(start.elapsed());
        }
    };
    let (mut worked, mut spoiled) = (start.elapsed(), 0);
    for count in 1..=MAX_SWEEPS {
        let began = Instant::now();
        let goes_on = || stop.sleep(Duration::ZERO) && start.elapsed() < MAX_TIME;
        spoiled += u32::from(scan.sweep(&mut findings, goes_on) != Some(true));
        worked += began.elapsed();
        if !stop.sleep(Duration::ZERO) {
            return None;
        }
        if start.elapsed() > LISTING_TIME && count >= MIN_DEPTH {
            scan.suspects.clear_the_reachable();
        }
        let gap = if 2 * spoiled > count { Obstacle::Unreadable } else { Obstacle::Budget };
        findings.gap = (!scan.suspects.are_settled()).then_some(gap);
        publish(Reachability { wakers: scan.suspects.wakers(), ..findings.clone() });
        if findings.gap.is_none() || !goes_on() || (count >= MIN_DEPTH + AGREEMENTS && start.elapsed() > TIME) {
            break;
        }
        stop.sleep(PACE.saturating_sub(began.elapsed()));
    }
    Some(worked)
}

struct Scan<'a> {
    process: &'a ScannedProcess,
    /// The address of the list of spans.
    list: u64,
    stacks: Stacks,
    suspects: Suspects,
    /// What the next sweep looks for. The first looks for the suspects themselves.
    targets: Option<Vec<u64>>,
}

impl<'a> Scan<'a> {
    /// `some_object` is any address on the heap.
    fn new(process: &'a ScannedProcess, stacks: Stacks, some_object: u64) -> Result<Self, Obstacle> {
        let list = process.spans.find_list(&*process.memory, &process.globals, some_object)?;
        Ok(Self { process, list, suspects: Suspects::new(stacks.parked(), stacks.timed()), stacks, targets: None })
    }

    /// Returns whether the sweep counts towards an agreement, or `None` if it failed.
    fn sweep(&mut self, findings: &mut Reachability, goes_on: impl Fn() -> bool) -> Option<bool> {
        let heap = Heap::read(&*self.process.memory, &self.process.spans, self.list)?;
        let object = |address| Some(heap.object(address)?.start);
        let targets = self.targets.clone().unwrap_or_else(|| self.suspects.addresses().collect());
        let was_running = self.stacks.running.clone();
        let mut sweep = Sweep::new(self.process, &heap, targets.into_iter().filter_map(object));
        sweep.run(&mut self.stacks, goes_on)?;
        findings.done_channels.extend(sweep.done_channels);
        if self.targets.is_none() {
            findings.neighbours = self.neighbours(object);
        }
        // A goroutine that has been on its CPU all along may have a pointer in a register and nowhere else.
        let counts = self.stacks.running.iter().all(|(address, runs)| was_running.get(address) != Some(runs));
        self.targets = Some(self.suspects.judge(sweep.graph, self.stacks.parked(), object, counts));
        Some(counts)
    }

    fn neighbours(&self, object: impl Fn(u64) -> Option<u64>) -> HashMap<u64, Vec<u64>> {
        // The start of the object around each suspect, and the suspect's address. Both rise together.
        let within: Vec<_> =
            self.suspects.addresses().filter_map(|address| Some((object(address)?, address))).collect();
        let suspects_in = |start: u64| {
            &within[within.partition_point(|&(other, _)| other < start)
                ..within.partition_point(|&(other, _)| other <= start)]
        };
        let mut neighbours: HashMap<u64, Vec<u64>> = HashMap::default();
        for parked in self.stacks.parked() {
            let starts: HashSet<u64> = parked.words.iter().filter_map(|&word| object(word)).collect();
            let suspects = starts.into_iter().map(suspects_in).filter(|all| all.len() <= MAX_LISTED);
            for (_, address) in suspects.flatten().filter(|(_, address)| !parked.objects.contains(address)) {
                neighbours.entry(*address).or_default().push(parked.stay.id);
            }
        }
        neighbours.retain(|_, ids| ids.len() <= MAX_LISTED);
        neighbours.values_mut().for_each(|ids| ids.sort_unstable());
        neighbours
    }
}
