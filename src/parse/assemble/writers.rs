//! Sorts the lines of one log by the program that wrote them.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::counted::Counted;
use super::delve::Listing;
use super::traceback::Tracebacks;
use super::{Assembly, Position};
use crate::limits::{self, Limit};
use crate::model::Wait;
use crate::parse::envelope::log_header::LogHeader;
use crate::parse::grammar::ginkgo::GinkgoLine;
use crate::parse::grammar::go_deadlock::LockLine;
use crate::parse::grammar::{Certainty, Marker};
use crate::parse::lexicon::Lexicon;
use crate::parse::lexicon::token::Token;

/// At this many writers, those that have long been idle are closed. A file may hold no more dumps than this, so any
/// further writers have printed only lone traces.
const OPEN_WRITERS: usize = limits::DUMPS_PER_FILE;

#[derive(Default)]
pub struct Writers {
    latest: Box<Writer>,
    latest_name: Vec<u8>,
    others: BTreeMap<Vec<u8>, Box<Writer>>,
    /// How many of the other writers are in the middle of a goroutine.
    others_in_record: usize,
    /// A goroutine has gone on after another writer's lines, so a new name is a new program's.
    are_interleaved: bool,
    named: u64,
}

/// Whether a token can be the first of a dump.
pub fn opens_dump(token: &Token, lexicon: &Lexicon) -> bool {
    match token {
        Token::Header(header) => header.id == 0 || lexicon.state(header.state).wait == Wait::Running,
        Token::Listed(listed) => listed.id == 1,
        Token::Crash(_) | Token::Marker(Marker::Signal | Marker::Profile { .. } | Marker::LeakReport) => true,
        Token::Marker(Marker::Lock(LockLine::Opening) | Marker::Ginkgo(GinkgoLine::Timeout(_))) => true,
        _ => false,
    }
}

impl Writers {
    pub fn latest(&mut self) -> &mut Writer {
        &mut self.latest
    }

    /// While one program has written, only the start of a dump needs its log header read.
    pub fn are_several(&self) -> bool {
        !self.others.is_empty()
    }

    /// Whether a line with this name is sure to be the latest writer's.
    pub fn is_latest(&self, name: &[u8]) -> bool {
        self.latest.is_confirmed && self.latest_name == name
    }

    pub fn open_records(&self) -> usize {
        self.others_in_record + usize::from(self.latest.tracebacks.builder.is_open())
    }

    pub fn push(
        &mut self,
        token: Token,
        log_header: &LogHeader,
        line: u64,
        assembly: &mut Assembly,
    ) -> Result<(), Limit> {
        self.latest.left_at = std::mem::replace(&mut assembly.found.assembled_line, line).min(line);
        let mut gap = line - self.latest.left_at;
        // A logger's own `main.go:41` has only part of the prefix before it, which names no new writer.
        if !log_header.name.is_empty()
            && (!token.is_doubtful() || self.others.contains_key(&log_header.name))
            && let Some((name, writer)) = self.choose(&log_header.name, &token, line, assembly.lexicon)
        {
            gap = self.switch_to(name, writer, line);
            self.retire_oldest(line, assembly)?;
        }
        let (writer, own_line) = (self.latest.number, line - self.latest.others_lines);
        let LogHeader { prefix_end, time, time_of_day, quote_depth, .. } = *log_header;
        let position = Position { line, own_line, gap, prefix_end, writer, time, time_of_day, quote_depth };
        self.latest.push(token, position, assembly)?;
        assembly.found.check_size()
    }

    /// `is_torn` says that the text stopped in the middle of a line of the dump.
    pub fn finish(self, is_torn: bool, assembly: &mut Assembly) -> Result<(), Limit> {
        self.others.into_values().for_each(|writer| writer.finish(false, assembly));
        self.latest.finish(is_torn, assembly);
        assembly.found.check_size()
    }

