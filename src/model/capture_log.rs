//! What happened while the dumps of one target were taken. It is saved beside them, so that the
//! folder tells the same story later.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaptureLog {
    /// The version of the format. It comes first, and so tells this file from any other.
    pub gdiff_capture: u32,
    /// Counted from one, when several targets were captured side by side.
    pub target: Option<usize>,
    /// The name of a process that gdiff found by itself, such as `shop (pid 4242)`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub asked: u32,
    pub taken: u32,
    /// How often a watch went on after a restart of the program.
    #[serde(default)]
    pub restarts: u32,
    /// Sentences for the report.
    pub notes: Vec<String>,
    pub ending: Option<EarlyEnd>,
}

/// Why a capture did not run to its end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EarlyEnd {
    pub cause: EndCause,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub halt: Option<Halt>,
}

/// What keeps a process from running. Each message completes "the process is ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "lowercase")]
pub enum Halt {
    #[error("stopped by a signal")]
    Signal,
    #[error("held by a debugger")]
    Debugger,
    #[error("frozen by its cgroup")]
    Cgroup,
}

impl Halt {
    pub fn remedy(self) -> &'static str {
        match self {
            Halt::Signal => "kill -CONT lets it go on",
            Halt::Debugger => "TracerPid in its /proc/PID/status names the debugger",
            Halt::Cgroup => "docker unpause or systemctl thaw lets it go on",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EndCause {
    /// The program froze, ended or could not be reached.
    Silence,
    /// Ctrl-C, or the end of a test, which says nothing about the program's health.
    User,
    /// A denied request, a full disk and the like.
    Other,
}

impl CaptureLog {
    const VERSION: u32 = 1;
    /// With a number, the folder in which a watch records one event, with a log of its own.
    pub const RECORD_FOLDER: &str = "finding-";

    pub fn new(target: Option<usize>, name: Option<String>) -> CaptureLog {
        let (asked, taken, restarts, notes, ending) = Default::default();
        CaptureLog { gdiff_capture: CaptureLog::VERSION, target, name, asked, taken, restarts, notes, ending }
    }

    pub fn starts(head: &[u8]) -> bool {
        head.strip_prefix(b"{").is_some_and(|fields| fields.trim_ascii_start().starts_with(b"\"gdiff_capture\""))
    }

    /// Whether the program answered at first, and then no more.
    pub fn fell_silent(&self) -> bool {
        self.taken > 0 && self.ending.as_ref().is_some_and(|ending| ending.cause == EndCause::Silence)
    }

    /// Whether the target never answered, or was given up for a reason that says nothing of its health.
    pub fn is_lost(&self) -> bool {
        self.taken == 0 || self.ending.as_ref().is_some_and(|ending| ending.cause == EndCause::Other)
    }

    /// `shop (pid 4242)` or `target-2`, and nothing for a lone target that the user named.
    pub fn subject(&self) -> Option<String> {
        let name = self.name.as_deref().map(crate::words::printable);
        name.or_else(|| self.target.map(|number| format!("target-{number}")))
    }

    /// The subject as the start of a message.
    pub fn label(&self) -> String {
        self.subject().map_or(String::new(), |subject| subject + ": ")
    }
}
