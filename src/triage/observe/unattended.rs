//! Finds HTTP/1 requests whose clients have gone, and open response bodies, rows and transactions that nobody uses.
//!
//! Once a request's body has been read, `net/http` starts a goroutine to watch the connection. That watcher ends when
//! the handler returns or the client hangs up.

use std::cell::LazyCell;

use foldhash::HashMap;

use crate::model::Wait;
use crate::rules::RuleKind;
use crate::series::{Departure, TimeAtStack};
use crate::triage::cohort::Cohort;
use crate::triage::scene::Scene;
use crate::triage::sizes::{MANY, is_half_of, is_most_of};

const SERVE: &str = "net/http.(*conn).serve";
const READ_RESPONSES: &str = "net/http.(*persistConn).readLoop";
const WATCH: &str = "net/http.(*connReader).backgroundRead";
const START_WATCH: &str = "net/http.(*connReader).startBackgroundRead";

/// The ids of the handlers whose watcher has stayed. Each has been in one request throughout.
pub fn in_one_request<'s>(scene: &'s Scene) -> impl Iterator<Item = u64> + 's {
    let lasting = watchers(scene).filter(|watcher| watcher.history.window.is_some() && !watcher.is_over());
    lasting.flat_map(|watcher| scene.goroutines(watcher)).map(|watcher| watcher.parent)
}

/// For each cohort of requests that has any, how many have lost their clients and stayed for an interval since.
/// A few clients leave any stream before it notices, so most of the requests must be without a watcher.
pub fn lost_clients(scene: &Scene) -> Vec<(usize, u32)> {
    let is_waiting = |it: &&Cohort| it.is_request() && it.history.window.is_some() && !it.is_over();
    let mut waiting = scene.cohorts.iter().filter(is_waiting).peekable();
    if waiting.peek().is_none() || !scene.process.is_whole() {
        return Vec::new();
    }
    let mut last_watched = HashMap::<u64, u32>::default();
    for stay in watchers(scene).flat_map(|watcher| &watcher.stays) {
        let last = last_watched.entry(scene.process.goroutine(stay).1.parent).or_default();
        *last = stay.last.max(*last);
    }
    let count = |cohort: &Cohort| {
        let watched = |stay: &TimeAtStack| last_watched.get(&stay.goroutine.id).copied();
        let members = &cohort.history.members;
        let unwatched = members.iter().filter(|stay| watched(stay) != Some(stay.last)).count();
        let has_lost = |stay: &&&TimeAtStack| {
            stay.end == Departure::NotYet
                && watched(stay).is_some_and(|dump| stay.first <= dump && dump + 1 < stay.last)
        };
        let lost = cohort.stays.iter().filter(has_lost).count() as u32;
        (lost > 0 && is_most_of(unwatched as u64, members.len() as u64)).then_some((cohort.index, lost))
    };
    waiting.filter_map(count).collect()
}

/// The cohorts of HTTP/1 requests that far outnumber the goroutines that could be reading from their clients. A handler
/// that has taken over its connection has a reader in place of the watcher.
pub fn without_clients(scene: &Scene) -> Vec<usize> {
    let is_parked_request = |it: &Cohort| {
        it.is_request() && !it.waits_outside() && it.wait != Wait::Running && it.stack.find(SERVE).is_some()
    };
    let may_read_client = |it: &Cohort| {
        let is_idle_http = it.role.depth() == 0 && it.is_in_package("net/http");
        is_watcher(it) || (it.wait == Wait::Read && !is_idle_http)
    };
    outnumbering(scene, is_parked_request, may_read_client)
}

/// The cohorts that each look after something open, and far outnumber the goroutines that could be using it.
pub fn without_users(scene: &Scene) -> Vec<usize> {
    let minds_body = |it: &Cohort| it.wait == Wait::Select && it.stack.find(READ_RESPONSES).is_some();
    outnumbering(
        scene,
        |it| it.role.minds_handle() || minds_body(it),
        |it| it.role.depth() > 0 || !it.role.has_rule(RuleKind::Idle),
    )
}

/// The large cohorts of one kind that have over twice as many goroutines as all partners together, in each recent dump.
fn outnumbering(
    scene: &Scene,
    is_of_kind: impl Fn(&Cohort) -> bool,
    is_partner: impl Fn(&Cohort) -> bool,
) -> Vec<usize> {
    let partners = LazyCell::new(|| {
        let partners: Vec<&Cohort> = scene.cohorts.iter().filter(|it| is_partner(it)).collect();
        Vec::from_iter((0..scene.process.recent().len()).map(|dump| partners.iter().map(|it| it.recent[dump]).sum()))
    });
    let outnumbers = |it: &&Cohort| {
        it.recent.iter().all(|&count| count >= MANY)
            && is_of_kind(it)
            && it.recent.iter().zip(partners.iter()).all(|(&count, &partners): (_, &u64)| !is_half_of(partners, count))
    };
    scene.cohorts.iter().filter(|_| scene.process.is_whole()).filter(outnumbers).map(|cohort| cohort.index).collect()
}

fn watchers<'s, 'a>(scene: &'s Scene<'a>) -> impl Iterator<Item = &'s Cohort<'a>> {
    scene.cohorts.iter().filter(|cohort| is_watcher(cohort))
}

/// A watcher that has not yet run shows only its creator, and a dump without ids shows only its frames.
fn is_watcher(cohort: &Cohort) -> bool {
    let creator = cohort.stack.creator.as_ref();
    creator.is_some_and(|creator| &*creator.function == START_WATCH) || cohort.stack.find(WATCH).is_some()
}
