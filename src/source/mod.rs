//! Reads the program's source, and says what is at the lines that its dumps name.

#![allow(dead_code)]

mod disk;
mod file;
mod finder;
mod fit;
mod location;
mod names;
mod outline;
mod program;
mod site;
mod syntax;
mod types;

use std::io;
use std::path::PathBuf;

use self::disk::Disk;
use self::program::Program;
use crate::model::code::{Code, CodeLine};
use crate::model::{Stack, Wait};

#[derive(Debug, thiserror::Error)]
#[error("cannot read the source folder {folder}: {cause}")]
pub struct Error {
    folder: PathBuf,
    cause: io::Error,
}

/// The folders in which source is looked for.
pub struct Folders {
    roots: Vec<PathBuf>,
}

impl Folders {
    pub fn new(folders: &[PathBuf]) -> Result<Folders, Error> {
        let open = |folder: &PathBuf| {
            let root = std::fs::read_dir(folder).and_then(|_| folder.canonicalize());
            root.map_err(|cause| Error { folder: folder.clone(), cause })
        };
        Ok(Folders { roots: folders.iter().map(open).collect::<Result<_, _>>()? })
    }

    /// Looks up the frames of `stacks` that are outside the standard library.
    pub fn read<'a>(&self, stacks: impl Iterator<Item = (&'a Stack, Wait)>) -> Code {
        let mut code = Code::default();
        if self.roots.is_empty() {
            return code;
        }
        let program = Program::new(Disk::new(self.roots.clone()));
        let (sites, fit) = fit::fitting(&program, stacks);
        code.fit = Some(fit);
        for (sighting, site) in sites {
            let excerpt = site.node.file.excerpt(sighting.frame.line);
            let line = CodeLine { excerpt, ..CodeLine::default() };
            code.insert(sighting.frame, line);
        }
        code
    }
}
