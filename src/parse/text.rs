//! Reads dumps from text, line by line.
//!
//! A large dump repeats a few hundred lines, apart from their arguments. A line that has been seen
//! before is recognised by one look-up; the envelope and the grammar run only on the others.

use memchr::{memchr, memchr_iter, memchr2};

use super::FoundDumps;
use super::certainty::Certainty;
use super::direction::Direction;
use super::envelope::{self, Envelope, Found, Rows, Unwrapper};
use super::grammar::{self, Piece};
use super::lexicon::Lexicon;
use super::log_header::LogHeader;
use super::token::{Call, Token};
use super::trailer;
use super::writers::{self, Writers};
use crate::limits::Limit;

/// After this many lines with nothing of a dump, it is quicker to search ahead than to read each.
const QUIET_LINES: u64 = 200;
/// Lines before a candidate that are read too: a fatal log line, or frames that show no offset.
const LEAD_IN_LINES: usize = 64;
/// `runtime/pprof` stops a debug=2 dump at this size, with no mark.
const DEBUG2_LIMIT: u64 = 64 << 20;

pub struct TextReader<'a> {
    envelope: Envelope,
    unwrapper: Unwrapper,
    sink: Sink<'a>,
    bytes: u64,
    /// No search ahead is needed before this line.
    searched_to: u64,
    is_torn: bool,
}

/// Where tokens go.
struct Sink<'a> {
    lexicon: &'a mut Lexicon,
    found_dumps: FoundDumps,
    /// Present until the lines are known to run forwards.
    direction: Option<Direction>,
    writers: Writers,
    log_header: LogHeader,
    line: u64,
    last: Last,
}

/// The latest line, where it tells what the next is likely to be.
#[derive(Clone, Copy)]
enum Last {
    Function(u32),
    Place(u32),
    Other,
}

impl<'a> TextReader<'a> {
    pub fn new(lexicon: &'a mut Lexicon) -> TextReader<'a> {
        let sink = Sink {
            lexicon,
            found_dumps: FoundDumps::default(),
            direction: Some(Direction::default()),
            writers: Writers::default(),
            log_header: LogHeader::default(),
            line: 0,
            last: Last::Other,
        };
        TextReader {
            envelope: Envelope::default(),
            unwrapper: Unwrapper::default(),
            sink,
            bytes: 0,
            searched_to: 0,
            is_torn: false,
        }
    }

    /// Reads whole lines; only the last block may end without a line break.
    pub fn block(&mut self, mut block: &[u8]) -> Result<(), Limit> {
        self.bytes += block.len() as u64;
        while !block.is_empty() {
            let is_quiet =
                self.sink.line - self.sink.found_dumps.last_line > QUIET_LINES && self.sink.line > self.searched_to;
            if is_quiet && !self.envelope.is_joining() && !self.sink.is_in_record() {
                block = self.skip_to_candidate(block);
            }
            let Some(end) = memchr(b'\n', block) else {
                self.last_line(block)?;
                break;
            };
            self.line(&block[..end])?;
            block = self.sink.expected_lines(&block[end + 1..])?;
        }
        self.sink.lexicon.check_size()
    }

    pub fn finish(mut self, is_damaged: bool) -> Result<FoundDumps, Limit> {
        let unfinished = self.unwrapper.take();
        self.new_line(&unfinished)?;
        self.sink.release()?;
        let Sink { lexicon, mut found_dumps, writers, .. } = self.sink;
        writers.finish(self.is_torn || is_damaged || self.bytes == DEBUG2_LIMIT, lexicon, &mut found_dumps)?;
        Ok(found_dumps)
    }

    fn skip_to_candidate<'b>(&mut self, block: &'b [u8]) -> &'b [u8] {
        let candidate = envelope::next_candidate(block).unwrap_or(block.len());
        let skipped = memchr::memrchr_iter(b'\n', &block[..candidate]).nth(LEAD_IN_LINES).map_or(0, |end| end + 1);
        self.sink.line += memchr_iter(b'\n', &block[..skipped]).count() as u64;
        self.searched_to = self.sink.line + LEAD_IN_LINES as u64;
        &block[skipped..]
    }

    fn last_line(&mut self, line: &[u8]) -> Result<(), Limit> {
        let is_in_dump = self.sink.line - self.sink.found_dumps.last_line <= 1;
        self.line(line)?;
        let last_word = line.rsplit(|&byte| byte == b' ').next().unwrap_or_default();
        let is_header_start = memchr::memmem::rfind(line, b"goroutine ").is_some_and(|at| line.len() - at < 64)
            || (last_word.len() > 1 && b"goroutine".starts_with(last_word));
        self.is_torn = is_in_dump && is_header_start && self.sink.found_dumps.last_line < self.sink.line;
        Ok(())
    }

    #[inline]
    fn line(&mut self, line: &[u8]) -> Result<(), Limit> {
        self.sink.line += 1;
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if self.unwrapper.wants(line) && !line.is_empty() {
            self.sink.last = Last::Other;
            return self.wrapped_row(line);
        }
        if line.is_empty() || (self.sink.direction.is_none() && self.known_line(line)?) {
            return Ok(());
        }
        self.new_line(line)?;
        let is_lost_in_dump = self.sink.found_dumps.last_line + 1 == self.sink.line;
        if is_lost_in_dump && Unwrapper::may_start(line) {
            self.unwrapper.push(line);
        }
        Ok(())
    }

    fn known_line(&mut self, line: &[u8]) -> Result<bool, Limit> {
        // With several writers, each record has to say whose it is.
        if !self.sink.writers.are_several()
            && let Some(inner) = self.envelope.guess(line)
            && has_plain_arguments(inner)
            && self.sink.known_line(inner)?
        {
            return Ok(true);
        }
        let is_frame_line = matches!(line, [b'\t' | b' ' | b'c', ..] | [.., b')']);
        Ok(is_frame_line && self.sink.known_line(line.trim_ascii_start())?)
    }

    fn wrapped_row(&mut self, row: &[u8]) -> Result<(), Limit> {
        match self.unwrapper.push(row) {
            Rows::Wait => Ok(()),
            Rows::Joined(line) => self.new_line(&line),
            Rows::Apart(line) => {
                self.sink.line -= 1;
                self.new_line(&line)?;
                self.line(row)
            }
        }
    }

    fn new_line(&mut self, line: &[u8]) -> Result<(), Limit> {
        let sink = &mut self.sink;
        match clean_piece(line) {
            Some(found) => sink.push(found, line),
            None => self.envelope.open(line, |found| sink.push(found, line)),
        }
    }
}

