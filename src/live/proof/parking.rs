//! What a goroutine waits on, from the runtime's function that parked it and that function's arguments.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use smallvec::SmallVec;

use super::Goroutine;
use crate::live::layout::G;
use crate::live::unwind::{Frame, calls};
use crate::model::Wait;

/// Where each caller of the runtime's semaphores has its semaphore, from the start of its struct. The linker
/// drops the descriptors of these structs from some programs, and their layout is the same in every version.
const SEMAPHORES: [(&str, Primitive, u64); 5] = [
    ("sync.(*Mutex).lockSlow", Primitive::Mutex, Wait::Mutex.semaphore_offset()),
    ("internal/sync.(*Mutex).lockSlow", Primitive::Mutex, Wait::Mutex.semaphore_offset()),
    (WRITE_LOCK, Primitive::RwMutex, Wait::WriteLock.semaphore_offset()),
    ("sync.(*RWMutex).RLock", Primitive::RwMutex, Wait::ReadLock.semaphore_offset()),
    ("sync.(*WaitGroup).Wait", Primitive::WaitGroup, 8),
];
const WRITE_LOCK: &str = "sync.(*RWMutex).Lock";
/// A Cond's list of waiters follows its Locker.
const COND_LIST: u64 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Primitive {
    Mutex,
    RwMutex,
    WaitGroup,
    Cond,
}

#[derive(Clone, PartialEq)]
pub enum Parking {
    /// Empty if all its channels are nil.
    Channels(SmallVec<[u64; 2]>),
    /// `select {}`, which is how a program says that it means to wait forever.
    Forever,
    Sync(Primitive, u64),
    Sleep {
        timer: u64,
    },
    Poll {
        /// The address of a `pollDesc`.
        address: u64,
        /// A `nanotime`, 0 for none, or negative if it has passed.
        deadline: Option<i64>,
    },
}

/// One wait of one goroutine. It stays equal until the goroutine runs, even if the collector moves its stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ParkedWait {
    pub id: u64,
    /// The address of the goroutine's `runtime.g`.
    pub address: u64,
    wait: u64,
}

impl ParkedWait {
    pub fn of(g: &G) -> Self {
        let wait = (g.status.is_parked(), g.runs, g.reason, g.first_sudog, g.stop.map(|stop| (stop.pc, stop.depth)));
        Self { id: g.id, address: g.address, wait: FixedState::default().hash_one(wait) }
    }
}

impl Parking {
    /// The caller fills in the timer of a sleep and the deadline of a poll.
    pub fn of(goroutine: &Goroutine) -> Option<Self> {
        let sample = goroutine.sample;
        let frames = parker(goroutine.frames()).filter(|_| sample.g.status.is_parked())?;
        match owner(&frames[0]) {
            "runtime.chanrecv" | "runtime.chansend" | "runtime.selectgo" => {
                let is_whole = sample.g.first_sudog == 0 || !sample.waits.is_empty();
                is_whole.then(|| Self::Channels(sample.waits.iter().map(|wait| wait.channel).collect()))
            }
            "runtime.block" => Some(Self::Forever),
            "time.Sleep" => Some(Self::Sleep { timer: 0 }),
            "runtime.netpollblock" => {
                let caller = frames.get(1).filter(|frame| owner(frame) == "internal/poll.runtime_pollWait")?;
                argument(caller, &sample.stack, 0).map(|address| Self::Poll { address, deadline: None })
            }
            _ => primitive(frames, &sample.stack).map(|(primitive, address)| Self::Sync(primitive, address)),
        }
    }

    /// The addresses through which other goroutines can end the wait.
    pub fn objects(&self) -> &[u64] {
        match self {
            Self::Channels(channels) => channels,
            Self::Sync(_, address) => std::slice::from_ref(address),
            Self::Forever | Self::Sleep { .. } | Self::Poll { .. } => &[],
        }
    }
}

/// The Mutex, RWMutex, WaitGroup or Cond that a parked goroutine waits on.
pub fn object(frames: &[Frame], stack: &[u8]) -> Option<u64> {
    primitive(parker(frames)?, stack).map(|(_, address)| address)
}

/// The function that a frame belongs to, whatever is inlined in it.
pub fn owner(frame: &Frame) -> &str {
    frame.site.calls.last().map_or("", |call| &call.name)
}

pub fn argument(frame: &Frame, stack: &[u8], index: usize) -> Option<u64> {
    frame.site.arguments.saved(stack.get(frame.arguments_offset..)?, index)
}

/// The frames from the caller of `gopark` outwards.
fn parker(frames: &[Frame]) -> Option<&[Frame]> {
    let is_park = |frame| matches!(owner(frame), "runtime.gopark" | "runtime.goparkunlock");
    frames.iter().position(|frame| !is_park(frame)).filter(|&index| index > 0).map(|index| &frames[index..])
}

fn primitive(frames: &[Frame], stack: &[u8]) -> Option<(Primitive, u64)> {
    let address = argument(&frames[0], stack, 0)?;
    match owner(&frames[0]) {
        "sync.runtime_notifyListWait" => Some((Primitive::Cond, address.checked_sub(COND_LIST)?)),
        "runtime.semacquire1" => {
            let calls = calls(&frames[1..]).map(|(call, _)| call.name.as_str());
            let mut calls = calls.skip_while(|name| name.contains("sync.runtime_Semacquire"));
            let caller = calls.next()?;
            let &(_, mut primitive, offset) = SEMAPHORES.iter().find(|(name, ..)| *name == caller)?;
            // Writers queue on a Mutex at the start of the RWMutex.
            if primitive == Primitive::Mutex
                && calls.find(|name| !name.ends_with("sync.(*Mutex).Lock")) == Some(WRITE_LOCK)
            {
                primitive = Primitive::RwMutex;
            }
            Some((primitive, address.checked_sub(offset)?))
        }
        _ => None,
    }
}
