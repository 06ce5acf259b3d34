//! What the dumps do not cover: programs that fell silent, and inputs that could not be judged.

use foldhash::HashSet;

use super::Analysis;
use super::privacy::InputNames;
use crate::load::{Capture, Problem, ProblemKind};
use crate::model::Snapshot;
use crate::parse::NoDump;
use crate::series::Run;
use crate::words::counted;

pub struct Coverage {
    /// Clauses for the headline, such as "the program gave 2 dumps and then no more".
    pub outages: Vec<String>,
    /// The targets and files that should have given dumps and did not.
    pub unjudged: Vec<String>,
    /// The patterns of the names of the files that held dumps.
    dump_names: HashSet<String>,
}

impl Coverage {
    pub fn of(analyses: &[Analysis], problems: &[Problem], captures: &[Capture], inputs: &InputNames) -> Coverage {
        let runs = || analyses.iter().map(|analysis| &analysis.process.run);
        let dump_names = runs().flat_map(|run| &run.snapshots).map(|snapshot| pattern_of(&snapshot.source)).collect();
        let mut targets = HashSet::default();
        let first_outage = |capture| outage(capture, runs()).filter(|_| targets.insert(capture.target()));
        let outages = captures.iter().filter_map(first_outage).collect();
        let coverage = Coverage { outages, unjudged: Vec::new(), dump_names };
        let lost_files = problems.iter().filter(|problem| coverage.has_lost_dump(problem));
        let lost_targets = captures.iter().filter(|capture| capture.log.is_lost()).map(subject);
        let mut unjudged: Vec<String> =
            lost_targets.chain(lost_files.map(|problem| inputs.name(&problem.source))).collect();
        unjudged.dedup();
        Coverage { unjudged, ..coverage }
    }

    /// Whether a file that gave no whole dump may well have been meant to.
    pub fn has_lost_dump(&self, problem: &Problem) -> bool {
        let is_named_like_dump = || self.dump_names.contains(&pattern_of(&problem.source));
        match &problem.kind {
            ProblemKind::Damaged(_) | ProblemKind::Unreadable(_) | ProblemKind::MixedEncodings => true,
            ProblemKind::NoDump(
                NoDump::Empty | NoDump::NotFoundPage | NoDump::LoginPage | NoDump::WebPage | NoDump::PprofIndex,
            ) => true,
            ProblemKind::NoDump(what) | ProblemKind::PassedOver(what) => match what {
                NoDump::Compressed(_) | NoDump::DamagedProfile => true,
                NoDump::OtherProfile(_) => false,
                _ => is_named_like_dump(),
            },
            _ => false,
        }
    }
}

/// The name of a process that gdiff found by itself, under `--run` or in a tree.
pub fn name_of(analysis: &Analysis, captures: &[Capture]) -> Option<String> {
    let source = &analysis.process.run.snapshots[0].source;
    captures.iter().find(|capture| capture.log.name.is_some() && capture.holds(source))?.log.subject()
}

fn subject(capture: &Capture) -> String {
    capture.log.subject().unwrap_or("the program".to_owned())
}

fn outage<'a>(capture: &Capture, runs: impl Iterator<Item = &'a Run>) -> Option<String> {
    if let Some(halt) = capture.log.ending.as_ref().and_then(|ending| ending.halt) {
        return Some(format!("{} is {halt}", subject(capture)));
    }
    if capture.log.fell_silent() {
        return Some(format!("{} gave {} and then no more", subject(capture), counted(capture.log.taken, "dump")));
    }
    if let restarts @ 1.. = capture.log.restarts {
        return Some(format!("{} restarted {} during the watch", subject(capture), counted(restarts, "time")));
    }
    let runs = runs.filter(|run| capture.holds(&run.snapshots[0].source));
    has_restarted(runs.map(|run| run.snapshots.as_slice()).collect(), capture.log.taken).then(|| {
        format!("{} restarted, or another instance took its place, while the dumps were taken", subject(capture))
    })
}

/// After a restart each run ends before the next begins. The runs of replicas behind a load balancer overlap in time.
fn has_restarted(mut runs: Vec<&[Snapshot]>, taken: u32) -> bool {
    let is_one_capture = runs.iter().map(|run| run.len()).sum::<usize>() == taken as usize;
    runs.sort_by_key(|run| run[0].time);
    let follows = |pair: &[&[Snapshot]]| pair[0].last().is_some_and(|last| last.time < pair[1][0].time);
    is_one_capture && runs.len() > 1 && runs.iter().any(|run| run.len() > 1) && runs.windows(2).all(follows)
}

/// A file's own name without its digits, which the dumps of a series or a fleet share.
fn pattern_of(source: &str) -> String {
    source.rsplit('/').next().unwrap_or(source).replace(|c: char| c.is_ascii_digit(), "")
}
