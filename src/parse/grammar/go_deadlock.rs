//! The lines of a report of `github.com/sasha-s/go-deadlock`.

use std::time::Duration;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, space1, u64};
use nom::combinator::{opt, value};
use nom::sequence::{delimited, preceded};

use super::{LONGEST_PART, Location, Marker, Parsed, Piece};
use crate::parse::grammar;

pub const OPENING: &str = "POTENTIAL DEADLOCK:";
pub const WAITING: &str = "Have been trying to lock it again for more than ";
pub const CURRENT: &str = "current goroutine ";
pub const DOING_NOW: &str = "Here is what goroutine ";
pub const ALL_GOROUTINES: &str = "All current goroutines:";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockLine {
    Opening,
    /// The next goroutine to be named has waited this long.
    Waiting(Duration),
    /// The next stack is this goroutine's, at a call that takes this lock.
    Locker {
        id: u64,
        lock: u64,
        is_recursive: bool,
    },
    /// The traceback of this holder follows.
    DoingNow(u64),
    AllGoroutines,
}

/// What a frame's line says besides its function and location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LockCall {
    pub is_innermost: bool,
    pub is_read_lock: bool,
}

pub fn line(input: &[u8]) -> Parsed<'_> {
    let locker = (opt(tag("current ")), preceded(tag("goroutine "), u64), preceded(tag(" lock "), grammar::address));
    alt((
        locker.map(|(current, id, lock)| LockLine::Locker { id, lock, is_recursive: current.is_some() }),
        value(LockLine::Opening, tag(OPENING)),
        preceded(tag(WAITING), grammar::duration).map(LockLine::Waiting),
        delimited(tag(DOING_NOW), u64, tag(" doing now")).map(LockLine::DoingNow),
        value(LockLine::AllGoroutines, tag(ALL_GOROUTINES)),
    ))
    .map(|line| Piece::Marker(Marker::Lock(line)))
    .parse(input)
}

/// Reads what follows the location in `core.go:140 peal.(*Tower).retune { t.mu.Lock() } <<<<<`. Where the
/// program cannot open its source, `???` stands for the code.
pub fn frame<'a>(location: Location<'a>, input: &'a [u8]) -> Parsed<'a> {
    let code = alt((tag("{ "), tag("???")));
    let (rest, function) = delimited(space1, grammar::function_name, (char(' '), code)).parse(input)?;
    let (code, rest) = rest.split_at(rest.len().min(LONGEST_PART));
    let has = |text: &[u8], part: &str| memchr::memmem::find(text, part.as_bytes()).is_some();
    let is_read_lock = has(code, "RLock(") || function.ends_with(b".RLock");
    let call = LockCall { is_innermost: has(code, "<<<<<"), is_read_lock };
    Ok((rest, Piece::LockFrame { function, location, call }))
}
