//! What a stack is doing, judged from its frames and the rule tables alone.

use std::sync::Arc;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::naming;
use crate::model::source_path::{SourcePath, module_folder};
use crate::model::{Frame, Stack, Wait};
use crate::rules::{Knowledge, Rule, RuleKind as Kind, Rules};

#[derive(Clone)]
pub struct Role<'a> {
    /// The innermost frame outside the standard library, and outside the library of `rule`.
    pub site: Option<usize>,
    /// The frame that a maintainer would open: the program's own if there is one.
    pub focus: usize,
    /// Whose code each frame is.
    pub origins: Vec<Origin>,
    /// What the tables say about the wait itself.
    pub rule: Option<&'a Rule>,
    /// The request, call or test that the goroutine is in the middle of.
    pub work: Option<&'a Rule>,
    /// It is, or is named like, something that may last for ever.
    pub may_last: bool,
    pub is_main: bool,
    pub rest: Option<Rest<'a>>,
}

/// Whose code a frame is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Standard,
    Library,
    Own,
}

/// Why a stack is idle as expected.
#[derive(Clone, Copy)]
pub struct Rest<'a> {
    pub library: &'a str,
    pub reason: &'a str,
}

/// Judges stacks, and remembers the answers for the next process of a fleet.
pub struct Judge<'a> {
    rules: &'a Rules,
    knowledge: HashMap<u64, Knowledge<'a>>,
    roles: HashMap<(u64, Wait, Option<Arc<str>>), Role<'a>>,
}

impl<'a> Judge<'a> {
    pub fn new(rules: &'a Rules) -> Judge<'a> {
        Judge { rules, knowledge: HashMap::default(), roles: HashMap::default() }
    }

    /// `main_file` is where `main.main` is, which shows the program's own module.
    pub fn role(&mut self, stack: &Stack, wait: Wait, main_file: Option<&Arc<str>>) -> Role<'a> {
        let Judge { rules, knowledge, roles } = self;
        let judge = || {
            for frame in &stack.frames {
                knowledge.entry(frame.function_key).or_insert_with(|| rules.about(&frame.function));
            }
            let known: Vec<_> = stack.frames.iter().map(|frame| &knowledge[&frame.function_key]).collect();
            Role::new(stack, wait, &known, main_file.map(|file| &**file))
        };
        roles.entry((stack.signature, wait, main_file.cloned())).or_insert_with(judge).clone()
    }
}

