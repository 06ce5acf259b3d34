//! Builds snapshots from tokens: `writers` sorts the tokens by program, and each form has its assembler.

mod counted;
mod delve;
mod pcs;
mod roster;
pub mod traceback;
pub mod writers;

use super::lexicon::Lexicon;
use crate::clock::TimeOfDay;
use crate::limits::{self, Limit};
use crate::model::Snapshot;

/// Where in a text a token stands.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// Counted in the order in which Go printed the lines.
    line: u64,
    /// The line's number without the lines of other writers. Distances are measured in these.
    own_line: u64,
    /// How many of the writer's lines lead from the token before to this one.
    gap: u64,
    /// The last bytes of the prefix on the token's line.
    prefix_end: [u8; 4],
    writer: u64,
    time: Option<jiff::Timestamp>,
    time_of_day: Option<TimeOfDay>,
    quote_depth: usize,
}

/// What all the assemblers of one text share.
pub struct Assembly<'a> {
    pub lexicon: &'a mut Lexicon,
    pub found: FoundDumps,
}

/// What the assemblers have found in one text so far.
#[derive(Default)]
pub struct FoundDumps {
    /// Each snapshot with the line on which it starts.
    pub snapshots: Vec<(u64, Snapshot)>,
    pub caveats: Caveats,
    pub other_profile: Option<&'static str>,
    /// The tool whose summary of a dump was seen.
    pub summary_by: Option<&'static str>,
    /// Where the newest line comes first, the line of the input from which positions count back.
    pub reversed_from: Option<u64>,
    pub records: usize,
    /// The latest line that held a piece of a dump.
    pub last_line: u64,
    /// The line of the latest piece that an assembler has been given.
    pub assembled_line: u64,
}

/// What the reader of a report should know about a file, besides its dumps.
#[derive(Default)]
pub struct Caveats {
    /// Traces of single running goroutines that were passed over.
    pub lone_traces: usize,
    pub has_race_report: bool,
    pub has_other_encoding: bool,
    /// The trailer of a dump from `--pid` is cut short, or has a line that cannot be parsed.
    pub has_damaged_trailer: bool,
}

impl FoundDumps {
    fn add(&mut self, start: Position, snapshot: Snapshot) {
        // One record may hold the same output twice, as text and as a list of lines.
        let is_echo = |(line, last): &(u64, Snapshot)| {
            *line == start.line
                && last.ending.is_some()
                && last.ending == snapshot.ending
                && last.groups == snapshot.groups
        };
        if !self.snapshots.last().is_some_and(is_echo) {
            let line = self.reversed_from.map_or(start.line, |last| last - start.line);
            let Position { writer, time: logged, time_of_day, quote_depth, .. } = start;
            self.snapshots.push((start.line, Snapshot { line, writer, logged, time_of_day, quote_depth, ..snapshot }));
        }
    }

    pub fn check_size(&self) -> Result<(), Limit> {
        Limit::Dumps.check(self.snapshots.len() > limits::DUMPS_PER_FILE)?;
        Limit::Records.check(self.records > limits::RECORDS_PER_FILE)
    }
}
