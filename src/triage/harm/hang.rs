//! Whether a cohort is stuck.
//!
//! `meaning` gives a first grade, and evidence from the graph can raise it. An excuse turns a finding into a doubt, and
//! a doubt into quiet, unless evidence with an equal or better witness overrides it. The result is then held to how
//! well the dumps show that the cohort stays.

use std::cmp::Reverse;
use std::time::Duration;

use foldhash::HashSet;

use super::assessment::Ground::{self, *};
use super::assessment::Level::{self, *};
use super::assessment::{Assessment, Witness};
use super::{endless, meaning, session};
use crate::model::code::ChannelKind::Timer;
use crate::model::{Extent, Wait};
use crate::rules::RuleKind;
use crate::series::Departure;
use crate::triage::cohort::{Basis, Cohort, Growth, Oddness, Probe, Purpose, Stay, Task, naming};
use crate::triage::graph::{Cycle, Fate, Graph, Reason};
use crate::triage::observe::is_answered_for_requests;
use crate::triage::scene::{SEARCH_LIMIT, Scene};
use crate::triage::sizes::{CROWD, LONGEST_POLL, MANY, SEVERAL};

/// Grades cohorts as hangs, with the facts about the whole process that all the grades need.
pub struct HangCheck<'s, 'a> {
    scene: &'s Scene<'a>,
    graph: &'s Graph<'a>,
    /// No goroutine runs, sleeps, or is in the middle of a wait for the outside.
    nothing_runs: bool,
    /// The running process shows that no timer and no peer could wake any goroutine either.
    is_at_standstill: bool,
    is_shutting_down: bool,
    /// A program that has asked for signals keeps a goroutine waiting for one. The running process shows none, so the
    /// signal has probably come.
    is_signalled: bool,
    /// For each resource, whether a lock checker has reported it.
    is_accused: Vec<bool>,
}

impl<'s, 'a> HangCheck<'s, 'a> {
    pub fn new(scene: &'s Scene<'a>, graph: &'s Graph<'a>) -> Self {
        let present = || scene.cohorts.iter().filter(|cohort| cohort.present() > 0);
        let can_run =
            |cohort: &Cohort| cohort.wait.ends_by_itself() || (cohort.waits_outside() && cohort.role.rest.is_none());
        let is_whole = scene.process.run.snapshots.last().is_some_and(|last| last.extent == Extent::Whole);
        // The goroutine that relays signals is always in a system call.
        let is_inert = |cohort: &Cohort| {
            cohort.is_in_package("os/signal") || (cohort.probed(Probe::is_endless) && !cohort.waits_outside())
        };
        let held = scene.process.run.snapshots.iter().flat_map(|snapshot| &snapshot.held_locks);
        let accused: HashSet<u64> = held.map(|held| held.lock).collect();
        HangCheck {
            is_accused: graph.resources.iter().map(|it| it.addresses.iter().any(|at| accused.contains(at))).collect(),
            scene,
            graph,
            nothing_runs: is_whole && !present().any(can_run),
            is_at_standstill: is_whole && present().all(is_inert),
            is_shutting_down: present().any(|cohort| cohort.role.is_main && cohort.task == Some(Task::Shutdown)),
            is_signalled: present().any(|cohort| cohort.stack.find("os/signal.loop").is_some())
                && !present().any(|cohort| cohort.probed(Probe::awaits_signal)),
        }
    }

    pub fn assess(&self, cohort: &Cohort<'a>) -> Assessment {
        let graded = self.grade(cohort);
        // That the wait is long, has no deadline, or outlasts others at its line is all true of a healthy session.
        let fits_session = matches!(
            graded.ground,
            Unfinished | OddWait | Endless | Overtaken | Named | MayPass | Served(_) | Ground::Purpose(_)
        );
        if graded.level > Quiet
            && fits_session
            && let Some(session) = session::assess(self.scene, cohort).filter(|it| it.level < graded.level)
        {
            return session;
        }
        match graded.level {
            Quiet if self.is_signalled && is_main_in_group(cohort) => Doubt.because(Signalled),
            Likely if matches!(graded.ground, Unfinished | Endless) && self.may_be_long_poll(cohort) => {
                Possible.because(graded.ground)
            }
            _ => graded,
        }
    }

