//! Hands each piece of a dump to the assembler for the program that wrote the line.

use foldhash::HashSet;

use super::known_lines::KnownLines;
use super::line_order::{HeldToken, LineOrder};
use crate::clock::TimeOfDay;
use crate::limits::Limit;
use crate::parse::assemble::traceback::record::WholeStack;
use crate::parse::assemble::writers::{self, Writers};
use crate::parse::assemble::{Assembly, FoundDumps};
use crate::parse::envelope::log_header::LogHeader;
use crate::parse::envelope::stencil::Stencils;
use crate::parse::envelope::{self, Found};
use crate::parse::grammar::{self, Certainty, Marker};
use crate::parse::lexicon::Lexicon;
use crate::parse::lexicon::token::{Call, Header, Token};

/// Between two lines of one stack may stand a line of the log, or dots that someone typed for frames left out.
const STACK_GAP: u64 = 2;

pub struct Sink<'a> {
    pub assembly: Assembly<'a>,
    /// Present until the lines are known to run forwards.
    line_order: Option<LineOrder>,
    writers: Writers,
    log_header: LogHeader,
    /// Each record has an id of its own where a writer's name would be.
    are_names_random: bool,
    stencils: Stencils,
    pub line: u64,
    /// The latest line with a piece that only a dump would print.
    pub last_telling_line: u64,
    /// The latest line in which a call was found, even one that is no part of a dump.
    pub last_call_line: u64,
    /// The latest line that was blank, or was a fence of Markdown.
    pub last_break: u64,
    /// The lines since a header with no log's prefix have all been frames, so someone may have edited the next.
    is_in_bare_stack: bool,
    known_lines: KnownLines,
}

/// Whether a token is likely to come from an ordinary log message, and not from a dump.
fn is_stray(token: &Token, open_records: usize) -> bool {
    token.is_doubtful() || (matches!(token, Token::Call(_)) && open_records == 0)
}

/// Amid a log's own text, a line counts as a call only if its arguments are written as Go prints them.
fn has_plain_arguments(line: &[u8]) -> bool {
    grammar::split_call(line).is_none_or(|(_, arguments)| grammar::are_arguments(arguments))
}

/// Whether most lines in the middle of a dump have a name that no earlier line had. A writer's name would have been on
/// its dump's first line too.
fn are_names_random(tokens: &[HeldToken], lexicon: &Lexicon) -> bool {
    let (mut seen, mut new, mut known) = (HashSet::default(), 0, 0);
    for HeldToken { token, log_header, .. } in tokens.iter().filter(|held| !held.token.is_doubtful()) {
        match seen.insert(&log_header.name) {
            _ if writers::opens_dump(token, lexicon) => {}
            true => new += 1,
            false => known += 1,
        }
    }
    new > known
}

