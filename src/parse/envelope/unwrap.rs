//! Rejoins lines that a terminal broke at a fixed width.

use crate::parse::grammar;

const WIDTHS: std::ops::RangeInclusive<usize> = 60..=250;

#[derive(Default)]
pub struct Unwrapper {
    held: Vec<u8>,
    /// The length of the first row of `held`.
    row: usize,
    /// The width at which a rejoined line has been seen to parse, or zero.
    width: usize,
}

/// What to read in place of the row that was pushed.
pub enum Rows {
    Wait,
    Joined(Vec<u8>),
    /// What was held is a line by itself, and the row that was pushed is still to be dealt with.
    Apart(Vec<u8>),
}

impl Unwrapper {
    /// Whether this row is, or may be, part of a broken line.
    #[inline]
    pub fn wants(&self, row: &[u8]) -> bool {
        !self.held.is_empty() || row.len() == self.width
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
        let before = self.held.len();
        if before == 0 {
            self.row = row.len();
        }
        let joined = [&self.held, row].concat();
        if before > 0 && is_whole_piece(&joined) {
            (self.width, self.held) = (self.row, Vec::new());
            return Rows::Joined(joined);
        }
        let starts_anew = before > 0 && (row.starts_with(b" ") || row.starts_with(b"\t") || is_whole_piece(&self.held));
        if row.len() == self.row && joined.len() < grammar::LONGEST_PART && !starts_anew {
            self.held = joined;
            return Rows::Wait;
        }
        Rows::Apart(self.take())
    }

    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }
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