    /// Whether a level number of requests wait in one of the ways in which long polls and long jobs are written, with
    /// nothing stuck behind them.
    fn may_be_long_poll(&self, cohort: &Cohort) -> bool {
        let fate = self.graph.awaited_by(cohort.index).map(|resource| resource.fate);
        let is_usual = match cohort.wait {
            Wait::Cond => !cohort.role.is_in_library,
            Wait::WaitGroup => matches!(fate, Some(Fate::Served(_))),
            wait => wait.is_receive() && !cohort.role.is_in_helper,
        };
        let is_level = cohort.is_request() && !cohort.role.is_bounded && cohort.course.growth < Growth::Grows;
        is_usual && is_level && !matches!(fate, Some(Fate::Blocked | Fate::Abandoned(_)))
    }

    fn grade(&self, cohort: &Cohort<'a>) -> Assessment {
        if let Some(proved) = endless::assess(self.scene, cohort, self.is_at_standstill).filter(|_| cohort.size() > 0) {
            return proved;
        }
        if cohort.role.rest.is_some() && self.is_paced_too_long(cohort) {
            return Doubt.because(OddWait);
        }
        if cohort.role.rest.is_some() || cohort.wait == Wait::Running {
            return Quiet.because(if cohort.wait == Wait::Running { NotApplicable } else { Rests });
        }
        let plain = meaning::of(self.scene, cohort);
        let excuse = self.excuses(cohort).into_iter().flatten().min_by_key(|ground| ground.witness());
        let evidence = self.evidence(cohort, plain.level).into_iter().flatten().filter(|it| it.level >= plain.level);
        let overrides = |it: &Assessment| excuse.is_none_or(|excuse| it.ground.witness() <= excuse.witness());
        let excused = excuse.map(|excuse| {
            let level = evidence.clone().map(|it| it.level).max().unwrap_or(plain.level);
            match excuse {
                // A name cannot lower a likely finding.
                Named if plain.level >= Likely => plain,
                Served(_) if level == Doubt && self.has_endless_children(cohort) => Doubt.because(excuse),
                // `Stop` waits for a loop to end, so it is no comfort that the loop goes on working.
                Served(_) if level == Doubt && cohort.task == Some(Task::Shutdown) => Doubt.because(Unfinished),
                // Whoever serves the requests that pass this line does not serve a goroutine that stays there.
                Served(_) if level == Doubt && is_answered_for_requests(self.scene, cohort) => Doubt.because(Overtaken),
                _ => lowered(cohort, level, excuse),
            }
        });
        let weighed = evidence.filter(overrides).chain(excused).min_by_key(|it| Reverse(it.level)).unwrap_or(plain);
        let capped = self.capped_by_stay(cohort, weighed);
        if capped.level == Quiet && plain.level >= Possible && self.may_hide_a_task(cohort) {
            return Doubt.because(MayPass);
        }
        capped
    }

    /// Whether a goroutine is retrying in every dump, or its turn at a rate limit is very far off.
    fn is_paced_too_long(&self, cohort: &Cohort) -> bool {
        let Some(rule) = cohort.role.rule.filter(|rule| rule.kind == RuleKind::Paced) else { return false };
        let is_throughout = || match self.scene.basis {
            Basis::Counts => cohort.counts.least() > 0,
            _ => self.scene.has_one_throughout(cohort),
        };
        let has_waited_long = Duration::from_mins(cohort.history.minutes.into()) > LONGEST_POLL;
        let will_wait_long = |probe: &Probe| probe.is_far_from_waking() || (probe.is_endless() && probe.has_timer());
        // A project knows how long its own waits are meant to be.
        let is_far_off = !rule.is_project && (has_waited_long || cohort.probed(will_wait_long));
        is_far_off || (rule.bounded && self.scene.is_spaced_series() && is_throughout())
    }

