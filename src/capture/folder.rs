//! Keeps dumps on disk, where only the user can read them.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use tempfile::NamedTempFile;

use super::dump::Dump;
use super::error::{Error, Failure};
use crate::model::{CaptureLog, Form};

pub struct Folder {
    pub path: PathBuf,
    /// It was made for this capture, so it may go again if it stays empty.
    is_new: bool,
}

impl Folder {
    /// Makes a folder named by the time, in the current one.
    pub fn fresh() -> Result<Folder, Error> {
        let stem = Timestamp::now().strftime("gdiff-%Y-%m-%dT%H-%M-%SZ").to_string();
        let mut path = PathBuf::from(&stem);
        let mut number = 1;
        while let Err(cause) = private().create(&path) {
            if cause.kind() != io::ErrorKind::AlreadyExists {
                return Err(Error::Write { path, cause });
            }
            number += 1;
            path = format!("{stem}-{number}").into();
        }
        Ok(Folder { path, is_new: true })
    }

    /// Makes the folder if need be. One that exists keeps its permissions.
    pub fn at(path: PathBuf) -> Result<Folder, Error> {
        let is_new = !path.exists();
        // The trial file finds a folder that cannot be written before the program is put to any trouble.
        match private().recursive(true).create(&path).and_then(|()| tempfile::tempfile_in(&path)) {
            Ok(_) => Ok(Folder { path, is_new }),
            Err(cause) => Err(Error::Write { path, cause }),
        }
    }

    pub fn holds_files(&self) -> bool {
        fs::read_dir(&self.path).is_ok_and(|mut entries| entries.next().is_some())
    }

    /// Saves under a name that gives the time, which is how a later run orders the dumps.
    pub fn save(&self, dump: &Dump) -> Result<PathBuf, Failure> {
        let stem = if dump.contents.only_leaked { "goroutineleak" } else { "goroutines" };
        let extension = if dump.contents.form == Form::Protobuf { "pb.gz" } else { "txt" };
        self.write(stem, dump.time, extension, &dump.bytes).map_err(|cause| Failure::Save(cause.kind()))
    }

    pub fn save_log(&self, log: &CaptureLog) -> io::Result<PathBuf> {
        self.write("capture", Timestamp::now(), "json", &serde_json::to_vec_pretty(log)?)
    }

    fn write(&self, stem: &str, mut time: Timestamp, extension: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        // The file is private, and gets its name only once it is whole, so a full disk leaves no half of a dump.
        let mut file = NamedTempFile::new_in(&self.path)?;
        file.write_all(bytes)?;
        loop {
            let path = self.path.join(format!("{stem}-{}.{extension}", time.strftime("%Y-%m-%dT%H-%M-%S%.3fZ")));
            match file.persist_noclobber(&path) {
                Ok(_) => return Ok(path),
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => file = taken.file,
                Err(failed) => return Err(failed.error),
            }
            time += SignedDuration::from_millis(1);
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if self.is_new {
            // This fails, as it should, when the folder holds anything.
            let _ = fs::remove_dir(&self.path);
        }
    }
}

#[cfg(unix)]
fn private() -> DirBuilder {
    let mut builder = DirBuilder::new();
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

/// On Windows a folder takes its parent's permissions, which are private inside the user's profile.
#[cfg(not(unix))]
fn private() -> DirBuilder {
    DirBuilder::new()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capture::Contents;

    #[test]
    fn a_name_that_is_taken_moves_on_by_a_millisecond() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::at(scratch.path().to_owned()).unwrap();
        let time = "2027-01-02T04:27:20.9995Z".parse().unwrap();
        let save = |text: &str| {
            let dump = Dump {
                bytes: text.into(),
                time,
                contents: Contents { form: Form::Traceback, goroutines: 1, newest_id: None, only_leaked: false },
            };
            folder.save(&dump).unwrap()
        };
        let (first, second) = (save("first"), save("second"));
        assert!(first.ends_with("goroutines-2027-01-02T04-27-20.999Z.txt"));
        assert!(second.ends_with("goroutines-2027-01-02T04-27-21.000Z.txt"));
        assert_eq!(fs::read_to_string(first).unwrap(), "first");
    }
}
