//! The channels on which a cohort waits, where the dump was read from a running process.

use foldhash::HashSet;

use super::history::History;
use crate::model::code::Direction;
use crate::model::live::Channel;
use crate::series::Process;

/// One case of a cohort's wait. Its goroutines are at one line, so they all have the same cases.
#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub direction: Direction,
    /// The first goroutine's.
    pub address: u64,
    pub channel: &'a Channel,
    /// On how many different channels the cohort waits in this case.
    pub channels: usize,
}

impl Queue<'_> {
    /// Whether it is neither a timer nor a mere signal, which is what `ctx.Done()` is.
    pub fn carries_values(&self) -> bool {
        self.direction == Direction::Send || !(self.channel.is_timer() || self.channel.is_signal())
    }
}

pub fn queues<'a>(process: &'a Process, history: &History) -> Vec<Queue<'a>> {
    let cases = history.members.iter().filter_map(|stay| {
        let live = process.run.snapshots[stay.last as usize].live.as_deref()?;
        let waits = live.goroutines.get(&stay.goroutine.id)?.waits.iter();
        Some(waits.filter_map(|&(direction, address)| Some((direction, address, live.channels.get(&address)?))))
    });
    // The runtime lists a select's cases in the order of their addresses, so they are matched by type.
    let mut queues: Vec<(Queue, HashSet<u64>)> = Vec::new();
    for (direction, address, channel) in cases.flatten() {
        let is_same = |known: &Queue| known.direction == direction && known.channel.element == channel.element;
        match queues.iter_mut().find(|(known, _)| is_same(known)) {
            Some((_, addresses)) => _ = addresses.insert(address),
            None => queues.push((Queue { direction, address, channel, channels: 0 }, HashSet::from_iter([address]))),
        }
    }
    queues.into_iter().map(|(queue, addresses)| Queue { channels: addresses.len(), ..queue }).collect()
}
