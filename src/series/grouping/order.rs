//! Puts the dumps of one instance into the order of time.
//!
//! Full times decide, then ids and ages. Without them, what the user typed holds, and names order the rest.

use std::cmp::Ordering;

use foldhash::HashMap;
use jiff::Timestamp;

use super::continuity::{Continuity, HINTING_GAP, PROVING_GAP, newest_id};
use super::entry::{COMPARED, Entry};
use super::name_order;
use super::options::OrderBy;
use crate::series::run::Order;

type Clock = fn(&Entry) -> Option<Timestamp>;

/// Where a time can come from, best first. Sources are mixed only at need, as a name's zone is unknown.
const CLOCKS: [Clock; 5] = [
    |entry| entry.snapshot.time,
    time_in_name,
    |entry| entry.snapshot.time.or(time_in_name(entry)),
    |entry| entry.snapshot.logged,
    |entry| entry.name.time,
];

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
    let listed = name_order::sort_listed(entries);
    let order = match sort_by_time(entries) {
        Some(Timing::Complete) => return Order::Time,
        Some(Timing::WithTies) if listed != Order::Listed => Order::Time,
        _ => listed,
    };
    // Nobody chose the order of a folder or a glob, so weaker evidence may overrule it.
    let id_gap = if order == Order::Listed { HINTING_GAP } else { PROVING_GAP };
    let by_ids = sort_by_ids(entries, id_gap);
    let by_ages = sort_neighbours(entries, id_gap);
    if by_ids || by_ages { Order::Ages } else { order }
}

enum Timing {
    Complete,
    /// Some files have the same time, as when only their folder is dated. Such files keep their order.
    WithTies,
}

fn sort_by_time(entries: &mut [Entry]) -> Option<Timing> {
    let tells_apart = |clock: &&Clock| {
        entries.iter().all(|entry| clock(entry).is_some())
            && entries.iter().any(|entry| clock(entry) != clock(&entries[0]))
    };
    let clock = CLOCKS.iter().find(tells_apart)?;
    entries.sort_by_key(clock);
    let is_tie = |pair: &[Entry]| clock(&pair[0]) == clock(&pair[1]) && !pair[0].is_in_file_of(&pair[1]);
    Some(if entries.windows(2).any(is_tie) { Timing::WithTies } else { Timing::Complete })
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

fn is_backwards(earlier: &Entry, later: &Entry, id_gap: u64) -> bool {
    // Nothing follows a crash, and a file's own order is that in which it was written.
    if earlier.is_in_file_of(later) || later.snapshot.ending.is_some() {
        return false;
    }
    let continuity = Continuity::between(&earlier.snapshot, &later.snapshot);
    continuity.is_same_run() && continuity.order(id_gap) == Ordering::Greater
}

/// Once ids prove the order wrong anywhere, they are the best guide everywhere. Returns whether it sorted.
fn sort_by_ids(entries: &mut [Entry], id_gap: u64) -> bool {
    let id = |entry: &Entry| newest_id(&entry.snapshot);
    if entries.iter().any(|entry| entry.shares_file || id(entry).is_none()) {
        return false;
    }
    let mut newest = &entries[0];
    let is_disproved = entries.iter().any(|entry| {
        newest = std::cmp::max_by_key(newest, entry, |entry| id(entry));
        id(entry) < id(newest) && is_backwards(newest, entry, id_gap)
    });
    let is_one_run = |pair: &[Entry]| Continuity::between(&pair[0].snapshot, &pair[1].snapshot).is_same_run();
    let should_sort = is_disproved && entries.windows(2).all(is_one_run);
    if should_sort {
        entries.sort_by_key(id);
    }
    should_sort
}

/// What ages show is not transitive, so only an insertion sort can use it. Returns whether anything moved.
fn sort_neighbours(entries: &mut [Entry], id_gap: u64) -> bool {
    let mut has_moved = false;
    for next in 1..entries.len() {
        let before = entries[..next].iter().rev().take(COMPARED);
        let later = before.take_while(|earlier| is_backwards(earlier, &entries[next], id_gap)).count();
        entries[next - later..=next].rotate_right(1);
        has_moved |= later > 0;
    }
    has_moved
}
