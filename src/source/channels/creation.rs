//! Recognises the expressions that make a channel: `make`, timers and contexts.

use std::time::Duration;

use crate::source::loops::leads_to;
use crate::source::node::Node;
use crate::source::resolve::{Scope, Type, callee, initial_value, qualified_call, resolve, scope_of, type_of, uses};

/// How many constants deep a duration is followed. In code that does not compile, they may refer to each other.
const MAX_STEPS: u32 = 8;

/// How a channel came to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Creation {
    Made,
    Timer(Option<Duration>),
    Context,
    Unknown,
}

/// `None` if the expression does not make a channel, as a variable or a call of the program's own function.
pub fn of(value: Node) -> Option<Creation> {
    if let Some(("time", "After" | "Tick")) = qualified_call(value) {
        return Some(Creation::Timer(duration(value.child("arguments")?)));
    }
    let named = value.called().unwrap_or(value);
    match (named.last_name()?, named.child("operand")) {
        ("make", None) if named != value => Some(Creation::Made),
        ("C", Some(timer)) if matches!(type_of(timer)?, Type::Foreign("time", "Timer" | "Ticker")) => {
            Some(Creation::Timer(timer_length(timer)))
        }
        ("Done", Some(context)) if is_context(context) && callee(value).is_none() => {
            Some(deadline(context).unwrap_or(Creation::Context))
        }
        _ => None,
    }
}

/// Whether a channel is a `<-chan time.Time`, which is what the timers of clock libraries return.
pub fn is_clock(channel: Node) -> bool {
    let spelled = type_of(channel).and_then(Type::underlying);
    spelled.is_some_and(|spelled| spelled.text() == "<-chan time.Time")
}

fn is_context(value: Node) -> bool {
    match type_of(value) {
        Some(Type::Foreign(package, name)) => package.ends_with("context") && name == "Context",
        // Contexts from code that is not read, such as `r.Context()`, and types that embed one.
        _ => value.called().unwrap_or(value).last_name().is_some_and(|name| {
            let name = name.to_ascii_lowercase();
            name.ends_with("ctx") || name.ends_with("context")
        }),
    }
}

/// The timer of a local context that comes from `context.WithTimeout` or `context.WithDeadline`.
fn deadline(context: Node) -> Option<Creation> {
    let name = resolve(context).filter(|&name| scope_of(name) == Scope::Local)?;
    let is_assignment = |it: &Node| it.is_assigned() && it.start() < context.start() && it.text() == name.text();
    let targets = name.function()?.descendants().filter(is_assignment);
    let target = targets.filter(|&target| resolve(target) == Some(name)).last()?;
    let (call, _) = initial_value(target).filter(|_| leads_to(target, context))?;
    match qualified_call(call)? {
        ("context", "WithTimeout" | "WithTimeoutCause") => {
            Some(Creation::Timer(duration(call.children_in("arguments").nth(1)?)))
        }
        ("context", "WithDeadline" | "WithDeadlineCause") => Some(Creation::Timer(None)),
        _ => None,
    }
}

/// The length of a local timer that is never set anew, stopped early or handed on.
fn timer_length(timer: Node) -> Option<Duration> {
    let name = resolve(timer).filter(|&name| scope_of(name) == Scope::Local)?;
    let keeps_length = |used: Node| match used.parent().and_then(Node::last_name) {
        Some("Stop") => used.ancestors().any(|it| it.is("defer_statement") || it.kind().ends_with("_case")),
        member => member == Some("C"),
    };
    let (call, _) = initial_value(name)?;
    let is_new = matches!(qualified_call(call)?, ("time", "NewTimer" | "NewTicker"));
    (is_new && uses(name)?.into_iter().all(keeps_length)).then(|| duration(call.child("arguments")?))?
}

fn duration(value: Node) -> Option<Duration> {
    constant(value, MAX_STEPS).map(Duration::from_nanos)
}

/// The value of a product of numbers, units of time and constants.
fn constant(value: Node, steps: u32) -> Option<u64> {
    let inner = |value: Option<Node>| constant(value?, steps.checked_sub(1)?);
    match (value.kind(), value.text()) {
        ("int_literal", digits) if digits == "0" || !digits.starts_with('0') => digits.replace('_', "").parse().ok(),
        ("binary_expression", _) if value.operator() == "*" => {
            inner(value.child("left"))?.checked_mul(inner(value.child("right"))?)
        }
        (_, "time.Nanosecond") => Some(1),
        (_, "time.Microsecond") => Some(1_000),
        (_, "time.Millisecond") => Some(1_000_000),
        (_, "time.Second") => Some(1_000_000_000),
        (_, "time.Minute") => Some(60_000_000_000),
        (_, "time.Hour") => Some(3_600_000_000_000),
        _ => {
            let name = resolve(value).filter(|name| name.file.is_trusted())?;
            inner(initial_value(name).filter(|_| name.has_parent("const_spec")).map(|it| it.0))
        }
    }
}
