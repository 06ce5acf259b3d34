//! Sentences for the counts, the stays and the edges on which a finding rests.

use super::finding::TESTS_NAMED;
use super::{Wording, activity, capitalised, has_one_creator, held_up_count, loop_place};
use crate::model::code::Held;
use crate::model::live::proof::Release;
use crate::model::{Frame, Symbol, Tool, Wait};
use crate::triage::{
    Basis, Cohort, Crash, Fate, FaultKind, Finding, Ground, Growth, Link, Reason, Resource, Stay, Task, Witness, naming,
};
use crate::words::{self, counted};

impl Wording<'_, '_> {
    pub fn evidence(self, finding: &Finding) -> Vec<String> {
        let lead = self.cohort(finding.lead);
        let is_test_run = matches!(finding.crash, Some(Crash::TestTimeout | Crash::AllBlocked));
        let other_tests =
            finding.related.iter().map(|&index| self.cohort(index)).filter(|other| is_test_run && other.is_test());
        let mut evidence: Vec<String> = (other_tests.take(TESTS_NAMED))
            .map(|test| format!("{} had not finished either; it was {}.", self.test_name(test), activity(test)))
            .collect();
        let Some(ground) = finding.ground else { return evidence };
        let dumps = self.recent_dumps();
        match finding.kind {
            FaultKind::Spin if self.triage.basis == Basis::Ids => {
                let which = if lead.present() > 1 { "At least one of them" } else { "The same goroutine" };
                evidence.push(format!("{which} is running in {} in {dumps}{}.", loop_place(lead), other_lines(lead)));
            }
            FaultKind::Spin => {
                evidence.push(format!(
                    "As many goroutines run in {} in {dumps}, though they may not be the same.",
                    loop_place(lead)
                ));
            }
            FaultKind::Leak if lead.course.growth > Growth::None => {
                evidence.extend(self.growth(lead).into_iter().chain(self.age(finding)))
            }
            _ => evidence.extend(self.growth(lead).into_iter().chain(self.stay(lead)).chain(self.age(finding))),
        }
        evidence.extend(self.ground(lead, ground));
        evidence.extend(finding.members().find_map(|member| lost_clients(self.cohort(member))));
        evidence.extend(self.unknown_objects(finding));
        evidence.extend(self.live_evidence(finding));
        evidence.extend(self.way_out(self.cohort(finding.root())).filter(|_| lead.live.is_none()));
        if let Some(creator) = lead
            .stack
            .non_standard_creator()
            .filter(|_| finding.kind == FaultKind::Leak && has_one_creator(self.process, &lead.stays))
        {
            let line = if creator.line == 0 { String::new() } else { format!(", line {}", creator.line) };
            evidence.push(format!("They are started by {}{line}.", creator.symbol().readable()));
        }
        if finding.is_in_baseline {
            evidence
                .push("The baseline has goroutines at this stack too, so this may have been there before.".to_owned());
        }
        evidence
    }

    /// Without addresses, a report gives one name to all the locks of a type.
    fn unknown_objects(self, finding: &Finding) -> Option<String> {
        let lock = self.triage.graph.lock_awaited_by(finding.lead)?;
        let is_nested_reader = |link: &Link| {
            let (waiter, is_guess) = (self.cohort(link.waiter), !link.reason.is_proved());
            link.waiter == link.awaited && is_guess && waiter.wait == Wait::ReadLock && waiter.live.is_none()
        };
        if !lock.awaits_readers && lock.mutex.is_none() && finding.chain.iter().any(is_nested_reader) {
            let doubt = "A dump does not show which lock a reader waits for, so this may also be two locks of one type \
                that are taken in opposite orders.";
            return Some(doubt.to_owned());
        }
        let lock = Some(lock).filter(|lock| lock.addresses.is_empty())?;
        let count = lock.queue_length(&self.triage.cohorts);
        // With ids, one holder's stack is good evidence that the waiters share its lock.
        let is_tied = self.triage.basis == Basis::Ids && lock.fate == Fate::Blocked;
        (lock.objects == 1 && count > 1 && !is_tied)
            .then(|| "The dumps give no address for the lock, so these may be waits for several locks.".to_owned())
    }

