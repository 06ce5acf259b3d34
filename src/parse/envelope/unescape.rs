//! Undoes the ways in which logs and markup write line breaks, tabs and punctuation.
//!
//! A dump's own lines hold none of these sequences outside labels, so they can be undone wherever
//! they stand, with no need to know which quoting is in force or how many times it was applied.

use crate::limits::Limit;
use crate::parse::grammar::LONGEST_PART;

/// A record that holds a whole dump is longer than this.
const BARRED_LENGTH: usize = 400;
const ESCAPE: u8 = 0x1b;

const SPELLINGS: [(&str, u8); 26] = [
    ("#011", b'\t'),
    ("#012", b'\n'),
    ("#015", b'\n'),
    ("#033", ESCAPE),
    ("^I", b'\t'),
    ("^J", b'\n'),
    ("^M", b'\n'),
    ("^[", ESCAPE),
    ("%09", b'\t'),
    ("%0A", b'\n'),
    ("%0D", b'\n'),
    ("<br>", b'\n'),
    ("<br/>", b'\n'),
    ("<br />", b'\n'),
    ("<em>", b'*'),
    ("</em>", b'*'),
    ("&lt;", b'<'),
    ("&gt;", b'>'),
    ("&amp;", b'&'),
    ("&quot;", b'"'),
    ("&nbsp;", b' '),
    ("\u{a0}", b' '),
    ("\u{21b5}", b'\n'),
    ("\u{23ce}", b'\n'),
    ("\u{2028}", b'\n'),
    ("\r", b'\n'),
];

/// Calls `line` with each line that `text` stands for.
pub fn for_each_line(
    mut text: &[u8],
    scratch: &mut Vec<u8>,
    mut line: impl FnMut(&[u8]) -> Result<(), Limit>,
) -> Result<(), Limit> {
    scratch.clear();
    let escape = if is_barred(text) { b'|' } else { b'\\' };
    while let Some(start) = find_lead_byte(text, escape) {
        let before = &text[..start];
        if let Some((name, rest)) = bracketed_name(before, &text[start..]) {
            scratch.extend(before.iter().chain(name.iter().filter(|&&byte| byte != b'\\')));
            text = rest;
            continue;
        }
        let (byte, length) = decode(&text[start..], escape).unwrap_or((text[start], 1));
        text = &text[start + length..];
        match byte {
            b'\n' if scratch.is_empty() => line(before)?,
            b'\n' => {
                scratch.extend_from_slice(before);
                line(scratch)?;
                scratch.clear();
            }
            ESCAPE => {
                scratch.extend_from_slice(before);
                text = &text[colour_code_length(text)..];
            }
            _ => {
                scratch.extend_from_slice(before);
                scratch.push(byte);
            }
        }
    }
    if scratch.is_empty() {
        return line(text);
    }
    scratch.extend_from_slice(text);
    line(scratch)
}

/// Takes a part of a name out of its angle brackets: a chat's `<http://a.io/b|a.io/b>`, or the `<org>` that someone
/// typed in place of a secret. Also returns what follows.
fn bracketed_name<'a>(before: &[u8], text: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let inside = text.strip_prefix(b"<")?;
    let end = inside.iter().take(LONGEST_PART).position(|byte| b"<> ".contains(byte))?;
    let (name, rest) = (&inside[..end], inside[end..].strip_prefix(b">")?);
    if let Some(bar) = memchr::memchr(b'|', name).filter(|_| name.starts_with(b"http")) {
        return Some((&name[bar + 1..], rest));
    }
    // A tag such as `<td>` or `<code>` may stand before a path too.
    let may_be_tag = name.starts_with(b"/") || (name.len() <= "code".len() && !before.ends_with(b"/"));
    (matches!(rest, [b'/' | b'.' | b')', ..]) && !may_be_tag && decode(text, b'\\').is_none()).then_some((name, rest))
}

/// A bar is common in prefixes, so it counts as an escape only where it escapes a header's bracket.
pub fn is_barred(text: &[u8]) -> bool {
    text.len() > BARRED_LENGTH && memchr::memmem::find(text, b"|]:|n").is_some()
}

