//! Tells what a goroutine waits for, from its header's state and from its frames.

use std::sync::Arc;

use crate::model::{Frame, Wait};
use crate::words::Vocabulary;

/// No state that Go prints is longer.
const LONGEST_STATE: usize = 48;
/// The words of all the states that Go prints.
static STATE_WORDS: Vocabulary = Vocabulary::new(
    "active assist blocked call callback cases cgo chan cleanup collection cond copystack coroutine caches cycle dead debug \
    dumping durable finalizer flush flushing for force garbage gc gomaxprocs goroutine heap idle io leaked lock mark marking \
    mutex nil no page panicwait preempted proc reader receive rlock run runnable running rwmutex scan scavenge select \
    semacquire send sleep status stopping strong sweep sync synctest syscall termination the timer to trace updater wait \
    waitgroup waiting weak worker world write",
);

/// The part of a header's state that is Go's own. A crash is printed a few words at a time, so a line of the log, which
/// is private, can land in the middle of it.
pub fn own_state(state: &str) -> &str {
    let is_own = |part: &&str| {
        part.split([' ', '.', '(', ')']).all(|word| word.is_empty() || STATE_WORDS.contains(word))
            && (part.len() == state.len() || from_state(part) != Wait::Unknown)
    };
    let lengths = (0..=state.len().min(LONGEST_STATE)).rev();
    let parts = lengths.flat_map(|length| [state.get(..length), state.get(state.len() - length..)]);
    parts.flatten().find(is_own).unwrap_or(Wait::Unknown.name())
}

/// Joins what the scheduler says (in a header, in PCs or in runtime frames) with what the visible
/// frames say. The frames are more exact: one state covers several kinds of lock.
pub fn resolve(scheduler: Wait, frames: Option<Wait>) -> Wait {
    match (scheduler, frames) {
        (Wait::Running, _) | (_, None) => scheduler,
        (Wait::Syscall, Some(named)) if named != Wait::Write => scheduler,
        (_, Some(named)) => named,
    }
}

/// Like [`resolve`] for a record with a header. A program's own semaphore shows the frame that asks for it, so a
/// `semacquire` with no such frame is the runtime's, which a running goroutine takes to start a collection.
pub fn of_record(state: &str, scheduler: Wait, frames: &[Arc<Frame>], named: Option<Wait>) -> Wait {
    let is_runtimes = || frames.first().is_some_and(|top| !top.function.contains("Semacquire"));
    match resolve(scheduler, named) {
        Wait::Unknown if state == "semacquire" && is_runtimes() => Wait::Running,
        wait => wait,
    }
}

/// Like [`resolve`] for a goroutine of a profile that is not parked, where nothing but the frames
/// tells a system call from running.
pub fn unparked(frames: Option<Wait>) -> Wait {
    frames.filter(|wait| matches!(wait, Wait::Syscall | Wait::Write)).unwrap_or(Wait::Running)
}

/// What the scheduler's frames say, in the forms that print them. `name` gives the function at a depth.
pub fn from_runtime_frames<'a>(name: impl Fn(usize) -> &'a str) -> Wait {
    let operation = operation_depth(&name);
    match (name(0), name(operation), name(operation + 1)) {
        ("runtime.gopark", "runtime.selectgo", _) => Wait::Select,
        ("runtime.gopark", "runtime.block", _) => Wait::Forever,
        ("runtime.gopark", "runtime.chansend", _) => Wait::Send,
        ("runtime.gopark", "runtime.chanrecv", "runtime.chanrecv2") => Wait::Range,
        ("runtime.gopark", "runtime.chanrecv", _) => Wait::Receive,
        ("runtime.gopark", "runtime.semacquire1", "runtime.semacquire") => Wait::Running,
        // A coroutine is parked without `gopark`, both before its first turn and between turns.
        ("runtime.gopark" | "runtime.coroswitch" | "runtime.corostart", ..) => Wait::Unknown,
        (unnamed, ..) if unnamed.is_empty() || unnamed.starts_with("0x") => Wait::Unknown,
        _ => Wait::Running,
    }
}

/// The depth of the function that asked to be parked.
pub fn operation_depth<'a>(name: impl Fn(usize) -> &'a str) -> usize {
    (1..4).find(|&depth| name(depth) != "runtime.goparkunlock").unwrap_or(1)
}

