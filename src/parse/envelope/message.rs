//! Reads a crash message again from its record, with its own backslashes and quotes kept.
//!
//! A dump's other lines hold no backslash, so every escape in them can be undone. A message is the
//! program's text, and `C:\new` holds no line break. Telling the two apart needs the depth of the quoting.

use memchr::memmem;

use super::{search, unescape};
use crate::parse::grammar::LONGEST_PART;

/// Control bytes that stand in for the message's own while the record's escapes are undone.
const BACKSLASH: u8 = 0x1c;
const QUOTE: u8 = 0x1d;
/// How far before a message its opening quote is looked for.
const QUOTE_REACH: usize = 16 * LONGEST_PART;

/// The messages of one record, in order.
pub struct Messages<'a> {
    record: &'a [u8],
    /// No further message starts before this.
    from: usize,
    /// How many backslashes escape the line break after a header, if the record has one.
    header_escape: Option<usize>,
}

impl<'a> Messages<'a> {
    pub fn new(record: &'a [u8]) -> Messages<'a> {
        let escape_after = |header_end: usize| {
            let rest = &record[header_end + "]:".len()..];
            let run = backslashes(rest.iter());
            matches!(rest.get(run), Some(b'n' | b'r')).then_some(run)
        };
        let from = if record.contains(&b'\\') && !unescape::is_barred(record) { 0 } else { record.len() };
        Messages { record, from, header_escape: memmem::find_iter(record, br"]:\").find_map(escape_after) }
    }

    /// `found` is the message with every escape undone. Returns nothing if the record has no backslash to restore.
    pub fn reread(&mut self, found: &[u8]) -> Option<Vec<u8>> {
        let plain = found.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b" :".contains(byte)).count();
        let from = std::mem::replace(&mut self.from, self.record.len());
        let start = from + memmem::find(&self.record[from..], &found[..plain]).filter(|_| plain > 0)?;
        self.from = self.record.len().min(start + found.len());
        let text = &self.record[start..self.record.len().min(start + 4 * LONGEST_PART)];
        let (escape, is_quoted) = self.quoting(start, text);
        let mut first_line = None;
        let keep_first = |line: &[u8]| {
            first_line.get_or_insert_with(|| search::split_message(line, is_quoted).0.to_vec());
            Ok(())
        };
        unescape::for_each_line(&protect(text, escape), &mut Vec::new(), keep_first).ok()?;
        let restore = |byte| match byte {
            BACKSLASH => b'\\',
            QUOTE => b'"',
            other => other,
        };
        Some(first_line?.into_iter().map(restore).collect())
    }

    /// How many backslashes escape a line break in the message at `start`, and whether it is in quotes.
    fn quoting(&self, start: usize, text: &[u8]) -> (usize, bool) {
        let before = &self.record[start.saturating_sub(QUOTE_REACH)..start];
        let Some(quote) = memchr::memrchr(b'"', before) else { return (self.header_escape.unwrap_or(0), false) };
        let run = backslashes(before[..quote].iter().rev());
        let is_opening = before[..quote - run].last().is_none_or(|byte| b":=,[( \t".contains(byte));
        // Each layer doubles the backslashes, and adds one to those of a quote.
        let escape = match (self.header_escape, is_opening) {
            (Some(escape), _) => escape,
            (None, true) if run == 0 && has_bare_backslash(text) => 0,
            (None, true) => run + 1,
            (None, false) => run.div_ceil(2),
        };
        (escape, is_opening || escape > 0)
    }
}

fn backslashes<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take_while(|&&byte| byte == b'\\').count()
}

/// Whether some backslash escapes nothing. That shows a kind of quoting that leaves backslashes alone, as CSV does.
fn has_bare_backslash(text: &[u8]) -> bool {
    let mut bytes = text.iter();
    while bytes.find(|byte| b"\\\"".contains(byte)) == Some(&b'\\') {
        if bytes.next().is_some_and(|next| next.is_ascii_alphanumeric() && !b"0abfnrtuvxU".contains(next)) {
            return true;
        }
    }
    false
}

/// Replaces the backslashes and quotes that are the message's own.
fn protect(mut text: &[u8], escape: usize) -> Vec<u8> {
    let own_length = (2 * escape).max(1);
    let mut protected = Vec::new();
    while let Some(start) = memchr::memchr(b'\\', text) {
        let run = backslashes(text[start..].iter());
        protected.extend_from_slice(&text[..start]);
        protected.extend(std::iter::repeat_n(BACKSLASH, run / own_length));
        text = &text[start + run..];
        match (run % own_length, text) {
            (left, [b'"', rest @ ..]) if left + 1 == 2 * escape => {
                protected.push(QUOTE);
                text = rest;
            }
            (left, _) => protected.extend(std::iter::repeat_n(b'\\', left)),
        }
    }
    protected.extend_from_slice(text);
    protected
}
