//! The whole job, from the command line to the reports.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use same_file::Handle;

use crate::capture::{self, Captured, Target, say};
use crate::cli::{Cli, ReportFile};
use crate::error::Error;
use crate::load::{self, Capture, Loaded};
use crate::model::CaptureLog;
use crate::report::Format;
use crate::report::view::{self, Analysis, Report};
use crate::rules::Rules;
use crate::study::Method;
use crate::triage::{Filter, Hider, Placement, Tier, Verdict};
use crate::{input, output, series, source};

const DEFAULT_RULES: &str = ".gdiff.toml";

/// Returns the exit code.
pub fn run(cli: Cli) -> Result<u8, Error> {
    if let Some(what) = cli.generate {
        return Ok(output::generate(what).map(|()| 0)?);
    }
    let targets = capture::targets(&cli.inputs, &cli.capture)?;
    if cli.inputs.is_empty() && targets.is_empty() && cli.capture.run.is_none() {
        return Err(Error::NoInput);
    }
    refuse_addresses(&cli)?;
    if !targets.is_empty() {
        check_output_folders(&cli)?;
    }
    let mut method = Method {
        rules: rules(cli.rules.as_deref())?,
        source: source::Folders::new(&cli.source)?,
        filter: Filter::new(cli.focus.clone(), cli.ignore.clone(), cli.label.clone()),
        series: cli.series.clone(),
        max_bytes: cli.max_size,
    };
    let mut baseline = baseline(&cli)?;
    baseline.snapshots.iter().for_each(|snapshot| method.filter.add_baseline(snapshot));
    let healthy = series::processes(std::mem::take(&mut baseline.snapshots), &cli.baseline, &method.series).into();
    let job = Job { cli, method, baseline, healthy, has_found: Mutex::new(false) };
    let (cli, publish) = (&job.cli, |captured: &Captured| job.publish_on_the_way(captured));
    if let Some(command) = &cli.capture.run {
        return Ok(capture::supervise(command, &cli.capture, &job.method, &publish, cli.check)?);
    }
    let has_found = if targets.is_empty() { job.read_files()? } else { job.take_dumps(&targets, &publish)? };
    Ok((cli.check && has_found).into())
}

struct Job {
    cli: Cli,
    method: Method,
    baseline: Loaded,
    /// The baseline's processes, which all reports share. Its snapshots have moved here.
    healthy: Arc<[series::Process]>,
    /// Whether any report of a capture has been suspect. The lock also keeps two targets from reporting at once.
    has_found: Mutex<bool>,
}

/// Whether the process ends after a report. Freeing a large run piece by piece takes a tenth of its time.
#[derive(Clone, Copy, PartialEq)]
enum Afterwards {
    Exit,
    GoOn,
}

impl Job {
    fn read_files(&self) -> Result<bool, Error> {
        let report = std::mem::ManuallyDrop::new(self.report(&self.cli.inputs, None, Afterwards::Exit)?);
        self.publish(&report)?;
        Ok(report.verdict == Verdict::Suspect)
    }

    fn take_dumps(&self, targets: &[Target], publish: &capture::Publish) -> Result<bool, Error> {
        let Job { cli, method, .. } = self;
        let captured = capture::capture(targets, &cli.capture, method, publish, cli.max_size)?;
        let has_found = self.publish_capture(&captured, Afterwards::Exit)?;
        if cli.check && cli.capture.watch && !has_found && captured.has_lost_target() {
            return Err(Error::WatchBroken);
        }
        Ok(has_found)
    }

    /// A report that cannot be written is no reason to end a watch, or the user's command.
    fn publish_on_the_way(&self, captured: &Captured) {
        if let Err(error) = self.publish_capture(captured, Afterwards::GoOn) {
            error.show();
        }
    }

    /// The program may never be caught like this again, so neither a mistyped option nor a full disk may cost the report.
    fn publish_capture(&self, captured: &Captured, afterwards: Afterwards) -> Result<bool, Error> {
        let mut has_found = self.has_found.lock().expect("a panic ends gdiff");
        let capture = |(path, log): &(PathBuf, CaptureLog)| Capture::new(&input::name_of(path), log.clone());
        let logs: Vec<_> = captured.logs.iter().map(capture).collect();
        let (report, misuse) = match self.report(&captured.files, Some(&logs), afterwards) {
            Ok(report) => (report, None),
            Err(error) => match self.unfiltered_report(&captured.files, &logs) {
                Ok(report) => (report, Some(error)),
                Err(_) => return Err(error),
            },
        };
        let saved = self.save(&report, &ReportFile { path: captured.report_path.clone(), format: Format::Markdown });
        let published = if misuse.is_none() { self.publish(&report) } else { Ok(()) };
        if misuse.is_some() {
            say("Because of the error below, the report is of all goroutines");
        }
        // A closed standard error is no reason to fail.
        _ = io::stderr().write_all(captured.closing_lines(saved.is_ok(), !self.cli.unredacted).as_bytes());
        *has_found |= report.verdict == Verdict::Suspect;
        if report.verdict == Verdict::Suspect && captured.is_news {
            capture::alert(&self.cli.capture, &captured.report_path);
        }
        misuse.map_or(published.and(saved), Err).map(|()| *has_found)
    }

