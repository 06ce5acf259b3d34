//! Remembers each function, location and stack, so that a repeated one costs one look-up.

use std::sync::Arc;

use foldhash::HashMap;

use super::grammar::Location;
use super::wait;
use crate::limits::{self, Limit};
use crate::model::{Frame, Label, Stack, Symbol, Wait};

/// A frame as the dump printed it: indexes of a function and a place.
pub type RawFrame = (u32, u32);

/// One reader's memory, kept from file to file so that the processes of a fleet share their stacks.
#[derive(Default)]
pub struct Lexicon {
    /// That of `--label`.
    pub label: Option<Label>,
    functions: Table<Function>,
    places: Table<Place>,
    states: Table<State>,
    frames: HashMap<RawFrame, Arc<Frame>>,
    stack_indexes: HashMap<Box<[u64]>, u32>,
    stacks: Vec<KnownStack>,
    stack_key: Vec<u64>,
    stack_bytes: usize,
}

pub struct Function {
    pub name: Arc<str>,
    pub argument: Argument,
}

/// What a function's first argument tells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Argument {
    Nothing,
    Receiver,
    /// The address of a lock, or the length of a sleep.
    Operand,
    /// A semaphore that lies a few bytes inside its lock.
    Semaphore,
}

pub struct Place {
    pub file: Arc<str>,
    pub line: u32,
    pub has_offset: bool,
}

pub struct State {
    pub text: Arc<str>,
    pub wait: Wait,
    pub leaked: bool,
}

pub struct KnownStack {
    pub stack: Arc<Stack>,
    /// The wait that the visible frames name, if any.
    pub wait: Option<Wait>,
    /// Something called `panic`, and deferred code is running above it.
    pub is_recovering: bool,
    /// The runtime started it, as it does for a cleanup, and so prints no creator.
    pub is_started_by_runtime: bool,
}

impl Lexicon {
    /// Whether a set of labels holds the one that the user asked for.
    pub fn picks(&self, set: Option<&str>) -> bool {
        self.label.as_ref().zip(set).is_some_and(|(label, set)| label.is_in(set))
    }

    /// Makes every line new again. A known line takes a short cut, and what a file yields must not
    /// depend on which files its thread happened to read before.
    pub fn start_text(&mut self) {
        self.functions.text += 1;
        self.places.text += 1;
    }

    pub fn known_function(&self, name: &[u8]) -> Option<u32> {
        self.functions.known(name)
    }

    /// The place that last followed a function, and its text.
    pub fn likely_place(&self, function: u32) -> Option<(u32, &[u8])> {
        self.functions.successors[function as usize].map(|place| (place, &*self.places.texts[place as usize]))
    }

    /// The function that last followed a place, and its text.
    pub fn likely_caller(&self, place: u32) -> Option<(u32, &[u8])> {
        self.places.successors[place as usize].map(|function| (function, &*self.functions.texts[function as usize]))
    }

    pub fn expect_place(&mut self, function: u32, place: u32) {
        self.functions.successors[function as usize] = Some(place);
    }

    pub fn expect_caller(&mut self, place: u32, function: u32) {
        self.places.successors[place as usize] = Some(function);
    }

    pub fn known_place(&self, text: &[u8]) -> Option<u32> {
        self.places.known(text)
    }

    pub fn add_function(&mut self, name: &[u8]) -> u32 {
        self.functions.add(name, || {
            let name: Arc<str> = with_star(without_type_arguments(&String::from_utf8_lossy(name))).into();
            Function { argument: argument_of(&name), name }
        })
    }

    pub fn add_place(&mut self, location: &Location) -> u32 {
        let Location { text, file, line, has_offset } = *location;
        self.places.add(text, || Place { file: String::from_utf8_lossy(file).into(), line, has_offset })
    }

    /// The place of a frame for which the dump gives none.
    pub fn unknown_place(&mut self) -> u32 {
        self.add_place(&Location { text: b":0", file: b"", line: 0, has_offset: false })
    }

