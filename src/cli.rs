//! The command line, as the user typed it.

use std::path::PathBuf;

use clap::{ColorChoice, Parser, ValueEnum, ValueHint};

use crate::model::Label;
use crate::report::Format;
use crate::report::view::SourceUrl;
use crate::triage::Pattern;
use crate::{capture, limits, series};

const EXAMPLES: &str = "\
Examples:
  gdiff http://localhost:6060             take three dumps, keep them, report
  gdiff --check --run 'go test ./...'     end a hung test at once, with its cause
  gdiff dump1 dump2 dump3 -o report.md    write a report to post in an issue
  kubectl logs --previous POD | gdiff -   read a crash out of a log";

/// Finds hangs and leaks in Go goroutine dumps.
#[derive(Parser)]
#[command(name = "gdiff", version, after_help = EXAMPLES, arg_required_else_help = true, max_term_width = 100)]
pub struct Cli {
    /// Dumps, logs, folders, archives, pprof URLs, or - for standard input
    #[arg(value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,

    /// Also write a .md, .html, .json or .txt report (repeatable)
    #[arg(short, long, value_name = "FILE", value_parser = report_file)]
    pub output: Vec<ReportFile>,

    /// Print as terminal (default), markdown, json or html
    #[arg(
        long,
        value_name = "FORM",
        default_value = "terminal",
        hide_default_value = true,
        hide_possible_values = true
    )]
    pub format: Format,

    /// Use colour: auto (default), always or never
    #[arg(long, value_name = "WHEN", default_value = "auto", hide_default_value = true, hide_possible_values = true)]
    pub color: ColorChoice,

    /// Exit with 1 when there is a finding
    #[arg(long)]
    pub check: bool,

    /// List every stack
    #[arg(long)]
    pub all: bool,

    /// Say all that is known of a function or a goroutine id
    #[arg(long, value_name = "WHAT")]
    pub explain: Vec<Pattern>,

    /// Keep only stacks with a function of this name or regex
    #[arg(long, value_name = "NAME", value_parser = name)]
    pub focus: Vec<Pattern>,

    /// Drop stacks with a function of this name or regex
    #[arg(long, value_name = "NAME", value_parser = name)]
    pub ignore: Vec<Pattern>,

    /// Keep only goroutines with this profiler label
    #[arg(long, value_name = "KEY=VALUE")]
    pub label: Option<Label>,

    /// Count stacks that rest in this healthy dump as idle
    #[arg(long, value_name = "DUMP")]
    pub baseline: Vec<PathBuf>,

    /// Read the program's source in this folder (repeatable)
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub source: Vec<PathBuf>,

    /// The project's own rules [default: .gdiff.toml]
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,

    /// Link the main module, as [MODULE=]https://…/blob/TAG
    #[arg(long, value_name = "URL")]
    pub source_url: Option<SourceUrl>,

    /// Keep paths, label values and addresses
    #[arg(long)]
    pub unredacted: bool,

    /// The most that one input may unpack to [default: 4GiB]
    #[arg(long, value_name = "SIZE", default_value_t = limits::INPUT_BYTES, hide_default_value = true, value_parser = size)]
    pub max_size: u64,

    /// Print man, schema, or bash, zsh, fish, powershell completions
    #[arg(long, value_name = "WHAT", hide_possible_values = true, exclusive = true)]
    pub generate: Option<Generated>,

    #[command(flatten)]
    pub series: series::Options,

    #[command(flatten)]
    pub capture: capture::Options,
}

#[derive(Clone)]
pub struct ReportFile {
    pub path: PathBuf,
    pub format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Generated {
    Man,
    Schema,
    Bash,
    Zsh,
    Fish,
    Powershell,
}

fn report_file(text: &str) -> Result<ReportFile, &'static str> {
    let path = PathBuf::from(text);
    let format =
        Format::of_file(&path).ok_or("the name must end in .md, .html, .json or .txt, which picks the form")?;
    Ok(ReportFile { path, format })
}

/// An empty name, as from an unset variable in a script, would match every stack.
fn name(text: &str) -> Result<Pattern, &'static str> {
    Some(Pattern::from(text)).filter(|pattern| !pattern.text().is_empty()).ok_or("give a function's name or a regex")
}

fn size(text: &str) -> Result<u64, String> {
    text.parse::<bytesize::ByteSize>().map(|size| size.0)
}
