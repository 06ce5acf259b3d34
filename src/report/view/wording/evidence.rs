//! Sentences for the facts and ties on which a conclusion rests.

use super::Wording;
use crate::model::Symbol;
use crate::series::Departure;
use crate::triage::{Basis, Fact, Tie, naming};
use crate::words::{self, counted};

impl Wording<'_, '_> {
    /// How the dumps show that a cohort stayed or grew.
    pub(super) fn history(self, index: usize) -> Vec<String> {
        let facts = &self.triage.facts[index];
        let growth = facts.yes(Fact::Rises).then(|| self.growth(index));
        let age = facts
            .yes(Fact::Aged)
            .then(|| format!("The runtime puts the longest wait at {}.", counted(facts.minutes, "minute")));
        let stay = self.stay(index).filter(|_| growth.is_none() || facts.has_ids);
        growth.into_iter().chain(stay).chain(age).collect()
    }

    fn stay(self, index: usize) -> Option<String> {
        let history = &self.cohort(index).history;
        let window = history.window.filter(|window| window.first < window.last)?;
        let dumps = match (window.first + 1, window.last + 1) {
            (1, last) if last == self.process.run.snapshots.len() => "every dump".to_owned(),
            (first, last) => format!("dumps {first} to {last}"),
        };
        // Later arrivals have stayed too, but not for all of these dumps.
        let throughout = history.members.iter().filter(|stay| stay.first as usize <= window.first).count() as u64;
        let stay = match (self.triage.basis, throughout) {
            (Basis::Ids, 1) => format!("The same goroutine is here in {dumps}, with no sign of having run"),
            (Basis::Ids, stayed) => {
                format!("The same {} are here in {dumps}, with no sign of having run", counted(stayed, "goroutine"))
            }
            _ => format!("The count holds in {dumps}, but there are no ids to show that the goroutines are the same"),
        };
        Some(match history.passers + history.rivals {
            _ if window.is_over => {
                format!(
                    "{stay}. At the peak there were {}, and then it cleared.",
                    words::number(self.cohort(index).counts.peak())
                )
            }
            0 => format!("{stay}."),
            others => format!("{stay}, while {} passed through.", counted(others, "other")),
        })
    }

    fn growth(self, index: usize) -> String {
        let cohort = self.cohort(index);
        let counts = || self.process.compared.iter().map(|&dump| cohort.counts.at(dump));
        let gain = cohort.present().saturating_sub(counts().next().unwrap_or(0)) as f64;
        let rounded = |rate: f64| if rate < 10.0 { format!("{rate:.1}") } else { words::number(rate.round() as u64) };
        let per_interval = rounded(gain / (counts().len() - 1) as f64);
        let per_minute = self
            .process
            .seconds()
            .map_or(String::new(), |seconds| format!(", or {} a minute", rounded(gain * 60.0 / seconds)));
        let has_none_ended = self.triage.basis == Basis::Ids
            && cohort.stays.iter().all(|stay| matches!(stay.end, Departure::NotYet | Departure::Ran));
        let ended = if has_none_ended { " None of them has got through." } else { "" };
        format!(
            "The count at this stack goes {}: up {per_interval} with each dump{per_minute}.{ended}",
            words::series(counts())
        )
    }

