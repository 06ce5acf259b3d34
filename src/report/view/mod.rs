//! Decides the content of a report once, already redacted, so that each form supplies only syntax.

mod advice;
mod changes;
mod coverage;
mod doubts;
mod frames;
mod grouping;
mod last_words;
mod private_name;
mod process;
mod redact;
mod repository;
mod source_link;
mod sources;
mod types;

use std::collections::BTreeMap;

use foldhash::HashMap;

pub use process::census;
pub use redact::printable;
pub use source_link::SourceUrl;
pub use types::*;

use crate::load::{Capture, Problem};
use crate::triage::{Filter, Origin, Triage};
use crate::{series, words};
use coverage::Coverage;
use frames::Frames;
use redact::Redactor;
use sources::Sources;

const SCHEMA_VERSION: u32 = 1;
const PROCESSES_NAMED: usize = 5;

pub struct Analysis<'a> {
    pub process: &'a series::Process,
    pub triage: Triage<'a>,
}

#[derive(Default)]
pub struct Options {
    pub unredacted: bool,
    pub source_url: Option<SourceUrl>,
}

impl Report {
    pub fn new<'a>(
        analyses: &[Analysis<'a>],
        problems: &[Problem],
        captures: &[Capture],
        filter: &Filter,
        options: &'a Options,
    ) -> Report {
        let redactor = Redactor { is_on: !options.unredacted };
        let dump_names =
            analyses.iter().flat_map(|analysis| &analysis.process.run.snapshots).map(|snapshot| &*snapshot.source);
        let sources = Sources::new(redactor, dump_names.chain(problems.iter().map(|problem| problem.source.as_str())));
        let source = options.source_url.as_ref().and_then(|source| Some((source, module_root(analyses, source)?)));
        let mut frames = Frames::new(redactor, source);
        let mut processes: Vec<_> =
            analyses.iter().map(|analysis| process::process(analysis, &sources, &mut frames, redactor)).collect();
        number_namesakes(&mut processes);
        let faults = faults(&processes);
        let coverage = Coverage::of(analyses, problems, captures, &sources);
        let is_all_clear = processes.iter().all(|process| process.verdict == Verdict::Clear);
        let verdict = match () {
            () if !faults.is_empty() || !coverage.outages.is_empty() => Verdict::Suspect,
            () if is_all_clear && coverage.unjudged.is_empty() => Verdict::Clear,
            () => Verdict::Inconclusive,
        };
        let mut notes: Vec<String> =
            captures.iter().flat_map(doubts::of_capture).map(|note| redactor.text(&note)).collect();
        notes.extend(doubts::doubts(analyses, problems, filter, &sources, &coverage));
        notes.extend(sources.note().filter(|_| processes.len() > 1));
        if options.source_url.is_some() && source.is_none() {
            notes.push(
                "No frame is in a module named like the repository of --source-url. Give it as MODULE=URL or BUILD_FOLDER=URL.".to_owned(),
            );
        }
        Report {
            schema: SCHEMA_VERSION,
            version: env!("CARGO_PKG_VERSION"),
            verdict,
            headline: headline(verdict, &faults, &processes, &coverage),
            redacted: redactor.is_on,
            notes,
            ruled_out: (verdict != Verdict::Suspect).then(|| advice::ruled_out(analyses)),
            next_steps: if verdict != Verdict::Suspect { advice::next_steps(analyses, verdict) } else { Vec::new() },
            outages: coverage.outages,
            unjudged: coverage.unjudged,
            faults,
            processes,
        }
    }
}

fn module_root<'a>(analyses: &[Analysis<'a>], source: &SourceUrl) -> Option<&'a str> {
    let stacks = analyses.iter().flat_map(|analysis| analysis.process.buckets.iter().zip(&analysis.triage.verdicts));
    let frames = stacks.flat_map(|(bucket, verdict)| bucket.stack.frames.iter().zip(&verdict.role.origins));
    frames.filter(|(_, origin)| **origin == Origin::Own).find_map(|(frame, _)| source.root(frame))
}

