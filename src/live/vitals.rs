//! What Linux counts for a process and its threads: CPU time, throttling, use against limits, and waiting clients.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use foldhash::HashMap;

use super::process::{self, Process, Stat, value_after};
use super::{cgroups, proof};
use crate::model::live::activity::{Motion, Usage, Vitals};

/// A stray signal wakes a thread in a call that gets nowhere, too. So it takes more wakes than this to show work.
const MAX_STRAY_WAKES: u64 = 3;

/// The counters at one dump.
pub struct Counters {
    time: Instant,
    cpu_ms: Option<u64>,
    /// For the process's cgroup and each one above it.
    throttling: HashMap<PathBuf, Throttling>,
    descriptors: Option<Usage>,
    thread_usage: Option<Usage>,
    unaccepted: u64,
    /// By the id that the process knows the thread by.
    threads: HashMap<u64, Thread>,
}

struct Throttling {
    periods: u64,
    throttled_periods: u64,
    /// Summed over the CPUs.
    throttled_ms: u64,
}

struct Thread {
    wakes: u64,
    is_running: bool,
    /// Its system calls to read, and the bytes that they returned.
    reads: Option<(u64, u64)>,
}

impl Counters {
    pub fn read(process: &Process) -> Self {
        let ticks = process.stat(Stat::UserTime).zip(process.stat(Stat::SystemTime));
        let throttling = cgroups::folders(process.pid, "cpu").into_iter().filter_map(|folder| {
            Throttling::parse(&fs::read_to_string(folder.join("cpu.stat")).ok()?).map(|counts| (folder, counts))
        });
        let tasks = fs::read_dir(process.path("task")).into_iter().flatten().flatten();
        let text = |task: &fs::DirEntry, name| process::read_text(task.path().join(name)).unwrap_or_default();
        let threads = tasks.filter_map(|task| Thread::parse(&text(&task, "status"), &text(&task, "io")));
        Self {
            time: Instant::now(),
            cpu_ms: ticks.map(|(user, system)| (user + system) * 1000 / process::system::ticks_per_second()),
            throttling: throttling.collect(),
            descriptors: descriptors(process),
            thread_usage: thread_usage(process),
            unaccepted: proof::unaccepted(process.pid),
            threads: threads.collect(),
        }
    }

    pub fn vitals(&self, earlier: Option<&Self>) -> Vitals {
        let (descriptors, threads, unaccepted) = (self.descriptors, self.thread_usage, self.unaccepted);
        let vitals = Vitals { descriptors, threads, unaccepted, ..Vitals::default() };
        let Some(earlier) = earlier else { return vitals };
        let interval_ms = (self.time - earlier.time).as_millis() as u64;
        let throttled = self
            .throttling
            .iter()
            .filter_map(|(folder, now)| Some(now.throttled_ms_since(earlier.throttling.get(folder)?, interval_ms)));
        let cpu_ms = self.cpu_ms.zip(earlier.cpu_ms).map(|(now, before)| now.saturating_sub(before));
        let empty_reads = self.threads.iter().filter_map(|(id, now)| now.empty_reads_since(earlier.threads.get(id)?));
        Vitals { interval_ms, cpu_ms, throttled_ms: throttled.max(), empty_reads: empty_reads.sum(), ..vitals }
    }

    /// The threads that were at work. Only this shows progress within one long system call or call of C.
    pub fn working_threads(&self, earlier: Option<&Self>) -> HashMap<u64, Motion> {
        let motion = |(&id, now): (&u64, &Thread)| match earlier?.threads.get(&id)? {
            before if now.wakes.saturating_sub(before.wakes) > MAX_STRAY_WAKES => Some((id, Motion::Woke)),
            before => (now.is_running && before.is_running).then_some((id, Motion::Busy)),
        };
        self.threads.iter().filter_map(motion).collect()
    }
}

impl Throttling {
    /// Reads `cpu.stat` of either version of cgroups.
    fn parse(text: &str) -> Option<Self> {
        let microseconds = number(text, "throttled_usec ").or_else(|| Some(number(text, "throttled_time ")? / 1000))?;
        let (periods, throttled_periods) = (number(text, "nr_periods ")?, number(text, "nr_throttled ")?);
        Some(Self { periods, throttled_periods, throttled_ms: microseconds / 1000 })
    }

