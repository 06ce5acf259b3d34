//! The report as one web page that needs nothing else.
//!
//! The templates write what a reader must see even where scripts are blocked. The script builds the
//! rest from embedded data, one process and one page of stacks at a time.

mod assets;
mod data;

use std::io::{self, Write};

use askama::Template;
use foldhash::HashMap;

use super::outline::explain::{self, Block};
use super::outline::{Row, more, size};
use super::view::{Bucket, Comparison, Finding, Process, Report, SourceListing, census};
use crate::triage::Origin;
use crate::words::counted;
use assets::Assets;
use data::Data;

/// Later findings start folded, so that a browser need not lay them out.
const FINDINGS_OPEN: usize = 5;
/// The lists that are written out stop at these lengths. The script shows the rest.
const ROWS_SHOWN: usize = 20;
const QUESTIONS_SHOWN: usize = 10;
const PROCESSES_SHOWN: usize = 5;

#[derive(Template)]
#[template(path = "page.html", config = "src/report/html/askama.toml")]
struct Page<'a> {
    report: &'a Report,
    assets: Assets,
    data: Data<'a>,
}

impl Page<'_> {
    /// The address at which the explorer has this stack open. `script/address.js` reads it.
    fn link(&self, bucket: &Bucket) -> String {
        let has_it = |process: &Process| process.buckets.element_offset(bucket).is_some();
        format!("#stack-{}?process={}", bucket.id, self.report.processes.iter().position(has_it).unwrap_or(0))
    }
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    Page { report, assets: Assets::new(), data: Data::new(report) }.write_into(out)?;
    writeln!(out)
}

/// For each function that a maintainer would open, its stack with most goroutines. That is in the later process of the
/// comparison, unless the function has gone from there.
fn largest_by_function<'a>(report: &'a Report, comparison: &Comparison) -> HashMap<&'a str, &'a Bucket> {
    let later = &report.processes[comparison.process].buckets;
    let mut buckets: Vec<_> = report.processes.iter().flat_map(|process| &process.buckets).collect();
    buckets.sort_by_key(|bucket| (later.element_offset(bucket).is_some(), bucket.last_count()));
    buckets.into_iter().filter_map(|bucket| Some((&*bucket.focus_frame()?.function, bucket))).collect()
}

/// The lines of source that belong under one of a finding's stacks.
fn listings_at<'a>(finding: &'a Finding, bucket: &Bucket) -> Vec<&'a SourceListing> {
    finding.source.to_post().iter().filter(|listing| listing.bucket == bucket.id).collect()
}

/// The verdict, and the totals that may follow it.
fn split_headline(report: &Report) -> (&str, &str) {
    report.headline.split_once(" · ").unwrap_or((&report.headline, ""))
}
