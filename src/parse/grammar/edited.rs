//! Frames that someone has edited, which only their place below a header shows to be frames.

use super::{
    LONGEST_PART, Location, Piece, are_arguments, arguments, function_name, is_function_name, is_name_byte, location,
    split_call,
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
    let is_escaped = || ["\\", "{", "\u{a0}"].iter().any(|sign| memchr::memmem::find(line, sign.as_bytes()).is_some());
    let starts_with_time = line.iter().take_while(|byte| !byte.is_ascii_alphabetic()).any(|&byte| byte == b':');
    if line.len() > LONGEST_PART || starts_with_time || is_escaped() {
        return None;
    }
    let mut words = line.split(u8::is_ascii_whitespace).map(without_bullet).filter(|word| !word.is_empty());
    let first = words.next()?;
    let (word, location) = match go_location(first) {
        Some(found) if found.text == first => (words.next()?, Some(found)),
        _ => (first, words.find_map(go_location)),
    };
    let function = leading_name(word)?;
    // A line as the runtime or Ginkgo printed it goes to the search, which also finds any pieces after it.
    let rest = &line[function.as_ptr_range().end.addr() - line.as_ptr().addr()..];
    let is_unedited = arguments(rest).is_ok() || rest.starts_with(b" in goroutine ");
    (!is_unedited).then_some(Piece::Shortened { function, location })
}

/// Drops the arrow, quote, bracket or number before a name or a path.
fn without_bullet(word: &[u8]) -> &[u8] {
    let start = word.iter().position(|&byte| byte.is_ascii_alphabetic() || b"/_".contains(&byte));
    &word[start.unwrap_or(word.len())..]
}

fn go_location(word: &[u8]) -> Option<Location<'_>> {
    location(word).ok().map(|(_, found)| found).filter(|found| found.file.ends_with(b".go"))
}

/// The function in `pot.(*Kiln).heat(ctx,`, if the word starts with a name that has a package.
fn leading_name(word: &[u8]) -> Option<&[u8]> {
    let opens_list = |at: usize| word[at] == b'(' && !word[..at].ends_with(b".");
    let end = (0..word.len()).find(|&at| opens_list(at) || !is_name_byte(word[at]));
    let (name, after) = word.split_at(end.unwrap_or(word.len()));
    let follows_package = |pair: &[u8]| pair[0] == b'.' && (pair[1].is_ascii_alphabetic() || pair[1] == b'(');
    let has_package = name.rsplit(|&byte| byte == b'/').next()?.windows(2).any(follows_package);
    let is_name = has_package && name[0].is_ascii_alphabetic() && is_function_name(name) && !name.ends_with(b".go");
    (is_name && matches!(after, [] | [b'(' | b'`' | b',', ..])).then_some(name)
}
