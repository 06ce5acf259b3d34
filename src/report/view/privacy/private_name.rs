//! Finds the part of a file's or a folder's name that could be private.
//!
//! A host or a person can be called anything, so all is private but the words that people use for
//! dumps, small counters and times.

use std::ops::Range;

use crate::clock;
use crate::words::Vocabulary;

static PLAIN_WORDS: Vocabulary = Vocabulary::new(
    "goroutine goroutines goroutineleak stack stacks stacktrace stacktraces trace traceback dump dumps pprof prof \
    profile profiles proto protobuf debug heap cpu mutex block allocs threadcreate gdiff report \
    txt text log logs out err json jsonl csv md html pb gz tgz tar zip zst xz bz bin raw full copy bak orig \
    standard input output stdin stdout stderr console journal syslog messages dev fd tmp var home users \
    crash panic sigquit hang hung stuck leak deadlock healthy idle busy good bad ok baseline empty cut test notes \
    page file files folder data all \
    first second third last initial final start end early earlier finding late before during middle after later old new previous \
    current low high at am pm ms sec min hr time run round sample snapshot snap capture step bundle support \
    diagnostics archive node nodes pod pods host hosts member members replica replicas instance instances peer \
    shard target server servers client worker agent process app main service leader follower primary",
);
const SEPARATORS: [char; 8] = ['-', '_', '.', ' ', '(', ')', '?', '='];
/// Longer numbers are ports, accounts and pieces of IPv6 addresses more often than counters.
const COUNTER_DIGITS: usize = 3;
/// So many numbers in a row could be an IP address, whatever stands between them.
const ADDRESS_NUMBERS: usize = 4;

struct Word {
    span: Range<usize>,
    kind: WordKind,
}

#[derive(PartialEq)]
enum WordKind {
    Time,
    Plain,
    Private,
}

/// From the first word of `name` that could be private to the last.
pub fn private_part(name: &str) -> Option<Range<usize>> {
    let words = words(name);
    let is_digit = |at: usize| name.as_bytes()[at].is_ascii_digit();
    let are_numbers = |one: &Word, next: &Word| {
        one.kind != WordKind::Time
            && next.kind != WordKind::Time
            && is_digit(one.span.end - 1)
            && is_digit(next.span.start)
    };
    let mut private = words
        .chunk_by(are_numbers)
        .flat_map(|row| row.iter().filter(move |word| word.kind == WordKind::Private || row.len() >= ADDRESS_NUMBERS));
    let first = private.next()?;
    let end = private.last().unwrap_or(first).span.end;
    // What a dot joins to a private word, as in `node1.example.com`, is part of the same name.
    let start = name[..first.span.start].rfind(['-', '_', ' ']).map_or(0, |separator| separator + 1);
    Some(start..end)
}

/// Whether a subtest's name reads like `returns_404` or `EmptyCart#01`, and not like a key, an address or a path.
pub fn is_plain_phrase(phrase: &str) -> bool {
    /// Keys have longer stretches of letters than words do.
    const LONGEST_WORD: usize = 15;
    /// A key changes case every letter or two.
    const LETTERS_PER_HUMP: usize = 3;
    /// More numbers than this may be an address, a card or an account.
    const MOST_NUMBERS: usize = 2;
    let is_word = |word: &str| {
        let letters = word.trim_end_matches(|digit: char| digit.is_ascii_digit());
        let humps = || letters.as_bytes().chunk_by(|one, next| one.is_ascii_uppercase() || next.is_ascii_lowercase());
        word.len() - letters.len() <= COUNTER_DIGITS
            && letters.bytes().all(|letter| letter.is_ascii_alphabetic())
            && humps().all(|hump| hump.len() <= LONGEST_WORD)
            && humps().skip(1).count() * LETTERS_PER_HUMP <= letters.len()
    };
    // A dot is plain only in a version, as in `go1.21`.
    let has_plain_dots = phrase.split('.').skip(1).all(|rest| rest.starts_with(|digit: char| digit.is_ascii_digit()));
    let words = || phrase.split(['_', '-', '#', ',', '(', ')', '\'', '=', '.']);
    let numbers = words().filter(|word| word.ends_with(|digit: char| digit.is_ascii_digit())).count();
    !phrase.is_empty() && has_plain_dots && numbers <= MOST_NUMBERS && words().all(is_word)
}

