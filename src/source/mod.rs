//! Reads the program's source, and says what is at the lines that its dumps name.
//!
//! `program` reads and parses files, `resolve` says what names mean, and `fit` matches frames to syntax. `channels`,
//! `loops` and `locks` then work out the facts. Each fact is right or left out.

mod channels;
mod fit;
mod location;
mod locks;
mod loops;
mod node;
mod program;
mod resolve;

use std::io;
use std::path::PathBuf;

use self::fit::{Doing, Sighting, Site};
use self::program::Program;
use crate::model::code::{Case, Code, CodeLine, Part};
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
        let program = Program::new(self.roots.clone());
        let (sites, fit) = fit::fitting(&program, stacks);
        code.fit = Some(fit);
        let describe = |&(sighting, site): &(Sighting, Site)| {
            let excerpt = site.node.file.excerpt(sighting.frame.line);
            let (cases, part) = wait_at(sighting, site);
            CodeLine { excerpt, cases, part, ..CodeLine::default() }
        };
        let mut lines: Vec<_> = sites.iter().map(describe).collect();
        locks::describe(&sites, &mut lines);
        for ((sighting, _), line) in sites.iter().zip(lines) {
            code.insert(sighting.frame, line);
        }
        code
    }
}

fn wait_at(sighting: Sighting, site: Site) -> (Vec<Case>, Part) {
    let is_receiving = matches!(sighting.doing, Doing::Waiting(wait) if wait.is_receive());
    let is_waiting = is_receiving || (matches!(sighting.doing, Doing::Waiting(_)) && loops::is_wait(site.node));
    let cases = if is_waiting { channels::cases(site.node, sighting.frame) } else { Vec::new() };
    let part = match site.node.kind() {
        _ if site.is_returning => Part::Step,
        // The dump shows that it is over a channel, even where its type is not known.
        "range_clause" if is_receiving => Part::Intake,
        _ => loops::part(site.node),
    };
    (cases, part)
}
