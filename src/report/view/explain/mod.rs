//! Answers `--explain`: finds the stacks that were asked about, and gathers what is known of each.

mod no_match;
mod trails;

use std::cmp::Reverse;

use foldhash::HashSet;
use indexmap::IndexSet;

pub use no_match::NoMatch;

use super::frames::Frames;
use super::privacy::Redactor;
use super::types::{
    Bucket, ExplainedStack, Explanation, GoneStack, Process, Report, SignalOutcome, SignalResult, Source,
};
use super::wording::{Wording, grounds};
use super::{Analysis, listing, process};
use crate::model::Stack;
use crate::report::outline::ShownTier;
use crate::triage::{Check, Level, Pattern};
use crate::words::counted;

/// These bound the work, since a function such as `ServeHTTP` is in thousands of stacks.
const STACKS_EXPLAINED: usize = 50;
const GOROUTINES_FOLLOWED: usize = 1000;

impl Report {
    /// `analyses` are those that the report was made from, and `baseline` is empty if none was given.
    pub fn explain(&mut self, asked: &[Pattern], analyses: &[Analysis], baseline: &[Analysis]) -> Result<(), NoMatch> {
        let explainer = Explainer { report: self, analyses, baseline };
        self.explanations = asked.iter().map(|what| explainer.explain(what)).collect::<Result<_, _>>()?;
        Ok(())
    }
}

struct Explainer<'e> {
    report: &'e Report,
    analyses: &'e [Analysis<'e>],
    baseline: &'e [Analysis<'e>],
}

/// A bucket of a process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct BucketRef {
    process: usize,
    bucket: usize,
}

impl Explainer<'_> {
    fn explain(&self, what: &Pattern) -> Result<Explanation, NoMatch> {
        let text = what.text();
        match text.strip_prefix("goroutine ").unwrap_or(text).parse() {
            Ok(id) => self.goroutine(id),
            Err(_) => self.function(what),
        }
    }

    fn goroutine(&self, id: u64) -> Result<Explanation, NoMatch> {
        let mut places = IndexSet::new();
        for (process, (analysis, view)) in self.analyses.iter().zip(&self.report.processes).enumerate() {
            let stops = trails::stops(analysis.process, &view.buckets, id);
            places
                .extend(stops.iter().rev().filter_map(|stop| Some(BucketRef { process, bucket: stop.bucket?.index })));
        }
        if places.is_empty() {
            return Err(NoMatch::of_goroutine(id, self.analyses));
        }
        Ok(self.of_places(format!("goroutine {id}"), &Vec::from_iter(places), Some(id)))
    }

    fn function(&self, what: &Pattern) -> Result<Explanation, NoMatch> {
        let every_stack = || stacks(self.analyses).chain(stacks(self.baseline)).map(|(_, stack)| stack);
        // A whole name means that function, and not also its closures and all that it started.
        let is_whole_name = every_stack().any(|stack| what.names(stack));
        let is_asked = |stack: &Stack| if is_whole_name { what.names(stack) } else { what.matches(stack) };
        let mut places: Vec<_> =
            stacks(self.analyses).filter(|(_, stack)| is_asked(stack)).map(|(place, _)| place).collect();
        places.sort_by_key(|place| {
            let bucket = &self.report.processes[place.process].buckets[place.bucket];
            (bucket.shown_tier(), Reverse(bucket.counts.last()))
        });
        let gone = self.only_in_baseline(is_asked);
        if places.is_empty() && gone.is_empty() {
            return Err(NoMatch::of_function(what.text(), every_stack()));
        }
        let mut explanation = self.of_places(self.redactor().text(what.text()), &places, None);
        explanation.unlisted += gone.len().saturating_sub(STACKS_EXPLAINED);
        explanation.gone = gone.into_iter().take(STACKS_EXPLAINED).map(|place| self.gone(place)).collect();
        Ok(explanation)
    }

    /// Largest first. Lines may have moved, so stacks are compared by their functions.
    fn only_in_baseline(&self, is_asked: impl Fn(&Stack) -> bool) -> Vec<BucketRef> {
        let mut seen: HashSet<u64> = stacks(self.analyses).map(|(_, stack)| stack.inner_shape()).collect();
        let mut healthy: Vec<_> = stacks(self.baseline).filter(|(_, stack)| is_asked(stack)).collect();
        healthy.sort_by_key(|(place, _)| {
            Reverse(self.baseline[place.process].process.buckets[place.bucket].counts.peak())
        });
        healthy.into_iter().filter(|(_, stack)| seen.insert(stack.inner_shape())).map(|(place, _)| place).collect()
    }

    fn gone(&self, place: BucketRef) -> GoneStack {
        let frames = Frames::new(self.redactor(), None);
        let Bucket { counts, frames, creator, .. } =
            process::bucket(&self.baseline[place.process], place.bucket, None, &frames, self.redactor());
        let count = counted(counts.peak(), "goroutine");
        let summary = match self.analyses.iter().all(|analysis| analysis.process.is_whole()) {
            true => format!("It has gone: the baseline has {count} here, and these dumps have none"),
            false => format!("It may have gone: the baseline has {count} here, but these dumps are not whole"),
        };
        GoneStack { summary, frames: frames.clone(), creator }
    }

    fn of_places(&self, what: String, places: &[BucketRef], id: Option<u64>) -> Explanation {
        Explanation {
            what,
            stacks: places.iter().take(STACKS_EXPLAINED).map(|&place| self.stack(place, id)).collect(),
            gone: Vec::new(),
            unlisted: places.len().saturating_sub(STACKS_EXPLAINED),
        }
    }

    fn stack(&self, place: BucketRef, id: Option<u64>) -> ExplainedStack {
        let (analysis, view) = (&self.analyses[place.process], &self.report.processes[place.process]);
        let Analysis { process, code, triage } = analysis;
        let (bucket, redactor) = (&view.buckets[place.bucket], self.redactor());
        let mut cohorts = triage.cohorts_at(place.bucket).iter();
        let own_cohort = cohorts.find(|cohort| cohort.stays.iter().any(|stay| Some(stay.goroutine.id) == id));
        let cohort = own_cohort.unwrap_or(&triage.cohorts[triage.placements[place.bucket].cohort]);
        let mut ids = id.map_or_else(|| trails::visitors(analysis, place.bucket), |id| vec![id]);
        let unfollowed = ids.split_off(ids.len().min(GOROUTINES_FOLLOWED)).len();
        let judge = |check: Check| {
            let assessment = triage.assessments[cohort.index][check as usize];
            let reason = grounds::reason(assessment);
            let outcome = match assessment.level {
                _ if reason.is_none() => SignalOutcome::DoesNotApply,
                Level::Quiet => SignalOutcome::DidNotFire,
                Level::Doubt => SignalOutcome::CannotTell,
                Level::Possible | Level::Likely | Level::Certain => SignalOutcome::Fired,
            };
            SignalResult { looks_for: grounds::fault_name(check), outcome, reason }
        };
        let wording = Wording { process, code, triage };
        let redacted = |sentences: Vec<String>| sentences.iter().map(|sentence| redactor.text(sentence)).collect();
        let listings = Vec::from_iter(listing::of_wait(code, cohort, bucket.id));
        ExplainedStack {
            process: place.process,
            bucket: bucket.id,
            standing: standing(view, bucket),
            trails: trails::trails(process, &view.buckets, &ids),
            unfollowed,
            signals: Check::ALL.map(judge).into(),
            facts: redacted(wording.facts(cohort)),
            live: redacted(wording.live_facts(cohort, !redactor.is_on)),
            source: Source::new(listings, redactor.is_on),
        }
    }

    fn redactor(&self) -> Redactor {
        Redactor { is_on: self.report.redacted }
    }
}

