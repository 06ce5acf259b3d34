//! What the sweeps so far say of each channel, lock, WaitGroup and Cond that has a lasting waiter.
//!
//! A goroutine that is parked only on such objects can run again only if one of them is reachable from a global, a
//! timer, or a goroutine that can itself run again.
//!
//! That is the rule of the runtime's own leak detector (`findGoroutineLeaks` in `runtime/mgc.go`).

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::graph::{Edges, Index, MAX_LISTED, Node, ObjectGraph};
use super::{AGREEMENTS, Parked};
use crate::model::live::proof::Wakers;

/// Bounds the walks from the suspects, which may each cross the same large part of the graph.
const STEPS_PER_EDGE: usize = 64;
/// Memory that is being allocated can show an old pointer for a moment. A pointer that turns up more often than this is
/// being moved by a goroutine that runs.
const MAX_SURPRISES: u32 = 2;

#[derive(Default)]
struct Suspect {
    address: u64,
    /// A goroutine waits on it beside a timer, and so may leave the wait only to come back.
    is_in_loop: bool,
    /// The goroutines that can go on and were ever seen to reach it.
    keepers: BTreeSet<u64>,
    has_timer: bool,
    /// The finding that nothing can wake the waiters. `streak` counts the sweeps in a row that have found that.
    claim: Option<Wakers>,
    streak: u32,
    /// How often a pointer has turned up that the sweep before had missed.
    surprises: u32,
}

pub struct Suspects {
    /// In the order of their addresses.
    open: Vec<Suspect>,
    /// The objects that are known to be reachable, which later sweeps do not look for.
    cleared: Vec<(u64, Wakers)>,
}

/// One sweep's graph, solved.
struct Solution<'a> {
    graph: &'a ObjectGraph,
    holders: Edges,
    is_global: Vec<bool>,
    /// For each node, whether some pointers that lead to it are still unknown.
    is_open: Vec<bool>,
    goes_on: Vec<bool>,
    might_go_on: Vec<bool>,
    steps_left: usize,
}

impl Suspects {
    pub fn new<'a>(parked: impl Iterator<Item = &'a Parked>, timed: impl Iterator<Item = &'a Parked>) -> Self {
        let in_loops: HashSet<u64> = timed.flat_map(|parked| &parked.objects).copied().collect();
        let addresses: BTreeSet<u64> = parked.flat_map(|parked| &parked.objects).chain(&in_loops).copied().collect();
        let suspect = |address| Suspect { address, is_in_loop: in_loops.contains(&address), ..Suspect::default() };
        Self { open: addresses.into_iter().map(suspect).collect(), cleared: Vec::new() }
    }

    pub fn addresses(&self) -> impl Iterator<Item = u64> {
        self.open.iter().map(|suspect| suspect.address)
    }

    /// Returns the objects that the next sweep must look for. `object` gives the start of the object around an address.
    pub fn judge<'a>(
        &mut self,
        mut graph: ObjectGraph,
        parked: impl Iterator<Item = &'a Parked>,
        object: impl Fn(u64) -> Option<u64>,
        counts: bool,
    ) -> Vec<u64> {
        // A suspect that is not on the heap is a global variable, or memory that belongs to C.
        let nodes: Vec<_> = self.addresses().map(|address| Some(graph.add(Node::Object(object(address)?)))).collect();
        let place = |address: &u64| self.open.binary_search_by_key(address, |suspect| suspect.address).ok();
        let (mut waits, mut held_up) = (Vec::new(), HashSet::default());
        for parked in parked {
            let (waiter, places) = (graph.add(Node::Parked(parked.stay.id)), parked.objects.iter().map(place));
            waits.extend(places.clone().flatten().map(|place| (place as Index, waiter)));
            if !parked.wakes_by_itself && places.clone().all(|place| place.is_some_and(|place| nodes[place].is_some()))
            {
                held_up.insert(waiter);
            }
        }
        let wakes = waits.iter().filter_map(|&(place, waiter)| Some((nodes[place as usize]?, waiter)));
        let (mut solution, waiters) =
            (Solution::new(&graph, wakes, &held_up), Edges::new(nodes.len(), waits.iter().copied()));
        let (mut places, mut still_open) = (0.., Vec::new());
        self.open.retain_mut(|suspect| {
            let place = places.next().unwrap_or_default();
            let wakers = match (nodes[place as usize], waiters.from(place)) {
                // A loop that is awake is listed among those that reach its channel. Once it has let go, nobody waits.
                (_, []) if !suspect.is_in_loop || suspect.claim.is_some() => return false,
                (Some(node), waiters) => solution.judge(suspect, node, waiters, counts),
                (None, _) => Some(Wakers::Anyone),
            };
            still_open.extend(nodes[place as usize].filter(|_| wakers.is_none()));
            wakers.map(|wakers| self.cleared.push((suspect.address, wakers))).is_none()
        });
        let is_behind = solution.holders.spread(still_open);
        let behind = graph.nodes.iter().zip(is_behind).filter(|&(_, is_behind)| is_behind);
        behind.filter_map(|(node, _)| node.object()).collect()
    }

    /// Stops searching for each suspect that a timer or a runnable goroutine is already known to reach.
    pub fn clear_the_reachable(&mut self) {
        let reachable = self.open.extract_if(.., |suspect| suspect.is_reachable());
        self.cleared.extend(reachable.map(|suspect| (suspect.address, Wakers::Anyone)));
    }

    /// Whether each suspect is cleared, or has had the same claim for enough sweeps.
    pub fn are_settled(&self) -> bool {
        self.open.iter().all(|suspect| suspect.streak >= AGREEMENTS)
    }

    pub fn wakers(&self) -> HashMap<u64, Wakers> {
        let known = |suspect: &Suspect| match suspect.is_reachable() {
            true => Some(Wakers::Anyone),
            false => suspect.claim.clone().filter(|_| suspect.streak >= AGREEMENTS),
        };
        let open = self.open.iter().filter_map(|suspect| Some((suspect.address, known(suspect)?)));
        open.chain(self.cleared.iter().cloned()).collect()
    }
}

