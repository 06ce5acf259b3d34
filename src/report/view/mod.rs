//! Decides the content of a report once, already redacted, so that each form supplies only syntax.

mod advice;
mod changes;
mod comparison;
mod coverage;
mod doubts;
mod explain;
mod findings;
mod fleet;
mod frames;
mod grouping;
mod headline;
mod labels;
mod last_words;
mod listing;
mod private_name;
mod process;
mod program;
mod redact;
mod repository;
mod source_link;
mod sources;
mod types;
mod wording;

use foldhash::HashMap;

pub use crate::series::Counts;
pub use explain::NoMatch;
pub use process::census;
pub use redact::printable;
pub use source_link::SourceUrl;
pub use types::*;

use crate::load::{Capture, Problem};
use crate::model::code::Code;
use crate::series;
use crate::triage::{Filter, Origin, Triage, Verdict};
use coverage::Coverage;
use frames::Frames;
use redact::Redactor;
use sources::Sources;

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
        let sources = Sources::new(redactor, dump_names.chain(problems.iter().map(|problem| problem.source.as_str())));
        let source =
            options.source_url.as_ref().and_then(|source| Some((source.clone(), module_root(analyses, source)?)));
        let own_source = |analysis: &Analysis<'a>| {
            let source = SourceUrl::of_build(program::build_of(analysis.process)?)?;
            module_root(std::slice::from_ref(analysis), &source).map(|root| (source, root))
        };
        // Two revisions of a program share frames, but not their links.
        let mut frames_by_source = HashMap::default();
        let view = |analysis| {
            let source = if options.source_url.is_some() { source.clone() } else { own_source(analysis) };
            let frames = frames_by_source.entry(source.clone()).or_insert_with(|| Frames::new(redactor, source));
            process::process(analysis, &sources, frames, redactor)
        };
        let mut processes: Vec<_> = analyses.iter().map(view).collect();
        number_namesakes(&mut processes);
        let coverage = Coverage::of(analyses, problems, captures, &sources);
        let verdicts = processes.iter().map(|process| process.verdict);
        let verdict = Verdict::of_report(verdicts, !coverage.outages.is_empty(), !coverage.unjudged.is_empty());
        let mut notes: Vec<String> =
            captures.iter().flat_map(doubts::of_capture).map(|note| redactor.text(&note)).collect();
        notes.extend(doubts::doubts(analyses, problems, filter, &sources, &coverage));
        notes.extend(sources.note().filter(|_| processes.len() > 1));
        if options.source_url.is_some() && source.is_none() {
            notes.push(
                "No frame is in a module named like the repository of --source-url. Give it as MODULE=URL or BUILD_FOLDER=URL.".to_owned(),
            );
        }
        let report = Report {
            schema: SCHEMA_VERSION,
            version: env!("CARGO_PKG_VERSION"),
            verdict,
            headline: String::new(),
            redacted: redactor.is_on,
            notes,
            ruled_out: advice::ruled_out(analyses)
                .filter(|_| verdict != Verdict::Suspect && coverage.unjudged.is_empty()),
            next_steps: if verdict != Verdict::Suspect { advice::next_steps(analyses, verdict) } else { Vec::new() },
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

fn module_root<'a>(analyses: &[Analysis<'a>], source: &SourceUrl) -> Option<&'a str> {
    let cohorts = analyses.iter().flat_map(|analysis| &analysis.triage.cohorts);
    let frames = cohorts.flat_map(|cohort| cohort.stack.frames.iter().zip(&cohort.role.origins));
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
