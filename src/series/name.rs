//! Reads from a dump's path which instance it is of, and which moment.

use std::cmp::Ordering;

use jiff::Timestamp;

use super::name_tokens::{Token, is_address, time_of_day, tokens};
use crate::words::Vocabulary;

/// Words that tell a dump's form, and so neither its instance nor its moment.
static FORM_WORDS: Vocabulary = Vocabulary::new(
    "goroutine goroutines goroutineleak stack stacks stacktrace stacktraces traceback dump dumps \
    pprof prof profile profiles proto protobuf pb gz tgz tar zip txt text log out full with labels binary bin raw copy bak orig",
);
/// Words whose number counts machines or processes.
static INSTANCE_WORDS: Vocabulary = Vocabulary::new(
    "node nodes pod pods host hosts member members replica replicas instance instances peer peers shard pid port target",
);
/// Words that may be the name of the program as well as of one of its instances.
static PROGRAM_WORDS: Vocabulary = Vocabulary::new("n server servers worker agent broker master process vm");
/// Words whose number counts moments.
static MOMENT_WORDS: Vocabulary = Vocabulary::new(
    "t time run round sample snapshot snap capture step try take iteration iter attempt day date hour minute \
    bundle support debug diagnostics",
);
/// Words that say what a file is for, and so are no program's name.
static PURPOSE_WORDS: Vocabulary = Vocabulary::new(
    "leak leaks hang hung stuck deadlock crash test output file result report data thread threads routines \
    go gr grs bt dlv delve sigquit stderr stdout tmp temp part load idle",
);
/// The same, at the end of a word such as `threaddump`.
const PURPOSE_ENDINGS: [&str; 8] = ["dump", "dumps", "stacks", "trace", "goroutine", "goroutines", "prof", "profile"];
/// Words for a moment before one that has no such word, and for one after it, in the order of time.
const EARLY_WORDS: [&str; 11] =
    ["baseline", "first", "initial", "begin", "start", "early", "old", "previous", "prev", "pre", "before"];
const LATE_WORDS: [&str; 17] = [
    "second", "during", "mid", "middle", "third", "fourth", "fifth", "post", "after", "later", "late", "new",
    "current", "latest", "end", "last", "final",
];
/// Larger than any number or time in a name, so that `before` and `after` enclose those.
const STAGE_STEP: i128 = 1 << 100;
/// Kubernetes ends a pod's name with this many random characters, after a hash.
const POD_SUFFIX_LENGTH: usize = 5;
/// A replica's number may be its port or pid, but is no longer than that.
const REPLICA_DIGITS: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name {
    /// The folders' part of what is left of the path without times, counters and form words.
    pub folder: String,
    /// The file's part of the same.
    pub stem: String,
    /// A folder names a machine or a process in so many words.
    pub folder_names_instance: bool,
    pub file_names_instance: bool,
    /// It has a number that more likely counts instances than moments, as in `server2`.
    pub may_name_instance: bool,
    /// A number that is read as a moment, but follows what may be a program's name, as in `etcd-2`.
    pub replica_number: Option<u32>,
    /// Where in `moment` there is a date that could be day first or month first.
    pub unclear_date: Option<usize>,
    /// Where in `moment` there is what may be a time of day, and its seconds since midnight.
    pub time_of_day: Option<(usize, u32)>,
    /// Times and counters, outermost first.
    pub moment: Vec<Mark>,
    pub time: Option<Timestamp>,
}

/// One time, counter or word such as `before`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mark {
    pub value: i128,
    /// A bare number, which may as well be random.
    pub is_number: bool,
    /// What stands before it in its file's or folder's name.
    pub lead: String,
}

/// One folder's or file's name, as it is being read.
#[derive(Default)]
struct Part {
    label: String,
    names_instance: bool,
}

