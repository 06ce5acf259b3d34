//! A leak: a count that keeps growing, of goroutines that do not end, or the remains of one.
//!
//! Traffic that swells looks alike, but its goroutines end. So does a pool whose workers gather at
//! their queue, but there are no more of them than before.

use super::prelude::*;

/// No query's rows, and no transaction, are rightly open for this long.
const OPEN_HANDLE_MINUTES: u32 = 30;
/// From one dump, this many idle goroutines of one kind are worth a look.
const MULTITUDE: u64 = 10 * CROWD;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    let is_open_handle = facts.yes(AtRest) && facts.yes(Bounded) && facts.yes(Aged);
    let is_left_behind = facts.yes(StarterGone) && facts.yes(Stays) && !facts.yes(Moves);
    first_of([
        (facts.yes(Rises) && facts.yes(Exits), Excused(Exits)),
        (facts.yes(Rises) && facts.yes(Recycled) && facts.yes(InHelper), CannotTell(Lack::Time)),
        (facts.yes(Rises) && facts.yes(Recycled), Excused(Recycled)),
        (facts.yes(Grows) && facts.yes(StarterGone) && facts.yes(Aged), strong(Grows)),
        (facts.yes(Grows), weak(Grows)),
        (facts.yes(Rises) && facts.yes(Wakes) && !facts.yes(Stays), Excused(Wakes)),
        (facts.yes(EndsByItself) && !facts.has_ids, Excused(EndsByItself)),
        (is_open_handle && facts.minutes >= OPEN_HANDLE_MINUTES, weak(Bounded)),
        ((facts.yes(Rises) && !facts.yes(AtRest)) || is_open_handle || facts.yes(Stranded), CannotTell(Lack::Time)),
        (is_left_behind && facts.size >= if facts.yes(Overtaken) { SEVERAL } else { CROWD }, CannotTell(Lack::Intent)),
        (!facts.is_series && facts.size >= MULTITUDE, CannotTell(Lack::Time)),
    ])
}
