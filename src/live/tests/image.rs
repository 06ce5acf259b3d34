//! The memory of a tiny Go process, made as the linker and the runtime would make it.

use std::ops::Range;

use crate::live::memory::{Memory, Region, WORD, word};
use crate::live::module::TableFormat;

pub const TEXT: u64 = 0x40_0000;
const START: u64 = 0x50_0000;
const FUNCTION_SIZE: u64 = 0x40;
const FRAME_SIZE: u8 = 16;
const WRAPPER_ID: u8 = 21;
const FUNCTIONS: [&str; 7] = [
    "runtime.goexit",
    "runtime.gopark",
    "runtime.deferreturn",
    "runtime.bgsweep",
    "main.main",
    "main.main.gowrap1",
    "main.work[go.shape.int]",
];
pub const G_FIELDS: &str = "atomicstatus goid waitreason waitsince trackingSeq lockedm syscallsp syscallpc startpc gopc \
                        parentGoid waiting m";
const MODULE_WORDS: &str = "text data edata bss ebss next gofunc";

#[derive(Clone)]
pub struct Image {
    pub memory: Region,
    pub data: Range<u64>,
    /// Three words beside the list of goroutines.
    pub spare_variables: u64,
    table_header: u64,
    /// The record of goroutine 7, which is in a select, and its two sudogs.
    pub worker: u64,
    pub sudogs: [u64; 2],
    /// The record of the thread that runs it.
    pub thread: u64,
    /// It sends on the first and receives from the second.
    pub channels: [u64; 2],
}

// Offsets in the records that are described here.
pub const G_SP: u64 = 2 * 8;
pub const G_PC: u64 = 3 * 8;
pub const G_STATUS: u64 = 6 * 8;
pub const G_ID: u64 = 7 * 8;
pub const G_SINCE: u64 = 9 * 8;
pub const G_RUNS: u64 = 10 * 8;
const G_THREAD: u64 = 18 * 8;
pub const THREAD_SYSTEM_CALLS: u64 = 8;
const THREAD_SIGNAL_GOROUTINE: u64 = 2 * 8;
pub const CHANNEL_CURSOR: u64 = 5 * 8;
pub const SUDOG_NEXT_CASE: u64 = 3 * 8;

/// A return address within a function.
pub fn pc(name: &str) -> u64 {
    TEXT + FUNCTIONS.iter().position(|function| function.starts_with(name)).unwrap() as u64 * FUNCTION_SIZE + 0x11
}

fn entry(name: &str) -> u64 {
    pc(name) - 0x11
}

impl Image {
    pub fn blank(start: u64) -> Self {
        let memory = Region { start, bytes: Vec::new() };
        Self {
            memory,
            data: 0..0,
            spare_variables: 0,
            table_header: 0,
            worker: 0,
            thread: 0,
            sudogs: [0; 2],
            channels: [0; 2],
        }
    }

    /// `depth` is how many frames of `main.work` goroutine 7 has.
    pub fn new(format: TableFormat, depth: usize) -> Self {
        let mut image = Self::blank(START);
        let (types, element) = image.types(format);
        let (mut module, function_data) = image.function_table(format);
        let list = image.goroutines(element, depth);
        let bss = image.words(&[0, list, 3, 4, 0, 0, 0]);
        (image.spare_variables, image.table_header) = (bss + 4 * 8, module[0]);
        let reasons = ["", "GC assist marking", "IO wait", "select"];
        let reasons = reasons.map(|reason| [image.put(reason.as_bytes()), reason.len() as u64]);
        let modules = "0123456789abcdefpath\tshop\nmod\texample.com/shop\tv1.2.3\t\nbuild\tvcs.revision=0123abc\n";
        let header = b"\xff Go buildinf:\x08\x02\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x0ego1.26.3 X:abc";
        let data = image.put(&[header, &[modules.len() as u8][..], modules.as_bytes()].concat());
        image.words(reasons.as_flattened());
        module.extend([TEXT, data, image.end(), bss, bss + 7 * 8, 0, function_data]);
        module.resize(35, 0);
        module.extend([types.start, types.end]);
        module.resize(48, 0);
        image.words(&module);
        image.data = data..image.end();
        image
    }

    pub fn set(&mut self, address: u64, value: u64) {
        self.memory.bytes[(address - self.memory.start) as usize..][..WORD].copy_from_slice(&value.to_le_bytes());
    }

    /// Its stacks stay those of amd64, so this is only good for fuzzing.
    pub fn claim_to_be_arm64(&mut self) {
        self.memory.bytes[(self.table_header - START) as usize + 6] = 4;
    }

    pub fn worker_sp(&self) -> u64 {
        word(&self.memory.bytes, (self.worker + G_SP - START) as usize)
    }

