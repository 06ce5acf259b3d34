//! Ranks the stacks that stayed put for no known reason: odd waits before ordinary ones, and the
//! program's own code before libraries'.

use super::naming;
use super::scene::{Scene, Spot};
use super::stay::Basis;
use crate::model::Wait;

pub fn rank(scene: &Scene, buckets: &mut [usize]) {
    buckets.sort_by_cached_key(|&bucket| {
        let spot = &scene.spots[bucket];
        std::cmp::Reverse((suspicion(scene, spot), spot.stay.last))
    });
}

fn suspicion<'a>(scene: &Scene<'a>, spot: &Spot<'a>) -> i32 {
    let (role, stay) = (&spot.role, spot.stay);
    let wait = match spot.wait {
        wait if wait.is_lock() => 12,
        _ if role.is_calling() => 9,
        Wait::Write | Wait::Send | Wait::NilSend | Wait::NilRange => 10,
        Wait::Running => 7,
        Wait::Receive | Wait::NilReceive | Wait::WaitGroup | Wait::Syscall => 4,
        Wait::Cond | Wait::Range | Wait::Unknown => 3,
        Wait::Select | Wait::Read => 2,
        _ => 0,
    };
    let is_in_request = role.work.is_some() && !role.may_last;
    let is_named_to_rest = spot.site().is_some_and(|site| naming::is_lifelong(&site.symbol()));
    let is_sending_select = spot.wait == Wait::Select
        && role.depth() > 1
        && spot.site().is_some_and(|site| naming::is_sending(&site.symbol()));
    let is_rising = scene.basis != Basis::Age && stay.is_frozen && scene.process.gain(spot.index) > 1;
    // A pool is started once, by one goroutine. Leftovers have each their own parent, long gone.
    let is_left_over = scene.is_orphaned(spot);
    let is_crowd = stay.last >= 10;
    let weights = [
        (role.is_own(), 4),
        (is_in_request && spot.wait != Wait::Sleep, 6),
        (is_rising, 6),
        (is_sending_select, 5),
        (is_left_over && !is_named_to_rest, 3),
        (is_crowd, 2),
        (stay.last >= 100, 2),
        (role.depth() > 1 && role.site == Some(role.focus), 1),
        (stay.is_aged(), 1),
        (is_named_to_rest, -3),
        (role.may_last, -2),
        (stay.is_moving && spot.wait != Wait::Running, -4),
        (spot.wait == Wait::WaitGroup && scene.children(spot).next().is_some(), -2),
    ];
    wait + weights.iter().filter(|(applies, _)| *applies).map(|(_, weight)| weight).sum::<i32>()
}