impl Name {
    pub fn new(path: &str) -> Name {
        let path = path.to_lowercase();
        let (path, rotations) = without_rotation(&path);
        let mut folders: Vec<Vec<Token>> = path.split('/').map(tokens).collect();
        let file = folders.pop().unwrap_or_default();
        let file_counts = file.iter().any(|token| matches!(token, Token::Numbers(_) | Token::Time(_)));
        let mut name = Name::default();
        let mut outer_word = "";
        for folder in &folders {
            let part = name.read_part(folder, outer_word, folder_counter(folder, outer_word, file_counts));
            name.folder_names_instance |= part.names_instance;
            if !part.label.is_empty() {
                name.folder += &(part.label + "/");
            }
            outer_word = word_before(folder, folder.len(), outer_word);
        }
        let part = name.read_part(&file, outer_word, file_counter(&file));
        (name.stem, name.file_names_instance) = (part.label, part.names_instance);
        if let Some(rotations) = rotations {
            name.mark(-rotations, &Part::default());
        }
        name
    }

    /// The mark at a place in `moment`. A name that has none there lies between `before` and `1`.
    pub fn value_at(&self, place: usize) -> i128 {
        self.moment.get(place).map_or(0, |mark| mark.value)
    }

    /// Orders the words such as `before` and `after`. Zero where the name has none.
    pub fn stage(&self) -> i128 {
        self.moment.iter().map(|mark| mark.value / STAGE_STEP).find(|&stage| stage != 0).unwrap_or(0)
    }

    pub fn compare_moments(&self, other: &Name) -> Ordering {
        let places = 0..self.moment.len().max(other.moment.len());
        let by_value = places.clone().map(|place| self.value_at(place)).cmp(places.map(|place| other.value_at(place)));
        by_value.then(self.moment.len().cmp(&other.moment.len()))
    }

    /// `outer_word` ends the name of the folder around it, and `counter` is the token that counts moments.
    fn read_part(&mut self, tokens: &[Token], outer_word: &str, counter: Option<usize>) -> Part {
        let mut part = Part::default();
        for (index, token) in tokens.iter().enumerate() {
            let word_before = word_before(tokens, index, outer_word);
            match token {
                Token::Time(time) => {
                    self.time = Some(*time);
                    self.mark(time.as_nanosecond(), &part);
                }
                Token::Elapsed(seconds) => self.mark(*seconds, &part),
                Token::Numbers(numbers) if counter == Some(index) => {
                    self.read_counter(numbers, index > 0 && may_name_program(word_before), &mut part)
                }
                Token::Numbers(numbers) => {
                    part.names_instance |= INSTANCE_WORDS.contains(word_before) || is_address(numbers);
                    self.may_name_instance |= PROGRAM_WORDS.contains(word_before);
                    part.label += &numbers.join(".");
                }
                Token::Code(code) => {
                    part.names_instance |=
                        code.len() == POD_SUFFIX_LENGTH && matches!(tokens[..index], [.., Token::Code(_)]);
                    part.label += code;
                }
                Token::Word(word) => self.read_word(word, word_before, &mut part),
            }
        }
        part
    }

    fn read_word(&mut self, word: &str, word_before: &str, part: &mut Part) {
        if FORM_WORDS.contains(word) {
            return;
        }
        match stage(word) {
            Some(stage) => self.mark(stage * STAGE_STEP, part),
            None => {
                part.names_instance |= INSTANCE_WORDS.contains(word_before) && word.len() == 1;
                part.label += word;
            }
        }
    }

    fn read_counter(&mut self, numbers: &[&str], follows_program: bool, part: &mut Part) {
        let (replica, numbers) = split_replica(numbers);
        part.label += replica;
        let place = self.moment.len();
        let seconds = time_of_day(numbers);
        self.time_of_day = seconds.map(|seconds| (place, seconds));
        match numbers {
            [day, _, year, ..] if day.len() <= 2 && year.len() == 4 => self.unclear_date = Some(place),
            [number]
                if follows_program && replica.is_empty() && seconds.is_none() && number.len() <= REPLICA_DIGITS =>
            {
                self.replica_number = number.parse().ok()
            }
            _ => {}
        }
        self.moment.extend(numbers.iter().map(|number| Mark {
            value: number.parse::<u64>().unwrap_or(u64::MAX).into(),
            is_number: true,
            lead: part.label.clone(),
        }));
    }

