//! Answers a capture's questions by the same method as the report that will follow it.

use std::iter::once;
use std::path::PathBuf;

use crate::capture::{DumpSummary, Failure, Judge, Judgement, Strength, Suspicion};
use crate::input;
use crate::load::{self, ProblemKind};
use crate::parse::NoDump;
use crate::report::view::Analysis;
use crate::series::Process;
use crate::study::Method;
use crate::triage::{Basis, Check, Cohort, Confidence, Finding, Growth, Lack, Level, Triage, Undecided};
use crate::words::printable;

impl Judge for Method {
    fn check(&self, mut bytes: &[u8]) -> Result<DumpSummary, Failure> {
        let loaded = load::load_bytes("it", &mut bytes, self.max_bytes)
            .map_err(|cause| Failure::Unreadable(cause.to_string()))?;
        let Some(snapshot) = loaded.snapshots.last() else {
            return Err(match loaded.problems.into_iter().next().map(|problem| problem.kind) {
                Some(ProblemKind::NoDump(what) | ProblemKind::PassedOver(what)) => match what {
                    NoDump::LoginPage => Failure::Login,
                    _ => Failure::NoDump(what.to_string()),
                },
                Some(_) => Failure::CutShort,
                None => Failure::NoDump(NoDump::Empty.to_string()),
            });
        };
        let goroutines = snapshot.announced.unwrap_or_else(|| snapshot.total());
        let newest_id = snapshot.by_id.last().map(|reference| reference.id);
        Ok(DumpSummary { form: snapshot.form, goroutines, newest_id })
    }

    fn judge(&self, dumps: &[PathBuf]) -> Result<Judgement, Failure> {
        let (study, _) = self.study(dumps).map_err(|_| Failure::Lost)?;
        let analyses = study.triage();
        let is_blind = analyses.iter().all(|analysis| analysis.triage.is_all_filtered_out());
        let mut judgement = Judgement { is_blind, ..Judgement::default() };
        for Analysis { process, triage, .. } in &analyses {
            judgement.findings.extend(triage.findings.iter().map(|finding| suspicion(triage, finding)));
            judgement.undecided += triage.undecided.len();
            judgement.lacking_time += triage.undecided.iter().filter(|undecided| lacks_time(triage, undecided)).count();
            judgement.last_run = judgement.last_run.or_else(|| last_run(process, dumps));
        }
        Ok(judgement)
    }
}

fn suspicion(triage: &Triage, finding: &Finding) -> Suspicion {
    let strength = match finding.confidence {
        Confidence::Certain | Confidence::Likely => Strength::Firm,
        Confidence::Possible if triage.cohorts[finding.lead].is_over() => Strength::Past,
        Confidence::Possible => Strength::Possible,
    };
    let victim = (strength == Strength::Firm).then(|| victim(triage, finding)).flatten();
    Suspicion { key: triage.cohorts[finding.lead].stack.shape, strength, victim }
}

/// The test or the program that a finding holds up. In a test binary only the tests and `main` count, since tests
/// leave all kinds of goroutines behind.
fn victim(triage: &Triage, finding: &Finding) -> Option<String> {
    // A queue behind a computation, a timer or another process may only be slow.
    let root = &triage.cohorts[finding.root()];
    let has_no_near_end = root.probed(|probe| probe.is_far_from_waking() || probe.is_ticking());
    let may_go_on = (root.wait.ends_by_itself() || root.waits_outside() || root.is_timed()) && !has_no_near_end;
    let is_test_binary = triage.cohorts.iter().any(Cohort::is_test_main);
    if is_test_binary && may_go_on && root.index != finding.lead && finding.confidence != Confidence::Certain {
        return None;
    }
    // A test may hold others up on purpose, so as a cause it counts only if it is stuck itself.
    let is_stuck = |&cause: &usize| triage.assessments[cause][Check::Hang as usize].level >= Level::Likely;
    let held_up = once(finding.lead).chain(finding.related.iter().copied()).chain(finding.cause.filter(is_stuck));
    let held_up = held_up.map(|cohort| &triage.cohorts[cohort]);
    // A test that waits inside package testing only waits for its subtests, or for its turn.
    let waits_for_tests = |test: &Cohort| test.stack.frames[0].symbol().package == "testing";
    let tests = held_up.clone().filter_map(|cohort| Some((cohort.test_function()?, waits_for_tests(cohort))));
    if let Some((test, _)) = tests.min_by_key(|(_, waits_for_tests)| *waits_for_tests) {
        return Some(format!("The test {}", printable(&test.function)));
    }
    // No goroutine started the main one, which also runs the `init` functions.
    let holds_up_main = held_up.into_iter().any(|cohort| cohort.stack.creator.is_none());
    (holds_up_main || !is_test_binary && finding.holds_up_work).then(|| "The program".to_owned())
}

/// Without ids, time shows only whether a count goes on rising.
fn lacks_time(triage: &Triage, undecided: &Undecided) -> bool {
    let rises = triage.cohorts[undecided.cohort].course.growth > Growth::None;
    undecided.lack == Lack::Time && (triage.basis == Basis::Ids || rises)
}

/// How many dumps were taken since the program restarted, if this process is the new run: it has the last dumps and no
/// others.
fn last_run(process: &Process, dumps: &[PathBuf]) -> Option<usize> {
    let is_of_process = |path: &&PathBuf| {
        let name = input::name_of(path);
        process.run.snapshots.iter().any(|snapshot| *snapshot.source == *name)
    };
    let last = dumps.iter().rev().take_while(is_of_process).count();
    let is_new_run = last > 0 && last < dumps.len() && last == dumps.iter().filter(is_of_process).count();
    is_new_run.then_some(last)
}
