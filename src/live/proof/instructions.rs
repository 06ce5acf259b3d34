//! The few machine instructions with which Go's compiler moves a pointer or calls a function, on amd64 and arm64.

use crate::live::memory::half_word;
use crate::live::module::Architecture;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(u8),
    /// This many bytes above the stack pointer.
    Stack(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// What is in a place, plus a number.
    Sum(Place, u64),
    /// The word that lies this many bytes after the address in a register.
    Field(Place, u64),
    /// A number, which may be the address of a global variable.
    Constant(u64),
    /// The word at an address.
    Global(u64),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    Move(Place, Source),
    Call(u64),
}

/// Go passes a function's first argument in the first register, on both architectures.
pub const FIRST_ARGUMENT: Place = Place::Register(0);

/// BX, or R1.
pub fn second_argument(architecture: Architecture) -> Place {
    Place::Register(if architecture == Architecture::Arm64 { 1 } else { 3 })
}

/// The register in which a closure's code finds the closure: DX, or R26.
pub fn closure_register(architecture: Architecture) -> Place {
    Place::Register(if architecture == Architecture::Arm64 { 26 } else { 2 })
}

/// The known instructions in `code`, which starts at the address `start`.
pub fn decode(architecture: Architecture, start: u64, code: &[u8]) -> Vec<Instruction> {
    let offsets = (0..code.len()).step_by(architecture.instruction_size() as usize);
    let at = offsets.map(|offset| (start.wrapping_add(offset as u64), &code[offset..]));
    match architecture {
        Architecture::Arm64 => at.flat_map(|(pc, bytes)| on_arm64(pc, half_word(bytes, 0))).flatten().collect(),
        _ => at.filter_map(|(pc, bytes)| on_amd64(pc, bytes)).collect(),
    }
}

/// Instructions differ in length, so every byte is tried as a start. A false match gives an address at which no
/// function begins and no goroutine waits.
fn on_amd64(pc: u64, bytes: &[u8]) -> Option<Instruction> {
    const ADD_TO: u8 = 0x01;
    const ADD_FROM: u8 = 0x03;
    const CONSTANT: u8 = 0xc7;
    const STORE: u8 = 0x89;
    const LOAD: u8 = 0x8b;
    const LEA: u8 = 0x8d;
    let long = |at: usize| half_word(bytes, at) as i32 as u64;
    let short = |at: usize| bytes.get(at).map_or(0, |&byte| byte as i8 as u64);
    let (prefix, opcode, operands) = match *bytes {
        [0xe8, ..] => return Some(Instruction::Call(pc.wrapping_add(5).wrapping_add(long(1)))),
        [0x48, 0x05, ..] => return Some(Instruction::Move(FIRST_ARGUMENT, Source::Sum(FIRST_ARGUMENT, long(2)))),
        // The prefix of 64-bit operands also has the top bit of each register's number.
        [prefix @ 0x48..=0x4f, opcode, operands, ..] => (prefix, opcode, operands),
        _ => return None,
    };
    let (mode, extension, base) = (operands >> 6, operands >> 3 & 7, operands & 7);
    let (register, other) = (Place::Register(extension | prefix << 1 & 8), Place::Register(base | prefix << 3 & 8));
    let distance = |at| [0, short(at), long(at), 0][mode as usize];
    let is_on_stack = base == 4 && bytes.get(3) == Some(&0x24) && prefix & 3 == 0;
    let (to, from) = match (opcode, mode, base) {
        (0x81, 3, _) if extension == 0 => (other, Source::Sum(other, long(3))),
        (0x83, 3, _) if extension == 0 => (other, Source::Sum(other, short(3))),
        // Adding 128 is shorter as a subtraction of -128.
        (0x83, 3, _) if extension == 5 => (other, Source::Sum(other, short(3).wrapping_neg())),
        (CONSTANT, 3, _) => (other, Source::Constant(long(3))),
        (ADD_TO, 3, _) => (other, Source::Unknown),
        (ADD_FROM, ..) => (register, Source::Unknown),
        (STORE, 3, _) => (other, Source::Sum(register, 0)),
        (STORE, ..) if is_on_stack => (Place::Stack(distance(4)), Source::Sum(register, 0)),
        (LOAD, 3, _) => (register, Source::Sum(other, 0)),
        (LOAD, ..) if is_on_stack => (register, Source::Sum(Place::Stack(distance(4)), 0)),
        (LOAD | LEA, _, 4) => (register, Source::Unknown),
        (LOAD, 0, 5) => (register, Source::Global(pc.wrapping_add(7).wrapping_add(long(3)))),
        (LEA, 0, 5) => (register, Source::Constant(pc.wrapping_add(7).wrapping_add(long(3)))),
        (LOAD, ..) => (register, Source::Field(other, distance(3))),
        (LEA, ..) => (register, Source::Sum(other, distance(3))),
        _ => return None,
    };
    Some(Instruction::Move(to, from))
}

/// One instruction can load or store a pair of registers.
fn on_arm64(pc: u64, word: u32) -> [Option<Instruction>; 2] {
    const STACK_POINTER: Place = Place::Register(31);
    let bits = |low: u32, count: u32| u64::from(word >> low & ((1 << count) - 1));
    let signed = |value: u64, count: u32| ((value << (64 - count)) as i64 >> (64 - count)) as u64;
    let [first, base, second, moved] = [0, 5, 10, 16].map(|low| Place::Register(bits(low, 5) as u8));
    let transfer = |register, offset| match (bits(22, 1) == 1, base) {
        (true, STACK_POINTER) => Some(Instruction::Move(register, Source::Sum(Place::Stack(offset), 0))),
        (true, _) => Some(Instruction::Move(register, Source::Field(base, offset))),
        (false, STACK_POINTER) => Some(Instruction::Move(Place::Stack(offset), Source::Sum(register, 0))),
        (false, _) => None,
    };
    let set = |source| [Some(Instruction::Move(first, source)), None];
    match word {
        // BL
        _ if word >> 26 == 0x25 => [Some(Instruction::Call(pc.wrapping_add(signed(bits(0, 26), 26) << 2))), None],
        // ADRP
        _ if word & 0x9f00_0000 == 0x9000_0000 => {
            set(Source::Constant((pc >> 12).wrapping_add(signed(bits(5, 19) << 2 | bits(29, 2), 21)) << 12))
        }
        // ADD of a constant
        _ if word >> 23 == 0x122 => set(Source::Sum(base, bits(10, 12) << (12 * bits(22, 1)))),
        // MOV
        _ if word & 0xffe0_ffe0 == 0xaa00_03e0 => set(Source::Sum(moved, 0)),
        // MOVN, which sets a negative number
        _ if word >> 21 == 0x494 => set(Source::Constant(!bits(5, 16))),
        // Arithmetic on registers, and LDR at an index. Both are how an element of a slice is reached.
        _ if word >> 25 & 7 == 5 || word >> 21 == 0x7c3 => set(Source::Unknown),
        // LDR and STR
        _ if word >> 23 == 0x1f2 => [transfer(first, bits(10, 12) * 8), None],
        // LDP and STP. The pair's base may be overwritten by either half, which must then come last.
        _ if word >> 23 == 0x152 => {
            let offset = signed(bits(15, 7), 7).wrapping_mul(8);
            let [low, high] = [transfer(first, offset), transfer(second, offset.wrapping_add(8))];
            if first == base { [high, low] } else { [low, high] }
        }
        _ => [None, None],
    }
}
