//! Whether a cohort is a leak: a count that keeps growing, of goroutines that do not end, or the remains of one.
//!
//! Traffic that swells looks alike, but its goroutines end. So does a pool whose workers gather at their queue, but
//! there are no more of them than before.

use super::assessment::Assessment;
use super::assessment::Ground::*;
use super::assessment::Level::*;
use crate::model::Wait;
use crate::model::live::proof::Wakers;
use crate::rules::RuleKind;
use crate::series::Departure;
use crate::triage::cohort::{self, Basis, Cohort, Growth, Probe, Stay};
use crate::triage::scene::Scene;
use crate::triage::sizes::{CROWD, MANY, SEVERAL, SOON_MS, is_half_of, is_most_of};

/// No query's rows, and no transaction, are rightly open for this long.
const OPEN_HANDLE_MINUTES: u32 = 30;
/// From one dump, this many idle goroutines of one kind are worth a look.
const MULTITUDE: u64 = 10 * CROWD;

pub fn assess<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Assessment {
    let by_counts = by_growth(scene, cohort);
    if by_counts.level > Doubt || !cohort.course.lacks_clients || cohort.course.stay < Stay::Lingers {
        return by_counts;
    }
    // Requests whose bodies are unread look the same, unless the running process shows that connections have ended.
    let ended = scene.process.live().and_then(|live| live.proof.ended_connections);
    match ended.map(|ended| is_half_of(ended, cohort.present())) {
        Some(true) if !cohort.is_timed() => Possible.because(EndedConnections),
        Some(false) => by_counts,
        _ if by_counts.level == Doubt => by_counts,
        _ => Doubt.because(FewClients),
    }
}

fn by_growth<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Assessment {
    let course = cohort.course;
    match course.growth {
        Growth::None => remains(scene, cohort),
        _ if cohort.probed(Probe::has_dead_case) && cohort.size() > 1 && !course.is_recycled => {
            Likely.because(DeadCase)
        }
        Growth::Grows if course.exits && is_backlog(cohort) => {
            let is_queue = cohort.wait.is_lock() || cohort.is_sending || cohort.role.has_rule(RuleKind::Paced);
            if is_queue && cohort.history.stayed >= SEVERAL { Possible } else { Doubt }.because(Grows)
        }
        _ if course.exits => Quiet.because(TurnsOver),
        _ if course.is_recycled => if cohort.role.is_in_helper { Doubt } else { Quiet }.because(TurnsOver),
        Growth::Grows if may_time_out(scene, cohort) => Doubt.because(Grows),
        Growth::Grows if is_in_use(scene, cohort) || scene.parents(cohort).iter().any(|it| is_in_use(scene, it)) => {
            Doubt.because(Grows)
        }
        Growth::Grows if is_forgotten(scene, cohort) => Likely.because(Forgotten),
        Growth::Grows if keeps_ended_connections(scene, cohort) => Likely.because(EndedConnections),
        Growth::Grows => {
            // Such goroutines wait only on done channels, with no timer: a cancel has been forgotten.
            let awaits_cancel =
                cohort.probed(|probe| probe.is_endless() && !probe.cases.is_empty() && probe.values().next().is_none());
            let is_lasting = (cohort.is_aged() || cohort.is_sending) && scene.starters(cohort).are_gone();
            if is_lasting || (awaits_cancel && !cohort.is_request()) { Likely } else { Possible }.because(Grows)
        }
        Growth::Rises if scene.process.is_live() && course.stay == Stay::Served => Quiet.because(TurnsOver),
        Growth::Rises if cohort.purpose == Some(cohort::Purpose::TimesOut) && scene.basis != Basis::Ids => {
            Quiet.because(TurnsOver)
        }
        Growth::Rises if cohort.role.rest.is_none() => Doubt.because(Grows),
        // Ids would show whether idle goroutines come and go. Go's own idle connections do so with the traffic.
        Growth::Rises if scene.basis != Basis::Ids && (cohort.role.depth() > 0 || cohort.role.has_telling_rest()) => {
            Doubt.because(Grows)
        }
        Growth::Rises => remains(scene, cohort),
    }
}

