//! Answers `--explain`: finds the stacks that were asked about, and gathers what is known of each.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::HashSet;
use indexmap::IndexSet;

use super::frames::Frames;
use super::privacy::Redactor;
use super::types::{
    Bucket, ExplainedStack, Explanation, GoneStack, GoroutineTrail, Process, Report, SignalOutcome, SignalResult,
    Source, TrailStop,
};
use super::wording::{Wording, grounds};
use super::{Analysis, listing, process};
use crate::model::Stack;
use crate::report::outline::ShownTier;
use crate::series::{self, Departure};
use crate::triage::{Check, Level, Pattern};
use crate::words::{counted, printable};

/// These bound the work, since a function such as `ServeHTTP` is in thousands of stacks.
const STACKS_EXPLAINED: usize = 50;
const GOROUTINES_FOLLOWED: usize = 1000;
const NAMES_SUGGESTED: usize = 3;
/// The share of their characters that two names must have in common to be near.
const LIKENESS: f32 = 0.6;

#[derive(Debug, thiserror::Error)]
pub enum NoMatch {
    #[error("--explain {what} matches no function in these dumps. {advice}")]
    Function { what: String, advice: String },
    #[error("--explain {0}: these dumps have no goroutine with that id")]
    Goroutine(u64),
    #[error("--explain {0}: these dumps have no goroutine ids. Name a function, or take debug=2 dumps")]
    NoIds(u64),
}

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
            let stops = stops(analysis.process, &view.buckets, id);
            places
                .extend(stops.iter().rev().filter_map(|stop| Some(BucketRef { process, bucket: stop.bucket?.index })));
        }
        if places.is_empty() {
            let has_ids = self.analyses.iter().any(|analysis| !analysis.process.stays.dumps.is_empty());
            return Err(if has_ids { NoMatch::Goroutine(id) } else { NoMatch::NoIds(id) });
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
            return Err(no_such_function(what.text(), every_stack()));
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
        let speaker = &triage.cohorts[triage.placements[place.bucket].cohort];
        let mut cohorts = std::iter::once(speaker).chain(triage.cohorts_at(place.bucket));
        let own_cohort = cohorts.find(|cohort| cohort.stays.iter().any(|stay| Some(stay.goroutine.id) == id));
        let cohort = own_cohort.unwrap_or(speaker);
        let mut ids = id.map_or_else(|| visitors(analysis, place.bucket), |id| vec![id]);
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
        let wording = Wording { process, code, triage, redactor };
        let redacted = |sentences: Vec<String>| sentences.iter().map(|sentence| redactor.text(sentence)).collect();
        let listings = Vec::from_iter(listing::of_wait(code, cohort, bucket.id));
        ExplainedStack {
            process: place.process,
            bucket: bucket.id,
            standing: standing(view, bucket),
            trails: trails(process, &view.buckets, &ids),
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
            () if finding.cause == Some(bucket.id) => "The suspected cause of a finding",
            () if finding.related.contains(&bucket.id) => "Part of a finding",
            () => return None,
        };
        Some(format!("{part} ({}, {}): {}", finding.title, finding.confidence.name(), finding.summary))
    })
}

/// Each goroutine that has been at the bucket, once. The ones still there come first, oldest first.
fn visitors(Analysis { process, triage, .. }: &Analysis, bucket: usize) -> Vec<u64> {
    let mut stays: Vec<_> = triage.cohorts_at(bucket).iter().flat_map(|cohort| &cohort.stays).collect();
    stays.sort_by_key(|stay| {
        (stay.end != Departure::NotYet, Reverse(process.goroutine(stay).1.minutes), stay.came, stay.goroutine.id)
    });
    stays.into_iter().map(|stay| stay.goroutine.id).collect::<IndexSet<_>>().into_iter().collect()
}

/// Where each goroutine was in each dump. Goroutines that went the same way share a trail.
fn trails(process: &series::Process, buckets: &[Bucket], ids: &[u64]) -> Vec<GoroutineTrail> {
    let outline = |stop: &TrailStop| (stop.last, stop.bucket, stop.minutes);
    let mut trails: Vec<GoroutineTrail> = Vec::new();
    for &id in ids {
        let stops = stops(process, buckets, id);
        match trails.iter_mut().find(|trail| trail.stops.iter().map(outline).eq(stops.iter().map(outline))) {
            Some(trail) => trail.goroutines.push(id),
            None => trails.push(GoroutineTrail { goroutines: vec![id], stops }),
        }
    }
    trails
}

fn stops(process: &series::Process, buckets: &[Bucket], id: u64) -> Vec<TrailStop> {
    let mut stops: Vec<TrailStop> = Vec::new();
    for &dump in &process.stays.dumps {
        let snapshot = &process.run.snapshots[dump];
        let reference = snapshot.find(id);
        let bucket = reference.map(|reference| buckets[process.bucket_of(dump, reference.group as usize)].id);
        let minutes = reference.map_or(0, |reference| snapshot.at(reference).1.minutes);
        match stops.last_mut().filter(|stop| stop.bucket == bucket) {
            Some(stop) => (stop.last, stop.minutes) = (dump, minutes),
            None => stops.push(TrailStop { first: dump, last: dump, bucket, minutes }),
        }
    }
    stops
}

fn no_such_function<'a>(what: &str, stacks: impl Iterator<Item = &'a Stack>) -> NoMatch {
    let frames = stacks.flat_map(|stack| stack.frames.iter().chain(&stack.creator));
    let names: BTreeSet<String> = frames.map(|frame| printable(&frame.symbol().readable())).collect();
    let typed = what.rsplit('/').next().unwrap_or(what).to_lowercase();
    // The user may have left out the package and the type.
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let ratio = |text: &str| similar::TextDiff::from_chars(typed.as_str(), text).ratio();
        ratio(&name).max(ratio(name.rsplit('.').next().unwrap_or_default()))
    };
    let mut near: Vec<_> = names.iter().map(|name| (likeness(name), name.as_str())).collect();
    near.retain(|&(likeness, _)| likeness >= LIKENESS);
    near.sort_by(|one, other| other.0.total_cmp(&one.0));
    let near: Vec<_> = near.into_iter().take(NAMES_SUGGESTED).map(|(_, name)| name).collect();
    let advice = match near.is_empty() {
        true => "--all lists every stack".to_owned(),
        false => format!("The nearest names are:\n  {}", near.join("\n  ")),
    };
    NoMatch::Function { what: printable(what), advice }
}
