//! Which of a stack's goroutines stayed, and in which dumps. A stay is one goroutine's unbroken time at one stack.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::series::{Counts, Departure, Process, TimeAtStack};
use crate::triage::sizes::{AGED_MINUTES, SERIES, SEVERAL, is_most_of};

/// A count that varies by less than one part in this many is taken for stuck goroutines, with a few passing through.
const STEADY_SHARE: u64 = 16;
/// A hang has cleared when its goroutines leave at once, but for at most one in this many.
const STRAGGLER_SHARE: u64 = 4;
/// A count that holds for one in this many of all the dumps does not hold by chance.
const LEVEL_SHARE: usize = 3;

/// What staying is judged by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The same ids in several dumps.
    Ids,
    /// Counts in several dumps; equal counts may still be different goroutines.
    Counts,
    /// One dump, where only age tells.
    Age,
}

impl Basis {
    pub fn of(process: &Process) -> Basis {
        match process.run.snapshots.len() {
            1 => Basis::Age,
            dumps if process.stays.dumps.len() >= dumps.min(SERIES) => Basis::Ids,
            _ => Basis::Counts,
        }
    }
}

/// The first and last dump of a stay, by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub first: usize,
    pub last: usize,
    /// Later dumps show that it has ended.
    pub is_over: bool,
}

#[derive(Default)]
pub struct History<'a> {
    pub window: Option<Window>,
    /// How many stayed throughout the window.
    pub stayed: u64,
    /// The members: the goroutines that stayed or, if none did, all that are in the last dump. Sorted by id, and empty
    /// without ids.
    pub members: Box<[&'a TimeAtStack]>,
    /// The longest wait among the members.
    pub minutes: u32,
    /// Rivals are goroutines that left after waiting about as long as the members. They suggest a slow queue, not a
    /// hang.
    pub rivals: u64,
    /// Passers are goroutines that left after a much shorter wait. They show that this wait normally ends soon.
    pub passers: u64,
    /// How many of the passers had arrived after the members.
    pub overtakers: u64,
    /// Some goroutine has left the stack, at any time.
    pub has_departures: bool,
    /// Several goroutines have waited through the last interval and none has left in it, whatever happened before.
    pub has_just_stopped: bool,
}

impl<'a> History<'a> {
    /// `proved` are the goroutines that the running process shows to be stuck. If there are any, they are the members.
    pub fn of(
        process: &Process,
        basis: Basis,
        stays: &[&'a TimeAtStack],
        counts: &Counts,
        has_ages: bool,
        proved: Vec<&'a TimeAtStack>,
    ) -> History<'a> {
        let minutes = |stay: &TimeAtStack| if has_ages { process.goroutine(stay).1.minutes } else { 0 };
        let needed = if basis == Basis::Ids { process.stays.dumps.len().min(SERIES) as u32 } else { u32::MAX };
        let open: Vec<&TimeAtStack> = stays.iter().copied().filter(|stay| stay.end == Departure::NotYet).collect();
        let mut stayers = proved;
        if stayers.is_empty() {
            stayers = longest_stays(&open, needed, |stay| minutes(stay) >= AGED_MINUTES);
        }
        if stayers.is_empty() {
            stayers = cleared_together(stays, needed);
        }
        let mut history = match (History::of_stayers(process, stayers, stays, needed), basis) {
            (Some(history), _) => history,
            (None, Basis::Counts) => History { members: open.into(), ..History::of_counts(process, counts) },
            (None, _) => {
                History { members: open.into(), passers: departures(stays).count() as u64, ..History::default() }
            }
        };
        history.has_departures = departures(stays).next().is_some();
        let before_last = process.stays.dumps.iter().rev().nth(1);
        history.has_just_stopped = history.members.iter().filter(|stay| stay.length() > 1).count() as u64 >= SEVERAL
            && !departures(stays).any(|stay| Some(&(stay.last as usize)) == before_last);
        history.members.sort_unstable_by_key(|stay| stay.goroutine.id);
        history.minutes = history.members.iter().map(|stay| minutes(stay)).max().unwrap_or(0);
        history
    }

