//! Answers a capture's questions by the same method as the report that will follow it.

use std::path::PathBuf;

use crate::capture::{Contents, Failure, Judge, Judgement, Strength, Suspicion};
use crate::input;
use crate::load::{self, ProblemKind};
use crate::model::SERIES;
use crate::parse::NoDump;
use crate::report::view::Analysis;
use crate::series::Process;
use crate::study::Method;
use crate::triage::{Basis, Confidence, Finding, Growth, Hider, Lack, Placement, Tier, Triage, Undecided};

impl Judge for Method {
    fn check(&self, mut bytes: &[u8]) -> Result<Contents, Failure> {
        let loaded = load::load_bytes("it", &mut bytes, self.max_bytes)
            .map_err(|cause| Failure::Unreadable(cause.to_string()))?;
        let Some(snapshot) = loaded.snapshots.last() else {
            return Err(match loaded.problems.into_iter().next().map(|problem| problem.kind) {
                Some(ProblemKind::NoDump(what) | ProblemKind::PassedOver(what)) => Failure::NoDump(what),
                Some(_) => Failure::CutShort,
                None => Failure::NoDump(NoDump::Empty),
            });
        };
        let goroutines = snapshot.announced.unwrap_or_else(|| snapshot.total());
        let newest_id = snapshot.by_id.last().map(|reference| reference.id);
        Ok(Contents { form: snapshot.form, goroutines, newest_id, only_leaked: snapshot.only_leaked })
    }

    fn judge(&self, dumps: &[PathBuf]) -> Result<Judgement, Failure> {
        let (mut study, _) = self.study(dumps).map_err(|_| Failure::Lost)?;
        let analyses = study.triage();
        let is_blind = analyses.iter().all(|analysis| analysis.triage.placements.iter().all(is_filtered_out));
        let mut judgement = Judgement { is_blind, ..Judgement::default() };
        for Analysis { process, triage, .. } in &analyses {
            judgement.findings.extend(triage.findings.iter().map(|finding| suspicion(triage, finding)));
            judgement.undecided += triage.undecided.len();
            judgement.lacking_time += triage.undecided.iter().filter(|undecided| lacks_time(triage, undecided)).count();
            judgement.since_restart = judgement.since_restart.or_else(|| since_restart(process, dumps));
        }
        Ok(judgement)
    }
}

/// What a baseline hides can still be found to grow.
fn is_filtered_out(placement: &Placement) -> bool {
    matches!(placement.tier, Tier::Hidden(hider) if hider != Hider::Baseline)
}

fn suspicion(triage: &Triage, finding: &Finding) -> Suspicion {
    let strength = match finding.confidence {
        Confidence::Certain | Confidence::Likely => Strength::Firm,
        Confidence::Possible if triage.cohorts[finding.lead].is_over() => Strength::Past,
        Confidence::Possible => Strength::Possible,
    };
    Suspicion { key: triage.cohorts[finding.lead].stack.shape, strength }
}

/// Without ids, time shows only whether a count goes on rising.
fn lacks_time(triage: &Triage, undecided: &Undecided) -> bool {
    let rises = triage.cohorts[undecided.cohort].course.growth > Growth::None;
    undecided.lack == Lack::Time && (triage.basis == Basis::Ids || rises)
}

/// A new run has the last dumps and no others. It must have a series, since replicas that answer in turn have not.
fn since_restart(process: &Process, dumps: &[PathBuf]) -> Option<usize> {
    let is_of_process = |path: &&PathBuf| {
        let name = input::name_of(path);
        process.run.snapshots.iter().any(|snapshot| *snapshot.source == *name)
    };
    let last = dumps.iter().rev().take_while(is_of_process).count();
    let is_new_run = last >= SERIES && last < dumps.len() && last == dumps.iter().filter(is_of_process).count();
    is_new_run.then_some(last)
}
