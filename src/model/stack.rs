//! Frames and stacks, reduced to what all three forms of dump have in common.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::{FunctionName, Symbol};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: FunctionName,
    pub file: Arc<str>,
    pub line: u32,
    /// A hash of the function's name.
    pub function_key: u64,
    pub is_standard: bool,
    pub is_runtime: bool,
}

impl Frame {
    pub fn new(function: FunctionName, file: Arc<str>, line: u32) -> Frame {
        let (function_key, symbol) = (stable_hash(function.bytes()), function.symbol());
        let (is_standard, is_runtime) =
            (symbol.is_standard() || is_inlined_helper(&symbol, &file), symbol.is_runtime());
        Frame { function, file, line, function_key, is_standard, is_runtime }
    }

    /// Whether this frame is at a later line of the function that `other` is in.
    pub fn is_past(&self, other: &Frame) -> bool {
        self.function_key == other.function_key && self.line > other.line
    }

    #[inline(always)]
    pub fn symbol(&self) -> Symbol<'_> {
        self.function.symbol()
    }

    /// Without its folders, whichever system built the program.
    pub fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// A hash of function and line. The file is left out because its folder depends on the build machine.
    pub fn key(&self) -> u64 {
        self.function_key.rotate_left(17) ^ u64::from(self.line)
    }
}

impl Hash for Frame {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.key(), &self.file).hash(hasher);
    }
}

/// A closure of `sync.OnceFunc` or `slices.Values` is named for the function that it was inlined into.
fn is_inlined_helper(symbol: &Symbol, file: &str) -> bool {
    symbol.is_closure
        && ["sync/oncefunc.go", "iter/iter.go", "slices/iter.go", "maps/iter.go"]
            .iter()
            .any(|helper| file.ends_with(helper))
}

#[derive(Debug, PartialEq, Eq)]
pub struct Stack {
    /// Innermost first, without the runtime's frames unless there are no others.
    pub frames: Vec<Arc<Frame>>,
    /// The `go` statement that started the goroutine.
    pub creator: Option<Arc<Frame>>,
    /// A hash of functions and lines, the same from run to run.
    pub signature: u64,
    /// A hash of the functions alone, which survives edits that only move lines.
    pub shape: u64,
    /// The depth of the frame that is panicking, since the runtime's own frame for that is left out.
    pub panicking: Option<usize>,
    /// No part of the signature, so that recursions of different depths share a bucket.
    pub elided: Option<Elided>,
}

/// The frames that a traceback leaves out of a deep stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Elided {
    /// The index of the first frame after the gap, or the number of frames if the gap is at the outer end.
    pub depth: usize,
    /// How many frames the gap has in one of the goroutines. Null before Go 1.21.
    pub count: Option<u32>,
}

impl Hash for Stack {
    /// The signature stands for the frames. One file is enough to tell build machines apart.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.signature, self.frames.last(), &self.creator).hash(hasher);
    }
}

impl Stack {
    /// Every form keeps at least this many inner frames; they lose the outer ones at different depths.
    const SHARED_DEPTH: usize = 20;

    pub fn new(frames: Vec<Arc<Frame>>, creator: Option<Arc<Frame>>) -> Stack {
        let signature = hash_frames(&frames, Frame::key);
        let shape = hash_frames(&frames, |frame| frame.function_key);
        Stack { frames, creator, signature, shape, panicking: None, elided: None }
    }

    /// The signature by which stacks from different forms of dump can be compared.
    pub fn inner_signature(&self) -> u64 {
        self.inner_frames().map_or(self.signature, |inner| hash_frames(inner, Frame::key))
    }

    /// The shape by which stacks from different forms of dump can be compared.
    pub fn inner_shape(&self) -> u64 {
        self.inner_frames().map_or(self.shape, |inner| hash_frames(inner, |frame| frame.function_key))
    }

    pub fn find(&self, function: &str) -> Option<&Arc<Frame>> {
        self.frames.iter().find(|frame| &*frame.function == function)
    }

    /// `main.main`, if this is the main goroutine's stack.
    pub fn main_frame(&self) -> Option<&Frame> {
        self.frames.last().map(Arc::as_ref).filter(|frame| &*frame.function == "main.main")
    }

    /// The frames outside the standard library, innermost first.
    pub fn non_standard_frames(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        self.frames.iter().map(Arc::as_ref).filter(|frame| !frame.is_standard)
    }

    /// The creator, unless it is only a launcher such as errgroup's or net/http's.
    pub fn non_standard_creator(&self) -> Option<&Frame> {
        self.creator.as_deref().filter(|creator| !creator.is_standard)
    }

    /// Whether this goroutine is the one that wrote the dump.
    pub fn is_taking_dump(&self) -> bool {
        let writers = ["runtime/pprof.writeGoroutine", "runtime/pprof.writeRuntimeProfile"];
        self.frames.iter().take(4).any(|frame| writers.iter().any(|writer| frame.function.starts_with(writer)))
    }

    /// The call of a logger's `Fatal` that printed this stack on its way out.
    pub fn fatal_call(&self) -> Option<&Arc<Frame>> {
        let is_fatal = |frame: &&Arc<Frame>| {
            let symbol = frame.symbol();
            symbol.name.starts_with("Fatal") && symbol.package != "testing"
        };
        self.frames.iter().take(10).rfind(is_fatal)
    }

    /// Nothing for a stack so shallow that every form shows all of it.
    fn inner_frames(&self) -> Option<&[Arc<Frame>]> {
        self.frames.get(..Self::SHARED_DEPTH)
    }
}

/// A hash that is the same on every platform and in every run.
pub fn stable_hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    bytes.into_iter().for_each(|byte| hasher.write_u8(byte));
    hasher.finish()
}

fn hash_frames(frames: &[Arc<Frame>], key: impl Fn(&Frame) -> u64) -> u64 {
    stable_hash(frames.iter().flat_map(|frame| key(frame).to_le_bytes()))
}
