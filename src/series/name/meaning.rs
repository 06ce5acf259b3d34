//! What each token of a name means, by itself and by the word before it.

use jiff::Timestamp;

use super::part::PathName;
use super::tokens::{NameToken, is_address, time_of_day};
use super::words::{self, FORM_WORDS, INSTANCE_WORDS, PROGRAM_WORDS};

/// Kubernetes ends a pod's name with this many random characters, after a hash.
const POD_SUFFIX_LENGTH: usize = 5;
/// A replica's number may be its port or pid, but is no longer than that.
const REPLICA_DIGITS: usize = 5;

pub enum Meaning<'a> {
    /// `goroutine`, `txt`: neither instance nor moment.
    Form,
    /// `2026-11-03T10-15-00Z`
    Time(Timestamp),
    /// `30s`, `11am`, in seconds.
    Elapsed(i128),
    /// `before`, `after`, by [`words::stage`].
    Stage(i128),
    Counter(Counter<'a>),
    /// Whatever else tells this dump's series from another.
    Label {
        text: String,
        names_instance: bool,
        may_name_instance: bool,
    },
}

/// The numbers that count moments.
pub struct Counter<'a> {
    /// A number before them that is the replica's, or nothing.
    pub replica: &'a str,
    pub numbers: &'a [&'a str],
    pub reading: Reading,
}

/// What a counter may be besides a count. Only the other dumps' names can settle it.
pub enum Reading {
    OnlyCount,
    /// `2359`, `23-59-50`, in seconds since midnight.
    TimeOfDay(u32),
    /// `01.10.2026`, day first or month first.
    UnclearDate,
    /// The 2 of `etcd-2`.
    Replica(u32),
}

/// The meaning of each token. `counter` is the index of the one that counts moments.
pub fn meanings<'a>(part: &'a PathName, counter: Option<usize>) -> impl Iterator<Item = Meaning<'a>> {
    part.tokens.iter().enumerate().map(move |(index, token)| {
        let word_before = part.word_before(index);
        match token {
            NameToken::Time(time) => Meaning::Time(*time),
            NameToken::Elapsed(seconds) => Meaning::Elapsed(*seconds),
            NameToken::Word(word) => of_word(word, word_before),
            NameToken::Code(code) => of_code(code, part.tokens[..index].last()),
            NameToken::Numbers(numbers) if counter == Some(index) => {
                let follows_program = index > 0 && words::may_name_program(word_before);
                Meaning::Counter(Counter::new(numbers, follows_program))
            }
            NameToken::Numbers(numbers) => of_other_numbers(numbers, word_before),
        }
    })
}

fn of_word(word: &str, word_before: &str) -> Meaning<'static> {
    if FORM_WORDS.contains(word) {
        return Meaning::Form;
    }
    if let Some(stage) = words::stage(word) {
        return Meaning::Stage(stage);
    }
    // `node-a`
    let names_instance = word.len() == 1 && INSTANCE_WORDS.contains(word_before);
    Meaning::Label { text: word.to_owned(), names_instance, may_name_instance: false }
}

/// `api-7c9d5b6f4-x2k8p` is a pod.
fn of_code(code: &str, before: Option<&NameToken>) -> Meaning<'static> {
    let names_instance = code.len() == POD_SUFFIX_LENGTH && matches!(before, Some(NameToken::Code(_)));
    Meaning::Label { text: code.to_owned(), names_instance, may_name_instance: false }
}

/// `node2` and `10.0.0.1` name an instance, and `server2` may.
fn of_other_numbers(numbers: &[&str], word_before: &str) -> Meaning<'static> {
    Meaning::Label {
        text: numbers.join("."),
        names_instance: INSTANCE_WORDS.contains(word_before) || is_address(numbers),
        may_name_instance: PROGRAM_WORDS.contains(word_before),
    }
}

impl<'a> Counter<'a> {
    fn new(numbers: &'a [&'a str], follows_program: bool) -> Counter<'a> {
        let (replica, numbers) = split_replica(numbers);
        let may_be_replica = |digits: &str| follows_program && replica.is_empty() && digits.len() <= REPLICA_DIGITS;
        let reading = match numbers {
            _ if let Some(seconds) = time_of_day(numbers) => Reading::TimeOfDay(seconds),
            [day, _, year, ..] if day.len() <= "dd".len() && year.len() == "yyyy".len() => Reading::UnclearDate,
            [digits] if may_be_replica(digits) => digits.parse().map_or(Reading::OnlyCount, Reading::Replica),
            _ => Reading::OnlyCount,
        };
        Counter { replica, numbers, reading }
    }
}

/// In `nats-0-2` and `nats-0-10-15-07` the first number is the replica's.
fn split_replica<'a, 'b>(numbers: &'a [&'b str]) -> (&'b str, &'a [&'b str]) {
    match numbers {
        [replica, rest @ ..] if replica.len() == 1 && matches!(rest.len(), 1 | 3) => (replica, rest),
        _ => ("", numbers),
    }
}