    /// The longest wait of all, where the finding's first line gives a shorter one or none.
    fn age(self, finding: &Finding) -> Option<String> {
        let longest =
            self.held_up(finding).max_by_key(|member| member.history.minutes).filter(|member| member.is_aged())?;
        let age = super::age(longest.history.minutes);
        (!self.loss(finding).ends_with(&format!(" {age}")))
            .then(|| format!("The longest wait, in {}, has lasted {age}.", super::place(longest)))
    }

    pub(super) fn stay(self, cohort: &Cohort) -> Option<String> {
        let history = &cohort.history;
        if cohort.course.stay == Stay::Churns && cohort.course.growth == Growth::None {
            let (dumps, place) = (self.recent_dumps(), super::place(cohort));
            return Some(format!(
                "Several goroutines wait in {place} in {dumps}, though not the same ones throughout."
            ));
        }
        let is_told = cohort.course.growth > Growth::None && self.triage.basis != Basis::Ids;
        let window = history.window.filter(|window| window.first < window.last && !is_told)?;
        let dumps = match (window.first + 1, window.last + 1) {
            (1, last) if last == self.process.run.snapshots.len() => "every dump".to_owned(),
            (first, last) => format!("dumps {first} to {last}"),
        };
        // Later arrivals have stayed too, but not for all of these dumps.
        let throughout = || history.members.iter().filter(|stay| stay.first as usize <= window.first);
        let (count, place) = (throughout().count(), super::place(cohort));
        let (same, has, wakes) = match count {
            1 => (format!("Goroutine {} is", throughout().next()?.goroutine.id), "has", "it wakes"),
            _ => (format!("The same {} are", counted(count, "goroutine")), "have", "some wake"),
        };
        let stay = match throughout().map(|stay| stay.has_woken).max().flatten() {
            _ if self.triage.basis != Basis::Ids => {
                format!(
                    "This stack, in {place}, has about the same count in {dumps}, but there are no ids to show that the goroutines are the same"
                )
            }
            Some(false) => format!("{same} at this wait in {place} in {dumps}, and {has} not woken in between"),
            Some(true) => format!("{same} at this wait in {place} in {dumps}, though {wakes} in between"),
            None => format!("{same} at this wait in {place} in {dumps}"),
        };
        // The chain counts all that stay, so this sentence must account for them too.
        let later = history.stayed.saturating_sub(count as u64);
        let is_counted = self.triage.basis == Basis::Ids && held_up_count(cohort) < cohort.present() && later > 0;
        let stay = if is_counted {
            format!(
                "{stay}; {} more came later and {} there too",
                words::number(later),
                if later == 1 { "stays" } else { "stay" }
            )
        } else {
            stay
        };
        Some(match history.passers + history.rivals {
            _ if window.is_over => {
                format!("{stay}. At the peak there were {}, and then it cleared.", words::number(cohort.counts.peak()))
            }
            0 => format!("{stay}."),
            _ => format!("{stay}, while other waits there have ended."),
        })
    }

    pub(super) fn growth(self, cohort: &Cohort) -> Option<String> {
        let counts = || self.counts(cohort);
        let gain = cohort
            .present()
            .checked_sub(counts().next()?)
            .filter(|&gain| gain > 0 && cohort.course.growth > Growth::None)?;
        let rounded = |rate: f64| if rate < 10.0 { format!("{rate:.1}") } else { words::number(rate.round() as u64) };
        let per_interval = rounded(gain as f64 / (counts().len() - 1) as f64);
        let per_minute =
            self.process.seconds().map(|seconds| format!(", or {} a minute", rounded(gain as f64 * 60.0 / seconds)));
        let has_none_left = self.triage.basis == Basis::Ids
            && !cohort.history.has_departures
            && cohort.stays.iter().any(|stay| stay.came < stay.last);
        Some(format!(
            "The count at this stack, in {}, goes {}: on average up {per_interval} with each dump{}.{}",
            super::place(cohort),
            words::series(counts()),
            per_minute.unwrap_or_default(),
            if has_none_left { " None of these has left." } else { "" },
        ))
    }

