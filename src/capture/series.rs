//! Takes the dumps of one target, one after another.

use std::sync::atomic::AtomicBool;

use indicatif::ProgressBar;

use super::dump::Dump;
use super::error::Failure;
use super::fetch::Fetcher;
use super::folder::Folder;
use super::pprof::Pprof;
use super::session::{Series, Session};
use super::{Options, Target, command, settle, watch};
use crate::live;
use crate::model::EndCause;

/// What the series of all targets share.
pub struct Plan<'a> {
    pub options: &'a Options,
    pub fetcher: &'a Fetcher<'a>,
    pub progress: &'a ProgressBar,
    pub is_watch_over: AtomicBool,
}

impl Plan<'_> {
    pub fn take(&self, target: &Target, number: Option<usize>, folder: &Folder) -> Series {
        let url = match target {
            Target::Command(text) => {
                return self.repeat(number, folder, || command::dump(text, &folder.path, self.fetcher));
            }
            Target::Process(pid) => return self.read_process(*pid, number, folder),
            Target::Url(url) => url,
        };
        let mut pprof = Pprof::new(url);
        let mut series = self.repeat(number, folder, || pprof.dump(self.fetcher));
        series.notes.extend(pprof.note().filter(|_| !series.dumps.is_empty()));
        if series.failure.is_none() && !self.fetcher.interrupt.has_come() {
            // Last, because it runs a garbage collection and leaves marks in later dumps.
            let profile = pprof.leak_profile(self.fetcher);
            match profile.and_then(|profile| profile.map(|profile| folder.save(&profile)).transpose()) {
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

    fn read_process(&self, pid: u32, number: Option<usize>, folder: &Folder) -> Series {
        let mut process = None;
        self.repeat(number, folder, || match &mut process {
            Some(process) => self.fetcher.read(process),
            None => self.fetcher.read(process.insert(live::Target::open(pid)?)),
        })
    }

    fn repeat(
        &self,
        number: Option<usize>,
        folder: &Folder,
        mut source: impl FnMut() -> Result<Dump, Failure>,
    ) -> Series {
        let Plan { options, fetcher, progress, .. } = *self;
        let series = Series { asked: options.first_dumps(), ..Series::default() };
        let mut session =
            Session { options, fetcher, progress, folder, number, source: &mut source, series, newest_id: None };
        let outcome = if options.watch { self.watch(&mut session) } else { take_series(&mut session) };
        Series { failure: outcome.err(), ..session.series }
    }

    fn watch(&self, session: &mut Session) -> Result<(), Failure> {
        match watch::watch(session, &self.is_watch_over) {
            // That is how the watch of a healthy program ends.
            Err(Failure::Interrupted) if session.series.taken > 0 => {
                session.series.asked = session.series.taken;
                Ok(())
            }
            outcome => outcome,
        }
    }
}

fn take_series(session: &mut Session) -> Result<(), Failure> {
    (0..session.options.first_dumps()).try_for_each(|_| session.extend())?;
    if session.options.count.is_none() { settle::settle(session) } else { Ok(()) }
}
