//! Shows of a crash message only what Go itself says. A program's own words can hold anything, and can
//! start as Go's do, so the text shown is copied from a list of Go's messages and not from the dump.

use super::{InputNames, Redactor};
use crate::model::Snapshot;
use crate::words::{Vocabulary, printable};

const GO_MESSAGES: &str = include_str!("go_messages.txt");
const LEFT_OUT: &str = "…";
const MESSAGE_CHARS: usize = 300;
/// A longer index may well be an account or a card number that was used as one.
const NUMBER_DIGITS: usize = 5;
static TYPE_WORDS: Vocabulary = Vocabulary::new(
    "any bool byte chan complex64 complex128 error float32 float64 func int int8 int16 int32 int64 interface map nil \
    rune string struct uint uint8 uint16 uint32 uint64 uintptr channel function pointer slice unsafe",
);

/// The line of evidence for the message with which `crash` opens.
pub fn evidence(message: &str, crash: &Snapshot, inputs: &InputNames, redactor: Redactor) -> String {
    if !redactor.is_on {
        return format!("The message: {}", shortened(&printable(message)));
    }
    let name = inputs.name(&crash.source);
    let place = if crash.line == 0 { format!("in {name}") } else { format!("at line {} of {name}", crash.line) };
    match go_words(message, crash) {
        Some(words) if words == message => format!("The message: {}", shortened(&words)),
        Some(words) => format!(
            "The message: {} (the rest could be private; it is {place}, and --unredacted shows it)",
            shortened(&words)
        ),
        None => format!("The message could be private and is left out. It is {place}; --unredacted shows it."),
    }
}

fn go_words(message: &str, crash: &Snapshot) -> Option<String> {
    let opening = ["panic: ", "fatal error: "].into_iter().find(|opening| message.starts_with(opening)).unwrap_or("");
    let closing =
        [" [recovered]", " [recovered, repanicked]"].into_iter().find(|end| message.ends_with(end)).unwrap_or("");
    let text = message.strip_prefix(opening)?.strip_suffix(closing)?;
    let mut templates = GO_MESSAGES.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let words = templates.find_map(|template| fill(template, text, crash))?;
    Some([opening, &words, closing].concat())
}

/// If `text` starts as `template` does: the template, with each `{}` filled from `text` where the value is harmless.
fn fill(template: &str, text: &str, crash: &Snapshot) -> Option<String> {
    let mut fixed_parts = template.split("{}");
    let mut words = fixed_parts.next()?.to_owned();
    let mut rest = text.strip_prefix(&words)?;
    for fixed in fixed_parts {
        let (value, after) = if fixed.is_empty() { (rest, "") } else { rest.split_once(fixed)? };
        let is_harmless = is_index(value) || is_duration(value) || is_type(value) || is_function(value, crash);
        words += &printable(if is_harmless { value } else { LEFT_OUT });
        words += fixed;
        rest = after;
    }
    match rest.chars().next() {
        None => Some(words),
        Some(next) if next.is_alphanumeric() => None,
        Some(_) => Some(format!("{words} {LEFT_OUT}")),
    }
}

/// `5`, `-1` or `:7:3`
fn is_index(value: &str) -> bool {
    let is_small = |number: &str| number.len() <= NUMBER_DIGITS && number.bytes().all(|byte| byte.is_ascii_digit());
    value.splitn(3, ':').all(|number| is_small(number.strip_prefix('-').unwrap_or(number)))
}

/// `10m0s`
fn is_duration(value: &str) -> bool {
    value.ends_with('s') && value.parse::<jiff::SignedDuration>().is_ok()
}

/// `map[string]*shop.Cart`. An unexported type outside package main is refused, since `db.internal` could be a host.
fn is_type(value: &str) -> bool {
    let is_identifier = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_name = |word: &str| match word.split_once('.') {
        Some((package, name)) => {
            package.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
                && is_identifier(name)
                && (package == "main" || name.starts_with(|first: char| first.is_ascii_uppercase()))
        }
        None => word.is_empty() || TYPE_WORDS.contains(word),
    };
    value.split(['*', '[', ']', '{', '}', '(', ')', ' ']).all(is_name)
}

/// The report shows the names of the dump's functions in any case.
fn is_function(value: &str, crash: &Snapshot) -> bool {
    let stacks = crash.groups.iter().map(|group| &group.stack);
    let mut symbols = stacks.flat_map(|stack| stack.frames.iter().chain(&stack.creator)).map(|frame| frame.symbol());
    symbols.any(|symbol| symbol.short == value || symbol.name == value)
}

fn shortened(message: &str) -> String {
    match message.char_indices().nth(MESSAGE_CHARS) {
        Some((end, _)) => format!("{}{LEFT_OUT}", &message[..end]),
        None => message.to_owned(),
    }
}
