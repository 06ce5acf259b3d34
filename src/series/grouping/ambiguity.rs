//! Notices when the dumps of a run may as well be of several processes, or in another order.

use foldhash::{HashMap, HashSet};

use super::continuity::{Continuity, have_returned, newest_id};
use super::entry::{COMPARED, Entry, are_one_run};
use super::name_order::{are_shuffled, may_wrap_round};
use super::options::Options;
use super::order::runs_backwards;
use crate::model::{Extent, Form, SERIES, Snapshot, label_set};
use crate::series::counts::Counts;
use crate::series::run::{Ambiguity, Order};
use crate::words::Vocabulary;

/// Profiler labels that a program sets to say which instance it is.
static INSTANCE_LABELS: Vocabulary = Vocabulary::new("pod pod_name hostname instance instance_id replica pid");
/// This many goroutines of one kind are more than the requests that happen to be in flight.
const CROWD: u64 = 50;
/// A crowd has vanished when no more than one in this many is left.
const LEFT_ONE_IN: u64 = 5;
/// This many kinds of goroutine do not end and start again together by chance.
const SEVERAL_KINDS: usize = 3;
/// The kinds that vanish and return must also be at least one in this many of the program's kinds.
const KINDS_ONE_IN: usize = 4;
/// Goroutines must vanish and return in at least one dump of this many, since one process also has a lull at times.
const TURNS_ONE_IN: usize = 5;
/// A count must fall by this much to suggest a leak read backwards, since a fall of one is chance.
const DRAINED: u64 = 2;
/// Most files do run forwards, so it takes a larger fall to doubt one.
const DRAINED_IN_FILE: u64 = 4;
/// If all the numbers in the names are multiples of this, they are seconds or minutes, and not replicas.
const ROUND_STEP: u32 = 5;

/// `entries` are one run, in order. Nothing that `--group` or `--order` has settled is doubted.
pub fn find(entries: &[Entry], order: Order, options: &Options) -> Option<Ambiguity> {
    if entries.len() < 2 {
        return None;
    }
    let dumps: Vec<&Snapshot> = entries.iter().map(|entry| &entry.snapshot).collect();
    if options.group.is_none()
        && let Some(ambiguity) = of_grouping(entries, &dumps)
    {
        return Some(ambiguity);
    }
    if options.order.is_none() { of_order(entries, &dumps, order) } else { None }
}

fn of_grouping(entries: &[Entry], dumps: &[&Snapshot]) -> Option<Ambiguity> {
    if names_may_number_replicas(entries) && !are_one_run(entries) {
        Some(Ambiguity::NumberedNames)
    } else if labels_differ(dumps) {
        Some(Ambiguity::Labels)
    } else {
        take_turns(dumps).then_some(Ambiguity::Alternation)
    }
}

fn of_order(entries: &[Entry], dumps: &[&Snapshot], order: Order) -> Option<Ambiguity> {
    let have_ids = dumps.iter().all(|dump| dump.form == Form::Traceback);
    if have_ids && order != Order::Time && Snapshot::are_identical(dumps.iter().copied()) {
        return Some(Ambiguity::Identical);
    }
    let agrees = |pair: &[&Snapshot]| {
        newest_id(pair[0]) <= newest_id(pair[1]) || Continuity::between(pair[0], pair[1]).order_by_ages().is_lt()
    };
    let ambiguity = match order {
        Order::Listed => Ambiguity::UnknownOrder,
        Order::Name if may_wrap_round(entries) && some_stack_may_grow(dumps) => Ambiguity::UnknownOrder,
        Order::GivenAgainstNames => Ambiguity::NewestFirst,
        Order::GivenAlone if are_shuffled(entries) && some_stack_may_grow(dumps) => Ambiguity::Shuffled,
        Order::GivenAlone if some_stack_drains(dumps, DRAINED) => Ambiguity::NewestFirst,
        Order::Given if may_be_export(entries) && some_stack_drains(dumps, DRAINED_IN_FILE) => Ambiguity::NewestFirst,
        Order::Given if may_end_in_copy(entries) => Ambiguity::Repeated,
        _ => return None,
    };
    let is_borne_out = have_ids && dumps.windows(2).all(agrees);
    (!is_borne_out).then_some(ambiguity)
}

/// Whether one file has fewer goroutines in each dump, and no times to show that it runs forwards.
fn may_be_export(entries: &[Entry]) -> bool {
    let shrinks =
        |pair: &[Entry]| pair[0].is_in_file_of(&pair[1]) && pair[0].snapshot.total() > pair[1].snapshot.total();
    entries.windows(2).all(shrinks) && runs_backwards(entries).is_none()
}

/// Whether a file ends with a dump that it has shown before, and would show a leak without its repeats. Scrollback
/// does, after a second `cat`.
fn may_end_in_copy(entries: &[Entry]) -> bool {
    let is_copy_of =
        |one: &Entry, other: &Entry| one.is_in_file_of(other) && one.snapshot.shows_the_same(&other.snapshot);
    let is_repeat = |&index: &usize| entries[..index].iter().take(COMPARED).any(|it| is_copy_of(it, &entries[index]));
    let repeats = (0..entries.len()).rev().take(COMPARED).take_while(is_repeat).count();
    let originals: Vec<&Snapshot> = entries[..entries.len() - repeats].iter().map(|entry| &entry.snapshot).collect();
    let rises = |counts: Counts| counts.iter().is_sorted_by(|before, after| before < after);
    let has_gone_back = || !is_copy_of(&entries[originals.len() - 1], &entries[entries.len() - 1]);
    originals.len() >= SERIES && has_gone_back() && counts_by_stack(&originals).any(rises)
}

