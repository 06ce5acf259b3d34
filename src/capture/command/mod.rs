//! Runs the user's shell commands: for a dump, and for an alert.

mod complaint;
mod family;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use jiff::Timestamp;

pub use family::Family;

use super::error::{Failure, say};
use super::fetch::{FetchedDump, Fetcher};
use super::interrupt::Interrupt;
use super::{Options, folder};
use crate::model::EndCause;

/// How much of the end of standard error is looked at.
const COMPLAINT_BYTES: u64 = 64 << 10;
/// Ctrl-C reaches the command too, so gdiff may see the command exit a moment before it gets the signal itself.
const SIGNAL_GRACE: Duration = Duration::from_millis(50);
const REPORT_ARGUMENT: &str = if cfg!(windows) { "\"%GDIFF_REPORT%\"" } else { "\"$GDIFF_REPORT\"" };

/// The output goes to nameless files in `scratch`. A pipe would stay open in whatever a command that
/// succeeds leaves running, such as ssh's control master.
pub fn dump(text: &str, scratch: &Path, fetcher: &Fetcher) -> Result<FetchedDump, Failure> {
    let time = Timestamp::now();
    let (mut family, stdout, stderr) = start(text, scratch).map_err(cannot_run)?;
    let status = wait(&mut family, [&stdout, &stderr], fetcher);
    if !matches!(status, Ok(Some(status)) if status.success()) {
        family.end();
    }
    let problem = match status? {
        Some(status) if status.success() => match fetcher.check(tail(&stdout, fetcher.answer_bytes)?, time) {
            Err(Failure::NoDump(what)) => format!("printed no dump: its output {what}"),
            outcome => return outcome,
        },
        Some(status) => {
            fetcher.interrupt.sleep(SIGNAL_GRACE)?;
            format!("failed ({status})")
        }
        None => format!("stalled, and was ended after {:?} (raise --timeout if it needs longer)", fetcher.timeout),
    };
    // A full disk also makes a command fail, which must not be reported as an outage of the program.
    folder::check_room(scratch)?;
    let said = tail(&stderr, COMPLAINT_BYTES)?;
    let said = String::from_utf8_lossy(&said);
    // A command fails when the program is down, but a denial shows nothing of the program.
    let end_cause = if complaint::is_denial(&said) { EndCause::Other } else { EndCause::Silence };
    Err(Failure::Command { problem, complaint: complaint::quote(&said, text), end_cause })
}

/// Runs the command of `--on-finding`, if there is one. The path is passed as data, and is never part of the command.
pub fn alert(options: &Options, report: &Path) {
    let Some(text) = &options.on_finding else { return };
    let takes_path = is_simple(text) && !text.contains(['$', '%', '<', '>', '#']);
    let mut command = shell(&if takes_path { format!("{text} {REPORT_ARGUMENT}") } else { text.clone() });
    #[cfg(not(windows))]
    command.arg("sh").arg(report);
    // The command's output goes to standard error, as standard output is reserved for the report.
    command.env("GDIFF_REPORT", report).stdin(Stdio::null()).stdout(io::stderr());
    let mut family = match Family::start(&mut command) {
        Ok(family) => family,
        Err(cause) => return say(&format!("The command of --on-finding could not be run ({})", cause.kind())),
    };
    match Interrupt::default().poll(options.timeout(), || family.status().transpose()) {
        Ok(Some(Ok(status))) if status.success() => {}
        Ok(Some(Ok(status))) => say(&format!("The command of --on-finding failed ({status})")),
        _ => {
            family.end();
            say(&format!("The command of --on-finding was ended after {:?}. --timeout sets that", options.timeout()));
        }
    }
}

/// Whether a shell command can be no more than one program with its arguments.
pub fn is_simple(text: &str) -> bool {
    !text.contains([';', '&', '|', '(', '`', '\n'])
}

fn start(text: &str, scratch: &Path) -> io::Result<(Family, File, File)> {
    let (stdout, stderr) = (tempfile::tempfile_in(scratch)?, tempfile::tempfile_in(scratch)?);
    let family =
        Family::start(shell(text).stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?))?;
    Ok((family, stdout, stderr))
}

/// Gives `None` when the time runs out.
fn wait(family: &mut Family, outputs: [&File; 2], fetcher: &Fetcher) -> Result<Option<ExitStatus>, Failure> {
    let is_too_large = |file: &&File| file.metadata().is_ok_and(|metadata| metadata.len() > fetcher.answer_bytes);
    let ended = || {
        let status = family.status().map_err(cannot_run).transpose();
        if outputs.iter().any(is_too_large) { Some(Err(Failure::TooLarge(fetcher.answer_bytes))) } else { status }
    };
    fetcher.interrupt.poll(fetcher.timeout, ended)?.transpose()
}

fn tail(mut file: &File, most: u64) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let length = file.metadata().map_err(cannot_run)?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(most))).map_err(cannot_run)?;
    file.take(most).read_to_end(&mut bytes).map_err(cannot_run)?;
    Ok(bytes)
}

fn cannot_run(cause: io::Error) -> Failure {
    Failure::Spawn(cause.kind())
}

#[cfg(not(windows))]
pub fn shell(text: &str) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(text);
    command
}

/// cmd does not follow the usual quoting rules. With /S it drops the outer quotes and keeps the rest as typed.
#[cfg(windows)]
pub fn shell(text: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/D /S /C \"{text}\""));
    command
}
