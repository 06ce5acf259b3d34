//! A made-up heap with its goroutines, timers and contexts. Its code is that of the image of `live`'s own tests.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::live::globals::GoroutineList;
use crate::live::layout::Layout;
use crate::live::memory::{Memory, WORD, word};
use crate::live::module::TableFormat;
use crate::live::proof::contexts::Contexts;
use crate::live::proof::frames::Frames;
use crate::live::proof::scan::{ScannedProcess, SpanLayout};
use crate::live::proof::timers::Timers;
use crate::live::tests::image::{G_FIELDS, Image, pc};
use crate::live::types::Types;

const START: u64 = 0x80_0000;
const PAGE: u64 = 8192;
/// The heap is a span of this many objects, and one of sudogs.
pub const OBJECTS: u64 = 40;
const OBJECT_SIZE: u64 = 64;
const SUDOG_SIZE: u64 = 32;
const MAX_GOROUTINES: u64 = 16;
const GROUP_WORDS: u64 = 18;
pub const RUNNABLE: u64 = 1;
pub const WAITING: u64 = 4;

pub struct World {
    pub code: Image,
    pub image: Image,
    types: Range<u64>,
    globals: Range<u64>,
    heap: u64,
    span: u64,
    allocated: u64,
    goroutines: Vec<u64>,
    timers: u64,
    /// The tables of methods of a `*cancelCtx`, as a child and as a parent, and the type of its channel.
    context_words: [u64; 3],
    has_swiss_maps: bool,
}

impl Memory for Mutex<World> {
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        let world = self.lock().unwrap();
        if address < START { &world.code } else { &world.image }.memory.read(address, buffer)
    }
}

impl World {
    pub fn new(has_swiss_maps: bool) -> Self {
        let mut image = Image::blank(START);
        let context_words = describe_runtime(&mut image, has_swiss_maps);
        let types = START..image.end();
        image.put(&vec![0; (image.end().next_multiple_of(PAGE) - image.end()) as usize]);
        let (heap, spans) = (image.put(&[0; 2 * PAGE as usize]), image.words(&[0; 2]));
        let allocated = image.words(&[u64::MAX]);
        let span = image.words(&[heap, 1, 1, 2, OBJECT_SIZE, OBJECTS, 0, allocated, 0]);
        let sudogs = image.words(&[heap + PAGE, 1, 1, 2, SUDOG_SIZE, MAX_GOROUTINES, MAX_GOROUTINES, allocated, 0]);
        image.set(spans, span);
        image.set(spans + 8, sudogs);
        let (timers, list) = (image.words(&[0; 2]), image.words(&[0; MAX_GOROUTINES as usize]));
        let processor = image.words(&[0, image.end() + 7 * 8, 0, 1, timers, 0, 1, 0]);
        let processors = image.words(&[processor]);
        let globals = image.words(&[list, 0, MAX_GOROUTINES, spans, 2, 8192, processors, 1, 1, 0, 0, 0, 0]);
        let (code, globals, timers) = (Image::new(TableFormat::Go120, 1), globals..image.end(), processor + 4 * 8);
        let goroutines = Vec::new();
        Self { code, image, types, globals, heap, span, allocated, goroutines, timers, context_words, has_swiss_maps }
    }

    pub fn object(&self, index: u64) -> u64 {
        self.heap + index * OBJECT_SIZE
    }

    /// One of four variables.
    pub fn global(&self, index: u64) -> u64 {
        self.globals.end - 8 * (index + 1)
    }

    pub fn free(&mut self, index: u64) {
        self.image.set(self.allocated, self.get(self.allocated) & !(1 << index));
    }

    pub fn add_finalizer(&mut self, index: u64, closure: u64) {
        let first = self.span + 8 * 8;
        let special = self.image.words(&[self.get(first), index * OBJECT_SIZE, 2, closure, 0, 0]);
        self.image.set(first, special);
    }

    /// There is room for one.
    pub fn set_timer(&mut self, argument: u64) {
        let timer = self.image.words(&[1, 0, 0, argument]);
        self.image.set(self.get(self.timers), timer);
        self.image.set(self.timers + 8, 1);
    }

    /// Its frames are of `runtime.gopark`, `main.work` and `runtime.goexit`, each with a local and a saved word.
    pub fn add_goroutine(&mut self, status: u64, stack: [[u64; 2]; 3], deferred: u64) -> u64 {
        let callers = [pc("main.work"), pc("runtime.goexit"), 0];
        let frames: Vec<_> = stack.iter().zip(callers).flat_map(|(&[local, saved], pc)| [local, saved, pc]).collect();
        let (sp, high) = (self.image.words(&frames), self.image.end());
        let defer = self.image.words(&[sp, deferred, 0]);
        let (g, id) = (self.image.end(), self.goroutines.len() as u64 + 1);
        self.image.words(&[&[sp, high, sp, pc("runtime.gopark"), g, 0, status, id][..], &[0; 12], &[defer]].concat());
        self.image.set(self.get(self.globals.start) + 8 * (id - 1), g);
        self.image.set(self.globals.start + 8, id);
        self.goroutines.push(g);
        g
    }

    /// Queues a goroutine's sudog on an object, where a global variable could reach it.
    pub fn add_sudog(&mut self, g: u64, object: u64) -> u64 {
        let sudog = self.heap + PAGE + SUDOG_SIZE * self.goroutines.iter().position(|&it| it == g).unwrap() as u64;
        self.image.set(sudog, g);
        self.image.set(sudog + 8, object);
        sudog
    }

