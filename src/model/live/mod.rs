//! What reading a running process adds to a dump.

pub mod activity;
pub mod proof;

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::code::Direction;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub build: Build,
    /// By goroutine id.
    pub goroutines: HashMap<u64, LiveGoroutine>,
    /// By address.
    pub channels: HashMap<u64, Channel>,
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

/// A kind of fact that could not be had.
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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LiveGoroutine {
    /// How often it has stopped running, modulo 256.
    pub runs: u8,
    /// The channels that it waits on, by address.
    pub waits: Vec<(Direction, u64)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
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

    /// Whether a goroutine's wait has a timer among its cases.
    pub fn has_timer(&self, id: u64) -> bool {
        let mut waits = self.goroutines.get(&id).into_iter().flat_map(|goroutine| &goroutine.waits);
        waits.any(|(_, address)| self.channels.get(address).is_some_and(Channel::is_timer))
    }

    /// Whether a goroutine has run since an earlier dump. Without its motion, one in 256 that have is missed.
    pub fn has_run(&self, id: u64, earlier: &Live) -> Option<bool> {
        let has_counted_a_run = self.goroutines.get(&id)?.runs != earlier.goroutines.get(&id)?.runs;
        Some(has_counted_a_run || self.activity.motion(id).is_some_and(|motion| motion != activity::Motion::Still))
    }
}
