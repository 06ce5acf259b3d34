//! The lines after the last goroutine, with the facts that `debug=2` has no place for.

use std::fmt::Write;
use std::io::{self, BufWriter, Write as _};

use foldhash::{HashMap, HashSet};

use super::sample::Sample;
use super::waits::Wait;
use crate::model::code::Direction;
use crate::model::live::activity::Motion;
use crate::model::live::{Build, Record};

pub const END: &str = "gdiff end\n";

#[derive(Default)]
pub struct Trailer {
    channels: String,
    seen: HashSet<u64>,
    /// By the address of their descriptors.
    type_names: HashMap<u64, String>,
    goroutines: String,
    motions: Vec<(u64, Option<Motion>)>,
}

impl Trailer {
    pub fn add(&mut self, sample: &Sample, motion: Option<Motion>, type_name: impl Fn(u64) -> Option<String>) {
        _ = write!(self.goroutines, "gdiff g {} runs={}", sample.g.id, sample.g.runs);
        for &Wait { direction, channel, length, capacity, element, .. } in &sample.waits {
            self.goroutines.push_str(if direction == Direction::Send { " send=" } else { " recv=" });
            _ = write!(self.goroutines, "{channel:#x}");
            if self.seen.insert(channel) {
                let name =
                    self.type_names.entry(element).or_insert_with(|| type_name(element).unwrap_or("?".to_owned()));
                _ = writeln!(self.channels, "gdiff channel {channel:#x} len={length} cap={capacity} elem={name}");
            }
        }
        self.goroutines.push('\n');
        self.motions.push((sample.g.id, motion));
    }

    /// Leaves out [`END`], and the facts that come just before it.
    pub fn write(mut self, build: &Build, out: &mut dyn io::Write) -> io::Result<()> {
        let Build { go, module, version, release, revision, is_modified } = build;
        writeln!(
            out,
            "gdiff build go={go} module={module} version={version} revision={revision} modified={is_modified} \
             release={release}"
        )?;
        out.write_all(self.channels.as_bytes())?;
        out.write_all(self.goroutines.as_bytes())?;
        self.motions.sort_unstable_by_key(|&(id, _)| id);
        let motions = self.motions.chunk_by(|low, high| low.1 == high.1).filter_map(|alike| {
            let (&(id, motion), through) = (alike.first()?, alike[1..].last().map(|&(last, _)| last));
            Some(Record::Motion { id, through, motion: motion? })
        });
        write_facts(motions, out)
    }
}

pub fn write_facts(facts: impl IntoIterator<Item = Record>, out: &mut dyn io::Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    for fact in facts {
        writeln!(out, "gdiff fact {}", serde_json::to_string(&fact)?)?;
    }
    out.flush()
}
