//! Finds the Go processes under gdiff, reads each one that lives long enough, and reports those that are stuck.

use std::fs::Permissions;
use std::mem::{Discriminant, discriminant};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use rustix::time::{ClockId, clock_gettime};
use tempfile::TempDir;

use crate::capture::error::say;
use crate::capture::folder::{self, DumpFolder};
use crate::capture::process::tree::{self, Descendant};
use crate::capture::process::{self, is_no_program};
use crate::capture::{Captured, Failure, Judge, Judgement, Options, Publish};
use crate::live;
use crate::model::{CaptureLog, SERIES};

/// How often the processes are listed. A process is first read when it has been listed twice, so most tests end
/// before they are read.
const SEARCH_PAUSE: Duration = Duration::from_secs(1);
/// A test moves from one thing to the next, so only its last few dumps say what it does now.
const DUMPS_KEPT: usize = SERIES + 1;
/// A large process is read less often, so that it costs gdiff no more than about a tenth of a core.
const REST_PER_WORK: u32 = 10;
/// After a signal, the time for last dumps. GitHub Actions allows 7.5 s for everything, and Docker 10 s.
const LAST_DUMPS_TIME: Duration = Duration::from_secs(2);

pub struct Lookout<'a> {
    options: &'a Options,
    judge: &'a dyn Judge,
    publish: &'a Publish<'a>,
    processes: Vec<Tracked>,
    next_search: Instant,
    /// The folder for the user, which is made only when there is something to report.
    root: Option<DumpFolder>,
    reported: Option<Captured>,
    /// The kinds of failure that the user has been told of.
    told: HashSet<(Discriminant<Failure>, Option<Discriminant<live::Error>>)>,
    has_told_of_filters: bool,
}

struct Tracked {
    process: Descendant,
    /// When to take the next dump. `None` once the process is left alone.
    due: Option<Instant>,
    target: Option<live::Target>,
    /// Holds the dumps outside the command's own folder, until they are worth keeping.
    scratch: Option<TempDir>,
    /// The latest dumps, oldest first.
    dumps: Vec<PathBuf>,
    /// The findings that held up a test or the program at the last look.
    stuck: Vec<u64>,
}

