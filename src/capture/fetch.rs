//! What every way of fetching a dump shares: the limits, Ctrl-C, and the check that the bytes hold a dump.

use std::time::Duration;

use jiff::Timestamp;

use super::Options;
use super::error::Failure;
use super::interrupt::Interrupt;
use super::judge::{DumpSummary, Judge};
use crate::limits;

/// What a login page or a denial says. Any other answer in place of a dump may be a gateway's, with the program down.
const LOGIN_WORDS: [&str; 6] = ["sign in", "log in", "login", "password", "unauthorized", "forbidden"];
/// A login page has its form within this many bytes, even after inline styles.
const PAGE_BYTES: usize = 1 << 20;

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
        match self.judge.check(&bytes) {
            Err(Failure::NoDump(_)) if asks_for_login(&bytes) => Err(Failure::Login),
            contents => Ok(FetchedDump { contents: contents?, bytes, time }),
        }
    }
}

fn asks_for_login(answer: &[u8]) -> bool {
    let text = String::from_utf8_lossy(&answer[..answer.len().min(PAGE_BYTES)]).to_lowercase();
    LOGIN_WORDS.iter().any(|words| text.contains(words))
}
