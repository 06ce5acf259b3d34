//! Takes the dumps of one target until there is a finding or, with `--keep-going`, records each and goes on.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};

use super::captured::Captured;
use super::error::Failure;
use super::folder::{self, DumpFolder};
use super::judge::{Gravity, Judgement, Strength};
use super::session::Session;
use super::window::{DumpWindow, RECENT, View};
use crate::model::{CaptureLog, EndCause, SERIES};
use crate::words::{counted, number};

/// In a long watch some possible finding comes up by chance, so it counts only if it lasts for this many more dumps.
const FURTHER_DUMPS: usize = RECENT / 2;
/// A program may be silent for this many times `--timeout`: two minutes by default, in which most have restarted.
const PATIENCE: u32 = 4;
/// `--keep-going` keeps this many of its first findings, which show how the trouble began, and as many of its last.
const RECORDS_AT_EACH_END: usize = 10;
/// The folder for the dumps from before a restart.
const EARLIER: &str = "earlier";

enum WatchEnd {
    /// These dumps show a likely or certain finding.
    Firm(View),
    /// These dumps show a possible finding that has lasted for [`FURTHER_DUMPS`].
    Lasting(View),
    /// The run that has just ended had a finding.
    Restart,
    Count,
    OtherTarget,
}

/// What came between a dump and the one before it.
#[derive(PartialEq)]
enum Gap {
    None,
    /// The program gave no dump for a while, and goroutine ids have gone on rising.
    Bridged,
    /// The program gave no dump for a while, and nothing shows that it went on running.
    Open,
}

/// The dumps that are kept of a series that has ended.
struct Earlier {
    dumps: Vec<PathBuf>,
    /// Only one earlier series is kept: the one with the worst findings, and then one that is long enough to judge.
    rank: (Gravity, bool),
    ended: Timestamp,
    /// The dumps show a finding that has not been recorded.
    has_news: bool,
}

struct Watch<'s, 'a> {
    session: &'s mut Session<'a>,
    window: DumpWindow,
    /// For each view and each possible finding, in how many judgements in a row it has been.
    streaks: [HashMap<u64, usize>; 2],
    earlier: Option<Earlier>,
    /// The findings of this run of the program that have been recorded.
    known: HashSet<u64>,
    /// The `finding-N` folders of `--keep-going` that are still on disk, oldest first, and whether each has a finding.
    records: Vec<(Captured, bool)>,
    recorded: usize,
    silences: u32,
    /// The silences during which the program may have restarted.
    doubts: u32,
}

pub fn watch(session: &mut Session) -> Result<(), Failure> {
    let start = Instant::now();
    let (window, streaks, earlier, known, records, recorded, silences, doubts) = Default::default();
    let mut watch = Watch { session, window, streaks, earlier, known, records, recorded, silences, doubts };
    let outcome = watch.run();
    let (shared, has_answered) = (watch.session.shared, watch.session.taken.log.taken > 0);
    let ends_all = match &outcome {
        Ok(end) => !matches!(end, WatchEnd::Count | WatchEnd::OtherTarget),
        Err(failure) => has_answered && failure.end_cause() == EndCause::Silence && !shared.options.keep_going,
    };
    if has_answered {
        watch.finish(&outcome, start.elapsed());
    }
    match &outcome {
        _ if ends_all => shared.is_watch_over.store(true, Ordering::Relaxed),
        Err(failure) if watch.session.taken.log.target.is_some() && failure.end_cause() != EndCause::User => {
            watch.session.say(&format!("No longer watched: {}", failure.in_full()));
        }
        _ => {}
    }
    let outcome = match outcome {
        // Ctrl-C is how the watch of a healthy program ends.
        Err(Failure::Interrupted) if has_answered => Ok(()),
        outcome => outcome.map(drop),
    };
    let log = &mut watch.session.taken.log;
    log.asked = log.taken.saturating_add(outcome.is_err().into());
    outcome
}

