//! Groups waiters by the lock that they wait for.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;

use super::finding::{Link, Tie};
use super::holder::Holder;
use super::scene::{Owner, Scene, Spot};
use crate::model::{Frame, Wait};

/// A lock, or the same lock of several objects, with the buckets that wait for it.
pub struct Lock<'s, 'a> {
    /// Largest first.
    pub waiters: Vec<&'s Spot<'a>>,
    /// The commonest address, or zero.
    pub address: u64,
    /// How many objects' locks these are.
    pub instances: usize,
    pub holder: Option<Holder<'s, 'a>>,
    /// Goroutines that got past the lock call are seen to be at work.
    pub is_changing_hands: bool,
}

impl Lock<'_, '_> {
    pub fn links(&self, number: usize) -> impl Iterator<Item = Link> {
        let tie = Tie::Holder { lock: number, address: self.address };
        self.holder.iter().flat_map(move |holder| {
            let link = move |waiter: &&Spot| Link {
                waiter: waiter.index,
                awaited: holder.spot.index,
                tie,
                reason: holder.reason.clone(),
                is_firm: holder.is_firm,
            };
            self.waiters.iter().map(link)
        })
    }
}

pub fn find<'s, 'a>(scene: &'s Scene<'a>) -> Vec<Lock<'s, 'a>> {
    let waiters: Vec<&Spot> = scene.spots.iter().filter(|spot| spot.wait.is_lock() && locker(spot).is_some()).collect();
    let mut same_lock = UnionFind::<usize>::new(waiters.len());
    let mut by_address = HashMap::<u64, usize>::default();
    let mut by_name = HashMap::default();
    let addresses: Vec<_> = waiters.iter().map(|spot| addresses(scene, spot)).collect();
    for (index, spot) in waiters.iter().enumerate() {
        for &address in addresses[index].keys() {
            same_lock.union(index, *by_address.entry(address).or_insert(index));
        }
        // Readers and the first writer of an RWMutex show no address, so its writers join them by name.
        if addresses[index].is_empty() || spot.wait == Wait::WriteLock {
            same_lock.union(index, *by_name.entry(lock_name(spot)).or_insert(index));
        }
    }
    let mut members = vec![Vec::new(); waiters.len()];
    (0..waiters.len()).for_each(|index| members[same_lock.find_mut(index)].push(index));
    let mut strangers = HashMap::<&str, Vec<&Spot>>::default();
    for spot in scene.spots.iter().filter(|spot| spot.oddness() >= 2) {
        strangers.entry(spot.site().map_or("", |site| &site.file)).or_default().push(spot);
    }
    let lock = |mut members: Vec<usize>| {
        members.sort_by_key(|&index| std::cmp::Reverse(waiters[index].stay.last));
        let commonest = |&index: &usize| addresses[index].iter().max_by_key(|&(address, count)| (count, address));
        let address = members.iter().find_map(commonest).map_or(0, |(&address, _)| address);
        let instances = members.iter().flat_map(|&index| addresses[index].keys()).collect::<HashSet<_>>().len().max(1);
        let waiters = members.into_iter().map(|index| waiters[index]).collect();
        let mut lock = Lock { waiters, address, instances, holder: None, is_changing_hands: false };
        lock.find_holder(scene, &strangers);
        lock
    };
    members.into_iter().filter(|members| !members.is_empty()).map(lock).collect()
}

/// The function that asked for the lock.
pub fn locker<'a>(spot: &Spot<'a>) -> Option<&'a Frame> {
    let is_machinery = |frame: &&Frame| {
        let symbol = frame.symbol();
        let is_internal = symbol.name.starts_with("runtime_") || symbol.receiver == "rlocker";
        // Programs wrap mutexes too, under names such as `MutexWrap` and `timedMutex`.
        symbol.receiver.contains("Mutex")
            || (frame.is_standard && (is_internal || matches!(symbol.name, "writeLock" | "readLock")))
    };
    spot.stack.frames.iter().map(Arc::as_ref).find(|frame| !is_machinery(frame))
}

/// What a lock goes by when it has no address: its kind, and its type or else its file.
fn lock_name<'a>(spot: &Spot<'a>) -> (Wait, Owner<'a>) {
    let kind = if spot.wait == Wait::ReadLock { Wait::WriteLock } else { spot.wait };
    let Some(frame) = (if spot.wait == Wait::Once { spot.site() } else { locker(spot) }) else {
        return (kind, ("", ""));
    };
    let symbol = frame.symbol();
    (kind, if symbol.receiver.is_empty() { (symbol.package, &frame.file) } else { symbol.owner() })
}

/// How many of a bucket's goroutines wait for each lock address.
fn addresses(scene: &Scene, spot: &Spot) -> HashMap<u64, usize> {
    let mut counts = HashMap::default();
    let locks = scene.goroutines(spot).map(|goroutine| goroutine.lock).filter(|&lock| lock != 0);
    locks.for_each(|lock| *counts.entry(lock).or_default() += 1);
    counts
}
