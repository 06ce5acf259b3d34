//! Gathers the goroutines of a process into cohorts.

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::history::{Basis, History};
use super::probe::{self, Probe};
use super::role::{Role, Roles};
use super::{Cohort, Course, Variety};
use crate::model::code::{Code, CodeLine, Mutex};
use crate::model::{Group, Stack, Wait};
use crate::series::{Counts, Process, TimeAtStack};
use crate::triage::sizes::AGED_MINUTES;

/// A sleep as long as the usual time between two dumps is a pause between rounds, and no step of work.
const PAUSE_NANOSECONDS: u64 = 5_000_000_000;

/// The cohorts of a process, in the order of their buckets.
pub fn gather<'r: 'a, 'a>(
    process: &'a Process,
    code: &'a Code,
    basis: Basis,
    roles: &mut Roles<'r>,
) -> Vec<Cohort<'a>> {
    let mut cohorts = with_members(process, code, roles);
    cohorts.sort_by_key(|cohort| cohort.bucket);
    let has_ages = !has_false_age(process);
    let flows = probe::flows(process);
    for (index, cohort) in cohorts.iter_mut().enumerate() {
        cohort.index = index;
        cohort.recent = process.recent().iter().map(|&dump| cohort.counts.at(dump)).collect();
        let proved = if process.is_live() { probe::proved_stuck(process, &cohort.stays) } else { Vec::new() };
        cohort.history = History::of(process, basis, &cohort.stays, &cohort.counts, has_ages, proved);
        let flow = flows.get(&cohort.bucket).copied();
        cohort.live = Probe::of(process, &cohort.history, &cohort.stays, flow).map(Box::new);
        let may_be_entry = cohort.wait == Wait::Running && cohort.stack.frames.len() <= 1;
        cohort.is_stackless =
            may_be_entry && cohort.counts.seen().all(|(dump, _)| probe::lacks_running_stacks(process, dump));
        cohort.is_sending = cohort.only_sends();
        let is_long = |stay: &&TimeAtStack| process.goroutine(stay).1.operand >= PAUSE_NANOSECONDS;
        cohort.is_pausing = cohort.wait == Wait::Sleep && cohort.stays.iter().any(is_long);
    }
    cohorts
}

/// Under `GOGC=off` Go can print any age for a short wait. A `time.Sleep` with an age above its duration gives that
/// away.
pub fn has_false_age(process: &Process) -> bool {
    const NANOSECONDS_PER_MINUTE: u64 = 60_000_000_000;
    let groups = process.run.snapshots.iter().flat_map(|snapshot| &snapshot.groups);
    let mut sleepers = groups.filter(|group| group.wait == Wait::Sleep).flat_map(|group| group.goroutines.iter());
    sleepers.any(|sleeper| {
        let length = sleeper.operand / NANOSECONDS_PER_MINUTE;
        sleeper.operand > 0 && u64::from(sleeper.minutes) >= length + u64::from(AGED_MINUTES)
    })
}

/// The cohorts with their counts and stays, in the order in which the dumps first show them.
fn with_members<'r: 'a, 'a>(process: &'a Process, code: &'a Code, roles: &mut Roles<'r>) -> Vec<Cohort<'a>> {
    let main_file = process.buckets.iter().find_map(|bucket| bucket.stack.main_frame()).map(|frame| &frame.file);
    let snapshots = &process.run.snapshots;
    let proved: HashSet<u64> = (process.run.leak_proof.iter().flat_map(|proof| &proof.groups))
        .map(|group| group.stack.inner_signature())
        .collect();
    let mut empty_cohort = |bucket: usize, group: &Group| {
        let (stack, variety) = (&*process.buckets[bucket].stack, Variety::of(group));
        let wait = best_known_wait(process, code, bucket, group);
        let role = roles.of(stack, wait, main_file);
        let is_proved = !proved.is_empty() && proved.contains(&stack.inner_signature());
        Cohort {
            index: 0,
            bucket,
            stack,
            wait,
            variety,
            is_leaked: variety == Variety::Leaked || (is_proved && variety != Variety::Running),
            is_stackless: false,
            is_picked: group.is_picked,
            line: role.site.and_then(|site| code.at(&stack.frames[site])),
            mutex: asked_mutex(code, stack, &role).filter(|_| wait.is_lock()),
            role,
            counts: Counts::new(snapshots.len()),
            recent: SmallVec::new(),
            stays: Box::default(),
            history: History::default(),
            live: None,
            is_sending: false,
            is_pausing: false,
            course: Course::default(),
            task: None,
            purpose: None,
        }
    };
    let mut cohorts: Vec<Cohort> = Vec::with_capacity(process.buckets.len());
    let mut indexes = HashMap::<(usize, Variety), usize>::default();
    let mut cohort_of_group: Vec<Vec<usize>> = vec![Vec::new(); snapshots.len()];
    for (dump, snapshot) in snapshots.iter().enumerate() {
        for (number, group) in snapshot.groups.iter().enumerate() {
            let bucket = process.bucket_of(dump, number);
            let index = *indexes.entry((bucket, Variety::of(group))).or_insert(cohorts.len());
            if index == cohorts.len() {
                cohorts.push(empty_cohort(bucket, group));
            }
            cohorts[index].counts.add(dump, group.count);
            cohort_of_group[dump].push(index);
        }
    }
    let mut stays = vec![Vec::new(); cohorts.len()];
    for stay in &process.stays.all {
        stays[cohort_of_group[stay.last as usize][stay.goroutine.group as usize]].push(stay);
    }
    cohorts.iter_mut().zip(stays).for_each(|(cohort, stays)| cohort.stays = stays.into());
    cohorts
}

/// The dump format with most detail names the wait. Where no dump names the wait, the source may.
fn best_known_wait(process: &Process, code: &Code, bucket: usize, group: &Group) -> Wait {
    let sample = &process.buckets[bucket];
    let wait = if Variety::of(process.sample(bucket)) == Variety::of(group) { sample.wait } else { group.wait };
    // Go's sockets never block in a system call, so a goroutine that is caught in one is busy.
    if wait == Wait::Syscall && sample.stack.find("net.(*netFD).Read").is_some() {
        return Wait::Running;
    }
    // So is one that reads at the end of a pipe or a file, or is logging that it has.
    let reads_in_vain = || group.goroutines.iter().any(|it| probe::reads_in_vain(process, it.id));
    if matches!(wait, Wait::Syscall | Wait::Write) && process.is_live() && reads_in_vain() {
        return Wait::Running;
    }
    let top = sample.stack.frames.first().filter(|_| wait == Wait::Unknown);
    top.and_then(|top| code.at(top)).and_then(CodeLine::wait).unwrap_or(wait)
}

/// The mutex that the source names. The outermost lock call up to the site counts, since only the caller of a wrapper
/// knows whose lock it is.
fn asked_mutex<'a>(code: &'a Code, stack: &Stack, role: &Role) -> Option<&'a Mutex> {
    let near_lock = stack.frames.iter().take(role.site.map_or(0, |site| site + 1));
    near_lock.rev().find_map(|frame| code.at(frame)?.asks.as_deref())
}