impl<'a> Lookout<'a> {
    pub fn new(options: &'a Options, judge: &'a dyn Judge, publish: &'a Publish<'a>) -> Lookout<'a> {
        let (processes, root, reported, told) = Default::default();
        Lookout {
            options,
            judge,
            publish,
            processes,
            next_search: Instant::now() + SEARCH_PAUSE / 2,
            root,
            reported,
            told,
            has_told_of_filters: false,
        }
    }

    pub fn time_to_next_step(&self) -> Duration {
        let next = self.processes.iter().filter_map(|tracked| tracked.due).fold(self.next_search, Instant::min);
        next.saturating_duration_since(Instant::now())
    }

    /// Reads at most one process, so that signals are not kept waiting. Returns whether it reported a stuck process.
    pub fn step(&mut self) -> bool {
        let now = Instant::now();
        if self.next_search <= now {
            self.search();
        }
        let due = self.processes.iter().enumerate().filter_map(|(index, tracked)| Some((tracked.due?, index)));
        let Some((_, index)) = due.min().filter(|(due, _)| *due <= now) else { return false };
        let cpu_before = cpu_time();
        let outcome = self.take_dump(index).and_then(|()| self.look(index));
        let tracked = &mut self.processes[index];
        if tracked.stuck.is_empty() {
            let rested = Instant::now() + REST_PER_WORK * cpu_time().saturating_sub(cpu_before);
            tracked.due = tracked.due.map(|due| due.max(rested));
        }
        match outcome {
            Ok(Some(victim)) => {
                let note = format!("{victim} is stuck");
                say(&format!("{}: {note}", self.processes[index].process.name()));
                self.report(&[index], &note);
                true
            }
            Ok(None) => false,
            Err(failure) => {
                self.give_up(index, &failure);
                false
            }
        }
    }

    /// Reads every process once more, however young it is, before a signal is passed on.
    pub fn take_last_dumps(&mut self) {
        let start = Instant::now();
        self.add_new(tree::descendants(std::process::id()));
        for index in (0..self.processes.len()).take_while(|_| start.elapsed() < LAST_DUMPS_TIME) {
            if self.processes[index].due.is_some() {
                // If the signal has ended the process already, its earlier dumps are reported.
                _ = self.take_dump(index);
            }
        }
    }

    pub fn report_cancellation(&mut self, signal: &str) {
        let running: Vec<_> =
            (0..self.processes.len()).filter(|&index| !self.processes[index].dumps.is_empty()).collect();
        if !running.is_empty() {
            say(&format!("The command got {signal}. This is what its Go processes were doing"));
            self.report(&running, &format!("This process was running when the command got {signal}"));
        }
    }

    fn search(&mut self) {
        let living = tree::descendants(std::process::id());
        let is_living: HashSet<&Descendant> = living.iter().collect();
        self.processes.retain(|tracked| is_living.contains(&tracked.process));
        self.next_search = Instant::now() + SEARCH_PAUSE;
        self.add_new(living);
    }

    fn add_new(&mut self, mut living: Vec<Descendant>) {
        let known: HashSet<&Descendant> = self.processes.iter().map(|tracked| &tracked.process).collect();
        living.retain(|process| !known.contains(process) && process.pid != std::process::id() && !process.is_go_tool());
        let due = Some(self.next_search);
        let tracked =
            |process| Tracked { process, due, target: None, scratch: None, dumps: Vec::new(), stuck: Vec::new() };
        self.processes.extend(living.into_iter().map(tracked));
    }

    fn take_dump(&mut self, index: usize) -> Result<(), Failure> {
        let tracked = &mut self.processes[index];
        let pid = tracked.process.pid;
        tracked.due = Some(Instant::now() + self.options.pause());
        if tracked.target.is_none() && !live::is_go(pid)? {
            tracked.leave();
            return Ok(());
        }
        // The goroutines of a stopped or frozen process must not look stuck.
        if live::halt_of(pid).is_some() {
            folder::remove(&std::mem::take(&mut tracked.dumps));
            tracked.stuck.clear();
            return Ok(());
        }
        let scratch = match &mut tracked.scratch {
            Some(scratch) => scratch,
            absent => absent.insert(private_temporary_folder().map_err(|cause| Failure::Scratch(cause.kind()))?),
        };
        match process::save_dump(&mut tracked.target, pid, scratch.path(), false) {
            Err(live::Error::Write(cause)) => return Err(Failure::Scratch(cause.kind())),
            saved => tracked.dumps.push(saved?),
        }
        if tracked.dumps.len() > DUMPS_KEPT {
            folder::remove(&[tracked.dumps.remove(0)]);
        }
        Ok(())
    }

    /// Names the stuck test or program, once two judgements in a row agree. A finding may end the user's command,
    /// and a test can look wrong for a moment on purpose.
    fn look(&mut self, index: usize) -> Result<Option<String>, Failure> {
        let tracked = &mut self.processes[index];
        if tracked.dumps.len() < SERIES - 1 {
            return Ok(None);
        }
        let judgement = self.judge.judge(&tracked.dumps)?;
        if judgement.is_blind && !std::mem::replace(&mut self.has_told_of_filters, true) {
            say(&format!("{}: {}", tracked.process.name(), Judgement::BLIND));
        }
        let findings = judgement.findings.into_iter();
        let stuck: Vec<_> = findings.filter_map(|finding| Some((finding.key, finding.victim?))).collect();
        let before = std::mem::replace(&mut tracked.stuck, stuck.iter().map(|(key, _)| *key).collect());
        Ok(stuck.into_iter().find(|(key, _)| before.contains(key)).map(|(_, victim)| victim))
    }

    fn give_up(&mut self, index: usize, failure: &Failure) {
        let tracked = &mut self.processes[index];
        let cause = if let Failure::Process(cause) = failure { Some(cause) } else { None };
        if !cause.is_some_and(is_no_program) && self.told.insert((discriminant(failure), cause.map(discriminant))) {
            say(&format!("{} is not watched, nor are others like it: {failure}", tracked.process.name()));
        }
        tracked.leave();
    }

    /// Each report overwrites `report.md`, so it also covers the processes that were reported before.
    fn report(&mut self, indexes: &[usize], note: &str) {
        if self.reported.is_none() {
            self.root = DumpFolder::chosen(self.options).inspect_err(|cause| say(&cause.to_string())).ok();
        }
        let root = self.root.as_ref().map(|root| &*root.path);
        for &index in indexes {
            let tracked = &mut self.processes[index];
            let (scratch, dumps) =
                (tracked.scratch.take().expect("it holds the dumps"), std::mem::take(&mut tracked.dumps));
            let (taken, notes) = (dumps.len() as u32, vec![note.to_owned()]);
            let log = CaptureLog { asked: taken, taken, notes, ..CaptureLog::new(None, Some(tracked.process.name())) };
            tracked.leave();
            let captured = self.reported.get_or_insert_with(|| Captured::new(root.unwrap_or(scratch.path())));
            let place = root.map(|root| root.join(format!("process-{}", captured.logs.len() + 1)));
            match place.map(|place| DumpFolder::with_copies(place, &dumps)) {
                Some(Ok((mut folder, copies))) => captured.add(&mut folder, copies, log),
                failed => {
                    let mut folder = DumpFolder::existing(scratch.keep());
                    let cause =
                        failed.and_then(Result::err).map_or(String::new(), |cause| format!(" ({})", cause.kind()));
                    let (label, path) = (log.label(), folder.path.display());
                    captured
                        .warnings
                        .push(format!("{label}The dumps could not be copied{cause}, so they stay in {path}"));
                    captured.add(&mut folder, dumps, log);
                }
            }
        }
        self.reported.iter().for_each(self.publish);
    }
}

impl Tracked {
    fn leave(&mut self) {
        (self.due, self.target, self.scratch, self.dumps) = Default::default();
    }
}

fn private_temporary_folder() -> std::io::Result<TempDir> {
    tempfile::Builder::new().prefix("gdiff-").permissions(Permissions::from_mode(0o700)).tempdir()
}

fn cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}
