//! The goroutines of one dump, in groups. All the groups of a dump share one table, since a list for each group would
//! waste room and be slow to add to.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Labels, Stack, Wait};

/// Stands for the group of a goroutine that has been removed.
const NO_GROUP: u32 = u32::MAX;
/// A table that grows by doubling leaves copies that the allocator may keep, so at this many rows it gets ample room.
const LARGE_TABLE: usize = 1 << 16;
/// This many rows take over 32 MB, so glibc maps them apart from the heap. Rows that are never written cost nothing.
const AMPLE_TABLE: usize = 1 << 20;

/// The goroutines of one dump that share a stack, a creator and a state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub stack: Arc<Stack>,
    pub wait: Wait,
    /// The state as a traceback printed it. A `String` makes the pointer one word, in each group of each dump.
    pub state: Option<Arc<String>>,
    /// The runtime proved that nothing can wake these goroutines, or goleak found that they outlived a test.
    pub leaked: bool,
    pub count: u64,
    /// Empty in the forms that have no ids.
    pub goroutines: Goroutines,
    pub labels: Labels,
    /// These goroutines have the label of `--label`, which keeps them apart from other goroutines at the same stack.
    pub is_picked: bool,
}

/// All that is kept for each goroutine of a traceback. Zero stands for "not given".
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Goroutine {
    pub id: u64,
    pub parent: u64,
    /// The address of the lock that the goroutine waits for, or the nanoseconds of its sleep.
    pub operand: u64,
    pub minutes: u32,
    /// A hash of the arguments on the stack, which change when the goroutine starts another piece of work.
    pub arguments: u32,
    pub(crate) receivers: Range<u32>,
}

/// One group's part of the table.
#[derive(Clone, Default)]
pub struct Goroutines {
    table: Option<Arc<Table>>,
    /// Where `rows_by_group` has the group's rows.
    span: Range<u32>,
}

#[derive(Default)]
struct Table {
    /// In the order of the dump. That is mostly the order of the ids, in which two dumps are compared.
    goroutines: Vec<Goroutine>,
    receivers: Vec<u64>,
    rows_by_group: Vec<u32>,
}

/// The groups of a dump that is being read. They get their goroutines from [`Self::finish`].
#[derive(Default)]
pub struct GroupsBuilder {
    pub groups: Vec<Group>,
    table: Table,
    /// The index of each goroutine's group.
    owners: Vec<u32>,
}

impl Group {
    pub fn new(stack: Arc<Stack>, wait: Wait) -> Group {
        let (goroutines, labels) = Default::default();
        Group { stack, wait, state: None, leaked: false, count: 0, goroutines, labels, is_picked: false }
    }

    /// A group of goroutines that have no ids.
    pub fn counted(stack: Arc<Stack>, wait: Wait, count: u64) -> Group {
        Group { count, ..Group::new(stack, wait) }
    }

    /// The objects whose methods the goroutine is in, innermost first, where the dump is sure of them.
    pub fn receivers(&self, goroutine: &Goroutine) -> &[u64] {
        self.goroutines.receivers(goroutine)
    }

    pub fn state(&self) -> &str {
        self.state.as_ref().map_or(self.wait.name(), |state| state)
    }
}

impl GroupsBuilder {
    /// Returns the group's index.
    pub fn add_group(&mut self, group: Group) -> usize {
        self.groups.push(group);
        self.groups.len() - 1
    }

    /// Returns the goroutine's row.
    pub fn add(&mut self, group: usize, goroutine: Goroutine, receivers: &[u64]) -> usize {
        if self.table.goroutines.len() == LARGE_TABLE {
            self.table.goroutines.reserve(AMPLE_TABLE - LARGE_TABLE);
        }
        let start = self.table.receivers.len() as u32;
        self.table.receivers.extend_from_slice(receivers);
        self.table.goroutines.push(Goroutine { receivers: start..start + receivers.len() as u32, ..goroutine });
        self.groups[group].count += 1;
        self.owners.push(group as u32);
        self.owners.len() - 1
    }

    pub fn remove(&mut self, row: usize) {
        let group = std::mem::replace(&mut self.owners[row], NO_GROUP);
        self.groups[group as usize].count -= 1;
    }

