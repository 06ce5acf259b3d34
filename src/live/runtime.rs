//! A Go runtime in some memory: finds its tables, and prints its goroutines as `debug=2` does.

use std::fmt::Write;
use std::io;
use std::ops::Range;

use super::error::Mismatch;
use super::globals::{GoroutineList, wait_reasons};
use super::layout::{G, Layout, Status};
use super::memory::Memory;
use super::module;
use super::proof::{Goroutine, Program, Prover};
use super::sample::{self, BATCH};
use super::sites::{Owner, Sites};
use super::trailer::Trailer;
use super::types::Types;
use super::unwind::Trace;
use crate::model::live::activity::{self, Identity};
use crate::model::live::{Build, Record};

const MINUTE: i64 = 60_000_000_000;
const MAIN_GOROUTINE: u64 = 1;

pub struct Runtime {
    build: Build,
    layout: Layout,
    list: GoroutineList,
    reasons: Vec<String>,
    sites: Sites,
    types: Types,
    prover: Prover,
}

#[derive(Debug)]
pub enum Failure {
    Mismatch(Mismatch),
    Write(io::Error),
}

impl Runtime {
    pub fn find(memory: &dyn Memory, data: &[Range<u64>], build: Build) -> Result<Self, Mismatch> {
        let (modules, types) = module::find(memory, data)?;
        let program = modules.first().ok_or("it has no module")?;
        let layout = Layout::read(&types)?;
        let list = GoroutineList::find(memory, &program.bss, &layout.g)?;
        let reasons = wait_reasons(memory, &program.data)?;
        Ok(Self {
            build,
            layout,
            list,
            reasons,
            sites: Sites::read(memory, modules)?,
            types,
            prover: Prover::default(),
        })
    }

    /// Writes all but the trailer's last line. `now` is the runtime's `nanotime`.
    pub fn dump(
        &mut self,
        memory: &dyn Memory,
        identity: &Identity,
        now: i64,
        out: &mut dyn io::Write,
    ) -> Result<(), Failure> {
        let addresses = self.list.read(memory, &self.layout.g).map_err(Failure::Mismatch)?;
        let mut trailer = Trailer::default();
        trailer.add_fact(&Record::Activity(activity::Record::Identity(identity.clone())));
        let mut text = String::new();
        let pid = identity.pid;
        let (prover, program) = self.prover(pid, memory, now);
        prover.begin(&program);
        for batch in addresses.chunks(BATCH) {
            text.clear();
            for sample in sample::take(memory, &self.layout, batch).map_err(Failure::Mismatch)? {
                let trace = sample.g.stop.map(|stop| Trace::unwind(memory, &mut self.sites, stop, &sample.stack));
                let is_shown = self.write_goroutine(memory, &sample.g, trace.as_ref(), now, &mut text);
                if is_shown {
                    trailer.add(&sample);
                }
                let frames = trace.as_ref().map_or(&[][..], |trace| &trace.frames);
                let (prover, program) = self.prover(pid, memory, now);
                prover.see(&program, &Goroutine { sample: &sample, frames, is_shown, motion: None });
            }
            out.write_all(text.as_bytes()).map_err(Failure::Write)?;
        }
        let (prover, program) = self.prover(pid, memory, now);
        prover.finish(&program).iter().for_each(|record| trailer.add_fact(record));
        let trailer = trailer.finish(&self.build, |descriptor| self.sites.type_name(memory, descriptor));
        out.write_all(trailer.as_bytes()).map_err(Failure::Write)
    }

    fn prover<'a>(&'a mut self, pid: u32, memory: &'a dyn Memory, now: i64) -> (&'a mut Prover, Program<'a>) {
        let Self { prover, build, types, layout, sites, .. } = self;
        (prover, Program { pid, memory, now, build, types, layout, sites })
    }

    /// Returns false for a goroutine of the runtime's own, which is left out.
    fn write_goroutine(
        &mut self,
        memory: &dyn Memory,
        g: &G,
        trace: Option<&Trace>,
        now: i64,
        text: &mut String,
    ) -> bool {
        let start = self.sites.start(memory, g.start_pc);
        if start.owner == Owner::Runtime {
            return false;
        }
        if start.owner == Owner::Finalizers && trace.is_some_and(|trace| !trace.is_in_program()) {
            return false;
        }
        self.write_header(g, now, text);
        match (trace, &start.call) {
            (Some(trace), _) => trace.write(text),
            (None, Some(call)) => text.extend([&call.name, "(...)\n\t", &call.position, "\n"]),
            (None, None) => text.push_str("\tgoroutine running on other thread; stack unavailable\n"),
        }
        if let Some(creator) = Option::as_ref(&self.sites.creator(memory, g.creator_pc))
            && g.id != MAIN_GOROUTINE
        {
            text.extend(["created by ", &creator.name]);
            if g.parent != 0 {
                _ = write!(text, " in goroutine {}", g.parent);
            }
            text.extend(["\n\t", &creator.position, "\n"]);
        }
        text.push('\n');
        true
    }

    fn write_header(&self, g: &G, now: i64, text: &mut String) {
        let reason = self.reasons.get(g.reason).filter(|reason| !reason.is_empty());
        let state = match g.status {
            Status::Waiting | Status::Leaked => reason.map_or("waiting", String::as_str),
            Status::Runnable => "runnable",
            Status::Syscall => "syscall",
            Status::Preempted => "preempted",
            Status::Running | Status::MovingStack | Status::Unused => "running",
        };
        _ = write!(text, "goroutine {} [{state}", g.id);
        if g.status == Status::Leaked {
            text.push_str(" (leaked)");
        }
        let minutes = now.saturating_sub(g.since) / MINUTE;
        if matches!(g.status, Status::Waiting | Status::Syscall) && g.since != 0 && minutes >= 1 {
            _ = write!(text, ", {minutes} minutes");
        }
        if g.is_locked {
            text.push_str(", locked to thread");
        }
        text.push_str("]:\n");
    }
}
