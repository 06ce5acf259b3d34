//! Cuts a Go file into its top-level declarations without parsing it, so that only those needed are parsed.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};

const KEYWORDS: [&str; 6] = ["package", "import", "func", "type", "var", "const"];

pub struct Section {
    pub keyword: &'static str,
    /// Empty unless it is the package clause, a function, a method or a lone type.
    pub name: Range<usize>,
    /// Without the comments that follow it.
    pub bytes: Range<usize>,
    pub line: u32,
}

/// `None` if a bracket, string or comment is left open.
pub fn sections(text: &str) -> Option<Vec<Section>> {
    let bytes = text.as_bytes();
    let mut sections: Vec<Section> = Vec::new();
    let (mut at, mut depth, mut code_end, mut may_start) = (0, 0usize, 0, true);
    while let Some(&byte) = bytes.get(at) {
        let rest = &bytes[at + 1..];
        match (byte, rest.first()) {
            (b'\n', _) => may_start = code_end == 0 || !b"=,(".contains(&bytes[code_end - 1]),
            (b' ' | b'\t' | b'\r', _) => {}
            (b'/', Some(b'/')) => at += memchr(b'\n', rest).unwrap_or(rest.len()),
            (b'/', Some(b'*')) => at += memmem::find(&rest[1..], b"*/")? + "*".len() + "*/".len(),
            _ => {
                if may_start && let Some(keyword) = keyword_at(&bytes[at..]).filter(|_| depth == 0) {
                    let (from, line) = sections.last().map_or((0, 1), |last| (last.bytes.start, last.line));
                    let line = line + memchr_iter(b'\n', &bytes[from..at]).count() as u32;
                    let name = name_after(keyword, bytes, at + keyword.len());
                    sections.push(Section { keyword, name, bytes: at..at, line });
                }
                match byte {
                    b'`' => at += memchr(b'`', rest)? + 1,
                    b'"' | b'\'' => at += quoted_length(byte, rest)?,
                    b'(' | b'[' | b'{' => depth += 1,
                    b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
                    _ => {}
                }
                (code_end, may_start) = (at + 1, byte == b';');
                sections.last_mut()?.bytes.end = code_end;
            }
        }
        at += 1;
    }
    (depth == 0 && sections.first()?.keyword == "package").then_some(sections)
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn keyword_at(bytes: &[u8]) -> Option<&'static str> {
    let word = bytes.split(|&byte| !is_word_byte(byte)).next()?;
    KEYWORDS.into_iter().find(|keyword| keyword.as_bytes() == word)
}

fn name_after(keyword: &str, bytes: &[u8], mut at: usize) -> Range<usize> {
    let skip = |at: usize, test: fn(u8) -> bool| at + bytes[at..].iter().take_while(|&&byte| test(byte)).count();
    at = skip(at, |byte| byte.is_ascii_whitespace());
    match keyword {
        "func" if bytes.get(at) == Some(&b'(') => {
            at = skip(skip(at, |byte| byte != b')'), |byte| byte == b')' || byte.is_ascii_whitespace());
        }
        "func" | "type" | "package" => {}
        _ => return at..at,
    }
    at..skip(at, is_word_byte)
}

/// Up to and with the closing quote.
fn quoted_length(quote: u8, rest: &[u8]) -> Option<usize> {
    let mut length = 0;
    while *rest.get(length)? != quote {
        length += if rest[length] == b'\\' { 2 } else { 1 };
    }
    Some(length + 1)
}
