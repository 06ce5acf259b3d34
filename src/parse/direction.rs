//! Notices a dump that was copied from a viewer which shows the newest line first.

use super::byline::Byline;
use super::token::{Token, is_frame_of};
use crate::limits::{self, Limit};

/// How many records vote.
const VOTERS: usize = 4;
/// Enough to keep the deepest stack that can come before the first header.
const LOOK_BACK: usize = 4 * limits::FRAMES_PER_STACK;

/// A token with the place where it was found.
pub struct Held {
    pub token: Token,
    pub byline: Byline,
    pub line: u64,
}

/// Holds tokens until their direction is known, and to the end if they run backwards.
#[derive(Default)]
pub struct Direction {
    held: Vec<Held>,
    records: usize,
    is_reversed: bool,
}

impl Direction {
    /// Returns true once the tokens are known to run forwards.
    pub fn hold(&mut self, token: Token, byline: &Byline, line: u64) -> Result<bool, Limit> {
        self.records += usize::from(matches!(token, Token::Header(_) | Token::Record { .. }));
        if self.records == 0 && self.held.len() == 2 * LOOK_BACK {
            self.held.drain(..LOOK_BACK);
        }
        let byline = if self.is_reversed { Byline::default() } else { byline.clone() };
        self.held.push(Held { token, byline, line });
        Limit::Records.check(self.held.len() > limits::RECORDS_PER_FILE / 4)?;
        if self.is_reversed || (self.records <= VOTERS && self.held.len() <= 3 * LOOK_BACK) {
            return Ok(false);
        }
        // The header that ends the vote has no frame after it yet, so it would only vote one way.
        self.is_reversed = runs_backwards(&self.held[..self.held.len() - 1]);
        Ok(!self.is_reversed)
    }

    /// The tokens in the order in which Go printed them.
    pub fn release(mut self) -> Vec<Held> {
        if self.is_reversed || (self.records <= VOTERS && runs_backwards(&self.held)) {
            self.held.reverse();
            let last_line = self.held.first().map_or(0, |held| held.line);
            for held in &mut self.held {
                (held.line, held.byline) = (last_line - held.line, Byline::default());
            }
        }
        self.held
    }
}

/// A record's first frame follows its header, so it comes before the header when lines are reversed.
fn runs_backwards(held: &[Held]) -> bool {
    let is_voter = |token: &&Token| !token.is_doubtful() && !matches!(token, Token::Labels(_));
    let tokens: Vec<&Token> = held.iter().map(|held| &held.token).filter(is_voter).collect();
    let opens = |header: &Token, frame: &Token| match (header, frame) {
        (Token::Header(_), Token::Call(_)) => true,
        (Token::Record { pcs, .. }, Token::RecordFrame { address, .. }) => {
            pcs.iter().any(|&pc| is_frame_of(pc, *address))
        }
        _ => false,
    };
    let pairs = || tokens.windows(2);
    pairs().filter(|pair| opens(pair[1], pair[0])).count() > pairs().filter(|pair| opens(pair[0], pair[1])).count()
}
