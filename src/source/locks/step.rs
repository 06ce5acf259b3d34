//! The steps of a function that matter to its locks, and how to read them from its syntax.

use std::ops::Range;

use crate::source::file::Node;
use crate::source::site::is_receive;

pub const TAKES: [&str; 4] = ["Lock", "RLock", "TryLock", "TryRLock"];
pub const RELEASES: [&str; 2] = ["Unlock", "RUnlock"];

pub enum Step<'t> {
    /// Paths meet or part here.
    Junction,
    /// A statement or a test starts.
    Start(Node<'t>),
    /// A select, send, receive or range.
    Wait(Node<'t>),
    Call(Node<'t>),
    Defer(Node<'t>),
    Go(Node<'t>),
    /// A function literal, or a method such as `mu.Unlock`, that is not called where it stands.
    Value(Node<'t>),
    /// Only the paths on which a call gave this answer go on. A call is known by the byte at which it ends.
    Assume {
        call: usize,
        answer: Answer,
    },
    /// A round of a loop ends, by `continue`, by `break` or at its brace.
    EndRound {
        line: u32,
        body: Range<usize>,
    },
    Exit(Exit),
}

#[derive(Clone, Copy)]
pub struct Exit {
    pub line: u32,
    pub answer: Answer,
    /// The call whose answer is passed on.
    pub relays: Option<usize>,
    pub is_failure: bool,
}

/// What a function's last result says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    /// `true`, or anything but `nil`.
    Something,
    /// `false` or `nil`.
    Nothing,
    Unknown,
}

impl Answer {
    pub fn opposite(self) -> Answer {
        match self {
            Answer::Something => Answer::Nothing,
            Answer::Nothing => Answer::Something,
            Answer::Unknown => Answer::Unknown,
        }
    }
}

/// Go puts a call on the line of its opening parenthesis.
pub fn call_line(call: Node) -> u32 {
    call.child("function").map_or(call.line(), Node::last_line)
}

/// `Unlock` for `s.mu.Unlock()`, and an empty string for a literal.
pub fn called_name(call: Node<'_>) -> &str {
    call.called().and_then(Node::last_name).unwrap_or_default()
}

pub fn never_returns(call: Node) -> bool {
    let name = called_name(call);
    matches!(name, "panic" | "Goexit")
        || name.starts_with("Fatal")
        || name.starts_with("Panic")
        || call.text().starts_with("os.Exit(")
}

/// Whether a loop's body only takes, or only releases, the lock of each of its items.
pub fn is_sweep(body: Node) -> bool {
    let is_one_of = |names: &[&str], call| names.contains(&called_name(call));
    let only_calls = |names: &[&str], others: &[&str]| {
        let mut plain =
            body.children().filter(|statement| statement.is("expression_statement")).flat_map(Node::children);
        plain.any(|call| is_one_of(names, call)) && !body.descendants().any(|call| is_one_of(others, call))
    };
    only_calls(&TAKES, &RELEASES) || only_calls(&RELEASES, &TAKES)
}

pub fn is_function_value(node: Node) -> bool {
    let is_release = || node.is("selector_expression") && node.last_name().is_some_and(|name| RELEASES.contains(&name));
    node.field() != "function" && (node.is("func_literal") || is_release())
}

/// The steps of evaluating an expression or a simple statement, in order.
pub fn evaluation(root: Node<'_>) -> Vec<Step<'_>> {
    let mut nodes: Vec<_> = if root.is("func_literal") { vec![root] } else { root.own_descendants().collect() };
    nodes.reverse();
    nodes.sort_by_key(|node| node.end());
    let step = |node| match Node::kind(node) {
        "call_expression" => Some(Step::Call(node)),
        kind if kind == "send_statement" || is_receive(node) => Some(Step::Wait(node)),
        _ => is_function_value(node).then_some(Step::Value(node)),
    };
    nodes.into_iter().filter_map(step).collect()
}
