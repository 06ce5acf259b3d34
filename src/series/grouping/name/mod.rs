//! Reads two things from a dump's path: the instance (which copy of the program) and the moment (when, or how late
//! in a series).
//!
//! `tokens` splits each folder's name and the file's, `part` picks the number in it that counts moments, and `words`
//! says what the words mean. Times, counters and words such as `before` make up the moment, words for a dump's form
//! are dropped, and all the rest names the instance.
//!
//! | Path | Instance | Moment |
//! |---|---|---|
//! | `node1-dump2.txt` | `node1` | 2 |
//! | `round9/node1.txt` | `round/node1` | 9 |
//! | `nodes/1/stacks.txt` | `nodes/1/` | |
//! | `nats-0-2.txt` | `nats0` | 2 |
//! | `app.log.2.gz` | `app` | -2 |

mod part;
mod tokens;
mod words;

use std::cmp::Ordering;

use jiff::Timestamp;

use crate::clock;
use part::PathName;
use tokens::{NameToken, is_address, time_of_day};
pub use words::unpacked;
use words::{FORM_WORDS, INSTANCE_WORDS, PROGRAM_WORDS};

/// Larger than any number or time in a name, so that `before` sorts first and `after` last.
const STAGE_STEP: i128 = 1 << 100;
/// Kubernetes ends a pod's name with this many random characters, after a hash.
const POD_SUFFIX_LENGTH: usize = 5;
/// A replica's number may be its port or pid, but is no longer than that.
const REPLICA_DIGITS: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name {
    /// The path's folders without times, counters and form words.
    pub folder: String,
    /// The file's name without times, counters and form words.
    pub stem: String,
    /// A folder plainly names a machine or a process, as `node2` does.
    pub folder_names_instance: bool,
    pub file_names_instance: bool,
    /// The name has a number that more likely counts instances than moments, as in `server2`.
    pub may_name_instance: bool,
    /// A number that is read as a moment, but follows what may be a program's name, as in `etcd-2`.
    pub replica_number: Option<u32>,
    /// Where in `moment` there is a date that could be day first or month first.
    pub unclear_date: Option<usize>,
    /// Where in `moment` there is what may be a time of day, and its seconds since midnight.
    pub time_of_day: Option<(usize, u32)>,
    /// Times and counters, outermost first.
    pub moment: Vec<MomentField>,
    pub time: Option<Timestamp>,
    /// The file's name holds a date, with or without a time.
    pub is_dated: bool,
    /// The file is named like a log that has not been rotated yet.
    pub is_live_log: bool,
}

/// One time, counter or word such as `before`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MomentField {
    pub value: i128,
    pub kind: FieldKind,
    /// The part of the instance's name that stands before this field, in the same file's or folder's name.
    pub lead: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldKind {
    /// A bare number, which may as well be random.
    Number,
    Elapsed,
    /// A full time, or a word such as `before`, or how often a log has been rotated.
    Rank,
}

/// What one folder's or file's name says of the instance.
#[derive(Default)]
struct Instance {
    label: String,
    is_named: bool,
}

impl Instance {
    fn add(&mut self, text: &str, names_instance: bool) {
        self.label += text;
        self.is_named |= names_instance;
    }
}

impl Name {
    pub fn new(path: &str) -> Name {
        let path = path.to_lowercase();
        let (log, rotations) = split_rotation(&path).unzip();
        // The kubelet renames `0.log` to `0.log.20261103-101507`.
        let rotated_at = path.rsplit_once(".log.").and_then(|(log, ending)| Some((log, clock::at_start(ending)?.1)));
        let (folders, file) = split_path(log.or(rotated_at.map(|(log, _)| log)).unwrap_or(&path));
        let is_dated = rotated_at.is_some() || file.tokens.iter().any(NameToken::is_date);
        let is_live_log = !is_dated && (rotations == Some(0) || path.ends_with(".log"));
        let mut name = Name { is_dated, is_live_log, ..Name::default() };
        for folder in &folders {
            let instance = name.add_part(folder, folder.counter_of_folder(&file));
            name.folder_names_instance |= instance.is_named;
            if !instance.label.is_empty() {
                name.folder += &(instance.label + "/");
            }
        }
        let instance = name.add_part(&file, file.counter_of_file());
        (name.stem, name.file_names_instance) = (instance.label, instance.is_named);
        if let Some(rotations) = rotations {
            name.add_field(-i128::from(rotations), FieldKind::Rank, "");
        }
        if let Some((_, time)) = rotated_at {
            name.time = Some(time);
            name.add_field(time.as_nanosecond(), FieldKind::Rank, "");
        }
        name
    }

