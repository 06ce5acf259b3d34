//! What the dumps show of the client of each HTTP/1 request.
//!
//! Once a request's body has been read, `net/http` starts a goroutine to watch the connection. That watcher ends when
//! the handler returns or the client hangs up.

use std::cell::LazyCell;

use foldhash::HashMap;

use crate::model::Wait;
use crate::series::{Departure, TimeAtStack};
use crate::triage::cohort::Cohort;
use crate::triage::scene::Scene;
use crate::triage::sizes::{MANY, is_half_of, is_most_of};

const WATCH: &str = "net/http.(*connReader).backgroundRead";

/// The ids of the handlers whose watcher has stayed. Each has been in one request throughout.
pub fn in_one_request<'s>(scene: &'s Scene) -> impl Iterator<Item = u64> + 's {
    let lasting = watchers(scene).filter(|watcher| watcher.history.window.is_some() && !watcher.is_over());
    lasting.flat_map(|watcher| scene.goroutines(watcher)).map(|watcher| watcher.parent)
}

/// For each cohort of requests that has any, how many have lost their clients and stayed for an interval since.
/// A few clients leave any stream before it notices, so most of the requests must be without a watcher.
pub fn lost(scene: &Scene) -> Vec<(usize, u32)> {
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

/// The cohorts of HTTP/1 requests that far outnumber, in each recent dump, the goroutines that could be reading from
/// their clients. A handler that has taken over its connection has a reader in place of the watcher.
pub fn outnumbered<'s>(scene: &'s Scene) -> impl Iterator<Item = usize> + 's {
    let may_read_client = |it: &&Cohort| {
        let is_idle_http = it.role.depth() == 0 && it.is_in_package("net/http");
        it.stack.find(WATCH).is_some() || (it.wait == Wait::Read && !is_idle_http)
    };
    let readers = LazyCell::new(move || {
        let readers: Vec<&Cohort> = scene.cohorts.iter().filter(may_read_client).collect();
        Vec::from_iter((0..scene.process.recent().len()).map(|dump| readers.iter().map(|it| it.recent[dump]).sum()))
    });
    let is_outnumbered = move |it: &&Cohort| {
        let is_parked = it.is_request() && !it.waits_outside() && it.wait != Wait::Running;
        is_parked
            && it.recent.iter().all(|&count| count >= MANY)
            && it.stack.find("net/http.(*conn).serve").is_some()
            && it.recent.iter().zip(readers.iter()).all(|(&count, &readers): (_, &u64)| !is_half_of(readers, count))
    };
    scene.cohorts.iter().filter(|_| scene.process.is_whole()).filter(is_outnumbered).map(|cohort| cohort.index)
}

fn watchers<'s, 'a>(scene: &'s Scene<'a>) -> impl Iterator<Item = &'s Cohort<'a>> {
    let is_watcher = |cohort: &&Cohort| {
        let creator = cohort.stack.creator.as_ref();
        creator.is_some_and(|creator| &*creator.function == "net/http.(*connReader).startBackgroundRead")
    };
    scene.cohorts.iter().filter(is_watcher)
}
