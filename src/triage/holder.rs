//! Finds who holds a lock. No dump says, so each answer comes with its evidence.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use similar::{Algorithm, DiffOp};

use super::cohort::{Cohort, Oddness};
use super::history::Basis;
use super::link::Tie;
use super::locks::{Lock, callers, locker};
use super::role::Origin;
use super::scene::{RELATIVES, Scene, unit};
use super::sizes::AGED_MINUTES;
use crate::model::{Frame, Goroutine, Group, Stack, Wait};

/// A lock lies at most this far into the object that it guards.
const OBJECT_BYTES: u64 = 1024;
/// More objects than this, each with one waiter, more likely share a holder than form a ring.
const LONGEST_RING: u64 = 4;
/// A reader can look into this many candidates.
const CANDIDATES: usize = 3;
/// Code that takes a lock through helpers does so within a few calls.
const HELPER_DEPTH: usize = 3;

pub type Candidate<'s, 'a> = (&'s Cohort<'a>, Tie<'a>);

pub struct Holders<'s, 'a> {
    scene: &'s Scene<'a>,
    /// Each object that a lasting cohort is in a method of, with that cohort.
    objects: OnceCell<BTreeSet<(u64, usize)>>,
}

impl<'s, 'a> Holders<'s, 'a> {
    pub fn new(scene: &'s Scene<'a>) -> Self {
        Holders { scene, objects: OnceCell::new() }
    }

    /// Those for which the best evidence that anyone has is equally good. One alone is the probable holder.
    pub fn of(&self, lock: &Lock<'s, 'a>) -> Vec<Candidate<'s, 'a>> {
        let as_own = |tie: fn(&Lock, &Cohort<'a>) -> Option<Tie<'a>>| {
            best(lock.waiters.iter().filter_map(|&waiter| Some((waiter, tie(lock, waiter)?))))
        };
        let steps: [&dyn Fn() -> Vec<Candidate<'s, 'a>>; 5] = [
            &|| self.past_lock_call(lock),
            &|| as_own(own_holder),
            &|| self.nearby(lock).unwrap_or_default(),
            &|| as_own(ring),
            &|| as_own(same_type_caller),
        ];
        let by_source = self.by_source(lock);
        if !by_source.is_empty() {
            return by_source;
        }
        let possible = |mut found: Vec<Candidate<'s, 'a>>| {
            found.retain(|(other, _)| !self.is_cleared(lock, other));
            found
        };
        steps.iter().map(|step| possible(step())).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// Those that the source shows to hold the lock. The dumps must still tell one object's from another's.
    fn by_source(&self, lock: &Lock<'s, 'a>) -> Vec<Candidate<'s, 'a>> {
        let Some(mutex) = lock.mutex() else { return Vec::new() };
        let holding = |other: &'s Cohort<'a>| {
            let mut holds = self.scene.code.held_by(other.stack).filter(|(_, held)| held.mutex.id == mutex.id);
            let (frame, held) = holds.find(|(frame, _)| !may_be_unwound(other.stack, frame))?;
            Some((other, Tie::Holds { frame, held }))
        };
        let all = self.scene.holding(mutex).take(RELATIVES).filter_map(holding).collect();
        let others = self.on_guarded_object(lock, self.that_could_hold(lock, all));
        let has_room = |waiter: &&&Cohort| lock.id.address == 0 || waiter.size() <= lock.most_holders();
        let own = lock.waiters.iter().filter(has_room).filter_map(|&waiter| holding(waiter));
        if others.is_empty() { best(own) } else { best(others.into_iter()) }
    }

    /// Whether the source shows that a cohort does not hold the lock.
    fn is_cleared(&self, lock: &Lock, cohort: &Cohort<'a>) -> bool {
        let (Some(mutex), Some(asker)) = (lock.mutex(), locker(lock.waiters[0])) else { return false };
        let code = self.scene.code;
        let frames = cohort.stack.frames.iter().zip(&cohort.role.origins);
        let mut near = frames.filter(|(frame, origin)| **origin == Origin::Own || unit(frame) == unit(asker));
        let holds = || code.held_by(cohort.stack).any(|(_, held)| held.mutex.id == mutex.id);
        mutex.is_followed && near.all(|(frame, _)| code.at(frame).is_some()) && !holds()
    }

    fn that_could_hold(&self, lock: &Lock<'s, 'a>, all: Vec<Candidate<'s, 'a>>) -> Vec<Candidate<'s, 'a>> {
        let lead = lock.waiters[0];
        let mut found: Vec<_> = all.iter().copied().filter(|(other, _)| self.could_hold(lock, other)).collect();
        // A holder that retries is at another stack in each dump, but it is always the only one.
        let is_alone = |position: usize| all.iter().map(|(other, _)| other.recent[position]).sum::<u64>() == 1;
        if found.is_empty() && lead.persists() && lead.recent.len() > 1 && (0..lead.recent.len()).all(is_alone) {
            found.extend(all.iter().filter(|(other, _)| other.present() > 0 && !other.wait.is_lock()));
        }
        found
    }

    /// Of several, those in a method of the very object that the lock guards, if any is.
    fn on_guarded_object(&self, lock: &Lock, mut found: Vec<Candidate<'s, 'a>>) -> Vec<Candidate<'s, 'a>> {
        let guarded = if found.len() > 1 { self.guarded(lock) } else { BTreeSet::new() };
        let is_on_object =
            |(other, _): &Candidate<'s, 'a>| self.objects_of(other).any(|object| guarded.contains(&object));
        if found.iter().any(is_on_object) {
            found.retain(is_on_object);
        }
        found
    }

    /// Those in odd waits near the lock, by ever weaker ties.
    fn nearby(&self, lock: &Lock<'s, 'a>) -> Option<Vec<Candidate<'s, 'a>>> {
        let (scene, lead) = (self.scene, lock.waiters[0]);
        // Every Once, file and logger runs the same standard code, so its type says nothing.
        let asker = locker(lead).filter(|asker| !asker.is_standard)?;
        let fits = |(other, _): &Candidate| other.oddness() > Oddness::InOwnLoop && self.could_hold(lock, other);
        // The scene lists the oddest first, so the best are among the first that fit.
        let first = |found: &mut dyn Iterator<Item = Candidate<'s, 'a>>| best(found.filter(fits).take(CANDIDATES));
        let helpers = callers(lead).skip(1).take(HELPER_DEPTH).take_while(|caller| unit(caller) == unit(asker));
        let past_helper = |caller| past(scene, caller).map(move |other| (other, Tie::PastHelperCall(caller)));
        let (owner, most) = (asker.symbol().owner(), lock.most_holders());
        let same_type =
            || scene.remembered(("type", owner, most), scene.of_owner(owner).filter(|other| other.size() <= most));
        let is_stuck = |other: &&Cohort| other.oddness() == Oddness::Blocked && !other.wait.is_lock();
        let same_unit = || scene.remembered(("unit", unit(asker)), scene.in_unit(asker).filter(is_stuck));
        let steps: [&dyn Fn() -> Vec<Candidate<'s, 'a>>; 5] = [
            &|| best(self.on_same_object(lock, asker).filter(fits)),
            &|| first(&mut helpers.clone().flat_map(past_helper)),
            &|| first(&mut same_type().map(|other| (other, Tie::SameType(asker)))),
            &|| first(&mut stopped_with(scene, lead).map(|other| (other, Tie::SameDumps))),
            &|| first(&mut same_unit().map(|other| (other, Tie::SameUnit))),
        ];
        steps.iter().map(|step| step()).find(|found| !found.is_empty())
    }

    /// Whether a cohort that does not wait for this lock fits what is known of its holder.
    fn could_hold(&self, lock: &Lock, cohort: &Cohort) -> bool {
        let (lead, own) = (lock.waiters[0], cohort.history.window);
        let is_there = match lead.history.window.filter(|_| self.scene.basis != Basis::Age) {
            // A holder that computes is at another line in each dump.
            Some(window) if cohort.wait.ends_by_itself() => cohort.counts.at(window.last) > 0,
            // A holder that is seen to wake may still be in the same call.
            Some(window) if self.scene.process.is_live() && own.is_none() => {
                cohort.history.members.iter().any(|stay| stay.came as usize <= window.first)
            }
            Some(window) => own.is_some_and(|own| own.last >= window.last && own.is_over == window.is_over),
            None => own.is_some() || (cohort.present() > 0 && self.scene.basis == Basis::Age),
        };
        // Whoever holds the lock has been blocked for at least as long as those who wait for it.
        let is_too_young =
            !cohort.wait.ends_by_itself() && cohort.history.minutes + AGED_MINUTES <= lead.history.minutes;
        is_there && !is_too_young && cohort.size() <= lock.most_holders() && !lock.is_awaited_by(cohort)
    }

    fn past_lock_call(&self, lock: &Lock<'s, 'a>) -> Vec<Candidate<'s, 'a>> {
        let lead = lock.waiters[0];
        let past_call = |asker| past(self.scene, asker).map(move |other| (other, Tie::PastLockCall(asker)));
        let mut found = self.that_could_hold(lock, lock.askers.values().copied().flat_map(past_call).collect());
        // Those in standard code may be past another file's or another Once's lock, so the callers must match too.
        if locker(lead).is_some_and(|asker| asker.is_standard) {
            let closest = found.iter().map(|(other, _)| shared_frames(lead, other)).max().unwrap_or(0);
            let is_related = |other: &Cohort| closest > 0 || lead.wait != Wait::Once || lead.owner() == other.owner();
            found.retain(|(other, _)| shared_frames(lead, other) == closest && is_related(other));
        }
        best(self.on_guarded_object(lock, found).into_iter())
    }

    fn on_same_object(&self, lock: &Lock<'s, 'a>, asker: &'a Frame) -> impl Iterator<Item = Candidate<'s, 'a>> {
        let objects = self.objects.get_or_init(|| {
            let odd = self.scene.cohorts.iter().filter(|cohort| cohort.oddness() > Oddness::InOwnLoop);
            odd.flat_map(|cohort| self.objects_of(cohort).map(|object| (object, cohort.index))).collect()
        });
        let users = self.guarded(lock).into_iter().flat_map(|object| objects.range((object, 0)..=(object, usize::MAX)));
        users.map(move |&(_, index)| {
            let user = &self.scene.cohorts[index];
            let locked = user.stack.frames.iter().find(|frame| frame.symbol().needs_lock());
            (user, locked.map_or(Tie::SameObject(asker), |frame| Tie::InLockedFunction(frame)))
        })
    }

    /// The objects that the lock guards: those that it lies in or, with no address, whose method asks for it.
    fn guarded(&self, lock: &Lock) -> BTreeSet<u64> {
        let is_method = |waiter: &&&Cohort| locker(waiter).is_some_and(|asker| !asker.symbol().receiver.is_empty());
        let stays = lock.waiters.iter().filter(is_method).flat_map(|waiter| &waiter.history.members);
        let object = |(group, goroutine): (&Group, &Goroutine)| {
            let (mut receivers, address) = (group.receivers(goroutine).iter().copied(), goroutine.operand);
            let holds_lock = |object: &u64| address.checked_sub(*object).is_some_and(|offset| offset < OBJECT_BYTES);
            // An inlined method shows no receiver, but a lock is often its object's first field.
            if address == 0 { receivers.next() } else { receivers.filter(holds_lock).max().or(Some(address)) }
        };
        stays.map(|stay| self.scene.process.goroutine(stay)).filter_map(object).collect()
    }

    fn objects_of(&self, cohort: &Cohort<'a>) -> impl Iterator<Item = u64> {
        let members = cohort.history.members.iter().map(|stay| self.scene.process.goroutine(stay));
        members.flat_map(|(group, goroutine)| group.receivers(goroutine)).copied()
    }
}

/// Whether a panic may have run a frame's deferred calls, which leaves the frame at its line but releases its locks.
fn may_be_unwound(stack: &Stack, frame: &Frame) -> bool {
    let Some(depth) = stack.panicking else { return false };
    let (deferred, panicking) = stack.frames.split_at(depth);
    // A deferred closure is named for the function that deferred it, and the panic has got no further than that.
    let closure = deferred.last().map(|call| call.symbol()).filter(|call| call.is_closure);
    let is_deferrer = |other: &Arc<Frame>| {
        let other = other.symbol();
        closure.as_ref().is_some_and(|closure| (closure.owner(), closure.name) == (other.owner(), other.name))
    };
    let reached = panicking.iter().rposition(is_deferrer).map_or(panicking, |last| &panicking[..=last]);
    reached.iter().any(|other| **other == *frame)
}

/// A waiter can hold the very lock that it waits for, or the same lock of another object.
fn own_holder<'a>(lock: &Lock, waiter: &Cohort<'a>) -> Option<Tie<'a>> {
    let asker = locker(waiter).filter(|asker| !asker.is_standard || waiter.wait == Wait::Once)?;
    // Any number of readers can hold a read lock, but only one goroutine any other.
    if waiter.wait != Wait::ReadLock && waiter.size() > lock.objects() {
        return None;
    }
    let outer = || callers(waiter).skip(1);
    let is_of_owner = |caller: &&Frame| caller.symbol().owner() == asker.symbol().owner();
    let is_past_call =
        |caller: &&Frame| lock.askers.get(&caller.function_key).is_some_and(|asker| caller.line > asker.line);
    let locked = || outer().filter(is_of_owner).find(|caller| caller.symbol().needs_lock());
    // Thin helpers of the same type pass a call on before any lock is taken.
    let reentered = || outer().skip_while(is_of_owner).find(is_of_owner).filter(|_| waiter.wait != Wait::Once);
    (outer().find(is_past_call).map(Tie::PastLockCall))
        .or_else(|| locked().map(Tie::InLockedFunction))
        .or_else(|| reentered().map(Tie::Reentry))
}

fn ring<'a>(lock: &Lock, waiter: &Cohort<'a>) -> Option<Tie<'a>> {
    let is_ring = waiter.history.stayed == lock.objects() && (2..=LONGEST_RING).contains(&lock.objects());
    // Each must have come from a function that could have taken the other lock.
    (is_ring && callers(waiter).nth(1).is_some_and(|caller| !caller.is_standard)).then_some(Tie::Ring)
}

