//! What every target shares: the HTTP client, the judge, the limits, and Ctrl-C.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use jiff::Timestamp;
use url::Url;

use super::dump::Dump;
use super::error::Failure;
use super::http::Client;
use super::interrupt::Interrupt;
#[cfg(unix)]
use super::interrupt::Termination;
use super::judge::Judge;
use super::{Error, Options};
use crate::{limits, live};

pub struct Fetcher<'a> {
    pub judge: &'a dyn Judge,
    pub interrupt: Interrupt,
    client: Arc<Client>,
    pub timeout: Duration,
    /// The limit on an answer as it comes, which is held in memory.
    pub answer_bytes: u64,
}

impl<'a> Fetcher<'a> {
    pub fn new(options: &Options, judge: &'a dyn Judge, unpacked_bytes: u64) -> Result<Fetcher<'a>, Error> {
        let answer_bytes = unpacked_bytes.min(limits::HELD_BYTES as u64);
        let client = Arc::new(Client::new(options, answer_bytes)?);
        let interrupt = Interrupt::catch();
        #[cfg(unix)]
        let interrupt = match (options.watch, options.exec.is_empty()) {
            (true, _) => interrupt.with_termination(Termination::Reports),
            (false, false) => interrupt.with_termination(Termination::IsPutOff),
            (false, true) => interrupt,
        };
        Ok(Fetcher { interrupt, client, timeout: options.timeout, answer_bytes, judge })
    }

    pub fn get(&self, url: Url) -> Result<Dump, Failure> {
        let time = Timestamp::now();
        let (sender, answer) = mpsc::channel();
        let client = self.client.clone();
        // A blocked request cannot be called off, so Ctrl-C leaves it behind on a thread of its own.
        std::thread::spawn(move || drop(sender.send(client.get(&url))));
        // The client keeps the time limit itself, and can say more about where it ran out.
        let outcome = self.interrupt.poll(2 * self.timeout, || answer.try_recv().ok())?;
        self.check(outcome.unwrap_or(Err(Failure::Stalled(self.timeout)))?, time)
    }

    pub fn read(&self, process: &mut live::Target) -> Result<Dump, Failure> {
        let (time, mut bytes) = (Timestamp::now(), Vec::new());
        process.dump(&mut bytes)?;
        self.check(bytes, time)
    }

    pub fn check(&self, bytes: Vec<u8>, time: Timestamp) -> Result<Dump, Failure> {
        Ok(Dump { contents: self.judge.check(&bytes)?, bytes, time })
    }
}