    pub fn add_state(&mut self, text: &[u8]) -> u32 {
        self.states.add(text, || {
            let text = String::from_utf8_lossy(text);
            let leaked = text.contains("leaked");
            let text = [" (leaked)", " (scan)"].iter().fold(text.into_owned(), |text, mark| text.replace(mark, ""));
            State { wait: wait::from_state(&text), text: text.into(), leaked }
        })
    }

    pub fn function(&self, index: u32) -> &Function {
        &self.functions.values[index as usize]
    }

    pub fn place(&self, index: u32) -> &Place {
        &self.places.values[index as usize]
    }

    pub fn state(&self, index: u32) -> &State {
        &self.states.values[index as usize]
    }

    pub fn stack(&self, index: u32) -> &KnownStack {
        &self.stacks[index as usize]
    }

    pub fn add_stack(&mut self, frames: &[RawFrame], creator: Option<RawFrame>) -> u32 {
        let packed = |&(function, place): &RawFrame| u64::from(function) << 32 | u64::from(place);
        self.stack_key.clear();
        self.stack_key.extend(frames.iter().map(packed));
        self.stack_key.push(creator.as_ref().map_or(u64::MAX, packed));
        if let Some(&index) = self.stack_indexes.get(self.stack_key.as_slice()) {
            return index;
        }
        let printed: Vec<_> = frames.iter().map(|&frame| self.frame(frame)).collect();
        let creator = creator.map(|frame| self.frame(frame));
        let is_recovering =
            printed.iter().skip_while(|frame| frame.is_runtime).any(|frame| &*frame.function == "panic");
        let outermost = printed.iter().rfind(|frame| &*frame.function != "runtime.goexit");
        let is_started_by_runtime = outermost.is_none_or(|frame| frame.is_runtime);
        let panicking = panicking_depth(&printed);
        let stack = Arc::new(Stack { panicking, ..Stack::new(visible_frames(printed, creator.as_deref()), creator) });
        let index = self.stacks.len() as u32;
        self.stack_bytes += ENTRY_BYTES + 16 * frames.len();
        self.stacks.push(KnownStack {
            wait: wait::from_frames(&stack.frames),
            stack,
            is_recovering,
            is_started_by_runtime,
        });
        self.stack_indexes.insert(self.stack_key.as_slice().into(), index);
        index
    }

    pub fn check_size(&self) -> Result<(), Limit> {
        let tables = self.functions.bytes + self.places.bytes + self.states.bytes;
        Limit::Distinct.check(tables + self.stack_bytes + ENTRY_BYTES * self.frames.len() > limits::DISTINCT_BYTES)
    }

    fn frame(&mut self, raw: RawFrame) -> Arc<Frame> {
        let (function, place) = (&self.functions.values[raw.0 as usize], &self.places.values[raw.1 as usize]);
        let new = || Arc::new(Frame::new(function.name.clone(), place.file.clone(), place.line));
        self.frames.entry(raw).or_insert_with(new).clone()
    }
}

/// Roughly what an entry costs apart from its text.
const ENTRY_BYTES: usize = 200;

struct Table<T> {
    /// Each entry's index, and the latest text that had it.
    indexes: HashMap<Arc<[u8]>, (u32, u32)>,
    /// The number of the text being read.
    text: u32,
    values: Vec<T>,
    texts: Vec<Arc<[u8]>>,
    /// For each entry, the line that last came after it.
    successors: Vec<Option<u32>>,
    bytes: usize,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table {
            indexes: HashMap::default(),
            text: 0,
            values: Vec::new(),
            texts: Vec::new(),
            successors: Vec::new(),
            bytes: 0,
        }
    }
}

impl<T> Table<T> {
    fn known(&self, key: &[u8]) -> Option<u32> {
        self.indexes.get(key).filter(|(_, text)| *text == self.text).map(|(index, _)| *index)
    }