fn words(name: &str) -> Vec<Word> {
    let mut words = Vec::new();
    let mut end = 0;
    while let Some(gap) = name[end..].find(|c| !SEPARATORS.contains(&c)) {
        let (start, rest) = (end + gap, &name[end + gap..]);
        let word = rest.split(SEPARATORS).next().unwrap_or(rest);
        let (length, kind) = match time_length(rest) {
            Some(length) => (length, WordKind::Time),
            None if is_plain(word) => (word.len(), WordKind::Plain),
            None => (word.len(), WordKind::Private),
        };
        end = start + length;
        words.push(Word { span: start..end, kind });
    }
    words
}

/// The length of the full time, date or time of day with which `text` starts.
fn time_length(text: &str) -> Option<usize> {
    let is_date = |date: &&str| date.starts_with("20") && date.parse::<jiff::civil::Date>().is_ok();
    let is_time_of_day = |time: &&str| jiff::civil::Time::strptime("%H%M%S", time).is_ok();
    let full = clock::at_start(text).map(|(rest, _)| text.len() - rest.len());
    let date = ["2006-01-02", "20060102"].iter().filter_map(|shape| text.get(..shape.len())).find(is_date);
    let time_of_day = text.get(.."150405".len()).filter(is_time_of_day);
    let ends_word = |&length: &usize| text[length..].chars().next().is_none_or(|next| SEPARATORS.contains(&next));
    [full, date.map(str::len), time_of_day.map(str::len)].into_iter().flatten().find(ends_word)
}

/// `dump`, `7`, `node1dump2`, `t0` or `30s`.
fn is_plain(word: &str) -> bool {
    let runs: Vec<&[u8]> = word.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).collect();
    runs.iter().all(|run| match run {
        [b'0'..=b'9', ..] => run.iter().skip_while(|&&digit| digit == b'0').count() <= COUNTER_DIGITS,
        // `t0` is plain, but single letters among several numbers, as in `a1b2`, are a hash or an IPv6 address.
        [letter] => letter.is_ascii_alphabetic() && runs.len() <= 2,
        _ => str::from_utf8(run).is_ok_and(|run| PLAIN_WORDS.contains(run)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_names_have_no_private_part() {
        for name in [
            "dump1.txt",
            "goroutine?debug=2",
            "Dump (2).txt",
            "node1dump0002.pb.gz",
            "goroutine-2026-11-03T10-15-00.123Z.txt",
            "stacks_20261103_101500.log.1",
            "after-30s",
            "standard input",
            "..",
        ] {
            assert_eq!(private_part(name), None, "{name}");
        }
    }

    #[test]
    fn a_subtest_is_named_only_in_plain_words() {
        for name in ["empty", "returns_404", "ReturnsErrorWhenEmpty#01", "go1.21", "HTTPClient_(n=10)", "doesn't"] {
            assert!(is_plain_phrase(name), "{name}");
        }
        for name in ["", "sk_abc42xyz", "ghp_AbCdEfGhIjKlMnOp", "ip-10-0-3-17", "4111-1111", "db.example", "ana@corp"] {
            assert!(!is_plain_phrase(name), "{name}");
        }
    }

    #[test]
    fn a_private_part_goes_whole() {
        for (name, private) in [
            ("db-7.corp.example-dump1.txt", "db-7.corp.example"),
            ("node1.example.com", "node1.example.com"),
            ("goroutine-wombat-2.txt", "wombat"),
            ("dump-203.0.113.9.txt", "203.0.113.9"),
            ("host10-0-0-1_dump2", "host10-0-0-1"),
            ("2001:db8::1", "2001:db8::1"),
            ("test@app.dev.txt", "test@app"),
            ("Zoë 1.txt", "Zoë"),
        ] {
            assert_eq!(private_part(name).map(|part| &name[part]), Some(private));
        }
    }
}
