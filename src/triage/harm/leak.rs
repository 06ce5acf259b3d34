//! Whether a cohort is a leak: a count that keeps growing, of goroutines that do not end, or the remains of one.
//!
//! Traffic that swells looks alike, but its goroutines end. So does a pool whose workers gather at their queue, but
//! there are no more of them than before.

use std::time::Duration;

use super::assessment::Assessment;
use super::assessment::Ground::*;
use super::assessment::Level::*;
use crate::model::Wait;
use crate::model::live::proof::{Outside, Wakers};
use crate::model::live::{Channel, Live};
use crate::rules::RuleKind;
use crate::series::Departure;
use crate::triage::cohort::{self, Basis, Cohort, Growth, Probe, Stay};
use crate::triage::scene::Scene;
use crate::triage::sizes::{CROWD, LASTING, LONGEST_POLL, MANY, SEVERAL, SOON_MS, is_half_of, is_most_of};

/// No query's rows, and no transaction, are rightly open for this long.
const OPEN_HANDLE_MINUTES: u32 = 30;
/// From one dump, this many idle goroutines of one kind are worth a look.
const MULTITUDE: u64 = 10 * CROWD;
/// A client's loop waits on at least this many channels. With one, it may only be a helper that a reader will stop.
const CLIENT_CHANNELS: usize = 2;

