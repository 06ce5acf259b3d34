//! The lines that `--pid` writes after the last goroutine.

use std::borrow::Cow;

use foldhash::HashMap;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take, take_till};
use nom::character::complete::{u8, u64};
use nom::combinator::{fail, opt, peek, rest, value, verify};
use nom::sequence::preceded;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::grammar::{LONGEST_PART, Parsed, Piece, TrailerLine, address};
use super::lexicon::table::Table;
use crate::model::code::Direction;
use crate::model::live::{Build, Channel, ChannelCase, Live, Record, without_struct_tags};

pub const PREFIX: &str = "gdiff ";
const CHANNEL: &str = "channel ";
const GOROUTINE: &str = "g ";

pub fn line(input: &[u8]) -> Parsed<'_> {
    // The first line shows that the stacks are over, even when it is cut short.
    let opening = preceded((tag("build"), peek(tag(" go="))), alt((build, value(Build::default(), rest))));
    let opening = opening.map(TrailerLine::Build);
    let end = value(TrailerLine::End, tag("end"));
    let damaged = value(TrailerLine::Damaged, alt((tag(GOROUTINE), tag(CHANNEL), tag("fact "))));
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
    (channel_address, description).map(|(address, channel)| TrailerLine::Channel(address, channel)).parse(input)
}

#[inline]
fn channel_address(input: &[u8]) -> Parsed<'_, u64> {
    address(after(CHANNEL, input)?)
}

fn description(input: &[u8]) -> Parsed<'_, Channel> {
    (preceded(tag(" len="), u64), preceded(tag(" cap="), u64), preceded(tag(" elem="), type_name))
        .map(|(length, capacity, element)| Channel { element: without_struct_tags(&element).into(), length, capacity })
        .parse(input)
}

/// `g 19 runs=6 recv=0xc000102060 send=0xc0001020c0`
fn goroutine(input: &[u8]) -> Parsed<'_, TrailerLine> {
    let mut waits = Vec::new();
    let (rest, (id, runs)) = goroutine_into(input, &mut waits)?;
    Ok((rest, TrailerLine::Goroutine { id, runs, waits }))
}

/// Returns the goroutine's id and runs, and puts its waits in `waits`.
#[inline]
fn goroutine_into<'a>(input: &'a [u8], waits: &mut Vec<ChannelCase>) -> Parsed<'a, (u64, u8)> {
    let (rest, id) = u64(after(GOROUTINE, input)?)?;
    let (mut rest, runs) = u8(after(" runs=", rest)?)?;
    waits.clear();
    while let Ok((later, wait)) = wait(rest) {
        waits.push(wait);
        rest = later;
    }
    Ok((rest, (id, runs)))
}

#[inline]
fn wait(input: &[u8]) -> Parsed<'_, ChannelCase> {
    let (rest, direction) = match after(" recv=", input) {
        Ok(rest) => (rest, Direction::Receive),
        Err(_) => (after(" send=", input)?, Direction::Send),
    };
    address(rest).map(|(rest, address)| (rest, (direction, address)))
}

/// What follows `word`. nom's `tag` compares a byte at a time, which is slow over a million lines.
#[inline]
fn after<'a>(word: &str, input: &'a [u8]) -> Result<&'a [u8], nom::Err<()>> {
    input.strip_prefix(word.as_bytes()).ok_or(nom::Err::Error(()))
}

/// Whether a text starts like the line of a channel or a goroutine.
#[inline]
pub fn starts_list_line(text: &[u8]) -> bool {
    after(PREFIX, text).is_ok_and(|line| after(GOROUTINE, line).is_ok() || after(CHANNEL, line).is_ok())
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
    /// Those numbers by the descriptions as printed, which spares parsing one twice.
    printed_descriptions: Table<u8, u32>,
    /// A line counts once the next has begun, because a number that was cut short is still a number.
    latest: Option<TrailerLine>,
    has_damaged_line: bool,
}

impl Trailer {
    pub fn with_capacity(goroutines: usize) -> Trailer {
        Trailer { live: Live::with_capacity(goroutines), ..Trailer::default() }
    }

    pub fn push(&mut self, line: TrailerLine) {
        self.add_latest();
        self.latest = Some(line);
    }

    /// Reads the bare lines of channels and goroutines with which `text` starts, since a large dump has millions.
    /// The last of them is left for [`Self::push`]. Returns how many it has read, and the rest of the text.
    pub fn read_list<'a>(&mut self, mut text: &'a [u8]) -> (usize, &'a [u8]) {
        self.add_latest();
        let (mut lines, mut waits) = (0, Vec::new());
        while let Some(end) = memchr::memchr(b'\n', text)
            && starts_list_line(&text[end + 1..])
            && self.add_list_line(text[..end].trim_ascii_end(), &mut waits).is_some()
        {
            (lines, text) = (lines + 1, &text[end + 1..]);
        }
        (lines, text)
    }

    fn add_list_line(&mut self, line: &[u8], waits: &mut Vec<ChannelCase>) -> Option<()> {
        let line = after(PREFIX, line).ok()?;
        if let Ok(([], (id, runs))) = goroutine_into(line, waits) {
            self.live.add_goroutine(id, runs, waits);
            return Some(());
        }
        let (printed, address) = channel_address(line).ok()?;
        let known = self.printed_descriptions.find(printed).or_else(|| {
            let Ok(([], channel)) = description(printed) else { return None };
            let number = self.number(channel);
            Some(self.printed_descriptions.find_or_add(printed, || number))
        })?;
        self.live.add_channel(address, self.printed_descriptions[known]);
        Some(())
    }

    fn add_latest(&mut self) {
        match self.latest.take() {
            Some(TrailerLine::Build(build)) => self.live.build = build,
            Some(TrailerLine::Channel(address, channel)) => {
                let number = self.number(channel);
                self.live.add_channel(address, number);
            }
            Some(TrailerLine::Goroutine { id, runs, waits }) => self.live.add_goroutine(id, runs, &waits),
            Some(TrailerLine::Record(record)) => self.live.add(record),
            Some(TrailerLine::Damaged) => self.has_damaged_line = true,
            Some(TrailerLine::NewerFact | TrailerLine::End) | None => {}
        }
    }

    fn number(&mut self, channel: Channel) -> u32 {
        let next = self.descriptions.len() as u32;
        *self.descriptions.entry(channel).or_insert(next)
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
        self.live.finish(descriptions.into_iter().map(|(channel, _)| channel).collect())
    }
}
