//! What the process's memory and descriptors prove about each wait.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

/// One line of a dump's trailer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Object { id: u64, address: u64 },
    Wakers { address: u64, wakers: Wakers },
    Unwakeable { id: u64 },
    Holding { address: u64, holding: Holding },
    Alarm { id: u64, alarm: Alarm },
    Outside { id: u64, outside: Outside },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proof {
    objects: HashMap<u64, u64>,
    wakers: HashMap<u64, Wakers>,
    unwakeable: HashSet<u64>,
    holdings: HashMap<u64, Holding>,
    alarms: HashMap<u64, Alarm>,
    outsides: HashMap<u64, Outside>,
}

impl Proof {
    pub fn add(&mut self, record: Record) {
        match record {
            Record::Object { id, address } => _ = self.objects.insert(id, address),
            Record::Wakers { address, wakers } => _ = self.wakers.insert(address, wakers),
            Record::Unwakeable { id } => _ = self.unwakeable.insert(id),
            Record::Holding { address, holding } => _ = self.holdings.insert(address, holding),
            Record::Alarm { id, alarm } => _ = self.alarms.insert(id, alarm),
            Record::Outside { id, outside } => _ = self.outsides.insert(id, outside),
        }
    }

    /// The Mutex, RWMutex, WaitGroup or Cond that a goroutine waits on. All waiters of one RWMutex share an address.
    pub fn object(&self, id: u64) -> Option<u64> {
        self.objects.get(&id).copied()
    }

    /// Who can still reach a channel, lock, WaitGroup or Cond.
    pub fn wakers(&self, address: u64) -> Option<&Wakers> {
        self.wakers.get(&address)
    }

    /// Whether it is proved that no case of a goroutine's wait can ever be met.
    pub fn is_unwakeable(&self, id: u64) -> bool {
        self.unwakeable.contains(&id)
    }

    pub fn holding(&self, address: u64) -> Option<&Holding> {
        self.holdings.get(&address)
    }

    pub fn alarm(&self, id: u64) -> Option<Alarm> {
        self.alarms.get(&id).copied()
    }

    pub fn outside(&self, id: u64) -> Option<&Outside> {
        self.outsides.get(&id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wakers {
    /// Only the goroutines that are waiting on it can reach it.
    Nobody,
    /// Only these goroutines can, and nothing can wake them either.
    Stuck(Vec<u64>),
    /// Only these goroutines can, and some of them may yet run.
    Goroutines(Vec<u64>),
    /// A global variable, a timer, or more goroutines than are worth listing.
    Anyone,
}

/// Who holds a lock that some goroutine waits for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    /// The goroutines with a deferred unlock of it still to run.
    pub holders: Vec<u64>,
    /// Failing those, the goroutines whose stacks point at the object around the lock, and that do not wait for it.
    pub candidates: Vec<u64>,
    /// How many hold it for reading.
    pub readers: u32,
}

/// When a wait ends with nobody's help. Of several alarms it is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alarm {
    /// The wait has no timer and no deadline.
    Never,
    /// Its only timer or ticker is stopped, or has fired already.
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
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outside {
    pub kind: OutsideKind,
    /// The peer's address and port, a path, a pipe's inode, or a child's pid. It is private.
    pub name: String,
    /// The port of the server's end of a connection.
    pub port: Option<u16>,
    /// The peer connected to this process, and not the other way.
    pub is_inbound: bool,
    /// A TCP state as `ss` names it, in lower case, such as `established` or `syn-sent`.
    pub state: Option<String>,
    /// Bytes that have arrived and that the process has not read.
    pub unread: Option<u64>,
    /// Bytes that the process has written and that the peer has not taken.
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
