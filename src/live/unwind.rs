//! Walks a copy of a stack and prints its frames, as `runtime/traceback.go` does.

use std::fmt::Write;
use std::sync::Arc;

use super::layout::Stop;
use super::memory::{Memory, WORD, number};
use super::module::Architecture;
use super::sample::Sample;
use super::sites::{Call, Exit, Site, Sites};

/// Of a deeper stack, this many frames are printed from each end.
const FRAMES_AT_EACH_END: usize = 50;
/// On arm64 the signal handler saves the link register in this many bytes, below the frame that it interrupts.
const SAVED_LINK: usize = 16;

pub struct Trace<'a> {
    pub frames: Vec<Frame<'a>>,
    /// It reached the function in which every goroutine begins.
    pub is_whole: bool,
}

pub struct Frame<'a> {
    pub site: Arc<Site>,
    pub pc: u64,
    pub sp: u64,
    /// The top of its local variables, below the saved frame pointer.
    pub varp: u64,
    /// The stack from its arguments up.
    pub arguments: &'a [u8],
}

struct Line<'a> {
    call: &'a Call,
    site: &'a Site,
    arguments: &'a [u8],
}

impl<'a> Trace<'a> {
    pub fn of(memory: &dyn Memory, sites: &mut Sites, sample: &'a Sample) -> Option<Self> {
        let mut trace = Self::unwind(memory, sites, sample.g.stop?, &sample.stack);
        trace.frames.drain(..sample.passing_frames.min(trace.frames.len()));
        Some(trace)
    }

    /// `stack` starts at the stack pointer. Each step uses up some of it or the link register, so the walk ends.
    pub fn unwind(memory: &dyn Memory, sites: &mut Sites, stop: Stop, stack: &'a [u8]) -> Self {
        let is_arm = sites.architecture() == Architecture::Arm64;
        let mut frames = Vec::with_capacity(16);
        let (mut pc, mut offset, mut link) = (stop.pc, 0, Some(stop.link).filter(|&link| link != 0));
        let mut exit = if stop.is_interrupted { Exit::Trap } else { Exit::Call };
        let is_whole = loop {
            let Some(site) = sites.at(memory, pc, exit) else { break false };
            let Some(size) = site.frame_size else { break false };
            // A system call saves its stack pointer before it switches.
            let is_lost = site.switches_stack && !(stop.is_syscall && frames.is_empty());
            let (caller, arguments) = match (is_arm, size) {
                (false, _) => (number(stack, offset + size - WORD, WORD), offset + size),
                (true, 0) => (link, offset + WORD),
                (true, _) => (number(stack, offset, WORD), offset + size + WORD),
            };
            let (sp, is_top) = (stop.sp.wrapping_add(offset as u64), site.is_top_frame);
            let locals = if is_arm { size } else { size - WORD }.saturating_sub(WORD);
            (exit, link, offset) = (site.caller_exit, None, offset + size);
            if is_arm && exit == Exit::Trap {
                (link, offset) = (number(stack, offset, WORD), offset + SAVED_LINK);
            }
            frames.push(Frame {
                site,
                pc,
                sp,
                varp: sp.wrapping_add(locals as u64),
                arguments: stack.get(arguments..).unwrap_or_default(),
            });
            match caller {
                Some(caller) if !is_top && !is_lost => pc = caller,
                _ => break is_top,
            }
        };
        Self { frames, is_whole }
    }

    pub fn is_in_program(&self) -> bool {
        self.shown().any(|line| !line.call.name.starts_with("runtime."))
    }

    /// An allocation can start or end a collection, and then waits for the runtime's own semaphores.
    pub fn is_in_collector(&self) -> bool {
        self.lines().take_while(|line| line.call.is_internal).any(|line| line.call.name.starts_with("runtime.gc"))
    }

    pub fn write(&self, text: &mut String) {
        match self.shown().count() {
            0 => write_lines(self.lines(), self.lines().count(), text),
            count => write_lines(self.shown(), count, text),
        }
        if !self.is_whole {
            text.push_str("...additional frames elided...\n");
        }
    }

    fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.frames
            .iter()
            .flat_map(|Frame { site, arguments, .. }| site.calls.iter().map(|call| Line { call, site, arguments }))
    }

    fn shown(&self) -> impl Iterator<Item = Line<'_>> {
        let (mut is_first, mut calls_panic) = (true, false);
        self.lines().filter(move |Line { call, .. }| {
            let is_elided_wrapper = call.is_wrapper && !calls_panic;
            let is_shown = !is_elided_wrapper && (!call.is_internal || (call.name == "panic" && !is_first));
            calls_panic = call.starts_panic;
            is_first &= !is_shown;
            is_shown
        })
    }
}

fn write_lines<'a>(lines: impl Iterator<Item = Line<'a>>, count: usize, text: &mut String) {
    let elided = FRAMES_AT_EACH_END..count.saturating_sub(FRAMES_AT_EACH_END);
    for (index, Line { call, site, arguments }) in lines.enumerate() {
        if elided.contains(&index) {
            if index == elided.start {
                _ = writeln!(text, "...{} frames elided...", elided.len());
            }
            continue;
        }
        text.extend([&call.name, "("]);
        if call.is_inlined {
            text.push_str("...");
        } else {
            site.arguments.write(arguments, text);
        }
        text.extend([")\n\t", &call.position, "\n"]);
    }
}
