//! Passes over the lines of a log that are far from any dump, and keeps those that lead up to one.

use memchr::{memchr_iter, memrchr_iter};

use super::envelope;

/// Lines before a candidate that are read too: a fatal log line, or frames that show no offset.
pub const LINES: usize = 64;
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
        let candidate = envelope::next_candidate(block);
        let before = &block[..candidate.unwrap_or(block.len())];
        let (passed, rest) = block.split_at(memrchr_iter(b'\n', before).nth(LINES).map_or(0, |end| end + 1));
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
