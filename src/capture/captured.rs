//! What a capture hands over to be reported.

use std::path::{Path, PathBuf};

use super::folder::DumpFolder;
use crate::model::CaptureLog;

/// Writes a report while the capture goes on.
pub type Publish<'a> = dyn Fn(&Captured) + Sync + 'a;

/// At least one dump, and how the dumps came to be taken.
pub struct Captured {
    pub report_path: PathBuf,
    /// Target by target, in the order taken.
    pub files: Vec<PathBuf>,
    /// The log of each target, with a path in its folder.
    pub logs: Vec<(PathBuf, CaptureLog)>,
    /// False when `--on-finding` has already been run for all that these dumps show.
    pub is_news: bool,
    /// For the terminal only, as they may quote a command's standard error.
    pub(super) warnings: Vec<String>,
}

impl Captured {
    pub(super) fn new(folder: &Path) -> Captured {
        let (files, logs, warnings) = Default::default();
        Captured { report_path: folder.join("report.md"), files, logs, is_news: true, warnings }
    }

    /// Adds the dumps of one target, and saves its log in `folder`.
    pub(super) fn add(&mut self, folder: &mut DumpFolder, dumps: Vec<PathBuf>, log: CaptureLog) {
        let path = folder.save_log(&log).unwrap_or_else(|cause| {
            self.warnings.push(format!("The log of this capture could not be saved ({})", cause.kind()));
            folder.path.join("capture.json")
        });
        self.logs.push((path, log));
        self.files.extend(dumps);
    }

    pub fn has_lost_target(&self) -> bool {
        self.logs.iter().any(|(_, log)| log.is_lost())
    }

    /// The last words on the terminal: what went wrong, and which file may be shared.
    pub fn closing_lines(&self, has_report: bool, is_redacted: bool) -> String {
        let mut lines: String = self.warnings.iter().map(|warning| format!("gdiff: {warning}\n")).collect();
        if has_report {
            let verdict = if is_redacted { "Safe to post" } else { "Not redacted, so read it before you post it" };
            lines += &format!(
                "{verdict}: {}\n\
                 The raw dumps in that folder are not redacted: they hold paths, argument values and labels.\n",
                self.report_path.display()
            );
        }
        lines
    }
}
