//! Sentences for what the source shows. They hold names, and never a line of it.

use super::Wording;
use crate::model::code::{Case, Direction, Leak, Peer};
use crate::triage::{Cohort, Fate, Resource, Witness};
use crate::words;

/// More functions than this are only counted.
const PEERS_NAMED: usize = 3;

/// `waiting to send on b.queue`
pub fn channel_activity(cohort: &Cohort) -> Option<String> {
    let side = |direction, verb: &str| {
        let cases = cohort.awaited_cases().filter(|case| case.direction == direction && !case.name.is_empty());
        let names: Vec<&str> = cases.map(|case| case.name.as_str()).collect();
        // A bare variable, such as `in`, would read as a word of the sentence.
        let noun = if names.first()?.contains(['.', '(', '[']) { "" } else { "channel " };
        (names.len() <= PEERS_NAMED).then(|| format!("to {verb} {noun}{}", names.join(" or ")))
    };
    let sides: Vec<_> =
        side(Direction::Send, "send on").into_iter().chain(side(Direction::Receive, "receive from")).collect();
    (!sides.is_empty()).then(|| format!("waiting {}", sides.join(" or ")))
}

impl Wording<'_, '_> {
    /// `Ledger.Add can leave at main.go:30 with Ledger.mu still locked`
    pub(super) fn lock_leaks(lock: &Resource) -> String {
        let Some(mutex) = lock.mutex else { return String::new() };
        let exit = |leak: &Leak| {
            format!("{} can leave at {}:{}", leak.at.symbol().readable(), leak.at.file_name(), leak.at.line)
        };
        let exits: Vec<_> = mutex.leaks.iter().take(PEERS_NAMED).map(exit).collect();
        format!("{} with {} still locked", words::list(&exits), mutex.name)
    }

    /// `only Bus.consume receives from b.queue, and no goroutine is there; it can return at events.go:28`
    pub(super) fn other_side(self, cohort: &Cohort) -> Option<String> {
        self.triage
            .graph
            .awaited_by(cohort.index)
            .filter(|resource| resource.fate == Fate::Abandoned(Witness::Source))?;
        let case = cohort.awaited_cases().next()?;
        let (peers, name) = (case.peers.as_deref()?, &case.name);
        let mut functions: Vec<String> = peers.iter().map(|peer| peer.at.symbol().readable().into_owned()).collect();
        functions.dedup();
        let (verb, state) = (verb(case, peers, functions.len() > 1), "no goroutine is there");
        let exit = |peer: &Peer| {
            let others = if peer.exits.len() > 1 { ", among other lines" } else { "" };
            Some(format!("; it can return at {}:{}{others}", peer.at.file_name(), peer.exits.first()?))
        };
        Some(match functions.len() {
            0 => format!("nothing in the source {verb} {name}"),
            1 => format!("only {} {verb} {name}, and {state}{}", functions[0], exit(&peers[0]).unwrap_or_default()),
            count if count <= PEERS_NAMED => format!("only {} {verb} {name}, and {state}", words::list(&functions)),
            count => format!("{count} functions {verb} {name}, and {state}"),
        })
    }

    /// The other cases of the statement in which a cohort waits.
    pub(super) fn way_out(self, cohort: &Cohort) -> Option<String> {
        let is_awaited = |case: &&Case| cohort.awaited_cases().any(|awaited| std::ptr::eq(awaited, *case));
        cohort.awaited_cases().next()?;
        let others: Vec<&Case> = cohort.cases().iter().filter(|case| !is_awaited(case)).collect();
        let (site, names) = (cohort.site()?.symbol().readable(), others.iter().map(|case| case.name.as_str()));
        Some(match others.iter().find(|case| case.is_timer()) {
            Some(timer) if timer.is_optional_timer => {
                format!("The select in {site} also waits for a timer, unless {} is nil.", timer.name)
            }
            Some(_) => format!("The select in {site} also waits for a timer."),
            // Where the source does not show what a channel is for, any of several may be for cancellation.
            None if others.is_empty() && cohort.cases().len() > 1 => return None,
            None if others.is_empty() => format!("The wait in {site} has no case for a timeout or for cancellation."),
            None => format!(
                "The select in {site} has no timer; its other way out is {}.",
                names.collect::<Vec<_>>().join(" or ")
            ),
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
