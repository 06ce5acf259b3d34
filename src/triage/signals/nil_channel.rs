//! A wait on a nil channel, which can never end.
//!
//! Healthy programs receive from one on purpose: `<-ctx.Done()` is nil for a context that is never
//! cancelled. That happens in `Run` and its like, and in small closures that wait to clean up.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    match facts.wait {
        _ if facts.size == 0 => None,
        Wait::NilSend | Wait::NilRange => Some(proof(Stays)),
        Wait::NilReceive => excuse(facts).or(Some(if facts.yes(InWork) { strong(InWork) } else { weak(OwnCode) })),
        _ => None,
    }
}

/// Why the goroutine seems meant to block for the life of the program, if it does.
pub fn excuse(facts: &Facts) -> Option<Outcome> {
    let is_background = !facts.yes(InWork);
    first_of([
        (facts.yes(AtRest), Excused(AtRest)),
        (facts.yes(NamedToLast), Excused(NamedToLast)),
        (is_background && facts.yes(IsMain), Excused(IsMain)),
        (is_background && !facts.yes(OwnCode), Excused(OwnCode)),
        (is_background && facts.yes(InClosure), Excused(InClosure)),
        (is_background && facts.yes(NamedToRest), Excused(NamedToRest)),
    ])
}