    /// `logs` are those of the capture that has just taken the inputs, if one has.
    fn report(&self, inputs: &[PathBuf], logs: Option<&[Capture]>, afterwards: Afterwards) -> Result<Report, Error> {
        let Job { cli, method, baseline, .. } = self;
        let (study, loaded) = method.study(inputs)?;
        let analyses = study.triage();
        if analyses.is_empty() {
            return Err(Error::no_dump(inputs, loaded.problems));
        }
        check_outputs(cli, [&loaded, baseline])?;
        check_filters(cli, &analyses)?;
        let logs = logs.unwrap_or(&loaded.captures);
        let mut report = Report::new(&analyses, &loaded.problems, logs, &method.filter, &view_options(cli));

        let baseline_filter = method.filter.without_baseline();
        let healthy = method.study_baseline(self.healthy.clone(), &baseline_filter);
        let healthy = healthy.triage();
        report.compare(&analyses, &healthy, &method.filter);
        report.explain(&cli.explain, &analyses, &healthy)?;

        let mut formats = cli.output.iter().map(|file| file.format).chain([cli.format]);
        formats.try_for_each(|format| format.check_size(&report))?;
        if afterwards == Afterwards::Exit {
            std::mem::forget(analyses);
            std::mem::forget(study);
        }
        Ok(report)
    }

    fn unfiltered_report(&self, inputs: &[PathBuf], logs: &[Capture]) -> Result<Report, Error> {
        let Job { cli, method, .. } = self;
        let (rules, source) = (rules(cli.rules.as_deref())?, source::Folders::new(&cli.source)?);
        let method = Method { rules, source, filter: Filter::default(), series: method.series.clone(), ..*method };
        let (study, loaded) = method.study(inputs)?;
        let analyses = study.triage();
        if analyses.is_empty() {
            return Err(Error::no_dump(inputs, loaded.problems));
        }
        Ok(Report::new(&analyses, &loaded.problems, logs, &method.filter, &view_options(cli)))
    }

    /// Puts the report everywhere that it can, and then gives the first failure.
    fn publish(&self, report: &Report) -> Result<(), Error> {
        let cli = &self.cli;
        let saved: Vec<_> = cli.output.iter().map(|file| self.save(report, file)).collect();
        // The command of --run owns standard output, which may be data, unless the user asks for data from gdiff.
        let is_aside = cli.capture.run.is_some() && cli.format == Format::Terminal;
        let printed = match is_aside {
            true => output::print(io::stderr().lock(), report, cli),
            false => output::print(io::stdout().lock(), report, cli),
        };
        saved.into_iter().chain([printed.map_err(Error::Print)]).collect()
    }

    fn save(&self, report: &Report, file: &ReportFile) -> Result<(), Error> {
        output::save(report, &file.path, file.format, self.cli.all)
            .map_err(|cause| Error::Write { path: file.path.clone(), cause })
    }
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

/// As a path, a URL would be quoted in an error, password and all.
fn refuse_addresses(cli: &Cli) -> Result<(), Error> {
    let flags = [
        ("--baseline", "saved dumps, such as the folder of an earlier capture", &cli.baseline[..]),
        ("--source", "a folder on this machine", &cli.source[..]),
        ("--rules", "a file on this machine", cli.rules.as_slice()),
    ];
    let misused = flags.into_iter().find(|(.., paths)| paths.iter().any(|path| capture::is_address(path)));
    misused.map_or(Ok(()), |(flag, takes, _)| Err(Error::Address { flag, takes }))
}

/// A mistyped `-o` must not come to light only after a night's watch. The folder of `--save` is yet to be made.
fn check_output_folders(cli: &Cli) -> Result<(), Error> {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_default();
    let save = cli.capture.save.as_deref().map(absolute).unwrap_or_default();
    cli.output.iter().try_for_each(|ReportFile { path, .. }| match output::draft(path) {
        Err(_) if absolute(path).parent().is_some_and(|folder| !folder.exists() && save.starts_with(folder)) => Ok(()),
        outcome => outcome.map(drop).map_err(|cause| Error::Write { path: path.clone(), cause }),
    })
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
    // All the goroutines of an excerpt, such as goleak's report, may well be known ones.
    if analyses.iter().all(|analysis| analysis.process.is_whole() && analysis.triage.is_all_filtered_out()) {
        return Err(Error::AllHidden);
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
