//! Reads the goroutines of a running Go process through /proc, and writes them as `debug=2` text
//! with a trailer of further facts. It never stops, signals or writes to the process.
//!
//! | Step | Modules |
//! |---|---|
//! | Find the Go code | `process`, `binary`, `build_info` |
//! | Find the runtime's records | `module`, `types`, `layout`, `globals` |
//! | Copy goroutines | `sample`, `waits`, `on_cpu` |
//! | Name their frames | `functions`, `sites`, `unwind`, `template` |
//! | Learn more | `flow` and `proof`, partly in the `background`, and `vitals` and `halt` from /proc and `cgroups` |
//! | Write the dump | `runtime`, `print`, `trailer` |

mod background;
mod binary;
mod build_info;
mod cgroups;
mod error;
mod flow;
mod functions;
mod globals;
mod halt;
mod layout;
mod memory;
mod module;
mod on_cpu;
mod print;
mod process;
mod proof;
mod runtime;
mod sample;
mod sites;
mod template;
#[cfg(test)]
mod tests;
mod trailer;
mod types;
mod unwind;
mod vitals;
mod waits;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use background::Background;
use binary::Binary;
use build_info::BuildInfo;
pub use error::Error;
use error::Mismatch;
pub use halt::halt_of;
use process::Process;
use runtime::{DumpError, Moment, Runtime, SystemFacts};
use vitals::Counters;

use crate::model::live::activity::Identity;
use crate::model::live::{Obstacle, Record, Topic, Unknown};

pub struct Target {
    shared: Arc<Shared>,
    identity: Identity,
    /// From the last dump.
    counters: Option<Counters>,
    sampler: Option<Background<()>>,
}

/// The state that dumps share with the sampler's thread.
struct Shared {
    process: Arc<Process>,
    runtime: Mutex<Runtime>,
}

impl Target {
    /// Reads the tables of the process's binary, once for all dumps.
    pub fn open(pid: u32) -> Result<Self, Error> {
        let process = Process::open(pid)?;
        let (runtime, identity) = (find_runtime(&process), process.identity());
        // If the process has just exited, that is the error to report, and not the check that failed because of it.
        process.check_present()?;
        let shared = Arc::new(Shared { process: Arc::new(process), runtime: Mutex::new(runtime?) });
        Ok(Self { shared, identity, counters: None, sampler: None })
    }

    /// From the first dump until the last, a target samples the process on a thread of its own.
    /// After an error, what was written is not a whole dump.
    pub fn dump(&mut self, out: &mut (impl io::Write + Send), is_last: bool) -> Result<(), Error> {
        let system_facts = self.system_facts(is_last);
        let Shared { process, .. } = &*self.shared;
        let outcome = self.shared.runtime().dump(&self.shared.moment(), system_facts, out);
        process.check_present()?;
        if self.sampler.is_none() && !is_last {
            let shared = self.shared.clone();
            // A round that fails is followed by others, unless the process has gone.
            let round =
                move || shared.runtime().sample(&shared.moment()).is_ok() || shared.process.check_present().is_ok();
            self.sampler = background::sampler(round);
        }
        match outcome {
            Ok(()) => out.write_all(trailer::END.as_bytes()).map_err(Error::Write),
            Err(DumpError::Write(cause)) => Err(Error::Write(cause)),
            Err(DumpError::Mismatch(Mismatch(check))) => Err(Error::Layout { pid: process.pid, check }),
        }
    }

    fn system_facts(&mut self, is_last: bool) -> SystemFacts {
        let earlier = self.counters.take();
        let counters = self.counters.insert(Counters::read(&self.shared.process));
        let vitals = counters.vitals(earlier.as_ref());
        let hidden =
            vitals.descriptors.is_none().then_some(Unknown { topic: Topic::Vitals, reason: Obstacle::NoRights });
        let has_no_sampler = earlier.is_some() && self.sampler.is_none();
        let unsampled = has_no_sampler.then_some(Unknown { topic: Topic::Flow, reason: Obstacle::Budget });
        let known = [Record::Identity(self.identity.clone()), Record::Vitals(vitals)];
        let unknown = hidden.into_iter().chain(unsampled).map(Record::Unknown);
        let facts = known.into_iter().chain(unknown).collect();
        SystemFacts { facts, working_threads: counters.working_threads(earlier.as_ref()), is_last }
    }
}

impl Shared {
    fn runtime(&self) -> MutexGuard<'_, Runtime> {
        self.runtime.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn moment(&self) -> Moment<'_> {
        Moment {
            pid: self.process.pid,
            memory: &*self.process,
            shared: self.process.clone(),
            now: self.process.nanotime(),
        }
    }
}

/// Whether a process has Go code, or is packed and so may have. This is far quicker than [`Target::open`].
pub fn is_go(pid: u32) -> Result<bool, Error> {
    let process = Process::open(pid)?;
    let has_build_info = Binary::all(&process).iter().any(|binary| build_info::find(&process, &binary.data).is_some());
    Ok(has_build_info || binary::is_packed(&process) || binary::has_go_section(&process))
}

fn find_runtime(process: &Process) -> Result<Runtime, Error> {
    let pid = process.pid;
    let binaries = Binary::all(process);
    let (executables, libraries): (Vec<_>, Vec<_>) = binaries.iter().partition(|binary| binary.is_executable);
    if let Some(outcome) = executables.first().and_then(|executable| runtime_in(process, executable)) {
        return outcome;
    }
    // A plugin is Go too, but has no runtime of its own, and so fails.
    let (mut found, mut failure) = (Vec::new(), None);
    for library in libraries {
        match runtime_in(process, library) {
            Some(Ok(runtime)) => found.push((library.name.clone(), runtime)),
            Some(Err(error)) => _ = failure.get_or_insert(error),
            None => {}
        }
    }
    if found.len() > 1 {
        return Err(Error::SeveralRuntimes { pid, names: found.into_iter().map(|(name, _)| name).collect() });
    }
    match (found.pop(), failure) {
        (Some((_, runtime)), _) => Ok(runtime),
        _ if binary::is_packed(process) => Err(Error::Packed(pid)),
        (None, Some(error)) => Err(error),
        _ if binary::has_go_section(process) => Err(too_old(pid, None)),
        _ => Err(Error::NotGo { pid, name: process.name.clone() }),
    }
}

/// `None` if the binary is not Go's.
fn runtime_in(process: &Process, binary: &Binary) -> Option<Result<Runtime, Error>> {
    let pid = process.pid;
    Some(match build_info::find(process, &binary.data)? {
        _ if !binary.is_for_known_processor(process) => Err(Error::Architecture(pid)),
        BuildInfo::TooOld { version } => Err(too_old(pid, version)),
        BuildInfo::Supported(build) => {
            Runtime::find(process, &binary.data, build).map_err(|Mismatch(check)| Error::Layout { pid, check })
        }
    })
}

fn too_old(pid: u32, version: Option<String>) -> Error {
    Error::OldGo { pid, version: version.unwrap_or("an early Go".to_owned()) }
}
