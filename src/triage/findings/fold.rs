//! Groups suspect cohorts by their root, and makes a finding or an open question of each group.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;

use super::crash;
use super::types::{Confidence, FaultKind, Finding, Undecided};
use crate::model::Wait;
use crate::model::live::proof::Wakers;
use crate::rules::RuleKind;
use crate::triage::cohort::{Basis, Cohort, Growth, Oddness, Probe, Rest, Stay, Task, naming};
use crate::triage::filter::{Baseline, Hider};
use crate::triage::graph::{Cycle, Edge, Fate, Graph, Link, Reason, Resource, ResourceKind};
use crate::triage::harm::{self, Assessment, Check, Ground, Lack, Level};
use crate::triage::scene::{SEARCH_LIMIT, Scene, unit};
use crate::triage::sizes::{CROWD, MANY, SEVERAL, is_half_of};

/// The graded cohorts of one process. `assessments` and `hiders` have an entry for each cohort.
pub struct Suspects<'s, 'a> {
    pub scene: &'s Scene<'a>,
    pub graph: &'s Graph<'a>,
    pub assessments: &'s [[Assessment; 3]],
    pub hiders: &'s [Option<Hider>],
    pub baseline: Option<&'s Baseline>,
}

/// What two suspects must share to be one fault, when neither waits for the other.
#[derive(PartialEq, Eq, Hash)]
enum Bond<'a> {
    Resource(usize),
    /// One function, and whether the wait in it is for the outside.
    Function(u64, bool),
    /// Both counts grow, and one function starts the goroutines.
    Creator(u64),
    /// Both counts grow, and are of the background goroutines that one library starts for each connection.
    Library(Option<&'a str>),
}

impl<'s, 'a> Suspects<'s, 'a> {
    /// Both lists have the most suspicious first.
    pub fn into_findings(self) -> (Vec<Finding<'a>>, Vec<Undecided>) {
        let (mut findings, mut undecided) = (Vec::new(), Vec::new());
        for members in self.groups() {
            match self.finding(&members) {
                Some(finding) => findings.push(finding),
                None => undecided.extend(self.undecided(&members)),
            }
        }
        findings.sort_by_cached_key(|finding| {
            let lead = &self.scene.cohorts[finding.lead];
            let size: u64 = finding.members().map(|index| self.scene.cohorts[index].size()).sum();
            let is_blocked = lead.wait.is_lock() || lead.wait == Wait::Write;
            // Whatever else is stuck during a shutdown may only have lost its workers to it.
            let is_shutdown = lead.role.is_main && lead.task == Some(Task::Shutdown);
            // One goroutine that can never wake, but holds nothing up, matters less than a possible hang.
            let is_felt = finding.holds_up_work || is_blocked || lead.course.growth > Growth::None || size >= CROWD;
            let is_minor = finding.ground == Some(Ground::Unwakeable) && !is_felt;
            (
                !is_shutdown,
                is_minor,
                finding.confidence,
                lead.role.rest.is_some(),
                !is_blocked,
                Reverse((size, lead.oddness())),
            )
        });
        undecided
            .sort_by_cached_key(|undecided| Reverse(urgency(&self.scene.cohorts[undecided.cohort], undecided.ground)));
        crash::add(self.scene, self.graph, &mut findings);
        (findings, undecided)
    }

    /// Quiet for a cohort that a filter hides.
    fn level(&self, cohort: usize) -> Level {
        if self.hiders[cohort].is_some() { Level::Quiet } else { harm::gravest(&self.assessments[cohort]).1.level }
    }