impl Watch<'_, '_> {
    fn run(&mut self) -> Result<WatchEnd, Failure> {
        let shared = self.session.shared;
        self.window.add(self.session.take()?);
        let until = if shared.options.keep_going { "for findings" } else { "until there is a finding" };
        self.session.say(&format!("Watching {until}. Ctrl-C reports at once"));
        loop {
            let taken = self.session.taken.log.taken;
            if shared.options.count == Some(taken) {
                return Ok(WatchEnd::Count);
            }
            // When another target ends the watch, this one first completes three dumps, so that it can be judged too.
            let may_stop = || (taken as usize >= SERIES && shared.is_watch_over.load(Ordering::Relaxed)).then_some(());
            if shared.fetcher.interrupt.poll(shared.options.pause(), may_stop)?.is_some() {
                return Ok(WatchEnd::OtherTarget);
            }
            let gap = self.take_patiently()?;
            match self.look(gap)? {
                Some(WatchEnd::Firm(view) | WatchEnd::Lasting(view)) if shared.options.keep_going => {
                    self.record(&self.window.view(view), self.log("This finding is new"))?;
                }
                Some(end) => return Ok(end),
                None => {}
            }
        }
    }

    /// Adds a dump to the window, and waits for a program that gives none.
    fn take_patiently(&mut self) -> Result<Gap, Failure> {
        let (shared, start, id_before) = (self.session.shared, Instant::now(), self.session.newest_id);
        let mut silence = match self.session.take() {
            Err(failure) if failure.may_pass() => failure,
            outcome => return outcome.map(|path| self.window.add(path)).map(|()| Gap::None),
        };
        let patience = PATIENCE * shared.fetcher.timeout;
        self.session.say(&format!("The program gives no dump. Waiting up to {patience:?} for it to come back"));
        let mut is_recorded = false;
        let path = loop {
            if shared.is_watch_over.load(Ordering::Relaxed) {
                return Err(silence);
            }
            if start.elapsed() >= patience && !is_recorded {
                if !shared.options.keep_going {
                    return Err(silence);
                }
                let log = self.log("The program stopped giving dumps");
                let log = CaptureLog { asked: log.taken.saturating_add(1), ending: Some(silence.as_ending()), ..log };
                self.record(&self.window.view(View::Recent), log)?;
                is_recorded = true;
            }
            match shared.fetcher.interrupt.sleep(shared.options.retry_pause()).and_then(|()| self.session.take()) {
                Ok(path) => break path,
                // The program is still silent, which matters more than why the wait ended.
                Err(Failure::Interrupted) => return Err(silence),
                Err(failure) if failure.may_pass() => silence = failure,
                Err(failure) => return Err(failure),
            }
        };
        self.window.add(path);
        self.silences += 1;
        self.session.say("The program answers again");
        // Goroutine ids start again after a restart. `--pid` gives no highest id, so there every silence starts a fresh
        // series: the goroutines of a process that was stopped must not look stuck.
        let has_gone_on = id_before.zip(self.session.newest_id).is_some_and(|(before, now)| now > before);
        self.doubts += u32::from(!has_gone_on && !matches!(silence, Failure::Halted(_) | Failure::Process(_)));
        Ok(if has_gone_on { Gap::Bridged } else { Gap::Open })
    }

    fn look(&mut self, gap: Gap) -> Result<Option<WatchEnd>, Failure> {
        if gap == Gap::None && self.window.len() < SERIES {
            return Ok(None);
        }
        let mut recent = self.judge(View::Recent)?;
        // A goroutine that matches may yet start, so the watch goes on. The warning is for a mistyped filter.
        if recent.is_blind && self.session.taken.log.taken == SERIES as u32 {
            self.session.say(Judgement::BLIND);
        }
        // Replicas behind a load balancer answer in turn, which looks like a restart. So a restart counts only after
        // a silence, or once the new process has given a whole series of dumps.
        let new_run = recent.last_run.filter(|&dumps| dumps >= SERIES || gap != Gap::None);
        if new_run.is_some() || gap == Gap::Open {
            if self.end_series(new_run)? {
                return Ok(Some(WatchEnd::Restart));
            }
            recent = self.judge(View::Recent)?;
        }
        Ok(match self.weigh(View::Recent, &recent) {
            _ if self.window.len() < SERIES => None,
            None if self.window.has_new_spread() => self.weigh(View::Spread, &self.judge(View::Spread)?),
            end => end,
        })
    }

