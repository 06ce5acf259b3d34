//! Whether a function runs only as a goroutine of its own, so that its absence from a dump means it has ended.

use crate::model::code::Part;
use crate::source::file::Node;
use crate::source::names::{is_exported, is_standard_package};
use crate::source::program::Program;
use crate::source::site::is_builtin;
use crate::source::uses::call_of;

/// How many callers may stand between a `go` statement and the function.
const MAX_CALLERS: u32 = 3;

pub fn is_goroutine<'p>(program: &'p Program, function: Node<'p>, is_channel_local: bool) -> bool {
    // A loop that starts one for each connection, or restarts it, may yet start another on a lasting channel.
    let is_restarted = |uses: Vec<Node<'p>>| uses.into_iter().any(|used| program.open_loop(used).is_some());
    is_only_started(program, function, MAX_CALLERS)
        && (is_channel_local || !uses(program, function).is_some_and(is_restarted))
}

fn is_only_started<'p>(program: &'p Program, function: Node<'p>, callers: u32) -> bool {
    let is_start = |used: Node<'p>| match call_of(used) {
        Some(call) if call.parent().is_some_and(|parent| parent.is("go_statement")) => true,
        Some(call) => call.function().is_some_and(|caller| {
            callers > 0 && is_first_step(program, call, caller) && is_only_started(program, caller, callers - 1)
        }),
        None => used.parent().is_some_and(|call| is_group_start(program, call)),
    };
    uses(program, function).is_some_and(|uses| !uses.is_empty() && uses.into_iter().all(is_start))
}

fn uses<'p>(program: &'p Program, function: Node<'p>) -> Option<Vec<Node<'p>>> {
    let Some(name) = function.child("name") else { return Some(vec![function]) };
    let may_have_unseen = program.is_public(name) || (function.is("method_declaration") && is_exported(name.text()));
    if may_have_unseen && !function.own_descendants().any(|it| program.is_wait(it) && program.part(it) == Part::Intake)
    {
        return None;
    }
    let mut uses = program.uses(name)?;
    for main in program.main_packages().filter(|_| program.is_public(name)) {
        uses.extend(program.uses_among(name, program.mentions(main, name.text())?)?);
    }
    Some(uses)
}

/// A caller that is still at some earlier wait has not ended, though the function is in no stack.
fn is_first_step<'p>(program: &'p Program, call: Node<'p>, caller: Node<'p>) -> bool {
    let is_deferred =
        |node: Node| node.parent().is_some_and(|it| matches!(it.kind(), "defer_statement" | "go_statement"));
    let is_quick = |call: Node<'p>| {
        let is_quick_package =
            |(package, name)| is_standard_package(package) && name != "Sleep" && package != "net/http";
        is_deferred(call)
            || call.called().is_some_and(is_builtin)
            || program.qualified_call(call).is_some_and(is_quick_package)
    };
    let may_wait = |node: Node<'p>| program.is_wait(node) || (node.is("call_expression") && !is_quick(node));
    let is_repeated = call.ancestors().take_while(|&it| it != caller).any(|it| it.is("for_statement"));
    let mut earlier = caller.own_descendants().take_while(|&node| node != call).filter(|node| !node.contains(call));
    !is_deferred(call) && !is_repeated && !earlier.any(may_wait)
}

/// `Go` of an errgroup or a WaitGroup.
fn is_group_start<'p>(program: &'p Program, call: Node<'p>) -> bool {
    call.called().and_then(Node::last_name) == Some("Go")
        && program.callee(call).is_none_or(|method| method.file.package_name() == "errgroup")
}
