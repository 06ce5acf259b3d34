//! A WaitGroup that nobody is left to finish.
//!
//! A supervisor waits on one for the life of the program, but its workers are there in the dump.

use crate::model::Wait;
use crate::triage::finding::{Signal, Suspect, likely_if};
use crate::triage::naming;
use crate::triage::scene::{Scene, Spot};

pub fn judge<'a>(scene: &Scene<'a>, spot: &Spot<'a>) -> Option<Suspect> {
    let is_candidate =
        spot.wait == Wait::WaitGroup && spot.stay.is_stuck() && spot.stay.is_flat && spot.role.rest.is_none();
    let site = spot.site().filter(|_| is_candidate && scene.process.is_whole())?.symbol();
    // `go func() { wg.Wait(); close(done) }()` waits for goroutines that its parent started.
    let waits_for_siblings = site.is_closure && (scene.siblings(spot).next().is_some() || spot.stack.creator.is_none());
    let has_workers = scene.children(spot).next().is_some() || scene.kin(spot).next().is_some() || waits_for_siblings;
    // Without parent ids, workers of another type cannot be told from strangers.
    let is_traceable = scene.goroutines(spot).any(|goroutine| goroutine.parent != 0) || !site.receiver.is_empty();
    (is_traceable && !has_workers && !naming::is_resting(&site) && !spot.role.may_last && spot.role.is_own()).then(
        || {
            let claim = "waiting for a WaitGroup that nobody is left to finish".to_owned();
            let check =
                "whether Add counts more goroutines than are started, and whether each calls Done on every path";
            Suspect::hang(scene, spot, Signal::WaitGroup, likely_if(spot.stay.is_aged()), claim, check)
                .because("No goroutine that it started, and none of the same type, is alive.")
        },
    )
}
