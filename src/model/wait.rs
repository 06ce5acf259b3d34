//! What a goroutine is waiting for.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Wait {
    /// Running or ready to run.
    Running,
    Syscall,
    Read,
    /// A write to a socket, pipe or file.
    Write,
    Sleep,
    Select,
    /// `select {}`
    Forever,
    Send,
    Receive,
    /// `for range c` or `v, ok := <-c`, where the dump tells it from a plain receive.
    Range,
    NilSend,
    NilReceive,
    NilRange,
    Mutex,
    WriteLock,
    ReadLock,
    Once,
    /// The lock that lets one goroutine at a time use a file or socket.
    FileLock,
    WaitGroup,
    Cond,
    /// Parked for a reason that the dump does not give, or one internal to the runtime.
    Unknown,
}

impl Wait {
    /// How far from the start of its lock lies the semaphore of this wait. An RWMutex holds a Mutex, then the writer's
    /// semaphore, then the readers'.
    pub const fn semaphore_offset(self) -> u64 {
        match self {
            Wait::WriteLock => 8,
            Wait::ReadLock => 12,
            _ => 4,
        }
    }

    pub fn is_lock(self) -> bool {
        matches!(self, Wait::Mutex | Wait::WriteLock | Wait::ReadLock | Wait::Once | Wait::FileLock)
    }

    pub fn is_send(self) -> bool {
        matches!(self, Wait::Send | Wait::NilSend)
    }

    pub fn is_nil(self) -> bool {
        matches!(self, Wait::NilSend | Wait::NilReceive | Wait::NilRange)
    }

    pub fn is_receive(self) -> bool {
        matches!(self, Wait::Receive | Wait::Range | Wait::NilReceive | Wait::NilRange)
    }

    /// Whether the goroutine goes on without anyone's help.
    pub fn ends_by_itself(self) -> bool {
        matches!(self, Wait::Running | Wait::Sleep)
    }

    /// Go's own name for the wait.
    pub fn name(self) -> &'static str {
        match self {
            Wait::Running => "running",
            Wait::Syscall => "syscall",
            Wait::Read => "IO wait",
            Wait::Write => "write",
            Wait::Sleep => "sleep",
            Wait::Select => "select",
            Wait::Forever => "select (no cases)",
            Wait::Send => "chan send",
            Wait::Receive | Wait::Range => "chan receive",
            Wait::NilSend => "chan send (nil chan)",
            Wait::NilReceive | Wait::NilRange => "chan receive (nil chan)",
            Wait::Mutex | Wait::Once => "sync.Mutex.Lock",
            Wait::WriteLock => "sync.RWMutex.Lock",
            Wait::ReadLock => "sync.RWMutex.RLock",
            Wait::FileLock => "semacquire",
            Wait::WaitGroup => "sync.WaitGroup.Wait",
            Wait::Cond => "sync.Cond.Wait",
            Wait::Unknown => "waiting",
        }
    }
}
