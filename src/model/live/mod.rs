//! What reading a running process adds to a dump.

pub mod activity;
pub mod proof;
mod record;

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};

pub use record::Record;

use super::code::Direction;
use proof::Alarm;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub build: Build,
    /// Sorted by id. There may be millions, so these are flat lists.
    goroutines: Vec<LiveGoroutine>,
    cases: Vec<Case>,
    /// Channels that are alike share their description.
    descriptions: Vec<Channel>,
    pub activity: activity::Activity,
    pub proof: proof::Proof,
    pub unknowns: Vec<Unknown>,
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
    /// The binary was built with changes that were not committed.
    pub is_modified: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct LiveGoroutine {
    id: u64,
    /// How often it has stopped running, modulo 256.
    runs: u8,
    /// The goroutine's part of [`Live::cases`].
    first_case: u32,
    case_count: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Case {
    direction: Direction,
    address: u64,
    /// An index into [`Live::descriptions`], or `u32::MAX` if the channel's line is lost.
    description: u32,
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
        let Live { activity, proof, .. } = self;
        match record {
            Record::Unknown(unknown) => self.unknowns.push(unknown),
            Record::Identity(identity) => activity.identity = Some(identity),
            Record::Vitals(vitals) => activity.vitals = Some(vitals),
            Record::Sampling { is_whole, .. } => activity.has_all_object_flows = is_whole,
            Record::Motion { id, through, motion } => _ = activity.motions.insert(id, (through.unwrap_or(id), motion)),
            Record::StackFlow { like, flow } => activity.stack_flows.push((like, flow)),
            Record::ObjectFlow { address, flow } => _ = activity.object_flows.insert(address, flow),
            Record::Object { address, ids } => proof.objects.extend(each(ids, address)),
            Record::Wakers { wakers, addresses } => proof.wakers.extend(each(addresses, Arc::new(wakers))),
            Record::Unwakeable { ids } => proof.unwakeable.extend(ids),
            Record::Done { addresses } => proof.done_channels.extend(addresses),
            Record::Holding { address, holding } => _ = proof.holdings.insert(address, holding),
            Record::Alarm { alarm: Alarm::Never, ids } => proof.without_alarm.extend(ids),
            Record::Alarm { alarm, ids } => proof.alarms.extend(each(ids, alarm)),
            Record::Outside { outside, ids } => proof.outsides.extend(each(ids, Arc::new(outside))),
        }
    }

    pub fn add_goroutine(&mut self, id: u64, runs: u8, waits: &[Wait]) {
        let Ok(first_case) = self.cases.len().try_into() else { return };
        let case_count = waits.len().try_into().unwrap_or(u16::MAX);
        self.cases.extend(waits.iter().map(|&(direction, address)| Case { direction, address, description: u32::MAX }));
        self.goroutines.push(LiveGoroutine { id, runs, first_case, case_count });
    }

    /// Withdraws the facts that are right only if no line of the trailer is missing: an object with no flow would
    /// seem idle, and a context's `Done` channel would pass for a channel that nobody will close.
    pub fn allow_for_lost_lines(&mut self) {
        self.activity.has_all_object_flows = false;
        self.proof.wakers.clear();
    }

    /// Must follow the last addition. `channels` has the address of each channel, and its index in `descriptions`.
    pub fn finish(mut self, mut channels: Vec<(u64, u32)>, descriptions: Vec<Channel>) -> Self {
        // The stable sort is the faster one on lists that are nearly in order.
        self.goroutines.sort_by_key(|goroutine| goroutine.id);
        self.goroutines.dedup_by_key(|goroutine| goroutine.id);
        self.proof.without_alarm.sort();
        channels.sort();
        for case in &mut self.cases {
            let found = channels.binary_search_by_key(&case.address, |&(address, _)| address);
            case.description = found.map_or(u32::MAX, |index| channels[index].1);
        }
        Self { descriptions, ..self }
    }

    pub fn ids(&self) -> impl Iterator<Item = u64> {
        self.goroutines.iter().map(|goroutine| goroutine.id)
    }

    /// The channels that a goroutine waits on, each with its address.
    pub fn waits(&self, id: u64) -> impl Iterator<Item = (Direction, u64, &Channel)> + Clone {
        let cases = self.goroutine(id).map(|it| &self.cases[it.first_case as usize..][..it.case_count.into()]);
        let described =
            |case: &Case| Some((case.direction, case.address, self.descriptions.get(case.description as usize)?));
        cases.unwrap_or_default().iter().filter_map(described)
    }

    /// Whether a goroutine's wait has a timer among its cases.
    pub fn has_timer(&self, id: u64) -> bool {
        self.waits(id).any(|(.., channel)| channel.is_timer())
    }

    /// Whether a goroutine has run since an earlier dump. The runtime's count of runs is one byte, so without a
    /// recorded motion one goroutine in 256 that has run is missed.
    pub fn has_run(&self, id: u64, earlier: &Live) -> Option<bool> {
        let has_counted_a_run = self.goroutine(id)?.runs != earlier.goroutine(id)?.runs;
        Some(has_counted_a_run || self.activity.motion(id).is_some_and(|motion| motion != activity::Motion::Still))
    }

    fn goroutine(&self, id: u64) -> Option<&LiveGoroutine> {
        // Ids are distinct, so an id lies no further from either end than its value does. In a crowd, that is close.
        let (all, first, last) = (&self.goroutines, self.goroutines.first()?.id, self.goroutines.last()?.id);
        let from = (all.len() - 1).saturating_sub(last.checked_sub(id)? as usize);
        let near = all.get(from..=(all.len() - 1).min(id.checked_sub(first)? as usize))?;
        Some(&near[near.binary_search_by_key(&id, |goroutine| goroutine.id).ok()?])
    }
}

fn each<T: Clone>(keys: Vec<u64>, value: T) -> impl Iterator<Item = (u64, T)> {
    keys.into_iter().zip(std::iter::repeat(value))
}
