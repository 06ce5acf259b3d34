//! Splits a file's or folder's name into words, numbers and times.

use jiff::Timestamp;

use crate::clock;

pub enum NameToken<'a> {
    Word(&'a str),
    /// Numbers with only punctuation between them.
    Numbers(Vec<&'a str>),
    Time(Timestamp),
    /// Such as `30s`, `5min` or `11am`, in seconds.
    Elapsed(i128),
    /// A hash or a random suffix.
    Code(&'a str),
}

pub fn is_address(numbers: &[&str]) -> bool {
    matches!(numbers, ["10" | "127" | "172" | "192", _, _, _] | ["10" | "127" | "172" | "192", _, _, _, _])
}

pub fn tokens(mut text: &str) -> Vec<NameToken<'_>> {
    let mut tokens = Vec::new();
    while let Some(start) = text.find(char::is_alphanumeric) {
        text = &text[start..];
        let word = &text[..text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len())];
        let is_number = word.starts_with(|c: char| c.is_ascii_digit());
        let run = &word[..word.find(|c: char| c.is_ascii_digit() != is_number).unwrap_or(word.len())];
        let mut length = run.len();
        if let Some((rest, time)) = clock::at_start(text) {
            tokens.push(NameToken::Time(time));
            length = text.len() - rest.len();
        } else if let Some(seconds) = elapsed(run, &word[run.len()..]) {
            tokens.push(NameToken::Elapsed(seconds));
            length = word.len();
        } else if is_code(word) {
            tokens.push(NameToken::Code(word));
            length = word.len();
        } else if let Some(rest) = debug_level(text) {
            length = text.len() - rest.len();
        } else if !is_number {
            tokens.push(NameToken::Word(run));
        } else if let Some(NameToken::Numbers(numbers)) = tokens.last_mut().filter(|last| !is_whole_address(last)) {
            numbers.push(run);
        } else {
            tokens.push(NameToken::Numbers(vec![run]));
        }
        text = &text[length..];
    }
    tokens
}

fn is_whole_address(token: &NameToken) -> bool {
    matches!(token, NameToken::Numbers(numbers) if is_address(numbers))
}

/// Letters and digits that take turns more often than in `node1dump2`, or as often in a short word.
fn is_code(word: &str) -> bool {
    let turns = word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    turns >= 4 || (turns >= 2 && word.len() <= 5)
}

fn elapsed(number: &str, unit: &str) -> Option<i128> {
    let number = i128::from(number.parse::<u32>().ok()?);
    let seconds = match unit {
        "am" => return Some(number % 12 * 3600),
        "pm" => return Some((number % 12 + 12) * 3600),
        "s" | "sec" => 1,
        "m" | "min" => 60,
        "h" | "hr" => 3600,
        _ => return None,
    };
    Some(number * seconds)
}

/// Skips `debug2` or `debug=2`. In `debug-2` the number more likely counts.
fn debug_level(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("debug")?;
    let rest = rest.strip_prefix('=').unwrap_or(rest).strip_prefix(['0', '1', '2'])?;
    (!rest.starts_with(|c: char| c.is_ascii_digit())).then_some(rest)
}

/// The seconds since midnight, if the numbers can be read as `2359`, `235950`, `23-59` or `23-59-50`.
pub fn time_of_day(numbers: &[&str]) -> Option<u32> {
    let fields = match numbers {
        [digits] if matches!(digits.len(), 4 | 6) => {
            (0..digits.len()).step_by(2).map(|at| &digits[at..at + 2]).collect()
        }
        [_, _] | [_, _, _] if numbers[1..].iter().all(|field| field.len() == 2) => numbers.to_vec(),
        _ => return None,
    };
    let value = |(field, (limit, seconds)): (&&str, (u32, u32))| {
        field.parse().ok().filter(|&value| value < limit).map(|value: u32| value * seconds)
    };
    fields.iter().zip([(24, 3600), (60, 60), (60, 1)]).map(value).sum()
}
