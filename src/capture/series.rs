//! Takes the dumps of one target, one after another.

use std::path::PathBuf;

use indicatif::ProgressBar;

use super::dump::Dump;
use super::error::Failure;
use super::fetch::Fetcher;
use super::folder::Folder;
use super::pprof::Pprof;
use super::{Options, Target, command};
use crate::live;
use crate::model::{CaptureLog, EarlyEnd, EndCause};

/// Each pause is longer by up to this share, so that dumps do not fall in step with the program's timers.
const JITTER: f64 = 0.1;

#[derive(Default)]
pub struct Series {
    pub dumps: Vec<PathBuf>,
    pub leak_profile: Option<PathBuf>,
    pub notes: Vec<String>,
    /// What ended the series early.
    pub failure: Option<Failure>,
}

impl Series {
    pub fn log(&self, target: Option<usize>, asked: u32) -> CaptureLog {
        let ending = |failure: &Failure| EarlyEnd { cause: failure.end_cause(), message: failure.to_string() };
        CaptureLog {
            gdiff_capture: CaptureLog::VERSION,
            target,
            asked,
            taken: self.dumps.len() as u32,
            notes: self.notes.clone(),
            ending: self.failure.as_ref().map(ending),
        }
    }
}

/// What the series of all targets share.
pub struct Plan<'a> {
    pub options: &'a Options,
    pub fetcher: &'a Fetcher,
    pub progress: &'a ProgressBar,
}

impl Plan<'_> {
    pub fn take(&self, target: &Target, folder: &Folder) -> Series {
        let url = match target {
            Target::Command(text) => return self.repeat(folder, || command::dump(text, &folder.path, self.fetcher)),
            Target::Process(pid) => return self.read_process(*pid, folder),
            Target::Url(url) => url,
        };
        let mut pprof = Pprof::new(url);
        let mut series = self.repeat(folder, || pprof.dump(self.fetcher));
        series.notes.extend(pprof.note().filter(|_| !series.dumps.is_empty()));
        if series.failure.is_none() {
            // Last, because it runs a garbage collection and leaves marks in later dumps.
            let profile = pprof.leak_profile(self.fetcher);
            match profile.and_then(|profile| profile.map(|profile| save(folder, &profile)).transpose()) {
                Ok(path) => series.leak_profile = path,
                Err(failure) => {
                    series.notes.push(format!("The optional leak profile was not taken: {failure}"));
                    // Only an ordinary request shows whether it was that profile or the program that failed.
                    if failure.end_cause() == EndCause::Silence {
                        series.failure = pprof.dump(self.fetcher).err();
                    }
                }
            }
        }
        series
    }

    fn read_process(&self, pid: u32, folder: &Folder) -> Series {
        match live::Target::open(pid) {
            Ok(mut process) => self.repeat(folder, || self.fetcher.read(&mut process)),
            Err(cause) => Series { failure: Some(cause.into()), ..Series::default() },
        }
    }

    fn repeat(&self, folder: &Folder, mut take: impl FnMut() -> Result<Dump, Failure>) -> Series {
        let mut dumps = Vec::new();
        let outcome = (0..self.options.count).try_for_each(|index| {
            if index > 0 {
                self.fetcher.interrupt.sleep(self.options.interval.mul_f64(1.0 + JITTER * fastrand::f64()))?;
            }
            dumps.push(save(folder, &take()?)?);
            self.progress.inc(1);
            Ok(())
        });
        Series { dumps, failure: outcome.err(), ..Series::default() }
    }
}

fn save(folder: &Folder, dump: &Dump) -> Result<PathBuf, Failure> {
    folder.save(dump).map_err(|cause| Failure::Save(cause.kind()))
}
