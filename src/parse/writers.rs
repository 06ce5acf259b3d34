//! Sorts the lines of one log by the program that wrote them, as told by the names in their prefix.

use super::Harvest;
use super::counted::Counted;
use super::grammar::Mark;
use super::lexicon::Lexicon;
use super::token::Token;
use super::traceback::Tracebacks;
use crate::limits::Limit;
use crate::model::{Wait, stable_hash};

/// More than this many programs in mid-dump at once is not a log that anyone has.
const OPEN_WRITERS: usize = 64;
const NAME_REACH: usize = 256;
const DATE_WORDS: &str = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun AM PM UTC";

pub struct Writers {
    /// The one that wrote last is at the end.
    open: Vec<Writer>,
    name: Vec<u8>,
}

#[derive(Default)]
pub struct Writer {
    name: Vec<u8>,
    pub tracebacks: Tracebacks,
    counted: Counted,
}

impl Default for Writers {
    fn default() -> Writers {
        Writers { open: vec![Writer::default()], name: Vec::new() }
    }
}

impl Writers {
    pub fn latest(&mut self) -> &mut Writer {
        self.open.last_mut().expect("there is always a writer")
    }

    pub fn push(
        &mut self,
        token: Token,
        prefix: &[u8],
        line: u64,
        lexicon: &mut Lexicon,
        harvest: &mut Harvest,
    ) -> Result<(), Limit> {
        let opens_dump = match &token {
            Token::Header(header) => header.id <= 1 || lexicon.state(header.state).wait == Wait::Running,
            Token::Crash(_) | Token::Mark(Mark::Signal | Mark::Profile { .. }) => true,
            _ => false,
        };
        if !prefix.is_empty() && (opens_dump || self.open.len() > 1 || matches!(token, Token::Header(_))) {
            self.choose(prefix, &token, opens_dump, lexicon, harvest)?;
        }
        let writer = self.latest();
        let key = if writer.name.is_empty() { 0 } else { writer.key() };
        match token {
            Token::Record { .. } | Token::RecordFrame { .. } | Token::Labels(_) => {
                writer.counted.push(token, line, lexicon, harvest)
            }
            Token::Mark(Mark::Profile { .. } | Mark::OtherProfile(_)) => {
                writer.counted.push(token, line, lexicon, harvest)?;
                writer.counted.writer = key;
                Ok(())
            }
            token => writer.tracebacks.push(token, line, key, lexicon, harvest),
        }
    }

    /// `is_torn` says that the text stopped in the middle of a line of the dump.
    pub fn finish(mut self, is_torn: bool, lexicon: &mut Lexicon, harvest: &mut Harvest) -> Result<(), Limit> {
        let last = self.open.len() - 1;
        self.open
            .drain(..)
            .enumerate()
            .try_for_each(|(index, writer)| writer.finish(is_torn && index == last, lexicon, harvest))
    }

    fn choose(
        &mut self,
        prefix: &[u8],
        token: &Token,
        opens_dump: bool,
        lexicon: &mut Lexicon,
        harvest: &mut Harvest,
    ) -> Result<(), Limit> {
        write_name(&prefix[..prefix.len().min(NAME_REACH)], &mut self.name);
        let name = &self.name;
        // The first line of a message has more before it than the others, so one name may extend another.
        let is_same = |writer: &Writer| {
            !writer.name.is_empty() && (writer.name.starts_with(name) || name.starts_with(&writer.name))
        };
        if let Some(index) = self.open.iter().rposition(is_same) {
            self.open[index..].rotate_left(1);
            let length = self.name.len();
            if length > 0 {
                self.latest().name.truncate(length);
            }
        } else if opens_dump && !name.is_empty() {
            let name = name.clone();
            let is_header = matches!(token, Token::Header(_));
            if !is_header || !self.latest().tracebacks.has_just_opened() {
                if self.open.len() == OPEN_WRITERS {
                    self.open.remove(0).finish(false, lexicon, harvest)?;
                }
                self.open.push(Writer::default());
            }
            self.latest().name = name;
        }
        Ok(())
    }
}

impl Writer {
    fn key(&self) -> u64 {
        stable_hash(self.name.iter().copied())
    }

    fn finish(self, is_torn: bool, lexicon: &mut Lexicon, harvest: &mut Harvest) -> Result<(), Limit> {
        self.tracebacks.finish(is_torn, lexicon, harvest)?;
        self.counted.finish(lexicon, harvest)
    }
}

/// Keeps the words of a prefix that could name a program, and drops times, numbers and unique ids.
fn write_name(prefix: &[u8], name: &mut Vec<u8>) {
    name.clear();
    for word in prefix.split(|byte| b" \t,\"|".contains(byte)) {
        let runs = || word.split(|byte| !byte.is_ascii_alphanumeric());
        let has_letters = word.windows(2).any(|pair| pair.iter().all(u8::is_ascii_alphabetic));
        let is_unique = |run: &[u8]| run.len() >= 12 && run.iter().any(u8::is_ascii_digit);
        let is_time =
            || word.windows(4).any(|part| matches!(part, [b'0'..=b'9', b':' | b'.', b'0'..=b'9', b'0'..=b'9']));
        let is_date = || runs().any(|run| run.len() <= 3 && DATE_WORDS.split(' ').any(|date| date.as_bytes() == run));
        if has_letters && !runs().any(is_unique) && !is_time() && !is_date() {
            // A line number that touches the name, as in `app.log:12:`, is not part of it.
            let end = word.windows(2).position(|pair| pair[0] == b':' && pair[1].is_ascii_digit());
            name.extend_from_slice(&word[..end.unwrap_or(word.len())]);
            name.push(b' ');
        }
    }
}
