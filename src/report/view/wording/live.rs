//! Sentences for what only the running process shows.

use std::time::Duration;

use super::evidence::sentence;
use super::finding::duration;
use super::{Wording, held_up_count, place};
use crate::model::Wait;
use crate::model::code::Direction;
use crate::model::live::activity::Motion;
use crate::model::live::proof::{Alarm, OutsideKind, Wakers};
use crate::triage::{Cohort, Fate, Finding, Ground, LiveCase, Probe, Witness};
use crate::words::{counted, number, series};

/// Ports that say what kind of server a peer is, and nothing of whose. The system's ports do too.
const WELL_KNOWN_PORTS: [u16; 22] = [
    1433, 1521, 2181, 2379, 2380, 3306, 4222, 4317, 5432, 5672, 6379, 6443, 8080, 8200, 8443, 8500, 9042, 9090, 9092,
    9200, 11211, 27017,
];

const SYSTEM_PORTS: u16 = 1024;

impl Wording<'_, '_> {
    /// What the running process shows of a finding, but for what the last line of the chain has said.
    pub(super) fn live_evidence(self, finding: &Finding) -> Vec<String> {
        let (lead, root) = (self.cohort(finding.lead), self.cohort(finding.root()));
        let fate = self.triage.graph.awaited_by(root.index).map(|resource| resource.fate);
        let is_told = fate == Some(Fate::Abandoned(Witness::Live)) || lead.wait.is_nil();
        let is_outside = root.probed(|probe| probe.outside.is_some());
        // Nobody expects a deadline on a lock, or where a library's goroutine rests.
        let could_have_deadline = !root.wait.is_lock() && root.role.rest.is_none();
        let is_implied = root.probed(|probe| probe.is_unwakeable() && !probe.is_timer_stopped());
        // In a loop, the timer ends only one round of the wait.
        let is_round = root.probed(|probe| probe.wakes_in_ms().is_some() && !probe.is_still);
        let alarm = alarm(root).filter(|_| could_have_deadline && !is_outside && !is_implied && !is_round);
        let oldest = if held_up_count(lead) > 1 { "the oldest wait has" } else { "this wait has" };
        let clauses = [
            self.death(lead).filter(|_| !is_told),
            self.decisive_fact(finding),
            self.readers(lead),
            flow(lead).filter(|_| lead.course.is_overtaken).map(|flow| format!("{flow}, while {oldest} not ended")),
            alarm.map(|alarm| format!("in {}, {alarm}{}", place(root), of_oldest(root))),
            self.cpu().filter(|_| lead.wait == Wait::Running),
        ];
        clauses.iter().flatten().map(|clause| sentence(clause)).collect()
    }

    /// The fact that points to the cause of a leak or a spin, as a clause. It may be of another stack than the finding's first.
    fn decisive_fact(self, finding: &Finding) -> Option<String> {
        let mut grounds = finding.members().flat_map(|it| self.triage.assessments[it].map(|check| (it, check.ground)));
        grounds.find_map(|(member, ground)| {
            let (cohort, process) = (self.cohort(member), self.process);
            Some(match ground {
                // The sentence on its dead channel says more.
                Ground::LostSignal | Ground::DroppedClient if cohort.probed(Probe::has_dead_case) => return None,
                Ground::LostSignal => format!(
                    "of the goroutines in {} that gdiff could check, most wait for a stop signal that only its \
                    waiters have a reference to",
                    place(cohort)
                ),
                Ground::DroppedClient => format!(
                    "of the goroutines in {} that gdiff could check, most wait on channels that only piled-up \
                    goroutines of a library have a reference to",
                    place(cohort)
                ),
                Ground::EndedConnections => format!(
                    "the count of TCP connections that are closed at the other end, but not by the process, goes {}",
                    series(process.ended_connections()?.into_iter())
                ),
                Ground::ClosedChannel => {
                    "it was caught in a receive with a closed channel in its frame, and such a receive never waits"
                        .to_owned()
                }
                Ground::EmptyReads => format!(
                    "it was caught in a read, and at least {} of the process's reads returned nothing in the last \
                    interval",
                    number(process.live()?.activity.vitals.as_ref()?.empty_reads)
                ),
                _ => return None,
            })
        })
    }

    /// What the running process shows against the healthy reading of an undecided stack, as a clause.
    pub(super) fn live_doubt(self, cohort: &Cohort) -> Option<String> {
        if cohort.wait == Wait::Running {
            return self.cpu();
        }
        let probe =
            cohort.live.as_ref().filter(|probe| probe.is_still && !probe.is_unwakeable() && !cohort.is_over())?;
        let who = if cohort.size() > 1 { "the one that has waited longest" } else { "it" };
        let alarm = match alarm(cohort) {
            _ if probe.is_endless() => ", and has no timer or deadline".to_owned(),
            Some(alarm) if probe.is_far_from_waking() => format!(", and {alarm}"),
            _ => String::new(),
        };
        let late_start = cohort.history.window.map(|window| window.first).filter(|&first| first > 0);
        let since = late_start.map_or(String::new(), |first| format!(" since dump {}", first + 1));
        Some(format!("{who} has not woken{since}{alarm}"))
    }

