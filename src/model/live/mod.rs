//! What reading a running process adds to a dump.

pub mod activity;
pub mod proof;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::code::Direction;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub build: Build,
    /// Sorted by id. There may be millions, so these are flat lists.
    goroutines: Vec<LiveGoroutine>,
    waits: Vec<Wait>,
    /// Sorted by address. Channels that are alike share their description.
    channels: Vec<(u64, Arc<Channel>)>,
    pub activity: activity::Activity,
    pub proof: proof::Proof,
    pub unknowns: Vec<Unknown>,
}

/// A line of the trailer that is written as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Unknown(Unknown),
    #[serde(untagged)]
    Activity(activity::Record),
    #[serde(untagged)]
    Proof(proof::Record),
}

impl Record {
    /// The JSON key of each variant. A line that has one of these keys and does not parse is damaged.
    pub const KINDS: [&str; 14] = [
        "unknown",
        "identity",
        "vitals",
        "sampling",
        "motion",
        "stack_flow",
        "object_flow",
        "object",
        "wakers",
        "unwakeable",
        "done",
        "holding",
        "alarm",
        "outside",
    ];
}

/// A kind of fact that gdiff could not read from the process, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unknown {
    pub topic: Topic,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Flow,
    Wakers,
    Holders,
    Alarms,
    Outside,
    RunningStacks,
    Vitals,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NoRights,
    /// The runtime's records are laid out in a way that gdiff does not know.
    Layout,
    /// The time or memory set aside for it ran out.
    Budget,
    /// Some memory could not be read, or belongs to C.
    Unreadable,
}

/// What the binary says of itself. Each is empty where it does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Build {
    /// Such as `go1.26.3`.
    pub go: String,
    /// The main module's path.
    pub module: String,
    pub version: String,
    /// The version that its link flags give it, as in `-X main.version=1.2.3`. It need not be a tag of its repository.
    pub release: String,
    pub revision: String,
    /// It was built with changes that were not committed.
    pub is_modified: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct LiveGoroutine {
    id: u64,
    /// How often it has stopped running, modulo 256.
    runs: u8,
    /// Its part of [`Live::waits`].
    waits: Range<u32>,
}

/// One case of a goroutine's wait, with the address of its channel.
pub type Wait = (Direction, u64);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    /// The type of its values, such as `main.job`.
    pub element: Arc<str>,
    pub length: u64,
    pub capacity: u64,
}

impl Channel {
    pub fn is_timer(&self) -> bool {
        &*self.element == "time.Time"
    }

    /// Whether its values say nothing, as with a context's `Done`.
    pub fn is_signal(&self) -> bool {
        matches!(&*self.element, "struct {}" | "os.Signal")
    }
}

/// Go's name for an unnamed struct quotes the tags of its fields, which may hold anything, such as a default password.
pub fn without_struct_tags(name: &str) -> Cow<'_, str> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#" ?"([^"\\]|\\.?)*("|$)"#).unwrap());
    if name.contains('"') { TAG.replace_all(name, "") } else { name.into() }
}

impl Live {
    pub fn add(&mut self, record: Record) {
        match record {
            Record::Unknown(unknown) => self.unknowns.push(unknown),
            Record::Activity(record) => self.activity.add(record),
            Record::Proof(record) => self.proof.add(record),
        }
    }

    pub fn add_goroutine(&mut self, id: u64, runs: u8, waits: &[Wait]) {
        let (Ok(start), Ok(end)) = (self.waits.len().try_into(), (self.waits.len() + waits.len()).try_into()) else {
            return;
        };
        self.waits.extend(waits);
        self.goroutines.push(LiveGoroutine { id, runs, waits: start..end });
    }

    pub fn add_channel(&mut self, address: u64, channel: Arc<Channel>) {
        self.channels.push((address, channel));
    }

    /// Withdraws the facts that are right only if no line of the trailer is missing: an object with no flow would
    /// seem idle, and a context's `Done` channel would pass for a channel that nobody will close.
    pub fn allow_for_lost_lines(&mut self) {
        self.activity.has_all_object_flows = false;
        self.proof.wakers.clear();
    }

    /// Must follow the last addition.
    pub fn sorted(mut self) -> Self {
        self.goroutines.sort_unstable_by_key(|goroutine| goroutine.id);
        self.channels.sort_unstable_by_key(|&(address, _)| address);
        self
    }

    pub fn ids(&self) -> impl Iterator<Item = u64> {
        self.goroutines.iter().map(|goroutine| goroutine.id)
    }

    /// The channels that a goroutine waits on.
    pub fn waits(&self, id: u64) -> Option<&[Wait]> {
        let Range { start, end } = self.goroutine(id)?.waits;
        Some(&self.waits[start as usize..end as usize])
    }

    pub fn channel(&self, address: u64) -> Option<&Channel> {
        let index = self.channels.binary_search_by_key(&address, |&(address, _)| address).ok()?;
        Some(&self.channels[index].1)
    }

    /// Whether a goroutine's wait has a timer among its cases.
    pub fn has_timer(&self, id: u64) -> bool {
        self.waits(id).into_iter().flatten().any(|&(_, address)| self.channel(address).is_some_and(Channel::is_timer))
    }

    /// Whether a goroutine has run since an earlier dump. The runtime's count of runs is one byte, so without a
    /// recorded motion one goroutine in 256 that has run is missed.
    pub fn has_run(&self, id: u64, earlier: &Live) -> Option<bool> {
        let has_counted_a_run = self.goroutine(id)?.runs != earlier.goroutine(id)?.runs;
        Some(has_counted_a_run || self.activity.motion(id).is_some_and(|motion| motion != activity::Motion::Still))
    }

    fn goroutine(&self, id: u64) -> Option<&LiveGoroutine> {
        Some(&self.goroutines[self.goroutines.binary_search_by_key(&id, |goroutine| goroutine.id).ok()?])
    }
}
