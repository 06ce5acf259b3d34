//! Recognises the calls, creators and locations that one text has had before, so that they need no search.

use crate::limits;
use crate::parse::grammar::{self, Certainty, Piece};
use crate::parse::lexicon::table::Table;
use crate::parse::lexicon::token::{Call, Token};
use crate::parse::lexicon::{Lexicon, Place};

#[derive(Default)]
pub struct KnownLines {
    /// By the name of a function, or by a location as it was printed.
    lines: Table<u8, KnownLine>,
    latest: Option<u32>,
}

struct KnownLine {
    meaning: Meaning,
    /// The line that came next last time. Comparing with it is quicker than a look-up.
    successor: Option<u32>,
}

#[derive(Clone, Copy)]
enum Meaning {
    Function(u32),
    Location(Place, Certainty),
}

impl KnownLines {
    pub fn learn(&mut self, piece: &Piece, lexicon: &mut Lexicon) {
        match piece {
            _ if self.lines.bytes() > limits::DISTINCT_BYTES => {}
            Piece::Call { function, .. } | Piece::Creator { function, .. } => {
                self.add(function, || Meaning::Function(lexicon.add_function(function)));
            }
            Piece::Location(location) => self.add(location.text, || {
                Meaning::Location(lexicon.add_place(location), Certainty::alone(location.has_offset))
            }),
            _ => {}
        }
    }

    fn add(&mut self, text: &[u8], meaning: impl FnOnce() -> Meaning) {
        self.lines.find_or_add(text, || KnownLine { meaning: meaning(), successor: None });
    }

    #[inline(always)]
    pub fn token(&mut self, line: &[u8], lexicon: &Lexicon) -> Option<Token> {
        if let Some((name, arguments)) = grammar::split_call(line) {
            let Meaning::Function(function) = self.find(name)? else { return None };
            Some(Token::Call(Call::new(function, arguments, lexicon)))
        } else if let Some((name, rest)) = grammar::split_creator(line) {
            let (Meaning::Function(function), Ok(([], parent))) = (self.find(name)?, grammar::parent(rest)) else {
                return None;
            };
            Some(Token::Creator { function, parent, is_bare: false })
        } else {
            let Meaning::Location(place, certainty) = self.find(line)? else { return None };
            Some(Token::Location { place, certainty })
        }
    }

    #[inline(always)]
    fn find(&mut self, text: &[u8]) -> Option<Meaning> {
        let expected = self.latest.and_then(|latest| self.lines[latest].successor);
        let index = expected.filter(|&index| self.lines.key(index) == text).or_else(|| self.lines.find(text))?;
        if let Some(before) = self.latest.replace(index) {
            self.lines[before].successor = Some(index);
        }
        Some(self.lines[index].meaning)
    }
}