    /// The cohorts of each fault or open question.
    fn groups(&self) -> Vec<Vec<&'s Cohort<'a>>> {
        let cohorts = &self.scene.cohorts;
        let mut is_member: Vec<bool> = (0..cohorts.len()).map(|index| self.level(index) > Level::Quiet).collect();
        let suspects: Vec<&Cohort> = cohorts.iter().filter(|cohort| is_member[cohort.index]).collect();
        let mut groups = UnionFind::<usize>::new(cohorts.len());
        let mut first_with = HashMap::default();
        for &suspect in &suspects {
            for bond in self.bonds(suspect).into_iter().flatten() {
                groups.union(suspect.index, *first_with.entry(bond).or_insert(suspect.index));
            }
        }
        self.growing_pairs(&suspects).into_iter().for_each(|(one, other)| _ = groups.union(one, other));
        let mut is_followed = vec![false; cohorts.len()];
        for suspect in &suspects {
            let (mut waiter, is_fault) = (suspect.index, self.level(suspect.index) > Level::Doubt);
            // The whole chain behind a faulty cohort belongs to its fault. A doubtful cohort joins only another
            // suspect.
            while let Some(link) = self.graph.link_from(waiter).filter(|link| is_fault || is_member[link.awaited]) {
                groups.union(waiter, link.awaited);
                (is_member[link.awaited], waiter) = (true, link.awaited);
                if !is_fault || std::mem::replace(&mut is_followed[waiter], true) {
                    break;
                }
            }
        }
        // Where all the possible blockers belong to one fault, the waiter does too, whichever of them blocks it.
        for suspect in &suspects {
            let Some(Resource { edges, fate, .. }) = self.graph.awaited_by(suspect.index) else { continue };
            // A goroutine that spins only seems to be at work for its waiters.
            let spins = |edge: &Edge| cohorts[edge.to].course.always_runs && self.level(edge.to) > Level::Doubt;
            let is_open = match fate {
                Fate::Served(_) => edges.first().is_some_and(spins),
                _ => *fate == Fate::Unknown && edges.len() > 1,
            };
            if is_open && edges.iter().all(|edge| is_member[edge.to] && groups.equiv(edge.to, edges[0].to)) {
                groups.union(suspect.index, edges[0].to);
            }
        }
        let mut members = BTreeMap::<usize, Vec<&Cohort>>::new();
        for cohort in cohorts {
            // A waiter that is no suspect itself is behind a fault only on firm evidence.
            let awaits_end =
                cohort.task.is_some() || cohort.is_joining() || matches!(cohort.wait, Wait::WaitGroup | Wait::Syscall);
            let is_waiting = cohort.course.stay >= Stay::Lingers && awaits_end;
            let link = self.graph.link_from(cohort.index).filter(|link| is_waiting && link.reason.is_firm());
            let behind =
                link.filter(|link| self.level(link.awaited) > Level::Doubt && self.hiders[cohort.index].is_none());
            // Whoever joins the queue for a stuck lock is stuck too, however lately.
            let is_queued = cohort.present() > 0 && cohort.recent.is_sorted() && self.hiders[cohort.index].is_none();
            let lock =
                self.graph.lock_awaited_by(cohort.index).filter(|it| is_queued && !matches!(it.fate, Fate::Served(_)));
            let beside = lock.map(|lock| lock.waiters[0]).filter(|&first| self.level(first) > Level::Doubt);
            let member =
                Some(cohort.index).filter(|&index| is_member[index]).or(behind.map(|link| link.awaited)).or(beside);
            member.into_iter().for_each(|member| members.entry(groups.find_mut(member)).or_default().push(cohort));
        }
        members.into_values().collect()
    }

    fn bonds(&self, cohort: &Cohort<'a>) -> [Option<Bond<'a>>; 4] {
        let rises = cohort.course.growth > Growth::None;
        let function = cohort.site().map_or(cohort.stack.shape, |site| site.function_key);
        let creator = cohort.stack.non_standard_creator().filter(|creator| creator.symbol().name != "main");
        let is_lost = cohort.is_leaked || cohort.probed(Probe::has_dead_case);
        [
            self.graph.index_for(cohort.index).map(Bond::Resource),
            (!cohort.wait.is_lock()).then_some(Bond::Function(function, cohort.waits_outside())),
            creator.filter(|_| rises && cohort.role.work.is_none()).map(|creator| Bond::Creator(creator.function_key)),
            cohort.role.rest.filter(|_| rises || is_lost).map(|rest| Bond::Library(rest.library())),
        ]
    }

