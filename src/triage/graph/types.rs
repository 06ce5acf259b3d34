//! The parts of the wait graph. Cohorts are given by index.

use std::sync::Arc;

use crate::model::Frame;
use crate::model::code::{Held, Mutex, Peer};

/// Something that goroutines wait for, or the same thing in several objects.
pub struct Resource<'a> {
    pub kind: ResourceKind,
    /// Largest first.
    pub waiters: Vec<usize>,
    /// Sorted, and empty where no dump gives any.
    pub addresses: Vec<u64>,
    /// How many objects these are, as far as the dumps show.
    pub objects: u64,
    /// Its declaration, if it is a lock.
    pub mutex: Option<&'a Mutex>,
    /// Once solved, only those with the best evidence. If it is blocked, the first leads to the blocker.
    pub edges: Vec<Edge<'a>>,
    /// Who shows that `edges` leaves out nobody who could release it.
    pub is_complete_by: Option<Witness>,
    /// A loop of the waiters' type that the baseline has and these dumps lack.
    pub lost_loop: Option<Arc<Frame>>,
    pub fate: Fate,
    /// It is on a cycle of waits.
    pub cycle: Option<Cycle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ResourceKind {
    Lock,
    Channel,
    WaitGroup,
    Cond,
    /// A library's pool, semaphore or flow control, or the requests that its shutdown waits for.
    Library,
    /// A peer, a file or a child process.
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The edges, if there are any, are only candidates.
    Unknown,
    /// Whoever releases it gets work done.
    Served(Witness),
    /// Whoever should release it has stopped.
    Blocked,
    /// Nobody is left who could release it.
    Abandoned(Witness),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cycle {
    /// Some step rests only on a shared type or package.
    Suggested,
    Firm,
}

/// Where evidence comes from, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Witness {
    Runtime,
    Live,
    Source,
    Series,
    Rules,
    Name,
}

#[derive(Clone, Copy)]
pub struct Edge<'a> {
    pub to: usize,
    pub reason: Reason<'a>,
}

/// One cohort waits for another.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub waiter: usize,
    pub awaited: usize,
    pub reason: Reason<'a>,
}

/// Why a cohort could release a resource, best first. Each frame is the one that shows it.
#[derive(Clone, Copy)]
pub enum Reason<'a> {
    /// A lock checker has named it, or the running process shows its deferred unlock.
    Proved(Witness),
    /// The source shows that this frame has taken the lock.
    Holds(&'a Frame, &'a Held),
    /// The source shows it in the function on the other side of the channel.
    OtherSide(&'a Peer),
    /// It was started by the waiter.
    Child,
    /// It has got further in a function in which the others wait, as a lock's holder or a pool's user has.
    Further(&'a Frame),
    /// It is in a method of the object that has the lock.
    SameObject(&'a Frame),
    /// It waits for the lock itself, having left the object and come back.
    Reentry(&'a Frame),
    /// Each waits at one line for another object's lock.
    Ring,
    /// The running process shows that it can reach the resource, which few can.
    Reaches,
    /// It is a request that a server which is shutting down still serves.
    Serving,
    SameType(&'a Frame),
    /// It is stuck in the same package, or stopped in the very dumps in which the others waited.
    Nearby,
}

impl Resource<'_> {
    pub fn has_address(&self, address: u64) -> bool {
        self.addresses.binary_search(&address).is_ok()
    }
}

impl ResourceKind {
    /// Whether another goroutine releases it, in some way other than by unlocking.
    pub fn is_internal(self) -> bool {
        !matches!(self, ResourceKind::Lock | ResourceKind::Outside)
    }
}

impl<'a> Edge<'a> {
    pub fn from(self, waiter: usize) -> Link<'a> {
        Link { waiter, awaited: self.to, reason: self.reason }
    }
}

impl Reason<'_> {
    pub fn witness(self) -> Witness {
        match self {
            Reason::Proved(witness) => witness,
            Reason::Reaches => Witness::Live,
            Reason::Holds(..) | Reason::OtherSide(_) => Witness::Source,
            _ => Witness::Series,
        }
    }

    /// Whether the evidence shows the tie, where otherwise it only suggests one.
    pub fn is_firm(self) -> bool {
        !matches!(self, Reason::SameType(_) | Reason::Nearby)
    }
}
