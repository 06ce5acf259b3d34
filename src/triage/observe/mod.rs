//! Works out the facts about each cohort from the dumps, the source, the rule tables and the names.

mod growth;
mod live;
mod relatives;
mod running;
mod source;
mod trend;

use foldhash::HashSet;

use crate::model::{Extent, Frame, Wait};
use crate::rules::RuleKind;
use crate::triage::cohort::Cohort;
use crate::triage::fact::Fact::*;
use crate::triage::fact::{Facts, Witness};
use crate::triage::history::Basis;
use crate::triage::naming;
use crate::triage::scene::Scene;
use crate::triage::sizes::{AGED_MINUTES, SERIES, SEVERAL};

/// A queue that loses this share of its longest waiters in an interval is being served.
const MOVING_SHARE: u64 = 4;
/// Without ids, fewer goroutines than this in a common wait are too often the same number by chance.
const STEADY_TRAFFIC: u64 = 4;

pub fn observe(scene: &Scene) -> Vec<Facts> {
    let overview = Overview::of(scene);
    let is_series = scene.process.compared.len() >= SERIES && !scene.process.is_brief();
    let observe = |cohort: &Cohort| {
        let mut facts =
            Facts::new(cohort.wait, cohort.size(), cohort.history.minutes, scene.basis == Basis::Ids, is_series);
        staying(scene, cohort, &overview, &mut facts);
        doing(cohort, &mut facts);
        names(cohort, &mut facts);
        source::observe(scene, cohort, &mut facts);
        live::observe(scene, cohort, &mut facts);
        facts
    };
    let mut facts: Vec<Facts> = scene.cohorts.iter().map(observe).collect();
    growth::observe(scene, &mut facts);
    running::observe(scene, &mut facts);
    for (cohort, facts) in scene.cohorts.iter().zip(&mut facts) {
        // Without ids, a count that grows is as good a sign of staying as one that holds.
        let gathers = facts.yes(Grows) || (facts.yes(Rises) && facts.yes(Sending) && !facts.yes(InWork));
        if scene.basis == Basis::Counts && gathers {
            facts.set(Stays, Witness::Series, true);
        }
        if cohort.role.rest.is_none() && (cohort.persists() || facts.yes(AlwaysRuns)) {
            relatives::observe(scene, cohort, facts);
        }
    }
    facts
}

/// What the facts about one cohort need to know of all the others.
struct Overview {
    requests: u64,
    /// The ids of the goroutines that seem to have been at one piece of work throughout.
    long_requests: HashSet<u64>,
    youngest_age: Option<u32>,
    nothing_runs: bool,
    is_shutting_down: bool,
}

impl Overview {
    fn of(scene: &Scene) -> Overview {
        let last = scene.process.run.snapshots.last();
        let groups = || last.into_iter().flat_map(|snapshot| &snapshot.groups);
        let ages = groups().flat_map(|group| &group.goroutines).map(|goroutine| goroutine.minutes);
        let is_request =
            |cohort: &&Cohort| cohort.role.work.is_some() && cohort.role.rest.is_none() && !cohort.role.may_last;
        let can_run = |cohort: &Cohort| {
            let is_woken_from_outside = matches!(cohort.wait, Wait::Read | Wait::Write | Wait::Syscall);
            let is_active = cohort.wait.ends_by_itself() || (is_woken_from_outside && cohort.role.rest.is_none());
            cohort.present() > 0 && (is_active || cohort.role.is_calling())
        };
        let is_stopping_main = |cohort: &Cohort| {
            cohort.role.is_main && cohort.present() > 0 && naming::stopping_step(cohort.stack).is_some()
        };
        // `net/http` starts one of these for each request, so its id outlasts whatever the handler does.
        let watchers = scene.cohorts.iter().filter(|cohort| {
            let has_stayed = cohort.history.window.is_some_and(|window| !window.is_over);
            has_stayed
                && cohort.entry().is_some_and(|entry| &*entry.function == "net/http.(*connReader).backgroundRead")
        });
        Overview {
            requests: scene.cohorts.iter().filter(is_request).map(Cohort::present).sum(),
            long_requests: watchers
                .flat_map(|watcher| scene.goroutines(watcher))
                .map(|watcher| watcher.parent)
                .chain(running::retriers(scene))
                .collect(),
            youngest_age: ages.filter(|&minutes| minutes > 0).min(),
            is_shutting_down: scene.cohorts.iter().any(is_stopping_main),
            nothing_runs: last.is_some_and(|last| last.extent == Extent::Whole) && !scene.cohorts.iter().any(can_run),
        }
    }
}

