//! Folds suspects into one finding for each fault, and ranks the findings.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use super::finding::{Confidence, Finding, Kind, Link, Signal, Suspect, Tie, activity};
use super::graph::WaitGraph;
use super::locks::Lock;
use super::scene::{RELATIVES, Scene, Spot};
use super::ties;
use crate::model::Wait;
use crate::words;

pub fn fold(scene: &Scene, suspects: Vec<Suspect>, locks: &[Lock], mut graph: WaitGraph) -> Vec<Finding> {
    if suspects.is_empty() {
        return Vec::new();
    }
    let mut involved = vec![false; scene.spots.len()];
    for suspect in &suspects {
        let mut next = Some(suspect.bucket);
        while let Some(bucket) = next.filter(|&bucket| !std::mem::replace(&mut involved[bucket], true)) {
            next = graph.link_from(bucket).map(|link| link.awaited);
        }
    }
    let child_links = ties::child_links(scene, &involved);
    let mut pairs = ties::twins(scene, &suspects);
    pairs.extend(child_links.iter().map(|link| (link.waiter, link.awaited)));
    for lock in locks.iter().filter(|lock| lock.waiters.iter().any(|waiter| involved[waiter.index])) {
        let members = lock
            .waiters
            .iter()
            .copied()
            .filter(|waiter| waiter.stay.last > 0)
            .chain(lock.holder.as_ref().map(|holder| holder.spot));
        pairs.extend(members.map(|member| (lock.waiters[0].index, member.index)));
    }
    graph.extend(child_links);

    let mut faults = UnionFind::<usize>::new(scene.spots.len());
    for &(one, other) in &pairs {
        faults.union(one, other);
        (involved[one], involved[other]) = (true, true);
    }
    let mut cases = BTreeMap::<usize, Case>::new();
    suspects
        .into_iter()
        .for_each(|suspect| cases.entry(faults.find_mut(suspect.bucket)).or_default().suspects.push(suspect));
    for spot in scene.spots.iter().filter(|spot| involved[spot.index]) {
        cases.entry(faults.find_mut(spot.index)).and_modify(|case| case.members.push(spot));
    }
    let mut findings: Vec<Finding> = cases.into_values().filter_map(|case| case.into_finding(scene, &graph)).collect();
    findings.sort_by_cached_key(|finding| {
        let spot = &scene.spots[finding.bucket];
        let size = spot.stay.last + finding.related.iter().map(|&bucket| scene.spots[bucket].stay.last).sum::<u64>();
        (finding.confidence, spot.role.rest.is_some(), finding.signal > Signal::Write, Reverse(size), finding.signal)
    });
    findings
}

/// Everything that belongs to one fault.
#[derive(Default)]
struct Case<'s, 'a> {
    suspects: Vec<Suspect>,
    members: Vec<&'s Spot<'a>>,
}

impl<'s, 'a> Case<'s, 'a> {
    fn into_finding(mut self, scene: &'s Scene<'a>, graph: &WaitGraph) -> Option<Finding> {
        self.suspects.sort_by_key(|suspect| suspect.signal);
        let is_suspect = |bucket: usize| self.suspects.iter().take(RELATIVES).any(|suspect| suspect.bucket == bucket);
        let chosen = self.suspects.iter().max_by_key(|suspect| prominence(scene, graph, suspect, is_suspect))?;
        let own = || self.suspects.iter().filter(|suspect| suspect.bucket == chosen.bucket);
        let first = own().next()?;
        let lead = self.lead(graph, &scene.spots[first.bucket]);
        let chain = graph.chain(lead.index);
        let is_deadlock = graph.is_deadlocked(lead.index);
        let grows =
            self.suspects.iter().any(|suspect| suspect.signal == Signal::Leak) && scene.process.gain(lead.index) > 0;
        let kind = match () {
            () if is_deadlock => Kind::Deadlock,
            () if grows => Kind::Leak,
            () => first.kind,
        };
        let confidence = self
            .suspects
            .iter()
            .map(|suspect| suspect.confidence)
            .chain(is_deadlock.then_some(Confidence::Likely))
            .min()?;
        // Past the last lock, the chain only explains why that lock's holder is slow.
        let locks = chain.iter().take_while(|link| matches!(link.tie, Tie::Holder { .. })).count();
        let decisive = if is_deadlock { chain.first() } else { chain[..locks].last().or(chain.last()) };
        let is_behind_lead = |member: &&&Spot| {
            member.index != lead.index && graph.link_from(member.index).is_some_and(|link| link.awaited == lead.index)
        };
        let behind: u64 = self.members.iter().filter(is_behind_lead).map(|member| member.stay.last).sum();
        let cause = decisive.map(|link| link.awaited).or((behind > 0).then_some(lead.index));
        self.members.retain(|member| member.index != lead.index && Some(member.index) != cause);
        self.members.sort_by_key(|member| Reverse(member.stay.last));
        let claim = if lead.index == first.bucket { first.claim.clone() } else { activity(lead) };
        let mut summary = summary(scene, lead, &claim, grows, decisive, is_deadlock.then_some(chain.len()));
        if behind > 0 && cause == Some(lead.index) {
            summary += &format!(", with {} waiting behind", words::counted(behind, "more goroutine"));
        }
        let mut evidence: Vec<String> = own().flat_map(|suspect| suspect.evidence.iter().cloned()).collect();
        if let Some(creator) = lead.stack.non_standard_creator().filter(|_| kind == Kind::Leak) {
            evidence.push(format!("They are started by {}, line {}.", creator.symbol().short, creator.line));
        }
        if lead.wait == Wait::ReadLock && self.members.iter().any(|member| member.wait == Wait::WriteLock) {
            evidence.push("A writer is queued for the lock, which stops all new readers.".to_owned());
        }
        let related = self.members.iter().map(|member| member.index).collect();
        Some(Finding {
            kind,
            confidence,
            signal: first.signal,
            bucket: lead.index,
            cause,
            chain,
            related,
            summary,
            message: None,
            evidence,
            check: first.check.clone(),
        })
    }

