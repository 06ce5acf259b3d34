//! A loop that has stopped part of the way through one piece of its work. Only the source shows that.
//!
//! A supervisor looks alike, since it waits within each round for the end of what it started. It does
//! so on a channel of its own. No other wait is sure enough to be a finding.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    let is_background = !facts.yes(InWork) && !facts.yes(Calling) && !facts.yes(Sending);
    if !facts.yes(Handles) || !is_background || facts.wait != Wait::Receive {
        return None;
    }
    first_of([
        (facts.yes(AwaitsStop), Excused(AwaitsStop)),
        (facts.yes(PeerAtWork), Excused(PeerAtWork)),
        // A timer that has been stopped, or drained already, never fires.
        (facts.yes(Timed) && (facts.yes(Aged) || facts.yes(Awaited)), CannotTell(Lack::Intent)),
        (facts.yes(Timed), Excused(Timed)),
        (facts.yes(OwnChannel), Excused(OwnChannel)),
        (true, CannotTell(Lack::Time)),
    ])
}
