//! Whether a function runs only as a goroutine of its own, so that its absence from a dump means it has ended.

use crate::model::code::Part;
use crate::source::loops::{is_wait, open_loop, part};
use crate::source::node::Node;
use crate::source::resolve::{
    Mentions, callee, is_builtin, is_callable_from_outside, is_public, is_standard_package, qualified_call, uses,
    uses_in,
};

/// How many callers may stand between a `go` statement and the function.
const MAX_CALLERS: u32 = 3;

pub fn is_goroutine(function: Node, is_channel_local: bool) -> bool {
    // A loop that starts the goroutine may start another, which would serve the same channel unless that is local.
    let is_restarted = |uses: Vec<Node>| uses.into_iter().any(|used| open_loop(used).is_some());
    is_only_started(function, MAX_CALLERS) && (is_channel_local || !references(function).is_some_and(is_restarted))
}

fn is_only_started(function: Node, callers: u32) -> bool {
    let is_start = |used: Node| match used.call() {
        Some(call) if call.has_parent("go_statement") => true,
        Some(call) => call
            .function()
            .is_some_and(|caller| callers > 0 && is_first_step(call, caller) && is_only_started(caller, callers - 1)),
        None => used.parent().is_some_and(is_group_start),
    };
    references(function).is_some_and(|uses| !uses.is_empty() && uses.into_iter().all(is_start))
}

/// Where a function is called or used as a value.
fn references(function: Node<'_>) -> Option<Vec<Node<'_>>> {
    let Some(name) = function.child("name") else { return Some(vec![function]) };
    // Code that is not read could call an exported function. But an event loop such as `Run` is started by its
    // own package or by package main, so it is enough to search those two.
    let is_event_loop = || function.own_descendants().any(|node| is_wait(node) && part(node) == Part::Intake);
    if is_callable_from_outside(name) && !is_event_loop() {
        return None;
    }
    let mut references = uses(name)?;
    for main in name.program.main_packages().filter(|_| is_public(name)) {
        references.extend(uses_in(Mentions::in_package(name.program, main, name.text()), name)?);
    }
    Some(references)
}

/// Whether `caller` makes this call once, before anything that could wait. Otherwise a goroutine that is not in the
/// called function could still be on its way there.
fn is_first_step(call: Node, caller: Node) -> bool {
    let is_quick = |call: Node| {
        let is_quick_package =
            |(package, name)| is_standard_package(package) && name != "Sleep" && package != "net/http";
        call.runs_later() || call.called().is_some_and(is_builtin) || qualified_call(call).is_some_and(is_quick_package)
    };
    let may_wait = |node: Node| is_wait(node) || (node.is("call_expression") && !is_quick(node));
    let is_repeated = call.ancestors().take_while(|&it| it != caller).any(|it| it.is("for_statement"));
    let mut earlier = caller.own_descendants().take_while(|&node| node != call).filter(|node| !node.contains(call));
    !call.runs_later() && !is_repeated && !earlier.any(may_wait)
}

/// `Go` of an errgroup or a WaitGroup.
fn is_group_start(call: Node) -> bool {
    call.called_name() == "Go" && callee(call).is_none_or(|method| method.file.package_name() == "errgroup")
}
