//! Adds the edges from each lock to the goroutines that may hold it. No dump says who does, so each edge has its
//! reason. With what `contention` finds, the edges give the lock's fate.

mod clues;

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp};

use super::contention::changes_hands;
use super::types::{Edge, Fate, Reason, Resource, ResourceKind, Witness};
use crate::model::live::proof::Holding;
use crate::model::{Frame, Goroutine, Group, Stack, Wait};
use crate::series::TimeAtStack;
use crate::triage::cohort::{Basis, Cohort, Oddness, Origin};
use crate::triage::scene::{SEARCH_LIMIT, Scene, unit};
use crate::triage::sizes::{CANDIDATES, SERIES};

/// A mutex field lies at most this many bytes into its struct.
const OBJECT_BYTES: u64 = 1024;
/// Code that takes a lock through helpers does so within a few calls.
const HELPER_DEPTH: usize = 3;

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
        let is_rising = self.resource.addresses.is_empty() && keeps_rising(counts);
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
            let (_, held) = holds.find(|(frame, _)| !may_be_unwound(other.stack, frame))?;
            Some((other, Reason::Holds(held)))
        };
        let all: Vec<_> = self.scene.holding(mutex).filter_map(holding).collect();
        self.best(self.possible_holders(all, |&(cohort, _)| cohort))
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
        // An iterator may take a lock for the goroutine that feeds it, and its user then asks for the same lock.
        if found.is_empty() && !asker.is_standard {
            let waiters = self.resource.waiters.iter().take(SEARCH_LIMIT).map(|&waiter| &self.scene.cohorts[waiter]);
            let is_of_package = |child: &&Cohort| child.site().is_some_and(|site| unit(site) == unit(asker));
            let is_feeder = |child: &&Cohort| !child.role.is_own() && !child.wait.is_lock() && is_of_package(child);
            let children = waiters.flat_map(|waiter| self.scene.children(waiter)).filter(is_feeder);
            found.extend(children.filter(is_possible).map(|child| (child, Reason::Nearby)));
        }
        self.best(found)
    }

    /// The cohorts that are stopped in a method of the type that locks, other than in an idle loop or at a lock.
    fn in_locked_type(&self) -> impl Iterator<Item = &'s Cohort<'a>> {
        let asker = self.lead.locker().filter(|asker| !asker.is_standard && !asker.symbol().receiver.is_empty());
        let all = asker.into_iter().flat_map(|asker| self.scene.of_owner(asker.symbol().owner()));
        // Several goroutines on a Cond have let go of its lock.
        let has_let_go = |other: &Cohort| other.wait.is_lock() || (other.wait == Wait::Cond && other.size() > 1);
        all.filter(move |other| other.oddness() > Oddness::InOwnLoop && !has_let_go(other))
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
            // A reader that asks for the write lock explains the whole queue by itself. A goroutine's own loop is seldom
            // such a reader.
            let is_from_loop = other.lock_callers().nth(1) == other.named_entry();
            let is_upgrade = is_waiter && other.wait == Wait::WriteLock && !is_from_loop;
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
        is_there
            && !cohort.is_too_young_to_block(lead)
            && count <= self.resource.most_holders()
            && !self.asks_for_first_time(cohort)
    }

    /// A waiting writer keeps new readers out. So readers whose number has grown meanwhile, or who outnumber the read
    /// locks that are held, have not taken the lock on their way here.
    fn asks_for_first_time(&self, cohort: &Cohort) -> bool {
        let grows = cohort.recent[0] > 0 && keeps_rising(&cohort.recent);
        let outnumbers = |holding: &Holding| (1..cohort.size()).contains(&holding.readers.into());
        self.resource.objects == 1
            && self.waiters.contains(&cohort.index)
            && (grows || cohort.probed(|probe| probe.holding.is_some_and(outnumbers)))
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
        let search =
            || scene.all_in_function(call).filter(is_past).take(SEARCH_LIMIT).map(|other| other.index).collect();
        let found = self.lookups.past.borrow_mut().entry(call.key()).or_insert_with(search).clone();
        (0..found.len()).map(move |position| &scene.cohorts[found[position]])
    }
}

fn keeps_rising(counts: &[u64]) -> bool {
    counts.len() >= SERIES && counts.is_sorted_by(|a, b| a < b)
}

/// Whether a cohort's frame is further on than a lock call in the same function. On the call's own line, a goroutine
/// that waits for no lock has got this one.
fn is_past_call(cohort: &Cohort, frame: &Frame, call: &Frame) -> bool {
    frame.line > call.line || (frame.line == call.line && !cohort.wait.is_lock())
}

/// Whether a panic may have run a frame's deferred calls, which leaves the frame at its line but releases its locks.
fn may_be_unwound(stack: &Stack, frame: &Frame) -> bool {
    let Some(depth) = stack.panicking else { return false };
    let (deferred, panicking) = stack.frames.split_at(depth);
    // A deferred closure is named for the function that deferred it, and the panic has got no further than that.
    let closure = deferred.last().map(|call| call.symbol()).filter(|call| call.is_closure);
    let is_deferrer = |other: &Arc<Frame>| {
        let other = other.symbol();
        closure.as_ref().is_some_and(|closure| closure.is_in_function_of(&other))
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
