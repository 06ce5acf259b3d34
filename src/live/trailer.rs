//! The lines after the last goroutine, with the facts that `debug=2` has no place for.

use std::io::{self, Write};

use foldhash::HashMap;

use super::sample::Sample;
use super::template::write_number;
use super::waits::ChannelWait;
use crate::model::code::Direction;
use crate::model::live::activity::Motion;
use crate::model::live::{Build, Record, USUAL_CASES};

pub const END: &str = "gdiff end\n";
/// How far back a channel is looked for, to keep it out of a long sort.
const RECENT_CASES: usize = 8;

/// Holds numbers until the stacks are written, since its text would take three times the memory.
#[derive(Default)]
pub struct Trailer {
    goroutines: Vec<TrailerGoroutine>,
    /// The cases of each goroutine in turn.
    cases: Vec<TrailerCase>,
    /// The address of each channel, with an index into `descriptions`. A channel may be here more than once.
    channels: Vec<(u64, u32)>,
    /// The end of a channel's line. Channels that are alike share one.
    descriptions: Vec<String>,
    /// Indexes into `descriptions`, by length, capacity and type.
    described: HashMap<[u64; 3], u32>,
}

struct TrailerGoroutine {
    id: u64,
    runs: u8,
    motion: Option<Motion>,
    case_count: u32,
}

/// Packed, since there may be millions.
#[derive(Clone, Copy)]
#[repr(Rust, packed)]
struct TrailerCase {
    direction: Direction,
    channel: u64,
}

impl Trailer {
    pub fn with_capacity(goroutines: usize) -> Self {
        let cases = USUAL_CASES * goroutines;
        let (cases, channels) = (Vec::with_capacity(cases), Vec::with_capacity(cases));
        Self { goroutines: Vec::with_capacity(goroutines), cases, channels, ..Self::default() }
    }

    pub fn add(&mut self, sample: &Sample, motion: Option<Motion>, type_name: impl Fn(u64) -> Option<String>) {
        self.goroutines.push(TrailerGoroutine {
            id: sample.g.id,
            runs: sample.g.runs,
            motion,
            case_count: sample.waits.len() as u32,
        });
        for &ChannelWait { direction, channel, length, capacity, element, .. } in &*sample.waits {
            // A crowd usually shares a channel, such as the one that tells it to stop.
            let is_known = self.cases.iter().rev().take(RECENT_CASES).any(|case| { case.channel } == channel);
            self.cases.push(TrailerCase { direction, channel });
            if is_known {
                continue;
            }
            let description = *self.described.entry([length, capacity, element]).or_insert_with(|| {
                let name = type_name(element).unwrap_or("?".to_owned());
                self.descriptions.push(format!(" len={length} cap={capacity} elem={name}\n"));
                self.descriptions.len() as u32 - 1
            });
            self.channels.push((channel, description));
        }
    }

    /// Leaves out [`END`], and the facts that come just before it.
    pub fn write(mut self, build: &Build, out: &mut impl Write) -> io::Result<()> {
        let Build { go, module, version, release, revision, is_modified } = build;
        writeln!(
            out,
            "gdiff build go={go} module={module} version={version} revision={revision} modified={is_modified} \
             release={release}"
        )?;
        let mut line = Vec::new();
        self.channels.sort_unstable_by_key(|&(address, _)| address);
        self.channels.dedup_by_key(|&mut (address, _)| address);
        for (address, description) in self.channels {
            line.clear();
            write_number::<16>("gdiff channel 0x", address, &mut line);
            line.extend_from_slice(self.descriptions[description as usize].as_bytes());
            out.write_all(&line)?;
        }
        let mut cases = self.cases.into_iter();
        for entry in &self.goroutines {
            line.clear();
            write_number::<10>("gdiff g ", entry.id, &mut line);
            write_number::<10>(" runs=", entry.runs.into(), &mut line);
            for TrailerCase { direction, channel } in cases.by_ref().take(entry.case_count as usize) {
                let key = if direction == Direction::Send { " send=0x" } else { " recv=0x" };
                write_number::<16>(key, channel, &mut line);
            }
            line.push(b'\n');
            out.write_all(&line)?;
        }
        // A first dump has no motions, and so nothing to sort for.
        if self.goroutines.iter().any(|entry| entry.motion.is_some()) {
            self.goroutines.sort_unstable_by_key(|entry| entry.id);
        }
        let motions = self.goroutines.chunk_by(|low, high| low.motion == high.motion).filter_map(|alike| {
            let (first, others) = alike.split_first()?;
            Some(Record::Motion { id: first.id, through: others.last().map(|last| last.id), motion: first.motion? })
        });
        write_facts(motions, out)
    }
}

pub fn write_facts(facts: impl IntoIterator<Item = Record>, out: &mut impl Write) -> io::Result<()> {
    facts.into_iter().try_for_each(|fact| writeln!(out, "gdiff fact {}", serde_json::to_string(&fact)?))
}
