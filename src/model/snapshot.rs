//! One dump: the goroutines of one process at one moment.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::live::Live;
use super::{Frame, Goroutine, Group};
use crate::clock::TimeOfDay;

/// What standard input is called in snapshots and problems.
pub const STANDARD_INPUT: &str = "standard input";

/// The folder of an input, which is empty for a bare name, and the name of its file.
pub fn folder_and_file(source: &str) -> (&str, &str) {
    source.rsplit_once('/').unwrap_or(("", source))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// The file that held the dump, with the path inside any archive.
    pub source: Arc<str>,
    /// Tells apart the programs that wrote to one log. Zero when the lines have no prefix.
    pub writer: u64,
    /// The line of the file on which the dump starts, or on which its crash message stands. Zero for a profile.
    pub line: u64,
    pub form: Form,
    pub extent: Extent,
    /// How many goroutines lack a frame, because a line of theirs could not be read.
    pub broken_stacks: u64,
    /// The total that a debug=1 header gives.
    pub announced: Option<u64>,
    pub time: Option<Timestamp>,
    /// The time in the dump's log record, which may only be when a collector read the line.
    pub logged: Option<Timestamp>,
    /// The last time of day that the text showed before the dump. It may be another record's, so it tells only
    /// which way a log runs.
    pub time_of_day: Option<TimeOfDay>,
    /// How many times a mail or a comment has quoted the dump with `>`.
    pub quote_depth: usize,
    /// A `goroutineleak` profile, which holds only goroutines that the runtime proved stuck.
    pub only_leaked: bool,
    /// What chose and printed these goroutines, where the runtime did not.
    pub tool: Option<Tool>,
    pub ending: Option<Ending>,
    /// The tests and subtests that Go lists after a test timeout.
    pub running_tests: Vec<RunningTest>,
    /// The holders that a lock-checking library, such as go-deadlock, has named.
    pub held_locks: Vec<HeldLock>,
    /// What `--pid` read beyond the stacks.
    pub live: Option<Arc<Live>>,
    /// In the order of the dump, so after a crash the failing goroutine is the first of the first.
    pub groups: Vec<Group>,
    /// Every goroutine that has an id, in the order of the ids.
    pub by_id: Vec<GoroutineRef>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunningTest {
    pub name: String,
    /// How long the test had been running.
    pub age: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Goleak,
    Ginkgo,
    GoDeadlock,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeldLock {
    /// The same number as the `operand` of the goroutines that wait for the lock.
    pub lock: u64,
    /// The snapshot lacks a holder that has exited, and may lack the holders of other locks.
    pub holder: u64,
    pub taken_at: Option<Arc<Frame>>,
}

/// Where a goroutine is in its snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GoroutineRef {
    pub id: u64,
    pub group: u32,
    row: u32,
}

impl Snapshot {
    /// Groups that have goroutines must all come from one builder.
    pub fn new(form: Form, groups: Vec<Group>) -> Snapshot {
        let by_id = by_id(&groups);
        Snapshot { form, groups, by_id, ..Snapshot::default() }
    }

    /// The goroutines that a tool chose to show.
    pub fn excerpt(tool: Tool, groups: Vec<Group>) -> Snapshot {
        Snapshot { extent: Extent::Excerpt, tool: Some(tool), ..Snapshot::new(Form::Traceback, groups) }
    }

    pub fn total(&self) -> u64 {
        self.groups.iter().map(|group| group.count).sum()
    }

    /// The one test of equal contents. `series::grouping` decides when that makes a dump a copy.
    pub fn shows_the_same(&self, other: &Snapshot) -> bool {
        self.groups == other.groups && self.live == other.live
    }

    /// Whether the dumps may all be copies of one dump.
    pub fn are_identical<'a>(dumps: impl IntoIterator<Item = &'a Snapshot>) -> bool {
        let mut dumps = dumps.into_iter();
        dumps.next().is_none_or(|first| dumps.all(|other| first.shows_the_same(other)))
    }

    /// Whether arguments can be compared. A crash prints more frames, and so more of them, than debug=2,
    /// and `--pid` prints only some.
    pub fn prints_like(&self, other: &Snapshot) -> bool {
        self.ending.is_none() && other.ending.is_none() && self.live.is_some() == other.live.is_some()
    }

    pub fn at(&self, reference: GoroutineRef) -> (&Group, &Goroutine) {
        let group = &self.groups[reference.group as usize];
        (group, group.goroutines.at(reference.row))
    }

    pub fn find(&self, id: u64) -> Option<GoroutineRef> {
        self.by_id.binary_search_by_key(&id, |goroutine| goroutine.id).ok().map(|index| self.by_id[index])
    }

    /// For each of this snapshot's goroutines, its index in `by_id` of an earlier one.
    pub fn matched_in<'a>(&'a self, earlier: &'a Snapshot) -> impl Iterator<Item = (GoroutineRef, Option<usize>)> + 'a {
        let mut next = 0;
        self.by_id.iter().map(move |&goroutine| {
            next += earlier.by_id[next..].iter().take_while(|before| before.id < goroutine.id).count();
            let is_there = earlier.by_id.get(next).is_some_and(|before| before.id == goroutine.id);
            (goroutine, is_there.then_some(next))
        })
    }
}

fn by_id(groups: &[Group]) -> Vec<GoroutineRef> {
    const REMOVED: GoroutineRef = GoroutineRef { id: 0, group: u32::MAX, row: 0 };
    let last_rows = groups.iter().filter_map(|group| group.goroutines.rows().last());
    let mut all = vec![REMOVED; last_rows.max().map_or(0, |&row| row as usize + 1)];
    for (Group { goroutines, .. }, group) in groups.iter().zip(0..) {
        goroutines.rows().iter().for_each(|&row| all[row as usize] = GoroutineRef { id: 0, group, row });
    }
    all.retain(|&reference| reference != REMOVED);
    all.iter_mut().for_each(|it| it.id = groups[it.group as usize].goroutines.at(it.row).id);
    // The goroutine that took the dump comes first. The others are often in order, which the sort sees at once.
    if let Some((first, others)) = all.split_first_mut() {
        others.sort_unstable_by_key(|other| other.id);
        let place = others.partition_point(|other| other.id < first.id);
        all[..=place].rotate_left(1);
    }
    all
}

/// Ordered by how much each form says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// debug=1
    Counted,
    /// debug=0
    Protobuf,
    /// debug=2, and what a crash or SIGQUIT prints.
    #[default]
    Traceback,
}

/// Ordered by how much of the process each shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// A few chosen stacks.
    Excerpt,
    /// A dump that lost its start or its end.
    Cut,
    #[default]
    Whole,
}

/// Why the process printed the dump and ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// SIGQUIT or SIGABRT, which is only a way to take a dump.
    Signal,
    /// The one-line message of a panic, a fatal error or a fatal log call.
    Crash(String),
}
