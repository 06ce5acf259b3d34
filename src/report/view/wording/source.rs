//! Sentences for what the source shows. They hold names, and never a line of it.

use super::Wording;
use crate::model::Frame;
use crate::model::code::{Case, Direction, Leak, Peer};
use crate::triage::{Cohort, Fact, Finding, awaited_cases};
use crate::words;

/// More functions than this are only counted.
const PEERS_NAMED: usize = 3;

/// `waiting to send on b.queue`
pub fn channel_activity(cohort: &Cohort) -> Option<String> {
    let side = |direction, verb: &str| {
        let cases = awaited_cases(cohort).filter(|case| case.direction == direction && !case.name.is_empty());
        let names: Vec<&str> = cases.map(|case| case.name.as_str()).collect();
        (1..=PEERS_NAMED).contains(&names.len()).then(|| format!("to {verb} {}", names.join(" or ")))
    };
    let sides: Vec<_> =
        side(Direction::Send, "send on").into_iter().chain(side(Direction::Receive, "receive from")).collect();
    (!sides.is_empty()).then(|| format!("waiting {}", sides.join(" or ")))
}

impl Wording<'_, '_> {
    pub(super) fn source_evidence(self, finding: &Finding) -> Vec<String> {
        let lead = self.cohort(finding.lead);
        let root = self.cohort(finding.root());
        let leaks = self.triage.unreleased_mutex(root).map(|mutex| {
            let leak = |leak: &Leak| {
                format!(
                    "{} can leave at {} with {} still locked.",
                    leak.at.symbol().readable(),
                    location(&leak.at),
                    mutex.name
                )
            };
            mutex.leaks.iter().take(PEERS_NAMED).map(leak).collect::<Vec<_>>()
        });
        let other_side = self.other_side(lead).or_else(|| self.other_side(root));
        other_side.into_iter().chain(self.way_out(lead)).chain(leaks.into_iter().flatten()).collect()
    }

    /// `Only Bus.consume receives from b.queue, and no goroutine is there; it can return at events.go:28.`
    pub(super) fn other_side(self, cohort: &Cohort) -> Option<String> {
        let facts = &self.triage.facts[cohort.index];
        let case = awaited_cases(cohort).next()?;
        let state = match () {
            () if facts.yes(Fact::PeerGone) || facts.yes(Fact::PeerAbsent) => "no goroutine is there",
            () if facts.yes(Fact::PeerIdle) && case.direction == Direction::Send => {
                "those that are there wait on other channels"
            }
            () => return None,
        };
        let (peers, name) = (case.peers.as_deref()?, &case.name);
        let mut functions: Vec<String> = peers.iter().map(|peer| peer.at.symbol().readable().into_owned()).collect();
        functions.dedup();
        let verb = verb(case, peers, functions.len() > 1);
        let exit = |peer: &Peer| Some(format!("; it can return at {}:{}", peer.at.file_name(), peer.exits.first()?));
        Some(match functions.len() {
            0 => format!("Nothing in the source {verb} {name}."),
            1 => format!("Only {} {verb} {name}, and {state}{}.", functions[0], exit(&peers[0]).unwrap_or_default()),
            count if count <= PEERS_NAMED => format!("Only {} {verb} {name}, and {state}.", words::list(&functions)),
            count => format!("{count} functions {verb} {name}, and {state}."),
        })
    }

    fn way_out(self, cohort: &Cohort) -> Option<String> {
        let is_awaited = |case: &&Case| awaited_cases(cohort).any(|awaited| std::ptr::eq(awaited, *case));
        awaited_cases(cohort).next()?;
        let others: Vec<&Case> = cohort.cases().iter().filter(|case| !is_awaited(case)).collect();
        let names: Vec<&str> = others.iter().map(|case| case.name.as_str()).collect();
        Some(match others.iter().any(|case| case.is_timer()) {
            true if self.triage.facts[cohort.index].yes(Fact::OutlastsTimer) => {
                "They have been here for longer than the wait's own timeout, so they keep trying.".to_owned()
            }
            true => "The wait has a timeout.".to_owned(),
            false if others.is_empty() => "The wait has no timeout, and cannot be cancelled.".to_owned(),
            false => format!("The wait has no timeout of its own; its only other way out is {}.", names.join(" or ")),
        })
    }
}

fn verb(case: &Case, peers: &[Peer], is_plural: bool) -> &'static str {
    let closes = peers.iter().filter(|peer| peer.is_close).count();
    let [singular, plural] = match case.direction {
        Direction::Send => ["receives from", "receive from"],
        Direction::Receive if closes == 0 && !peers.is_empty() => ["sends on", "send on"],
        Direction::Receive if closes > 0 && closes == peers.len() => ["closes", "close"],
        Direction::Receive => ["sends on or closes", "send on or close"],
    };
    if is_plural { plural } else { singular }
}

fn location(frame: &Frame) -> String {
    format!("{}:{}", frame.file_name(), frame.line)
}
