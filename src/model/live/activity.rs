//! What the process and its goroutines did between one dump and the one before.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// A loop that reads with no pause makes this many calls in far less than an interval, even if it logs each failure.
const EMPTY_READS: u64 = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    pub identity: Option<Identity>,
    pub vitals: Option<Vitals>,
    /// Ranges of goroutine ids: the key is the first id, and the value has the last.
    pub(super) motions: BTreeMap<u64, (u64, Motion)>,
    /// Each with the id of one goroutine that has that stack in this dump. Stacks that print alike may have one each.
    pub stack_flows: Vec<(u64, Flow)>,
    pub(super) object_flows: HashMap<u64, Flow>,
    pub(super) has_all_object_flows: bool,
}

impl Activity {
    /// Unknown in a first dump, and for a goroutine that started since the dump before.
    pub fn motion(&self, id: u64) -> Option<Motion> {
        let (_, &(last, motion)) = self.motions.range(..=id).next_back()?;
        (id <= last).then_some(motion)
    }

    /// The traffic through a channel, lock, WaitGroup or Cond that some goroutine waits on in this dump.
    pub fn flow_through(&self, address: u64) -> Option<&Flow> {
        const NONE: Flow = Flow { passed: 0, median_ms: 0, longest_ms: 0 };
        self.object_flows.get(&address).or(self.has_all_object_flows.then_some(&NONE))
    }
}

/// Two dumps are of one run of a program exactly when these are equal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub pid: u32,
    /// A hash of the machine's boot id, the process's start time and the random bytes of its last `exec`.
    pub run: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vitals {
    /// The time since the dump before. Zero in a first dump.
    pub interval_ms: u64,
    /// The CPU time used in that interval.
    pub cpu_ms: Option<u64>,
    /// How much of that interval its cgroup was held back by a CPU limit.
    pub throttled_ms: Option<u64>,
    pub descriptors: Option<Usage>,
    pub threads: Option<Usage>,
    /// The connections that wait in the kernel for one of the process's TCP listeners to accept them.
    #[serde(default)]
    pub unaccepted: u64,
    /// At least this many system calls to read returned no bytes in the interval.
    #[serde(default)]
    pub empty_reads: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub used: u64,
    pub limit: Option<u64>,
}

/// What one goroutine did since the dump before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Motion {
    /// The goroutine has not run at all.
    Still,
    /// The goroutine has run, but was only ever seen waiting at the stack that it has now.
    Woke,
    /// The goroutine was seen waiting at another stack.
    Moved,
    /// The goroutine was on a CPU, ready for one, or in a brief system call, whenever it was seen.
    Busy,
}

/// The waits that ended since the dump before. A wait that is shorter than a round of sampling may be missed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flow {
    /// A select that may have ended by another case, such as a timeout, is not counted.
    pub passed: u64,
    /// How long the waits were seen to last, which is zero for a wait seen in only one sample.
    pub median_ms: u64,
    pub longest_ms: u64,
}

impl Vitals {
    pub fn has_many_empty_reads(&self) -> bool {
        self.empty_reads >= EMPTY_READS
    }

    /// How much of one core the process used in the last interval.
    pub fn cpu_percent(&self) -> Option<u64> {
        self.cpu_ms?.saturating_mul(100).checked_div(self.interval_ms)
    }
}
