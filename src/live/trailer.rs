//! The lines after the last goroutine, with the facts that `debug=2` has no place for.

use std::fmt::Write;
use std::io::{self, BufWriter, Write as _};

use foldhash::{HashMap, HashSet};

use super::sample::Sample;
use super::waits::Wait;
use crate::model::code::Direction;
use crate::model::live::activity::{self, Motion};
use crate::model::live::{Build, Record};

pub const END: &str = "gdiff end\n";

#[derive(Default)]
pub struct Trailer {
    /// The first wait seen on each channel.
    channels: Vec<Wait>,
    seen: HashSet<u64>,
    goroutines: String,
    motions: Vec<(u64, Option<Motion>)>,
}

impl Trailer {
    pub fn add(&mut self, sample: &Sample, motion: Option<Motion>) {
        _ = write!(self.goroutines, "gdiff g {} runs={}", sample.g.id, sample.g.runs);
        for wait in &sample.waits {
            let key = if wait.direction == Direction::Send { "send" } else { "recv" };
            _ = write!(self.goroutines, " {key}={:#x}", wait.channel);
            if self.seen.insert(wait.channel) {
                self.channels.push(*wait);
            }
        }
        self.goroutines.push('\n');
        self.motions.push((sample.g.id, motion));
    }

    /// All but [`END`].
    pub fn write(
        mut self,
        build: &Build,
        type_name: impl Fn(u64) -> Option<String>,
        facts: &[Record],
        out: &mut dyn io::Write,
    ) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        let Build { go, module, version, release, revision, is_modified } = build;
        writeln!(
            out,
            "gdiff build go={go} module={module} version={version} revision={revision} modified={is_modified} \
             release={release}"
        )?;
        let mut names = HashMap::default();
        for Wait { channel, length, capacity, element, .. } in self.channels {
            let name = names.entry(element).or_insert_with(|| type_name(element).unwrap_or_else(|| "?".to_owned()));
            writeln!(out, "gdiff channel {channel:#x} len={length} cap={capacity} elem={name}")?;
        }
        out.write_all(self.goroutines.as_bytes())?;
        self.motions.sort_unstable_by_key(|&(id, _)| id);
        let motions = self.motions.chunk_by(|low, high| low.1 == high.1).filter_map(|alike| {
            let (&(id, motion), through) = (alike.first()?, alike[1..].last().map(|&(last, _)| last));
            Some(Record::Activity(activity::Record::Motion { id, through, motion: motion? }))
        });
        for fact in facts.iter().chain(&motions.collect::<Vec<_>>()) {
            writeln!(out, "gdiff fact {}", serde_json::to_string(fact)?)?;
        }
        out.flush()
    }
}