/// Whether the innermost frame that debug=1 prints is one in which `iter.Pull` parks a goroutine.
pub fn is_coroutine_switch(top: &Frame) -> bool {
    let symbol = top.symbol();
    (symbol.is_closure && top.file.ends_with("iter/iter.go")) || symbol.short == "runtime.corostart"
}

pub fn from_state(state: &str) -> Wait {
    let is_nil = state.contains("(nil chan)");
    match state.split(" (").next().unwrap_or(state) {
        "running" | "runnable" | "preempted" | "copystack" => Wait::Running,
        // A goroutine that allocates a lot is often caught doing the collector's work.
        "GC assist marking" | "GC assist wait" | "GC mark termination" | "GC weak to strong wait" => Wait::Running,
        "garbage collection" | "wait for GC cycle" | "flushing proc caches" | "stopping the world" => Wait::Running,
        "syscall" => Wait::Syscall,
        "IO wait" => Wait::Read,
        "sleep" => Wait::Sleep,
        "select" if state.contains("(no cases)") => Wait::Forever,
        "select" => Wait::Select,
        "chan send" if is_nil => Wait::NilSend,
        "chan send" => Wait::Send,
        "chan receive" if is_nil => Wait::NilReceive,
        "chan receive" => Wait::Receive,
        "sync.Mutex.Lock" => Wait::Mutex,
        "sync.RWMutex.Lock" => Wait::WriteLock,
        "sync.RWMutex.RLock" => Wait::ReadLock,
        "sync.WaitGroup.Wait" => Wait::WaitGroup,
        "sync.Cond.Wait" => Wait::Cond,
        _ => Wait::Unknown,
    }
}

pub fn from_frames(frames: &[Arc<Frame>]) -> Option<Wait> {
    let top = frames.first()?.symbol();
    if top.name.starts_with("_Cfunc_") || top.name.starts_with("_C2func_") {
        return Some(Wait::Syscall);
    }
    let mut wait = None;
    for frame in frames.iter().take_while(|frame| frame.is_standard).take(8) {
        let symbol = frame.symbol();
        wait = Some(match (wait, symbol.short) {
            (None, "time.Sleep") => return Some(Wait::Sleep),
            (None, "sync.(*Cond).Wait") => return Some(Wait::Cond),
            (None, "sync.(*WaitGroup).Wait") => return Some(Wait::WaitGroup),
            (None, "sync.(*RWMutex).RLock") => return Some(Wait::ReadLock),
            (None | Some(Wait::Mutex), "sync.(*RWMutex).Lock") => return Some(Wait::WriteLock),
            (None | Some(Wait::Mutex), "sync.(*Mutex).Lock" | "sync.(*Mutex).lockSlow") => Wait::Mutex,
            (Some(Wait::Mutex), "sync.(*Once).doSlow" | "sync.(*Once).Do") => return Some(Wait::Once),
            (Some(Wait::Mutex), _) => break,
            (None, "poll.(*fdMutex).rwlock" | "net.(*fdMutex).rwlock") => Wait::FileLock,
            // Goroutines that read or accept from one socket take turns, and all are waiting for its next data.
            (Some(Wait::FileLock), "poll.(*FD).readLock" | "net.(*netFD).readLock") => return Some(Wait::Read),
            (Some(Wait::FileLock), _) => break,
            (None, "poll.runtime_pollWait" | "net.runtime_pollWait") => Wait::Read,
            (None, "signal.signal_recv") => return Some(Wait::Syscall),
            (None, _) if symbol.package == "syscall" || symbol.package.contains("/sys/") => Wait::Syscall,
            (None, _) if symbol.name.starts_with("runtime_") => continue,
            (None, _) => break,
            // A connect waits until the socket can be written, but it is no write.
            (Some(_), "net.(*netFD).connect") => return Some(Wait::Read),
            (Some(_), "poll.(*pollDesc).waitWrite" | "net.(*pollDesc).waitWrite") => Wait::Write,
            (Some(_), "poll.(*FD).Write" | "poll.(*FD).Writev" | "syscall.Write" | "syscall.write") => Wait::Write,
            (Some(found), _) => found,
        });
    }
    wait
}
