//! Small pieces of English that several stages share.

use std::sync::OnceLock;

/// A set of words, written as one string.
pub struct Vocabulary {
    text: &'static str,
    sorted: OnceLock<Vec<&'static str>>,
}

impl Vocabulary {
    pub const fn new(text: &'static str) -> Vocabulary {
        Vocabulary { text, sorted: OnceLock::new() }
    }

    /// The vocabulary is in lower case, and `word` may be in any.
    pub fn contains(&self, word: &str) -> bool {
        let sorted = self.sorted.get_or_init(|| {
            let mut words: Vec<_> = self.text.split_ascii_whitespace().collect();
            words.sort_unstable();
            words
        });
        sorted.binary_search_by(|known| known.bytes().cmp(word.bytes().map(|byte| byte.to_ascii_lowercase()))).is_ok()
    }
}

/// `1 stack`, `1,200 stacks`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {}", number(count), if count == 1 { noun.to_owned() } else { plural(noun) })
}

pub fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "sh", "ch"].iter().any(|ending| noun.ends_with(ending)) => format!("{noun}es"),
        _ => format!("{noun}s"),
    }
}

/// `1,200`
pub fn number(value: u64) -> String {
    indicatif::HumanCount(value).to_string()
}

/// `50 → 51 → 53`. A flat series is one number, and a long one is its ends and any peak between them.
pub fn series(counts: impl Iterator<Item = u64>) -> String {
    const LONGEST: usize = 5;
    let counts: Vec<u64> = counts.collect();
    let peak = counts.iter().copied().max().unwrap_or(0);
    match counts[..] {
        _ if counts.iter().all(|&count| count == peak) => number(peak),
        [first, .., last] if counts.len() > LONGEST => {
            let middle = if peak > first.max(last) { format!("peak {}", number(peak)) } else { "…".to_owned() };
            format!("{} → {middle} → {}", number(first), number(last))
        }
        _ => counts.into_iter().map(number).collect::<Vec<_>>().join(" → "),
    }
}

/// `24 goroutines`, `5 → 25 → 45 goroutines`
pub fn counted_series(counts: impl Iterator<Item = u64>, noun: &str) -> String {
    let series = series(counts);
    format!("{series} {noun}{}", if series == "1" { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: &[String]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

/// Shows control characters, and those that reorder text, as escapes.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| {
        c.is_control() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_unsafe) {
        return text.to_owned();
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_read_as_english() {
        assert_eq!(["query", "relay", "batch", "process"].map(plural), ["queries", "relays", "batches", "processes"]);
        assert_eq!(
            [counted(1, "crash"), counted(2, "crash"), counted(1_234_567, "stack")],
            ["1 crash", "2 crashes", "1,234,567 stacks"]
        );
        assert_eq!(series((1..10u32).map(u64::from)), "1 → … → 9");
    }
}
