//! What a stack is doing, judged from its frames and the rule tables alone.

use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::Serialize;
use smallvec::SmallVec;

use super::naming::{self, NAMING_DEPTH};
use super::rule_choice::{fitting_rules, wait_rule};
use crate::model::source_path::{SourcePath, module_folder};
use crate::model::{Frame, Stack, Wait, shared};
use crate::rules::{Knowledge, Rule, RuleKind, Rules};

#[derive(PartialEq, Eq, Hash)]
pub struct Role<'a> {
    /// The site is the frame whose code chose to wait: the innermost one outside the standard library, the library of
    /// `rule`, and any wrapper of a lock.
    pub site: Option<usize>,
    /// The frame that a maintainer would open: the program's own if there is one.
    pub focus: usize,
    /// Whose code each frame is.
    pub origins: Origins,
    /// The known libraries on the stack.
    pub libraries: Vec<&'a str>,
    /// What the tables say about the wait itself.
    pub rule: Option<&'a Rule>,
    /// The request, call or test that the goroutine is in the middle of.
    pub work: Option<&'a Rule>,
    pub rest: Option<Rest<'a>>,
    /// A request is in the wait, and the rule that calls the wait idle knows nothing of that request.
    pub rests_in_request: bool,
    /// The rule tables say that this work, or this idle wait, never rightly lasts for ever.
    pub is_bounded: bool,
    /// The stack is a stream or a long poll, or is named like one, and so may rightly last for ever.
    pub may_last: bool,
    /// A known library has called the code that waits, to serve a stream.
    pub serves_stream: bool,
    /// The wait is not in the handler or the loop itself, but in a function that it has called.
    pub is_in_helper: bool,
    /// The wait is inside a library that the program's own code has called.
    pub is_in_library: bool,
    /// The site is named like a function that is meant to block, such as `Run`. A library's `Wait` may be for one
    /// answer, so there the program's own caller must be named so too.
    pub is_named_to_rest: bool,
    pub is_main: bool,
}

/// Whose code a frame is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Standard,
    Library,
    Own,
}

/// One for each frame of a stack. The usual stack needs no allocation.
pub type Origins = SmallVec<[Origin; 16]>;

/// Why a stack is idle as expected.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rest<'a> {
    Known {
        rule: &'a Rule,
        library: Option<&'a str>,
    },
    TakingDump,
    Runtime,
    MainWaits,
    /// The source shows a loop that waits for its next piece of work.
    Serves,
    /// The source shows a wait for nothing but a stop signal.
    AwaitsStop,
}

impl<'a> Rest<'a> {
    pub fn library(self) -> Option<&'a str> {
        if let Rest::Known { library, .. } = self { library } else { None }
    }
}

/// All that a role depends on: the stack's signature, its wait, and a hash of the file of `main.main`.
type RoleKey = (u64, Wait, u64);

/// Works out roles, and caches them for the other processes of a fleet.
pub struct Roles<'a> {
    rules: &'a Rules,
    knowledge: HashMap<u64, Knowledge<'a>>,
    /// By function and by a hash of the file of `main.main`.
    origins: HashMap<(u64, u64), Origin>,
    roles: HashMap<RoleKey, Rc<Role<'a>>>,
    /// One copy of each role, since many stacks have the same.
    distinct: HashSet<Rc<Role<'a>>>,
}

impl<'a> Roles<'a> {
    pub fn new(rules: &'a Rules) -> Roles<'a> {
        let (knowledge, origins, roles, distinct) = Default::default();
        Roles { rules, knowledge, origins, roles, distinct }
    }

    /// `main_file` is where `main.main` is, which shows the program's own module.
    pub fn of(&mut self, stack: &Stack, wait: Wait, main_file: Option<&Arc<str>>) -> Rc<Role<'a>> {
        let Roles { rules, knowledge, origins, roles, distinct } = self;
        let program = origins.hasher().hash_one(main_file);
        let work_out = || {
            for frame in &stack.frames {
                knowledge.entry(frame.function_key).or_insert_with(|| rules.about(&frame.function));
            }
            let known: Vec<_> = stack.frames.iter().map(|frame| &knowledge[&frame.function_key]).collect();
            let of_frame = |(frame, known): (&Arc<Frame>, &&Knowledge)| {
                let work_out = || origin(frame, known, main_file.map(|file| &**file));
                *origins.entry((frame.function_key, program)).or_insert_with(work_out)
            };
            let role = Role::new(stack, wait, &known, stack.frames.iter().zip(&known).map(of_frame).collect());
            shared::<Role, _>(distinct, role)
        };
        roles.entry((stack.signature, wait, program)).or_insert_with(work_out).clone()
    }
}

