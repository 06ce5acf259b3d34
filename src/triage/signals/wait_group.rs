//! A WaitGroup that nobody is left to finish.
//!
//! A supervisor waits on one for the life of the program, but its workers are there in the dump.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    if facts.wait != Wait::WaitGroup || facts.yes(AtRest) || facts.yes(InWork) || !facts.yes(OwnCode) {
        return None;
    }
    let is_named_supervisor = facts.yes(NamedToRest) || facts.yes(NamedToLast) || facts.yes(IsMain);
    first_of([
        (!facts.no(HasWorkers), Excused(HasWorkers)),
        (is_named_supervisor, Excused(NamedToRest)),
        (true, weak(HasWorkers)),
    ])
}
