//! What a process's binary says of itself.

use super::redact::Redactor;
use super::types::{Process, Program};
use crate::model::live::Build;
use crate::series;

/// As Go shortens a revision in a version.
const REVISION_SHOWN: usize = 12;

pub fn build_of(process: &series::Process) -> Option<&Build> {
    let mut builds = process.run.snapshots.iter().filter_map(|snapshot| Some(&snapshot.live.as_ref()?.build));
    builds.find(|build| !build.go.is_empty())
}

impl Program {
    pub(super) fn new(build: &Build, redactor: Redactor) -> Program {
        let known = |text: &str| (!text.is_empty() && text != "(devel)").then(|| redactor.text(text));
        Program {
            go: redactor.text(&build.go),
            module: known(&build.module),
            version: known(&build.version),
            revision: known(&build.revision),
            modified: build.is_modified,
        }
    }

    /// `Built with go1.26.3 from example.com/shop v1.2.3, revision 0123abc`
    fn sentence(&self) -> String {
        let revision = self.revision.as_ref().map(|revision| revision.chars().take(REVISION_SHOWN).collect());
        let parts: [(&str, &Option<String>); 3] =
            [(" from ", &self.module), (" ", &self.version), (", revision ", &revision)];
        let origin: String = parts.iter().filter_map(|(lead, part)| Some([lead, part.as_deref()?].concat())).collect();
        let changes = if self.modified { ", with uncommitted changes" } else { "" };
        format!("Built with {}{origin}{changes}", self.go)
    }
}

impl Process {
    /// Its dumps and, where they name it, its build.
    pub fn provenance(&self) -> String {
        match &self.program {
            Some(program) => format!("{}. {}", self.grouping, program.sentence()),
            None => self.grouping.clone(),
        }
    }
}
