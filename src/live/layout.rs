//! The runtime's records of goroutines and channels, laid out as the binary's own types say.

use std::ops::Range;

use super::error::Mismatch;
use super::memory::Memory;
use super::types::{Field, Types};

/// Added to a status while the collector scans the stack.
const SCAN_BIT: u64 = 0x1000;

#[derive(Clone)]
pub struct Layout {
    pub g: GLayout,
    pub sudog: SudogLayout,
    pub channel: ChannelLayout,
    /// `None` if `runtime.m` lacks a field that gdiff reads. Stacks can be dumped without it.
    pub thread: Option<ThreadLayout>,
}

#[derive(Clone)]
pub struct GLayout {
    pub size: usize,
    itself: Field,
    id: Field,
    status: Field,
    reason: Field,
    since: Field,
    runs: Field,
    thread_lock: Field,
    thread: Field,
    stack_low: Field,
    stack_high: Field,
    sp: Field,
    pc: Field,
    link: Field,
    syscall_sp: Field,
    syscall_pc: Field,
    start_pc: Field,
    creator_pc: Field,
    /// From Go 1.21 on.
    parent: Option<Field>,
    waiting: Field,
}

/// A sudog is one goroutine's place in one queue.
#[derive(Clone)]
pub struct SudogLayout {
    pub size: usize,
    pub goroutine: Field,
    pub channel: Field,
    pub next_in_queue: Field,
    pub next_case: Field,
}

#[derive(Clone)]
pub struct ChannelLayout {
    pub size: usize,
    pub length: Field,
    pub capacity: Field,
    pub cursor: Field,
    pub element: Field,
    pub first_receiver: Field,
    pub first_sender: Field,
    /// From Go 1.23 on. It is nil under `GODEBUG=asynctimerchan=1`, the default for older modules.
    pub timer: Option<Field>,
}

/// The runtime calls a thread an M.
#[derive(Clone)]
pub struct ThreadLayout {
    pub size: usize,
    id: Field,
    system_calls: Field,
    /// `m.gsignal`, the g whose stack runs signal handlers.
    pub signal_goroutine: Field,
    /// `m.vdsoSP` and `m.vdsoPC`: where the goroutine stands while the thread reads the clock on the system stack.
    pub clock_sp: Field,
    pub clock_pc: Field,
}

impl ThreadLayout {
    fn read(types: &Types) -> Result<Self, Mismatch> {
        let thread = types.find("runtime.m", "procid")?;
        Ok(Self {
            size: thread.size,
            id: thread.field("procid")?,
            system_calls: thread.field("syscalltick")?,
            signal_goroutine: thread.field("gsignal")?,
            clock_sp: thread.field("vdsoSP")?,
            clock_pc: thread.field("vdsoPC")?,
        })
    }
}

impl Layout {
    pub fn read(types: &Types) -> Result<Self, Mismatch> {
        let g = types.find("runtime.g", "goid")?;
        // Go 1.28 renames it.
        let sudog = types.find("runtime.waitingG", "waitlink").or_else(|_| types.find("runtime.sudog", "waitlink"))?;
        let channel = types.find("runtime.hchan", "qcount")?;
        Ok(Self {
            g: GLayout {
                size: g.size,
                itself: g.field("sched.g")?,
                id: g.field("goid")?,
                status: g.field("atomicstatus")?,
                reason: g.field("waitreason")?,
                since: g.field("waitsince")?,
                runs: g.field("trackingSeq")?,
                thread_lock: g.field("lockedm")?,
                thread: g.field("m")?,
                stack_low: g.field("stack.lo")?,
                stack_high: g.field("stack.hi")?,
                sp: g.field("sched.sp")?,
                pc: g.field("sched.pc")?,
                link: g.field("sched.lr")?,
                syscall_sp: g.field("syscallsp")?,
                syscall_pc: g.field("syscallpc")?,
                start_pc: g.field("startpc")?,
                creator_pc: g.field("gopc")?,
                parent: g.field("parentGoid").ok(),
                waiting: g.field("waiting")?,
            },
            sudog: SudogLayout {
                size: sudog.size,
                goroutine: sudog.field("g")?,
                // The leak detector of Go 1.26 wraps the pointer, to hide it from the collector.
                channel: sudog.field("c.maybeTraceablePtr.vu").or_else(|_| sudog.field("c"))?,
                next_in_queue: sudog.field("next")?,
                next_case: sudog.field("waitlink")?,
            },
            channel: ChannelLayout {
                size: channel.size,
                length: channel.field("qcount")?,
                capacity: channel.field("dataqsiz")?,
                cursor: channel.field("recvx")?,
                element: channel.field("elemtype")?,
                first_receiver: channel.field("recvq.first")?,
                first_sender: channel.field("sendq.first")?,
                timer: channel.field("timer").ok(),
            },
            thread: ThreadLayout::read(types).ok(),
        })
    }

