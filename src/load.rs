//! Reads all the inputs side by side, and keeps account of what held no dump.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::input::{self, InputFile, Visitor};
use crate::limits::Limit;
use crate::model::{CaptureLog, Label, Snapshot, folder_and_file};
use crate::parse::{NoDump, Parser};
use crate::words::counted;

/// A capture's log is a few sentences.
const CAPTURE_LOG_BYTES: u64 = 16 << 10;
/// A file of this size keeps a core busy for no time worth planning for, even if it is compressed.
const SMALL_FILE_BYTES: u64 = 64 << 10;
const PATH_ADVICE: &str = ". Check the path, or run gdiff --help to see what it takes";

#[derive(Default)]
pub struct Loaded {
    /// In the order in which the inputs show them.
    pub snapshots: Vec<Snapshot>,
    pub problems: Vec<Problem>,
    pub captures: Vec<Capture>,
    /// The files on disk that held a dump.
    pub dump_files: Vec<PathBuf>,
}

/// The log of a capture, and the folder that holds its dumps.
pub struct Capture {
    /// The start of the `source` of each of the capture's dumps.
    folder: String,
    pub log: CaptureLog,
}

impl Capture {
    /// `source` is the name of the log's own file.
    pub fn new(source: &str, log: CaptureLog) -> Capture {
        Capture { folder: folder_and_file(source).0.to_owned(), log }
    }

    /// Identifies the program that was captured. A watch and the records that it keeps in subfolders give one value.
    pub fn target(&self) -> (&str, Option<String>) {
        let (parent, name) = folder_and_file(&self.folder);
        (if name.starts_with(CaptureLog::RECORD_FOLDER) { parent } else { &self.folder }, self.log.subject())
    }

    pub fn holds(&self, source: &str) -> bool {
        folder_and_file(source).0 == self.folder
    }
}

/// Something about one file that the reader of the report should know.
#[derive(Debug)]
pub struct Problem {
    pub source: String,
    pub kind: ProblemKind,
}

#[derive(Debug, thiserror::Error)]
pub enum ProblemKind {
    #[error("{0}")]
    NoDump(NoDump),
    /// A file with no dump that was only found in a folder or an archive.
    #[error("{0}")]
    PassedOver(NoDump),
    #[error("could not be read to its end ({0}); what came before was used")]
    Damaged(String),
    #[error("could not be opened ({0}){advice}", advice = rights_advice(.0).unwrap_or_default())]
    Unreadable(io::Error),
    #[error("was given more than once and is counted once")]
    Repeated,
    #[error("also holds {}, left out because a single running goroutine is no dump", counted(*.0, "stack trace"))]
    LoneTraces(usize),
    #[error("also holds a report of the race detector, which gdiff does not read: look for DATA RACE in it")]
    RaceReport,
    #[error(
        "mixes UTF-16 with UTF-8, as PowerShell's >> can, so only the dumps in its first encoding were read. \
         Save each dump to a file of its own"
    )]
    MixedEncodings,
    #[error("has damaged or missing lines after its stacks, so some of what --pid read is unknown")]
    DamagedTrailer,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot open {name}: {cause}{}", rights_advice(.cause).unwrap_or(PATH_ADVICE))]
    Open { name: String, cause: io::Error },
    #[error("refusing {name}: {limit}")]
    Limit { name: String, limit: Limit },
}

impl LoadError {
    fn new(name: String, cause: io::Error) -> LoadError {
        match Limit::within(&cause) {
            Some(limit) => LoadError::Limit { name, limit },
            None => LoadError::Open { name, cause },
        }
    }
}

/// Only its owner may read a capture, and after `sudo gdiff` that is root.
fn rights_advice(cause: &io::Error) -> Option<&'static str> {
    (cause.kind() == io::ErrorKind::PermissionDenied).then_some(". Run gdiff with sudo, or make it yours with chown -R")
}

pub fn load(paths: &[PathBuf], max_bytes: u64, label: Option<&Label>) -> Result<Loaded, LoadError> {
    let mut listed = Vec::new();
    for path in paths {
        listed.extend(input::list(path).map_err(|cause| LoadError::new(path.display().to_string(), cause))?);
    }
    let (sources, repeats) = input::distinct(listed);
    let problems = repeats.iter().map(|file| Problem { source: file.name(), kind: ProblemKind::Repeated }).collect();
    let mut loaded = Loaded { problems, ..Loaded::default() };
    for part in read_all(&sources, max_bytes, label) {
        let Loaded { snapshots, problems, captures, dump_files } = part?;
        loaded.captures.extend(captures);
        loaded.dump_files.extend(dump_files);
        loaded.snapshots.extend(snapshots);
        loaded.problems.extend(problems);
    }
    Ok(loaded)
}