    /// Several CPUs are held back at once, so the sum of their times is bounded by the periods in which any was.
    fn throttled_ms_since(&self, earlier: &Self, interval_ms: u64) -> u64 {
        let periods = self.periods.saturating_sub(earlier.periods).max(1);
        let throttled_periods = self.throttled_periods.saturating_sub(earlier.throttled_periods).min(periods);
        self.throttled_ms.saturating_sub(earlier.throttled_ms).min(interval_ms * throttled_periods / periods)
    }
}

impl Thread {
    fn parse(status: &str, io: &str) -> Option<(u64, Self)> {
        // The last id is the one in the innermost namespace.
        let id = value_after(status, "NSpid:")?.split_whitespace().next_back()?.parse().ok()?;
        let is_running = value_after(status, "State:")?.starts_with('R');
        let reads = number(io, "syscr:").zip(number(io, "rchar:"));
        Some((id, Self { wakes: number(status, "voluntary_ctxt_switches:")?, is_running, reads }))
    }

    /// Linux does not count empty reads, but every other read returns a byte at least.
    fn empty_reads_since(&self, earlier: &Self) -> Option<u64> {
        let ((calls, bytes), (earlier_calls, earlier_bytes)) = self.reads.zip(earlier.reads)?;
        calls.checked_sub(earlier_calls)?.checked_sub(bytes.checked_sub(earlier_bytes)?)
    }
}

fn descriptors(process: &Process) -> Option<Usage> {
    let used = fs::read_dir(process.path("fd")).ok()?.count() as u64;
    Some(Usage { used, limit: number(&process.text("limits"), "Max open files") })
}

/// The limit is what the process has, and the room that is left in the fullest of its cgroups.
fn thread_usage(process: &Process) -> Option<Usage> {
    let used = process.stat(Stat::Threads)?;
    let count = |path: PathBuf| number(&fs::read_to_string(path).ok()?, "");
    let room =
        |folder: &PathBuf| Some(count(folder.join("pids.max"))?.saturating_sub(count(folder.join("pids.current"))?));
    Some(Usage {
        used,
        limit: cgroups::folders(process.pid, "pids").iter().filter_map(room).min().map(|room| used + room),
    })
}

/// The first word after `key`, unless that is one such as `max` or `unlimited`.
fn number(text: &str, key: &str) -> Option<u64> {
    value_after(text, key)?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn throttling_of_many_cpus_at_once_counts_once() {
        let before = Throttling::parse("nr_periods 0\nnr_throttled 0\nthrottled_time 0\n").unwrap();
        let since = |text| Throttling::parse(text).unwrap().throttled_ms_since(&before, 5000);
        assert_eq!(since("nr_periods 50\nnr_throttled 10\nthrottled_usec 8000000\n"), 1000);
        assert_eq!(since("nr_periods 50\nnr_throttled 50\nthrottled_time 700000000\n"), 700);
    }

    #[test]
    fn a_thread_has_the_id_of_its_own_namespace() {
        let status =
            "State:\tR (running)\nNSpid:\t4711\t9\nnonvoluntary_ctxt_switches:\t2\nvoluntary_ctxt_switches:\t5\n";
        assert!(matches!(Thread::parse(status, ""), Some((9, Thread { wakes: 5, is_running: true, reads: None }))));
    }

    #[test]
    fn reads_are_empty_only_beyond_the_bytes_that_they_returned() {
        let thread = |io| Thread::parse("State: R\nNSpid: 9\nvoluntary_ctxt_switches: 5\n", io).unwrap().1;
        let before = thread("rchar: 9000\nwchar: 1\nsyscr: 10\n");
        assert_eq!(thread("rchar: 9100\nwchar: 1\nsyscr: 5010\n").empty_reads_since(&before), Some(4900));
        assert_eq!(thread("rchar: 99000\nwchar: 1\nsyscr: 5010\n").empty_reads_since(&before), None);
    }
}
