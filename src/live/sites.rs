//! All that a dump needs to know of a place in the code, worked out once for each place.

use std::sync::Arc;

use foldhash::HashMap;

use super::error::Mismatch;
use super::functions::{Function, Functions};
use super::memory::{Memory, WORD};
use super::module::{Architecture, Module};
use super::template::Template;
use super::types::{Types, type_name};
use crate::model::live::without_struct_tags;
use crate::model::without_type_arguments;

/// Far more than real stacks hold. A cache that reaches it starts again.
const MAX_CACHED: usize = 1 << 16;
/// Each plugin adds a module.
const MAX_MODULES: usize = 256;
/// The compiler's budget for inlining ends a chain well before this.
const MAX_INLINED: usize = 128;
/// The linker marks this function, which every program has, as a wrapper.
const KNOWN_WRAPPER: &str = "runtime.deferreturn";
/// The runtime's goroutines that call the program's finalizers and cleanups.
pub const FINALIZER_LOOPS: [&str; 3] = ["runtime.runfinq", "runtime.runFinalizers", "runtime.runCleanups"];

/// How a frame came to be left.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Exit {
    /// By a call: its pc is the instruction after the call.
    Call,
    /// By a signal: its pc is the instruction itself.
    Trap,
}

pub struct CallSite {
    /// The address of the function that owns the frame.
    pub entry: u64,
    /// Innermost first. The last is the function that owns the frame.
    pub calls: Vec<Call>,
    pub arguments: Template,
    /// The bytes from the stack pointer to the caller's, the return address included.
    pub frame_size: Option<usize>,
    pub is_top_frame: bool,
    /// The function moves the stack pointer in ways that its table does not follow.
    pub switches_stack: bool,
    pub caller_exit: Exit,
}

pub struct Call {
    pub name: String,
    /// As `file:line`, with the offset in the function unless it was inlined.
    pub position: String,
    pub is_inlined: bool,
    pub is_wrapper: bool,
    pub is_internal: bool,
    /// Go hides wrappers, but shows one that calls this function, because the panic began there.
    pub starts_panic: bool,
}

/// The function in which a goroutine began.
pub struct Start {
    pub owner: GoroutineKind,
    pub call: Option<Call>,
}

/// `isSystemGoroutine` of `runtime/traceback.go`.
#[derive(Clone, Copy, PartialEq)]
pub enum GoroutineKind {
    Program,
    Runtime,
    /// The program's while it is in a finalizer or cleanup.
    Finalizers,
}

pub struct Sites {
    /// The program's own, and then those of its plugins.
    pub modules: Vec<Functions>,
    wrapper_id: u8,
    sites: HashMap<(u64, Exit), Arc<CallSite>>,
    starts: HashMap<u64, Arc<Start>>,
    creators: HashMap<u64, Arc<Option<Call>>>,
}

impl Sites {
    pub fn read(memory: &dyn Memory, program: Module) -> Result<Self, Mismatch> {
        let modules = vec![Functions::read(memory, program)?];
        let wrapper = modules[0].named(memory, KNOWN_WRAPPER);
        let wrapper_id = wrapper.map(|function| function.id).filter(|&id| id != 0);
        let wrapper_id = wrapper_id.ok_or("its function table does not name the runtime's functions")?;
        Ok(Self { modules, wrapper_id, sites: <_>::default(), starts: <_>::default(), creators: <_>::default() })
    }

    /// Reads the tables of the plugins that have been loaded since the last call.
    pub fn add_plugins(&mut self, memory: &dyn Memory, types: &Types) -> Result<(), Mismatch> {
        while let Some(plugin) = self.modules[self.modules.len() - 1].module.next(memory, types)? {
            if self.modules.len() == MAX_MODULES {
                return Err("its list of modules does not end".into());
            }
            self.modules.push(Functions::read(memory, plugin)?);
            // A goroutine may have been seen in the plugin's code before its tables were.
            self.starts.clear();
            self.creators.clear();
        }
        Ok(())
    }

    pub fn architecture(&self) -> Architecture {
        self.modules[0].module.architecture
    }

    pub fn at(&mut self, memory: &dyn Memory, pc: u64, exit: Exit) -> Option<Arc<CallSite>> {
        if let Some(site) = self.sites.get(&(pc, exit)) {
            return Some(site.clone());
        }
        let site = self.describe(&self.function(memory, pc)?, pc, exit);
        Some(remember(&mut self.sites, (pc, exit), site))
    }

    pub fn start(&mut self, memory: &dyn Memory, pc: u64) -> Arc<Start> {
        if let Some(start) = self.starts.get(&pc) {
            return start.clone();
        }
        let function = self.function(memory, pc);
        let owner = function.as_ref().map_or(GoroutineKind::Program, |function| owner(&function.name()));
        let wrapped = function.as_ref().and_then(|function| self.function(memory, function.wrapped()?));
        let call = wrapped.or(function).map(|function| self.own_call(&function, function.entry, function.entry));
        remember(&mut self.starts, pc, Start { owner, call })
    }

