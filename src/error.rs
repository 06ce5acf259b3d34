//! Why a run ends without a report, in words that say what to do about it.

use std::io;
use std::path::PathBuf;

use crate::load::{LoadError, Problem, ProblemKind};
use crate::report::{JsonTooLarge, view};
use crate::rules::RulesError;
use crate::words::printable;
use crate::{capture, series, source};

const FILES_NAMED: usize = 10;
const HOW_TO_DUMP: &str = "\
To take goroutine dumps from any running Go program on Linux, run
  gdiff --pid PID
From a program that serves net/http/pprof, run
  gdiff http://localhost:6060
or save three of these, five seconds apart:
  curl -o dump1 'http://localhost:6060/debug/pprof/goroutine?debug=2'
Failing those, kill -QUIT PID makes a Go program print one to its standard error, and ends it.";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no input was given\n\n{HOW_TO_DUMP}")]
    NoInput,
    #[error("no goroutine dump found\n{0}\n{HOW_TO_DUMP}")]
    NoDump(String),
    #[error(transparent)]
    Capture(#[from] capture::Error),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Source(#[from] source::Error),
    #[error("{flag} takes {takes}, not a URL")]
    Address { flag: &'static str, takes: &'static str },
    #[error("cannot read the rules file {path}: {cause}")]
    RulesFile { path: PathBuf, cause: io::Error },
    #[error("{path}, {cause}")]
    Rules { path: PathBuf, cause: RulesError },
    #[error("{0} is one of the inputs; choose another name for the report")]
    Overwrite(PathBuf),
    #[error("--focus matches no function in these dumps, so there is nothing to judge")]
    NothingInFocus,
    #[error("the filters hide every goroutine in these dumps, so there is nothing to judge")]
    AllHidden,
    #[error(transparent)]
    Label(#[from] series::LabelError),
    #[error(transparent)]
    Explain(#[from] view::NoMatch),
    #[error(transparent)]
    JsonSize(#[from] JsonTooLarge),
    #[error("the watch missed a program or could not go on, so --check cannot pass. The report says why")]
    WatchBroken,
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot write to standard output: {0}")]
    Print(#[from] io::Error),
}

impl Error {
    /// Prints the message to standard error, with any control characters made harmless.
    pub fn show(&self) {
        capture::say(&self.to_string().lines().map(printable).collect::<Vec<_>>().join("\n"));
    }

    pub(crate) fn no_dump(paths: &[PathBuf], mut problems: Vec<Problem>) -> Error {
        problems.sort_by_key(|problem| matches!(problem.kind, ProblemKind::PassedOver(_)));
        let line = |problem: &Problem| format!("  {} {}\n", printable(&problem.source), problem.kind);
        let mut lines: String = problems.iter().take(FILES_NAMED).map(line).collect();
        match problems.len() {
            0 => lines.extend(paths.iter().map(|path| format!("  {} holds no files\n", path.display()))),
            count if count > FILES_NAMED => lines += &format!("  and {} more files hold none\n", count - FILES_NAMED),
            _ => {}
        }
        Error::NoDump(lines)
    }
}
