//! Runs scans between dumps, on a thread of their own, and says which of their findings still hold at a dump.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::parking::{ParkedWait, Parking, owner};
use super::scan::{Parked, Reachability, ScannedProcess, scan};
use super::{Goroutine, TimerKind, Waiter};
use crate::live::background::Background;
use crate::live::layout::Status;
use crate::live::sites::FINALIZER_LOOPS;
use crate::model::IdSet;
use crate::model::live::Obstacle;
use crate::model::live::proof::Wakers;

/// A scan starts this long after a dump. Most waits have ended by then, and need no scan.
const SETTLING: Duration = Duration::from_secs(1);
/// Bounds a scan's memory. Further goroutines are assumed to be runnable, and nothing is proved of them.
const MAX_PARKED: usize = 1 << 17;
/// After a scan comes a rest this many times as long as its work, less `FREE_REST`.
const REST: u32 = 10;
const FREE_REST: Duration = Duration::from_secs(10);
/// The same waits are looked into again, since a waker can go away. The time between doubles within these bounds.
const REPEATS: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(600));

#[derive(Default)]
pub struct Scans {
    /// The last scan that has ended.
    ended: Option<Scan>,
    running: Option<(Scan, Background<Option<Cost>>)>,
    cost: Option<Cost>,
    count: u32,
    /// From this dump: its parked goroutines if a scan may follow it, and the ids of all that it shows.
    parked: Option<Vec<Parked>>,
    shown: IdSet,
    is_finalizing: bool,
}

struct Scan {
    stays: HashSet<ParkedWait>,
    /// The ids of the goroutines in a ticker's loop, whose waits never last.
    loops: IdSet,
    /// Some parked goroutines were left out, as too many.
    is_partial: bool,
    /// `None` until it has begun.
    findings: Arc<Mutex<Option<Reachability>>>,
}

#[derive(Clone, Copy)]
struct Cost {
    work: Duration,
    end: Instant,
}

/// What holds at a dump.
#[derive(Default)]
pub struct Verdicts {
    pub findings: Reachability,
    pub unwakeable: Vec<u64>,
}

impl Scans {
    pub fn begin(&mut self, count: usize, is_last: bool) {
        if let Some((scan, mut thread)) = self.running.take_if(|(_, thread)| thread.is_finished())
            && let Some(Some(cost)) = thread.join()
        {
            (self.ended, self.cost, self.count) = (Some(scan), Some(cost), self.count + 1);
        }
        if let Some((_, thread)) = self.running.as_mut().filter(|_| is_last) {
            thread.ask_to_stop();
        }
        let has_rested = self.cost.is_none_or(|cost| cost.end.elapsed() + FREE_REST >= cost.work * REST);
        let may_scan = self.running.is_none() && has_rested && !is_last;
        self.parked = may_scan.then(|| Vec::with_capacity(count.min(MAX_PARKED)));
        (self.shown, self.is_finalizing) = Default::default();
    }

    /// `words` gives the pointers through which the goroutine can reach the heap. Returns the goroutine's index, if
    /// it is noted for a scan.
    pub fn see(&mut self, goroutine: &Goroutine, words: impl FnOnce() -> Option<Vec<u64>>) -> Option<u32> {
        let g = &goroutine.sample.g;
        if goroutine.is_shown {
            self.shown.insert(g.id);
            let mut outermost = goroutine.frames().iter().rev().take(2);
            self.is_finalizing |= outermost.any(|frame| FINALIZER_LOOPS.contains(&owner(frame)));
        }
        let is_in_call = g.status == Status::Syscall;
        let all = self.parked.as_mut().filter(|all| all.len() < MAX_PARKED && (g.status.is_parked() || is_in_call))?;
        // The words are copied, since shrinking their list in place would leave a hole after each.
        let (words, stack) = (words()?[..].into(), is_in_call.then(|| goroutine.sample.stack[..].into()));
        all.push(Parked {
            stay: ParkedWait::of(g),
            words,
            stack,
            objects: <_>::default(),
            wakes_by_itself: true,
            has_timer: false,
            needs_scan: false,
        });
        Some(all.len() as u32 - 1)
    }

    pub fn verdicts(&mut self, waiters: &[Waiter]) -> Verdicts {
        let mut findings = Reachability::default();
        for scan in self.running.iter().map(|(scan, _)| scan).chain(&self.ended) {
            scan.add_what_holds(waiters, &mut findings);
        }
        // A scan under way is a gap only while there is no earlier one to go by.
        let last = self.ended.as_ref().or(self.running.as_ref().map(|(scan, _)| scan));
        findings.gap =
            last.and_then(|scan| scan.findings().as_ref()?.gap.or(scan.is_partial.then_some(Obstacle::Budget)));
        // Finalizers that are queued behind one that takes long lie outside the heap, and may yet wake anyone.
        if self.is_finalizing && findings.wakers.extract_if(|_, wakers| wakers.are_dead()).count() > 0 {
            findings.gap = Some(Obstacle::Unreadable);
        }
        for wakers in findings.wakers.values_mut() {
            // A goroutine that has exited may have passed its pointer to any other.
            if matches!(wakers, Wakers::Goroutines(ids) if !ids.iter().all(|&id| self.shown.contains(id))) {
                *wakers = Wakers::Anyone;
            }
        }
        let is_dead = |address| findings.wakers.get(address).is_some_and(Wakers::are_dead);
        let stuck =
            waiters.iter().filter(|waiter| waiter.needs_a_waker && waiter.parking.objects().iter().all(is_dead));
        Verdicts { unwakeable: stuck.map(|waiter| waiter.stay.id).collect(), findings }
    }