    /// Why the cohort is suspect, where the chain and the counts have not said so.
    fn ground(self, cohort: &Cohort, ground: Ground) -> Option<String> {
        let step = |step: Option<Symbol>| Some(step?.readable().into_owned());
        let them = if cohort.size() > 1 { "them" } else { "it" };
        Some(match (ground, cohort.task) {
            (Ground::Reported, _) if self.tool() == Some(Tool::Goleak) => {
                format!("goleak found {them} still there after a test.")
            }
            (Ground::Reported, _) => format!("Go's runtime has proved that nothing can wake {them}."),
            (Ground::NilChannel, _) => "Nothing can ever wake a goroutine that waits on a nil channel.".to_owned(),
            (Ground::Standstill, _) => {
                "No goroutine of the program has run, or waits for a timer or a peer.".to_owned()
            }
            (Ground::StarterGone, _) => format!("Whoever started {them} has ended."),
            (Ground::OpenHandle, _) => "No query or transaction should stay open for so long.".to_owned(),
            (Ground::FewUsers, _) => "Far fewer goroutines could be using what is open.".to_owned(),
            // The sentences below are in the present tense.
            _ if cohort.is_over() => return None,
            (_, Some(Task::Init)) => "The main goroutine has not got past package initialisation.".to_owned(),
            (_, Some(Task::Startup)) => {
                format!("The main goroutine has not got past {}.", step(naming::starting_step(cohort.stack))?)
            }
            (_, Some(Task::Shutdown)) => {
                format!("{} has not returned.", step(naming::stopping_step(cohort.stack).map(Frame::symbol))?)
            }
            // Without ids, the starter is only a guess.
            (_, Some(Task::Errand)) if self.triage.basis == Basis::Ids => {
                let which = if cohort.size() > 1 { "at least one of them" } else { "it" };
                format!("The request, job or test that started {which} is still waiting.")
            }
            _ if cohort.is_retrying() => "The loop around this sleep sets no limit on its attempts.".to_owned(),
            _ => return None,
        })
    }

    /// Why no holder is named for a lock, as a clause.
    pub(super) fn missing_holder(self, finding: &Finding, lock: &Resource) -> String {
        let last = self.process.run.snapshots.last().into_iter().flat_map(|snapshot| &snapshot.held_locks);
        let taken_at = last.filter(|held| lock.has_address(held.lock)).find_map(|held| held.taken_at.as_ref());
        let is_alone = self.triage.findings.len() == 1 && self.triage.undecided.is_empty();
        match (finding.candidates.len(), lock.fate) {
            _ if let Some(frame) = taken_at => {
                format!("was taken in {}, line {}", frame.symbol().readable(), frame.line)
            }
            (_, Fate::Abandoned(Witness::Source)) => format!("has no holder in sight; {}", Self::lock_leaks(lock)),
            (_, Fate::Abandoned(_)) => {
                "can never be unlocked: no goroutine that could run has a reference to it".to_owned()
            }
            (1, Fate::Served(_)) => {
                let holder = self.cohort(finding.candidates[0].awaited);
                let (place, doing) = (super::place(holder), activity(holder));
                format!("changes hands, but too slowly for the queue; it was probably last held in {place}, {doing}")
            }
            (_, Fate::Served(_)) => "changes hands, but too slowly for the queue".to_owned(),
            (1.., _) => "has no sure holder; the possible ones are below".to_owned(),
            _ if !self.process.is_whole() => "has no holder in sight, but part of the dump is missing".to_owned(),
            _ if let Some(caller) = self.cohort(finding.root()).calling_library() => {
                format!(
                    "has no sure holder; {} has called this code, and may have the lock",
                    caller.symbol().readable()
                )
            }
            _ if lock.objects > 1 && lock.waiters.iter().any(|&it| self.cohort(it).size() == lock.objects) => {
                "has no holder in sight; their waiters may hold each other's locks".to_owned()
            }
            _ if is_alone => "has no holder in sight; a function may have returned without unlocking it".to_owned(),
            _ => "has no holder that the dumps point to".to_owned(),
        }
    }

    /// Why nobody is left to release a channel, a WaitGroup or a Cond, as a clause.
    pub(super) fn abandonment(self, cohort: &Cohort, resource: &Resource) -> Option<String> {
        if let Some(frame) = &resource.lost_loop {
            return Some(format!(
                "in the baseline, {} of the same type waited for work, and no goroutine is there now",
                frame.symbol().readable()
            ));
        }
        match resource.fate {
            Fate::Abandoned(Witness::Live) => self.death(cohort),
            Fate::Abandoned(Witness::Series) => Some("gdiff found no goroutine that is due to call Done".to_owned()),
            _ => None,
        }
    }

