//! Finds the pieces of a dump in a line that has other text before, between or after them.
//!
//! Every piece has a short fixed part, its anchor. From an anchor the search walks back to where the
//! piece starts, and the grammar decides whether it is one.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::limits::Limit;
use crate::parse::grammar::{self, LONGEST_PART, Location, Mark, OTHER_PROFILES, Parsed, Piece};

/// A piece, and the text before it on its line.
pub struct Found<'a> {
    pub piece: Piece<'a>,
    pub prefix: &'a [u8],
    /// For a location, how sure it is to be the dump's and not a logger's `caller=main.go:41`.
    pub certainty: u8,
}

impl Found<'_> {
    /// A location that nothing but the dump would print there.
    pub const FIRM: u8 = 4;
    /// A location with a `+0x` offset.
    pub const PROVED: u8 = 5;

    /// The certainty of a location with nothing after it.
    pub fn certainty_alone(has_offset: bool) -> u8 {
        if has_offset { Found::PROVED } else { Found::FIRM }
    }
}

#[derive(Clone, Copy)]
enum Anchor {
    /// The piece starts at the anchor.
    Start(fn(&[u8]) -> Parsed<'_>),
    Mark(Mark),
    Arguments,
    SourceFile,
    Offset,
    Record,
    Signal,
    Crash,
}

const ANCHORS: [(&str, Anchor); 24] = [
    ("goroutine profile: ", Anchor::Start(grammar::profile_header)),
    ("goroutineleak profile: ", Anchor::Start(grammar::profile_header)),
    ("goroutine running on other thread", Anchor::Mark(Mark::StackUnavailable)),
    ("goroutine ", Anchor::Start(grammar::header)),
    ("[originating from goroutine", Anchor::Mark(Mark::Ancestor)),
    (grammar::CREATED_BY, Anchor::Start(grammar::creator)),
    ("labels: {", Anchor::Start(grammar::labels)),
    ("runtime stack:", Anchor::Mark(Mark::ThreadStack)),
    ("signal arrived during ", Anchor::Mark(Mark::SignalInC)),
    (RACE, Anchor::Mark(Mark::RaceReport)),
    ("(0x", Anchor::Arguments),
    ("({0x", Anchor::Arguments),
    ("({{", Anchor::Arguments),
    ("({}", Anchor::Arguments),
    ("({_", Anchor::Arguments),
    ("(_", Anchor::Arguments),
    ("(...)", Anchor::Arguments),
    ("()", Anchor::Arguments),
    (".go:", Anchor::SourceFile),
    (".s:", Anchor::SourceFile),
    ("+0x", Anchor::Offset),
    (" @ 0x", Anchor::Record),
    ("SIG", Anchor::Signal),
    ("Exception 0x", Anchor::Crash),
];
const RACE: &str = "WARNING: DATA RACE";
const CRASHES: [&str; 2] = ["panic: ", "fatal error: "];

static AUTOMATON: LazyLock<(AhoCorasick, Vec<Anchor>)> = LazyLock::new(|| {
    let others = OTHER_PROFILES.map(|(text, name)| (text, Anchor::Mark(Mark::OtherProfile(name))));
    let crashes = CRASHES.map(|text| (text, Anchor::Crash));
    let (texts, anchors): (Vec<_>, Vec<_>) = ANCHORS.into_iter().chain(others).chain(crashes).unzip();
    let automaton = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(texts);
    (automaton.expect("a few short patterns always fit"), anchors)
});

/// Logs are full of `main.go:12` and `f()`, but no dump goes far without one of these.
static RARE_ANCHORS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let texts = ["goroutine", "+0x", " @ 0x", "SIG", "Exception 0x", RACE]
        .into_iter()
        .chain(CRASHES)
        .chain(OTHER_PROFILES.map(|(text, _)| text));
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(texts).expect("a few short patterns always fit")
});

/// The first place in `text` near which a dump could be.
pub fn next_candidate(text: &[u8]) -> Option<usize> {
    RARE_ANCHORS.find(text).map(|anchor| anchor.start())
}

#[derive(Default)]
pub struct Searcher {
    /// The last bytes before the latest call. Its location is likely to have the same ones.
    lead_in: [u8; 4],
}

