//! Who points at the objects that one sweep looks for.

use std::ops::Range;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::heap::Heap;

/// With the limit on edges, this bounds the graph to about 100 MB.
const MAX_NODES: usize = 1 << 20;
const MAX_EDGES: usize = 3 << 19;
/// An object with more pointers to it than this is treated as a global, as following them all would fill the graph.
const MAX_HOLDERS: u32 = 1 << 18;
/// More goroutines than this tell a reader nothing, so an object that more awake ones hold is treated as a global.
pub const MAX_LISTED: usize = 16;
/// The filter has a bit for each stretch of this many bytes, modulo its size, which fits a processor's cache.
const GRAIN: u64 = 256;
const FILTER_BITS: u64 = 1 << 22;

pub type Index = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    /// The global variables, and all else that the program can reach at any time.
    Globals,
    /// The timers that are still to fire.
    Timers,
    /// A goroutine that has not run since the dump, by its id.
    Parked(u64),
    /// Any other goroutine.
    Awake(u64),
    Object(u64),
}

impl Node {
    pub fn object(self) -> Option<u64> {
        match self {
            Self::Object(start) => Some(start),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct ObjectGraph {
    pub nodes: IndexSet<Node, RandomState>,
    /// For each node, how many objects and how many awake goroutines point at it.
    holder_counts: Vec<(u32, u8)>,
    /// For each node, whether every pointer to it is known.
    pub is_closed: Vec<bool>,
    /// From the holder to the object.
    pub edges: HashSet<(Index, Index)>,
}

impl ObjectGraph {
    pub fn index(&self, node: Node) -> Option<Index> {
        self.nodes.get_index_of(&node).map(|index| index as Index)
    }

    pub fn add(&mut self, node: Node) -> Index {
        let (index, is_new) = self.nodes.insert_full(node);
        if is_new {
            self.holder_counts.push((0, 0));
            self.is_closed.push(node.object().is_none());
        }
        index as Index
    }

    /// Adds an object for which all memory will be searched.
    pub fn add_target(&mut self, start: u64) {
        let index = self.add(Node::Object(start));
        self.is_closed[index as usize] = true;
    }

    pub fn link(&mut self, holder: Node, held: Index) {
        let (objects, awake) = self.holder_counts[held as usize];
        let holder = if objects < MAX_HOLDERS && usize::from(awake) <= MAX_LISTED { holder } else { Node::Globals };
        if holder != Node::Globals && (self.nodes.len() >= MAX_NODES || self.edges.len() >= MAX_EDGES) {
            self.is_closed[held as usize] = false;
            return;
        }
        let index = self.add(holder);
        if self.edges.insert((index, held)) {
            let (is_object, is_awake) = (holder.object().is_some(), matches!(holder, Node::Awake(_)));
            self.holder_counts[held as usize] = (objects + u32::from(is_object), awake + u8::from(is_awake));
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = u64> {
        self.nodes.iter().filter_map(|node| node.object())
    }
}

/// Tells at little cost that a word points at none of a graph's objects.
pub struct PointerFilter {
    heap: Range<u64>,
    bits: Box<[u64; FILTER_BITS as usize / 64]>,
}

impl PointerFilter {
    pub fn new(heap: &Heap, graph: &ObjectGraph) -> Self {
        let mut bits = Box::new([0; _]);
        for object in graph.objects().filter_map(|start| heap.object(start)) {
            for grain in (object.start / GRAIN..object.end.div_ceil(GRAIN)).take(FILTER_BITS as usize) {
                bits[(grain % FILTER_BITS / 64) as usize] |= 1 << (grain % 64);
            }
        }
        Self { heap: heap.bounds(), bits }
    }

    #[inline(always)]
    pub fn admits(&self, word: u64) -> bool {
        let grain = word / GRAIN % FILTER_BITS;
        // With no branch, since pointers and numbers alternate in no order that a processor could predict.
        (word >= self.heap.start) & (word < self.heap.end) & (self.bits[(grain / 64) as usize] >> (grain % 64) & 1 == 1)
    }
}

/// Edges in a form that is quick to follow.
pub struct Edges {
    /// Where each node's edges begin in `ends`, and where the last node's stop.
    starts: Vec<u32>,
    ends: Vec<Index>,
}

impl Edges {
    /// A counting sort: each node's stretch is filled from its end.
    pub fn new(nodes: usize, edges: impl Iterator<Item = (Index, Index)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 1];
        edges.clone().for_each(|(from, _)| starts[from as usize] += 1);
        (1..=nodes).for_each(|node| starts[node] += starts[node - 1]);
        let mut ends = vec![0; starts[nodes] as usize];
        for (from, to) in edges {
            starts[from as usize] -= 1;
            ends[starts[from as usize] as usize] = to;
        }
        Self { starts, ends }
    }

    pub fn from(&self, node: Index) -> &[Index] {
        &self.ends[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    /// For each node, whether it is one of `sources` or can be reached from one.
    pub fn spread(&self, sources: impl IntoIterator<Item = Index>) -> Vec<bool> {
        let (mut is_reached, mut queue) = (vec![false; self.starts.len() - 1], Vec::from_iter(sources));
        while let Some(node) = queue.pop() {
            if !std::mem::replace(&mut is_reached[node as usize], true) {
                queue.extend(self.from(node));
            }
        }
        is_reached
    }
}
