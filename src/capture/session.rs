//! One target while its dumps are taken: the steps that every way of taking them uses.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::ProgressBar;

use super::Options;
use super::dump::Dump;
use super::error::Failure;
use super::fetch::Fetcher;
use super::folder::Folder;
use crate::model::{CaptureLog, EarlyEnd};

/// Each pause is longer by up to this share, so that dumps do not fall in step with the program's timers.
const JITTER: f64 = 0.1;

#[derive(Default)]
pub struct Series {
    /// Those that are on disk, oldest first.
    pub dumps: Vec<PathBuf>,
    pub taken: u32,
    /// More than were taken, if a failure came between.
    pub asked: u32,
    pub restarts: u32,
    pub leak_profile: Option<PathBuf>,
    pub notes: Vec<String>,
    /// What ended the series early.
    pub failure: Option<Failure>,
}

impl Series {
    pub fn log(&self, target: Option<usize>) -> CaptureLog {
        let ending = |failure: &Failure| EarlyEnd { cause: failure.end_cause(), message: failure.to_string() };
        CaptureLog {
            gdiff_capture: CaptureLog::VERSION,
            target,
            asked: self.asked,
            taken: self.taken,
            restarts: self.restarts,
            notes: self.notes.clone(),
            ending: self.failure.as_ref().map(ending),
        }
    }
}

pub struct Session<'a> {
    pub options: &'a Options,
    pub fetcher: &'a Fetcher<'a>,
    pub progress: &'a ProgressBar,
    pub folder: &'a Folder,
    /// Counted from one, when there are several targets.
    pub number: Option<usize>,
    pub source: &'a mut dyn FnMut() -> Result<Dump, Failure>,
    pub series: Series,
    /// That of the last dump.
    pub newest_id: Option<u64>,
}

impl Session<'_> {
    /// Takes and saves one dump.
    pub fn take(&mut self) -> Result<PathBuf, Failure> {
        let dump = (self.source)()?;
        let path = self.folder.save(&dump)?;
        self.series.taken = self.series.taken.saturating_add(1);
        self.progress.inc(1);
        self.newest_id = dump.contents.newest_id;
        Ok(path)
    }

    /// Adds a dump to the series, after the pause that is due.
    pub fn extend(&mut self) -> Result<(), Failure> {
        if self.series.taken > 0 {
            self.fetcher.interrupt.sleep(self.pause())?;
        }
        let path = self.take()?;
        self.series.dumps.push(path);
        Ok(())
    }

    pub fn pause(&self) -> Duration {
        self.options.interval.mul_f64(1.0 + JITTER * fastrand::f64())
    }

    /// Tells the user at once. A closed standard error is no reason to stop.
    pub fn say(&self, news: &str) {
        let label = CaptureLog::label_of(self.number);
        self.progress.suspend(|| _ = writeln!(std::io::stderr(), "gdiff: {label}{news}"));
    }
}
