//! Tells from /proc and the cgroup files whether Linux keeps a process from running.

use std::fs;
use std::path::Path;

use super::cgroups;
use super::process::{path, read_text, value_after};
use crate::model::Halt;

/// `None` for a process that runs, or that is not there.
pub fn halt_of(pid: u32) -> Option<Halt> {
    if cgroups::folders(pid, "freezer").iter().any(|folder| is_frozen(folder)) {
        return Some(Halt::Cgroup);
    }
    // Under strace some thread is stopped at most moments, so only a stop of all threads counts.
    let mut halt = None;
    for thread in fs::read_dir(path(pid, "task")).ok()?.flatten() {
        let status = read_text(thread.path().join("status")).unwrap_or_default();
        match value_after(&status, "State:").and_then(|state| state.chars().next()) {
            Some('T') => halt = halt.or(Some(Halt::Signal)),
            Some('t') => halt = Some(Halt::Debugger),
            Some('Z' | 'X') | None => {}
            Some(_) => return None,
        }
    }
    halt
}

fn is_frozen(cgroup: &Path) -> bool {
    let says = |file, wanted| read_text(cgroup.join(file)).is_ok_and(|text| text.lines().any(|line| line == wanted));
    says("cgroup.events", "frozen 1") || says("freezer.state", "FROZEN")
}

#[test]
fn both_versions_of_cgroups_show_a_freeze() {
    for (file, text, expected) in [
        ("cgroup.events", "populated 1\nfrozen 1\n", true),
        ("cgroup.events", "populated 1\nfrozen 0\n", false),
        ("freezer.state", "FROZEN\n", true),
    ] {
        let cgroup = tempfile::tempdir().unwrap();
        fs::write(cgroup.path().join(file), text).unwrap();
        assert_eq!(is_frozen(cgroup.path()), expected, "{text}");
    }
}
