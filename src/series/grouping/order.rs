//! Puts the dumps of one instance into the order of time.
//!
//! Full times decide, then ids and ages. Without them, what the user typed holds, and names order the rest.

use foldhash::HashMap;
use jiff::Timestamp;

use super::continuity::{Continuity, newest_id};
use super::entry::{COMPARED, Entry, are_one_run, is_one_mail};
use super::name_order;
use super::options::OrderBy;
use crate::clock::{DAY_SECONDS, TimeOfDay};
use crate::series::run::Order;

type Clock = fn(&Entry) -> Option<Timestamp>;

/// Where a time can come from, best first. Mixing sources comes late, as a name's time zone is unknown.
const CLOCKS: [Clock; 5] = [
    |entry| entry.snapshot.time,
    time_in_name,
    |entry| entry.snapshot.time.or(time_in_name(entry)),
    |entry| entry.snapshot.logged,
    |entry| entry.name.time,
];

/// A longer step back in the time of day may as well be a step forward to the afternoon, or to another day.
const SHORT_STEP_SECONDS: i64 = 3600;

/// `entries` come in the order of the input.
pub fn sort(entries: &mut [Entry], order_by: Option<OrderBy>) -> Order {
    let order = match order_by {
        Some(OrderBy::Given) => Order::Given,
        Some(OrderBy::Reversed) => {
            entries.reverse();
            Order::Reversed
        }
        Some(OrderBy::Name) => {
            name_order::sort_by_name(entries);
            Order::Name
        }
        None => guess(entries),
    };
    adopt_times(entries);
    order
}

fn guess(entries: &mut [Entry]) -> Order {
    let mut is_turned = false;
    let is_newest_first =
        |file: &[Entry]| is_one_mail(file.iter().map(|entry| &entry.snapshot)) || runs_backwards(file) == Some(true);
    for file in entries.chunk_by_mut(Entry::is_in_file_of).filter(|file| is_newest_first(file)) {
        file.reverse();
        is_turned = true;
    }
    let listed = name_order::sort_listed(entries);
    let mut order = if is_turned && listed == Order::Given { Order::Reversed } else { listed };
    if let Some(clock) = best_clock(entries) {
        entries.sort_by_key(clock);
        // Files have the same time when only their folder is dated. They keep their order, which may mean nothing.
        let is_tie = |pair: &[Entry]| clock(&pair[0]) == clock(&pair[1]) && !pair[0].is_in_file_of(&pair[1]);
        if !entries.windows(2).any(is_tie) {
            return Order::Time;
        }
        if listed != Order::Listed {
            order = Order::Time;
        }
    }
    let by_ids = sort_by_ids(entries);
    let by_ages = sort_neighbours(entries);
    if by_ids || by_ages { Order::Ages } else { order }
}

/// Whether one file has its newest dump first, as the exports of log viewers do. `None` unless the times of day near
/// the dumps tell.
pub fn runs_backwards(file: &[Entry]) -> Option<bool> {
    let times: Vec<TimeOfDay> = file.iter().filter_map(|entry| entry.snapshot.time_of_day).collect();
    let runs = |follows: fn(&[TimeOfDay]) -> bool| times.len() > 1 && times.windows(2).all(follows);
    match runs(|pair| soon_follows(pair[1], pair[0])) {
        true => Some(true),
        false => runs(|pair| soon_follows(pair[0], pair[1]) || is_later_that_day(pair[0], pair[1])).then_some(false),
    }
}

/// Whether `later` comes within a short step of `earlier`, on the same day or across midnight.
fn soon_follows(earlier: TimeOfDay, later: TimeOfDay) -> bool {
    // Half a day, since AM and PM are not read.
    let on_dial = |time: TimeOfDay| i64::from(time.seconds % (DAY_SECONDS / 2));
    let step = (on_dial(later) - on_dial(earlier)).rem_euclid(i64::from(DAY_SECONDS / 2));
    (1..=SHORT_STEP_SECONDS).contains(&step) && (later.day == earlier.day || on_dial(later) < on_dial(earlier))
}

fn is_later_that_day(earlier: TimeOfDay, later: TimeOfDay) -> bool {
    later.day == earlier.day && later.seconds > earlier.seconds
}

/// The first clock that has a time for every dump, and not the same time for all.
fn best_clock(entries: &[Entry]) -> Option<Clock> {
    CLOCKS.into_iter().find(|clock| {
        entries.iter().all(|entry| clock(entry).is_some())
            && entries.iter().any(|entry| clock(entry) != clock(&entries[0]))
    })
}

/// A time in a file's name counts only if the file holds a single dump.
fn time_in_name(entry: &Entry) -> Option<Timestamp> {
    entry.name.time.filter(|_| !entry.shares_file)
}

/// Gives each dump the time in its name or log record, where that is the time at which the dump was taken.
fn adopt_times(entries: &mut [Entry]) {
    let mut uses = HashMap::<Timestamp, usize>::default();
    entries.iter().filter_map(time_in_name).for_each(|time| *uses.entry(time).or_default() += 1);
    for entry in entries.iter_mut() {
        entry.snapshot.time = entry.snapshot.time.or(time_in_name(entry).filter(|time| uses[time] == 1));
    }
    // A log that was collected or replayed in one go has times that say nothing of the dumps.
    let second = |entry: &Entry| entry.snapshot.logged.map(Timestamp::as_second);
    let is_spaced = |pair: &[Entry]| second(&pair[0]).zip(second(&pair[1])).is_some_and(|(a, b)| b > a + 1);
    let lacks_times = entries.iter().any(|entry| entry.snapshot.time.is_none());
    if entries.len() > 1 && lacks_times && entries.windows(2).all(is_spaced) {
        entries.iter_mut().for_each(|entry| entry.snapshot.time = entry.snapshot.logged);
    }
}

fn is_backwards(earlier: &Entry, later: &Entry) -> bool {
    // Nothing follows a crash, and a file's own order is that in which it was written.
    if earlier.is_in_file_of(later) || later.snapshot.ending.is_some() {
        return false;
    }
    let continuity = Continuity::between(&earlier.snapshot, &later.snapshot);
    continuity.is_same_run() && continuity.is_backwards()
}

/// Sorts all dumps by their newest goroutine id, if any two are provably out of order. Returns whether it sorted.
fn sort_by_ids(entries: &mut [Entry]) -> bool {
    let id = |entry: &Entry| newest_id(&entry.snapshot);
    if entries.iter().any(|entry| entry.shares_file || id(entry).is_none()) {
        return false;
    }
    let mut newest = &entries[0];
    let is_disproved = entries.iter().any(|entry| {
        newest = std::cmp::max_by_key(newest, entry, |entry| id(entry));
        id(entry) < id(newest) && is_backwards(newest, entry)
    });
    let should_sort = is_disproved && are_one_run(entries);
    if should_sort {
        entries.sort_by_key(id);
    }
    should_sort
}

/// What ages show is not transitive, so only an insertion sort can use it. Returns whether anything moved.
fn sort_neighbours(entries: &mut [Entry]) -> bool {
    let mut has_moved = false;
    for next in 1..entries.len() {
        let before = entries[..next].iter().rev().take(COMPARED);
        let later = before.take_while(|earlier| is_backwards(earlier, &entries[next])).count();
        entries[next - later..=next].rotate_right(1);
        has_moved |= later > 0;
    }
    has_moved
}
