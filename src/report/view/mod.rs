//! Decides the content of a report once, already redacted, so that each form supplies only syntax.

mod advice;
mod changes;
mod comparison;
mod coverage;
mod explain;
mod findings;
mod fleet;
mod frames;
mod headline;
mod labels;
mod links;
mod listing;
mod notes;
mod privacy;
mod process;
mod program;
mod types;
mod wording;

use foldhash::HashMap;

pub use crate::series::Counts;
pub use explain::NoMatch;
pub use links::SourceUrl;
pub use process::census;
pub use types::*;

use crate::load::{Capture, Problem};
use crate::model::code::Code;
use crate::series;
use crate::triage::{Filter, Triage, Verdict};
use coverage::Coverage;
use frames::Frames;
use links::Links;
use privacy::{InputNames, Redactor};

const SCHEMA_VERSION: u32 = 1;

pub struct Analysis<'a> {
    pub process: &'a series::Process,
    pub code: &'a Code,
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
        let inputs =
            InputNames::new(redactor, dump_names.chain(problems.iter().map(|problem| problem.source.as_str())));
        let links = Links::new(analyses, options.source_url.as_ref());
        let processes = processes(analyses, captures, &inputs, &links, redactor);
        let coverage = Coverage::of(analyses, problems, captures, &inputs);
        let verdicts = processes.iter().map(|process| process.verdict);
        let verdict = Verdict::of_report(verdicts, !coverage.outages.is_empty(), !coverage.unjudged.is_empty());
        let mut notes: Vec<String> =
            captures.iter().flat_map(notes::of_capture).map(|note| redactor.text(&note)).collect();
        notes.extend(notes::of_input(analyses, problems, filter, &inputs, &coverage));
        notes.extend(notes::vitals::notes(analyses));
        notes.extend(inputs.note().filter(|_| processes.len() > 1));
        notes.extend(links.note());
        let is_quiet = verdict != Verdict::Suspect;
        let report = Report {
            schema: SCHEMA_VERSION,
            version: env!("CARGO_PKG_VERSION"),
            verdict,
            headline: String::new(),
            redacted: redactor.is_on,
            notes,
            ruled_out: (verdict == Verdict::Clear).then(|| advice::ruled_out(analyses)),
            next_steps: if is_quiet { advice::next_steps(analyses, verdict) } else { Vec::new() },
            explanations: Vec::new(),
            outages: coverage.outages,
            unjudged: coverage.unjudged,
            comparison: None,
            faults: fleet::faults(&processes),
            questions: fleet::questions(&processes),
            processes,
        };
        Report { headline: headline::headline(&report), ..report }
    }
}

fn processes<'a>(
    analyses: &[Analysis<'a>],
    captures: &[Capture],
    inputs: &InputNames,
    links: &Links<'a>,
    redactor: Redactor,
) -> Vec<Process> {
    // Two revisions of a program share frames, but not their links.
    let mut frames_by_module = HashMap::default();
    let view = |analysis| {
        let module = links.main_module(analysis);
        let frames = frames_by_module.entry(module.clone()).or_insert_with(|| Frames::new(redactor, module));
        let process = process::process(analysis, inputs, frames, redactor);
        Process { name: coverage::name_of(analysis, captures).unwrap_or(process.name), ..process }
    };
    let mut processes: Vec<_> = analyses.iter().map(view).collect();
    number_namesakes(&mut processes);
    processes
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
