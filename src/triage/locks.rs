//! Groups waiters by the lock that they wait for.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;

use super::cohort::{Cohort, Owner};
use super::link::LockId;
use super::role::is_lock_machinery;
use super::scene::Scene;
use crate::model::code::Mutex;
use crate::model::{Frame, Wait};

/// A lock, or the same lock of several objects, with the cohorts that wait for it.
pub struct Lock<'s, 'a> {
    pub id: LockId,
    /// Largest first.
    pub waiters: Vec<&'s Cohort<'a>>,
    /// The first lock call in each function that asks for it.
    pub askers: BTreeMap<u64, &'a Frame>,
    addresses: usize,
    indexes: HashSet<usize>,
}

impl<'a> Lock<'_, 'a> {
    pub fn mutex(&self) -> Option<&'a Mutex> {
        self.waiters.iter().find_map(|waiter| waiter.mutex)
    }

    /// How many objects' locks these are, as far as the dumps show.
    pub fn objects(&self) -> u64 {
        self.addresses.max(1) as u64
    }

    /// Any number of readers can hold a read lock, but only one goroutine any other.
    pub fn most_holders(&self) -> u64 {
        if matches!(self.waiters[0].wait, Wait::WriteLock | Wait::ReadLock) { u64::MAX } else { self.objects() }
    }

    pub fn is_awaited_by(&self, cohort: &Cohort) -> bool {
        self.indexes.contains(&cohort.index)
    }
}

pub fn find<'s, 'a>(scene: &'s Scene<'a>) -> Vec<Lock<'s, 'a>> {
    let is_waiter = |cohort: &&Cohort| cohort.wait.is_lock() && cohort.size() > 0 && locker(cohort).is_some();
    let waiters: Vec<&Cohort> = scene.cohorts.iter().filter(is_waiter).collect();
    let addresses =
        |cohort| scene.goroutines(cohort).map(|goroutine| goroutine.operand).filter(|&address| address != 0);
    let mut same_lock = UnionFind::<usize>::new(waiters.len());
    let (mut by_address, mut by_name) = (HashMap::default(), HashMap::default());
    for (index, &waiter) in waiters.iter().enumerate() {
        addresses(waiter).for_each(|address| _ = same_lock.union(index, *by_address.entry(address).or_insert(index)));
        // Readers and the first writer of an RWMutex show no address, so its writers join them by name.
        if addresses(waiter).next().is_none() || waiter.wait == Wait::WriteLock {
            same_lock.union(index, *by_name.entry(lock_name(waiter)).or_insert(index));
        }
    }
    let mut members = BTreeMap::<usize, Vec<&Cohort>>::new();
    waiters
        .iter()
        .enumerate()
        .for_each(|(index, waiter)| members.entry(same_lock.find_mut(index)).or_default().push(waiter));
    let lock = |(number, mut waiters): (usize, Vec<&'s Cohort<'a>>)| {
        waiters.sort_by_key(|waiter| Reverse((waiter.history.window.is_some(), waiter.size())));
        let mut counts = BTreeMap::<u64, usize>::new();
        waiters
            .iter()
            .flat_map(|waiter| addresses(waiter))
            .for_each(|address| *counts.entry(address).or_default() += 1);
        let address = counts.iter().max_by_key(|(_, count)| **count).map_or(0, |(&address, _)| address);
        let mut askers: Vec<&Frame> = waiters.iter().filter_map(|waiter| locker(waiter)).collect();
        askers.sort_by_key(|asker| Reverse(asker.line));
        let askers = askers.into_iter().map(|asker| (asker.function_key, asker)).collect();
        let indexes = waiters.iter().map(|waiter| waiter.index).collect();
        Lock { id: LockId { number, address }, waiters, askers, addresses: counts.len(), indexes }
    };
    members.into_values().enumerate().map(lock).collect()
}

/// The function that asked for the lock.
pub fn locker<'a>(cohort: &Cohort<'a>) -> Option<&'a Frame> {
    callers(cohort).next()
}

/// The function that asked for the lock, and its callers.
pub fn callers<'a>(cohort: &Cohort<'a>) -> impl Iterator<Item = &'a Frame> + Clone + use<'a> {
    let frames = &cohort.stack.frames;
    frames[frames.iter().take_while(|frame| is_lock_machinery(frame)).count()..].iter().map(Arc::as_ref)
}

/// What a lock goes by when it has no address: its kind, and its name in the source, its type or else its file.
fn lock_name<'a>(cohort: &Cohort<'a>) -> (Wait, Owner<'a>) {
    let kind = if cohort.wait == Wait::ReadLock { Wait::WriteLock } else { cohort.wait };
    if let Some(mutex) = cohort.mutex {
        return (kind, (&mutex.id, ""));
    }
    let Some(frame) = (if cohort.wait == Wait::Once { cohort.site() } else { locker(cohort) }) else {
        return (kind, ("", ""));
    };
    let symbol = frame.symbol();
    (kind, if symbol.receiver.is_empty() { (symbol.package, &frame.file) } else { symbol.owner() })
}
