//! Why a process cannot be read, and what to do about it.

use std::io;

const OTHER_WAYS: &str = "Take its dumps from net/http/pprof or with Delve, or send it SIGQUIT, \
                          which prints one dump and ends the program";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no process {0}. Find its id with `pgrep NAME` or `ps`")]
    NoProcess(u32),
    #[error("{thread} is a thread of process {process}. Use --pid {process}")]
    Thread { thread: u32, process: u32 },
    #[error("process {pid} ({name}) is not a Go program, and no Go program runs under it")]
    NotGo { pid: u32, name: String },
    #[error(
        "no permission to read process {0}. Run gdiff as root, or with CAP_SYS_PTRACE as the \
         process's user (in a container, add the capability SYS_PTRACE)"
    )]
    Permission(u32),
    #[error(
        "no permission to read process {pid}, because kernel.yama.ptrace_scope is {scope}. Run \
         gdiff as root or with CAP_SYS_PTRACE (in a container, add the capability SYS_PTRACE)"
    )]
    Yama { pid: u32, scope: u8 },
    #[error("nobody may read process {0}, because kernel.yama.ptrace_scope is 3. {OTHER_WAYS}")]
    YamaForbids(u32),
    #[error("process {pid} was built with {version}, and --pid needs Go 1.18 or later. {OTHER_WAYS}")]
    OldGo { pid: u32, version: String },
    #[error(
        "process {0} is a Go program for another processor than amd64 or arm64, and --pid reads only those. {OTHER_WAYS}"
    )]
    Architecture(u32),
    #[error("--pid works only on 64-bit Linux. {OTHER_WAYS}")]
    System,
    #[error(
        "the binary of process {0} is packed, which hides Go's tables. Run it unpacked (`upx -d`). \
         Or: {OTHER_WAYS}"
    )]
    Packed(u32),
    #[error("process {pid} has a Go runtime in each of {}, and --pid reads only one. {OTHER_WAYS}", names.join(" and "))]
    SeveralRuntimes { pid: u32, names: Vec<String> },
    #[error("process {pid} is not laid out as gdiff expects: {check}. {OTHER_WAYS}")]
    Layout { pid: u32, check: String },
    #[error("process {0} has ended. If it was restarted, run gdiff again with its new id")]
    Ended(u32),
    #[error("process {0} is now another program. Run gdiff again to read that one")]
    Replaced(u32),
    #[error("cannot read process {pid}: {cause}")]
    Read { pid: u32, cause: io::Error },
    #[error("cannot write the dump: {0}")]
    Write(io::Error),
}

impl Error {
    /// The program is no longer there, so a later dump would fail too.
    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Ended(_) | Self::Replaced(_))
    }
}

/// A check that the process's tables failed, in words that finish [`Error::Layout`].
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Mismatch(pub String);

impl From<&str> for Mismatch {
    fn from(check: &str) -> Self {
        Self(check.to_owned())
    }
}