    fn of_stayers(
        process: &Process,
        members: Vec<&'a TimeAtStack>,
        stays: &[&TimeAtStack],
        needed: u32,
    ) -> Option<History<'a>> {
        let oldest = members.iter().max_by_key(|stay| stay.length())?;
        let window = Window {
            first: oldest.first as usize,
            last: oldest.last as usize,
            is_over: oldest.end != Departure::NotYet,
        };
        let left = || departures(stays).filter(|stay| stay.last < oldest.last && stay.last >= oldest.first);
        // Two dumps are too few to tell a short wait from a long one.
        let was_long = |stay: &&TimeAtStack| is_most_of(stay.length(), oldest.length().max(needed)) || needed == 2;
        let passers = || left().filter(|stay| !was_long(stay));
        let queue = LazyCell::new(|| shared_objects(process, &members));
        // The queue for another object may move while the members' queue does not.
        let is_in_queue = |stay: &&TimeAtStack| {
            queue.as_ref().zip(object(process, stay)).is_none_or(|(objects, object)| objects.contains(&object))
        };
        let rivals = departures(stays).filter(|stay| stay.last < oldest.last).filter(was_long).filter(is_in_queue);
        Some(History {
            window: Some(window),
            stayed: members.len() as u64,
            rivals: rivals.count() as u64,
            passers: passers().count() as u64,
            overtakers: passers().filter(|stay| stay.first > oldest.first).count() as u64,
            members: members.into(),
            ..History::default()
        })
    }

    /// Without ids, a count that holds its level is all that can be seen of a stay.
    fn of_counts(process: &Process, counts: &Counts) -> History<'a> {
        let dumps = &process.compared;
        let level_until = |end: usize| {
            let level = counts.at(dumps[end]);
            let is_level = |dump: &&usize| counts.at(**dump).abs_diff(level) <= level / STEADY_SHARE && level > 0;
            let length = dumps[..=end].iter().rev().take_while(is_level).count();
            // Over many dumps, a count that comes and goes will at some time hold by chance.
            let is_new_level = || counts.seen().all(|(dump, count)| dump >= dumps[end + 1 - length] || count < level);
            let is_long_enough =
                length >= dumps.len().min(SERIES) && (length >= dumps.len() / LEVEL_SHARE || is_new_level());
            is_long_enough.then(|| (dumps[end + 1 - length], level))
        };
        let last = dumps.len() - 1;
        let before_fall = || {
            let (dump, level) = counts.seen().rfind(|&(_, count)| count > counts.peak() / STRAGGLER_SHARE)?;
            dumps.binary_search(&dump).ok().filter(|&end| end < last && level >= SEVERAL)
        };
        let level = [Some(last), before_fall()].into_iter().flatten().find_map(|end| Some((end, level_until(end)?)));
        let Some((end, (first, stayed))) = level else { return History::default() };
        History { window: Some(Window { first, last: dumps[end], is_over: end < last }), stayed, ..History::default() }
    }
}

/// The lock that a goroutine waits for, or else the object whose method it waits in.
fn object(process: &Process, stay: &TimeAtStack) -> Option<u64> {
    let (group, goroutine) = process.goroutine(stay);
    let lock = Some(goroutine.operand).filter(|&address| address != 0 && group.wait.is_lock());
    lock.or(group.receivers(goroutine).first().copied())
}

/// The objects that goroutines queue for. Goroutines that have an object each may all be in one queue behind those.
fn shared_objects(process: &Process, stays: &[&TimeAtStack]) -> Option<HashSet<u64>> {
    let objects: HashSet<u64> = stays.iter().map(|stay| object(process, stay)).collect::<Option<_>>()?;
    let is_lock = process.goroutine(stays[0]).0.wait.is_lock() && process.goroutine(stays[0]).1.operand != 0;
    (is_lock || objects.len() < stays.len()).then_some(objects)
}

fn departures<'s>(stays: &'s [&TimeAtStack]) -> impl Iterator<Item = &'s TimeAtStack> {
    stays.iter().copied().filter(|stay| stay.end != Departure::NotYet)
}

/// The stays that have lasted `needed` dumps, or for minutes. A stay under half as long as the longest may be chance.
fn longest_stays<'a>(
    stays: &[&'a TimeAtStack],
    needed: u32,
    is_aged: impl Fn(&TimeAtStack) -> bool,
) -> Vec<&'a TimeAtStack> {
    let longest = stays.iter().map(|stay| stay.length()).max().unwrap_or(0);
    let has_stayed =
        |stay: &&TimeAtStack| (stay.length() >= needed && is_most_of(stay.length(), longest)) || is_aged(stay);
    stays.iter().copied().filter(has_stayed).collect()
}

/// The long stays that ended in one dump, as when a hang clears. Work that is only slow ends at all sorts of times.
fn cleared_together<'a>(stays: &[&'a TimeAtStack], needed: u32) -> Vec<&'a TimeAtStack> {
    let long = longest_stays(stays, needed, |_| false);
    let mut by_end = BTreeMap::<u32, Vec<&TimeAtStack>>::new();
    long.iter().for_each(|&stay| by_end.entry(stay.last).or_default().push(stay));
    let together = by_end.into_values().max_by_key(Vec::len).unwrap_or_default();
    let stragglers = (long.len() - together.len()) as u64;
    if stragglers * STRAGGLER_SHARE <= long.len() as u64 { together } else { Vec::new() }
}
