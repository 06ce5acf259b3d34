//! What the words in a dump's path say.

use crate::words::Vocabulary;

/// Words that tell a dump's form, and so neither its instance nor its moment.
pub static FORM_WORDS: Vocabulary = Vocabulary::new(
    "goroutine goroutines goroutineleak stack stacks stacktrace stacktraces traceback dump dumps \
    pprof prof profile profiles proto protobuf pb gz xz zst tgz tar zip txt text log out full with labels binary bin raw copy bak orig",
);
pub const ARCHIVE_ENDINGS: [&str; 6] = [".zip", ".tar.gz", ".tgz", ".tar.xz", ".tar.zst", ".tar"];
/// Words whose number counts machines or processes.
pub static INSTANCE_WORDS: Vocabulary = Vocabulary::new(
    "node nodes pod pods host hosts member members replica replicas instance instances peer peers shard pid port target",
);
/// Words that may be the name of the program as well as of one of its instances.
pub static PROGRAM_WORDS: Vocabulary = Vocabulary::new("n server servers worker agent broker master process vm");
/// Words whose number counts moments.
static MOMENT_WORDS: Vocabulary = Vocabulary::new(
    "t time run round sample snapshot snap capture step try take iteration iter attempt day date hour minute \
    bundle support debug diagnostics",
);
/// Words that say what a file is for, and so are no program's name.
static PURPOSE_WORDS: Vocabulary = Vocabulary::new(
    "leak leaks hang hung stuck deadlock crash test output file result report data thread threads routines \
    go gr grs bt dlv delve sigquit stderr stdout tmp temp part load idle",
);
/// Endings that say what a file is for, as in `threaddump`.
const PURPOSE_ENDINGS: [&str; 8] = ["dump", "dumps", "stacks", "trace", "goroutine", "goroutines", "prof", "profile"];
/// Words that put a dump before a plainly named dump, and words that put it after. Each list is in the order of time.
const EARLY_WORDS: [&str; 11] =
    ["baseline", "first", "initial", "begin", "start", "early", "old", "previous", "prev", "pre", "before"];
const LATE_WORDS: [&str; 17] = [
    "second", "during", "mid", "middle", "third", "fourth", "fifth", "post", "after", "later", "late", "new",
    "current", "latest", "end", "last", "final",
];

/// How far before or after a plain name a word puts a dump.
pub fn stage(word: &str) -> Option<i128> {
    let early = EARLY_WORDS.iter().rev().zip(1..).map(|(known, rank)| (known, -rank));
    early.chain(LATE_WORDS.iter().zip(1..)).find(|(known, _)| **known == word).map(|(_, rank)| rank)
}

/// Any word with no other meaning may name a program.
pub fn may_name_program(word: &str) -> bool {
    let is_known = says_moment(word) || PURPOSE_WORDS.contains(word) || stage(word).is_some();
    word.len() > 1 && !is_known && !PURPOSE_ENDINGS.iter().any(|ending| word.ends_with(ending))
}

/// Whether a number after the word counts moments, as in `round2` and `dump2`.
pub fn says_moment(word: &str) -> bool {
    MOMENT_WORDS.contains(word) || FORM_WORDS.contains(word)
}

/// The name of the folder that an archive would be unpacked into. Any other name stays as it is.
pub fn unpacked(name: &str) -> &str {
    ARCHIVE_ENDINGS.iter().fold(name, |name, ending| name.trim_end_matches(ending))
}
