//! Unfinished work: a request, a call, a reconcile or a test that stays in one wait.
//!
//! Watches, event streams and long polls last by design. They wait in a select or read from their
//! client, most often in the handler itself, so those waits prove nothing alone.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    let has_own_signal =
        facts.yes(Calling) || facts.wait.is_lock() || matches!(facts.wait, Wait::Write | Wait::Running);
    if !facts.yes(InWork) || facts.yes(AtRest) || has_own_signal {
        return None;
    }
    let awaits_others = matches!(facts.wait, Wait::WaitGroup | Wait::Cond);
    let is_plain_receive = facts.wait == Wait::Receive;
    // A timeout that is longer than the series is a long poll's. One for an answer is shorter.
    let is_long_poll = facts.yes(EndsByItself)
        && facts.wait == Wait::Select
        && facts.yes(Stays)
        && !facts.yes(OutlastsTimer)
        && !facts.yes(OwnChannel);
    let is_unanswered = facts.yes(OwnChannel) && facts.no(Timed) && facts.yes(Overtaken);
    let lasting = if facts.yes(Aged) { strong } else { weak };
    first_of([
        (facts.yes(AwaitsStop), Excused(AwaitsStop)),
        (facts.yes(Serves) && !facts.yes(Timed) && !facts.yes(Bounded), Excused(Serves)),
        (facts.yes(Serves) && facts.yes(NamedToLast), Excused(Serves)),
        (facts.yes(KinGone) && !facts.yes(Sending), weak(KinGone)),
        (facts.yes(ChildrenAtWork) && facts.has_ids && !facts.yes(NamedToLast), CannotTell(Lack::Time)),
        (facts.yes(ChildrenAtWork) && !facts.yes(Stays), Excused(ChildrenAtWork)),
        (facts.yes(ChildrenAtWork) && !facts.yes(NamedToLast), CannotTell(Lack::Ids)),
        (facts.yes(PassedBy) && !facts.has_ids && !facts.yes(Grows) && !facts.yes(Aged), CannotTell(Lack::Ids)),
        (
            facts.yes(Sending) && facts.wait == Wait::Select && (facts.yes(Timed) || facts.yes(PeerAtWork)),
            CannotTell(Lack::Time),
        ),
        (facts.yes(Sending), strong(InWork)),
        (facts.yes(WaitsForStuck) && !facts.yes(NamedToLast), weak(WaitsForStuck)),
        (is_long_poll && !facts.yes(Grows) && !facts.yes(Bounded), Excused(Timed)),
        (facts.yes(NamedToLast) && (facts.yes(Bounded) || awaits_others), CannotTell(Lack::Intent)),
        (facts.yes(NamedToLast), Excused(NamedToLast)),
        (facts.yes(Bounded) || awaits_others, lasting(InWork)),
        (facts.yes(Grows) && !facts.yes(Exits), weak(Grows)),
        (facts.yes(Aged) && (facts.yes(Transferring) || facts.wait == Wait::Syscall), weak(InWork)),
        (facts.wait == Wait::Syscall && facts.size > 1, weak(InWork)),
        (is_plain_receive && facts.yes(InHelper), weak(InHelper)),
        (facts.yes(Retries) && facts.yes(Stays) && facts.has_ids && facts.size > 1, weak(Retries)),
        (is_unanswered, weak(Overtaken)),
        (facts.wait == Wait::Sleep && facts.yes(Handles), Excused(Handles)),
        (facts.wait == Wait::Sleep && facts.yes(EndsByItself) && !facts.has_ids, Excused(EndsByItself)),
        (facts.yes(Aged) && facts.yes(Overtaken) && facts.yes(InHelper), weak(Overtaken)),
        (facts.wait == Wait::Select && !facts.yes(InHelper) && facts.size < SEVERAL, Excused(InHelper)),
        (facts.wait == Wait::Sleep && !facts.has_ids && facts.size < SEVERAL, Excused(FewAmidTraffic)),
        (true, CannotTell(Lack::Intent)),
    ])
}
