//! A spin: the same goroutine is running in the same function in every dump.
//!
//! Busy workers look alike, but they have someone who feeds them.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    if !facts.yes(AlwaysRuns) {
        return None;
    }
    let is_fed = facts.yes(KinAtWork) || facts.yes(KinSends);
    let is_request = facts.yes(InWork) && !facts.yes(NamedToLast);
    first_of([
        (facts.yes(Stackless), CannotTell(Lack::Ids)),
        (is_request && (facts.has_ids || !facts.yes(KinAtWork)), weak(InWork)),
        (facts.yes(InPipeline), Excused(InPipeline)),
        (facts.yes(BareLoop) && !is_fed && !facts.yes(IsMain), weak(BareLoop)),
        (true, CannotTell(Lack::Intent)),
    ])
}
