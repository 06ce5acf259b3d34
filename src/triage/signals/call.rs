//! An outgoing call that is never answered, or a wait in a library's known trouble spot.
//!
//! A long poll looks alike, and so does a busy loop that spends nearly all its time in the call.
//! Ids and changing arguments expose the loop; only its name can expose the long poll.

use crate::rules::RuleKind as Kind;
use crate::triage::finding::{Signal, Suspect, activity, likely_if};
use crate::triage::scene::{Scene, Spot};
use crate::triage::stay::Basis;

/// Without ids, fewer calls than this are too often the same number by chance.
const STEADY_CALLS: u64 = 4;

pub fn judge<'a>(scene: &Scene<'a>, spot: &Spot<'a>) -> Option<Suspect> {
    let (role, stay) = (&spot.role, spot.stay);
    let rule = role.rule.filter(|_| role.is_calling() && stay.is_stuck())?;
    let is_trouble = rule.kind == Kind::Trouble;
    if role.may_last && !is_trouble {
        return None;
    }
    let is_for_work =
        role.work.is_some() || scene.parents(spot).any(|parent| parent.role.work.is_some() && !parent.role.may_last);
    let is_enough = match scene.basis {
        Basis::Counts => {
            stay.is_flat && !scene.is_passed_by(spot) && stay.held >= if is_trouble { 1 } else { STEADY_CALLS }
        }
        _ => is_trouble || is_for_work || stay.is_aged() || stay.held >= 2,
    };
    let check = rule.check.as_deref().unwrap_or("whether the call has a deadline, and what the other side is doing");
    let confidence = likely_if(is_trouble || (stay.is_aged() && (is_for_work || stay.held >= 2)));
    is_enough.then(|| Suspect::hang(scene, spot, Signal::Call, confidence, activity(spot), check))
}
