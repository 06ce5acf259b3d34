//! The part that a wait or call plays in the loop around it.
//!
//! A loop is *open* if it has no set number of iterations, as in `for {}` or a range over a channel. Its *intake* is
//! the receive, select or read at which it waits for its next piece of work.

use super::node::Node;
use super::resolve::{callee, initial_value, is_cond, local, qualified_call, type_of};
use crate::model::code::Part;

/// How the standard library, gRPC and queues start the names of calls that wait for the next piece of input.
const INPUT_VERBS: [&str; 10] =
    ["accept", "read", "recv", "receive", "next", "pop", "dequeue", "take", "scan", "decode"];
/// How many calls deep a function is searched for the wait that makes it an intake.
const CALL_DEPTH: u32 = 2;

pub fn part(node: Node) -> Part {
    let node = select_of(node).unwrap_or(node);
    let Some(around) = open_loop(node) else { return Part::Step };
    let intakes = intakes(around);
    let comes_first = |intake: &Node| *intake != node && intake.start() <= node.start() && leads_to(*intake, node);
    let is_in_receive_case = within(node, around).any(is_receive_case);
    let follows_input = intakes.iter().any(comes_first) || is_in_receive_case;
    let gives_out = matches!(node.kind(), "send_statement" | "select_statement") || is_sleep(node);
    match follows_input {
        true => Part::Handling,
        false if intakes.contains(&node) => Part::Intake,
        // A generator normally waits in its send. A loop that paces itself by sleeping expects sends to be quick.
        false if node.is("send_statement") && around.own_descendants().any(is_sleep) => Part::Handling,
        false if intakes.is_empty() || gives_out => Part::Repeat,
        // A step that comes before the intake, as in `for { work(); <-tick }`, is the iteration's work.
        false => Part::Handling,
    }
}

/// The lines at which the open loop around `node` is left.
pub fn exits(node: Node) -> Vec<u32> {
    let Some(around) = open_loop(node) else { return Vec::new() };
    around.own_descendants().filter(|&jump| leaves(jump, around)).map(Node::line).collect()
}

