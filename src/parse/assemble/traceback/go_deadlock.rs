//! The reports of `github.com/sasha-s/go-deadlock`, which names the holders of a lock.
//!
//! | Report | Holds |
//! |---|---|
//! | A timeout | Where each holder took the lock, the waiter, and then the holders' tracebacks |
//! | Recursive locking | The goroutine, and where it took the lock before |
//! | Inconsistent locking | Four stacks with no ids: each of two locks as it was taken, in both orders |
//!
//! Each ends with the holders of other locks, and a timeout can add a whole dump.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;

use super::dump::Dump;
use super::record::GoroutineRecord;
use crate::limits;
use crate::model::{
    Ending, Extent, Form, Goroutine, Group, GroupsBuilder, HeldLock, Snapshot, Stack, Symbol, Tool, Wait,
};
use crate::parse::assemble::{Assembly, Position};
use crate::parse::grammar::go_deadlock::{LockCall, LockLine};
use crate::parse::lexicon::{Lexicon, RawFrame};

pub struct LockReport {
    /// The goroutines that the report shows as the runtime prints them.
    dump: Dump,
    expected: Expected,
    stacks: Vec<LockStack>,
    /// From the line that says that the next stack is the waiter's.
    waited: Option<Duration>,
    has_waiter: bool,
}

/// Which tracebacks belong to the report.
enum Expected {
    None,
    Holder(u64),
    /// Every traceback of a whole dump. The ids are of the goroutines read so far.
    All(HashSet<u64>),
}

/// A stack at a call that takes a lock.
#[derive(Default)]
struct LockStack {
    /// The goroutine's id and the lock's address.
    locker: Option<(u64, u64)>,
    /// Present for the one goroutine that waits. The others hold their locks.
    waited: Option<Duration>,
    is_recursive: bool,
    is_read_lock: bool,
    frames: Vec<RawFrame>,
}

impl LockReport {
    pub fn new(position: Position) -> LockReport {
        let dump = Dump::at(position);
        LockReport { dump, expected: Expected::None, stacks: Vec::new(), waited: None, has_waiter: false }
    }

    /// A report has one waiter, so another one shows that the next report has lost its first lines.
    pub fn ends_before(&self, line: LockLine) -> bool {
        match line {
            LockLine::Opening => true,
            LockLine::Waiting(_) | LockLine::Locker { is_recursive: true, .. } => self.has_waiter,
            _ => false,
        }
    }

    pub fn push(&mut self, line: LockLine) {
        match line {
            LockLine::Opening => {}
            LockLine::Waiting(waited) => self.waited = Some(waited),
            LockLine::Locker { id, lock, is_recursive } => {
                let waited = self.waited.take().or(is_recursive.then_some(Duration::ZERO));
                self.has_waiter |= waited.is_some();
                self.stacks.push(LockStack { locker: Some((id, lock)), waited, is_recursive, ..LockStack::default() });
            }
            LockLine::DoingNow(id) => self.expected = Expected::Holder(id),
            LockLine::AllGoroutines => self.expected = Expected::All(HashSet::default()),
        }
    }

    pub fn add_frame(&mut self, frame: RawFrame, call: LockCall) {
        if call.is_innermost && self.stacks.last().is_none_or(|stack| !stack.frames.is_empty()) {
            self.stacks.push(LockStack::default());
        }
        let Some(stack) = self.stacks.last_mut() else { return };
        stack.is_read_lock |= call.is_read_lock && stack.frames.is_empty();
        // An inlined call makes the library print its caller twice.
        if stack.frames.last().is_none_or(|last| last.0 != frame.0) && stack.frames.len() < limits::FRAMES_PER_STACK {
            stack.frames.push(frame);
        }
    }

    /// Gives back a traceback that is no part of the report.
    pub fn take(&mut self, record: GoroutineRecord, lexicon: &Lexicon) -> Option<GoroutineRecord> {
        let id = record.goroutine.id;
        let is_expected = match &mut self.expected {
            Expected::None => false,
            Expected::Holder(holder) => id == *holder,
            // Only the goroutine that prints the dump runs, and it comes first.
            Expected::All(ids) => (ids.is_empty() || !record.is_running(lexicon)) && id > 0 && ids.insert(id),
        };
        if !is_expected || matches!(self.expected, Expected::Holder(_)) {
            self.expected = Expected::None;
        }
        if !is_expected {
            return Some(record);
        }
        self.dump.has_opening |= matches!(self.expected, Expected::All(_));
        if !self.dump.has(id) {
            self.dump.add(record, lexicon);
        }
        None
    }

