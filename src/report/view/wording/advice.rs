//! What to check, for a finding.

use super::{Wording, is_in_net_pipe, place};
use crate::model::live::proof::{Alarm, OutsideKind, Release};
use crate::model::{Frame, Tool, Wait};
use crate::triage::{Cohort, Crash, Fate, FaultKind, Finding, Ground, Link, Reason, Resource, ResourceKind, Task};

impl Wording<'_, '_> {
    /// Completes "Check ...". The root is what must change, so the advice is about the root.
    pub fn check(self, finding: &Finding) -> String {
        // An idle goroutine that only has a pointer to a channel says nothing of what is wrong.
        let is_idle_end =
            |link: &&Link| matches!(link.reason, Reason::Reaches) && self.cohort(link.awaited).role.rest.is_some();
        let root = finding.chain.last().filter(is_idle_end).map_or(finding.root(), |link| link.waiter);
        let (lead, root) = (self.cohort(finding.lead), self.cohort(root));
        let awaits_requests = matches!(finding.chain[..], [Link { reason: Reason::Serving, .. }]);
        let check = match (finding.crash, finding.kind) {
            (Some(Crash::TestTimeout), _) if self.is_young(lead) => "which earlier tests were slow, or raise -timeout",
            (Some(Crash::TestTimeout), _) => "what the test waits for; if it is only slow, raise its time limit",
            (Some(Crash::AllBlocked), _) => "what the marked line waits for, and who should have provided it",
            (Some(Crash::MapRace), _) => "which lock should guard that map; a build with -race names both sides",
            (Some(Crash::Other), _) if self.tool() == Some(Tool::GoDeadlock) => {
                "the order in which these functions take their locks"
            }
            (Some(Crash::Other), _) => "the marked line, and the values that reach it",
            _ if finding.ground == Some(Ground::ClosedChannel) => {
                "whether the loop ends when its channel is closed, or sets that channel to nil"
            }
            _ if finding.ground == Some(Ground::EmptyReads) => {
                "whether the loop ends on io.EOF, and on other errors that last"
            }
            (_, FaultKind::Spin) => {
                "the exit condition of the loop, which is in this function or in one that calls it; a CPU profile \
                shows where the time goes"
            }
            _ if self.ends_in_cycle(finding) => self.of_cycle(finding),
            (_, FaultKind::Leak) if let Some(creator) = library_starter(root).filter(|_| root.index == lead.index) => {
                return format!(
                    "which code calls {}, and whether anything ever stops the goroutine that it starts",
                    creator.symbol().readable()
                );
            }
            _ if root.index == lead.index || awaits_requests => self.of_wait(lead, finding.kind),
            _ if finding.chain.last().is_some_and(|link| self.awaits_own_queue(link)) => {
                return format!("{} first: whether it waits for tasks that it has put in its own queue", place(root));
            }
            _ if finding.chain.last().is_some_and(|link| self.sends_again(link)) => {
                return format!(
                    "{} first: whether it asks for a second slot of a semaphore while it has one",
                    place(root)
                );
            }
            _ => {
                let held = finding.chain.last().and_then(|link| self.triage.graph.lock_awaited_by(link.waiter));
                // A file's lock, or a logger's, is held for the whole write by design.
                let is_own = |lock: &Resource| self.cohort(lock.waiters[0]).locker().is_some_and(|it| !it.is_standard);
                let holds_lock = held.is_some_and(is_own) && !root.wait.is_lock();
                let lock = match finding.chain.last() {
                    _ if !holds_lock => "",
                    Some(link) if link.reason.is_firm() => ". Then check whether it has to hold the lock for so long",
                    _ => ". If it does not hold the lock, look for a path that returns or panics with the lock held",
                };
                return format!("{} first: {}{lock}", place(root), self.of_wait(root, finding.kind));
            }
        };
        check.to_owned()
    }

    /// Whether senders wait for goroutines that got past the same send, and are in another send of the same type.
    fn sends_again(self, link: &Link) -> bool {
        let (waiter, awaited) = (self.cohort(link.waiter), self.cohort(link.awaited));
        let are_senders = waiter.is_sending && awaited.is_sending && waiter.owner() == awaited.owner();
        are_senders && matches!(link.reason, Reason::Further(_))
    }

