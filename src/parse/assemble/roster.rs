//! Sorts the goroutines of one dump into groups, for the forms that give each an id.

use foldhash::HashMap;

use crate::model::{Group, GroupsBuilder, IdSet, Wait};
use crate::parse::lexicon::Lexicon;

/// With fewer goroutines, a dump that lacks its start was chosen by hand and not cut.
pub const SMALLEST_CUT_DUMP: usize = 12;

#[derive(Default)]
pub struct Roster {
    pub builder: GroupsBuilder,
    /// How many goroutines have been enrolled.
    pub count: usize,
    ids: IdSet,
    group_indexes: HashMap<(u32, u32, bool), usize>,
}

impl Roster {
    pub fn has(&self, id: u64) -> bool {
        self.ids.contains(id)
    }

    /// Notes a new id, if the dump has a parked group for its goroutine. Returns the group's index and its wait.
    pub fn join_parked(&mut self, id: u64, key: (u32, u32, bool)) -> Option<(usize, Wait)> {
        let index = *self.group_indexes.get(&key)?;
        let wait = self.builder.groups[index].wait;
        let joins = wait != Wait::Running && self.ids.insert(id);
        self.count += usize::from(joins);
        joins.then_some((index, wait))
    }

    /// Notes the id, and returns the index of the group to which its goroutine is to be added.
    pub fn enrol(
        &mut self,
        id: u64,
        (stack, state, is_picked): (u32, u32, bool),
        wait: Wait,
        lexicon: &Lexicon,
    ) -> usize {
        let index = *self.group_indexes.entry((stack, state, is_picked)).or_insert_with(|| {
            let state = lexicon.state(state);
            let mut group = Group::new(lexicon.stack(stack).stack.clone(), wait);
            (group.state, group.leaked) = (Some(state.text.clone()), state.leaked);
            group.is_picked = is_picked;
            self.builder.add_group(group)
        });
        self.count += usize::from(self.ids.insert(id));
        index
    }
}
