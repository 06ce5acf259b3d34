//! Finds `runtime.moduledata`, the linker's index of a program's tables.

use std::ops::Range;

use super::error::Mismatch;
use super::memory::{Memory, WORD, half_word, word};
use super::types::Types;

/// The function names follow the header of the function table this closely.
const MAX_HEADER: u64 = 4096;
/// The bounds of the type descriptors are among this many first words of `moduledata`.
const LEADING_WORDS: usize = 48;
/// The words before these hold the function tables and the bounds of code and variables.
const FIRST_TYPES_WORD: usize = 32;
const INSTRUCTION_SIZE_OFFSET: usize = 6;

/// The form of the function table, by the magic number in its header.
#[derive(Clone, Copy, PartialEq)]
pub enum TableFormat {
    Go118,
    Go120,
}

impl TableFormat {
    /// Also checks that the header puts the names where `moduledata` does.
    fn at(memory: &dyn Memory, header: u64, names: u64) -> Option<Self> {
        let bytes = memory.bytes(header, 5 * WORD)?;
        let format = match half_word(&bytes, 0) {
            0xffff_fff0 => Self::Go118,
            0xffff_fff1 => Self::Go120,
            _ => return None,
        };
        (header.wrapping_add(word(&bytes, 4 * WORD)) == names).then_some(format)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Architecture {
    Amd64,
    Arm64,
}

impl Architecture {
    /// By the size of the smallest instruction, which the header of the function table gives.
    fn at(memory: &dyn Memory, header: u64) -> Option<Self> {
        let size = u64::from(memory.bytes(header, WORD)?[INSTRUCTION_SIZE_OFFSET]);
        [Self::Amd64, Self::Arm64].into_iter().find(|architecture| architecture.instruction_size() == size)
    }

    pub fn instruction_size(self) -> u64 {
        match self {
            Self::Amd64 => 1,
            Self::Arm64 => 4,
        }
    }
}

pub struct Module {
    pub architecture: Architecture,
    pub format: TableFormat,
    pub text: u64,
    pub data: Range<u64>,
    pub bss: Range<u64>,
    /// For `data` and `bss`, the address of a bit for each word that says if it is a pointer, or 0.
    pub pointer_masks: [u64; 2],
    pub types: Range<u64>,
    pub names: u64,
    /// For each compilation unit, the offsets of its files in `files`.
    pub units: u64,
    pub files: u64,
    pub pc_tables: u64,
    pub functions: u64,
    /// Pairs of a function's entry and its offset in `functions`, sorted, and how many there are.
    pub index: (u64, u64),
    pub function_data: u64,
    /// The address of the pointer to the next module, which is a plugin's.
    link: u64,
}

/// The program's own module, with its types.
pub fn find(memory: &dyn Memory, data: &[Range<u64>]) -> Result<(Module, Types), Mismatch> {
    let at_module = |address, &[header, names]: &[u64; 2]| {
        let is_close = (1..MAX_HEADER).contains(&names.wrapping_sub(header));
        is_close.then(|| TableFormat::at(memory, header, names))?.map(|_| address)
    };
    let first = data.iter().find_map(|segment| memory.scan(segment, at_module));
    let first = first.ok_or("it has no function table in a known form")?;
    let types = find_types(memory, first).ok_or("it has no type descriptors in a known form")?;
    Ok((read(memory, &types, first)?, types))
}

impl Module {
    pub fn next(&self, memory: &dyn Memory, types: &Types) -> Result<Option<Self>, Mismatch> {
        let [next] = memory.words(self.link).ok_or("its list of modules is broken")?;
        (next != 0).then(|| read(memory, types, next)).transpose()
    }
}

/// The layout of `moduledata` is given by the type descriptors, which are found through `moduledata`. So each pair of
/// words is tried as their bounds, until the descriptors there agree that this pair is `types` and `etypes`.
fn find_types(memory: &dyn Memory, module: u64) -> Option<Types> {
    let words: [u64; LEADING_WORDS] = memory.words(module)?;
    let mut places = (FIRST_TYPES_WORD..LEADING_WORDS - 2).flat_map(|start| [(start, start + 1), (start, start + 2)]);
    places.find_map(|(start, end)| {
        let types = Types::read(memory, words[start]..words[end])?;
        let layout = types.find("runtime.moduledata", "pcHeader").ok()?;
        let is_at = |name, index| layout.field(name).is_ok_and(|field| field.offset == index * WORD);
        (is_at("types", start) && is_at("etypes", end)).then_some(types)
    })
}

fn read(memory: &dyn Memory, types: &Types, address: u64) -> Result<Module, Mismatch> {
    let layout = types.find("runtime.moduledata", "pcHeader")?;
    let record = &memory.bytes(address, layout.size).ok_or("its list of modules is broken")?;
    let value = |name| layout.field(name).map(|field| field.of(record));
    let slice = |name| layout.slice(name).map(|[start, length]| (start.of(record), length.of(record)));
    let names = slice("funcnametab")?.0;
    Ok(Module {
        architecture: Architecture::at(memory, value("pcHeader")?).ok_or("its code is for an unknown processor")?,
        format: TableFormat::at(memory, value("pcHeader")?, names).ok_or("a module has no function table")?,
        text: value("text")?,
        data: value("data")?..value("edata")?,
        bss: value("bss")?..value("ebss")?,
        pointer_masks: ["gcdatamask.bytedata", "gcbssmask.bytedata"].map(|name| value(name).unwrap_or(0)),
        types: value("types")?..value("etypes")?,
        names,
        units: slice("cutab")?.0,
        files: slice("filetab")?.0,
        pc_tables: slice("pctab")?.0,
        functions: slice("pclntable")?.0,
        index: slice("ftab")?,
        function_data: value("gofunc")?,
        link: address.wrapping_add(layout.field("next")?.offset as u64),
    })
}
