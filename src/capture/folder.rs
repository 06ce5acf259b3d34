//! Keeps dumps on disk, where only the user can read them.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use tempfile::NamedTempFile;

use super::Options;
use super::error::{Error, Failure};
use super::fetch::FetchedDump;
use crate::model::{CaptureLog, Form};

/// A log is padded to this size, so that it can be rewritten in place when the disk is full.
const LOG_BYTES: usize = 4096;
const DUMP_STEM: &str = "goroutines";

pub struct DumpFolder {
    pub path: PathBuf,
    /// The folder was made for this capture, so it is removed again if it stays empty.
    is_new: bool,
    log: Option<(PathBuf, File)>,
}

impl DumpFolder {
    /// The folder of `--save`, or else a new folder in the current folder, named by the time.
    pub fn chosen(options: &Options) -> Result<DumpFolder, Error> {
        if let Some(path) = &options.save {
            return DumpFolder::at(path.clone());
        }
        let path = PathBuf::from(Timestamp::now().strftime("gdiff-%Y-%m-%dT%H-%M-%SZ").to_string());
        DumpFolder::fresh(path.clone()).map_err(|cause| Error::Write { path, cause })
    }

    /// Makes a new folder, with a number after its name if that is taken.
    fn fresh(wanted: PathBuf) -> io::Result<DumpFolder> {
        let (mut path, mut number) = (wanted.clone(), 1);
        while let Err(cause) = private().create(&path) {
            if cause.kind() != io::ErrorKind::AlreadyExists {
                return Err(cause);
            }
            number += 1;
            path.clone_from(&wanted);
            path.as_mut_os_string().push(format!("-{number}"));
        }
        Ok(DumpFolder { path, is_new: true, log: None })
    }

    /// Makes a new folder and copies dumps into it, all or none. Also returns the copies.
    pub fn with_copies(wanted: PathBuf, dumps: &[PathBuf]) -> io::Result<(DumpFolder, Vec<PathBuf>)> {
        let folder = DumpFolder::fresh(wanted)?;
        let copies: Vec<_> = dumps.iter().map(|dump| path_in(&folder.path, dump)).collect();
        let outcome = dumps.iter().zip(&copies).try_for_each(|(dump, copy)| fs::copy(dump, copy).map(drop));
        outcome.inspect_err(|_| remove(&copies))?;
        Ok((folder, copies))
    }

    pub fn existing(path: PathBuf) -> DumpFolder {
        DumpFolder { path, is_new: false, log: None }
    }

    /// Makes the folder if need be. An existing folder keeps its permissions.
    pub fn at(path: PathBuf) -> Result<DumpFolder, Error> {
        let is_new = !path.exists();
        // A trial file shows whether the folder can be written, before any dump pauses the program.
        match private().recursive(true).create(&path).and_then(|()| tempfile::tempfile_in(&path)) {
            Ok(_) => Ok(DumpFolder { path, is_new, log: None }),
            Err(cause) => Err(Error::Write { path, cause }),
        }
    }

    pub fn holds_files(&self) -> bool {
        fs::read_dir(&self.path).is_ok_and(|mut entries| entries.next().is_some())
    }

    /// Each log replaces the one before.
    pub fn save_log(&mut self, log: &CaptureLog) -> io::Result<PathBuf> {
        let mut bytes = serde_json::to_vec_pretty(log)?;
        bytes.resize(bytes.len().max(LOG_BYTES - 1), b' ');
        bytes.push(b'\n');
        if let Some((path, file)) = &mut self.log {
            file.rewind()?;
            return file.write_all(&bytes).map(|()| path.clone());
        }
        let log = write(&self.path, "capture", Timestamp::now(), "json", |file| file.write_all(&bytes))?;
        Ok(self.log.insert(log).0.clone())
    }

