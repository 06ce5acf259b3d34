//! Walks a copy of a stack, as `runtime/traceback.go` does. Goroutines with the same callers share one walk.

use std::fmt::Write;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::layout::Stop;
use super::memory::{Memory, WORD, little_endian};
use super::module::Architecture;
use super::sample::Sample;
use super::sites::{Call, CallSite, Exit, Sites};
use super::template::Template;

/// Of a deeper stack, this many frames are printed from each end.
const FRAMES_AT_EACH_END: usize = 50;
/// On arm64 the signal handler saves the link register in this many bytes, below the frame that it interrupts.
const SAVED_LINK: usize = 16;
/// The traces that are kept take about 200 bytes for each frame. A cache that reaches this many starts again.
const MAX_KEPT_FRAMES: usize = 1 << 16;
/// Bounds the search among the traces that stop at one pc and depth.
const MAX_ALIKE: usize = 32;

/// The frames of a stack, without the values in them. All offsets are from the stack pointer.
pub struct Trace {
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// The short calls that a running goroutine was making from the innermost of `frames`.
    pub passing: Vec<Frame>,
    /// The walk reached the function in which every goroutine begins.
    pub is_whole: bool,
    /// The offset and value of each return address that the walk read.
    pub returns: Vec<(usize, u64)>,
    /// A hash of the frames' pcs.
    pub hash: u64,
    /// An allocation can start or end a collection, and then waits for the runtime's own semaphores.
    pub is_in_collector: bool,
    template: OnceLock<Template>,
}

pub struct Frame {
    pub site: Arc<CallSite>,
    pub pc: u64,
    pub offset: usize,
    /// The bytes of its local variables, up to the saved frame pointer.
    pub locals_size: usize,
    pub arguments_offset: usize,
}

/// The traces that have been walked, by where they stop.
#[derive(Default)]
pub struct Traces {
    known: HashMap<Stop, Vec<Arc<Trace>>>,
    frames: usize,
}

impl Traces {
    pub fn of(&mut self, memory: &dyn Memory, sites: &mut Sites, sample: &Sample) -> Option<Arc<Trace>> {
        let (stop, stack, skipped) = (sample.g.stop?, &*sample.stack, sample.passing_frames);
        if self.frames > MAX_KEPT_FRAMES {
            *self = Self::default();
        }
        let alike = self.known.entry(Stop { sp: 0, ..stop }).or_default();
        if let Some(trace) = alike.iter().find(|trace| skipped == 0 && trace.fits(stack)) {
            return Some(trace.clone());
        }
        let trace = Arc::new(Trace::unwind(memory, sites, stop, stack, skipped));
        self.frames += trace.frames.len() + 1;
        if trace.is_whole && skipped == 0 {
            alike.truncate(MAX_ALIKE - 1);
            alike.insert(0, trace.clone());
        }
        Some(trace)
    }
}

impl Trace {
    /// `stack` starts at the stack pointer. Each step uses up some of it or the link register, so the walk ends.
    /// The `skipped` innermost frames are left out.
    pub fn unwind(memory: &dyn Memory, sites: &mut Sites, stop: Stop, stack: &[u8], skipped: usize) -> Self {
        let is_arm = sites.architecture() == Architecture::Arm64;
        let (mut frames, mut returns) = (Vec::new(), Vec::new());
        let mut read = |offset| little_endian(stack, offset, WORD).inspect(|&pc| returns.push((offset, pc)));
        let (mut pc, mut offset, mut link) = (stop.pc, 0, Some(stop.link).filter(|&link| link != 0));
        let mut exit = if stop.is_interrupted { Exit::Trap } else { Exit::Call };
        let is_whole = loop {
            let Some(site) = sites.at(memory, pc, exit) else { break false };
            let Some(size) = site.frame_size else { break false };
            // A system call saves its stack pointer before it switches.
            let (is_top, is_lost) = (site.is_top_frame, site.switches_stack && !(stop.is_syscall && frames.is_empty()));
            let caller = match (is_arm, size) {
                _ if is_top || is_lost => None,
                (false, _) => read(offset + size - WORD),
                (true, 0) => link,
                (true, _) => read(offset),
            };
            let locals_size = if is_arm { size } else { size - WORD }.saturating_sub(WORD);
            let arguments_offset = offset + size + if is_arm { WORD } else { 0 };
            exit = site.caller_exit;
            frames.push(Frame { site, pc, offset, locals_size, arguments_offset });
            let Some(caller) = caller else { break is_top };
            (pc, link, offset) = (caller, None, offset + size);
            if is_arm && exit == Exit::Trap {
                (link, offset) = (read(offset), offset + SAVED_LINK);
            }
        };
        let passing = frames.drain(..skipped.min(frames.len())).collect();
        let hash = frames.iter().fold(0, |hash: u64, frame| FixedState::default().hash_one((hash, frame.pc)));
        let is_in_collector = calls(&frames)
            .take_while(|(call, _)| call.is_internal)
            .any(|(call, _)| call.name.starts_with("runtime.gc"));
        Self { frames, passing, is_whole, returns, hash, is_in_collector, template: OnceLock::new() }
    }

    /// Whether a stack that stops at the same place has these very frames.
    pub fn fits(&self, stack: &[u8]) -> bool {
        self.returns.iter().all(|&(offset, pc)| little_endian(stack, offset, WORD) == Some(pc))
    }

    pub fn is_in_program(&self) -> bool {
        self.shown().any(|(call, _)| !call.name.starts_with("runtime."))
    }

    pub fn template(&self) -> &Template {
        self.template.get_or_init(|| {
            let mut template = match self.shown().count() {
                0 => lay_out(calls(&self.frames), calls(&self.frames).count()),
                count => lay_out(self.shown(), count),
            };
            template.text.extend((!self.is_whole).then_some("...additional frames elided...\n"));
            template
        })
    }

    fn shown(&self) -> impl Iterator<Item = (&Call, &Frame)> {
        let (mut is_first, mut calls_panic) = (true, false);
        calls(&self.frames).filter(move |(call, _)| {
            let is_elided_wrapper = call.is_wrapper && !calls_panic;
            let is_shown = !is_elided_wrapper && (!call.is_internal || (call.name == "panic" && !is_first));
            calls_panic = call.starts_panic;
            is_first &= !is_shown;
            is_shown
        })
    }
}

/// Each call, inlined or not, with its frame.
pub fn calls(frames: &[Frame]) -> impl Iterator<Item = (&Call, &Frame)> {
    frames.iter().flat_map(|frame| frame.site.calls.iter().map(move |call| (call, frame)))
}

fn lay_out<'a>(calls: impl Iterator<Item = (&'a Call, &'a Frame)>, count: usize) -> Template {
    let (mut template, elided) = (Template::default(), FRAMES_AT_EACH_END..count.saturating_sub(FRAMES_AT_EACH_END));
    for (index, (call, frame)) in calls.enumerate() {
        if elided.contains(&index) {
            if index == elided.start {
                _ = writeln!(template.text, "...{} frames elided...", elided.len());
            }
            continue;
        }
        template.text.extend([&call.name, "("]);
        if call.is_inlined {
            template.text.push_str("...");
        } else {
            template.append(&frame.site.arguments, frame.arguments_offset);
        }
        template.text.extend([")\n\t", &call.position, "\n"]);
    }
    template
}