    /// Why one cohort is thought to hold another up, as a clause.
    pub fn reason(self, link: &Link) -> String {
        let (it, its, is, was, has) = match self.blockers(link) {
            1 => ("it", "its stack has", "is", "was", "has"),
            _ => ("they", "their stacks have", "are", "were", "have"),
        };
        match link.reason {
            Reason::Proved(Witness::Live) => format!("{its} a deferred unlock of this very lock"),
            Reason::Due(Release::Done, _) => format!("{its} a deferred Done of this very WaitGroup"),
            Reason::Due(Release::Close, _) => format!("{its} a deferred close of this very channel"),
            Reason::Due(Release::Send, _) => format!("{its} a deferred send on this very channel"),
            Reason::Due(Release::Receive, _) => format!("{its} a deferred receive from this very channel"),
            Reason::Proved(_) => "go-deadlock names it".to_owned(),
            Reason::Holds(held @ Held { frame, .. }) => {
                format!(
                    "{} took {} at line {}, and has not released it",
                    frame.symbol().readable(),
                    held.mutex.name,
                    held.line
                )
            }
            Reason::OtherSide(peer) => {
                format!("the other side of the channel is in {}, line {}", peer.at.symbol().readable(), peer.at.line)
            }
            Reason::Child if self.triage.basis == Basis::Counts => {
                format!("going by the names, {it} may have been started by the code that waits")
            }
            Reason::Child => format!("{it} {was} started by the code that waits"),
            Reason::Borrower => format!("{it} {has} opened a transaction or rows that are still open"),
            Reason::Upload => "as many request bodies are being sent as there are calls that wait".to_owned(),
            Reason::Starter => format!("a guess: {it} started the sender, and so may be the receiver"),
            Reason::Further(frame) => {
                format!("{it} got further in {} than the goroutines that wait", frame.symbol().readable())
            }
            Reason::SameObject(frame) if frame.symbol().needs_lock() => {
                format!("{it} {is} in {}, whose name says that a lock is held", frame.symbol().readable())
            }
            Reason::SameObject(frame) => {
                format!("{it} {is} in {}, on the same object", frame.symbol().readable())
            }
            Reason::Reentry(frame) => {
                format!("it asks for the lock while it is still in {}", frame.symbol().readable())
            }
            Reason::Ring => {
                "each waits at this line for another object's lock, as when two are taken in no fixed order".to_owned()
            }
            Reason::Reaches => {
                format!("the process's memory shows that {it} {has} a reference to what the others wait for")
            }
            Reason::Serving => format!("{it} {is} still being served"),
            Reason::SameCreator => {
                format!("a guess: {it} {is} in the same type or function as the code that started the waiters")
            }
            Reason::SameType(frame) if frame.symbol().receiver.is_empty() => {
                format!("a guess: like the waiters, {it} {is} in {} or one of its closures", frame.symbol().name)
            }
            Reason::SameType(frame) => {
                format!("a guess: {its} a method of the same type, {}", frame.symbol().receiver)
            }
            Reason::StartedBy(frame) if self.cohort(link.waiter).is_sending => {
                format!("a guess: {it} {was} started by {}, and so may be its receiver", frame.symbol().readable())
            }
            Reason::StartedBy(frame) => {
                format!(
                    "a guess: {it} {was} started by {}, of the type that is being closed",
                    frame.symbol().readable()
                )
            }
            Reason::Nearby => format!("a guess: {it} {is} stuck in the same package, or stopped when the others did"),
        }
    }
}

fn lost_clients(cohort: &Cohort) -> Option<String> {
    let (clients, requests) = match cohort.course.lost_clients {
        0 => return None,
        1 => ("one client seems".to_owned(), "its request still waits"),
        count => (format!("at least {} clients seem", words::number(count.into())), "their requests still wait"),
    };
    Some(format!("Between these dumps, {clients} to have hung up, and {requests} in {}.", super::place(cohort)))
}

/// Why a running goroutine can be in every dump while the count at its stack is not.
pub(super) fn other_lines(runner: &Cohort) -> &'static str {
    if runner.recent.contains(&0) { ", though not always at the stack shown" } else { "" }
}

/// Makes a sentence of a clause.
pub fn sentence(clause: &str) -> String {
    capitalised(clause) + "."
}
