//! Takes a dump from a shell command.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use jiff::Timestamp;
use sysinfo::{Pid, Process, ProcessRefreshKind, RefreshKind, System};

use super::complaint;
use super::dump::Dump;
use super::error::Failure;
use super::fetch::Fetcher;

/// How much of the end of standard error is looked at.
const COMPLAINT_BYTES: u64 = 64 << 10;
/// Ctrl-C reaches the command too, and its end may be seen a moment before the signal is.
const SIGNAL_GRACE: Duration = Duration::from_millis(50);

/// The output goes to nameless files in `scratch`. A pipe would stay open in whatever the command leaves
/// running, such as ssh's control master.
pub fn dump(text: &str, scratch: &Path, fetcher: &Fetcher) -> Result<Dump, Failure> {
    let time = Timestamp::now();
    let (mut child, stdout, stderr) = start(text, scratch).map_err(cannot_run)?;
    let problem = match wait(&mut child, [&stdout, &stderr], fetcher) {
        Ok(Some(status)) if status.success() => match fetcher.check(tail(&stdout, fetcher.answer_bytes)?, time) {
            Err(Failure::NoDump(what)) => format!("printed no dump: its output {what}"),
            outcome => return outcome,
        },
        Ok(Some(status)) => {
            fetcher.interrupt.sleep(SIGNAL_GRACE)?;
            format!("failed ({status})")
        }
        stopped => {
            end(&mut child);
            stopped?;
            format!("stalled, and was ended after {:?} (raise --timeout if it needs longer)", fetcher.timeout)
        }
    };
    let said = tail(&stderr, COMPLAINT_BYTES)?;
    Err(Failure::Command { problem, complaint: complaint::quote(&String::from_utf8_lossy(&said), text) })
}

fn start(text: &str, scratch: &Path) -> io::Result<(Child, File, File)> {
    let (stdout, stderr) = (tempfile::tempfile_in(scratch)?, tempfile::tempfile_in(scratch)?);
    let child = shell(text).stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    Ok((child, stdout, stderr))
}

/// Gives `None` when the time runs out.
fn wait(child: &mut Child, outputs: [&File; 2], fetcher: &Fetcher) -> Result<Option<ExitStatus>, Failure> {
    let is_too_large = |file: &&File| file.metadata().is_ok_and(|metadata| metadata.len() > fetcher.answer_bytes);
    let ended = || {
        let status = child.try_wait().map_err(cannot_run).transpose();
        if outputs.iter().any(is_too_large) { Some(Err(Failure::TooLarge(fetcher.answer_bytes))) } else { status }
    };
    fetcher.interrupt.poll(fetcher.timeout, ended)?.transpose()
}

/// Ends the shell and all that it started. A process group would be simpler, but would cut the command off
/// from the terminal, where ssh and sudo ask for passwords.
fn end(child: &mut Child) {
    // Once a process has been waited for, its id may be another's.
    if !matches!(child.try_wait(), Ok(None)) {
        return;
    }
    // Listed first, because the shell's children get a new parent when it ends.
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_processes(ProcessRefreshKind::nothing().without_tasks()),
    );
    // It may have ended by itself meanwhile, which is as good.
    let _ = child.kill();
    if let Ok(system) = &system
        && let Some(shell) = system.process(Pid::from_u32(child.id()))
    {
        end_descendants(shell, system);
    }
    let _ = child.wait();
}

fn end_descendants(parent: &Process, system: &System) {
    // Windows keeps the id of a dead parent, so a process older than its parent is a stranger.
    let is_child =
        |process: &&Process| process.parent() == Some(parent.pid()) && process.start_time() >= parent.start_time();
    for child in system.processes().values().filter(is_child) {
        let _ = child.kill();
        end_descendants(child, system);
    }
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
