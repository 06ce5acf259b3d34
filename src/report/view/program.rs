//! What a process's binary and its source paths say of its build.

use super::privacy::Redactor;
use super::types::{Process, Program, Versions};
use crate::model::live::Build;
use crate::model::source_path::SourcePath;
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
            // Users know the version that the link flags set. The version that Go records is made from the revision,
            // or is missing.
            version: known(&build.release).or(known(&build.version)),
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

impl Versions {
    pub(super) fn of(process: &series::Process, redactor: Redactor) -> Versions {
        let stacks = || process.buckets.iter().map(|bucket| &bucket.stack);
        let goroot = stacks().flat_map(|stack| &stack.frames).find_map(|frame| match SourcePath::of(frame) {
            SourcePath::Standard(path) => frame.file.strip_suffix(path),
            _ => None,
        });
        let module = stacks().find_map(|stack| stack.main_frame()).and_then(|main| match SourcePath::of(main) {
            SourcePath::Module(file) => Some(redactor.text(&format!("{}@{}", file.module, file.version))),
            _ => None,
        });
        Versions { go: goroot.and_then(go_version), module }
    }

    fn sentence(&self) -> Option<String> {
        let parts = [(" with ", &self.go), (" from ", &self.module)];
        let origin: String = parts.iter().filter_map(|(lead, part)| Some([lead, part.as_deref()?].concat())).collect();
        (!origin.is_empty()).then(|| format!("Built{origin}, to judge by its paths"))
    }
}

/// Reads the end of a folder such as `toolchain@v0.0.1-go1.26.3.linux-amd64/src`, `go-1.22/src` or `go/1.22.1/x64/src`.
fn go_version(goroot: &str) -> Option<String> {
    /// The most folders that an installer puts from the versioned one on: `go-1.22.1/share/go/src`.
    const NEAR: usize = 4;
    let folders: Vec<&str> = goroot.trim_end_matches('/').rsplit('/').take(NEAR + 1).collect();
    let words: Vec<&str> = folders.iter().rev().flat_map(|folder| folder.split(['-', '@'])).collect();
    let version = words.iter().enumerate().rev().find_map(|(index, word)| {
        let follows_name = index > 0 && matches!(words[index - 1], "go" | "golang");
        word.strip_prefix("go").or(follows_name.then_some(*word))?.strip_prefix("1.")
    })?;
    let is_number = |part: &&str| part.splitn(2, "rc").all(|digits| digits.parse::<u16>().is_ok());
    let numbers: Vec<&str> = version.split('.').take(2).take_while(is_number).collect();
    (!numbers.is_empty()).then(|| format!("go1.{}", numbers.join(".")))
}

impl Process {
    /// The process's dumps and, where they name it, its build.
    pub fn provenance(&self) -> String {
        match self.program.as_ref().map(Program::sentence).or_else(|| self.versions.sentence()) {
            Some(build) => format!("{}. {build}", self.grouping),
            None => self.grouping.clone(),
        }
    }
}
