//! Who holds each lock that has a waiter, from the unlocks that goroutines have deferred.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::closures::{self, Pointer};
use super::frames::{Deferred, StackFirst};
use super::parking::{Parking, Primitive};
use super::{DumpedProcess, Goroutine, Waiter};
use crate::live::memory::Memory;
use crate::live::unwind;
use crate::model::Wait;
use crate::model::live::proof::Holding;

const METHODS: [(&str, LockMethod); 6] = [
    ("sync.(*Mutex).Unlock", LockMethod::Unlock),
    ("sync.(*RWMutex).Unlock", LockMethod::Unlock),
    ("sync.(*RWMutex).RUnlock", LockMethod::ReadUnlock),
    ("sync.(*Mutex).Lock", LockMethod::Lock),
    ("sync.(*RWMutex).Lock", LockMethod::Lock),
    ("sync.(*RWMutex).RLock", LockMethod::Lock),
];
/// Where an RWMutex counts the readers that its writer still waits for. Whenever it has waiters, it has a writer.
const READERS_AWAITED: u64 = 20;

#[derive(Clone, Copy, PartialEq)]
enum LockMethod {
    Unlock,
    ReadUnlock,
    Lock,
}

/// The function that the compiler makes of `defer mu.Unlock()`.
struct Wrapper {
    method: LockMethod,
    lock: Pointer,
}

/// A goroutine with a deferred unlock of some lock.
struct DeferredUnlock {
    id: u64,
    is_reader: bool,
    /// The goroutine may have unlocked for a while, meaning to lock again before its deferred unlock runs.
    is_doubtful: bool,
    is_waiting_for_it: bool,
}

#[derive(Default)]
pub struct Holders {
    /// By the address of their code.
    wrappers: HashMap<u64, Option<Wrapper>>,
    /// By the address of the lock.
    claims: HashMap<u64, Vec<DeferredUnlock>>,
}

impl Holders {
    pub fn clear(&mut self) {
        self.claims.clear();
    }

    pub fn see(
        &mut self,
        process: &DumpedProcess,
        goroutine: &Goroutine,
        parking: Option<&Parking>,
        calls: &[Deferred],
    ) {
        let memory: &dyn Memory = &StackFirst(goroutine, process.memory);
        let (mut unlocks, mut let_go) = (Vec::new(), Vec::new());
        for &Deferred { frame_offset, closure, code } in calls {
            let Some(wrapper) = self.wrappers.entry(code).or_insert_with(|| Wrapper::read(process, code)) else {
                continue;
            };
            let Some(lock) = wrapper.lock.resolve(memory, closure) else { continue };
            match wrapper.method {
                LockMethod::Lock => let_go.push(lock),
                _ if let_go.contains(&lock) => {}
                method => unlocks.push((lock, method == LockMethod::ReadUnlock, frame_offset)),
            }
        }
        let is_in_cond =
            !unlocks.is_empty() && unwind::calls(goroutine.frames()).any(|(call, _)| call.name == "sync.(*Cond).Wait");
        let released = is_in_cond.then(|| lock_of_cond(process, parking)).flatten();
        for (lock, is_reader, frame_offset) in unlocks.into_iter().filter(|&(lock, ..)| Some(lock) != released) {
            let is_waiting_for_it = parking.is_some_and(|parking| parking.objects() == [lock]);
            let is_doubtful =
                (is_in_cond && released.is_none()) || (is_waiting_for_it && locks_in_frame(goroutine, frame_offset));
            let id = goroutine.sample.g.id;
            self.claims.entry(lock).or_default().push(DeferredUnlock { id, is_reader, is_doubtful, is_waiting_for_it });
        }
    }

    pub fn holdings(&self, memory: &dyn Memory, waiters: &[Waiter]) -> BTreeMap<u64, Holding> {
        let mut holdings = BTreeMap::new();
        for waiter in waiters {
            if let Parking::Sync(primitive @ (Primitive::Mutex | Primitive::RwMutex), lock) = waiter.parking {
                holdings.entry(lock).or_insert_with(|| self.holding(memory, primitive, lock));
            }
        }
        holdings
    }

    fn holding(&self, memory: &dyn Memory, primitive: Primitive, lock: u64) -> Holding {
        let awaited = (primitive == Primitive::RwMutex).then(|| memory.u32(lock.wrapping_add(READERS_AWAITED)));
        let readers = (awaited.flatten().unwrap_or(0) as i32).max(0) as u32;
        let all = self.claims.get(&lock).into_iter().flatten();
        let (mut firm, mut doubtful): (Vec<_>, Vec<_>) =
            all.filter(|claim| claim.is_reader == (readers > 0)).partition(|claim| !claim.is_doubtful);
        // With more deferred unlocks than the lock can have holders, some goroutines have unlocked for a while.
        // The likeliest are the ones that now wait for the lock.
        let most = readers.max(1) as usize;
        if firm.len() > most {
            firm.retain(|claim| !claim.is_waiting_for_it);
        }
        if firm.len() > most {
            doubtful.append(&mut firm);
        }
        let ids = |claims: Vec<&DeferredUnlock>| {
            let mut ids: Vec<_> = claims.iter().map(|claim| claim.id).collect();
            ids.dedup();
            ids
        };
        doubtful.retain(|claim| firm.is_empty() && !claim.is_waiting_for_it);
        Holding { holders: ids(firm), candidates: ids(doubtful), readers }
    }
}

impl Wrapper {
    fn read(process: &DumpedProcess, code: u64) -> Option<Self> {
        let function = |pc| process.sites.function(process.memory, pc);
        let wrapped = function(function(code)?.wrapped()?)?.name();
        let &(_, method) = METHODS.iter().find(|(name, _)| *name == wrapped)?;
        // Where the method is inlined, the call of its slow path has the lock.
        let mut calls = closures::calls(process, code).into_iter().filter(|call| call.function.contains("sync."));
        let call = calls.next()?;
        // `RLock` has no slow path of its own, and passes the readers' semaphore.
        let inside = if call.function.contains("Semacquire") { Wait::ReadLock.semaphore_offset() } else { 0 };
        Some(Self { method, lock: call.object?.plus(inside.wrapping_neg())? })
    }
}

/// The lock that a goroutine in `Cond.Wait` has let go of, if that is a lock of package sync.
fn lock_of_cond(process: &DumpedProcess, parking: Option<&Parking>) -> Option<u64> {
    let &Parking::Sync(primitive, address) = parking? else { return None };
    if primitive != Primitive::Cond {
        // The goroutine has been signalled, and is taking the lock back.
        return Some(address);
    }
    let [methods, lock] = process.memory.words(address)?;
    let [_, pointer_type] = process.memory.words(methods)?;
    process.sites.type_name(process.memory, pointer_type)?.starts_with("*sync.").then_some(lock)
}

/// Whether the very function that deferred the unlock is calling `Lock`, as it does after `Unlock` and a slow step.
fn locks_in_frame(goroutine: &Goroutine, offset: usize) -> bool {
    let is_program = |name: &str| !["runtime.", "sync.", "internal/sync."].iter().any(|it| name.starts_with(it));
    let caller = unwind::calls(goroutine.frames()).find(|(call, _)| is_program(&call.name));
    caller.is_some_and(|(call, frame)| frame.offset == offset && !call.is_inlined)
}