    pub fn move_worker_stack(&mut self) {
        let stack = <dyn Memory>::bytes(&self.memory, self.worker_sp(), (self.worker - self.worker_sp()) as usize);
        let low = self.put(&stack.unwrap());
        for (offset, value) in [(0, low), (8, self.end()), (G_SP, low)] {
            self.set(self.worker + offset, value);
        }
    }

    /// Leaves the registers of `main.work` on the thread's signal stack, and no stack pointer in the record.
    pub fn interrupt_worker(&mut self) {
        let low = self.put(&[0; 16 << 10]);
        self.words(&[self.worker, 0, 0, 0, 0, 0, 0, 0, 0, self.worker_sp() + 3 * 8, pc("main.work"), 0]);
        let signal_goroutine = self.words(&[&[low, self.end()][..], &[0; 17]].concat());
        self.set(self.thread + THREAD_SIGNAL_GOROUTINE, signal_goroutine);
        self.set(self.worker + G_SP, 0);
    }

    pub fn end(&self) -> u64 {
        self.memory.start + self.memory.bytes.len() as u64
    }

    pub fn put(&mut self, bytes: &[u8]) -> u64 {
        let address = self.end();
        self.memory.bytes.extend(bytes);
        self.memory.bytes.resize(self.memory.bytes.len().next_multiple_of(WORD), 0);
        address
    }