    /// The goroutine with this id. One that was removed and added again is found at its new row.
    pub fn find(&mut self, id: u64) -> Option<&mut Goroutine> {
        self.table.goroutines.iter_mut().rfind(|goroutine| goroutine.id == id)
    }

    /// Leaves out the groups that are empty.
    pub fn finish(self) -> Vec<Group> {
        let GroupsBuilder { mut groups, mut table, owners } = self;
        table.rows_by_group = rows_by_group(&mut groups, &owners);
        table.goroutines.shrink_to_fit();
        table.receivers.shrink_to_fit();
        let table = Arc::new(table);
        groups.retain(|group| group.count > 0);
        groups.iter_mut().for_each(|group| group.goroutines.table = Some(table.clone()));
        groups
    }
}

/// Lists the rows of one group after another, and tells each group where its rows are in the list.
fn rows_by_group(groups: &mut [Group], owners: &[u32]) -> Vec<u32> {
    let kept = || owners.iter().zip(0..).filter(|&(&owner, _)| owner != NO_GROUP);
    kept().for_each(|(&owner, _)| groups[owner as usize].goroutines.span.end += 1);
    let mut end = 0;
    for Goroutines { span, .. } in groups.iter_mut().map(|group| &mut group.goroutines) {
        (*span, end) = (end..end, end + span.end);
    }
    let mut rows = vec![0; end as usize];
    for (&owner, row) in kept() {
        let span = &mut groups[owner as usize].goroutines.span;
        rows[span.end as usize] = row;
        span.end += 1;
    }
    rows
}

impl Goroutines {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Goroutine> + ExactSizeIterator {
        self.rows().iter().map(|&row| self.at(row))
    }

    /// Where the goroutines are in the table that all the groups of their dump share.
    pub(super) fn rows(&self) -> &[u32] {
        self.table.as_ref().map_or(&[], |table| part(&table.rows_by_group, &self.span))
    }

    pub(super) fn at(&self, row: u32) -> &Goroutine {
        &self.table.as_ref().expect("a group with a row has a table").goroutines[row as usize]
    }

    fn receivers(&self, goroutine: &Goroutine) -> &[u64] {
        self.table.as_ref().map_or(&[], |table| part(&table.receivers, &goroutine.receivers))
    }

    /// Each goroutine with its receivers, and with no trace of where the table keeps them.
    fn contents(&self) -> impl Iterator<Item = (Goroutine, &[u64])> {
        self.iter().map(|goroutine| (Goroutine { receivers: 0..0, ..*goroutine }, self.receivers(goroutine)))
    }
}

impl PartialEq for Goroutines {
    fn eq(&self, other: &Goroutines) -> bool {
        self.contents().eq(other.contents())
    }
}

impl Eq for Goroutines {}

impl fmt::Debug for Goroutines {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(self.contents()).finish()
    }
}

fn part<'a, T>(list: &'a [T], span: &Range<u32>) -> &'a [T] {
    &list[span.start as usize..span.end as usize]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each goroutine is given by its group and its id, which is also its only receiver.
    fn builder(goroutines: &[(usize, u64)]) -> GroupsBuilder {
        let group = Group::new(Arc::new(Stack::new(Vec::new(), None)), Wait::Select);
        let mut builder = GroupsBuilder { groups: vec![group; 3], ..GroupsBuilder::default() };
        for &(group, id) in goroutines {
            builder.add(group, Goroutine { id, ..Goroutine::default() }, &[id]);
        }
        builder
    }

    #[test]
    fn groups_keep_the_order_and_receivers_of_their_goroutines() {
        let mut builder = builder(&[(2, 5), (1, 9), (0, 7), (2, 3), (0, 8), (2, 4)]);
        builder.remove(1);
        let receivers = |group: &Group| group.goroutines.iter().map(|it| group.receivers(it)[0]).collect::<Vec<_>>();
        assert_eq!(builder.finish().iter().map(receivers).collect::<Vec<_>>(), [vec![7, 8], vec![5, 3, 4]]);
    }

    #[test]
    fn groups_are_equal_however_their_goroutines_were_interleaved() {
        let groups = builder(&[(0, 1), (1, 2), (0, 3)]).finish();
        assert_eq!(groups, builder(&[(0, 1), (0, 3), (1, 2)]).finish());
        assert_ne!(groups, builder(&[(0, 1), (0, 4), (1, 2)]).finish());
    }
}
