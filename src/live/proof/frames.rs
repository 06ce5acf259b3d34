//! What a goroutine's frames hold, by the compiler's tables: live pointers, as the collector finds them
//! (`runtime/stkframe.go`), and deferred calls (`runtime/panic.go`).

use std::ops::Range;

use foldhash::HashMap;

use super::shapes::{Shape, Shapes};
use super::{DumpedProcess, Goroutine};
use crate::live::error::Mismatch;
use crate::live::functions::{FuncData, Function, PcData};
use crate::live::memory::{Memory, WORD, half_word, little_endian, varint, word, words};
use crate::live::sites::Exit;
use crate::live::types::{Field, Types};
use crate::live::unwind::{Frame, Trace};

/// Far more than real stacks hold. A cache that reaches it starts again.
const MAX_PLANS: usize = 1 << 16;
/// A frame with more words or variables than this is taken whole.
const MAX_SLOTS: usize = 1 << 14;
/// Only a `defer` in a long loop makes more.
const MAX_DEFERS: usize = 1 << 10;
/// A frame tracks its open-coded defers in the bits of one byte.
const MAX_OPEN_DEFERS: usize = 8;
/// Linux maps nothing lower, so smaller words are plain numbers.
const LOWEST_ADDRESS: u64 = 1 << 16;
const STACK_OBJECT_RECORD: usize = 16;
/// On arm64 a frame of this size holds only the link register.
const EMPTY_ARM_FRAME: usize = 16;

pub struct Frames {
    defers: DeferLayout,
    /// By pc.
    plans: HashMap<u64, Plan>,
    pub shapes: Shapes,
}

struct DeferLayout {
    /// In a goroutine's record.
    first: Field,
    size: usize,
    sp: Field,
    closure: Field,
    next: Field,
    /// Until Go 1.22, a function's table lists the slot of each deferred call. Since then they form an array.
    lists_slots: bool,
}

/// Offsets from the stack pointer, at one place in a function.
#[derive(Default)]
struct Plan {
    /// `None` if the tables do not say.
    pointers: Option<Vec<usize>>,
    /// Variables whose address is taken. Each is live only if something live points into it.
    objects: Vec<Range<usize>>,
    /// The byte that says which deferred calls are due, and the slot of each one's closure.
    open_defers: Option<(usize, Vec<usize>)>,
}

pub struct Deferred {
    /// The [`Frame::offset`] of the frame that deferred the call.
    pub frame_offset: usize,
    pub closure: u64,
    /// The address of the closure's code.
    pub code: u64,
}

/// A goroutine's stack from its copy, and all else from the process.
pub struct StackFirst<'a>(pub &'a Goroutine<'a>, pub &'a dyn Memory);

impl Memory for StackFirst<'_> {
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        let offset = self.0.sample.g.stop.and_then(|stop| address.checked_sub(stop.sp));
        let copy = offset.and_then(|offset| self.0.sample.stack.get(offset as usize..)?.get(..buffer.len()));
        let Some(copy) = copy else { return self.1.read(address, buffer) };
        buffer.copy_from_slice(copy);
        copy.len()
    }
}

impl Frames {
    pub fn new(types: &Types) -> Result<Self, Mismatch> {
        let record = types.find("runtime._defer", "link")?;
        let defers = DeferLayout {
            first: types.find("runtime.g", "goid")?.field("_defer")?,
            size: record.size,
            sp: record.field("sp")?,
            closure: record.field("fn")?,
            next: record.field("link")?,
            lists_slots: record.field("openDefer").is_ok(),
        };
        Ok(Self { shapes: Shapes::new(defers.first), defers, plans: HashMap::default() })
    }