    /// Starts a scan, if one is due and some wait has not been scanned lately.
    pub fn start(
        &mut self,
        waiters: &[Waiter],
        process: impl FnOnce() -> Option<ScannedProcess>,
    ) -> Result<(), Obstacle> {
        let Some(mut parked) = self.parked.take() else { return Ok(()) };
        let repeat = REPEATS.0.saturating_mul(2u32.saturating_pow(self.count)).min(REPEATS.1);
        let recent = self.ended.as_ref().filter(|_| self.cost.is_some_and(|cost| cost.end.elapsed() < repeat));
        let mut loops = IdSet::default();
        for waiter in waiters {
            let Some(parked) = waiter.scan_index.map(|index| &mut parked[index as usize]) else { continue };
            parked.objects = waiter.parking.objects().into();
            parked.wakes_by_itself = !waiter.needs_a_waker && waiter.parking != Parking::Forever;
            // A timer's channel alone leaves nothing to find out.
            parked.has_timer = waiter.timer.is_some() && parked.objects.len() > 1;
            let is_loop = parked.has_timer && waiter.timer == Some(TimerKind::Ticker);
            loops.extend(is_loop.then_some(waiter.stay.id));
            let is_known = recent.is_some_and(|scan| scan.has_seen(waiter) || scan.loops.contains(waiter.stay.id));
            parked.needs_scan = (is_loop || waiter.needs_a_waker) && !parked.objects.is_empty() && !is_known;
        }
        if !parked.iter().any(|parked| parked.needs_scan) {
            return Ok(());
        }
        let process = process().ok_or(Obstacle::Layout)?;
        let (stays, is_partial) = (parked.iter().map(|parked| parked.stay).collect(), parked.len() == MAX_PARKED);
        let record = Scan { stays, loops, is_partial, findings: Arc::default() };
        let shared = record.findings.clone();
        let thread = Background::start("scan", move |stop| {
            let publish = |findings| *lock(&shared) = Some(findings);
            let work = stop.sleep(SETTLING).then(|| scan(&process, parked, publish, &stop))??;
            Some(Cost { work, end: Instant::now() })
        });
        self.running = Some((record, thread.ok_or(Obstacle::Budget)?));
        Ok(())
    }
}

impl Scan {
    fn findings(&self) -> MutexGuard<'_, Option<Reachability>> {
        lock(&self.findings)
    }

    fn has_seen(&self, waiter: &Waiter) -> bool {
        self.stays.contains(&waiter.stay)
    }

    /// Adds this scan's findings for each object whose waiter has not run since, or was running during the scan and is
    /// back at the object. A later scan's findings are kept.
    fn add_what_holds(&self, waiters: &[Waiter], held: &mut Reachability) {
        let Some(found) = &*self.findings() else { return };
        if found.wakers.is_empty() {
            return;
        }
        let (mut stayed, mut stayers, mut joined) = (Vec::new(), IdSet::default(), HashSet::<&u64>::default());
        let mut looped = Vec::new();
        for waiter in waiters {
            if self.has_seen(waiter) {
                stayed.push(waiter);
                stayers.insert(waiter.stay.id);
                continue;
            }
            for address in waiter.parking.objects() {
                match found.wakers.get(address) {
                    Some(Wakers::Goroutines(ids)) if waiter.timer.is_some() && ids.contains(&waiter.stay.id) => {
                        looped.push(address);
                    }
                    Some(_) => _ = joined.insert(address),
                    None => {}
                }
            }
        }
        for address in stayed.iter().flat_map(|waiter| waiter.parking.objects()).chain(looped) {
            let Some(wakers) = found.wakers.get(address).filter(|_| !held.wakers.contains_key(address)) else {
                continue;
            };
            // A new waiter, or a stuck goroutine that has run, shows that the scan missed a pointer.
            let is_belied = match wakers {
                Wakers::Nobody => joined.contains(address),
                Wakers::Stuck(ids) => joined.contains(address) || !ids.iter().all(|&id| stayers.contains(id)),
                _ => false,
            };
            held.wakers.insert(*address, if is_belied { Wakers::Anyone } else { wakers.clone() });
            held.done_channels.extend(found.done_channels.get(address));
            held.neighbours.extend(found.neighbours.get(address).map(|ids| (*address, ids.clone())));
        }
    }
}

fn lock(findings: &Mutex<Option<Reachability>>) -> MutexGuard<'_, Option<Reachability>> {
    findings.lock().unwrap_or_else(PoisonError::into_inner)
}
