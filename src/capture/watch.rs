//! Takes the dumps of one target until there is a finding.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};

use super::error::Failure;
use super::judge::{Judgement, Strength};
use super::session::Session;
use super::window::{RECENT, View, Window};
use crate::model::{EndCause, SERIES};
use crate::words::{counted, number};

/// Over thousands of looks a possible finding comes up by chance, so it must last until half of its view is new.
const FURTHER_DUMPS: usize = RECENT / 2;
/// A program may be silent for this many times `--timeout`: two minutes by default, in which most have restarted.
const PATIENCE: u32 = 4;
/// Between tries at a silent program: no busy loop, and several tries however long the interval.
const RETRY_PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(5));

enum Stop {
    Firm(View),
    Lasting(View),
    Count,
    OtherTarget,
}

/// For each possible finding, in how many judgements in a row it has been.
#[derive(Default)]
struct Streaks(HashMap<u64, usize>);

impl Streaks {
    /// Returns the longest.
    fn follow(&mut self, judgement: &Judgement) -> usize {
        self.0 = judgement.keys(Strength::Possible).map(|key| (key, self.0.get(&key).unwrap_or(&0) + 1)).collect();
        self.0.values().copied().max().unwrap_or(0)
    }
}

struct Watch<'s, 'a> {
    session: &'s mut Session<'a>,
    /// Some target has a finding or an outage, which ends the watch of all.
    is_over: &'s AtomicBool,
    window: Window,
    /// One for each view.
    streaks: [Streaks; 2],
    silences: u32,
    /// How many dumps had been taken before a silence that may have been a restart.
    break_after: Option<u32>,
    last_restart: Option<Timestamp>,
}

pub fn watch(session: &mut Session, is_over: &AtomicBool) -> Result<(), Failure> {
    let start = Instant::now();
    let (window, streaks) = (Window::new(), Default::default());
    let mut watch = Watch { session, is_over, window, streaks, silences: 0, break_after: None, last_restart: None };
    let outcome = watch.run();
    let has_answered = watch.session.series.taken > 0;
    match &outcome {
        Ok(Stop::Firm(_) | Stop::Lasting(_)) => is_over.store(true, Ordering::Relaxed),
        Err(failure) if has_answered && failure.end_cause() == EndCause::Silence => {
            is_over.store(true, Ordering::Relaxed);
        }
        Err(failure) if watch.session.number.is_some() && failure.end_cause() != EndCause::User => {
            watch.session.say(&format!("No longer watched: {}", failure.in_full()));
        }
        _ => {}
    }
    if has_answered {
        watch.keep_evidence(outcome.as_ref().ok());
        watch.write_notes(&outcome, start.elapsed());
    }
    let series = &mut watch.session.series;
    series.asked = series.taken.saturating_add(outcome.is_err().into());
    outcome.map(drop)
}

impl Watch<'_, '_> {
    fn run(&mut self) -> Result<Stop, Failure> {
        let first = self.session.take()?;
        self.window.add(first);
        self.session.say("Watching until there is a finding. Ctrl-C reports at once");
        loop {
            let taken = self.session.series.taken;
            if self.session.options.count == Some(taken) {
                return Ok(Stop::Count);
            }
            // Each target gets a series, so that the report can say something of all.
            let may_stop = || (taken as usize >= SERIES && self.is_over.load(Ordering::Relaxed)).then_some(());
            if self.session.fetcher.interrupt.poll(self.session.pause(), may_stop)?.is_some() {
                return Ok(Stop::OtherTarget);
            }
            let path = self.take_patiently()?;
            self.window.add(path);
            if let Some(stop) = self.look()? {
                return Ok(stop);
            }
        }
    }

    fn take_patiently(&mut self) -> Result<PathBuf, Failure> {
        let (start, id_before) = (Instant::now(), self.session.newest_id);
        let mut silence = match self.session.take() {
            Err(failure) if may_pass(&failure) => failure,
            outcome => return outcome,
        };
        let patience = PATIENCE * self.session.options.timeout;
        self.session.say(&format!("The program does not answer. Waiting up to {patience:?} for it to come back"));
        let pause = self.session.options.interval.clamp(RETRY_PAUSES.0, RETRY_PAUSES.1);
        while start.elapsed() < patience && !self.is_over.load(Ordering::Relaxed) {
            match self.session.fetcher.interrupt.sleep(pause).and_then(|()| self.session.take()) {
                Ok(path) => {
                    self.resume(id_before);
                    return Ok(path);
                }
                // The program is still silent, which matters more than why the wait ended.
                Err(Failure::Interrupted) => break,
                Err(failure) if may_pass(&failure) => silence = failure,
                Err(failure) => return Err(failure),
            }
        }
        Err(silence)
    }