    /// Without ids, one stuck task shows only as a count that never falls to zero, while others pass the same line.
    /// A lock or a pool that is stuck lets nobody pass, and healthy programs are always in some call.
    fn may_hide_a_task(&self, cohort: &Cohort) -> bool {
        let awaits_goroutine = !cohort.wait.is_lock() && !cohort.waits_outside() && cohort.role.rule.is_none();
        let should_end = cohort.task.is_some() && !cohort.role.may_last && cohort.purpose.is_none();
        self.scene.basis == Basis::Counts && awaits_goroutine && should_end && cohort.counts.least() > 0
    }

    /// The evidence for a fault beyond the stack. `plain` is the grade without that evidence.
    fn evidence(&self, cohort: &Cohort<'a>, plain: Level) -> [Option<Assessment>; 8] {
        let resource = self.graph.awaited_by(cohort.index);
        let (task, course) = (cohort.task, cohort.course);
        let is_accused = self.graph.index_for(cohort.index).is_some_and(|index| self.is_accused[index]);
        let abandoned = match resource.map(|resource| resource.fate) {
            Some(Fate::Abandoned(witness)) => Some(self.abandonment(cohort, witness).because(Abandoned(witness))),
            _ => None,
        };
        let dead = cohort.probed(Probe::has_dead_wait) && (task.is_some() || cohort.is_sending);
        let dead_signal = cohort.probed(Probe::has_dead_case) && task.is_some() && cohort.role.is_in_helper;
        // A peer may only be slow. A WaitGroup never has a deadline, and nor has a long poll on a Cond.
        let is_slow_at_most = cohort.waits_outside()
            || ((cohort.wait == Wait::WaitGroup || (cohort.wait == Wait::Cond && cohort.is_request()))
                && !resource.is_some_and(|it| matches!(it.fate, Fate::Blocked | Fate::Abandoned(_))));
        let is_endless = cohort.probed(Probe::is_endless) && !cohort.role.may_last;
        // A test may rightly wait long for goroutines that it shares globals with.
        let should_have_ended = plain >= Possible && task.is_some() && !cohort.is_test() && !is_slow_at_most;
        let is_left_behind = course.is_overtaken && task.is_some() && !cohort.is_test();
        let has_own_reply = cohort.awaited_cases().any(|case| case.is_local) && !cohort.is_timed();
        // One client may leave any long job, and a stream may notice only when it next writes.
        let is_piling_up = course.growth > Growth::None;
        let is_deserted = course.lost_clients > 1 && (is_piling_up || !cohort.role.may_last) && !cohort.is_timed();
        let is_for_good = is_piling_up && course.has_lasted && u64::from(course.lost_clients) >= SEVERAL;
        [
            resource.filter(|it| it.cycle == Some(Cycle::Firm)).map(|_| Likely.because(Deadlock)),
            is_accused.then_some(Likely.because(Accused)),
            abandoned.filter(|it| it.level > Quiet),
            (dead || (dead_signal && !cohort.is_timed()))
                .then(|| if cohort.is_timed() || cohort.role.may_last { Possible } else { Likely }.because(DeadCase)),
            (is_endless && (should_have_ended || (is_left_behind && (cohort.is_request() || !is_slow_at_most))))
                .then_some(Likely.because(Endless)),
            (self.is_at_standstill && cohort.is_request()).then_some(Likely.because(Standstill)),
            (is_left_behind && cohort.role.is_in_helper && (cohort.is_aged() || has_own_reply))
                .then_some(Possible.because(Overtaken)),
            (is_deserted && plain >= Doubt).then_some(if is_for_good { Likely } else { Possible }.because(ClientsGone)),
        ]
    }

