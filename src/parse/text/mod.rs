//! Reads dumps from text, line by line.
//!
//! A large dump repeats a few hundred lines, apart from their arguments. A line that has been seen
//! before is recognised by one look-up; the envelope and the grammar run only on the others.

mod known_lines;
mod line_order;
pub mod read_ahead;
mod sink;
mod whole_stack;

use foldhash::HashMap;
use memchr::{memchr, memchr_iter};

use super::assemble::FoundDumps;
use super::assemble::traceback::record::{RecordShape, WholeStack};
use super::envelope::{self, Envelope, Found, LEAD_IN_LINES, LeadIn, Reflow, Rows, Unwrapper};
use super::grammar::{self, Certainty, HEADER, Piece, edited};
use super::lexicon::{Lexicon, is_plain_name};
use super::trailer;
use crate::limits::{self, Limit};
use sink::Sink;
pub use whole_stack::WholeStacks;

/// After this many lines with nothing of a dump, it is quicker to search ahead than to read each.
const QUIET_LINES: u64 = 200;
/// The limit while a goroutine's stack may go on, since its lines can be far apart in a busy log.
const QUIET_LINES_IN_RECORD: u64 = 2000;
/// Enough for many frames, of which Go prints at least one with an offset.
const OFFSET_SEARCH_BYTES: usize = 8 << 10;

pub struct TextReader<'a> {
    envelope: Envelope,
    reflow: Reflow,
    unwrapper: Unwrapper,
    lead_in: LeadIn,
    sink: Sink<'a>,
    whole_stacks: &'a mut WholeStacks,
    /// This thread's numbers for each state and stack that the thread in front has read.
    own_shapes: HashMap<RecordShape, RecordShape>,
    pub bytes: u64,
    /// No search ahead is needed before this line.
    searched_to: u64,
    /// Locations have their `+0x1d`, as Go prints them. Some tools and people take that off.
    has_offsets: bool,
    is_torn: bool,
}

