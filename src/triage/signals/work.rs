//! Unfinished work: the same goroutine in the middle of a request, a call, a reconcile or a test.
//!
//! Watches, event streams and long polls last by design. They wait in a select or read from their
//! client, so in an HTTP request those waits prove nothing by themselves.

use crate::model::Wait;
use crate::triage::finding::{Signal, Suspect, activity, likely_if};
use crate::triage::scene::{Scene, Spot};
use crate::triage::stay::Basis;

pub fn judge<'a>(scene: &Scene<'a>, spot: &Spot<'a>) -> Option<Suspect> {
    let (role, stay) = (&spot.role, spot.stay);
    // Requests that pass by can blur the count of those that are stuck in a wait that never lasts.
    let is_blurred = stay.is_nearly_flat && (spot.is_sending() || matches!(spot.wait, Wait::WaitGroup | Wait::Cond));
    let work = role.work.filter(|_| (stay.is_stuck() || is_blurred) && role.rest.is_none() && !role.is_calling())?;
    let children = || scene.children(spot).filter(|child| child.own_entry().is_some());
    let busy_children: u64 = children().filter(|child| child.stay.is_moving).map(|child| child.stay.last.max(1)).sum();
    let is_unsteady = scene.basis == Basis::Counts && (!(stay.is_flat || is_blurred) || scene.is_passed_by(spot));
    if is_unsteady || 2 * busy_children >= stay.held {
        return None;
    }
    let has_blocked_child = children().any(|child| child.stay.held > 0 && child.is_sending());
    // The handler itself is one frame; a stream waits there, and a request for a reply deeper down.
    let is_in_helper =
        spot.stack.frames.iter().skip(role.site.unwrap_or(0)).take_while(|frame| !frame.is_standard).count() > 1;
    let is_strong = match spot.wait {
        _ if spot.is_sending() => true,
        _ if role.may_last => return None,
        Wait::WaitGroup | Wait::Cond => true,
        Wait::Sleep | Wait::Unknown => return None,
        _ if work.bounded || has_blocked_child => true,
        Wait::Syscall => stay.is_aged() || stay.held > 1,
        Wait::Receive | Wait::Range if is_in_helper || role.site.is_some_and(|site| site > 0) => false,
        Wait::Read if stay.is_aged() && is_in_helper => false,
        _ => return None,
    };
    let check = match spot.wait {
        Wait::Send => "who should receive; if the channel is a semaphore, whether every path gives its slot back",
        Wait::WaitGroup => "whether every goroutine that was added calls Done on every path",
        Wait::Cond => {
            "whether the signal can come before the wait, and whether the wait is in a loop that tests its condition"
        }
        Wait::Syscall => "the file, device or child process that the system call waits for",
        _ => "what should answer, and whether the wait has a deadline",
    };
    let check = work.check.as_deref().unwrap_or(check);
    let suspect = Suspect::hang(scene, spot, Signal::Work, likely_if(is_strong), activity(spot), check);
    Some(suspect.because(format!("This is in the middle of work that should finish ({}).", work.reason)))
}
