//! The stacks of goroutines that are on a CPU, whose registers cannot be read without stopping them.
//!
//! The runtime interrupts such a goroutine with a signal every 10 ms, which leaves its registers on the thread's signal
//! stack. From there the stack can be walked, but its inner frames may have changed since. So it is copied several
//! times, and only the outer frames on which all copies agree are kept.
//!
//! A loop that makes many calls often yields by itself before the signal arrives. The words of its stack that change
//! then show where to start.

use std::ops::Range;
use std::thread::sleep;
use std::time::Duration;

use super::error::Mismatch;
use super::layout::{Layout, Status, Stop};
use super::memory::{Memory, Region, WORD, word, words};
use super::module::Architecture;
use super::sample::{self, MAX_STACK, MAX_STACK_IN_BATCH, Sample};
use super::sites::Sites;
use super::unwind::Trace;

const STEP: Duration = Duration::from_millis(2);
/// Most goroutines park within this many steps. Any other has had a preemption signal by then.
const STEPS_BEFORE_COPIES: usize = 10;
const MAX_STEPS: usize = 50;
const COPIES: usize = 4;
/// Preemptions are five steps apart, and one of them can straddle two steps.
const CHANGING_STEPS: usize = 3;
/// The registers lie below the state of the vector units, which takes up to 11 KB.
const SIGNAL_FRAME: usize = 16 << 10;
/// When the inner frames are gone, the walk starts from a return address this close above them.
const SEARCHED_WORDS: usize = 2048;
const MAX_STARTS: usize = 64;
/// The runtime leaves a few words free above a goroutine's first frame.
const MAX_ABOVE_FIRST_FRAME: usize = 64;

struct Watched {
    position: usize,
    sample: Sample<'static>,
    /// The pc and the function of each frame on which the copies agree, outermost first.
    agreed: Vec<(u64, u64)>,
    copies: usize,
    /// The outer part of the stack at the last step.
    last_stack: Option<Region>,
    /// In how many steps in a row that part has changed.
    changing_steps: usize,
}

