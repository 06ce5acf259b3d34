//! Reads the goroutines of a running Go process through /proc, and writes them as `debug=2` text
//! with a trailer of further facts. It never stops, signals or writes to the process.
//!
//! `process` and `binary` open it. `module`, `types`, `layout` and `globals` find the runtime's
//! records. `sample` and `waits` copy goroutines, `functions`, `sites` and `unwind` name their
//! frames, and `runtime` and `trailer` print them.

mod arguments;
mod binary;
mod build_info;
mod error;
mod functions;
mod globals;
mod layout;
mod memory;
mod module;
mod process;
mod proof;
mod runtime;
mod sample;
mod sites;
#[cfg(test)]
mod tests;
mod trailer;
mod types;
mod unwind;
mod waits;

use std::io;

use binary::Binary;
use build_info::BuildInfo;
pub use error::Error;
use error::Mismatch;
use process::Process;
use runtime::{Failure, Runtime};

pub struct Target {
    process: Process,
    runtime: Runtime,
}

impl Target {
    /// Reads the tables of the process's binary, once for all dumps.
    pub fn open(pid: u32) -> Result<Self, Error> {
        let process = Process::open(pid)?;
        let runtime = find_runtime(&process);
        // A process that goes away fails some check, which is then not the cause.
        process.check_present()?;
        Ok(Self { process, runtime: runtime? })
    }

    /// After an error, what was written is not a whole dump.
    pub fn dump(&mut self, out: &mut impl io::Write) -> Result<(), Error> {
        let outcome = self.runtime.dump(&self.process, &self.process.identity, self.process.nanotime(), out);
        self.process.check_present()?;
        match outcome {
            Ok(()) => out.write_all(trailer::END.as_bytes()).map_err(Error::Write),
            Err(Failure::Write(cause)) => Err(Error::Write(cause)),
            Err(Failure::Mismatch(Mismatch(check))) => Err(Error::Layout { pid: self.process.pid, check }),
        }
    }
}

fn find_runtime(process: &Process) -> Result<Runtime, Error> {
    let pid = process.pid;
    let binary = Binary::read(process)?;
    let too_old = |version: Option<String>| Error::OldGo { pid, version: version.unwrap_or("an early Go".to_owned()) };
    match build_info::find(process, &binary.data) {
        Some(BuildInfo::Supported(build)) => {
            Runtime::find(process, &binary.data, build).map_err(|Mismatch(check)| Error::Layout { pid, check })
        }
        Some(BuildInfo::TooOld { version }) => Err(too_old(version)),
        None if binary.is_packed => Err(Error::Packed(pid)),
        None if binary.has_go_section => Err(too_old(None)),
        None => Err(Error::NotGo { pid, name: process.name.clone() }),
    }
}
