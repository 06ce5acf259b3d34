//! Puts the dumps of one instance into the order of time.

use std::cmp::Ordering;

use super::Order;
use super::continuity::{Continuity, HINTING_GAP, PROVING_GAP};
use super::grouping::{Entry, RUNS_COMPARED};

pub fn sort(entries: &mut [Entry]) -> Order {
    if entries.len() > 1 && entries.iter().all(|entry| entry.snapshot.time.is_some()) {
        entries.sort_by_key(|entry| entry.snapshot.time);
        return Order::Time;
    }
    if entries.len() > 1 && entries.iter().all(|entry| entry.snapshot.logged.is_some()) {
        entries.sort_by_key(|entry| entry.snapshot.logged);
        // A log that was collected or replayed in one go has times that say nothing of the dumps.
        let seconds = |entry: &Entry| entry.snapshot.logged.map(|time| time.as_second());
        if entries.windows(2).all(|pair| seconds(&pair[1]) > seconds(&pair[0]).map(|second| second + 1)) {
            entries.iter_mut().for_each(|entry| entry.snapshot.time = entry.snapshot.logged);
            return Order::Time;
        }
    }
    settle_dates(entries);
    if names_give_order(entries) {
        entries.sort_by(|a, b| a.name.moment.cmp(&b.name.moment));
        return Order::Name;
    }
    // A folder or a shell's glob lists files by name, which is then nobody's word on their order.
    let is_alphabetical = entries.is_sorted_by_key(|entry| entry.snapshot.source.clone())
        || entries.is_sorted_by(|a, b| natord::compare(&a.snapshot.source, &b.snapshot.source).is_le());
    let id_gap = if is_alphabetical { HINTING_GAP } else { PROVING_GAP };
    let is_backwards = |earlier: &Entry, later: &Entry| {
        let continuity = Continuity::between(&earlier.snapshot, &later.snapshot);
        earlier.snapshot.source != later.snapshot.source
            && continuity.is_same_run()
            && continuity.order(id_gap) == Ordering::Greater
    };
    // The evidence is not transitive, so only an insertion sort can use it safely.
    let mut order = Order::Given;
    for next in 1..entries.len() {
        let later = entries[..next]
            .iter()
            .rev()
            .take(RUNS_COMPARED)
            .take_while(|earlier| is_backwards(earlier, &entries[next]))
            .count();
        if later > 0 {
            entries[next - later..=next].rotate_right(1);
            order = Order::Ages;
        }
    }
    order
}

/// Reads `01.10.2026` as day first or month first, whichever puts the dumps closer together.
fn settle_dates(entries: &mut [Entry]) {
    let span = |month: usize| {
        let days = entries.iter().filter_map(|entry| Some(&entry.name.moment[entry.name.unclear_date?..]));
        let days: Option<Vec<i128>> = days
            .map(|date| (date[month] <= 12).then(|| date[2] * 372 + date[month] * 31 + date[1 - month].min(31)))
            .collect();
        days.and_then(|days| Some(days.iter().max()? - days.iter().min()?)).unwrap_or(i128::MAX)
    };
    let month = usize::from(span(1) <= span(0));
    for name in entries.iter_mut().map(|entry| &mut entry.name) {
        if let Some(date) = name.unclear_date.map(|start| &mut name.moment[start..start + 3]) {
            date.copy_from_slice(&[date[2], date[month], date[1 - month]]);
        }
    }
}

/// Whether the names' numbers and words are one count, and the ids do not speak for the order given.
fn names_give_order(entries: &[Entry]) -> bool {
    let names = || entries.iter().map(|entry| &entry.name);
    let one_stem = names().all(|name| name.stem == entries[0].name.stem);
    // A browser saves `dump.txt` and then `dump (1).txt`, so one name may lack its number.
    let are_numbered = names().filter(|name| name.moment.is_empty()).count() <= usize::from(one_stem);
    // `1-low` and `2-high` count, but `11am` and `1pm` do not.
    let firsts = || names().filter_map(|name| name.moment.first());
    let is_count = one_stem
        || firsts()
            .max()
            .zip(firsts().min())
            .is_some_and(|(most, least)| most.abs_diff(*least) < 2 * entries.len() as u128);
    let differ = names().any(|name| name.moment != entries[0].name.moment);
    let mut by_name: Vec<&Entry> = entries.iter().collect();
    by_name.sort_by_key(|entry| &entry.name.moment);
    let ids_rise = |order: &mut dyn Iterator<Item = &Entry>| {
        order
            .map(|entry| entry.snapshot.seats.last().map(|seat| seat.id))
            .is_sorted_by(|earlier, later| earlier.is_some() && earlier < later)
    };
    let is_given_better = ids_rise(&mut entries.iter()) && !ids_rise(&mut by_name.into_iter());
    are_numbered && is_count && differ && !is_given_better
}