/// Two processes in one file would otherwise have one name.
fn number_namesakes(processes: &mut [Process]) {
    let mut namesakes = HashMap::<String, (usize, usize)>::default();
    processes.iter().for_each(|process| namesakes.entry(process.name.clone()).or_default().0 += 1);
    for process in processes {
        if let Some((2.., seen)) = namesakes.get_mut(&process.name) {
            *seen += 1;
            process.name += &format!(" ({seen})");
        }
    }
}

/// Joins the findings that processes of one build share.
fn faults(processes: &[Process]) -> Vec<Fault> {
    let mut faults: Vec<Fault> = Vec::new();
    let mut indexes = HashMap::default();
    let mut fleet_sizes = HashMap::<usize, usize>::default();
    let finding = |fault: &Fault| &processes[fault.process].findings[fault.finding];
    for (number, process) in processes.iter().enumerate() {
        *fleet_sizes.entry(process.build).or_default() += 1;
        for (rank, found) in process.findings.iter().enumerate() {
            let new = Fault { process: number, finding: rank, processes: Vec::new(), spread: None };
            let index = *indexes.entry((process.build, found.kind, found.bucket.hash)).or_insert(faults.len());
            match faults.get_mut(index) {
                None => faults.push(new),
                Some(fault) if found.confidence < finding(fault).confidence => {
                    (fault.process, fault.finding) = (number, rank)
                }
                Some(_) => {}
            }
            faults[index].processes.push(number);
        }
    }
    for fault in faults.iter_mut().filter(|_| processes.len() > 1) {
        let mut names: Vec<String> =
            fault.processes.iter().take(PROCESSES_NAMED).map(|&index| processes[index].name.clone()).collect();
        names.extend(
            (fault.processes.len() > PROCESSES_NAMED)
                .then(|| format!("{} more", fault.processes.len() - PROCESSES_NAMED)),
        );
        fault.spread = Some(match fleet_sizes[&processes[fault.process].build] {
            1 => format!("In {}.", words::list(&names)),
            size => format!("In {} of {size} processes: {}.", fault.processes.len(), words::list(&names)),
        });
    }
    faults.sort_by_key(|fault| (finding(fault).confidence, fault.finding, std::cmp::Reverse(fault.processes.len())));
    faults
}

fn headline(verdict: Verdict, faults: &[Fault], processes: &[Process], coverage: &Coverage) -> String {
    let mut kinds = BTreeMap::<_, usize>::new();
    faults
        .iter()
        .for_each(|fault| *kinds.entry(processes[fault.process].findings[fault.finding].kind).or_default() += 1);
    let found = match verdict {
        Verdict::Suspect if faults.is_empty() => "no finding".to_owned(),
        Verdict::Suspect => {
            words::list(&kinds.into_iter().map(|(kind, count)| words::counted(count, kind.name())).collect::<Vec<_>>())
        }
        Verdict::Clear => "No hang or leak".to_owned(),
        Verdict::Inconclusive => "Inconclusive: no finding".to_owned(),
    };
    let outage = match coverage.outages.as_slice() {
        [] => String::new(),
        [only] => format!("Outage: {only}; "),
        several => format!("Outage: {} targets stopped answering or restarted; ", several.len()),
    };
    let unjudged = match coverage.unjudged.as_slice() {
        [] => String::new(),
        [only] => format!("; {only} could not be judged"),
        several => format!("; {} inputs could not be judged", words::number(several.len() as u64)),
    };
    let dumps = words::counted(processes.iter().map(|process| process.snapshots.len()).sum::<usize>(), "dump");
    match processes {
        [only] => format!("{outage}{found} in {dumps}{unjudged} · {}", census(only)),
        _ => format!("{outage}{found} in {dumps} of {} processes{unjudged}", words::number(processes.len() as u64)),
    }
}