    pub fn close(self, assembly: &mut Assembly) {
        let position = self.dump.start.position;
        let snapshot = match self.stacks.as_slice() {
            [_, earlier, _, latest, ..] if earlier.locker.is_none() && latest.locker.is_none() => {
                let groups = [latest, earlier].map(|stack| {
                    // Neither is known to have waited, and the earlier one has long gone on.
                    let mut group = Group::counted(stack.stack(assembly.lexicon), Wait::Running, 1);
                    group.state = Some("taking the second lock".to_owned().into());
                    group
                });
                let ending = Some(Ending::Crash("go-deadlock saw two locks taken in both orders".to_owned()));
                Snapshot { form: Form::Counted, ending, ..Snapshot::excerpt(Tool::GoDeadlock, groups.into()) }
            }
            _ => self.into_waits(assembly.lexicon),
        };
        if !snapshot.groups.is_empty() {
            assembly.found.add(position, snapshot);
        }
    }

    fn into_waits(self, lexicon: &mut Lexicon) -> Snapshot {
        let extent = if self.dump.has_opening { self.dump.extent() } else { Extent::Excerpt };
        let mut builder = self.dump.into_builder();
        let (listed_groups, mut held_locks) = (builder.groups.len(), Vec::new());
        for (index, stack) in self.stacks.iter().enumerate() {
            let Some((id, lock)) = stack.locker else { continue };
            let taking = match stack.waited {
                None => Some(stack),
                Some(_) => self.stacks.get(index + 1).filter(|_| stack.is_recursive),
            };
            if let Some(taking) = taking {
                let taken_at = taking.stack(lexicon).frames.first().cloned();
                held_locks.push(HeldLock { lock, holder: id, taken_at });
            }
            if let Some(waited) = stack.waited {
                stack.add_waiter(
                    Goroutine { id, operand: lock, ..Goroutine::default() },
                    waited,
                    &mut builder,
                    lexicon,
                );
            }
        }
        let added_groups = builder.groups.len() - listed_groups;
        let mut groups = builder.finish();
        // The waiters that only the report shows come first, from the latest back.
        groups.rotate_right(added_groups);
        groups[..added_groups].reverse();
        Snapshot { extent, held_locks, ..Snapshot::excerpt(Tool::GoDeadlock, groups) }
    }
}

impl LockStack {
    fn stack(&self, lexicon: &mut Lexicon) -> Arc<Stack> {
        let mut frames = self.frames.clone();
        frames.retain(|frame| !lexicon.function(frame.0).name.starts_with("go-deadlock."));
        frames.iter_mut().for_each(|frame| frame.0 = with_standard_path(*frame, lexicon));
        let stack = lexicon.add_stack(&frames, None);
        lexicon.stack(stack).stack.clone()
    }

    /// A whole dump shows the waiter already, but may not show its lock.
    fn add_waiter(&self, waiter: Goroutine, waited: Duration, builder: &mut GroupsBuilder, lexicon: &mut Lexicon) {
        let minutes = u32::try_from(waited.as_secs() / 60).unwrap_or(u32::MAX);
        match builder.find(waiter.id) {
            Some(listed) => (listed.operand, listed.minutes) = (waiter.operand, listed.minutes.max(minutes)),
            None if self.frames.is_empty() => {}
            None => {
                let wait = if self.is_read_lock { Wait::ReadLock } else { Wait::Mutex };
                let group = builder.add_group(Group::new(self.stack(lexicon), wait));
                builder.add(group, Goroutine { minutes, ..waiter }, &[]);
            }
        }
    }
}

/// The library prints `http.(*conn).serve`, which only the file's folder shows to be of `net/http`.
fn with_standard_path((function, place): RawFrame, lexicon: &mut Lexicon) -> u32 {
    let name = &lexicon.function(function).name;
    let full_name = lexicon.file(place).rsplit_once("/src/").and_then(|(_, path)| {
        let (outer, package) = path.rsplit_once('/')?.0.rsplit_once('/')?;
        Some(format!("{outer}/{name}"))
            .filter(|full| Symbol::new(name).package == package && Symbol::new(full).is_standard())
    });
    full_name.map_or(function, |name| lexicon.add_function(name.as_bytes()))
}
