//! The whole job, from the command line to the reports.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::capture::{self, Target};
use crate::cli::{Cli, ReportFile};
use crate::error::Error;
use crate::load::{self, Capture, Loaded};
use crate::report::Format;
use crate::report::view::{self, Analysis, Report};
use crate::rules::Rules;
use crate::study::Method;
use crate::triage::{Filter, Hider, Placement, Tier, Verdict};
use crate::{input, output, series, source};

const DEFAULT_RULES: &str = ".gdiff.toml";

/// Returns whether `--check` should fail.
pub fn run(cli: Cli) -> Result<bool, Error> {
    if let Some(what) = cli.generate {
        return Ok(output::generate(what).map(|()| false)?);
    }
    let targets = capture::targets(&cli.inputs, &cli.capture)?;
    if cli.inputs.is_empty() && targets.is_empty() {
        return Err(Error::NoInput);
    }
    let mut method = Method {
        rules: rules(cli.rules.as_deref())?,
        source: source::Folders::new(&cli.source)?,
        filter: Filter::new(cli.focus.clone(), cli.ignore.clone(), cli.label.clone()),
        series: cli.series.clone(),
        max_bytes: cli.max_size,
    };
    let baseline = baseline(&cli)?;
    baseline.snapshots.iter().for_each(|snapshot| method.filter.add_baseline(snapshot));
    let is_check = cli.check;
    let verdict = if targets.is_empty() {
        publish(report(&cli, &method, baseline, None)?, &cli)?
    } else {
        capture_and_publish(&targets, cli, method, baseline)?
    };
    Ok(is_check && verdict == Verdict::Suspect)
}

fn capture_and_publish(targets: &[Target], mut cli: Cli, method: Method, baseline: Loaded) -> Result<Verdict, Error> {
    let captured = capture::capture(targets, &cli.capture, &method, cli.max_size)?;
    let (report_path, closing_lines) = (captured.report_path(), captured.closing_lines(!cli.unredacted));
    let logs: Vec<_> = captured.logs.into_iter().map(|(path, log)| Capture::new(&input::name_of(&path), log)).collect();
    let own_report = ReportFile { path: report_path, format: Format::Markdown };
    // First, so that it is there even if another report cannot be written.
    cli.output.insert(0, own_report.clone());
    cli.inputs = captured.files;
    match report(&cli, &method, baseline, Some(&logs)) {
        Ok(report) => publish(report, &cli).inspect(|_| say(&closing_lines)),
        Err(error) => {
            // The program may never be caught like this again, so a mistyped option must not cost the report.
            if unfiltered_report(&cli, method, &logs).and_then(|report| save(&report, &own_report, &cli)).is_ok() {
                say(&format!("gdiff: Because of the error below, the report is of all goroutines\n{closing_lines}"));
            }
            Err(error)
        }
    }
}

/// `logs` are those of the capture that has just taken the inputs, if one has.
fn report(cli: &Cli, method: &Method, baseline: Loaded, logs: Option<&[Capture]>) -> Result<Report, Error> {
    let (mut study, loaded) = method.study(&cli.inputs)?;
    let analyses = study.triage();
    if analyses.is_empty() {
        return Err(Error::no_dump(&cli.inputs, loaded.problems));
    }
    check_outputs(cli, [&loaded, &baseline])?;
    check_filters(cli, &analyses)?;
    let logs = logs.unwrap_or(&loaded.captures);
    let mut report = Report::new(&analyses, &loaded.problems, logs, &method.filter, &view_options(cli));

    let baseline_filter = method.filter.without_baseline();
    let mut healthy = method.study_baseline(baseline.snapshots, &cli.baseline, &baseline_filter);
    let healthy = healthy.triage();
    report.compare(&analyses, &healthy, &method.filter);
    report.explain(&cli.explain, &analyses, &healthy)?;

    let mut formats = cli.output.iter().map(|file| file.format).chain([cli.format]);
    formats.try_for_each(|format| format.check_size(&report))?;
    // The process is about to end, and freeing a large run piece by piece takes a tenth of its time.
    std::mem::forget(analyses);
    std::mem::forget(study);
    Ok(report)
}

fn unfiltered_report(cli: &Cli, method: Method, logs: &[Capture]) -> Result<Report, Error> {
    let method = Method { filter: Filter::default(), ..method };
    let (mut study, loaded) = method.study(&cli.inputs)?;
    let analyses = study.triage();
    if analyses.is_empty() {
        return Err(Error::no_dump(&cli.inputs, loaded.problems));
    }
    Ok(Report::new(&analyses, &loaded.problems, logs, &method.filter, &view_options(cli)))
}

fn publish(report: Report, cli: &Cli) -> Result<Verdict, Error> {
    cli.output.iter().try_for_each(|file| save(&report, file, cli))?;
    output::print(&report, cli.format, cli.all, cli.color)?;
    let verdict = report.verdict;
    // As with the study, freeing it would only put off the end.
    std::mem::forget(report);
    Ok(verdict)
}

fn save(report: &Report, file: &ReportFile, cli: &Cli) -> Result<(), Error> {
    output::save(report, &file.path, file.format, cli.all)
        .map_err(|cause| Error::Write { path: file.path.clone(), cause })
}

/// The reports are written, so a closed standard error is no reason to fail.
fn say(lines: &str) {
    _ = io::stderr().write_all(lines.as_bytes());
}

fn view_options(cli: &Cli) -> view::Options {
    view::Options { unredacted: cli.unredacted, source_url: cli.source_url.clone() }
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

/// Empty if none was given.
fn baseline(cli: &Cli) -> Result<Loaded, Error> {
    if cli.baseline.is_empty() {
        return Ok(Loaded::default());
    }
    let loaded = load::load(&cli.baseline, cli.max_size, cli.label.as_ref())?;
    if loaded.snapshots.is_empty() { Err(Error::no_dump(&cli.baseline, loaded.problems)) } else { Ok(loaded) }
}

/// A filter that leaves nothing would make any program look healthy.
fn check_filters(cli: &Cli, analyses: &[Analysis]) -> Result<(), Error> {
    let is_out_of_focus = |placement: &Placement| matches!(placement.tier, Tier::Hidden(Hider::Focus));
    if !cli.focus.is_empty() && analyses.iter().flat_map(|analysis| &analysis.triage.placements).all(is_out_of_focus) {
        return Err(Error::NothingInFocus);
    }
    if cli.label.is_some() {
        series::check_label(analyses.iter().map(|analysis| analysis.process))?;
    }
    Ok(())
}

/// No report may replace a file that was read.
fn check_outputs(cli: &Cli, loads: [&Loaded; 2]) -> Result<(), Error> {
    let named = cli.inputs.iter().chain(&cli.baseline).chain(&cli.rules);
    let read = named.chain(loads.iter().flat_map(|loaded| &loaded.dump_files));
    let was_read = |path: &&PathBuf| path.is_file() && read.clone().any(|input| is_same_file(input, path));
    match cli.output.iter().map(|file| &file.path).find(was_read) {
        Some(path) => Err(Error::Overwrite(path.clone())),
        None => Ok(()),
    }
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
