//! Notices a dump that was copied from a viewer which shows the newest line first.

use crate::limits::{self, Limit};
use crate::parse::envelope::log_header::LogHeader;
use crate::parse::grammar::Marker;
use crate::parse::lexicon::token::{Token, is_frame_of};

/// The fewest goroutines from which the direction is decided.
const VOTERS: usize = 3;
/// Enough to keep the deepest stack that can come before the first header.
const LOOK_BACK: usize = 4 * limits::FRAMES_PER_STACK;

/// A token with the place where it was found.
pub struct HeldToken {
    pub token: Token,
    pub log_header: LogHeader,
    pub line: u64,
}

/// Holds tokens until their direction is known, and to the end if they run backwards.
#[derive(Default)]
pub struct LineOrder {
    held: Vec<HeldToken>,
    records: usize,
    is_reversed: bool,
    is_forward: bool,
}

impl LineOrder {
    /// Returns true once the tokens are known to run forwards.
    pub fn hold(&mut self, token: Token, log_header: &LogHeader, line: u64) -> Result<bool, Limit> {
        let is_record = matches!(token, Token::Header(_) | Token::Record { .. } | Token::Listed(_));
        self.records += usize::from(is_record);
        if self.records == 0 && self.held.len() == 2 * LOOK_BACK {
            self.held.drain(..LOOK_BACK);
        }
        self.held.push(HeldToken { token, log_header: log_header.clone(), line });
        Limit::Records.check(self.held.len() > limits::RECORDS_PER_FILE / 4)?;
        let is_full = self.held.len() > 3 * LOOK_BACK;
        let calls_vote = is_record && self.records > VOTERS && self.records.is_power_of_two();
        if self.is_reversed || !(is_full || calls_vote) {
            return Ok(false);
        }
        // The header that calls the vote has no frame after it yet, so it would only vote one way.
        let votes = votes(&self.held[..self.held.len() - 1]);
        self.is_reversed = votes < 0;
        self.is_forward = votes > 0 || (votes == 0 && is_full);
        Ok(self.is_forward)
    }

    pub fn records(&self) -> usize {
        self.records
    }

    /// Returns the tokens in the order in which Go printed them. If they were reversed, also returns the number of
    /// the last line, from which their lines now count back.
    pub fn release(mut self) -> (Vec<HeldToken>, Option<u64>) {
        if self.is_reversed || (!self.is_forward && votes(&self.held) < 0) {
            self.held.reverse();
            let last_line = self.held.first().map_or(0, |held| held.line);
            self.held.iter_mut().for_each(|held| held.line = last_line - held.line);
            return (self.held, Some(last_line));
        }
        (self.held, None)
    }
}

/// Above zero if the lines run forwards. A record's first frames follow its header, innermost first, and so come
/// before it when the lines are reversed.
fn votes(held: &[HeldToken]) -> isize {
    // Where programs write at once, neighbouring lines may be different programs', so each program votes alone.
    let mut by_writer: Vec<&HeldToken> = held.iter().collect();
    by_writer.sort_by_key(|held| &held.log_header.name);
    let writers = by_writer.chunk_by(|one, other| one.log_header.name == other.log_header.name);
    match writers.map(|own| votes_of(own.iter().copied())).sum() {
        0 => votes_of(held.iter()),
        votes => votes,
    }
}

fn votes_of<'a>(held: impl Iterator<Item = &'a HeldToken>) -> isize {
    let is_voter = |token: &&Token| !token.is_doubtful() && !matches!(token, Token::Labels(_));
    let mut tokens: Vec<&Token> = held.map(|held| &held.token).filter(is_voter).collect();
    let forwards = well_begun(&tokens);
    tokens.reverse();
    forwards - well_begun(&tokens)
}

fn well_begun(tokens: &[&Token]) -> isize {
    let is_well_begun = |start: &usize| match tokens[*start..] {
        [Token::Header(_), Token::Call(_) | Token::Shortened { .. }, ..] => true,
        [Token::Marker(Marker::Profile { .. }), Token::Record { .. }, ..] => true,
        [Token::Listed(_), Token::ListedFrame { depth: 0, .. }, ..] => true,
        [Token::Record { pcs, .. }, Token::RecordFrame { address, .. }, ref rest @ ..] => {
            let mut later = pcs.iter().skip_while(|&&pc| !is_frame_of(pc, *address)).peekable();
            match rest.first() {
                Some(Token::RecordFrame { address, .. }) => later.any(|&pc| is_frame_of(pc, *address)),
                _ => later.peek().is_some(),
            }
        }
        _ => false,
    };
    (0..tokens.len()).filter(is_well_begun).count() as isize
}
