//! The lines of the Delve debugger's `goroutines` and `goroutines -t`.

use jiff::SignedDuration;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while, take_while1};
use nom::character::complete::{char, hex_digit1, space1, u32, u64};
use nom::combinator::{opt, recognize};
use nom::sequence::{delimited, terminated};

use super::{Listed, Marker, Parsed, Piece, take_through};
use crate::parse::grammar;

/// `Goroutine 18 - User: ./main.go:41 main.wind (0x6a2210) (thread 512) [chan send 81236410022]`
pub fn goroutine(input: &[u8]) -> Parsed<'_> {
    let kind = terminated(alt((tag("User"), tag("Runtime"), tag("Start"), tag("Go"))), tag(": "));
    let (input, (id, kind)) = (delimited(tag("Goroutine "), u64, tag(" - ")), opt(kind)).parse(input)?;
    let (input, frame) = terminated(|input| take_through(input, " (0x"), (hex_digit1, char(')'))).parse(input)?;
    let thread = opt((tag(" (thread "), u64, char(')')));
    let (rest, (thread, wait)) = (thread, opt((tag(" ["), |input| take_through(input, "]")))).parse(input)?;
    let (function, location) = match grammar::location(frame) {
        Ok((function, location)) => (function.trim_ascii(), Some(location)),
        Err(_) => (frame.rsplit(|&byte| byte == b' ').next().unwrap_or_default(), None),
    };
    let (shows_creator, is_on_thread) = (kind == Some(b"Go"), thread.is_some());
    let wait = wait.map_or(&[][..], |(_, wait)| wait);
    Ok((rest, Piece::Listed(Listed { id, function, location, shows_creator, is_on_thread, wait })))
}

/// `3  0x00000000004a9eab in main.(*Queue[go.shape.struct { n int }]).Pop`
pub fn frame(input: &[u8]) -> Parsed<'_> {
    let stem = take_while1(|byte| byte != b'[' && (grammar::is_name_byte(byte) || byte == b'?'));
    let function = recognize((stem, opt(type_arguments), take_while(grammar::is_name_byte)));
    (terminated(u32, (space1, grammar::address, tag(" in "))), function)
        .map(|(depth, function)| Piece::ListedFrame { depth, function })
        .parse(input)
}

fn type_arguments(input: &[u8]) -> Parsed<'_, ()> {
    char('[').parse(input)?;
    let mut depth = 0;
    let end = input.iter().take(grammar::LONGEST_PART).position(|&byte| {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        depth == 0
    });
    end.map(|end| (&input[end + 1..], ())).ok_or(nom::Err::Error(()))
}

/// `[12 goroutines]`, which older releases print before the listing and newer ones after it.
pub fn total(input: &[u8]) -> Parsed<'_> {
    delimited(char('['), u64, tag(" goroutines]")).map(|total| Piece::Marker(Marker::ListingTotal(total))).parse(input)
}

/// What stands between the brackets of a goroutine's line.
#[derive(Clone, Copy, Debug, Default)]
pub struct ListedWait<'a> {
    pub reason: &'a str,
    /// Delve prints the runtime's number for a reason when Go is newer than Delve.
    pub number: Option<u32>,
    pub since: Option<Since>,
}

#[derive(Clone, Copy, Debug)]
pub enum Since {
    Ago(SignedDuration),
    /// A reading of a clock whose zero is not known.
    Clock(SignedDuration),
}

/// Some releases take the runtime's clock, which starts at boot, to have started in 1970.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(20 * 365 * 24);

impl ListedWait<'_> {
    pub fn new(text: &str) -> ListedWait<'_> {
        if let Some(rest) = text.strip_prefix("unknown wait reason ") {
            let (number, time) = rest.split_once(' ').unwrap_or((rest, ""));
            return ListedWait { reason: "", number: number.parse().ok(), since: since(time) };
        }
        match text.rsplit_once(' ').and_then(|(reason, time)| Some((reason, since(time)?))) {
            Some((reason, since)) => ListedWait { reason, number: None, since: Some(since) },
            None => ListedWait { reason: text, ..ListedWait::default() },
        }
    }
}

fn since(text: &str) -> Option<Since> {
    if let Ok(nanoseconds) = text.parse() {
        return Some(Since::Clock(SignedDuration::from_nanos(nanoseconds)));
    }
    let ago: SignedDuration = text.parse().ok().filter(SignedDuration::is_positive)?;
    Some(if ago > LONGEST_WAIT { Since::Clock(-ago) } else { Since::Ago(ago) })
}

/// Goroutine 2 is always the collector's helper, and its number tells whether [`reason_of`] applies.
pub const FORCE_GC: (u64, u32) = (2, 11);

/// The wait reasons of Go 1.26 and 1.27.
pub fn reason_of(number: u32) -> Option<&'static str> {
    Some(match number {
        2 => "IO wait",
        13 => "semacquire",
        14 => "sleep",
        15 => "chan receive (nil chan)",
        16 => "chan send (nil chan)",
        17 => "select (no cases)",
        18 => "select",
        19 => "chan receive",
        20 => "chan send",
        21 => "sync.Cond.Wait",
        22 => "sync.Mutex.Lock",
        23 => "sync.RWMutex.RLock",
        24 => "sync.RWMutex.Lock",
        25 => "sync.WaitGroup.Wait",
        _ => return None,
    })
}
