//! The chain with which a finding opens: a line for each party, from the goroutines that are held up down to the root.

use std::cmp::Reverse;
use std::sync::Arc;

use super::{Names, Wording, activity, at_stack, held_up_count, inside, noun, place, rest_reason, resting, to_be, who};
use crate::model::code::Direction;
use crate::model::code::Held;
use crate::model::live::proof::Release;
use crate::model::{Frame, Tool, Wait};
use crate::series::TimeAtStack;
use crate::triage::{Cohort, Crash, Fate, FaultKind, Finding, Growth, Link, Probe, Reason, ResourceKind, Task};
use crate::words::{counted, list};

/// Beyond this many other stacks that wait, the rest are counted in one line.
const OTHER_WAITERS_SHOWN: usize = 3;
/// No reader follows a longer chain, and it bounds the size of one finding.
pub const LINKS_SHOWN: usize = 8;

/// One line of the chain.
#[derive(Default)]
pub struct Party {
    pub who: String,
    pub what: String,
    pub cohort: Option<usize>,
    pub goroutines: u64,
    /// What the party waits for: a few names, or a few words.
    pub awaited: Vec<String>,
    /// The index of that resource, if its other waiters are known to wait for the same thing.
    pub shared_resource: Option<usize>,
}

/// Where a waiter that is off the chain is listed: before the lead, right after the lead, or after the root.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Before,
    Beside,
    After,
}

impl<'t, 'a> Wording<'t, 'a> {
    pub fn parties(self, finding: &Finding<'a>, names: &mut Names) -> Vec<Party> {
        let chain = &finding.chain[..finding.chain.len().min(LINKS_SHOWN)];
        let mut on_chain = vec![finding.lead];
        for link in chain {
            on_chain.extend(Some(link.awaited).filter(|awaited| !on_chain.contains(awaited)));
        }
        let (shown, unshown) = self.other_waiters(finding, &on_chain);
        // Cohorts that wait for the lead come before the lead. Any that the chain does not hold up come after the root.
        let graph = &self.triage.graph;
        let stage = |other: &Cohort| match () {
            () if self.leads_to(other, finding.lead) => Stage::Before,
            () if graph.index_for(other.index).is_some_and(|it| Some(it) == graph.index_for(finding.lead)) => {
                Stage::Beside
            }
            () if on_chain.iter().any(|&cohort| self.leads_to(other, cohort)) => Stage::Beside,
            () => Stage::After,
        };
        let at = |wanted: Stage| shown.iter().filter(move |other| stage(other) == wanted).map(|other| other.index);
        let is_to_lead = |link: &Link| {
            // The lead's line must still count all of its goroutines, though only one may hold a lock.
            let is_whole_lead = self.blockers(link) == held_up_count(self.cohort(finding.lead));
            let is_plain = link.reason.is_firm() && !self.cohort(link.waiter).wait.is_lock();
            link.awaited == finding.lead && (is_plain || is_whole_lead)
        };
        let to_lead = at(Stage::Before).filter_map(|other| graph.link_from(other)).find(is_to_lead);
        let party = |cohort: usize, names: &mut Names| {
            let held = chain.iter().chain(&to_lead).find(|link| link.awaited == cohort);
            let mut party = self.party(finding, self.cohort(cohort), held, names);
            if held.is_none() {
                party.what += &self.distinction(self.cohort(cohort), &shown, finding.lead).unwrap_or_default();
            }
            party
        };
        let to_root =
            at(Stage::Before).chain([finding.lead]).chain(at(Stage::Beside)).chain(on_chain[1..].iter().copied());
        let mut parties: Vec<Party> = to_root.map(|cohort| party(cohort, names)).collect();
        parties.extend(self.root(finding, names).or_else(|| self.suggested_cycle(finding)));
        parties.extend(at(Stage::After).map(|cohort| party(cohort, names)));
        parties.extend((!unshown.is_empty()).then(|| more(&unshown)));
        parties
    }