    /// Whether senders wait for the workers of their type, whose jobs are in a WaitGroup with no goroutines.
    fn awaits_own_queue(self, link: &Link) -> bool {
        let (waiter, job) = (self.cohort(link.waiter), self.cohort(link.awaited));
        let is_worker = job.named_entry().is_some_and(|entry| Some(entry.symbol().owner()) == waiter.owner());
        let is_deserted =
            self.triage.graph.awaited_by(job.index).is_some_and(|it| matches!(it.fate, Fate::Abandoned(_)));
        waiter.is_sending && is_worker && job.wait == Wait::WaitGroup && job.owner() != waiter.owner() && is_deserted
    }

    fn of_cycle(self, finding: &Finding) -> &'static str {
        let kinds = || finding.chain.iter().filter_map(|link| Some(self.triage.graph.awaited_by(link.waiter)?.kind));
        let has_sender = finding.chain.iter().any(|link| self.cohort(link.waiter).is_sending);
        let is_guessed_holder = |link: &Link| {
            !link.reason.is_sure()
                && link.waiter != link.awaited
                && self.triage.graph.lock_awaited_by(link.waiter).is_some()
        };
        let is_closing = |link: &Link| self.cohort(link.waiter).task == Some(Task::Shutdown);
        let keeps_slot = |link: &Link| matches!(link.reason, Reason::Due(Release::Receive, _));
        match finding.chain.last() {
            Some(last) if kinds().all(|kind| kind == ResourceKind::Lock) && last.waiter == last.awaited => {
                self.of_reentry(last)
            }
            _ if kinds().all(|kind| kind == ResourceKind::Lock) => {
                "the order in which these functions take their locks"
            }
            _ if finding.chain.iter().any(is_guessed_holder) => {
                "whether the probable holder has the lock, and can release it before its wait. If it has not, look \
                for a path that returns or panics with the lock held"
            }
            _ if kinds().any(|kind| kind == ResourceKind::Lock) => {
                "whether the lock can be released before the holder's wait"
            }
            _ if finding.chain.iter().any(keeps_slot) => {
                "whether each goroutine that has a slot can finish without another goroutine getting one"
            }
            Some(last) if last.waiter == last.awaited => "whether this call path asks again for what it already holds",
            _ if has_sender && kinds().any(|kind| matches!(kind, ResourceKind::WaitGroup | ResourceKind::Library)) => {
                "who should receive: that goroutine may have ended, or may be waiting for the senders to finish first"
            }
            _ if has_sender && finding.chain.iter().any(is_closing) => {
                "whether the send is given up when the other side closes, by a select on its stop signal"
            }
            _ if has_sender && kinds().all(|kind| kind == ResourceKind::Channel) => {
                "whether each goroutine can go on receiving while it sends, by doing both in one select"
            }
            _ => "which of these waits should end first, and what keeps it from ending",
        }
    }

    /// For a cohort that holds the kind of lock that it waits for.
    fn of_reentry(self, link: &Link) -> &'static str {
        let (cohort, lock) = (self.cohort(link.waiter), self.triage.graph.awaited_by(link.waiter));
        let is_one_lock = matches!(link.reason, Reason::Proved(_)) || cohort.size() == 1;
        match cohort.wait {
            _ if !is_one_lock || lock.is_some_and(|lock| lock.objects > 1 && cohort.size() > 1) => {
                "whether this call path takes the lock twice, or takes two objects' locks in no fixed order"
            }
            Wait::ReadLock if lock.is_some_and(|lock| lock.awaits_readers) => {
                "whether this call path read-locks twice: the second RLock waits behind a writer, which waits \
                for the first"
            }
            _ => "whether this call path asks for the lock while it still holds it",
        }
    }

    fn of_wait<'c>(self, cohort: &Cohort<'c>, kind: FaultKind) -> &'c str {
        let of_rules = cohort.role.rule.into_iter().chain(cohort.role.work).find_map(|rule| rule.check.as_deref());
        let resource = self.triage.graph.awaited_by(cohort.index);
        let has_no_deadline = cohort.probed(|probe| probe.alarm == Some(Alarm::Never)) && cohort.wait != Wait::Syscall;
        // A semaphore is a channel with several slots that carries nothing. Only the running process shows that.
        let channel = cohort.live.as_ref().and_then(|probe| probe.values().next()).map(|case| case.channel);
        let is_semaphore = channel.map(|channel| channel.is_signal() && channel.capacity > 1);
        match cohort.wait {
            wait if wait.is_lock() && resource.is_some_and(|it| matches!(it.fate, Fate::Served(_))) => {
                "why the lock is held for longer than the time between two callers"
            }
            wait if wait.is_lock() && resource.is_some_and(|it| !it.edges.is_empty()) => {
                "whether one of the possible holders has the lock. If none has, look for a path that returns or panics \
                with the lock held"
            }
            wait if wait.is_lock() && cohort.calling_library().is_some() => {
                "whether the library holds this lock while it calls the program"
            }
            wait if wait.is_lock() => {
                "for a path that returns or panics with the lock held, and search the log for a recovered panic"
            }
            wait if wait.is_nil() => "where that channel should have been made",
            _ if has_no_deadline && cohort.probed(|probe| probe.outside.is_some()) && cohort.role.rest.is_none() => {
                "what the other end is doing, and why the wait has no deadline"
            }
            Wait::Syscall if cohort.probed(|probe| probe.outside.is_some_and(|it| it.kind == OutsideKind::Fifo)) => {
                "which program should be at the other end of the FIFO"
            }
            Wait::Write => "whether the other end still reads, and whether the write has a deadline",
            _ if let Some(check) = of_rules => check,
            _ if cohort.calling_library().is_some() && (cohort.wait == Wait::Cond || cohort.is_sending) => {
                "whether this call waits for a worker or a slot that its own goroutine is taking up"
            }
            Wait::WaitGroup => "whether every goroutine that was added is started, and calls Done on every path",
            Wait::Cond => {
                "whether everything that should end the wait, such as a close, signals the Cond, and whether the wait is in \
                a loop that tests its condition"
            }
            _ if cohort.is_in_pipe() || is_in_net_pipe(cohort) => {
                "whether the other end of the pipe has stopped without closing it"
            }
            _ if cohort.is_sending && is_semaphore == Some(true) => {
                "who has taken the channel's slots, and whether every path gives its slot back"
            }
            _ if cohort.is_sending && cohort.task == Some(Task::Request) && is_semaphore.is_none() => {
                "who should receive; if the channel is a semaphore, whether every path gives its slot back"
            }
            _ if cohort.is_sending && cohort.wait == Wait::Select => {
                "who should receive, and whether it can return early"
            }
            _ if cohort.is_sending => {
                "who should receive, and whether it can return early; a select on cancellation would free the sender"
            }
            _ if kind == FaultKind::Hang && resource.is_some_and(|it| matches!(it.fate, Fate::Abandoned(_))) => {
                "what should end this wait, and whether that code never ran or has ended early; the log may say"
            }
            Wait::Range => "whether the channel is closed on every path",
            Wait::Read => "whether the read has a deadline, and what the other end is doing",
            Wait::Syscall => "the file, device or child process that the system call waits for",
            Wait::Sleep => "what ends the loop around this sleep, and whether it limits its attempts",
            Wait::Running => "the loop's exit condition",
            _ if kind == FaultKind::Leak => "what should make each goroutine return: a cancel, a close or a deadline",
            _ if cohort.probed(|probe| probe.wakes_in_ms().is_some()) => {
                "what should end this wait sooner, and what set its timer"
            }
            _ if has_no_deadline => "what should end this wait",
            _ => "what should end this wait, and whether the wait has a deadline",
        }
    }
}

/// The library function that starts a goroutine in which the program's own code does not appear, and no rule applies.
fn library_starter<'a>(cohort: &Cohort<'a>) -> Option<&'a Frame> {
    cohort
        .stack
        .non_standard_creator()
        .filter(|_| !cohort.role.is_own() && cohort.role.rule.is_none() && !cohort.is_sending)
}