    /// All that the running process shows of a cohort, for `--explain`.
    pub fn live_facts(self, cohort: &Cohort, shows_private: bool) -> Vec<String> {
        let Some(probe) = &cohort.live else { return Vec::new() };
        let motion = probe.motion.map(|motion| match motion {
            Motion::Still => "it has not run since the dump before",
            Motion::Woke => "it has run since the dump before, but was only seen in this wait",
            Motion::Moved => "it was seen in other waits since the dump before",
            Motion::Busy => "it was on a CPU, or ready for one, whenever it was sampled",
        });
        let is_lock = self.triage.graph.lock_awaited_by(cohort.index).is_some();
        let holders = probe.holding.filter(|holding| !holding.holders.is_empty());
        let passed = probe.object_flow.filter(|flow| is_lock || flow.passed > 0);
        let clauses = [
            motion.map(str::to_owned),
            flow(cohort),
            passed.map(|flow| match flow.passed {
                0 => "no wait for the same object was seen to end since the dump before".to_owned(),
                count => format!("{} for the same object ended since the dump before", counted(count, "wait")),
            }),
            self.outside(cohort, shows_private).map(|outside| format!("the oldest wait is for {outside}")),
            alarm(cohort).filter(|_| probe.outside.is_none()).map(|alarm| alarm + of_oldest(cohort)),
            self.death(cohort).or_else(|| probe.wakers.first().map(|wakers| reach(wakers))),
            holders.map(|holding| {
                format!("a deferred unlock shows that the lock is held by {}", goroutines(&holding.holders))
            }),
            self.readers(cohort),
            self.cpu().filter(|_| cohort.wait == Wait::Running),
        ];
        let cases = probe.values().map(|case| {
            let verb = if case.direction == Direction::Send { "send on" } else { "receive from" };
            format!("the wait is to {verb} {}", channel(case))
        });
        clauses.into_iter().flatten().chain(cases).map(|clause| sentence(&clause)).collect()
    }

    /// `a channel of main.job, which holds 4 of 4`
    pub(super) fn channel(self, cohort: &Cohort) -> Option<String> {
        cohort.live.as_ref()?.values().next().map(channel)
    }

    /// What is proved never to come, as a clause.
    pub(super) fn death(self, cohort: &Cohort) -> Option<String> {
        let probe = cohort.live.as_ref()?;
        // Goroutines that arrived after the heap was scanned are not proved stuck.
        let proved = cohort.history.members.len() as u64;
        let them = if proved == 1 { "it waits" } else { "they wait" };
        let count = match proved {
            _ if proved < cohort.size() => format!("at least {} of these goroutines", number(proved)),
            1 => "this goroutine".to_owned(),
            _ => format!("these {}", counted(proved, "goroutine")),
        };
        Some(match () {
            () if probe.is_unwakeable() => {
                format!("nothing can ever wake {count}: no goroutine that could run has a reference to what {them} on")
            }
            () if probe.has_dead_wait() => format!(
                "only cancellation or a timer can wake {count}: no goroutine that could run has a reference to the channel that {them} on"
            ),
            () if probe.has_dead_case() => format!(
                "for {count}, one of the channels that {them} on can never be closed: no goroutine that could run has a reference to it"
            ),
            () => return None,
        })
    }

    /// `a TCP peer on port 5432, which has sent nothing; the read has no deadline`
    pub(super) fn outside(self, cohort: &Cohort, shows_private: bool) -> Option<String> {
        let probe = cohort.live.as_ref()?;
        let outside = probe.outside?;
        let kind = match outside.kind {
            OutsideKind::Tcp if outside.is_inbound => "a TCP client",
            OutsideKind::Tcp => "a TCP peer",
            OutsideKind::Udp => "a UDP socket",
            OutsideKind::UnixSocket => "a Unix socket",
            OutsideKind::Listener => "a listening socket",
            OutsideKind::Pipe => "a pipe",
            OutsideKind::Fifo => "a FIFO",
            OutsideKind::File => "a file",
            OutsideKind::Terminal => "a terminal",
            OutsideKind::Child => "a child process",
            OutsideKind::Other => "a descriptor",
        };
        let is_well_known = |port: &u16| *port < SYSTEM_PORTS || WELL_KNOWN_PORTS.contains(port);
        let name = match outside.port.filter(is_well_known) {
            _ if shows_private && !outside.name.is_empty() => format!(" ({})", outside.name),
            Some(port) => format!(" {} port {port}", if outside.is_inbound { "of" } else { "on" }),
            None => String::new(),
        };
        let state = match (outside.state.as_deref(), outside.unsent.unwrap_or(0)) {
            (Some("syn-sent"), _) => ", which has not answered the connection".to_owned(),
            (Some("close-wait"), _) => ", which has closed its end".to_owned(),
            (_, unsent @ 1..) => format!(", with {} still waiting to be sent", counted(unsent, "byte")),
            _ if outside.kind == OutsideKind::Child => ", which has not exited".to_owned(),
            _ if probe.is_still && cohort.wait == Wait::Write => {
                ", which has taken nothing between the dumps".to_owned()
            }
            // Another goroutine reads the connection, and may be getting other things from it.
            _ if probe.is_still && cohort.wait == Wait::Select => ", which has not answered".to_owned(),
            _ if probe.is_still && outside.kind == OutsideKind::Udp => {
                ", which has received nothing between the dumps".to_owned()
            }
            _ if probe.is_still && cohort.wait != Wait::Syscall => {
                ", which has sent nothing between the dumps".to_owned()
            }
            _ => String::new(),
        };
        let others = if probe.has_one_peer { of_oldest(cohort) } else { "" };
        Some(format!(
            "{kind}{name}{state}{}{others}",
            alarm(cohort).map_or(String::new(), |alarm| format!("; {alarm}"))
        ))
    }

