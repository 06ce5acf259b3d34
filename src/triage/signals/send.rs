//! An abandoned send: nobody is left to receive.
//!
//! A generator waits in a send for as long as nobody wants its next value, and the early stages of
//! a pipeline are always found in one. Both have goroutines at work nearby, or are named for the job.

use crate::model::{Frame, Wait};
use crate::triage::finding::{Signal, Suspect, activity, likely_if};
use crate::triage::naming;
use crate::triage::scene::{Scene, Spot};
use crate::triage::stay::Basis;

/// No pipeline has this many goroutines in one stage with none of them at work.
const CROWD: u64 = 100;

pub fn judge<'a>(scene: &Scene<'a>, spot: &Spot<'a>) -> Option<Suspect> {
    let stay = spot.stay;
    let is_crowd = stay.last >= CROWD;
    let is_stuck = stay.is_stuck() || (scene.basis == Basis::Age && is_crowd);
    if !spot.is_sending()
        || spot.role.rest.is_some()
        || spot.role.work.is_some()
        || !is_stuck
        || has_consumer(scene, spot)
    {
        return None;
    }
    let is_producer = spot.stack.non_standard_frames().any(|frame| naming::is_producing(&frame.symbol()));
    let is_orphaned = scene.is_orphaned(spot);
    let has_waiting_parent = scene.parents(spot).any(|parent| {
        parent.wait == Wait::WaitGroup
            && !parent.role.is_main
            && parent.site().is_some_and(|site| !naming::is_resting(&site.symbol()))
    });
    let calls = spot.stack.non_standard_frames().filter(|frame| !frame.symbol().is_closure).count();
    let (is_strong, why) = match () {
        () if is_crowd => (
            is_orphaned || stay.is_aged(),
            "So many senders with nobody at work are left over from a leak, even if it has stopped.",
        ),
        () if is_producer || (scene.basis == Basis::Counts && !stay.is_flat) => return None,
        () if has_waiting_parent => {
            (true, "The goroutine that started it waits for it to finish, and so cannot be receiving.")
        }
        // One goroutine that sends from its own top function is just what a generator looks like.
        () if is_orphaned
            && (stay.held > 1 || calls > 1 || spot.site().is_some_and(|site| naming::is_answering(&site.symbol()))) =>
        {
            (stay.is_aged() || stay.held > 1, "The goroutine that started it has ended.")
        }
        () if calls > 1 || (spot.wait == Wait::Send && spot.role.site > Some(0) && stay.held > 1) => {
            (false, "It stopped in the middle of a call, not at the top of a producer's loop.")
        }
        () => return None,
    };
    let claim = if spot.wait == Wait::Send {
        "waiting to send on a channel that nobody receives from".to_owned()
    } else {
        activity(spot)
    };
    let check =
        "who should receive, and whether it can return early; a buffer or a select on cancellation frees the sender";
    Some(Suspect::hang(scene, spot, Signal::Send, likely_if(is_strong), claim, check).because(why))
}

/// Whether goroutines of the same type, or started by the same code, are getting work done.
fn has_consumer<'a>(scene: &Scene<'a>, spot: &Spot<'a>) -> bool {
    let is_at_work = |other: &Spot| other.stay.is_moving && other.role.rest.is_none();
    let starter = spot.stack.creator.as_deref().map(Frame::symbol).filter(|creator| creator.short != "main.main");
    let entry = spot.own_entry().map(Frame::symbol);
    let owners = [starter, entry].into_iter().flatten().filter(|symbol| symbol.name != "main" && symbol.name != "init");
    scene.kin(spot).any(is_at_work)
        || owners.flat_map(|symbol| scene.of_owner(symbol.owner())).any(is_at_work)
        || starter.is_some() && scene.siblings(spot).any(is_at_work)
}
