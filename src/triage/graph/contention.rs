//! Tells a lock that is only busy from one that is stuck.

use super::types::{Resource, Witness};
use crate::model::Wait;
use crate::series::Departure;
use crate::triage::cohort::{Basis, Cohort, Growth};
use crate::triage::scene::Scene;
use crate::triage::sizes::SEVERAL;

/// The evidence, if any, that the lock is only contended, and not stuck. `Lock` cannot be cancelled, so a waiter
/// that has left did get the lock. `further` are the cohorts that are past a call which takes the lock.
pub fn changes_hands(scene: &Scene, lock: &Resource, further: &[&Cohort]) -> Option<Witness> {
    let lead = &scene.cohorts[lock.waiters[0]];
    let waiters = || lock.waiters.iter().map(|&waiter| &scene.cohorts[waiter]);
    let (Basis::Ids, Some(window)) = (scene.basis, lead.history.window) else {
        // Where the queue keeps its exact length, the goroutines that get past may have another object's lock.
        let has_varied = scene.basis == Basis::Age
            || waiters().any(|waiter| !waiter.recent.is_sorted())
            || (lead.course.growth == Growth::Grows && lead.history.has_departures);
        let moves = (has_varied && further.iter().any(|other| other.is_at_work())) || may_take_turns(lead, further);
        return (moves && !lead.history.has_just_stopped).then_some(Witness::Series);
    };
    if let Some(flow) = lead.live.as_ref().and_then(|probe| probe.object_flow).filter(|_| !window.is_over) {
        return (flow.passed > 0).then_some(Witness::Series);
    }
    let left = waiters().flat_map(|waiter| &waiter.stays).filter(|stay| {
        let address = scene.process.goroutine(stay).1.operand;
        let is_this_lock = lock.addresses.is_empty() || lock.has_address(address);
        stay.end != Departure::NotYet && is_this_lock && (window.first..window.last).contains(&(stay.last as usize))
    });
    // One goroutine that is missing from a dump may be a lost record.
    let (exited, went_on): (Vec<&&_>, Vec<_>) = left.partition(|stay| stay.end == Departure::Exited);
    let is_certain = !lock.addresses.is_empty() || (exited.len() + went_on.len()) as u64 >= lead.history.stayed;
    if is_certain && (!went_on.is_empty() || exited.len() > 1) {
        return Some(Witness::Series);
    }
    (lead.size() < SEVERAL && may_take_turns(lead, further)).then_some(Witness::Rules)
}

/// A few workers of one loop can be caught in the same places each time, while they take short turns at the lock.
fn may_take_turns(lead: &Cohort, further: &[&Cohort]) -> bool {
    let is_own_turn =
        |other: &&Cohort| other.wait.ends_by_itself() && !other.is_pausing && other.entry() == lead.entry();
    // A `sync.Once` has only one turn.
    !lead.is_request() && lead.wait != Wait::Once && further.iter().any(is_own_turn)
}
