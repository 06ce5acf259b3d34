//! Finds whom a cohort waits for, when that is not a lock's holder.

use super::channel::{self, OtherSide};
use super::cohort::{Cohort, Oddness};
use super::holder::Candidate;
use super::link::Tie;
use super::naming;
use super::scene::{RELATIVES, Scene, unit};
use crate::model::code::Part;
use crate::model::{Frame, Wait};
use crate::rules::RuleKind;

pub fn awaited<'s, 'a>(scene: &'s Scene<'a>, waiter: &Cohort<'a>) -> Option<Candidate<'s, 'a>> {
    let is_in_library = waiter.role.has_rule(RuleKind::Trouble);
    let waits_outside = waiter.role.is_calling() && !is_in_library && waiter.site().is_none();
    if !waiter.waits_for_others() || waits_outside {
        return None;
    }
    if waiter.role.is_calling() {
        return last_request(scene, waiter).or_else(|| leader(scene, waiter));
    }
    let other_side = channel::other_side(scene, waiter);
    // A loop that waits for work waits for nobody in particular, and each call has its own child.
    let is_serving = waiter.line.is_some_and(|line| line.part == Part::Intake) && !waiter.is_sending();
    let is_shared = channel::awaited_cases(waiter).all(|case| !case.is_local);
    match other_side {
        Some(OtherSide::Gone) => return None,
        Some(OtherSide::HeldUp(other, peer)) if !is_serving && is_shared => return Some((other, Tie::OtherSide(peer))),
        _ => {}
    }
    let is_known = matches!(other_side, Some(OtherSide::AtWork | OtherSide::Idle)) && waiter.is_sending();
    (leader(scene, waiter).or_else(|| child(scene, waiter)))
        .or_else(|| server(scene, waiter).filter(|_| !is_known && !is_serving))
        .or_else(|| worker(scene, waiter))
}

fn is_stuck(cohort: &&Cohort) -> bool {
    cohort.oddness() == Oddness::Blocked && cohort.history.window.is_some_and(|window| !window.is_over)
}

/// A library's graceful shutdown waits for the requests that are still being served.
fn last_request<'s, 'a>(scene: &'s Scene<'a>, waiter: &Cohort<'a>) -> Option<Candidate<'s, 'a>> {
    let in_library = &waiter.stack.frames[..waiter.role.site.unwrap_or(waiter.stack.frames.len())];
    in_library.iter().find(|frame| naming::is_stopping(&frame.symbol()))?;
    let is_request =
        |other: &&Cohort| other.role.work.is_some() && other.persists() && other.oddness() > Oddness::AtRest;
    let requests = scene.cohorts.iter().filter(is_request).filter(|other| other.index != waiter.index);
    Some((requests.max_by_key(|request| (request.oddness(), request.size()))?, Tie::LastRequest))
}

/// Callers of a singleflight, a pool or a semaphore wait for those that got further in the same function.
fn leader<'s, 'a>(scene: &'s Scene<'a>, waiter: &Cohort<'a>) -> Option<Candidate<'s, 'a>> {
    let (site, frames) = (waiter.site()?, &waiter.stack.frames);
    let is_slot =
        |frame: &Frame| matches!(frame.symbol().package.rsplit('/').next(), Some("singleflight" | "semaphore"));
    // An outgoing call waits for the outside, unless it is still queueing for a slot.
    if waiter.role.has_rule(RuleKind::Call) && !is_slot(frames.first()?) {
        return None;
    }
    let (library, callers) = frames.split_at(waiter.role.site?);
    let library = library.iter().filter(|frame| is_slot(frame) || waiter.role.is_calling());
    let mut shared = library.chain(callers.iter().take_while(|frame| unit(frame) == unit(site)));
    shared.find_map(|frame| {
        let is_beyond = |other: &&Cohort| {
            // A semaphore's slot is taken first, while a singleflight's code may put either side first.
            let may_precede = || !waiter.is_sending() && !other.is_sending();
            // Two sends in one function may as well be its two branches.
            let calls = other.stack.frames.iter().skip(usize::from(other.wait == Wait::Send));
            let mut calls = calls.filter(|own| own.function_key == frame.function_key);
            calls.any(|own| own.line > frame.line || (own.line < frame.line && may_precede()))
        };
        let is_held_up = |other: &&Cohort| is_stuck(other) || may_be_stuck(other) || is_unanswered(other);
        let others = scene.in_function(frame).take(RELATIVES).filter(|other| other.index != waiter.index);
        Some((others.filter(is_held_up).find(is_beyond)?, Tie::Leader(frame)))
    })
}

