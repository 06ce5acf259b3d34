//! Reads all the frames of one goroutine at once, where they stand exactly as the runtime printed them.
//!
//! A large dump repeats a few hundred stacks, apart from their arguments. So the text is compared with the frames
//! of a stack that was read before, which takes no look-up. At the first frame that differs, the comparison goes
//! on with the stack that differed in that way before.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use memchr::{memchr, memchr2};

use crate::limits;
use crate::parse::assemble::traceback::record::ArgumentClues;
use crate::parse::grammar::{self, CREATED_BY};
use crate::parse::lexicon::token::Arguments;
use crate::parse::lexicon::{FirstArgument, Lexicon, RawFrame};

/// Room for the text of a few thousand stacks. When it is full, they are all forgotten.
const KEPT_BYTES: usize = 2 << 20;

/// The lines from below a header to the creator's location.
#[derive(Clone, Copy)]
pub struct WholeStack {
    pub bytes: usize,
    pub lines: u64,
    pub stack: u32,
    pub arguments: ArgumentClues,
    pub parent: u64,
}

/// The stacks read so far, as a tree of their frames that branches towards the creators.
#[derive(Default)]
pub struct WholeStacks {
    /// Each frame is followed by its caller, and the outermost by its creator.
    frames: Vec<FrameText>,
    text: Vec<u8>,
    /// The frame that came in place of an expected frame, by the expected frame and a hash of the new location.
    forks: HashMap<(usize, u64), usize>,
    raw_frames: Vec<RawFrame>,
}

/// Where `text` has the two parts of a frame's lines that are the same in every goroutine.
struct FrameText {
    /// The first line up to the arguments, or to the end of a creator's name.
    call: Range<u32>,
    /// The second line through its line break, or up to the values of registers.
    location: Range<u32>,
    has_registers: bool,
    kind: FrameKind,
}

#[derive(Clone, Copy)]
enum FrameKind {
    Call(FirstArgument),
    Creator { stack: u32 },
}

impl WholeStacks {
    /// `text` starts below a header. Any line out of the ordinary leaves the whole stack to be read line by line.
    pub fn read(&mut self, text: &[u8], lexicon: &mut Lexicon) -> Option<WholeStack> {
        if self.text.len() > KEPT_BYTES {
            self.frames.clear();
            self.text.clear();
            self.forks.clear();
        }
        let (mut rest, mut arguments) = (text, ArgumentClues::default());
        let (mut next, mut depth) = (0, 0);
        loop {
            for frame in &self.frames[next..] {
                let Some((detail, after)) = self.compare(frame, rest) else { break };
                (rest, next, depth) = (after, next + 1, depth + 1);
                match frame.kind {
                    FrameKind::Call(first) => arguments.add(Arguments::new(detail.strip_suffix(b")")?, first)),
                    FrameKind::Creator { stack } => {
                        let Ok(([], parent)) = grammar::parent(detail) else { return None };
                        let (bytes, lines) = (text.len() - rest.len(), 2 * depth as u64);
                        return Some(WholeStack { bytes, lines, stack, arguments, parent });
                    }
                }
            }
            next = self.branch(next, rest, (text, depth), lexicon)?;
        }
    }

    /// Finds the frame with which `rest` starts, in place of the frame `expected`. If the stack has not branched in
    /// that way before, learns its frames from `depth` on.
    #[inline(never)]
    fn branch(
        &mut self,
        expected: usize,
        rest: &[u8],
        (stack_text, depth): (&[u8], usize),
        lexicon: &mut Lexicon,
    ) -> Option<usize> {
        let fork = (expected, self.forks.hasher().hash_one(location_of(rest)?));
        if let Some(&known) = self.forks.get(&fork).filter(|&&known| self.fits(known, rest)) {
            return Some(known);
        }
        let (first_new, text_length) = (self.frames.len(), self.text.len());
        if self.add_frames(stack_text, depth, lexicon).is_none() || !self.fits(first_new, rest) {
            self.frames.truncate(first_new);
            self.text.truncate(text_length);
            return None;
        }
        self.forks.insert(fork, first_new);
        Some(first_new)
    }

    /// Reads a stack by the grammar, and keeps its frames from the depth `first_new` on.
    fn add_frames(&mut self, mut text: &[u8], first_new: usize, lexicon: &mut Lexicon) -> Option<()> {
        self.raw_frames.clear();
        for depth in 0..=limits::FRAMES_PER_STACK {
            let (call, second_line) = split_line(text)?;
            let (place, rest) = split_line(second_line.strip_prefix(b"\t")?)?;
            let Ok(([], location)) = grammar::location(place) else { return None };
            let creator = grammar::split_creator(call).filter(|_| depth > 0);
            let (name, _) = creator.or_else(|| grammar::split_call(call))?;
            let function = lexicon.add_plain_function(name).filter(|_| !matches!(place[0], b'\t' | b' '))?;
            let frame = (function, lexicon.add_place(&location));
            let (kind, call_length) = match creator {
                None => (FrameKind::Call(lexicon.function(function).first_argument), name.len() + "(".len()),
                Some(_) => {
                    let stack = lexicon.add_stack(&self.raw_frames, Some(frame));
                    (FrameKind::Creator { stack }, CREATED_BY.len() + name.len())
                }
            };
            // A crash prints each frame's registers.
            let has_registers = location.text.len() < place.len();
            let location_length = match has_registers {
                true => "\t".len() + location.text.len() + " fp=".len(),
                false => second_line.len() - rest.len(),
            };
            if depth >= first_new {
                let (call, location) = (self.keep(&call[..call_length]), self.keep(&second_line[..location_length]));
                self.frames.push(FrameText { call, location, has_registers, kind });
            }
            if creator.is_some() {
                return Some(());
            }
            self.raw_frames.push(frame);
            text = rest;
        }
        None
    }

    fn fits(&self, index: usize, text: &[u8]) -> bool {
        self.frames.get(index).is_some_and(|frame| self.compare(frame, text).is_some())
    }

    fn keep(&mut self, part: &[u8]) -> Range<u32> {
        self.text.extend_from_slice(part);
        (self.text.len() - part.len()) as u32..self.text.len() as u32
    }

    /// If `text` starts with this frame, returns the rest of its first line, and the text after the frame.
    #[inline(always)]
    fn compare<'a>(&self, frame: &FrameText, text: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let kept = |part: &Range<u32>| &self.text[part.start as usize..part.end as usize];
        let (detail, rest) = split_line(text.strip_prefix(kept(&frame.call))?)?;
        let rest = rest.strip_prefix(kept(&frame.location))?;
        Some((detail, if frame.has_registers { split_line(rest)?.1 } else { rest }))
    }
}

/// The second line of a frame, up to any registers.
fn location_of(text: &[u8]) -> Option<&[u8]> {
    let (_, rest) = split_line(text)?;
    Some(&rest[..memchr2(b'\n', b'=', rest)?])
}

#[inline(always)]
fn split_line(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (line, rest) = text.split_at(memchr(b'\n', text)?);
    Some((line.strip_suffix(b"\r").unwrap_or(line), &rest[1..]))
}