/// Reads bytes that are not in a file, as [`load`] would read a file called `name`.
pub fn load_bytes(name: &str, bytes: &mut dyn Read, max_bytes: u64) -> Result<Loaded, LoadError> {
    let mut collector = Collector { parser: &mut Parser::default(), named: Some(name), loaded: Loaded::default() };
    input::visit_bytes(name, bytes, max_bytes, &mut collector)
        .map_err(|cause| LoadError::new(name.to_owned(), cause))?;
    Ok(collector.loaded)
}

fn read_all(sources: &[InputFile], max_bytes: u64, label: Option<&Label>) -> Vec<Result<Loaded, LoadError>> {
    let next = AtomicUsize::new(0);
    let pool = Arc::default();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // A capture's folder also holds its log and its report. The size of a pipe is not known.
    let is_large =
        |source: &&InputFile| !source.path.metadata().is_ok_and(|it| it.is_file() && it.len() <= SMALL_FILE_BYTES);
    let has_spare_core = sources.iter().filter(is_large).take(cores).count() < cores;
    // Each worker keeps one parser for all its files, which a pool of short tasks would not allow.
    let work = || {
        let mut parser = Parser::new(label, Arc::clone(&pool));
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let read = |index: usize| {
            let source = sources.get(index)?;
            parser.has_spare_core = has_spare_core && is_large(&source);
            let outcome = read_one(source, max_bytes, &mut parser);
            if outcome.is_err() {
                next.fetch_max(sources.len(), Ordering::Relaxed);
            }
            Some((index, outcome))
        };
        claims.map_while(read).collect::<Vec<_>>()
    };
    // One worker more than there are cores, so that three dumps on two cores end together.
    let workers = sources.len().min(cores + 1);
    let mut parts = std::thread::scope(|scope| {
        let others: Vec<_> = (1..workers).map(|_| scope.spawn(work)).collect();
        let mut parts = work();
        parts.extend(
            others.into_iter().flat_map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        );
        parts
    });
    parts.sort_by_key(|(index, _)| *index);
    parts.into_iter().map(|(_, part)| part).collect()
}

fn read_one(source: &InputFile, max_bytes: u64, parser: &mut Parser) -> Result<Loaded, LoadError> {
    let name = source.name();
    let mut collector = Collector { parser, named: source.is_named.then_some(&name), loaded: Loaded::default() };
    match source.visit(max_bytes, &mut collector) {
        Err(cause) if source.is_named || Limit::within(&cause).is_some() => return Err(LoadError::new(name, cause)),
        Err(cause) => collector.note(&name, ProblemKind::Unreadable(cause)),
        Ok(()) => {}
    }
    if !collector.loaded.snapshots.is_empty() {
        collector.loaded.dump_files.push(source.path.clone());
    }
    Ok(collector.loaded)
}

struct Collector<'a> {
    parser: &'a mut Parser,
    /// The file's name, if the user typed it. A file that was only found in a folder has none.
    named: Option<&'a str>,
    loaded: Loaded,
}

impl Collector<'_> {
    fn note(&mut self, source: &str, kind: ProblemKind) {
        self.loaded.problems.push(Problem { source: source.to_owned(), kind });
    }
}

impl Visitor for Collector<'_> {
    fn file(&mut self, name: &str, head: &[u8], bytes: &mut dyn Read) -> Result<(), Limit> {
        if CaptureLog::starts(head) {
            match serde_json::from_reader(io::BufReader::new(bytes.take(CAPTURE_LOG_BYTES))) {
                Ok(log) => self.loaded.captures.push(Capture::new(name, log)),
                Err(_) => self.damaged(name, &io::ErrorKind::InvalidData.into()),
            }
            return Ok(());
        }
        let parsed = self.parser.parse(head, bytes)?;
        if let Some(cause) = &parsed.damage {
            self.damaged(name, cause);
        }
        match parsed.snapshots {
            Ok(snapshots) => {
                let source = Arc::<str>::from(name);
                self.loaded
                    .snapshots
                    .extend(snapshots.into_iter().map(|snapshot| Snapshot { source: source.clone(), ..snapshot }));
                let caveats = parsed.caveats;
                let problems = [
                    caveats.has_race_report.then_some(ProblemKind::RaceReport),
                    caveats.has_other_encoding.then_some(ProblemKind::MixedEncodings),
                    caveats.has_damaged_trailer.then_some(ProblemKind::DamagedTrailer),
                    (caveats.lone_traces > 0).then_some(ProblemKind::LoneTraces(caveats.lone_traces)),
                ];
                problems.into_iter().flatten().for_each(|kind| self.note(name, kind));
            }
            Err(_) if parsed.damage.is_some() => {}
            Err(no_dump) if self.named == Some(name) => self.note(name, ProblemKind::NoDump(no_dump)),
            Err(no_dump) => self.note(name, ProblemKind::PassedOver(no_dump)),
        }
        Ok(())
    }

    fn damaged(&mut self, name: &str, cause: &io::Error) {
        self.note(name, ProblemKind::Damaged(cause.to_string()));
    }
}
