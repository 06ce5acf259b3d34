//! The lines after the last goroutine, with the facts that `debug=2` has no place for.

use std::io::{self, Write};

use foldhash::HashMap;

use super::sample::Sample;
use super::template::write_number;
use super::waits::ChannelWait;
use crate::model::code::Direction;
use crate::model::live::activity::Motion;
use crate::model::live::{Build, Record};

pub const END: &str = "gdiff end\n";

/// Holds numbers until the stacks are written, since its text would take three times the memory.
#[derive(Default)]
pub struct Trailer {
    goroutines: Vec<Entry>,
    /// The cases of each goroutine in turn.
    cases: Vec<Case>,
    /// The end of a channel's line. Channels that are alike share one.
    descriptions: Vec<String>,
    /// Indexes into `descriptions`, by length, capacity and type.
    described: HashMap<[u64; 3], u32>,
}

struct Entry {
    id: u64,
    runs: u8,
    motion: Option<Motion>,
    case_count: u32,
}

struct Case {
    direction: Direction,
    channel: u64,
    description: u32,
}

impl Trailer {
    pub fn add(&mut self, sample: &Sample, motion: Option<Motion>, type_name: impl Fn(u64) -> Option<String>) {
        self.goroutines.push(Entry {
            id: sample.g.id,
            runs: sample.g.runs,
            motion,
            case_count: sample.waits.len() as u32,
        });
        for &ChannelWait { direction, channel, length, capacity, element, .. } in &*sample.waits {
            let description = *self.described.entry([length, capacity, element]).or_insert_with(|| {
                let name = type_name(element).unwrap_or("?".to_owned());
                self.descriptions.push(format!(" len={length} cap={capacity} elem={name}\n"));
                self.descriptions.len() as u32 - 1
            });
            self.cases.push(Case { direction, channel, description });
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
        let mut channels: Vec<_> = self.cases.iter().map(|case| (case.channel, case.description)).collect();
        channels.sort_unstable_by_key(|&(address, _)| address);
        channels.dedup_by_key(|&mut (address, _)| address);
        for (address, description) in channels {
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
            for Case { direction, channel, .. } in cases.by_ref().take(entry.case_count as usize) {
                write_number::<16>(
                    if direction == Direction::Send { " send=0x" } else { " recv=0x" },
                    channel,
                    &mut line,
                );
            }
            line.push(b'\n');
            out.write_all(&line)?;
        }
        self.goroutines.sort_unstable_by_key(|entry| entry.id);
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
