//! What triage concludes. Cohorts are given by index.

use schemars::JsonSchema;
use serde::Serialize;

use super::fact::Fact;
use super::link::{Link, LockId};
use super::outcome::{Confidence, Lack, Weight};
use super::signals::Signal;

/// In the order in which a headline names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Kind")]
pub enum FaultKind {
    Crash,
    Deadlock,
    Leak,
    Spin,
    Hang,
}

impl FaultKind {
    pub fn name(self) -> &'static str {
        match self {
            FaultKind::Crash => "crash",
            FaultKind::Deadlock => "deadlock",
            FaultKind::Leak => "leak",
            FaultKind::Spin => "spin",
            FaultKind::Hang => "hang",
        }
    }
}

/// A signal that fired on a cohort.
#[derive(Clone, Copy)]
pub struct Charge {
    pub signal: Signal,
    pub weight: Weight,
    pub because: Fact,
}

/// One fault.
pub struct Finding<'a> {
    pub kind: FaultKind,
    pub confidence: Confidence,
    /// The stuck or growing cohort that a maintainer would open.
    pub lead: usize,
    /// Nothing for a crash in which no signal fired.
    pub charge: Option<Charge>,
    pub crash: Option<Crash>,
    pub lock: Option<LockId>,
    /// What it waits for, or the lead itself when that is the root which others wait for.
    pub cause: Option<usize>,
    /// The way from the lead to the root, or round the cycle.
    pub chain: Vec<Link<'a>>,
    /// With no probable holder of the chain's last lock, those that could be.
    pub candidates: Vec<Link<'a>>,
    /// The other cohorts that the fault drags along, largest first.
    pub related: Vec<usize>,
    /// How many goroutines wait for the same lock as the lead or, with no lock, in the same function.
    pub waiting: u64,
    /// Those, and all others that wait for a part of the fault.
    pub held_up: u64,
}

impl Finding<'_> {
    /// The cohort at the end of the chain, or the lead if there is no chain.
    pub fn root(&self) -> usize {
        self.chain.last().map_or(self.lead, |link| link.awaited)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Crash {
    TestTimeout,
    /// The runtime, or a synctest bubble, found every goroutine blocked.
    AllBlocked,
    MapRace,
    Other,
}

/// A cohort that looks stuck or growing, where a healthy reading cannot be excluded.
pub struct Undecided {
    pub cohort: usize,
    pub signal: Signal,
    pub lack: Lack,
    /// Other undecided cohorts that are one question with it.
    pub related: Vec<usize>,
}
