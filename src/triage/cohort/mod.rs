//! The goroutines of one stack that share a wait, and what became of them.

mod gather;
mod history;
pub mod naming;
mod probe;
mod role;
mod rule_choice;
mod state;

use std::rc::Rc;
use std::sync::Arc;

use smallvec::SmallVec;

pub use gather::{gather, has_false_age};
pub use history::{Basis, History};
pub use probe::{Addresses, LiveCase, Probe, awaited, reads_in_vain};
use role::is_lock_machinery;
pub use role::{Origin, Origins, Rest, Role, Roles};
pub use rule_choice::has_content_length;
pub use state::{Course, Growth, Purpose, Stay, Task};

use super::sizes::{AGED_MINUTES, SERIES};
use crate::model::code::{self, ChannelKind, CodeLine, Direction, Mutex, Part};
use crate::model::live::activity::Motion;
use crate::model::{Frame, Group, Stack, Wait};
use crate::rules::RuleKind;
use crate::series::{Counts, TimeAtStack};

/// The package and the receiver type of a method, or the package and the name of a function and its closures.
pub type Owner<'a> = (&'a str, &'a str);

/// The goroutines that are at one stack and in one kind of wait, followed through all the dumps of a process. Triage
/// judges cohorts, not single goroutines.
pub struct Cohort<'a> {
    pub index: usize,
    pub bucket: usize,
    pub stack: &'a Stack,
    pub wait: Wait,
    pub(super) variety: Variety,
    /// The runtime or goleak has reported these goroutines as leaked.
    pub is_leaked: bool,
    /// The goroutines have the profiler label that `--label` names.
    pub is_picked: bool,
    /// The goroutines were on a CPU when the process was read, so only the function that they started in is known.
    pub is_stackless: bool,
    pub role: Rc<Role<'a>>,
    /// What the source says at the site.
    pub line: Option<&'a CodeLine>,
    /// The mutex that the goroutines wait for, where the source names one.
    pub mutex: Option<&'a Mutex>,
    pub counts: Counts,
    /// The counts in the last few compared dumps.
    pub recent: SmallVec<[u64; SERIES]>,
    /// Every stay at this stack, of members and of passing goroutines alike. Empty without ids.
    pub stays: Box<[&'a TimeAtStack]>,
    pub history: History<'a>,
    /// What the running process shows of the members, under `--pid`.
    pub live: Option<Box<Probe<'a>>>,
    /// The goroutines wait to send: in a plain send, in a select with no receive of a value, or to an `io.Pipe`.
    pub is_sending: bool,
    /// The goroutines are in a sleep of several seconds.
    pub is_pausing: bool,
    pub course: Course,
    pub task: Option<Task>,
    pub purpose: Option<Purpose>,
}

/// What sets goroutines apart from the others at their stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variety {
    Parked,
    Running,
    NilChannel,
    Leaked,
}

/// How unusual it is to stay in a wait, which is how likely the goroutine is to be holding others up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Oddness {
    AtRest,
    /// A channel wait in the goroutine's top function, which is how loops idle.
    InOwnLoop,
    Ordinary,
    /// A call, a write, a send or a lock.
    Blocked,
}

pub fn at_bucket<'s, 'a>(cohorts: &'s [Cohort<'a>], bucket: usize) -> &'s [Cohort<'a>] {
    &cohorts[cohorts.partition_point(|cohort| cohort.bucket < bucket)
        ..cohorts.partition_point(|cohort| cohort.bucket <= bucket)]
}

impl Variety {
    pub fn of(group: &Group) -> Variety {
        match group.wait {
            _ if group.leaked => Variety::Leaked,
            Wait::Running => Variety::Running,
            wait if wait.is_nil() => Variety::NilChannel,
            _ => Variety::Parked,
        }
    }
}

