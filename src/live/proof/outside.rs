//! What a goroutine waits for outside the process: the descriptor, path or child in its poll or system call.

use std::collections::BTreeMap;
use std::fs;

use foldhash::HashMap;

use super::descriptors::{Descriptors, child};
use super::parking::{argument, owner};
use super::{DumpedProcess, Goroutine};
use crate::live::error::Mismatch;
use crate::live::layout::Status;
use crate::live::memory::{Memory, without_controls};
use crate::live::process;
use crate::live::types::{Field, Types};
use crate::live::unwind::Frame;
use crate::model::live::proof::Outside;

/// The numbers, on amd64 and on arm64, of the calls that can block on the descriptor in their first argument.
const ON_DESCRIPTOR: [[u64; 2]; 22] = [
    [0, 63],    // read
    [1, 64],    // write
    [3, 57],    // close
    [5, 80],    // fstat
    [16, 29],   // ioctl
    [17, 67],   // pread64
    [18, 68],   // pwrite64
    [19, 65],   // readv
    [20, 66],   // writev
    [42, 203],  // connect
    [43, 202],  // accept
    [44, 206],  // sendto
    [45, 207],  // recvfrom
    [46, 211],  // sendmsg
    [47, 212],  // recvmsg
    [72, 25],   // fcntl
    [73, 32],   // flock
    [74, 82],   // fsync
    [75, 83],   // fdatasync
    [217, 61],  // getdents64
    [285, 47],  // fallocate
    [288, 242], // accept4
];
/// `openat` and `newfstatat`, which have a path in their second argument.
const ON_PATH: [[u64; 2]; 2] = [[257, 56], [262, 79]];
const WAIT4: [u64; 2] = [61, 260];
const WAITID: [u64; 2] = [247, 95];
/// What the second argument of `waitid` is.
const P_PID: u64 = 1;
const P_PIDFD: u64 = 3;
const PATH_MAX: usize = 4096;
/// The types of net/http that make requests over one connection, for HTTP/1 and HTTP/2.
const CONNECTIONS: [&str; 4] = [
    "net/http.(*persistConn).",
    "net/http.(*http2ClientConn).",
    "net/http/internal/http2.(*ClientConn).",
    "golang.org/x/net/http2.(*ClientConn).",
];

#[derive(Clone)]
enum Handle {
    Descriptor(u32),
    Path(String),
    /// A child's pid, or `None` for a wait for any child.
    Child(Option<u32>),
}

#[derive(Clone, Copy)]
struct SystemCall {
    is_arm64: bool,
    number: u64,
    first: u64,
    second: u64,
}

/// Of `runtime.pollDesc`, where a goroutine waits for a descriptor to become ready.
pub struct PollLayout {
    size: usize,
    descriptor: Field,
    /// The goroutine and the deadline, for reading and for writing.
    directions: [(Field, Field); 2],
}

impl PollLayout {
    pub fn read(types: &Types) -> Result<Self, Mismatch> {
        let poll = types.find("runtime.pollDesc", "fd")?;
        let directions = [(poll.field("rg")?, poll.field("rd")?), (poll.field("wg")?, poll.field("wd")?)];
        Ok(Self { size: poll.size, descriptor: poll.field("fd")?, directions })
    }

    /// The descriptor and the deadline, unless the goroutine whose record is at `g` no longer waits there.
    pub fn poll(&self, memory: &dyn Memory, address: u64, g: u64) -> Option<(u32, i64)> {
        let record = memory.bytes(address, self.size)?;
        let (_, deadline) = self.directions.iter().find(|(waiter, _)| waiter.of(&record) == g)?;
        Some((self.descriptor.of(&record) as u32, deadline.of(&record) as i64))
    }
}

/// The waits of one dump.
#[derive(Default)]
pub struct Outsiders {
    handles: Vec<(u64, Handle)>,
    /// The goroutines that wait for an answer, each with its HTTP connection, and what each connection reads from.
    requests: Vec<(u64, u64)>,
    connections: HashMap<u64, Handle>,
    /// The call of each thread by its stack pointer, read when first needed.
    threads: Option<BTreeMap<u64, SystemCall>>,
}

