//! What the process's memory and descriptors prove about each wait.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::model::IdSet;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proof {
    pub(super) objects: HashMap<u64, u64>,
    pub(super) wakers: HashMap<u64, Arc<Wakers>>,
    pub(super) unwakeable: IdSet,
    pub(super) hijackers: IdSet,
    pub(super) receivers_of_closed: IdSet,
    /// The TCP connections that have ended at the peer, and that the process neither waits on nor has closed.
    pub ended_connections: Option<u64>,
    pub(super) has_dead_waits: bool,
    pub(super) done_channels: HashSet<u64>,
    pub(super) holdings: HashMap<u64, Holding>,
    pub(super) due: HashMap<u64, Vec<(u64, Release)>>,
    pub(super) alarms: HashMap<u64, Alarm>,
    /// Most waits have no alarm, so they are kept in a form that takes less memory.
    pub(super) without_alarm: IdSet,
    pub(super) outsides: HashMap<u64, Arc<Outside>>,
}

impl Proof {
    /// The Mutex, RWMutex, WaitGroup or Cond that a goroutine waits on. All waiters of one RWMutex share an address.
    pub fn object(&self, id: u64) -> Option<u64> {
        self.objects.get(&id).copied()
    }

    /// Who can still reach a channel, lock, WaitGroup or Cond.
    pub fn wakers(&self, address: u64) -> Option<&Wakers> {
        self.wakers.get(&address).map(Arc::as_ref)
    }

    /// Whether any goroutine is unwakeable, or any object has only dead wakers. Most dumps have neither.
    pub fn has_dead_waits(&self) -> bool {
        self.has_dead_waits
    }

    /// Whether it is proved that no case of a goroutine's wait can ever be met.
    pub fn is_unwakeable(&self, id: u64) -> bool {
        self.unwakeable.contains(id)
    }

    /// Whether a channel is known to be a context's `Done`. It is known for every channel that has [`Self::wakers`].
    pub fn is_context_done(&self, address: u64) -> bool {
        self.done_channels.contains(&address)
    }

    /// Whether an HTTP handler has hijacked its connection, and another goroutine waits on that connection.
    pub fn is_hijacker(&self, id: u64) -> bool {
        self.hijackers.contains(id)
    }

    /// Whether a running goroutine was caught in a receive, with a closed channel in that frame.
    pub fn receives_from_closed(&self, id: u64) -> bool {
        self.receivers_of_closed.contains(id)
    }

    pub fn holding(&self, address: u64) -> Option<&Holding> {
        self.holdings.get(&address)
    }

    /// The ids of goroutines that have deferred a release of a WaitGroup or a channel. Others may release it too.
    pub fn due(&self, address: u64) -> &[(u64, Release)] {
        self.due.get(&address).map_or(&[], Vec::as_slice)
    }

    pub fn alarm(&self, id: u64) -> Option<Alarm> {
        self.alarms.get(&id).copied().or_else(|| self.without_alarm.contains(id).then_some(Alarm::Never))
    }

    pub fn outside(&self, id: u64) -> Option<&Outside> {
        self.outsides.get(&id).map(Arc::as_ref)
    }
}

/// Who holds a pointer to a channel, lock, WaitGroup or Cond, and so could wake its waiters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wakers {
    /// Only the goroutines that are waiting on it can reach it, and none of them can end another's wait.
    Nobody,
    /// Only these goroutines can reach it, and nothing can wake them either. A long list is cut.
    Stuck(Vec<u64>),
    /// Only these goroutines can reach it, and some of them may yet run.
    Goroutines(Vec<u64>),
    /// A pending timer, such as one from `time.AfterFunc`, can reach it. Goroutines may as well.
    Timer,
    /// A global variable, a finalizer, or more goroutines than are worth listing.
    Anyone,
}

impl Wakers {
    /// Whether none of them can ever run again.
    pub fn are_dead(&self) -> bool {
        matches!(self, Wakers::Nobody | Wakers::Stuck(_))
    }
}

/// Who holds a lock that some goroutine waits for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    /// The goroutines with a deferred unlock of it still to run.
    pub holders: Vec<u64>,
    /// If there are no holders, the goroutines whose stacks point at the struct that has the lock, and that are not
    /// waiting for the lock.
    pub candidates: Vec<u64>,
    /// How many hold it for reading.
    pub readers: u32,
}

/// What a deferred call will do to a WaitGroup or a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Release {
    Done,
    Close,
    Send,
    Receive,
}

/// The earliest timer or deadline that will end a wait without another goroutine's help.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alarm {
    /// The wait has no timer and no deadline.
    Never,
    /// The wait's only timer or ticker is stopped, or has fired already.
    Stopped,
    Sleep {
        in_ms: u64,
    },
    Timer {
        in_ms: u64,
    },
    Ticker {
        in_ms: u64,
        period_ms: u64,
    },
    /// The deadline of a read or a write.
    Deadline {
        in_ms: u64,
    },
    /// The deadline of a context.
    Context {
        in_ms: u64,
    },
}

/// What a goroutine waits for outside the process.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Outside {
    pub kind: OutsideKind,
    /// The peer's address and port, a path, a pipe's inode, or a child's pid. It is private.
    pub name: String,
    /// The port of the server's end of a connection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// The peer connected to this process, and not the other way.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_inbound: bool,
    /// A TCP state as `ss` names it, in lower case, such as `established` or `syn-sent`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// Bytes that the process has written and that the peer has not taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsent: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutsideKind {
    Tcp,
    Udp,
    UnixSocket,
    /// A socket that waits for connections.
    Listener,
    Pipe,
    Fifo,
    File,
    Terminal,
    Child,
    #[default]
    Other,
}
