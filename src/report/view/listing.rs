//! The lines of source that go with a finding or an undecided stack.

use super::types::{BucketId, SourceListing};
use crate::model::Frame;
use crate::model::code::{Code, Excerpt, Held};
use crate::triage::{Cohort, Fate, Finding, Reason, Triage};
use crate::words::printable;

/// The line at which a cohort waits: in the program's own code, where that fits the source.
pub fn of_wait(code: &Code, cohort: &Cohort, bucket: BucketId) -> Option<SourceListing> {
    let frames = cohort.site().into_iter().chain(cohort.focus());
    let (frame, line) = frames.filter_map(|frame| Some((frame, code.at(frame)?))).next()?;
    Some(listing(bucket, "Waits at", frame, frame.line, &line.excerpt))
}

/// Each wait of the chain, where each holder took its lock, and where a lock is left behind.
pub fn of_finding(
    code: &Code,
    triage: &Triage,
    finding: &Finding,
    id: impl Fn(usize) -> BucketId,
) -> Vec<SourceListing> {
    let mut listings = Vec::from_iter(of_wait(code, &triage.cohorts[finding.lead], id(finding.lead)));
    for link in finding.chain.iter().chain(&finding.candidates) {
        if let Reason::Holds(held @ Held { frame, .. }) = link.reason {
            listings.push(listing(id(link.awaited), "Takes the lock at", frame, held.line, &held.excerpt));
        }
        listings.extend(of_wait(code, &triage.cohorts[link.awaited], id(link.awaited)));
    }
    let root = &triage.cohorts[finding.root()];
    let abandoned = triage.graph.awaited_by(root.index).filter(|lock| matches!(lock.fate, Fate::Abandoned(_)));
    if let Some(leak) = abandoned.and_then(|lock| lock.mutex?.leaks.first()) {
        listings.push(listing(id(root.index), "The lock is left held at", &leak.at, leak.at.line, &leak.excerpt));
    }
    let mut seen = foldhash::HashSet::default();
    listings.retain(|listing| seen.insert((listing.bucket.index, listing.title.clone())));
    listings
}

fn listing(bucket: BucketId, what: &str, frame: &Frame, line: u32, excerpt: &Excerpt) -> SourceListing {
    let lines = || excerpt.lines.iter().map(|text| text.trim_end().replace('\t', "    "));
    let margin = |text: String| (!text.is_empty()).then(|| text.len() - text.trim_start_matches(' ').len());
    let margin = lines().filter_map(margin).min().unwrap_or(0);
    SourceListing {
        bucket,
        title: format!("{what} {}:{line}", printable(frame.file_name())),
        line,
        first_line: excerpt.first_line,
        lines: lines().map(|text| printable(text.get(margin..).unwrap_or_default())).collect(),
    }
}
