//! Recognises the expressions that make a channel: `make`, timers and contexts.

use std::time::Duration;

use crate::source::file::Node;
use crate::source::loops::leads_to;
use crate::source::names::{Scope, only, scope_of};
use crate::source::program::Program;
use crate::source::types::{Type, initial_value};

/// Bounds the steps through constants, which bad code may define by each other.
const MAX_STEPS: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Made,
    Timer(Option<Duration>),
    Context,
    Unknown,
}

/// Nothing if the expression only passes a channel on.
pub fn of<'p>(program: &'p Program, value: Node<'p>) -> Option<Origin> {
    if let Some(("time", "After" | "Tick")) = program.qualified_call(value) {
        return Some(Origin::Timer(duration(program, value.child("arguments")?)));
    }
    let named = value.called().unwrap_or(value);
    match (named.last_name()?, named.child("operand")) {
        ("make", None) if named != value => Some(Origin::Made),
        ("C", Some(timer)) if matches!(program.type_of(timer)?, Type::Foreign("time", "Timer" | "Ticker")) => {
            Some(Origin::Timer(timer_length(program, timer)))
        }
        ("Done", Some(context)) if is_context(program, context) && program.callee(value).is_none() => {
            Some(deadline(program, context).unwrap_or(Origin::Context))
        }
        _ => None,
    }
}

/// Whether it gives only times and cannot be sent on, as the channels of other clocks' timers do.
pub fn is_clock<'p>(program: &'p Program, channel: Node<'p>) -> bool {
    let spelled = program.type_of(channel).and_then(|it| program.underlying(it));
    spelled.is_some_and(|spelled| spelled.text() == "<-chan time.Time")
}

fn is_context<'p>(program: &'p Program, value: Node<'p>) -> bool {
    match program.type_of(value) {
        Some(Type::Foreign(package, name)) => package.ends_with("context") && name == "Context",
        // Contexts from code that is not read, such as `r.Context()`, and types that embed one.
        _ => value.called().unwrap_or(value).last_name().is_some_and(|name| {
            let name = name.to_ascii_lowercase();
            name.ends_with("ctx") || name.ends_with("context")
        }),
    }
}

/// The timer that the last assignment to a context before its use gave it.
fn deadline<'p>(program: &'p Program, context: Node<'p>) -> Option<Origin> {
    let name = program.resolve(context).filter(|&name| scope_of(name) == Scope::Local)?;
    let is_assignment =
        |it: &Node<'p>| it.field() == "left" && it.start() < context.start() && it.text() == name.text();
    let targets = name.function()?.descendants().filter(is_assignment);
    let target = targets.filter(|&target| !target.parent().is_some_and(|it| it.is("binary_expression")));
    let target = target.filter(|&target| program.resolve(target) == Some(name)).last()?;
    let (call, _) = initial_value(target).filter(|_| leads_to(target, context))?;
    match program.qualified_call(call)? {
        ("context", "WithTimeout" | "WithTimeoutCause") => {
            Some(Origin::Timer(duration(program, call.children_in("arguments").nth(1)?)))
        }
        ("context", "WithDeadline" | "WithDeadlineCause") => Some(Origin::Timer(None)),
        _ => None,
    }
}

/// The length of a local timer that is never set anew, stopped early or handed on.
fn timer_length<'p>(program: &'p Program, timer: Node<'p>) -> Option<Duration> {
    let name = program.resolve(timer).filter(|&name| scope_of(name) == Scope::Local)?;
    let keeps_length = |used: Node| match used.parent().and_then(Node::last_name) {
        Some("Stop") => used.ancestors().any(|it| it.is("defer_statement") || it.kind().ends_with("_case")),
        member => member == Some("C"),
    };
    let (call, _) = initial_value(name)?;
    let is_new = matches!(program.qualified_call(call)?, ("time", "NewTimer" | "NewTicker"));
    (is_new && program.uses(name)?.into_iter().all(keeps_length))
        .then(|| duration(program, call.child("arguments")?))?
}

fn duration<'p>(program: &'p Program, value: Node<'p>) -> Option<Duration> {
    constant(program, value, MAX_STEPS).map(Duration::from_nanos)
}

fn constant<'p>(program: &'p Program, value: Node<'p>, steps: u32) -> Option<u64> {
    let inner = |value: Option<Node<'p>>| constant(program, value?, steps.checked_sub(1)?);
    match (value.kind(), value.text()) {
        ("int_literal", digits) if digits == "0" || !digits.starts_with('0') => digits.replace('_', "").parse().ok(),
        ("binary_expression", _) => {
            let (left, right) = (inner(value.child("left"))?, inner(value.child("right"))?);
            match value.operator() {
                "*" => left.checked_mul(right),
                "/" => left.checked_div(right),
                "+" => left.checked_add(right),
                "-" => left.checked_sub(right),
                _ => None,
            }
        }
        ("call_expression", _) if program.qualified_call(value) == Some(("time", "Duration")) => {
            inner(only(value.children_in("arguments")))
        }
        (_, "time.Nanosecond") => Some(1),
        (_, "time.Microsecond") => Some(1_000),
        (_, "time.Millisecond") => Some(1_000_000),
        (_, "time.Second") => Some(1_000_000_000),
        (_, "time.Minute") => Some(60_000_000_000),
        (_, "time.Hour") => Some(3_600_000_000_000),
        _ => {
            let name = program.resolve(value).filter(|name| name.file.is_trusted())?;
            inner(initial_value(name).filter(|_| name.parent().is_some_and(|it| it.is("const_spec"))).map(|it| it.0))
        }
    }
}