    pub fn words(&mut self, words: &[u64]) -> u64 {
        self.put(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }

    fn half_words(&mut self, words: &[u32]) -> u64 {
        self.put(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }

    fn name(&mut self, name: &str) -> u64 {
        self.put(&[&[0, name.len() as u8], name.as_bytes()].concat())
    }

    /// Returns the descriptor and the size. Without fields it stands for a type of `words` words.
    pub fn describe(
        &mut self,
        format: TableFormat,
        name: &str,
        words: u64,
        fields: &[(&str, (u64, u64))],
    ) -> (u64, u64) {
        let (mut size, mut list) = (words * 8, Vec::new());
        for &(name, (kind, field_size)) in fields {
            list.extend([self.name(name), kind, size << u32::from(format == TableFormat::Go118)]);
            size += field_size;
        }
        let (name, list, count) =
            (self.name(&format!("*{name}")) - self.memory.start, self.words(&list), fields.len() as u64);
        let kind_and_flags = (if fields.is_empty() { 12 } else { 25 }) << 56 | 2 << 32;
        (self.words(&[size, 0, kind_and_flags, 0, 0, name, 0, list, count, count]), size)
    }

    fn types(&mut self, format: TableFormat) -> (Range<u64>, u64) {
        let word = self.describe(format, "main.job", 1, &[]);
        let slice = self.describe(format, "[]uint8", 3, &[]);
        let padding = self.describe(format, "[9]uintptr", 9, &[]);
        let all = |names: &'static str, kind| names.split(' ').map(|name| (name, kind)).collect::<Vec<_>>();
        let mut record = |name, parts: &[Vec<_>]| self.describe(format, name, 0, &parts.concat());
        let stack = record("runtime.stack", &[all("lo hi", word)]);
        let sched = record("runtime.gobuf", &[all("sp pc g lr", word)]);
        let queue = record("runtime.waitq", &[all("first", word)]);
        record("runtime.g", &[all("stack", stack), all("sched", sched), all(G_FIELDS, word)]);
        record("runtime.m", &[all("procid syscalltick gsignal vdsoSP vdsoPC", word)]);
        record("runtime.sudog", &[all("g c next waitlink", word)]);
        record(
            "runtime.hchan",
            &[all("qcount dataqsiz elemtype", word), all("recvq sendq", queue), all("recvx", word)],
        );
        let tables = all("funcnametab cutab filetab pctab pclntable ftab", slice);
        let bounds = all("types etypes", word);
        record(
            "runtime.moduledata",
            &[all("pcHeader", word), tables, all(MODULE_WORDS, word), all("_", padding), bounds],
        );
        (START..self.end(), word.0)
    }

    /// Returns the first words of `moduledata`, and where the functions' data starts.
    fn function_table(&mut self, format: TableFormat) -> (Vec<u64>, u64) {
        let is_old = format == TableFormat::Go118;
        let header = self.words(&[if is_old { 0xffff_fff0 } else { 0xffff_fff1 } | 1 << 48, 0, 0, 0, 5 * 8]);
        let name_offsets = FUNCTIONS.map(|name| (self.put(format!("{name}\0").as_bytes()) - header - 5 * 8) as u32);
        let inlined_name = (self.put(b"main.send\0") - header - 5 * 8) as u32;
        let (units, files) = (self.half_words(&[0]), self.put(b"/src/main.go\0"));
        // At 1 the frame size, at 4 file 0, at 7 line 10 then 12, at 12 inlined call 0 from 0x10 on, at 17 the value 1.
        let sp = (FRAME_SIZE + 1) * 2;
        let tables = self.put(&[0, sp, 64, 0, 2, 64, 0, 22, 16, 4, 48, 0, 0, 16, 2, 48, 0, 4, 64, 0]);
        // Two arguments, the second in braces; only the first is live.
        let function_data = self.put(&[0, 8, 0xfe, 8, 1, 0xfd, 0xff]);
        let liveness = (self.put(&[0, 1]) - function_data) as u32;
        let call: &[u32] = if is_old { &[0, 0, 0, inlined_name, 4] } else { &[0, inlined_name, 4, 0] };
        let tree = (self.half_words(call) - function_data) as u32;
        let wrapped = (self.half_words(&[(entry("main.work") - TEXT) as u32]) - function_data) as u32;
        // Each frame has one local word: a live pointer, or in `main.work` a variable and the slot of a deferred call.
        let tables_of_frames: [&[u32]; 4] = [&[1, 1, 1], &[1, 1, 0], &[1, 0, -8i32 as u32, 8, 8, 0], &[0x0800]];
        let [locals, empty, objects, defers] =
            tables_of_frames.map(|table| (self.half_words(table) - function_data) as u32);
        let (functions, mut index) = (self.end(), Vec::new());
        for (name, name_offset) in FUNCTIONS.into_iter().zip(name_offsets) {
            let offset = (entry(name) - TEXT) as u32;
            let id = if name.contains("wrap") || name.ends_with("deferreturn") { WRAPPER_ID } else { 0 };
            let mut record = vec![offset, name_offset, 0, 0, 1, 4, 7, 4, 0];
            record.extend((!is_old).then_some(0));
            record.push(u32::from_le_bytes([id, u8::from(name == "runtime.goexit"), 0, 8]));
            record.extend(match name {
                "main.work[go.shape.int]" => [0, 0, 12, 17, !0, empty, objects, tree, defers, 0, liveness, !0],
                "main.main.gowrap1" => [0, 0, 0, 0, !0, locals, !0, !0, !0, !0, !0, wrapped],
                _ => [0, 0, 0, 0, !0, locals, !0, !0, !0, !0, !0, !0],
            });
            index.extend([offset, (self.half_words(&record) - functions) as u32]);
        }
        index.extend([FUNCTIONS.len() as u32 * FUNCTION_SIZE as u32, 0]);
        let slices = [header + 5 * 8, units, files, tables, functions, self.half_words(&index)];
        let length = index.len() as u64 / 2;
        ([header].into_iter().chain(slices.into_iter().flat_map(|at| [at, length, length])).collect(), function_data)
    }

    fn goroutines(&mut self, element: u64, depth: usize) -> u64 {
        let main = self.parked(&["main.main"], [1, 2, 0, 5, 1, 0, 0, entry("main.main"), 0, 0, 0]);
        let sweeper = self.parked(&["runtime.bgsweep"], [2, 2, 0, 0, 0, 0, 0, entry("runtime.bgsweep"), 0, 0, 0]);
        let first = self.words(&[0; 8]);
        self.sudogs = [first, first + 4 * 8];
        self.channels = [self.words(&[4, 4, element, 0, first, 0]), self.words(&[0, 0, element, self.sudogs[1], 0, 0])];
        let callers = [vec!["main.work"; depth], vec!["main.main.gowrap1"]].concat();
        let (start, creator) = (entry("main.main.gowrap1"), pc("main.main"));
        self.worker = self.parked(&callers, [7, 3, 1, 6, 0, 0, 0, start, creator, 1, first]);
        for (sudog, channel) in self.sudogs.into_iter().zip(self.channels) {
            self.set(sudog, self.worker);
            self.set(sudog + 8, channel);
        }
        self.set(first + SUDOG_NEXT_CASE, self.sudogs[1]);
        self.thread = self.words(&[0; 5]);
        self.set(self.worker + G_THREAD, self.thread);
        self.words(&[main, sweeper, self.worker, 0])
    }

    /// `fields` are [`G_FIELDS`] from `goid` to `waiting`.
    fn parked(&mut self, callers: &[&str], fields: [u64; 11]) -> u64 {
        let frames = callers.iter().chain(&["runtime.goexit"]).flat_map(|caller| [0xc0de, 0x1234, pc(caller)]);
        let sp = self.words(&frames.collect::<Vec<_>>());
        let g = self.end();
        self.words(&[&[sp, g, sp, pc("runtime.gopark"), g, 0, 4][..], &fields, &[0]].concat())
    }
}
