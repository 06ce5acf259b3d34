//! Who waits for whom: waiters for the holders of their locks, and parents for their children.

use foldhash::HashSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::finding::{Link, Tie};

/// Node `n` is bucket `n`. Each has at most one outgoing link: the likeliest thing that it waits for.
pub struct WaitGraph {
    graph: DiGraph<(), Link>,
    deadlocked: HashSet<usize>,
}

impl WaitGraph {
    pub fn new(buckets: usize, links: impl IntoIterator<Item = Link>) -> WaitGraph {
        let mut graph = DiGraph::with_capacity(buckets, 0);
        (0..buckets).for_each(|_| _ = graph.add_node(()));
        let mut graph = WaitGraph { graph, deadlocked: HashSet::default() };
        graph.extend(links);
        graph
    }

    /// Adds links from the buckets that have none yet.
    pub fn extend(&mut self, links: impl IntoIterator<Item = Link>) {
        for link in links {
            if self.link_from(link.waiter).is_none() {
                self.graph.add_edge(NodeIndex::new(link.waiter), NodeIndex::new(link.awaited), link);
            }
        }
        if self.graph.edge_count() == 0 {
            return;
        }
        let is_deadlock = |members: &Vec<NodeIndex>| {
            let links = || members.iter().map(|member| self.link_from(member.index()));
            let is_cycle = members.len() > 1 || links().flatten().any(|link| link.waiter == link.awaited);
            is_cycle
                && links().flatten().all(|link| link.is_firm)
                && links().flatten().any(|link| link.tie != Tie::Child)
        };
        self.deadlocked =
            kosaraju_scc(&self.graph).into_iter().filter(is_deadlock).flatten().map(NodeIndex::index).collect();
    }

    pub fn link_from(&self, bucket: usize) -> Option<&Link> {
        self.graph.edges(NodeIndex::new(bucket)).next().map(|edge| edge.weight())
    }

    /// Whether the bucket is on a cycle whose every step the dump bears out.
    pub fn is_deadlocked(&self, bucket: usize) -> bool {
        self.deadlocked.contains(&bucket)
    }

    /// The links from a bucket to the root that it waits for, or once round its cycle.
    pub fn chain(&self, bucket: usize) -> Vec<Link> {
        let mut seen = HashSet::default();
        let links = std::iter::successors(self.link_from(bucket), |link| self.link_from(link.awaited));
        links.take_while(|link| seen.insert(link.waiter)).cloned().collect()
    }
}