/// The innermost open loop around `node`, in its own function.
pub fn open_loop(node: Node<'_>) -> Option<Node<'_>> {
    let mut loops = node.ancestors().take_while(|it| !it.is_function()).filter(|it| it.is("for_statement"));
    // The range expression and the init statement run once, before the loop.
    let is_before = |around| {
        let mut path = within(node, around).chain([node]);
        path.any(|it| it.parent() == around.loop_head() && matches!(it.field(), "right" | "initializer"))
    };
    loops.find(|&around| !is_before(around) && is_open(around))
}

fn is_open(around: Node) -> bool {
    let counts = |condition: Node| condition.descendants().any(|it| matches!(it.operator(), "<" | "<=" | ">" | ">="));
    match around.loop_head() {
        Some(range) if range.is("range_clause") => is_wait(range),
        _ if is_cond_loop(around) => false,
        Some(clause) if clause.is("for_clause") => {
            let updated = clause.child("update").and_then(|update| update.descendants().find(|it| it.is("identifier")));
            let steps = |condition: Node| {
                updated.is_some_and(|name| condition.descendants().any(|it| it.text() == name.text()))
            };
            clause.child("condition").is_none_or(|condition| !counts(condition) && !steps(condition))
        }
        Some(condition) => !counts(condition),
        None => true,
    }
}

/// Whether a loop only waits for a `sync.Cond`'s condition to hold.
fn is_cond_loop(around: Node) -> bool {
    let is_own = |call: Node| call.ancestors().find(|it| it.is("for_statement")) == Some(around);
    around.own_descendants().any(|call| is_cond_wait(call) && is_own(call))
}

fn is_cond_wait(call: Node) -> bool {
    let cond = call.called().filter(|called| called.last_name() == Some("Wait")).and_then(|it| it.child("operand"));
    cond.is_some_and(is_cond)
}

/// The places at which an iteration of the loop may wait for its work. Waits outside any branch are preferred.
fn intakes(around: Node<'_>) -> Vec<Node<'_>> {
    if let Some(range) = around.loop_head().filter(|head| head.is("range_clause")) {
        return vec![range];
    }
    let is_outside_round = |it: Node| match it.kind() {
        "for_statement" => !is_cond_loop(it),
        kind => matches!(kind, "go_statement" | "defer_statement"),
    };
    let is_step = |&node: &Node| matches!(node.kind(), "call_expression" | "select_statement") || node.is_receive();
    let steps = around.own_descendants().filter(is_step);
    let own: Vec<_> = steps.filter(|&node| !within(node, around).any(is_outside_round)).collect();
    let is_in_every_round = |&node: &Node| !within(node, around).any(is_branch);
    let mut waits: Vec<_> =
        own.iter().copied().filter(|&node| takes_input(node) && !awaits_reply(node, around)).collect();
    if waits.iter().any(is_in_every_round) {
        waits.retain(is_in_every_round);
    }
    // The wait may be inside a call. In a loop that sleeps, though, the calls are retries.
    if !waits.iter().any(is_in_every_round) && !own.iter().any(|&node| is_sleep(node)) {
        let mut calls = own.iter().copied().filter(|node| node.is("call_expression") && is_in_every_round(node));
        waits.extend(calls.find(|&call| may_take_input(call, CALL_DEPTH)));
    }
    waits
}

fn takes_input(node: Node) -> bool {
    match node.kind() {
        "select_statement" => select_takes_input(node),
        "call_expression" => {
            // A function of the program's own may be named like `readConfig` and never block, so its body is checked.
            let may_wait = || callee(node).is_none() || may_take_input(node, CALL_DEPTH);
            (is_input_name(node.called_name()) && may_wait()) || is_cond_wait(node)
        }
        _ => node.is_receive() && select_of(node).is_none(),
    }
}

fn may_take_input(call: Node, depth: u32) -> bool {
    let Some(function) = callee(call) else {
        // The function cannot be read. A loop's condition and a queue's `q.Get()` usually wait for input.
        let is_condition = call.has_parent("for_statement");
        let gets_next = call.called_name() == "Get" && call.child("arguments").is_none();
        return is_condition || gets_next || is_input_name(call.called_name()) || is_cond_wait(call);
    };
    function.own_descendants().any(|node| match node.kind() {
        "call_expression" => depth > 0 && may_take_input(node, depth - 1),
        _ => takes_input(node),
    })
}

fn is_sleep(node: Node) -> bool {
    qualified_call(node) == Some(("time", "Sleep"))
}

/// Whether a node is a select, a send, a receive, or a range over what is known to be a channel.
pub fn is_wait(node: Node) -> bool {
    let is_channel = |over: Node| match type_of(over) {
        Some(known) => known.underlying().is_some_and(|known| known.is("channel_type")),
        None => over.last_name() == Some("C") || qualified_call(over) == Some(("time", "Tick")),
    };
    matches!(node.kind(), "select_statement" | "send_statement")
        || node.is_receive()
        || (node.is("range_clause") && node.child("right").is_some_and(is_channel))
}

/// The select of which a send or receive is a case.
pub fn select_of(operation: Node<'_>) -> Option<Node<'_>> {
    let statement = if operation.is_receive() { operation.parent()? } else { operation };
    let is_case = statement.field() == "communication" && (statement == operation || statement.is("receive_statement"));
    is_case.then(|| statement.parent()?.parent())?
}

/// Whether a wait is on a channel made inside the loop, and so awaits a reply and not new work.
fn awaits_reply(wait: Node, around: Node) -> bool {
    let is_made_here = |name: Node| {
        let value = local(name).filter(|&declared| around.contains(declared)).and_then(initial_value);
        let makes = |call: Node| call.called_name() == "make";
        value.is_some_and(|(value, _)| {
            value.descendants().any(|it| it.is("channel_type") && it.parent().is_some_and(makes))
        })
    };
    let receives = wait.own_descendants().filter(|&it| it.is_receive() && select_of(it).unwrap_or(it) == wait);
    receives.filter_map(|receive| receive.descendants().find(|it| it.is("identifier"))).any(is_made_here)
}

fn is_input_name(name: &str) -> bool {
    INPUT_VERBS.iter().any(|verb| {
        let rest = name.split_at_checked(verb.len()).filter(|(start, _)| start.eq_ignore_ascii_case(verb));
        rest.is_some_and(|(_, rest)| !rest.starts_with(char::is_lowercase) && !matches!(rest, "All" | "File" | "Dir"))
    })
}

/// A select does not take input if it sends, and its only receives are for a timeout or for leaving the loop.
fn select_takes_input(select: Node) -> bool {
    let stops = |case: Node| {
        let is_labeled_break = |last: Node| last.is("break_statement") && last.jump_label().is_some();
        case.children().last().is_some_and(|last| last.is("return_statement") || is_labeled_break(last))
    };
    let is_way_out = |case: Node| stops(case) || case.child("communication").is_some_and(is_timeout);
    let blocks = !select.children().any(|case| case.is("default_case"));
    let only_receives = select.children().all(is_receive_case);
    blocks && select.children().any(|case| is_receive_case(case) && (only_receives || !is_way_out(case)))
}

fn is_timeout(communication: Node) -> bool {
    communication.descendants().any(|call| call.called().is_some_and(|called| called.text() == "time.After"))
}

fn is_receive_case(case: Node) -> bool {
    case.child("communication").is_some_and(|communication| communication.is("receive_statement"))
}

/// The nodes between `node` and a loop around it.
fn within<'p>(node: Node<'p>, around: Node<'p>) -> impl Iterator<Item = Node<'p>> {
    node.ancestors().take_while(move |&it| it != around && node != around)
}

fn is_branch(node: Node) -> bool {
    node.kind().ends_with("_case") || matches!(node.field(), "consequence" | "alternative")
}

/// Whether every path to `later` runs `earlier` first.
pub fn leads_to(earlier: Node, later: Node) -> bool {
    let is_in_arguments = earlier.is("call_expression") && earlier.contains(later);
    !is_in_arguments && earlier.ancestors().find(|&it| is_branch(it)).is_none_or(|branch| branch.contains(later))
}

fn leaves(jump: Node, around: Node) -> bool {
    let label = jump.jump_label();
    let is_inner_label = || {
        let mut labeled = around.own_descendants().filter_map(|statement| statement.child("label"));
        labeled.any(|inner| Some(inner.text()) == label)
    };
    match jump.kind() {
        "return_statement" => true,
        "break_statement" | "goto_statement" if label.is_some() => !is_inner_label(),
        "break_statement" => !within(jump, around).any(|it| it.is("for_statement") || it.kind().ends_with("_case")),
        _ => false,
    }
}
