//! Guesses the holder of a lock from the stacks alone.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{HELPER_DEPTH, HolderSearch, is_past_call};
use crate::model::live::proof::Holding;
use crate::model::{Frame, Wait};
use crate::triage::cohort::{Cohort, Oddness, Probe};
use crate::triage::graph::{Edge, Reason};
use crate::triage::scene::{SEARCH_LIMIT, unit};

/// More objects than this, each with one waiter, more likely share a holder than form a ring.
const LONGEST_RING: u64 = 4;

/// The kinds of evidence in a dump for a holder, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clue {
    PastLockCall,
    /// By Go's convention, a function whose name ends in `Locked` is called with a lock held.
    LockedFunction,
    SameObject,
    /// The running process shows a pointer to the object on its stack.
    Pointer,
    /// A few goroutines wait at one line, each for another object's lock, as in a lock-order deadlock.
    Ring,
    /// A helper of the locked type has called an exported method. By Go's convention those take the lock, and helpers
    /// often run under it. So do a library's callbacks.
    ExportedMethod,
    PastHelperCall,
    SameType,
    SameDumps,
    SamePackage,
    /// A waiter was called by another method of the locked type. Thin helpers do that too.
    CalledByType,
}

impl<'s, 'a> HolderSearch<'s, 'a> {
    /// The edges with the best clue, and whether a single one is good enough to name the holder.
    pub fn by_clues(&self) -> (Vec<Edge<'a>>, bool) {
        let suspects = self.suspects().into_iter().filter(|other| !self.is_cleared(other) && !self.is_elsewhere(other));
        let found: Vec<_> = suspects.filter_map(|other| Some((other, self.clue(other)?))).collect();
        let (mut past, others): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|(_, (clue, _))| *clue == Clue::PastLockCall);
        past.retain(|(other, (_, frame))| !self.is_write_locked_in(frame) || other.size() <= self.resource.objects);
        let mut found = self.possible_holders(past, |&(cohort, _)| cohort);
        found.extend(others.iter().filter(|(other, _)| self.was_alive(other) && self.could_hold(other)));
        // Only one goroutine at a time can be at a line that is under an exclusive lock.
        let mut at_line = HashMap::<u64, u64>::default();
        for (other, (_, frame)) in
            others.iter().filter(|(other, (clue, _))| other.persists() && *clue != Clue::SamePackage)
        {
            *at_line.entry(frame.key()).or_default() += self.on_guarded(other).unwrap_or(other.size());
        }
        let is_alone =
            |frame: &Frame| at_line.get(&frame.key()).is_none_or(|&count| count <= self.resource.most_holders());
        found.retain(|(_, (clue, frame))| matches!(clue, Clue::PastLockCall | Clue::Ring) || is_alone(frame));
        // A library seldom takes its own lock twice, while it often keeps a read lock across a callback.
        if self.resource.awaits_readers && found.iter().any(|(other, _)| self.is_stuck_in_callback(other)) {
            found.retain(|(other, (clue, frame))| {
                *clue == Clue::PastLockCall || !(other.wait.is_lock() && is_within_library(other, frame))
            });
        }
        let Some(best) = found.iter().map(|(_, (clue, _))| *clue).min() else { return (Vec::new(), false) };
        let reason = |other: &Cohort, frame| match best {
            Clue::SameObject if self.waiters.contains(&other.index) => Reason::Reentry(frame),
            Clue::ExportedMethod => Reason::Reentry(frame),
            Clue::Ring => Reason::Ring,
            Clue::PastLockCall | Clue::PastHelperCall => Reason::Further(frame),
            Clue::LockedFunction | Clue::SameObject => Reason::SameObject(frame),
            Clue::Pointer => Reason::Reaches,
            Clue::SameType | Clue::CalledByType => Reason::SameType(frame),
            Clue::SameDumps | Clue::SamePackage => Reason::Nearby,
        };
        let best_ones = found.iter().copied().filter(|(_, (clue, _))| *clue == best);
        let suspects: u64 = best_ones.clone().map(|(other, _)| other.size()).sum();
        let is_more_readers = |holding: &Holding| u64::from(holding.readers) > suspects;
        // A lone waiter that came through another method of the type is a weak guess. Among other waiters it stands
        // out, though a thin helper's caller needs more than one other to do so.
        let is_sure = match best {
            Clue::ExportedMethod => self.waiters.len() > 1,
            Clue::CalledByType => self.waiters.len() > 1 && self.resource.queue_length(&self.scene.cohorts) > 2,
            // A shared type is too little to blame a few goroutines for more read locks than they could have.
            _ if best >= Clue::SameType => !self.lead.probed(|probe| probe.holding.is_some_and(is_more_readers)),
            _ => true,
        };
        let mut edges = self.best(best_ones.map(|(other, (_, frame))| (other, reason(other, frame))).collect());
        // A goroutine that is stuck in the same object may be a victim of such a call, so both are only candidates.
        let reentrant = found.iter().find(|(_, (clue, _))| *clue == Clue::ExportedMethod && best == Clue::SameObject);
        edges.extend(reentrant.map(|&(other, (_, frame))| Edge { to: other.index, reason: Reason::Reentry(frame) }));
        (edges, is_sure)
    }

    /// Whether a method of the library's locked type has called the program, which is stuck at something other than a lock.
    fn is_stuck_in_callback(&self, other: &Cohort<'a>) -> bool {
        let Some(asker) = self.lead.locker().filter(|_| self.lead.role.is_in_library) else { return false };
        let mut callers = other.stack.frames.iter().skip(other.role.focus + 1);
        let is_stuck = other.oddness() == Oddness::Blocked && !other.wait.is_lock() && other.role.is_own();
        is_stuck && callers.any(|frame| frame.symbol().owner() == asker.symbol().owner())
    }

    /// Whether the waiters in this function ask for the write lock. A crowd that is further on in it has unlocked again,
    /// however many readers the lock allows.
    fn is_write_locked_in(&self, function: &Frame) -> bool {
        let waiters = self.resource.waiters.iter().take(SEARCH_LIMIT).map(|&waiter| &self.scene.cohorts[waiter]);
        let mut askers = waiters.filter(|it| it.locker().is_some_and(|at| at.function_key == function.function_key));
        self.resource.has_writer && askers.all(|asker| asker.wait == Wait::WriteLock)
    }

    /// Every cohort for which there could be a clue.
    fn suspects(&self) -> Vec<&'s Cohort<'a>> {
        let scene = self.scene;
        let mut all: BTreeSet<usize> = self.resource.waiters.iter().copied().take(SEARCH_LIMIT).collect();
        all.extend(
            self.askers.values().copied().chain(self.helpers()).flat_map(|call| self.past(call)).map(|it| it.index),
        );
        all.extend(self.pointing().map(|other| other.index));
        // Every Once, file and logger runs the same standard code, so its type says nothing.
        if let Some(asker) = self.lead.locker().filter(|asker| !asker.is_standard) {
            let objects = self.lookups.objects.get_or_init(|| {
                let odd = scene.cohorts.iter().filter(|cohort| cohort.oddness() > Oddness::InOwnLoop);
                odd.flat_map(|cohort| scene.objects(cohort).all().map(|object| (object, cohort.index))).collect()
            });
            let users = self.guarded.iter().flat_map(|&object| objects.range((object, 0)..=(object, usize::MAX)));
            all.extend(users.map(|&(_, index)| index).filter(|index| !self.waiters.contains(index)).take(SEARCH_LIMIT));
            let near = scene.of_owner(asker.symbol().owner()).chain(scene.in_unit(asker));
            all.extend(near.chain(scene.stopped_with(self.lead)).map(|other| other.index));
        }
        all.into_iter().map(|index| &scene.cohorts[index]).collect()
    }

    /// The best evidence that a cohort holds the lock, with the frame that shows it.
    fn clue(&self, other: &Cohort<'a>) -> Option<(Clue, &'a Frame)> {
        let (asker, is_waiter) = (self.lead.locker()?, self.waiters.contains(&other.index));
        let mut frames = other.lock_callers().skip(usize::from(is_waiter));
        let is_past_asker =
            |frame: &&Frame| self.askers.get(&frame.function_key).is_some_and(|call| is_past_call(other, frame, call));
        if let Some(frame) = frames.clone().find(is_past_asker) {
            return Some((Clue::PastLockCall, frame));
        }
        let asker = if is_waiter { other.locker()? } else { asker };
        let is_of_type = |frame: &&Frame| !asker.is_standard && frame.symbol().owner() == asker.symbol().owner();
        let (of_type, is_odd) = (frames.clone().find(is_of_type), other.oddness() > Oddness::InOwnLoop);
        let is_on_object = self.on_guarded(other).is_some();
        let locked = frames
            .clone()
            .find(|frame| frame.symbol().needs_lock() && (is_of_type(frame) || (is_on_object && !is_waiter)));
        if is_waiter {
            // Thin helpers of the same type pass a call on before any lock is taken.
            // The closure with which a pool or a group launches a goroutine holds no lock around its task.
            let is_launcher = |frame: &Frame| frame.symbol().is_closure && Some(frame) == other.own_entry();
            let reentered =
                frames.clone().skip_while(is_of_type).find(is_of_type).or_else(|| self.in_other_locker(other));
            let reentered = reentered.filter(|it| !is_launcher(it) && !is_queued_closure(other, it));
            let reentered = reentered.or_else(|| self.outer_call(other));
            let is_ring =
                other.history.stayed == self.resource.objects && (2..=LONGEST_RING).contains(&self.resource.objects);
            let caller = frames.next().filter(|caller| !caller.is_standard);
            let may_have_first_lock =
                caller.is_some() || self.askers.get(&asker.function_key).is_some_and(|first| asker.is_past(first));
            return (locked.map(|frame| (Clue::LockedFunction, frame)))
                .or(reentered.map(|frame| (Clue::SameObject, frame)))
                .or((is_ring && may_have_first_lock).then_some((Clue::Ring, asker)))
                .or(caller
                    .filter(|caller| {
                        is_of_type(caller) && is_helper_of(other, caller, asker) && self.is_rare_caller(other, caller)
                    })
                    .or_else(|| self.only_callback(other))
                    .map(|frame| (Clue::ExportedMethod, frame)))
                .or(of_type
                    .filter(|frame| frame.symbol().name != asker.symbol().name)
                    .filter(|&frame| !is_launcher(frame) || Some(frame) == caller)
                    .map(|frame| (Clue::CalledByType, frame)));
        }
        // `main` rests in a method such as `Run`, unless the running process shows that it can never return from there.
        let is_final_wait = other.role.is_main && other.role.is_named_to_rest && !other.probed(Probe::is_unwakeable);
        let site = of_type.or(other.site()).filter(|_| is_odd && !is_final_wait)?;
        let past_helper =
            self.helpers().find_map(|call| other.frame_of(call).filter(|frame| is_past_call(other, frame, call)));
        let is_stuck = other.oddness() == Oddness::Blocked && !other.wait.is_lock();
        Some(match () {
            () if is_on_object => locked.map_or((Clue::SameObject, site), |frame| (Clue::LockedFunction, frame)),
            () if self.pointing().any(|it| it.index == other.index) => (Clue::Pointer, site),
            () if let Some(frame) = past_helper => (Clue::PastHelperCall, frame),
            () if of_type.is_some() => (Clue::SameType, site),
            () if self.scene.stopped_with(self.lead).any(|it| it.index == other.index) => (Clue::SameDumps, site),
            () if is_stuck && other.stack.non_standard_frames().any(|frame| unit(frame) == unit(asker)) => {
                (Clue::SamePackage, site)
            }
            () => return None,
        })
    }

    /// Whether no other waiter has come through this caller, as all would if it were the usual way to the lock.
    fn is_rare_caller(&self, waiter: &Cohort, caller: &Frame) -> bool {
        let others = self.resource.waiters.iter().take(SEARCH_LIMIT).filter(|&&other| other != waiter.index);
        others.filter_map(|&other| self.scene.cohorts[other].lock_callers().nth(1)).all(|its| its.key() != caller.key())
    }

    /// The frame in which the lock's library has called a waiter back, if there are others and it has called none of
    /// them. A library that calls them all is a framework, which holds no lock around its handlers.
    fn only_callback(&self, waiter: &Cohort<'a>) -> Option<&'a Frame> {
        let mut others = self.resource.waiters.iter().take(SEARCH_LIMIT).filter(|&&other| other != waiter.index);
        let is_plain = |&other: &usize| self.scene.cohorts[other].calling_library().is_none();
        let caller = waiter.calling_library().filter(|caller| !is_queued_closure(waiter, caller));
        caller.filter(|_| self.waiters.len() > 1 && others.all(is_plain))
    }

    /// The outer frame of a function that a waiter is in twice: on its way to the lock, and further on, as in a
    /// transaction inside a transaction.
    fn outer_call(&self, waiter: &Cohort<'a>) -> Option<&'a Frame> {
        let inner = || waiter.lock_callers().skip(1).take(HELPER_DEPTH);
        waiter.lock_callers().skip(1).take(SEARCH_LIMIT).find(|outer| inner().any(|call| outer.is_past(call)))
    }

    /// The frame in which a waiter is in another type that takes the same lock, and has called the program from there.
    fn in_other_locker(&self, waiter: &Cohort<'a>) -> Option<&'a Frame> {
        let is_locker = |frame: &&Frame| self.askers.values().any(|it| it.symbol().owner() == frame.symbol().owner());
        waiter.calling_library()?;
        waiter.stack.non_standard_frames().skip_while(|it| Some(*it) != waiter.focus()).find(is_locker)
    }
}

/// Whether none of the program's own code lies between a frame and the wait.
fn is_within_library(cohort: &Cohort, frame: &Frame) -> bool {
    cohort.stack.frames.iter().take(cohort.role.focus).any(|inner| **inner == *frame)
}

/// Whether a goroutine's own loop runs a closure that another function wrote. Callbacks are queued like that to keep them
/// from running under the lock.
fn is_queued_closure(cohort: &Cohort, frame: &Frame) -> bool {
    let caller = cohort.stack.non_standard_frames().skip_while(|other| *other != frame).nth(1);
    let is_foreign_loop = |it: &Frame| Some(it) == cohort.named_entry() && it.symbol().name != frame.symbol().name;
    frame.symbol().is_closure && caller.is_some_and(is_foreign_loop)
}

/// Whether `caller` is an unexported helper, and not a goroutine's own loop, that has called an exported method.
fn is_helper_of(cohort: &Cohort, caller: &Frame, method: &Frame) -> bool {
    let is_exported = |frame: &Frame| frame.symbol().name.starts_with(char::is_uppercase);
    let is_entry = cohort.named_entry().is_some_and(|entry| entry.function_key == caller.function_key);
    is_exported(method) && !is_exported(caller) && !is_entry
}