fn staying(scene: &Scene, cohort: &Cohort, overview: &Overview, facts: &mut Facts) {
    let history = &cohort.history;
    let is_aged = history.minutes >= AGED_MINUTES;
    // Ages are rounded down, so those of one collection can differ by a minute.
    let is_sound = is_aged && overview.youngest_age.is_some_and(|youngest| history.minutes > youngest + 1);
    facts.set(Aged, Witness::Runtime, is_aged.then_some(true));
    facts.set(SoundAge, Witness::Runtime, is_sound.then_some(true));
    facts.set(NothingRuns, Witness::Runtime, overview.nothing_runs);
    facts.set(ShuttingDown, Witness::Name, overview.is_shutting_down);
    facts.set(Leaked, Witness::Runtime, (cohort.is_leaked && cohort.present() > 0).then_some(true));

    let is_over = history.window.is_some_and(|window| window.is_over);
    // A few that were slow and have gone on are no hang, but no lock should be held for that long.
    let has_stayed = history.window.is_some() && (!is_over || history.stayed >= SEVERAL || cohort.wait.is_lock());
    facts.set(Over, Witness::Series, is_over);
    facts.set(Stays, Witness::Series, (has_stayed || scene.basis == Basis::Ids).then_some(has_stayed));
    match scene.basis {
        Basis::Age => {
            facts.set(Lingers, Witness::Series, is_surge(cohort) || (is_rare_wait(cohort) && cohort.present() > 0))
        }
        Basis::Counts => staying_by_counts(cohort, facts),
        Basis::Ids => staying_by_ids(cohort, overview, facts),
    }
}

fn staying_by_counts(cohort: &Cohort, facts: &mut Facts) {
    let (least, most) = cohort.recent.iter().fold((u64::MAX, 0), |(least, most), &n| (least.min(n), most.max(n)));
    // A count that stays within a third of its peak may be stuck goroutines with traffic on top.
    let has_floor = least >= STEADY_TRAFFIC && 3 * least >= 2 * most;
    let never_falls = cohort.recent.is_sorted() && (most >= SEVERAL || (is_rare_wait(cohort) && least > 0));
    facts.set(Lingers, Witness::Series, has_floor || never_falls);

    facts.set(Falls, Witness::Series, !cohort.recent.is_sorted());

    let is_traffic = cohort.role.work.is_some() || cohort.role.is_calling() || cohort.wait == Wait::Write;
    facts.set(FewAmidTraffic, Witness::Series, facts.size < STEADY_TRAFFIC && is_traffic && !is_rare_wait(cohort));
}