    /// The fact that decided a case, where it adds to the summary and the history.
    pub(super) fn reason(self, index: usize, fact: Fact) -> Option<String> {
        let cohort = self.cohort(index);
        let short = |step: Option<Symbol>| step.map_or(String::new(), |step| step.readable().into_owned());
        Some(match fact {
            Fact::NothingRuns => {
                "No goroutine of the program is running, so the lock's holder is blocked too.".to_owned()
            }
            Fact::Overtaken => "Others get through the same wait within seconds.".to_owned(),
            Fact::StarterGone => "The goroutines that started them have ended.".to_owned(),
            Fact::StarterWaits => {
                "The goroutine that started it waits for it to finish, and so cannot be receiving.".to_owned()
            }
            Fact::ServesWork => "The request that started it is still waiting.".to_owned(),
            Fact::KinSends => "Others of the same type are waiting to send too, and none is at work.".to_owned(),
            Fact::Leaked if self.process.run.snapshots.iter().any(|snapshot| snapshot.is_from_goleak) => {
                "goleak found that they outlived a test.".to_owned()
            }
            Fact::Leaked => "Go's runtime has proved that nothing can wake them.".to_owned(),
            Fact::InWork => format!("This is in the middle of work that should finish ({}).", cohort.role.work?.reason),
            Fact::Retries => "The loop around this sleep sets no limit on its attempts.".to_owned(),
            Fact::KinGone => format!(
                "In the baseline, {} of the same type waited for work. No goroutine is there now.",
                self.triage.lost_loops.get(&index)?.symbol().readable()
            ),
            Fact::Bounded => "That should never last so long.".to_owned(),
            Fact::BufferFull => "The buffer is full, so the other end has stopped reading or is very slow.".to_owned(),
            Fact::InHelper => "It stopped in the middle of a call, not at the top of a loop or a handler.".to_owned(),
            Fact::HasWorkers => "No goroutine that it started, and none of the same type, is alive.".to_owned(),
            Fact::Initialising => "The main goroutine has not got past package initialisation.".to_owned(),
            Fact::NamedToStart => {
                format!("The main goroutine has not got past {}.", short(naming::starting_step(cohort.stack)))
            }
            Fact::NamedToStop => format!("{} has not returned.", short(naming::stopping_step(cohort.stack))),
            _ => return None,
        })
    }

    /// Why one cohort is thought to hold another up, as a clause.
    pub fn tie(tie: Tie) -> String {
        match tie {
            Tie::Holds { frame, held } => {
                format!(
                    "{} took {} at line {}, and has not released it",
                    frame.symbol().readable(),
                    held.mutex.name,
                    held.line
                )
            }
            Tie::OtherSide(peer) => {
                format!("the other side of the channel is in {}, line {}", peer.at.symbol().readable(), peer.at.line)
            }
            Tie::PastLockCall(frame) => format!("it is past the lock call in {}", frame.symbol().readable()),
            Tie::Reentry(frame) => format!("it has left {} and come back to the same type", frame.symbol().readable()),
            Tie::InLockedFunction(frame) => {
                format!("it is in {}, whose name says that a lock is held", frame.symbol().readable())
            }
            Tie::SameObject(frame) => format!("it is in a method of the same {} object", frame.symbol().owner().1),
            Tie::Ring => {
                "each waits at this line for another object's lock, as when two are taken in no fixed order".to_owned()
            }
            Tie::PastHelperCall(frame) => {
                format!("it is further on in {}, through which the others came", frame.symbol().readable())
            }
            Tie::SameType(frame) if frame.symbol().receiver.is_empty() => {
                format!("it is in the same function, {}", frame.symbol().name)
            }
            Tie::SameType(frame) => format!("it is in a method of {}", frame.symbol().receiver),
            Tie::SameDumps => "it stopped in the very dumps in which the others waited".to_owned(),
            Tie::SameUnit => "it is stuck in the same package".to_owned(),
            Tie::CalledBySameType(frame) => {
                format!("it was called from {}, which may have taken the lock", frame.symbol().readable())
            }
            Tie::Leader(frame) => format!("it got further in {}, and is stuck there", frame.symbol().readable()),
            Tie::Child => "it was started by the waiting goroutine".to_owned(),
            Tie::Server => "it is that code's own goroutine, and is not at its usual wait".to_owned(),
            Tie::Worker => "it works for the same type and has not ended".to_owned(),
            Tie::LastRequest => "it is a request that the server is still serving".to_owned(),
            Tie::OtherParty { frame, is_same_object } => {
                let object = if is_same_object { ", on the very same object" } else { "" };
                format!("it was running in {}{object}", frame.symbol().readable())
            }
        }
    }
}
