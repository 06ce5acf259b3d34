//! A blocked write to a socket, a pipe or a log.
//!
//! A slow download looks alike, and so does a goroutine that writes to disk all the time.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    if facts.wait != Wait::Write {
        return None;
    }
    first_of([
        (facts.yes(Aged), strong(Stays)),
        (facts.yes(BufferFull), weak(BufferFull)),
        ((facts.size > 1 && facts.has_ids) || facts.yes(Frozen), weak(Stays)),
        (true, CannotTell(Lack::Time)),
    ])
}
