//! A dump on its way into a run, with what is known of the file that held it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::continuity::Continuity;
use super::name::Name;
use crate::model::{SERIES, STANDARD_INPUT, Snapshot};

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
        forget_shared_stages(&mut entries);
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

/// Whether each of a file's dumps is quoted more deeply than the one above it, as in a mail that quotes all the mails
/// before it.
pub fn is_one_mail<'a>(dumps: impl ExactSizeIterator<Item = &'a Snapshot>) -> bool {
    dumps.len() >= SERIES && dumps.is_sorted_by(|above, below| above.quote_depth < below.quote_depth)
}

/// A folder such as `current` that holds all the dumps must not hide the `before` and `after` inside it.
fn forget_shared_stages(entries: &mut [Entry]) {
    let Some(first) = entries.first().map(|entry| entry.name.moment.clone()) else { return };
    let shared = |entry: &Entry| entry.name.moment.iter().zip(&first).take_while(|(one, other)| one == other).count();
    let places = entries.iter().map(shared).min().unwrap_or(0);
    entries.iter_mut().for_each(|entry| entry.name.forget_stages(places));
}

/// Standard input, and a file whose folder was typed in two ways, have names that start with no argument.
fn argument_of(source: &str, arguments: &HashSet<&Path>) -> Arc<str> {
    let argument = Path::new(source).ancestors().find(|path| arguments.contains(path)).and_then(Path::to_str);
    argument.unwrap_or(if source.starts_with(STANDARD_INPUT) { "-" } else { source }).into()
}