    /// How grave it is that no goroutine is left to release a cohort. A loop may rightly idle on a channel that has no
    /// sender.
    fn abandonment(&self, cohort: &Cohort, witness: Witness) -> Level {
        let is_repeated = cohort.size() > 1 && cohort.awaited_cases().any(|case| case.is_local);
        let is_supervisor = cohort.wait == Wait::WaitGroup
            && (cohort.role.is_named_to_rest || cohort.role.may_last || !cohort.role.is_own());
        match cohort.task {
            // A shutdown ends loops on purpose, and leaves their senders until the program exits.
            _ if self.is_shutting_down && !cohort.role.is_main => Doubt,
            _ if cohort.is_sending && witness <= Witness::Source => Likely,
            // A timer that is not known to end a request's wait may only wake it to report progress.
            Some(Task::Request) if cohort.is_timed() && witness != Witness::Series && cohort.purpose.is_none() => Doubt,
            _ if cohort.is_timed() && witness != Witness::Series => Quiet,
            Some(Task::Request) if witness <= Witness::Source && cohort.purpose.is_none() => Likely,
            Some(Task::Request) if cohort.purpose.is_some() => Quiet,
            Some(_) => Possible,
            None if cohort.role.is_main => Quiet,
            // Only its name says that this helper is meant to wait.
            None if is_supervisor && cohort.role.is_own() && cohort.role.is_in_helper => Doubt,
            None if is_supervisor => Quiet,
            None if cohort.wait == Wait::WaitGroup || cohort.is_sending => Possible,
            None if witness == Witness::Source
                && (is_repeated || (cohort.role.is_in_helper && cohort.purpose.is_none())) =>
            {
                Possible
            }
            None => Quiet,
        }
    }

    fn excuses(&self, cohort: &Cohort<'a>) -> [Option<Ground>; 3] {
        let is_steady = cohort.course.growth == Growth::None;
        let witness = if cohort.line.is_some() { Witness::Source } else { Witness::Live };
        let has_purpose = match cohort.purpose {
            // Abandoned generators, each on a channel of its own, are a leak.
            Some(Purpose::Generates) => is_steady && !self.scene.starters(cohort).are_gone(),
            // A stream's loop serves nobody once its client has gone.
            Some(Purpose::Serves) if !is_steady && cohort.course.lost_clients > 0 => false,
            Some(Purpose::TimesOut) => {
                is_steady
                    && !cohort.role.is_bounded
                    && cohort.task != Some(Task::Startup)
                    && !self.outlasts_timer(cohort)
                    && !has_far_timer(cohort)
            }
            // A loop inside a round of another loop, or inside one call of a library, is not where the goroutine rests.
            Some(Purpose::Serves) => {
                !matches!(cohort.task, Some(Task::Round | Task::Callback | Task::Errand | Task::Init | Task::Shutdown))
                    && !meaning::is_one_off_call(self.scene, cohort)
            }
            purpose => purpose.is_some(),
        };
        let served = match self.graph.awaited_by(cohort.index).map(|resource| resource.fate) {
            // An upload that goes on may rightly last for long.
            Some(Fate::Served(witness)) if cohort.waits_outside() && is_steady => Some(Served(witness)),
            // A queue that has waited for minutes is not served, whoever seems to serve it.
            Some(Fate::Served(witness)) if !cohort.course.has_lasted && (is_steady || cohort.wait.is_lock()) => {
                Some(Served(witness))
            }
            _ => None,
        };
        // A stream waits in a select or a read, so a name like `Watch` does not excuse a lock, a write, a send, a
        // library's call, a start-up or a shutdown.
        let could_be_stream = !matches!(cohort.task, Some(Task::Call | Task::Shutdown | Task::Startup))
            && !cohort.wait.is_lock()
            && cohort.wait != Wait::Write
            && !cohort.is_sending;
        let produces =
            cohort.is_sending && cohort.stack.non_standard_frames().any(|frame| naming::is_producing(&frame.symbol()));
        let is_named = ((cohort.role.may_last && could_be_stream && !meaning::is_step_of_stream(cohort)) || produces)
            && !cohort.role.has_rule(RuleKind::Trouble);
        [has_purpose.then_some(Ground::Purpose(witness)), served, is_named.then_some(Named)]
    }

    /// Whether a goroutine keeps waiting for its children, and none of them ends. That they are busy proves little,
    /// since children that retry for ever are busy too. A child that idles in its loop is meant to last.
    fn has_endless_children(&self, cohort: &Cohort<'a>) -> bool {
        let ends = |child: &Cohort| {
            child.probed(Probe::is_due) || child.stays.iter().any(|stay| stay.end == Departure::Exited)
        };
        let is_left = cohort.is_joining() && cohort.course.stay == Stay::Stays && !cohort.stays.is_empty();
        let mut children = self.scene.children(cohort).peekable();
        is_left
            && children.peek().is_some()
            && !children.any(|child| ends(child) || child.oddness() <= Oddness::InOwnLoop)
    }