fn find_lead_byte(text: &[u8], escape: u8) -> Option<usize> {
    // Written without branches, so that the compiler checks a whole chunk in a few vector steps.
    let is_lead = |byte: u8| {
        (byte.wrapping_sub(b'#') < 4)
            | (byte == escape)
            | (byte == b'^')
            | (byte == b'<')
            | (byte == b'\r')
            | (byte == ESCAPE)
            | (byte >= 0xc2)
    };
    let has_lead = |chunk: &[u8; 16]| chunk.iter().fold(false, |any, &byte| any | is_lead(byte));
    let (chunks, _) = text.as_chunks();
    let clear = match chunks.iter().position(has_lead) {
        Some(chunk) => chunk * 16,
        None if text.last_chunk().is_some_and(|last| !has_lead(last)) => return None,
        None => chunks.len() * 16,
    };
    text[clear..].iter().position(|&byte| is_lead(byte)).map(|at| clear + at)
}

/// The byte that the sequence at the start of `text` stands for, and the sequence's length.
fn decode(text: &[u8], escape: u8) -> Option<(u8, usize)> {
    match text {
        [first, ..] if *first == escape => Some(backslashed(text)),
        [b'&', b'#', b'x' | b'X', digits @ ..] => {
            character_reference(digits, 16).map(|(byte, length)| (byte, length + 3))
        }
        [b'&', b'#', digits @ ..] => character_reference(digits, 10).map(|(byte, length)| (byte, length + 2)),
        _ => SPELLINGS
            .iter()
            .find(|(spelling, _)| spelling.as_bytes()[0] == text[0] && text.starts_with(spelling.as_bytes()))
            .map(|&(spelling, byte)| (byte, spelling.len())),
    }
}

/// Each layer of quoting doubles the backslashes, so a run of any length counts as one.
fn backslashed(text: &[u8]) -> (u8, usize) {
    let run = text.iter().take_while(|&&byte| byte == text[0]).count();
    let coded = |digits: Option<&[u8]>, radix, length| Some((ascii_code(digits?, radix)?, length));
    let decoded = match &text[run..] {
        [b'n' | b'r', ..] => Some((b'\n', 1)),
        [b't', ..] => Some((b'\t', 1)),
        [b'u', rest @ ..] => coded(rest.get(..4), 16, 5),
        [b'x', rest @ ..] => coded(rest.get(..2), 16, 3),
        rest @ [b'0', ..] => coded(rest.get(..3), 8, 3),
        // Markup has since been put around what the backslash escaped.
        [b'&', ..] => decode(&text[run..], text[0]),
        [byte, ..] if byte.is_ascii_punctuation() || *byte == b' ' => Some((*byte, 1)),
        _ => None,
    };
    decoded.map_or((text[0], run), |(byte, length)| (byte, run + length))
}

fn character_reference(text: &[u8], radix: u32) -> Option<(u8, usize)> {
    let end = text.iter().take(5).position(|&byte| byte == b';')?;
    Some((ascii_code(&text[..end], radix)?, end + 1))
}

fn ascii_code(digits: &[u8], radix: u32) -> Option<u8> {
    let byte = u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok().filter(u8::is_ascii)?;
    Some(if byte == b'\r' { b'\n' } else { byte })
}

/// The length of `[36;1m` after an escape byte.
fn colour_code_length(text: &[u8]) -> usize {
    let [b'[', rest @ ..] = text else { return 0 };
    rest.iter().take(32).position(u8::is_ascii_alphabetic).map_or(0, |end| end + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<String> {
        let mut lines = Vec::new();
        for_each_line(text.as_bytes(), &mut Vec::new(), |line| {
            lines.push(String::from_utf8_lossy(line).into_owned());
            Ok(())
        })
        .unwrap();
        lines
    }

    #[test]
    fn every_spelling_of_a_break_and_a_tab_is_undone() {
        for text in [r"a\n\tb", r"a\\\\n\\\\tb", r"a\u000a\x09b", "a#012#011b", "a&#xA;&#9;b", "a%0A%09b", "a<br>\tb"] {
            assert_eq!(lines(text), ["a", "\tb"], "{text}");
        }
    }

    #[test]
    fn markup_around_an_escape_is_undone_too() {
        assert_eq!(lines(r"\&quot;a"), ["\"a"]);
    }

    #[test]
    fn colour_codes_vanish_even_when_escaped() {
        assert_eq!(lines("\x1b[36;1mweb |\\u001b[0m main.f()"), ["web | main.f()"]);
    }

    #[test]
    fn what_only_looks_like_an_escape_is_kept() {
        assert_eq!(lines("a/codec%2ev2.é#1 & <x>"), ["a/codec%2ev2.é#1 & <x>"]);
    }
}
