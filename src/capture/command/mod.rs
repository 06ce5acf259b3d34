//! Takes a dump from a shell command.

mod family;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use jiff::Timestamp;

use super::complaint;
use super::dump::Dump;
use super::error::Failure;
use super::fetch::Fetcher;
use family::Family;

/// How much of the end of standard error is looked at.
const COMPLAINT_BYTES: u64 = 64 << 10;
/// Ctrl-C reaches the command too, and its end may be seen a moment before the signal is.
const SIGNAL_GRACE: Duration = Duration::from_millis(50);

/// The output goes to nameless files in `scratch`. A pipe would stay open in whatever a command that
/// succeeds leaves running, such as ssh's control master.
pub fn dump(text: &str, scratch: &Path, fetcher: &Fetcher) -> Result<Dump, Failure> {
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
    let said = tail(&stderr, COMPLAINT_BYTES)?;
    Err(Failure::Command { problem, complaint: complaint::quote(&String::from_utf8_lossy(&said), text) })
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
fn shell(text: &str) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(text);
    command
}

/// cmd does not follow the usual quoting rules. With /S it drops the outer quotes and keeps the rest as typed.
#[cfg(windows)]
fn shell(text: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/D /S /C \"{text}\""));
    command
}
