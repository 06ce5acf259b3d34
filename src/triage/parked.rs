//! Ranks the stacks that stayed put for no known reason.

use super::cohort::Cohort;
use super::fact::{Fact, Facts};
use crate::model::Wait;

/// Odd waits come before ordinary ones, and the program's own code before libraries'.
pub fn suspicion(cohort: &Cohort, facts: &Facts) -> impl Ord + use<> {
    let is_in_request = facts.yes(Fact::InWork) && !facts.yes(Fact::NamedToLast);
    let is_named_to_wait = facts.yes(Fact::NamedToRest) || facts.yes(Fact::NamedToLast);
    // A select and a sleep are how loops idle. A plain receive is as often a wait for one thing.
    let awaits_one_thing = !matches!(cohort.wait, Wait::Select | Wait::Sleep | Wait::Read);
    let is_blocked = cohort.oddness() == super::cohort::Oddness::Blocked;
    (
        is_blocked,
        is_in_request,
        facts.yes(Fact::OwnCode),
        !is_named_to_wait,
        facts.yes(Fact::StarterGone),
        awaits_one_thing,
        cohort.size(),
    )
}
