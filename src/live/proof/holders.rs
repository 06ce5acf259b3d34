//! Who holds each lock that has a waiter, from the unlocks that goroutines have deferred.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::frames::{Deferred, StackFirst};
use super::parking::{Parking, Primitive};
use super::{Goroutine, Program, Waiter};
use crate::live::memory::{Memory, half_word};
use crate::live::unwind;
use crate::model::live::proof::Holding;

const METHODS: [(&str, LockMethod); 6] = [
    ("sync.(*Mutex).Unlock", LockMethod::Unlock),
    ("sync.(*RWMutex).Unlock", LockMethod::Unlock),
    ("sync.(*RWMutex).RUnlock", LockMethod::ReadUnlock),
    ("sync.(*Mutex).Lock", LockMethod::Lock),
    ("sync.(*RWMutex).Lock", LockMethod::Lock),
    ("sync.(*RWMutex).RLock", LockMethod::Lock),
];
/// A wrapper with an unlock inlined in it is about half as long.
const MAX_WRAPPER: usize = 256;
/// Where an RWMutex counts the readers that its writer still waits for. Whenever it has waiters, it has a writer.
const READERS_AWAITED: u64 = 20;

#[derive(Clone, Copy, PartialEq)]
enum LockMethod {
    Unlock,
    ReadUnlock,
    Lock,
}

/// The function that the compiler makes of `defer mu.Unlock()`. Its closure has the lock's address, unless the lock is
/// a global variable.
struct Wrapper {
    method: LockMethod,
    globals: Vec<u64>,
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

    pub fn see(&mut self, program: &Program, goroutine: &Goroutine, parking: Option<&Parking>, calls: &[Deferred]) {
        let memory: &dyn Memory = &StackFirst(goroutine, program.memory);
        let (mut unlocks, mut let_go) = (Vec::new(), Vec::new());
        for call in calls {
            let Some([code, captured]) = memory.words(call.closure) else { continue };
            let Some(wrapper) = self.wrappers.entry(code).or_insert_with(|| Wrapper::read(program, code)) else {
                continue;
            };
            for &lock in if wrapper.globals.is_empty() { std::slice::from_ref(&captured) } else { &wrapper.globals } {
                match wrapper.method {
                    LockMethod::Lock => let_go.push(lock),
                    _ if let_go.contains(&lock) => {}
                    method => unlocks.push((lock, method == LockMethod::ReadUnlock, call.frame_offset)),
                }
            }
        }
        let is_in_cond =
            !unlocks.is_empty() && unwind::calls(goroutine.frames()).any(|(call, _)| call.name == "sync.(*Cond).Wait");
        let released = is_in_cond.then(|| lock_of_cond(program, parking)).flatten();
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
    fn read(program: &Program, code: u64) -> Option<Self> {
        let function = |pc| program.sites.function(program.memory, pc);
        let wrapped = function(function(code)?.wrapped()?)?.name();
        let &(_, method) = METHODS.iter().find(|(name, _)| *name == wrapped)?;
        let bytes: Vec<u8> = program.memory.stream(code, MAX_WRAPPER).collect();
        let is_within = |offset: usize| function(code.wrapping_add(offset as u64)).is_some_and(|it| it.entry == code);
        let taken =
            if program.is_arm64() { addresses_on_arm64(code, &bytes) } else { addresses_on_amd64(code, &bytes) };
        Some(Self { method, globals: taken.into_iter().filter(|it| is_within(it.0)).map(|it| it.1).collect() })
    }
}

/// Each `LEAQ global(SB), AX`, which passes a receiver, by its offset.
pub fn addresses_on_amd64(code: u64, bytes: &[u8]) -> Vec<(usize, u64)> {
    const LEA: [u8; 3] = [0x48, 0x8d, 0x05];
    const LENGTH: usize = 7;
    let found = bytes.windows(LENGTH).enumerate().filter(|(_, instruction)| instruction.starts_with(&LEA));
    let target =
        |offset, distance: u32| code.wrapping_add((offset + LENGTH) as u64).wrapping_add(distance as i32 as u64);
    found.map(|(offset, instruction)| (offset, target(offset, half_word(instruction, LEA.len())))).collect()
}

/// Each `ADRP page, R0` with the `ADD` that follows it, by its offset.
pub fn addresses_on_arm64(code: u64, bytes: &[u8]) -> Vec<(usize, u64)> {
    let pair = |offset| {
        let (adrp, add) = (half_word(bytes, offset), half_word(bytes, offset + 4));
        let is_pair = adrp & 0x9f00_0000 == 0x9000_0000 && add & 0xffc0_001f == 0x9100_0000;
        let pages = (((adrp >> 5 << 2 | adrp >> 29 & 3) << 11) as i32 >> 11) as u64;
        let page = (code.wrapping_add(offset as u64) >> 12).wrapping_add(pages) << 12;
        is_pair.then_some((offset, page | u64::from(add >> 10 & 0xfff)))
    };
    (0..bytes.len()).step_by(4).filter_map(pair).collect()
}

/// The lock that a goroutine in `Cond.Wait` has let go of, if that is a lock of package sync.
fn lock_of_cond(program: &Program, parking: Option<&Parking>) -> Option<u64> {
    let &Parking::Sync(primitive, address) = parking? else { return None };
    if primitive != Primitive::Cond {
        // The goroutine has been signalled, and is taking the lock back.
        return Some(address);
    }
    let [methods, lock] = program.memory.words(address)?;
    let [_, pointer_type] = program.memory.words(methods)?;
    program.sites.type_name(program.memory, pointer_type)?.starts_with("*sync.").then_some(lock)
}

/// Whether the very function that deferred the unlock is calling `Lock`, as it does after `Unlock` and a slow step.
fn locks_in_frame(goroutine: &Goroutine, offset: usize) -> bool {
    let is_program = |name: &str| !["runtime.", "sync.", "internal/sync."].iter().any(|it| name.starts_with(it));
    let caller = unwind::calls(goroutine.frames()).find(|(call, _)| is_program(&call.name));
    caller.is_some_and(|(call, frame)| frame.offset == offset && !call.is_inlined)
}
