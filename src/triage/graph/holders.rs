//! Adds the edges from each lock to the goroutines that may hold it. No dump says who does, so each edge has its
//! reason. With what `contention` finds, the edges give the lock's fate.

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp};

use super::contention::changes_hands;
use super::types::{Edge, Fate, Reason, Resource, ResourceKind, Witness};
use crate::model::{Frame, Goroutine, Group, Stack, Wait};
use crate::series::TimeAtStack;
use crate::triage::cohort::{Basis, Cohort, Oddness, Origin, Probe};
use crate::triage::scene::{SEARCH_LIMIT, Scene, unit};
use crate::triage::sizes::{CANDIDATES, SERIES};

/// A mutex field lies at most this many bytes into its struct.
const OBJECT_BYTES: u64 = 1024;
/// More objects than this, each with one waiter, more likely share a holder than form a ring.
const LONGEST_RING: u64 = 4;
/// Code that takes a lock through helpers does so within a few calls.
const HELPER_DEPTH: usize = 3;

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
    /// often run under it.
    ExportedMethod,
    PastHelperCall,
    SameType,
    SameDumps,
    SamePackage,
    /// A waiter was called by another method of the locked type. Thin helpers do that too.
    CalledByType,
}

/// Sets each lock's edges and fate.
pub fn add<'a>(scene: &Scene<'a>, resources: &mut [Resource<'a>]) {
    let lookups = SharedLookups::default();
    let mut explained = HashMap::default();
    for resource in resources.iter_mut().filter(|resource| resource.kind == ResourceKind::Lock) {
        let mut lock = HolderSearch::new(scene, &lookups, resource);
        if let Some(pairs) = lock.pairs() {
            resource.objects = pairs;
            lock = HolderSearch::new(scene, &lookups, resource);
        }
        let (edges, fate) = lock.holders();
        (resource.fate, resource.edges) = (lock.served.map_or(fate, Fate::Served), edges);
        if let [Edge { to, reason: Reason::Proved(_) | Reason::Holds(..) | Reason::Further(_) }] = resource.edges[..] {
            explained.insert(to, resource.waiters[0]);
        }
    }
    // A struct often has several mutexes. A goroutine that is known to hold one is in a method of that struct anyway,
    // which is then no evidence that it holds the others.
    for resource in resources.iter_mut().filter(|resource| resource.fate == Fate::Blocked) {
        let Edge { to, reason } = resource.edges[0];
        let is_guess = matches!(reason, Reason::SameObject(_) | Reason::SameType(_) | Reason::Reaches);
        let owner = |waiter: usize| scene.cohorts[waiter].locker().map(|asker| asker.symbol().owner());
        let is_same_type = |&waiter: &usize| owner(waiter) == owner(resource.waiters[0]);
        if is_guess && explained.get(&to).is_some_and(is_same_type) && !scene.cohorts[to].wait.is_lock() {
            resource.fate = Fate::Unknown;
        }
    }
}

/// Look-ups that thousands of locks can share.
#[derive(Default)]
struct SharedLookups {
    /// The receivers of all the cohorts that are not idle, each with the index of its cohort.
    objects: OnceCell<BTreeSet<(u64, usize)>>,
    /// The cohorts that are further on than each call.
    past: RefCell<HashMap<u64, Rc<[usize]>>>,
}

/// The search for the holder of one lock.
struct HolderSearch<'s, 'a> {
    scene: &'s Scene<'a>,
    lookups: &'s SharedLookups,
    resource: &'s Resource<'a>,
    lead: &'s Cohort<'a>,
    waiters: BTreeSet<usize>,
    /// The first lock call in each function that asks for the lock.
    askers: BTreeMap<u64, &'a Frame>,
    /// The addresses of the structs that contain the lock. Where its address is unknown, the receivers of the methods
    /// that lock it.
    guarded: BTreeSet<u64>,
    /// The evidence, if any, that the lock changes hands.
    served: Option<Witness>,
}

