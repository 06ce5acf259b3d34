//! Shares one large text between two threads.
//!
//! Which dump a goroutine belongs to depends on all that came before it, but its lines read the same anywhere. So
//! one thread fetches each block and reads the whole stacks in it, and the other reads the rest in order.
//! When the second thread runs short of work, the first passes blocks on without reading their stacks.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use memchr::memchr;
use memchr::memmem::Finder;

use super::TextReader;
use super::whole_stack::WholeStacks;
use crate::input::TextBlocks;
use crate::limits::Limit;
use crate::parse::assemble::traceback::record::WholeStack;
use crate::parse::grammar::HEADER;
use crate::parse::lexicon::Lexicon;

/// Large enough that waking the other thread costs little, and small enough to stay in the cache.
pub const BLOCK_BYTES: usize = 512 << 10;
/// One for each thread, and two to even out their pace.
const BLOCKS: usize = 4;
/// With fewer blocks than this to read, the thread behind would be done before the next block's stacks are.
const ENOUGH_WORK: usize = 2;

#[derive(Default)]
struct FilledBlock {
    buffer: Vec<u8>,
    length: usize,
    /// Each stack with its offset in the block. The stacks are numbered by the lexicon of the thread in front.
    stacks: Vec<(usize, WholeStack)>,
}

/// Reads the rest of `lines`. `lexicon` is for the thread in front, which is the calling one.
pub fn read(lines: &mut TextBlocks, reader: &mut TextReader, mut lexicon: Lexicon) -> Result<(), Limit> {
    let (fill, filled) = mpsc::channel::<FilledBlock>();
    let (empty, emptied) = mpsc::channel();
    let mut whole_stacks = WholeStacks::default();
    let unread = &AtomicUsize::new(0);
    std::thread::scope(|scope| {
        let behind = scope.spawn(move || {
            filled.into_iter().try_for_each(|block| {
                reader.block(&block.buffer[..block.length], &block.stacks)?;
                unread.fetch_sub(1, Ordering::Relaxed);
                _ = empty.send(block);
                Ok(())
            })
        });
        for mut block in std::iter::repeat_with(FilledBlock::default).take(BLOCKS).chain(emptied) {
            let Some(text) = lines.next_block(&mut block.buffer, BLOCK_BYTES) else { break };
            block.length = text.len();
            block.stacks.clear();
            if unread.fetch_add(1, Ordering::Relaxed) >= ENOUGH_WORK && lexicon.check_size().is_ok() {
                find_stacks(text, &mut whole_stacks, &mut lexicon, &mut block.stacks);
            }
            // The other thread stops listening only at a limit, which it returns.
            _ = fill.send(block);
        }
        drop(fill);
        behind.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn find_stacks(text: &[u8], stacks: &mut WholeStacks, lexicon: &mut Lexicon, found: &mut Vec<(usize, WholeStack)>) {
    let (blank_line, mut start) = (Finder::new("\n\n"), 0);
    loop {
        let below_header = || Some(start + memchr(b'\n', &text[start..])? + 1);
        let mut read = |start: usize| Some((start, stacks.read(&text[start..], lexicon)?));
        if text[start..].starts_with(HEADER.as_bytes())
            && let Some((offset, stack)) = read(start).or_else(|| read(below_header()?))
        {
            found.push((offset, stack));
            start = offset + stack.bytes - 1;
        }
        let Some(skipped) = blank_line.find(&text[start..]) else { return };
        start += skipped + blank_line.needle().len();
    }
}
