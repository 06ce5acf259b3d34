//! Reads from a dump's path which instance it is of, and which moment.
//!
//! Each folder's name, and the file's, goes through the same steps: `tokens` splits it, `part` picks
//! the number that counts moments, and `meaning` says what each token is, by the tables in `words`.
//! Times, counters and words such as `before` make up the moment, words for a dump's form are
//! dropped, and all the rest names the instance.
//!
//! | Path | Instance | Moment |
//! |---|---|---|
//! | `node1-dump2.txt` | `node1` | 2 |
//! | `round9/node1.txt` | `round/node1` | 9 |
//! | `nodes/1/stacks.txt` | `nodes/1/` | |
//! | `nats-0-2.txt` | `nats0` | 2 |
//! | `app.log.2.gz` | `app` | -2, by `rotation` |

mod meaning;
mod part;
mod rotation;
mod tokens;
mod words;

use std::cmp::Ordering;

use jiff::Timestamp;

use meaning::{Counter, Meaning, Reading, meanings};
use part::PathName;

/// Larger than any number or time in a name, so that `before` sorts first and `after` last.
const STAGE_STEP: i128 = 1 << 100;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name {
    /// The path's folders without times, counters and form words.
    pub folder: String,
    /// The file's name without times, counters and form words.
    pub stem: String,
    /// A folder names a machine or a process in so many words.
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
}

/// One time, counter or word such as `before`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MomentField {
    pub value: i128,
    /// A bare number, which may as well be random.
    pub is_number: bool,
    /// What stands before it in its file's or folder's name.
    pub lead: String,
}

/// What one folder's or file's name says of the instance.
#[derive(Default)]
struct Instance {
    label: String,
    is_named: bool,
}

impl Name {
    pub fn new(path: &str) -> Name {
        let path = path.to_lowercase();
        let (log, rotations) = rotation::split(&path).unzip();
        let (folders, file) = split_path(log.unwrap_or(&path));
        let mut name = Name::default();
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
            name.add_field(-i128::from(rotations), "");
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

    pub fn compare_moments(&self, other: &Name) -> Ordering {
        let places = 0..self.moment.len().max(other.moment.len());
        let by_value = places.clone().map(|place| self.value_at(place)).cmp(places.map(|place| other.value_at(place)));
        by_value.then(self.moment.len().cmp(&other.moment.len()))
    }

    /// Adds the times and counters of one folder's or file's name to the moment, and returns what else that name says.
    fn add_part(&mut self, part: &PathName, counter: Option<usize>) -> Instance {
        let mut instance = Instance::default();
        for meaning in meanings(part, counter) {
            match meaning {
                Meaning::Form => {}
                Meaning::Time(time) => {
                    self.time = Some(time);
                    self.add_field(time.as_nanosecond(), &instance.label);
                }
                Meaning::Elapsed(seconds) => self.add_field(seconds, &instance.label),
                Meaning::Stage(stage) => self.add_field(stage * STAGE_STEP, &instance.label),
                Meaning::Counter(counter) => {
                    instance.label += counter.replica;
                    self.add_counter(&counter, &instance.label);
                }
                Meaning::Label { text, names_instance, may_name_instance } => {
                    instance.label += &text;
                    instance.is_named |= names_instance;
                    self.may_name_instance |= may_name_instance;
                }
            }
        }
        instance
    }

    fn add_counter(&mut self, counter: &Counter, lead: &str) {
        let place = self.moment.len();
        // Only the innermost counter is taken for a time of day.
        self.time_of_day = None;
        match counter.reading {
            Reading::OnlyCount => {}
            Reading::TimeOfDay(seconds) => self.time_of_day = Some((place, seconds)),
            Reading::UnclearDate => self.unclear_date = Some(place),
            Reading::Replica(number) => self.replica_number = Some(number),
        }
        for number in counter.numbers {
            let value = number.parse::<u64>().unwrap_or(u64::MAX).into();
            self.moment.push(MomentField { value, is_number: true, lead: lead.to_owned() });
        }
    }

    fn add_field(&mut self, value: i128, lead: &str) {
        self.moment.push(MomentField { value, is_number: false, lead: lead.to_owned() });
    }
}

/// The folders, outermost first, and the file.
fn split_path(path: &str) -> (Vec<PathName<'_>>, PathName<'_>) {
    let mut names = path.split('/');
    let file = names.next_back().unwrap_or_default();
    let mut folders = Vec::new();
    for folder in names {
        folders.push(PathName::new(folder, folders.last()));
    }
    let file = PathName::new(file, folders.last());
    (folders, file)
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
