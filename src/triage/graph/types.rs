//! The parts of the wait graph. Cohorts are given by index.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::model::Frame;
use crate::model::code::{Held, Mutex, Peer};
use crate::model::live::proof::Release;
use crate::triage::cohort::Cohort;

/// Something that goroutines wait for, or the same thing in several objects.
pub struct Resource<'a> {
    pub kind: ResourceKind,
    /// Largest first.
    pub waiters: SmallVec<[usize; 2]>,
    /// Sorted, and empty where no dump gives any.
    pub addresses: Box<[u64]>,
    /// How many objects these are, as far as the dumps show.
    pub objects: u64,
    /// Some waiter asks for the write lock of an RWMutex.
    pub has_writer: bool,
    /// A writer waits for the RWMutex's readers to leave. Without one, a writer has the lock.
    pub awaits_readers: bool,
    /// The declaration in the source, if the resource is a lock.
    pub mutex: Option<&'a Mutex>,
    /// The cohorts that could release the resource. `solve` keeps only the best; if the fate is `Blocked`, the first is
    /// the blocker.
    pub edges: Vec<Edge<'a>>,
    /// The evidence, if any, that `edges` has every goroutine that could release the resource.
    pub is_complete_by: Option<Witness>,
    /// A loop of the waiters' type that the baseline has and these dumps lack.
    pub lost_loop: Option<Arc<Frame>>,
    pub fate: Fate,
    /// The resource is on a cycle of waits.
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
    /// The goroutine that releases the resource gets work done.
    Served(Witness),
    /// The goroutine that should release the resource is stuck itself.
    Blocked,
    /// No goroutine is left that could release the resource.
    Abandoned(Witness),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cycle {
    /// Some step rests only on a shared type or package.
    Suggested,
    Firm,
}

/// A witness is a source of evidence. The most trusted comes first, and wins where two disagree.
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
    /// go-deadlock has named the holder, or the running process shows a deferred `Unlock`.
    Proved(Witness),
    /// The source shows that a frame of the cohort has taken the lock.
    Holds(&'a Held),
    /// The source shows the cohort in the function at the other end of the channel.
    OtherSide(&'a Peer),
    /// The running process shows this many of the cohort's goroutines with a deferred call that would end the wait.
    Due(Release, u32),
    /// The waiter started the cohort's goroutines.
    Child,
    /// The cohort has open what the library lends, such as a transaction. The library's own goroutine for that thing
    /// names the cohort as its starter.
    Borrower,
    /// The cohort is further on in the function in which the waiters are, as a lock's holder or a pool's user is.
    Further(&'a Frame),
    /// The cohort is in a method of the struct that has the lock.
    SameObject(&'a Frame),
    /// The cohort waits for the lock itself, having called out of the locked type and back into it.
    Reentry(&'a Frame),
    /// A few goroutines wait at one line, each for another object's lock.
    Ring,
    /// The running process shows that the cohort is one of few with a pointer to the resource.
    Reaches,
    /// The cohort is a request that a graceful shutdown waits for.
    Serving,
    /// The cohort is getting the bodies of as many HTTP requests as there are waiters.
    Upload,
    /// The waiters send, and each was started by one goroutine of the cohort, which is their likely receiver.
    Starter,
    SameType(&'a Frame),
    /// The waiters send, and the cohort is in the type or function that started them, like a pipeline's next stage.
    SameCreator,
    /// This function started the cohort. The waiter sends from it, or is closing an object of its type.
    StartedBy(&'a Frame),
    /// The cohort is stuck in the same package, or stopped in the very dumps in which the waiters did.
    Nearby,
}

impl<'a> Resource<'a> {
    /// A writer can be waiting for any number of readers. Every other lock has one holder for each object.
    pub fn most_holders(&self) -> u64 {
        if self.has_writer { u64::MAX } else { self.objects }
    }

    /// The edge to the cohort that holds a waiter up. Calls into one type of a library share a resource, and one of
    /// them may be a guess at what holds up the first. That guess says nothing of why it waits itself.
    pub fn blocker_of(&self, waiter: usize) -> Option<Edge<'a>> {
        let is_own_guess = |edge: &Edge| edge.to == waiter && waiter != self.waiters[0] && !edge.reason.is_firm();
        self.edges.first().copied().filter(|edge| self.fate == Fate::Blocked && !is_own_guess(edge))
    }

    /// How many goroutines are stuck at it, if its waiters are.
    pub fn queue_length(&self, cohorts: &[Cohort]) -> u64 {
        self.waiters.iter().map(|&waiter| cohorts[waiter].size()).sum()
    }

    pub fn has_address(&self, address: u64) -> bool {
        self.addresses.binary_search(&address).is_ok()
    }
}

impl ResourceKind {
    /// Whether another goroutine releases the resource, in some way other than by unlocking.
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
            Reason::Reaches | Reason::Due(..) => Witness::Live,
            Reason::Holds(..) | Reason::OtherSide(_) => Witness::Source,
            _ => Witness::Series,
        }
    }

    /// Whether the runtime, the running process or the source has named the cohort.
    pub fn is_proved(self) -> bool {
        matches!(self, Reason::Proved(_) | Reason::Holds(..) | Reason::OtherSide(_) | Reason::Due(Release::Done, _))
    }

    /// Whether the reason is firm, and more than a pointer to the resource, which many goroutines may have.
    pub fn is_sure(self) -> bool {
        self.is_firm() && !matches!(self, Reason::Reaches)
    }

    /// Whether the evidence shows that one cohort waits for the other, and does not merely suggest it.
    pub fn is_firm(self) -> bool {
        !matches!(
            self,
            Reason::Starter | Reason::SameType(_) | Reason::SameCreator | Reason::StartedBy(_) | Reason::Nearby
        )
    }
}
