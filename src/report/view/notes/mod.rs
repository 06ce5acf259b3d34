//! Notes on the input. They go in the report and not to standard error, since a maintainer sees only the report.

pub mod grouping;
pub mod vitals;

use super::Analysis;
use super::coverage::Coverage;
use super::privacy::InputNames;
use crate::load::{Capture, Problem, ProblemKind};
use crate::model::Extent;
use crate::model::code::Fit;
use crate::parse::NoDump;
use crate::triage::{Filter, Hider, Tier, has_false_age};
use crate::words::{counted, number};

/// Past this many doubts of one sort, the rest are only counted.
const NAMED: usize = 5;

pub fn of_capture(Capture { log, .. }: &Capture) -> impl Iterator<Item = String> {
    let ending =
        log.ending.iter().map(|ending| format!("Took {} of {} dumps: {}", log.taken, log.asked, ending.message));
    log.notes.iter().cloned().chain(ending).map(|note| format!("{}{note}.", log.label()))
}

fn of_source(Fit { fitting, misfits, missing }: Fit) -> Option<String> {
    let all = counted(fitting + misfits, "frame");
    match (fitting, misfits) {
        (0, 0) => (missing > 0).then(|| "--source holds none of the files that these dumps name.".to_owned()),
        (_, 0) => None,
        _ => Some(format!(
            "{} of {all} did not fit --source, which says nothing about them. It may be of another version, or generated.",
            number(misfits as u64)
        )),
    }
}

pub fn of_input(
    analyses: &[Analysis],
    problems: &[Problem],
    filter: &Filter,
    inputs: &InputNames,
    coverage: &Coverage,
) -> Vec<String> {
    let is_harmless =
        |problem: &&Problem| matches!(problem.kind, ProblemKind::PassedOver(_)) && !coverage.has_lost_dump(problem);
    let is_own_report = |problem: &Problem| {
        matches!(problem.kind, ProblemKind::PassedOver(NoDump::OwnReport) | ProblemKind::NoDump(NoDump::OwnReport))
            && !coverage.has_lost_dump(problem)
    };
    let (passed_over, problems): (Vec<_>, Vec<_>) =
        problems.iter().filter(|problem| !is_own_report(problem)).partition(is_harmless);
    let mut doubts = capped(problems.iter().map(|problem| inputs.problem(problem)));
    if !passed_over.is_empty() {
        doubts.push(format!("Passed over {} with no goroutine dump.", counted(passed_over.len(), "other file")));
    }
    doubts.extend(capped(analyses.iter().flat_map(|analysis| of_process(analysis, inputs))));
    let builds = analyses.iter().map(|analysis| analysis.process.run.build).max().map_or(0, |last| last + 1);
    if builds > 1 {
        doubts.push(format!("The dumps come from {builds} different builds or programs. Each is judged by itself."));
    }
    let doubles = analyses.iter().map(|analysis| analysis.process.run.doubles).sum::<usize>();
    if doubles > 0 {
        doubts.push(format!(
            "Left out {}: the input has another dump of the same moment.",
            counted(doubles, "duplicate")
        ));
    }
    doubts.extend(analyses.first().and_then(|analysis| of_source(analysis.code.fit?)));
    doubts.extend(filter.hiders().map(|hider| hidden(analyses, hider)));
    doubts
}

fn capped(doubts: impl Iterator<Item = String>) -> Vec<String> {
    let mut doubts: Vec<String> = doubts.collect();
    doubts.dedup();
    if doubts.len() > NAMED + 1 {
        let more = doubts.split_off(NAMED).len();
        doubts.push(format!("There are {more} more notes like those."));
    }
    doubts
}

fn of_process(Analysis { process, .. }: &Analysis, inputs: &InputNames) -> Vec<String> {
    let snapshots = &process.run.snapshots;
    let mut doubts = Vec::new();
    for (index, snapshot) in snapshots.iter().enumerate() {
        let (name, total) = (inputs.name(&snapshot.source), snapshot.total());
        let effect = if process.compared.binary_search(&index).is_ok() {
            "What is missing is not taken as gone"
        } else {
            "It is not compared with the others"
        };
        match (snapshot.extent, snapshot.announced) {
            (Extent::Whole, _) => {}
            (Extent::Cut, Some(announced)) if announced > total => {
                doubts.push(format!(
                    "A dump in {name} is cut short: it holds {} of {} goroutines. {effect}.",
                    number(total),
                    number(announced)
                ));
            }
            (Extent::Cut, _) => {
                doubts.push(format!("A dump in {name} has lost its start, its end or some lines between. {effect}."))
            }
            (Extent::Excerpt, _) if snapshot.ending.is_some() && snapshot.tool.is_none() => {
                doubts.push(format!(
                    "The crash in {name} shows only the failing goroutine. GOTRACEBACK=all would show them all."
                ));
            }
            (Extent::Excerpt, _) => {
                doubts.push(format!("{name} holds an excerpt of {}, not a whole dump.", counted(total, "goroutine")))
            }
        }
    }
    let broken = snapshots.iter().filter(|snapshot| snapshot.extent == Extent::Whole && snapshot.broken_stacks > 0);
    doubts.extend(broken.max_by_key(|snapshot| snapshot.broken_stacks).map(|snapshot| {
        format!(
            "A dump in {} lacks some frames of {}, because lines were cut off, wrapped or broken by other output. \
             Those stacks may be misjudged. Save the dumps straight to files, if you can.",
            inputs.name(&snapshot.source),
            counted(snapshot.broken_stacks, "goroutine")
        )
    }));
    let first = inputs.name(&snapshots[0].source);
    doubts.extend(grouping::doubts(process, inputs));
    if process.is_brief() {
        doubts.push(format!(
            "The dumps that start with {first} were taken too close together to tell a hang from a short wait."
        ));
    }
    if has_false_age(process) {
        doubts.push(format!(
            "The wait times in {first} are false, as they can be under GOGC=off, so they were not used."
        ));
    }
    if !process.has_names() {
        doubts.push(format!(
            "{first} has addresses but no function names, as Go 1.8 wrote profiles. Take debug=2 dumps instead."
        ));
    }
    if snapshots[0].only_leaked {
        doubts
            .push(format!("{first} is a leak profile, which holds only the goroutines that the runtime proved stuck."));
    }
    doubts
}

fn hidden(analyses: &[Analysis], hider: Hider) -> String {
    let placed = analyses.iter().flat_map(|analysis| analysis.triage.placements.iter().zip(&analysis.process.buckets));
    let hidden: Vec<_> =
        placed.filter(|(placement, _)| matches!(placement.tier, Tier::Hidden(by) if by == hider)).collect();
    let option = match hider {
        Hider::Focus => "--focus",
        Hider::Ignore => "--ignore",
        Hider::Label => "--label",
        Hider::Baseline => "--baseline",
    };
    if hidden.is_empty() {
        return format!("{option} hid nothing.");
    }
    let goroutines = counted(hidden.iter().map(|(_, bucket)| bucket.counts.last()).sum::<u64>(), "goroutine");
    let suspects = match hidden.iter().filter(|(placement, _)| placement.is_suspect).count() {
        0 => "none of them suspect".to_owned(),
        count => format!("{count} of them suspect"),
    };
    format!("{option} hid {goroutines} in {}, {suspects}.", counted(hidden.len(), "stack"))
}
