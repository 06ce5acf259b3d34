//! Says what a file is when it holds no dump.

use memchr::memmem;

use super::grammar;

/// What a file without a dump seems to be. Each message completes "the file ...".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoDump {
    #[error("is empty")]
    Empty,
    #[error("is a {0} profile, not a goroutine profile")]
    OtherProfile(&'static str),
    #[error("is a delta profile, which holds differences and not goroutines; fetch it without ?seconds=")]
    DeltaProfile,
    #[error("is a protobuf profile that is damaged or cut short")]
    DamagedProfile,
    #[error("is pprof's index page; the dump is at goroutine?debug=2 below it")]
    PprofIndex,
    #[error("is a 404 page: the server has no pprof at that address")]
    NotFoundPage,
    #[error("is a login page or a denial")]
    LoginPage,
    #[error("is a web page, perhaps a proxy's error or a login form")]
    WebPage,
    #[error("holds only stack traces of single running goroutines, as debug.Stack() and recovered panics print")]
    LoneTraces,
    #[error(
        "is a summary by {0}, which leaves out what gdiff needs; give gdiff the dump or profile that it was made from"
    )]
    Summary(&'static str),
    #[error("holds a report of the race detector, which names both sides itself, and no dump")]
    RaceReport,
    #[error("is compressed with {0}, which gdiff does not read; unpack it first")]
    Compressed(&'static str),
    #[error(
        "is a binary file; if it is a profile, it may have been saved as text (PowerShell's > does that; use curl -o)"
    )]
    Binary,
    #[error("is text with no goroutine stacks in it")]
    Text,
    #[error("is a report by gdiff; give it the dumps that the report was made from")]
    OwnReport,
}

const COMPRESSIONS: [(&[u8], &str); 6] = [
    (b"BZh", "bzip2"),
    (b"7z\xbc\xaf", "7-Zip"),
    (b"\x04\x22\x4d\x18", "LZ4"),
    (b"Rar!\x1a", "RAR"),
    (b"\xff\x06\0\0sNaPpY", "Snappy"),
    (b"LZIP", "lzip"),
];

/// A server's error in plain text or JSON is a line or two.
const SHORT_ANSWER_BYTES: usize = 400;
const LOGIN_WORDS: [&str; 10] = [
    "sign in",
    "sign-in",
    "signin",
    "log in",
    "login",
    "password",
    "authenticat",
    "unauthorized",
    "forbidden",
    "denied",
];

impl NoDump {
    /// Guesses from the first bytes of a file.
    pub fn from_head(head: &[u8]) -> NoDump {
        if let Some((_, name)) = COMPRESSIONS.iter().find(|(magic, _)| head.starts_with(magic)) {
            return NoDump::Compressed(name);
        }
        let text = encoding_rs::UTF_8.decode(head).0.to_lowercase();
        let has = |part: &str| memmem::find(text.as_bytes(), part.as_bytes()).is_some();
        let is_page = has("<html") || has("<!doctype html");
        let is_answer = is_page || text.trim().len() < SHORT_ANSWER_BYTES;
        match text.trim() {
            "" => NoDump::Empty,
            _ if text.bytes().any(|byte| byte < b'\t') => NoDump::Binary,
            text if is_own_report(text) => NoDump::OwnReport,
            _ if is_page && has("<title>/debug/pprof/") => NoDump::PprofIndex,
            _ if is_answer && LOGIN_WORDS.into_iter().any(has) && !has("not found") => NoDump::LoginPage,
            _ if is_answer && has("404") => NoDump::NotFoundPage,
            _ if is_page => NoDump::WebPage,
            _ => NoDump::Text,
        }
    }
}

/// The terminal and Markdown forms start with a headline, such as `1 hang in 3 dumps · 37 goroutines in 10 stacks`.
fn is_own_report(text: &str) -> bool {
    let words: Vec<&str> = text.split("\n\n").next().unwrap_or_default().split_whitespace().collect();
    let counts = |noun: &str, lead: &str| {
        let is_number = |word: &str| word.replace(',', "").parse::<u64>().is_ok();
        words.windows(3).any(|run| run[0] == lead && is_number(run[1]) && run[2].starts_with(noun))
    };
    let has_headline = counts("dump", "in") && (counts("stack", "in") || counts("process", "of"));
    has_headline
        || text.contains("<title>gdiff: ")
        || (text.starts_with("{\"schema\":") && text.contains("\"verdict\":"))
}

const PANICPARSE: &str = "panicparse";
const PPROF: &str = "go tool pprof";

/// Words that only one tool prints in its summary of a dump.
pub const SUMMARY_WORDS: [(&str, &str); 7] = [
    (" [Created by ", PANICPARSE),
    ("<title>PanicParse", PANICPARSE),
    ("Type: goroutine", PPROF),
    ("Showing nodes accounting for ", PPROF),
    (" flat% ", PPROF),
    ("-----------+-----------", PPROF),
    ("ROUTINE ========", PPROF),
];

/// Knows panicparse by its columns, where no goroutine has a creator to give it away.
pub fn summary_tool(head: &[u8]) -> Option<&'static str> {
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
