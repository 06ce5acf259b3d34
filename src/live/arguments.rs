//! A frame's arguments, as `printArgs` in `runtime/traceback.go` prints them.

use std::fmt::Write;

use super::functions::{FuncData, Function, PcData};
use super::memory::number;

/// `abi.TraceArgsMaxLen`.
const MAX_DESCRIPTION: usize = 171;
const END: u8 = 0xff;
const OPEN: u8 = 0xfe;
const CLOSE: u8 = 0xfd;
const MORE: u8 = 0xfc;
const TOO_FAR: u8 = 0xfb;

/// How to print the arguments at one place in a function.
#[derive(Default)]
pub struct Arguments(Vec<Piece>);

enum Piece {
    Text(&'static str),
    Value { offset: u8, size: u8 },
}

impl Arguments {
    pub fn read(function: &Function, pc: u64) -> Self {
        let Some(description) = function.data(FuncData::Arguments) else { return Self::default() };
        let mut codes = function.memory.stream(description, MAX_DESCRIPTION);
        let liveness = Liveness::read(function, pc);
        let mut pieces = Vec::new();
        let mut spill_slot = 0;
        while let Some(code) = codes.next().filter(|&code| code != END) {
            if code != CLOSE && !matches!(pieces.last(), None | Some(Piece::Text("{"))) {
                pieces.push(Piece::Text(", "));
            }
            pieces.push(match code {
                OPEN => Piece::Text("{"),
                CLOSE => Piece::Text("}"),
                MORE => Piece::Text("..."),
                TOO_FAR => Piece::Text("_"),
                offset => Piece::Value { offset, size: codes.next().unwrap_or(0) },
            });
            if let Some(liveness) = liveness.as_ref().filter(|live| (live.first_spilled..TOO_FAR).contains(&code)) {
                pieces.extend((!liveness.is_live(spill_slot)).then_some(Piece::Text("?")));
                spill_slot += 1;
            }
        }
        Self(pieces)
    }

    /// The argument at `index`, unless it came in a register and its slot in `area` may hold something older.
    pub fn saved(&self, area: &[u8], index: usize) -> Option<u64> {
        let mut values = self.0.iter().enumerate().filter(|(_, piece)| matches!(piece, Piece::Value { .. }));
        let (place, &Piece::Value { offset, size }) = values.nth(index)? else { return None };
        number(area, offset.into(), size.into()).filter(|_| !matches!(self.0.get(place + 1), Some(Piece::Text("?"))))
    }

    /// `area` is the stack from the frame's arguments up.
    pub fn write(&self, area: &[u8], text: &mut String) {
        for piece in &self.0 {
            match *piece {
                Piece::Text(piece) => text.push_str(piece),
                Piece::Value { offset, size } => match number(area, offset.into(), size.into()) {
                    Some(value) => _ = write!(text, "{value:#x}"),
                    None => text.push('_'),
                },
            }
        }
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
