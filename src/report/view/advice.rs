//! What to say when there is no finding: what was ruled out, and the next step that fits.

use super::Analysis;
use super::types::Verdict;
use crate::model::{Ending, Extent, Form};
use crate::triage::{self, Basis};

pub fn ruled_out(analyses: &[Analysis]) -> String {
    let faults = match analyses.iter().any(|analysis| analysis.process.is_series()) {
        true => {
            "a lock that is never granted, a blocked write, a stuck request or outgoing call, an abandoned send, a spin, a count that keeps growing, and a crash"
        }
        false => "a crash and a lock cycle. Most hangs and leaks show only in a series of three dumps",
    };
    let hides = |verdict: &triage::Verdict| verdict.is_suspect && matches!(verdict.tier, triage::Tier::Hidden(_));
    match analyses.iter().flat_map(|analysis| &analysis.triage.verdicts).any(hides) {
        true => format!("outside the stacks that the filters hid, {faults}"),
        false => faults.to_owned(),
    }
}

pub fn next_steps(analyses: &[Analysis], verdict: Verdict) -> Vec<String> {
    let snapshots = || analyses.iter().flat_map(|analysis| &analysis.process.run.snapshots);
    let is_by_signal = snapshots().any(|snapshot| snapshot.ending == Some(Ending::Signal));
    let is_lone = |analysis: &&Analysis| {
        analysis.process.run.snapshots.len() == 1
            && analysis.process.run.build == 0
            && !analysis.process.run.follows_restart
    };
    let steps = [
        (
            analyses.iter().filter(is_lone).count() > 1
                && snapshots().all(|snapshot| snapshot.extent != Extent::Excerpt),
            "These dumps were read as separate processes. If they are of one, name them dump1, dump2 and so on, in one folder.",
        ),
        (
            verdict == Verdict::Inconclusive,
            "Take three whole dumps, five seconds apart, while the problem shows. Given the pprof URL, gdiff takes them itself.",
        ),
        (
            snapshots().all(|snapshot| snapshot.form != Form::Traceback),
            "These dumps have no goroutine ids or ages, so one stuck request looks like a busy one. Add `?debug=2` to the URL.",
        ),
        (
            analyses.iter().any(|analysis| analysis.triage.basis != Basis::Age),
            "A slow leak needs a longer series, such as `--count 30 --interval 1m`.",
        ),
        (
            !is_by_signal,
            "A stall during start-up may be over before pprof is listening. To catch one, send SIGQUIT, which prints a dump and ends the program.",
        ),
    ];
    steps.into_iter().filter(|(applies, _)| *applies).map(|(_, step)| step.to_owned()).collect()
}
