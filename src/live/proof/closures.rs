//! What the code of a deferred call will call, and on which object.
//!
//! The code is followed from top to bottom with no regard for branches. That suits deferred calls, which are short,
//! though the object of a call in an `else` may be unknown.

use foldhash::HashMap;

use super::DumpedProcess;
use super::instructions::{self, FIRST_ARGUMENT, Instruction, Place, Source};
use crate::live::memory::Memory;

/// A longer function is read only this far.
const MAX_CODE: usize = 1024;
/// `defer s.stop()` is a wrapper that calls a method, and the method may call one more helper.
const MAX_CALL_DEPTH: usize = 2;
/// The object of a call is at most a field of a field of a captured variable.
const MAX_LOADS: usize = 4;
/// Bounds the functions that are read for one closure.
const MAX_CALLS: usize = 64;

/// A way to work out an address: start at the closure or at zero, and add each offset, with a load between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    starts_at_closure: bool,
    offsets: Vec<u64>,
}

pub struct Call {
    pub function: String,
    /// The first argument, which is a method's receiver.
    pub object: Option<Pointer>,
    /// The second argument is the number -1.
    pub passes_minus_one: bool,
}

type Places = HashMap<Place, Pointer>;

/// The calls that the closure code at `code` makes, directly or through the program's own small functions.
pub fn calls(process: &DumpedProcess, code: u64) -> Vec<Call> {
    let closure = Pointer { starts_at_closure: true, offsets: vec![0] };
    let places = Places::from_iter([(instructions::closure_register(process.sites.architecture()), closure)]);
    let mut calls = Vec::new();
    follow(process, code, places, MAX_CALL_DEPTH, &mut calls);
    calls
}

fn follow(process: &DumpedProcess, entry: u64, mut places: Places, depth: usize, calls: &mut Vec<Call>) {
    let function_at = |pc| process.sites.function(process.memory, pc).filter(|function| function.entry == pc);
    let Some(size) = function_at(entry).map(|function| function.size) else { return };
    let code: Vec<u8> = process.memory.stream(entry, MAX_CODE.min(size as usize)).collect();
    for instruction in instructions::decode(process.sites.architecture(), entry, &code) {
        match instruction {
            Instruction::Move(to, from) => match value(&places, from) {
                Some(pointer) => _ = places.insert(to, pointer),
                None => _ = places.remove(&to),
            },
            Instruction::Call(target) if calls.len() < MAX_CALLS => {
                let Some(function) = function_at(target).map(|function| function.name()) else { continue };
                // The collector's write barrier keeps the registers. After any other call only the stack is as it was.
                if function.starts_with("runtime.gcWriteBarrier") {
                    continue;
                }
                let arguments: Places = places.extract_if(|place, _| matches!(place, Place::Register(_))).collect();
                let object = arguments.get(&FIRST_ARGUMENT).cloned();
                let is_go_itself = ["runtime.", "sync.", "internal/"].iter().any(|it| function.starts_with(it));
                let second = arguments.get(&instructions::second_argument(process.sites.architecture()));
                let passes_minus_one = second == value(&places, Source::Constant(u64::MAX)).as_ref();
                calls.push(Call { function, object, passes_minus_one });
                if depth > 0 && !is_go_itself {
                    follow(process, target, arguments, depth - 1, calls);
                }
            }
            Instruction::Call(_) => return,
        }
    }
}

fn value(places: &Places, source: Source) -> Option<Pointer> {
    let global = |address| Pointer { starts_at_closure: false, offsets: vec![address] };
    match source {
        Source::Sum(place, offset) => places.get(&place)?.plus(offset),
        Source::Field(place, offset) => places.get(&place)?.plus(offset)?.loaded(),
        Source::Constant(address) => Some(global(address)),
        Source::Global(address) => global(address).loaded(),
        Source::Unknown => None,
    }
}

impl Pointer {
    pub fn plus(&self, offset: u64) -> Option<Self> {
        let mut sum = self.clone();
        *sum.offsets.last_mut()? = self.offsets.last()?.wrapping_add(offset);
        Some(sum)
    }

    fn loaded(mut self) -> Option<Self> {
        self.offsets.push(0);
        (self.offsets.len() <= MAX_LOADS + 1).then_some(self)
    }

    pub fn resolve(&self, memory: &dyn Memory, closure: u64) -> Option<u64> {
        let (first, rest) = self.offsets.split_first()?;
        let start = first.wrapping_add(if self.starts_at_closure { closure } else { 0 });
        rest.iter().try_fold(start, |address, offset| Some(memory.words::<1>(address)?[0].wrapping_add(*offset)))
    }
}
