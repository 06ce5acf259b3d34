//! Frames that someone has edited, which only their place below a header shows to be frames.

use super::{
    LONGEST_PART, Piece, are_arguments, arguments, function_name, is_function_name, is_name_byte, location, split_call,
};

/// `indexbytebody()`, or `main.login(REDACTED)`. Only a line by itself shows that these are frames.
pub fn lone_call(line: &[u8]) -> Option<Piece<'_>> {
    let (function, arguments) = split_call(line)?;
    let is_assembly = !function.is_empty() && function.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_edited = || !are_arguments(arguments) && matches!(function_name(function), Ok(([], _)));
    (is_assembly || is_edited()).then_some(Piece::Call { function, arguments })
}

/// A frame that was shortened by hand. Any remark may follow it.
///
/// ```text
/// loom.(*Frame).weave   frame.go:97
/// -> loom.(*Frame).Set(pattern) (frame.go:61) // holds the lock
/// frame.go:97 loom.(*Frame).weave
/// ```
pub fn shortened_frame(line: &[u8]) -> Option<Piece<'_>> {
    fn unmarked(word: &[u8]) -> &[u8] {
        let start = word.iter().position(|&byte| byte.is_ascii_alphabetic() || b"/._".contains(&byte));
        &word[start.unwrap_or(word.len())..]
    }
    let located = |word| location(word).ok().map(|(_, found)| found).filter(|found| found.file.ends_with(b".go"));
    let is_escaped = line.contains(&b'\\') || line.contains(&b'{');
    let mut words = line.split(u8::is_ascii_whitespace).map(unmarked).filter(|word| !word.is_empty());
    let first = words.next().filter(|_| line.len() < LONGEST_PART && !is_escaped)?;
    let (word, location) = match located(first) {
        Some(found) if found.text == first => (words.next()?, Some(found)),
        _ => (first, words.find_map(located)),
    };
    let opens_list = |at: usize| word[at] == b'(' && !word[..at].ends_with(b".");
    let name_end = (0..word.len()).find(|&at| opens_list(at) || !is_name_byte(word[at]));
    let (function, after) = word.split_at(name_end.unwrap_or(word.len()));
    let local = function.rsplit(|&byte| byte == b'/').next()?;
    let is_qualified =
        local.windows(2).any(|pair| pair[0] == b'.' && (pair[1].is_ascii_alphabetic() || pair[1] == b'('));
    let is_name = is_qualified && function.first()?.is_ascii_alphabetic() && !function.ends_with(b".go");
    let rest = &line[function.as_ptr_range().end.addr() - line.as_ptr().addr()..];
    let is_unedited = arguments(rest).is_ok() || rest.starts_with(b" in goroutine ");
    let ends_well = matches!(after, [] | [b'(' | b'`' | b',', ..]) && !is_unedited;
    (is_name && is_function_name(function) && ends_well).then_some(Piece::Shortened { function, location })
}
