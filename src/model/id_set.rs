//! A set of goroutine ids.

use foldhash::HashMap;

const IDS_IN_WORD: u64 = u64::BITS as u64;

/// A bit for each id. Ids come in runs, so this is far smaller and quicker than a set of numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IdSet(HashMap<u64, u64>);

impl IdSet {
    pub fn contains(&self, id: u64) -> bool {
        self.0.get(&(id / IDS_IN_WORD)).is_some_and(|bits| bits & bit_of(id) != 0)
    }

    /// Returns whether the id is new.
    pub fn insert(&mut self, id: u64) -> bool {
        let bits = self.0.entry(id / IDS_IN_WORD).or_default();
        std::mem::replace(bits, *bits | bit_of(id)) & bit_of(id) == 0
    }
}

impl Extend<u64> for IdSet {
    fn extend<T: IntoIterator<Item = u64>>(&mut self, ids: T) {
        ids.into_iter().for_each(|id| _ = self.insert(id));
    }
}

fn bit_of(id: u64) -> u64 {
    1 << (id % IDS_IN_WORD)
}