    /// The cohorts off the chain that are stuck too: the ones to show, and the rest.
    fn other_waiters(self, finding: &Finding, on_chain: &[usize]) -> (Vec<&'t Cohort<'a>>, Vec<&'t Cohort<'a>>) {
        let lead = self.cohort(finding.lead);
        let mut others: Vec<_> = self.held_up(finding).filter(|other| !on_chain.contains(&other.index)).collect();
        // A queued writer explains why readers wait, however few goroutines it is.
        let is_writer = |other: &Cohort| lead.wait == Wait::ReadLock && other.wait == Wait::WriteLock;
        others.sort_by_key(|other| Reverse((is_writer(other), other.is_request(), other.size())));
        let unshown = others.split_off(others.len().min(OTHER_WAITERS_SHOWN));
        others.sort_by_key(|other| Reverse(other.size()));
        (others, unshown)
    }

    /// Each cohort of a finding once, without the idle background goroutines of libraries.
    pub(super) fn held_up(self, finding: &Finding) -> impl Iterator<Item = &'t Cohort<'a>> + Clone {
        // The holder of a slow lock is its cause, but is on no chain and is not held up.
        let is_slow_holder =
            |cause| finding.chain.is_empty() && finding.candidates.iter().any(|it| it.awaited == cause);
        let (lead, cause) = (finding.lead, finding.cause.filter(|&it| it != finding.lead && !is_slow_holder(it)));
        let members =
            [lead].into_iter().chain(cause).chain(finding.related.iter().copied()).map(move |it| self.cohort(it));
        members.filter(move |member| member.index == lead || (member.role.rest.is_none() && member.size() > 0))
    }

    fn leads_to(self, waiter: &Cohort, cohort: usize) -> bool {
        self.triage.graph.links_from(waiter.index).take(LINKS_SHOWN).any(|link| link.awaited == cohort)
    }

    /// What tells a waiter from the others whose lines would read the same, since only one frame of each is shown.
    fn distinction(self, cohort: &Cohort, shown: &[&Cohort], lead: usize) -> Option<String> {
        let line = |it: &Cohort| (it.focus().map(Frame::key), it.wait, inside(it));
        let others = shown.iter().copied().chain([self.cohort(lead)]).filter(|other| other.index != cohort.index);
        let twins: Vec<_> = others.filter(|other| line(other) == line(cohort)).collect();
        let is_own = |frame: &&Arc<Frame>| {
            let lacks_it = |twin: &&Cohort| twin.stack.frames.iter().all(|other| other.key() != frame.key());
            twins.iter().any(lacks_it)
        };
        let (inner, outer) = cohort.stack.frames.split_at_checked(cohort.role.focus)?;
        let at = |frame: &Arc<Frame>| format!("{}, line {}", frame.symbol().readable(), frame.line);
        match outer.iter().find(is_own) {
            Some(caller) => Some(format!(", under {}", at(caller))),
            // Only one writer at a time waits for an RWMutex's readers. The others wait at its inner mutex.
            None if cohort.wait == Wait::WriteLock => {
                let is_queued = inner.iter().filter(is_own).any(|frame| frame.symbol().receiver == "Mutex");
                is_queued.then(|| ", behind another writer".to_owned())
            }
            None => Some(format!(", at {}", at(inner.iter().rfind(is_own)?))),
        }
    }