    /// Judges the series that has ended and sets its evidence aside. `new_run` is the number of dumps since a
    /// certain restart. Returns whether the watch should stop.
    fn end_series(&mut self, new_run: Option<usize>) -> Result<bool, Failure> {
        if new_run.is_some() {
            self.session.say("The program has restarted");
            self.session.taken.log.restarts += 1;
        } else {
            self.session.say("Going on with a fresh series");
        }
        self.streaks = Default::default();
        let mut ended = self.window.restart(new_run.unwrap_or(1));
        let judgement = self.keep_evidence(&mut ended, None);
        // After a restart a possible finding counts at once: no later dump can confirm it, and it may be the cause.
        let least = if new_run.is_some() { Strength::Possible } else { Strength::Firm };
        let is_news = self.has_news(&judgement, least);
        let keeps_going = self.session.shared.options.keep_going;
        if keeps_going && (is_news || new_run.is_some()) {
            let log = CaptureLog { restarts: new_run.is_some().into(), ..self.log("This series of dumps ended") };
            self.record(&ended.all(), log)?;
        }
        let has_news = self.has_news(&judgement, Strength::Past);
        if new_run.is_some() {
            self.known.clear();
        }
        let rank = (judgement.gravity(), ended.len() >= SERIES);
        if !is_news && self.earlier.as_ref().is_some_and(|earlier| earlier.rank > rank) {
            ended.keep_only(&[]);
        } else {
            self.earlier.iter().for_each(|earlier| folder::remove(&earlier.dumps));
            let dumps = self.session.taken.folder.set_aside(EARLIER, ended.all());
            self.earlier = Some(Earlier { dumps, rank, ended: Timestamp::now(), has_news });
        }
        Ok(is_news && !keeps_going)
    }

    fn has_news(&self, judgement: &Judgement, least: Strength) -> bool {
        judgement.findings.iter().any(|found| found.strength >= least && !self.known.contains(&found.key))
    }

    fn judge(&self, view: View) -> Result<Judgement, Failure> {
        self.session.judge(&self.window.view(view))
    }

    fn weigh(&mut self, view: View, judgement: &Judgement) -> Option<WatchEnd> {
        let new = |strength| judgement.keys(strength).filter(|key| !self.known.contains(key));
        let streaks = &mut self.streaks[view as usize];
        *streaks = new(Strength::Possible).map(|key| (key, streaks.get(&key).unwrap_or(&0) + 1)).collect();
        if new(Strength::Firm).next().is_some() {
            return Some(WatchEnd::Firm(view));
        }
        streaks.values().any(|&streak| streak > FURTHER_DUMPS).then_some(WatchEnd::Lasting(view))
    }

    /// The log for a record, whose note starts with `event`.
    fn log(&self, event: &str) -> CaptureLog {
        let log = &self.session.taken.log;
        let note =
            format!("{event} at {}, after the watch had taken {}", utc(Timestamp::now()), counted(log.taken, "dump"));
        CaptureLog { asked: log.taken, restarts: 0, notes: vec![note], ..log.clone() }
    }

    /// Copies dumps to a folder of their own, and has them reported.
    fn record(&mut self, dumps: &[PathBuf], log: CaptureLog) -> Result<(), Failure> {
        let findings = self.session.judge(dumps)?.findings;
        self.known.extend(findings.iter().map(|finding| finding.key));
        if self.records.len() == 2 * RECORDS_AT_EACH_END {
            let (Captured { report_path, files, logs, .. }, _) = self.records.remove(RECORDS_AT_EACH_END);
            folder::remove(files.iter().chain(logs.iter().map(|(path, _)| path)).chain([&report_path]));
            _ = std::fs::remove_dir(report_path.with_file_name(""));
        }
        self.recorded += 1;
        let place = self.session.taken.folder.path.join(format!("{}{}", CaptureLog::RECORD_FOLDER, self.recorded));
        let (mut folder, copies) = DumpFolder::with_copies(place, dumps).map_err(Failure::save)?;
        let mut record = Captured::new(&folder.path);
        record.add(&mut folder, copies, log);
        let shared = self.session.shared;
        shared.progress.suspend(|| (shared.publish)(&record));
        self.records.push((record, !findings.is_empty()));
        Ok(())
    }

