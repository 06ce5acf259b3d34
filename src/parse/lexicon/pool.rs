//! Holds one copy of each name, frame and stack for all the threads that read, since dumps mostly repeat each other.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::model::{Frame, FunctionName, Stack, shared};

/// A thread asks only about what is new to its own lexicon, so the lock on the pool is off the hot path.
#[derive(Default)]
pub struct Pool {
    functions: HashSet<FunctionName>,
    files: HashSet<Arc<str>>,
    frames: HashTable<Arc<Frame>>,
    hasher: RandomState,
    stacks: HashSet<Arc<Stack>>,
}

impl Pool {
    pub(super) fn function(&mut self, name: FunctionName) -> FunctionName {
        shared(&mut self.functions, name)
    }

    pub(super) fn file(&mut self, name: &str) -> Arc<str> {
        shared::<str, _>(&mut self.files, name)
    }

    pub(super) fn stack(&mut self, stack: Stack) -> Arc<Stack> {
        shared::<Stack, _>(&mut self.stacks, stack)
    }

    /// `function` and `file` are the pool's own names, so their addresses stand for their texts.
    pub(super) fn frame(&mut self, function: &FunctionName, file: &Arc<str>, line: u32) -> Arc<Frame> {
        let key = (function.as_ptr(), file.as_ptr(), line);
        let key_of = |frame: &Frame| (frame.function.as_ptr(), frame.file.as_ptr(), frame.line);
        let hash_of = |frame: &Arc<Frame>| self.hasher.hash_one(key_of(frame));
        let entry = self.frames.entry(self.hasher.hash_one(key), |frame| key_of(frame) == key, hash_of);
        entry.or_insert_with(|| Arc::new(Frame::new(function.clone(), file.clone(), line))).get().clone()
    }

    pub(super) fn frame_count(&self) -> usize {
        self.frames.len()
    }
}