    /// `held` is the link by which the cohort holds another party up.
    fn party(self, finding: &Finding, cohort: &Cohort<'a>, held: Option<&Link<'a>>, names: &mut Names) -> Party {
        let is_growing =
            finding.kind == FaultKind::Leak && cohort.index == finding.lead && !cohort.probed(|it| it.has_dead_case());
        let stuck = if is_growing { cohort.present() } else { held_up_count(cohort) }.max(1);
        let count = held.map_or(stuck, |link| self.blockers(link));
        let id = match (&*cohort.history.members, held.and_then(|link| self.proved_holder(link))) {
            _ if count > 1 || cohort.role.is_main => None,
            (_, Some(id)) => Some(id),
            ([only], None) => Some(only.goroutine.id),
            _ => None,
        };
        // A request that only waits is counted as one, so that the lines add up to the loss.
        let id = id.filter(|_| held.is_some() || !cohort.is_request());
        let by_id = |id| {
            if cohort.is_request() { format!("goroutine {id} ({})", noun(cohort)) } else { format!("goroutine {id}") }
        };
        let is_part = id.is_none() && held.is_none() && count < at_stack(cohort);
        let who = id.map_or_else(|| who(cohort, count, at_stack(cohort)), by_id);
        // The process is searched for only some of the waiters, so others at the holder's stack may reach theirs.
        let is_least = id.is_none()
            && count < at_stack(cohort)
            && held.is_some_and(|link| matches!(link.reason, Reason::Reaches | Reason::Due(..)));
        let who = if is_least { format!("at least {who}") } else { who };
        let role = held.and_then(|link| self.role(finding, link, count, names));
        let (awaited, shared_resource) = self.resource(cohort, names).unwrap_or_default();
        let is_served = held.is_some_and(|link| matches!(link.reason, Reason::Serving));
        let is_proved_part = is_part && cohort.probed(|probe| probe.is_unwakeable());
        let doing = match (resting(cohort), finding.crash) {
            (_, Some(Crash::Other)) if self.tool() == Some(Tool::GoDeadlock) => {
                format!("took the locks in {} order", if cohort.index == finding.lead { "one" } else { "the other" })
            }
            (_, Some(Crash::Other | Crash::MapRace)) if cohort.index == finding.lead => {
                "stopped the program".to_owned()
            }
            (Some(rest), _) if !is_served && !is_proved_part => {
                verb(cohort, count, &format!("waiting ({})", rest_reason(rest)))
            }
            // The others at the stack wait too, but are not seen to stay.
            _ if is_part && !cohort.is_over() && cohort.wait != Wait::Running => {
                let stays = match is_proved_part {
                    true => format!("{} proved stuck", to_be(cohort, count)),
                    false if cohort.probed(|probe| probe.has_dead_case()) => {
                        format!("{} on a channel that nothing can reach", to_be(cohort, count))
                    }
                    false => format!("{} seen to stay", to_be(cohort, count)),
                };
                format!("{stays}, {}{}", self.named_activity(cohort, names), inside(cohort))
            }
            _ if let Some(holder) = held.and_then(|link| self.holder_within(link)).filter(|_| count > 1) => {
                let waits = verb(cohort, 1, &format!("waiting{}", inside(cohort)));
                format!("each {waits} for a lock that {holder}")
            }
            _ => verb(cohort, count, &(self.named_activity(cohort, names) + &inside(cohort))),
        };
        Party {
            who,
            what: role.map_or(doing.clone(), |role| format!("{role}, and {doing}")),
            cohort: Some(cohort.index),
            goroutines: count,
            awaited,
            shared_resource,
        }
    }

