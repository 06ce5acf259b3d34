//! Tells from /proc and the cgroup files whether Linux keeps a process from running.

use std::fs;

use crate::model::Halt;

/// Where each kind of cgroup hierarchy is usually mounted.
const UNIFIED_ROOTS: [&str; 2] = ["/sys/fs/cgroup", "/sys/fs/cgroup/unified"];
const FREEZER_ROOT: &str = "/sys/fs/cgroup/freezer";

/// `None` for a process that runs, or that is not there.
pub fn halt_of(pid: u32) -> Option<Halt> {
    let cgroups = fs::read_to_string(format!("/proc/{pid}/cgroup")).unwrap_or_default();
    if cgroups.lines().any(|line| is_frozen(line, |path| fs::read_to_string(path).ok())) {
        return Some(Halt::Cgroup);
    }
    // Under strace some thread is stopped at most moments, so only a stop of all threads counts.
    let mut halt = None;
    for thread in fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten() {
        match fs::read(thread.path().join("stat")).ok().as_deref().and_then(state) {
            Some(b'T') => halt = halt.or(Some(Halt::Signal)),
            Some(b't') => halt = Some(Halt::Debugger),
            Some(b'Z' | b'X') | None => {}
            Some(_) => return None,
        }
    }
    halt
}

/// The state follows the thread's name, which may itself hold brackets: `42 (shop) T 1 …`
fn state(stat: &[u8]) -> Option<u8> {
    stat.get(memchr::memrchr(b')', stat)? + 2).copied()
}

/// `line` is `0::/system.slice/shop.service` for cgroup v2, and `6:freezer:/docker/4f2a` for v1.
/// Both files also show a freeze of a parent group.
fn is_frozen(line: &str, read: impl Fn(String) -> Option<String>) -> bool {
    let says = |path: String, wanted: &str| read(path).is_some_and(|text| text.lines().any(|line| line == wanted));
    match line.splitn(3, ':').collect::<Vec<_>>()[..] {
        [_, "", group] => UNIFIED_ROOTS.iter().any(|root| says(format!("{root}{group}/cgroup.events"), "frozen 1")),
        [_, "freezer", group] => says(format!("{FREEZER_ROOT}{group}/freezer.state"), "FROZEN"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_a_state() {
        assert_eq!(state(b"42 (a) T (b) S 1 42"), Some(b'S'));
    }

    #[test]
    fn reads_both_kinds_of_cgroup() {
        let read = |path: String| match path.as_str() {
            "/sys/fs/cgroup/paused/cgroup.events" => Some("populated 1\nfrozen 1\n".to_owned()),
            "/sys/fs/cgroup/running/cgroup.events" => Some("populated 1\nfrozen 0\n".to_owned()),
            "/sys/fs/cgroup/freezer/a:b/freezer.state" => Some("FROZEN\n".to_owned()),
            _ => None,
        };
        let lines = ["0::/paused", "0::/running", "6:freezer:/a:b", "5:cpu:/paused"];
        assert_eq!(lines.map(|line| is_frozen(line, read)), [true, false, true, false]);
    }
}