/// How many, and for how long.
impl Cohort<'_> {
    /// The count in the last compared dump.
    pub fn present(&self) -> u64 {
        self.recent.last().copied().unwrap_or(0)
    }

    /// How many goroutines are stuck, if the cohort is: only the stayers if others pass through or only some are proved
    /// stuck, and otherwise all that wait.
    pub fn size(&self) -> u64 {
        let is_part = self.history.passers + self.history.rivals > 0 || self.probed(|probe| probe.has_living_twins);
        match self.history.window {
            Some(_) if is_part => self.history.stayed,
            Some(window) => self.counts.at(window.last).max(self.history.stayed),
            None => self.present(),
        }
    }

    /// Whether some goroutines have stayed or are piling up, or the stack is in every recent dump.
    pub fn persists(&self) -> bool {
        self.history.window.is_some() || !self.recent.contains(&0) || self.course.growth == Growth::Grows
    }

    pub fn is_aged(&self) -> bool {
        self.history.minutes >= AGED_MINUTES
    }

    /// Whether this cohort blocked minutes after a waiter did, and so cannot be why the waiter stopped.
    pub fn is_too_young_to_block(&self, waiter: &Cohort) -> bool {
        !self.wait.ends_by_itself() && waiter.history.minutes.saturating_sub(self.history.minutes) >= AGED_MINUTES
    }

    /// Whether later dumps show that the members have gone on. A loop that spins has only gone on to another line.
    pub fn is_over(&self) -> bool {
        self.history.window.is_some_and(|window| window.is_over) && !self.course.always_runs
    }

    /// Whether its goroutines are seen to get work done. Sleeping between tries or rounds is not work.
    pub fn is_at_work(&self) -> bool {
        let is_recent = self.recent.iter().any(|&count| count > 0);
        let has_moved = self.probed(|probe| probe.motion == Some(Motion::Moved));
        let is_lively =
            self.wait.ends_by_itself() || self.history.has_departures || has_moved || !self.recent.is_sorted();
        self.role.rest.is_none() && is_recent && is_lively && !self.is_retrying() && !self.is_pausing
    }
}

/// Where the goroutines are, and what they do there.
impl<'a> Cohort<'a> {
    /// Whether the running process was read, and `shows` is true of what was found.
    pub fn probed(&self, shows: impl Fn(&Probe<'a>) -> bool) -> bool {
        self.live.as_deref().is_some_and(shows)
    }

    /// The frame that a maintainer would open.
    pub fn focus(&self) -> Option<&'a Frame> {
        self.stack.frames.get(self.role.focus).map(Arc::as_ref)
    }