    /// `another of them holds`, where the holders of several locks wait for those same locks.
    fn holder_within(self, link: &Link) -> Option<&'static str> {
        let graph = &self.triage.graph;
        graph.lock_awaited_by(link.awaited).filter(|lock| lock.objects > 1 && !self.cohort(link.awaited).is_over())?;
        let is_behind_another = |stay: &&TimeAtStack| {
            let holding = || self.process.live()?.proof.holding(self.lock_address(stay));
            holding().is_some_and(|it| !it.holders.is_empty() && !it.holders.contains(&stay.goroutine.id))
        };
        // Otherwise each goroutine may be asking again for its own lock.
        Some(match link.reason {
            _ if graph.index_for(link.waiter) != graph.index_for(link.awaited) => return None,
            Reason::Ring => "another of them probably holds",
            Reason::Proved(_) if self.cohort(link.awaited).history.members.iter().all(is_behind_another) => {
                "another of them holds"
            }
            reason if reason.is_proved() => "one of them holds",
            _ => return None,
        })
    }

    /// How many of the awaited cohort's goroutines can be holding the waiter up. An exclusive lock has one holder.
    pub fn blockers(self, link: &Link) -> u64 {
        if let Reason::Due(_, count) = link.reason {
            return count.into();
        }
        let awaited = self.cohort(link.awaited);
        // A goroutine that has only just come to the stack cannot be the cause of a lasting wait.
        let is_settled = awaited.history.stayed > 0 && self.cohort(link.waiter).course.growth == Growth::None;
        let size = if is_settled { awaited.history.stayed } else { awaited.size().max(1) };
        self.triage.graph.lock_awaited_by(link.waiter).map_or(size, |lock| size.min(lock.most_holders()))
    }

    /// Whether the waiter's resource is several locks, and the awaited goroutines are too few to hold them all.
    pub fn holds_only_some(self, link: &Link) -> bool {
        self.triage.graph.lock_awaited_by(link.waiter).is_some_and(|lock| self.blockers(link) < lock.objects)
    }

    fn proved_holder(self, link: &Link) -> Option<u64> {
        let lock = self.triage.graph.awaited_by(link.waiter).filter(|_| matches!(link.reason, Reason::Proved(_)))?;
        self.cohort(lock.waiters[0]).live.as_ref()?.holding?.holders.first().copied()
    }

    /// What a party is to the one that waits for it: `probably holds L1`.
    fn role(self, finding: &Finding, link: &Link, count: u64, names: &mut Names) -> Option<String> {
        let (s, has, is) = if count == 1 { ("s", "has", "is") } else { ("", "have", "are") };
        let is_lock = self.triage.graph.lock_awaited_by(link.waiter).is_some();
        let waiter = || match self.cohort(link.waiter) {
            waiter if let [only] = waiter.history.members[..] => format!("goroutine {}", only.goroutine.id),
            waiter => place(waiter).into_owned(),
        };
        // Where the lock was taken matters when that is not the function in which the holder now waits.
        let holder = self.cohort(link.awaited);
        let is_elsewhere = |frame: &Frame| {
            let is_awaited_call = super::library_call(holder).is_some_and(|call| call == frame.symbol().readable());
            !is_awaited_call && holder.focus().is_some_and(|focus| focus.function_key != frame.function_key)
        };
        let since = match link.reason {
            Reason::Holds(Held { frame, .. }) | Reason::Further(frame) if is_elsewhere(frame) => {
                format!(" in {}", frame.symbol().readable())
            }
            // This frame runs under the lock, but one of its callers may have taken it.
            Reason::Reentry(frame) if is_elsewhere(frame) => {
                format!(", as {} has not returned", frame.symbol().readable())
            }
            _ => String::new(),
        };
        Some(match link.reason {
            _ if finding.crash == Some(Crash::MapRace) => return None,
            Reason::Proved(_) | Reason::Holds(..) => {
                format!("hold{s} {}{since}", self.one_of(link.waiter, names)?)
            }
            _ if is_lock => format!("probably hold{s} {}{since}", self.one_of(link.waiter, names)?),
            Reason::OtherSide(_) => "should be on the other side".to_owned(),
            Reason::Due(Release::Done, _) => format!("{has} yet to call Done"),
            Reason::Due(Release::Close, _) => format!("{has} yet to close the channel of {}", waiter()),
            Reason::Due(Release::Send, _) => format!("{has} yet to send to {}", waiter()),
            Reason::Due(Release::Receive, _) => format!("{has} yet to free a slot for {}", waiter()),
            Reason::Child if count < at_stack(holder) => format!("{is} seen to stay unfinished"),
            Reason::Child => format!("{has} not finished"),
            Reason::Upload => format!("{has} not sent the whole request"),
            Reason::Borrower => format!("{has} not given back what the waiters need"),
            Reason::Further(frame) => {
                format!("probably {has} what the waiters in {} need", frame.symbol().readable())
            }
            Reason::Reaches => format!("{has} a reference to what {} waits on", waiter()),
            Reason::Serving => format!("{is} still being served"),
            _ => format!("may be holding up {}", waiter()),
        })
    }

    /// `L1`, or `one of L1 to L7`: a goroutine has only one object's lock.
    pub fn one_of(self, waiter: usize, names: &mut Names) -> Option<String> {
        let name = names.of(&self.triage.graph, waiter)?;
        Some(if self.triage.graph.awaited_by(waiter)?.objects > 1 { format!("one of {name}") } else { name })
    }

    /// Like `activity`, with the report's name for the lock, the channel or the peer.
    fn named_activity(self, cohort: &Cohort, names: &mut Names) -> String {
        let Some(awaited) = self.name(cohort, names) else { return activity(cohort) };
        let is_several = match self.own_objects(cohort) {
            Some(own) => own.len() > 1,
            None => self.triage.graph.awaited_by(cohort.index).is_some_and(|resource| resource.objects > 1),
        };
        let name = format!("{}{}", if is_several && cohort.wait.is_lock() { "one of " } else { "" }, list(&awaited));
        // Under `--unredacted` a name already ends with its address in brackets.
        let name = match (cohort.mutex.filter(|_| cohort.wait != Wait::Once), name.strip_suffix(')')) {
            (Some(mutex), Some(unclosed)) => format!("{unclosed}, {})", mutex.name),
            (Some(mutex), None) => format!("{name} ({})", mutex.name),
            (None, _) => name,
        };
        match cohort.wait {
            Wait::ReadLock => format!("waiting to read-lock {name}"),
            Wait::WriteLock => format!("waiting to write-lock {name}"),
            Wait::Once => format!("waiting for the sync.Once {name}"),
            wait if wait.is_lock() => {
                format!("waiting {} {name}", if is_several { "to lock" } else { "for lock" })
            }
            _ if cohort.waits_outside() && !cohort.role.is_calling() => {
                let verb = match cohort.wait {
                    Wait::Read => "to read from",
                    Wait::Write => "to write to",
                    _ => "for",
                };
                format!("waiting {verb} {name}")
            }
            Wait::Syscall => format!("{} ({name})", activity(cohort)),
            _ if cohort.waits_outside() => format!("{} from {name}", activity(cohort)),
            _ if cohort.is_sending || cohort.probed(|it| it.values().all(|case| case.direction == Direction::Send)) => {
                format!("waiting to send on channel {name}")
            }
            _ => format!("waiting to receive from channel {name}"),
        }
    }

    /// A party's `awaited` and `shared_resource`.
    fn resource(self, cohort: &Cohort, names: &mut Names) -> Option<(Vec<String>, Option<usize>)> {
        let (index, kind) =
            (self.triage.graph.index_for(cohort.index), self.triage.graph.awaited_by(cohort.index)?.kind);
        // Holders that are fewer than the locks are not known to hold the very lock that this cohort needs.
        if self.triage.graph.link_from(cohort.index).is_some_and(|link| self.holds_only_some(&link)) {
            return Some((vec![self.one_of(cohort.index, names)?], index));
        }
        if let Some(name) = self.name(cohort, names) {
            return Some((name, index));
        }
        let words = match kind {
            ResourceKind::Lock => "a lock",
            ResourceKind::Channel => "a channel",
            ResourceKind::WaitGroup => "a WaitGroup",
            ResourceKind::Cond => "a sync.Cond",
            _ if let Some(rule) = cohort.role.rule.filter(|_| cohort.role.is_calling()) => &rule.reason,
            ResourceKind::Library => "other goroutines",
            ResourceKind::Outside => "the outside",
        };
        // The calls into one type of a library count as one resource, though each may have its own channel.
        Some((vec![words.to_owned()], index.filter(|_| kind != ResourceKind::Channel)))
    }

    /// The last line of a hang whose chain leads back into itself, on evidence too weak to call it a deadlock.
    fn suggested_cycle(self, finding: &Finding) -> Option<Party> {
        let is_cycle =
            self.ends_in_cycle(finding) && finding.chain.last().is_some_and(|last| last.waiter != last.awaited);
        let what = match finding.chain.iter().all(|link| self.cohort(link.waiter).probed(Probe::is_unwakeable)) {
            true => "only these goroutines could end each other's waits, and none of them can run",
            false => "these waits may form a cycle, which would be a deadlock",
        };
        let what = what.to_owned();
        let party = Party { who: "Why".to_owned(), what, ..Party::default() };
        (is_cycle && finding.kind == FaultKind::Hang).then_some(party)
    }

    /// The last line: what is known of the resource at the end of the chain.
    fn root(self, finding: &Finding, names: &mut Names) -> Option<Party> {
        let root = self.cohort(finding.root());
        let resource = self.triage.graph.awaited_by(root.index).filter(|resource| resource.fate != Fate::Blocked)?;
        let name = self.name(root, names).map(|names| list(&names));
        let what = match resource.kind {
            ResourceKind::Outside if name.is_some() => self.outside(root, names.shows_private)?,
            ResourceKind::Outside => format!("the oldest wait is for {}", self.outside(root, names.shows_private)?),
            ResourceKind::Lock if resource.objects > 1 => {
                let who = format!("each of {}", names.of(&self.triage.graph, root.index)?);
                let what = self.missing_holder(finding, resource);
                return Some(Party { who, what, ..Party::default() });
            }
            ResourceKind::Lock => self.missing_holder(finding, resource),
            _ => {
                let channel = name.as_ref().and_then(|_| self.channel(root));
                let fate = self.abandonment(root, resource).or_else(|| self.other_side(root));
                let fate = fate.or_else(|| stalled_caller(root));
                Some([channel, fate].into_iter().flatten().collect::<Vec<_>>().join("; "))
                    .filter(|what| !what.is_empty())?
            }
        };
        let who = name.unwrap_or_else(|| "Why".to_owned());
        Some(Party { who, what, ..Party::default() })
    }
}