    /// Judges the worse of the two views. If all the dumps together would give another result, the dumps outside that
    /// view are deleted, so that this report and any later one agree with the watch.
    fn keep_evidence(&self, window: &mut DumpWindow, view: Option<View>) -> Judgement {
        // On a tie `max_by_key` takes the last view, which has the recent dumps.
        let views = view.map_or(vec![View::Spread, View::Recent], |view| vec![view]);
        let judged = views.into_iter().filter_map(|view| Some((view, self.session.judge(&window.view(view)).ok()?)));
        let Some((view, gravest)) = judged.max_by_key(|(_, judgement)| judgement.gravity()) else {
            return Judgement::default();
        };
        let agrees = |all: Judgement| all.findings == gravest.findings && all.gravity() == gravest.gravity();
        let evidence = window.view(view);
        if evidence.len() < window.len() && !self.session.judge(&window.all()).is_ok_and(agrees) {
            window.keep_only(&evidence);
        }
        gravest
    }

    /// Chooses the dumps for the last report, and writes its notes.
    fn finish(&mut self, outcome: &Result<WatchEnd, Failure>, elapsed: Duration) {
        let shared = self.session.shared;
        let other_target = || (None, "another target had a finding or an outage".to_owned());
        let (view, until) = match outcome {
            Ok(WatchEnd::Firm(view)) => (Some(*view), "there was a finding".to_owned()),
            Ok(WatchEnd::Lasting(view)) => {
                (Some(*view), format!("a possible finding had lasted for {FURTHER_DUMPS} more dumps"))
            }
            Ok(WatchEnd::Restart) => (None, "a series that had ended showed a finding".to_owned()),
            Ok(WatchEnd::Count) => (None, "--count was reached".to_owned()),
            Ok(WatchEnd::OtherTarget) => other_target(),
            // While gdiff waits for a silent program, the error is the program's silence even if Ctrl-C ended the wait.
            Err(_) if shared.fetcher.interrupt.has_come() => (None, "it was interrupted".to_owned()),
            Err(failure) if failure.may_pass() && shared.is_watch_over.load(Ordering::Relaxed) => other_target(),
            Err(_) => (None, "no more could be taken".to_owned()),
        };
        let mut window = std::mem::take(&mut self.window);
        let judgement = self.keep_evidence(&mut window, view);
        let mut dumps = self.earlier.as_ref().map_or(Vec::new(), |earlier| earlier.dumps.clone());
        dumps.extend(window.all());
        let mut notes = Vec::new();
        if self.recorded > 0 {
            let (events, kept) = (counted(self.recorded, "event"), self.records.len());
            notes.push(format!("The watch recorded {events}, and kept {kept} in folders named finding-N"));
        }
        // The last report must not call a program clear that had findings on the way.
        let last_finding = self.records.iter().rfind(|(_, has_finding)| *has_finding);
        if let Some((last, _)) = last_finding.filter(|_| judgement.findings.is_empty()) {
            notes.push("The last dumps showed no finding, so this report is of the last finding recorded".to_owned());
            dumps.clone_from(&last.files);
            self.earlier = None;
        }
        self.session.taken.has_news =
            self.has_news(&judgement, Strength::Past) || self.earlier.as_ref().is_some_and(|earlier| earlier.has_news);
        // A dump that someone has removed must not cost the user the report.
        dumps.retain(|path| path.exists());
        if self.silences > 0 {
            let doubt = if self.doubts > 0 { ", and may have restarted then" } else { "" };
            notes.push(format!("The program fell silent and came back {}{doubt}", counted(self.silences, "time")));
        }
        notes.extend(self.earlier.as_ref().map(|Earlier { ended, .. }| {
            let ended = utc(*ended);
            format!("The folder {EARLIER} holds the last dumps from before the restart or silence noticed at {ended}")
        }));
        let log = &mut self.session.taken.log;
        log.notes.push(format!(
            "The watch took {} in {:#}, until {until}. It kept {} for this report",
            counted(log.taken, "dump"),
            SignedDuration::from_secs(elapsed.as_secs_f64().ceil() as i64),
            number(dumps.len() as u64)
        ));
        log.notes.extend(notes);
        self.session.taken.dumps = dumps;
    }
}

fn utc(time: Timestamp) -> impl std::fmt::Display {
    time.strftime("%Y-%m-%d %H:%M:%S UTC")
}
