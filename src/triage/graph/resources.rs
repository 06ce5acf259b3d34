//! Tells apart the things that cohorts wait for: by address, else by declaration, else by the type that owns them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use petgraph::unionfind::UnionFind;

use super::relatives::library_helpers;
use super::types::{Fate, Resource, ResourceKind};
use crate::model::Wait;
use crate::rules::RuleKind;
use crate::series::{Departure, TimeAtStack};
use crate::triage::cohort::{self, Addresses, Cohort, Oddness, Owner, Task};
use crate::triage::scene::Scene;

/// Two waiters that share an address, or an identity, wait for one resource.
#[derive(PartialEq, Eq, Hash)]
enum ResourceKey<'a> {
    /// A peer's address, or a path.
    Outside(&'a str),
    Named(Wait, Owner<'a>),
}

/// A cohort's wait at one address. `waiter` is an index into the list of waiters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct AddressWait {
    address: u64,
    kind: ResourceKind,
    waiter: u32,
}

impl AddressWait {
    fn object(&self) -> (u64, ResourceKind) {
        (self.address, self.kind)
    }
}

pub fn find<'a>(scene: &Scene<'a>) -> Vec<Resource<'a>> {
    let waiters: Vec<_> = scene.cohorts.iter().filter_map(|cohort| Some((cohort, kind(scene, cohort)?))).collect();
    let mut same = UnionFind::<usize>::new(waiters.len());
    let mut first_with = HashMap::default();
    for (index, &(waiter, kind)) in waiters.iter().enumerate() {
        if let Some(identity) = identity(waiter, kind, shared_addresses(scene, waiter, kind).next().is_some()) {
            same.union(index, *first_with.entry((kind, identity)).or_insert(index));
        }
    }
    for pair in by_address(scene, &waiters).windows(2).filter(|pair| pair[0].object() == pair[1].object()) {
        same.union(pair[0].waiter as usize, pair[1].waiter as usize);
    }
    let mut members = BTreeMap::<usize, (ResourceKind, Vec<&Cohort>)>::new();
    for (index, &(waiter, kind)) in waiters.iter().enumerate() {
        members.entry(same.find_mut(index)).or_insert((kind, Vec::new())).1.push(waiter);
    }
    members.into_values().map(|(kind, waiters)| resource(scene, kind, waiters)).collect()
}

/// The waits by which cohorts may share a resource, sorted by address.
fn by_address(scene: &Scene, waiters: &[(&Cohort, ResourceKind)]) -> Vec<AddressWait> {
    let entries = |index: usize| {
        let (waiter, kind) = waiters[index];
        shared_addresses(scene, waiter, kind).map(move |address| AddressWait { address, kind, waiter: index as u32 })
    };
    let Some(largest) = (0..waiters.len()).max_by_key(|&index| waiters[index].0.history.members.len()) else {
        return Vec::new();
    };
    let mut all: Vec<_> = (0..waiters.len()).filter(|&index| index != largest).flat_map(entries).collect();
    all.sort_unstable();
    // A leak can have millions of channels, so the largest cohort adds only the addresses that another has too.
    let is_shared = |wait: &AddressWait| all.binary_search_by_key(&wait.object(), AddressWait::object).is_ok();
    let shared: Vec<_> = entries(largest).filter(is_shared).collect();
    all.extend(shared);
    all.sort_unstable();
    all
}

fn resource<'a>(scene: &Scene<'a>, kind: ResourceKind, mut waiters: Vec<&Cohort<'a>>) -> Resource<'a> {
    waiters.sort_by_key(|waiter| Reverse((waiter.history.window.is_some(), waiter.size())));
    let lasting =
        waiters.iter().filter(|waiter| waiter.history.window.is_some() == waiters[0].history.window.is_some());
    let mut addresses: Vec<u64> = lasting.flat_map(|waiter| addresses(scene, waiter)).collect();
    addresses.sort_unstable();
    addresses.dedup();
    // An RWMutex lets one writer at a time wait for its readers, and keeps the others at an inner mutex.
    // A stack that was shortened may have lost that mutex's frames.
    let is_first_writer = |waiter: &&&Cohort| {
        let mut calls = waiter.stack.frames.iter().map(|frame| frame.symbol());
        let has_top = calls.next().is_some_and(|top| top.name.starts_with("runtime_Semacquire"));
        waiter.wait == Wait::WriteLock && has_top && calls.next().is_some_and(|caller| caller.receiver == "RWMutex")
    };
    let first_writers: u64 =
        waiters.iter().filter(is_first_writer).map(|waiter| waiter.size().min(waiter.present())).sum();
    Resource {
        kind,
        objects: if kind == ResourceKind::Outside { 1 } else { first_writers.max(addresses.len() as u64).max(1) },
        addresses: addresses.into(),
        has_writer: waiters.iter().any(|waiter| waiter.wait == Wait::WriteLock),
        awaits_readers: first_writers > 0,
        mutex: waiters.iter().find_map(|waiter| waiter.mutex),
        waiters: waiters.iter().map(|waiter| waiter.index).collect(),
        edges: Vec::new(),
        is_complete_by: None,
        lost_loop: None,
        fate: Fate::Unknown,
        cycle: None,
    }
}

