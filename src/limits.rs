//! The sizes past which gdiff refuses an input. Each is far above real use.

use std::io;

/// The default for `--max-size`.
pub const INPUT_BYTES: u64 = 4 << 30;
/// The most that is held in memory in one piece: a line, a profile, or the zips inside an archive.
pub const HELD_BYTES: usize = 256 << 20;
pub const SYMBOL_BYTES: usize = 32 << 20;
/// Samples share their strings, so a small profile could spell out gigabytes of labels.
pub const LABEL_BYTES: usize = 512 << 20;
pub const ARCHIVE_DEPTH: usize = 4;
pub const MEMBERS: usize = 100_000;
pub const DUMPS_PER_FILE: usize = 100_000;
pub const RECORDS_PER_FILE: usize = 10_000_000;
pub const FRAMES_PER_STACK: usize = 4096;
pub const DISTINCT_BYTES: usize = 384 << 20;
/// JSON has a count for every stack in every dump, at two bytes or more each.
pub const JSON_COUNTS: usize = 50_000_000;
/// This limit is Go's own: `runtime/pprof` stops a debug=2 dump here, with no mark.
pub const DEBUG2_BYTES: usize = 64 << 20;

/// A limit that an input went past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("it unpacks to more than {0} bytes; raise --max-size if that is intended")]
    InputBytes(u64),
    #[error("it has a line longer than the limit of {} MiB", HELD_BYTES >> 20)]
    LineBytes,
    #[error("the profile unpacks to more than the limit of {} MiB", HELD_BYTES >> 20)]
    ProfileBytes,
    #[error("the profile's symbol tables pass the limit of {} MiB", SYMBOL_BYTES >> 20)]
    SymbolBytes,
    #[error("the labels of the profile's samples pass the limit of {} MiB", LABEL_BYTES >> 20)]
    LabelBytes,
    #[error("a zip inside it passes the limit of {} MiB; unpack it and name the zip itself", HELD_BYTES >> 20)]
    InnerZipBytes,
    #[error("its archives are nested deeper than the limit of {ARCHIVE_DEPTH}; unpack the outer ones")]
    ArchiveDepth,
    #[error("it holds more than the limit of {MEMBERS} files; name the dumps themselves")]
    Members,
    #[error("it holds more than the limit of {DUMPS_PER_FILE} dumps")]
    Dumps,
    #[error("it holds more than the limit of {RECORDS_PER_FILE} goroutine records")]
    Records,
    #[error("it has a stack deeper than the limit of {FRAMES_PER_STACK} frames")]
    Frames,
    #[error("its distinct stacks pass the limit of {} MiB", DISTINCT_BYTES >> 20)]
    Distinct,
}

impl Limit {
    /// Limits travel inside `io::Error`, so that they pass through decoders unchanged.
    pub fn within(error: &io::Error) -> Option<Limit> {
        error.get_ref()?.downcast_ref().copied()
    }

    pub fn check(self, exceeded: bool) -> Result<(), Limit> {
        if exceeded { Err(self) } else { Ok(()) }
    }
}

impl From<Limit> for io::Error {
    fn from(limit: Limit) -> io::Error {
        io::Error::other(limit)
    }
}