fn staying_by_ids(cohort: &Cohort, overview: &Overview, facts: &mut Facts) {
    let history = &cohort.history;
    let settled = history.members.iter().filter(|stay| stay.length() > 1).count() as u64;
    let has_settled = settled > history.passers && (settled >= SEVERAL || is_rare_wait(cohort));
    let has_long_request = history.members.iter().any(|stay| overview.long_requests.contains(&stay.goroutine.id));
    facts.set(Lingers, Witness::Series, is_surge(cohort) || has_settled || has_long_request);

    // One that leaves vetoes nothing: its client may have given up, or its record been lost.
    let has_rivals = history.rivals > 1;
    facts.set(Moves, Witness::Series, has_rivals && history.rivals * MOVING_SHARE >= history.stayed);
    facts.set(Trickles, Witness::Series, has_rivals && history.overtakers == 0);
    facts.set(Overtaken, Witness::Series, history.passers > 1 && !has_rivals);

    // Where all the others pass within one interval, two that stay for the series are no chance.
    let is_tail = history.rivals > 0 || history.stayed == 1;
    let is_few = is_tail && history.stayed < SEVERAL && history.passers + history.rivals > history.stayed;
    facts.set(FewAmidTraffic, Witness::Series, is_few);

    let is_always_full = cohort.recent.iter().all(|&count| count >= 2 * SEVERAL);
    let is_most = is_always_full && cohort.role.work.is_some() && 2 * cohort.present() >= overview.requests;
    facts.set(Bottleneck, Witness::Series, is_most && !facts.yes(Stays) && !cohort.wait.is_lock());
}

/// Whether a healthy program is seldom caught in this wait.
fn is_rare_wait(cohort: &Cohort) -> bool {
    cohort.wait.is_lock()
        || cohort.is_sending()
        || cohort.role.has_rule(RuleKind::Trouble)
        || cohort.role.is_main
        || matches!(cohort.wait, Wait::WaitGroup | Wait::Cond)
}

/// Whether the last dump has more than twice as many as those before it.
fn is_surge(cohort: &Cohort) -> bool {
    let mut earlier = cohort.recent.iter().rev().skip(1);
    cohort.present() >= SEVERAL && earlier.all(|&count| 2 * count < cohort.present())
}

fn doing(cohort: &Cohort, facts: &mut Facts) {
    let (role, frames) = (&cohort.role, &cohort.stack.frames);
    let is_initialiser = |frame: &Frame| frame.symbol().owner().1 == "init" && !frame.function.contains(".func");
    let is_parked = frames.first().is_some_and(|top| top.function.ends_with("runtime_pollWait"));
    for (fact, holds) in [
        (Sending, cohort.is_sending()),
        (BufferFull, cohort.wait == Wait::Write && is_parked),
        (InHelper, role.is_in_helper),
        (OwnCode, role.is_own()),
        (IsMain, role.is_main),
        (Initialising, cohort.entry().is_some_and(is_initialiser) && cohort.stack.creator.is_none()),
    ] {
        facts.set(fact, Witness::Runtime, holds);
    }
    for (fact, holds) in [
        (AtRest, role.rest.is_some()),
        (InWork, role.work.is_some()),
        (Bounded, role.is_bounded),
        (Calling, role.is_calling()),
        (InTrouble, role.has_rule(RuleKind::Trouble)),
        (Paced, role.has_rule(RuleKind::Paced)),
        (Transferring, role.has_rule(RuleKind::Transfer)),
    ] {
        facts.set(fact, Witness::Rules, holds);
    }
}

fn names(cohort: &Cohort, facts: &mut Facts) {
    if cohort.role.rest.is_some() {
        return;
    }
    let site = cohort.site().map(Frame::symbol);
    let produces =
        cohort.is_sending() && cohort.stack.non_standard_frames().any(|frame| naming::is_producing(&frame.symbol()));
    for (fact, holds) in [
        (NamedToLast, cohort.role.may_last),
        (NamedToRest, site.as_ref().is_some_and(naming::is_resting)),
        (NamedToProduce, produces),
        (NamedToSend, site.as_ref().is_some_and(naming::is_sending)),
        (NamedToStart, cohort.role.is_main && naming::starting_step(cohort.stack).is_some()),
        (NamedToStop, naming::stopping_step(cohort.stack).is_some()),
        (InClosure, site.is_some_and(|site| site.is_closure)),
    ] {
        facts.set(fact, Witness::Name, holds);
    }
}
