//! A process as Linux shows it under /proc.

use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, ErrorKind};
use std::path::Path;

use fnv::FnvHasher;

use super::error::Error;
use super::memory::{Memory, WORD, printable, word};
use crate::model::live::activity::Identity;

/// The key of the program's entry point in the auxiliary vector.
const AT_ENTRY: u64 = 9;
/// The key of the address of 16 bytes that Linux draws anew for each `exec`.
const AT_RANDOM: u64 = 25;
const NANOSECONDS: i64 = 1_000_000_000;

/// Fields of `stat`, numbered as in proc(5).
#[derive(Clone, Copy)]
pub enum Stat {
    UserTime = 14,
    SystemTime = 15,
    Threads = 20,
    StartTime = 22,
}

pub struct Process {
    pub pid: u32,
    pub name: String,
    /// The binary that it runs, even if that is in a container or has been deleted.
    pub executable: File,
    /// Where the binary's entry point was loaded.
    pub entry: u64,
    random_bytes: u64,
    /// How far its monotonic clock is ahead of ours, in nanoseconds.
    clock_shift: i64,
    /// Open for reading only. It stays tied to this program: after an exit or exec it reads nothing.
    memory: File,
}

impl Process {
    pub fn open(pid: u32) -> Result<Self, Error> {
        if !cfg!(all(target_os = "linux", target_pointer_width = "64")) {
            return Err(Error::System);
        }
        let status = read_text(path(pid, "status")).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Error::NoProcess(pid),
            _ => refusal(pid, cause),
        })?;
        let field = |key| value_after(&status, key).unwrap_or("");
        if let Some(process) = field("Tgid:").parse().ok().filter(|&process| process != pid) {
            return Err(Error::Thread { thread: pid, process });
        }
        if field("State:").starts_with(['Z', 'X']) {
            return Err(Error::Ended(pid));
        }
        let name = printable(field("Name:").as_bytes());
        let executable = File::open(path(pid, "exe")).map_err(|cause| match cause.kind() {
            // A thread of the kernel has no binary.
            ErrorKind::NotFound => Error::NotGo { pid, name: name.clone() },
            _ => refusal(pid, cause),
        })?;
        let memory = File::open(path(pid, "mem")).map_err(|cause| refusal(pid, cause))?;
        let vector = fs::read(path(pid, "auxv")).map_err(|cause| refusal(pid, cause))?;
        let auxiliary =
            |key| vector.chunks(2 * WORD).find(|pair| word(pair, 0) == key).map_or(0, |pair| word(pair, WORD));
        let clock_shift = clock_offset(&pid.to_string()).saturating_sub(clock_offset("self"));
        Ok(Self {
            pid,
            name,
            executable,
            entry: auxiliary(AT_ENTRY),
            random_bytes: auxiliary(AT_RANDOM),
            clock_shift,
            memory,
        })
    }

    /// Go overwrites the `AT_RANDOM` bytes as it starts, so call this only once the runtime is up. The bytes also seed
    /// C's stack guards, so only half of the hash is given out.
    pub fn identity(&self) -> Identity {
        let mut hasher = FnvHasher::default();
        hasher.write(&<dyn Memory>::bytes(self, self.random_bytes, 16).unwrap_or_default());
        hasher.write(&fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default());
        hasher.write_u64(self.stat(Stat::StartTime).unwrap_or(0));
        Identity { pid: self.pid, run: hasher.finish() >> u32::BITS }
    }

    pub fn path(&self, file: &str) -> String {
        path(self.pid, file)
    }

    /// Empty if the file cannot be read.
    pub fn text(&self, file: &str) -> String {
        read_text(self.path(file)).unwrap_or_default()
    }

    pub fn stat(&self, field: Stat) -> Option<u64> {
        // The second field is the name, in brackets, and may hold anything.
        self.text("stat").rsplit_once(')')?.1.split_whitespace().nth(field as usize - 3)?.parse().ok()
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
        system::monotonic().saturating_add(self.clock_shift)
    }
}

impl Memory for Process {
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        system::read_at(&self.memory, address, buffer).unwrap_or(0)
    }
}

/// Names of threads and files need not be UTF-8.
pub fn read_text(path: impl AsRef<Path>) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())
}

/// The rest of the first line that starts with `key`.
pub fn value_after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    Some(text.lines().find_map(|line| line.strip_prefix(key))?.trim())
}

pub fn path(pid: u32, file: &str) -> String {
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
    let line = value_after(&offsets, "monotonic");
    let seconds = line.and_then(|line| line.split_whitespace().next()?.parse::<i64>().ok());
    seconds.unwrap_or(0).saturating_mul(NANOSECONDS)
}

#[cfg(target_os = "linux")]
pub mod system {
    use std::os::unix::fs::FileExt;

    use rustix::time::{ClockId, clock_gettime};

    pub fn read_at(file: &std::fs::File, offset: u64, buffer: &mut [u8]) -> std::io::Result<usize> {
        file.read_at(buffer, offset)
    }

    pub fn monotonic() -> i64 {
        let now = clock_gettime(ClockId::Monotonic);
        now.tv_sec * super::NANOSECONDS + now.tv_nsec
    }

    pub fn thread_cpu_time() -> std::time::Duration {
        clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
    }

    pub fn ticks_per_second() -> u64 {
        rustix::param::clock_ticks_per_second()
    }
}

/// Never called, because [`Process::open`] refuses these systems.
#[cfg(not(target_os = "linux"))]
pub mod system {
    pub fn read_at(_: &std::fs::File, _: u64, _: &mut [u8]) -> std::io::Result<usize> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    pub fn monotonic() -> i64 {
        0
    }

    pub fn thread_cpu_time() -> std::time::Duration {
        std::time::Duration::ZERO
    }

    pub fn ticks_per_second() -> u64 {
        1
    }
}
