//! Reads, from the log record around a piece of a dump, who wrote it and when.

use jiff::Timestamp;

use super::search::prefix_end;
use crate::clock::{self, TimeOfDay};

/// How far from either end of a record its fields are looked for.
const REACH: usize = 600;
const WEEKDAYS: [&str; 10] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "AM", "PM", "UTC"];
/// A field with one of these words in its name, alone or as in `podName`, tells one program from another.
const NAMING_WORDS: [&str; 8] = ["pod", "container", "host", "instance", "node", "pid", "package", "logstream"];

#[derive(Clone, Default)]
pub struct LogHeader {
    /// Words that each end in a space. Empty when the record names nobody.
    pub name: Vec<u8>,
    pub time: Option<Timestamp>,
    /// The last time of day in the log so far, so it is kept from record to record.
    pub time_of_day: Option<TimeOfDay>,
    pub prefix_end: [u8; 4],
    /// How many `>` the line starts with.
    pub quote_depth: usize,
}

impl LogHeader {
    /// `prefix` is the text before the piece, and `record` the whole line as it was in the log.
    pub fn read(&mut self, prefix: &[u8], record: &[u8], needs_time: bool) {
        self.name.clear();
        self.prefix_end = prefix_end(prefix);
        self.quote_depth = prefix.iter().take_while(|byte| b"> ".contains(byte)).filter(|&&byte| byte == b'>').count();
        let (head, rest) = record.split_at(record.len().min(REACH));
        let tail = &rest[rest.len().saturating_sub(REACH)..];
        // Some collectors write the fields of each record in another order.
        let mut values: Vec<&[u8]> = naming_values(head).chain(naming_values(tail)).collect();
        values.sort_unstable();
        self.name.extend(values.into_iter().flat_map(|value| value.iter().chain(b" ")));
        if self.name.is_empty() {
            self.add_words(&prefix[..prefix.len().min(REACH)]);
        }
        let ends = [head, tail].into_iter().filter(|_| needs_time);
        self.time = ends.map(String::from_utf8_lossy).find_map(|part| clock::of_record(&part));
    }

    pub fn clear(&mut self) {
        self.name.clear();
        (self.time, self.prefix_end, self.quote_depth) = Default::default();
    }

    /// The words of a prefix that could name a program: not times, counters or unique ids.
    fn add_words(&mut self, prefix: &[u8]) {
        for word in prefix.split(|byte| b" \t,\"|".contains(byte)) {
            let runs = || word.split(|byte| !byte.is_ascii_alphanumeric()).filter_map(|run| str::from_utf8(run).ok());
            let has_letters = word.windows(2).any(|pair| pair.iter().all(u8::is_ascii_alphabetic));
            let is_unique = |run: &str| run.len() >= 12 && run.contains(|c: char| c.is_ascii_digit());
            let is_time =
                || word.windows(4).any(|part| matches!(part, [b'0'..=b'9', b':' | b'.', b'0'..=b'9', b'0'..=b'9']));
            let is_date = |run: &str| WEEKDAYS.contains(&run) || clock::is_month(run);
            // The id in `ecs/web/3f9c2a7b1e04` or `web.1.3f9c2a7b1e04@node` is a container's, and not a record's.
            let is_stream = || word.iter().filter(|byte| b"/.@".contains(byte)).count() > 1 && !word.contains(&b'=');
            if is_address(word) {
                self.name.extend(word.iter().chain(b" "));
            } else if has_letters && !is_time() && !runs().any(|run| is_date(run) || (is_unique(run) && !is_stream())) {
                self.add_without_counters(word);
            }
        }
    }