impl<'s, 'a> HolderSearch<'s, 'a> {
    fn new(scene: &'s Scene<'a>, lookups: &'s SharedLookups, resource: &'s Resource<'a>) -> Self {
        let waiters = || resource.waiters.iter().map(|&waiter| &scene.cohorts[waiter]);
        let mut askers: Vec<&Frame> = waiters().filter_map(Cohort::locker).collect();
        askers.sort_by_key(|asker| Reverse(asker.line));
        let is_method = |waiter: &&Cohort| waiter.locker().is_some_and(|asker| !asker.symbol().receiver.is_empty());
        let object = |(group, goroutine): (&Group, &Goroutine)| {
            let (mut receivers, address) = (group.receivers(goroutine).iter().copied(), goroutine.operand);
            let holds_lock = |object: &u64| address.checked_sub(*object).is_some_and(|offset| offset < OBJECT_BYTES);
            // An inlined method shows no receiver, but a lock is often its object's first field.
            if address == 0 { receivers.next() } else { receivers.filter(holds_lock).max().or(Some(address)) }
        };
        let stays = waiters().filter(is_method).flat_map(|waiter| &waiter.history.members);
        let search = HolderSearch {
            scene,
            lookups,
            resource,
            lead: &scene.cohorts[resource.waiters[0]],
            waiters: resource.waiters.iter().copied().collect(),
            askers: askers.into_iter().map(|asker| (asker.function_key, asker)).collect(),
            guarded: stays.map(|stay| scene.process.goroutine(stay)).filter_map(object).collect(),
            served: None,
        };
        let further: Vec<_> = search.askers.values().flat_map(|asker| search.past(asker)).collect();
        HolderSearch { served: changes_hands(scene, resource, &further), ..search }
    }

    /// How many locks there are, if the dumps give no addresses but waiters and holders grow exactly in step: one for
    /// each pair.
    fn pairs(&self) -> Option<u64> {
        let counts = &self.lead.recent;
        let is_rising =
            self.resource.addresses.is_empty() && counts.len() >= SERIES && counts.is_sorted_by(|a, b| a < b);
        let asker = self.lead.locker().filter(|_| is_rising)?;
        let mut others = self.past(asker).chain(self.in_locked_type());
        others.find(|other| other.recent == *counts).map(Cohort::present)
    }

    /// A single edge leads to the holder. Several lead to candidates, unless they are proved to share the lock.
    fn holders(&self) -> (Vec<Edge<'a>>, Fate) {
        let mut proved = self.proved();
        proved.sort_by_key(|edge| Reverse(self.scene.cohorts[edge.to].oddness()));
        if !proved.is_empty() {
            return (proved, Fate::Blocked);
        }
        let by_source = self.by_source();
        let (edges, is_sure) = if by_source.is_empty() { self.by_clues() } else { (by_source, true) };
        let is_left_locked = self.resource.mutex.is_some_and(|mutex| !mutex.leaks.is_empty());
        let fate = match edges.len() {
            0 if is_left_locked && self.scene.shows_everyone() => Fate::Abandoned(Witness::Source),
            0 if self.lead.probed(|probe| probe.is_unwakeable()) => Fate::Abandoned(Witness::Live),
            0 if self.served.is_none() => return (self.last_resorts(), Fate::Unknown),
            1 if is_sure => Fate::Blocked,
            _ => Fate::Unknown,
        };
        (edges, fate)
    }

