//! Takes dumps from running programs and keeps them as files, which the later stages read like any others.
//!
//! URLs, headers and commands may hold credentials, so nothing that leaves this module quotes them.

mod command;
mod complaint;
mod dump;
mod error;
mod fetch;
mod folder;
mod http;
mod interrupt;
mod judge;
mod options;
mod pprof;
mod proxy;
mod series;
mod session;
mod settle;
mod target;
mod tls;
mod watch;
mod window;

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

pub use error::{Error, Failure};
pub use judge::{Contents, Judge, Judgement, Strength, Suspicion};
pub use options::Options;
pub use target::{Target, targets};

use crate::model::CaptureLog;
use fetch::Fetcher;
use folder::Folder;
use series::Plan;
use session::Series;

/// What was taken: at least one dump.
#[derive(Default)]
pub struct Captured {
    pub folder: PathBuf,
    /// Target by target, in the order taken, with any leak profile after its dumps.
    pub files: Vec<PathBuf>,
    /// The log of each target, with a path in its folder.
    pub logs: Vec<(PathBuf, CaptureLog)>,
    /// For the terminal only, as they may quote a command's standard error.
    warnings: Vec<String>,
}

/// Takes the dumps of all targets side by side. A target that fails keeps what it has, and stops no other.
pub fn capture(targets: &[Target], options: &Options, judge: &dyn Judge, max_bytes: u64) -> Result<Captured, Error> {
    let fetcher = Fetcher::new(options, judge, max_bytes)?;
    let root = options.save.clone().map_or_else(Folder::fresh, Folder::at)?;
    let was_in_use = root.holds_files();
    let names: Vec<_> =
        (1..=targets.len()).map(|number| (targets.len() > 1).then(|| format!("target-{number}"))).collect();
    let folders =
        names.iter().map(|name| Folder::at(root.path.iter().chain(name.as_ref().map(AsRef::as_ref)).collect()));
    let folders = folders.collect::<Result<Vec<_>, _>>()?;

    let number = |index: usize| (targets.len() > 1).then_some(index + 1);
    let progress = progress(targets.len(), options);
    let plan = &Plan { options, fetcher: &fetcher, progress: &progress, is_watch_over: false.into() };
    let all: Vec<Series> = std::thread::scope(|scope| {
        let start = |(index, (target, folder))| scope.spawn(move || plan.take(target, number(index), folder));
        let threads: Vec<_> = targets.iter().zip(&folders).enumerate().map(start).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    progress.finish_and_clear();

    let logs: Vec<_> = all.iter().enumerate().map(|(index, series)| series.log(number(index))).collect();
    if all.iter().all(|series| series.dumps.is_empty()) {
        let failures = logs.iter().zip(all).filter_map(|(log, series)| Some(log.label() + &series.failure?.in_full()));
        return Err(Error::NoDumps(failures.collect()));
    }
    let mut captured = Captured { folder: root.path.clone(), ..Captured::default() };
    for ((log, series), folder) in logs.into_iter().zip(all).zip(&folders) {
        captured.add(log, series, folder);
    }
    if was_in_use {
        captured.warnings.push("The folder already held files, which this report leaves out".to_owned());
    }
    Ok(captured)
}

impl Captured {
    pub fn report_path(&self) -> PathBuf {
        self.folder.join("report.md")
    }

    /// The last words on the terminal: what went wrong, and which file may be shared.
    pub fn closing_lines(&self, is_redacted: bool) -> String {
        let warnings: String = self.warnings.iter().map(|warning| format!("gdiff: {warning}\n")).collect();
        let verdict = if is_redacted { "Safe to post" } else { "Not redacted, so read it before you post it" };
        format!(
            "{warnings}{verdict}: {}\n\
             The raw dumps in that folder are not redacted: they hold paths, argument values and labels.\n",
            self.report_path().display()
        )
    }

    fn add(&mut self, log: CaptureLog, series: Series, folder: &Folder) {
        if let Some(failure) = series.failure {
            self.warnings.push(format!(
                "{}Took {} of {} dumps: {}",
                log.label(),
                log.taken,
                log.asked,
                failure.in_full()
            ));
        }
        let path = folder.save_log(&log).unwrap_or_else(|cause| {
            self.warnings.push(format!("The log of this capture could not be saved ({})", cause.kind()));
            folder.path.join("capture.json")
        });
        self.logs.push((path, log));
        self.files.extend(series.dumps.into_iter().chain(series.leak_profile));
    }
}

/// Drawn only on a terminal, and only when a dump arrives, so that it leaves a password prompt alone.
fn progress(targets: usize, options: &Options) -> ProgressBar {
    let style = ProgressStyle::with_template(match options.watch {
        true => "Watching: {human_pos} dumps in {elapsed}",
        false => "Taking dumps {bar:20} {pos}/{len}  Ctrl-C reports on those taken",
    });
    let dumps = targets as u64 * u64::from(options.first_dumps());
    let progress = ProgressBar::new(dumps).with_style(style.expect("the template is valid"));
    progress.tick();
    progress
}