/// Amid a log's own text, it takes the arguments that Go prints to make a call.
fn has_plain_arguments(line: &[u8]) -> bool {
    grammar::split_call(line).is_none_or(|(_, arguments)| grammar::are_arguments(arguments))
}

/// Reads a line that is one piece and nothing else, where undoing escapes could only do harm.
fn clean_piece(line: &[u8]) -> Option<Found<'_>> {
    let mut certainty = Certainty::Proved;
    let (rest, piece) = match line {
        [b'g', b'd', ..] if let Ok(found) = trailer::line(line) => found,
        [.., b')'] => (&[][..], grammar::lone_call(line.trim_ascii_start())?),
        [b'g', ..] => grammar::header(line).ok()?,
        [b'c', ..] => grammar::creator(line).ok()?,
        [b'#', b' ', labels @ ..] => grammar::labels(labels).ok()?,
        [b'#', b'\t', frame @ ..] => grammar::record_frame(frame).ok()?,
        [b'\t', place @ ..] if !place.starts_with(b"panic") && !place.trim_ascii_start().starts_with(b"at ") => {
            let (rest, location) = grammar::location(place.trim_ascii_start()).ok()?;
            certainty = Certainty::alone(location.has_offset);
            (rest, Piece::Location(location))
        }
        _ => return None,
    };
    rest.is_empty().then_some(Found { piece, prefix: &[], certainty })
}

