//! Takes dumps from running programs and keeps them as files, which the later stages read like any others.
//!
//! `http`, `command` and `process` each give one dump at a time. `series`, `watch` and `supervise` decide how many
//! to take. URLs, headers and commands may hold credentials, so nothing that leaves this module quotes them.

mod captured;
mod command;
mod error;
mod fetch;
mod folder;
mod http;
mod interrupt;
mod judge;
mod options;
mod process;
mod series;
mod session;
mod supervise;
mod target;
mod watch;
mod window;

use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};

pub use captured::{Captured, Publish};
pub use command::alert;
pub use error::{Error, Failure, say};
pub use judge::{DumpSummary, Judge, Judgement, Strength, Suspicion};
pub use options::Options;
pub use supervise::supervise;
pub use target::{Target, is_address, targets};

use crate::model::CaptureLog;
use fetch::Fetcher;
use folder::{DumpFolder, Saved};
use http::{Client, Pprof};
use process::{Latecomers, Subject};
use session::{Session, SharedState, Taken};

/// Takes the dumps of all targets side by side. A target that fails keeps what it has, and stops no other.
/// `publish` gets each finding that `--keep-going` records on the way.
pub fn capture(
    targets: &[Target],
    options: &Options,
    judge: &dyn Judge,
    publish: &Publish,
    max_bytes: u64,
) -> Result<Captured, Error> {
    let fetcher = Fetcher::new(options, judge, max_bytes);
    let client = &Arc::new(Client::new(options, fetcher.answer_bytes)?);
    let root = DumpFolder::chosen(options)?;
    let was_in_use = root.holds_files();
    let prepare = |(target, number): (&Target, usize)| {
        let number = (targets.len() > 1).then_some(number);
        let path = number.map_or(root.path.clone(), |number| root.path.join(format!("target-{number}")));
        Ok(Taken::new(DumpFolder::at(path)?, CaptureLog::new(number, target.subject().and_then(Subject::name))))
    };
    let mut all = targets.iter().zip(1..).map(prepare).collect::<Result<Vec<_>, Error>>()?;
    let mut latecomers = Latecomers::new(&options.pid, targets.iter().filter_map(Target::subject));

    let progress = progress(targets.len(), options);
    let shared = &SharedState { options, fetcher, publish, progress, is_watch_over: false.into() };
    std::thread::scope(|scope| {
        let start = |(target, taken)| scope.spawn(move || take(target, client, shared, taken));
        let threads: Vec<_> = targets.iter().zip(&mut all).map(start).collect();
        let are_done = || threads.iter().all(|thread| thread.is_finished()).then_some(());
        while let Ok(None) = shared.fetcher.interrupt.poll(options.retry_pause(), are_done) {
            for name in latecomers.look() {
                shared.progress.suspend(|| say(&format!("{name}: {}", Failure::Latecomer)));
            }
        }
    });
    shared.progress.finish_and_clear();
    latecomers.look();

    if all.iter().all(|taken| taken.dumps.is_empty()) {
        let failures = all.into_iter().filter_map(|taken| Some(taken.log.label() + &taken.failure?.in_full()));
        return Err(Error::NoDumps(failures.collect()));
    }
    for name in latecomers.names {
        // A folder that cannot be made costs only this log.
        let path = root.path.join("unread");
        let folder = DumpFolder::at(path.clone()).unwrap_or(DumpFolder::existing(path));
        let log = CaptureLog { asked: options.first_dumps(), ..CaptureLog::new(None, Some(name)) };
        all.push(Taken { failure: Some(Failure::Latecomer), ..Taken::new(folder, log) });
    }
    let mut captured = Captured::new(&root.path);
    captured.is_news = !options.keep_going || all.iter().any(|taken| taken.has_news || taken.failure.is_some());
    for Taken { mut folder, dumps, mut log, failure, .. } in all {
        if let Some(failure) = failure {
            log.ending = Some(failure.as_ending());
            captured.warnings.push(format!(
                "{}Took {} of {} dumps: {}",
                log.label(),
                log.taken,
                log.asked,
                failure.in_full()
            ));
        }
        captured.add(&mut folder, dumps, log);
    }
    if was_in_use {
        captured.warnings.push("The folder already held files, which this report leaves out".to_owned());
    }
    Ok(captured)
}

fn take(target: &Target, client: &Arc<Client>, shared: &SharedState, taken: &mut Taken) {
    let fetcher = &shared.fetcher;
    let path = &taken.folder.path.clone();
    match target {
        Target::Command(text) => repeat(shared, taken, || folder::save(path, &command::dump(text, path, fetcher)?)),
        Target::Process(subject) => {
            let mut reader = process::Reader::new(subject, shared.options.count);
            repeat(shared, taken, || reader.dump(path, &fetcher.interrupt));
            // The process may have been stopped during the last dump, which may be the only one.
            if taken.failure.is_none() && !fetcher.interrupt.has_come() {
                taken.failure = reader.wait_while_halted(&fetcher.interrupt).err();
                taken.log.asked += u32::from(taken.failure.is_some());
            }
            taken.log.notes.extend(subject.note());
        }
        Target::Url(url) => {
            let mut pprof = Pprof::new(url, client, fetcher);
            repeat(shared, taken, || folder::save(path, &pprof.dump()?));
            taken.log.notes.extend(pprof.note().filter(|_| !taken.dumps.is_empty()));
        }
    }
}

fn repeat(shared: &SharedState, taken: &mut Taken, mut source: impl FnMut() -> Result<Saved, Failure>) {
    let mut session = Session { shared, taken, source: &mut source, newest_id: None };
    let outcome = if shared.options.watch { watch::watch(&mut session) } else { series::take_series(&mut session) };
    taken.failure = outcome.err();
}

/// The bar is drawn only on a terminal, and only when a dump arrives, so that it leaves a password prompt alone.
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
