//! The lines after the last goroutine, with the facts that `debug=2` has no place for.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};

use super::sample::Sample;
use super::waits::Wait;
use crate::model::code::Direction;
use crate::model::live::{Build, Record};

pub const END: &str = "gdiff end\n";

#[derive(Default)]
pub struct Trailer {
    /// The first wait seen on each channel.
    channels: Vec<Wait>,
    seen: HashSet<u64>,
    goroutines: String,
    facts: String,
}

impl Trailer {
    pub fn add(&mut self, sample: &Sample) {
        _ = write!(self.goroutines, "gdiff g {} runs={}", sample.g.id, sample.g.runs);
        for wait in &sample.waits {
            let key = if wait.direction == Direction::Send { "send" } else { "recv" };
            _ = write!(self.goroutines, " {key}={:#x}", wait.channel);
            if self.seen.insert(wait.channel) {
                self.channels.push(*wait);
            }
        }
        self.goroutines.push('\n');
    }

    pub fn add_fact(&mut self, record: &Record) {
        self.facts.extend(["gdiff fact ", &serde_json::to_string(record).unwrap_or_default(), "\n"]);
    }

    /// All but [`END`].
    pub fn finish(self, build: &Build, type_name: impl Fn(u64) -> Option<String>) -> String {
        let Build { go, module, version, revision, is_modified } = build;
        let mut text = format!(
            "gdiff build go={go} module={module} version={version} revision={revision} modified={is_modified}\n"
        );
        let mut names = HashMap::default();
        for Wait { channel, length, capacity, element, .. } in self.channels {
            let name = names.entry(element).or_insert_with(|| type_name(element).unwrap_or_else(|| "?".to_owned()));
            _ = writeln!(text, "gdiff channel {channel:#x} len={length} cap={capacity} elem={name}");
        }
        text + &self.goroutines + &self.facts
    }
}
