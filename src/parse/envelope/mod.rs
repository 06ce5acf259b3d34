//! Gets dump lines out of whatever a log, a terminal or a paste put around them.
//!
//! Three general steps compose: rejoin records that a collector split, undo escapes, and search what
//! is left for the dump's own grammar. No step parses a record, so prefixes, JSON, logfmt, CSV and
//! lost line breaks are all just text between the pieces of a dump.

mod framing;
pub mod log_header;
mod message;
mod reflow;
mod rejoin;
mod search;
mod skip;
pub mod stencil;
mod unescape;
mod unwrap;

pub use framing::unindented;
pub use reflow::{Reflow, Rows};
pub use rejoin::without_stream_header;
pub use search::Found;
pub use skip::{LEAD_IN_LINES, LeadIn};
pub use unwrap::Unwrapper;

use super::grammar::Piece;
use crate::clock::TimeOfDay;
use crate::limits::Limit;
use framing::{Framing, Surroundings};
use message::Messages;

#[derive(Default)]
pub struct Envelope {
    rejoiner: rejoin::Rejoiner,
    unescaped: Vec<u8>,
    searcher: search::Searcher,
    framing: Option<Framing>,
}

impl Envelope {
    /// Hands over each piece of a dump that one line of the input holds. If that is one call,
    /// returns the text before and after it.
    pub fn open<'a>(
        &mut self,
        line: &'a [u8],
        mut found: impl FnMut(Found) -> Result<(), Limit>,
    ) -> Result<Option<Surroundings<'a>>, Limit> {
        let is_one_record = !self.is_joining();
        let Some(record) = self.rejoiner.push(line)? else { return Ok(None) };
        let (mut is_first, mut pieces, mut framing) = (true, 0, None);
        let mut messages = None;
        let mut found = |next: Found| {
            if next.certainty.is_firm() {
                pieces += 1;
            }
            if let (1, Piece::Call { function, .. }) = (pieces, &next.piece) {
                framing = Framing::learn(record, function);
            }
            if let Piece::Crash(message) = next.piece
                && let Some(exact) = messages.get_or_insert_with(|| Messages::new(record)).reread(message)
            {
                return found(Found { piece: Piece::Crash(&exact), ..next });
            }
            found(next)
        };
        unescape::for_each_line(record, &mut self.unescaped, |line| {
            self.searcher.search(line, std::mem::take(&mut is_first), &mut found)
        })?;
        let Some(framing) = framing.filter(|_| pieces == 1 && is_one_record) else { return Ok(None) };
        Ok(Some(self.framing.insert(framing).surroundings(line)))
    }

    /// Where the dump's line would be if this record is framed like the ones before it.
    pub fn guess<'a>(&self, record: &'a [u8]) -> Option<&'a [u8]> {
        self.framing.as_ref().filter(|_| !self.is_joining())?.guess(record)
    }

    /// The last time of day in the text around the pieces, unless it has been taken already.
    pub fn take_time_of_day(&mut self) -> Option<TimeOfDay> {
        self.searcher.take_time_of_day()
    }

    /// Whether the last line was only the start of a record.
    pub fn is_joining(&self) -> bool {
        self.rejoiner.is_joining()
    }
}