pub fn assess<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Assessment {
    let by_counts = by_growth(scene, cohort);
    if by_counts.level > Doubt || !cohort.course.is_unattended || cohort.course.stay < Stay::Lingers {
        return by_counts;
    }
    if !cohort.is_request() {
        let has_stayed = cohort.course.stay == Stay::Stays && scene.is_spaced_series();
        return if has_stayed && cohort.is_aged() { Possible } else { Doubt }.because(FewUsers);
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
    let has_dead_case = cohort.probed(Probe::has_dead_case) && cohort.size() > 1 && !course.is_recycled;
    match course.growth {
        Growth::None => remains(scene, cohort),
        _ if has_dead_case && !may_end_itself(cohort) => Likely.because(DeadCase),
        Growth::Grows if has_dead_case => of_pile(scene, cohort),
        _ if has_dead_case => Possible.because(DeadCase),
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
        Growth::Grows => of_pile(scene, cohort),
        Growth::Rises if scene.process.is_live() && course.stay == Stay::Served => Quiet.because(TurnsOver),
        Growth::Rises if cohort.purpose == Some(cohort::Purpose::TimesOut) && scene.basis != Basis::Ids => {
            Quiet.because(TurnsOver)
        }
        Growth::Rises if !is_plumbing(cohort) => Doubt.because(Grows),
        Growth::Rises => remains(scene, cohort),
    }
}

/// Grades a count that grows steadily. A server that is warming up looks the same, so it takes more to make a leak likely.
fn of_pile<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> Assessment {
    // Such goroutines wait only on done channels, with no timer, and whoever started them has gone on.
    let awaits_cancel = cohort.probed(|it| it.is_endless() && !it.cases.is_empty() && it.values().next().is_none())
        && !cohort.is_request()
        && scene.paired_parent(cohort).is_none_or(|parent| parent.course.growth < Growth::Grows);
    let is_lasting = (cohort.is_aged() || cohort.is_sending) && scene.starters(cohort).are_gone();
    let is_loop = cohort.probed(|probe| probe.is_ticking() || !probe.is_still);
    let (ground, could_be_lasting) = match () {
        () if is_of_dropped_client(scene, cohort) => (DroppedClient, true),
        () if has_lost_signals(scene, cohort) => (LostSignal, is_loop || !may_end_itself(cohort)),
        () if keeps_ended_connections(scene, cohort) => (EndedConnections, !may_end_itself(cohort)),
        () => (Grows, false),
    };
    let is_sure = is_lasting || awaits_cancel || (could_be_lasting && has_kept_its_first(scene, cohort));
    if is_sure { Likely } else { Possible }.because(ground)
}

/// A goroutine that wakes by itself may have another way out than the one that it has lost.
fn may_end_itself(cohort: &Cohort) -> bool {
    cohort.is_timed() && !cohort.probed(Probe::is_far_from_waking)
}

/// Whether most goroutines of the first dump are still here a minute or more later. Until then they may be waiting for
/// something that comes round only now and then.
fn has_kept_its_first(scene: &Scene, cohort: &Cohort) -> bool {
    let kept = cohort.stays.iter().filter(|stay| scene.process.is_throughout(stay)).count() as u64;
    scene.process.seconds().is_some_and(|seconds| seconds >= LASTING.as_secs_f64())
        && is_most_of(kept, cohort.counts.first())
}

/// Whether a library's goroutines wait on channels that only its other piled-up goroutines can reach. The program has
/// then let go of their client without closing it.
fn is_of_dropped_client(scene: &Scene, cohort: &Cohort) -> bool {
    let Some(live) = scene.process.live().filter(|_| !cohort.role.is_own()) else { return false };
    // A server's connection ends when its client leaves, so the program needs no hold on it.
    let is_of_client = |id: u64, _| {
        let is_piling_up = |other: &Cohort| !other.role.is_own() && other.course.growth == Growth::Grows;
        scene.cohort_with(id).is_some_and(is_piling_up) && live.proof.outside(id).is_none_or(|it| !it.is_inbound)
    };
    are_out_of_reach(live, cohort, CLIENT_CHANNELS, |channel| !channel.is_timer(), is_of_client)
}

/// Whether only its waiters can reach each stop signal of a loop.
fn has_lost_signals(scene: &Scene, cohort: &Cohort) -> bool {
    let Some(live) = scene.process.live() else { return false };
    are_out_of_reach(live, cohort, 1, Channel::is_signal, |id, address| live.waits(id).any(|case| case.1 == address))
}

/// Whether most of the goroutines that the heap scan covered wait on at least `least` channels of one kind, and no
/// goroutine that matters can reach any of those channels. `is_harmless` takes a goroutine's id and a channel's address.
fn are_out_of_reach(
    live: &Live,
    cohort: &Cohort,
    least: usize,
    is_of_kind: impl Fn(&Channel) -> bool,
    is_harmless: impl Fn(u64, u64) -> bool,
) -> bool {
    let is_lost = |address: u64| match live.proof.wakers(address) {
        Some(Wakers::Goroutines(ids)) => ids.iter().all(|&id| is_harmless(id, address)),
        wakers => wakers.is_some_and(Wakers::are_dead),
    };
    let answer = |id: u64| {
        let channels = || live.waits(id).filter(|(.., channel)| is_of_kind(channel)).map(|(_, address, _)| address);
        channels().find_map(|address| live.proof.wakers(address))?;
        Some(channels().count() >= least && channels().all(is_lost))
    };
    let open = cohort.stays.iter().filter(|stay| stay.end == Departure::NotYet);
    let answers: Vec<bool> = open.filter_map(|stay| answer(stay.goroutine.id)).collect();
    let lost = answers.iter().filter(|&&is_lost| is_lost).count() as u64;
    lost >= SEVERAL && is_most_of(lost, answers.len() as u64)
}

/// Whether requests or readers of sockets pile up about as fast as connections that are closed only at the other end.
fn keeps_ended_connections(scene: &Scene, cohort: &Cohort) -> bool {
    let ended = scene.process.ended_connections().filter(|counts| counts.is_sorted());
    let Some(&[first, .., last]) = ended.as_deref() else { return false };
    let (ended, gain) = (last - first, cohort.counts.last().saturating_sub(cohort.counts.first()));
    // A relay that has passed a close on waits for its answer. A client's own connection has plainly not ended.
    let is_open_relay = |peer: &Outside| !peer.is_inbound && peer.state.as_deref() == Some("established");
    let has_connection = cohort.is_request() || cohort.probed(|probe| probe.outside.is_some_and(is_open_relay));
    has_connection && ended >= MANY && is_half_of(ended, gain) && is_half_of(gain, ended)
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
    if has_gathered_for_long(scene, cohort) {
        return Doubt.because(SpreadAges);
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

/// Whether the goroutines are Go's own idle ones, such as those of connections, which come and go with the traffic.
fn is_plumbing(cohort: &Cohort) -> bool {
    cohort.role.rest.is_some() && cohort.role.depth() == 0 && !cohort.role.has_telling_rest()
}

/// Whether ages show that goroutines have come one by one for a long time, and that each has waited ever since. A pool
/// starts all at once, and among busy sessions the order of the ages is not that of the ids.
fn has_gathered_for_long<'a>(scene: &Scene<'a>, cohort: &Cohort<'a>) -> bool {
    let is_declared_idle = cohort.role.rule.is_some_and(|rule| rule.is_project);
    if cohort.size() < MANY || !cohort.is_aged() || cohort.history.rivals > 0 || is_plumbing(cohort) || is_declared_idle
    {
        return false;
    }
    let mut ages: Vec<u32> = scene.goroutines(cohort).map(|goroutine| goroutine.minutes).collect();
    let count = ages.len();
    let medians = [0, 1, 2, 3].map(|quarter| {
        let part = &mut ages[quarter * count / 4..(quarter + 1) * count / 4];
        part.sort_unstable();
        u64::from(part.get(part.len() / 2).copied().unwrap_or(0))
    });
    let [oldest, .., newest] = medians;
    // Go dates waits by its collections, so two quarters may have one age.
    medians.is_sorted_by(|earlier, later| earlier >= later)
        && medians.windows(2).filter(|pair| pair[0] == pair[1]).count() <= 1
        && Duration::from_mins(oldest) > LONGEST_POLL
        && !is_half_of(newest, oldest)
}
