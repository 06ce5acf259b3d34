//! What triage concludes. Cohorts are given by index.

use schemars::JsonSchema;
use serde::Serialize;

use crate::triage::graph::Link;
use crate::triage::harm::{Check, Ground, Lack};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// The runtime says so, or the wait can never end.
    Certain,
    /// No healthy pattern known to gdiff looks like this.
    Likely,
    /// A fault is the better explanation, though a healthy program can look the same in these dumps.
    Possible,
}

impl Confidence {
    pub fn name(self) -> &'static str {
        match self {
            Confidence::Certain => "certain",
            Confidence::Likely => "likely",
            Confidence::Possible => "possible",
        }
    }
}

/// One fault.
pub struct Finding<'a> {
    pub kind: FaultKind,
    pub confidence: Confidence,
    /// The lead is the stuck or growing cohort that a maintainer would open.
    pub lead: usize,
    /// Why the lead is suspect. `None` for a crash whose goroutine is not also stuck.
    pub ground: Option<Ground>,
    pub crash: Option<Crash>,
    /// The cohort that the lead waits for, or the lead itself when the other cohorts wait for the lead.
    pub cause: Option<usize>,
    /// The way from the lead to the root, or round the cycle.
    pub chain: Vec<Link<'a>>,
    /// Where the chain ends at a resource with no one blocker, the cohorts that could be blocking it.
    pub candidates: Vec<Link<'a>>,
    /// The other cohorts that the fault stops, largest first.
    pub related: Vec<usize>,
    /// The fault stops a request, a test or the main goroutine.
    pub holds_up_work: bool,
    /// The baseline has goroutines at the lead's stack too.
    pub is_in_baseline: bool,
}

impl Finding<'_> {
    /// The cohort at the end of the chain, or the lead if there is no chain.
    pub fn root(&self) -> usize {
        self.chain.last().map_or(self.lead, |link| link.awaited)
    }

    /// Every cohort of the finding. One may come twice.
    pub fn members(&self) -> impl Iterator<Item = usize> + Clone {
        [self.lead].into_iter().chain(self.cause).chain(self.related.iter().copied())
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
    pub check: Check,
    pub ground: Ground,
    pub lack: Lack,
    /// Other undecided cohorts that would be the same fault.
    pub related: Vec<usize>,
}
