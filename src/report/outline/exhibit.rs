//! The stacks and the source lines that a finding or an undecided stack shows.

use crate::report::view::{Bucket, BucketId, Finding, Listing, Process, Undecided};
use crate::triage::FaultKind;

/// One stack of a finding, with what it is to that finding.
pub struct Exhibit<'a> {
    pub role: &'a str,
    pub reason: Option<&'a str>,
    pub bucket: &'a Bucket,
    /// The lock that it waits for.
    lock: Option<&'a str>,
    /// The stack is shown further up: the chain has come round.
    pub is_repeat: bool,
}

impl Exhibit<'_> {
    /// `goroutine 7, sync.Mutex.Lock on L1, 4 minutes`
    pub fn facts(&self) -> String {
        self.bucket.facts_on(self.lock)
    }
}

impl Finding {
    pub fn exhibits<'a>(&'a self, process: &'a Process) -> Vec<Exhibit<'a>> {
        let lock = |step: usize| self.chain.get(step).and_then(|link| link.lock.as_deref());
        let role = match self.kind {
            FaultKind::Crash => "Failing",
            FaultKind::Leak if process[self.bucket].counts.first() < process[self.bucket].counts.last() => "Growing",
            FaultKind::Leak => "Leaked",
            FaultKind::Spin => "Running",
            FaultKind::Deadlock | FaultKind::Hang => "Waiting",
        };
        let lead =
            Exhibit { role, reason: None, bucket: &process[self.bucket], lock: self.lock.as_deref(), is_repeat: false };
        let awaited = self.chain.iter().enumerate().map(|(step, link)| Exhibit {
            role: &link.role,
            reason: Some(&link.reason),
            bucket: &process[link.awaited],
            lock: lock(step + 1),
            is_repeat: self.chain[..=step].iter().any(|earlier| earlier.waiter.index == link.awaited.index),
        });
        let candidates = self.candidates.iter().map(|link| Exhibit {
            role: &link.role,
            reason: Some(&link.reason),
            bucket: &process[link.awaited],
            lock: None,
            is_repeat: link.awaited.index == self.bucket.index,
        });
        std::iter::once(lead).chain(awaited).chain(candidates).collect()
    }

    /// The related stacks that are not among the exhibits.
    pub fn dragged<'a>(&self, process: &'a Process) -> Vec<&'a Bucket> {
        let is_exhibit = |id: &BucketId| self.chain.iter().any(|link| link.awaited.index == id.index);
        self.related.iter().filter(|id| !is_exhibit(id)).map(|&id| &process[id]).collect()
    }
}

impl Undecided {
    /// Its own stack, and then those that are one question with it.
    pub fn stacks<'a>(&self, process: &'a Process) -> Vec<&'a Bucket> {
        [&self.bucket].into_iter().chain(&self.related).map(|&id| &process[id]).collect()
    }
}

impl Listing {
    /// Each line with its number, and a mark at the one that matters.
    pub fn numbered(&self) -> impl Iterator<Item = (bool, String)> {
        let width = (self.first_line as usize + self.lines.len()).to_string().len();
        self.lines.iter().zip(self.first_line..).map(move |(text, number)| {
            let mark = if number == self.line { '>' } else { ' ' };
            (number == self.line, format!("{mark} {number:>width$}  {text}").trim_end().to_owned())
        })
    }

    pub fn text(&self) -> String {
        self.numbered().map(|(_, line)| line + "\n").collect()
    }
}
