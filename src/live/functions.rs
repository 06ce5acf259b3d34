//! The function table of one module, read as `runtime/symtab.go` reads it. Only its index is
//! copied: a dump needs a tiny part of the rest.

use super::error::Mismatch;
use super::memory::{Memory, half_word, varint, without_controls};
use super::module::{Module, TableFormat};

/// The largest programs have under a million.
const MAX_FUNCTIONS: u64 = 1 << 23;
const MAX_NAME: usize = 1 << 16;
const MAX_PC_TABLE: usize = 1 << 22;
const NO_OFFSET: u32 = u32::MAX;

const FLAG_TOP_FRAME: u8 = 1;
const FLAG_WRITES_SP: u8 = 2;

// Offsets in `runtime._func`, whose type descriptor not every binary keeps.
const NAME: usize = 4;
const ARGUMENTS_SIZE: usize = 8;
const SP_TABLE: usize = 16;
const FILE_TABLE: usize = 20;
const LINE_TABLE: usize = 24;
const PC_DATA_COUNT: usize = 28;
const UNIT: usize = 32;

#[derive(Clone, Copy)]
pub enum PcData {
    StackMapIndex = 1,
    InlineIndex = 2,
    ArgumentLiveness = 3,
}

#[derive(Clone, Copy)]
pub enum FuncData {
    ArgumentPointers = 0,
    LocalPointers = 1,
    StackObjects = 2,
    InlineTree = 3,
    OpenDefers = 4,
    Arguments = 5,
    ArgumentLiveness = 6,
    Wrapped = 7,
}

pub struct Functions {
    pub module: Module,
    /// Each entry's offset in the text, and its record's offset. The last marks the end of the text.
    index: Vec<(u32, u32)>,
}

impl Functions {
    pub fn read(memory: &dyn Memory, module: Module) -> Result<Self, Mismatch> {
        let (address, count) = module.index;
        let bytes = (count <= MAX_FUNCTIONS).then(|| memory.bytes(address, count as usize * 8)).flatten();
        let bytes = bytes.ok_or("its function table cannot be read")?;
        let index: Vec<_> = bytes.chunks(8).map(|pair| (half_word(pair, 0), half_word(pair, 4))).collect();
        if !index.is_sorted_by_key(|&(entry, _)| entry) {
            return Err("its function table is out of order".into());
        }
        Ok(Self { module, index })
    }

    pub fn has(&self, pc: u64) -> bool {
        self.index.last().is_some_and(|&(end, _)| pc.wrapping_sub(self.module.text) < end.into())
    }

    pub fn containing<'a>(&'a self, memory: &'a dyn Memory, pc: u64) -> Option<Function<'a>> {
        let offset = u32::try_from(pc.checked_sub(self.module.text)?).ok()?;
        let next = self.index.partition_point(|&(entry, _)| entry <= offset);
        self.get(memory, next.checked_sub(1).filter(|_| next < self.index.len())?)
    }

    /// Slow, except for the runtime's functions, which come first.
    pub fn named<'a>(&'a self, memory: &'a dyn Memory, name: &str) -> Option<Function<'a>> {
        let mut all = (0..self.index.len().saturating_sub(1)).map_while(|position| self.get(memory, position));
        all.find(|function| function.name() == name)
    }

    fn get<'a>(&'a self, memory: &'a dyn Memory, position: usize) -> Option<Function<'a>> {
        let (entry, offset) = self.index[position];
        let size = self.index.get(position + 1)?.0 - entry;
        let record_size = match self.module.format {
            TableFormat::Go118 => 40,
            TableFormat::Go120 => 44,
        };
        let address = self.module.functions.wrapping_add(offset.into());
        let record = memory.bytes(address, record_size).filter(|record| half_word(record, 0) == entry)?;
        let &[id, flags, _, data_count] = record.last_chunk()?;
        let (entry, offsets) = (self.module.text.wrapping_add(entry.into()), address.wrapping_add(record_size as u64));
        Some(Function { memory, module: &self.module, entry, size, id, flags, data_count, record, offsets })
    }
}

pub struct Function<'a> {
    pub memory: &'a dyn Memory,
    module: &'a Module,
    pub entry: u64,
    /// The bytes up to the next function.
    pub size: u32,
    /// Marks wrappers and some functions of the runtime. The numbers differ between versions.
    pub id: u8,
    flags: u8,
    data_count: u8,
    record: Vec<u8>,
    /// Where the offsets of its [`PcData`] and then its [`FuncData`] are.
    offsets: u64,
}

