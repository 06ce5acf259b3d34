//! The view of a process's findings and undecided stacks.

use std::collections::BTreeSet;

use super::listing;
use super::privacy::{InputNames, last_words};
use super::types::{Bucket, BucketId, Finding, Link, Source, SourceListing, Step, Undecided};
use super::wording::{LINKS_SHOWN, Names, Party, Wording};
use crate::model::Ending;
use crate::triage::{self, Crash};
use crate::words;

/// A suggested command line names up to this many dumps. With more, it names their folder.
const DUMPS_NAMED: usize = 4;

pub struct Findings<'v, 'a> {
    wording: Wording<'v, 'a>,
    buckets: &'v [Bucket],
    inputs: &'v InputNames,
    names: Names,
}

impl<'v, 'a> Findings<'v, 'a> {
    pub fn new(wording: Wording<'v, 'a>, buckets: &'v [Bucket], inputs: &'v InputNames) -> Self {
        Findings { wording, buckets, inputs, names: Names::new(!wording.redactor.is_on) }
    }

    pub fn finding(&mut self, found: &triage::Finding) -> Finding {
        let (wording, redactor) = (self.wording, self.wording.redactor);
        let evidence = wording.evidence(found).into_iter().map(|evidence| redactor.text(&evidence));
        let named = [Some(found.lead), found.cause].map(|cohort| cohort.map(|cohort| self.id(cohort).index));
        let candidates = found.candidates.iter().take(triage::CANDIDATES);
        let parties = wording.parties(found, &mut self.names);
        Finding {
            kind: found.kind,
            title: Wording::title(found),
            confidence: found.confidence,
            bucket: self.id(found.lead),
            lock: self.lock_name(found.lead),
            loss: redactor.text(&wording.loss(found)),
            steps: parties.iter().map(|party| self.step(party, &parties)).collect(),
            cause: found.cause.map(|cause| self.id(cause)),
            related: self.ids(&found.related, named.into_iter().flatten()),
            summary: redactor.text(&wording.summary(found)),
            evidence: self.last_words(found).into_iter().chain(evidence).collect(),
            check: redactor.text(&wording.check(found)),
            chain: found.chain.iter().take(LINKS_SHOWN).map(|link| self.link(found, link, false)).collect(),
            candidates: candidates.map(|link| self.link(found, link, true)).collect(),
            modules: self.modules(found),
            source: self.source(listing::of_finding(wording.code, wording.triage, found, |cohort| self.id(cohort))),
        }
    }

    pub fn undecided(&self, undecided: &triage::Undecided) -> Undecided {
        let (cohort, bucket) = (&self.wording.triage.cohorts[undecided.cohort], self.id(undecided.cohort));
        Undecided {
            bucket,
            related: self.ids(&undecided.related, [bucket.index].into_iter()),
            summary: self.wording.redactor.text(&self.wording.observation(undecided)),
            normal_if: self.wording.redactor.text(&self.wording.healthy_reading(undecided)),
            to_settle: self.wording.settling_step(undecided, &self.arguments()),
            source: self.source(listing::of_wait(self.wording.code, cohort, bucket).into_iter().collect()),
        }
    }

    fn source(&self, listings: Vec<SourceListing>) -> Source {
        Source::new(listings, self.wording.redactor.is_on)
    }

    fn id(&self, cohort: usize) -> BucketId {
        self.buckets[self.wording.triage.cohorts[cohort].bucket].id
    }

    /// The bucket of each cohort once, but for the buckets in `named`.
    fn ids(&self, cohorts: &[usize], named: impl Iterator<Item = usize>) -> Vec<BucketId> {
        let mut seen: BTreeSet<usize> = named.collect();
        cohorts.iter().map(|&cohort| self.id(cohort)).filter(|id| seen.insert(id.index)).collect()
    }

    /// The arguments that name these dumps in a suggested command line: `.` unless the names need no quoting.
    fn arguments(&self) -> String {
        let mut names: Vec<_> =
            self.wording.process.run.snapshots.iter().map(|it| self.inputs.name(&it.source)).collect();
        names.dedup();
        let is_plain = |name: &String| {
            name.starts_with(char::is_alphanumeric)
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let is_short = names.len() <= DUMPS_NAMED && !self.wording.process.is_live();
        if is_short && names.iter().all(is_plain) { names.join(" ") } else { ".".to_owned() }
    }

    fn step(&self, party: &Party, all: &[Party]) -> Step {
        let link = party.cohort.and_then(|cohort| self.wording.triage.graph.link_from(cohort));
        let awaited: Vec<_> = party.awaited.iter().map(|name| self.wording.redactor.text(name)).collect();
        Step {
            who: self.wording.redactor.text(&party.who),
            what: self.wording.redactor.text(&party.what),
            bucket: party.cohort.map(|cohort| self.id(cohort)),
            goroutines: party.goroutines,
            resource: (!awaited.is_empty()).then(|| words::list(&awaited)),
            behind: all.iter().position(|other| link.is_some_and(|link| other.cohort == Some(link.awaited))),
            is_proved: link.is_some_and(|link| link.reason.is_proved()),
            is_guess: link.is_some_and(|link| !link.reason.is_firm()),
            awaited,
            shared_resource: party.shared_resource,
        }
    }

    fn link(&mut self, found: &triage::Finding, link: &triage::Link, is_candidate: bool) -> Link {
        let lock = self.lock_name(link.waiter);
        // The caption counts the whole stack, where healthy goroutines may wait too.
        let among = match self.wording.blockers(link) {
            blockers if blockers >= self.wording.triage.cohorts[link.awaited].present() => "",
            1 => ", one of",
            _ => ", among",
        };
        // The caption names all the locks of the resource, whichever of them this waiter needs.
        let held = lock.as_ref().and_then(|_| match self.wording.holds_only_some(link) {
            true => self.wording.one_of(link.waiter, &mut self.names),
            false => self.names.of(&self.wording.triage.graph, link.waiter),
        });
        let role = match (held, link.reason) {
            (Some(lock), _) if is_candidate => format!("Possible holder of {lock}{among}"),
            (Some(lock), reason) if reason.is_proved() => format!("Holder of {lock}{among}"),
            (Some(lock), _) => format!("Probable holder of {lock}{among}"),
            _ if found.crash == Some(Crash::MapRace) => "Other party".to_owned(),
            _ if is_candidate => format!("Possibly waited for{among}"),
            (_, reason) if reason.is_proved() => format!("Waited for{among}"),
            _ => format!("Probably waited for{among}"),
        };
        let reason = self.wording.redactor.text(&self.wording.reason(link));
        Link { waiter: self.id(link.waiter), awaited: self.id(link.awaited), lock, role, reason }
    }

    fn lock_name(&mut self, waiter: usize) -> Option<String> {
        self.wording.triage.graph.lock_awaited_by(waiter)?;
        Some(words::list(&self.wording.awaited_names(&self.wording.triage.cohorts[waiter], &mut self.names)?))
    }

    fn last_words(&self, found: &triage::Finding) -> Option<String> {
        let snapshot = self.wording.process.run.snapshots.last().filter(|_| found.crash.is_some())?;
        let Some(Ending::Crash(message)) = &snapshot.ending else { return None };
        (!message.ends_with(':')).then(|| last_words::evidence(message, snapshot, self.inputs, self.wording.redactor))
    }

    fn modules(&self, found: &triage::Finding) -> Vec<String> {
        let cohorts = found.chain.iter().map(|link| link.awaited).chain([found.lead]);
        let frames = cohorts.flat_map(|cohort| self.buckets[self.id(cohort).index].frames.iter());
        frames.filter_map(|frame| frame.module()).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