    /// The calls that are still to run, in the order in which they will.
    pub fn deferred(&mut self, process: &DumpedProcess, goroutine: &Goroutine) -> Vec<Deferred> {
        let DeferLayout { sp, closure, .. } = self.defers;
        let records = self.defer_records(process, goroutine);
        let offset = |record| sp.of(record).wrapping_sub(goroutine.sample.g.stop.map_or(0, |stop| stop.sp)) as usize;
        let memory: &dyn Memory = &StackFirst(goroutine, process.memory);
        let call = |frame_offset, closure| memory.words(closure).map(|[code]| Deferred { frame_offset, closure, code });
        let mut calls: Vec<_> = records.iter().filter_map(|record| call(offset(record), closure.of(record))).collect();
        for frame in goroutine.frames() {
            let Some((bits, slots)) = &self.plan(process, frame).open_defers else { continue };
            let stack = stack_from(goroutine, frame);
            let bits = little_endian(stack, *bits, 1).unwrap_or(0);
            let due = slots.iter().enumerate().rev().filter(|(index, _)| bits >> index & 1 == 1);
            calls.extend(due.filter_map(|(_, &slot)| call(frame.offset, word(stack, slot))));
        }
        calls.sort_by_key(|call| call.frame_offset);
        calls
    }

    /// Every word through which a parked goroutine can still reach the heap, or `None` if that is not known.
    pub fn live_words(&mut self, process: &DumpedProcess, goroutine: &Goroutine) -> Option<Vec<u64>> {
        let (sample, stop, frames) = (goroutine.sample, goroutine.sample.g.stop?, goroutine.frames());
        let is_usual = frames.last()?.site.is_top_frame && frames.iter().all(|it| it.site.caller_exit == Exit::Call);
        let records = Some(self.defer_records(process, goroutine)).filter(|all| is_usual && all.len() < MAX_DEFERS)?;
        let stack = process.layout.g.stack(&sample.record);
        // The end of a stack is the start of whatever follows it.
        let mut live: Vec<u64> = words(&sample.record).filter(|&word| word != stack.end).collect();
        live.extend(records.iter().flat_map(|record| words(record)));
        let mut objects = Vec::new();
        for frame in frames {
            let (plan, bytes) = (self.plan(process, frame), stack_from(goroutine, frame));
            for &offset in plan.pointers.as_ref()? {
                live.push(little_endian(bytes, offset, WORD)?);
            }
            for object in &plan.objects {
                objects.push((stop.sp.wrapping_add((frame.offset + object.start) as u64), bytes.get(object.clone())?));
            }
        }
        self.shapes.learn(stop, &sample.stack, || shape(&self.plans, goroutine.trace?));
        objects.sort_unstable_by_key(|&(start, _)| start);
        let mut next = 0;
        while let Some(&pointer) = live.get(next) {
            let before = objects.partition_point(|&(start, _)| start <= pointer).checked_sub(1);
            if let Some((start, bytes)) = before.map(|index| &mut objects[index])
                && pointer - *start < bytes.len() as u64
            {
                live.extend(words(std::mem::take(bytes)));
            }
            next += 1;
        }
        live.retain(|word| *word >= LOWEST_ADDRESS && !stack.contains(word));
        live.sort_unstable();
        live.dedup();
        Some(live)
    }

    /// The goroutine's `_defer` list, which has all but the open-coded defers. A record is on the stack or the heap.
    fn defer_records(&self, process: &DumpedProcess, goroutine: &Goroutine) -> Vec<Vec<u8>> {
        let (layout, memory): (_, &dyn Memory) = (&self.defers, &StackFirst(goroutine, process.memory));
        let read = |address| (address != 0).then(|| memory.bytes(address, layout.size))?;
        let first = read(layout.first.of(&goroutine.sample.record));
        std::iter::successors(first, |record| read(layout.next.of(record))).take(MAX_DEFERS).collect()
    }

    fn plan(&mut self, process: &DumpedProcess, frame: &Frame) -> &Plan {
        if self.plans.len() >= MAX_PLANS {
            self.plans.clear();
        }
        let read = || Plan::read(process, frame, self.defers.lists_slots).unwrap_or_default();
        self.plans.entry(frame.pc).or_insert_with(read)
    }
}

