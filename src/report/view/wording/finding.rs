//! The words of a finding.

use super::{Wording, activity, place, rest_reason, subject};
use crate::model::Wait;
use crate::triage::{Cohort, Crash, Fact, FaultKind, Finding, Signal};
use crate::words::{self, counted};

const TESTS_NAMED: usize = 5;
const ANY_WAIT: &str = "what should answer, and whether the wait has a deadline";

impl Wording<'_, '_> {
    pub fn title(finding: &Finding) -> &'static str {
        if finding.crash == Some(Crash::TestTimeout) { "test timed out" } else { finding.kind.name() }
    }

    pub fn summary(self, finding: &Finding) -> String {
        let lead = self.cohort(finding.lead);
        match finding.crash {
            Some(Crash::TestTimeout) => format!("{} timed out while {}", self.test_name(lead), activity(lead)),
            Some(Crash::AllBlocked) => {
                format!("Every goroutine is blocked, so the runtime gave up; {} was {}", place(lead), activity(lead))
            }
            Some(Crash::MapRace) => {
                format!(
                    "Two goroutines used one map at once in {}",
                    lead.site().map_or(place(lead), |site| site.symbol().readable())
                )
            }
            Some(Crash::Other) => format!("The program crashed in {}", place(lead)),
            None => self.symptom(finding) + &self.cause(finding).unwrap_or_default() + &toll(finding),
        }
    }

    fn symptom(self, finding: &Finding) -> String {
        let lead = self.cohort(finding.lead);
        let subject = subject(lead, finding.waiting);
        let claim = match finding.charge.map(|charge| (charge.signal, charge.because)) {
            Some((Signal::Spin, _)) => "running without end".to_owned(),
            Some((Signal::Stall, Fact::NamedToStop)) => format!("unable to shut down, {}", activity(lead)),
            Some((Signal::Stall, _)) => format!("still starting up, {}", activity(lead)),
            Some((Signal::WaitGroup, _)) => "waiting for a WaitGroup that nobody is left to finish".to_owned(),
            _ => activity(lead),
        };
        let is_elsewhere = |other: &Cohort| other.wait.is_lock() && other.focus_function() != lead.focus_function();
        let is_spread = finding.lock.is_some()
            && finding.waiting > lead.size()
            && finding.related.iter().chain(&finding.cause).any(|&other| is_elsewhere(self.cohort(other)));
        let place = format!("{}{}", place(lead), if is_spread { " and elsewhere" } else { "" });
        match (self.triage.facts[finding.lead].yes(Fact::Grows), lead.role.rest) {
            (true, Some(rest)) => format!("{subject} piling up in {place}, where {}", rest_reason(rest)),
            (true, None) => format!("{subject} piling up in {place}, {claim}"),
            (false, Some(rest)) => format!("{subject} left over in {place}, where {}", rest_reason(rest)),
            (false, None) => format!("{subject} {claim} in {place}"),
        }
    }

    /// The end of the summary, which says what the lead waits for.
    fn cause(self, finding: &Finding) -> Option<String> {
        let (lead, cause) = (self.cohort(finding.lead), self.cohort(finding.cause?));
        let is_deadlock = finding.kind == FaultKind::Deadlock;
        Some(match finding.chain.as_slice() {
            [] => return None,
            [only] if only.awaited == lead.index && only.lock.is_none() => ", and is its only receiver".to_owned(),
            [only] if only.awaited == lead.index && finding.waiting == 1 => ", a lock that it already holds".to_owned(),
            [only] if only.awaited == lead.index => ", a lock that one of them already holds".to_owned(),
            [_, _] if is_deadlock => format!(", while {} waits for it in turn", place(cause)),
            cycle if is_deadlock => format!(", in a cycle of {} that wait for each other", cycle.len()),
            [first, ..] if first.lock.is_some() && place(cause) == place(lead) => {
                format!("; the probable holder, in the same function, is {}", activity(cause))
            }
            [first, ..] if first.lock.is_some() => {
                format!("; the probable holder, {}, is {}", place(cause), activity(cause))
            }
            _ => format!(", behind {}, which is {}", place(cause), activity(cause)),
        })
    }

    pub fn evidence(self, finding: &Finding) -> Vec<String> {
        let lead = self.cohort(finding.lead);
        let related = || finding.related.iter().map(|&index| self.cohort(index));
        let is_test_run = matches!(finding.crash, Some(Crash::TestTimeout | Crash::AllBlocked));
        let other_tests = related().filter(|other| is_test_run && other.role.work.is_some()).take(TESTS_NAMED);
        let mut evidence: Vec<String> = other_tests
            .map(|test| format!("{} had not finished either; it was {}.", self.test_name(test), activity(test)))
            .collect();
        let Some(charge) = finding.charge else { return evidence };
        evidence.extend(self.history(finding.lead));
        evidence.extend(match charge.signal {
            Signal::NilChannel => Some("Nothing can ever wake a goroutine that waits on a nil channel.".to_owned()),
            Signal::Spin if self.triage.facts[finding.lead].has_ids => {
                Some("The same goroutine is running in this function in every dump.".to_owned())
            }
            Signal::Spin => Some(
                "As many goroutines run in this function in every dump, though they may not be the same.".to_owned(),
            ),
            _ => self.reason(finding.lead, charge.because),
        });
        evidence.extend(self.live_evidence(finding.lead));
        evidence.extend(self.source_evidence(finding));
        if let Some(creator) = lead.stack.non_standard_creator().filter(|_| finding.kind == FaultKind::Leak) {
            let line = if creator.line == 0 { String::new() } else { format!(", line {}", creator.line) };
            evidence.push(format!("They are started by {}{line}.", creator.symbol().readable()));
        }
        if lead.wait == Wait::ReadLock && related().any(|other| other.wait == Wait::WriteLock) {
            evidence.push("A writer is queued for the lock, which stops all new readers.".to_owned());
        }
        if finding.lock.is_some()
            && finding.chain.is_empty()
            && !self.triage.facts[finding.lead].yes(Fact::NeverReleased)
        {
            evidence.push(match (finding.candidates.len(), self.process.is_whole()) {
                (0, true) => {
                    "No goroutine stands out as the lock's holder, so it may have gone without unlocking.".to_owned()
                }
                (0, false) => "The lock's holder may be in the part of the dump that is missing.".to_owned(),
                _ => "The dumps do not show who holds the lock, but see below for who could.".to_owned(),
            });
        }
        evidence
    }

    /// Completes "Check ...".
    pub fn check(self, finding: &Finding) -> String {
        let lead = self.cohort(finding.lead);
        let of_rule = lead.role.rule.and_then(|rule| rule.check.as_deref());
        let of_work = lead.role.work.and_then(|rule| rule.check.as_deref());
        let signal = finding.charge.map(|charge| charge.signal);
        let check = match (finding.crash, signal, lead.wait) {
            (Some(Crash::TestTimeout), ..) => "what the test waits for; if it is only slow, raise -timeout",
            (Some(Crash::AllBlocked), ..) => "what the marked line waits for, and who should have provided it",
            (Some(Crash::MapRace), ..) => "which lock should guard that map; a build with -race names both sides",
            (Some(Crash::Other), ..) => "the marked line, and the values that reach it",
            (_, Some(Signal::Lock), _) => lock_check(finding.chain.first().map(|link| self.cohort(link.awaited))),
            (_, Some(Signal::Spin), _) => "the loop's exit condition; a CPU profile shows where the time goes",
            (_, Some(Signal::NilChannel), _) => "where that channel should have been made",
            (_, Some(Signal::Channel), _) if finding.kind == FaultKind::Deadlock => {
                "whether each loop can go on receiving while it sends, as it can with both in one select"
            }
            (_, Some(Signal::Channel), _) => "why the other side ended or never started; the log may say",
            (_, Some(Signal::Write), _) => "whether the other end still reads, and whether the write has a deadline",
            _ if let Some(root) = finding.chain.last().filter(|_| finding.kind == FaultKind::Hang) => {
                let root = self.cohort(root.awaited);
                let advice = root.role.rule.and_then(|rule| rule.check.as_deref());
                return format!("{} first: {}", place(root), advice.unwrap_or(ANY_WAIT));
            }
            _ if let Some(check) = of_rule.or(of_work) => check,
            (_, Some(Signal::Stall), _) => "what this step waits for, and whether that code watches the stop signal",
            (_, Some(Signal::Call), _) => "whether the call has a deadline, and what the other side is doing",
            (_, Some(Signal::Work), Wait::Send) => {
                "who should receive; if the channel is a semaphore, whether every path gives its slot back"
            }
            (.., Wait::Send) => {
                "who should receive, and whether it can return early; a buffer or a select on cancellation frees the sender"
            }
            (.., Wait::WaitGroup) => "whether every goroutine that was added is started, and calls Done on every path",
            (.., Wait::Cond) => {
                "whether the signal can come before the wait, and whether the wait is in a loop that tests its condition"
            }
            (.., Wait::Range) => "whether the channel is closed on every path",
            (.., Wait::Syscall) => "the file, device or child process that the system call waits for",
            (.., Wait::Sleep) => "what ends the loop around this sleep, and whether it limits its attempts",
            (_, Some(Signal::Leak | Signal::ProvedLeak), _) => {
                "what should make each of them return: a cancel, a close or a deadline"
            }
            _ => ANY_WAIT,
        };
        check.to_owned()
    }

    /// Go lists the tests that were running, and only it knows the name of a subtest.
    fn test_name(self, test: &Cohort) -> String {
        let Some(function) = test.own_entry().map(|frame| frame.symbol()) else { return "A test".to_owned() };
        let running =
            self.process.run.snapshots.iter().flat_map(|snapshot| &snapshot.running_tests).map(|test| &test.name);
        let is_own = |name: &&String| name.strip_prefix(function.name).is_some_and(|rest| rest.starts_with('/'));
        let is_parent = |name: &str| {
            running.clone().any(|other| other.strip_prefix(name).is_some_and(|rest| rest.starts_with('/')))
        };
        let subtests: Vec<String> =
            running.clone().filter(is_own).filter(|name| !is_parent(name)).take(TESTS_NAMED).cloned().collect();
        if subtests.is_empty() { function.readable().into_owned() } else { words::list(&subtests) }
    }
}

/// The number of all who wait, where the summary has not given it.
fn toll(finding: &Finding) -> String {
    if finding.held_up > finding.waiting && !finding.related.is_empty() {
        format!(". In all, {} are held up", counted(finding.held_up, "goroutine"))
    } else {
        String::new()
    }
}

fn lock_check(holder: Option<&Cohort>) -> &'static str {
    match holder.map(|holder| holder.wait) {
        Some(wait) if wait.is_lock() => {
            "the order in which these functions take their locks, and whether one locks twice"
        }
        Some(Wait::Write) => "whatever should be reading that file, pipe or socket",
        Some(wait) if wait.is_send() => "whether the receiver of that channel needs the same lock, or has gone",
        Some(_) => "whether the holder's wait has a deadline, and whether it needs the lock meanwhile",
        None => "for a path that returns or panics with the lock held, and search the log for a recovered panic",
    }
}
