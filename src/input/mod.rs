//! Turns what the user named into streams of bytes. It knows nothing of goroutines.

mod archive;
mod lines;
mod meter;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
pub use lines::TextBlocks;

use crate::limits::{self, Limit};
use crate::model::STANDARD_INPUT;
use archive::Unpacker;
use meter::{Measure, Meter};

/// A file to read, or standard input.
#[derive(Clone, Debug)]
pub struct InputFile {
    pub path: PathBuf,
    /// The user named this file itself, and not a folder that holds it.
    pub is_named: bool,
}

/// Receives each file once it is out of its archives and compression.
pub trait Visitor {
    /// `head` is the start of `bytes`, for telling what they are.
    fn file(&mut self, name: &str, head: &[u8], bytes: &mut dyn Read) -> Result<(), Limit>;
    fn damaged(&mut self, name: &str, cause: &io::Error);
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What a file is called in snapshots and problems.
pub fn name_of(path: &Path) -> String {
    if is_stdin(path) {
        return STANDARD_INPUT.to_owned();
    }
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Lists the files of a folder in natural order, or else the path itself.
pub fn list(path: &Path) -> io::Result<Vec<InputFile>> {
    if !path.is_dir() {
        return Ok(vec![InputFile { path: path.to_owned(), is_named: true }]);
    }
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(path).follow_links(true) {
        let path = match entry {
            Ok(entry) if !entry.path().is_file() => continue,
            Ok(entry) => entry.into_path(),
            // A link back up the tree leads only to files that are listed anyway.
            Err(error) if error.loop_ancestor().is_some() => continue,
            // Opening this path fails again later, and is reported with the other unreadable files.
            Err(error) => error.path().unwrap_or(path).to_owned(),
        };
        sources.push(InputFile { path, is_named: false });
        Limit::Members.check(sources.len() > limits::MEMBERS)?;
    }
    sources.sort_by(|a, b| natord::compare(&a.path.to_string_lossy(), &b.path.to_string_lossy()));
    Ok(sources)
}

/// Returns each file once, and then the repeats. Order and grouping rest on names, so each folder is spelt one way. A
/// file beats a link beside it, such as `latest`, and its place in a folder's listing beats a typed name.
pub fn distinct(mut files: Vec<InputFile>) -> (Vec<InputFile>, Vec<InputFile>) {
    let real = |path: &Path| Path::new(".").join(path).canonicalize().unwrap_or_else(|_| path.to_owned());
    let (mut real_folders, mut spellings) = (HashMap::default(), HashMap::default());
    for InputFile { path, .. } in files.iter_mut().filter(|file| !is_stdin(&file.path)) {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { continue };
        let real_folder = real_folders.entry(folder.to_owned()).or_insert_with(|| real(folder)).clone();
        let respelt = spellings.entry(real_folder).or_insert_with(|| folder.to_owned()).join(name);
        if respelt != *path && path.exists() && !is_stdin(&respelt) {
            *path = respelt;
        }
    }
    let mut best = HashMap::default();
    for (index, InputFile { path, is_named }) in files.iter().enumerate() {
        let real_path = real(path);
        let is_alias = path.is_symlink() && real_path.parent() == path.parent().map(real).as_deref();
        let rank = (is_alias, *is_named, index);
        best.entry(real_path).and_modify(|known| *known = rank.min(*known)).or_insert(rank);
    }
    let kept: HashSet<usize> = best.into_values().map(|(.., index)| index).collect();
    let mut indexes = 0..;
    files.into_iter().partition(|_| indexes.next().is_some_and(|index| kept.contains(&index)))
}

impl InputFile {
    pub fn name(&self) -> String {
        name_of(&self.path)
    }

    /// Fails only when the source cannot be opened or passes a limit; damage goes to the visitor.
    pub fn visit(&self, max_bytes: u64, visitor: &mut dyn Visitor) -> io::Result<()> {
        if is_stdin(&self.path) {
            return visit_bytes(&self.name(), &mut io::stdin().lock(), max_bytes, visitor);
        }
        let mut file = File::open(&self.path)?;
        let metadata = file.metadata()?;
        let is_compressed = metadata.is_file() && Unpacker::is_compressed(&mut file)?;
        Limit::InputBytes(max_bytes).check(!is_compressed && metadata.len() > max_bytes)?;
        let meter = Meter::new(max_bytes, is_compressed.then(|| measure_of(self.path.clone(), metadata.len())));
        Ok(Unpacker::new(meter, visitor).file(&self.name(), file)?)
    }
}

/// Visits bytes that come from somewhere other than a file.
pub fn visit_bytes(name: &str, bytes: &mut dyn Read, max_bytes: u64, visitor: &mut dyn Visitor) -> io::Result<()> {
    Ok(Unpacker::new(Meter::new(max_bytes, None), visitor).stream(name, bytes, archive::Nesting::default())?)
}

fn measure_of(path: PathBuf, packed_bytes: u64) -> Measure {
    let unpack = Box::new(|meter| {
        // Any other limit or damage will be met, and reported, by the real reading.
        _ = Unpacker::new(meter, &mut Drain).file("", File::open(path)?);
        Ok(())
    });
    Measure { packed_bytes, unpack }
}

struct Drain;

impl Visitor for Drain {
    fn file(&mut self, _: &str, _: &[u8], bytes: &mut dyn Read) -> Result<(), Limit> {
        _ = io::copy(&mut io::BufReader::with_capacity(lines::BLOCK_BYTES, bytes), &mut io::sink());
        Ok(())
    }

    fn damaged(&mut self, _: &str, _: &io::Error) {}
}
