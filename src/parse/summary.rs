//! Knows the summaries that other tools make of a dump, so that they can be refused by name.

use super::grammar;

const PANICPARSE: &str = "panicparse";
const PPROF: &str = "go tool pprof";

/// Words that only one tool prints.
pub const MARKS: [(&str, &str); 7] = [
    (" [Created by ", PANICPARSE),
    ("<title>PanicParse", PANICPARSE),
    ("Type: goroutine", PPROF),
    ("Showing nodes accounting for ", PPROF),
    (" flat% ", PPROF),
    ("-----------+-----------", PPROF),
    ("ROUTINE ========", PPROF),
];

/// Knows panicparse by its columns, where no goroutine has a creator to give it away.
pub fn tool_of(head: &[u8]) -> Option<&'static str> {
    let text = String::from_utf8_lossy(head);
    let mut pairs = text.lines().zip(text.lines().skip(1));
    pairs.any(|(first, second)| is_bucket_header(first) && is_frame_row(second)).then_some(PANICPARSE)
}

/// `1: chan receive [44 minutes]`
fn is_bucket_header(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(count, _)| count.trim().parse::<u32>().is_ok())
}

/// `    main     main.go:36      main()`
fn is_frame_row(line: &str) -> bool {
    let is_location = |word: &str| matches!(grammar::location(word.as_bytes()), Ok(([], _)));
    line.trim_end().ends_with(')') && line.split_whitespace().nth(1).is_some_and(is_location)
}
