//! What the sweeps so far say of each channel, lock, WaitGroup and Cond that has a lasting waiter.
//!
//! A goroutine that is parked only on such objects can run again only if one of them is reachable from a global, a
//! timer, or a goroutine that can itself run again.
//!
//! That is the rule of the runtime's own leak detector (`findGoroutineLeaks` in `runtime/mgc.go`).

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::graph::{Edges, Graph, Index, Node};
use super::{AGREEMENTS, Parked};
use crate::model::live::proof::Wakers;

/// More goroutines than this tell a reader nothing.
pub const MAX_LISTED: usize = 16;
/// Bounds the walks from the suspects, which may each cross the same large part of the graph.
const STEPS_PER_EDGE: usize = 64;

#[derive(Default)]
struct Suspect {
    /// The goroutines that can go on and were ever seen to reach it.
    keepers: BTreeSet<u64>,
    has_timer: bool,
    /// The finding that nothing can wake the waiters. `streak` counts the sweeps in a row that have found that.
    claim: Option<Wakers>,
    streak: u32,
}

/// By address.
#[derive(Default)]
pub struct Suspects {
    open: HashMap<u64, Suspect>,
    /// The objects that are known to be reachable, which later sweeps do not look for.
    cleared: HashMap<u64, Wakers>,
}

/// One sweep's graph, solved.
struct Solution<'a> {
    graph: &'a Graph,
    holders: Edges,
    is_global: Vec<bool>,
    /// For each node, whether some pointers that lead to it are still unknown.
    is_open: Vec<bool>,
    goes_on: Vec<bool>,
    might_go_on: Vec<bool>,
    steps_left: usize,
}

impl Suspects {
    pub fn new<'a>(parked: impl Iterator<Item = &'a Parked>) -> Self {
        let open = parked.flat_map(|parked| &parked.objects).map(|&address| (address, Suspect::default())).collect();
        Self { open, cleared: HashMap::default() }
    }

    pub fn addresses(&self) -> impl Iterator<Item = u64> {
        self.open.keys().copied()
    }

    /// Returns the objects that the next sweep must look for. `object` gives the start of the object around an address.
    pub fn judge(
        &mut self,
        mut graph: Graph,
        parked: &HashMap<u64, Parked>,
        object: impl Fn(u64) -> Option<u64>,
        counts: bool,
    ) -> Vec<u64> {
        let mut waiters: HashMap<u64, Vec<Index>> = HashMap::default();
        let mut is_held_up = HashSet::default();
        for parked in parked.values() {
            let index = graph.add(Node::Goroutine(parked.stay.id));
            parked.objects.iter().for_each(|&address| waiters.entry(address).or_default().push(index));
            let is_open = |address: &u64| self.open.contains_key(address) && object(*address).is_some();
            if !parked.wakes_by_itself && parked.objects.iter().all(is_open) {
                is_held_up.insert(index);
            }
        }
        self.open.retain(|address, _| waiters.contains_key(address));
        let nodes: HashMap<u64, Index> =
            self.addresses().filter_map(|address| Some((address, graph.add(Node::Object(object(address)?))))).collect();
        let wakes =
            nodes.iter().flat_map(|(address, &node)| waiters[address].iter().map(move |&waiter| (node, waiter)));
        let mut solution = Solution::new(&graph, wakes, &is_held_up);
        self.open.retain(|address, suspect| {
            let wakers = match nodes.get(address) {
                Some(&node) => solution.judge(suspect, node, &waiters[address], counts),
                // A global variable, or memory that belongs to C.
                None => Some(Wakers::Anyone),
            };
            wakers.map(|wakers| self.cleared.insert(*address, wakers)).is_none()
        });
        let is_behind = solution.holders.spread(self.addresses().map(|address| nodes[&address]));
        let behind = graph.nodes.iter().zip(is_behind).filter(|&(_, is_behind)| is_behind);
        behind.filter_map(|(node, _)| node.object()).collect()
    }

    /// Stops searching for each suspect that a timer or a runnable goroutine is already known to reach.
    pub fn clear_the_reachable(&mut self) {
        let reachable = self.open.extract_if(|_, suspect| suspect.is_reachable());
        self.cleared.extend(reachable.map(|(address, _)| (address, Wakers::Anyone)));
    }

    /// Whether each suspect is cleared, or has had the same claim for enough sweeps.
    pub fn are_settled(&self) -> bool {
        self.open.values().all(|suspect| suspect.streak >= AGREEMENTS)
    }

    pub fn wakers(&self) -> HashMap<u64, Wakers> {
        let known = |suspect: &Suspect| match suspect.is_reachable() {
            true => Some(Wakers::Anyone),
            false => suspect.claim.clone().filter(|_| suspect.streak >= AGREEMENTS),
        };
        let open = self.open.iter().filter_map(|(&address, suspect)| Some((address, known(suspect)?)));
        open.chain(self.cleared.clone()).collect()
    }
}

impl Suspect {
    fn is_reachable(&self) -> bool {
        self.has_timer || !self.keepers.is_empty()
    }
}

impl<'a> Solution<'a> {
    fn new(graph: &'a Graph, wakes: impl Iterator<Item = (Index, Index)>, is_held_up: &HashSet<Index>) -> Self {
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
                Node::Goroutine(id) if self.goes_on[reacher as usize] => _ = suspect.keepers.insert(id),
                Node::Goroutine(_) if self.might_go_on[reacher as usize] => is_doubtful = true,
                Node::Goroutine(id) => stuck.extend((!is_waiter.contains(&reacher)).then_some(id)),
                _ => suspect.has_timer = true,
            }
        }
        if suspect.keepers.len() > MAX_LISTED {
            return Some(Wakers::Anyone);
        }
        if is_doubtful {
            // A pointer has turned up that an earlier sweep missed. Only a goroutine that runs can have moved it.
            return suspect.claim.is_some().then_some(Wakers::Anyone);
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