    /// The `go` statement that returns to `pc`, unless the runtime would hide it.
    pub fn creator(&mut self, memory: &dyn Memory, pc: u64) -> Arc<Option<Call>> {
        if let Some(creator) = self.creators.get(&pc) {
            return creator.clone();
        }
        let function = self.function(memory, pc);
        let call = function.map(|function| self.own_call(&function, pc, instruction(&function, pc, Exit::Call)));
        remember(&mut self.creators, pc, call.filter(|call| !call.is_wrapper && !call.is_internal))
    }

    /// `None` for a type that was made at run time.
    pub fn type_name(&self, memory: &dyn Memory, descriptor: u64) -> Option<String> {
        let mut sections = self.modules.iter().map(|functions| &functions.module.types);
        let name = type_name(memory, sections.find(|types| types.contains(&descriptor))?.start, descriptor)?;
        Some(without_struct_tags(&name).into_owned())
    }

    pub fn function<'a>(&'a self, memory: &'a dyn Memory, pc: u64) -> Option<Function<'a>> {
        self.modules.iter().find_map(|functions| functions.containing(memory, pc))
    }

    fn describe(&self, function: &Function, pc: u64, exit: Exit) -> CallSite {
        let mut place = instruction(function, pc, exit);
        let arguments = Template::of_arguments(function, place);
        let mut calls = Vec::new();
        while let Some(inlined) = function.inlined_at(place).filter(|_| calls.len() < MAX_INLINED) {
            calls.push(Call { is_inlined: true, ..self.call(&inlined.name, inlined.id, function.position(place)) });
            place = inlined.caller_pc;
        }
        calls.push(self.own_call(function, pc, place));
        let name = function.name();
        let is_injected = matches!(&*name, "runtime.sigpanic" | "runtime.asyncPreempt" | "runtime.debugCallV2");
        let pushed_by_call = if self.architecture() == Architecture::Amd64 { WORD } else { 0 };
        CallSite {
            entry: function.entry,
            calls,
            arguments,
            frame_size: function.frame_size(pc).map(|size| size as usize + pushed_by_call),
            is_top_frame: function.is_top_frame(),
            // A callback from C leaves a frame on each stack that can be unwound as usual.
            switches_stack: function.writes_sp() && name != "runtime.cgocallback",
            caller_exit: if is_injected { Exit::Trap } else { Exit::Call },
        }
    }

    fn own_call(&self, function: &Function, pc: u64, place: u64) -> Call {
        let position = match pc.wrapping_sub(function.entry) {
            0 => function.position(place),
            offset => format!("{} +{offset:#x}", function.position(place)),
        };
        self.call(&function.name(), function.id, position)
    }

    fn call(&self, name: &str, id: u8, position: String) -> Call {
        Call {
            name: printed_name(name),
            position,
            is_inlined: false,
            is_wrapper: id == self.wrapper_id,
            is_internal: is_internal(name),
            starts_panic: matches!(name, "runtime.gopanic" | "runtime.sigpanic" | "runtime.panicwrap"),
        }
    }
}

fn remember<K: std::hash::Hash + Eq, V>(cache: &mut HashMap<K, Arc<V>>, key: K, value: V) -> Arc<V> {
    if cache.len() >= MAX_CACHED {
        cache.clear();
    }
    cache.entry(key).or_insert(Arc::new(value)).clone()
}

/// An address within the instruction at which the frame was left.
fn instruction(function: &Function, pc: u64, exit: Exit) -> u64 {
    if exit == Exit::Call && pc > function.entry { pc - 1 } else { pc }
}

fn owner(start: &str) -> GoroutineKind {
    match start {
        "runtime.main" | "runtime.corostart" => GoroutineKind::Program,
        _ if FINALIZER_LOOPS.contains(&start) => GoroutineKind::Finalizers,
        _ if start.starts_with("runtime.") => GoroutineKind::Runtime,
        _ => GoroutineKind::Program,
    }
}

/// Whether Go's traceback hides a function because of its name, as `showfuncinfo` does.
fn is_internal(name: &str) -> bool {
    let Some(inner) = name.strip_prefix("runtime.") else { return !name.contains('.') };
    let is_exported = |name: &str| name.starts_with(|first: char| first.is_ascii_uppercase());
    match inner.rsplit_once('.') {
        Some((receiver, method)) => !(is_exported(receiver.trim_start_matches("(*")) && is_exported(method)),
        None => !(is_exported(inner) || matches!(inner, "runFinalizers" | "runCleanups")),
    }
}

fn printed_name(name: &str) -> String {
    // The compiler names some functions of its own after a type.
    match &*without_struct_tags(name) {
        "runtime.gopanic" => "panic".to_owned(),
        name => without_type_arguments(name),
    }
}
