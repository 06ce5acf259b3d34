//! Finds the runtime's variables by their contents, since a stripped binary does not name them.

use std::ops::Range;

use super::error::Mismatch;
use super::layout::GLayout;
use super::memory::{Memory, WORD, without_controls, words};

/// This many goroutines would take 40 GB in stacks alone.
const MAX_GOROUTINES: u64 = 20_000_000;
/// The runtime has one list, and a copy while it collects garbage.
const MAX_LISTS: usize = 16;
/// A reason is one byte.
const MAX_REASONS: u64 = 256;
const MAX_REASON_LENGTH: u64 = 64;
/// What follows the empty string at the start of `waitReasonStrings`.
const FIRST_REASONS: [&str; 2] = ["GC assist marking", "IO wait"];

/// The places that may be `runtime.allgs`.
#[derive(Clone)]
pub struct GoroutineList(Vec<u64>);

impl GoroutineList {
    pub fn find(memory: &dyn Memory, bss: &Range<u64>, layout: &GLayout) -> Result<Self, Mismatch> {
        let mut places = Vec::new();
        memory.scan(bss, |address, &slice| {
            if is_goroutine_list(memory, slice, layout) {
                places.push(address);
            }
            (places.len() == MAX_LISTS).then_some(())
        });
        if places.is_empty() {
            return Err("it has no list of goroutines (if it has only just started, try again)".into());
        }
        Ok(Self(places))
    }

    /// Appends the entries of `allgs` that `addresses` lacks, dead goroutines too. The runtime only appends to it.
    pub fn extend(&self, memory: &dyn Memory, layout: &GLayout, addresses: &mut Vec<u64>) -> Result<(), Mismatch> {
        let slices = self.0.iter().filter_map(|&place| memory.words(place));
        // The collector's copy is never the longer one.
        let longest = slices.filter(|&slice| is_goroutine_list(memory, slice, layout)).max_by_key(|slice| slice[1]);
        let known = addresses.len() * WORD;
        let rest = longest.and_then(|[start, length, _]| {
            memory.bytes(start.wrapping_add(known as u64), (length as usize * WORD).saturating_sub(known))
        });
        // A goroutine that is being added has a place before it has an address.
        addresses.extend(words(&rest.ok_or("its list of goroutines cannot be read")?).take_while(|&g| g != 0));
        Ok(())
    }
}

fn is_goroutine_list(memory: &dyn Memory, [start, length, capacity]: [u64; 3], layout: &GLayout) -> bool {
    let holds_goroutine = |index: u64| {
        let [address] = memory.words(start.wrapping_add(index * WORD as u64))?;
        Some(layout.points_to_itself(address, &memory.bytes(address, layout.size)?))
    };
    let is_slice = start != 0 && (2..=capacity).contains(&length) && capacity <= MAX_GOROUTINES;
    // A sudog also begins with a pointer to a g, so one entry proves nothing.
    is_slice && [0, 1, length / 2].into_iter().all(|index| holds_goroutine(index) == Some(true))
}

/// The words for each wait reason, by its number. Strings that follow the table may be included.
pub fn wait_reasons(memory: &dyn Memory, data: &Range<u64>) -> Result<Vec<String>, Mismatch> {
    let expected_lengths = [0, FIRST_REASONS[0].len() as u64, FIRST_REASONS[1].len() as u64];
    let at_table = |address: u64, &[_, empty, _, first, _, second]: &[u64; 6]| {
        if [empty, first, second] != expected_lengths {
            return None;
        }
        let places = (0..MAX_REASONS).map(|index| address.wrapping_add(index * 2 * WORD as u64));
        let reasons: Vec<String> = places.map_while(|place| short_string(memory, place)).collect();
        (reasons.get(1..3)? == FIRST_REASONS).then_some(reasons)
    };
    memory.scan(data, at_table).ok_or("it has no table of wait reasons".into())
}

fn short_string(memory: &dyn Memory, address: u64) -> Option<String> {
    let [text, length] = memory.words(address).filter(|&[_, length]| length <= MAX_REASON_LENGTH)?;
    Some(without_controls(&memory.bytes(text, length as usize)?))
}
