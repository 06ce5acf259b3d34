//! Sorts the lines of one log by the program that wrote them, and hands each to its assembler.

use super::byline::Byline;
use super::counted::Counted;
use super::grammar::Mark;
use super::lexicon::Lexicon;
use super::token::Token;
use super::traceback::Tracebacks;
use super::{Harvest, Position};
use crate::limits::Limit;
use crate::model::Wait;

/// More than this many programs in mid-dump at once is not a log that anyone has.
const OPEN_WRITERS: usize = 64;

pub struct Writers {
    /// The one that wrote last is at the end.
    open: Vec<Writer>,
    named: u64,
}

#[derive(Default)]
pub struct Writer {
    name: Vec<u8>,
    /// Zero until it has a name.
    number: u64,
    /// Its name has been seen on a second line, so it is not just what stood before the first.
    is_confirmed: bool,
    pub tracebacks: Tracebacks,
    counted: Counted,
}

impl Default for Writers {
    fn default() -> Writers {
        Writers { open: vec![Writer::default()], named: 0 }
    }
}

/// Whether a token can be the first of a dump.
pub fn opens_dump(token: &Token, lexicon: &Lexicon) -> bool {
    match token {
        Token::Header(header) => header.id == 0 || lexicon.state(header.state).wait == Wait::Running,
        Token::Crash(_) | Token::Mark(Mark::Signal | Mark::Profile { .. }) => true,
        _ => false,
    }
}

impl Writers {
    pub fn latest(&mut self) -> &mut Writer {
        self.open.last_mut().expect("there is always a writer")
    }

    /// While one program has written, only the start of a dump needs a byline.
    pub fn are_several(&self) -> bool {
        self.open.len() > 1
    }

    pub fn push(
        &mut self,
        token: Token,
        byline: &Byline,
        line: u64,
        lexicon: &mut Lexicon,
        harvest: &mut Harvest,
    ) -> Result<(), Limit> {
        if !byline.name.is_empty() && !token.is_doubtful() {
            self.choose(&byline.name, &token, lexicon, harvest)?;
        }
        let writer = self.latest();
        let previous_line = std::mem::replace(&mut harvest.assembled_line, line).min(line);
        let position =
            Position { line, previous_line, lead_in: byline.lead_in, writer: writer.number, time: byline.time };
        match token {
            Token::Record { .. }
            | Token::RecordFrame { .. }
            | Token::Labels(_)
            | Token::Mark(Mark::Profile { .. } | Mark::OtherProfile(_)) => {
                writer.counted.push(token, position, lexicon, harvest)
            }
            token => writer.tracebacks.push(token, position, lexicon, harvest),
        }
    }

    /// `is_torn` says that the text stopped in the middle of a line of the dump.
    pub fn finish(self, is_torn: bool, lexicon: &mut Lexicon, harvest: &mut Harvest) -> Result<(), Limit> {
        let last = self.open.len() - 1;
        self.open
            .into_iter()
            .enumerate()
            .try_for_each(|(index, writer)| writer.finish(is_torn && index == last, lexicon, harvest))
    }

    fn choose(
        &mut self,
        name: &[u8],
        token: &Token,
        lexicon: &mut Lexicon,
        harvest: &mut Harvest,
    ) -> Result<(), Limit> {
        // The first line of a message has more before it than the others, so one name may extend another.
        let is_same =
            |writer: &Writer| writer.number > 0 && (writer.name.starts_with(name) || name.starts_with(&writer.name));
        if let Some(index) = self.open.iter().rposition(is_same) {
            self.open[index..].rotate_left(1);
            self.latest().name.truncate(name.len());
            self.latest().is_confirmed = true;
        } else if opens_dump(token, lexicon) {
            let latest = self.latest();
            let continues_message = matches!(token, Token::Header(_)) && latest.tracebacks.has_just_opened();
            if latest.number > 0 && !continues_message {
                if self.open.len() == OPEN_WRITERS {
                    self.open.remove(0).finish(false, lexicon, harvest)?;
                }
                self.open.push(Writer::default());
            }
            if self.latest().number == 0 {
                self.named += 1;
                self.latest().number = self.named;
            }
            self.latest().name = name.to_owned();
        } else if !self.latest().is_confirmed {
            self.latest().name = name.to_owned();
        }
        Ok(())
    }
}

impl Writer {
    fn finish(self, is_torn: bool, lexicon: &mut Lexicon, harvest: &mut Harvest) -> Result<(), Limit> {
        self.tracebacks.finish(is_torn, lexicon, harvest)?;
        self.counted.finish(lexicon, harvest)
    }
}
