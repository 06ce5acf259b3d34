//! Why a check came out as it did, and what it had to go on, for `--explain`.

use super::Wording;
use super::evidence::sentence;
use crate::triage::{Assessment, Check, Cohort, Ground, Level, Stay, Task, Witness};

/// The fault that a check looks for.
pub fn fault_name(check: Check) -> &'static str {
    match check {
        Check::Hang => "a wait that does not end",
        Check::Spin => "a loop that spins",
        Check::Leak => "a count that keeps growing",
    }
}

pub fn reason(Assessment { level, ground }: Assessment) -> Option<String> {
    let clause = match ground {
        Ground::NotApplicable => return None,
        Ground::Reported => "it is reported as leaked",
        Ground::NilChannel => "it waits on a nil channel",
        Ground::Unwakeable => "nothing can wake it",
        Ground::DeadCase => "a channel that it waits on can no longer be reached",
        Ground::Abandoned(_) => "nobody is left who could end its wait",
        Ground::Deadlock => "its wait is part of a deadlock",
        Ground::Accused => "go-deadlock has reported its wait",
        Ground::Standstill => "no goroutine of the program can run",
        Ground::Endless => "it has not run, and no timer or deadline will end its wait",
        Ground::Signalled => "the program has asked for signals, and no goroutine waits for one any more",
        Ground::Tied => "it waits for goroutines that look stuck too, or they wait for it",
        Ground::Overtaken => "other goroutines pass through this wait while these stay",
        Ground::ClientsGone => "its requests go on waiting after their clients have hung up",
        Ground::OddWait => "it stays in a kind of wait that usually ends soon",
        Ground::Unfinished if level == Level::Quiet => "streams and paced loops often wait like this",
        Ground::Unfinished => "it stays in the middle of its work",
        Ground::StarterGone => "the goroutines that started these have ended",
        Ground::Crowd => "very many goroutines are in this wait at once",
        Ground::Grows => "the count rises",
        Ground::SpreadAges => "the ages show that its goroutines came one by one over a long time, and have stayed",
        Ground::OpenHandle => "what it looks after has been open for minutes",
        Ground::AlwaysRuns => "it is running in each recent dump, or in most dumps of a long series",
        Ground::FewClients => "its requests far outnumber the goroutines that read from clients",
        Ground::FewUsers => "what it looks after far outnumbers the goroutines that could be using it",
        Ground::DroppedClient => "the count rises, and only a library's own goroutines can reach its channels",
        Ground::LostSignal => "the count rises, and only its waiters can reach its stop signal",
        Ground::EndedConnections => "its count matches that of the connections that are closed only at the other end",
        Ground::ClosedChannel => "it keeps running, and was caught in a receive with a closed channel in its frame",
        Ground::EmptyReads => "it keeps running, and was caught in a read while many reads return nothing",
        Ground::MayPass => "the dumps do not show that the same goroutines stay here without running",
        Ground::Rests => "nothing tells its wait from that of an idle goroutine",
        Ground::Purpose(_) => "its wait is meant to last",
        Ground::Served(_) => "the goroutines that it depends on get work done, or its queue moves",
        Ground::Session(Witness::Live) => "it has taken over its connection, which another goroutine serves",
        Ground::Session(_) => "it may have taken over its connection, as for a WebSocket or a tunnel",
        Ground::Named => "it is named like something that is meant to wait",
        Ground::TurnsOver => "goroutines leave this stack too",
    };
    let witness = match ground.witness() {
        Witness::Runtime => "what Go prints",
        Witness::Live => "the running process",
        Witness::Source => "the source",
        Witness::Series => "the dumps",
        Witness::Rules => "the rules and the stack",
        Witness::Name => "function names",
    };
    Some(format!("{clause} (from {witness})"))
}

impl Wording<'_, '_> {
    /// What is known of a cohort, beside what the running process shows.
    pub fn facts(self, cohort: &Cohort) -> Vec<String> {
        let stay = match cohort.course.stay {
            Stay::Served => Some("the goroutines that have waited longest leave at a good rate"),
            Stay::Churns => Some("several requests are in this wait in each recent dump, though none stays"),
            Stay::Few => Some("so few stay, in so common a wait, that it may be chance"),
            Stay::Trickles => Some("a few leave, oldest first"),
            Stay::Passes | Stay::Lingers | Stay::Stays => None,
        };
        let task = cohort.task.map(|task| match task {
            Task::Request => "it is in the middle of a request or other work",
            Task::Errand => "a request that started it is still waiting",
            Task::Round => "it is further on in its loop than the line at which that loop rests",
            Task::Callback => "a library has called it, and it has called that library again",
            Task::Call => "it is in the middle of a call to a library",
            Task::Step => "the source shows it part of the way through one round of a loop",
            Task::Connection => "it was started for a connection, and does not read from one",
            Task::Init => "it is initialising a package",
            Task::Startup => "it is the main goroutine, in a function named like a step of start-up",
            Task::Shutdown => "it is in a function named like a step of shutdown",
        });
        let link = self.triage.graph.link_from(cohort.index).map(|link| {
            let waits = if link.reason.is_proved() { "waits" } else { "seems to wait" };
            format!("it {waits} for {}: {}", super::place(self.cohort(link.awaited)), self.reason(&link))
        });
        let resource = self.triage.graph.awaited_by(cohort.index);
        let fate = resource.and_then(|resource| self.abandonment(cohort, resource)).filter(|_| cohort.live.is_none());
        let clauses = [stay.map(str::to_owned), task.map(str::to_owned), link, fate, self.other_side(cohort)];
        let clauses = clauses.into_iter().flatten().map(|clause| sentence(&clause));
        self.growth(cohort).into_iter().chain(self.stay(cohort)).chain(clauses).chain(self.way_out(cohort)).collect()
    }
}
