//! What a finding says in one line, and in one sentence.

use std::time::Duration;

use jiff::SignedDuration;

use super::{
    Wording, activity, age, at_stack, capitalised, held_up_count, loop_place, noun, place, rest_reason, to_be, who,
};
use crate::model::{Ending, RunningTest, Tool};
use crate::triage::{Cohort, Crash, Fate, FaultKind, Finding, Growth, Probe, Reason, ResourceKind, Task, is_half_of};
use crate::words::{self, counted};

pub const TESTS_NAMED: usize = 5;

impl Wording<'_, '_> {
    pub fn title(finding: &Finding) -> &'static str {
        if finding.crash == Some(Crash::TestTimeout) { "test timed out" } else { finding.kind.name() }
    }

    /// What is lost: `24 HTTP requests are held up, the longest for 3 minutes by Go's estimate`.
    pub fn loss(self, finding: &Finding) -> String {
        let lead = self.cohort(finding.lead);
        if finding.crash.is_some() || matches!(finding.kind, FaultKind::Leak | FaultKind::Spin) {
            return self.symptom(finding);
        }
        match lead.task.filter(|_| lead.role.is_main && !lead.is_over()) {
            Some(Task::Startup | Task::Init) => return "The program has not finished starting up".to_owned(),
            Some(Task::Shutdown) => return "The program has not finished shutting down".to_owned(),
            _ if matches!(finding.chain.first(), Some(link) if matches!(link.reason, Reason::Serving))
                && !lead.is_over() =>
            {
                return "A server has not finished shutting down".to_owned();
            }
            _ => {}
        }
        let members = self.held_up(finding);
        let largest = members.clone().filter(|member| member.is_request()).max_by_key(|member| member.size());
        let is_counted = |member: &&Cohort| largest.is_none_or(|largest| noun(member) == noun(largest));
        let counted_ones = || members.clone().filter(is_counted);
        let count = counted_ones().map(held_up_count).sum::<u64>().max(1);
        // Others at the same stacks are not shown to be held up, but may be.
        let has_more = (lead.course.growth != Growth::Grows || lead.history.minutes > 0)
            && counted_ones().any(|it| held_up_count(it) < at_stack(it));
        let has_other_requests = self.triage.has_unexplained_requests && largest.is_some_and(|it| !it.is_test());
        let subject = match largest {
            Some(test) if test.is_test() && count == 1 => self.test_name(test),
            _ if has_more || has_other_requests => {
                format!("At least {}", counted(count, largest.map_or("goroutine", noun)))
            }
            _ => counted(count, largest.map_or("goroutine", noun)),
        };
        match counted_ones().map(|member| member.history.minutes).max().unwrap_or(0) {
            _ if lead.is_over() => format!("{subject} {} held up, and then went on", to_be(lead, count)),
            0 if lead.course.growth == Growth::Grows && held_up_count(lead) < lead.present() => {
                format!("{subject} {} held up, and more are piling up", to_be(lead, count))
            }
            0 if lead.course.growth == Growth::Grows => format!("{subject} {} piling up", to_be(lead, count)),
            0 => format!("{subject} {} held up", to_be(lead, count)),
            minutes if count == 1 => format!("{subject} has waited {}", age(minutes)),
            minutes => format!("{subject} are held up, the longest for {}", age(minutes)),
        }
    }

    pub fn summary(self, finding: &Finding) -> String {
        let is_plain = finding.crash.is_none() || finding.crash == Some(Crash::TestTimeout);
        self.symptom(finding) + &self.cause(finding).filter(|_| is_plain).unwrap_or_default()
    }

    fn symptom(self, finding: &Finding) -> String {
        let lead = self.cohort(finding.lead);
        let site = || lead.site().map_or(place(lead), |site| site.symbol().readable());
        match finding.crash {
            Some(Crash::TestTimeout) => self.timeout(lead),
            Some(Crash::AllBlocked) => {
                format!("Every goroutine is blocked, so the runtime gave up; {} was {}", place(lead), activity(lead))
            }
            Some(Crash::MapRace) => format!("Two goroutines used one map at once in {}", site()),
            Some(Crash::Other) if self.tool() == Some(Tool::GoDeadlock) => {
                format!("go-deadlock saw two locks taken in both orders, last in {}", place(lead))
            }
            Some(Crash::Other) => format!("The program crashed in {}", place(lead)),
            None => capitalised(&self.trouble(finding, lead)),
        }
    }

    fn trouble(self, finding: &Finding, lead: &Cohort) -> String {
        let doing = if finding.kind == FaultKind::Spin { activity(lead) } else { doing(lead) };
        let (place, present) = (place(lead), lead.present());
        let is_part = lead.probed(Probe::has_dead_case) && !is_half_of(lead.size(), present);
        let subject = |count| format!("{} {}", who(lead, count, count), to_be(lead, count));
        let count = if lead.wait.is_lock() { lead.size() } else { held_up_count(lead) }.max(1);
        let stuck = format!("{} {}", who(lead, count, at_stack(lead)), to_be(lead, count));
        match lead.course.growth {
            _ if finding.kind == FaultKind::Spin => {
                format!("{} running in {} in {}", subject(present.max(1)), loop_place(lead), self.recent_dumps())
            }
            // Healthy goroutines may be at the same stack, so the rise is given, and not a number of leaked ones.
            Growth::Grows if !is_part => {
                format!(
                    "{} are piling up in {place} ({}), {doing}",
                    words::plural(noun(lead)),
                    words::series(self.counts(lead))
                )
            }
            Growth::Grows => format!("{stuck} shown to be left behind in {place}, {doing}"),
            _ if lead.role.rest.is_some() && !lead.role.is_main => format!("{stuck} left over in {place}, {doing}"),
            _ => match lead.task {
                Some(Task::Shutdown) if lead.role.is_main => format!("{stuck} unable to shut down, {doing} in {place}"),
                Some(Task::Startup | Task::Init) => format!("{stuck} still starting up, {doing} in {place}"),
                _ => format!("{stuck} {doing} in {place}"),
            },
        }
    }

    /// The end of the summary, which says what the lead waits for.
    fn cause(self, finding: &Finding) -> Option<String> {
        let (lead, cause) = (self.cohort(finding.lead), self.cohort(finding.cause?));
        let resource = self.triage.graph.awaited_by(lead.index).filter(|resource| resource.fate == Fate::Blocked)?;
        let (is_lock, first) = (resource.kind == ResourceKind::Lock, finding.chain.first()?);
        let holder = if first.reason.is_proved() { "holder" } else { "probable holder" };
        let (next, is_self) = (self.cohort(first.awaited), first.awaited == lead.index);
        let elsewhere = |other: &Cohort| {
            if place(other) == place(lead) { "in the same function".to_owned() } else { place(other).into_owned() }
        };
        Some(match finding.chain.len() {
            _ if is_self && is_lock && resource.objects > 1 => {
                ", and each probably holds the lock that another needs".to_owned()
            }
            _ if is_self && is_lock && lead.size() == 1 => format!("; the {holder} is that very goroutine"),
            _ if is_self && is_lock => format!("; the {holder} is one of them"),
            _ if is_self && matches!(first.reason, Reason::OtherSide(_)) => {
                ", and is itself the channel's receiver".to_owned()
            }
            _ if is_self => ", and probably took what it waits for earlier in the same call".to_owned(),
            2 if finding.kind == FaultKind::Deadlock => format!(", while {} waits for it in turn", place(next)),
            length if finding.kind == FaultKind::Deadlock => {
                format!(", in a cycle of {length} that wait for each other")
            }
            _ if is_lock => format!("; the {holder}, {}, is {}", elsewhere(next), doing(next)),
            _ if cause.index == lead.index => format!(", behind {}, which is {}", place(next), doing(next)),
            _ if place(cause) == place(lead) => format!(", behind others in that function that are {}", doing(cause)),
            _ => format!(", behind {}, which is {}", place(cause), doing(cause)),
        })
    }

    /// A package's time limit covers all of its tests, so the test that is running at the end may be blameless.
    fn timeout(self, test: &Cohort) -> String {
        let (name, doing) = (self.test_name(test), activity(test));
        match self.test_times(test) {
            Some((age, limit)) if self.is_young(test) => {
                format!(
                    "The package used up its {limit} while {name}, which had run for only {}, was {doing}",
                    duration(age)
                )
            }
            Some((age, limit)) => {
                format!("{name} timed out while {doing}, {} into the package's {limit}", duration(age))
            }
            None => format!("{name} timed out while {doing}"),
        }
    }

    /// Whether a test had run for under half of the time that ran out.
    pub(super) fn is_young(self, test: &Cohort) -> bool {
        let is_young = |(age, limit): (Duration, &str)| {
            limit.parse::<SignedDuration>().is_ok_and(|limit| 2 * age < limit.unsigned_abs())
        };
        self.test_times(test).is_some_and(is_young)
    }

    /// How long a test had run, and the limit as Go prints it.
    fn test_times(&self, test: &Cohort) -> Option<(Duration, &str)> {
        let Some(Ending::Crash(message)) = &self.process.run.snapshots.last()?.ending else { return None };
        let limit = message
            .split_once("timed out after ")?
            .1
            .split(' ')
            .next()
            .filter(|it| it.parse::<SignedDuration>().is_ok())?;
        let name = test.own_entry()?.symbol().name;
        Some((self.running_tests().find(|running| running.name == name)?.age, limit))
    }

    /// The tool that printed the last dump, unless that is Go itself.
    pub(super) fn tool(self) -> Option<Tool> {
        self.process.run.snapshots.last()?.tool
    }

    fn running_tests(&self) -> impl Iterator<Item = &RunningTest> + Clone {
        self.process.run.snapshots.iter().flat_map(|snapshot| &snapshot.running_tests)
    }

    /// Go lists the tests that were running, and only it knows the name of a subtest.
    pub(super) fn test_name(self, test: &Cohort) -> String {
        if self.tool() == Some(Tool::Ginkgo) {
            return format!("The spec in {}", place(test));
        }
        let Some(function) = test.test_function().or(test.own_entry()).map(|frame| frame.symbol()) else {
            return "A test".to_owned();
        };
        let running = self.running_tests().map(|test| &test.name);
        let is_below = |name: &str, parent: &str| name.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'));
        let is_innermost =
            |name: &&String| is_below(name, function.name) && !running.clone().any(|other| is_below(other, name));
        let subtests = running.clone().filter(is_innermost).take(TESTS_NAMED);
        let mut subtests: Vec<String> = subtests.map(|name| self.redactor.subtest(name)).collect();
        subtests.dedup();
        if subtests.is_empty() { function.readable().into_owned() } else { words::list(&subtests) }
    }
}

pub(super) fn doing(cohort: &Cohort) -> String {
    super::resting(cohort).map_or_else(|| activity(cohort), |rest| format!("where {}", rest_reason(rest)))
}

/// `7s`, `1m 30s`
pub fn duration(time: Duration) -> String {
    format!("{:#}", SignedDuration::try_from(time).unwrap_or(SignedDuration::MAX))
}
