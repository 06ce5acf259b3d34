//! Finds the folders of a process's cgroups, in either version.

use std::path::{Path, PathBuf};

use super::process::{path, read_text};

const MOUNT: &str = "/sys/fs/cgroup";

/// The folders that may hold a controller's files, for the process's cgroup and for each one above it.
pub fn folders(pid: u32, controller: &str) -> Vec<PathBuf> {
    listed(&read_text(path(pid, "cgroup")).unwrap_or_default(), controller, &path(pid, "root"))
}

/// Reads lines such as `6:cpu,cpuacct:/docker/4f2a` of version 1, and `0::/system.slice/shop.service` of version 2.
fn listed(listing: &str, controller: &str, process_root: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for (controllers, group) in listing.lines().filter_map(|line| line.split_once(':')?.1.split_once(':')) {
        let trees = match controllers {
            // Beside version 1, the one tree of version 2 is mounted as `unified`.
            "" => &["", "unified"][..],
            _ if controllers.split(',').any(|name| name == controller) => &[controllers],
            _ => continue,
        };
        for tree in trees {
            // From one container, the cgroup of another shows only through the other's own mount.
            if group.starts_with("/..") {
                folders.push(format!("{process_root}{MOUNT}/{tree}").into());
            } else {
                folders.extend(Path::new(group).ancestors().map(|up| format!("{MOUNT}/{tree}{}", up.display()).into()));
            }
        }
    }
    folders
}

#[test]
fn cgroups_of_both_versions_and_of_another_container_are_found() {
    let folders = |listing| listed(listing, "cpu", "/proc/7/root");
    assert_eq!(folders("0::/pod\n")[..2], ["/sys/fs/cgroup/pod", "/sys/fs/cgroup"].map(PathBuf::from));
    assert_eq!(folders("0::/a:b\n")[2], Path::new("/sys/fs/cgroup/unified/a:b"));
    assert_eq!(folders("4:cpuset:/a\n3:cpu,cpuacct:/\n"), [Path::new("/sys/fs/cgroup/cpu,cpuacct")]);
    assert_eq!(folders("0::/../shop\n")[0], Path::new("/proc/7/root/sys/fs/cgroup"));
}
