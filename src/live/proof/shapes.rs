//! The layouts of the stacks that dumps have seen. A goroutine that runs mostly comes to rest in one of them, and a
//! scan can then tell its live words from those left by earlier calls, without unwinding.

use foldhash::HashMap;

use crate::live::layout::Stop;
use crate::live::memory::word;
use crate::live::types::Field;

/// Bounds on the shapes kept for one pc and depth, and on their total size. In a stack of unknown shape, every word
/// counts as live.
const MAX_ALIKE: usize = 32;
const MAX_WORDS: usize = 1 << 20;

/// All offsets are from the stack pointer.
#[derive(Clone)]
pub struct Shape {
    /// Each return address with its offset. They fix every frame's place and function.
    pub returns: Vec<(usize, u64)>,
    /// Live pointers, and all words of variables whose address is taken.
    pub slots: Vec<usize>,
}

#[derive(Clone)]
pub struct Shapes {
    /// In a goroutine's record: its list of deferred calls, which no table covers.
    first_defer: Field,
    /// By pc and depth.
    known: HashMap<(u64, u64), Vec<Shape>>,
    words: usize,
}

impl Shapes {
    pub fn new(first_defer: Field) -> Self {
        Self { first_defer, known: HashMap::default(), words: 0 }
    }

    pub fn learn(&mut self, stop: Stop, stack: &[u8], read: impl FnOnce() -> Option<Shape>) {
        if self.words >= MAX_WORDS {
            return;
        }
        let alike = self.known.entry((stop.pc, stop.depth)).or_default();
        if alike.len() < MAX_ALIKE
            && !alike.iter().any(|shape| shape.fits(stack))
            && let Some(shape) = read().filter(|shape| shape.fits(stack))
        {
            self.words += shape.returns.len() + shape.slots.len();
            alike.push(shape);
        }
    }

    /// The offsets of the words of `stack` that may be live, if its shape is known.
    pub fn live_slots(&self, record: &[u8], stop: Stop, stack: &[u8]) -> Option<&[usize]> {
        let alike = self.known.get(&(stop.pc, stop.depth))?;
        let shape = alike.iter().find(|shape| shape.fits(stack))?;
        (self.first_defer.of(record) == 0 && !stop.is_syscall).then_some(&shape.slots)
    }
}

impl Shape {
    fn fits(&self, stack: &[u8]) -> bool {
        self.returns.iter().all(|&(offset, pc)| word(stack, offset) == pc)
    }
}
