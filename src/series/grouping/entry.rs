//! A dump on its way into a run, with what is known of the file that held it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::continuity::Continuity;
use super::name::Name;
use crate::model::Snapshot;

/// How many of the latest candidates a dump is tried against, which keeps the work linear.
pub const COMPARED: usize = 64;

pub struct Entry {
    pub snapshot: Snapshot,
    pub name: Name,
    /// What the user typed: the dump's file, or the folder or archive that holds the file.
    pub argument: Arc<str>,
    /// The dump's place among all the dumps of the input.
    pub position: usize,
    pub build: usize,
    /// The dump's file holds other dumps too.
    pub shares_file: bool,
}

impl Entry {
    pub fn all(snapshots: Vec<Snapshot>, arguments: &[PathBuf]) -> Vec<Entry> {
        let arguments: HashSet<&Path> = arguments.iter().map(PathBuf::as_path).collect();
        let mut entries: Vec<Entry> = Vec::with_capacity(snapshots.len());
        for (position, snapshot) in snapshots.into_iter().enumerate() {
            let (name, argument, shares_file) = match entries.last_mut() {
                Some(last) if last.snapshot.source == snapshot.source => {
                    last.shares_file = true;
                    (last.name.clone(), last.argument.clone(), true)
                }
                _ => (Name::new(&snapshot.source), argument_of(&snapshot.source, &arguments), false),
            };
            entries.push(Entry { snapshot, name, argument, position, build: 0, shares_file });
        }
        entries
    }

    pub fn is_in_file_of(&self, other: &Entry) -> bool {
        self.snapshot.source == other.snapshot.source
    }
}

/// Whether goroutine ids show that one run of a program printed all these dumps.
pub fn are_one_run(entries: &[Entry]) -> bool {
    entries.windows(2).all(|pair| Continuity::between(&pair[0].snapshot, &pair[1].snapshot).is_same_run())
}

/// Only standard input has a name that does not start with an argument.
fn argument_of(source: &str, arguments: &HashSet<&Path>) -> Arc<str> {
    Path::new(source).ancestors().find(|path| arguments.contains(path)).and_then(Path::to_str).unwrap_or("-").into()
}
