//! One cohort waits for another, and the evidence for it.

use crate::model::Frame;
use crate::model::code::{Held, Peer};

#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub waiter: usize,
    pub awaited: usize,
    pub tie: Tie<'a>,
    /// The lock that is waited for.
    pub lock: Option<LockId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LockId {
    pub number: usize,
    /// Zero where no dump gives it.
    pub address: u64,
}

/// Why the awaited cohort is thought to hold the waiter up. Each frame is the one that shows it.
#[derive(Clone, Copy)]
pub enum Tie<'a> {
    // It holds the lock.
    /// The source shows that this frame has taken it.
    Holds {
        frame: &'a Frame,
        held: &'a Held,
    },
    /// It is further on in a function in which others wait for the lock.
    PastLockCall(&'a Frame),
    /// Its stack leaves the locked object, and comes back to lock it again.
    Reentry(&'a Frame),
    /// By Go's convention, a function whose name ends in `Locked` is called with a lock held.
    InLockedFunction(&'a Frame),
    SameObject(&'a Frame),
    /// Each waits at one line for another object's lock.
    Ring,
    /// It is further on in a function through which the waiters came to the lock.
    PastHelperCall(&'a Frame),
    SameType(&'a Frame),
    /// It stopped when the waiters began to wait, and went on when they did.
    SameDumps,
    SameUnit,
    /// It was called by another method of the locked type. Thin helpers do that too, so it is only ever a candidate.
    CalledBySameType(&'a Frame),

    // It is waited for in another way.
    /// It is in the function that the source shows to be the other side of the waiter's channel.
    OtherSide(&'a Peer),
    /// It got further in the same function, as a singleflight's leader or a pool's user does.
    Leader(&'a Frame),
    Child,
    /// It is the loop that should take what the waiter offers, or answer it.
    Server,
    /// It works for the same type, and has not ended.
    Worker,
    /// A server that shuts down waits for its requests.
    LastRequest,
    /// It was running in this function when the waiter crashed.
    OtherParty {
        frame: &'a Frame,
        is_same_object: bool,
    },
}

impl Tie<'_> {
    /// Whether the dump or the source shows the tie, where otherwise it only suggests it.
    pub fn is_firm(&self) -> bool {
        use Tie::*;
        matches!(
            self,
            Holds { .. }
                | OtherSide(_)
                | PastLockCall(_)
                | Reentry(_)
                | InLockedFunction(_)
                | SameObject(_)
                | Ring
                | Child
        )
    }
}
