//! Takes dumps from a process on this machine, through `live`.

pub mod tree;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::error::Failure;
use super::folder::{self, Saved};
use super::interrupt::Interrupt;
use crate::live;
use tree::Descendant;

/// A tracer, a CPU limiter or a snapshot stops a process for less than this.
const BRIEF_HALT: Duration = Duration::from_secs(2);
/// Enough for a supervisor, and still a short note.
const UNREAD_NAMED: usize = 8;
const BUFFER_BYTES: usize = 256 << 10;

/// A process to read.
pub struct Subject {
    pid: u32,
    /// Set if the user named an ancestor, and not this process.
    found: Option<Discovery>,
    /// The ids of some Go programs that run under this one, as under a supervisor.
    unread: Vec<u32>,
}

struct Discovery {
    name: String,
    under: u32,
    is_test: bool,
    is_alone: bool,
}

impl Subject {
    /// The process if it is a Go program. If it is a shell, an init or the `go` command, the Go programs under it.
    pub fn all_at(pid: u32) -> Vec<Subject> {
        let mut members = tree::descendants(pid);
        if members.iter().any(|member| member.pid == pid && is_wanted(member)) {
            let others = members.iter().filter(|member| member.pid != pid && !member.is_go_tool());
            let unread = others.filter(|member| live::is_go(member.pid).unwrap_or(false)).take(UNREAD_NAMED);
            return vec![Subject { pid, found: None, unread: unread.map(|member| member.pid).collect() }];
        }
        members.retain(is_wanted);
        let is_alone = members.len() == 1;
        let subject = |member: &Descendant| {
            let found = Discovery { name: member.name(), under: pid, is_test: member.is_go_test(), is_alone };
            Subject { pid: member.pid, found: Some(found), unread: Vec::new() }
        };
        match &members[..] {
            // If this process cannot be read, the attempt says why.
            [] => vec![Subject { pid, found: None, unread: Vec::new() }],
            members => members.iter().map(subject).collect(),
        }
    }

    pub fn name(&self) -> Option<String> {
        Some(self.found.as_ref()?.name.clone())
    }

    pub fn note(&self) -> Option<String> {
        if !self.unread.is_empty() {
            let options: Vec<_> = self.unread.iter().map(|pid| format!("--pid {pid}")).collect();
            return Some(format!(
                "Other Go programs run under this one, and need their own option: {}",
                options.join(" ")
            ));
        }
        Some(format!("gdiff found this Go program under process {}", self.found.as_ref()?.under))
    }
}

/// The Go programs that start in the trees of `--pid` while dumps are taken. They are not read, but must be named.
pub struct Latecomers {
    roots: Vec<u32>,
    known: Vec<u32>,
    /// Those of the last listing. One that is in no second listing was too brief to hang.
    seen_once: Vec<Descendant>,
    pub names: Vec<String>,
}

impl Latecomers {
    pub fn new<'a>(pids: &[u32], subjects: impl Iterator<Item = &'a Subject>) -> Latecomers {
        let is_tree =
            |&root: &u32| tree::descendants(root).iter().any(|member| member.pid == root && !is_wanted(member));
        let (roots, known) =
            (pids.iter().copied().filter(is_tree).collect(), subjects.map(|subject| subject.pid).collect());
        Latecomers { roots, known, seen_once: Vec::new(), names: Vec::new() }
    }

    /// Lists the trees again, and returns the names that are new.
    pub fn look(&mut self) -> &[String] {
        let (named, before) = (self.names.len(), std::mem::take(&mut self.seen_once));
        for member in self.roots.iter().flat_map(|&root| tree::descendants(root)) {
            if self.names.len() == UNREAD_NAMED || self.known.contains(&member.pid) || !is_wanted(&member) {
                continue;
            }
            if before.contains(&member) {
                self.known.push(member.pid);
                self.names.push(member.name());
            } else {
                self.seen_once.push(member);
            }
        }
        &self.names[named..]
    }
}

/// A process that may not be read is kept, so that the report says so.
fn is_wanted(process: &Descendant) -> bool {
    !process.is_go_tool() && live::is_go(process.pid).unwrap_or_else(|cause| !is_no_program(&cause))
}

/// Whether a process that could not be opened has ended, or never had Go code.
pub fn is_no_program(cause: &live::Error) -> bool {
    cause.is_gone() || matches!(cause, live::Error::NotGo { .. } | live::Error::NoProcess(_))
}

pub struct Reader<'a> {
    subject: &'a Subject,
    target: Option<live::Target>,
    /// How many more dumps are wanted, if that is known.
    remaining: Option<u32>,
}

impl<'a> Reader<'a> {
    pub fn new(subject: &'a Subject, count: Option<u32>) -> Reader<'a> {
        Reader { subject, target: None, remaining: count }
    }

    /// The first dump is taken even of a halted process, since it shows where the process stands.
    pub fn dump(&mut self, folder: &Path, interrupt: &Interrupt) -> Result<Saved, Failure> {
        if self.target.is_some() {
            self.wait_while_halted(interrupt)?;
        }
        match (save_dump(&mut self.target, self.subject.pid, folder, self.remaining == Some(1)), &self.subject.found) {
            (Ok(path), _) => {
                self.remaining = self.remaining.and_then(|count| count.checked_sub(1));
                Ok(Saved { path, newest_id: None })
            }
            (Err(live::Error::Write(cause)), _) => Err(Failure::save(cause)),
            // In a tree, programs come and go. Only the end of a lone server is an outage.
            (Err(cause), Some(found)) if is_no_program(&cause) && found.is_test => Err(Failure::TestEnded),
            (Err(cause), Some(found)) if is_no_program(&cause) && !found.is_alone => Err(Failure::ProgramEnded),
            (Err(cause), _) => Err(cause.into()),
        }
    }

    pub fn wait_while_halted(&self, interrupt: &Interrupt) -> Result<(), Failure> {
        let mut halt = None;
        interrupt.poll(BRIEF_HALT, || {
            halt = live::halt_of(self.subject.pid);
            halt.is_none().then_some(())
        })?;
        halt.map_or(Ok(()), |halt| Err(Failure::Halted(halt)))
    }
}

/// Opens the process if `target` is not open yet.
pub fn save_dump(
    target: &mut Option<live::Target>,
    pid: u32,
    folder: &Path,
    is_last: bool,
) -> Result<PathBuf, live::Error> {
    let target = match target {
        Some(target) => target,
        closed => closed.insert(live::Target::open(pid)?),
    };
    let saved = folder::save_text(folder, |file| {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
        target.dump(&mut out, is_last).map_err(io::Error::other)?;
        out.flush()
    });
    saved.map_err(|cause| cause.downcast().unwrap_or_else(live::Error::Write))
}
