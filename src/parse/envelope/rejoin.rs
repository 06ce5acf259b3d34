//! Puts together a long line that a log collector split into several records.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::search::CRASHES;
use crate::limits::{self, Limit};

/// A tag stands near the start of its record, after at most a time and a pod's name.
const TAG_REACH: usize = 160;
/// `go test -json` splits at 1,024 bytes and Docker at 16,384.
const SHORTEST_CHUNK: usize = 1000;

static STREAM_TAG: LazyLock<Finder> = LazyLock::new(|| Finder::new(" std"));
static CHUNK_KEYS: LazyLock<[Finder; 2]> = LazyLock::new(|| [r#""log":""#, r#""Output":""#].map(Finder::new));

#[derive(Default)]
pub struct Rejoiner {
    held: Vec<u8>,
    /// The stream whose record is held, since the other one's may come in between.
    open_stream: Option<u8>,
    /// This log keeps each line's break, so a message without one is not a whole line.
    keeps_line_breaks: bool,
}

/// Where the message lies in a record, and whether the line goes on in the next one.
struct Chunk {
    message: std::ops::Range<usize>,
    stream: u8,
    continues: bool,
}

impl Rejoiner {
    /// Returns the whole line, or nothing while more of it is to come.
    pub fn push<'a>(&'a mut self, record: &'a [u8]) -> Result<Option<&'a [u8]>, Limit> {
        let Some(chunk) =
            self.folded_chunk(record).or_else(|| self.json_chunk(record)).or_else(|| tagged_chunk(record))
        else {
            return Ok(Some(record));
        };
        let start = match self.open_stream {
            Some(stream) if stream == chunk.stream => chunk.message.start,
            None if chunk.continues => {
                self.held.clear();
                0
            }
            _ => return Ok(Some(record)),
        };
        Limit::LineBytes.check(self.held.len() + record.len() > limits::HELD_BYTES)?;
        self.held.extend_from_slice(&record[start..chunk.message.end]);
        self.open_stream = chunk.continues.then_some(chunk.stream);
        Ok((!chunk.continues).then_some(&self.held))
    }

    pub fn is_joining(&self) -> bool {
        self.open_stream.is_some()
    }

    /// A long quoted string, as YAML folds it: a backslash ends each row, and the next is indented.
    fn folded_chunk(&self, record: &[u8]) -> Option<Chunk> {
        let is_open = self.open_stream == Some(b'y');
        let continues = is_escaped(record, record.len()) && (is_open || starts_folded_string(record));
        let end = record.len() - usize::from(continues);
        let start = (record.len() - record.trim_ascii_start().len()).min(end);
        (is_open || continues).then_some(Chunk { message: start..end, stream: b'y', continues })
    }

    /// `{"log":"the first 16 KiB of a li","stream":"stderr"}`
    fn json_chunk(&mut self, record: &[u8]) -> Option<Chunk> {
        if !record.ends_with(b"}") {
            return None;
        }
        let start = CHUNK_KEYS.iter().find_map(|key| Some(key.find(record)? + key.needle().len()))?;
        let end = memchr::memchr_iter(b'"', &record[start..])
            .map(|quote| start + quote)
            .find(|&quote| !is_escaped(record, quote))?;
        let has_break = record[start..end].ends_with(br"\n");
        self.keeps_line_breaks |= has_break;
        // Before any break has been seen, only a long message that stops in mid-record is a chunk.
        let looks_cut = end - start >= SHORTEST_CHUNK && record[end - 1] != b'}';
        let continues = !has_break && (self.keeps_line_breaks || looks_cut);
        Some(Chunk { message: start..end, stream: b'j', continues })
    }
}

/// Whether a record has the shape of one that says by itself where its line goes on.
pub fn may_be_chunk(record: &[u8]) -> bool {
    matches!(record, [.., b'}' | b'\\']) || tagged_chunk(record).is_some()
}

/// Docker's API puts eight bytes before each line: its stream, three zeros and its length. The last may be a letter.
pub fn without_stream_header(record: &[u8]) -> &[u8] {
    if let [1 | 2, 0, 0, 0, _, _, _, _, line @ ..] = record { line } else { record }
}

/// A crash message outside quotes may end in a Windows folder, such as `C:\new\`.
fn starts_folded_string(record: &[u8]) -> bool {
    let has = |part: &str| memchr::memmem::find(record, part.as_bytes()).is_some();
    let is_crash = || CRASHES.into_iter().any(has);
    (has(r"\n") && (has("\"") || !is_crash())) || (has(r"\t") && has("\"") && !is_crash())
}

fn is_escaped(record: &[u8], at: usize) -> bool {
    record[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

/// `2026-11-03T10:15:07Z stderr P the first 16 KiB of a li`, as the Container Runtime Interface has it.
fn tagged_chunk(record: &[u8]) -> Option<Chunk> {
    let tag = STREAM_TAG.find(&record[..record.len().min(TAG_REACH)])? + STREAM_TAG.needle().len();
    let (stream, flag) = match record[tag..] {
        [b'o', b'u', b't', b' ', flag, ..] => (b'o', flag),
        [b'e', b'r', b'r', b' ', flag, ..] => (b'e', flag),
        _ => return None,
    };
    let after_flag = tag + "out P".len();
    let is_tag = matches!(flag, b'P' | b'F') && record.get(after_flag).is_none_or(|&byte| byte == b' ');
    is_tag.then(|| Chunk { message: record.len().min(after_flag + 1)..record.len(), stream, continues: flag == b'P' })
}