    fn proved(&self) -> Vec<Edge<'a>> {
        let last = self.scene.process.run.snapshots.last().into_iter().flat_map(|snapshot| &snapshot.held_locks);
        let reported = last.filter(|held| self.resource.has_address(held.lock));
        let deferred = self.lead.live.iter().filter_map(|probe| probe.holding).flat_map(|holding| &holding.holders);
        let holders =
            reported.map(|held| (held.holder, Witness::Runtime)).chain(deferred.map(|&id| (id, Witness::Live)));
        let edge =
            |(id, witness)| Some(Edge { to: self.scene.cohort_with(id)?.index, reason: Reason::Proved(witness) });
        holders.take(SEARCH_LIMIT).filter_map(edge).collect()
    }

    /// The source names a field, so the dumps must still tell one object's lock from another's.
    fn by_source(&self) -> Vec<Edge<'a>> {
        let Some(mutex) = self.resource.mutex else { return Vec::new() };
        let holding = |other: &'s Cohort<'a>| {
            let mut holds = self.scene.code.held_by(other.stack).filter(|(_, held)| held.mutex.id == mutex.id);
            let (frame, held) = holds.find(|(frame, _)| !may_be_unwound(other.stack, frame))?;
            Some((other, Reason::Holds(frame, held)))
        };
        let all: Vec<_> = self.scene.holding(mutex).take(SEARCH_LIMIT).filter_map(holding).collect();
        self.best(self.possible_holders(all, |&(cohort, _)| cohort))
    }

    fn by_clues(&self) -> (Vec<Edge<'a>>, bool) {
        let suspects = self.suspects().into_iter().filter(|other| !self.is_cleared(other) && !self.is_elsewhere(other));
        let found: Vec<_> = suspects.filter_map(|other| Some((other, self.clue(other)?))).collect();
        let (past, others): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|(_, (clue, _))| *clue == Clue::PastLockCall);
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
        // A lone waiter that came through another method of the type is a weak guess. Among other waiters it stands
        // out, though a thin helper's caller needs more than one other to do so.
        let is_sure = match best {
            Clue::ExportedMethod => self.waiters.len() > 1,
            Clue::CalledByType => self.waiters.len() > 1 && self.resource.queue_length(&self.scene.cohorts) > 2,
            _ => true,
        };
        let mut edges = self.best(best_ones.map(|(other, (_, frame))| (other, reason(other, frame))).collect());
        // A goroutine that is stuck in the same object may be a victim of such a call, so both are only candidates.
        let reentrant = found.iter().find(|(_, (clue, _))| *clue == Clue::ExportedMethod && best == Clue::SameObject);
        edges.extend(reentrant.map(|&(other, (_, frame))| Edge { to: other.index, reason: Reason::Reentry(frame) }));
        (edges, is_sure)
    }

    /// The candidates that are left when no cohort fits all that is known of the holder. Without them, a report would
    /// blame a missing `Unlock`.
    fn last_resorts(&self) -> Vec<Edge<'a>> {
        let is_possible = |other: &&Cohort<'a>| {
            let is_ruled_out = self.is_cleared(other) || self.is_elsewhere(other) || !self.was_alive(other);
            other.history.window.is_some() && !other.is_too_young_to_block(self.lead) && !is_ruled_out
        };
        let Some(asker) = self.lead.locker() else { return Vec::new() };
        // Without addresses there may be a lock for each of the goroutines that are further on.
        let past = self.past(asker).filter(|_| self.resource.addresses.is_empty());
        let mut found: Vec<_> = past.filter(is_possible).map(|other| (other, Reason::Further(asker))).collect();
        if found.is_empty() {
            found.extend(self.in_locked_type().filter(is_possible).map(|other| (other, Reason::SameType(asker))));
        }
        self.best(found)
    }

    /// The cohorts that are stopped in a method of the type that locks, other than in an idle loop or at a lock.
    fn in_locked_type(&self) -> impl Iterator<Item = &'s Cohort<'a>> {
        let asker = self.lead.locker().filter(|asker| !asker.is_standard && !asker.symbol().receiver.is_empty());
        let all = asker.into_iter().flat_map(|asker| self.scene.of_owner(asker.symbol().owner()).take(SEARCH_LIMIT));
        all.filter(|other| other.oddness() > Oddness::InOwnLoop && !other.wait.is_lock())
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
            let near = scene
                .of_owner(asker.symbol().owner())
                .take(SEARCH_LIMIT)
                .chain(scene.in_unit(asker).take(SEARCH_LIMIT));
            all.extend(near.chain(scene.stopped_with(self.lead).take(SEARCH_LIMIT)).map(|other| other.index));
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
            let reentered = reentered.filter(|it| !is_launcher(it)).or_else(|| self.outer_call(other));
            let is_ring =
                other.history.stayed == self.resource.objects && (2..=LONGEST_RING).contains(&self.resource.objects);
            let caller = frames.next().filter(|caller| !caller.is_standard);
            return (locked.map(|frame| (Clue::LockedFunction, frame)))
                .or(reentered.map(|frame| (Clue::SameObject, frame)))
                .or(caller.filter(|_| is_ring).map(|_| (Clue::Ring, asker)))
                .or(caller
                    .filter(|caller| {
                        is_of_type(caller) && is_helper_of(other, caller, asker) && self.is_rare_caller(other, caller)
                    })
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
            () if self.scene.stopped_with(self.lead).take(SEARCH_LIMIT).any(|it| it.index == other.index) => {
                (Clue::SameDumps, site)
            }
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

    /// Keeps the best of several with equal clues: at stacks most like the waiters', on the very object, lasting, and
    /// in the oddest wait.
    fn best(&self, mut found: Vec<(&'s Cohort<'a>, Reason<'a>)>) -> Vec<Edge<'a>> {
        let is_standard = self.lead.locker().is_some_and(|asker| asker.is_standard);
        // A goroutine in standard code may be past another file's or another Once's lock, so the callers must match
        // too.
        let likeness = |other: &Cohort| if is_standard { shared_frames(self.lead, other) } else { 0 };
        found.retain(|(other, _)| {
            self.lead.wait != Wait::Once || likeness(other) > 0 || self.lead.owner() == other.owner()
        });
        let rank = |other: &Cohort<'a>| {
            let is_pointing = self.pointing().any(|it| it.index == other.index);
            let is_waiter = self.waiters.contains(&other.index);
            let is_on_object = self.on_guarded(other).is_some() || is_pointing || is_waiter;
            let is_elsewhere = other.wait.is_lock() && !is_waiter;
            // A library does not take its own lock twice, unless the program has called back into it.
            let has_called_back = is_waiter && other.calling_library().is_some();
            // A reader that asks for the write lock explains the whole queue by itself.
            let is_upgrade = is_waiter && other.wait == Wait::WriteLock;
            let lasts = other.history.window.is_some();
            // A later line of a helper may only be another branch, so being further on in the outermost caller counts
            // most.
            let is_past = |call: &'a Frame| self.past(call).any(|it| it.index == other.index);
            let further = self.helpers().enumerate().filter(|&(_, call)| is_past(call)).map(|(depth, _)| depth).last();
            Reverse((
                likeness(other),
                is_on_object,
                lasts,
                other.oddness(),
                has_called_back,
                is_upgrade,
                is_elsewhere,
                is_waiter,
                further,
            ))
        };
        found.sort_by_cached_key(|(other, _)| (rank(other), other.index));
        let top = found.first().map(|(other, _)| rank(other));
        let best = found.iter().take_while(|(other, _)| Some(rank(other)) == top).take(CANDIDATES);
        best.map(|&(other, reason)| Edge { to: other.index, reason }).collect()
    }

    /// Keeps the cohorts that could be the holder. A holder that retries is at another stack in each dump, so failing
    /// that, one goroutine in total over all these stacks will do.
    fn possible_holders<T: Copy>(&self, mut all: Vec<T>, cohort: impl Fn(&T) -> &'s Cohort<'a>) -> Vec<T> {
        all.retain(|it| self.was_alive(cohort(it)));
        let mut found: Vec<T> = all.iter().copied().filter(|it| self.could_hold(cohort(it))).collect();
        let is_alone = |position: usize| all.iter().map(|it| cohort(it).recent[position]).sum::<u64>() == 1;
        if found.is_empty()
            && self.lead.persists()
            && self.lead.recent.len() > 1
            && (0..self.lead.recent.len()).all(is_alone)
        {
            found.extend(all.iter().filter(|it| cohort(it).present() > 0 && !cohort(it).wait.is_lock()));
        }
        found
    }

    /// The holder was alive when the waiters stopped, though its record may be missing from one dump.
    fn was_alive(&self, cohort: &Cohort) -> bool {
        let window = self.lead.history.window.filter(|_| self.scene.basis == Basis::Ids);
        let mut stays = cohort.stays.iter().take(SEARCH_LIMIT).chain(cohort.history.members.iter().take(SEARCH_LIMIT));
        window.is_none_or(|window| stays.any(|stay| stay.born as usize <= window.first + 1))
    }

    /// Whether a cohort fits what is known of the holder.
    fn could_hold(&self, cohort: &Cohort) -> bool {
        let (lead, own) = (self.lead, cohort.history.window);
        let is_there = match lead.history.window.filter(|_| self.scene.basis != Basis::Age) {
            // A holder that computes is at another line in each dump, but it is the same goroutine.
            Some(window) if cohort.wait.ends_by_itself() => {
                let first = &self.scene.process.run.snapshots[window.first];
                let was_there = |stay: &&TimeAtStack| first.find(stay.goroutine.id).is_some();
                cohort.counts.at(window.last) > 0
                    && (self.scene.basis != Basis::Ids || cohort.history.members.iter().any(was_there))
            }
            // A holder that is seen to wake may still be in the same call.
            Some(window) if self.scene.process.is_live() && own.is_none() => {
                cohort.history.members.iter().any(|stay| stay.came as usize <= window.first)
            }
            Some(window) => own.is_some_and(|own| own.last >= window.last && own.is_over == window.is_over),
            None => {
                own.is_some()
                    || (cohort.present() > 0 && self.scene.basis == Basis::Age)
                    || cohort.recent == lead.recent
                    || (cohort.persists() && self.served.is_some())
            }
        };
        let count = self.on_guarded(cohort).unwrap_or(cohort.size());
        is_there && !cohort.is_too_young_to_block(lead) && count <= self.resource.most_holders()
    }

    /// Whether the source shows that a cohort does not hold the lock.
    fn is_cleared(&self, cohort: &Cohort<'a>) -> bool {
        let (Some(mutex), Some(asker), code) = (self.resource.mutex, self.lead.locker(), self.scene.code) else {
            return false;
        };
        let frames = cohort.stack.frames.iter().zip(&cohort.role.origins);
        let mut near = frames.filter(|(frame, origin)| **origin == Origin::Own || unit(frame) == unit(asker));
        let holds = || code.held_by(cohort.stack).any(|(_, held)| held.mutex.id == mutex.id);
        mutex.is_followed && near.all(|(frame, _)| code.at(frame).is_some()) && !holds()
    }

    /// Whether the lock lies inside the waiters' objects, and a cohort is known to be in methods of other objects only.
    fn is_elsewhere(&self, cohort: &Cohort<'a>) -> bool {
        let is_inside = || self.guarded.iter().all(|&object| self.scene.objects(self.lead).has(object));
        let is_known = !self.resource.addresses.is_empty() && !self.guarded.is_empty();
        is_known
            && !cohort.wait.is_lock()
            && self.lead.locker().is_some_and(|asker| self.scene.shows_object(cohort, asker))
            && self.on_guarded(cohort).is_none()
            && is_inside()
    }

    /// How many of a cohort's members are in a method of an object that the lock guards, if any are.
    fn on_guarded(&self, cohort: &Cohort) -> Option<u64> {
        let objects = self.scene.objects(cohort);
        let users: BTreeSet<u32> = self.guarded.iter().flat_map(|&object| objects.users(object)).collect();
        Some(users.len() as u64).filter(|&count| count > 0)
    }

    /// The cohorts that have a pointer to the lock's struct on their stacks, by the running process.
    fn pointing(&self) -> impl Iterator<Item = &'s Cohort<'a>> {
        let ids = self.lead.live.iter().filter_map(|probe| probe.holding).flat_map(|holding| &holding.candidates);
        ids.take(SEARCH_LIMIT).filter_map(|&id| self.scene.cohort_with(id))
    }

    /// The calls through which the waiters came to the function that locks.
    fn helpers(&self) -> impl Iterator<Item = &'a Frame> {
        let asker = self.lead.locker().filter(|asker| !asker.is_standard);
        self.lead
            .lock_callers()
            .skip(1)
            .take(HELPER_DEPTH)
            .take_while(move |caller| Some(unit(caller)) == asker.map(unit))
    }

    /// The cohorts that are further on in a function than a call in it.
    fn past(&self, call: &'a Frame) -> impl Iterator<Item = &'s Cohort<'a>> + use<'s, 'a> {
        let scene = self.scene;
        let is_past = |other: &&Cohort| {
            let mut frames = other.stack.frames.iter().filter(|frame| frame.function_key == call.function_key);
            frames.any(|frame| is_past_call(other, frame, call))
        };
        let search = || scene.in_function(call).filter(is_past).take(SEARCH_LIMIT).map(|other| other.index).collect();
        let found = self.lookups.past.borrow_mut().entry(call.key()).or_insert_with(search).clone();
        (0..found.len()).map(move |position| &scene.cohorts[found[position]])
    }
}

/// Whether a cohort's frame is further on than a lock call in the same function. On the call's own line, a goroutine
/// that waits for no lock has got this one.
fn is_past_call(cohort: &Cohort, frame: &Frame, call: &Frame) -> bool {
    frame.line > call.line || (frame.line == call.line && !cohort.wait.is_lock())
}

/// Whether `caller` is an unexported helper, and not a goroutine's own loop, that has called an exported method.
fn is_helper_of(cohort: &Cohort, caller: &Frame, method: &Frame) -> bool {
    let is_exported = |frame: &Frame| frame.symbol().name.starts_with(char::is_uppercase);
    let is_entry = cohort.named_entry().is_some_and(|entry| entry.function_key == caller.function_key);
    is_exported(method) && !is_exported(caller) && !is_entry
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
