//! Who waits for whom.

use foldhash::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::cohort::{Cohort, Oddness};
use super::fact::{Fact, Facts, Witness};
use super::history::Basis;
use super::holder::{self, Holders};
use super::link::{Link, LockId, Tie};
use super::locks::{self, Lock};
use super::scene::Scene;
use super::ties;
use crate::model::Wait;
use crate::series::Departure;

/// Node `n` is cohort `n`. Each has at most one outgoing link: the likeliest thing that it waits for.
pub struct WaitGraph<'a> {
    graph: DiGraph<(), Link<'a>>,
    /// The lock that each cohort waits for.
    pub locks: HashMap<usize, LockId>,
    /// For each lock that has no one probable holder, by its number, those that could be.
    pub candidates: HashMap<usize, Vec<Link<'a>>>,
}

impl<'a> WaitGraph<'a> {
    /// Also adds the facts that the links show.
    pub fn new(scene: &Scene<'a>, facts: &mut [Facts]) -> WaitGraph<'a> {
        let mut graph = DiGraph::with_capacity(scene.cohorts.len(), 0);
        scene.cohorts.iter().for_each(|_| _ = graph.add_node(()));
        let mut graph = WaitGraph { graph, locks: HashMap::default(), candidates: HashMap::default() };
        let holders = Holders::new(scene);
        locks::find(scene).iter().for_each(|lock| graph.add_lock(scene, lock, &holders, facts));
        for waiter in scene.cohorts.iter().filter(|cohort| cohort.persists() && cohort.oddness() > Oddness::AtRest) {
            let Some((awaited, tie)) = ties::awaited(scene, waiter) else { continue };
            graph.add(Link { waiter: waiter.index, awaited: awaited.index, tie, lock: None });
            if matches!(tie, Tie::OtherSide(_)) {
                facts[awaited.index].set(Fact::Awaited, Witness::Source, true);
            }
            if matches!(tie, Tie::LastRequest) {
                facts[waiter.index].set(Fact::ChildrenAtWork, Witness::Series, awaited.is_at_work());
            }
            let awaited_facts = &facts[awaited.index];
            let is_stuck = awaited.oddness() == Oddness::Blocked
                && awaited_facts.yes(Fact::Stays)
                && !awaited_facts.yes(Fact::Moves);
            facts[waiter.index].set(Fact::WaitsForStuck, Witness::Series, is_stuck && scene.basis != Basis::Counts);
        }
        for cohort in graph.deadlocked(scene, facts) {
            facts[cohort].set(Fact::InCycle, Witness::Runtime, true);
        }
        graph
    }

    pub fn link_from(&self, cohort: usize) -> Option<&Link<'a>> {
        self.graph.edges(NodeIndex::new(cohort)).next().map(|edge| edge.weight())
    }

    pub fn links(&self) -> impl Iterator<Item = &Link<'a>> {
        self.graph.edge_weights()
    }

    /// The links from a cohort to the root that it waits for, or once round its cycle.
    pub fn chain(&self, cohort: usize) -> Vec<Link<'a>> {
        let mut seen = HashSet::default();
        let links = std::iter::successors(self.link_from(cohort), |link| self.link_from(link.awaited));
        links.take_while(|link| seen.insert(link.waiter)).copied().collect()
    }

    fn add(&mut self, link: Link<'a>) {
        self.graph.add_edge(NodeIndex::new(link.waiter), NodeIndex::new(link.awaited), link);
    }

    fn add_lock<'s>(
        &mut self,
        scene: &'s Scene<'a>,
        lock: &Lock<'s, 'a>,
        holders: &Holders<'s, 'a>,
        facts: &mut [Facts],
    ) {
        let (found, lead) = (holders.of(lock), lock.waiters[0]);
        let link = |waiter, &(holder, tie): &holder::Candidate<'s, 'a>| Link {
            waiter,
            awaited: holder.index,
            tie,
            lock: Some(lock.id),
        };
        let holder = found.first().filter(|(_, tie)| found.len() == 1 && !matches!(tie, Tie::CalledBySameType(_)));
        let is_own_turn = |other: &Cohort| {
            let is_ordinary = !other.wait.is_lock() && !other.is_sending() && other.wait != Wait::Write;
            is_ordinary && lead.role.work.is_none() && other.entry() == lead.entry()
        };
        let takes_turns = locks::locker(lead).is_some_and(|asker| holder::past(scene, asker).any(is_own_turn));
        let changes_hands = changes_hands(scene, lock);
        let is_never_released = found.is_empty() && lock.mutex().is_some_and(|mutex| !mutex.leaks.is_empty());
        for waiter in &lock.waiters {
            facts[waiter.index].set(Fact::NeverReleased, Witness::Source, is_never_released.then_some(true));
            self.locks.insert(waiter.index, lock.id);
            facts[waiter.index].set(Fact::ChangesHands, Witness::Series, changes_hands);
            facts[waiter.index].set(Fact::TakesTurns, Witness::Series, takes_turns);
            holder.into_iter().for_each(|holder| self.add(link(waiter.index, holder)));
        }
        if holder.is_none() {
            self.candidates.insert(lock.id.number, found.iter().map(|candidate| link(lead.index, candidate)).collect());
        }
    }

    /// The cohorts on a cycle whose every step the dumps bear out.
    fn deadlocked(&self, scene: &Scene, facts: &[Facts]) -> Vec<usize> {
        let is_deadlock = |members: &Vec<NodeIndex>| {
            let links = || members.iter().filter_map(|member| self.link_from(member.index()));
            let is_cycle = members.len() > 1 || links().any(|link| link.waiter == link.awaited);
            // A parent in a select has other ways out than its child's end.
            let is_channel = |link: &Link| matches!(link.tie, Tie::OtherSide(_));
            let is_firm = |link: &Link| match is_channel(link) {
                true => !facts[link.waiter].yes(Fact::Timed),
                false => link.tie.is_firm() && scene.cohorts[link.waiter].wait != Wait::Select,
            };
            is_cycle && links().all(is_firm) && links().any(|link| link.lock.is_some() || is_channel(link))
        };
        let components = if self.graph.edge_count() == 0 { Vec::new() } else { kosaraju_scc(&self.graph) };
        components.into_iter().filter(is_deadlock).flatten().map(NodeIndex::index).collect()
    }
}

/// Nothing but the lock itself ends a wait for it, so whoever has left the queue was granted it.
fn changes_hands<'a>(scene: &Scene<'a>, lock: &Lock<'_, 'a>) -> bool {
    let lead = lock.waiters[0];
    let (Basis::Ids, Some(window)) = (scene.basis, lead.history.window) else {
        // Where the queue keeps its exact length, those that get past may have another object's lock.
        let has_varied = scene.basis == Basis::Age || lock.waiters.iter().any(|waiter| !waiter.recent.is_sorted());
        return has_varied && lock.askers.values().flat_map(|asker| holder::past(scene, asker)).any(Cohort::is_at_work);
    };
    let left = lock.waiters.iter().flat_map(|waiter| &waiter.stays).filter(|stay| {
        let is_this_lock = scene.process.goroutine(stay).1.operand == lock.id.address;
        stay.end != Departure::NotYet && is_this_lock && (window.first..window.last).contains(&(stay.last as usize))
    });
    // One goroutine that is missing from a dump may be a lost record.
    let (exited, went_on): (Vec<&&_>, Vec<_>) = left.partition(|stay| stay.end == Departure::Exited);
    let is_certain = lock.id.address != 0 || (exited.len() + went_on.len()) as u64 >= lead.history.stayed;
    is_certain && (!went_on.is_empty() || exited.len() > 1)
}