impl Plan {
    fn read(process: &DumpedProcess, frame: &Frame, lists_slots: bool) -> Option<Self> {
        let function = process.sites.function(process.memory, frame.pc)?;
        let (locals_end, arguments) = (frame.locals_size, frame.arguments_offset - frame.offset);
        let empty = if process.is_arm64() { EMPTY_ARM_FRAME } else { 0 };
        let place = frame.pc.saturating_sub(1).max(function.entry);
        let index = function.pc_data(PcData::StackMapIndex, place).unwrap_or(0);
        let pointers = || {
            let mut pointers = Vec::new();
            if locals_end > empty {
                let (count, set) = stack_map(&function, FuncData::LocalPointers, index)?;
                let start = locals_end.checked_sub(count * WORD)?;
                pointers.extend(set.iter().map(|slot| start + slot * WORD));
            }
            if usize::try_from(function.arguments_size()).ok()? >= WORD {
                let (_, set) = stack_map(&function, FuncData::ArgumentPointers, index)?;
                pointers.extend(set.iter().map(|slot| arguments + slot * WORD));
            }
            Some(pointers)
        };
        let objects = stack_objects(&function, locals_end, arguments);
        Some(Self {
            pointers: objects.as_ref().and_then(|_| pointers()),
            objects: objects.unwrap_or_default(),
            open_defers: open_defers(&function, locals_end, lists_slots),
        })
    }
}

fn shape(plans: &HashMap<u64, Plan>, Trace { frames, returns, .. }: &Trace) -> Option<Shape> {
    // A return address in arm64's link register cannot be checked on the stack.
    let returns = (returns.len() + 1 == frames.len()).then(|| returns.clone())?;
    let mut slots = Vec::new();
    for frame in frames {
        let plan = plans.get(&frame.pc)?;
        let variables = plan.objects.iter().flat_map(|object| object.clone().step_by(WORD));
        slots.extend(plan.pointers.as_ref()?.iter().copied().chain(variables).map(|slot| frame.offset + slot));
    }
    Some(Shape { returns, slots })
}

fn stack_from<'a>(goroutine: &'a Goroutine, frame: &Frame) -> &'a [u8] {
    goroutine.sample.stack.get(frame.offset..).unwrap_or_default()
}

/// How many words a map covers, and which of them hold pointers. A table is two counts and then the maps.
fn stack_map(function: &Function, table: FuncData, index: u32) -> Option<(usize, Vec<usize>)> {
    let table = function.data(table)?;
    let counts = function.memory.bytes(table, WORD)?;
    let (maps, count) = (half_word(&counts, 0), half_word(&counts, 4) as usize);
    if count > MAX_SLOTS || (count > 0 && index >= maps) {
        return None;
    }
    let size = count.div_ceil(8);
    let bits = function.memory.bytes(table.wrapping_add((WORD + index as usize * size) as u64), size)?;
    Some((count, (0..count).filter(|slot| bits[slot / 8] >> (slot % 8) & 1 == 1).collect()))
}

fn stack_objects(function: &Function, locals_end: usize, arguments: usize) -> Option<Vec<Range<usize>>> {
    let Some(table) = function.data(FuncData::StackObjects) else { return Some(Vec::new()) };
    let [count] = function.memory.words(table).filter(|&[count]| count <= MAX_SLOTS as u64)?;
    let records = function.memory.bytes(table.wrapping_add(WORD as u64), count as usize * STACK_OBJECT_RECORD)?;
    let object = |record: &[u8]| {
        let offset = half_word(record, 0) as i32 as isize;
        let start = if offset < 0 { locals_end } else { arguments }.checked_add_signed(offset)?;
        Some(start..start + half_word(record, 4) as usize)
    };
    records.chunks(STACK_OBJECT_RECORD).map(object).collect()
}

fn open_defers(function: &Function, locals_end: usize, lists_slots: bool) -> Option<(usize, Vec<usize>)> {
    let mut table = function.memory.stream(function.data(FuncData::OpenDefers)?, (MAX_OPEN_DEFERS + 2) * WORD);
    let mut next = || varint(&mut table).map(|number| number as usize);
    let (bits, second) = (locals_end.checked_sub(next()?)?, next()?);
    if !lists_slots {
        return Some((bits, (locals_end.checked_sub(second)?..).step_by(WORD).take(MAX_OPEN_DEFERS).collect()));
    }
    let slots = (0..second.min(MAX_OPEN_DEFERS)).map(|_| locals_end.checked_sub(next()?));
    Some((bits, slots.collect::<Option<Vec<_>>>()?.into_iter().rev().collect()))
}
