//! A spin: the same goroutine is running in the same function in every dump.
//!
//! Busy workers look alike, so it must be a request, which should finish, or a lone goroutine that
//! never calls out of its own loop.

use std::collections::BTreeMap;

use crate::model::Wait;
use crate::series::Track;
use crate::triage::finding::{Kind, Signal, Suspect, likely_if};
use crate::triage::role::Origin;
use crate::triage::scene::{Scene, Spot};
use crate::triage::stay::{Basis, window};

pub fn judge(scene: &Scene) -> Vec<Suspect> {
    if scene.process.compared.len() < 3 {
        return Vec::new();
    }
    // A running goroutine is at another line each time, so its buckets are joined by their function.
    let mut by_function = BTreeMap::<u64, Vec<&Spot>>::new();
    for spot in scene.spots.iter().filter(|spot| spot.wait == Wait::Running && spot.role.rest.is_none()) {
        let own = spot.stack.frames.iter().zip(&spot.role.origins).filter(|(_, origin)| **origin == Origin::Own);
        let mut functions: Vec<u64> = own.map(|(frame, _)| frame.function_key).take(2).collect();
        functions.dedup();
        functions.into_iter().for_each(|function| by_function.entry(function).or_default().push(spot));
    }
    let mut suspects: Vec<Suspect> =
        by_function.into_values().filter_map(|spots| judge_function(scene, &spots)).collect();
    suspects.sort_by_key(|suspect| suspect.bucket);
    suspects.dedup_by_key(|suspect| suspect.bucket);
    suspects
}

fn judge_function<'a>(scene: &Scene<'a>, spots: &[&Spot<'a>]) -> Option<Suspect> {
    let process = scene.process;
    let lead = spots.iter().max_by_key(|spot| spot.stay.last)?;
    let is_spinning = match scene.basis {
        Basis::Ids => spots
            .iter()
            .any(|spot| process.present(spot.index).take(8).any(|(track, ..)| runs_throughout(scene, spots, track))),
        _ => {
            let total =
                |&dump: &usize| spots.iter().map(|spot| process.buckets[spot.index].counts.at(dump)).sum::<u64>();
            let is_unshared = scene.kin(lead).all(|other| {
                !other.stay.is_moving
                    || is_among(spots, other.index)
                    || lead.site().is_none_or(|site| other.frame_of(site).is_none())
            });
            lead.stay.last > 0
                && is_unshared
                && process.compared.iter().all(|dump| total(dump) == total(&process.compared[0]))
        }
    };
    let is_in_work = lead.role.work.is_some() && !lead.role.may_last;
    let is_bare_loop = || {
        let is_alone = spots.iter().map(|spot| spot.stay.last).sum::<u64>() == 1
            && scene.kin(lead).all(|other| is_among(spots, other.index));
        is_alone
            && !lead.role.is_main
            && spots.iter().all(|spot| {
                spot.role.depth() == 1
                    && spot.stack.frames.iter().all(|frame| !frame.is_standard || is_polling(&frame.function))
            })
    };
    (is_spinning && (is_in_work || is_bare_loop())).then(|| Suspect {
        bucket: lead.index,
        signal: Signal::Spin,
        kind: Kind::Spin,
        confidence: likely_if(is_in_work && scene.basis == Basis::Ids),
        claim: "running without end".to_owned(),
        evidence: vec![match scene.basis {
            Basis::Ids => "The same goroutine is running in this function in every dump.".to_owned(),
            _ => "As many goroutines run in this function in every dump, though without ids they may not be the same."
                .to_owned(),
        }],
        check: "the loop's exit condition; a CPU profile shows where the time goes".to_owned(),
    })
}

fn is_among(spots: &[&Spot], bucket: usize) -> bool {
    spots.binary_search_by_key(&bucket, |spot| spot.index).is_ok()
}

/// What a loop calls when it only looks whether it may stop.
fn is_polling(function: &str) -> bool {
    ["context.", "sync/atomic.", "sync.", "internal/sync.", "time."].iter().any(|package| function.starts_with(package))
}

fn runs_throughout(scene: &Scene, spots: &[&Spot], track: &Track) -> bool {
    let (process, followed) = (scene.process, &scene.process.tracks.snapshots);
    let span = window(followed.len());
    let is_here = |&dump: &usize| {
        let seat = process.run.snapshots[dump].seat_of(track.seat.id);
        seat.is_some_and(|seat| is_among(spots, process.bucket_of(dump, seat.group as usize)))
    };
    // A keep-alive connection's goroutine starts a new helper for each request that it serves.
    let is_same_work = track.last_child as usize + span <= followed.len();
    span >= 3 && is_same_work && followed.iter().rev().take(span).all(is_here)
}