/// Whether some stack has its most goroutines in the first dump and `by` fewer in the last, as a leak read backwards
/// has.
fn some_stack_drains(dumps: &[&Snapshot], by: u64) -> bool {
    counts_by_stack(dumps).any(|counts| {
        counts.first() == counts.peak() && counts.last() == counts.least() && counts.first() >= counts.last() + by
    })
}

/// Whether another order of the dumps could show a leak that this one does not.
fn some_stack_may_grow(dumps: &[&Snapshot]) -> bool {
    let widest_range = |is_rising: bool| {
        let rises = |counts: &Counts| counts.first() == counts.least() && counts.last() == counts.peak();
        let counts = counts_by_stack(dumps).filter(|counts| rises(counts) == is_rising);
        counts.map(|counts| counts.peak() - counts.least()).max().unwrap_or(0)
    };
    widest_range(false) >= widest_range(true).max(DRAINED)
}

fn counts_by_stack(dumps: &[&Snapshot]) -> impl Iterator<Item = Counts> {
    let mut counts = HashMap::<u64, Counts>::default();
    for (index, dump) in dumps.iter().enumerate() {
        for group in &dump.groups {
            let stack = counts.entry(group.stack.inner_signature());
            stack.or_insert_with(|| Counts::new(dumps.len())).add(index, group.count);
        }
    }
    counts.into_values()
}

/// `etcd-0` beside `etcd-1`, whether the number was read as a moment or is followed by one.
fn names_may_number_replicas(entries: &[Entry]) -> bool {
    let numbered: HashSet<(&str, u32)> =
        entries.iter().filter_map(|Entry { name, .. }| Some((name.stem.as_str(), name.replica_number?))).collect();
    let programs: HashSet<&str> = numbered.iter().map(|&(stem, _)| stem).collect();
    let are_elapsed_times = numbered.iter().all(|(_, number)| number % ROUND_STEP == 0);
    let stems: HashSet<&str> = entries.iter().map(|entry| entry.name.stem.as_str()).collect();
    let words: HashSet<String> = stems.iter().map(|stem| stem.replace(|c: char| c.is_ascii_digit(), "")).collect();
    (programs.len() < numbered.len() && !are_elapsed_times) || words.len() < stems.len()
}

/// Whether two dumps have labels that name an instance, and none of them in common.
fn labels_differ(dumps: &[&Snapshot]) -> bool {
    let labelled: Vec<_> = dumps.iter().map(|dump| instance_labels(dump)).filter(|labels| !labels.is_empty()).collect();
    labelled.windows(2).any(|pair| pair[0].is_disjoint(&pair[1]))
}

fn instance_labels(dump: &Snapshot) -> HashSet<(String, String)> {
    let sets = dump.groups.iter().flat_map(|group| group.labels.sets());
    sets.flat_map(|(set, _)| label_set::pairs(set)).filter(|(key, _)| INSTANCE_LABELS.contains(key)).collect()
}

/// Whether some dump lacks what the dumps on both sides of it have.
fn take_turns(dumps: &[&Snapshot]) -> bool {
    let whole: Vec<&Snapshot> = dumps.iter().copied().filter(|dump| dump.extent == Extent::Whole).collect();
    if whole.iter().all(|dump| dump.form == Form::Traceback) {
        return whole.windows(3).any(|three| have_returned(three[0], three[1], three[2]));
    }
    let kinds: Vec<Kinds> = whole.into_iter().map(kinds).collect();
    let turns = kinds.windows(3).filter(|three| kinds_return(&three[0], &three[1], &three[2])).count();
    turns > 0 && turns * TURNS_ONE_IN >= kinds.len() - 2
}

/// How many goroutines started in each function of the program's own. That does not change as they work.
type Kinds = HashMap<u64, u64>;

fn kinds(dump: &Snapshot) -> Kinds {
    let mut kinds = Kinds::default();
    for group in &dump.groups {
        if let Some(outermost) = group.stack.frames.last().filter(|frame| !frame.is_standard) {
            *kinds.entry(outermost.function_key).or_default() += group.count;
        }
    }
    kinds
}

fn kinds_return(first: &Kinds, middle: &Kinds, last: &Kinds) -> bool {
    let count = |kinds: &Kinds, kind| kinds.get(kind).copied().unwrap_or(0);
    let counts = || first.iter().map(|(kind, &before)| (before, count(middle, kind), count(last, kind)));
    let crowd_returns = counts()
        .any(|(before, between, after)| before.min(after) >= CROWD && between * LEFT_ONE_IN <= before.min(after));
    let returned = counts().filter(|&(before, between, after)| between == 0 && before == after).count();
    crowd_returns || (returned >= SEVERAL_KINDS && returned * KINDS_ONE_IN >= first.len())
}
