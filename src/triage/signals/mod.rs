//! The signals. Each is a pure function from a scene to suspects, in a file of its own.

mod call;
pub mod crash;
mod leak;
mod lock;
mod nil_channel;
mod proved_leak;
mod send;
mod spin;
mod stall;
mod wait_group;
mod work;
mod write;

use super::finding::Suspect;
use super::graph::WaitGraph;
use super::locks::Lock;
use super::scene::{Scene, Spot};

type BucketSignal = for<'a> fn(&Scene<'a>, &Spot<'a>) -> Option<Suspect>;

/// The signals that judge one bucket at a time. The first that fires speaks for it.
const BUCKET_SIGNALS: [BucketSignal; 7] =
    [nil_channel::judge, write::judge, stall::judge, send::judge, call::judge, work::judge, wait_group::judge];

pub fn suspects(scene: &Scene, locks: &[Lock], graph: &WaitGraph) -> Vec<Suspect> {
    let unlocked = scene.spots.iter().filter(|spot| spot.stay.present > 0 && !spot.wait.is_lock());
    let mut suspects: Vec<_> =
        unlocked.filter_map(|spot| BUCKET_SIGNALS.iter().find_map(|signal| signal(scene, spot))).collect();
    suspects.extend(lock::judge(scene, locks, graph));
    suspects.extend(spin::judge(scene));
    suspects.extend(leak::judge(scene));
    suspects.extend(proved_leak::judge(scene));
    suspects
}
