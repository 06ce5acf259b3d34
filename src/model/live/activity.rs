//! What the process and its goroutines did between one dump and the one before.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// One line of a dump's trailer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Identity(Identity),
    Vitals(Vitals),
    /// `is_whole` says that every object with a flow has a record of it.
    Sampling {
        rounds: u64,
        is_whole: bool,
    },
    /// Of the goroutine `id`, and of all others in the dump up to the id `through`.
    Motion {
        id: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        through: Option<u64>,
        motion: Motion,
    },
    StackFlow {
        like: u64,
        flow: Flow,
    },
    ObjectFlow {
        address: u64,
        flow: Flow,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    pub identity: Option<Identity>,
    pub vitals: Option<Vitals>,
    /// Ranges of goroutine ids: the key is the first id, and the value has the last.
    motions: BTreeMap<u64, (u64, Motion)>,
    /// Each with the id of one goroutine that has that stack in this dump. Stacks that print alike may have one each.
    pub stack_flows: Vec<(u64, Flow)>,
    object_flows: HashMap<u64, Flow>,
    pub(super) has_all_object_flows: bool,
}

impl Activity {
    pub fn add(&mut self, record: Record) {
        match record {
            Record::Identity(identity) => self.identity = Some(identity),
            Record::Vitals(vitals) => self.vitals = Some(vitals),
            Record::Sampling { is_whole, .. } => self.has_all_object_flows = is_whole,
            Record::Motion { id, through, motion } => _ = self.motions.insert(id, (through.unwrap_or(id), motion)),
            Record::StackFlow { like, flow } => self.stack_flows.push((like, flow)),
            Record::ObjectFlow { address, flow } => _ = self.object_flows.insert(address, flow),
        }
    }

    /// Unknown in a first dump, and for a goroutine that started since the dump before.
    pub fn motion(&self, id: u64) -> Option<Motion> {
        let (_, &(last, motion)) = self.motions.range(..=id).next_back()?;
        (id <= last).then_some(motion)
    }

    /// The traffic through a channel, lock, WaitGroup or Cond that some goroutine waits on in this dump.
    pub fn flow_through(&self, address: u64) -> Option<&Flow> {
        const NONE: Flow = Flow { passed: 0, may_have_passed: 0, median_ms: 0, longest_ms: 0 };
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
    /// It has not run at all.
    Still,
    /// It has run, but was only ever seen waiting at the stack that it has now.
    Woke,
    /// It was seen waiting at another stack.
    Moved,
    /// It was on a CPU, or ready for one, whenever it was seen.
    Busy,
}

/// The waits that ended since the dump before. A wait that is shorter than a round of sampling may be missed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flow {
    pub passed: u64,
    /// Selects with a case on this channel that ended, but perhaps by another case, such as a timeout.
    #[serde(default)]
    pub may_have_passed: u64,
    /// How long the waits were seen to last, which is zero for a wait seen in only one sample.
    pub median_ms: u64,
    pub longest_ms: u64,
}