impl<'a> Sink<'a> {
    pub fn new(lexicon: &'a mut Lexicon) -> Sink<'a> {
        Sink {
            assembly: Assembly { lexicon, found: FoundDumps::default() },
            line_order: Some(LineOrder::default()),
            writers: Writers::default(),
            log_header: LogHeader::default(),
            are_names_random: false,
            stencils: Stencils::default(),
            line: 0,
            last_telling_line: 0,
            last_call_line: 0,
            last_break: 0,
            is_in_bare_stack: false,
            known_lines: KnownLines::default(),
        }
    }

    /// `is_torn` says that the text stopped in the middle of a line of the dump.
    pub fn finish(mut self, is_torn: bool) -> Result<FoundDumps, Limit> {
        self.release()?;
        self.writers.finish(is_torn, &mut self.assembly)?;
        Ok(self.assembly.found)
    }

    pub fn runs_forwards(&self) -> bool {
        self.line_order.is_none()
    }

    pub fn has_several_writers(&self) -> bool {
        self.writers.are_several()
    }

    /// Whether the line being read may be a frame that was shortened by hand.
    pub fn expects_edited_frame(&self) -> bool {
        self.is_in_bare_stack && !self.stands_apart()
    }

    fn stands_apart(&self) -> bool {
        let before = self.assembly.found.last_line;
        self.line - before > STACK_GAP || self.last_break > before
    }

    /// How many goroutines may still go on.
    pub fn open_records(&self) -> usize {
        self.line_order.as_ref().map_or(self.writers.open_records(), LineOrder::records)
    }

    pub fn see_time_of_day(&mut self, time: Option<TimeOfDay>) {
        self.log_header.time_of_day = time.or(self.log_header.time_of_day);
    }

    /// Learns from a record whose only piece, the latest one, had this text around it.
    pub fn learn_record(&mut self, prefix: &[u8], suffix: &[u8]) {
        if self.writers.are_several() && !self.log_header.name.is_empty() {
            self.stencils.learn(prefix, suffix, &self.log_header);
        }
    }

    /// Reads a record that has a known line, or an empty one, under a known log header.
    pub fn known_record(&mut self, record: &[u8]) -> Result<bool, Limit> {
        let Some((inner, log_header)) = self.stencils.fit(record) else { return Ok(false) };
        let inner = envelope::unindented(inner);
        if inner.is_empty() {
            return Ok(true);
        }
        if self.writers.is_latest(&log_header.name) {
            return self.known_inner_line(inner);
        }
        let Some(token) = self.known_lines.token(inner, self.assembly.lexicon).filter(|_| has_plain_arguments(inner))
        else {
            return Ok(false);
        };
        self.assembly.found.assembled_line = self.assembly.found.last_line;
        if !is_stray(&token, self.writers.open_records()) {
            self.assembly.found.last_line = self.line;
        }
        self.writers.push(token, log_header, self.line, &mut self.assembly).map(|()| true)
    }

    /// Reads a known line that stood amid a log's own text.
    pub fn known_inner_line(&mut self, line: &[u8]) -> Result<bool, Limit> {
        Ok(has_plain_arguments(line) && self.known_line(line)?)
    }

    /// Reads a line that has been seen before, as the latest writer's.
    pub fn known_line(&mut self, line: &[u8]) -> Result<bool, Limit> {
        let stands_apart = self.stands_apart();
        let builder = &mut self.writers.latest().tracebacks.builder;
        match self.known_lines.token(line, self.assembly.lexicon) {
            Some(Token::Call(call)) => builder.call(Call { stands_apart, ..call }),
            Some(Token::Creator { function, parent, .. }) => builder.creator(function, parent),
            Some(Token::Location { place, certainty }) if builder.is_open() => builder.location(place, certainty)?,
            _ => return Ok(false),
        }
        self.assembly.found.last_line = self.line;
        Ok(true)
    }

    /// Whether the latest line was a header, whose frames can go straight to its goroutine.
    pub fn awaits_stack(&mut self) -> bool {
        self.assembly.found.last_line == self.line
            && self.is_in_bare_stack
            && self.writers.latest().tracebacks.builder.is_new()
    }

    pub fn whole_stack(&mut self, whole: &WholeStack) -> Result<(), Limit> {
        let WholeStack { shape, id, minutes, .. } = *whole;
        self.line += u64::from(shape.state.is_some());
        if !self.writers.latest().tracebacks.add_like_others(whole, &mut self.assembly) {
            if let Some(state) = shape.state {
                self.log_header.clear();
                self.assembly.found.assembled_line = std::mem::replace(&mut self.assembly.found.last_line, self.line);
                let header =
                    Header { id, state, minutes, locked_to_thread: shape.locked_to_thread, ..Header::default() };
                self.writers.push(Token::Header(header), &self.log_header, self.line, &mut self.assembly)?;
            }
            self.writers.latest().tracebacks.builder.add_whole(whole);
        }
        self.line += u64::from(shape.lines);
        (self.assembly.found.last_line, self.last_telling_line, self.is_in_bare_stack) = (self.line, self.line, false);
        Ok(())
    }

    /// Reads a run of a trailer's lines at the start of `text`, and returns the rest.
    pub fn trailer_list<'t>(&mut self, text: &'t [u8]) -> &'t [u8] {
        let follows_dump = self.runs_forwards() && self.assembly.found.last_line == self.line;
        let Some(trailer) = self.writers.latest().tracebacks.trailer().filter(|_| follows_dump) else {
            return text;
        };
        let (lines, rest) = trailer.read_list(text);
        self.line += lines as u64;
        (self.assembly.found.last_line, self.last_telling_line) = (self.line, self.line);
        self.assembly.found.records += lines;
        rest
    }

    /// `record` is the line of the input in which the piece was found.
    pub fn push(&mut self, found: Found, record: &[u8]) -> Result<(), Limit> {
        if found.is_telling() {
            self.last_telling_line = self.line;
        }
        self.see_time_of_day(found.time_of_day);
        self.known_lines.learn(&found.piece, self.assembly.lexicon);
        let mut token = Token::new(found.piece, found.certainty, self.assembly.lexicon);
        match &mut token {
            Token::Header(_) => self.is_in_bare_stack = !found.prefix.iter().any(u8::is_ascii_alphabetic),
            Token::Call(call) => (call.stands_apart, self.last_call_line) = (self.stands_apart(), self.line),
            Token::Location { certainty: certainty @ Certainty::Firm, .. }
                if self.is_in_bare_stack && self.stands_apart() =>
            {
                *certainty = Certainty::Unsupported;
            }
            Token::Location { .. } | Token::Shortened { .. } | Token::Marker(Marker::Elided(_) | Marker::Parent(_)) => {
            }
            _ => self.is_in_bare_stack = false,
        }
        self.assembly.lexicon.check_size()?;
        let opens_dump = writers::opens_dump(&token, self.assembly.lexicon);
        // Tokens that are held back may turn out to be of several writers.
        let is_log_header_needed = opens_dump || self.writers.are_several() || !self.runs_forwards();
        match is_log_header_needed && !found.prefix.is_empty() {
            true => self.log_header.read(found.prefix, record, opens_dump),
            false => self.log_header.clear(),
        }
        if self.are_names_random {
            self.log_header.name.clear();
        }
        if self.runs_forwards() {
            self.assembly.found.assembled_line = self.assembly.found.last_line;
        }
        if !is_stray(&token, self.open_records()) {
            self.assembly.found.last_line = self.line;
        }
        match &mut self.line_order {
            None => self.writers.push(token, &self.log_header, self.line, &mut self.assembly),
            Some(line_order) => match line_order.hold(token, &self.log_header, self.line)? {
                true => self.release(),
                false => Ok(()),
            },
        }
    }

    fn release(&mut self) -> Result<(), Limit> {
        let (tokens, reversed_from) = self.line_order.take().map(LineOrder::release).unwrap_or_default();
        self.assembly.found.reversed_from = reversed_from;
        self.are_names_random = are_names_random(&tokens, self.assembly.lexicon);
        for mut held in tokens {
            if self.are_names_random {
                held.log_header.name.clear();
            }
            self.writers.push(held.token, &held.log_header, held.line, &mut self.assembly)?;
        }
        Ok(())
    }
}
