//! Remembers each function, file and stack, so that a repeated one costs one look-up.

mod pool;
pub mod table;
pub mod token;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::grammar::{self, Location};
use super::wait;
use crate::limits::{self, Limit};
use crate::model::{Elided, Frame, FunctionName, Label, Stack, Symbol, Wait, without_type_arguments};
pub use pool::Pool;
use table::Table;

/// A frame as the dump printed it: the index of a function, and a place.
pub type RawFrame = (u32, Place);

const NO_CREATOR: RawFrame = (u32::MAX, Place { file: 0, line: 0 });
/// Stands for a function in the last part of a key, which then says where frames were left out, and how many.
const ELISION: u32 = u32::MAX - 1;
/// Roughly what a frame costs in the pool and in the report.
const FRAME_BYTES: usize = 300;

/// One reader's memory, kept from file to file.
#[derive(Default)]
pub struct Lexicon {
    /// The label that `--label` asks for.
    label: Option<Label>,
    pool: Arc<Mutex<Pool>>,
    /// How many frames the pool held when this reader last added a stack.
    pooled_frames: usize,
    functions: Table<u8, Function>,
    files: Table<u8, Arc<str>>,
    states: Table<u8, State>,
    /// By their frames, then their creator or `NO_CREATOR`, and then any `ELISION`.
    stacks: Table<RawFrame, KnownStack>,
    stack_key: Vec<RawFrame>,
}

pub struct Function {
    pub name: FunctionName,
    pub first_argument: FirstArgument,
    /// The name is spelt as the runtime spells those of Go functions.
    is_plain: bool,
}

/// What a function's first argument tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FirstArgument {
    #[default]
    Nothing,
    Receiver,
    /// The address of a lock, or the length of a sleep.
    Operand,
    /// A semaphore that lies a few bytes inside its lock.
    Semaphore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// An index into the lexicon's files.
    file: u32,
    pub line: u32,
}

pub struct State {
    pub text: Arc<String>,
    pub wait: Wait,
    pub leaked: bool,
}

pub struct KnownStack {
    pub stack: Arc<Stack>,
    /// The wait that the visible frames name, if any.
    pub wait: Option<Wait>,
    /// The goroutine has called `panic`, and is now running deferred code.
    pub is_recovering: bool,
    /// The runtime started the goroutine, as for a cleanup, and so prints no creator.
    pub is_started_by_runtime: bool,
}

