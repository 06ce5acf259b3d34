//! A stall at start-up or shutdown: the main goroutine still initialising, or `Close` not returning.
//!
//! `main` at its final wait looks alike, and so does a function that waits for the word to stop.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    if facts.yes(AtRest) || facts.wait == Wait::Running || facts.wait.is_lock() {
        return None;
    }
    // A program spends its life in a channel wait or a read, but not in a call, a sleep or a rate limit.
    let is_unfinished = facts.yes(Calling) || facts.yes(Paced) || facts.yes(Sending) || facts.wait == Wait::Sleep;
    let awaits_others = matches!(facts.wait, Wait::WaitGroup | Wait::Cond | Wait::Receive | Wait::Range);
    first_of([
        (facts.yes(Initialising), strong(Initialising)),
        (facts.yes(AwaitsStop), Excused(AwaitsStop)),
        (facts.yes(NamedToStop) && awaits_others, weak(NamedToStop)),
        (facts.yes(NamedToStart) && is_unfinished, weak(NamedToStart)),
        (facts.yes(NamedToStop) || facts.yes(NamedToStart), CannotTell(Lack::Intent)),
        (facts.yes(IsMain) && facts.yes(Paced), CannotTell(Lack::Intent)),
    ])
}