    /// The name and the writer that a token belongs to, or nothing if that is the latest writer.
    fn choose(&mut self, name: &[u8], token: &Token, line: u64, lexicon: &Lexicon) -> Option<(Vec<u8>, Box<Writer>)> {
        // The first line of a message has more before it than the others, so one name may extend another.
        let is_related = self.latest_name.starts_with(name) || name.starts_with(&self.latest_name);
        if self.latest.number > 0 && is_related && !self.others.contains_key(name) {
            self.latest_name.truncate(name.len());
            self.latest.is_confirmed = true;
            return None;
        }
        let opens_dump = opens_dump(token, lexicon);
        if let Some((mut known, mut writer)) = self.take_other(name) {
            let is_in_record = writer.tracebacks.builder.is_open();
            self.others_in_record -= usize::from(is_in_record);
            self.are_interleaved |= is_in_record && !opens_dump && known == name;
            known.truncate(name.len());
            writer.is_confirmed = true;
            return Some((known, writer));
        }
        let continues_message = matches!(token, Token::Header(_)) && self.latest.tracebacks.has_just_opened();
        if opens_dump && self.latest.number == 0 {
            self.named += 1;
            self.latest.number = self.named;
        } else if self.are_interleaved || (opens_dump && !continues_message) {
            self.named += 1;
            let mut writer = Box::<Writer>::default();
            (writer.number, writer.left_at) = (self.named, line);
            return Some((name.to_owned(), writer));
        }
        if opens_dump || !self.latest.is_confirmed {
            self.latest_name = name.to_owned();
        }
        None
    }

    /// Removes the writer that has this name, or one that is longer or shorter by whole words.
    fn take_other(&mut self, name: &[u8]) -> Option<(Vec<u8>, Box<Writer>)> {
        let mut shortenings = memchr::memrchr_iter(b' ', name).map(|space| &name[..=space]);
        shortenings.find_map(|shorter| self.others.remove_entry(shorter)).or_else(|| {
            let (next, _) = self.others.range::<[u8], _>((Bound::Included(name), Bound::Unbounded)).next()?;
            let longer = next.starts_with(name).then(|| next.clone())?;
            self.others.remove_entry(&longer)
        })
    }

    /// Returns how many of its own lines the writer is taken to have written since its last token.
    fn switch_to(&mut self, name: Vec<u8>, writer: Box<Writer>, line: u64) -> u64 {
        let before = std::mem::replace(&mut self.latest, writer);
        self.others_in_record += usize::from(before.tracebacks.builder.is_open());
        self.others.insert(std::mem::replace(&mut self.latest_name, name), before);
        // A line with no piece in it names nobody, so the lines in between are shared out evenly.
        let between = line - self.latest.left_at;
        let own = between.div_ceil(self.others.len() as u64 + 1);
        self.latest.others_lines += between - own;
        own
    }

    fn retire_oldest(&mut self, line: u64, assembly: &mut Assembly) -> Result<(), Limit> {
        if self.others.len() < OPEN_WRITERS {
            return Ok(());
        }
        for (_, writer) in self.others.extract_if(.., |_, writer| line - writer.left_at > OPEN_WRITERS as u64 / 2) {
            self.others_in_record -= usize::from(writer.tracebacks.builder.is_open());
            writer.finish(false, assembly);
        }
        Limit::Dumps.check(self.others.len() >= OPEN_WRITERS)
    }
}

/// One program that writes to a log. Hands each of its tokens to the assembler of that form.
#[derive(Default)]
pub struct Writer {
    /// Zero until the writer has a name.
    number: u64,
    /// The name has been seen on two lines, so it is a log's prefix and not chance text before one line.
    is_confirmed: bool,
    /// This writer's last line before another writer's.
    left_at: u64,
    /// How many of the lines since this writer's first are taken to be other writers'.
    others_lines: u64,
    pub tracebacks: Tracebacks,
    counted: Counted,
    listing: Listing,
}

impl Writer {
    pub fn push(&mut self, token: Token, position: Position, assembly: &mut Assembly) -> Result<(), Limit> {
        match token {
            Token::Record { .. }
            | Token::RecordFrame { .. }
            | Token::Labels(_)
            | Token::Marker(Marker::Profile { .. } | Marker::OtherProfile(_)) => {
                self.counted.push(token, position, assembly)
            }
            Token::Listed(_) => {
                self.tracebacks.builder.close();
                self.listing.push(token, position, assembly)
            }
            Token::ListedFrame { .. } | Token::Marker(Marker::ListingTotal(_)) => {
                self.listing.push(token, position, assembly)
            }
            Token::Location { certainty, .. }
                if certainty > Certainty::Unsupported
                    && self.listing.awaits_location()
                    && !self.tracebacks.builder.is_open() =>
            {
                self.listing.push(token, position, assembly)
            }
            token => self.tracebacks.push(token, position, assembly),
        }
    }

    pub fn finish(mut self, is_torn: bool, assembly: &mut Assembly) {
        self.tracebacks.finish(is_torn, assembly);
        self.listing.finish(assembly);
        self.counted.finish(assembly);
    }
}