    /// `web-1`, `node2` and `api[812]` are names. The numbers in `INFO[0120]` and `app.log:95:` count.
    fn add_without_counters(&mut self, word: &[u8]) {
        let mut before: &[u8] = &[];
        for run in word.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            let is_name = matches!(before, [.., b'a'..=b'z' | b'-' | b'_' | b'.' | b'/'] | [.., b'a'..=b'z', b'[']);
            if !run[0].is_ascii_digit() {
                self.name.extend(run.iter().filter(|byte| byte.is_ascii_alphabetic()));
            } else if is_name && !before.ends_with(b".log-") && !before.ends_with(b".txt-") {
                self.name.extend_from_slice(run);
            }
            before = run;
        }
        self.name.push(b' ');
    }
}

/// `10.0.0.1`, `[10.0.0.1]`, `10.0.0.1:6060` or `web-1:6060`, but not `main.go:1041`.
fn is_address(word: &[u8]) -> bool {
    let word = str::from_utf8(word).unwrap_or_default().trim_matches(['[', ']', ':']);
    let (host, port) = word.split_once(':').unwrap_or((word, ""));
    let is_numbered_host = || {
        let is_named =
            host.starts_with(|c: char| c.is_ascii_lowercase()) && host.ends_with(|c: char| c.is_ascii_digit());
        is_named && port.len() >= "6060".len() && port.parse::<u16>().is_ok()
    };
    host.parse::<std::net::Ipv4Addr>().is_ok() || is_numbered_host()
}

/// The values of JSON fields such as `"pod_name":"web-1"` or `"pod":{"name":"web-1"}`, wherever in the record they are.
fn naming_values(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_naming = |word: &[u8]| {
        let word = word.strip_suffix(b"Name").or(word.strip_suffix(b"name")).unwrap_or(word);
        NAMING_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
    };
    let named = fields(text).filter(move |(key, _)| key.split(|byte| !byte.is_ascii_alphabetic()).any(is_naming));
    named.filter_map(|(_, value)| {
        let value = match value.strip_prefix(b"{") {
            Some(inner) => fields(&inner[..=memchr::memchr(b'}', inner)?]).find(|(key, _)| *key == b"name")?.1,
            None => value,
        };
        // A value that the edge of `text` cuts off would differ from record to record.
        Some(value[..value.iter().position(|byte| b",}{".contains(byte))?].trim_ascii_end())
    })
}

/// Each key of JSON in the text, with all that follows its colon.
fn fields(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    memchr::memchr_iter(b':', text).filter_map(|colon| {
        let key = text[..colon].trim_ascii_end().strip_suffix(b"\"")?.rsplit(|&byte| byte == b'"').next()?;
        Some((key, text[colon + 1..].trim_ascii_start()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(prefix: &str, suffix: &str) -> Vec<u8> {
        let mut log_header = LogHeader::default();
        log_header.read(prefix.as_bytes(), format!("{prefix}main.f(){suffix}").as_bytes(), false);
        log_header.name
    }

    #[test]
    fn what_changes_from_line_to_line_is_no_part_of_a_name() {
        assert_eq!(name("Nov 30 23:59:59 a api[812]: ", ""), name("Dec  1 00:00:00 a api[812]: ", ""));
        assert_eq!(name("INFO[0009] [test:L9:0s] ", ""), name("INFO[0120] [test:L10:3s] ", ""));
    }

    #[test]
    fn replicas_have_different_names() {
        for prefix in [
            "web-#  | ",
            "2026-11-03T10:15:07 ecs/web/3f9c2a7b1e0#aa ",
            "web.#.x3f9c2a7b1e04@node    | ",
            "10.0.0.#: ",
            r#"{instance="web-#:6060"} "#,
            r#"{"podName":"web-#","message":""#,
        ] {
            assert_ne!(name(&prefix.replace('#', "1"), ""), name(&prefix.replace('#', "2"), ""), "{prefix}");
        }
        assert_ne!(name("host api[812]: ", ""), name("host api[990]: ", ""));
        assert_ne!(name(r#"{"log":""#, r#"","pod_name":"a"}"#), name(r#"{"log":""#, r#"","pod_name":"b"}"#));
    }
}