    /// Makes an object a context. More than two children take a map of two groups.
    pub fn add_context(&mut self, index: u64, done: u64, children: &[u64]) {
        let [as_child, as_parent, channel] = self.context_words;
        let mut group = |children: &[u64], next| {
            let mut words: Vec<_> = [0x80].into_iter().chain(children.iter().flat_map(|&it| [as_child, it])).collect();
            words.resize(GROUP_WORDS as usize - 1, 0);
            words.push(next);
            self.image.words(&words)
        };
        let (few, rest) = children.split_at(children.len().min(2));
        let second = group(rest, 0);
        let first = group(few, if self.has_swiss_maps || rest.is_empty() { 0 } else { second });
        let (entries, tables) = if self.has_swiss_maps && !rest.is_empty() {
            let table = self.image.words(&[second, 1]);
            (self.image.words(&[table, table]), 2)
        } else {
            (first, 0)
        };
        let map = self.image.words(&[children.len() as u64, 0, entries, tables]);
        for (offset, value) in (0..).step_by(WORD).zip([as_parent, 0, channel, done, map]) {
            self.image.set(self.object(index) + offset, value);
        }
    }

    pub fn share(self) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(self))
    }

    pub fn types(&self) -> Option<Types> {
        Types::read(&self.image.memory, self.types.clone())
    }

    /// Overwrites a few words of the records, or of the tables that describe them.
    pub fn corrupt(&mut self, random: &mut fastrand::Rng) {
        let heap = self.heap;
        let image = if random.u8(..4) == 0 { &mut self.code } else { &mut self.image };
        let (start, bytes) = (image.memory.start, image.memory.bytes.clone());
        let offsets: Vec<_> = (0..bytes.len()).step_by(WORD).filter(|&at| word(&bytes, at) != 0).collect();
        for _ in 0..random.usize(1..12) {
            let [offset, other] = [(); 2].map(|()| *random.choice(&offsets).unwrap());
            let value = match random.u8(..7) {
                0 => random.u64(..),
                1 => u64::MAX - random.u64(..64),
                2 => random.u64(..64),
                3 => start + other as u64,
                4 => heap + random.u64(..2 * PAGE),
                5 => word(&bytes, other),
                _ => word(&bytes, offset) ^ (1 << random.u32(..64)),
            };
            image.set(start + offset as u64, value);
        }
    }

    fn get(&self, address: u64) -> u64 {
        word(&self.image.memory.bytes, (address - START) as usize)
    }
}

pub fn process(world: &Arc<Mutex<World>>) -> Option<ScannedProcess> {
    let (types, globals) = world.lock().map(|world| (world.types(), world.globals.clone())).unwrap();
    let (types, memory): (_, Arc<dyn Memory>) = (types?, world.clone());
    let layout = Layout::read(&types).ok()?;
    Some(ScannedProcess {
        list: GoroutineList::find(&*memory, &globals, &layout.g).ok()?,
        layout,
        spans: SpanLayout::read(&types, "go1.26.3").ok()?,
        timers: Timers::find(&*memory, &types, &globals).ok()?,
        contexts: Contexts::find(&*memory, &types).ok()?,
        shapes: Frames::new(&types).ok()?.shapes,
        globals: vec![(globals, 0)],
        memory,
    })
}

fn describe_runtime(image: &mut Image, has_swiss_maps: bool) -> [u64; 3] {
    let [word, pair, slice, group] =
        [1, 2, 3, GROUP_WORDS].map(|words| image.describe(TableFormat::Go120, "x", words, &[]));
    let map = (image.words(&[8, 0, 0, 0, 0, 0, 0, 0, group.0]), 8);
    let all = |names: &'static str, kind| names.split(' ').map(|name| (name, kind)).collect::<Vec<_>>();
    let mut record = |name, parts: &[Vec<_>]| image.describe(TableFormat::Go120, name, 0, &parts.concat());
    let stack = record("runtime.stack", &[all("lo hi", word)]);
    let sched = record("runtime.gobuf", &[all("sp pc g lr", word)]);
    let queue = record("runtime.waitq", &[all("first", word)]);
    record("runtime.g", &[all("stack", stack), all("sched", sched), all(G_FIELDS, word), all("timer _defer", word)]);
    record("runtime.sudog", &[all("g c next waitlink", word)]);
    record("runtime.hchan", &[all("qcount dataqsiz elemtype recvx", word), all("recvq sendq", queue)]);
    record("runtime._defer", &[all("sp fn link", word)]);
    record("runtime.pollDesc", &[all("fd rg rd wg wd", word)]);
    record("runtime.timer", &[all("when period", word), all("arg", pair)]);
    record("runtime.p", &[all("runq", word), all("deferpool timers", slice), all("deferpoolbuf", word)]);
    record(
        "runtime.mspan",
        &[all("startAddr npages state spanclass elemsize nelems freeindex allocBits specials", word)],
    );
    record("runtime.special", &[all("next offset kind", word)]);
    if has_swiss_maps {
        let groups = record("maps.groupsReference", &[all("data lengthMask", word)]);
        record("maps.table", &[all("groups", groups)]);
    }
    let value = record("atomic.Value", &[all("v", pair)]);
    let context = record("context.cancelCtx", &[all("Context", pair), all("done", value), all("children", map)]);
    let (pointer, channel) = (image.words(&[8, 0, 22 << 56, 0, 0, 0, context.0]), image.words(&[8, 0, 18 << 56]));
    [image.words(&[0, pointer]), image.words(&[pair.0, pointer]), channel]
}
