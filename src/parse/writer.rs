//! One program that writes to a log. Hands each of its tokens to the assembler of that form.

use super::certainty::Certainty;
use super::counted::Counted;
use super::grammar::Mark;
use super::lexicon::Lexicon;
use super::listing::Listing;
use super::token::Token;
use super::traceback::Tracebacks;
use super::{FoundDumps, Position};
use crate::limits::Limit;

#[derive(Default)]
pub struct Writer {
    /// Zero until it has a name.
    pub number: u64,
    /// Its name has been seen on a second line, so it is not just what stood before the first.
    pub is_confirmed: bool,
    /// The last line that it wrote before another writer's.
    pub left_at: u64,
    /// How many lines since its first are taken to be other writers'.
    pub others_lines: u64,
    pub tracebacks: Tracebacks,
    counted: Counted,
    listing: Listing,
}

impl Writer {
    pub fn push(
        &mut self,
        token: Token,
        position: Position,
        lexicon: &mut Lexicon,
        found_dumps: &mut FoundDumps,
    ) -> Result<(), Limit> {
        match token {
            Token::Record { .. }
            | Token::RecordFrame { .. }
            | Token::Labels(_)
            | Token::Mark(Mark::Profile { .. } | Mark::OtherProfile(_)) => {
                self.counted.push(token, position, lexicon, found_dumps)
            }
            Token::Listed(_) => {
                self.tracebacks.builder.close();
                self.listing.push(token, position, lexicon, found_dumps)
            }
            Token::ListedFrame { .. } | Token::Mark(Mark::ListingTotal(_)) => {
                self.listing.push(token, position, lexicon, found_dumps)
            }
            Token::Location { certainty, .. }
                if certainty > Certainty::Unsupported
                    && self.listing.awaits_location()
                    && !self.tracebacks.builder.is_open() =>
            {
                self.listing.push(token, position, lexicon, found_dumps)
            }
            token => self.tracebacks.push(token, position, lexicon, found_dumps),
        }
    }

    pub fn finish(mut self, is_torn: bool, lexicon: &mut Lexicon, found_dumps: &mut FoundDumps) -> Result<(), Limit> {
        self.tracebacks.finish(is_torn, lexicon, found_dumps)?;
        self.listing.finish(lexicon, found_dumps)?;
        self.counted.finish(lexicon, found_dumps)
    }
}
