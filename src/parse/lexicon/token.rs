//! The pieces of a dump with their text interned, which is all that the assemblers see.

use std::hash::BuildHasher;

use super::{FirstArgument, Lexicon, Place, RawFrame};
use crate::limits;
use crate::model::{RunningTest, Tool};
use crate::parse::grammar::go_deadlock::LockCall;
use crate::parse::grammar::{self, Certainty, Marker, Piece, TrailerLine};

#[derive(Clone, Debug)]
pub enum Token {
    Header(Header),
    Call(Call),
    Shortened { function: u32, place: Option<Place> },
    LockFrame { frame: RawFrame, call: LockCall },
    Creator { function: u32, parent: u64, is_bare: bool },
    Location { place: Place, certainty: Certainty },
    Marker(Marker),
    Crash(Box<str>),
    RunningTest(Box<RunningTest>),
    Listed(Box<Listed>),
    ListedFrame { depth: u32, function: u32 },
    Record { count: u64, pcs: Box<[u64]> },
    Labels(Box<str>),
    RecordFrame { address: u64, frame: RawFrame },
    Trailer(Box<TrailerLine>),
}

#[derive(Clone, Debug, Default)]
pub struct Header {
    pub id: u64,
    pub state: u32,
    pub minutes: u32,
    pub locked_to_thread: bool,
    pub labels: Option<Box<str>>,
    pub tool: Option<Tool>,
}

/// A goroutine's line in one of Delve's listings.
#[derive(Clone, Debug)]
pub struct Listed {
    pub id: u64,
    pub frame: RawFrame,
    pub shows_creator: bool,
    pub is_on_thread: bool,
    pub wait: Box<str>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Call {
    pub function: u32,
    pub is_inlined: bool,
    /// Only the runtime prints such arguments. Source code and prose have `f()` too.
    pub is_from_runtime: bool,
    /// A blank line, or several other lines, stand between the call and the dump's previous line.
    pub stands_apart: bool,
    pub arguments: Arguments,
}

impl Call {
    #[inline]
    pub fn new(function: u32, arguments: &[u8], lexicon: &Lexicon) -> Call {
        Call {
            function,
            is_inlined: arguments == b"...",
            is_from_runtime: !arguments.is_empty() && grammar::starts_like_arguments(arguments),
            stands_apart: false,
            arguments: Arguments::new(arguments, lexicon.function(function).first_argument),
        }
    }
}

/// What is kept of one call's arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arguments {
    pub kind: FirstArgument,
    /// Zero where the first argument tells nothing.
    pub first: u64,
    pub hash: u32,
}

impl Arguments {
    /// Whether another goroutine at the same frame may show other arguments. An inlined call shows only dots.
    pub fn can_differ(text: &[u8]) -> bool {
        !matches!(text, b"" | b"...")
    }

    #[inline(always)]
    pub fn new(text: &[u8], kind: FirstArgument) -> Arguments {
        let first = match kind {
            FirstArgument::Nothing => 0,
            _ => grammar::first_argument(text).unwrap_or(0),
        };
        // The receiver comes first and the request or its context last, so the two ends are enough.
        let hasher = foldhash::fast::FixedState::default();
        let hash = match (text.first_chunk(), text.last_chunk()) {
            (Some(&first), Some(&last)) => hasher.hash_one((u128::from_le_bytes(first), u128::from_le_bytes(last))),
            _ if Arguments::can_differ(text) => hasher.hash_one(text),
            _ => 0,
        };
        Arguments { kind, first, hash: hash as u32 }
    }
}

impl Token {
    pub fn new(piece: Piece, certainty: Certainty, lexicon: &mut Lexicon) -> Token {
        let text = String::from_utf8_lossy;
        match piece {
            Piece::Header(header) => Token::Header(Header {
                id: header.id,
                state: lexicon.add_state(header.state),
                minutes: header.minutes,
                locked_to_thread: header.locked_to_thread,
                labels: header.labels.map(|labels| text(labels).into()),
                tool: header.tool,
            }),
            Piece::Listed(grammar::Listed { id, function, location, shows_creator, is_on_thread, wait }) => {
                let place = match location {
                    Some(location) => lexicon.add_place(&location),
                    None => lexicon.unknown_place(),
                };
                let frame = (lexicon.add_function(function), place);
                Token::Listed(Box::new(Listed { id, frame, shows_creator, is_on_thread, wait: text(wait).into() }))
            }
            Piece::ListedFrame { depth, function } => {
                Token::ListedFrame { depth, function: lexicon.add_function(function) }
            }
            Piece::RunningTest { name, age } => {
                Token::RunningTest(Box::new(RunningTest { name: text(name).into(), age }))
            }
            Piece::Shortened { function, location } => {
                let place = location.map(|location| lexicon.add_place(&location));
                Token::Shortened { function: lexicon.add_function(function), place }
            }
            Piece::LockFrame { function, location, call } => {
                Token::LockFrame { frame: (lexicon.add_function(function), lexicon.add_place(&location)), call }
            }
            Piece::Call { function, arguments } => {
                Token::Call(Call::new(lexicon.add_function(function), arguments, lexicon))
            }
            Piece::Creator { function, parent, is_bare } => {
                Token::Creator { function: lexicon.add_function(function), parent, is_bare }
            }
            Piece::Location(location) => Token::Location { place: lexicon.add_place(&location), certainty },
            Piece::Trailer(line) => Token::Trailer(line),
            Piece::Marker(marker) => Token::Marker(marker),
            Piece::Crash(message) => Token::Crash(text(message).into()),
            Piece::Record { count, pcs } => {
                Token::Record { count, pcs: grammar::pcs(pcs).take(2 * limits::FRAMES_PER_STACK).collect() }
            }
            Piece::Labels(labels) => Token::Labels(text(labels).into()),
            Piece::RecordFrame { address, function, location } => {
                let place = lexicon.add_line(location.file, location.line);
                Token::RecordFrame { address, frame: (lexicon.add_function(function), place) }
            }
        }
    }

    /// Whether this may just as well be a logger naming its own source line.
    pub fn is_doubtful(&self) -> bool {
        matches!(self, Token::Location { certainty, .. } if !certainty.is_firm())
    }
}

/// Whether a debug=1 frame line belongs to this PC. Such a line has the PC less one, or at times the PC.
pub fn is_frame_of(pc: u64, address: u64) -> bool {
    pc.wrapping_sub(address) <= 1
}
