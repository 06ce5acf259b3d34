//! The three lines of an undecided stack: what was seen, the healthy reading, and the next step to take.

use super::evidence::other_lines;
use super::finding::doing;
use super::{
    Wording, activity, age, at_stack, capitalised, held_up_count, loop_place, place, rest_reason, resting, to_be, who,
};
use crate::model::Wait;
use crate::rules::RuleKind;
use crate::triage::{self, Basis, Check, Cohort, Ground, Growth, Lack, Stay, Task, Undecided, Witness};
use crate::words;

impl Wording<'_, '_> {
    pub fn observation(self, undecided: &Undecided) -> String {
        let cohort = self.cohort(undecided.cohort);
        let counts = || self.counts(cohort);
        let is_growing = cohort.course.growth > Growth::None;
        let seen = match (undecided.ground, cohort.course.stay) {
            _ if undecided.check == Check::Spin && cohort.course.mostly_runs => {
                ", and most dumps show that goroutine running".to_owned()
            }
            _ if undecided.check == Check::Spin => format!(", in {}{}", self.recent_dumps(), other_lines(cohort)),
            (Ground::Unwakeable, _) => ", and nothing can ever end that wait".to_owned(),
            (Ground::Signalled, _) => ", and no goroutine waits for a signal any more".to_owned(),
            (Ground::FewClients, _) => {
                ", and far fewer goroutines read from clients, as if most clients had hung up".to_owned()
            }
            (Ground::FewUsers, _) => ", and far fewer goroutines could be using what is open".to_owned(),
            (Ground::SpreadAges, _) => {
                format!(
                    ". They came one by one, as in a slow leak, and the first has waited for {}",
                    age(cohort.history.minutes)
                )
            }
            _ if is_growing => format!(", and the count goes {}", words::series(counts())),
            _ if cohort.is_aged() => format!(", the longest for {}", age(cohort.history.minutes)),
            (Ground::StarterGone, _) => ", and some have outlived the goroutine that started them".to_owned(),
            (_, Stay::Churns) => format!("; {} has several, though not the same ones throughout", self.recent_dumps()),
            (_, Stay::Few | Stay::Trickles | Stay::Stays) if self.triage.basis == Basis::Ids => {
                ", from dump to dump".to_owned()
            }
            _ if self.triage.basis == Basis::Age => String::new(),
            _ if counts().min() == counts().max() => ", with the same count in every dump".to_owned(),
            _ => format!(", and the count goes {}", words::series(counts())),
        };
        let count = if is_growing { cohort.present() } else { held_up_count(cohort) }.max(1);
        let subject = format!("{} {}", capitalised(&who(cohort, count, at_stack(cohort))), to_be(cohort, count));
        let seen = match undecided.related.len() {
            0 => seen,
            others => format!("{seen} (and more at {})", words::counted(others, "related stack")),
        };
        let seen = seen + &self.live_doubt(cohort).map_or(String::new(), |doubt| format!(". {}", capitalised(&doubt)));
        let seen = seen + &self.whom_it_awaits(cohort).unwrap_or_default();
        match resting(cohort) {
            Some(rest) => format!("{subject} in {}, where {}{seen}", place(cohort), rest_reason(rest)),
            None => format!("{subject} {} in {}{seen}", activity(cohort), loop_place(cohort)),
        }
    }

    /// A further sentence, where firm evidence shows whom a cohort waits for.
    fn whom_it_awaits(self, cohort: &Cohort) -> Option<String> {
        let link = self.triage.graph.link_from(cohort.index);
        let link = link.filter(|link| link.reason.is_firm() && link.awaited != cohort.index)?;
        let (awaited, how) = (self.cohort(link.awaited), if link.reason.is_proved() { "" } else { "probably " });
        let which_is = if resting(awaited).is_some() { "" } else { "which is " };
        let is_of_oldest = link.reason.witness() == Witness::Live && cohort.history.members.len() > 1;
        let wait = if is_of_oldest { "oldest wait" } else { "wait" };
        Some(format!(". The {wait} is {how}for {}, {which_is}{}", place(awaited), doing(awaited)))
    }

