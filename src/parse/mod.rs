//! Turns the bytes of one file into snapshots. Reading always yields a result with its problems;
//! only a limit stops it.

mod announcement;
mod boundaries;
mod certainty;
mod counted;
mod delve;
mod direction;
mod dump;
mod envelope;
mod ginkgo;
mod go_deadlock;
mod goleak;
mod grammar;
mod identity;
mod lead_in;
mod lexicon;
mod listing;
mod log_header;
mod messages;
mod no_dump;
mod pcs;
mod piece;
mod pool;
mod protobuf;
mod read_ahead;
mod record;
mod roster;
mod sink;
mod stencil;
mod summary;
mod table;
mod text;
mod token;
mod traceback;
mod trailer;
mod wait;
mod whole_stack;
mod wire;
mod writer;
mod writers;

use std::io::{self, Read};
use std::sync::Arc;

pub use no_dump::NoDump;
pub use pool::Pool;

use crate::input::Lines;
use crate::limits::{self, Limit};
use crate::model::{Label, Snapshot};
use lexicon::Lexicon;
use text::TextReader;

/// Reads one file after another, and remembers the stacks it has seen.
#[derive(Default)]
pub struct Parser {
    lexicon: Lexicon,
    buffer: Vec<u8>,
    /// A large text may take a second thread.
    pub has_spare_core: bool,
}

/// What one file held.
pub struct Parsed {
    pub snapshots: Result<Vec<Snapshot>, NoDump>,
    /// Traces of single running goroutines that were passed over.
    pub lone_traces: usize,
    pub has_race_report: bool,
    /// Why the file could not be read to its end.
    pub damage: Option<io::Error>,
}

impl Parser {
    /// One that puts the goroutines with `label` into groups of their own, and shares its stacks through `pool`.
    pub fn new(label: Option<&Label>, pool: Arc<Pool>) -> Parser {
        Parser { lexicon: Lexicon::new(label.cloned(), pool), ..Parser::default() }
    }

    /// `head` is the start of `bytes`.
    pub fn parse(&mut self, head: &[u8], bytes: &mut dyn Read) -> Result<Parsed, Limit> {
        if protobuf::is_profile(head) { self.profile(bytes) } else { self.text(head, bytes) }
    }

    fn profile(&mut self, bytes: &mut dyn Read) -> Result<Parsed, Limit> {
        let mut profile = Vec::new();
        let damage = damage(bytes.take(limits::HELD_BYTES as u64).read_to_end(&mut profile).map(drop))?;
        Limit::ProfileBytes.check(profile.len() == limits::HELD_BYTES)?;
        let snapshots = match protobuf::read(&profile, &mut self.lexicon) {
            Ok(snapshot) => Ok(vec![snapshot]),
            Err(protobuf::Failure::NoDump(no_dump)) => Err(no_dump),
            Err(protobuf::Failure::Limit(limit)) => return Err(limit),
        };
        Ok(Parsed { snapshots, lone_traces: 0, has_race_report: false, damage })
    }

    fn text(&mut self, head: &[u8], bytes: &mut dyn Read) -> Result<Parsed, Limit> {
        self.lexicon.start_text();
        let mut spare_lexicon = self.has_spare_core.then(|| self.lexicon.sibling());
        let (mut lines, mut reader) = (Lines::new(bytes), TextReader::new(&mut self.lexicon));
        while let Some(block) = lines.next_block(&mut self.buffer, 0) {
            reader.block(block, &[])?;
            if let Some(lexicon) = spare_lexicon.take_if(|_| reader.bytes > 2 * read_ahead::BLOCK_BYTES as u64) {
                read_ahead::read(&mut lines, &mut reader, lexicon)?;
            }
        }
        let damage = match damage(lines.finish()) {
            // A database or a core file in a bundle has no lines, and is no reason to refuse the bundle.
            Err(Limit::LineBytes) if NoDump::from_head(head) == NoDump::Binary => None,
            outcome => outcome?,
        };
        let FoundDumps { mut snapshots, lone_traces, other_profile, summary_by, has_race_report, .. } =
            reader.finish(damage.is_some())?;
        snapshots.sort_by_key(|(line, _)| *line);
        let snapshots = match other_profile {
            _ if !snapshots.is_empty() => Ok(snapshots.into_iter().map(|(_, snapshot)| snapshot).collect()),
            _ if has_race_report => Err(NoDump::RaceReport),
            _ if let Some(tool) = summary_by.or_else(|| summary::tool_of(head)) => Err(NoDump::Summary(tool)),
            _ if lone_traces > 0 => Err(NoDump::LoneTraces),
            Some(name) if NoDump::from_head(head) == NoDump::Text => Err(NoDump::OtherProfile(name)),
            _ => Err(NoDump::from_head(head)),
        };
        Ok(Parsed { snapshots, lone_traces, has_race_report, damage })
    }
}

fn damage(outcome: io::Result<()>) -> Result<Option<io::Error>, Limit> {
    match outcome.as_ref().err().and_then(Limit::within) {
        Some(limit) => Err(limit),
        None => Ok(outcome.err()),
    }
}

/// Where in a text a token stands.
#[derive(Clone, Copy, Default)]
struct Position {
    /// Counted in the order in which Go printed the lines.
    line: u64,
    /// The same without the lines of other writers, which is how distances are measured.
    own_line: u64,
    /// How many of the writer's lines lead from the token before to this one.
    gap: u64,
    /// The last bytes of its line's prefix.
    lead_in: [u8; 4],
    writer: u64,
    time: Option<jiff::Timestamp>,
}

/// What the assemblers have found in one text so far.
#[derive(Default)]
struct FoundDumps {
    /// Each with the line on which it starts.
    snapshots: Vec<(u64, Snapshot)>,
    lone_traces: usize,
    other_profile: Option<&'static str>,
    /// The tool whose summary of a dump was seen.
    summary_by: Option<&'static str>,
    /// Where the newest line comes first, the line of the input from which positions count back.
    reversed_from: Option<u64>,
    has_race_report: bool,
    records: usize,
    /// The latest line that held a piece of a dump.
    last_line: u64,
    /// The line of the latest piece that an assembler has been given.
    assembled_line: u64,
}

impl FoundDumps {
    fn add(&mut self, start: Position, snapshot: Snapshot) -> Result<(), Limit> {
        // One record may hold the same output twice, as text and as a list of lines.
        let is_echo = |(line, last): &(u64, Snapshot)| {
            *line == start.line && snapshot.ending.is_some() && last.groups == snapshot.groups
        };
        if !self.snapshots.last().is_some_and(is_echo) {
            let line = self.reversed_from.map_or(start.line, |last| last - start.line);
            self.snapshots.push((start.line, Snapshot { line, writer: start.writer, logged: start.time, ..snapshot }));
        }
        Limit::Dumps.check(self.snapshots.len() > limits::DUMPS_PER_FILE)
    }

    fn count_record(&mut self) -> Result<(), Limit> {
        self.records += 1;
        Limit::Records.check(self.records > limits::RECORDS_PER_FILE)
    }
}