    /// A goroutine that seems to stay for longer than its timer runs is going round a loop.
    fn outlasts_timer(&self, cohort: &Cohort) -> bool {
        self.scene.has_one_throughout(cohort)
            && shortest_timer(cohort)
                .zip(self.scene.process.seconds())
                .is_some_and(|(timer, span)| span > timer.as_secs_f64())
    }

    /// Whether the queue for a lock, a pool, or of senders, is longer in each dump, with no sign that it is served.
    fn only_lengthens(&self, cohort: &Cohort) -> bool {
        let resource = self.graph.awaited_by(cohort.index).filter(|it| !matches!(it.fate, Fate::Served(_)));
        let Some(resource) = resource else { return false };
        let waiters = || resource.waiters.iter().take(SEARCH_LIMIT).map(|&waiter| &self.scene.cohorts[waiter]);
        let lengths: Vec<u64> =
            (0..cohort.recent.len()).map(|dump| waiters().map(|it| it.recent[dump]).sum()).collect();
        let is_far = || lengths.is_sorted_by(|a, b| a < b) && lengths[lengths.len() - 1] >= lengths[0] + SEVERAL;
        let rises = cohort.course.growth == Growth::Rises;
        // A queue that only the last dump shows may be a burst that is over a moment later.
        let has_waited = match self.scene.basis {
            // The waiters for a pool give up, while those for a lock that is stuck all stay.
            Basis::Ids if !cohort.role.has_rule(RuleKind::Trouble) => {
                waiters().any(|waiter| waiter.stays.iter().any(|stay| stay.came < stay.last))
            }
            _ => lengths.iter().rev().nth(1).is_some_and(|&length| length > 0),
        };
        // Without ids, a lock that is only busy has a few more waiters now and then.
        let is_telling = cohort.is_sending || self.scene.basis == Basis::Ids || cohort.present() >= SEVERAL;
        has_waited && ((rises && is_telling && cohort.is_queueing()) || (cohort.awaits_lock_or_pool() && is_far()))
    }

    /// Whether many goroutines queue in every dump and give up, while no goroutine is seen with a slot or taking their
    /// values. Behind a queue that is only long, every slot is in use.
    fn has_no_taker(&self, cohort: &Cohort) -> bool {
        let Some(resource) = self.graph.awaited_by(cohort.index) else { return false };
        let is_alone = resource.fate == Fate::Unknown && resource.edges.is_empty() && self.scene.shows_everyone();
        // A client that gives up closes its connection, so its goroutine does not come back with another request.
        let gives_up = |waiter: &Cohort| {
            waiter.course.stay < Stay::Stays && !waiter.history.members.iter().any(|stay| stay.has_come_back())
        };
        let uses_pool = |other: &Cohort| {
            let library = cohort.role.libraries.first();
            other.role.has_rule(RuleKind::Call) && library.is_some_and(|it| other.role.libraries.contains(it))
        };
        is_alone
            && cohort.counts.least() >= MANY
            && resource.waiters.iter().all(|&waiter| gives_up(&self.scene.cohorts[waiter]))
            && !self.scene.cohorts.iter().any(uses_pool)
    }

    /// Whether a cohort waits for a few goroutines that are in a wait which healthy programs are often caught in.
    fn is_behind_traffic(&self, cohort: &Cohort) -> bool {
        let link = self.graph.link_from(cohort.index).filter(|link| matches!(link.reason, Reason::Child));
        link.is_some_and(|link| self.scene.cohorts[link.awaited].course.stay == Stay::Few)
            && cohort.course.stay == Stay::Stays
    }

