//! The stacks and the source lines that a finding or an undecided stack shows.

use std::collections::BTreeSet;

use super::excerpt::Row;
use crate::report::view::{Bucket, BucketId, Finding, Frame, Link, Process, SourceListing, Step, Undecided};
use crate::triage::FaultKind;
use crate::words;

/// One stack of a finding, with what it is to that finding.
pub struct Exhibit<'a> {
    pub role: &'a str,
    pub reason: Option<&'a str>,
    pub bucket: &'a Bucket,
    /// The lock that the stack waits for.
    lock: Option<&'a str>,
    /// The stacks that this stack waits for, and the stacks that wait for this one.
    linked: Vec<&'a Bucket>,
    /// The stack is already shown further up, as at the end of a cycle.
    pub is_repeat: bool,
    /// The goroutines that spin. The stack's own count and state include goroutines that only wait at the same line.
    spinners: Option<&'a str>,
}

impl<'a> Exhibit<'a> {
    /// `24 goroutines, sync.Mutex.Lock on lock L1, 4 minutes`
    pub fn caption(&self) -> String {
        let bucket = self.bucket;
        let count = words::counted_series(bucket.counts.iter(), "goroutine");
        let facts = bucket.facts_on(self.lock);
        match bucket.trend().as_str() {
            _ if let Some(spinners) = self.spinners => spinners.to_owned(),
            "" if bucket.goroutines.len() == 1 => facts,
            "" => format!("{count}, {facts}"),
            trend => format!("{count} {trend}, {facts}"),
        }
    }

    /// The frames that matter, including where a holder and its waiters diverge.
    pub fn excerpt(&self) -> Vec<Row<'a>> {
        self.bucket.excerpt_beside(&self.linked)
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
            FaultKind::Deadlock | FaultKind::Hang if self.waiters_for(self.bucket).next().is_some() => {
                "Waiting, with others behind it"
            }
            FaultKind::Deadlock | FaultKind::Hang => "Waiting",
        };
        let linked = |id: BucketId| {
            let ends = self
                .chain
                .iter()
                .chain(&self.candidates)
                .flat_map(|link| [(link.waiter, link.awaited), (link.awaited, link.waiter)]);
            let others = ends.filter(|(end, _)| *end == id).map(|(_, other)| other);
            others.chain(self.waiters_for(id)).map(|other| &process[other]).collect()
        };
        let own_step = self.steps.iter().find(|step| step.bucket == Some(self.bucket));
        let lead = Exhibit {
            role,
            reason: None,
            bucket: &process[self.bucket],
            lock: self.lock.as_deref(),
            linked: linked(self.bucket),
            is_repeat: false,
            spinners: own_step.filter(|_| self.kind == FaultKind::Spin).map(|step| &*step.who),
        };
        let of_link = |link: &'a Link, lock, is_repeat| Exhibit {
            role: &link.role,
            reason: Some(&link.reason),
            bucket: &process[link.awaited],
            linked: linked(link.awaited),
            lock,
            is_repeat,
            spinners: None,
        };
        // A link from a stack to itself explains a deadlock, unless an earlier link has named the holder of its lock.
        let is_news = |&(step, link): &(usize, &Link)| {
            let is_named = link.lock.is_some() && self.chain[..step].iter().any(|earlier| earlier.role == link.role);
            !is_named || link.waiter != link.awaited
        };
        let awaited = self.chain.iter().enumerate().filter(is_news).map(|(step, link)| {
            let is_repeat = self.chain[..=step].iter().any(|earlier| earlier.waiter == link.awaited);
            of_link(link, lock(step + 1), is_repeat)
        });
        let candidates = self.candidates.iter().map(|link| of_link(link, None, link.awaited == self.bucket));
        std::iter::once(lead).chain(awaited).chain(candidates).collect()
    }

    /// The other stacks whose steps wait for this one.
    fn waiters_for(&self, id: BucketId) -> impl Iterator<Item = BucketId> {
        let is_behind = move |step: &&Step| step.behind.is_some_and(|ahead| self.steps[ahead].bucket == Some(id));
        self.steps.iter().filter(is_behind).filter_map(|step| step.bucket).filter(move |&waiter| waiter != id)
    }

    /// The frames in the excerpts of its exhibits.
    pub fn frames_shown<'a>(&'a self, process: &'a Process) -> impl Iterator<Item = &'a Frame> {
        let exhibits = self.exhibits(process).into_iter().filter(|exhibit| !exhibit.is_repeat);
        exhibits.flat_map(|exhibit| exhibit.excerpt()).filter_map(|row| row.frame())
    }

    pub fn modules_shown(&self, process: &Process) -> Vec<String> {
        self.frames_shown(process).filter_map(Frame::module).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The related stacks that the chain has not named.
    pub fn other_stacks<'a>(&self, process: &'a Process) -> Vec<&'a Bucket> {
        let is_named = |id: &BucketId| self.steps.iter().any(|step| step.bucket == Some(*id));
        self.related.iter().filter(|id| !is_named(id)).map(|&id| &process[id]).collect()
    }
}

impl Undecided {
    /// The undecided stack, and then its related stacks.
    pub fn stacks<'a>(&self, process: &'a Process) -> Vec<&'a Bucket> {
        [&self.bucket].into_iter().chain(&self.related).map(|&id| &process[id]).collect()
    }
}

impl SourceListing {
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
