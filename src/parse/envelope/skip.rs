//! Passes over the lines of a log that are far from any dump, and keeps the lines that lead up to one.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::{memchr, memchr_iter, memrchr, memrchr_iter};

use super::search::{CRASHES, RACE, Searcher};
use super::unescape;
use crate::parse::grammar::{self, LONGEST_PART, OTHER_PROFILES, go_deadlock};

/// Lines before a candidate that are read too: a fatal log line, or frames that show no offset.
pub const LEAD_IN_LINES: usize = 64;
/// Lines that take more room than this are read at once, not copied.
const HELD_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct LeadIn {
    /// The last lines of the blocks so far, which matter only if the next block starts with a candidate.
    held: Vec<u8>,
}

/// What became of a block.
pub struct Skip<'a> {
    /// How many lines will never be read.
    pub lines: u64,
    /// What is to be read, after the lines that are held. Nothing if the search goes on in the next block.
    pub rest: Option<&'a [u8]>,
}

impl LeadIn {
    pub fn skip<'a>(&mut self, block: &'a [u8]) -> Skip<'a> {
        let candidate = next_candidate(block);
        let before = &block[..candidate.unwrap_or(block.len())];
        let (passed, rest) = block.split_at(memrchr_iter(b'\n', before).nth(LEAD_IN_LINES).map_or(0, |end| end + 1));
        let mut lines = 0;
        if !passed.is_empty() {
            lines = count_lines(&self.held) + count_lines(passed);
            self.held.clear();
        }
        let can_wait = candidate.is_none() && rest.ends_with(b"\n") && self.held.len() + rest.len() <= HELD_BYTES;
        if can_wait {
            self.held.extend_from_slice(rest);
        }
        Skip { lines, rest: (!can_wait).then_some(rest) }
    }

    /// The lines that are held, each with its line break.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }
}

fn count_lines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}

/// How strongly a text suggests that a dump is near.
#[derive(Clone, Copy)]
enum Sign {
    Sure,
    /// Logs talk about goroutines too.
    Word,
    /// Logs name signals, and any key or token may hold these letters.
    Signal,
}

/// Logs are full of `main.go:12` and `f()`, but no dump goes far without one of these.
///
/// The order affects speed. The searcher's first filter mixes the opening bytes of every eighth text, and `@ 0x` mixed
/// with `--- mutex:` lets every run of spaces through. Time the `logs` benchmark after a change.
const SIGNS: [(&str, Sign); 9] = [
    ("goroutine", Sign::Word),
    ("Goroutine ", Sign::Word),
    ("SIG", Sign::Signal),
    ("[Created by ", Sign::Sure),
    ("+0x", Sign::Sure),
    ("Exception 0x", Sign::Sure),
    (RACE, Sign::Sure),
    (go_deadlock::OPENING, Sign::Sure),
    ("@ 0x", Sign::Sure),
];

static AUTOMATON: LazyLock<(AhoCorasick, Vec<Sign>)> = LazyLock::new(|| {
    let openings = CRASHES.into_iter().chain(OTHER_PROFILES.map(|(text, _)| text)).map(|text| (text, Sign::Sure));
    let (texts, signs): (Vec<_>, Vec<_>) = SIGNS.into_iter().chain(openings).unzip();
    let automaton = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(texts);
    (automaton.expect("a few short patterns always fit"), signs)
});

/// The first place near which a dump could be.
fn next_candidate(text: &[u8]) -> Option<usize> {
    let (automaton, signs) = &*AUTOMATON;
    let mut from = 0;
    loop {
        let found = automaton.find(&text[from..])?;
        let (at, sign) = (from + found.start(), signs[found.pattern()]);
        from += found.end();
        match sign {
            Sign::Sure => return Some(at),
            Sign::Signal if grammar::signal(&text[at..]).is_ok() => return Some(at),
            Sign::Signal => {}
            Sign::Word if is_prose(&text[at + "goroutine".len()..]) => {}
            Sign::Word => {
                let start = memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
                from = memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
                // A long line may be a part of a record, or a whole dump that is not worth reading twice.
                if from - start > LONGEST_PART || holds_piece(&text[start..from]) {
                    return Some(at);
                }
            }
        }
    }
}

/// Whether what follows the word makes it a plural, a field's name or part of a sentence.
fn is_prose(after_word: &[u8]) -> bool {
    match after_word {
        [b's' | b'=' | b':' | b'_', ..] => true,
        [b' ', b'a'..=b'z', ..] => !after_word.starts_with(b" profile"),
        _ => false,
    }
}

fn holds_piece(record: &[u8]) -> bool {
    let (mut searcher, mut is_found) = (Searcher::default(), false);
    let outcome = unescape::for_each_line(record, &mut Vec::new(), |line| {
        searcher.search(line, true, &mut |found| {
            is_found |= found.is_telling();
            Ok(())
        })
    });
    is_found || outcome.is_err()
}