    /// Moves dumps into a folder below this one. A dump that cannot be moved stays where it is.
    pub fn set_aside(&self, name: &str, dumps: Vec<PathBuf>) -> Vec<PathBuf> {
        let folder = self.path.join(name);
        let moved = |dump: PathBuf| {
            let place = path_in(&folder, &dump);
            private().recursive(true).create(&folder).and_then(|()| fs::rename(&dump, &place)).map_or(dump, |()| place)
        };
        dumps.into_iter().map(moved).collect()
    }
}

/// A dump on disk.
pub struct Saved {
    pub path: PathBuf,
    /// The highest goroutine id, by which a watch tells a restart. `None` for `--pid`, and in forms without ids.
    pub newest_id: Option<u64>,
}

pub fn save(folder: &Path, dump: &FetchedDump) -> Result<Saved, Failure> {
    let extension = if dump.contents.form == Form::Protobuf { "pb.gz" } else { "txt" };
    let (path, _) =
        write(folder, DUMP_STEM, dump.time, extension, |file| file.write_all(&dump.bytes)).map_err(Failure::save)?;
    Ok(Saved { path, newest_id: dump.contents.newest_id })
}

/// Saves a text dump as `print` makes it, so that a large one is never in memory whole.
pub fn save_text(folder: &Path, print: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<PathBuf> {
    Ok(write(folder, DUMP_STEM, Timestamp::now(), "txt", print)?.0)
}

/// Errors are ignored: the file may be gone already, and if the folder is read-only, the next save says so.
pub fn remove<'a>(files: impl IntoIterator<Item = &'a PathBuf>) {
    files.into_iter().for_each(|file| _ = fs::remove_file(file));
}

/// Fails if the disk is full.
pub fn check_room(folder: &Path) -> Result<(), Failure> {
    tempfile::tempfile_in(folder).and_then(|mut trial| trial.write_all(&[0; LOG_BYTES])).map_err(Failure::save)
}

/// The path that a file would have in `folder`.
fn path_in(folder: &Path, file: &Path) -> PathBuf {
    folder.join(file.file_name().unwrap_or_default())
}

/// The name gives the time, which is how a later run orders the dumps.
fn write(
    folder: &Path,
    stem: &str,
    mut time: Timestamp,
    extension: &str,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<(PathBuf, File)> {
    // The file is private, and gets its name only once it is whole, so a full disk leaves no half of a dump.
    let mut file = NamedTempFile::new_in(folder)?;
    fill(file.as_file_mut())?;
    loop {
        let path = folder.join(format!("{stem}-{}.{extension}", time.strftime("%Y-%m-%dT%H-%M-%S%.3fZ")));
        match file.persist_noclobber(&path) {
            Ok(file) => return Ok((path, file)),
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => file = taken.file,
            Err(failed) => return Err(failed.error),
        }
        time += SignedDuration::from_millis(1);
    }
}

impl Drop for DumpFolder {
    fn drop(&mut self) {
        if self.is_new {
            // This fails, as it should, when the folder holds anything.
            let _ = fs::remove_dir(&self.path);
        }
    }
}

/// On Windows a folder takes its parent's permissions, which are private inside the user's profile.
fn private() -> DirBuilder {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capture::DumpSummary;

    #[test]
    fn a_name_that_is_taken_moves_on_by_a_millisecond() {
        let scratch = tempfile::tempdir().unwrap();
        let time = "2027-01-02T04:27:20.9995Z".parse().unwrap();
        let save = |text: &str| {
            let dump = FetchedDump {
                bytes: text.into(),
                time,
                contents: DumpSummary { form: Form::Traceback, goroutines: 1, newest_id: None },
            };
            super::save(scratch.path(), &dump).unwrap().path
        };
        let (first, second) = (save("first"), save("second"));
        assert!(first.ends_with("goroutines-2027-01-02T04-27-20.999Z.txt"));
        assert!(second.ends_with("goroutines-2027-01-02T04-27-21.000Z.txt"));
        assert_eq!(fs::read_to_string(first).unwrap(), "first");
    }
}
