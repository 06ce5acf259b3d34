//! What the process's memory and descriptors prove about each wait.

#![allow(dead_code, unused_variables)]

use super::layout::Layout;
use super::memory::Memory;
use super::sample::Sample;
use super::sites::Sites;
use super::types::Types;
use super::unwind::Frame;
use crate::model::live::activity::Motion;
use crate::model::live::{Build, Record};

/// The process during one dump.
pub struct Program<'a> {
    pub pid: u32,
    pub memory: &'a dyn Memory,
    /// The runtime's `nanotime` when the dump began.
    pub now: i64,
    pub build: &'a Build,
    pub types: &'a Types,
    pub layout: &'a Layout,
    /// The modules and their functions.
    pub sites: &'a Sites,
}

pub struct Goroutine<'a> {
    pub sample: &'a Sample,
    /// Innermost first. Empty if it is on a CPU.
    pub frames: &'a [Frame<'a>],
    /// False for a goroutine of the runtime's own, which the dump leaves out.
    pub is_shown: bool,
    pub motion: Option<Motion>,
}

/// Lasts from one dump to the next.
#[derive(Default)]
pub struct Prover {}

impl Prover {
    /// Called before each dump, also after one that failed.
    pub fn begin(&mut self, program: &Program) {}

    /// Called once for each goroutine in use.
    pub fn see(&mut self, program: &Program, goroutine: &Goroutine) {}

    /// The lock, WaitGroup or Cond that a goroutine waits on.
    pub fn object(&mut self, program: &Program, goroutine: &Goroutine) -> Option<u64> {
        None
    }

    /// The facts for this dump's trailer.
    pub fn finish(&mut self, program: &Program) -> Vec<Record> {
        Vec::new()
    }
}
