//! The view of a process's findings and undecided stacks.

use std::collections::{BTreeMap, BTreeSet};

use super::redact::Redactor;
use super::sources::Sources;
use super::types::{Bucket, BucketId, Finding, Link, Listing, Source, Undecided};
use super::wording::Wording;
use super::{last_words, listing};
use crate::model::Ending;
use crate::triage::{self, LockId, Tie};

/// No reader follows a longer chain, and it bounds the size of one finding.
const LINKS_SHOWN: usize = 8;

pub struct Findings<'v, 'a> {
    wording: Wording<'v, 'a>,
    buckets: &'v [Bucket],
    sources: &'v Sources,
    redactor: Redactor,
    /// Numbers the locks in the order in which the findings mention them.
    lock_numbers: BTreeMap<usize, usize>,
}

impl<'v, 'a> Findings<'v, 'a> {
    pub fn new(wording: Wording<'v, 'a>, buckets: &'v [Bucket], sources: &'v Sources, redactor: Redactor) -> Self {
        Findings { wording, buckets, sources, redactor, lock_numbers: BTreeMap::new() }
    }

    pub fn finding(&mut self, found: &triage::Finding) -> Finding {
        let (wording, redactor) = (self.wording, self.redactor);
        let evidence = wording.evidence(found).into_iter().map(|evidence| redactor.text(&evidence));
        let named = [Some(found.lead), found.cause].map(|cohort| cohort.map(|cohort| self.id(cohort).index));
        Finding {
            kind: found.kind,
            title: Wording::title(found),
            confidence: found.confidence,
            bucket: self.id(found.lead),
            lock: found.lock.map(|lock| self.lock_name(lock)),
            cause: found.cause.map(|cause| self.id(cause)),
            related: self.ids(&found.related, named.into_iter().flatten()),
            summary: redactor.text(&wording.summary(found)),
            evidence: self.last_words(found).into_iter().chain(evidence).collect(),
            check: redactor.text(&wording.check(found)),
            chain: found.chain.iter().take(LINKS_SHOWN).map(|link| self.link(link, "Probable")).collect(),
            candidates: found.candidates.iter().map(|link| self.link(link, "Possible")).collect(),
            modules: self.modules(found),
            source: self.source(listing::of_finding(wording.code, wording.triage, found, |cohort| self.id(cohort))),
        }
    }

    pub fn undecided(&self, undecided: &triage::Undecided) -> Undecided {
        let (cohort, bucket) = (&self.wording.triage.cohorts[undecided.cohort], self.id(undecided.cohort));
        Undecided {
            bucket,
            related: self.ids(&undecided.related, [bucket.index].into_iter()),
            summary: self.redactor.text(&self.wording.observation(undecided)),
            normal_if: self.redactor.text(&self.wording.healthy_reading(undecided)),
            to_settle: self.wording.settling_step(undecided),
            source: self.source(listing::of_wait(self.wording.code, cohort, bucket).into_iter().collect()),
        }
    }

    fn source(&self, listings: Vec<Listing>) -> Source {
        Source::new(listings, self.redactor.is_on)
    }

    fn id(&self, cohort: usize) -> BucketId {
        self.buckets[self.wording.triage.cohorts[cohort].bucket].id
    }

    /// The bucket of each cohort once, without those that are named already.
    fn ids(&self, cohorts: &[usize], named: impl Iterator<Item = usize>) -> Vec<BucketId> {
        let mut seen: BTreeSet<usize> = named.collect();
        cohorts.iter().map(|&cohort| self.id(cohort)).filter(|id| seen.insert(id.index)).collect()
    }

    fn link(&mut self, link: &triage::Link, likelihood: &str) -> Link {
        let lock = link.lock.map(|lock| self.lock_name(lock));
        let role = match (&lock, link.tie) {
            (Some(lock), _) => format!("{likelihood} holder of {lock}"),
            (None, Tie::OtherParty { .. }) => "Other party".to_owned(),
            (None, _) => "Waits for".to_owned(),
        };
        let reason = self.redactor.text(&Wording::tie(link.tie));
        Link { waiter: self.id(link.waiter), awaited: self.id(link.awaited), lock, role, reason }
    }

    fn lock_name(&mut self, LockId { number, address }: LockId) -> String {
        let next = self.lock_numbers.len() + 1;
        let number = *self.lock_numbers.entry(number).or_insert(next);
        if self.redactor.is_on || address == 0 { format!("L{number}") } else { format!("L{number} ({address:#x})") }
    }

    fn last_words(&self, found: &triage::Finding) -> Option<String> {
        let snapshot = self.wording.process.run.snapshots.last().filter(|_| found.crash.is_some())?;
        let Some(Ending::Crash(message)) = &snapshot.ending else { return None };
        (!message.ends_with(':')).then(|| last_words::evidence(message, snapshot, self.sources, self.redactor))
    }

    fn modules(&self, found: &triage::Finding) -> Vec<String> {
        let cohorts = found.chain.iter().map(|link| link.awaited).chain([found.lead]);
        let frames = cohorts.flat_map(|cohort| self.buckets[self.id(cohort).index].frames.iter());
        frames.filter_map(|frame| frame.module()).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