/// `None` for a cohort whose wait could not be part of a fault, which is most of a program.
fn kind<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Option<ResourceKind> {
    let is_plain_idle = cohort.oddness() <= Oddness::InOwnLoop && cohort.task.is_none() && !cohort.is_leaked;
    let is_fed_by_nobody =
        cohort.line.is_some() && cohort.size() > 1 && cohort.awaited_cases().any(|case| case.is_local);
    Some(match cohort.wait {
        wait if wait.is_lock() => {
            return (cohort.size() > 0 && cohort.locker().is_some()).then_some(ResourceKind::Lock);
        }
        _ if cohort.role.rest.is_some() || !cohort.persists() || cohort.wait.is_nil() => return None,
        _ if library_helpers(scene, cohort).next().is_some() => ResourceKind::Library,
        _ if cohort.waits_outside() => ResourceKind::Outside,
        _ if cohort.role.has_rule(RuleKind::Trouble) => ResourceKind::Library,
        Wait::WaitGroup => ResourceKind::WaitGroup,
        Wait::Cond => ResourceKind::Cond,
        // A library's shutdown may poll until its goroutines have gone.
        Wait::Sleep if cohort.task == Some(Task::Shutdown) && cohort.role.is_in_library => ResourceKind::Library,
        Wait::Running | Wait::Sleep | Wait::Forever => return None,
        _ if is_plain_idle && !is_fed_by_nobody && !cohort.probed(|probe| probe.has_dead_wait()) => return None,
        _ => ResourceKind::Channel,
    })
}

/// The address of the object that each of a cohort's stuck goroutines waits on.
fn addresses(scene: &Scene, cohort: &Cohort) -> impl Iterator<Item = u64> {
    // Where no goroutine gets through, the latest arrivals are stuck too.
    let stays = if cohort.size() > cohort.history.stayed && !cohort.is_over() {
        &cohort.stays
    } else {
        &cohort.history.members
    };
    let stays = if has_addresses(cohort) { &stays[..] } else { &[] };
    let stuck = stays.iter().filter(|stay| stay.end == Departure::NotYet || cohort.is_over());
    stuck.filter_map(|stay| awaited_by(scene, cohort, stay).first().copied())
}

/// A dump prints only the addresses of locks.
fn has_addresses(cohort: &Cohort) -> bool {
    cohort.wait.is_lock() || cohort.live.is_some()
}

fn awaited_by(scene: &Scene, cohort: &Cohort, stay: &TimeAtStack) -> Addresses {
    let live = scene.process.run.snapshots[stay.last as usize].live.as_deref();
    let mut addresses = live.map(|live| cohort::awaited(live, stay.goroutine.id)).unwrap_or_default();
    if addresses.is_empty() && cohort.wait.is_lock() {
        addresses.extend(Some(scene.process.goroutine(stay).1.operand).filter(|&printed| printed != 0));
    }
    addresses
}

/// The addresses by which a cohort may share its resource with another.
fn shared_addresses(scene: &Scene, waiter: &Cohort, kind: ResourceKind) -> impl Iterator<Item = u64> {
    // One stop signal is shared by loops that have nothing else in common.
    let is_signalled = waiter.probed(|probe| probe.cases.len() > 1 && probe.values().next().is_none());
    let may_share = has_addresses(waiter) && !is_signalled && kind != ResourceKind::Outside;
    let members = if may_share { &waiter.history.members[..] } else { &[] };
    members.iter().flat_map(|stay| awaited_by(scene, waiter, stay))
}

fn identity<'a>(waiter: &Cohort<'a>, kind: ResourceKind, has_address: bool) -> Option<ResourceKey<'a>> {
    if kind == ResourceKind::Outside {
        let outside = waiter
            .live
            .as_ref()
            .filter(|probe| probe.has_one_peer)?
            .outside
            .filter(|outside| !outside.name.is_empty())?;
        return Some(ResourceKey::Outside(&outside.name));
    }
    // A dump shows no address for the readers and the first writer of an RWMutex, so its other writers join them by
    // name.
    let is_printed = waiter.wait == Wait::WriteLock && !waiter.probed(|probe| probe.object.is_some());
    name(waiter, kind).filter(|_| !has_address || is_printed || kind == ResourceKind::Library)
}

fn name<'a>(waiter: &Cohort<'a>, kind: ResourceKind) -> Option<ResourceKey<'a>> {
    let wait = if waiter.wait == Wait::ReadLock { Wait::WriteLock } else { waiter.wait };
    let owner = match kind {
        ResourceKind::Lock => match (waiter.mutex, if wait == Wait::Once { waiter.site() } else { waiter.locker() }) {
            (Some(mutex), _) => (&*mutex.id, ""),
            (None, Some(asker)) if asker.symbol().receiver.is_empty() => (asker.symbol().package, &*asker.file),
            (None, asker) => asker?.symbol().owner(),
        },
        ResourceKind::Library => (&*waiter.role.rule?.reason, ""),
        // All the calls into one type of a library wait for that type's own channels.
        _ if waiter.role.is_in_library => waiter.owner()?,
        // So do all the callers of one helper that waits on a Cond, as a pool's `Get` does.
        ResourceKind::Cond if waiter.role.is_in_helper => (&*waiter.site()?.function, ""),
        _ => return None,
    };
    Some(ResourceKey::Named(wait, owner))
}
