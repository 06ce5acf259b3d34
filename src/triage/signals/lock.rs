//! A lock that is never granted.
//!
//! Contention looks alike, since looping workers keep their ids. But Go's mutexes serve a waiter that
//! has starved for a millisecond, so under contention someone leaves the queue between dumps.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    if !facts.wait.is_lock() {
        return None;
    }
    // With ids, only a few workers that take turns can by chance be caught in the same places each time.
    let may_take_turns = facts.yes(TakesTurns) && (!facts.has_ids || facts.size < SEVERAL);
    first_of([
        (facts.yes(Aged), strong(Stays)),
        (facts.yes(ChangesHands) && !facts.yes(Grows), Excused(ChangesHands)),
        (facts.yes(InCycle), strong(InCycle)),
        (facts.yes(NeverReleased), strong(NeverReleased)),
        (facts.yes(NothingRuns), strong(NothingRuns)),
        (facts.yes(ChangesHands) || may_take_turns, CannotTell(Lack::Time)),
        (true, strong(Stays)),
    ])
}