impl Outsiders {
    pub fn see(&mut self, process: &DumpedProcess, goroutine: &Goroutine, polled: Option<u32>) {
        let (sample, frames) = (goroutine.sample, goroutine.frames());
        let in_call = || self.system_call(process, goroutine)?.handle(process.memory);
        if let Some(handle) = polled.map(Handle::Descriptor).or_else(in_call) {
            self.connections
                .extend(connection(frames, &sample.stack, &["readLoop", "writeLoop"]).map(|it| (it, handle.clone())));
            self.handles.push((sample.g.id, handle));
        } else if !sample.waits.is_empty() {
            let selecting = frames.iter().position(|frame| !owner(frame).starts_with("runtime."));
            let request = selecting
                .and_then(|index| connection(&frames[index..=index], &sample.stack, &["roundTrip", "RoundTrip"]));
            self.requests.extend(request.map(|connection| (sample.g.id, connection)));
        }
    }

    pub fn resolve(&self, descriptors: &mut Descriptors) -> Vec<(Outside, u64)> {
        let requests = self.requests.iter().filter_map(|(id, request)| Some((id, self.connections.get(request)?)));
        let handles = self.handles.iter().map(|(id, handle)| (id, handle)).chain(requests);
        let describe = |(&id, handle): (_, &Handle)| {
            let outside = match handle {
                Handle::Descriptor(descriptor) => descriptors.describe(*descriptor)?,
                Handle::Path(path) => descriptors.describe_path(path),
                Handle::Child(pid) => child(*pid),
            };
            Some((outside, id))
        };
        handles.filter_map(describe).collect()
    }

    fn system_call(&mut self, process: &DumpedProcess, goroutine: &Goroutine) -> Option<SystemCall> {
        let (sample, frames) = (goroutine.sample, goroutine.frames());
        let is_call = |frame: &&Frame| matches!(owner(frame), "syscall.Syscall" | "syscall.Syscall6");
        let frame = frames.first().filter(|_| sample.g.status == Status::Syscall).filter(is_call)?;
        if let [Some(number), Some(first), Some(second)] = [0, 1, 2].map(|index| argument(frame, &sample.stack, index))
        {
            return Some(SystemCall { is_arm64: process.is_arm64(), number, first, second });
        }
        // Some versions of Go keep these arguments in no known slot, but the call is made on the goroutine's stack.
        let stack = process.layout.g.stack(&sample.record);
        let threads = self.threads.get_or_insert_with(|| calls_of_threads(process.pid));
        threads.range(stack.start..).next().filter(|(sp, _)| stack.contains(sp)).map(|(_, &call)| call)
    }
}

impl SystemCall {
    fn handle(self, memory: &dyn Memory) -> Option<Handle> {
        let Self { is_arm64, number, first, second } = self;
        let is = |numbers: &[u64; 2]| numbers[usize::from(is_arm64)] == number;
        let pid = |pid: u64| u32::try_from(pid as i32).ok().filter(|&pid| pid != 0);
        if ON_DESCRIPTOR.iter().any(is) {
            Some(Handle::Descriptor(first as u32))
        } else if ON_PATH.iter().any(is) {
            let path: Vec<u8> = memory.stream(second, PATH_MAX).take_while(|&byte| byte != 0).collect();
            Some(Handle::Path(without_controls(&path)))
        } else if is(&WAITID) {
            Some(match first {
                P_PIDFD => Handle::Descriptor(second as u32),
                _ => Handle::Child(pid(second).filter(|_| first == P_PID)),
            })
        } else {
            is(&WAIT4).then(|| Handle::Child(pid(first)))
        }
    }
}

/// A thread's `syscall` file holds the call's number, its six arguments, the stack pointer and the pc.
fn calls_of_threads(pid: u32) -> BTreeMap<u64, SystemCall> {
    let call = |thread: fs::DirEntry| {
        let line = fs::read_to_string(thread.path().join("syscall")).ok()?;
        let (number, rest) = line.split_once(' ')?;
        let words = rest.split_whitespace().map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok());
        let [first, second, _, _, _, _, sp, _] = words.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some((sp, SystemCall { is_arm64: cfg!(target_arch = "aarch64"), number: number.parse().ok()?, first, second }))
    };
    fs::read_dir(process::path(pid, "task")).into_iter().flatten().flatten().filter_map(call).collect()
}

/// The receiver of one of these methods of an HTTP connection.
fn connection(frames: &[Frame], stack: &[u8], methods: &[&str]) -> Option<u64> {
    let is_wanted = |frame: &&Frame| {
        let method = CONNECTIONS.iter().find_map(|prefix| owner(frame).strip_prefix(prefix));
        method.is_some_and(|method| methods.contains(&method))
    };
    frames.iter().find(is_wanted).and_then(|frame| argument(frame, stack, 0))
}
