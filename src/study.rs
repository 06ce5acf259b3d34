//! The step from files to triaged processes. The report takes it once, and a capture as often as it must decide
//! whether to go on.

use std::path::PathBuf;
use std::sync::Arc;

use crate::load::{self, LoadError, Loaded};
use crate::model::code::Code;
use crate::report::view::Analysis;
use crate::rules::Rules;
use crate::series::{self, Process};
use crate::source;
use crate::triage::{self, Filter, Roles};

/// All that the user has said about how dumps are to be read and judged.
pub struct Method {
    pub rules: Rules,
    pub source: source::Folders,
    pub filter: Filter,
    pub series: series::Options,
    pub max_bytes: u64,
}

/// Processes, and what the source says of them.
pub struct Study<'a> {
    processes: Arc<[Process]>,
    code: Code,
    rules: &'a Rules,
    filter: &'a Filter,
}

impl Method {
    /// Also returns the rest of what was loaded. The snapshots have moved into the study.
    pub fn study(&self, paths: &[PathBuf]) -> Result<(Study<'_>, Loaded), LoadError> {
        let mut loaded = load::load(paths, self.max_bytes, self.filter.label.as_ref())?;
        let processes = series::processes(std::mem::take(&mut loaded.snapshots), paths, &self.series);
        let code = self.source.read(triage::unexplained(&processes, &mut Roles::new(&self.rules)));
        Ok((Study { processes: processes.into(), code, rules: &self.rules, filter: &self.filter }, loaded))
    }

    /// A baseline is judged by itself, and without the source, which may be of a later build.
    pub fn study_baseline<'a>(&'a self, processes: Arc<[Process]>, filter: &'a Filter) -> Study<'a> {
        Study { processes, code: Code::default(), rules: &self.rules, filter }
    }
}

impl Study<'_> {
    /// One for each process.
    pub fn triage(&self) -> Vec<Analysis<'_>> {
        let Study { processes, code, rules, filter } = self;
        let roles = &mut Roles::new(rules);
        let analyse = |process| Analysis { process, code, triage: triage::triage(process, code, roles, filter) };
        processes.iter().map(analyse).collect()
    }
}
