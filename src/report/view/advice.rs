//! What to say when there is no finding: what was ruled out, and the next step that fits.

use super::Analysis;
use super::wording::fault_name;
use crate::model::{Extent, Form};
use crate::triage::{self, Basis, Placement, Signal, Verdict};
use crate::words;

/// The faults whose signals could have fired on these dumps, and were raised by none.
pub fn ruled_out(analyses: &[Analysis]) -> Option<String> {
    if !analyses.iter().all(|analysis| triage::can_rule_out(analysis.process)) {
        return None;
    }
    let has_form =
        |analysis: &Analysis, form| analysis.process.run.snapshots.iter().any(|snapshot| snapshot.form == form);
    let is_ruled_out = |signal: &Signal| {
        analyses.iter().all(|analysis| match signal {
            _ if analysis.triage.raised.contains(signal) => false,
            Signal::NilChannel => has_form(analysis, Form::Traceback) || has_form(analysis, Form::Protobuf),
            Signal::Channel | Signal::Midway => {
                analysis.code.fit.is_some_and(|fit| fit.fitting > 0 && fit.misfits == 0)
            }
            Signal::ProvedLeak => analysis.process.run.leak_proof.is_some(),
            // Without ids, a few that are stuck cannot be told from the traffic beside them.
            Signal::Work | Signal::Call | Signal::Spin => analysis.triage.basis == Basis::Ids,
            _ => true,
        })
    };
    let faults: Vec<_> =
        Signal::ALL.into_iter().filter(is_ruled_out).map(|signal| fault_name(signal).to_owned()).collect();
    let hides = |placement: &Placement| placement.is_suspect && matches!(placement.tier, triage::Tier::Hidden(_));
    let is_filtered = analyses.iter().flat_map(|analysis| &analysis.triage.placements).any(hides);
    let scope = if is_filtered { " (outside the stacks that the filters hid)" } else { "" };
    (!faults.is_empty()).then(|| words::list(&faults) + scope)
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
            "These dumps have no goroutine ids or ages, so one stuck request looks like a busy one. Add `?debug=2` to the URL.",
        ),
        (
            analyses.iter().any(|analysis| analysis.triage.basis != Basis::Age),
            "A slow leak needs a longer series, such as `--count 30 --interval 1m`, or `--watch` overnight.",
        ),
    ];
    steps.into_iter().filter(|(applies, _)| *applies).map(|(_, step)| step.to_owned()).collect()
}
