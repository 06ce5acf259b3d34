//! A channel whose other side has gone, or waits for this one in turn. Only the source shows either.
//!
//! A loop may rightly rest on a channel that nothing feeds, as when a feature is switched off.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    let is_cycle = facts.yes(InCycle) && !facts.wait.is_lock();
    if !(is_cycle || facts.yes(PeerGone)) || facts.size == 0 {
        return None;
    }
    let is_repeated = facts.size > 1 || facts.yes(Rises);
    first_of([
        (is_cycle, strong(InCycle)),
        (facts.yes(Timed) && !facts.yes(Sending), Excused(Timed)),
        (facts.yes(Serves) && !(facts.yes(OwnChannel) && is_repeated), Excused(Serves)),
        (facts.yes(IsMain) && !facts.yes(Sending) && !facts.yes(InHelper), Excused(IsMain)),
        // A shutdown ends loops on purpose, and leaves their senders until the program exits.
        (facts.yes(ShuttingDown) && !facts.yes(IsMain) && !facts.yes(StarterWaits), CannotTell(Lack::Time)),
        (facts.yes(Sending) && (!facts.yes(OwnChannel) || facts.yes(Stays)), strong(PeerGone)),
        (facts.yes(Moves) || !(facts.yes(Stays) || facts.yes(Aged) || facts.yes(Bottleneck)), Excused(Stays)),
        (facts.yes(InWork) && !facts.yes(Serves), strong(PeerGone)),
        (is_repeated || facts.yes(InHelper), weak(PeerGone)),
        (true, CannotTell(Lack::Intent)),
    ])
}