/// A read in the middle of a request is a call, in a protocol that the rule tables do not know.
fn is_unanswered(cohort: &Cohort) -> bool {
    let is_call = cohort.wait == Wait::Read && cohort.role.is_in_helper && cohort.role.work.is_some();
    is_call && cohort.role.rest.is_none() && cohort.history.window.is_some_and(|window| !window.is_over)
}

/// Without ids, a stuck call shows as a count that one more passes through now and then.
fn may_be_stuck(cohort: &Cohort) -> bool {
    let least = cohort.counts.least();
    cohort.role.is_calling() && cohort.stays.is_empty() && least > 0 && cohort.counts.peak() <= least + 1
}

fn child<'s, 'a>(scene: &'s Scene<'a>, parent: &Cohort<'a>) -> Option<Candidate<'s, 'a>> {
    let is_awaited = |child: &&Cohort| {
        // A supervisor rests beside its workers whatever they do, and nearly all are `main`'s children.
        let is_paired = parent.size() > 1 && parent.size() <= child.size();
        let awaits_end =
            parent.wait == Wait::WaitGroup && (!parent.role.is_main || (is_stuck(child) && parent.has_started(child)));
        let is_holding_up = is_stuck(child) || child.wait == Wait::WaitGroup;
        let is_waiting = parent.wait != Wait::Send && (parent.role.work.is_some() || is_paired || awaits_end);
        child.role.rest.is_none() && child.persists() && is_waiting && (is_holding_up || awaits_end)
    };
    Some((scene.children(parent).find(is_awaited)?, Tie::Child))
}

/// Callers that hand work to a loop are stuck because that loop is.
fn server<'s, 'a>(scene: &'s Scene<'a>, waiter: &Cohort<'a>) -> Option<Candidate<'s, 'a>> {
    let is_caller = waiter.role.is_in_helper || waiter.role.work.is_some();
    if !is_caller || !matches!(waiter.wait, Wait::Send | Wait::Receive | Wait::Select) {
        return None;
    }
    let is_away = |other: &&Cohort| {
        let is_held_up = other.role.is_in_helper && matches!(other.wait, Wait::Read | Wait::Syscall | Wait::Sleep);
        is_stuck(other)
            || (is_held_up && waiter.wait == Wait::Send && other.history.window.is_some() && other.role.rest.is_none())
    };
    let is_loop =
        |other: &&Cohort| other.role.work.is_none() && other.stack.shape != waiter.stack.shape && is_away(other);
    Some((scene.kin(waiter).find(is_loop)?, Tie::Server))
}

/// `Close` may wait for a worker that looks idle, because it was never told to stop.
fn worker<'s, 'a>(scene: &'s Scene<'a>, waiter: &Cohort<'a>) -> Option<Candidate<'s, 'a>> {
    naming::stopping_step(waiter.stack).filter(|_| waiter.wait != Wait::Send)?;
    let is_worker =
        |other: &&Cohort| other.persists() && other.role.rest.is_none() && other.stack.shape != waiter.stack.shape;
    let mut workers = scene.kin(waiter).filter(is_worker);
    let first = workers.next()?;
    workers.next().is_none_or(|second| second.oddness() < first.oddness()).then_some((first, Tie::Worker))
}