impl<'a> TextReader<'a> {
    pub fn new(lexicon: &'a mut Lexicon, whole_stacks: &'a mut WholeStacks) -> TextReader<'a> {
        TextReader {
            envelope: Envelope::default(),
            reflow: Reflow::default(),
            unwrapper: Unwrapper::default(),
            lead_in: LeadIn::default(),
            sink: Sink::new(lexicon),
            whole_stacks,
            own_shapes: HashMap::default(),
            bytes: 0,
            searched_to: 0,
            has_offsets: false,
            is_torn: false,
        }
    }

    /// Reads whole lines; only the last block may end without a line break. `read_ahead` has the stacks that
    /// another thread has found in the block, by their offsets.
    pub fn block(&mut self, mut block: &[u8], read_ahead: &[(usize, WholeStack)]) -> Result<(), Limit> {
        let (length, mut read_ahead) = (block.len(), read_ahead.iter().peekable());
        let end_of_block = &block[length.saturating_sub(OFFSET_SEARCH_BYTES)..];
        self.has_offsets |= memchr::memmem::find(end_of_block, b" +0x").is_some();
        self.bytes += block.len() as u64;
        while !block.is_empty() {
            if self.is_quiet() {
                let skip = self.lead_in.skip(block);
                self.sink.line += skip.lines;
                let Some(rest) = skip.rest else { break };
                self.read_lead_in()?;
                (block, self.searched_to) = (rest, self.sink.line + LEAD_IN_LINES as u64);
            }
            let starts_goroutine = block.starts_with(HEADER.as_bytes());
            if (starts_goroutine || self.sink.awaits_stack()) && self.is_plain() {
                let offset = length - block.len();
                while read_ahead.next_if(|(start, _)| *start < offset).is_some() {}
                let ready = read_ahead.next_if(|(start, _)| *start == offset).map(|(_, whole)| whole);
                if let Some(whole) = self.whole_stack(block, ready) {
                    self.sink.see_time_of_day(self.envelope.take_time_of_day());
                    self.sink.whole_stack(&whole)?;
                    block = &block[whole.bytes..];
                }
            }
            let Some(end) = memchr(b'\n', block) else {
                if !block.is_empty() {
                    self.last_line(block)?;
                }
                break;
            };
            self.line(&block[..end])?;
            if starts_goroutine && grammar::profile_header(block).is_ok() {
                self.unwrapper.find_width(&block[end..]);
            }
            block = &block[end + 1..];
            if trailer::starts_list_line(block) && !self.unwrapper.is_active() {
                block = self.sink.trailer_list(block);
            }
        }
        // The short cuts count records without checking the limit.
        self.sink.assembly.found.check_size()?;
        self.sink.assembly.lexicon.check_size()
    }

    /// Whether the lines can be taken as they stand: in this order, and with none broken in two.
    fn is_plain(&self) -> bool {
        self.sink.runs_forwards() && !self.unwrapper.is_active() && !self.is_joining()
    }

    fn is_joining(&self) -> bool {
        self.reflow.is_holding() || self.envelope.is_joining()
    }

    fn whole_stack(&mut self, text: &[u8], ready: Option<&WholeStack>) -> Option<WholeStack> {
        if let Some((whole, &shape)) = ready.and_then(|whole| Some((whole, self.own_shapes.get(&whole.shape)?))) {
            return Some(WholeStack { shape, ..*whole });
        }
        let whole = self.whole_stacks.read(text, self.sink.assembly.lexicon)?;
        self.own_shapes.extend(ready.map(|ready| (ready.shape, whole.shape)));
        Some(whole)
    }

    pub fn finish(mut self, is_damaged: bool) -> Result<FoundDumps, Limit> {
        self.read_lead_in()?;
        for unfinished in [self.reflow.take(), self.unwrapper.take()] {
            if !unfinished.is_empty() || self.envelope.is_joining() {
                self.new_line(&unfinished)?;
            }
        }
        self.sink.finish(self.is_torn || is_damaged || self.bytes == limits::DEBUG2_BYTES as u64)
    }

    fn is_quiet(&self) -> bool {
        let patience = match self.sink.open_records() {
            0 => QUIET_LINES,
            // Programs that dump at once take turns, so each needs its share of the lines.
            records => QUIET_LINES_IN_RECORD.max(QUIET_LINES * records as u64),
        };
        self.sink.line - self.sink.last_telling_line > patience
            && self.sink.line > self.searched_to
            && !self.is_joining()
    }

    fn read_lead_in(&mut self) -> Result<(), Limit> {
        let (lines, mut start) = (self.lead_in.take(), 0);
        for end in memchr_iter(b'\n', &lines) {
            self.line(&lines[start..end])?;
            start = end + 1;
        }
        Ok(())
    }

    fn last_line(&mut self, line: &[u8]) -> Result<(), Limit> {
        let is_in_dump = self.sink.line - self.sink.assembly.found.last_line <= 1;
        self.line(line)?;
        let last_word = line.rsplit(|&byte| byte == b' ').next().unwrap_or_default();
        let is_header_start = memchr::memmem::rfind(line, b"goroutine ").is_some_and(|at| line.len() - at < 64)
            || (last_word.len() > 1 && b"goroutine".starts_with(last_word));
        // Only an inlined call has no offset, and no stack ends with one.
        let lacks_offset = self.has_offsets
            && line.starts_with(b"\t")
            && grammar::location(line).is_ok_and(|(_, place)| !place.has_offset);
        let is_unread = self.sink.assembly.found.last_line < self.sink.line;
        self.is_torn = is_in_dump && (lacks_offset || (is_header_start && is_unread));
        Ok(())
    }

    #[inline]
    fn line(&mut self, line: &[u8]) -> Result<(), Limit> {
        self.sink.line += 1;
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if self.reflow.is_holding() {
            let rows = self.reflow.push(line);
            return self.read_rows(rows, line);
        }
        if self.unwrapper.is_active() && self.unwrapper.wants(line) {
            let rows = self.unwrapper.push(line);
            return self.read_rows(rows, line);
        }
        if matches!(line.trim_ascii_end(), b"" | b"```") && !self.envelope.is_joining() {
            self.sink.last_break = self.sink.line;
            return Ok(());
        }
        if self.sink.runs_forwards() && self.known_line(line)? {
            return Ok(());
        }
        if !self.envelope.is_joining() && self.reflow.hold(line) {
            return Ok(());
        }
        self.new_line(line)?;
        let is_lost_in_dump = self.sink.assembly.found.last_line + 1 == self.sink.line;
        if is_lost_in_dump && self.sink.last_call_line < self.sink.line && Unwrapper::may_start(line) {
            self.unwrapper.push(line);
        }
        Ok(())
    }

    fn known_line(&mut self, line: &[u8]) -> Result<bool, Limit> {
        // With several writers, each log record has to be checked for its writer's name.
        if self.sink.has_several_writers() {
            if !self.envelope.is_joining() && self.sink.known_record(line)? {
                return Ok(true);
            }
        } else if let Some(inner) = self.envelope.guess(line)
            && self.sink.known_inner_line(inner)?
        {
            return Ok(true);
        }
        let is_frame_line = matches!(line, [b'\t' | b' ' | b'c', ..] | [.., b')']);
        Ok(is_frame_line && self.sink.known_line(line.trim_ascii_start())?)
    }

    /// `row` is the latest of the rows.
    fn read_rows(&mut self, rows: Rows, row: &[u8]) -> Result<(), Limit> {
        match rows {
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
        let (sink, line) = (&mut self.sink, envelope::without_stream_header(line));
        if let Some(found) = clean_piece(line.trim_ascii_end()) {
            return sink.push(Found { time_of_day: self.envelope.take_time_of_day(), ..found }, line);
        }
        if sink.expects_edited_frame()
            && let Some(piece) = edited::shortened_frame(line)
        {
            return sink.push(Found::alone(piece, Certainty::Proved), line);
        }
        if let Some(surroundings) = self.envelope.open(line, |found| sink.push(found, line))? {
            sink.learn_record(surroundings.prefix, surroundings.suffix);
        }
        Ok(())
    }
}