/// What else has stopped because a cohort's call does not return, as a clause.
fn stalled_caller(cohort: &Cohort) -> Option<String> {
    let name = |frame: &Frame| frame.symbol().readable().into_owned();
    match cohort.task.filter(|_| !cohort.is_over())? {
        Task::Callback | Task::Round if let Some(caller) = cohort.calling_library().map(name) => Some(format!(
            "{caller} called {}, which has called back into the same library. If the library needs that goroutine \
            to end the wait, the goroutine waits for itself",
            place(cohort)
        )),
        Task::Round => {
            let looping = name(cohort.named_entry().filter(|&entry| Some(entry) != cohort.site())?);
            Some(format!("{looping} takes no more work until {} returns", name(cohort.site()?)))
        }
        _ => None,
    }
}

/// `waits for a mutex` for `waiting for a mutex`, and `is sleeping` for `sleeping`.
fn verb(cohort: &Cohort, count: u64, activity: &str) -> String {
    match activity.strip_prefix("waiting") {
        Some(rest) if cohort.is_over() => format!("waited{rest}"),
        Some(rest) => format!("wait{}{rest}", if count == 1 { "s" } else { "" }),
        None => format!("{} {activity}", to_be(cohort, count)),
    }
}

fn more(others: &[&Cohort]) -> Party {
    let goroutines = others.iter().map(|other| held_up_count(other)).sum();
    Party {
        who: counted(goroutines, "more goroutine"),
        what: format!("{} held up at {}", to_be(others[0], goroutines), counted(others.len(), "other stack")),
        goroutines,
        ..Party::default()
    }
}
