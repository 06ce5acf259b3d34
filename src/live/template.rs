//! Text with gaps for values from a stack. It is made once, and printed for each goroutine that has those frames.

use super::functions::{FuncData, Function, PcData};
use super::memory::little_endian;

/// `abi.TraceArgsMaxLen`.
const MAX_DESCRIPTION: usize = 171;
const END: u8 = 0xff;
const OPEN: u8 = 0xfe;
const CLOSE: u8 = 0xfd;
const MORE: u8 = 0xfc;
const TOO_FAR: u8 = 0xfb;

#[derive(Default)]
pub struct Template {
    pub text: String,
    gaps: Vec<ArgumentGap>,
}

struct ArgumentGap {
    /// Where the value goes in the text.
    at: usize,
    /// Where the value is on the stack.
    offset: usize,
    size: u8,
}

impl Template {
    /// A function's arguments at `pc`, as `printArgs` in `runtime/traceback.go` prints them.
    pub fn of_arguments(function: &Function, pc: u64) -> Self {
        let Some(description) = function.data(FuncData::Arguments) else { return Self::default() };
        let mut codes = function.memory.stream(description, MAX_DESCRIPTION);
        let liveness = Liveness::read(function, pc);
        let Self { mut text, mut gaps } = Self::default();
        let (mut spill_slot, mut is_first) = (0, true);
        while let Some(code) = codes.next().filter(|&code| code != END) {
            if code != CLOSE && !is_first {
                text.push_str(", ");
            }
            is_first = code == OPEN;
            match code {
                OPEN => text.push('{'),
                CLOSE => text.push('}'),
                MORE => text.push_str("..."),
                TOO_FAR => text.push('_'),
                offset => {
                    gaps.push(ArgumentGap { at: text.len(), offset: offset.into(), size: codes.next().unwrap_or(0) })
                }
            }
            if let Some(liveness) = liveness.as_ref().filter(|live| (live.first_spilled..TOO_FAR).contains(&code)) {
                text.extend((!liveness.is_live(spill_slot)).then_some('?'));
                spill_slot += 1;
            }
        }
        Self { text, gaps }
    }

    /// The offsets of `other` count from `base`.
    pub fn append(&mut self, other: &Self, base: usize) {
        let moved = |gap: &ArgumentGap| ArgumentGap { at: self.text.len() + gap.at, offset: base + gap.offset, ..*gap };
        self.gaps.extend(other.gaps.iter().map(moved));
        self.text.push_str(&other.text);
    }

    /// The value of the gap at `index`, unless it came in a register and its slot in `stack` may hold something older.
    pub fn saved(&self, stack: &[u8], index: usize) -> Option<u64> {
        let gap = self.gaps.get(index).filter(|gap| !self.text[gap.at..].starts_with('?'))?;
        little_endian(stack, gap.offset, gap.size.into())
    }

    pub fn write(&self, stack: &[u8], out: &mut Vec<u8>) {
        let (text, mut written) = (self.text.as_bytes(), 0);
        for &ArgumentGap { at, offset, size } in &self.gaps {
            out.extend_from_slice(&text[written..at]);
            match little_endian(stack, offset, size.into()) {
                Some(value) => write_number::<16>("0x", value, out),
                None => out.push(b'_'),
            }
            written = at;
        }
        out.extend_from_slice(&text[written..]);
    }
}

/// A dump holds millions of numbers, and `write!` takes several times as long over each.
#[inline(always)]
pub fn write_number<const BASE: u64>(prefix: &str, mut number: u64, out: &mut Vec<u8>) {
    out.extend_from_slice(prefix.as_bytes());
    let (start, length) = (out.len(), number.max(1).ilog(BASE) as usize + 1);
    // Room for the longest number is made without a call, since its size is a constant.
    out.extend_from_slice(&[0; u64::MAX.ilog10() as usize + 1]);
    out.truncate(start + length);
    for digit in out[start..].iter_mut().rev() {
        *digit = b"0123456789abcdef"[(number % BASE) as usize];
        number /= BASE;
    }
}

/// Which of the arguments that came in registers have been saved to their slots on the stack.
struct Liveness {
    first_spilled: u8,
    /// A bit for each slot. At most ten values are printed.
    slots: u16,
}

impl Liveness {
    fn read(function: &Function, pc: u64) -> Option<Self> {
        let table = function.data(FuncData::ArgumentLiveness)?;
        let index = function.pc_data(PcData::ArgumentLiveness, pc).filter(|&index| index > 0)?;
        let slots = function.memory.u32(table.wrapping_add(index.into()))? as u16;
        Some(Self { first_spilled: function.memory.bytes(table, 1)?[0], slots })
    }

    fn is_live(&self, slot: u32) -> bool {
        self.slots.unbounded_shr(slot) & 1 == 1
    }
}
