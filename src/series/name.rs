//! Reads from a dump's path which instance it is of, and which moment.

use jiff::Timestamp;

use crate::clock;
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
/// Words that name a moment, in the order of time.
const ORDINALS: &str = "first initial start early before second during middle third after later late end last final";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name {
    /// The folders' part of what is left of the path without times, counters and form words.
    pub folder: String,
    /// The file's part of the same.
    pub stem: String,
    /// The path names a machine or a process in so many words.
    pub names_instance: bool,
    /// It has a number that may count instances or moments, as in `server2`.
    pub may_name_instance: bool,
    /// Where in `moment` there is a date that could be day first or month first.
    pub unclear_date: Option<usize>,
    /// Times and counters, outermost first. Comparing them gives the order.
    pub moment: Vec<i128>,
    pub time: Option<Timestamp>,
}

enum Token<'a> {
    Word(&'a str),
    /// Numbers with only punctuation between them.
    Numbers(Vec<&'a str>),
    Time(Timestamp),
    /// Such as `30s` or `5min`, in seconds.
    Elapsed(i128),
    /// A hash or a random suffix.
    Code(&'a str),
}

impl Name {
    pub fn new(path: &str) -> Name {
        let path = path.to_lowercase();
        let (path, rotations) = without_rotation(&path);
        let components: Vec<Vec<Token>> = path.split('/').map(tokens).collect();
        let mut name = Name::default();
        let mut word_before = "";
        let file_counts = components
            .last()
            .is_some_and(|file| file.iter().any(|token| matches!(token, Token::Numbers(_) | Token::Time(_))));
        for (depth, tokens) in components.iter().enumerate() {
            let is_file = depth + 1 == components.len();
            let counter = counter_index(tokens, word_before, is_file, file_counts);
            let mut kept = String::new();
            for (index, token) in tokens.iter().enumerate() {
                match token {
                    Token::Time(time) => {
                        name.time = Some(*time);
                        name.moment.push(time.as_nanosecond());
                    }
                    Token::Elapsed(seconds) => name.moment.push(*seconds),
                    Token::Numbers(numbers) if counter == Some(index) => {
                        if matches!(numbers.as_slice(), [day, _, year, ..] if day.len() <= 2 && year.len() == 4) {
                            name.unclear_date = Some(name.moment.len());
                        }
                        // In `nats-0-2` the first number is the replica's. A time of day would have two digits.
                        let (replica, numbers) =
                            numbers.split_at(usize::from(numbers.len() == 2 && numbers[0].len() == 1));
                        kept += &replica.concat();
                        name.moment.extend(numbers.iter().map(|number| number.parse().unwrap_or(i128::MAX)));
                    }
                    Token::Numbers(numbers) => {
                        name.names_instance |= INSTANCE_WORDS.contains(word_before) || is_address(numbers);
                        name.may_name_instance |= PROGRAM_WORDS.contains(word_before);
                        kept += &numbers.join(".");
                    }
                    Token::Code(code) => {
                        // Kubernetes ends a pod's name with five random characters after a hash.
                        name.names_instance |= index > 0 && matches!(tokens[index - 1], Token::Code(_));
                        kept += code;
                    }
                    Token::Word(word) => match ORDINALS.split_ascii_whitespace().position(|ordinal| ordinal == *word) {
                        Some(rank) => name.moment.push(rank as i128),
                        None if FORM_WORDS.contains(word) => {}
                        None => {
                            name.names_instance |= INSTANCE_WORDS.contains(word_before) && word.len() == 1;
                            kept += word;
                        }
                    },
                }
                word_before = if let Token::Word(word) = token { word } else { "" };
            }
            match is_file {
                true => name.stem = kept,
                false if kept.is_empty() => {}
                false => name.folder += &(kept + "/"),
            }
        }
        name.moment.extend(rotations.map(|rotations| -rotations));
        name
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

/// Which numbers of one path component count moments, if any do.
fn counter_index(tokens: &[Token], folder_word: &str, is_file: bool, file_counts: bool) -> Option<usize> {
    let word_before = |index: usize| match index.checked_sub(1).map(|before| &tokens[before]) {
        Some(Token::Word(word)) => *word,
        None if !is_file => folder_word,
        _ => "",
    };
    let candidates = || {
        (0..tokens.len()).filter(|&index| {
            let Token::Numbers(numbers) = &tokens[index] else { return false };
            let is_time_of_day = numbers.len() == 3 || numbers[0].len() == 6;
            let counts_instances = INSTANCE_WORDS.contains(word_before(index))
                || (PROGRAM_WORDS.contains(word_before(index)) && !is_time_of_day);
            !is_address(numbers) && !counts_instances
        })
    };
    let is_bare = matches!(tokens, [Token::Numbers(_)]);
    let has_time = tokens.iter().any(|token| matches!(token, Token::Time(_)));
    let says_moment =
        |&index: &usize| MOMENT_WORDS.contains(word_before(index)) || FORM_WORDS.contains(word_before(index));
    match candidates().rfind(says_moment) {
        Some(_) if is_bare && !is_file && file_counts => None,
        Some(index) => Some(index),
        None if (is_file && !has_time) || (is_bare && !file_counts) => candidates().next_back(),
        None => None,
    }
}

fn is_address(numbers: &[&str]) -> bool {
    matches!(numbers, ["10" | "127" | "172" | "192", _, _, _] | ["10" | "127" | "172" | "192", _, _, _, _])
}

fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(start) = text.find(char::is_alphanumeric) {
        text = &text[start..];
        let word = &text[..text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len())];
        let is_number = word.starts_with(|c: char| c.is_ascii_digit());
        let run = &word[..word.find(|c: char| c.is_ascii_digit() != is_number).unwrap_or(word.len())];
        let mut length = run.len();
        if let Some((rest, time)) = clock::at_start(text) {
            tokens.push(Token::Time(time));
            length = text.len() - rest.len();
        } else if let Some(seconds) = elapsed(run, &word[run.len()..]) {
            tokens.push(Token::Elapsed(seconds));
            length = word.len();
        } else if is_code(word) {
            tokens.push(Token::Code(word));
            length = word.len();
        } else if let Some(rest) = debug_level(text) {
            length = text.len() - rest.len();
        } else if !is_number {
            tokens.push(Token::Word(run));
        } else if let Some(Token::Numbers(numbers)) = tokens.last_mut().filter(|last| !is_whole_address(last)) {
            numbers.push(run);
        } else {
            tokens.push(Token::Numbers(vec![run]));
        }
        text = &text[length..];
    }
    tokens
}

fn is_whole_address(token: &Token) -> bool {
    matches!(token, Token::Numbers(numbers) if is_address(numbers))
}

/// Letters and digits that take turns more often than in `node1dump2`, or as often in a short word.
fn is_code(word: &str) -> bool {
    let turns = word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    turns >= 4 || (turns >= 2 && word.len() <= 5)
}

fn elapsed(number: &str, unit: &str) -> Option<i128> {
    let seconds = match unit {
        "s" | "sec" => 1,
        "m" | "min" => 60,
        "h" | "hr" => 3600,
        _ => return None,
    };
    Some(i128::from(number.parse::<u32>().ok()?) * seconds)
}

/// Skips `debug2` or `debug=2`. In `debug-2` the number more likely counts.
fn debug_level(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("debug")?;
    let rest = rest.strip_prefix('=').unwrap_or(rest).strip_prefix(['0', '1', '2'])?;
    (!rest.starts_with(|c: char| c.is_ascii_digit())).then_some(rest)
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
            assert!(Name::new(earlier).moment < Name::new(later).moment, "{earlier}");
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
