//! Turns the bytes of one file into snapshots. Reading always yields a result with its problems;
//! only a limit stops it.
//!
//! | Step | From | To |
//! |---|---|---|
//! | `text` | Blocks of text | Lines, with short cuts for the lines and stacks that it has seen |
//! | `envelope` | A line of a log or a paste | The dump's own text in that line |
//! | `grammar` | That text | `Piece`s |
//! | `lexicon` | Pieces | `Token`s, whose names and stacks are numbers |
//! | `assemble` | Tokens | `Snapshot`s |
//!
//! `protobuf` reads a binary profile in one step.
//!
//! A piece is one part of a dump, such as a goroutine's header, a call or a location. A writer is one of the programs
//! that write to a log. A lone trace is the stack of one running goroutine, as `debug.Stack()` prints it.

mod assemble;
mod envelope;
mod grammar;
mod lexicon;
mod no_dump;
mod protobuf;
mod text;
mod trailer;
mod wait;

use std::io::{self, Read};
use std::sync::{Arc, Mutex};

pub use lexicon::Pool;
pub use no_dump::NoDump;

use crate::input::TextBlocks;
use crate::limits::{self, Limit};
use crate::model::{Label, Snapshot};
use assemble::{Caveats, FoundDumps};
use lexicon::Lexicon;
use text::{TextReader, WholeStacks, read_ahead};

/// Enough of a wrapped profile to find the terminal's width in.
const LEAST_BLOCK_BYTES: usize = 64 << 10;

/// Reads one file after another, and remembers the stacks it has seen.
#[derive(Default)]
pub struct Parser {
    lexicon: Lexicon,
    whole_stacks: WholeStacks,
    buffer: Vec<u8>,
    /// A large text may take a second thread.
    pub has_spare_core: bool,
}

/// What one file held.
pub struct Contents {
    pub snapshots: Result<Vec<Snapshot>, NoDump>,
    pub caveats: Caveats,
    /// Why the file could not be read to its end.
    pub damage: Option<io::Error>,
}

impl Parser {
    /// A parser that puts the goroutines with `label` into groups of their own, and shares its stacks through `pool`.
    pub fn new(label: Option<&Label>, pool: Arc<Mutex<Pool>>) -> Parser {
        Parser { lexicon: Lexicon::new(label.cloned(), pool), ..Parser::default() }
    }

    /// `head` is the start of `bytes`.
    pub fn parse(&mut self, head: &[u8], bytes: &mut dyn Read) -> Result<Contents, Limit> {
        if protobuf::is_profile(head) { self.profile(bytes) } else { self.text(head, bytes) }
    }

    fn profile(&mut self, bytes: &mut dyn Read) -> Result<Contents, Limit> {
        let mut profile = Vec::new();
        let damage = damage(bytes.take(limits::HELD_BYTES as u64).read_to_end(&mut profile).map(drop))?;
        Limit::ProfileBytes.check(profile.len() == limits::HELD_BYTES)?;
        let snapshots = match protobuf::read(&profile, &mut self.lexicon) {
            Ok(snapshot) => Ok(vec![snapshot]),
            Err(protobuf::ProfileError::NoDump(no_dump)) => Err(no_dump),
            Err(protobuf::ProfileError::Limit(limit)) => return Err(limit),
        };
        Ok(Contents { snapshots, caveats: Caveats::default(), damage })
    }

    fn text(&mut self, head: &[u8], bytes: &mut dyn Read) -> Result<Contents, Limit> {
        let mut spare_lexicon = self.has_spare_core.then(|| self.lexicon.sibling());
        let (mut lines, mut reader) =
            (TextBlocks::new(bytes), TextReader::new(&mut self.lexicon, &mut self.whole_stacks));
        while let Some(block) = lines.next_block(&mut self.buffer, LEAST_BLOCK_BYTES) {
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
        let FoundDumps { mut snapshots, caveats, other_profile, summary_by, .. } = reader.finish(damage.is_some())?;
        snapshots.sort_by_key(|(line, _)| *line);
        let snapshots = match other_profile {
            _ if !snapshots.is_empty() => Ok(snapshots.into_iter().map(|(_, snapshot)| snapshot).collect()),
            _ if caveats.has_race_report => Err(NoDump::RaceReport),
            _ if let Some(tool) = summary_by.or_else(|| no_dump::summary_tool(head)) => Err(NoDump::Summary(tool)),
            _ if caveats.lone_traces > 0 => Err(NoDump::LoneTraces),
            Some(name) if matches!(NoDump::from_head(head), NoDump::Text | NoDump::LoginPage) => {
                Err(NoDump::OtherProfile(name))
            }
            _ => Err(NoDump::from_head(head)),
        };
        Ok(Contents { snapshots, caveats, damage })
    }
}

fn damage(outcome: io::Result<()>) -> Result<Option<io::Error>, Limit> {
    match outcome.as_ref().err().and_then(Limit::within) {
        Some(limit) => Err(limit),
        None => Ok(outcome.err()),
    }
}
