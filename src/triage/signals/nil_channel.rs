//! A wait on a nil channel, which can never end.
//!
//! Healthy programs receive from one on purpose: `<-ctx.Done()` is nil for a context that is never
//! cancelled. That happens in `Run` and its like, and in small closures that wait to clean up.

use crate::model::{Frame, Symbol, Wait};
use crate::triage::finding::{Confidence, Signal, Suspect, activity};
use crate::triage::naming;
use crate::triage::scene::{Scene, Spot};

pub fn judge<'a>(scene: &Scene<'a>, spot: &Spot<'a>) -> Option<Suspect> {
    let confidence = match spot.wait {
        Wait::NilSend | Wait::NilRange => Confidence::Certain,
        Wait::NilReceive if !is_deliberate(spot) => Confidence::Likely,
        _ => return None,
    };
    let mut suspect = Suspect::hang(
        scene,
        spot,
        Signal::NilChannel,
        confidence,
        activity(spot),
        "where that channel should have been made",
    );
    suspect.confidence = confidence;
    Some(suspect.because("Nothing can ever wake a goroutine that waits on a nil channel."))
}

/// Whether the goroutine was meant to block for the life of the program.
pub fn is_deliberate(spot: &Spot) -> bool {
    let looks_like_stop_signal = || {
        let is_lasting = |site: Symbol| site.is_closure || naming::is_resting(&site) || naming::is_tidying(&site);
        spot.role.work.is_none()
            && (spot.role.is_main || !spot.role.is_own() || spot.site().map(Frame::symbol).is_none_or(is_lasting))
    };
    spot.wait == Wait::Forever
        || (spot.wait == Wait::NilReceive
            && (spot.role.rest.is_some() || spot.role.may_last || looks_like_stop_signal()))
}
