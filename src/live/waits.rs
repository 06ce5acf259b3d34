//! The channels that parked goroutines wait on. The values in them are never looked at.

use foldhash::HashSet;
use smallvec::SmallVec;

use super::layout::{G, Layout};
use super::memory::Memory;
use crate::model::code::Direction;
use crate::model::live::USUAL_CASES;

/// The most cases that Go allows in a select.
const MAX_CASES: usize = 1 << 16;
/// Both queues of a channel are in use only for one select's own cases, or during a wake-up.
const MAX_QUEUE_SEARCH: usize = 64;

#[derive(Clone, Copy)]
pub struct ChannelWait {
    pub direction: Direction,
    pub channel: u64,
    pub length: u64,
    pub capacity: u64,
    /// The place in its buffer of the next value to be received.
    pub cursor: u32,
    /// The descriptor of the type of its values.
    pub element: u64,
    /// The timer that sends on the channel, or 0.
    pub timer: u64,
}

pub type ChannelWaits = SmallVec<[ChannelWait; USUAL_CASES]>;

struct UnreadCase {
    /// The goroutine's index in the batch.
    owner: usize,
    sudog: u64,
    channel: u64,
}

/// The waits of each goroutine, or `None` where its sudogs and channels disagree, as when it is being woken.
pub fn read(memory: &dyn Memory, layout: &Layout, batch: &[Option<G>]) -> Vec<Option<ChannelWaits>> {
    let mut waits = vec![Some(ChannelWaits::new()); batch.len()];
    let parked = batch.iter().enumerate().filter_map(|(owner, g)| Some((owner, g.as_ref()?)));
    let parked = parked.filter(|(_, g)| g.status.is_parked() && g.first_sudog != 0);
    // The lists are followed side by side, so that one read serves many goroutines.
    let mut heads: Vec<_> = parked.map(|(owner, g)| (owner, g.address, g.first_sudog)).collect();
    let mut seen = HashSet::with_capacity_and_hasher(2 * heads.len(), <_>::default());
    let mut cases = Vec::new();
    for depth in 0.. {
        if heads.is_empty() {
            break;
        }
        let records = memory.gather(heads.iter().map(|&(.., sudog)| (sudog, layout.sudog.size)));
        for (index, (owner, g, sudog)) in std::mem::take(&mut heads).into_iter().enumerate() {
            let record = records.get(index).filter(|record| layout.sudog.goroutine.of(record) == g);
            let Some(record) = record.filter(|_| depth < MAX_CASES && seen.insert(sudog)) else {
                waits[owner] = None;
                continue;
            };
            let (channel, next) = (layout.sudog.channel.of(record), layout.sudog.next_case.of(record));
            // Without a channel it waits for a lock, and the link is to other goroutines.
            if channel != 0 {
                cases.push(UnreadCase { owner, sudog, channel });
                heads.extend((next != 0).then_some((owner, g, next)));
            }
        }
    }
    let channels = memory.gather(cases.iter().map(|case| (case.channel, layout.channel.size)));
    for (index, case) in cases.iter().enumerate() {
        let wait = channels.get(index).and_then(|record| describe(memory, layout, case, record));
        match (&mut waits[case.owner], wait) {
            (Some(waits), Some(wait)) => waits.push(wait),
            (waits, _) => *waits = None,
        }
    }
    waits
}

fn describe(memory: &dyn Memory, layout: &Layout, case: &UnreadCase, record: &[u8]) -> Option<ChannelWait> {
    let fields = &layout.channel;
    let direction = match (fields.first_receiver.of(record), fields.first_sender.of(record)) {
        (0, 0) => return None,
        (_, 0) => Direction::Receive,
        (0, _) => Direction::Send,
        (receivers, _) if is_queued(memory, layout, receivers, case.sudog) => Direction::Receive,
        (_, senders) if is_queued(memory, layout, senders, case.sudog) => Direction::Send,
        _ => return None,
    };
    let (length, capacity) = (fields.length.of(record), fields.capacity.of(record));
    let (element, cursor) = (fields.element.of(record), fields.cursor.of(record) as u32);
    let timer = fields.timer.map_or(0, |timer| timer.of(record));
    (length <= capacity).then_some(ChannelWait {
        direction,
        channel: case.channel,
        length,
        capacity,
        cursor,
        element,
        timer,
    })
}

fn is_queued(memory: &dyn Memory, layout: &Layout, first: u64, sudog: u64) -> bool {
    let next = |&at: &u64| layout.sudog.next_in_queue.read(memory, at);
    std::iter::successors(Some(first), next).take(MAX_QUEUE_SEARCH).any(|queued| queued == sudog)
}