impl Searcher {
    /// `starts_record` is false for the later lines of one escaped message, which have no prefix.
    pub fn search(
        &mut self,
        line: &[u8],
        starts_record: bool,
        found: &mut impl FnMut(Found) -> Result<(), Limit>,
    ) -> Result<(), Limit> {
        let (automaton, anchors) = &*AUTOMATON;
        // No piece reaches back past `floor`, the end of the one before it.
        let (mut floor, mut from) = (0, 0);
        let mut prefix = None;
        while let Some(anchor) = automaton.find(&line[from..]) {
            let at = from + anchor.start();
            let reach = floor.max(at.saturating_sub(LONGEST_PART));
            from += anchor.end();
            let text = &line[reach..];
            let Some((start, rest, piece)) = read(anchors[anchor.pattern()], text, at - reach, anchor.len()) else {
                continue;
            };
            let (before, is_adjacent) = (&line[..reach + start], floor > 0 && text[..start].trim_ascii().is_empty());
            let certainty = match &piece {
                Piece::Location(location) => self.certainty(location, before, is_adjacent, rest),
                _ => Found::PROVED,
            };
            if matches!(piece, Piece::Call { .. }) {
                self.lead_in = lead_in(before);
            }
            floor = line.len() - rest.len();
            from = from.max(floor);
            // A logger's own `main.go:41` is part of the prefix, so it does not settle where that ends.
            if certainty >= Found::FIRM {
                prefix.get_or_insert(before);
            }
            found(Found { piece, prefix: if starts_record { prefix.unwrap_or(before) } else { &[] }, certainty })?;
        }
        Ok(())
    }

    fn certainty(&self, location: &Location, before: &[u8], is_adjacent: bool, rest: &[u8]) -> u8 {
        if location.has_offset || is_adjacent || rest.trim_ascii().is_empty() {
            Found::certainty_alone(location.has_offset)
        } else {
            2 * u8::from(lead_in(before) == self.lead_in) + u8::from(before.ends_with(b"\t") || before.ends_with(b"  "))
        }
    }
}

/// The last bytes before a piece, with all digits alike.
pub fn lead_in(before: &[u8]) -> [u8; 4] {
    let mut bytes = [0; 4];
    for (slot, &byte) in bytes.iter_mut().zip(before.trim_ascii_end().iter().rev()) {
        *slot = if byte.is_ascii_digit() { b'0' } else { byte };
    }
    bytes
}

/// Reads the piece whose anchor is at `at`. Returns its start, the text after it, and the piece.
fn read(anchor: Anchor, text: &[u8], at: usize, length: usize) -> Option<(usize, &[u8], Piece<'_>)> {
    let before = &text[..at];
    let parse = |start: usize, parser: fn(&[u8]) -> Parsed<'_>| {
        parser(&text[start..]).ok().map(|(rest, piece)| (start, rest, piece))
    };
    match anchor {
        Anchor::Start(parser) => parse(at, parser),
        Anchor::Mark(mark) => Some((at, &text[at + length..], Piece::Mark(mark))),
        Anchor::Arguments => {
            let (rest, arguments) = grammar::arguments(&text[at..]).ok()?;
            let start = function_start(before);
            let function = &before[start..];
            grammar::is_function_name(function).then_some((start, rest, Piece::Call { function, arguments }))
        }
        Anchor::SourceFile => located(text, at),
        // After a space it ends a location in a file of some other language; else it is in a debug=1 frame.
        Anchor::Offset if before.ends_with(b" ") => located(text, memchr::memrchr(b':', before)?),
        Anchor::Offset => {
            let address_end = before[..function_start(before)].trim_ascii_end();
            parse(
                run_start(address_end, |byte| byte.is_ascii_hexdigit()).checked_sub("0x".len())?,
                grammar::record_frame,
            )
        }
        Anchor::Record => parse(run_start(before, |byte| byte.is_ascii_digit()), grammar::record),
        // `[signal SIGSEGV: ...]` only adds detail to the panic before it.
        Anchor::Signal if before.ends_with(b"signal ") => None,
        Anchor::Signal => parse(at, grammar::signal),
        Anchor::Crash => Some(crash_message(text, at)),
    }
}