    fn resume(&mut self, id_before: Option<u64>) {
        self.silences += 1;
        self.session.say("The program answers again");
        // A new run counts its ids from the start.
        let has_gone_on = id_before.zip(self.session.newest_id).is_some_and(|(before, now)| now > before);
        if !has_gone_on {
            self.break_after = Some(self.session.series.taken - 1);
        }
    }

    fn begin_series(&mut self, last_dumps: usize) {
        self.window.restart(last_dumps);
        self.streaks = Default::default();
        self.break_after = None;
    }

    fn look(&mut self) -> Result<Option<Stop>, Failure> {
        if (self.session.series.taken - self.break_after.unwrap_or(0)) < SERIES as u32 {
            return Ok(None);
        }
        let mut recent = self.judge(View::Recent)?;
        // A match may yet come, so the watch goes on. But a mistyped name must not cost a night.
        if recent.is_blind && self.session.series.taken == SERIES as u32 {
            self.session.say("So far --focus, --ignore or --label hides every goroutine, so nothing can be found");
        }
        if let Some(count) = recent.since_restart {
            self.session.say("The program has restarted. Going on with a fresh series");
            self.session.series.restarts += 1;
            self.last_restart = Some(Timestamp::now());
            self.begin_series(count);
            recent = self.judge(View::Recent)?;
        } else if self.break_after.is_some() {
            self.session.say("The program may have restarted. Going on with a fresh series");
            self.begin_series(SERIES);
            recent = self.judge(View::Recent)?;
        }
        match self.weigh(View::Recent, &recent) {
            None if self.window.has_new_spread() => Ok(self.weigh(View::Spread, &self.judge(View::Spread)?)),
            stop => Ok(stop),
        }
    }

    fn judge(&self, view: View) -> Result<Judgement, Failure> {
        self.session.fetcher.judge.judge(&self.window.view(view))
    }

    fn weigh(&mut self, view: View, judgement: &Judgement) -> Option<Stop> {
        if judgement.is_firm() {
            return Some(Stop::Firm(view));
        }
        (self.streaks[view as usize].follow(judgement) > FURTHER_DUMPS).then_some(Stop::Lasting(view))
    }

    /// Leaves on disk the dumps that tell what the watch saw, for the report now and for any later one.
    fn keep_evidence(&mut self, stop: Option<&Stop>) {
        let views = match stop {
            Some(Stop::Firm(view) | Stop::Lasting(view)) => &[*view][..],
            // Of equals, the last is chosen.
            _ => &[View::Spread, View::Recent],
        };
        let judged = views.iter().filter_map(|&view| Some((view, self.judge(view).ok()?)));
        if let Some((view, gravest)) = judged.max_by_key(|(_, judgement)| judgement.gravity()) {
            let agrees = |all: Judgement| all.findings == gravest.findings && all.gravity() == gravest.gravity();
            if !self.session.fetcher.judge.judge(&self.window.all()).is_ok_and(agrees) {
                self.window.keep_only(&self.window.view(view));
            }
        }
        self.session.series.dumps = self.window.all();
        // One that someone has removed must not cost the user the report.
        self.session.series.dumps.retain(|path| path.exists());
    }

    fn write_notes(&mut self, outcome: &Result<Stop, Failure>, elapsed: Duration) {
        let until = match outcome {
            Ok(Stop::Firm(_)) => "there was a finding".to_owned(),
            Ok(Stop::Lasting(_)) => format!("a possible finding had lasted for {FURTHER_DUMPS} more dumps"),
            Ok(Stop::Count) => "--count was reached".to_owned(),
            Ok(Stop::OtherTarget) => "another target had a finding or an outage".to_owned(),
            Err(Failure::Interrupted) => "it was interrupted".to_owned(),
            Err(_) => "no more could be taken".to_owned(),
        };
        let series = &mut self.session.series;
        series.notes.push(format!(
            "The watch took {} in {:#}, until {until}. It kept {} for this report",
            counted(series.taken, "dump"),
            SignedDuration::from_secs(elapsed.as_secs_f64().ceil() as i64),
            number(series.dumps.len() as u64)
        ));
        if self.silences > 0 {
            let times = counted(self.silences, "time");
            series.notes.push(format!("The program fell silent and came back {times}, and may have restarted then"));
        }
        series.notes.extend(self.last_restart.map(|time| {
            let time = time.strftime("%Y-%m-%d %H:%M:%S UTC");
            format!("The last restart was noticed at {time}. The dumps from before it were not kept")
        }));
    }
}

/// A process that has ended never comes back under its id.
fn may_pass(failure: &Failure) -> bool {
    failure.end_cause() == EndCause::Silence && !matches!(failure, Failure::Process(_))
}
