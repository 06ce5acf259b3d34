//! One target while its dumps are taken: the steps that a series and a watch both use.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::Options;
use super::captured::Publish;
use super::error::{Failure, say};
use super::fetch::Fetcher;
use super::folder::{DumpFolder, Saved};
use super::judge::Judgement;
use crate::model::CaptureLog;

/// The least and the most time between retries, so that no `--interval` makes a busy loop or a single try.
const RETRY_PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(5));

/// What the sessions of all targets share.
pub struct SharedState<'a> {
    pub options: &'a Options,
    pub fetcher: Fetcher<'a>,
    pub publish: &'a Publish<'a>,
    pub progress: ProgressBar,
    /// Some target has a finding or an outage, which ends the watch of all.
    pub is_watch_over: AtomicBool,
}

/// The dumps and the log of one target.
pub struct Taken {
    pub folder: DumpFolder,
    /// The dumps to report on, oldest first.
    pub dumps: Vec<PathBuf>,
    pub log: CaptureLog,
    /// What ended the capture early.
    pub failure: Option<Failure>,
}

pub struct Session<'a> {
    pub shared: &'a SharedState<'a>,
    pub taken: &'a mut Taken,
    /// Takes and saves one dump.
    pub source: &'a mut dyn FnMut() -> Result<Saved, Failure>,
    /// The highest goroutine id in the last dump.
    pub newest_id: Option<u64>,
}

impl Session<'_> {
    /// Takes one dump, and counts it in the log.
    pub fn take(&mut self) -> Result<PathBuf, Failure> {
        let Saved { path, newest_id } = self.fetch()?;
        let Taken { folder, log, .. } = self.taken;
        log.taken = log.taken.saturating_add(1);
        // If the disk fills or gdiff is killed, this log keeps the folder from reading as a whole capture.
        // A failure to write the last log is reported.
        let ending = Some(Failure::Unfinished.as_ending());
        _ = folder.save_log(&CaptureLog { asked: log.asked.max(log.taken.saturating_add(1)), ending, ..log.clone() });
        self.shared.progress.inc(1);
        self.newest_id = newest_id;
        Ok(path)
    }

    /// A rate limit answers 429, and a server that sheds load 503. Both may pass at once, so gdiff asks again until
    /// `--timeout` has passed. A 503 before any dump more likely comes from a gateway with nothing behind it.
    fn fetch(&mut self) -> Result<Saved, Failure> {
        let (start, fetcher) = (Instant::now(), &self.shared.fetcher);
        let is_busy = |status: u16, taken: u32| status == 429 || (status == 503 && taken > 0);
        loop {
            match (self.source)() {
                Err(failure)
                    if let &Failure::Status(status) = failure.cause()
                        && is_busy(status, self.taken.log.taken)
                        && start.elapsed() < fetcher.timeout =>
                {
                    let (notes, note) =
                        (&mut self.taken.log.notes, format!("A request got {status}, so gdiff asked again"));
                    notes.extend((!notes.contains(&note)).then_some(note));
                    fetcher.interrupt.sleep(self.retry_pause())?;
                }
                outcome => return outcome,
            }
        }
    }

    pub fn retry_pause(&self) -> Duration {
        self.shared.options.interval().clamp(RETRY_PAUSES.0, RETRY_PAUSES.1)
    }

    pub fn judge(&self, dumps: &[PathBuf]) -> Result<Judgement, Failure> {
        self.shared.fetcher.judge.judge(dumps)
    }

    pub fn say(&self, news: &str) {
        self.shared.progress.suspend(|| say(&(self.taken.log.label() + news)));
    }
}