    /// The value at a place in `moment`. A name that has none there lies between `before` and `1`.
    pub fn value_at(&self, place: usize) -> i128 {
        self.moment.get(place).map_or(0, |field| field.value)
    }

    /// Orders the words such as `before` and `after`. Zero where the name has none.
    pub fn stage(&self) -> i128 {
        self.moment.iter().map(|field| field.value / STAGE_STEP).find(|&stage| stage != 0).unwrap_or(0)
    }

    /// Ignores words such as `before` in the first few places of `moment`.
    pub fn forget_stages(&mut self, places: usize) {
        self.moment[..places].iter_mut().for_each(|field| field.value %= STAGE_STEP);
    }

    pub fn compare_moments(&self, other: &Name) -> Ordering {
        let places = 0..self.moment.len().max(other.moment.len());
        let by_value = places.clone().map(|place| self.value_at(place)).cmp(places.map(|place| other.value_at(place)));
        by_value.then(self.moment.len().cmp(&other.moment.len()))
    }

    /// Adds the times and counters of one folder's or file's name to the moment, and returns what else that name says.
    fn add_part(&mut self, part: &PathName, counter: Option<usize>) -> Instance {
        let mut instance = Instance::default();
        for (index, token) in part.tokens.iter().enumerate() {
            let word_before = part.word_before(index);
            match token {
                NameToken::Time(time) => {
                    self.time = Some(*time);
                    self.add_field(time.as_nanosecond(), FieldKind::Rank, &instance.label);
                }
                NameToken::Elapsed(seconds) => self.add_field(*seconds, FieldKind::Elapsed, &instance.label),
                NameToken::Word(word) if FORM_WORDS.contains(word) => {}
                NameToken::Word(word) if let Some(stage) = words::stage(word) => {
                    self.add_field(stage * STAGE_STEP, FieldKind::Rank, &instance.label);
                }
                // `node-a` names an instance.
                NameToken::Word(word) => instance.add(word, word.len() == 1 && INSTANCE_WORDS.contains(word_before)),
                // `api-7c9d5b6f4-x2k8p` is a pod.
                NameToken::Code(code) => {
                    let follows_code = matches!(part.tokens[..index], [.., NameToken::Code(_)]);
                    instance.add(code, follows_code && code.len() == POD_SUFFIX_LENGTH);
                }
                NameToken::Numbers(numbers) if counter == Some(index) => {
                    let (replica, numbers) = split_replica(numbers);
                    let may_be_replica = replica.is_empty() && index > 0 && words::may_name_program(word_before);
                    instance.label += replica;
                    self.add_counter(numbers, may_be_replica, &instance.label);
                }
                // `node2` and `10.0.0.1` name an instance, and `server2` may.
                NameToken::Numbers(numbers) => {
                    instance.add(&numbers.join("."), INSTANCE_WORDS.contains(word_before) || is_address(numbers));
                    self.may_name_instance |= PROGRAM_WORDS.contains(word_before);
                }
            }
        }
        instance
    }

    /// Also notes what the numbers may be besides a count. Only the other dumps' names can settle that.
    fn add_counter(&mut self, numbers: &[&str], may_be_replica: bool, lead: &str) {
        let place = self.moment.len();
        // Only the innermost counter is taken for a time of day.
        self.time_of_day = time_of_day(numbers).map(|seconds| (place, seconds));
        match numbers {
            _ if self.time_of_day.is_some() => {}
            [day, _, year, ..] if day.len() <= "dd".len() && year.len() == "yyyy".len() => {
                self.unclear_date = Some(place);
            }
            [digits] if may_be_replica && digits.len() <= REPLICA_DIGITS => self.replica_number = digits.parse().ok(),
            _ => {}
        }
        for number in numbers {
            self.add_field(number.parse::<u64>().unwrap_or(u64::MAX).into(), FieldKind::Number, lead);
        }
    }

    fn add_field(&mut self, value: i128, kind: FieldKind, lead: &str) {
        self.moment.push(MomentField { value, kind, lead: lead.to_owned() });
    }
}

/// The folders, outermost first, and the file.
fn split_path(path: &str) -> (Vec<PathName<'_>>, PathName<'_>) {
    let mut names: Vec<&str> = path.split('/').collect();
    let file = names.pop().unwrap_or_default();
    // An archive often holds one folder of its own name.
    names.dedup_by(|inner, outer| inner != outer && *inner == unpacked(outer));
    let mut folders = Vec::new();
    for folder in names {
        folders.push(PathName::new(folder, folders.last()));
    }
    let file = PathName::new(file, folders.last());
    (folders, file)
}