impl Sink<'_> {
    fn is_in_record(&self) -> bool {
        self.direction.as_ref().map_or(self.writers.is_any_in_record(), Direction::has_records)
    }

    /// Reads a call, a creator or a location that has been seen before.
    fn known_line(&mut self, line: &[u8]) -> Result<bool, Limit> {
        let builder = &mut self.writers.latest().tracebacks.builder;
        let last = match line {
            _ if let Some((name, arguments)) = grammar::split_call(line) => {
                let Some(function) = self.lexicon.known_function(name) else { return Ok(false) };
                builder.call(Call::new(function, arguments, self.lexicon));
                if let Last::Place(place) = self.last {
                    self.lexicon.expect_caller(place, function);
                }
                Last::Function(function)
            }
            _ if let Some(creator) = line.strip_prefix(grammar::CREATED_BY.as_bytes()) => {
                let (name, rest) = creator.split_at(memchr(b' ', creator).unwrap_or(creator.len()));
                let (Some(function), Ok(([], parent))) = (self.lexicon.known_function(name), grammar::parent(rest))
                else {
                    return Ok(false);
                };
                builder.creator(function, parent);
                Last::Function(function)
            }
            _ if builder.is_open() => {
                let Some(place) = self.lexicon.known_place(line) else { return Ok(false) };
                builder.known_location(place, self.lexicon)?;
                if let Last::Function(function) = self.last {
                    self.lexicon.expect_place(function, place);
                }
                Last::Place(place)
            }
            _ => return Ok(false),
        };
        (self.last, self.found_dumps.last_line) = (last, self.line);
        Ok(true)
    }

    /// Reads on for as long as each line is the one that came next last time, which takes one
    /// comparison and neither a search for the line's end nor a look-up. Returns what is left.
    fn expected_lines<'b>(&mut self, mut block: &'b [u8]) -> Result<&'b [u8], Limit> {
        let (builder, lexicon) = (&mut self.writers.latest().tracebacks.builder, &*self.lexicon);
        loop {
            (self.last, block) = match (self.last, block) {
                (Last::Function(function), [b'\t', text @ ..]) if builder.is_open() => {
                    let Some((place, expected)) = lexicon.likely_place(function) else { break };
                    let Some([b'\n', rest @ ..]) = text.strip_prefix(expected) else { break };
                    builder.known_location(place, lexicon)?;
                    (Last::Place(place), rest)
                }
                (Last::Place(place), _) => {
                    let Some((function, expected)) = lexicon.likely_caller(place) else { break };
                    let Some([b'(', text @ ..]) = block.strip_prefix(expected) else { break };
                    let Some((arguments @ [.., b')'], [b'\n', rest @ ..])) =
                        memchr2(b'\n', b'(', text).map(|end| text.split_at(end))
                    else {
                        break;
                    };
                    builder.call(Call::new(function, &arguments[..arguments.len() - 1], lexicon));
                    (Last::Function(function), rest)
                }
                _ => break,
            };
            self.line += 1;
            self.found_dumps.last_line = self.line;
        }
        Ok(block)
    }

    /// `record` is the line of the input in which the piece was found.
    fn push(&mut self, found: Found, record: &[u8]) -> Result<(), Limit> {
        let token = Token::new(found.piece, found.certainty, self.lexicon);
        self.lexicon.check_size()?;
        self.last = Last::Other;
        let opens_dump = writers::opens_dump(&token, self.lexicon);
        let is_log_header_needed =
            opens_dump || self.writers.are_several() || self.direction.as_ref().is_some_and(Direction::is_voting);
        match is_log_header_needed && !found.prefix.is_empty() && !token.is_doubtful() {
            true => self.log_header.read(found.prefix, record, opens_dump),
            false => self.log_header.clear(),
        }
        let is_stray_call = matches!(token, Token::Call(_)) && !self.is_in_record();
        if self.direction.is_none() {
            self.found_dumps.assembled_line = self.found_dumps.last_line;
        }
        if !token.is_doubtful() && !is_stray_call {
            self.found_dumps.last_line = self.line;
        }
        match &mut self.direction {
            None => self.writers.push(token, &self.log_header, self.line, self.lexicon, &mut self.found_dumps),
            Some(direction) => match direction.hold(token, &self.log_header, self.line)? {
                true => self.release(),
                false => Ok(()),
            },
        }
    }

    fn release(&mut self) -> Result<(), Limit> {
        let (tokens, reversed_from) = self.direction.take().map(Direction::release).unwrap_or_default();
        self.found_dumps.reversed_from = reversed_from;
        for held in tokens {
            self.writers.push(held.token, &held.log_header, held.line, self.lexicon, &mut self.found_dumps)?;
        }
        Ok(())
    }
}
