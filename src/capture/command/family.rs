//! Ends a command with all that it started.
//!
//! A process group would be simpler, but would cut the command off from the terminal, where ssh and sudo ask for
//! passwords. So the processes are found by their parents and, as a parent may be gone, by a variable that they
//! inherit.

use std::collections::HashSet;
use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, Signal, System, UpdateKind};

use crate::capture::interrupt::POLL;
use crate::capture::process::tree;

/// The time between SIGTERM and SIGKILL, in which a password prompt restores the terminal, and sudo passes the
/// signal on.
const GRACE: Duration = Duration::from_millis(500);
/// Another user's process cannot be ended, so the attempts have a limit.
const PATIENCE: Duration = Duration::from_secs(2);

/// Process ids are reused, so a process is known by its id and its start time.
type ProcessKey = (Pid, u64);

pub struct Family {
    shell: Child,
    /// The environment variable that marks the command's processes. Each command has its own name for it, so a gdiff
    /// that the command runs does not overwrite the mark.
    mark: String,
}

impl Family {
    pub fn start(command: &mut Command) -> io::Result<Family> {
        let mark = format!("GDIFF_EXEC_{:016X}", fastrand::u64(..));
        Ok(Family { shell: command.env(&mark, "1").spawn()?, mark })
    }

    pub fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.shell.try_wait()
    }

    #[cfg(target_os = "linux")]
    pub fn id(&self) -> u32 {
        self.shell.id()
    }

    /// The ids of the command and of all that it started.
    #[cfg(target_os = "linux")]
    pub fn ids(&self) -> Vec<u32> {
        let Some(system) = list() else { return vec![self.id()] };
        self.members(&system, true, &HashSet::new()).iter().map(|member| member.pid().as_u32()).collect()
    }

    /// Lists and signals the processes until none is left, because a process may start another before it ends.
    pub fn end(mut self) {
        let start = Instant::now();
        let mut asked = HashSet::new();
        while let Some(system) = list() {
            let has_shell = matches!(self.status(), Ok(None));
            let members = self.members(&system, has_shell, &asked);
            for member in &members {
                // A signal may fail because the process has just ended, which is as good. Windows has no SIGTERM.
                let must_kill = if asked.insert(key(member)) {
                    member.kill_with(Signal::Term).is_none()
                } else {
                    start.elapsed() > GRACE
                };
                if must_kill {
                    member.kill();
                }
            }
            if members.is_empty() || start.elapsed() > PATIENCE {
                break;
            }
            std::thread::sleep(POLL);
        }
        // For a system that does not list its processes.
        if self.shell.kill().is_ok() {
            let _ = self.shell.wait();
        }
    }

    /// Parents come first, so that no shell sees its command end and goes on to the next.
    fn members<'a>(&self, system: &'a System, has_shell: bool, known: &HashSet<ProcessKey>) -> Vec<&'a Process> {
        // Once the shell has been waited for, its id may belong to another process.
        let shell = has_shell.then(|| Pid::from_u32(self.shell.id()));
        let is_marked = |process: &Process| {
            process.environ().iter().any(|variable| variable.as_encoded_bytes().starts_with(self.mark.as_bytes()))
        };
        let is_ours =
            |process: &Process| Some(process.pid()) == shell || known.contains(&key(process)) || is_marked(process);
        let mut members: Vec<_> = tree::under(system, is_ours).collect();
        members.sort_by_cached_key(|member| tree::lineage(member, system).count());
        members
    }
}

fn list() -> Option<System> {
    tree::list(ProcessRefreshKind::nothing().with_environ(UpdateKind::Always))
}

fn key(process: &Process) -> ProcessKey {
    (process.pid(), process.start_time())
}