/// Those that are further on in a function. On the call's own line, whoever waits for no lock has got it.
pub fn past<'s, 'a>(scene: &'s Scene<'a>, call: &'a Frame) -> impl Iterator<Item = &'s Cohort<'a>> {
    let is_past = move |other: &&Cohort| {
        let line = other.frame_of(call).map_or(0, |frame| frame.line);
        line > call.line || (line == call.line && !other.wait.is_lock())
    };
    scene.remembered(("past", call.function_key, call.line), scene.in_function(call).filter(is_past))
}

/// The lone goroutines that stopped in the very dumps of a hang that began inside the series.
fn stopped_with<'s, 'a>(scene: &'s Scene<'a>, waiter: &Cohort) -> impl Iterator<Item = &'s Cohort<'a>> + use<'s, 'a> {
    let began = waiter.history.window.filter(|window| window.first > 0);
    began.into_iter().flat_map(move |window| {
        let coincides = move |other: &&Cohort| other.history.window == Some(window) && other.size() == 1;
        scene.remembered(("window", window), scene.cohorts.iter().filter(coincides))
    })
}

fn same_type_caller<'a>(_: &Lock, waiter: &Cohort<'a>) -> Option<Tie<'a>> {
    let asker = locker(waiter).filter(|asker| !asker.is_standard && waiter.size() == 1)?.symbol();
    callers(waiter)
        .find(|caller| caller.symbol().owner() == asker.owner() && caller.symbol().name != asker.name)
        .map(Tie::CalledBySameType)
}