    /// Completes "That is normal if ...".
    pub fn healthy_reading(self, undecided: &Undecided) -> String {
        let cohort = self.cohort(undecided.cohort);
        // A closure's bare name is that of the function around it.
        let named = cohort.focus().map(|frame| frame.symbol()).filter(|symbol| !symbol.is_closure);
        let name = named.map_or_else(|| place(cohort), |symbol| symbol.name.into());
        match (undecided.check, cohort.task) {
            _ if undecided.ground == Ground::FewClients => {
                format!("{name} waits before it reads the request's body, or has taken over the connection")
            }
            (Check::Leak, _) if cohort.course.growth > Growth::None => {
                "the load is rising, or a pool is still warming up".to_owned()
            }
            _ if undecided.ground == Ground::SpreadAges => "each serves something that is still in use".to_owned(),
            (Check::Leak, _) => "the program is meant to keep them".to_owned(),
            (Check::Spin, _) => format!("{name} has that much work to do"),
            _ if undecided.ground == Ground::Signalled => "nobody has told the program to stop".to_owned(),
            _ if matches!(undecided.ground, Ground::Session(_)) => {
                format!("{name} is meant to wait for as long as its client stays, as with a WebSocket or a tunnel")
            }
            _ if undecided.ground == Ground::Unwakeable => format!("{name} has no more work to expect"),
            _ if cohort.wait.is_lock() => "the lock is only busy, and each goroutine gets its turn".to_owned(),
            _ if cohort.wait == Wait::Write => "the other end is only slow".to_owned(),
            _ if cohort.role.has_rule(RuleKind::Transfer) => {
                "the sender is only slow, or sends a stream that is meant to last".to_owned()
            }
            (_, Some(Task::Startup | Task::Shutdown | Task::Call)) => {
                format!("{name} is meant to wait, or is only slow")
            }
            _ if cohort.course.stay == Stay::Churns => {
                "this is only a slow step. If requests fail or time out, they do so here".to_owned()
            }
            _ if undecided.lack != Lack::Intent || cohort.course.stay < Stay::Stays || cohort.wait == Wait::Syscall => {
                "this is only a slow step, and each goroutine gets through".to_owned()
            }
            _ if cohort.is_sending => format!("{name} is a generator, or a stage of a slow pipeline"),
            (_, Some(Task::Step | Task::Round)) => {
                format!("one round of the loop around {name} is meant to take that long")
            }
            _ if cohort.wait == Wait::Sleep => format!("{name} is meant to keep trying"),
            _ if cohort.is_test() => "the test is only slow".to_owned(),
            _ if cohort.role.is_in_library || !cohort.is_request() => format!("{name} is meant to wait for this long"),
            _ => format!("{name} is a long poll or a stream"),
        }
    }

    /// Completes "To narrow it down, ...". `dumps` are the arguments that name these dumps. Nothing that was given is asked
    /// for.
    pub fn settling_step(self, undecided: &Undecided, dumps: &str) -> String {
        let cohort = self.cohort(undecided.cohort);
        let last = self.process.live();
        let pid =
            last.and_then(|live| live.activity.identity.as_ref()).map_or("PID".to_owned(), |it| it.pid.to_string());
        let target = if last.is_some() { format!("sudo gdiff --pid {pid}") } else { "gdiff PPROF_ADDRESS".to_owned() };
        let has_series = triage::is_spaced_series(self.process);
        let is_own_wait = cohort.role.site == Some(0) || matches!(cohort.wait, Wait::Sleep | Wait::Running);
        // A baseline excuses none of these waits, nor one that a rule table already explains.
        let could_rest =
            !cohort.wait.is_lock() && !matches!(cohort.wait, Wait::Write | Wait::Running) && cohort.role.rest.is_none();
        let without_source = match undecided.lack {
            _ if !has_series => {
                let or_live = if last.is_some() { "" } else { ", or `sudo gdiff --pid PID`" };
                return format!("take three dumps while the problem shows: `{target}`{or_live}");
            }
            _ if undecided.ground == Ground::SpreadAges && last.is_none() => {
                return "compare with dumps taken an hour later, or read the running process, which shows what can still \
                    end each wait: `sudo gdiff --pid PID`".to_owned();
            }
            _ if undecided.ground == Ground::SpreadAges => {
                return format!("see whether the count goes on rising: `{target} --count 30 --interval 1m`");
            }
            _ if undecided.check == Check::Spin => format!("see where the time goes with `perf top -p {pid}`"),
            Lack::Ids => return format!("take dumps that have ids: `{target}`"),
            _ if last.is_none() && cohort.course.growth == Growth::None => {
                "read the running process, which shows what can still end the wait: `sudo gdiff --pid PID`".to_owned()
            }
            Lack::Time => return format!("take dumps for longer: `{target} --count 10 --interval 30s`"),
            Lack::Intent if could_rest && !self.triage.has_baseline => {
                format!("compare with dumps taken in health: `gdiff {dumps} --baseline HEALTHY_DUMPS`")
            }
            Lack::Intent => "ask the program's maintainers whether this wait is meant to last".to_owned(),
        };
        // The source tells what a channel wait or a sleep is for, but not how long the outside world takes.
        match undecided.lack == Lack::Intent && is_own_wait && self.code.fit.is_none() {
            true => format!(
                "run `gdiff {dumps} --source CODE_FOLDER` beside the dumps. Without the source, {without_source}"
            ),
            false => without_source,
        }
    }
}