    /// For a goroutine in a system call, a number that differs from one call to the next.
    pub fn system_calls(&self, memory: &dyn Memory, g: &G) -> Option<u64> {
        let thread = self.thread.as_ref().filter(|_| g.status == Status::Syscall)?;
        thread.system_calls.read(memory, g.thread)
    }

    /// For a goroutine in a system call, Linux's id for its thread.
    pub fn thread_id(&self, memory: &dyn Memory, g: &G) -> Option<u64> {
        self.thread.as_ref().filter(|_| g.status == Status::Syscall)?.id.read(memory, g.thread)
    }

    pub fn cursor(&self, memory: &dyn Memory, channel: u64) -> Option<u32> {
        Some(self.channel.cursor.read(memory, channel)? as u32)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    /// Not started yet, ended, or kept for calls from C.
    Unused,
    Runnable,
    Running,
    Syscall,
    Waiting,
    MovingStack,
    Preempted,
    Leaked,
}

impl Status {
    /// The numbers of `runtime2.go`, which are never given a new meaning.
    fn from_number(number: u64) -> Option<Self> {
        Some(match number & !SCAN_BIT {
            0 | 6 | 11 => Self::Unused,
            1 => Self::Runnable,
            2 => Self::Running,
            3 => Self::Syscall,
            4 => Self::Waiting,
            8 => Self::MovingStack,
            9 => Self::Preempted,
            10 => Self::Leaked,
            _ => return None,
        })
    }

    pub fn is_parked(self) -> bool {
        matches!(self, Self::Waiting | Self::Leaked)
    }
}

/// A `runtime.g` at one moment. If two copies are equal, the goroutine did not run between them.
#[derive(Clone, Copy, PartialEq)]
pub struct G {
    pub address: u64,
    pub id: u64,
    pub status: Status,
    pub reason: usize,
    /// When the collector first saw the goroutine waiting, or 0.
    pub since: i64,
    pub runs: u8,
    pub is_locked: bool,
    /// The record of the thread that runs it, or 0.
    pub thread: u64,
    /// Where the goroutine stopped, unless it is on a CPU or its stack is being moved.
    pub stop: Option<Stop>,
    pub start_pc: u64,
    pub creator_pc: u64,
    pub parent: u64,
    pub first_sudog: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stop {
    pub pc: u64,
    pub sp: u64,
    /// The bytes of stack in use, from `sp` up.
    pub depth: u64,
    /// The link register of arm64, if it holds the return address. Otherwise 0.
    pub link: u64,
    pub is_syscall: bool,
    /// A signal stopped it, so `pc` is no return address.
    pub is_interrupted: bool,
}

impl Stop {
    pub fn within(stack: &Range<u64>, pc: u64, sp: u64) -> Option<Self> {
        stack.contains(&sp).then(|| Self {
            pc,
            sp,
            depth: stack.end - sp,
            link: 0,
            is_syscall: false,
            is_interrupted: false,
        })
    }
}

impl GLayout {
    pub fn points_to_itself(&self, address: u64, record: &[u8]) -> bool {
        self.itself.of(record) == address
    }

    /// `None` if `record` is no goroutine, or was copied halfway through a change.
    pub fn decode(&self, address: u64, record: &[u8]) -> Option<G> {
        let status = Status::from_number(self.status.of(record))?;
        let is_syscall = self.syscall_sp.of(record) != 0;
        let stop = match status {
            Status::Unused => None,
            _ if !self.points_to_itself(address, record) => return None,
            Status::MovingStack => None,
            Status::Running if !is_syscall => None,
            _ if is_syscall => Some(self.syscall_stop(record)?),
            _ => Some(self.saved_stop(record)?),
        };
        Some(G {
            address,
            id: self.id.of(record),
            status,
            reason: self.reason.of(record) as usize,
            since: self.since.of(record) as i64,
            runs: self.runs.of(record) as u8,
            is_locked: self.thread_lock.of(record) != 0,
            thread: self.thread.of(record),
            stop,
            start_pc: self.start_pc.of(record),
            creator_pc: self.creator_pc.of(record),
            parent: self.parent.map_or(0, |parent| parent.of(record)),
            first_sudog: self.waiting.of(record),
        })
    }

    /// While the collector scans a stack, it may be halfway through moving it.
    pub fn is_being_scanned(&self, record: &[u8]) -> bool {
        self.status.of(record) & SCAN_BIT != 0
    }

    pub fn stack(&self, record: &[u8]) -> Range<u64> {
        self.stack_low.of(record)..self.stack_high.of(record)
    }

    /// Where the scheduler would resume it.
    pub fn saved_stop(&self, record: &[u8]) -> Option<Stop> {
        let stop = Stop::within(&self.stack(record), self.pc.of(record), self.sp.of(record))?;
        Some(Stop { link: self.link.of(record), ..stop })
    }

    fn syscall_stop(&self, record: &[u8]) -> Option<Stop> {
        let stop = Stop::within(&self.stack(record), self.syscall_pc.of(record), self.syscall_sp.of(record))?;
        Some(Stop { is_syscall: true, ..stop })
    }
}
