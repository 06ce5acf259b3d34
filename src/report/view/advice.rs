//! What to say when there is no finding: what was ruled out, and the next step that fits.

use super::Analysis;
use crate::model::{Extent, Form};
use crate::triage::{self, Basis, Placement, Verdict};

/// What a clear verdict rules out.
pub fn ruled_out(analyses: &[Analysis]) -> String {
    let hides = |placement: &Placement| placement.is_suspect && matches!(placement.tier, triage::Tier::Hidden(_));
    let is_filtered = analyses.iter().flat_map(|analysis| &analysis.triage.placements).any(hides);
    // Without ids, a few requests that are stuck cannot be told from the traffic beside them.
    let has_ids = analyses.iter().all(|analysis| analysis.triage.basis == Basis::Ids);
    let faults = if has_ids {
        "a stuck lock or request, a spin, and a count that grows by more than chance"
    } else {
        "a stuck lock, and a count that grows by more than chance"
    };
    faults.to_owned() + if is_filtered { " (outside the stacks that the filters hid)" } else { "" }
}

pub fn next_steps(analyses: &[Analysis], verdict: Verdict) -> Vec<String> {
    let snapshots = || analyses.iter().flat_map(|analysis| &analysis.process.run.snapshots);
    let is_lone = |analysis: &&Analysis| {
        analysis.process.run.snapshots.len() == 1
            && analysis.process.run.build == 0
            && !analysis.process.run.follows_restart
    };
    let steps = [
        (
            analyses.iter().filter(is_lone).count() > 1
                && snapshots().all(|snapshot| snapshot.extent != Extent::Excerpt),
            "These dumps were read as separate processes. If they are of one, add `--group one`.",
        ),
        (
            verdict == Verdict::Inconclusive && !analyses.iter().all(|analysis| triage::can_rule_out(analysis.process)),
            "Take three whole dumps, five seconds apart, while the problem shows. Given the pprof URL or `--pid`, gdiff takes them itself.",
        ),
        (
            snapshots().all(|snapshot| snapshot.form != Form::Traceback),
            "These dumps have no goroutine ids or ages, so one stuck goroutine looks like a busy one. Add `?debug=2` to the URL.",
        ),
        (
            analyses.iter().any(|analysis| analysis.triage.basis != Basis::Age && analysis.triage.undecided.is_empty()),
            "A slow leak needs a longer capture from the program, with `--count 30 --interval 1m`, or `--watch` overnight.",
        ),
    ];
    steps.into_iter().filter(|(applies, _)| *applies).map(|(_, step)| step.to_owned()).collect()
}
