//! Splits a file's or folder's name into words, numbers and times.

use jiff::{Span, SpanTotal, Timestamp, Unit};

use super::words::ARCHIVE_ENDINGS;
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

impl NameToken<'_> {
    /// A full time, `20261103`, `2026-11-03` or `03.11.2026`.
    pub fn is_date(&self) -> bool {
        let is_year = |digits: &str| digits.starts_with("20");
        match self {
            NameToken::Numbers(numbers) => match numbers[..] {
                [date, ..] if date.len() == "yyyymmdd".len() => is_year(date),
                [first, _, last, ..] => [first, last].iter().any(|year| year.len() == "yyyy".len() && is_year(year)),
                _ => false,
            },
            token => matches!(token, NameToken::Time(_)),
        }
    }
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
        } else if let Some((rest, seconds)) = is_number.then(|| elapsed(text, word)).flatten() {
            tokens.push(NameToken::Elapsed(seconds));
            length = text.len() - rest.len();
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

/// The seconds in `1h30m`, `2-hours` or `11.58 am`, and the rest of `text`, which starts with `word`.
fn elapsed<'a>(text: &'a str, word: &str) -> Option<(&'a str, i128)> {
    let seconds = |duration: &str| {
        let total = duration.parse::<Span>().ok()?.total(SpanTotal::from(Unit::Second).days_are_24_hours());
        Some(total.ok()? as i128)
    };
    let rest = &text[word.len()..];
    let on_dial = || clock::twelve_hour_time(text).map(|(rest, seconds)| (rest, seconds.into()));
    if let Some(found) = seconds(word).map(|seconds| (rest, seconds)).or_else(on_dial) {
        return Some(found);
    }
    let rest = rest.strip_prefix(['-', '_', ' '])?;
    let (unit, rest) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len()));
    // A letter on its own more likely names an instance, and `2-second` is a rank.
    Some((rest, seconds(&format!("{word}{unit}")).filter(|_| unit.len() > 1 && unit != "second")?))
}

/// Skips `debug2` or `debug=2`. In `debug-2` and `debug2.zip` the number more likely counts.
fn debug_level(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("debug")?;
    let rest = rest.strip_prefix('=').unwrap_or(rest).strip_prefix(['0', '1', '2'])?;
    (!rest.starts_with(|c: char| c.is_ascii_digit()) && !ARCHIVE_ENDINGS.contains(&rest)).then_some(rest)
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