    /// Pairs of growing cohorts that are one fault. Growing in step is not enough, since the same traffic feeds many
    /// stacks. But a parent grows with its children, and a library's background goroutines grow with the library's
    /// callers.
    fn growing_pairs(&self, suspects: &[&'s Cohort<'a>]) -> Vec<(usize, usize)> {
        let rises = |cohort: &&Cohort| cohort.course.growth > Growth::None;
        let gain = |cohort: &Cohort| cohort.counts.last().saturating_sub(cohort.counts.first());
        let mut growing: Vec<&Cohort> = suspects.iter().copied().filter(rises).collect();
        growing.sort_by_key(|cohort| Reverse(gain(cohort)));
        let mut pairs = Vec::new();
        // Every request has the same background goroutines, which therefore cannot make two requests one fault.
        for &child in growing.iter().filter(|child| child.role.rest.is_none()) {
            pairs.extend(self.scene.parents(child).into_iter().filter(rises).map(|parent| (child.index, parent.index)));
        }
        let users = || growing.iter().take(SEARCH_LIMIT).filter(|user| user.role.rest.is_none());
        // Background goroutines that match stuck requests one for one, in every dump, are kept by those requests.
        for &kept in users().filter(|it| it.role.work.is_none() && it.present() >= MANY) {
            let matches = |request: &&&Cohort| {
                request.is_request()
                    && gain(request) > 0
                    && request.recent.iter().zip(&kept.recent).all(|(a, b)| a.abs_diff(*b) <= 1)
            };
            pairs.extend(suspects.iter().take(SEARCH_LIMIT).find(matches).map(|request| (kept.index, request.index)));
        }
        // So are goroutines of one library that match each other exactly: it starts them together.
        let mut first_with = HashMap::default();
        for &it in users().filter(|it| !it.role.is_own() && it.present() >= MANY) {
            let Some(site) = it.site() else { continue };
            let counts: Vec<_> = it.counts.seen().collect();
            pairs.push((it.index, *first_with.entry((unit(site), counts)).or_insert(it.index)));
        }
        let mut attached = HashMap::default();
        for &background in growing.iter().filter(|it| it.role.work.is_none()) {
            let Some(library) = background.role.rest.and_then(Rest::library) else { continue };
            let users = || users().filter(|user| user.role.libraries.contains(&library));
            let is_explained = is_half_of(users().map(|user| gain(user)).sum(), gain(background));
            if let Some(user) = users().next().filter(|_| is_explained) {
                pairs.push((background.index, *attached.entry(library).or_insert(user.index)));
            }
        }
        pairs
    }

