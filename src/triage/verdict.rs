//! The verdict. `Clear` is a promise, since whoever reads it stops looking.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::SERIES;
use crate::model::live::activity::Usage;
use crate::series::Process;

/// With this percentage of its descriptors or threads in use, a burst takes a process past its limit.
const NEARLY_SPENT_PERCENT: u64 = 90;

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// There is a finding or an outage.
    Suspect,
    /// There is no finding, but something is undecided, or there is too little to go on.
    Inconclusive,
    /// Three whole dumps of each process show no finding and nothing undecided, and no input is unjudged.
    Clear,
}

impl Verdict {
    pub fn of_process(process: &Process, has_finding: bool, has_undecided: bool) -> Verdict {
        let fails_clients = is_at_a_limit(process) || standing_backlog(process).is_some();
        Verdict::of(has_finding, has_undecided || !can_rule_out(process) || fails_clients)
    }

    pub fn of_report(processes: impl Iterator<Item = Verdict>, has_outage: bool, has_unjudged: bool) -> Verdict {
        processes.fold(Verdict::of(has_outage, has_unjudged), Verdict::min)
    }

    fn of(has_fault: bool, has_doubt: bool) -> Verdict {
        match (has_fault, has_doubt) {
            (true, _) => Verdict::Suspect,
            (false, true) => Verdict::Inconclusive,
            (false, false) => Verdict::Clear,
        }
    }
}

/// Whether these dumps are enough for silence to mean anything.
pub fn can_rule_out(process: &Process) -> bool {
    let snapshots = &process.run.snapshots;
    // A dump that is cut at 64 MiB after whole ones is what a leak looks like.
    let ends_whole = process.compared.last() == Some(&(snapshots.len() - 1));
    let is_readable = process.has_names() && process.has_all_frames() && !snapshots[0].only_leaked;
    process.is_series() && ends_whole && is_readable && !process.is_brief() && !process.run.is_ambiguous()
}

/// Whether there are three dumps or more, and time has passed between them.
pub fn is_spaced_series(process: &Process) -> bool {
    process.compared.len() >= SERIES && !process.is_brief()
}

pub fn is_nearly_spent(usage: &Usage) -> bool {
    usage.limit.is_some_and(|limit| usage.used.saturating_mul(100) >= limit.saturating_mul(NEARLY_SPENT_PERCENT))
}

/// How many connections waited to be accepted at each recent dump, if some did at every one. An accept loop that has
/// stopped or ended leaves no other trace.
pub fn standing_backlog(process: &Process) -> Option<Vec<u64>> {
    let waiting = |&dump: &usize| {
        let vitals = process.run.snapshots[dump].live.as_ref()?.activity.vitals.as_ref()?;
        Some(vitals.unaccepted).filter(|&count| count > 0)
    };
    process.recent().iter().map(waiting).collect::<Option<Vec<_>>>().filter(|counts| counts.len() >= SERIES)
}

/// A process that is out of descriptors or threads fails its clients with no goroutine stuck.
fn is_at_a_limit(process: &Process) -> bool {
    let vitals = process.live().and_then(|live| live.activity.vitals.as_ref());
    vitals.is_some_and(|vitals| [vitals.descriptors, vitals.threads].iter().flatten().any(is_nearly_spent))
}