/// The candidates with the firmest evidence and the oddest wait.
fn best<'s, 'a>(found: impl Iterator<Item = Candidate<'s, 'a>>) -> Vec<Candidate<'s, 'a>> {
    let rank = |(cohort, tie): &Candidate| {
        Reverse((matches!(tie, Tie::InLockedFunction(_)), cohort.history.window.is_some(), cohort.oddness()))
    };
    let mut found: Vec<_> = found.collect();
    found.sort_by_key(|candidate| (rank(candidate), candidate.0.index));
    found.dedup_by_key(|(cohort, _)| cohort.index);
    let top = found.first().map(rank);
    found.into_iter().take_while(|candidate| Some(rank(candidate)) == top).take(CANDIDATES).collect()
}

/// How many frames of the program and its libraries two stacks have in common, in order.
fn shared_frames(one: &Cohort, other: &Cohort) -> usize {
    /// Diffing costs the square of the depth, and the frames that tell are near the top.
    const DEPTH: usize = 16;
    let keys = |cohort: &Cohort| {
        cohort.stack.non_standard_frames().take(DEPTH).map(|frame| frame.function_key).collect::<Vec<_>>()
    };
    let operations = similar::capture_diff_slices(Algorithm::Myers, &keys(one), &keys(other));
    operations.iter().map(|operation| if let DiffOp::Equal { len, .. } = operation { *len } else { 0 }).sum()
}
