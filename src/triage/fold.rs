//! Folds the cohorts that one fault stops into one finding, and ranks the findings.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use petgraph::unionfind::UnionFind;

use super::cohort::Cohort;
use super::fact::{Fact, Facts};
use super::finding::{Charge, FaultKind, Finding, Undecided};
use super::graph::WaitGraph;
use super::link::Tie;
use super::outcome::Confidence;
use super::role::Rest;
use super::scene::Scene;
use super::signals::Signal;
use super::standing::Standing;

pub struct Folder<'s, 'a> {
    pub scene: &'s Scene<'a>,
    pub facts: &'s [Facts],
    pub standings: &'s [Standing],
    pub graph: &'s WaitGraph<'a>,
}

/// What two suspects must share to be one fault, when neither waits for the other.
#[derive(PartialEq, Eq, Hash)]
enum Bond<'a> {
    Lock(usize),
    Function(u64),
    /// The address of a channel that carries values.
    Channel(u64),
    /// A library's trouble spot, such as its pool.
    Rule(&'a str),
    Creator(u64),
    /// The helpers that a library keeps for each connection.
    Library(Option<&'a str>),
}

impl<'s, 'a> Folder<'s, 'a> {
    pub fn fold(&self) -> (Vec<Finding<'a>>, Vec<Undecided>) {
        let (mut findings, mut undecided) = (Vec::new(), Vec::new());
        for members in self.cases() {
            match self.finding(&members) {
                Some(finding) => findings.push(finding),
                None => undecided.extend(self.undecided(&members)),
            }
        }
        findings.sort_by_cached_key(|finding| {
            let lead = &self.scene.cohorts[finding.lead];
            let size = finding.related.iter().chain([&finding.lead]).map(|&index| self.scene.cohorts[index].size());
            let is_blocked = finding.charge.is_some_and(|charge| charge.signal <= Signal::Write);
            // Whatever else is stuck during a shutdown may only have lost its workers to it.
            let is_shutdown = lead.role.is_main && self.facts[finding.lead].yes(Fact::NamedToStop);
            (!is_shutdown, finding.confidence, lead.role.rest.is_some(), !is_blocked, Reverse(size.sum::<u64>()))
        });
        undecided.sort_by_cached_key(|undecided| Reverse(self.urgency(&self.scene.cohorts[undecided.cohort])));
        (findings, undecided)
    }

    fn charge(&self, cohort: usize) -> Option<Charge> {
        if let Standing::Charged(charge) = self.standings[cohort] { Some(charge) } else { None }
    }

    /// The cohorts of each fault or open question.
    fn cases(&self) -> Vec<Vec<&'s Cohort<'a>>> {
        let cohorts = &self.scene.cohorts;
        let mut is_member: Vec<bool> =
            self.standings.iter().map(|standing| !matches!(standing, Standing::Unsuspected)).collect();
        let suspects: Vec<&Cohort> = cohorts.iter().filter(|cohort| is_member[cohort.index]).collect();
        let mut cases = UnionFind::<usize>::new(cohorts.len());
        let mut first_with = HashMap::default();
        for &suspect in &suspects {
            for bond in self.bonds(suspect) {
                cases.union(suspect.index, *first_with.entry(bond).or_insert(suspect.index));
            }
        }
        self.growing_pairs(&suspects).into_iter().for_each(|(one, other)| _ = cases.union(one, other));
        // What a charged cohort waits for belongs to its fault, and so does whoever waits for a member.
        for suspect in suspects.iter().filter(|suspect| self.charge(suspect.index).is_some()) {
            let mut next = self.graph.link_from(suspect.index);
            while let Some(link) = next.filter(|link| cases.union(link.waiter, link.awaited)) {
                is_member[link.awaited] = true;
                next = self.graph.link_from(link.awaited);
            }
        }
        let mut behind = HashMap::<usize, Vec<usize>>::default();
        self.graph.links().for_each(|link| behind.entry(link.awaited).or_default().push(link.waiter));
        let mut queue: Vec<usize> = (0..cohorts.len()).filter(|&index| is_member[index]).collect();
        while let Some(awaited) = queue.pop() {
            for &waiter in
                behind.get(&awaited).into_iter().flatten().filter(|&&waiter| !self.facts[waiter].no(Fact::Stays))
            {
                cases.union(waiter, awaited);
                queue.extend((!std::mem::replace(&mut is_member[waiter], true)).then_some(waiter));
            }
        }
        let mut members = BTreeMap::<usize, Vec<&Cohort>>::new();
        for cohort in cohorts.iter().filter(|cohort| is_member[cohort.index]) {
            members.entry(cases.find_mut(cohort.index)).or_default().push(cohort);
        }
        members.into_values().collect()
    }

    fn bonds(&self, cohort: &Cohort<'a>) -> Vec<Bond<'a>> {
        let (role, rises) = (&cohort.role, self.facts[cohort.index].yes(Fact::Rises));
        let place = match self.graph.locks.get(&cohort.index) {
            Some(lock) => Bond::Lock(lock.number),
            None => Bond::Function(cohort.site().map_or(cohort.stack.shape, |site| site.function_key)),
        };
        let trouble =
            role.rule.filter(|_| self.facts[cohort.index].yes(Fact::InTrouble)).map(|rule| Bond::Rule(&rule.reason));
        let creator = cohort
            .stack
            .non_standard_creator()
            .filter(|creator| rises && role.work.is_none() && creator.symbol().name != "main");
        let library = role.rest.filter(|_| rises || cohort.is_leaked).map(|rest| Bond::Library(rest.library()));
        let channel = cohort.queues.iter().find(|queue| queue.carries_values() && queue.channels == 1);
        [
            Some(place),
            channel.map(|queue| Bond::Channel(queue.address)),
            trouble,
            creator.map(|creator| Bond::Creator(creator.function_key)),
            library,
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// Growing in step is no tie, since the same traffic feeds many stacks. But a parent grows with its
    /// children, and a library's helpers grow with whoever uses it.
    fn growing_pairs(&self, suspects: &[&'s Cohort<'a>]) -> Vec<(usize, usize)> {
        let rises = |cohort: &&Cohort| self.facts[cohort.index].yes(Fact::Rises);
        let gain = |cohort: &Cohort| cohort.counts.last().saturating_sub(cohort.counts.first());
        let mut growing: Vec<&Cohort> = suspects.iter().copied().filter(rises).collect();
        growing.sort_by_key(|cohort| Reverse(gain(cohort)));
        let mut pairs = Vec::new();
        for &cohort in &growing {
            let parents = self.scene.parents(cohort).into_iter().filter(rises);
            // Every request has the same helpers, which therefore cannot make two of them one fault.
            pairs.extend(
                parents
                    .take(if cohort.role.rest.is_some() { 0 } else { usize::MAX })
                    .map(|parent| (cohort.index, parent.index)),
            );
        }
        let users = || growing.iter().take(super::scene::RELATIVES).filter(|user| user.role.rest.is_none());
        let mut attached = HashMap::default();
        for &helper in growing.iter().filter(|helper| helper.role.work.is_none()) {
            let Some(library) = helper.role.rest.and_then(Rest::library) else { continue };
            let users = || users().filter(|user| user.role.libraries.contains(&library));
            let is_explained = 2 * users().map(|user| gain(user)).sum::<u64>() >= gain(helper);
            if let Some(user) = users().next().filter(|_| is_explained) {
                pairs.push((helper.index, *attached.entry(library).or_insert(user.index)));
            }
        }
        pairs
    }

    fn finding(&self, members: &[&'s Cohort<'a>]) -> Option<Finding<'a>> {
        let charged = || members.iter().filter_map(|&member| Some((member, self.charge(member.index)?)));
        let (lead, charge) = charged().max_by_key(|&(member, charge)| self.prominence(member, charge))?;
        let (facts, lock) = (&self.facts[lead.index], self.graph.locks.get(&lead.index).copied());
        let is_ambiguous = self.scene.process.run.is_ambiguous();
        let confidence = charged()
            .map(|(member, charge)| Confidence::of(charge.weight, &self.facts[member.index], is_ambiguous))
            .min()?;
        let chain = self.graph.chain(lead.index);
        // Past the last lock, the chain only explains why that lock's holder is slow.
        let locks = chain.iter().take_while(|link| link.lock.is_some()).count();
        let decisive = if facts.yes(Fact::InCycle) { chain.first() } else { chain[..locks].last().or(chain.last()) };
        let size_of = |is_counted: &dyn Fn(&Cohort) -> bool| {
            members.iter().filter(|member| is_counted(member)).map(|member| member.size()).sum()
        };
        let awaits_lead =
            |member: &Cohort| self.graph.link_from(member.index).is_some_and(|link| link.awaited == lead.index);
        let behind = size_of(&|member| member.index != lead.index && awaits_lead(member));
        let root_lock = self.graph.locks.get(&chain.last().map_or(lead.index, |link| link.awaited));
        let candidates =
            root_lock.and_then(|lock| self.graph.candidates.get(&lock.number)).cloned().unwrap_or_default();
        let cause = decisive.map(|link| link.awaited).or((behind > 0).then_some(lead.index));
        let mut related: Vec<&&Cohort> =
            members.iter().filter(|member| member.index != lead.index && Some(member.index) != cause).collect();
        related.sort_by_key(|member| Reverse(member.size()));
        let waits_alike = |member: &Cohort| match lock {
            Some(_) => self.graph.locks.get(&member.index).copied() == lock,
            None => member.wait == lead.wait && member.focus_function() == lead.focus_function(),
        };
        let is_held_up = |member: &Cohort| {
            let is_blocked = member.wait.is_lock() || self.graph.link_from(member.index).is_some();
            waits_alike(member) || (is_blocked && member.role.rest.is_none())
        };
        Some(Finding {
            kind: kind(charge, facts, cause.is_some()),
            confidence,
            lead: lead.index,
            charge: Some(charge),
            crash: None,
            lock,
            cause,
            chain,
            candidates,
            related: related.into_iter().map(|member| member.index).collect(),
            waiting: size_of(&waits_alike),
            held_up: size_of(&is_held_up),
        })
    }

    /// Which cohort of a fault a maintainer would want to see first.
    fn prominence(&self, cohort: &Cohort, charge: Charge) -> impl Ord + use<> {
        let (role, link) = (&cohort.role, self.graph.link_from(cohort.index));
        let is_deadlocked = self.facts[cohort.index].yes(Fact::InCycle);
        let is_shutdown =
            charge.signal == Signal::Stall || link.is_some_and(|link| matches!(link.tie, Tie::LastRequest));
        let is_stuck_itself = charge.signal < Signal::Leak;
        let is_work = role.work.is_some() || (role.may_last && role.is_in_helper);
        (
            is_deadlocked,
            cohort.wait.is_lock(),
            role.rest.is_none(),
            is_shutdown,
            is_stuck_itself,
            is_work,
            role.is_own(),
            cohort.size(),
            role.depth(),
        )
    }

    fn undecided(&self, members: &[&'s Cohort<'a>]) -> Option<Undecided> {
        let open = members.iter().filter_map(|&member| match self.standings[member.index] {
            Standing::Undecided(signal, lack) => Some((member, signal, lack)),
            _ => None,
        });
        let (lead, signal, lack) = open.clone().max_by_key(|(member, ..)| self.urgency(member))?;
        let related = open.map(|(member, ..)| member.index).filter(|&index| index != lead.index).collect();
        Some(Undecided { cohort: lead.index, signal, lack, related })
    }

    /// Which open question is most likely to be a fault.
    fn urgency(&self, cohort: &Cohort) -> impl Ord + use<> {
        let facts = &self.facts[cohort.index];
        let is_named_healthy = [Fact::NamedToLast, Fact::NamedToProduce].into_iter().any(|name| facts.yes(name));
        let is_felt = cohort.wait.is_lock() || facts.yes(Fact::InWork);
        let is_rising = facts.yes(Fact::Rises) && !facts.yes(Fact::Exits);
        (
            cohort.role.rest.is_none(),
            !is_named_healthy,
            is_rising,
            is_felt,
            facts.yes(Fact::Stays),
            facts.yes(Fact::InHelper),
            cohort.size(),
        )
    }
}

/// Requests that queue behind something stuck are a hang, however fast they pile up.
fn kind(charge: Charge, facts: &Facts, has_cause: bool) -> FaultKind {
    let is_request = facts.yes(Fact::InWork) && !facts.yes(Fact::NamedToLast) && !facts.yes(Fact::AtRest);
    let is_queue = is_request || facts.wait.is_lock() || facts.yes(Fact::Recycled) || has_cause;
    match charge.signal {
        _ if facts.yes(Fact::InCycle) => FaultKind::Deadlock,
        Signal::Spin => FaultKind::Spin,
        Signal::ProvedLeak => FaultKind::Leak,
        Signal::Leak if !is_queue => FaultKind::Leak,
        _ if facts.yes(Fact::Grows) && !is_queue => FaultKind::Leak,
        _ => FaultKind::Hang,
    }
}
