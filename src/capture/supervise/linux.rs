//! Stands between the command and its caller: passes signals in and the exit status out.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::{Cause, Origin};

use super::lookout::Lookout;
use crate::capture::command::{self, Family};
use crate::capture::error::say;
use crate::capture::interrupt::is_ignored;
use crate::capture::{Error, Judge, Options, Publish};

/// The signals by which a job is cancelled.
const CANCELLING: [i32; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];
/// A shell dies of a signal at once, so gdiff waits this long for the programs under it to shut down.
const SHUTDOWN: Duration = Duration::from_secs(5);
/// A shell reports a process that a signal ended as this plus the signal's number.
const EXIT_SIGNALLED: i32 = 128;
const EXIT_FINDING: u8 = 1;

/// Returns the command's exit status. With `ends_when_stuck`, a finding ends the command.
pub fn supervise(
    text: &str,
    options: &Options,
    judge: &dyn Judge,
    publish: &Publish,
    ends_when_stuck: bool,
) -> Result<u8, Error> {
    let signals = catch_signals().map_err(Error::Run)?;
    // A process whose parent ends then stays under gdiff, where it can be found and may be read.
    set_child_subreaper(Some(getpid())).map_err(|cause| Error::Run(cause.into()))?;
    let family = Family::start(&mut command::shell(&without_waiting_shell(text))).map_err(Error::Run)?;
    let mut lookout = Lookout::new(options, judge, publish);
    let (mut status, mut is_cancelled) = (None, false);
    loop {
        // Every signal is handled before the command's end, which that signal may have caused.
        let first = signals.recv_timeout(lookout.time_to_next_step()).ok();
        for origin in first.into_iter().chain(signals.try_iter()).filter(|origin| origin.signal != SIGCHLD) {
            let is_first_cancel = CANCELLING.contains(&origin.signal) && !std::mem::replace(&mut is_cancelled, true);
            if is_first_cancel {
                lookout.take_last_dumps();
            }
            pass_on(&origin, &family);
            if is_first_cancel {
                lookout.report_cancellation(signal_hook::low_level::signal_name(origin.signal).unwrap_or("a signal"));
            }
        }
        reap(family.id(), &mut status);
        if let Some(status) = status {
            let start = Instant::now();
            while is_cancelled && reap(family.id(), &mut None) && start.elapsed() < SHUTDOWN {
                _ = signals.recv_timeout(SHUTDOWN.saturating_sub(start.elapsed()));
            }
            return Ok(status);
        }
        if lookout.step() && ends_when_stuck {
            say("Ending the command, because of --check");
            family.end();
            return Ok(EXIT_FINDING);
        }
    }
}

fn catch_signals() -> std::io::Result<Receiver<Origin>> {
    let passed_on = CANCELLING.into_iter().chain([SIGUSR1, SIGUSR2]).filter(|signal| !is_ignored(*signal));
    let mut signals = SignalsInfo::<WithOrigin>::new(passed_on.chain([SIGCHLD]))?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || signals.forever().try_for_each(|origin| sender.send(origin)));
    Ok(receiver)
}

/// Puts `exec` before a lone program. Otherwise dash stays as its parent, dies of a signal that the program handles,
/// and gives its own exit status in place of the program's.
fn without_waiting_shell(text: &str) -> String {
    let program = text.split_whitespace().next().unwrap_or_default();
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let is_file = match program.contains('/') {
        true => Path::new(program).is_file(),
        false => std::env::split_paths(&folders).any(|folder| folder.join(program).is_file()),
    };
    if is_file && command::is_simple(text) { format!("exec {text}") } else { text.to_owned() }
}

fn pass_on(origin: &Origin, family: &Family) {
    let pids = match origin.signal {
        // The terminal has sent these to the command too.
        SIGINT | SIGQUIT if origin.cause == Cause::Kernel => Vec::new(),
        SIGUSR1 | SIGUSR2 => vec![family.id()],
        // Neither a shell nor `go test` passes these on to its children.
        _ => family.ids(),
    };
    for pid in pids.into_iter().filter_map(|pid| Pid::from_raw(pid as i32)) {
        // The process may have ended, or be another user's.
        _ = Signal::from_named_raw(origin.signal).map(|signal| kill_process(pid, signal));
    }
}

/// Collects every child that has ended, orphans too, and notes the command's exit status.
/// Returns whether any child is left.
fn reap(command: u32, status: &mut Option<u8>) -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some((pid, ended))) if pid.as_raw_pid() as u32 == command => {
                let code = ended.exit_status().or(ended.terminating_signal().map(|signal| EXIT_SIGNALLED + signal));
                *status = code.map(|code| code as u8);
            }
            Ok(Some(_)) => {}
            outcome => return outcome.is_ok(),
        }
    }
}
