//! What goroutine ids say about two tracebacks: whether one process printed both, and which first.

use std::cmp::Ordering;

use foldhash::HashMap;

use crate::model::{Extent, Snapshot};

/// Each P takes 16 ids at a time, so on a large machine ids this close prove nothing about order.
pub const PROVING_GAP: u64 = 2048;
/// Ids this far apart are still better evidence than the alphabet.
pub const HINTING_GAP: u64 = 48;
/// This many goroutines say as much as a million would.
const SAMPLE: usize = 1000;
/// With fewer goroutines in common, shares of them mean little.
const ENOUGH: usize = 8;
/// One or two goroutines can be replaced or woken by chance.
const SEVERAL: usize = 3;
/// A program restarts a few of its loops; a new run renumbers at least one in this many.
const RENUMBERED_ONE_IN: usize = 4;
/// Even after stacks have moved, one goroutine in this many keeps its arguments.
const SAME_ARGUMENTS_ONE_IN: usize = 8;
/// Ages show a direction when this many go one way for each that goes the other.
const MAJORITY: usize = 4;

/// Known only for a whole traceback.
pub fn newest_id(snapshot: &Snapshot) -> Option<u64> {
    snapshot.by_id.last().filter(|_| snapshot.extent == Extent::Whole).map(|newest| newest.id)
}

/// Whether goroutines that `middle` lacks are in the dumps on both sides of it, which no process can do.
pub fn have_returned(first: &Snapshot, middle: &Snapshot, last: &Snapshot) -> bool {
    let by_id = last.matched_in(first).zip(last.matched_in(middle));
    by_id.filter(|((_, in_first), (_, in_middle))| in_first.is_some() && in_middle.is_none()).count() >= SEVERAL
}

#[derive(Default)]
pub struct Continuity {
    /// One id was started by different code in the two dumps, which no process can do.
    is_contradicted: bool,
    /// Goroutines with the same id and stack in both.
    unmoved: usize,
    same_arguments: usize,
    /// Stacks that have one goroutine in each dump.
    singles: usize,
    /// Of those, the ones whose goroutine is an old one in both dumps, yet not the same.
    renumbered: usize,
    older: usize,
    younger: usize,
    /// The longest wait among the unmoved, in each dump.
    longest_waits: (u32, u32),
    newest_ids: (u64, u64),
}

impl Continuity {
    pub fn between(earlier: &Snapshot, later: &Snapshot) -> Continuity {
        let newest = |snapshot| newest_id(snapshot).unwrap_or(0);
        let mut found = Continuity { newest_ids: (newest(earlier), newest(later)), ..Continuity::default() };
        found.count_singles(earlier, later);
        let prints_alike = earlier.prints_like(later);
        // The oldest goroutines and a spread of the others say as much as all of them would.
        let stride = later.by_id.len() / SAMPLE + 1;
        let is_sampled = |index: usize| index < SAMPLE || index.is_multiple_of(stride);
        for (index, (reference, before)) in later.matched_in(earlier).enumerate() {
            let Some(before) = before.filter(|_| is_sampled(index)) else { continue };
            let ((old_group, old), (group, new)) = (earlier.at(earlier.by_id[before]), later.at(reference));
            if let (Some(old_creator), Some(creator)) = (&old_group.stack.creator, &group.stack.creator) {
                found.is_contradicted |= old_creator.function_key != creator.function_key || old.parent != new.parent;
            }
            if old_group.stack.signature == group.stack.signature {
                found.unmoved += 1;
                found.same_arguments += usize::from(old.arguments == new.arguments || !prints_alike);
                found.older += usize::from(new.minutes > old.minutes);
                found.younger += usize::from(new.minutes < old.minutes);
                found.longest_waits = (found.longest_waits.0.max(old.minutes), found.longest_waits.1.max(new.minutes));
            }
        }
        found
    }

    /// A goroutine that replaced another in one process would have one of the newest ids.
    fn count_singles(&mut self, earlier: &Snapshot, later: &Snapshot) {
        let singles = |snapshot: &Snapshot| {
            let mut ids = HashMap::<u64, Option<u64>>::default();
            for group in snapshot.groups.iter().filter(|group| !group.wait.ends_by_itself()).take(SAMPLE) {
                let only = group.goroutines.first().filter(|_| group.count == 1).map(|goroutine| goroutine.id);
                ids.entry(group.stack.signature).and_modify(|id| *id = None).or_insert(only);
            }
            ids
        };
        let (before, newest) = (singles(earlier), self.newest_ids.0.min(self.newest_ids.1));
        for (old, new) in singles(later).into_iter().filter_map(|(stack, id)| before.get(&stack).copied()?.zip(id)) {
            self.singles += 1;
            if old.max(new) < newest && later.find(old).is_none() && earlier.find(new).is_none() {
                self.renumbered += 1;
            }
        }
    }

    /// Another run of a program may hand out the same ids, but puts its objects at other addresses.
    pub fn is_another_run(&self) -> bool {
        self.is_contradicted
            || (self.renumbered >= SEVERAL && self.renumbered * RENUMBERED_ONE_IN >= self.singles)
            || (self.unmoved >= ENOUGH && self.same_arguments * SAME_ARGUMENTS_ONE_IN < self.unmoved)
    }

    /// Whether the two have so much in common that only one process can have printed both.
    pub fn is_same_run(&self) -> bool {
        let most_keep_arguments = self.unmoved > 0 && self.same_arguments * 3 >= self.unmoved * 2;
        !self.is_another_run() && self.renumbered <= 1 && most_keep_arguments
    }

    /// `Less` when the dump given as earlier clearly is, `Equal` when nothing proves an order.
    pub fn order(&self, id_gap: u64) -> Ordering {
        let most = |count: usize, against: usize| count >= SEVERAL && count > MAJORITY * against;
        let (earlier, later) = self.newest_ids;
        // Workers that wake get younger all the time, but in one process the longest wait does not.
        let (waited_before, waited) = self.longest_waits;
        if most(self.older, self.younger) && waited > waited_before {
            Ordering::Less
        } else if most(self.younger, self.older) && waited < waited_before {
            Ordering::Greater
        } else if earlier.min(later) > 0 && earlier.abs_diff(later) > id_gap {
            earlier.cmp(&later)
        } else {
            Ordering::Equal
        }
    }
}