    pub fn site(&self) -> Option<&'a Frame> {
        Some(&self.stack.frames[self.role.site?])
    }

    /// The function that asked for the lock.
    pub fn locker(&self) -> Option<&'a Frame> {
        self.lock_callers().next()
    }

    /// The function that asked for the lock, and its callers.
    pub fn lock_callers(&self) -> impl Iterator<Item = &'a Frame> + Clone + use<'a> {
        let frames = &self.stack.frames;
        frames[frames.iter().take_while(|frame| is_lock_machinery(frame)).count()..].iter().map(Arc::as_ref)
    }

    pub fn owner(&self) -> Option<Owner<'a>> {
        Some(self.site()?.symbol().owner())
    }

    /// The function that the goroutine was started with.
    pub fn entry(&self) -> Option<&'a Frame> {
        self.stack.frames.last().map(Arc::as_ref)
    }

    /// Whether the `go` statement of `child` is in the very function in which this cohort waits.
    pub fn has_started(&self, child: &Cohort) -> bool {
        let starter = child.stack.non_standard_creator().or(child.own_entry()).map(Frame::symbol);
        let site = self.site().map(Frame::symbol);
        site.zip(starter).is_some_and(|(site, starter)| site.is_in_function_of(&starter))
    }

    pub fn has_entry_of(&self, other: &Cohort) -> bool {
        self.entry().map(|entry| entry.function_key) == other.entry().map(|entry| entry.function_key)
    }

    /// The outermost function that is not a library's launcher, such as errgroup's.
    pub fn own_entry(&self) -> Option<&'a Frame> {
        self.stack.non_standard_frames().next_back()
    }

    /// The outermost function with a name of its own, which is where a goroutine's loop usually is.
    pub fn named_entry(&self) -> Option<&'a Frame> {
        self.stack.non_standard_frames().rev().find(|frame| !frame.symbol().is_closure)
    }

    /// The function that package testing has called, or the first of the program's own under a framework such as
    /// testify's suites.
    pub fn test_function(&self) -> Option<&'a Frame> {
        let frames = &self.stack.frames;
        let is_testing = |frame: &Frame| frame.symbol().package == "testing";
        let called = frames.windows(2).rposition(|pair| is_testing(&pair[1]) && !is_testing(&pair[0]))?;
        let own = self.role.origins.iter().take(called + 1).rposition(|origin| *origin == Origin::Own);
        Some(&frames[own.unwrap_or(called)])
    }

    /// The frame in which a library called the program, if the program then called the same library and waits in it.
    pub fn calling_library(&self) -> Option<&'a Frame> {
        let package = self.site().filter(|_| self.role.is_in_library)?.symbol().package;
        self.stack
            .frames
            .iter()
            .skip(self.role.focus)
            .map(Arc::as_ref)
            .find(|caller| caller.symbol().package == package)
    }

    pub fn frame_of(&self, function: &Frame) -> Option<&'a Frame> {
        self.stack.frames.iter().map(Arc::as_ref).find(|frame| frame.function_key == function.function_key)
    }

    /// Whether the stack has a method of the same type as this frame, or the same function or one of its closures.
    pub fn is_in_owner_of(&self, frame: &Frame) -> bool {
        self.stack.frames.iter().any(|own| own.symbol().owner() == frame.symbol().owner())
    }

    /// Whether the goroutines are in the middle of a request, a call, a reconcile or a test that the rule tables know.
    pub fn is_request(&self) -> bool {
        self.role.work.is_some() && self.role.rest.is_none()
    }

    /// Whether a request has called a function that waits, and that is no stream. A loop around such a wait is as
    /// likely to be gathering one reply as serving.
    pub fn awaits_reply(&self) -> bool {
        let is_stream = self.role.may_last && !self.wait.is_receive();
        self.is_request() && self.role.is_in_helper && !is_stream
    }

    /// Whether a worker reads from a socket in the middle of a job. A pipe is left out, since child processes may rightly
    /// run for long.
    pub fn awaits_peer_in_round(&self) -> bool {
        self.task == Some(Task::Round) && self.wait == Wait::Read && self.is_in_package("net")
    }

    /// Whether the wait is shaped like one for other goroutines to finish.
    pub fn is_joining(&self) -> bool {
        let is_join = self.wait == Wait::WaitGroup || (self.wait == Wait::Receive && self.role.is_in_helper);
        is_join && !self.role.is_named_to_rest
    }

    pub fn awaits_child(&self) -> bool {
        self.stack.find("os.(*Process).Wait").is_some()
    }

    pub fn is_test(&self) -> bool {
        self.role.work.is_some() && self.is_in_package("testing")
    }

    /// Whether this is the main goroutine of a test binary.
    pub fn is_test_main(&self) -> bool {
        self.stack.main_frame().is_some_and(|main| main.file_name() == "_testmain.go")
    }

    pub fn is_in_package(&self, package: &str) -> bool {
        self.stack.frames.iter().any(|frame| frame.symbol().package == package)
    }

    pub fn awaits_lock_or_pool(&self) -> bool {
        self.wait.is_lock() || self.role.has_rule(RuleKind::Trouble)
    }

    /// Whether the goroutines wait their turn: for a lock, for a pool, or to send.
    pub fn is_queueing(&self) -> bool {
        self.awaits_lock_or_pool() || self.is_sending
    }

    /// The channel operations that the goroutines are blocked in, by the source.
    pub fn cases(&self) -> &'a [code::Case] {
        let is_in_channel_wait = self.role.site == Some(0) && !self.wait.ends_by_itself();
        self.line.filter(|_| is_in_channel_wait).map_or(&[], |line| &line.cases)
    }

    /// The cases that are the point of the wait. Beside a channel that carries values, a done channel is only a way
    /// out.
    pub fn awaited_cases(&self) -> impl Iterator<Item = &'a code::Case> + Clone + use<'a> {
        let cases = self.cases();
        let has_data = cases.iter().any(|case| case.kind == ChannelKind::Data);
        let awaited = if has_data { ChannelKind::Data } else { ChannelKind::Closed };
        cases.iter().filter(move |case| case.kind == awaited)
    }

    fn only_sends(&self) -> bool {
        // A library's select, as in a pool or a transport, is for the rule tables to explain.
        let is_own_select = self.role.site == Some(0);
        // A rate limiter spends its life offering the next permit.
        let is_in_own_type = || self.entry().map(|entry| entry.symbol().owner()) == self.owner();
        let is_offered = |case: &LiveCase| !self.role.is_in_helper || (case.channel.capacity == 0 && is_in_own_type());
        let is_permit = |case: &LiveCase| case.channel.is_signal() && self.role.work.is_none() && is_offered(case);
        let in_process = self.live.iter().flat_map(|probe| probe.values());
        let mut in_process = in_process.filter(|case| is_own_select && !is_permit(case)).peekable();
        // The source may not show that a channel is only a stop signal, but the running process does.
        let is_read = in_process.peek().is_some();
        let in_source = self.cases().iter().filter(|case| case.kind == ChannelKind::Data && !is_read);
        let mut directions =
            in_source.map(|case| case.direction).chain(in_process.map(|case| case.direction)).peekable();
        let only_offers = directions.peek().is_some() && directions.all(|direction| direction == Direction::Send);
        let is_pipe_write = |top: &Arc<Frame>| top.function.eq_ignore_ascii_case("io.(*pipe).write");
        self.wait.is_send() || only_offers || self.stack.frames.first().is_some_and(is_pipe_write)
    }

    /// A dump does not show which way a select's cases go, so without other evidence only its function's name can.
    pub fn may_be_sending(&self) -> bool {
        let is_known = !self.cases().is_empty() || self.probed(|probe| !probe.cases.is_empty());
        let is_named = self.site().is_some_and(|site| naming::is_sending(&site.symbol()));
        self.wait == Wait::Select && self.role.is_in_helper && is_named && !is_known
    }

    pub fn is_in_pipe(&self) -> bool {
        self.stack.frames.first().is_some_and(|top| top.function.starts_with("io.(*pipe)"))
    }

    /// Whether the wait is a sleep, or has a timer among its cases.
    pub fn is_timed(&self) -> bool {
        self.wait == Wait::Sleep || self.cases().iter().any(code::Case::is_timer) || self.probed(Probe::is_timed)
    }

    /// Whether the source shows a sleep in a loop that takes no input and has no set end.
    pub fn is_retrying(&self) -> bool {
        self.wait == Wait::Sleep && self.line.is_some_and(|line| line.part == Part::Repeat)
    }

    /// Whether every recent dump finds a goroutine here between two tries, in a library that the rule tables know.
    pub fn is_always_backing_off(&self) -> bool {
        self.role.rule.is_some_and(|rule| rule.kind == RuleKind::Paced && rule.bounded) && !self.recent.contains(&0)
    }

    pub fn oddness(&self) -> Oddness {
        let is_idling = matches!(self.wait, Wait::Select | Wait::Range | Wait::Receive | Wait::Forever);
        // The program may read a stream, retry, or wait its turn at a rate limit with a lock held. So it may in a wait
        // that its own rules call normal.
        let is_in_use = self
            .role
            .rule
            .is_some_and(|rule| rule.is_project || matches!(rule.kind, RuleKind::Stream | RuleKind::Paced));
        match () {
            () if self.role.rest.is_some() && !is_in_use => Oddness::AtRest,
            () if self.role.is_calling() || self.is_sending => Oddness::Blocked,
            () if self.wait.is_lock() || self.wait == Wait::Write => Oddness::Blocked,
            () if is_idling && !self.role.is_in_helper => Oddness::InOwnLoop,
            () => Oddness::Ordinary,
        }
    }

    /// Whether the wait is for something outside the process: a peer, a file or a child process.
    pub fn waits_outside(&self) -> bool {
        let is_call =
            (self.role.has_rule(RuleKind::Call) || self.role.has_rule(RuleKind::Transfer)) && !self.wait.is_lock();
        is_call || matches!(self.wait, Wait::Read | Wait::Write | Wait::Syscall)
    }
}
