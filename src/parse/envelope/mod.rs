//! Gets dump lines out of whatever a log, a terminal or a paste put around them.
//!
//! Three general steps compose: rejoin records that a collector split, undo escapes, and search what
//! is left for the dump's own grammar. No step parses a record, so prefixes, JSON, logfmt, CSV and
//! lost line breaks are all just text between the pieces of a dump.

mod rejoin;
mod search;
mod unescape;
mod unwrap;

pub use search::{Found, next_candidate};
pub use unwrap::{Rows, Unwrapper};

use crate::limits::Limit;

#[derive(Default)]
pub struct Envelope {
    rejoiner: rejoin::Rejoiner,
    unescaped: Vec<u8>,
    searcher: search::Searcher,
}

impl Envelope {
    /// Hands over each piece of a dump that one line of the input holds.
    pub fn open(&mut self, line: &[u8], mut found: impl FnMut(Found) -> Result<(), Limit>) -> Result<(), Limit> {
        let Some(line) = self.rejoiner.push(line)? else { return Ok(()) };
        let mut is_first = true;
        unescape::for_each_line(line, &mut self.unescaped, |line| {
            self.searcher.search(line, std::mem::take(&mut is_first), &mut found)
        })
    }

    /// Whether the last line was only the start of a record.
    pub fn is_joining(&self) -> bool {
        self.rejoiner.is_joining()
    }
}
