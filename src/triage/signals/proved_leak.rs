//! A leak that the runtime has proved: its collector found that nothing can wake the goroutine.
//!
//! It also reports a deliberate `select {}` and `<-ctx.Done()` on a context that never ends.

use foldhash::HashSet;

use super::nil_channel::is_deliberate;
use crate::triage::finding::{Confidence, Kind, Signal, Suspect, activity};
use crate::triage::scene::{Scene, Spot};

pub fn judge(scene: &Scene) -> Vec<Suspect> {
    let run = &scene.process.run;
    let groups = run.snapshots.last().into_iter().chain(&run.leak_proof).flat_map(|snapshot| &snapshot.groups);
    let proved: HashSet<u64> = groups.filter(|group| group.leaked).map(|group| group.stack.inner_signature()).collect();
    // A debug=1 profile prints `select {}` as a select, but `main` is the one that does it on purpose.
    let is_fault = |spot: &&Spot| {
        !proved.is_empty()
            && proved.contains(&spot.stack.inner_signature())
            && !is_deliberate(spot)
            && spot.role.rest.is_none()
    };
    let suspect = |spot: &Spot| Suspect {
        bucket: spot.index,
        signal: Signal::ProvedLeak,
        kind: Kind::Leak,
        confidence: Confidence::Certain,
        claim: activity(spot),
        evidence: vec!["Go's runtime has proved that nothing can wake them.".to_owned()],
        check: "what should have woken them, and where that code can return early".to_owned(),
    };
    scene.spots.iter().filter(|spot| spot.stay.last > 0).filter(is_fault).map(suspect).collect()
}
