//! An outgoing call that is never answered, or a wait in a library's known trouble spot.
//!
//! A long poll looks alike, and so does a busy loop that spends nearly all its time in the call. Ids
//! and changing arguments expose the loop; only its name can speak for the long poll.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    if !facts.yes(Calling) || facts.wait.is_lock() {
        return None;
    }
    let is_for_work = facts.yes(InWork) || facts.yes(ServesWork);
    first_of([
        (facts.yes(PassedBy) && facts.yes(Falls) && !facts.yes(Rises), Excused(Falls)),
        (facts.yes(PassedBy) && !facts.has_ids && !facts.yes(Grows) && !facts.yes(Aged), CannotTell(Lack::Ids)),
        (facts.yes(ChildrenAtWork) && !facts.yes(Aged), CannotTell(Lack::Time)),
        (facts.yes(InTrouble), if facts.yes(Aged) { strong(InTrouble) } else { weak(InTrouble) }),
        // A pool of busy workers is as many in every dump, so it takes ids or a silent type to tell.
        (!is_for_work && !facts.has_ids && facts.yes(KinAtWork) && !facts.yes(Grows), CannotTell(Lack::Ids)),
        (is_for_work && facts.yes(Aged), weak(Calling)),
        (facts.yes(NamedToLast) && (is_for_work || facts.yes(Aged)), CannotTell(Lack::Intent)),
        (facts.yes(NamedToLast), Excused(NamedToLast)),
        (is_for_work || facts.yes(Aged) || facts.size > 1, weak(Calling)),
        (true, CannotTell(Lack::Time)),
    ])
}
