//! Which processes run under which.

use std::path::{Path, PathBuf};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, RefreshKind, System, UpdateKind};

/// One program in one process: after an `exec`, the same pid is another `Descendant`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Descendant {
    pub pid: u32,
    start_time: u64,
    /// Only its name, if gdiff may not see the path.
    binary: PathBuf,
}

impl Descendant {
    /// `shop.test (pid 4242)`
    pub fn name(&self) -> String {
        format!("{} (pid {})", crate::words::printable(&self.file_name()), self.pid)
    }

    pub fn is_go_test(&self) -> bool {
        self.file_name().ends_with(".test")
    }

    /// `go`, and the compiler, linker and others in `GOROOT/pkg/tool/OS_ARCH`. Their waits for each other are no fault.
    pub fn is_go_tool(&self) -> bool {
        self.file_name() == "go" || self.binary.ancestors().nth(2).is_some_and(|folder| folder.ends_with("pkg/tool"))
    }

    fn file_name(&self) -> std::borrow::Cow<'_, str> {
        self.binary.file_name().unwrap_or_default().to_string_lossy()
    }
}

/// The process `root` and all that run under it, in the order of their ids.
pub fn descendants(root: u32) -> Vec<Descendant> {
    let Some(system) = list(ProcessRefreshKind::nothing().with_exe(UpdateKind::Always)) else { return Vec::new() };
    let descendant = |process: &Process| Descendant {
        pid: process.pid().as_u32(),
        start_time: process.start_time(),
        binary: process.exe().unwrap_or(Path::new(process.name())).to_owned(),
    };
    let mut found: Vec<_> = under(&system, |process| process.pid() == Pid::from_u32(root)).map(descendant).collect();
    found.sort_by_key(|descendant| descendant.pid);
    found
}

/// `None` on a system that does not list its processes.
pub fn list(details: ProcessRefreshKind) -> Option<System> {
    System::new_with_specifics(RefreshKind::nothing().with_processes(details.without_tasks())).ok()
}

/// The living processes that are roots or run under one.
pub fn under(system: &System, is_root: impl Fn(&Process) -> bool) -> impl Iterator<Item = &Process> {
    let living = system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
    living.filter(move |process| lineage(process, system).any(&is_root))
}

/// The process and its ancestors. Windows keeps the id of a dead parent, so a parent that is younger than its
/// child is an unrelated process, and the chain of parents may even be a cycle.
pub fn lineage<'a>(process: &'a Process, system: &'a System) -> impl Iterator<Item = &'a Process> {
    let parent =
        |child: &&Process| system.process(child.parent()?).filter(|parent| parent.start_time() <= child.start_time());
    std::iter::successors(Some(process), parent).take(system.processes().len())
}
