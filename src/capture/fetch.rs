//! What every way of fetching a dump shares: the limits, Ctrl-C, and the check that the bytes hold a dump.

use std::time::Duration;

use jiff::Timestamp;

use super::Options;
use super::error::Failure;
use super::interrupt::Interrupt;
use super::judge::{DumpSummary, Judge};
use crate::limits;

pub struct FetchedDump {
    pub bytes: Vec<u8>,
    /// When the request was sent. Go takes the dump at once, and the download may take much longer.
    pub time: Timestamp,
    pub contents: DumpSummary,
}

pub struct Fetcher<'a> {
    pub judge: &'a dyn Judge,
    pub interrupt: Interrupt,
    pub timeout: Duration,
    /// The limit on a response before it is unpacked. The whole response is held in memory.
    pub answer_bytes: u64,
}

impl<'a> Fetcher<'a> {
    pub fn new(options: &Options, judge: &'a dyn Judge, unpacked_bytes: u64) -> Fetcher<'a> {
        let answer_bytes = unpacked_bytes.min(limits::HELD_BYTES as u64);
        Fetcher { judge, interrupt: Interrupt::catch(options), timeout: options.timeout(), answer_bytes }
    }

    pub fn check(&self, bytes: Vec<u8>, time: Timestamp) -> Result<FetchedDump, Failure> {
        Ok(FetchedDump { contents: self.judge.check(&bytes)?, bytes, time })
    }
}
