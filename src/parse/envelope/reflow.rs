//! Puts together what a formatter spread over several rows: a line that YAML or an e-mail wrapped, or a JSON record that
//! was printed with one field on each row. Also mends a line that curl's progress meter broke.

use memchr::memmem;

use super::rejoin;
use crate::parse::grammar::{self, CREATED_BY, HEADER, LONGEST_PART};

/// No log record has more fields. A longer object is a whole export, or holds a dump as a list of lines.
const MOST_FIELDS: usize = 100;
/// curl's meter has twelve columns of numbers, which fill most of a terminal's row.
const METER_BYTES: usize = 70;

#[derive(Default)]
pub struct Reflow {
    held: Vec<u8>,
    rows: usize,
    /// The indentation of the brace that opened the record. `None` for a wrapped line.
    record_indent: Option<usize>,
    /// The last row ends in a soft break, which may be inside a word.
    is_in_word: bool,
}

/// What to read in place of the row that was pushed.
pub enum Rows {
    Wait,
    Joined(Vec<u8>),
    /// What was held is a line by itself, and the row that was pushed is still to be dealt with.
    Apart(Vec<u8>),
}

impl Reflow {
    pub fn is_holding(&self) -> bool {
        self.rows > 0
    }

    /// Keeps a row that the next must complete, and says whether it did.
    pub fn hold(&mut self, row: &[u8]) -> bool {
        let (opens_record, start_of_line) = (row.trim_ascii() == b"{", before_soft_break(row));
        self.is_in_word = start_of_line.is_some();
        if (opens_record || self.is_in_word || is_unfinished(row.trim_ascii_end())) && !rejoin::may_be_chunk(row) {
            (self.held, self.rows) = (start_of_line.unwrap_or(row.trim_ascii_end()).to_vec(), 1);
            self.record_indent = opens_record.then(|| indent(row));
        }
        self.is_holding()
    }

    /// Takes the row after one that is held.
    pub fn push(&mut self, row: &[u8]) -> Rows {
        if self.is_in_word {
            let part = before_soft_break(row).filter(|_| self.held.len() < LONGEST_PART);
            self.held.extend_from_slice(part.unwrap_or(row));
            self.is_in_word = part.is_some();
            return if self.is_in_word { Rows::Wait } else { Rows::Joined(self.take()) };
        }
        let belongs = match (self.record_indent, row.trim_ascii_start()) {
            (Some(_), text) => matches!(text, [b'"' | b'}' | b']', ..]) && self.rows < MOST_FIELDS,
            (None, text) if ends_in_pcs(&self.held) => {
                text.trim_ascii_end().split(|&byte| byte == b' ').all(is_address)
            }
            (None, text) => !text.is_empty() && !text.starts_with(b"#") && self.held.len() < LONGEST_PART,
        };
        if !belongs {
            return Rows::Apart(self.take());
        }
        self.held.push(b' ');
        self.held.extend_from_slice(row.trim_ascii());
        self.rows += 1;
        let goes_on = self.record_indent.map_or_else(|| is_unfinished(&self.held), |opening| indent(row) > opening);
        if goes_on { Rows::Wait } else { Rows::Joined(self.take()) }
    }

    pub fn take(&mut self) -> Vec<u8> {
        self.rows = 0;
        std::mem::take(&mut self.held)
    }
}

/// The text of a row whose line break is no part of the dump.
pub fn before_soft_break(row: &[u8]) -> Option<&[u8]> {
    // Quoted-printable mail breaks a line with `=`, 76 bytes in. Python goes to 78, and all stop short of splitting a code.
    let in_mail = row.strip_suffix(b"=").filter(|_| (73..=78).contains(&row.len()));
    // The meter comes after a carriage return, wherever curl's buffer of output happened to end.
    let is_meter =
        |text: &[u8]| text.len() >= METER_BYTES && text.iter().all(|byte| b"0123456789 .:-kMG\r".contains(byte));
    let before_meter =
        || memchr::memchr(b'\r', row).filter(|&start| is_meter(&row[start..])).map(|start| &row[..start]);
    in_mail.or_else(before_meter)
}

fn indent(row: &[u8]) -> usize {
    row.len() - row.trim_ascii_start().len()
}

/// Whether a row stops at a space inside a call, a creator, a header or a frame of debug=1, or may inside its PCs.
fn is_unfinished(row: &[u8]) -> bool {
    if !row.last().is_some_and(|&last| last == b',' || last.is_ascii_alphanumeric()) {
        return false;
    }
    let end = &row[row.len().saturating_sub(LONGEST_PART)..];
    let after_last = |byte: u8| memchr::memrchr(byte, end).map(|at| (&end[..at], &end[at + 1..]));
    let mut words = end.rsplit(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let (last, before_last) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    match last {
        [.., b','] if after_last(b'(').is_some_and(|(_, list)| grammar::are_arguments(list)) => true,
        b"by" => before_last.ends_with(b"created"),
        b"in" | b"goroutine" => memmem::find(end, CREATED_BY.as_bytes()).is_some(),
        _ if ends_in_pcs(end) => true,
        _ if before_last == b"#" => is_address(last),
        _ if is_address(before_last) => {
            last.rsplit(|&byte| byte == b'+').next().is_some_and(is_address) && !is_address(last)
        }
        _ => after_last(b'[').is_some_and(|(before, state)| !state.contains(&b']') && ends_in_id(before)),
    }
}

/// Whether the text ends like `3 @ 0x488bae 0x41896e`.
fn ends_in_pcs(text: &[u8]) -> bool {
    text.rsplit(|&byte| byte == b' ').find(|word| !is_address(word)) == Some(b"@")
}

fn is_address(word: &[u8]) -> bool {
    matches!(grammar::address(word), Ok(([], _)))
}

/// Whether the text ends like `goroutine 7 `.
fn ends_in_id(text: &[u8]) -> bool {
    let text = text.trim_ascii_end();
    let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && text[..text.len() - digits].ends_with(HEADER.as_bytes())
}
