//! Reads the program's source, and says what is at the lines that its dumps name.

use std::io;
use std::path::PathBuf;

use crate::model::Stack;
use crate::model::code::Code;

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
    pub fn read<'a>(&self, stacks: impl Iterator<Item = &'a Stack>) -> Code {
        let mut code = Code::default();
        if !self.roots.is_empty() {
            let missing = stacks.flat_map(Stack::non_standard_frames).count();
            code.fit = Some(crate::model::code::Fit { missing, ..Default::default() });
        }
        code
    }
}