impl<'a> Role<'a> {
    fn new(stack: &Stack, wait: Wait, known: &[&Knowledge<'a>], main_file: Option<&str>) -> Role<'a> {
        let frames = &stack.frames;
        let origins: Vec<_> = frames.iter().zip(known).map(|(frame, known)| origin(frame, known, main_file)).collect();
        let matched = wait_rule(frames, wait, known);
        let rule = matched.map(|(_, rule)| rule);
        let library = matched.and_then(|(depth, _)| known[depth].library);
        let is_site =
            |&depth: &usize| !frames[depth].is_standard && (library.is_none() || known[depth].library != library);
        let site = (0..frames.len()).find(is_site);
        let of_kind = |kind| known.iter().flat_map(|known| &known.rules).copied().find(move |rule| rule.kind == kind);
        // Middleware further out has names such as `withWatchTimeout` on every request.
        let near_site = || frames.iter().skip(site.unwrap_or(frames.len())).filter(|frame| !frame.is_standard).take(3);
        let may_last = match rule.map(|rule| rule.kind) {
            Some(Kind::Call) => near_site().any(|frame| naming::is_long_poll(&frame.symbol())),
            _ => of_kind(Kind::Stream).is_some() || near_site().any(|frame| naming::is_streaming(&frame.symbol())),
        };
        let is_main = stack.main_frame().is_some();
        let rest = match rule {
            _ if stack.is_taking_dump() => Some(Rest { library: "runtime", reason: "it is writing this dump" }),
            _ if !frames.is_empty() && frames.iter().all(|frame| frame.is_runtime) => {
                Some(Rest { library: "runtime", reason: "a goroutine of Go's own runtime" })
            }
            // The main goroutine behind a rate limit may be a start-up that will take hours.
            Some(rule) if rule.kind > Kind::Paced || (rule.kind == Kind::Paced && !is_main) => Some(Rest {
                library: if rule.is_project { "your rules" } else { library.unwrap_or("other") },
                reason: &rule.reason,
            }),
            _ if is_main
                && (wait == Wait::Forever || (frames.len() == 1 && (wait.is_receive() || wait == Wait::Select))) =>
            {
                Some(Rest { library: "main", reason: "main waits for the program to end" })
            }
            _ => None,
        };
        let work = of_kind(Kind::Work).filter(|_| rule.is_none_or(|rule| rule.kind != Kind::Idle));
        // Own code that only passed the request on to a library, as middleware does, is not where to look.
        let is_middleware = |depth: usize| Some(depth) != site && frames[depth].symbol().name == "ServeHTTP";
        let own = origins.iter().position(|&origin| origin == Origin::Own).filter(|&depth| !is_middleware(depth));
        let focus = own.or(site).or(matched.map(|(depth, _)| depth)).unwrap_or(frames.len().saturating_sub(1));
        Role { site, focus, origins, rule, work, may_last, is_main, rest }
    }

    pub fn has_rule(&self, kind: Kind) -> bool {
        self.rule.is_some_and(|rule| rule.kind == kind)
    }

    /// Whether it waits for an answer from outside, or in a library's known trouble spot.
    pub fn is_calling(&self) -> bool {
        self.has_rule(Kind::Call) || self.has_rule(Kind::Trouble)
    }

    pub fn is_own(&self) -> bool {
        self.origins.contains(&Origin::Own)
    }

    /// How many frames are outside the standard library. With one, it waits in its own main loop.
    pub fn depth(&self) -> usize {
        self.origins.iter().filter(|&&origin| origin != Origin::Standard).count()
    }
}

/// The rule for the wait at the top of a stack, and the depth of its frame.
fn wait_rule<'a>(frames: &[Arc<Frame>], wait: Wait, known: &[&Knowledge<'a>]) -> Option<(usize, &'a Rule)> {
    let is_foreign = |depth: usize| frames[depth].is_standard || known[depth].library.is_some();
    // A rule speaks for the libraries above its function, but not for the program's code that they call.
    let reach = (0..frames.len()).find(|&depth| !is_foreign(depth)).unwrap_or(frames.len());
    let is_odd = wait.is_lock() || wait.is_send() || wait == Wait::Write;
    let applies = |&(depth, rule): &(usize, &Rule)| match rule.kind {
        _ if rule.on_top && depth > 0 => false,
        Kind::Work => false,
        // A project may well declare its generator idle, which waits in a send.
        Kind::Idle | Kind::Stream | Kind::Paced if is_odd && (!rule.is_project || wait.is_lock()) => false,
        Kind::Idle if !rule.is_project => {
            depth <= reach
                && (0..depth).all(|above| frames[above].is_standard || known[above].library == known[depth].library)
        }
        _ => depth <= reach,
    };
    let candidates =
        known.iter().enumerate().flat_map(|(depth, known)| known.rules.iter().map(move |&rule| (depth, rule)));
    // A server's connection loop waits in a TLS handshake for a client, which is no call of its own.
    let best =
        candidates.filter(applies).min_by_key(|&(depth, rule)| (!rule.is_project, rule.kind, depth, !rule.on_top))?;
    let is_server_loop =
        frames.iter().all(|frame| frame.is_standard) && known.last()?.rules.iter().any(|rule| rule.kind == Kind::Idle);
    match best.1.kind {
        Kind::Call if is_server_loop => known.last()?.rules.last().map(|&rule| (frames.len() - 1, rule)),
        _ => Some(best),
    }
}

fn origin(frame: &Frame, known: &Knowledge, main_file: Option<&str>) -> Origin {
    let is_dependency = || match module_folder(&frame.file) {
        // `go install` builds the program itself from the module cache.
        Some(module) => main_file.and_then(module_folder) != Some(module),
        None => matches!(SourcePath::of(frame), SourcePath::Vendored(_)),
    };
    match frame.is_standard {
        true => Origin::Standard,
        false if known.library.is_some() || is_dependency() => Origin::Library,
        false => Origin::Own,
    }
}
