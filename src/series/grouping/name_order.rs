//! Orders dumps by their names, where a folder, an archive or a shell's glob listed them.

use std::cmp::Ordering;

use super::entry::Entry;
use super::name::{FieldKind, MomentField, Name};
use crate::clock::DAY_SECONDS;
use crate::model::folder_and_file;
use crate::series::run::Order;

/// Where a shell puts `<(command)`. The numbers there are descriptors, which bash hands out downwards.
const PIPE_FOLDERS: [&str; 2] = ["/dev/fd/", "/proc/self/fd/"];
/// Numbers that are on average further apart than this are no count, unless they are round.
const WIDEST_STEP: i128 = 100;
/// Times of day with this long a gap between them are closer together across midnight.
const NIGHT_GAP_SECONDS: u32 = 18 * 3600;

/// Leaves what the user typed as it is, and sorts the rest.
pub fn sort_listed(entries: &mut [Entry]) -> Order {
    let is_piped = |entry: &Entry| PIPE_FOLDERS.iter().any(|folder| entry.argument.starts_with(folder));
    if entries.iter().all(|entry| entry.is_in_file_of(&entries[0])) {
        return Order::Given;
    }
    if entries.iter().any(is_piped) {
        return Order::GivenAlone;
    }
    if may_be_listed(entries) {
        return if sort_if_names_count(entries) { Order::Name } else { Order::Listed };
    }
    // In `gdiff monday/* tuesday/*` the user chose the order of the folders, and the shell the order within each.
    let mut order = Order::GivenAlone;
    for part in entries.chunk_by_mut(may_be_one_listing).filter(|part| may_be_listed(part)) {
        let is_one_file = part.iter().all(|entry| entry.is_in_file_of(&part[0]));
        if !is_one_file && !sort_if_names_count(part) {
            order = Order::Listed;
        }
    }
    let names_run = |way: fn(Ordering) -> bool| {
        entries.is_sorted_by(|a, b| way(a.name.compare_moments(&b.name))) && names_count(entries)
    };
    match order {
        _ if names_run(Ordering::is_ge) => Order::GivenAgainstNames,
        Order::GivenAlone if names_run(Ordering::is_le) => Order::Given,
        _ => order,
    }
}

/// Whether the names count in small steps, and are not in that order. Words and larger numbers may mean other things.
pub fn are_shuffled(entries: &[Entry]) -> bool {
    let are_sorted = entries.is_sorted_by(|a, b| a.name.compare_moments(&b.name).is_le());
    let values = |place| entries.iter().map(|entry| entry.name.value_at(place)).collect::<Vec<_>>();
    let are_close = (0..entries[0].name.moment.len()).all(|place| are_consecutive(&values(place), entries.len()));
    !are_sorted && are_close && names_count(entries)
}

/// For a user who says that the names give the order.
pub fn sort_by_name(entries: &mut [Entry]) {
    entries.sort_by(|a, b| natord::compare(&a.snapshot.source, &b.snapshot.source));
    sort_if_names_count(entries);
}

/// A shell sorts a glob by bytes, by a locale that skips case and punctuation, or by number.
fn may_be_listed(entries: &[Entry]) -> bool {
    let arguments = || entries.iter().map(|entry| &*entry.argument);
    let collated = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    arguments().is_sorted()
        || arguments().is_sorted_by_key(collated)
        || arguments().is_sorted_by(|a, b| natord::compare(a, b).is_le())
}

/// One folder or archive, or files that a pattern such as `logs/dump*` would match.
fn may_be_one_listing(one: &Entry, other: &Entry) -> bool {
    let pattern = |entry: &Entry| {
        let (folder, file) = folder_and_file(&entry.argument);
        (folder.to_owned(), file.replace(|c: char| c.is_ascii_digit(), ""))
    };
    one.argument == other.argument || pattern(one) == pattern(other)
}

fn sort_if_names_count(entries: &mut [Entry]) -> bool {
    settle_dates(entries);
    if entries.iter().any(|entry| entry.name.is_dated) && entries.iter().any(|entry| !entry.name.is_dated) {
        return sort_rotated_logs(entries);
    }
    if names_count(entries) {
        entries.sort_by(|a, b| a.name.compare_moments(&b.name));
        cross_midnight(entries);
        return true;
    }
    let are_lettered = are_lettered(entries);
    if are_lettered {
        entries.sort_by(|a, b| a.name.stem.cmp(&b.name.stem));
    }
    are_lettered
}

/// A log gets its date when it is rotated, so the one without is the newest. Beside dated names, only a word such as
/// `before` gives any other name a place.
fn sort_rotated_logs(entries: &mut [Entry]) -> bool {
    let side = |Entry { name, .. }: &Entry| match name.stage() {
        0 if name.is_dated => Some(0),
        0 => name.is_live_log.then_some(1),
        stage => Some(2 * stage),
    };
    let have_places = entries.iter().all(|entry| side(entry).is_some());
    if have_places {
        entries.sort_by(|a, b| side(a).cmp(&side(b)).then_with(|| a.name.compare_moments(&b.name)));
    }
    have_places
}

