//! A blocked write: the same goroutine in a write to a socket, a pipe or a log.
//!
//! A slow download looks alike, and so does a goroutine that writes to disk all the time.

use crate::model::Wait;
use crate::triage::finding::{Signal, Suspect, likely_if};
use crate::triage::scene::{Scene, Spot};
use crate::triage::stay::Basis;

pub fn judge<'a>(scene: &Scene<'a>, spot: &Spot<'a>) -> Option<Suspect> {
    let stay = spot.stay;
    if spot.wait != Wait::Write || !stay.is_stuck() {
        return None;
    }
    // A goroutine parks in a write only when the buffer is full. In a system call it may just be busy.
    let is_parked = spot.stack.frames.first().is_some_and(|top| top.function.ends_with("runtime_pollWait"));
    let is_enough = match scene.basis {
        Basis::Counts => stay.is_flat && stay.held >= 2 && is_parked,
        _ => is_parked || stay.held >= 2 || stay.is_aged(),
    };
    let claim = "blocked in a write that nothing drains".to_owned();
    let check = "whether the other end still reads, and whether the write has a deadline";
    is_enough.then(|| Suspect::hang(scene, spot, Signal::Write, likely_if(stay.is_aged()), claim, check))
}
