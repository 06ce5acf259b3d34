//! Shows the results: one redacted view, in the syntax of each form.

mod html;
mod markdown;
mod outline;
mod terminal;
pub mod view;

use std::io::{self, Write};
use std::path::Path;

use crate::limits;
use crate::words::number;
use terminal::Terminal;
use view::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Terminal,
    #[value(alias = "md")]
    Markdown,
    Json,
    Html,
}

/// How much to show, for the forms that do not always show everything.
#[derive(Clone, Copy)]
pub struct Appearance {
    pub all: bool,
    pub width: usize,
    /// The report goes to the user's own screen, so it may show the private lines of `--source`.
    pub is_screen: bool,
}

impl Appearance {
    /// The width of a report that does not go to a terminal.
    pub const FILE_WIDTH: usize = 100;
    const NARROWEST: usize = 40;
}

#[derive(Debug, thiserror::Error)]
#[error(
    "JSON would hold {} counts, one for each stack in each dump, and its limit is {}. Give fewer dumps, or use another form",
    number(*.0 as u64),
    number(limits::JSON_COUNTS as u64)
)]
pub struct JsonTooLarge(usize);

impl Format {
    pub fn check_size(self, report: &Report) -> Result<(), JsonTooLarge> {
        let counts = report.processes.iter().map(|process| process.snapshots.len() * process.buckets.len()).sum();
        if self == Format::Json && counts > limits::JSON_COUNTS { Err(JsonTooLarge(counts)) } else { Ok(()) }
    }

    pub fn of_file(path: &Path) -> Option<Format> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "txt" => Some(Format::Terminal),
            "md" | "markdown" => Some(Format::Markdown),
            "json" => Some(Format::Json),
            "html" | "htm" => Some(Format::Html),
            _ => None,
        }
    }

    /// The terminal form has colours, which the caller strips where they are unwanted.
    pub fn write(
        self,
        report: &Report,
        Appearance { all, width, is_screen }: Appearance,
        mut out: &mut dyn Write,
    ) -> io::Result<()> {
        match self {
            Format::Terminal => {
                Terminal { out, width: width.max(Appearance::NARROWEST), all, is_screen }.report(report)
            }
            Format::Markdown => out.write_all(markdown::render(report, all).as_bytes()),
            Format::Html => html::write(report, out),
            Format::Json => {
                serde_json::to_writer(&mut out, report)?;
                writeln!(out)
            }
        }
    }
}

/// The JSON Schema of the JSON form.
pub fn json_schema() -> String {
    let generator = schemars::generate::SchemaSettings::draft2020_12().for_serialize().into_generator();
    format!("{:#}\n", generator.into_root_schema_for::<Report>().as_value())
}
