//! Sentences for what only the running process shows.

use super::Wording;
use crate::model::code::Direction;
use crate::triage::{Cohort, Fact, Queue};
use crate::words::{counted, number};

impl Wording<'_, '_> {
    pub fn live_evidence(self, index: usize) -> Vec<String> {
        let (cohort, facts) = (self.cohort(index), &self.triage.facts[index]);
        let waking = match () {
            () if facts.yes(Fact::Frozen) => Some("The scheduler's own count shows that they have not run once."),
            () if facts.yes(Fact::Wakes) => Some("They do run between dumps, and come back to this wait."),
            () => None,
        };
        let queues = cohort.queues.iter().filter(|queue| queue.carries_values());
        waking.map(str::to_owned).into_iter().chain(queues.map(|queue| self.queue(index, queue))).collect()
    }

    /// `The wait is to send on one channel of main.job, which holds 4 of 4. 3 other goroutines wait on it too.`
    fn queue(self, index: usize, queue: &Queue) -> String {
        let verb = if queue.direction == Direction::Send { "send on" } else { "receive from" };
        let (element, channel) = (&queue.channel.element, queue.channel);
        if queue.channels > 1 {
            return format!("They wait to {verb} {} different channels of {element}.", number(queue.channels as u64));
        }
        let content = match channel.capacity {
            0 => "has no buffer".to_owned(),
            capacity => format!("holds {} of {}", number(channel.length), number(capacity)),
        };
        let shares =
            |other: &&Cohort| other.index != index && other.queues.iter().any(|other| other.address == queue.address);
        let others = match self.triage.cohorts.iter().filter(shares).map(|other| other.present()).sum::<u64>() {
            0 => "Nobody else waits on it.".to_owned(),
            others => format!("It is also waited on by {}.", counted(others, "other goroutine")),
        };
        format!("The wait is to {verb} one channel of {element}, which {content}. {others}")
    }
}
