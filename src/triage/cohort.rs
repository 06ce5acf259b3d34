//! The goroutines of one stack that share a wait, and what became of them.

use std::rc::Rc;
use std::sync::Arc;

use super::history::History;
use super::queue::Queue;
use super::role::Role;
use crate::model::code::{Case, ChannelKind, CodeLine, Direction, Mutex, Part};
use crate::model::{Frame, Group, Stack, Wait};
use crate::rules::RuleKind;
use crate::series::{Counts, Departure, TimeAtStack};

/// A package with a type, or with a function and its closures.
pub type Owner<'a> = (&'a str, &'a str);

pub struct Cohort<'a> {
    pub index: usize,
    pub bucket: usize,
    pub stack: &'a Stack,
    pub wait: Wait,
    pub(super) mark: Mark,
    pub is_leaked: bool,
    /// It has the label of `--label`.
    pub is_picked: bool,
    pub role: Rc<Role<'a>>,
    /// What the source says at the site.
    pub line: Option<&'a CodeLine>,
    /// The lock that it waits for, by the source.
    pub mutex: Option<&'a Mutex>,
    pub counts: Counts,
    /// The counts in the last few compared dumps.
    pub recent: Vec<u64>,
    pub stays: Vec<&'a TimeAtStack>,
    pub history: History<'a>,
    pub queues: Vec<Queue<'a>>,
}

/// What sets goroutines apart from the others at their stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mark {
    Parked,
    Running,
    NilChannel,
    Leaked,
}

/// How unusual it is to stay in a wait, which is how likely it is to be holding others up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Oddness {
    AtRest,
    /// A channel wait or a read in the goroutine's top function, which is how loops idle.
    InOwnLoop,
    Ordinary,
    /// A call, a write, a send or a lock.
    Blocked,
}

pub fn at_bucket<'s, 'a>(cohorts: &'s [Cohort<'a>], bucket: usize) -> &'s [Cohort<'a>] {
    &cohorts[cohorts.partition_point(|cohort| cohort.bucket < bucket)
        ..cohorts.partition_point(|cohort| cohort.bucket <= bucket)]
}

impl Mark {
    pub fn of(group: &Group) -> Mark {
        match group.wait {
            _ if group.leaked => Mark::Leaked,
            Wait::Running => Mark::Running,
            wait if wait.is_nil() => Mark::NilChannel,
            _ => Mark::Parked,
        }
    }
}

impl<'a> Cohort<'a> {
    /// The count in the last compared dump.
    pub fn present(&self) -> u64 {
        self.recent.last().copied().unwrap_or(0)
    }

    /// How many are stuck, if any are: all that wait, unless some are seen to pass through.
    pub fn size(&self) -> u64 {
        match self.history.window {
            Some(_) if self.history.passers + self.history.rivals > 0 => self.history.stayed,
            Some(window) => self.counts.at(window.last).max(self.history.stayed),
            None => self.present(),
        }
    }

    /// The name of the function that a maintainer would open.
    pub fn focus_function(&self) -> Option<&str> {
        self.stack.frames.get(self.role.focus).map(|frame| &*frame.function)
    }

    /// Whether the recent dumps all have it, or some of it has stayed.
    pub fn persists(&self) -> bool {
        self.history.window.is_some() || !self.recent.contains(&0)
    }

    /// Whether its goroutines are seen to get work done.
    pub fn is_at_work(&self) -> bool {
        let has_left = self.stays.iter().any(|stay| stay.end != Departure::NotYet);
        let is_recent = self.recent.iter().any(|&count| count > 0);
        self.role.rest.is_none() && is_recent && (self.wait.ends_by_itself() || has_left || !self.recent.is_sorted())
    }

    pub fn site(&self) -> Option<&'a Frame> {
        Some(&self.stack.frames[self.role.site?])
    }

    pub fn owner(&self) -> Option<Owner<'a>> {
        Some(self.site()?.symbol().owner())
    }

    /// The function that the goroutine was started with.
    pub fn entry(&self) -> Option<&'a Frame> {
        self.stack.frames.last().map(Arc::as_ref)
    }

    /// The outermost function that is not a library's launcher, such as errgroup's.
    pub fn own_entry(&self) -> Option<&'a Frame> {
        self.stack.non_standard_frames().next_back()
    }

    pub fn frame_of(&self, function: &Frame) -> Option<&'a Frame> {
        self.stack.frames.iter().map(Arc::as_ref).find(|frame| frame.function_key == function.function_key)
    }

    /// Whether the `go` statement of `child` is in the very function in which this one waits.
    pub fn has_started(&self, child: &Cohort) -> bool {
        let starter = child.stack.non_standard_creator().or(child.own_entry()).map(Frame::symbol);
        let site = self.site().map(Frame::symbol);
        site.zip(starter).is_some_and(|(site, starter)| (site.owner(), site.name) == (starter.owner(), starter.name))
    }

    /// The channels that it waits on, by the source.
    pub fn cases(&self) -> &'a [Case] {
        let is_in_channel_wait = self.role.site == Some(0) && !self.wait.ends_by_itself();
        self.line.filter(|_| is_in_channel_wait).map_or(&[], |line| &line.cases)
    }

    pub fn is_sending(&self) -> bool {
        let in_source = self.cases().iter().filter(|case| case.kind == ChannelKind::Data).map(|case| case.direction);
        // A library's select, as in a pool or a transport, is for the rule tables to explain.
        let is_own_select = self.cases().is_empty() && self.role.site == Some(0);
        // A rate limiter spends its life offering the next permit.
        let is_permit = |queue: &Queue| queue.channel.is_signal() && self.role.work.is_none();
        let in_process =
            self.queues.iter().filter(|queue| is_own_select && queue.carries_values() && !is_permit(queue));
        let mut directions = in_source.chain(in_process.map(|queue| queue.direction)).peekable();
        let only_offers = directions.peek().is_some() && directions.all(|direction| direction == Direction::Send);
        let is_pipe_write = |top: &Arc<Frame>| top.function.eq_ignore_ascii_case("io.(*pipe).write");
        self.wait.is_send() || only_offers || self.stack.frames.first().is_some_and(is_pipe_write)
    }

    /// Whether the source shows it asleep in a loop that takes no input and has no set end.
    pub fn is_retrying(&self) -> bool {
        self.wait == Wait::Sleep && self.line.is_some_and(|line| line.part == Part::Repeat)
    }

    pub fn oddness(&self) -> Oddness {
        let is_idling = matches!(self.wait, Wait::Select | Wait::Range | Wait::Receive | Wait::Forever);
        match () {
            () if self.role.rest.is_some() && !self.role.has_rule(RuleKind::Stream) => Oddness::AtRest,
            () if self.role.is_calling() || self.is_sending() => Oddness::Blocked,
            () if self.wait.is_lock() || self.wait == Wait::Write => Oddness::Blocked,
            () if is_idling && !self.role.is_in_helper => Oddness::InOwnLoop,
            () => Oddness::Ordinary,
        }
    }

    /// Whether it could be waiting for goroutines of its own program.
    pub fn waits_for_others(&self) -> bool {
        let is_internal =
            matches!(self.wait, Wait::Receive | Wait::Range | Wait::WaitGroup | Wait::Select | Wait::Cond);
        self.role.rest.is_none() && (is_internal || self.wait == Wait::Send)
    }
}
