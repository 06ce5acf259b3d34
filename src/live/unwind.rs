//! Walks a copy of a stack and prints its frames, as `runtime/traceback.go` does.

use std::fmt::Write;
use std::sync::Arc;

use super::layout::Stop;
use super::memory::{Memory, WORD, number};
use super::sites::{Call, Exit, Site, Sites};

/// Of a deeper stack, this many frames are printed from each end.
const FRAMES_AT_EACH_END: usize = 50;

pub struct Trace<'a> {
    pub frames: Vec<Frame<'a>>,
    /// It reached the function in which every goroutine begins.
    pub is_whole: bool,
}

#[allow(dead_code)]
pub struct Frame<'a> {
    pub site: Arc<Site>,
    pub pc: u64,
    pub sp: u64,
    /// The stack from its arguments up.
    pub arguments: &'a [u8],
}

struct Line<'a> {
    call: &'a Call,
    site: &'a Site,
    arguments: &'a [u8],
}

impl<'a> Trace<'a> {
    /// `stack` starts at the stack pointer. Each step uses up some of it, so the walk ends.
    pub fn unwind(memory: &dyn Memory, sites: &mut Sites, stop: Stop, mut stack: &'a [u8]) -> Self {
        let mut frames = Vec::with_capacity(16);
        let (mut pc, mut sp, mut exit) = (stop.pc, stop.sp, Exit::Call);
        let is_whole = loop {
            let Some(site) = sites.at(memory, pc, exit) else { break false };
            let Some(size) = site.frame_size else { break false };
            // A system call saves its stack pointer before it switches.
            let is_lost = site.switches_stack && !(stop.is_syscall && frames.is_empty());
            let (caller, is_top) = (number(stack, size - WORD, WORD), site.is_top_frame);
            exit = site.caller_exit;
            stack = stack.get(size..).unwrap_or_default();
            frames.push(Frame { site, pc, sp, arguments: stack });
            sp = sp.wrapping_add(size as u64);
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