    fn finding(&self, members: &[&'s Cohort<'a>]) -> Option<Finding<'a>> {
        // A library's background goroutines that grow with their callers are no more suspect than the callers.
        let has_growing_user = members.iter().any(|it| it.role.rest.is_none() && it.course.growth == Growth::Grows);
        let bar = |member: &Cohort| {
            if has_growing_user && member.role.rest.is_some() { Level::Possible } else { Level::Doubt }
        };
        let faulty = || members.iter().copied().filter(|member| self.level(member.index) > bar(member));
        let lead = faulty().max_by_key(|member| self.prominence(member))?;
        let (check, Assessment { ground, .. }) = harm::gravest(&self.assessments[lead.index]);
        let chain = self.graph.chain(lead.index);
        let is_behind_lead =
            |member: &&Cohort| self.graph.link_from(member.index).is_some_and(|link| link.awaited == lead.index);
        let root = chain.last().map_or(lead.index, |link| link.awaited);
        let candidates = self.candidates(root);
        // A lock that changes hands too slowly has no one holder, but if they are all in one place, that code is slow.
        let slow_holder = match (&candidates[..], self.graph.lock_awaited_by(root).map(|lock| lock.fate)) {
            ([only], Some(Fate::Served(_))) if only.reason.is_firm() && only.awaited != root => Some(only.awaited),
            _ => None,
        };
        let cause = (self.decisive_link(lead, &chain).map(|link| link.awaited))
            .or(slow_holder)
            .or(members.iter().any(is_behind_lead).then_some(lead.index));
        let mut related: Vec<_> =
            members.iter().filter(|it| it.index != lead.index && Some(it.index) != cause).collect();
        related.sort_by_key(|member| Reverse(member.size()));
        Some(Finding {
            kind: self.kind(lead, check, ground, cause),
            confidence: faulty().map(|member| self.confidence(member, root)).min()?,
            lead: lead.index,
            ground: Some(ground),
            crash: None,
            cause,
            candidates,
            chain,
            related: related.into_iter().map(|member| member.index).collect(),
            holds_up_work: members.iter().any(|member| member.is_request() || member.role.is_main),
            is_in_baseline: false,
        })
    }

    /// The link of a finding's chain that leads to the cause.
    fn decisive_link<'c>(&self, lead: &Cohort, chain: &'c [Link<'a>]) -> Option<&'c Link<'a>> {
        let is_lock = |link: &&Link| self.graph.lock_awaited_by(link.waiter).is_some();
        // A goroutine can reach the channels of those that it waits for anyway, so such a way back is the least sure.
        let is_sure = |link: &&Link| link.reason.is_sure();
        // A shutdown only waits for what has not ended.
        let is_to_own_code = |link: &&Link| {
            let awaited = &self.scene.cohorts[link.awaited];
            awaited.role.is_own() && naming::stopping_step(awaited.stack).is_none()
        };
        let (first, (last, earlier)) = (chain.first()?, chain.split_last()?);
        if self.cycle(lead).is_some() {
            // Every link of a cycle is a cause. Name a sure one, or else the code that a maintainer can change.
            return match first.reason.is_firm() {
                _ if is_lock(&first) => Some(first),
                true => chain.iter().find(is_sure).or(Some(first)),
                false => chain.iter().find(is_to_own_code).or(Some(first)),
            };
        }
        let leads_back = !is_sure(&last) && earlier.iter().any(|link| link.waiter == last.awaited);
        // Past the last lock, the chain only explains why that lock's holder is slow.
        let last_lock = chain.iter().take_while(is_lock).last();
        last_lock.or(earlier.last().filter(|link| leads_back && is_sure(link))).or(Some(last))
    }

    /// Who may be holding up the cohort at the end of a chain, where no one blocker is known.
    fn candidates(&self, root: usize) -> Vec<Link<'a>> {
        let Some(resource) = self.graph.awaited_by(root) else { return Vec::new() };
        let links = resource.edges.iter().map(|edge| edge.from(root));
        // Whoever waits for a goroutine can reach its channels anyway.
        let is_behind = |link: &Link| self.graph.chain(link.awaited).iter().any(|back| back.awaited == root);
        let links = links.filter(|link| !(matches!(link.reason, Reason::Reaches) && is_behind(link)));
        match resource.fate {
            Fate::Blocked | Fate::Abandoned(_) => Vec::new(),
            // Goroutines that could end the wait, and keep running without doing so, may be in a loop of retries.
            Fate::Served(_) if resource.kind != ResourceKind::Lock => {
                let retries = |link: &Link| {
                    let other = &self.scene.cohorts[link.awaited];
                    matches!(link.reason, Reason::Reaches)
                        && other.is_at_work()
                        && other.persists()
                        && !other.is_request()
                };
                let mut seen = HashSet::default();
                links.filter(retries).filter(|link| seen.insert(link.awaited)).collect()
            }
            Fate::Served(_) | Fate::Unknown => links.collect(),
        }
    }

    fn cycle(&self, cohort: &Cohort) -> Option<Cycle> {
        self.graph.awaited_by(cohort.index)?.cycle.filter(|_| self.graph.is_on_cycle(cohort.index))
    }

    /// `root` is the cohort at the end of the finding's chain.
    fn confidence(&self, cohort: &Cohort, root: usize) -> Confidence {
        let Assessment { level, ground } = harm::gravest(&self.assessments[cohort.index]).1;
        let is_followed =
            self.scene.basis == Basis::Ids && self.scene.is_spaced_series() && !self.scene.process.run.is_ambiguous();
        let is_witnessed = (is_followed && !cohort.is_over())
            || cohort.course.has_sound_age
            || matches!(ground, Ground::Deadlock | Ground::Accused);
        // If the root's wait has a deadline still to come, the hang may only be a slow step.
        let root = &self.scene.cohorts[root];
        let ends_soon = root
            .probed(|probe| probe.is_still && probe.wakes_in_ms().is_some() && !probe.is_far_from_waking())
            && !cohort.is_aged();
        let timer_may_unlock = root.wait.is_lock() && root.probed(|probe| probe.wakers == [&Wakers::Timer]);
        let is_slow = ends_soon || timer_may_unlock || self.is_behind_slow_step(cohort, root);
        let may_be_slow = is_slow && !matches!(ground, Ground::DeadCase | Ground::DroppedClient | Ground::LostSignal);
        match level {
            Level::Certain => Confidence::Certain,
            Level::Likely if is_witnessed && !may_be_slow && self.scene.process.has_all_frames() => Confidence::Likely,
            _ => Confidence::Possible,
        }
    }

    /// Whether a queue that does not grow may only be behind a step that is slow.
    fn is_behind_slow_step(&self, queue: &Cohort, root: &Cohort<'a>) -> bool {
        let (is_young, is_behind) = (!queue.course.has_lasted, root.index != queue.index);
        let naps = |it: &Cohort| it.wait == Wait::Sleep && it.probed(|probe| !probe.is_far_from_waking());
        // A goroutine that sleeps in the middle of its work, as at a bandwidth limit, may be the sender's receiver.
        let has_paced_stage = || {
            let is_open = self.graph.awaited_by(root.index).is_some_and(|it| it.fate == Fate::Unknown);
            let mut near = root.site().into_iter().flat_map(|site| self.scene.in_unit(site));
            root.is_sending && is_open && near.any(|it| naps(it) && it.role.is_in_library && !it.is_pausing)
        };
        // A child process may rightly take more than a minute.
        let awaits_slot = queue.wait == Wait::Select && queue.is_sending && root.waits_outside();
        let may_get_slot = awaits_slot && if root.awaits_child() { !queue.is_aged() } else { is_young };
        // Retries may be about to succeed, and a computation, a child process or one write to a slow client can take
        // many seconds. `--pid` then goes on.
        let takes_time = matches!(root.wait, Wait::Write | Wait::Running) || root.awaits_child();
        let may_end_soon = is_behind && is_young && (naps(root) || (takes_time && root.live.is_some()));
        queue.course.growth == Growth::None && (may_get_slot || may_end_soon || (!queue.is_aged() && has_paced_stage()))
    }

    /// Requests that queue behind something stuck are a hang, however fast they pile up.
    fn kind(&self, lead: &Cohort, check: Check, ground: Ground, cause: Option<usize>) -> FaultKind {
        // Goroutines that pile up together with those that they wait for are leaked in sets, and are no queue.
        let may_be_set = ground == Ground::Unwakeable || check == Check::Leak;
        let is_in_set = |cause: usize| may_be_set && self.scene.cohorts[cause].course.growth > Growth::None;
        let has_cause = cause.is_some_and(|cause| !is_in_set(cause));
        let is_request = lead.is_request() && !lead.role.may_last;
        let is_queue = is_request || lead.wait.is_lock() || lead.course.is_recycled || has_cause;
        let grows = check == Check::Leak || lead.course.growth == Growth::Grows;
        let is_left_over =
            lead.course.growth == Growth::Rises || (lead.oddness() <= Oddness::InOwnLoop && lead.size() >= SEVERAL);
        match check {
            _ if self.cycle(lead) == Some(Cycle::Firm) => FaultKind::Deadlock,
            Check::Spin => FaultKind::Spin,
            _ if ground == Ground::Reported || (grows && !is_queue) => FaultKind::Leak,
            _ if ground == Ground::Unwakeable && !is_queue && is_left_over => FaultKind::Leak,
            _ => FaultKind::Hang,
        }
    }

    /// Which cohort of a fault a maintainer would want to see first: one on a deadlock's cycle, a lock's waiter, a
    /// spin, one that is no library's background goroutine, a stalled start-up or shutdown, a request, the program's
    /// own code, and last the largest and the deepest.
    fn prominence(&self, cohort: &Cohort) -> impl Ord + use<> {
        let role = &cohort.role;
        let awaits_requests =
            self.graph.link_from(cohort.index).is_some_and(|link| matches!(link.reason, Reason::Serving));
        let hang = self.assessments[cohort.index][Check::Hang as usize];
        (
            self.cycle(cohort) == Some(Cycle::Firm),
            (cohort.wait.is_lock(), cohort.course.always_runs),
            (role.rest.is_none() || role.work.is_some(), role.has_telling_rest()),
            awaits_requests || (role.is_main && cohort.task.is_some()),
            hang.level > Level::Doubt,
            role.work.is_some() || (role.may_last && role.is_in_helper),
            role.is_own(),
            cohort.oddness() == Oddness::Blocked || cohort.task.is_some(),
            cohort.size(),
            role.depth(),
        )
    }

    /// A parent waits in the same place in health, too. What has changed then is that its children no longer end.
    fn is_as_in_health(&self, cohort: &Cohort<'a>, baseline: &Baseline) -> bool {
        let is_stuck =
            |child: &Cohort| child.course.stay == Stay::Stays && child.role.rest.is_none() && !baseline.excuses(child);
        baseline.excuses(cohort) && !(cohort.is_joining() && self.scene.children(cohort).any(is_stuck))
    }

    fn undecided(&self, members: &[&'s Cohort<'a>]) -> Option<Undecided> {
        let is_excused = |member: &Cohort| self.baseline.is_some_and(|baseline| self.is_as_in_health(member, baseline));
        let open = || members.iter().filter(|member| self.level(member.index) >= Level::Doubt && !is_excused(member));
        let assessed = |cohort: &Cohort| harm::gravest(&self.assessments[cohort.index]);
        let lead = open().max_by_key(|member| urgency(member, assessed(member).1.ground))?;
        let (check, Assessment { ground, .. }) = assessed(lead);
        let lacks_ids = self.scene.basis == Basis::Counts && self.scene.is_spaced_series();
        let awaits_reply = lead.task == Some(Task::Call) && lead.wait == Wait::Read;
        let is_behind_call = self.graph.link_from(lead.index).is_some_and(|link| {
            let awaited = &self.scene.cohorts[link.awaited];
            link.reason.is_proved() && awaited.role.is_calling()
        });
        let awaits_peer =
            awaits_reply || is_behind_call || lead.awaits_peer_in_round() || lead.role.has_rule(RuleKind::Transfer);
        let lack = match ground {
            Ground::MayPass | Ground::Served(_) if lacks_ids => Lack::Ids,
            _ if lead.course.stay == Stay::Churns => Lack::Intent,
            _ if lead.course.growth > Growth::None => Lack::Time,
            Ground::MayPass | Ground::Served(_) | Ground::Grows | Ground::TurnsOver | Ground::OpenHandle => Lack::Time,
            _ if lead.waits_outside() && !lead.is_aged() && ground == Ground::OddWait => Lack::Time,
            _ if awaits_peer && !lead.course.has_lasted => Lack::Time,
            _ => Lack::Intent,
        };
        let related = open().map(|member| member.index).filter(|&index| index != lead.index).collect();
        Some(Undecided { cohort: lead.index, check, ground, lack, related })
    }
}

/// Which open question is most likely to be a fault: one that no rule or name explains, a count that rises, a goroutine
/// in the middle of something, one that is seen to stay, and last the largest.
fn urgency(cohort: &Cohort, ground: Ground) -> impl Ord + use<> {
    let rises = cohort.course.growth > Growth::None && !cohort.course.exits;
    (
        cohort.role.rest.is_none() || rises,
        ground != Ground::Named,
        (rises, cohort.role.rest.is_none()),
        cohort.wait.is_lock() || cohort.task.is_some(),
        cohort.course.stay == Stay::Stays,
        (cohort.role.is_in_helper, cohort.role.has_telling_rest()),
        cohort.size(),
    )
}
