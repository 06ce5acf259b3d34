//! Facts from the source at a cohort's line, and about the other side of its channel.

use crate::model::Wait;
use crate::model::code::{Case, ChannelKind, Direction, Part};
use crate::triage::channel::{self, OtherSide};
use crate::triage::cohort::Cohort;
use crate::triage::fact::Fact::*;
use crate::triage::fact::{Facts, Witness};
use crate::triage::scene::Scene;

/// A queue is waited on through its own method and at most one wrapper.
const INTAKE_DEPTH: usize = 2;

pub fn observe<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>, facts: &mut Facts) {
    let Some(line) = cohort.line.filter(|_| cohort.role.rest.is_none()) else { return };
    let (cases, part) = (cohort.cases(), part(scene, cohort));
    let awaited = || channel::awaited_cases(cohort);
    let is_own_wait = !cohort.role.is_calling() && !cohort.wait.is_lock() && cohort.wait != Wait::Running;
    let offers = awaited().any(|case| case.direction == Direction::Send);
    let is_timed = cohort.wait == Wait::Sleep || cases.iter().any(Case::is_timer);
    let is_intake = part == Part::Intake && !matches!(cohort.wait, Wait::Write | Wait::WaitGroup);
    let awaits_round = part == Part::Repeat && is_timed && cohort.role.work.is_none();
    let other_side = if cohort.persists() { channel::other_side(scene, cohort) } else { None };
    let is_side = |is_it: fn(OtherSide) -> bool| other_side.map(is_it);
    let is_told_to_stop = |case: &Case| match case.kind {
        ChannelKind::Context | ChannelKind::OsSignal => true,
        // Whoever waits for a goroutine's end in a helper, as `Close` does, expects it soon.
        ChannelKind::Closed => cohort.role.work.is_none() && !facts.yes(NamedToStop) && !case.is_local,
        ChannelKind::Data | ChannelKind::Timer(_) => false,
    };
    let awaits_stop = !cases.is_empty() && cases.iter().all(is_told_to_stop);
    for (fact, holds) in [
        (Serves, Some(is_own_wait && !cohort.is_sending() && (is_intake || awaits_round))),
        (AwaitsStop, Some(awaits_stop && !matches!(other_side, Some(OtherSide::Gone | OtherSide::HeldUp(..))))),
        (Generates, Some(offers && line.part == Part::Repeat)),
        (Retries, Some(cohort.is_retrying())),
        (Handles, Some(part == Part::Handling)),
        (Cancellable, Some(cases.len() > awaited().count() && !is_timed)),
        (Timed, Some(is_timed)),
        (EndsByItself, Some(is_timed && part == Part::Step)),
        (InPipeline, (cohort.wait == Wait::Running).then(|| channel::is_in_pipeline(scene, cohort))),
        (OutlastsTimer, outlasts_timer(scene, cohort)),
        (OwnChannel, awaited().next().map(|_| awaited().all(|case| case.is_local))),
        (NamedToSend, (!cases.is_empty()).then_some(offers)),
        (PeerGone, is_side(|side| matches!(side, OtherSide::Gone))),
        (PeerAbsent, is_side(|side| matches!(side, OtherSide::Absent))),
        (PeerAtWork, is_side(|side| matches!(side, OtherSide::AtWork))),
        (PeerIdle, is_side(|side| matches!(side, OtherSide::Idle))),
    ] {
        facts.set(fact, Witness::Source, holds);
    }
}

/// The part that the wait plays in the nearest loop around it, which may be in a caller, as with a queue's `Pop`.
fn part(scene: &Scene, cohort: &Cohort) -> Part {
    let Some(site) = cohort.site() else { return Part::Step };
    let frames = cohort.stack.non_standard_frames().skip_while(|frame| !std::ptr::eq(*frame, site));
    let mut parts = frames.map_while(|frame| scene.code.at(frame)).map(|line| line.part).enumerate();
    // A channel of its own making answers one question, whatever loop asks it.
    let is_exchange = cohort.cases().iter().any(|case| case.is_local && case.kind == ChannelKind::Data);
    match parts.find(|&(_, part)| part != Part::Step) {
        // In `for w.handleNext() {}` the call both takes the work and does it.
        Some((callers, Part::Intake)) if callers > INTAKE_DEPTH || (callers > 0 && is_exchange) => Part::Handling,
        found => found.map_or(Part::Step, |(_, part)| part),
    }
}

/// A goroutine that seems to stay for longer than its timer runs is going round a loop.
fn outlasts_timer(scene: &Scene, cohort: &Cohort) -> Option<bool> {
    let length = |case: &Case| if let ChannelKind::Timer(length) = case.kind { length } else { None };
    let shortest = cohort.cases().iter().filter_map(length).min()?;
    let is_throughout = cohort.stays.iter().any(|stay| scene.process.is_throughout(stay));
    Some(is_throughout && scene.process.seconds()? > shortest.as_secs_f64())
}