    fn add(&mut self, key: &[u8], value: impl FnOnce() -> T) -> u32 {
        if let Some((index, text)) = self.indexes.get_mut(key) {
            if std::mem::replace(text, self.text) != self.text {
                self.successors[*index as usize] = None;
            }
            return *index;
        }
        let index = self.values.len() as u32;
        self.values.push(value());
        self.texts.push(key.into());
        self.successors.push(None);
        self.indexes.insert(self.texts[index as usize].clone(), (index, self.text));
        self.bytes += ENTRY_BYTES + 2 * key.len();
        index
    }
}

/// Protobuf profiles spell out the type arguments that the text forms print as `[...]`.
fn without_type_arguments(name: &str) -> String {
    match (name.find('['), name.rfind(']')) {
        (Some(open), Some(close)) if open < close => format!("{}[...]{}", &name[..open], &name[close + 1..]),
        _ => name.to_owned(),
    }
}

/// Markdown takes the star of `(*T)` for emphasis, and drops it or writes it back as `_`. Go puts a
/// receiver in brackets only for its star, or in old releases for a method value.
fn with_star(name: String) -> String {
    match name.split_once(".(") {
        Some((package, rest)) if !rest.starts_with('*') && !rest.ends_with("-fm") => {
            format!("{package}.(*{}", rest.strip_prefix('_').unwrap_or(rest))
        }
        _ => name,
    }
}

fn argument_of(function: &str) -> Argument {
    let symbol = Symbol::new(function);
    match symbol.short {
        "runtime.semacquire1" => Argument::Semaphore,
        // Other frames of a lock wait print rubbish in Go 1.17, without the `?` that would say so.
        "sync.(*Mutex).lockSlow" | "poll.(*fdMutex).rwlock" | "time.Sleep" if symbol.is_standard() => Argument::Operand,
        // Such a function is usually given the locked object first.
        _ if symbol.needs_lock() && !symbol.is_standard() => Argument::Receiver,
        short if short.contains(".(*") && !symbol.is_closure && !symbol.is_standard() => Argument::Receiver,
        _ => Argument::Nothing,
    }
}

/// Drops the frames that only some forms of dump show, so that all forms agree on a stack.
fn visible_frames(mut frames: Vec<Arc<Frame>>, creator: Option<&Frame>) -> Vec<Arc<Frame>> {
    let shows_wrappers = frames.last().is_some_and(|frame| &*frame.function == "runtime.goexit");
    if shows_wrappers && frames.len() > 1 {
        frames.pop();
    }
    if frames.iter().all(|frame| is_hidden(frame)) {
        return frames;
    }
    frames.retain(|frame| !is_hidden(frame));
    // Go 1.18 to 1.21 name the wrapper of a `go` statement like a closure. Only its line gives it away.
    if let (true, [_, .., outermost], Some(creator)) = (shows_wrappers, frames.as_slice(), creator)
        && (&outermost.file, outermost.line) == (&creator.file, creator.line)
        && outermost.line > 0
        && outermost.symbol().is_closure
    {
        frames.pop();
    }
    frames
}

/// How many visible frames lie above the latest panic. Tracebacks and profiles name it differently.
fn panicking_depth(printed: &[Arc<Frame>]) -> Option<usize> {
    let panic = printed.iter().position(|frame| matches!(&*frame.function, "panic" | "runtime.gopanic"))?;
    let has_caller = printed[panic..].iter().any(|frame| !is_hidden(frame));
    has_caller.then(|| printed[..panic].iter().filter(|frame| !is_hidden(frame)).count())
}

fn is_hidden(frame: &Frame) -> bool {
    frame.is_runtime || is_wrapper(frame)
}

fn is_wrapper(frame: &Frame) -> bool {
    let stem = frame.function.trim_end_matches(|c: char| c.is_ascii_digit());
    [".gowrap", ".deferwrap", "·dwrap·"].iter().any(|suffix| stem.ends_with(suffix))
        || frame.file.starts_with("<autogenerated")
}
