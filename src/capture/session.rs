//! One target while its dumps are taken: the steps that a series and a watch both use.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use indicatif::ProgressBar;

use super::Options;
use super::captured::Publish;
use super::error::{Failure, say};
use super::fetch::Fetcher;
use super::folder::{DumpFolder, Saved};
use super::judge::Judgement;
use crate::model::CaptureLog;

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
    /// The dumps of a watch show a finding that it has not recorded.
    pub has_news: bool,
}

impl Taken {
    pub fn new(folder: DumpFolder, log: CaptureLog) -> Taken {
        Taken { folder, dumps: Vec::new(), log, failure: None, has_news: false }
    }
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
    ///
    /// Any other server error gets one more try, too soon for a crash and a restart to go unseen. A watch has its own
    /// way to wait.
    fn fetch(&mut self) -> Result<Saved, Failure> {
        let (start, SharedState { options, fetcher, .. }) = (Instant::now(), self.shared);
        let mut has_spare_try = !options.watch;
        loop {
            let outcome = (self.source)();
            let Err(&Failure::Status(status)) = outcome.as_ref().map_err(Failure::cause) else { return outcome };
            let is_busy = status == 429 || (status == 503 && self.taken.log.taken > 0);
            let pause = match status {
                _ if is_busy && start.elapsed() < fetcher.timeout => options.retry_pause(),
                500.. if std::mem::take(&mut has_spare_try) => Options::SHORTEST_RETRY_PAUSE,
                _ => return outcome,
            };
            let (notes, note) = (&mut self.taken.log.notes, format!("A request got {status}, so gdiff asked again"));
            notes.extend((!notes.contains(&note)).then_some(note));
            fetcher.interrupt.sleep(pause)?;
        }
    }

    pub fn judge(&self, dumps: &[PathBuf]) -> Result<Judgement, Failure> {
        self.shared.fetcher.judge.judge(dumps)
    }

    pub fn say(&self, news: &str) {
        self.shared.progress.suspend(|| say(&(self.taken.log.label() + news)));
    }
}