/// `dump-a`, `dump-b`, `dump-c`.
fn are_lettered(entries: &[Entry]) -> bool {
    let stems = || entries.iter().map(|entry| &entry.name.stem);
    stems().all(|stem| stem.len() == 1) && stems().any(|stem| *stem != entries[0].name.stem)
}

/// Whether the names give an order: the first field in which their moments differ must be a counter or a time.
fn names_count(entries: &[Entry]) -> bool {
    let names: Vec<&Name> = entries.chunk_by(Entry::is_in_file_of).map(|file| &file[0].name).collect();
    let places = names.iter().map(|name| name.moment.len()).max().unwrap_or(0);
    let value = |name: &Name, place: usize| name.moment.get(place).map(|field| field.value);
    let Some(place) = (0..places).find(|&place| names.iter().any(|name| value(name, place) != value(names[0], place)))
    else {
        return false;
    };
    let fields: Vec<&MomentField> = names.iter().filter_map(|name| name.moment.get(place)).collect();
    let values = |kind| fields.iter().filter(move |field| field.kind == kind).map(|field| field.value);
    let numbers: Vec<i128> = values(FieldKind::Number).collect();
    // A number with no unit, or an unknown one, cannot be compared with `5min`.
    if numbers.iter().any(|&number| number > 0) && values(FieldKind::Elapsed).next().is_some() {
        return false;
    }
    let lacking = names.len() - fields.len();
    let are_times_of_day = names.iter().all(|name| name.time_of_day.is_some());
    if names.iter().all(|name| name.stem == names[0].stem) {
        // A browser saves `dump.txt` and then `dump (1).txt`, so one name may lack its number.
        return lacking <= 1 && (are_times_of_day || !look_random(&numbers));
    }
    // `1-low` and `2-high` count, but the digits in `ab3cde` and `q2wert` do not.
    let are_aligned = fields.iter().all(|field| field.lead == fields[0].lead);
    lacking == 0 && are_aligned && (are_times_of_day || are_consecutive(&numbers, names.len()))
}

/// Whether the numbers count this many files, with few gaps.
fn are_consecutive(numbers: &[i128], files: usize) -> bool {
    spread(numbers) < 2 * files as i128
}

fn spread(numbers: &[i128]) -> i128 {
    numbers.iter().max().zip(numbers.iter().min()).map_or(0, |(most, least)| most - least)
}

/// Whether the numbers look like what `$RANDOM` or `os.CreateTemp` gives.
fn look_random(numbers: &[i128]) -> bool {
    let are_close = spread(numbers) <= WIDEST_STEP * numbers.len() as i128;
    let are_round = numbers.iter().all(|number| number % 10 == 0 || *number == 1);
    !are_close && !are_round
}

/// Whether sorted names give only times of day, so far apart that they may run through a night or a 12-hour clock.
pub fn may_wrap_round(entries: &[Entry]) -> bool {
    let times = times_of_day(entries);
    let span = times.first().zip(times.last()).map(|(first, last)| (last + DAY_SECONDS - first) % DAY_SECONDS);
    span.is_some_and(|span| span > DAY_SECONDS - NIGHT_GAP_SECONDS)
}

/// Empty unless every name has a time of day, and nothing before it tells the names apart.
fn times_of_day(entries: &[Entry]) -> Vec<u32> {
    let first = &entries[0].name;
    let seconds = |Entry { name, .. }: &Entry| {
        let (place, seconds) = name.time_of_day?;
        (name.moment.get(..place) == first.moment.get(..place)).then_some(seconds)
    };
    entries.iter().map(seconds).collect::<Option<_>>().unwrap_or_default()
}

/// Moves `0001` behind `2358` and `2359`, in names that are sorted and give no day.
fn cross_midnight(entries: &mut [Entry]) {
    let times = times_of_day(entries);
    if let Some(last_of_morning) = times.windows(2).position(|pair| pair[1] >= pair[0] + NIGHT_GAP_SECONDS) {
        entries.rotate_left(last_of_morning + 1);
    }
}

/// Reads `01.10.2026` as day first or month first, whichever puts the dumps closer together.
fn settle_dates(entries: &mut [Entry]) {
    let date = |name: &Name| name.unclear_date.map(|start| [0, 1, 2].map(|field| name.value_at(start + field)));
    let day_first = |[day, month, year]: [i128; 3]| [year, month, day];
    let month_first = |[month, day, year]: [i128; 3]| [year, month, day];
    let span = |read: fn([i128; 3]) -> [i128; 3]| {
        let day_number = |[year, month, day]: [i128; 3]| (month <= 12).then(|| (year * 12 + month) * 31 + day);
        let days = entries.iter().filter_map(|entry| date(&entry.name)).map(read).map(day_number);
        days.collect::<Option<Vec<_>>>().map_or(i128::MAX, |days| spread(&days))
    };
    let read = if span(day_first) <= span(month_first) { day_first } else { month_first };
    for name in entries.iter_mut().map(|entry| &mut entry.name) {
        if let Some((fields, start)) = date(name).zip(name.unclear_date.take()) {
            name.moment[start..].iter_mut().zip(read(fields)).for_each(|(field, value)| field.value = value);
        }
    }
}
