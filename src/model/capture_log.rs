//! What happened while the dumps of one target were taken. It is saved beside them, so that the
//! folder tells the same story later.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaptureLog {
    /// The version of the format. It comes first, and so tells this file from any other.
    pub gdiff_capture: u32,
    /// Counted from one, when several targets were captured side by side.
    pub target: Option<usize>,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EndCause {
    /// The program froze, ended or could not be reached.
    Silence,
    /// Ctrl-C, which says nothing about the program.
    User,
    /// A denied request, a full disk and the like.
    Other,
}

impl CaptureLog {
    pub const VERSION: u32 = 1;

    pub fn starts(head: &[u8]) -> bool {
        head.strip_prefix(b"{").is_some_and(|fields| fields.trim_ascii_start().starts_with(b"\"gdiff_capture\""))
    }

    /// Whether the program answered at first, and then no more.
    pub fn fell_silent(&self) -> bool {
        self.taken > 0 && self.ending.as_ref().is_some_and(|ending| ending.cause == EndCause::Silence)
    }

    /// `target-2: `, or nothing for a lone target.
    pub fn label(&self) -> String {
        CaptureLog::label_of(self.target)
    }

    pub fn label_of(target: Option<usize>) -> String {
        target.map_or(String::new(), |number| format!("target-{number}: "))
    }
}
