//! Holds one copy of each name, frame and stack for all the threads that read, since dumps mostly repeat each other.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashSet;

use crate::model::{Frame, Stack};

/// A thread asks only about what is new to its own lexicon, so the locks are off the hot path.
#[derive(Default)]
pub struct Pool {
    pub(super) names: Copies<str>,
    pub(super) frames: Copies<Frame>,
    pub(super) stacks: Copies<Stack>,
}

pub(super) struct Copies<T: ?Sized>(Mutex<HashSet<Arc<T>>>);

impl<T: ?Sized> Default for Copies<T> {
    fn default() -> Self {
        Copies(Mutex::default())
    }
}

impl<T: ?Sized + Eq + Hash> Copies<T> {
    pub fn share(&self, value: impl Borrow<T> + Into<Arc<T>>) -> Arc<T> {
        let mut copies = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = copies.get(value.borrow()) {
            return known.clone();
        }
        let new = value.into();
        copies.insert(new.clone());
        new
    }
}
