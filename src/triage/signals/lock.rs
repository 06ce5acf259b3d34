//! A lock that is never granted: the same waiters throughout, and nobody gets past it.
//!
//! Contention looks alike, since looping workers keep their ids. But Go's mutexes serve a waiter
//! that has starved for a millisecond, so under contention someone leaves the queue between dumps.

use crate::model::Wait;
use crate::triage::finding::{Confidence, Signal, Suspect, activity};
use crate::triage::graph::WaitGraph;
use crate::triage::locks::Lock;
use crate::triage::scene::{Scene, Spot};
use crate::triage::stay::Basis;

/// A few workers that take turns can by chance be caught in the same places each time.
const SMALL_POOL: u64 = 8;
/// From one dump with no ages, a queue this long stands in for persistence.
const CROWD: u64 = 100;

pub fn judge(scene: &Scene, locks: &[Lock], graph: &WaitGraph) -> Vec<Suspect> {
    let mut suspects = Vec::new();
    for lock in locks {
        let is_in_cycle = lock.waiters.iter().any(|waiter| graph.is_deadlocked(waiter.index));
        let Some(confidence) = confidence(scene, lock, is_in_cycle) else { continue };
        let has_stayed =
            |waiter: &&&Spot| if scene.basis == Basis::Age { waiter.stay.last > 0 } else { waiter.stay.held > 0 };
        suspects.extend(lock.waiters.iter().filter(has_stayed).map(|waiter| suspect(scene, lock, waiter, confidence)));
    }
    suspects
}

fn confidence(scene: &Scene, lock: &Lock, is_in_cycle: bool) -> Option<Confidence> {
    let waiters = || lock.waiters.iter().map(|waiter| waiter.stay);
    if waiters().any(|stay| stay.held > 0 && stay.is_aged()) {
        return Some(Confidence::Likely);
    }
    let held: u64 = waiters().map(|stay| stay.held).sum();
    let holder = lock.holder.as_ref();
    // The holder is one more turn of the loop that the waiters run, and may just be having its turn.
    let takes_turns = holder.is_some_and(|holder| {
        let is_ordinary = !holder.spot.wait.is_lock() && !holder.spot.wait.is_send() && holder.spot.wait != Wait::Write;
        holder.has_passed
            && is_ordinary
            && lock.waiters[0].role.work.is_none()
            && holder.spot.entry() == lock.waiters[0].entry()
    });
    let is_frozen = held > 0 && waiters().all(|stay| stay.is_frozen);
    match scene.basis {
        Basis::Ids => {
            let are_waiters_still = waiters().all(|stay| stay.held == stay.present);
            let is_holder_busy = holder.is_some_and(|holder| holder.spot.stay.is_moving);
            (is_frozen && are_waiters_still && !(takes_turns && is_holder_busy && held < SMALL_POOL))
                .then_some(Confidence::Likely)
        }
        Basis::Counts => {
            let is_type_at_work = scene.kin(lock.waiters[0]).any(|other| other.stay.is_moving && !other.wait.is_lock());
            let is_steady = waiters().all(|stay| stay.is_flat) || (held >= 5 && !is_type_at_work);
            (is_frozen && is_steady && !lock.is_changing_hands && !takes_turns).then_some(Confidence::Possible)
        }
        Basis::Age => {
            let is_crowd = waiters().map(|stay| stay.last).sum::<u64>() >= CROWD;
            (!lock.is_changing_hands && (is_in_cycle || is_crowd)).then_some(Confidence::Possible)
        }
    }
}

fn suspect(scene: &Scene, lock: &Lock, waiter: &Spot, confidence: Confidence) -> Suspect {
    let check = match &lock.holder {
        Some(holder) if holder.spot.wait.is_lock() => {
            "the order in which these functions take their locks, and whether one locks twice"
        }
        Some(holder) if holder.spot.wait == Wait::Write => "whatever should be reading that file, pipe or socket",
        Some(holder) if holder.spot.wait.is_send() => {
            "whether the receiver of that channel needs the same lock, or has gone"
        }
        Some(_) => "whether the holder's wait has a deadline, and whether it needs the lock meanwhile",
        None => "for a path that returns or panics with the lock held, and search the log for a recovered panic",
    };
    let suspect = Suspect::hang(scene, waiter, Signal::Lock, confidence, activity(waiter), check);
    match &lock.holder {
        None if scene.process.is_whole() => {
            suspect.because("No goroutine stands out as the holder, so it may have gone without unlocking.")
        }
        None => suspect.because("The holder may be in the part of the dump that is missing."),
        Some(_) => suspect,
    }
}
