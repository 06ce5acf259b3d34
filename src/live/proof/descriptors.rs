//! What Linux says of a process's descriptors. Nothing here opens one of its files, or asks a file's server.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::sockets;
use crate::live::memory::without_controls;
use crate::live::process::{self, value_after};
use crate::model::live::proof::{Outside, OutsideKind};

const TERMINALS: [&str; 4] = ["/dev/pts/", "/dev/ptmx", "/dev/tty", "/dev/console"];

pub struct Descriptors {
    /// The process's folder in /proc.
    folder: PathBuf,
    /// By inode. They are read when first needed.
    sockets: Option<HashMap<u64, Outside>>,
    /// The descriptors that some goroutine waits on.
    awaited: HashSet<u32>,
    pub was_refused: bool,
}

impl Descriptors {
    pub fn new(pid: u32) -> Self {
        Self { folder: format!("/proc/{pid}").into(), sockets: None, awaited: HashSet::default(), was_refused: false }
    }

    /// `None` for a descriptor that has been closed since.
    pub fn describe(&mut self, descriptor: u32) -> Option<Outside> {
        self.awaited.insert(descriptor);
        let link = self.folder.join(format!("fd/{descriptor}"));
        let target = fs::read_link(&link);
        let target =
            target.inspect_err(|cause| self.was_refused |= cause.kind() == ErrorKind::PermissionDenied).ok()?;
        let name = without_controls(target.as_os_str().as_encoded_bytes());
        let inode = |kind| inode(&name, kind);
        if let Some(inode) = inode("socket") {
            let sockets = self.sockets.get_or_insert_with(|| sockets::read(&self.folder.join("net")));
            return Some(sockets.get(&inode).cloned().unwrap_or(Outside { name, ..Outside::default() }));
        }
        if let Some(inode) = inode("pipe") {
            return Some(Outside { kind: OutsideKind::Pipe, name: inode.to_string(), ..Outside::default() });
        }
        if name == "anon_inode:[pidfd]" || inode("pidfd").is_some() {
            let info = fs::read_to_string(self.folder.join(format!("fdinfo/{descriptor}"))).unwrap_or_default();
            return Some(child(value_after(&info, "Pid:").and_then(|pid| pid.parse().ok())));
        }
        let kind = match &name {
            name if TERMINALS.iter().any(|prefix| name.starts_with(prefix)) => OutsideKind::Terminal,
            name if name.starts_with('/') => system::kind_behind(&link).unwrap_or(OutsideKind::File),
            _ => OutsideKind::Other,
        };
        Some(Outside { kind, name, ..Outside::default() })
    }

    /// How many TCP connections have ended at the peer, and are neither closed nor waited on. `None` if no goroutine
    /// waits on any socket.
    pub fn ended_connections(&self) -> Option<u64> {
        let sockets = self.sockets.as_ref()?;
        let has_ended = |link: fs::DirEntry| {
            link.file_name().to_str()?.parse().ok().filter(|descriptor| !self.awaited.contains(descriptor))?;
            Some(match sockets.get(&inode(fs::read_link(link.path()).ok()?.to_str()?, "socket")?) {
                Some(socket) => socket.state.as_deref() == Some("close-wait"),
                // Linux lists a connection no longer once it has been reset, as it soon is by a keep-alive probe.
                None => system::is_tcp(&link.path()),
            })
        };
        let links = fs::read_dir(self.folder.join("fd")).ok()?.flatten();
        Some(links.filter_map(has_ended).filter(|&has_ended| has_ended).count() as u64)
    }

    /// A path that the process is still opening.
    pub fn describe_path(&self, path: &str) -> Outside {
        let base = self.folder.join(if path.starts_with('/') { "root" } else { "cwd" });
        let kind = system::kind_within(&base, path).unwrap_or(OutsideKind::File);
        Outside { kind, name: path.to_owned(), ..Outside::default() }
    }
}

/// How many connections wait for the process to accept them.
pub fn unaccepted(pid: u32) -> u64 {
    // The table has the listeners of every process in the network namespace.
    let mut backlogs = sockets::backlogs(process::path(pid, "net").as_ref());
    if backlogs.is_empty() {
        return 0;
    }
    let links = fs::read_dir(process::path(pid, "fd")).into_iter().flatten().flatten();
    let sockets = links.filter_map(|link| inode(fs::read_link(link.path()).ok()?.to_str()?, "socket"));
    sockets.filter_map(|socket| backlogs.remove(&socket)).sum()
}

/// The number in a link such as `socket:[48213]`.
fn inode(link: &str, kind: &str) -> Option<u64> {
    link.strip_prefix(kind)?.strip_prefix(":[")?.strip_suffix(']')?.parse().ok()
}

pub fn child(pid: Option<u32>) -> Outside {
    Outside { kind: OutsideKind::Child, name: pid.map(|pid| pid.to_string()).unwrap_or_default(), ..Outside::default() }
}

/// The file system may be the very thing that hangs, so only what the kernel has cached is asked for.
#[cfg(target_os = "linux")]
mod system {
    use std::os::fd::{AsFd, OwnedFd};
    use std::path::Path;

    use rustix::fs::{AtFlags, FileType, Mode, OFlags, ResolveFlags, StatxFlags, getxattr, open, openat2, statx};

    use super::OutsideKind;

    const NAME_ONLY: OFlags = OFlags::PATH.union(OFlags::CLOEXEC);

    pub fn kind_behind(link: &Path) -> Option<OutsideKind> {
        kind(open(link, NAME_ONLY, Mode::empty()).ok()?)
    }

    pub fn kind_within(base: &Path, path: &str) -> Option<OutsideKind> {
        let base = open(base, NAME_ONLY, Mode::empty()).ok()?;
        kind(openat2(base, path, NAME_ONLY, Mode::empty(), ResolveFlags::CACHED | ResolveFlags::IN_ROOT).ok()?)
    }

    pub fn is_tcp(socket: &Path) -> bool {
        let mut name = [0; size_of_val(b"TCPv6\0")];
        getxattr(socket, "system.sockprotoname", &mut name).is_ok() && name.starts_with(b"TCP")
    }

    fn kind(file: OwnedFd) -> Option<OutsideKind> {
        let status = statx(file.as_fd(), "", AtFlags::EMPTY_PATH | AtFlags::STATX_DONT_SYNC, StatxFlags::TYPE).ok()?;
        Some(match FileType::from_raw_mode(status.stx_mode.into()) {
            FileType::Fifo => OutsideKind::Fifo,
            FileType::CharacterDevice => OutsideKind::Other,
            _ => OutsideKind::File,
        })
    }
}

/// Never called, because only Linux's processes are read.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;

    pub fn kind_behind(_: &Path) -> Option<super::OutsideKind> {
        None
    }

    pub fn kind_within(_: &Path, _: &str) -> Option<super::OutsideKind> {
        None
    }

    pub fn is_tcp(_: &Path) -> bool {
        false
    }
}
