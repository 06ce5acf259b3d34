//! The lines that `--pid` writes after the last goroutine.

use std::borrow::Cow;

use foldhash::HashMap;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take, take_till};
use nom::character::complete::{u8, u64};
use nom::combinator::{fail, opt, peek, rest, value, verify};
use nom::multi::many0;
use nom::sequence::preceded;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::grammar::{LONGEST_PART, Parsed, Piece, TrailerLine, address};
use crate::model::code::Direction;
use crate::model::live::{Build, Channel, Live, Record, without_struct_tags};

pub const PREFIX: &str = "gdiff ";

pub fn line(input: &[u8]) -> Parsed<'_> {
    // The first line shows that the stacks are over, even when it is cut short.
    let opening = preceded((tag("build"), peek(tag(" go="))), alt((build, value(Build::default(), rest))));
    let opening = opening.map(TrailerLine::Build);
    let end = value(TrailerLine::End, tag("end"));
    let damaged = value(TrailerLine::Damaged, alt((tag("g "), tag("channel "), tag("fact "))));
    preceded(tag(PREFIX), alt((goroutine, channel, fact, opening, end, damaged)))
        .map(|line| Piece::Trailer(Box::new(line)))
        .parse(input)
}

/// ` go=go1.26.3 module=example.com/shop version=v1.2.3 revision=0123abc modified=false release=1.2`
fn build(input: &[u8]) -> Parsed<'_, Build> {
    let field = |key| preceded(tag(key), word);
    let modified = preceded(tag(" modified="), opt(alt((value(true, tag("true")), value(false, tag("false"))))));
    (field(" go="), field(" module="), field(" version="), field(" revision="), modified, opt(field(" release=")))
        .map(|(go, module, version, revision, modified, release)| Build {
            go,
            module,
            version,
            release: release.unwrap_or_default(),
            revision,
            is_modified: modified == Some(true),
        })
        .parse(input)
}

/// `channel 0xc000102060 len=0 cap=4 elem=main.job`
fn channel(input: &[u8]) -> Parsed<'_, TrailerLine> {
    let element = preceded(tag(" elem="), type_name);
    (preceded(tag("channel "), address), preceded(tag(" len="), u64), preceded(tag(" cap="), u64), element)
        .map(|(address, length, capacity, element)| {
            TrailerLine::Channel(address, Channel { element: without_struct_tags(&element).into(), length, capacity })
        })
        .parse(input)
}

/// `g 19 runs=6 recv=0xc000102060 send=0xc0001020c0`
fn goroutine(input: &[u8]) -> Parsed<'_, TrailerLine> {
    let direction = alt((value(Direction::Receive, tag(" recv=")), value(Direction::Send, tag(" send="))));
    (preceded(tag("g "), u64), preceded(tag(" runs="), u8), many0((direction, address)))
        .map(|(id, runs, waits)| TrailerLine::Goroutine { id, runs, waits })
        .parse(input)
}

/// `fact {"unwakeable":{"ids":[19]}}`
fn fact(input: &[u8]) -> Parsed<'_, TrailerLine> {
    type Object = HashMap<String, IgnoredAny>;
    let is_newer = |object: &Object| object.len() == 1 && !object.keys().any(|key| Record::is_kind(key));
    let newer = value(TrailerLine::NewerFact, verify(json::<Object>, is_newer));
    preceded(tag("fact "), alt((json.map(TrailerLine::Record), newer))).parse(input)
}

/// One JSON value. A log may put its own text after the value.
fn json<T: DeserializeOwned>(input: &[u8]) -> Parsed<'_, T> {
    let mut values = serde_json::Deserializer::from_slice(input).into_iter();
    match values.next() {
        Some(Ok(value)) => Ok((&input[values.byte_offset()..], value)),
        _ => fail().parse(input),
    }
}

/// A type's name runs to the end of the line, or to the quote that ends a log's message. The quote of a struct tag
/// follows a space.
fn type_name(input: &[u8]) -> Parsed<'_, Cow<'_, str>> {
    let closing_quote = memchr::memchr(b'"', input).filter(|&quote| !input[..quote].ends_with(b" "));
    take(closing_quote.unwrap_or(input.len())).map(text).parse(input)
}

fn word(input: &[u8]) -> Parsed<'_, String> {
    take_till(|byte| byte == b' ' || byte == b'"').map(|word| text(word).into_owned()).parse(input)
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_PART)])
}

/// Collects the lines of one trailer.
#[derive(Default)]
pub struct Trailer {
    pub live: Live,
    /// Each distinct description of a channel, with its number.
    descriptions: HashMap<Channel, u32>,
    /// The address of each channel, with the number of its description.
    channels: Vec<(u64, u32)>,
    /// A line counts once the next has begun, because a number that was cut short is still a number.
    latest: Option<TrailerLine>,
    has_damaged_line: bool,
}

impl Trailer {
    pub fn push(&mut self, line: TrailerLine) {
        match self.latest.replace(line) {
            Some(TrailerLine::Build(build)) => self.live.build = build,
            Some(TrailerLine::Channel(address, channel)) => {
                let next = self.descriptions.len() as u32;
                self.channels.push((address, *self.descriptions.entry(channel).or_insert(next)));
            }
            Some(TrailerLine::Goroutine { id, runs, waits }) => self.live.add_goroutine(id, runs, &waits),
            Some(TrailerLine::Record(record)) => self.live.add(record),
            Some(TrailerLine::Damaged) => self.has_damaged_line = true,
            Some(TrailerLine::NewerFact | TrailerLine::End) | None => {}
        }
    }

    pub fn has_ended(&self) -> bool {
        self.latest == Some(TrailerLine::End)
    }

    pub fn is_whole(&self) -> bool {
        self.has_ended() && !self.has_damaged_line
    }

    pub fn finish(mut self) -> Live {
        if !self.is_whole() {
            self.live.allow_for_lost_lines();
        }
        let mut descriptions = Vec::from_iter(self.descriptions);
        descriptions.sort_unstable_by_key(|&(_, number)| number);
        self.live.finish(self.channels, descriptions.into_iter().map(|(channel, _)| channel).collect())
    }
}
