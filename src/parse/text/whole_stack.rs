//! Reads all the lines of one goroutine at once, where they stand exactly as the runtime printed them.
//!
//! A large dump repeats a few hundred stacks, apart from their arguments. So the text is compared with a stack that
//! was read before, and only the arguments are parsed. At the first byte that differs, the comparison goes on with
//! the stack that differed in that way before.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use memchr::{memchr, memchr2, memmem};
use nom::character::complete::{u32, u64};
use wide::u8x16;

use crate::limits;
use crate::parse::assemble::traceback::record::{RecordShape, WholeStack};
use crate::parse::grammar::{self, CREATED_BY, HEADER, Header, Piece};
use crate::parse::lexicon::token::Arguments;
use crate::parse::lexicon::{FirstArgument, Lexicon, RawFrame};

/// Room for the text of a few thousand stacks. When it is full, they are all forgotten.
const KEPT_BYTES: usize = 2 << 20;
/// Nearly every list of arguments is shorter.
const USUAL_BLANK: usize = 64;

/// The stacks read so far, as a tree of their text that branches towards the creators.
#[derive(Default)]
pub struct WholeStacks {
    /// The stretches of one stack follow each other.
    stretches: Vec<Stretch>,
    text: Vec<u8>,
    /// The stretch to go on with, by an offset in `text`, the byte that came in place of the one there, and a hash of
    /// the next location. The hash saves going through a fork for each stack whose next frame starts alike.
    forks: HashMap<(u32, u8, u64), u32>,
    raw_frames: Vec<RawFrame>,
}

/// Text that is the same in every goroutine with this stack, and the blank that follows it.
struct Stretch {
    text: Range<u32>,
    blank: Blank,
}

/// A part of the text that differs from goroutine to goroutine.
#[derive(Clone, Copy)]
enum Blank {
    Id,
    Minutes,
    Arguments(FirstArgument),
    /// A crash prints each frame's registers.
    Registers,
    /// The id of the goroutine that started this one.
    Parent,
    End(RecordShape),
}

impl WholeStacks {
    /// `text` starts at a header or below one. Any line out of the ordinary leaves it all to be read line by line.
    pub fn read(&mut self, text: &[u8], lexicon: &mut Lexicon) -> Option<WholeStack> {
        if self.text.is_empty() || self.text.len() > KEPT_BYTES {
            self.stretches.clear();
            self.text.clear();
            self.forks.clear();
            self.learn(text, 0, lexicon)?;
        }
        let (mut rest, mut next, mut whole) = (text, 0, WholeStack::default());
        loop {
            let Stretch { text: Range { start, end }, blank } = self.stretches[next];
            let expected = &self.text[start as usize..end as usize];
            if !rest.starts_with(expected) {
                let same = common_prefix(expected, rest);
                rest = &rest[same..];
                let fork = (
                    start + same as u32,
                    *rest.first()?,
                    next_location(rest).map_or(0, |end| self.forks.hasher().hash_one(end)),
                );
                next = match self.forks.get(&fork) {
                    Some(&known) => known as usize,
                    None => {
                        let new = self.learn(text, text.len() - rest.len(), lexicon)?;
                        self.forks.insert(fork, new as u32);
                        new
                    }
                };
                continue;
            }
            (rest, next) = (&rest[expected.len()..], next + 1);
            match blank {
                Blank::Id => (rest, whole.id) = u64::<_, ()>(rest).ok()?,
                Blank::Minutes => (rest, whole.minutes) = u32::<_, ()>(rest).ok()?,
                Blank::Arguments(first) => {
                    let list;
                    (list, rest) = rest.split_at(blank_length(rest)?);
                    whole.arguments.add(Arguments::new(list, first));
                }
                Blank::Registers => rest = &rest[blank_length(rest)?..],
                Blank::Parent => (rest, whole.parent) = grammar::parent(rest).ok()?,
                Blank::End(shape) => return Some(WholeStack { bytes: text.len() - rest.len(), shape, ..whole }),
            }
        }
    }

    /// Keeps the stack at the start of `text` from the offset `from` on, and returns its first new stretch.
    #[cold]
    fn learn(&mut self, text: &[u8], mut from: usize, lexicon: &mut Lexicon) -> Option<usize> {
        let mut blanks = self.blanks(text, lexicon)?;
        // A difference inside a blank cannot be told from the next goroutine's, so no branch can start there.
        blanks.retain(|(span, _)| span.start >= from || span.end > from);
        if blanks.first()?.0.start < from {
            return None;
        }
        let first_new = self.stretches.len();
        for (span, blank) in blanks {
            let start = self.text.len() as u32;
            self.text.extend_from_slice(&text[from..span.start]);
            self.stretches.push(Stretch { text: start..self.text.len() as u32, blank });
            from = span.end;
        }
        Some(first_new)
    }

