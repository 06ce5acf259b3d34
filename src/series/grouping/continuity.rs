//! What goroutine ids say about two tracebacks: whether one process printed both, and which first.

use std::cmp::Ordering;

use foldhash::HashMap;

use crate::model::live::activity::Identity;
use crate::model::{Extent, Snapshot};

/// Each of the scheduler's processors (Ps) reserves 16 ids at a time, so ids this close prove nothing about order.
const PROVING_GAP: u64 = 2048;
/// How many goroutines are compared, which keeps the work small for a dump of any size.
const SAMPLE: usize = 1000;
/// With fewer stacks in common, the share that keeps its arguments is too noisy to use.
const ENOUGH: usize = 8;
/// One or two goroutines can be replaced or woken by chance.
const SEVERAL: usize = 3;
/// After a restart, at least one long-lived goroutine in this many has another id. One run replaces fewer.
const RENUMBERED_ONE_IN: usize = 4;
/// Within one run, at least one stack in this many keeps its arguments, even though Go moves stacks in memory.
const SAME_ARGUMENTS_ONE_IN: usize = 8;
/// The share of unmoved goroutines that must keep their arguments to prove one run, as a fraction.
const SAME_RUN_ARGUMENTS: (usize, usize) = (2, 3);
/// Evidence counts only if it outnumbers the evidence against it by this factor.
const MAJORITY: usize = 4;
/// Lower addresses belong to global variables, which are the same in every run of most binaries.
const HEAP_START: u64 = 1 << 32;
/// No heap is this wide. Since Go 1.26 each run puts its heap at a random place, nearly always further off.
const HEAP_WIDTH: u64 = 256 << 30;
const ACCEPT: &str = "internal/poll.(*FD).Accept";

/// Known only for a whole traceback.
pub fn newest_id(snapshot: &Snapshot) -> Option<u64> {
    snapshot.by_id.last().filter(|_| snapshot.extent == Extent::Whole).map(|newest| newest.id)
}

/// Whether goroutines that `middle` lacks are in the dumps on both sides of it, which no process can do.
pub fn have_returned(first: &Snapshot, middle: &Snapshot, last: &Snapshot) -> bool {
    let by_id = last.matched_in(first).zip(last.matched_in(middle));
    by_id.filter(|((_, in_first), (_, in_middle))| in_first.is_some() && in_middle.is_none()).count() >= SEVERAL
}

fn identity(snapshot: &Snapshot) -> Option<&Identity> {
    snapshot.live.as_ref()?.activity.identity.as_ref()
}

#[derive(Default)]
pub struct Continuity {
    /// Known when both dumps were read from the running process, and then the only evidence that counts.
    has_same_identity: Option<bool>,
    /// One id was started by different code in the two dumps, which no process can do.
    is_contradicted: bool,
    /// Goroutines with the same id and stack in both.
    unmoved: usize,
    same_arguments: usize,
    /// For each stack of the unmoved goroutines, whether any of them keeps its arguments.
    stacks_keep_arguments: HashMap<u64, bool>,
    /// The method receivers of the unmoved goroutines that are within one heap's width of where they were.
    near_objects: usize,
    far_objects: usize,
    /// An unmoved goroutine accepts connections on another listener.
    has_other_listener: bool,
    /// Stacks that have one goroutine in each dump.
    singles: usize,
    /// The singles whose goroutine has another id in each dump, though neither id was handed out between the dumps.
    renumbered: usize,
    /// The renumbered singles whose ids are too far below the newest to come from a batch that a P had reserved.
    long_renumbered: usize,
    /// How many unmoved goroutines show a longer wait in the later dump, and how many a shorter one.
    older: usize,
    younger: usize,
    /// The longest wait among the unmoved, in each dump.
    longest_waits: (u32, u32),
    newest_ids: (u64, u64),
    /// The later dump's newest goroutine is not in the earlier dump.
    is_newest_new: bool,
}

impl Continuity {
    pub fn between(earlier: &Snapshot, later: &Snapshot) -> Continuity {
        let newest = |snapshot| newest_id(snapshot).unwrap_or(0);
        let mut found = Continuity { newest_ids: (newest(earlier), newest(later)), ..Continuity::default() };
        found.has_same_identity = identity(earlier).zip(identity(later)).map(|(one, other)| one == other);
        found.is_newest_new = newest_id(later).is_some_and(|id| earlier.find(id).is_none());
        found.count_singles(earlier, later);
        let prints_alike = earlier.prints_like(later);
        // The oldest goroutines and a spread of the others say as much as all of them would.
        let stride = later.by_id.len() / SAMPLE + 1;
        let (oldest, others) = later.by_id.split_at(later.by_id.len().min(SAMPLE));
        for &reference in oldest.iter().chain(others.iter().step_by(stride)) {
            let Some(before) = earlier.find(reference.id) else { continue };
            let ((old_group, old), (group, new)) = (earlier.at(before), later.at(reference));
            if let (Some(old_creator), Some(creator)) = (&old_group.stack.creator, &group.stack.creator) {
                found.is_contradicted |= differs(&old_creator.function, &creator.function)
                    || (old.parent != new.parent && differs_in_digits(old.parent, new.parent));
            }
            if old_group.stack.signature == group.stack.signature {
                found.unmoved += 1;
                let keeps_arguments = old.arguments == new.arguments || !prints_alike;
                found.same_arguments += usize::from(keeps_arguments);
                *found.stacks_keep_arguments.entry(group.stack.signature).or_default() |= keeps_arguments;
                let objects = (old_group.receivers(old), group.receivers(new));
                found.count_objects(objects.0, objects.1);
                let are_others = objects.0.first().zip(objects.1.first()).is_some_and(|(old, new)| old != new);
                found.has_other_listener |= are_others && group.stack.find(ACCEPT).is_some();
                found.older += usize::from(new.minutes > old.minutes);
                found.younger += usize::from(new.minutes < old.minutes);
                found.longest_waits = (found.longest_waits.0.max(old.minutes), found.longest_waits.1.max(new.minutes));
            }
        }
        found
    }

