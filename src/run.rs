//! The whole job, from the command line to the reports.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::capture;
use crate::cli::{Cli, ReportFile};
use crate::load::{self, Capture, LoadError, Loaded, Problem, ProblemKind};
use crate::report::view::{self, Report};
use crate::report::{Format, JsonTooLarge};
use crate::rules::{Rules, RulesError};
use crate::study::Method;
use crate::triage::{self, Filter, Hider, Tier, Verdict};
use crate::words::printable;
use crate::{input, output, series, source};

const DEFAULT_RULES: &str = ".gdiff.toml";
const FILES_NAMED: usize = 10;
const HOW_TO_DUMP: &str = "\
To take goroutine dumps from any running Go program on Linux, run
  gdiff --pid PID
From a program that serves net/http/pprof, run
  gdiff http://localhost:6060
or save three of these, five seconds apart:
  curl -o dump1 'http://localhost:6060/debug/pprof/goroutine?debug=2'
Failing those, kill -QUIT PID makes a Go program print one to its standard error, and ends it.";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no input was given\n\n{HOW_TO_DUMP}")]
    NoInput,
    #[error("no goroutine dump found\n{0}\n{HOW_TO_DUMP}")]
    NoDump(String),
    #[error(transparent)]
    Capture(#[from] capture::Error),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Source(#[from] source::Error),
    #[error("cannot read the rules file {path}: {cause}")]
    RulesFile { path: PathBuf, cause: io::Error },
    #[error("{path}, {cause}")]
    Rules { path: PathBuf, cause: RulesError },
    #[error("{0} is one of the inputs; choose another name for the report")]
    Overwrite(PathBuf),
    #[error("--focus matches no function in these dumps, so there is nothing to judge")]
    NothingInFocus,
    #[error(transparent)]
    Label(#[from] series::LabelError),
    #[error(transparent)]
    Explain(#[from] view::NoMatch),
    #[error(transparent)]
    JsonSize(#[from] JsonTooLarge),
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot write to standard output: {0}")]
    Print(#[from] io::Error),
}

/// Returns whether `--check` should fail.
pub fn run(mut cli: Cli) -> Result<bool, Error> {
    if let Some(what) = cli.generate {
        return Ok(output::generate(what).map(|()| false)?);
    }
    let targets = capture::targets(&cli.inputs, &cli.capture)?;
    if cli.inputs.is_empty() && targets.is_empty() {
        return Err(Error::NoInput);
    }
    let rules = rules(cli.rules.as_deref())?;
    let source = source::Folders::new(&cli.source)?;
    let mut filter = Filter::new(cli.focus.clone(), cli.ignore.clone(), cli.label.clone());
    let baseline = if cli.baseline.is_empty() { Loaded::default() } else { dumps(&cli.baseline, &cli)? };
    baseline.snapshots.iter().for_each(|snapshot| filter.add_baseline(snapshot));
    let method = Method { rules, source, filter, series: cli.series.clone(), max_bytes: cli.max_size };
    let (mut logs, mut closing_lines) = Default::default();
    if !targets.is_empty() {
        let captured = capture::capture(&targets, &cli.capture, &method, cli.max_size)?;
        // First, so that it is there even if another report cannot be written.
        cli.output.insert(0, ReportFile { path: captured.report_path(), format: Format::Markdown });
        closing_lines = captured.closing_lines(!cli.unredacted);
        (cli.inputs, logs) = (captured.files, captured.logs);
    }
    let (mut study, Loaded { problems, mut captures, dump_files, .. }) = method.study(&cli.inputs)?;
    let analyses = study.triage();
    if analyses.is_empty() {
        return Err(no_dump(&cli.inputs, problems));
    }
    captures.extend(logs.into_iter().map(|(path, log)| Capture::new(&input::name_of(&path), log)));
    let read =
        || cli.inputs.iter().chain(&cli.baseline).chain(&cli.rules).chain(&dump_files).chain(&baseline.dump_files);
    if let Some(file) =
        cli.output.iter().find(|file| file.path.is_file() && read().any(|input| is_same_file(input, &file.path)))
    {
        return Err(Error::Overwrite(file.path.clone()));
    }

    let is_out_of_focus = |placement: &triage::Placement| matches!(placement.tier, Tier::Hidden(Hider::Focus));
    if !cli.focus.is_empty() && analyses.iter().flat_map(|analysis| &analysis.triage.placements).all(is_out_of_focus) {
        return Err(Error::NothingInFocus);
    }
    if cli.label.is_some() {
        series::check_label(analyses.iter().map(|analysis| analysis.process))?;
    }
    let options = view::Options { unredacted: cli.unredacted, source_url: cli.source_url.clone() };
    let mut report = Report::new(&analyses, &problems, &captures, &method.filter, &options);
    let label_only = Filter::new(Vec::new(), Vec::new(), cli.label.clone());
    let mut healthy = method.study_baseline(baseline.snapshots, &cli.baseline, &label_only);
    let healthy = healthy.triage();
    report.compare(&analyses, &healthy);
    report.explain(&cli.explain, &analyses, &healthy)?;

    let mut formats = cli.output.iter().map(|file| file.format).chain([cli.format]);
    formats.try_for_each(|format| format.check_size(&report))?;
    for file in &cli.output {
        output::save(&report, &file.path, file.format, cli.all)
            .map_err(|cause| Error::Write { path: file.path.clone(), cause })?;
    }
    output::print(&report, cli.format, cli.all, cli.color)?;
    // The reports are written, so a closed standard error is no reason to fail.
    _ = io::stderr().write_all(closing_lines.as_bytes());
    let has_failed_check = cli.check && report.verdict == Verdict::Suspect;
    // The process is about to end, and freeing a large run piece by piece takes a tenth of its time.
    std::mem::forget((report, analyses));
    std::mem::forget(study);
    Ok(has_failed_check)
}

fn rules(named: Option<&Path>) -> Result<Rules, Error> {
    let mut rules = Rules::embedded();
    if let Some(path) = named.or(Some(Path::new(DEFAULT_RULES)).filter(|path| path.exists())) {
        let bytes = std::fs::read(path).map_err(|cause| Error::RulesFile { path: path.to_owned(), cause })?;
        rules
            .add_project(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_err(|cause| Error::Rules { path: path.to_owned(), cause })?;
    }
    Ok(rules)
}

fn dumps(paths: &[PathBuf], cli: &Cli) -> Result<Loaded, Error> {
    let loaded = load::load(paths, cli.max_size, cli.label.as_ref())?;
    if loaded.snapshots.is_empty() { Err(no_dump(paths, loaded.problems)) } else { Ok(loaded) }
}

fn no_dump(paths: &[PathBuf], mut problems: Vec<Problem>) -> Error {
    problems.sort_by_key(|problem| matches!(problem.kind, ProblemKind::PassedOver(_)));
    let line = |problem: &Problem| format!("  {} {}\n", printable(&problem.source), problem.kind);
    let mut lines: String = problems.iter().take(FILES_NAMED).map(line).collect();
    match problems.len() {
        0 => lines.extend(paths.iter().map(|path| format!("  {} holds no files\n", path.display()))),
        count if count > FILES_NAMED => lines += &format!("  and {} more files hold none\n", count - FILES_NAMED),
        _ => {}
    }
    Error::NoDump(lines)
}

/// Hard links and redirected standard input count too.
fn is_same_file(input: &Path, output: &Path) -> bool {
    let input = if input::is_stdin(input) {
        Handle::stdin()
    } else if input.is_file() {
        Handle::from_path(input)
    } else {
        return false;
    };
    input.is_ok_and(|input| Handle::from_path(output).is_ok_and(|output| input == output))
}