fn located(text: &[u8], name_end: usize) -> Option<(usize, &[u8], Piece<'_>)> {
    let start = path_start(&text[..name_end]);
    let (rest, location) = grammar::location(&text[start..]).ok()?;
    if rest.starts_with(b"] ") && is_fatal_log_prefix(&text[..start]) {
        return Some(crash_message(text, text.len() - rest.len() + 2));
    }
    (location.text.len() > name_end - start).then_some((start, rest, Piece::Location(location)))
}

fn is_fatal_log_prefix(before: &[u8]) -> bool {
    let near = &before[before.len().saturating_sub(40)..];
    memchr::memrchr(b'F', near).is_some_and(|severity| grammar::fatal_log_prefix(&near[severity..]).is_ok())
}

/// The message ends with its line, its quotes or, where line breaks were lost, the dump that follows.
fn crash_message(text: &[u8], at: usize) -> (usize, &[u8], Piece<'_>) {
    let near = &text[at..text.len().min(at + LONGEST_PART)];
    let is_quoted = memchr::memchr(b'"', &text[..at]).is_some();
    let ends_here = |&end: &usize| {
        let rest = &near[end..];
        (is_quoted && rest[0] == b'"')
            || [&b" [signal "[..], b" runtime stack:", b" running tests:"].iter().any(|next| rest.starts_with(next))
            || (rest[0] == b'g' && grammar::header(rest).is_ok())
    };
    let end = (0..near.len()).find(ends_here).unwrap_or(near.len());
    (at, &text[at + end..], Piece::Crash(near[..end].trim_ascii()))
}

/// Where the run of matching bytes at the end of `text` starts.
fn run_start(text: &[u8], matches: impl Fn(u8) -> bool) -> usize {
    text.iter().rposition(|&byte| !matches(byte)).map_or(0, |last| last + 1)
}

fn function_start(text: &[u8]) -> usize {
    let mut start = text.len();
    loop {
        start = run_start(&text[..start], grammar::is_symbol_byte);
        start -= match (&text[..start], text.get(start)) {
            (before, _) if before.ends_with(b"[...]") => "[...]".len(),
            ([.., b'.', b'('], _) => 1,
            ([.., inner, b')'], Some(b'.')) if grammar::is_symbol_byte(*inner) || *inner == b']' => 1,
            _ => break,
        };
    }
    start + marker_length(&text[start..])
}

/// The length of a marker that touches the text, such as grep's `12-`, a diff's `-` or a `│`.
fn marker_length(text: &[u8]) -> usize {
    // With several files, grep starts each line with `app.log-12-`.
    let is_file_end = |&dash: &usize| {
        text[..dash]
            .rsplit(|byte| !byte.is_ascii_lowercase())
            .next()
            .is_some_and(|extension| extension.len() == 3 && text[..dash - 3].ends_with(b"."))
    };
    let number_end = |start: usize| {
        let end = start + text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (end > start && text.get(end) == Some(&b'-')).then_some(end)
    };
    let after_file = || memchr::memchr_iter(b'-', text).filter(is_file_end).find_map(|dash| number_end(dash + 1));
    let number = number_end(0).or_else(after_file).unwrap_or(0);
    number + text[number..].iter().take_while(|&&byte| byte == b'-' || !byte.is_ascii()).count()
}

fn path_start(text: &[u8]) -> usize {
    let is_word_byte =
        |byte: u8| grammar::is_symbol_byte(byte) || matches!(byte, b'@' | b'!' | b'+' | b'(' | b')' | b'$' | b'?');
    let with_drive = |start: usize| match text[..start] {
        [.., drive, b':']
            if drive.is_ascii_alphabetic() && run_start(&text[..start - 1], is_word_byte) == start - 2 =>
        {
            start - 2
        }
        _ => start,
    };
    if let Some(before) = text.strip_suffix(b"<autogenerated>") {
        return before.len();
    }
    let last_word = run_start(text, is_word_byte);
    // A path with spaces starts at the nearest word that starts a path.
    let mut start = last_word;
    while text.get(start) != Some(&b'/') && text[..start].ends_with(b" ") {
        let previous = run_start(&text[..start - 1], is_word_byte);
        if previous == start - 1 {
            break;
        }
        start = previous;
    }
    if text.get(start) == Some(&b'/') { with_drive(start) } else { last_word + marker_length(&text[last_word..]) }
}