    /// A parent that waits for just this child says more about the job that is stuck than the child does.
    fn lead(&self, graph: &WaitGraph, chosen: &'s Spot<'a>) -> &'s Spot<'a> {
        let waits_for_chosen = |member: &&&Spot| {
            let is_direct = graph
                .link_from(member.index)
                .is_some_and(|link| link.tie == Tie::Child && link.awaited == chosen.index);
            is_direct && member.role.is_own() && (member.wait == Wait::WaitGroup || member.wait.is_receive())
        };
        let is_root = graph.link_from(chosen.index).is_none() && chosen.wait.is_send();
        self.members
            .iter()
            .filter(|_| is_root)
            .filter(waits_for_chosen)
            .max_by_key(|member| member.stay.last)
            .copied()
            .unwrap_or(chosen)
    }
}

/// Which suspect of a fault a maintainer would want to see first.
fn prominence(scene: &Scene, graph: &WaitGraph, suspect: &Suspect, is_suspect: impl Fn(usize) -> bool) -> Prominence {
    let spot = &scene.spots[suspect.bucket];
    let role = &spot.role;
    let is_symptom = graph.link_from(spot.index).is_some_and(|link| {
        is_suspect(link.awaited) && (link.tie == Tie::Server || (link.tie == Tie::Child && spot.wait == Wait::Select))
    });
    Prominence {
        is_deadlocked: graph.is_deadlocked(spot.index),
        may_hold_own_lock: graph.link_from(spot.index).is_some_and(|link| link.awaited == spot.index),
        is_on_lock: spot.wait.is_lock(),
        is_unexpected: role.rest.is_none(),
        is_stall: suspect.signal == Signal::Stall,
        is_stuck_itself: suspect.signal < Signal::Leak && !is_symptom,
        is_work: role.work.is_some() || (role.may_last && role.depth() > 2),
        is_own: role.is_own(),
        // Coarse, so that two stacks of one leak are not told apart by a stray goroutine.
        growth: scene.process.gain(spot.index).max(1).ilog2(),
        count: spot.stay.last,
        waits_in_own_code: role.site == Some(role.focus) && !role.is_calling(),
        depth: role.depth(),
    }
}

/// Compared field by field, from the top.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Prominence {
    is_deadlocked: bool,
    may_hold_own_lock: bool,
    is_on_lock: bool,
    is_unexpected: bool,
    is_stall: bool,
    is_stuck_itself: bool,
    is_work: bool,
    is_own: bool,
    growth: u32,
    count: u64,
    waits_in_own_code: bool,
    depth: usize,
}

fn summary(scene: &Scene, lead: &Spot, claim: &str, grows: bool, link: Option<&Link>, cycle: Option<usize>) -> String {
    let count = lead.stay.last;
    let noun = lead.role.work.map_or("goroutine", |work| &work.reason);
    let subject = if lead.role.is_main { "The main goroutine".to_owned() } else { words::counted(count, noun) };
    let verb = if count == 1 { "is" } else { "are" };
    let start = match (grows, lead.role.rest) {
        (true, Some(rest)) => format!("{subject} {verb} piling up in {}, where {}", lead.place(), rest.reason),
        (true, None) => format!("{subject} {verb} piling up in {}, {claim}", lead.place()),
        (false, _) => format!("{subject} {verb} {claim} in {}", lead.place()),
    };
    let Some(link) = link else { return start };
    let awaited = &scene.spots[link.awaited];
    match (link.tie, cycle) {
        (_, Some(1)) if count == 1 => format!("{start}, a lock that it already holds"),
        (_, Some(1)) => format!("{start}, a lock that one of them already holds"),
        (_, Some(2)) => format!("{start}, while {} waits for it in turn", awaited.place()),
        (_, Some(length)) => format!("{start}, in a cycle of {length} that wait for each other"),
        _ if link.awaited == lead.index => format!("{start}, and may be holding it already"),
        (Tie::Holder { .. }, _) if awaited.place() == lead.place() => {
            format!("{start}; the one that has the turn is {}", activity(awaited))
        }
        (Tie::Holder { .. }, _) => {
            format!("{start}; the probable holder, {}, is {}", awaited.place(), activity(awaited))
        }
        _ => format!("{start}, behind {}, which is {}", awaited.place(), activity(awaited)),
    }
}
