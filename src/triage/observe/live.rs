//! Facts that only the running process shows: whether a goroutine has run, and what its channels are.

use crate::model::Wait;
use crate::model::code::Direction;
use crate::series::{Departure, TimeAtStack};
use crate::triage::cohort::Cohort;
use crate::triage::fact::Fact::*;
use crate::triage::fact::{Facts, Witness};
use crate::triage::scene::Scene;

pub fn observe(scene: &Scene, cohort: &Cohort, facts: &mut Facts) {
    if !scene.process.is_live() {
        return;
    }
    let members = &cohort.history.members;
    let is_frozen = facts.yes(Stays) && members.iter().any(|stay| stay.has_woken == Some(false));
    let has_come_back = |stay: &&TimeAtStack| {
        stay.has_woken == Some(true) || stay.came < stay.first || was_writing(scene, cohort, stay)
    };
    let queues = || cohort.queues.iter();
    let values = || queues().filter(|queue| queue.carries_values());
    let has_timer = queues().any(|queue| queue.channel.is_timer());
    let is_one_queue = values().all(|queue| queue.channels == 1 && queue.direction == Direction::Send);
    // Only a receiver ends a plain send, and it takes the oldest first.
    let was_served = || cohort.stays.iter().any(|stay| stay.end != Departure::NotYet && stay.first == 0);
    for (fact, holds) in [
        (Frozen, Some(is_frozen)),
        (Wakes, Some(!is_frozen && members.iter().any(has_come_back))),
        (FewAmidTraffic, (is_frozen && facts.size > 1).then_some(false)),
        (Stackless, Some(cohort.wait == Wait::Running && cohort.stack.frames.len() <= 1)),
        (Timed, has_timer.then_some(true)),
        (Cancellable, (!has_timer && values().count() < queues().count()).then_some(true)),
        (NamedToSend, queues().next().map(|_| cohort.is_sending())),
        (PeerAtWork, (cohort.wait == Wait::Send && is_one_queue && was_served() && !facts.yes(Stays)).then_some(true)),
    ] {
        facts.set(fact, Witness::Live, holds);
    }
    if cohort.line.is_none() {
        let is_own = members.len() > 1 && values().all(|queue| queue.channels >= members.len());
        facts.set(OwnChannel, Witness::Live, values().next().map(|_| is_own));
        facts.set(Timed, Witness::Live, queues().next().map(|_| has_timer));
        let loops = is_own && values().next().is_some() && cohort.stays.iter().any(|stay| has_looped(scene, stay));
        let is_background = cohort.role.work.is_none() && !cohort.role.is_in_helper;
        facts.set(Loops, Witness::Live, loops);
        facts.set(Serves, Witness::Live, (loops && !cohort.is_sending()).then_some(true));
        facts.set(Generates, Witness::Live, (loops && cohort.is_sending() && is_background).then_some(true));
    }
}

/// A buffered write blocks at one line or another, by how full its buffer happens to be.
fn was_writing(scene: &Scene, cohort: &Cohort, stay: &TimeAtStack) -> bool {
    let earlier = (stay.first as usize).checked_sub(1).map(|dump| &scene.process.run.snapshots[dump]);
    let group = earlier.and_then(|dump| Some(dump.at(dump.find(stay.goroutine.id)?).0));
    cohort.wait == Wait::Write && group.is_some_and(|group| group.wait == Wait::Write)
}

/// The next piece of work would have other channels.
fn has_looped(scene: &Scene, stay: &TimeAtStack) -> bool {
    let waits = |dump: u32| {
        let live = scene.process.run.snapshots.get(dump as usize)?.live.as_deref()?;
        Some(&live.goroutines.get(&stay.goroutine.id)?.waits)
    };
    stay.end == Departure::Ran && waits(stay.last).is_some_and(|before| waits(stay.last + 1) == Some(before))
}