/// Takes and returns samples with their positions. A goroutine that ends meanwhile is left out.
pub fn take(
    memory: &dyn Memory,
    layout: &Layout,
    sites: &mut Sites,
    running: Vec<(usize, Sample<'static>)>,
) -> Result<Vec<(usize, Sample<'static>)>, Mismatch> {
    let watch = |(position, sample)| Watched {
        position,
        sample,
        agreed: Vec::new(),
        copies: 0,
        last_stack: None,
        changing_steps: 0,
    };
    let mut watched: Vec<_> = running.into_iter().map(watch).collect();
    let mut done = Vec::new();
    for step in 0..MAX_STEPS {
        for mut one in std::mem::take(&mut watched) {
            let sample = sample::take_alone(memory, layout, one.sample.g.address)?;
            if sample.g.status == Status::Unused {
                continue;
            }
            if let Some(stop) = sample.g.stop {
                // A loop of quick system calls can change its stack during the copy, and leave its record as it was.
                let is_torn = sample.g.status == Status::Syscall
                    && !Trace::unwind(memory, sites, stop, &sample.stack, 0).is_whole;
                if is_torn {
                    watched.push(one)
                } else {
                    done.push((one.position, sample))
                }
                continue;
            }
            if sample.g.id != one.sample.g.id {
                one = watch((one.position, sample));
            } else if step + CHANGING_STEPS >= STEPS_BEFORE_COPIES {
                let change = one.steady_change(memory, &layout.g.stack(&sample.record));
                if step >= STEPS_BEFORE_COPIES {
                    one.copy(memory, layout, sites, sample, change);
                }
            }
            if one.copies < COPIES { watched.push(one) } else { done.push((one.position, one.sample)) }
        }
        if watched.is_empty() {
            break;
        }
        sleep(STEP);
    }
    Ok(done.into_iter().chain(watched.into_iter().map(|one| (one.position, one.sample))).collect())
}

impl Watched {
    fn copy(
        &mut self,
        memory: &dyn Memory,
        layout: &Layout,
        sites: &mut Sites,
        mut sample: Sample<'static>,
        change: Option<Stop>,
    ) -> Option<()> {
        let recent = recent_stops(memory, layout, sites.architecture(), &sample)?;
        // A signal may be long past, and a longer walk from below its registers shows that the goroutine has gone on. A
        // shorter one has only started in what the signal's handler wrote.
        let change = change.filter(|change| recent.iter().all(|stop| stop.depth < change.depth));
        let walks = [change.as_slice(), &recent].map(|stops| walk(memory, sites, stops));
        let (stop, trace, stack) = walks.into_iter().flatten().max_by_key(|(_, trace, _)| trace.frames.len())?;
        let mut frames: Vec<_> = trace.frames.iter().rev().map(|frame| (frame.pc, frame.site.entry)).collect();
        if self.copies > 0 {
            let same = frames.iter().zip(&self.agreed).take_while(|(new, old)| new == old).count();
            // The innermost function that stays is at work, so its pc moves.
            let is_same_function = frames.get(same).zip(self.agreed.get(same)).is_some_and(|(new, old)| new.1 == old.1);
            frames.truncate(same + usize::from(is_same_function));
        }
        sample.passing_frames = trace.frames.len() - frames.len();
        (sample.g.stop, sample.stack) = (Some(stop), stack.into());
        (self.sample, self.agreed, self.copies) = (sample, frames, self.copies + 1);
        Some(())
    }

    /// A preemption writes to the stack too, but only a loop's calls do so at every step.
    fn steady_change(&mut self, memory: &dyn Memory, stack: &Range<u64>) -> Option<Stop> {
        let change = self.deepest_change(memory, stack);
        self.changing_steps = if change.is_some() { self.changing_steps + 1 } else { 0 };
        change.filter(|_| self.changing_steps >= CHANGING_STEPS)
    }

    /// The innermost word that the goroutine has written since the last step. No pc is known there.
    fn deepest_change(&mut self, memory: &dyn Memory, stack: &Range<u64>) -> Option<Stop> {
        let start = stack.start.max(stack.end.saturating_sub(MAX_STACK_IN_BATCH));
        let bytes = memory.bytes(start, stack.end.checked_sub(start)? as usize)?;
        let earlier = self.last_stack.take().filter(|earlier| earlier.start == start);
        let now = self.last_stack.insert(Region { start, bytes });
        let changed = words(&earlier?.bytes).zip(words(&now.bytes)).position(|(old, new)| old != new)?;
        Stop::within(stack, 0, start + (changed * WORD) as u64)
    }
}

/// The first whole walk from one of `stops`, or else from a return address above them, with its start and its stack.
fn walk(memory: &dyn Memory, sites: &mut Sites, stops: &[Stop]) -> Option<(Stop, Trace, Vec<u8>)> {
    let lowest = *stops.iter().max_by_key(|stop| stop.depth).filter(|stop| stop.depth <= MAX_STACK)?;
    let stack = memory.bytes(lowest.sp, lowest.depth as usize)?;
    let is_code = |stop: &Stop| sites.modules.iter().any(|functions| functions.has(stop.pc));
    let returns = return_addresses(sites.architecture(), lowest, &stack).filter(is_code).take(MAX_STARTS);
    let starts: Vec<_> = stops.iter().copied().chain(returns).collect();
    starts.into_iter().find_map(|stop| {
        let stack = &stack[(lowest.depth - stop.depth) as usize..];
        let trace = Trace::unwind(memory, sites, stop, stack, 0);
        let is_whole = trace.is_whole && stack.len() <= trace.frames.last()?.arguments_offset + MAX_ABOVE_FIRST_FRAME;
        (is_whole && trace.frames.len() > 1).then(|| (stop, trace, stack.to_vec()))
    })
}

/// Where the goroutine was when it left its stack to read the clock or to call the runtime, and at its last signal.
fn recent_stops(
    memory: &dyn Memory,
    layout: &Layout,
    architecture: Architecture,
    sample: &Sample,
) -> Option<Vec<Stop>> {
    let fields = layout.thread.as_ref()?;
    let thread = memory.bytes(sample.g.thread, fields.size)?;
    let stack = layout.g.stack(&sample.record);
    let clock = Stop::within(&stack, fields.clock_pc.of(&thread), fields.clock_sp.of(&thread));
    let signal = || {
        let signal_stack = layout.g.stack(&memory.bytes(fields.signal_goroutine.of(&thread), layout.g.size)?);
        let frame = memory.bytes(signal_stack.end.wrapping_sub(SIGNAL_FRAME as u64), SIGNAL_FRAME)?;
        // In Linux's `sigcontext` the pc follows the stack pointer. Go keeps its goroutine in r14 or x28.
        words(&frame).collect::<Vec<_>>().array_windows().rev().find_map(
            |&[r14, .., x28, _, x30, sp, pc]: &[u64; 11]| {
                let (goroutine, link) = if architecture == Architecture::Amd64 { (r14, 0) } else { (x28, x30) };
                let stop = Stop::within(&stack, pc, sp).filter(|_| goroutine == sample.g.address)?;
                Some(Stop { link, is_interrupted: true, ..stop })
            },
        )
    };
    Some([clock, layout.g.saved_stop(&sample.record), signal()].into_iter().flatten().collect())
}

/// Takes each word of `stack` for a return address, and gives the pc and stack pointer that its caller would have.
fn return_addresses(architecture: Architecture, lowest: Stop, stack: &[u8]) -> impl Iterator<Item = Stop> {
    let range = lowest.sp..lowest.sp + lowest.depth;
    words(stack).take(SEARCHED_WORDS).zip((0..).step_by(WORD)).filter_map(move |(pc, offset): (u64, usize)| {
        let below_caller = match architecture {
            Architecture::Amd64 => lowest.sp + offset as u64,
            // The caller's frame pointer is saved just below the return address.
            Architecture::Arm64 => word(stack, offset.checked_sub(WORD)?),
        };
        Stop::within(&range, pc, below_caller.wrapping_add(WORD as u64))
    })
}