    fn mark(&mut self, value: i128, part: &Part) {
        self.moment.push(Mark { value, is_number: false, lead: part.label.clone() });
    }
}

/// How far before or after a plain name a word puts a dump.
fn stage(word: &str) -> Option<i128> {
    let early = EARLY_WORDS.iter().rev().zip(1..).map(|(known, rank)| (known, -rank));
    early.chain(LATE_WORDS.iter().zip(1..)).find(|(known, _)| **known == word).map(|(_, rank)| rank)
}

fn may_name_program(word: &str) -> bool {
    let is_known = says_moment(word) || PURPOSE_WORDS.contains(word) || stage(word).is_some();
    word.len() > 1 && !is_known && !PURPOSE_ENDINGS.iter().any(|ending| word.ends_with(ending))
}

fn says_moment(word: &str) -> bool {
    MOMENT_WORDS.contains(word) || FORM_WORDS.contains(word)
}

/// In `nats-0-2` and `nats-0-10-15-07` the first number is the replica's.
fn split_replica<'a, 'b>(numbers: &'a [&'b str]) -> (&'b str, &'a [&'b str]) {
    match numbers {
        [replica, rest @ ..] if replica.len() == 1 && matches!(rest.len(), 1 | 3) => (replica, rest),
        _ => ("", numbers),
    }
}

fn word_before<'a>(tokens: &[Token<'a>], index: usize, outer_word: &'a str) -> &'a str {
    match tokens[..index] {
        [] => outer_word,
        [.., Token::Word(word)] => word,
        _ => "",
    }
}

/// logrotate counts backwards: `app.log.2` is older than `app.log.1`, which is older than `app.log`.
fn without_rotation(path: &str) -> (&str, Option<i128>) {
    let plain = path.trim_end_matches(".gz");
    let (log, number) =
        plain.rsplit_once('.').and_then(|(log, number)| Some((log, number.parse::<u8>().ok()?))).unwrap_or((plain, 0));
    let file = log.rsplit('/').next().unwrap_or(log);
    // wget numbers repeated downloads the same way, but forwards.
    let is_log = file.strip_suffix(".log").map_or(matches!(file, "syslog" | "messages"), |stem| {
        !FORM_WORDS.contains(stem) && !stem.contains(|c: char| c.is_ascii_digit())
    });
    if is_log { (log, Some(number.into())) } else { (path, None) }
}

/// A file's last number counts moments, unless a word marks another or the name has a full time.
fn file_counter(tokens: &[Token]) -> Option<usize> {
    let has_time = tokens.iter().any(|token| matches!(token, Token::Time(_)));
    announced_counter(tokens, "").or_else(|| possible_counters(tokens, "").next_back().filter(|_| !has_time))
}

/// A folder's number counts moments after a word such as `round`, or alone if the files have no count.
fn folder_counter(tokens: &[Token], outer_word: &str, file_counts: bool) -> Option<usize> {
    match tokens {
        [Token::Numbers(_)] => possible_counters(tokens, outer_word).next().filter(|_| !file_counts),
        _ => announced_counter(tokens, outer_word),
    }
}

fn announced_counter(tokens: &[Token], outer_word: &str) -> Option<usize> {
    possible_counters(tokens, outer_word).rfind(|&index| says_moment(word_before(tokens, index, outer_word)))
}

/// The numbers that are neither an address nor said to count instances.
fn possible_counters(tokens: &[Token], outer_word: &str) -> impl DoubleEndedIterator<Item = usize> {
    (0..tokens.len()).filter(move |&index| {
        let Token::Numbers(numbers) = &tokens[index] else { return false };
        let word = word_before(tokens, index, outer_word);
        let is_date_or_time = numbers.len() == 3 || numbers[0].len() == "hhmmss".len();
        let counts_instances = INSTANCE_WORDS.contains(word) || (PROGRAM_WORDS.contains(word) && !is_date_or_time);
        !is_address(numbers) && !counts_instances
    })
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