pub struct InlinedCall {
    pub name: String,
    pub id: u8,
    /// An instruction whose position is that of the call.
    pub caller_pc: u64,
}

impl Function<'_> {
    pub fn name(&self) -> String {
        self.string(self.module.names, self.field(NAME))
    }

    /// Negative for the stubs of package reflect, whose arguments differ from call to call.
    pub fn arguments_size(&self) -> i32 {
        self.field(ARGUMENTS_SIZE) as i32
    }

    pub fn is_top_frame(&self) -> bool {
        self.flags & FLAG_TOP_FRAME != 0
    }

    pub fn writes_sp(&self) -> bool {
        self.flags & FLAG_WRITES_SP != 0
    }

    /// How far the stack pointer at `pc` is below where it was at the entry.
    pub fn frame_size(&self, pc: u64) -> Option<u32> {
        self.value_at(self.field(SP_TABLE), pc)
    }

    /// As `file:line`.
    pub fn position(&self, pc: u64) -> String {
        let known = || {
            let file = self.field(UNIT).checked_add(self.value_at(self.field(FILE_TABLE), pc)?)?;
            let file = self.offset_in(self.module.units, file.into())?;
            Some(format!("{}:{}", self.string(self.module.files, file), self.value_at(self.field(LINE_TABLE), pc)?))
        };
        known().unwrap_or_else(|| "?:0".to_owned())
    }

    pub fn inlined_at(&self, pc: u64) -> Option<InlinedCall> {
        let (size, id, name, caller) = match self.module.format {
            TableFormat::Go118 => (20, 2, 12, 16),
            TableFormat::Go120 => (16, 0, 4, 8),
        };
        let (tree, index) = (self.data(FuncData::InlineTree)?, self.pc_data(PcData::InlineIndex, pc)?);
        let call = self.memory.bytes(tree.wrapping_add(u64::from(index) * size as u64), size)?;
        Some(InlinedCall {
            name: self.string(self.module.names, half_word(&call, name)),
            id: call[id],
            caller_pc: self.entry.wrapping_add(half_word(&call, caller).into()),
        })
    }

    /// The function that a `go` statement names, if this is the compiler's wrapper around it.
    pub fn wrapped(&self) -> Option<u64> {
        Some(self.module.text.wrapping_add(self.memory.u32(self.data(FuncData::Wrapped)?)?.into()))
    }

    pub fn pc_data(&self, table: PcData, pc: u64) -> Option<u32> {
        let index = Some(table as u32).filter(|&index| index < self.field(PC_DATA_COUNT))?;
        self.value_at(self.offset_in(self.offsets, index.into())?, pc)
    }

    pub fn data(&self, kind: FuncData) -> Option<u64> {
        let index = Some(kind as u8).filter(|&index| index < self.data_count)?;
        let offset = self.offset_in(self.offsets, u64::from(self.field(PC_DATA_COUNT)) + u64::from(index))?;
        Some(self.module.function_data.wrapping_add(offset.into()))
    }

    fn field(&self, offset: usize) -> u32 {
        half_word(&self.record, offset)
    }

    fn offset_in(&self, array: u64, index: u64) -> Option<u32> {
        self.memory.u32(array.wrapping_add(index * 4)).filter(|&offset| offset != NO_OFFSET)
    }

    fn string(&self, table: u64, offset: u32) -> String {
        let bytes = self.memory.stream(table.wrapping_add(offset.into()), MAX_NAME);
        without_controls(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>())
    }

    /// A table is pairs of a change in value, zigzag encoded, and the length of code that has it.
    fn value_at(&self, table: u32, pc: u64) -> Option<u32> {
        if table == 0 {
            return None;
        }
        let mut bytes = self.memory.stream(self.module.pc_tables.wrapping_add(table.into()), MAX_PC_TABLE);
        let (mut value, mut end) = (-1i32, self.entry);
        let mut change = varint(&mut bytes)?;
        loop {
            value = value.wrapping_add((change >> 1) as i32 ^ -((change & 1) as i32));
            end = end.checked_add(u64::from(varint(&mut bytes)?) * self.module.architecture.instruction_size())?;
            if pc < end {
                return value.try_into().ok();
            }
            change = varint(&mut bytes).filter(|&change| change != 0)?;
        }
    }
}