/// Reads a line that is one piece and nothing else, where undoing escapes could only do harm. A clean dump then never
/// needs the search, which takes a quarter of a small run to set up.
fn clean_piece(line: &[u8]) -> Option<Found<'_>> {
    let mut certainty = Certainty::Proved;
    let (rest, piece) = match line {
        [b'g', b'd', ..] if let Ok(found) = trailer::line(line) => found,
        [.., b')'] => (&[][..], plain_call(line).or_else(|| edited::lone_call(line.trim_ascii_start()))?),
        [b'g', ..] => grammar::header(line).or_else(|_| grammar::profile_header(line)).ok()?,
        [b'1'..=b'9', ..] => grammar::record(line).ok()?,
        [b'c', ..] => grammar::creator(line).ok()?,
        [b'#', b' ', labels @ ..] => grammar::labels(labels).ok()?,
        [b'#', b'\t', frame @ ..] => grammar::record_frame(frame).ok()?,
        [b'\t', place @ ..] if starts_with_path(place.trim_ascii_start()) => {
            let (rest, location) = grammar::location(place.trim_ascii_start()).ok()?;
            certainty = Certainty::alone(location.has_offset);
            (rest, Piece::Location(location))
        }
        _ => return None,
    };
    rest.is_empty().then_some(Found::alone(piece, certainty))
}

/// A call as Go prints it. A dash before a digit may belong to grep's `app.log-12-`, which only the search takes off.
fn plain_call(line: &[u8]) -> Option<Piece<'_>> {
    let (function, arguments) = grammar::split_call(line)?;
    let may_have_prefix = function.windows(2).any(|pair| pair[0] == b'-' && pair[1].is_ascii_digit());
    let is_call = is_plain_name(function) && grammar::are_arguments(arguments) && !may_have_prefix;
    is_call.then_some(Piece::Call { function, arguments })
}

/// Any line may have been indented with a tab, such as a frame of debug=1 or a log's record, and end like a location.
fn starts_with_path(text: &[u8]) -> bool {
    let first_word = text.split(|&byte| byte == b' ').next().unwrap_or_default();
    let has_line = first_word.windows(2).any(|pair| pair[0] == b':' && pair[1].is_ascii_digit());
    !text.contains(&b'\t') && !text.contains(&b'"') && (has_line || first_word.contains(&b'/'))
}
