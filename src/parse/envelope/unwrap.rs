//! Rejoins lines that a terminal broke at a fixed width.

use super::reflow::{Rows, before_soft_break};
use crate::parse::grammar;

const WIDTHS: std::ops::RangeInclusive<usize> = 60..=250;
/// Room for the PCs of the deepest stack that debug=1 prints.
const LONGEST_PROFILE_LINE: usize = 4 * grammar::LONGEST_PART;

#[derive(Default)]
pub struct Unwrapper {
    held: Vec<u8>,
    /// The length of the latest row of `held`.
    row: usize,
    /// The width at which a rejoined line has been seen to parse, or zero.
    width: usize,
}

impl Unwrapper {
    /// Whether this row is, or may be, part of a broken line.
    #[inline]
    pub fn wants(&self, row: &[u8]) -> bool {
        let may_be_broken = || self.width > 0 && (row.len() == self.width || starts_profile_line(row));
        match row.trim_ascii().is_empty() {
            true => self.holds_profile_line(),
            false => !self.held.is_empty() || may_be_broken(),
        }
    }

    /// Looks ahead in a debug=1 profile for a line that was broken inside a word. The first row of such a line may
    /// parse by itself, with PCs or digits missing, so the width must be known before that row is read.
    pub fn find_width(&mut self, below_header: &[u8]) {
        let end = memchr::memmem::find(below_header, b"goroutine profile").unwrap_or(below_header.len());
        let rows = below_header[..end].split(|&byte| byte == b'\n').map(|row| row.strip_suffix(b"\r").unwrap_or(row));
        let is_broken = |&(row, next): &(&[u8], &[u8])| {
            let goes_on = next.first().is_some_and(u8::is_ascii_graphic) && !starts_profile_line(next);
            let may_be_full =
                WIDTHS.contains(&row.len()) && starts_profile_line(row) && before_soft_break(row).is_none();
            goes_on && may_be_full && is_whole_piece([row, next].concat().trim_ascii_end())
        };
        self.width = rows.clone().zip(rows.skip(1)).find(is_broken).map_or(self.width, |(row, _)| row.len());
    }

    fn holds_profile_line(&self) -> bool {
        self.width > 0 && starts_profile_line(&self.held)
    }

    /// Whether any row so far seems to have been broken.
    pub fn is_active(&self) -> bool {
        !self.held.is_empty() || self.width > 0
    }

    /// Whether a row in which no piece was found could be the start of one.
    pub fn may_start(row: &[u8]) -> bool {
        let name = row.trim_ascii_start().split(|&byte| byte == b'(').next().unwrap_or_default();
        let is_one_word = name.iter().all(|&byte| grammar::is_symbol_byte(byte) || b"@:".contains(&byte));
        WIDTHS.contains(&row.len()) && (is_one_word || row.starts_with(b"#"))
    }

    pub fn push(&mut self, row: &[u8]) -> Rows {
        if self.held.is_empty() {
            (self.held, self.row) = (row.to_vec(), row.len());
            return Rows::Wait;
        }
        if self.holds_profile_line() {
            return self.push_in_profile(row);
        }
        let joined = [&self.held, row].concat();
        if is_whole_piece(&joined) {
            (self.width, self.held) = (self.row, Vec::new());
            return Rows::Joined(joined);
        }
        let starts_anew = row.starts_with(b" ") || row.starts_with(b"\t") || is_whole_piece(&self.held);
        if row.len() == self.row && joined.len() < grammar::LONGEST_PART && !starts_anew {
            self.held = joined;
            return Rows::Wait;
        }
        Rows::Apart(self.take())
    }

    /// A line of debug=1 goes on until the next one starts. A copy drops the spaces at the end of a row.
    fn push_in_profile(&mut self, row: &[u8]) -> Rows {
        let is_full = self.row == self.width;
        let ends_between_pcs = self.row + 1 == self.width && row.starts_with(b"0x");
        let may_go_on = is_full || ends_between_pcs || !is_whole_piece(self.held.trim_ascii_end());
        let starts_anew = row.trim_ascii().is_empty() || starts_profile_line(row) || row.starts_with(b"goroutine ");
        if starts_anew || !may_go_on || self.held.len() > LONGEST_PROFILE_LINE {
            return Rows::Apart(self.take());
        }
        self.held.extend((!is_full).then_some(b' ').iter().chain(row));
        self.row = row.len();
        Rows::Wait
    }

    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }
}

/// Whether a row starts like a frame or the labels of debug=1, or like `3 @ 0x488bae`.
fn starts_profile_line(row: &[u8]) -> bool {
    let digits = row.iter().take_while(|byte| byte.is_ascii_digit()).count();
    matches!(row, [b'#', b' ' | b'\t', ..]) || (digits > 0 && row[digits..].starts_with(b" @ "))
}

fn is_whole_piece(line: &[u8]) -> bool {
    let is_all = |parsed: grammar::Parsed| parsed.is_ok_and(|(rest, _)| rest.is_empty());
    let is_location = || {
        line.first().is_some_and(u8::is_ascii_whitespace)
            && grammar::location(line.trim_ascii_start())
                .is_ok_and(|(rest, found)| rest.is_empty() && !found.file.contains(&b'\t'))
    };
    let frame = line.strip_prefix(b"#").unwrap_or(line).trim_ascii_start();
    is_all(grammar::header(line))
        || is_all(grammar::creator(line))
        || is_all(grammar::record(line))
        || is_all(grammar::record_frame(frame))
        || is_location()
        || is_whole_call(line)
}

/// Two rows joined in error leave a space, a colon or the first one's arguments in the name.
fn is_whole_call(line: &[u8]) -> bool {
    let Some((name, arguments)) = grammar::split_call(line) else { return false };
    let has_one_list = memchr::memchr_iter(b'(', name).all(|open| name.get(open + 1) == Some(&b'*'));
    has_one_list && !name.contains(&b' ') && !name.contains(&b':') && grammar::are_arguments(arguments)
}