/// In `nats-0-2`, `nats-0-10-15-07` and `goroutine-6060-2` the first number is the replica's.
fn split_replica<'a, 'b>(numbers: &'a [&'b str]) -> (&'b str, &'a [&'b str]) {
    match numbers {
        [replica, rest @ ..] if replica.len() == 1 && matches!(rest.len(), 1 | 3) => (replica, rest),
        [port, _] if matches!(port.len(), 4 | 5 | 7) && time_of_day(&[port]).is_none() => (port, &numbers[1..]),
        _ => ("", numbers),
    }
}

/// The path of a log before any rotation, and how many rotations it has been through. logrotate counts backwards:
/// `app.log.2` is older than `app.log.1`, which is older than `app.log`.
fn split_rotation(path: &str) -> Option<(&str, u8)> {
    let plain = path.trim_end_matches(".gz");
    let (log, rotations) = match plain.rsplit_once('.') {
        Some((log, ending)) if let Ok(rotations) = ending.parse() => (log, rotations),
        _ => (plain, 0),
    };
    let file = log.rsplit('/').next().unwrap_or(log);
    is_log(file).then_some((log, rotations))
}

/// wget numbers repeated downloads the same way, but forwards, so `goroutines.log` is not taken for a log.
fn is_log(file: &str) -> bool {
    match file.strip_suffix(".log") {
        Some(stem) => !FORM_WORDS.contains(stem) && !stem.contains(|c: char| c.is_ascii_digit()),
        None => matches!(file, "syslog" | "messages"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn instance(path: &str) -> (String, String) {
        let name = Name::new(path);
        (name.folder, name.stem)
    }

    #[test]
    fn moments_of_one_instance_sort_by_time() {
        for (earlier, later) in [
            ("dump9", "dump10"),
            ("before.txt", "after.txt"),
            ("x-before.txt", "x.txt"),
            ("x.txt", "x-after.txt"),
            ("previous.log", "current.log"),
            ("11am.txt", "1pm.txt"),
            ("app.log.2.gz", "app.log.1"),
            ("app.log.1", "app.log"),
            ("g_Mar-31-2025_23.55.txt", "g_Apr-01-2025_00.05.txt"),
            ("debug/2026-11-03T10-15-00Z/goroutine.prof", "debug/2026-11-03T10-15-30Z/goroutines.txt"),
            ("1/goroutine.txt", "2/goroutine.txt"),
            ("round9/node1.txt", "round10/node1.txt"),
            ("web-1-1793700907.txt", "web-1-1793700912.txt"),
            ("10.0.0.1_6060-1.txt", "10.0.0.1_6060-2.txt"),
            ("server-101559.txt", "server-101604.txt"),
            ("after-30s.txt", "after-5min.txt"),
            ("dump_30min.txt", "dump_2hours.txt"),
            ("dump-45-minutes.txt", "dump-1h30m.txt"),
            ("after-6hrs.txt", "after-1day.txt"),
            ("g-2026-10-25T02-50-00+0200", "g-2026-10-25T02-10-00+0100"),
            ("packet.zip/goroutines", "packet (1).zip/goroutines"),
            ("debug2.zip/goroutines", "debug3.zip/goroutines"),
            ("report-2.tar.gz/report-2/goroutines", "report-3.tar.gz/report-3/goroutines"),
            ("Dump 2026-10-14 at 11.52.10 AM.txt", "Dump 2026-10-14 at 1.05.02 PM.txt"),
            ("stacks-10-15-59.txt", "stacks-10-16-04.txt"),
        ] {
            assert_eq!(instance(earlier), instance(later), "{earlier}");
            assert!(Name::new(earlier).compare_moments(&Name::new(later)).is_lt(), "{earlier}");
        }
    }

    #[test]
    fn instances_are_told_apart() {
        for (one, other) in [
            ("nodes/1/stacks.txt", "nodes/2/stacks.txt"),
            ("node1-dump1.txt", "node2-dump1.txt"),
            ("dump1-web1.txt", "dump1-web2.txt"),
            ("nats-0-1.txt", "nats-1-1.txt"),
            ("goroutine-6060-1.txt", "goroutine-6061-1.txt"),
            ("node1.zip/goroutines", "node2.zip/goroutines"),
            ("etcd-0/1.txt", "etcd-1/1.txt"),
            ("api-7c9d5b6f4-x2k8p.txt", "api-7c9d5b6f4-b4n7q.txt"),
        ] {
            assert_ne!(instance(one), instance(other), "{one}");
        }
    }

    #[test]
    fn the_form_is_no_part_of_the_name() {
        assert_eq!(Name::new("a/goroutine?debug=2"), Name::new("a/goroutine.pb.gz"));
        assert_eq!(Name::new("debug1/3.txt"), Name::new("proto/3.pb.gz"));
    }
}