impl Suspect {
    fn is_reachable(&self) -> bool {
        self.has_timer || !self.keepers.is_empty()
    }
}

impl<'a> Solution<'a> {
    fn new(
        graph: &'a ObjectGraph,
        wakes: impl Iterator<Item = (Index, Index)> + Clone,
        is_held_up: &HashSet<Index>,
    ) -> Self {
        let (count, edges) = (graph.nodes.len(), || graph.edges.iter().copied());
        let indexes = || 0..count as Index;
        let unclosed = || indexes().filter(|&index| !graph.is_closed[index as usize]);
        let free =
            || indexes().filter(|index| graph.nodes[*index as usize].object().is_none() && !is_held_up.contains(index));
        let (holds, enables) = (Edges::new(count, edges()), Edges::new(count, edges().chain(wakes)));
        Self {
            graph,
            holders: Edges::new(count, edges().map(|(holder, held)| (held, holder))),
            is_global: holds.spread(graph.index(Node::Globals)),
            is_open: holds.spread(unclosed()),
            goes_on: enables.spread(free()),
            might_go_on: enables.spread(free().chain(unclosed())),
            steps_left: STEPS_PER_EDGE * (count + graph.edges.len()),
        }
    }

    /// Returns who can wake its waiters, once that is final.
    fn judge(&mut self, suspect: &mut Suspect, node: Index, waiters: &[Index], counts: bool) -> Option<Wakers> {
        if self.is_global[node as usize] {
            return Some(Wakers::Anyone);
        }
        let streak = std::mem::take(&mut suspect.streak);
        let (mut stuck, mut is_doubtful) = (BTreeSet::new(), self.is_open[node as usize]);
        let is_waiter: HashSet<Index> = waiters.iter().copied().collect();
        // A goroutine cannot end its own wait, though it can end that of another on the same object.
        for reacher in self.reachers(node)?.into_iter().filter(|&reacher| waiters != [reacher]) {
            match self.graph.nodes[reacher as usize] {
                Node::Awake(id) | Node::Parked(id) if self.goes_on[reacher as usize] => _ = suspect.keepers.insert(id),
                Node::Parked(_) if self.might_go_on[reacher as usize] => is_doubtful = true,
                Node::Parked(id) => stuck.extend((!is_waiter.contains(&reacher)).then_some(id)),
                _ => suspect.has_timer = true,
            }
        }
        if suspect.keepers.len() > MAX_LISTED {
            return Some(Wakers::Anyone);
        }
        if is_doubtful {
            suspect.surprises += u32::from(suspect.claim.take().is_some());
            return (suspect.surprises > MAX_SURPRISES).then_some(Wakers::Anyone);
        }
        if suspect.is_reachable() {
            return Some(match suspect.keepers.union(&stuck).copied().collect::<Vec<_>>() {
                _ if suspect.has_timer => Wakers::Timer,
                ids if ids.len() > MAX_LISTED => Wakers::Anyone,
                ids => Wakers::Goroutines(ids),
            });
        }
        let stuck: Vec<_> = stuck.into_iter().take(MAX_LISTED).collect();
        let claim = if stuck.is_empty() { Wakers::Nobody } else { Wakers::Stuck(stuck) };
        suspect.streak = streak + u32::from(counts);
        suspect.claim = Some(claim);
        None
    }

    /// The goroutines and timers from which pointers lead to an object, unless the steps run out.
    fn reachers(&mut self, node: Index) -> Option<Vec<Index>> {
        let (mut seen, mut queue, mut reachers) = (HashSet::default(), vec![node], Vec::new());
        while let Some(node) = queue.pop() {
            let holders = self.holders.from(node);
            self.steps_left = self.steps_left.checked_sub(holders.len())?;
            for &holder in holders.iter().filter(|&&holder| seen.insert(holder)) {
                if self.graph.nodes[holder as usize].object().is_some() { &mut queue } else { &mut reachers }
                    .push(holder);
            }
        }
        Some(reachers)
    }
}