    fn readers(self, cohort: &Cohort) -> Option<String> {
        let readers = cohort.live.as_ref()?.holding?.readers;
        let is_one = self.triage.graph.awaited_by(cohort.index).is_none_or(|lock| lock.objects == 1);
        let which = if is_one { "the lock" } else { "the lock with the oldest wait" };
        (readers > 0).then(|| format!("{which} has {}", counted(readers, "reader")))
    }

    fn cpu(self) -> Option<String> {
        let percent = self.process.live()?.activity.vitals.as_ref()?.cpu_percent()?;
        Some(format!("the process used {percent}% of a core in the last interval"))
    }
}

fn alarm(cohort: &Cohort) -> Option<String> {
    // A fraction of a second is stale by the time that anyone reads it.
    let time = |ms: u64| duration(Duration::from_secs(ms.div_ceil(1000)));
    let wait = match cohort.wait {
        Wait::Read => "read",
        Wait::Write => "write",
        _ => "wait",
    };
    Some(match cohort.live.as_ref()?.alarm? {
        // No Cond has a deadline of its own. Programs time out by broadcasting from a timer.
        Alarm::Never if cohort.wait == Wait::Cond => return None,
        Alarm::Never => format!("the {wait} has no deadline"),
        Alarm::Stopped => "the wait's timer is stopped, or has fired already".to_owned(),
        Alarm::Sleep { in_ms } => format!("the sleep ends within {}", time(in_ms)),
        Alarm::Timer { in_ms } => format!("the wait's timer fires within {}", time(in_ms)),
        Alarm::Ticker { in_ms, .. } => format!("the wait's ticker fires again within {}", time(in_ms)),
        Alarm::Deadline { in_ms } => format!("the {wait} reaches its deadline within {}", time(in_ms)),
        Alarm::Context { in_ms } => format!("the wait's context reaches its deadline within {}", time(in_ms)),
    })
}

/// Timers and sockets are read for one goroutine of a cohort, and the others may differ.
fn of_oldest(cohort: &Cohort) -> &'static str {
    if cohort.size() > 1 { " (for the goroutine that has waited longest)" } else { "" }
}

fn channel(case: &LiveCase) -> String {
    // The runtime writes `interface {}` and `struct {}`. Source code has no space there, and a report may wrap at one.
    let element = case.channel.element.replace(" {}", "{}");
    match (case.channels, case.channel.capacity) {
        (2.., _) => format!("{} different channels of {element}", number(case.channels as u64)),
        (_, 0) => format!("a channel of {element}, which has no buffer"),
        (_, capacity) => {
            format!("a channel of {element}, which holds {} of {}", number(case.channel.length), number(capacity))
        }
    }
}

fn flow(cohort: &Cohort) -> Option<String> {
    let flow = cohort.live.as_ref()?.flow.filter(|flow| flow.passed > 0)?;
    let longest = match flow.longest_ms {
        0 => "each too short to time".to_owned(),
        ms => format!("the longest after {} ms or more", number(ms)),
    };
    Some(format!(
        "since the dump before, at least {} ended at this stack, {longest}",
        counted(flow.passed, "other wait")
    ))
}

fn reach(wakers: &Wakers) -> String {
    match wakers {
        Wakers::Nobody => "nobody else has a reference to what it waits on".to_owned(),
        Wakers::Stuck(ids) | Wakers::Goroutines(ids) => {
            format!("what it waits on is referred to only by {}", goroutines(ids))
        }
        Wakers::Timer => "a timer that is still to fire has a reference to what it waits on".to_owned(),
        Wakers::Anyone => "what it waits on is referred to by a global, or by many goroutines".to_owned(),
    }
}

fn goroutines(ids: &[u64]) -> String {
    /// More ids than this are only counted.
    const NAMED: usize = 5;
    match ids {
        [only] => format!("goroutine {only}"),
        _ if ids.len() > NAMED => counted(ids.len(), "goroutine"),
        _ => format!("goroutines {}", crate::words::list(&ids.iter().map(u64::to_string).collect::<Vec<_>>())),
    }
}
