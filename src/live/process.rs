//! A process as Linux shows it under /proc.

use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, ErrorKind};

use fnv::FnvHasher;

use super::error::Error;
use super::memory::{Memory, WORD, printable, word};
use crate::model::live::activity::Identity;

/// The key of the program's entry point in the auxiliary vector.
const AT_ENTRY: u64 = 9;
/// The key of the address of 16 bytes that Linux draws anew for each `exec`.
const AT_RANDOM: u64 = 25;
/// The place of the start time among the fields of `stat` that follow the name.
const STAT_START_TIME: usize = 19;
const NANOSECONDS: i64 = 1_000_000_000;

pub struct Process {
    pub pid: u32,
    pub identity: Identity,
    pub name: String,
    /// The binary that it runs, even if that is in a container or has been deleted.
    pub binary: File,
    /// Where the binary's entry point was loaded.
    pub entry: u64,
    /// Open for reading only. It stays tied to this program: after an exit or exec it reads nothing.
    memory: File,
}

impl Process {
    pub fn open(pid: u32) -> Result<Self, Error> {
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            return Err(Error::System);
        }
        let status = fs::read(path(pid, "status")).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Error::NoProcess(pid),
            _ => refusal(pid, cause),
        })?;
        let status = String::from_utf8_lossy(&status);
        let field = |key: &str| status.lines().find_map(|line| line.strip_prefix(key)).unwrap_or("").trim();
        if let Some(process) = field("Tgid:").parse().ok().filter(|&process| process != pid) {
            return Err(Error::Thread { thread: pid, process });
        }
        if field("State:").starts_with(['Z', 'X']) {
            return Err(Error::Ended(pid));
        }
        let name = printable(field("Name:").as_bytes());
        let binary = File::open(path(pid, "exe")).map_err(|cause| match cause.kind() {
            // A thread of the kernel has no binary.
            ErrorKind::NotFound => Error::NotGo { pid, name: name.clone() },
            _ => refusal(pid, cause),
        })?;
        let memory = File::open(path(pid, "mem")).map_err(|cause| refusal(pid, cause))?;
        let vector = fs::read(path(pid, "auxv")).map_err(|cause| refusal(pid, cause))?;
        let auxiliary =
            |key| vector.chunks(2 * WORD).find(|pair| word(pair, 0) == key).map_or(0, |pair| word(pair, WORD));
        let identity = identify(pid, &memory, auxiliary(AT_RANDOM));
        Ok(Self { pid, identity, name, binary, entry: auxiliary(AT_ENTRY), memory })
    }

    /// Fails if the program that was opened is no longer there.
    pub fn check_present(&self) -> Result<(), Error> {
        // Memory that is gone reads as the end of the file, and a bad address as an error.
        if !matches!(system::read_at(&self.memory, self.entry, &mut [0]), Ok(0)) {
            return Ok(());
        }
        match fs::read_link(path(self.pid, "exe")) {
            Ok(_) => Err(Error::Replaced(self.pid)),
            Err(_) => Err(Error::Ended(self.pid)),
        }
    }

    /// What the runtime's `nanotime` would return in the process.
    pub fn nanotime(&self) -> i64 {
        let shift = clock_offset(&self.pid.to_string()).saturating_sub(clock_offset("self"));
        system::monotonic().saturating_add(shift)
    }
}

impl Memory for Process {
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        system::read_at(&self.memory, address, buffer).unwrap_or(0)
    }
}

/// The random bytes seed C's stack guards, so only half a hash of them is kept. Go 1.22 and later overwrite them once,
/// at the start.
fn identify(pid: u32, memory: &File, random_bytes: u64) -> Identity {
    let mut random = [0; 16];
    _ = system::read_at(memory, random_bytes, &mut random);
    let stat = fs::read(path(pid, "stat")).unwrap_or_default();
    let stat = String::from_utf8_lossy(&stat);
    let start_time = stat.rsplit(')').next().and_then(|fields| fields.split_whitespace().nth(STAT_START_TIME));
    let mut hasher = FnvHasher::default();
    hasher.write(&random);
    hasher.write(&fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default());
    hasher.write(start_time.unwrap_or("").as_bytes());
    Identity { pid, run: hasher.finish() >> u32::BITS }
}

fn path(pid: u32, file: &str) -> String {
    format!("/proc/{pid}/{file}")
}

fn refusal(pid: u32, cause: io::Error) -> Error {
    match cause.kind() {
        ErrorKind::NotFound => Error::Ended(pid),
        ErrorKind::PermissionDenied => match yama_scope() {
            // Yama guards only the memory, so it is not the cause if the binary is hidden too.
            Some(scope @ 1..=2) if fs::read_link(path(pid, "exe")).is_ok() => Error::Yama { pid, scope },
            Some(3) => Error::YamaForbids(pid),
            _ => Error::Permission(pid),
        },
        _ => Error::Read { pid, cause },
    }
}

fn yama_scope() -> Option<u8> {
    fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").ok()?.trim().parse().ok()
}

/// How far a time namespace moves the monotonic clock of a process, in nanoseconds.
fn clock_offset(process: &str) -> i64 {
    let offsets = fs::read_to_string(format!("/proc/{process}/timens_offsets")).unwrap_or_default();
    let line = offsets.lines().find_map(|line| line.strip_prefix("monotonic"));
    let seconds = line.and_then(|line| line.split_whitespace().next()?.parse::<i64>().ok());
    seconds.unwrap_or(0).saturating_mul(NANOSECONDS)
}

#[cfg(target_os = "linux")]
mod system {
    use std::os::unix::fs::FileExt;

    use rustix::time::{ClockId, clock_gettime};

    pub fn read_at(file: &std::fs::File, offset: u64, buffer: &mut [u8]) -> std::io::Result<usize> {
        file.read_at(buffer, offset)
    }

    pub fn monotonic() -> i64 {
        let now = clock_gettime(ClockId::Monotonic);
        now.tv_sec * super::NANOSECONDS + now.tv_nsec
    }
}

/// Never called, because [`Process::open`] refuses these systems.
#[cfg(not(target_os = "linux"))]
mod system {
    pub fn read_at(_: &std::fs::File, _: u64, _: &mut [u8]) -> std::io::Result<usize> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    pub fn monotonic() -> i64 {
        0
    }
}
