//! Notes on the process itself, where it was read with `--pid`: its limits, its waiting clients, and the facts that
//! could not be had.

use std::collections::BTreeSet;

use crate::model::live::activity::Usage;
use crate::model::live::{Obstacle, Topic, Unknown};
use crate::report::view::Analysis;
use crate::series::Process;
use crate::triage::{self, Verdict};
use crate::words::{number, series};

/// Throttling for less than one part in this many of an interval is common, and delays little.
const THROTTLED_SHARE: u64 = 4;
/// A loop that never rests uses a whole core, less the time that it is kept waiting for one.
const BUSY_PERCENT: u64 = 75;

/// Each note once, however many processes it is true of.
pub fn notes(analyses: &[Analysis]) -> BTreeSet<String> {
    analyses
        .iter()
        .flat_map(|analysis| of_process(analysis.process).into_iter().chain(unexplained_cpu(analysis)))
        .collect()
}

/// Workers that pass one job round for ever burn a core, though no one of them spins.
fn unexplained_cpu(Analysis { process, triage, .. }: &Analysis) -> Option<String> {
    let percent = process.live()?.activity.vitals.as_ref()?.cpu_percent().filter(|&percent| percent >= BUSY_PERCENT)?;
    let has_requests = triage.cohorts.iter().any(|it| it.is_request() && it.recent.iter().any(|&count| count > 0));
    (triage.verdict == Verdict::Clear && !has_requests).then(|| {
        format!(
            "The process used {percent}% of a core in the last interval, with no request in sight. If it should be \
            idle, take a CPU profile."
        )
    })
}

fn of_process(process: &Process) -> Vec<String> {
    let Some(live) = process.live() else { return Vec::new() };
    let mut notes = Vec::new();
    if let Some(vitals) = &live.activity.vitals {
        let near_limit = |(usage, noun): (Option<Usage>, &str)| {
            let Usage { used, limit } = usage.filter(triage::is_nearly_spent)?;
            Some(format!("The process has {} {noun}, of a limit of {}.", number(used), number(limit?)))
        };
        notes.extend(
            [(vitals.descriptors, "open descriptors"), (vitals.threads, "threads")].into_iter().filter_map(near_limit),
        );
        let throttled = vitals.throttled_ms.filter(|&ms| ms > vitals.interval_ms / THROTTLED_SHARE);
        let percent = throttled.and_then(|ms| ms.saturating_mul(100).checked_div(vitals.interval_ms));
        notes.extend(percent.map(|percent| {
            format!("A CPU limit held the process back for {}% of the last interval.", percent.min(100))
        }));
    }
    notes.extend(triage::standing_backlog(process).map(|counts| {
        format!(
            "Connections were waiting for the process to accept them at each of the last {} dumps ({}). An accept \
            loop may have stopped, or may not keep up. `ss -ltnp` shows the port.",
            counts.len(),
            series(counts.into_iter())
        )
    }));
    notes.extend(live.unknowns.iter().map(unknown));
    notes
}

fn unknown(Unknown { topic, reason }: &Unknown) -> String {
    let topic = match topic {
        Topic::Flow => "How many goroutines pass each wait",
        Topic::Wakers => "Who can still wake each goroutine",
        Topic::Holders => "Who holds each lock",
        Topic::Alarms => "When each wait ends by itself",
        Topic::Outside => "Which peer or file each goroutine waits for",
        Topic::RunningStacks => "The stack of each goroutine on a CPU",
        Topic::Vitals => "How near the process is to its limits",
    };
    let reason = match reason {
        Obstacle::NoRights => "gdiff lacks the rights to read it",
        Obstacle::Layout => "gdiff does not know this Go version's records",
        Obstacle::Budget => "the time or memory set aside for it ran out",
        Obstacle::Unreadable => "some of the process could not be read",
    };
    format!("{topic} is not known in full: {reason}.")
}
