//! Reads all the frames of one goroutine at once, where they stand exactly as the runtime printed them.
//!
//! A large dump repeats a few hundred stacks, apart from their arguments. So the text is compared with a stack
//! that is already known, which takes no look-up and no search for the end of a line. At the first frame that
//! differs, the comparison goes on with the stack that differed in that way before.

use std::hash::BuildHasher;

use memchr::{memchr, memchr2};

use crate::limits;
use crate::parse::assemble::traceback::record::ArgumentClues;
use crate::parse::grammar::{self, CREATED_BY};
use crate::parse::lexicon::token::Call;
use crate::parse::lexicon::{Lexicon, RawFrame};

/// The lines from below a header to the creator's location.
#[derive(Clone, Copy)]
pub struct WholeStack {
    pub bytes: usize,
    pub lines: u64,
    pub stack: u32,
    pub arguments: ArgumentClues,
    pub parent: u64,
}

/// Where a stack parts from a known one.
#[derive(PartialEq, Eq, Hash)]
struct Fork {
    /// Absent for the innermost frame.
    known: Option<u32>,
    depth: u32,
    /// A hash of the location at which the stack differs.
    location: u64,
}

#[derive(Default)]
pub struct WholeStacks {
    forks: foldhash::HashMap<Fork, u32>,
    frames: Vec<RawFrame>,
}

/// A call or a creator, with its location.
struct FrameLines<'a> {
    frame: RawFrame,
    /// The arguments of a call, or what follows a creator's name.
    detail: &'a [u8],
    rest: &'a [u8],
}

impl WholeStacks {
    /// `text` starts below a header. Any line out of the ordinary leaves the whole stack to be read line by line.
    pub fn read(&mut self, text: &[u8], lexicon: &mut Lexicon) -> Option<WholeStack> {
        let (mut rest, mut arguments) = (text, ArgumentClues::default());
        let (mut known, mut new_fork) = (None, None);
        self.frames.clear();
        loop {
            let (depth, creator) = (self.frames.len(), rest.strip_prefix(CREATED_BY.as_bytes()));
            let (is_creator, lines) = (creator.is_some(), creator.unwrap_or(rest));
            let compare_with =
                |stack: Option<u32>| compare(lines, lexicon.raw_frame(stack?, depth, is_creator)?, is_creator, lexicon);
            let mut found = compare_with(known);
            if found.is_none() && new_fork.is_none() {
                let location = self.forks.hasher().hash_one(location_of(lines)?);
                let fork = Fork { known, depth: depth as u32, location };
                known = self.forks.get(&fork).copied();
                found = compare_with(known);
                if found.is_none() {
                    (known, new_fork) = (None, Some(fork));
                }
            }
            let found = found.or_else(|| look_up(lines, is_creator, lexicon))?;
            rest = found.rest;
            if is_creator {
                let (_, parent) =
                    grammar::parent(found.detail).ok().filter(|(rest, _)| rest.is_empty() && depth > 0)?;
                let stack = known.unwrap_or_else(|| lexicon.add_stack(&self.frames, Some(found.frame)));
                self.forks.extend(new_fork.map(|fork| (fork, stack)));
                let (bytes, lines) = (text.len() - rest.len(), 2 * (depth as u64 + 1));
                return Some(WholeStack { bytes, lines, stack, arguments, parent });
            }
            if depth == limits::FRAMES_PER_STACK {
                return None;
            }
            self.frames.push(found.frame);
            arguments.add(Call::new(found.frame.0, found.detail, lexicon), lexicon);
        }
    }
}

#[inline]
fn compare<'a>(text: &'a [u8], frame: RawFrame, is_creator: bool, lexicon: &Lexicon) -> Option<FrameLines<'a>> {
    let (function, place) = lexicon.text_of(frame);
    let (detail, rest) = match text.strip_prefix(function)? {
        rest @ [b' ' | b'\n' | b'\r', ..] if is_creator => split_line(rest)?,
        _ if is_creator => return None,
        [b'(', b'.', b'.', b'.', b')', rest @ ..] => (&b"..."[..], after_line_break(rest)?),
        [b'(', rest @ ..] => {
            let (arguments, rest) = rest.split_at(memchr2(b')', b'\n', rest)?);
            (arguments, after_line_break(rest.strip_prefix(b")")?)?)
        }
        _ => return None,
    };
    let rest = match rest.strip_prefix(b"\t")?.strip_prefix(place)? {
        // A crash prints each frame's registers.
        rest @ [b' ', b'f', b'p', b'=', ..] => split_line(rest)?.1,
        rest => after_line_break(rest)?,
    };
    Some(FrameLines { frame, detail, rest })
}

/// The second line of a frame, up to any registers.
fn location_of(text: &[u8]) -> Option<&[u8]> {
    let (_, rest) = split_line(text)?;
    Some(&rest[..memchr2(b'\n', b'=', rest)?])
}

fn look_up<'a>(text: &'a [u8], is_creator: bool, lexicon: &mut Lexicon) -> Option<FrameLines<'a>> {
    let (call, rest) = split_line(text)?;
    let (location, rest) = split_line(rest.strip_prefix(b"\t")?)?;
    let (name, detail) = match is_creator {
        true => call.split_at(memchr(b' ', call).unwrap_or(call.len())),
        false => grammar::split_call(call)?,
    };
    let function = lexicon.known_function(name).or_else(|| {
        let is_name = name.first()?.is_ascii_alphabetic() && matches!(grammar::function_name(name), Ok(([], _)));
        is_name.then(|| lexicon.add_function(name))
    })?;
    let place = lexicon.known_place(location).or_else(|| match grammar::location(location) {
        Ok(([], found)) if !found.file.starts_with(b"\t") && !found.file.starts_with(b" ") => {
            Some(lexicon.add_place(&found))
        }
        _ => None,
    })?;
    Some(FrameLines { frame: (function, place), detail, rest })
}

fn split_line(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (line, rest) = text.split_at(memchr(b'\n', text)?);
    Some((line.strip_suffix(b"\r").unwrap_or(line), &rest[1..]))
}

#[inline]
fn after_line_break(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] => Some(rest),
        _ => None,
    }
}