    /// Reads a stack by the grammar, and returns its blanks.
    fn blanks(&mut self, text: &[u8], lexicon: &mut Lexicon) -> Option<Vec<(Range<usize>, Blank)>> {
        let (mut blanks, mut start, mut shape) = (Vec::new(), 0, RecordShape::default());
        let (first_line, below) = split_line(text)?;
        if let Ok(([], Piece::Header(header))) = grammar::header(first_line) {
            blanks = header_blanks(first_line, &header)?;
            (shape.state, shape.locked_to_thread) = (Some(lexicon.add_state(header.state)), header.locked_to_thread);
            start = text.len() - below.len();
        }
        self.raw_frames.clear();
        for depth in 0..=limits::FRAMES_PER_STACK as u32 {
            let (call, second_line) = split_line(&text[start..])?;
            let (place, rest) = split_line(second_line.strip_prefix(b"\t")?)?;
            let Ok(([], location)) = grammar::location(place) else { return None };
            let creator = grammar::split_creator(call).filter(|_| depth > 0);
            let (name, detail) = creator.or_else(|| grammar::split_call(call))?;
            let function = lexicon.add_plain_function(name).filter(|_| !matches!(place[0], b'\t' | b' '))?;
            let frame = (function, lexicon.add_place(&location));
            if creator.is_some() {
                let Ok(([], _)) = grammar::parent(detail) else { return None };
                blanks.push((start + CREATED_BY.len() + name.len()..start + call.len(), Blank::Parent));
            } else if Arguments::can_differ(detail) {
                let first = lexicon.function(function).first_argument;
                blanks.push((start + name.len() + "(".len()..start + call.len() - ")".len(), Blank::Arguments(first)));
            }
            start = text.len() - rest.len();
            if location.text.len() < place.len() {
                let registers = text.len() - second_line.len() + "\t".len() + location.text.len() + " fp=".len();
                blanks.push((registers..start - "\n".len(), Blank::Registers));
            }
            if creator.is_some() {
                let stack = lexicon.add_stack(&self.raw_frames, Some(frame));
                blanks.push((start..start, Blank::End(RecordShape { stack, lines: 2 * (depth + 1), ..shape })));
                return Some(blanks);
            }
            self.raw_frames.push(frame);
        }
        None
    }
}

/// Where a header has its id and its minutes. Returns nothing if more than those may differ between goroutines.
fn header_blanks(line: &[u8], header: &Header) -> Option<Vec<(Range<usize>, Blank)>> {
    let digits_before = |word: &str| {
        let end = memmem::rfind(line, word.as_bytes())?;
        Some(line[..end].iter().rposition(|byte| !byte.is_ascii_digit())? + 1..end)
    };
    let id = digits_before(" [")
        .filter(|id| id.start == HEADER.len() && header.labels.is_none() && header.tool.is_none())?;
    let minutes = digits_before(" minute").filter(|_| header.minutes > 0);
    Some([(id, Blank::Id)].into_iter().chain(minutes.map(|minutes| (minutes, Blank::Minutes))).collect())
}

/// How many bytes the two start with alike.
fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    let steps = one.as_chunks::<16>().0.iter().zip(other.as_chunks().0);
    let same = 16 * steps.take_while(|(one, other)| one == other).count();
    same + one[same..].iter().zip(&other[same..]).take_while(|(one, other)| one == other).count()
}

/// How far it is to the end of the arguments or of the line. A call of `memchr` would cost more than the search.
#[inline(always)]
fn blank_length(text: &[u8]) -> Option<usize> {
    let ends_in = |bytes: &[u8; 16]| {
        let bytes = u8x16::from_array(*bytes);
        u64::from((bytes.simd_eq(u8x16::splat(b')')) | bytes.simd_eq(u8x16::splat(b'\n'))).to_bitmask())
    };
    let ends =
        |near: &[u8; USUAL_BLANK]| near.as_chunks().0.iter().rfold(0, |later, bytes| later << 16 | ends_in(bytes));
    match text.first_chunk().map(ends) {
        Some(ends @ 1..) => Some(ends.trailing_zeros() as usize),
        _ => memchr2(b')', b'\n', text),
    }
}

/// The last bytes of the next location, which have its line and offset, without any registers.
fn next_location(text: &[u8]) -> Option<u128> {
    // The text may have no tabs at all, so the search ends after a header and a call.
    let near = &text[..text.len().min(4 * grammar::LONGEST_PART)];
    let line = &near[memchr(b'\t', near)?..];
    line[..memchr2(b'\n', b'=', line)?].last_chunk().map(|&end| u128::from_le_bytes(end))
}

fn split_line(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (line, rest) = text.split_at(memchr(b'\n', text)?);
    Some((line.strip_suffix(b"\r").unwrap_or(line), &rest[1..]))
}