    fn count_objects(&mut self, before: &[u64], after: &[u64]) {
        for (old, new) in before.iter().zip(after).filter(|(old, new)| **old.min(new) >= HEAP_START) {
            if old.abs_diff(*new) > HEAP_WIDTH {
                self.far_objects += 1;
            } else {
                self.near_objects += 1;
            }
        }
    }

    /// A goroutine that replaced another in one process would have one of the newest ids.
    fn count_singles(&mut self, earlier: &Snapshot, later: &Snapshot) {
        let singles = |snapshot: &Snapshot| {
            let mut ids = HashMap::<u64, Option<u64>>::default();
            for group in snapshot.groups.iter().filter(|group| !group.wait.ends_by_itself()).take(SAMPLE) {
                let only = group.goroutines.iter().next().filter(|_| group.count == 1).map(|goroutine| goroutine.id);
                ids.entry(group.stack.signature).and_modify(|id| *id = None).or_insert(only);
            }
            ids
        };
        let (before, newest) = (singles(earlier), self.newest_ids.0.min(self.newest_ids.1));
        for (old, new) in singles(later).into_iter().filter_map(|(stack, id)| before.get(&stack).copied()?.zip(id)) {
            self.singles += 1;
            if old.max(new) < newest && later.find(old).is_none() && earlier.find(new).is_none() {
                self.renumbered += 1;
                self.long_renumbered += usize::from(newest - old.max(new) > PROVING_GAP);
            }
        }
    }

    /// Whether firm evidence shows two runs of a program. `is_in_order` says that `later` is known to be later.
    ///
    /// One healthy process can show any one of the hints: a burst of workers ends, an idle pool wakes, a
    /// collection shrinks stacks, or a P hands out ids that it took long ago. So it takes two hints, or a proof.
    pub fn is_another_run(&self, is_in_order: bool) -> bool {
        if let Some(is_same) = self.has_same_identity {
            return !is_same;
        }
        let are_many = |renumbered: usize| renumbered >= SEVERAL && renumbered * RENUMBERED_ONE_IN >= self.singles;
        let stacks = self.stacks_keep_arguments.len();
        let keeping = self.stacks_keep_arguments.values().filter(|keeps| **keeps).count();
        let hints = [
            are_many(self.renumbered),
            self.has_other_listener,
            stacks >= ENOUGH && keeping * SAME_ARGUMENTS_ONE_IN < stacks,
            is_in_order && self.order_by_ages().is_gt(),
            is_in_order && self.is_newest_new && self.newest_ids.0.saturating_sub(self.newest_ids.1) > PROVING_GAP,
        ];
        self.is_contradicted
            || self.far_objects > MAJORITY * self.near_objects
            || are_many(self.long_renumbered)
            || hints.into_iter().filter(|hint| *hint).count() > 1
    }

    /// Whether the two have so much in common that only one process can have printed both.
    pub fn is_same_run(&self) -> bool {
        let (least, of_every) = SAME_RUN_ARGUMENTS;
        let most_keep_arguments = self.unmoved > 0 && self.same_arguments * of_every >= self.unmoved * least;
        self.has_same_identity.unwrap_or(!self.is_another_run(false) && self.renumbered <= 1 && most_keep_arguments)
    }

    /// `Less` when the ages of the waits show that `earlier` was taken first, and `Equal` when they show no order.
    pub fn order_by_ages(&self) -> Ordering {
        // Workers that wake get younger all the time, but in one process the longest wait seldom does.
        let (waited_before, waited) = self.longest_waits;
        if is_majority(self.older, self.younger) && waited > waited_before {
            Ordering::Less
        } else if is_majority(self.younger, self.older) && waited < waited_before {
            Ordering::Greater
        } else {
            Ordering::Equal
        }
    }

    /// Whether the ages, or else the newest ids, prove that `later` was taken first.
    pub fn is_backwards(&self) -> bool {
        let (earlier, later) = self.newest_ids;
        let are_far_apart = earlier.min(later) > 0 && earlier.abs_diff(later) > PROVING_GAP;
        let by_ids = if are_far_apart { earlier.cmp(&later) } else { Ordering::Equal };
        self.order_by_ages().then(by_ids).is_gt()
    }
}

/// Other output can break a line anywhere, so a text does not differ from one that only goes on further.
fn differs(one: &str, other: &str) -> bool {
    !one.starts_with(other) && !other.starts_with(one)
}

/// Zero stands for an id that was lost altogether.
fn differs_in_digits(one: u64, other: u64) -> bool {
    one.min(other) > 0 && differs(&one.to_string(), &other.to_string())
}

fn is_majority(count: usize, against: usize) -> bool {
    count >= SEVERAL && count > MAJORITY * against
}
