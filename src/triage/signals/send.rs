//! An abandoned send, outside a request: nobody is left to receive.
//!
//! A generator waits in a send for as long as nobody wants its next value, and the early stages of a
//! pipeline are always found in one. Both send from their own loop, and a pipeline has a stage at work.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    let may_be_sending = facts.wait == Wait::Select && facts.yes(NamedToSend) && facts.yes(InHelper);
    if facts.yes(AtRest) || facts.yes(InWork) || !(facts.yes(Sending) || may_be_sending) {
        return None;
    }
    let is_lasting = facts.yes(Aged) || facts.yes(Grows);
    let is_abandoned = facts.yes(StarterGone) && (facts.size > 1 || facts.yes(InHelper) || facts.yes(InClosure));
    let (is_steady, is_few) = (!facts.yes(Rises) && !is_abandoned, facts.size < SEVERAL);
    let is_served = (facts.yes(Trickles) || facts.yes(Moves)) && !facts.yes(Rises) && !facts.yes(InHelper);
    first_of([
        (facts.yes(Serves), Excused(Serves)),
        (facts.yes(KinGone), weak(KinGone)),
        (may_be_sending, CannotTell(Lack::Intent)),
        (facts.yes(Grows) && facts.yes(StarterGone), strong(StarterGone)),
        (facts.yes(PeerAtWork) && is_steady && !facts.yes(Aged), Excused(PeerAtWork)),
        (
            facts.yes(Generates) && is_steady && (is_few || !facts.yes(OwnChannel) || facts.yes(Loops)),
            Excused(Generates),
        ),
        (facts.yes(Cancellable) && is_steady && is_few && !facts.yes(InHelper), Excused(Cancellable)),
        // Where some are taken from time to time, the rest may just have had no customer.
        (is_served && facts.yes(Generates), Excused(Generates)),
        (is_served, CannotTell(Lack::Intent)),
        (facts.yes(Timed) && !facts.yes(Grows), CannotTell(Lack::Time)),
        (facts.size >= CROWD && (is_lasting || !facts.yes(KinAtWork)), weak(Stays)),
        (facts.yes(Rises) && !facts.yes(Exits) && facts.yes(InHelper), weak(Rises)),
        (facts.yes(KinAtWork) && !is_lasting && !facts.yes(InHelper) && !is_abandoned, Excused(KinAtWork)),
        (facts.yes(KinAtWork) && !is_lasting && !facts.yes(Frozen), CannotTell(Lack::Time)),
        (facts.yes(NamedToProduce) && !facts.yes(InHelper) && !is_abandoned, Excused(NamedToProduce)),
        (facts.yes(NamedToProduce), CannotTell(Lack::Intent)),
        (facts.yes(StarterWaits), weak(StarterWaits)),
        (facts.yes(ServesWork), weak(ServesWork)),
        (facts.yes(KinSends), weak(KinSends)),
        (is_abandoned, weak(StarterGone)),
        (facts.yes(InHelper) && !facts.yes(NamedToRest), weak(InHelper)),
        (true, CannotTell(Lack::Intent)),
    ])
}
