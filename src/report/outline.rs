//! The wording and the choice of detail that the forms for people share.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Index;

use foldhash::HashSet;

use super::view::{
    Bucket, BucketId, Changes, Fault, Finding, Frame, Listing, Process, Question, Report, Tier, Undecided,
};
use crate::model::Symbol;
use crate::triage::{FaultKind, Origin};
use crate::words::{self, counted};

/// How many frames are shown from the one that a maintainer would open.
const CALLERS_SHOWN: usize = 3;
const PARKED_SHOWN: usize = 5;
const BUSY_SHOWN: usize = 3;
const TREND_WIDTH: usize = 12;

/// One line of a shortened stack.
pub enum Row<'a> {
    Frame {
        frame: &'a Frame,
        is_focus: bool,
    },
    /// Such as `… 6 frames of net/http`.
    Gap(String),
}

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

/// The stacks of one tier, or those that grew.
pub struct List<'a> {
    pub title: &'static str,
    pub buckets: Vec<&'a Bucket>,
    /// How many rows are in view unless the reader asks for all.
    pub shown: usize,
}

impl Exhibit<'_> {
    /// `goroutine 7, sync.Mutex.Lock on L1, 4 minutes`
    pub fn facts(&self) -> String {
        self.bucket.facts_on(self.lock)
    }
}

impl Index<BucketId> for Process {
    type Output = Bucket;

    fn index(&self, id: BucketId) -> &Bucket {
        &self.buckets[id.index]
    }
}