fn stacks<'e>(analyses: &'e [Analysis]) -> impl Iterator<Item = (BucketRef, &'e Stack)> {
    analyses.iter().enumerate().flat_map(|(process, analysis)| {
        let buckets = analysis.process.buckets.iter().enumerate();
        buckets.map(move |(bucket, members)| (BucketRef { process, bucket }, &*members.stack))
    })
}

fn standing(process: &Process, bucket: &Bucket) -> String {
    let reason = bucket.reason.as_deref().unwrap_or_default();
    match bucket.shown_tier() {
        ShownTier::Finding => part_in_finding(process, bucket).unwrap_or_else(|| "Part of a finding".to_owned()),
        ShownTier::Undecided => "Undecided: it looks stuck or growing, but may be healthy".to_owned(),
        ShownTier::Parked => "Parked: it stays put, for no reason that gdiff knows, and is not suspect".to_owned(),
        ShownTier::Busy => "Busy: its goroutines come and go".to_owned(),
        ShownTier::Idle => format!("Idle as expected: {reason}"),
        ShownTier::Hidden => format!("Hidden, whatever the signals say: {reason}"),
    }
}

fn part_in_finding(process: &Process, bucket: &Bucket) -> Option<String> {
    process.findings.iter().find_map(|finding| {
        let part = match () {
            () if finding.bucket == bucket.id => "A finding",
            () if finding.cause == Some(bucket.id) => "The probable cause of a finding",
            () if finding.related.contains(&bucket.id) => "Part of a finding",
            () => return None,
        };
        Some(format!("{part} ({}, {}): {}", finding.title, finding.confidence.name(), finding.summary))
    })
}