impl Lexicon {
    pub fn new(label: Option<Label>, pool: Arc<Mutex<Pool>>) -> Lexicon {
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

    pub fn add_function(&mut self, printed: &[u8]) -> u32 {
        self.functions.find_or_add(printed, || {
            let name = with_star(without_type_arguments(&String::from_utf8_lossy(printed))).into();
            let name = lock(&self.pool).function(name);
            Function { first_argument: first_argument_of(name.symbol()), name, is_plain: is_plain_name(printed) }
        })
    }

    /// Returns nothing for a name that only its surroundings could show to be a function's.
    pub fn add_plain_function(&mut self, printed: &[u8]) -> Option<u32> {
        match self.functions.find(printed) {
            Some(index) => self.functions[index].is_plain.then_some(index),
            None => is_plain_name(printed).then(|| self.add_function(printed)),
        }
    }

    pub fn add_place(&mut self, location: &Location) -> Place {
        match location.has_offset || may_be_source(location.file) {
            true => self.add_line(location.file, location.line),
            false => self.unknown_place(),
        }
    }

    pub fn add_line(&mut self, file: &[u8], line: u32) -> Place {
        Place { file: self.files.find_or_add(file, || lock(&self.pool).file(&String::from_utf8_lossy(file))), line }
    }

    /// The place of a frame for which the dump gives none.
    pub fn unknown_place(&mut self) -> Place {
        self.add_line(b"", 0)
    }

    pub fn add_state(&mut self, text: &[u8]) -> u32 {
        self.states.find_or_add(text, || {
            let text = String::from_utf8_lossy(text);
            let leaked = text.contains("leaked");
            let text = [" (leaked)", " (scan)"].iter().fold(text.into_owned(), |text, mark| text.replace(mark, ""));
            let text = wait::own_state(&text);
            State { wait: wait::from_state(text), text: Arc::new(text.to_owned()), leaked }
        })
    }

    pub fn function(&self, index: u32) -> &Function {
        &self.functions[index]
    }

    pub fn file(&self, place: Place) -> &str {
        &self.files[place.file]
    }

    pub fn state(&self, index: u32) -> &State {
        &self.states[index]
    }

    pub fn stack(&self, index: u32) -> &KnownStack {
        &self.stacks[index]
    }

    pub fn add_stack(&mut self, frames: &[RawFrame], creator: Option<RawFrame>) -> u32 {
        self.add_elided_stack(frames, creator, None)
    }

    pub fn add_elided_stack(&mut self, frames: &[RawFrame], creator: Option<RawFrame>, elided: Option<Elided>) -> u32 {
        self.stack_key.clear();
        self.stack_key.extend_from_slice(frames);
        self.stack_key.push(creator.unwrap_or(NO_CREATOR));
        if let Some(Elided { depth, count }) = elided {
            self.stack_key.push((ELISION, Place { file: depth as u32, line: count.unwrap_or(0) }));
        }
        self.stacks.find_or_add(&self.stack_key, || {
            let mut pool = lock(&self.pool);
            let mut frame = |&(function, place): &RawFrame| {
                pool.frame(&self.functions[function].name, &self.files[place.file], place.line)
            };
            let (printed, creator) = (frames.iter().map(&mut frame).collect(), creator.as_ref().map(frame));
            self.pooled_frames = pool.frame_count();
            drop(pool);
            KnownStack::new(printed, creator, elided, &self.pool)
        })
    }

    pub fn check_size(&self) -> Result<(), Limit> {
        let names = self.functions.bytes() + self.files.bytes() + self.states.bytes();
        Limit::Distinct.check(names + self.pooled_frames * FRAME_BYTES + self.stacks.bytes() > limits::DISTINCT_BYTES)
    }
}

impl KnownStack {
    fn new(
        printed: Vec<Arc<Frame>>,
        creator: Option<Arc<Frame>>,
        elided: Option<Elided>,
        pool: &Mutex<Pool>,
    ) -> KnownStack {
        let is_recovering =
            printed.iter().skip_while(|frame| frame.is_runtime).any(|frame| &*frame.function == "panic");
        let outermost = printed.iter().rfind(|frame| &*frame.function != "runtime.goexit");
        let is_started_by_runtime = outermost.is_none_or(|frame| frame.is_runtime);
        let panicking = panicking_depth(&printed);
        let visible_above = |depth: usize| printed[..depth].iter().filter(|frame| !is_hidden(frame)).count();
        let elided = elided.map(|elided| Elided { depth: visible_above(elided.depth), ..elided });
        let frames = visible_frames(printed, creator.as_deref());
        let elided = elided.map(|elided| Elided { depth: elided.depth.min(frames.len()), ..elided });
        let stack = Stack { panicking, elided, ..Stack::new(frames, creator) };
        let (wait, stack) = (wait::from_frames(&stack.frames), lock(pool).stack(stack));
        KnownStack { stack, wait, is_recovering, is_started_by_runtime }
    }
}

fn lock(pool: &Mutex<Pool>) -> MutexGuard<'_, Pool> {
    pool.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a path may name a source file. A line of the log can land in the middle of a crash's location, and then
/// anything before a port or a time of day would pass for one.
fn may_be_source(path: &[u8]) -> bool {
    let name = path.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or(path);
    let has = |text: &[u8], part: &str| memchr::memmem::find(text, part.as_bytes()).is_some();
    let is_text = has(path, "\"") || has(path, "://") || has(name, "=");
    let runs_on = name.windows(4).any(|part| part.starts_with(b".go") && part[3] != b'.');
    !is_text && (name.ends_with(b".go") || !(has(name, " ") || runs_on))
}

pub fn is_plain_name(name: &[u8]) -> bool {
    name.first().is_some_and(u8::is_ascii_alphabetic) && matches!(grammar::function_name(name), Ok(([], _)))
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

fn first_argument_of(symbol: Symbol) -> FirstArgument {
    match symbol.short {
        "runtime.semacquire1" => FirstArgument::Semaphore,
        // Other frames of a lock wait print rubbish in Go 1.17, without the `?` that would say so.
        "sync.(*Mutex).lockSlow" | "poll.(*fdMutex).rwlock" | "time.Sleep" if symbol.is_standard() => {
            FirstArgument::Operand
        }
        // A listener stays where it is on the heap, and so tells one run of a server from the next.
        "poll.(*FD).Accept" if symbol.is_standard() => FirstArgument::Receiver,
        // Such a function is usually given the locked object first.
        _ if symbol.needs_lock() && !symbol.is_standard() => FirstArgument::Receiver,
        _ if symbol.has_pointer_receiver() && !symbol.is_closure && !symbol.is_standard() => FirstArgument::Receiver,
        _ => FirstArgument::Nothing,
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

/// How many visible frames lie above the latest panic. Tracebacks name its frame `panic`, and profiles `gopanic`.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_code_may_name_any_kind_of_source_file() {
        for path in ["a/index.html.ego", "a/lex.go.rl", "yaccpar", "?", "C:/Temp/{1F}/my app.go", "/ci/os=linux/a.go"] {
            assert!(may_be_source(path.as_bytes()), "{path}");
        }
    }
}