    /// Lowers a grade where the dumps do not show well enough that the same goroutines stay.
    fn capped_by_stay(&self, cohort: &Cohort, weighed: Assessment) -> Assessment {
        let Assessment { level, ground } = weighed;
        let (is_series, has_ids) = (self.scene.is_spaced_series(), self.scene.basis == Basis::Ids);
        let is_queue = cohort.is_queueing();
        // A cycle, a program at a standstill or a huge queue shows in a single dump.
        let needs_no_series = matches!(ground, Deadlock | Accused)
            || (level >= Possible && is_queue && cohort.size() >= CROWD)
            || (level >= Possible && cohort.wait.is_lock() && self.nothing_runs);
        match cohort.course.stay {
            _ if level == Quiet || cohort.is_aged() || (needs_no_series && !is_series) => weighed,
            // A cycle or a huge queue in the last dump alone may have only just begun.
            Stay::Passes if needs_no_series && cohort.present() > 0 => {
                if ground == Accused {
                    weighed
                } else {
                    Doubt.because(MayPass)
                }
            }
            // No goroutine can serve this queue, so a waiter that leaves has only given up.
            Stay::Churns | Stay::Lingers | Stay::Few | Stay::Trickles
                if matches!(ground, Abandoned(_)) && (cohort.is_sending || cohort.is_request()) && is_series =>
            {
                weighed
            }
            Stay::Churns if is_series && level >= Possible && is_queue && self.has_no_taker(cohort) => {
                Possible.because(ground)
            }
            Stay::Lingers if (ground == Deadlock && has_ids) || (is_series && self.only_lengthens(cohort)) => weighed,
            // Without ids, a waiter is not shown to stay any better than the goroutine that it waits for.
            _ if !has_ids && cohort.course.growth == Growth::None && self.is_behind_traffic(cohort) => {
                Doubt.because(MayPass)
            }
            Stay::Served => Quiet.because(Served(Witness::Series)),
            Stay::Churns | Stay::Lingers if matches!(ground, Served(_)) && (has_ids || !cohort.recent.is_sorted()) => {
                Quiet.because(ground)
            }
            Stay::Passes => Quiet.because(MayPass),
            _ if level == Doubt && cohort.is_over() => Quiet.because(MayPass),
            // Without ids, only a second goroutine in the same wait shows that there is traffic to blame.
            Stay::Few if level == Doubt && cohort.size() == 1 && (has_ids || cohort.counts.peak() > 1) => {
                Quiet.because(MayPass)
            }
            Stay::Few if level >= Likely && has_ids => weighed,
            Stay::Stays if is_series || level == Doubt || (level >= Likely && has_ids) => weighed,
            _ => Doubt.because(MayPass),
        }
    }
}

/// Whether this is `main`, and the running process shows that only a group of goroutines can end its wait.
fn is_main_in_group(cohort: &Cohort) -> bool {
    let awaits_group = cohort.wait == Wait::WaitGroup || cohort.role.has_rule(RuleKind::Idle);
    let is_main = cohort.role.is_main && cohort.present() > 0;
    is_main && awaits_group && cohort.probed(Probe::is_endless) && !cohort.waits_outside()
}

fn shortest_timer(cohort: &Cohort) -> Option<Duration> {
    cohort.cases().iter().filter_map(|case| if let Timer(length) = case.kind { length } else { None }).min()
}

/// Whether a request's timeout is so far off that it is a last resort, and not how the wait is meant to end.
fn has_far_timer(cohort: &Cohort) -> bool {
    let left = cohort.live.as_ref().and_then(|probe| probe.wakes_in_ms()).map(Duration::from_millis);
    cohort.is_request() && shortest_timer(cohort).or(left).is_some_and(|timer| timer > LONGEST_POLL)
}

/// What an excuse leaves of a grade.
fn lowered(cohort: &Cohort, level: Level, excuse: Ground) -> Assessment {
    let awaits_answer =
        (cohort.is_request() && !cohort.role.may_last) || matches!(cohort.wait, Wait::Cond | Wait::Send);
    match excuse {
        Served(Witness::Series) if cohort.wait.is_lock() && cohort.course.growth < Growth::Grows => Quiet,
        _ if level > Doubt => Doubt,
        // That some goroutine is busy does not clear a request, a sender or a Cond's waiter, which has not run and
        // has no deadline.
        Served(Witness::Series | Witness::Live) if awaits_answer && cohort.probed(Probe::is_endless) => level,
        // Nor does a name clear several senders whose values nobody takes.
        Named if cohort.is_sending && cohort.size() >= SEVERAL => level,
        _ => Quiet,
    }
    .because(excuse)
}
