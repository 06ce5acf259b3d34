//! The dumps that a watch keeps on disk. Only files that this watch has written are ever deleted.
//!
//! Triage takes dumps to be evenly spaced: to it, a steady leak over old, sparse dumps and then recent, dense ones
//! is a rise that has levelled off. So the window has two views, each evenly spaced.

use std::path::PathBuf;

use super::folder;

/// A minute at the default interval, and enough for a trend to be fitted.
pub const RECENT: usize = 12;
/// When the spread view grows past this, every other dump is dropped from it, which leaves as many as [`RECENT`].
const MOST_SPREAD: usize = 2 * RECENT;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// The last dumps, which show a hang or a fast leak.
    Recent,
    /// Dumps from the whole series, which show a slow leak.
    Spread,
}

pub struct DumpWindow {
    /// Oldest first, each with its number in the series.
    kept: Vec<(usize, PathBuf)>,
    added: usize,
    /// The spread has one dump in this many.
    stride: usize,
}

impl Default for DumpWindow {
    fn default() -> DumpWindow {
        DumpWindow { kept: Vec::new(), added: 0, stride: 1 }
    }
}

impl DumpWindow {
    pub fn len(&self) -> usize {
        self.kept.len()
    }

    pub fn add(&mut self, path: PathBuf) {
        self.kept.push((self.added, path));
        self.added += 1;
        if self.added.div_ceil(self.stride) > MOST_SPREAD {
            self.stride *= 2;
        }
        self.keep_only(&[self.view(View::Recent), self.view(View::Spread)].concat());
    }

    /// Whether the newest dump belongs to the spread view, and that view differs from the recent one.
    pub fn has_new_spread(&self) -> bool {
        self.added > RECENT && (self.added - 1).is_multiple_of(self.stride)
    }

    pub fn view(&self, view: View) -> Vec<PathBuf> {
        let is_in_view = |number: usize| match view {
            View::Recent => number + RECENT >= self.added,
            View::Spread => number.is_multiple_of(self.stride),
        };
        self.kept.iter().filter(|(number, _)| is_in_view(*number)).map(|(_, path)| path.clone()).collect()
    }

    pub fn all(&self) -> Vec<PathBuf> {
        self.kept.iter().map(|(_, path)| path.clone()).collect()
    }

    /// Begins a new series with the last `count` dumps, and returns the series before them.
    pub fn restart(&mut self, count: usize) -> DumpWindow {
        let mut ended = std::mem::take(self);
        ended.added -= count;
        ended.kept.split_off(ended.len() - count).into_iter().for_each(|(_, path)| self.add(path));
        ended
    }

    pub fn keep_only(&mut self, wanted: &[PathBuf]) {
        self.kept.extract_if(.., |(_, path)| !wanted.contains(path)).for_each(|(_, path)| folder::remove([&path]));
    }
}
