//! A stall at start-up or shutdown: the main goroutine still initialising, or `Close` not returning.
//!
//! `main` at its final wait looks alike, so the wait must be in code that is named for starting or
//! stopping, and must not be the kind in which a server spends its life.

use crate::model::{Frame, Wait};
use crate::rules::RuleKind as Kind;
use crate::triage::finding::{Signal, Suspect, activity, likely_if};
use crate::triage::naming;
use crate::triage::scene::{Scene, Spot};
use crate::triage::stay::Basis;

pub fn judge<'a>(scene: &Scene<'a>, spot: &Spot<'a>) -> Option<Suspect> {
    if spot.wait == Wait::Running || spot.role.has_rule(Kind::Idle) || spot.role.has_rule(Kind::Stream) {
        return None;
    }
    shutdown(scene, spot).or_else(|| start_up(scene, spot))
}

fn shutdown<'a>(scene: &Scene<'a>, spot: &Spot<'a>) -> Option<Suspect> {
    let near_top = spot.stack.non_standard_frames().take(4);
    let stop = near_top.map(|frame| frame.symbol()).find(naming::is_stopping)?;
    // `go s.shutdown()` that starts by waiting for a stop signal is as common as a real stall.
    let waits_for_signal = spot.role.depth() == 1 && (spot.wait.is_receive() || spot.wait == Wait::Select);
    let is_steady = scene.basis != Basis::Counts || spot.stay.is_flat;
    (spot.stay.is_stuck() && is_steady && !waits_for_signal && spot.wait != Wait::Sleep).then(|| {
        let claim = format!("unable to shut down, {}", activity(spot));
        let check = "what it waits for, and whether that code watches the stop signal";
        Suspect::hang(scene, spot, Signal::Stall, likely_if(true), claim, check)
            .because(format!("{} has not returned.", stop.short))
    })
}

fn start_up<'a>(scene: &Scene<'a>, spot: &Spot<'a>) -> Option<Suspect> {
    let is_initialiser = |frame: &Frame| {
        let symbol = frame.symbol();
        (symbol.receiver, symbol.name) == ("", "init") && !frame.function.contains(".func")
    };
    let is_in_init = spot.entry().is_some_and(is_initialiser) && spot.stack.creator.is_none();
    if !spot.role.is_main && !is_in_init {
        return None;
    }
    let near_top = spot.stack.non_standard_frames().take(3).map(|frame| frame.symbol());
    // `Run` nearer the top than `loadConfig` means that start-up is over.
    let step = near_top
        .into_iter()
        .find(|symbol| naming::is_starting(symbol) || naming::is_resting(symbol))
        .filter(naming::is_starting);
    // A retry loop or a rate limit does advance, so being in the same step is all that can be asked.
    let has_stayed = if scene.basis == Basis::Age { spot.stay.is_aged() } else { spot.stay.present > 0 };
    (has_stayed && (is_in_init || step.is_some())).then(|| {
        let check = spot
            .role
            .rule
            .and_then(|rule| rule.check.as_deref())
            .unwrap_or("what this step waits for, and how much work it has left");
        let confidence = likely_if(is_in_init || spot.stay.is_aged() || spot.role.has_rule(Kind::Trouble));
        Suspect::hang(scene, spot, Signal::Stall, confidence, format!("still starting up, {}", activity(spot)), check)
            .because(format!(
                "The main goroutine has not got past {}.",
                step.map_or("package initialisation", |step| step.short)
            ))
    })
}
