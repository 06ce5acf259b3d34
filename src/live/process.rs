//! A process as Linux shows it under /proc.

use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, ErrorKind};
use std::path::Path;

use fnv::FnvHasher;

use super::error::Error;
use super::memory::{Memory, WORD, without_controls, word};
use crate::model::live::activity::Identity;

/// The key of the program's entry point in the auxiliary vector.
const AT_ENTRY: u64 = 9;
/// The key of the address of 16 bytes that Linux draws anew for each `exec`.
const AT_RANDOM: u64 = 25;
const RANDOM_LENGTH: usize = 16;
/// For a shorter read, the extra system call of a read in bulk costs more than it saves.
const MIN_BULK_BYTES: usize = 16 << 10;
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
    /// `process_vm_readv` finds this process by its id. A sandbox may forbid the call, and the id means another
    /// process or none if /proc is that of another namespace.
    allows_bulk: bool,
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
        let name = without_controls(field("Name:").as_bytes());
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
        let (entry, random_bytes) = (auxiliary(AT_ENTRY), auxiliary(AT_RANDOM));
        let (mut by_file, mut by_id) = ([0; RANDOM_LENGTH], [0; RANDOM_LENGTH]);
        let allows_bulk = system::read_at(&memory, random_bytes, &mut by_file).is_ok()
            && system::read_spans(pid, &[(random_bytes, RANDOM_LENGTH)], &mut by_id)
            && by_file == by_id;
        Ok(Self { pid, name, executable, entry, random_bytes, clock_shift, memory, allows_bulk })
    }

    /// Go overwrites the `AT_RANDOM` bytes as it starts, so call this only once the runtime is up. The bytes also seed
    /// C's stack guards, so only half of the hash is given out.
    pub fn identity(&self) -> Identity {
        let mut hasher = FnvHasher::default();
        hasher.write(&<dyn Memory>::bytes(self, self.random_bytes, RANDOM_LENGTH).unwrap_or_default());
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
        if self.is_present() {
            return Ok(());
        }
        match fs::read_link(path(self.pid, "exe")) {
            Ok(_) => Err(Error::Replaced(self.pid)),
            Err(_) => Err(Error::Ended(self.pid)),
        }
    }

    fn is_present(&self) -> bool {
        // Memory that is gone reads as the end of the file, and a bad address as an error.
        !matches!(system::read_at(&self.memory, self.entry, &mut [0]), Ok(0))
    }

    /// What the runtime's `nanotime` would return in the process.
    pub fn nanotime(&self) -> i64 {
        system::monotonic().saturating_add(self.clock_shift)
    }
}

impl Memory for Process {
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        match self.read_in_bulk(&[(address, buffer.len())], buffer) {
            true => buffer.len(),
            false => system::read_at(&self.memory, address, buffer).unwrap_or(0),
        }
    }

    /// More than twice as fast as the file, which Linux copies twice and a page at a time. The id may have passed to
    /// another program, so the bytes count only if this one is still there afterwards.
    fn read_in_bulk(&self, spans: &[(u64, usize)], buffer: &mut [u8]) -> bool {
        self.allows_bulk
            && buffer.len() >= MIN_BULK_BYTES
            && system::read_spans(self.pid, spans, buffer)
            && self.is_present()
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
    use std::io::IoSliceMut;
    use std::os::unix::fs::FileExt;

    use nix::sys::uio::{RemoteIoVec, process_vm_readv};
    use nix::unistd::Pid;
    use rustix::time::{ClockId, clock_gettime};

    /// Linux's `IOV_MAX`.
    const SPANS_IN_CALL: usize = 1024;

    pub fn read_at(file: &std::fs::File, offset: u64, buffer: &mut [u8]) -> std::io::Result<usize> {
        file.read_at(buffer, offset)
    }

    /// Returns whether every span was read whole.
    pub fn read_spans(pid: u32, spans: &[(u64, usize)], mut buffer: &mut [u8]) -> bool {
        spans.chunks(SPANS_IN_CALL).all(|spans| {
            let remote: Vec<_> = spans.iter().map(|&(base, len)| RemoteIoVec { base: base as usize, len }).collect();
            let length = spans.iter().map(|(_, length)| length).sum();
            let Some(part) = buffer.split_off_mut(..length) else { return false };
            process_vm_readv(Pid::from_raw(pid as i32), &mut [IoSliceMut::new(part)], &remote) == Ok(length)
        })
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

    pub fn read_spans(_: u32, _: &[(u64, usize)], _: &mut [u8]) -> bool {
        false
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn pieces_are_the_same_with_and_without_reads_in_bulk() {
        const STRIDE: usize = 4096;
        const LENGTH: usize = 100;
        let bytes: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(2000 * STRIDE).collect();
        let wanted: Vec<&[u8]> = bytes.chunks(STRIDE).map(|chunk| &chunk[..LENGTH]).collect();
        let spans = || wanted.iter().map(|piece| (piece.as_ptr().addr() as u64, LENGTH));
        let mut process = Process::open(std::process::id()).unwrap();
        for allows_bulk in [process.allows_bulk, false] {
            process.allows_bulk = allows_bulk;
            for unmapped in [None, Some((1, LENGTH))] {
                let copies = <dyn Memory>::gather(&process, spans().chain(unmapped));
                assert!(wanted.iter().enumerate().all(|(index, piece)| copies.get(index) == Some(piece)));
                assert_eq!(copies.get(wanted.len()), None);
            }
        }
    }
}
