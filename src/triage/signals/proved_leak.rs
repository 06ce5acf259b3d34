//! A leak that the runtime or goleak has proved.
//!
//! The runtime also reports a deliberate `select {}`, and `<-ctx.Done()` on a context that never ends.

use super::prelude::*;

pub fn judge(facts: &Facts) -> Option<Outcome> {
    match facts.wait {
        _ if !facts.yes(Leaked) => None,
        Wait::Forever => Some(Excused(AtRest)),
        Wait::NilReceive => super::nil_channel::excuse(facts).or(Some(proof(Leaked))),
        // A debug=1 profile prints `select {}` as a select, but `main` is the one that does it on purpose.
        _ if facts.yes(IsMain) && facts.yes(AtRest) => Some(Excused(IsMain)),
        _ => Some(proof(Leaked)),
    }
}
