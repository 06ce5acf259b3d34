//! What reading a running process adds to a dump.

pub mod activity;
pub mod proof;
mod record;

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use regex::Regex;
use serde::{Deserialize, Serialize};

pub use record::Record;

use super::IdSet;
use super::code::Direction;
use proof::{Alarm, Proof};

/// Few selects have more cases than this.
pub const USUAL_CASES: usize = 2;
/// Stands for the description of a channel whose line is lost.
const UNDESCRIBED: u32 = u32::MAX;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub build: Build,
    /// Sorted by id. There may be millions, so these are flat lists.
    goroutines: Vec<LiveGoroutine>,
    cases: Vec<PackedCase>,
    channels: Vec<LiveChannel>,
    /// Channels that are alike share their description.
    descriptions: Vec<Channel>,
    pub activity: activity::Activity,
    pub proof: Proof,
    pub unknowns: Vec<Unknown>,
}

/// A kind of fact that gdiff could not read from the process, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unknown {
    pub topic: Topic,
    pub reason: Obstacle,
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
pub enum Obstacle {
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

/// An index into [`Live::channels`], doubled, plus one for a send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct PackedCase(u32);

/// Packed, since there may be millions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(Rust, packed(4))]
struct LiveChannel {
    address: u64,
    /// An index into [`Live::descriptions`], or `UNDESCRIBED`.
    description: u32,
}

/// One case of a goroutine's wait, with the address of its channel.
pub type ChannelCase = (Direction, u64);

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

impl PackedCase {
    fn new(direction: Direction, channel: usize) -> Option<PackedCase> {
        (2 * channel + usize::from(direction == Direction::Send)).try_into().ok().map(PackedCase)
    }

    fn channel(self) -> usize {
        self.0 as usize / 2
    }

    fn direction(self) -> Direction {
        if self.0 % 2 == 1 { Direction::Send } else { Direction::Receive }
    }
}

impl Live {
    /// Makes room for a dump with this many goroutines.
    pub fn with_capacity(count: usize) -> Live {
        let (cases, channels) = (Vec::with_capacity(USUAL_CASES * count), Vec::with_capacity(USUAL_CASES * count));
        Live { goroutines: Vec::with_capacity(count), cases, channels, ..Live::default() }
    }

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
            Record::Hijacked { ids } => proof.hijackers.extend(ids),
            Record::ClosedChannel { ids } => proof.receivers_of_closed.extend(ids),
            Record::EndedConnections { count } => proof.ended_connections = Some(count),
            Record::Done { addresses } => proof.done_channels.extend(addresses),
            Record::Holding { address, holding } => _ = proof.holdings.insert(address, holding),
            Record::Due { address, release, ids } => proof.due.entry(address).or_default().extend(each(ids, release)),
            Record::Alarm { alarm: Alarm::Never, ids } => proof.without_alarm.extend(ids),
            Record::Alarm { alarm, ids } => proof.alarms.extend(each(ids, alarm)),
            Record::Outside { outside, ids } => proof.outsides.extend(each(ids, Arc::new(outside))),
        }
    }

    /// `description` is an index into the list that [`Self::finish`] will be given.
    pub fn add_channel(&mut self, address: u64, description: u32) {
        self.channels.push(LiveChannel { address, description });
    }

    pub fn add_goroutine(&mut self, id: u64, runs: u8, waits: &[ChannelCase]) {
        let Ok(first_case) = self.cases.len().try_into() else { return };
        let case_count = waits.len().try_into().unwrap_or(u16::MAX);
        for &(direction, address) in waits {
            let before = self.cases.len().checked_sub(waits.len()).map_or(0, |before| self.cases[before].channel());
            let index = self.find_channel(address, before).unwrap_or_else(|| {
                self.add_channel(address, UNDESCRIBED);
                self.channels.len() - 1
            });
            let Some(case) = PackedCase::new(direction, index) else { return };
            self.cases.push(case);
        }
        self.goroutines.push(LiveGoroutine { id, runs, first_case, case_count });
    }

    /// A case usually has the channel that the same case of the goroutine `before` has, or the next one. gdiff writes
    /// the channels in order and first. In any other trailer this may miss one, which [`Self::finish`] makes up for.
    fn find_channel(&self, address: u64, before: usize) -> Option<usize> {
        let near = (before..self.channels.len()).take(2).find(|&index| { self.channels[index].address } == address);
        near.or_else(|| self.channels.binary_search_by_key(&address, |channel| channel.address).ok())
    }

    /// Withdraws the facts that are right only if no line of the trailer is missing: an object with no flow would
    /// seem idle, and a context's `Done` channel would pass for a channel that nobody will close.
    pub fn allow_for_lost_lines(&mut self) {
        self.activity.has_all_object_flows = false;
        self.proof.wakers.clear();
    }

    /// Must follow the last addition.
    pub fn finish(mut self, descriptions: Vec<Channel>) -> Self {
        // The stable sort is the faster one on lists that are nearly in order.
        self.goroutines.sort_by_key(|goroutine| goroutine.id);
        self.goroutines.dedup_by_key(|goroutine| goroutine.id);
        let is_described = |channel: &LiveChannel| channel.description != UNDESCRIBED;
        if !self.channels.iter().all(is_described) {
            let described = self.channels.iter().copied().filter(is_described);
            let described: HashMap<_, _> = described.map(|channel| (channel.address, channel.description)).collect();
            for channel in &mut self.channels {
                channel.description = described.get(&{ channel.address }).copied().unwrap_or(UNDESCRIBED);
            }
        }
        let Proof { unwakeable, wakers, .. } = &self.proof;
        self.proof.has_dead_waits = *unwakeable != IdSet::default() || wakers.values().any(|it| it.are_dead());
        self.cases.shrink_to_fit();
        self.channels.shrink_to_fit();
        Self { descriptions, ..self }
    }

    pub fn ids(&self) -> impl Iterator<Item = u64> {
        self.goroutines.iter().map(|goroutine| goroutine.id)
    }

    /// The channels that a goroutine waits on, each with its address.
    #[inline]
    pub fn waits(&self, id: u64) -> impl Iterator<Item = (Direction, u64, &Channel)> + Clone {
        let cases = self.goroutine(id).map(|it| &self.cases[it.first_case as usize..][..it.case_count.into()]);
        let described = |case: &PackedCase| {
            let LiveChannel { address, description } = self.channels[case.channel()];
            Some((case.direction(), address, self.descriptions.get(description as usize)?))
        };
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
