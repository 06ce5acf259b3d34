//! Remembers each function, location and stack, so that a repeated one costs one look-up.

mod pool;
mod table;
pub mod token;

use std::sync::Arc;

use super::grammar::Location;
use super::wait;
use crate::limits::{self, Limit};
use crate::model::{Frame, Label, Stack, Symbol, Wait};
pub use pool::Pool;
use table::Table;

/// A frame as the dump printed it: indexes of a function and a place.
pub type RawFrame = (u32, u32);

const NO_CREATOR: RawFrame = (u32::MAX, u32::MAX);

/// One reader's memory, kept from file to file.
#[derive(Default)]
pub struct Lexicon {
    /// The label that `--label` asks for.
    label: Option<Label>,
    pool: Arc<Pool>,
    functions: Lines<Function>,
    places: Lines<Place>,
    states: Lines<State>,
    files: Table<u8, Arc<str>>,
    /// By their frames, and then their creator or `NO_CREATOR`.
    stacks: Table<RawFrame, KnownStack>,
    stack_key: Vec<RawFrame>,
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
    /// An index into the lexicon's files.
    file: u32,
    pub line: u32,
    pub has_offset: bool,
    /// The latest frame that was here. A place is nearly always in one function.
    frame: Option<Arc<Frame>>,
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
    /// The runtime started the goroutine, as for a cleanup, and so prints no creator.
    pub is_started_by_runtime: bool,
}

impl Lexicon {
    pub fn new(label: Option<Label>, pool: Arc<Pool>) -> Lexicon {
        Lexicon { label, pool, ..Lexicon::default() }
    }

    /// An empty lexicon for another thread.
    pub fn sibling(&self) -> Lexicon {
        Lexicon::new(None, self.pool.clone())
    }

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
        self.functions.table[function].successor.map(|place| (place, self.places.table.key(place)))
    }

    /// The function that last followed a place, and its text.
    pub fn likely_caller(&self, place: u32) -> Option<(u32, &[u8])> {
        self.places.table[place].successor.map(|function| (function, self.functions.table.key(function)))
    }

    pub fn expect_place(&mut self, function: u32, place: u32) {
        self.functions.table[function].successor = Some(place);
    }

    pub fn expect_caller(&mut self, place: u32, function: u32) {
        self.places.table[place].successor = Some(function);
    }

    pub fn known_place(&self, text: &[u8]) -> Option<u32> {
        self.places.known(text)
    }

    pub fn add_function(&mut self, name: &[u8]) -> u32 {
        self.functions.add(name, || {
            let name = self.pool.names.share(with_star(without_type_arguments(&String::from_utf8_lossy(name))));
            Function { argument: argument_of(&name), name }
        })
    }

    pub fn add_place(&mut self, location: &Location) -> u32 {
        let Location { text, file, line, has_offset } = *location;
        self.places.add(text, || {
            let shared_name = || self.pool.names.share(String::from_utf8_lossy(file));
            let file = self.files.find(file).unwrap_or_else(|| self.files.add(file, shared_name()));
            Place { file, line, has_offset, frame: None }
        })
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
        &self.functions.table[index].value
    }

    pub fn place(&self, index: u32) -> &Place {
        &self.places.table[index].value
    }

    pub fn file(&self, place: u32) -> &str {
        &self.files[self.place(place).file]
    }

    pub fn state(&self, index: u32) -> &State {
        &self.states.table[index].value
    }

    pub fn stack(&self, index: u32) -> &KnownStack {
        &self.stacks[index]
    }

    /// A stack's frame or creator, as it was printed. The creator is one deeper than the outermost frame.
    #[inline]
    pub fn raw_frame(&self, stack: u32, depth: usize, is_creator: bool) -> Option<RawFrame> {
        let frames = self.stacks.key(stack);
        frames.get(depth).copied().filter(|_| is_creator == (depth + 1 == frames.len()))
    }

    #[inline]
    pub fn text_of(&self, (function, place): RawFrame) -> (&[u8], &[u8]) {
        (self.functions.table.key(function), self.places.table.key(place))
    }

    pub fn add_stack(&mut self, frames: &[RawFrame], creator: Option<RawFrame>) -> u32 {
        self.stack_key.clear();
        self.stack_key.extend_from_slice(frames);
        self.stack_key.push(creator.unwrap_or(NO_CREATOR));
        if let Some(index) = self.stacks.find(&self.stack_key) {
            return index;
        }
        let printed: Vec<_> = frames.iter().map(|&frame| self.frame(frame)).collect();
        let creator = creator.map(|frame| self.frame(frame));
        let is_recovering =
            printed.iter().skip_while(|frame| frame.is_runtime).any(|frame| &*frame.function == "panic");
        let outermost = printed.iter().rfind(|frame| &*frame.function != "runtime.goexit");
        let is_started_by_runtime = outermost.is_none_or(|frame| frame.is_runtime);
        let panicking = panicking_depth(&printed);
        let stack = Stack { panicking, ..Stack::new(visible_frames(printed, creator.as_deref()), creator) };
        let (wait, stack) = (wait::from_frames(&stack.frames), self.pool.stacks.share(stack));
        self.stacks.add(&self.stack_key, KnownStack { stack, wait, is_recovering, is_started_by_runtime })
    }

    pub fn check_size(&self) -> Result<(), Limit> {
        let lines = self.functions.table.bytes() + self.places.table.bytes() + self.states.table.bytes();
        Limit::Distinct.check(lines + self.stacks.bytes() > limits::DISTINCT_BYTES)
    }

    fn frame(&mut self, (function, place): RawFrame) -> Arc<Frame> {
        let (name, place) = (&self.functions.table[function].value.name, &mut self.places.table[place].value);
        place.frame.take_if(|frame| !Arc::ptr_eq(&frame.function, name));
        let new = || self.pool.frames.share(Frame::new(name.clone(), self.files[place.file].clone(), place.line));
        place.frame.get_or_insert_with(new).clone()
    }
}

/// The distinct lines of one kind, and what each means.
struct Lines<T> {
    table: Table<u8, Line<T>>,
    /// The number of the text being read.
    text: u32,
}

struct Line<T> {
    value: T,
    /// The number of the latest text that had this line.
    text: u32,
    /// The line that last came after this one.
    successor: Option<u32>,
}

impl<T> Default for Lines<T> {
    fn default() -> Self {
        Lines { table: Table::default(), text: 0 }
    }
}

impl<T> Lines<T> {
    fn known(&self, key: &[u8]) -> Option<u32> {
        self.table.find(key).filter(|&index| self.table[index].text == self.text)
    }

    fn add(&mut self, key: &[u8], value: impl FnOnce() -> T) -> u32 {
        let Some(index) = self.table.find(key) else {
            return self.table.add(key, Line { value: value(), text: self.text, successor: None });
        };
        let line = &mut self.table[index];
        if line.text != self.text {
            (line.text, line.successor) = (self.text, None);
        }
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
        // A listener stays where it is on the heap, and so tells one run of a server from the next.
        "poll.(*FD).Accept" if symbol.is_standard() => Argument::Receiver,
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