impl<'a> Role<'a> {
    fn new(stack: &Stack, wait: Wait, known: &[&Knowledge<'a>], origins: Origins) -> Role<'a> {
        let frames = &stack.frames;
        let rules = fitting_rules(stack, known);
        let matched = wait_rule(frames, wait, known, &rules);
        let (rule, library) = (matched.map(|(_, rule)| rule), matched.and_then(|(depth, _)| known[depth].library));
        let top = if wait.is_lock() { frames.iter().take_while(|frame| is_lock_machinery(frame)).count() } else { 0 };
        let is_site =
            |&depth: &usize| !frames[depth].is_standard && (library.is_none() || known[depth].library != library);
        let site = (top..frames.len()).find(is_site);
        let all_rules = || rules.iter().map(|&(_, rule)| rule);
        let rest = rest(stack, wait, rule, library);
        let around = all_rules().find(|rule| rule.kind == RuleKind::Work);
        let is_idle = rule.is_some_and(|rule| rule.kind == RuleKind::Idle);
        let work = around.filter(|_| !is_idle);
        let is_generic =
            matched.is_some_and(|(depth, rule)| !rule.is_project && frames[depth].symbol().package != "testing");
        let rests_in_request = around.is_some() && is_generic && (is_idle || wait == Wait::Read);
        let is_bounded = work.or(rule).is_some_and(|rule| rule.bounded);

        // Own code that only passed the request on to a library, as middleware does, is not where to look.
        let is_middleware = |depth: usize| {
            let called = &frames[site.map_or(depth, |site| site.min(depth))..=depth];
            Some(depth) != site && called.iter().any(|frame| naming::is_serve_http(frame))
        };
        let own_frames = || (top..frames.len()).filter(|&depth| origins[depth] == Origin::Own);
        let own = own_frames().next().filter(|&depth| !is_middleware(depth));
        let doer = own.and_then(|own| doer(frames, &origins, own));
        let focus = doer.or(own).or(site).or(matched.map(|(depth, _)| depth)).unwrap_or(frames.len().saturating_sub(1));
        let near = |start: Option<usize>| {
            let frames = frames.iter().skip(start.unwrap_or(frames.len())).filter(|frame| !frame.is_standard);
            frames.take(NAMING_DEPTH).map(|frame| frame.symbol())
        };
        let may_last = match rule.map(|rule| rule.kind) {
            Some(RuleKind::Call) => near(site).chain(near(doer)).any(|caller| naming::is_long_poll(&caller)),
            _ if !is_bounded && all_rules().any(|rule| rule.kind == RuleKind::Stream) => true,
            _ => near(site).any(|caller| naming::is_streaming(&caller)),
        };
        let is_in_library = site.zip(own).is_some_and(|(site, own)| {
            site < own && origins[site] == Origin::Library && frames[..own].iter().all(|it| !naming::is_serve_http(it))
        });
        // A `ServeHTTP` that waits by itself is the handler, whatever has passed the request on to it.
        let helper = site.filter(|&site| site > 0 || !naming::is_serve_http(&frames[0]));
        let is_in_helper =
            is_in_library || helper.is_some_and(|site| has_caller(&frames[site..], &origins[site..], work.is_some()));
        let mut libraries: Vec<_> = known.iter().filter_map(|known| known.library).collect();
        libraries.dedup();
        let is_resting = |depth: Option<usize>| depth.is_some_and(|depth| naming::is_resting(&frames[depth].symbol()));
        let is_main = stack.main_frame().is_some();
        let mut outer_rules = rules.iter().filter(|&&(depth, _)| site.is_some_and(|site| depth >= site));
        Role {
            site,
            focus,
            origins,
            libraries,
            rule,
            work,
            rest,
            rests_in_request,
            is_bounded,
            may_last,
            serves_stream: outer_rules.any(|(_, rule)| rule.kind == RuleKind::Stream),
            is_in_helper,
            is_in_library,
            is_named_to_rest: is_resting(site) && (!is_in_library || is_resting(own)),
            is_main,
        }
    }

    pub fn has_rule(&self, kind: RuleKind) -> bool {
        self.rule.is_some_and(|rule| rule.kind == kind)
    }

    /// Whether the wait is for an answer from outside, or is in a library's known trouble spot.
    pub fn is_calling(&self) -> bool {
        self.has_rule(RuleKind::Call) || self.has_rule(RuleKind::Trouble)
    }

    /// Whether a library's idle goroutine looks after something that should soon be closed, such as a transaction.
    pub fn minds_handle(&self) -> bool {
        self.rest.is_some() && self.is_bounded && !self.has_rule(RuleKind::Paced)
    }

    /// Whether a rule knows this very resting place, and so says more of a leak than a rule for the whole loop does.
    pub fn has_telling_rest(&self) -> bool {
        self.rest.is_some() && self.rule.is_some_and(|rule| rule.on_top)
    }

    pub fn is_own(&self) -> bool {
        self.origins.contains(&Origin::Own)
    }

    /// How many frames are outside the standard library.
    pub fn depth(&self) -> usize {
        self.origins.iter().filter(|&&origin| origin != Origin::Standard).count()
    }
}

/// Whether a frame only takes a lock for its caller. Programs wrap mutexes too, to time or trace them.
pub fn is_lock_machinery(frame: &Frame) -> bool {
    let symbol = frame.symbol();
    let is_internal = symbol.name.starts_with("runtime_") || matches!(symbol.name, "writeLock" | "readLock");
    let is_wrapper = ["lock", "rlock"].iter().any(|name| symbol.name.eq_ignore_ascii_case(name)) && !symbol.is_closure;
    symbol.receiver.contains("Mutex") || is_wrapper || (frame.is_standard && is_internal)
}

/// The frame that says what is being done: the first of the program's own, from `own` outwards, that is no wrapper.
/// Whatever called a `ServeHTTP` only passed the request on, so the search ends there, as at a reverse proxy.
fn doer(frames: &[Arc<Frame>], origins: &[Origin], own: usize) -> Option<usize> {
    // A gRPC client runs its interceptors between `Invoke` and `invoke`.
    let is_named = |frame: &Arc<Frame>, name: &str| frame.symbol().name == name;
    let is_intercepted = frames[..own].iter().any(|frame| is_named(frame, "invoke"));
    let invoke = frames.iter().position(|frame| is_named(frame, "Invoke")).filter(|_| is_intercepted);
    let is_doer = |&depth: &usize| match origins[depth] {
        Origin::Own => !is_wrapper(frames, depth),
        _ => naming::is_serve_http(&frames[depth]),
    };
    (own.max(invoke.unwrap_or(0))..frames.len()).find(is_doer)
}

/// Whether a method only passes a call on to a standard function of the same name, as a counting `Read` or a
/// `RoundTrip` does.
fn is_wrapper(frames: &[Arc<Frame>], depth: usize) -> bool {
    let symbol = frames[depth].symbol();
    let wraps = frames[..depth].iter().any(|frame| frame.is_standard && frame.symbol().name == symbol.name);
    wraps && !symbol.is_closure && !symbol.receiver.is_empty()
}

/// Whether the first frame was called by code of the same origin, and not by a router or a `go func()` closure.
fn has_caller(frames: &[Arc<Frame>], origins: &[Origin], is_work: bool) -> bool {
    let is_peer = |&depth: &usize| origins[depth] == origins[0] && !naming::is_serve_http(&frames[depth]);
    // Standard code calls a method through an interface, as `io.Copy` calls `Write`.
    let is_through_interface = !is_work
        && !frames[0].symbol().is_closure
        && !frames[0].symbol().receiver.is_empty()
        && frames.get(1).is_some_and(|caller| caller.is_standard && !caller.symbol().is_closure);
    // A handler may be a closure, but outside a request the outermost closures only launch the goroutine.
    is_through_interface
        || (1..frames.len()).take_while(is_peer).any(|depth| is_work || !frames[depth].symbol().is_closure)
}

fn rest<'a>(stack: &Stack, wait: Wait, rule: Option<&'a Rule>, library: Option<&'a str>) -> Option<Rest<'a>> {
    let (frames, is_main) = (&stack.frames, stack.main_frame().is_some());
    let is_final_wait = wait == Wait::Forever || (frames.len() == 1 && (wait.is_receive() || wait == Wait::Select));
    match rule {
        _ if stack.is_taking_dump() => Some(Rest::TakingDump),
        _ if !frames.is_empty() && frames.iter().all(|frame| frame.is_runtime) => Some(Rest::Runtime),
        // The main goroutine behind a rate limit may be a start-up that will take hours.
        Some(rule) if rule.kind > RuleKind::Transfer || (rule.kind == RuleKind::Paced && !is_main) => {
            Some(Rest::Known { rule, library })
        }
        _ => (is_main && is_final_wait).then_some(Rest::MainWaits),
    }
}

fn origin(frame: &Frame, known: &Knowledge, main_file: Option<&str>) -> Origin {
    let is_dependency = || match module_folder(&frame.file) {
        // `go install` builds the program itself from the module cache.
        Some(module) => main_file.and_then(module_folder) != Some(module),
        None => matches!(SourcePath::of(frame), SourcePath::Vendored(_)) || is_of_other_project(frame, main_file),
    };
    match frame.is_standard {
        true => Origin::Standard,
        false if known.library.is_some() || is_dependency() => Origin::Library,
        false => Origin::Own,
    }
}

/// Without modules, as Debian builds, files lie under their import paths. `main` then shows the program's own
/// host and owner.
fn is_of_other_project(frame: &Frame, main_file: Option<&str>) -> bool {
    let package = frame.symbol().package;
    let project = package.match_indices('/').nth(1).map_or(package, |(end, _)| &package[..end]);
    let has_host = |path: &str| path.rsplit('/').skip(1).any(|folder| folder.contains('.'));
    let is_elsewhere = |main: &str| has_host(main) && !main.contains(project);
    has_host(package) && frame.file.contains(project) && main_file.is_some_and(is_elsewhere)
}