impl Report {
    pub fn privacy(&self) -> &'static str {
        if self.redacted { "Arguments, label values and local paths are left out." } else { "Not redacted." }
    }

    /// One line for each process, which says what was taken to belong to it.
    pub fn groupings(&self) -> impl Iterator<Item = String> {
        self.processes.iter().zip(1..).map(|(process, number)| match self.processes.len() {
            1 => format!("Read: {}", process.provenance()),
            _ => format!("Read as process {number}: {}", process.provenance()),
        })
    }

    pub fn finding(&self, fault: &Fault) -> (&Process, &Finding) {
        let process = &self.processes[fault.process];
        (process, &process.findings[fault.finding])
    }

    pub fn undecided(&self, question: &Question) -> (&Process, &Undecided) {
        let process = &self.processes[question.process];
        (process, &process.undecided[question.undecided])
    }

    /// The processes whose lists are worth showing: one for each build, with a finding if any has one.
    pub fn featured(&self) -> Vec<&Process> {
        let mut builds = HashSet::default();
        let suspects =
            self.faults.iter().map(|fault| fault.process).chain(self.questions.iter().map(|question| question.process));
        let with_findings = suspects.map(|index| &self.processes[index]);
        let mut others: Vec<&Process> = self.processes.iter().collect();
        others.sort_by_key(|process| Reverse(process.snapshots.len()));
        with_findings.chain(others).filter(|process| builds.insert(process.build)).collect()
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

impl Process {
    pub fn all(&self, ids: &[BucketId]) -> Vec<&Bucket> {
        ids.iter().map(|&id| &self[id]).collect()
    }

    /// Largest first.
    pub fn in_tier(&self, tier: Tier) -> Vec<&Bucket> {
        let mut buckets: Vec<_> = self.buckets.iter().filter(|bucket| bucket.tier == tier).collect();
        buckets.sort_by_key(|bucket| Reverse(bucket.last_count()));
        buckets
    }

    /// `64 goroutines: 25 in findings, 30 coming and going, 9 idle`, which leaves none out.
    pub fn account(&self) -> String {
        let part = |bucket: &Bucket| match bucket.tier {
            Tier::Finding => (0, "in findings"),
            Tier::Parked if bucket.undecided => (1, "undecided"),
            Tier::Parked => (2, "parked"),
            Tier::Busy => (3, "coming and going"),
            Tier::Idle => (4, "idle"),
            Tier::Hidden => (5, "hidden by a filter"),
        };
        let mut parts = BTreeMap::<_, u64>::new();
        self.buckets.iter().for_each(|bucket| *parts.entry(part(bucket)).or_default() += bucket.last_count());
        parts.retain(|_, count| *count > 0);
        let named: Vec<_> =
            parts.iter().map(|((_, name), count)| format!("{} {name}", words::number(*count))).collect();
        format!("{}: {}", counted(parts.values().sum::<u64>(), "goroutine"), named.join(", "))
    }

    /// The lists that have stacks in them. With `all`, stacks that have gone by the last dump are listed too.
    pub fn lists(&self, all: bool) -> Vec<List<'_>> {
        let parked = self.all(&self.parked).into_iter().filter(|bucket| !bucket.undecided).collect();
        let parked_title =
            if self.snapshots.len() == 1 { "Parked, reason unknown" } else { "Parked in every dump, reason unknown" };
        let busy = self.in_tier(Tier::Busy).into_iter().filter(|bucket| all || bucket.last_count() > 0).collect();
        let mut lists = vec![
            List { title: parked_title, buckets: parked, shown: PARKED_SHOWN },
            List { title: "Coming and going", buckets: busy, shown: BUSY_SHOWN },
            List { title: "Grew most", buckets: self.all(&self.grew), shown: self.grew.len() },
        ];
        lists.retain(|list| !list.buckets.is_empty());
        lists
    }

    pub fn has_idle(&self) -> bool {
        self.idle.iter().any(|idle| idle.goroutines > 0)
    }

    /// `131 goroutines (net/http 61, grpc 40, …)`
    pub fn idle_summary(&self) -> String {
        let present = self.idle.iter().filter(|idle| idle.goroutines > 0);
        let mut libraries: Vec<_> =
            present.map(|idle| format!("{} {}", idle.library, words::number(idle.goroutines))).collect();
        if libraries.len() > 5 {
            libraries.splice(4.., ["…".to_owned()]);
        }
        format!(
            "{} ({})",
            counted(self.idle.iter().map(|idle| idle.goroutines).sum::<u64>(), "goroutine"),
            libraries.join(", ")
        )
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

impl Changes {
    pub fn summary(&self) -> String {
        let parts = [
            (self.came.len() as u64, "stack", "came"),
            (self.went.len() as u64, "stack", "went"),
            (self.moves, "goroutine", "moved"),
        ];
        let parts: Vec<_> = parts
            .iter()
            .filter(|(count, ..)| *count > 0)
            .map(|(count, noun, verb)| format!("{} {verb}", counted(*count, noun)))
            .collect();
        if parts.is_empty() { "no stack came or went".to_owned() } else { parts.join(", ") }
    }
}

/// `19 goroutines in 9 stacks`
pub fn size(buckets: &[&Bucket]) -> String {
    format!(
        "{} in {}",
        counted(buckets.iter().map(|bucket| bucket.last_count()).sum::<u64>(), "goroutine"),
        counted(buckets.len(), "stack")
    )
}

impl Bucket {
    pub fn last_count(&self) -> u64 {
        self.counts.last()
    }

    pub fn series(&self) -> String {
        words::series(self.counts.iter())
    }

    /// A bar for each dump, or for evenly spaced dumps of a long series. Empty for one dump.
    pub fn trend(&self) -> String {
        const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        let (dumps, width) = (self.counts.dumps(), self.counts.dumps().min(TREND_WIDTH));
        let (least, most) = (self.counts.least(), self.counts.peak());
        // A change of a few per cent should not fill the whole height.
        let range = most.saturating_sub(least).max(most / 4).max(3);
        let bar = |step: usize| BARS[((self.counts.at(step * (dumps - 1) / (width - 1)) - least) * 7 / range) as usize];
        if width < 2 { String::new() } else { (0..width).map(bar).collect() }
    }

    pub fn focus_frame(&self) -> Option<&Frame> {
        self.frames.get(self.focus).map(|frame| &**frame)
    }

    /// The short name of the function that a maintainer would open.
    pub fn place(&self) -> &str {
        self.focus_frame().map_or("(no stack)", Frame::short_function)
    }

    /// `goroutine 69, IO wait, 4 minutes`
    pub fn facts(&self) -> String {
        self.facts_on(None)
    }

    fn facts_on(&self, lock: Option<&str>) -> String {
        let state = lock.map_or(self.state.clone(), |lock| format!("{} on {lock}", self.state));
        let who = match (self.goroutines.as_slice(), self.turnover) {
            ([id], _) => Some(format!("goroutine {id}")),
            (_, Some(turnover)) if turnover.came + turnover.left > 0 => {
                Some(format!("{} stayed, {} came, {} left", turnover.stayed, turnover.came, turnover.left))
            }
            _ => None,
        };
        let age = (self.minutes > 0).then(|| counted(self.minutes, "minute"));
        who.into_iter().chain([state]).chain(age).collect::<Vec<_>>().join(", ")
    }

    /// The frames that matter: what it waits in, the code that called that, and the focus with its callers.
    pub fn excerpt(&self) -> Vec<Row<'_>> {
        let site =
            self.frames.iter().position(|frame| frame.origin != Origin::Standard).unwrap_or(self.focus).min(self.focus);
        let is_caller = |depth: usize| {
            (self.focus..self.focus + CALLERS_SHOWN).contains(&depth) && self.frames[depth].origin != Origin::Standard
        };
        let is_shown = |depth: &usize| [site.saturating_sub(1), site, self.focus].contains(depth) || is_caller(*depth);
        let depths: Vec<usize> = (0..self.frames.len()).collect();
        let mut rows = Vec::new();
        for run in depths.chunk_by(|a, b| is_shown(a) == is_shown(b)) {
            match run {
                // The frames above the wait's own name are the same for every wait of its kind.
                [0, ..] if !is_shown(&0) => {}
                [first, _, ..] if !is_shown(first) => {
                    let package = |&depth: &usize| Symbol::new(&self.frames[depth].function).package;
                    let of = if run.iter().all(|depth| package(depth) == package(first)) {
                        format!(" of {}", package(first))
                    } else {
                        String::new()
                    };
                    rows.push(Row::Gap(format!("… {}{of}", counted(run.len(), "frame"))));
                }
                _ => rows.extend(
                    run.iter().map(|&depth| Row::Frame { frame: &self.frames[depth], is_focus: depth == self.focus }),
                ),
            }
        }
        rows
    }
}

impl Frame {
    /// Without the folders of its import path.
    pub fn short_function(&self) -> &str {
        Symbol::new(&self.function).short
    }

    /// `audit/log/backend.go:87`, since a package's own name is often too common to place it.
    pub fn near_location(&self) -> String {
        let folders = if self.origin == Origin::Standard { 0 } else { 2 };
        let start = self.file.rmatch_indices('/').nth(folders).map_or(0, |(slash, _)| slash + 1);
        self.at_line(&self.file[start..])
    }

    /// `handlers.go:109`
    pub fn short_location(&self) -> String {
        self.at_line(self.file.rsplit('/').next().unwrap_or_default())
    }

    pub fn location(&self) -> String {
        self.at_line(&self.file)
    }

    /// A pasted stack may have lost its file lines.
    fn at_line(&self, file: &str) -> String {
        if file.is_empty() { "(no file)".to_owned() } else { format!("{file}:{}", self.line) }
    }
}
