//! How many goroutines one stack had in each dump.

use smallvec::SmallVec;

use crate::model::SERIES;

/// Only the dumps that have the stack take room, since a long series is full of stacks seen once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts {
    dumps: usize,
    /// Each dump that has the stack, in order. The usual series needs no allocation.
    seen: SmallVec<[Seen; SERIES]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(Rust, packed(4))]
struct Seen {
    dump: u32,
    count: u64,
}

impl Counts {
    pub fn new(dumps: usize) -> Counts {
        Counts { dumps, seen: SmallVec::new() }
    }

    /// Dumps must be added in order.
    pub fn add(&mut self, dump: usize, count: u64) {
        match self.seen.last_mut() {
            Some(last) if last.dump as usize == dump => last.count += count,
            _ => self.seen.push(Seen { dump: dump as u32, count }),
        }
    }

    pub fn dumps(&self) -> usize {
        self.dumps
    }

    pub fn at(&self, dump: usize) -> u64 {
        self.seen.binary_search_by_key(&(dump as u32), |seen| seen.dump).map_or(0, |index| self.seen[index].count)
    }

    pub fn first(&self) -> u64 {
        self.at(0)
    }

    pub fn last(&self) -> u64 {
        self.at(self.dumps - 1)
    }

    pub fn least(&self) -> u64 {
        self.seen().map(|(_, count)| count).min().filter(|_| self.seen.len() == self.dumps).unwrap_or(0)
    }

    pub fn peak(&self) -> u64 {
        self.seen().map(|(_, count)| count).max().unwrap_or(0)
    }

    /// The dumps that have the stack, with its count in each.
    pub fn seen(&self) -> impl DoubleEndedIterator<Item = (usize, u64)> + Clone + '_ {
        self.seen.iter().map(|&Seen { dump, count }| (dump as usize, count))
    }

    /// The count in every dump, zeros too.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator + Clone + '_ {
        (0..self.dumps).map(|dump| self.at(dump))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn absent_dumps_count_as_zero() {
        let mut counts = Counts::new(4);
        [(1, 2), (1, 3), (2, 4)].into_iter().for_each(|(dump, count)| counts.add(dump, count));
        assert_eq!(counts.iter().collect::<Vec<_>>(), [0, 5, 4, 0]);
        assert_eq!((counts.least(), counts.peak(), counts.seen().count()), (0, 5, 2));
    }
}
