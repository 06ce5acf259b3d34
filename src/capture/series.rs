//! Takes the first dumps of one target, and goes on while more dumps could settle what is still in doubt.

use std::time::{Duration, Instant};

use super::error::Failure;
use super::judge::{Judgement, Strength};
use super::session::Session;
use crate::model::SERIES;
use crate::words::{self, counted};

/// About as long as someone will wait at a terminal.
const LONGEST: Duration = Duration::from_mins(1);
/// The most further dumps: a minute's worth at the default interval. A shorter `--interval` thus ends sooner.
const MOST_DUMPS: u32 = 12;

pub fn take_series(session: &mut Session) -> Result<(), Failure> {
    let options = session.shared.options;
    session.taken.log.asked = options.first_dumps();
    (0..options.first_dumps()).try_for_each(|_| extend(session))?;
    if options.count.is_none() { settle(session) } else { Ok(()) }
}

/// Adds a dump to the series, after the pause that is due.
fn extend(session: &mut Session) -> Result<(), Failure> {
    if session.taken.log.taken > 0 {
        session.shared.fetcher.interrupt.sleep(session.shared.options.pause())?;
    }
    let path = session.take()?;
    session.taken.dumps.push(path);
    Ok(())
}

fn settle(session: &mut Session) -> Result<(), Failure> {
    let (start, interval) = (Instant::now(), session.shared.options.interval());
    let has_time = || start.elapsed() + interval <= LONGEST;
    if !has_time() {
        return Ok(());
    }
    let mut judgement = session.judge(&session.taken.dumps)?;
    if judgement.last_run.is_none() && !judgement.is_firm() {
        // Another process may have given only the middle dump.
        judgement.last_run = session.judge(&session.taken.dumps[1..])?.last_run;
    }
    let Some(question) = question(&judgement) else { return Ok(()) };
    let reason = format!("The first {SERIES} dumps left {question}");
    session.say(&format!(
        "{reason}, so gdiff takes up to {MOST_DUMPS} more, for a minute at most. Ctrl-C reports at once"
    ));
    session.shared.progress.inc_length(MOST_DUMPS.into());
    let outcome = go_on(session, has_time);
    let ending = outcome.as_deref().unwrap_or_default();
    let more = counted(session.taken.dumps.len() - SERIES, "more dump");
    session.taken.log.notes.push(format!("{reason}, so gdiff took {more}{ending}"));
    outcome.map(drop)
}

/// Returns what came of the further dumps, as the end of a sentence.
fn go_on(session: &mut Session, has_time: impl Fn() -> bool) -> Result<&'static str, Failure> {
    const UNSETTLED: &str = ", which did not settle that";
    let (mut quiet_dumps, mut ending) = (0, UNSETTLED);
    for _ in (0..MOST_DUMPS).take_while(|_| has_time()) {
        session.taken.log.asked += 1;
        extend(session)?;
        let judgement = session.judge(&session.taken.dumps)?;
        quiet_dumps = if question(&judgement).is_none() { quiet_dumps + 1 } else { 0 };
        ending = match quiet_dumps {
            0 => UNSETTLED,
            _ if judgement.undecided > 0 && !judgement.is_firm() => ". What is still undecided needs more than time",
            _ if judgement.undecided > 0 => ", until there was a likely or certain finding",
            _ => ", which settled that",
        };
        // A leak can miss an interval or two, so one quiet dump does not clear it.
        if judgement.is_firm() || quiet_dumps == SERIES {
            break;
        }
    }
    Ok(ending)
}

/// What more dumps could settle, in words. `None` once there is a firm finding, as the report should not wait then.
fn question(judgement: &Judgement) -> Option<String> {
    let open =
        [(judgement.keys(Strength::Possible).count(), "possible finding"), (judgement.lacking_time, "undecided stack")];
    let mut open: Vec<_> =
        open.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect();
    // Only further dumps tell a restart from replicas that take turns.
    let is_new_process = judgement.last_run.is_some_and(|dumps| dumps < SERIES);
    open.extend(is_new_process.then(|| "a doubt about which process answers".to_owned()));
    (!open.is_empty() && !judgement.is_firm()).then(|| words::list(&open))
}