/// Whether the program has let go of what these goroutines serve, without stopping them. It must hold for most of the
/// goroutines of which the scan of the heap tells.
fn is_forgotten(scene: &Scene, cohort: &Cohort) -> bool {
    let Some(live) = scene.process.live() else { return false };
    // A server's connection ends when its client leaves, so the program needs no hold on it.
    let is_library_peer = |&id: &u64| {
        let is_piling_up = |other: &Cohort| !other.role.is_own() && other.course.growth == Growth::Grows;
        scene.cohort_with(id).is_some_and(is_piling_up) && live.proof.outside(id).is_none_or(|it| !it.is_inbound)
    };
    let is_reached_only_by = |address: u64, is_one: &dyn Fn(&u64) -> bool| matches!(live.proof.wakers(address), Some(Wakers::Goroutines(ids)) if ids.iter().all(is_one));
    let is_out_of_reach = |id: u64| {
        let channels = || live.waits(id).filter(|(.., channel)| !channel.is_timer());
        channels().find_map(|(_, address, _)| live.proof.wakers(address))?;
        let has_lost_signal = channels().any(|(_, address, channel)| {
            channel.is_signal() && is_reached_only_by(address, &|&id| live.waits(id).any(|case| case.1 == address))
        });
        // One private channel is only how a library's reader stops its helper.
        let is_of_lost_client = !cohort.role.is_own()
            && channels().count() > 1
            && channels().all(|(_, address, _)| is_reached_only_by(address, &is_library_peer));
        Some(has_lost_signal || is_of_lost_client)
    };
    let open = cohort.stays.iter().filter(|stay| stay.end == Departure::NotYet);
    let answers: Vec<bool> = open.filter_map(|stay| is_out_of_reach(stay.goroutine.id)).collect();
    let forgotten = answers.iter().filter(|&&is_forgotten| is_forgotten).count() as u64;
    forgotten >= SEVERAL && is_most_of(forgotten, answers.len() as u64)
}

/// Whether requests or readers of sockets pile up about as fast as connections that their peers have left.
fn keeps_ended_connections(scene: &Scene, cohort: &Cohort) -> bool {
    let ended = scene.process.ended_connections().filter(|counts| counts.is_sorted());
    let Some(&[first, .., last]) = ended.as_deref() else { return false };
    let (ended, gain) = (last - first, cohort.counts.last().saturating_sub(cohort.counts.first()));
    let has_connection = cohort.is_request() || (cohort.wait == Wait::Read && cohort.is_in_package("net"));
    has_connection && !cohort.is_timed() && ended >= MANY && is_half_of(ended, gain) && is_half_of(gain, ended)
}

/// Traffic that swells passes quickly, while several goroutines of a backlog wait from one dump to the next.
fn is_backlog(cohort: &Cohort) -> bool {
    let lasting = cohort.stays.iter().filter(|stay| stay.end == Departure::NotYet && stay.length() > 1);
    lasting.count() as u64 >= SEVERAL
}

/// Whether the running process shows that a growing number of connections all carry traffic.
fn is_in_use(scene: &Scene, cohort: &Cohort) -> bool {
    let open = || cohort.stays.iter().filter(|stay| stay.end == Departure::NotYet);
    let is_reading = scene.process.is_live() && cohort.wait == Wait::Read && cohort.course.growth == Growth::Grows;
    is_reading && is_most_of(open().filter(|stay| stay.has_come_back()).count() as u64, open().count() as u64)
}

/// Long polls gather until the first of them times out.
fn may_time_out(scene: &Scene, cohort: &Cohort) -> bool {
    let is_too_short = scene.process.seconds().is_none_or(|seconds| seconds * 1000.0 <= SOON_MS as f64);
    is_too_short && cohort.probed(Probe::is_due)
}

/// A leak that has stopped growing, or grows too slowly for these dumps.
fn remains<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Assessment {
    if cohort.role.minds_handle() && cohort.is_aged() {
        return if cohort.history.minutes >= OPEN_HANDLE_MINUTES { Possible } else { Doubt }.because(OpenHandle);
    }
    if !scene.is_spaced_series() && cohort.size() >= MULTITUDE {
        return Doubt.because(Crowd);
    }
    if cohort.size() < SEVERAL || cohort.role.rest.is_some() || cohort.course.stay < Stay::Trickles {
        return Quiet.because(NotApplicable);
    }
    let starters = scene.starters(cohort);
    // A pool is started by one goroutine or a few, while each leaked goroutine was started by a request of its own.
    let are_orphans = starters.gone >= SEVERAL;
    let is_stranded = starters.alive > starters.gone;
    let is_left_behind = starters.alive == 0 && (cohort.course.is_overtaken || cohort.size() >= CROWD);
    let awaits_expiry = |probe: &Probe| {
        probe.is_still && probe.wakes_in_ms().is_some() && !probe.is_ticking() && probe.values().next().is_none()
    };
    match () {
        () if are_orphans && cohort.probed(Probe::has_dead_case) => Possible.because(DeadCase),
        () if cohort.probed(awaits_expiry) => Quiet.because(TurnsOver),
        () if are_orphans && (is_stranded || is_left_behind) => Doubt.because(StarterGone),
        () => Quiet.because(NotApplicable),
    }
}
