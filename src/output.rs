//! Puts reports where they were asked for: on standard output, and in files.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, StripStream};
use clap::{ColorChoice, CommandFactory};
use clap_complete::Shell;

use crate::cli::{Cli, Generated};
use crate::report::view::Report;
use crate::report::{self, Appearance, Format};

const BUFFER_BYTES: usize = 64 << 10;

pub fn print(out: impl RawStream + AsLockedWrite, report: &Report, cli: &Cli) -> io::Result<()> {
    let (&Cli { format, all, color, .. }, is_screen) = (cli, out.is_terminal());
    let columns = || std::env::var("COLUMNS").ok()?.parse().ok();
    let size = terminal_size::terminal_size().filter(|_| is_screen);
    let width = size.map(|(width, _)| usize::from(width.0)).or_else(columns);
    let choice = match color {
        // The other forms have no colours, and need not be searched for any.
        _ if format != Format::Terminal => anstream::ColorChoice::AlwaysAnsi,
        ColorChoice::Auto => anstream::ColorChoice::Auto,
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
    };
    let appearance = Appearance { all, width: width.unwrap_or(Appearance::FILE_WIDTH), is_screen };
    ignoring_closed_pipe(buffered(AutoStream::new(out, choice), |out| format.write(report, appearance, out)))
}

/// Writes beside the target and renames, so that the file is there whole or not at all.
pub fn save(report: &Report, path: &Path, format: Format, all: bool) -> io::Result<()> {
    let mut file = draft(path)?;
    let write = |out: &mut dyn Write| {
        format.write(report, Appearance { all, width: Appearance::FILE_WIDTH, is_screen: false }, out)
    };
    match format {
        Format::Terminal => buffered(StripStream::new(file.as_file_mut()), write)?,
        _ => buffered(file.as_file_mut(), write)?,
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// An empty file beside `path`, which is removed when it is dropped.
pub fn draft(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::Builder::new().prefix(".gdiff-").make_in(folder, |path| std::fs::File::create_new(path))
}

pub fn generate(what: Generated) -> io::Result<()> {
    let mut text = Vec::new();
    let mut complete = |shell| clap_complete::generate(shell, &mut Cli::command(), "gdiff", &mut text);
    match what {
        Generated::Bash => complete(Shell::Bash),
        Generated::Zsh => complete(Shell::Zsh),
        Generated::Fish => complete(Shell::Fish),
        Generated::Powershell => complete(Shell::PowerShell),
        Generated::Man => clap_mangen::Man::new(Cli::command()).render(&mut text)?,
        Generated::Schema => text = report::json_schema().into_bytes(),
    }
    ignoring_closed_pipe(io::stdout().write_all(&text))
}

fn buffered(out: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    write(&mut out)?;
    out.flush()
}

fn ignoring_closed_pipe(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
