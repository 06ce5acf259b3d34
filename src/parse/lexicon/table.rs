//! Gives each distinct key a number, and keeps a value for it.

use std::hash::{BuildHasher, Hash};
use std::ops::{Index, IndexMut, Range};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Keys are slices of `K`. They lie end to end, so that their memory is given back whole when the reading is done.
/// A map that owns each key leaves as many holes in the heap as there were keys.
pub struct Table<K, V> {
    keys: Vec<K>,
    entries: Vec<(Range<u32>, V)>,
    indexes: HashTable<u32>,
    hasher: RandomState,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Table { keys: Vec::new(), entries: Vec::new(), indexes: HashTable::new(), hasher: RandomState::default() }
    }
}

impl<K: Copy + Eq + Hash, V> Table<K, V> {
    pub fn find(&self, key: &[K]) -> Option<u32> {
        self.indexes.find(self.hasher.hash_one(key), |&index| self.key(index) == key).copied()
    }

    pub fn find_or_add(&mut self, key: &[K], value: impl FnOnce() -> V) -> u32 {
        self.find(key).unwrap_or_else(|| self.add(key, value()))
    }

    fn add(&mut self, key: &[K], value: V) -> u32 {
        let Table { keys, entries, indexes, hasher } = self;
        let (index, start) = (entries.len() as u32, keys.len() as u32);
        keys.extend_from_slice(key);
        entries.push((start..keys.len() as u32, value));
        let hash = |&index: &u32| hasher.hash_one(part(keys, &entries[index as usize].0));
        indexes.insert_unique(hash(&index), index, hash);
        index
    }

    pub fn key(&self, index: u32) -> &[K] {
        part(&self.keys, &self.entries[index as usize].0)
    }

    /// Roughly the memory that the entries cost, here and in the frames and stacks made from them.
    pub fn bytes(&self) -> usize {
        ENTRY_BYTES * self.entries.len() + 2 * size_of_val(self.keys.as_slice())
    }
}

/// Roughly what an entry costs apart from its key.
const ENTRY_BYTES: usize = 300;

fn part<'a, K>(keys: &'a [K], span: &Range<u32>) -> &'a [K] {
    &keys[span.start as usize..span.end as usize]
}

impl<K, V> Index<u32> for Table<K, V> {
    type Output = V;

    fn index(&self, index: u32) -> &V {
        &self.entries[index as usize].1
    }
}

impl<K, V> IndexMut<u32> for Table<K, V> {
    fn index_mut(&mut self, index: u32) -> &mut V {
        &mut self.entries[index as usize].1
    }
}
