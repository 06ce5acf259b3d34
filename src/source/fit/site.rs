//! Finds the call or wait that a frame is at, and so tells whether the frame fits the source.

use crate::model::{Frame, Wait};
use crate::source::loops::is_wait;
use crate::source::node::Node;
use crate::source::program::{File, Program};
use crate::source::resolve::{is_builtin, is_standard_package, qualified_call, resolve, type_of};

/// A frame, and what the rest of its stack shows its line to be doing.
#[derive(Clone, Copy)]
pub struct Sighting<'s> {
    pub frame: &'s Frame,
    pub doing: Doing<'s>,
}

impl Sighting<'_> {
    /// A creator helps to check a file, but is not a frame of any stack.
    pub fn is_frame(self) -> bool {
        !matches!(self.doing, Doing::Starting)
    }

    /// Whether the frame is the body of a range over a function, which the compiler makes a function of its own.
    pub fn is_range_body(self) -> bool {
        self.frame.symbol().short.contains("-range")
    }
}

#[derive(Clone, Copy)]
pub enum Doing<'s> {
    /// The frame is the innermost one.
    Waiting(Wait),
    Calling(&'s Frame),
    /// The frame created the goroutine.
    Starting,
    /// The frame that it called is not shown.
    Unknown,
}

/// Where a fitting frame is.
#[derive(Clone, Copy)]
pub struct Site<'p> {
    /// The function, method or function literal that the frame runs.
    pub function: Node<'p>,
    /// The call, select, send, receive or `range_clause`. In a deferred call it is the `return`, or the
    /// function's body for its closing brace. For a running frame it is whatever starts on the line.
    pub node: Node<'p>,
    /// The function is returning, and the frame is in one of its deferred calls.
    pub is_returning: bool,
}

/// `None` unless the frame would fit at `line`.
pub fn site<'p>(program: &'p Program, file: &'p File, sighting: Sighting, line: u32) -> Option<Site<'p>> {
    let declaration =
        Node::of_section(program, file, file.section_at(line)?).filter(|it| it.lines().contains(&line))?;
    let name = FrameName::of(sighting.frame);
    if !name.is_within(declaration) {
        return None;
    }
    let mut functions: Vec<_> =
        declaration.descendants().filter(|node| node.is_function() && node.lines().contains(&line)).collect();
    // The initial value of a package's variable is worked out by `init`.
    functions.extend(Some(declaration).filter(|declaration| !declaration.is_function()));
    functions.into_iter().find_map(|function| {
        let site = site_in(function, sighting.doing, line)?;
        // Before Go 1.22 the wrapper of a `go` or `defer` statement was named like a literal.
        let is_wrapper = name.is_closure && site.node.runs_later();
        (function.is("func_literal") == name.is_closure || is_wrapper || name.is_wrapper).then_some(site)
    })
}

fn site_in<'p>(function: Node<'p>, doing: Doing, line: u32) -> Option<Site<'p>> {
    let on_line = || function.own_descendants().skip(1).filter(move |&node| is_at(node, line));
    let at = |node| Site { function, node, is_returning: false };
    let anything = || on_line().next().or(function.child("body")).map(at);
    match doing {
        Doing::Waiting(Wait::Select | Wait::Forever) => on_line().find(|node| node.is("select_statement")).map(at),
        Doing::Waiting(wait) if wait.is_send() => on_line().find(|node| node.is("send_statement")).map(at),
        Doing::Waiting(wait) if wait.is_receive() => on_line()
            .find(|&node| node.is_receive())
            .or_else(|| on_line().find(|&it| may_range_over_channel(it)))
            .map(at),
        Doing::Waiting(_) => on_line().find(|&node| is_wait(node)).map(at).or_else(anything),
        Doing::Starting => on_line().find(|node| node.is("go_statement")).map(at),
        Doing::Unknown => anything(),
        Doing::Calling(inner) => {
            let calls = || on_line().filter(|node| node.is("call_expression"));
            let named = calls().find(|&call| is_call_of(call, inner));
            let is_indirect = |node: &Node| matches!(node.kind(), "range_clause" | "type_conversion_expression");
            let possible = || calls().find(|&call| may_call(call, inner));
            (named.map(at).or_else(|| deferred_site(function, inner, line)))
                .or_else(|| possible().or_else(|| on_line().find(is_indirect)).map(at))
        }
    }
}

fn deferred_site<'p>(function: Node<'p>, inner: &Frame, line: u32) -> Option<Site<'p>> {
    let body = function.child("body")?;
    let is_return = |node: &Node| node.is("return_statement") && node.lines().contains(&line);
    let node = body.own_descendants().find(is_return).or((body.last_line() == line).then_some(body))?;
    // If the `return` itself makes a call that could be `inner`, a deferred call must match by name.
    let is_candidate = |call: Node| call.is("call_expression") && may_call(call, inner);
    let defers = body.own_descendants().filter(|node| node.is("defer_statement") && node.line() <= line);
    let mut deferred = defers.flat_map(Node::children);
    let is_deferred = match node != body && node.own_descendants().any(is_candidate) {
        true => deferred.any(|call| is_call_of(call, inner)),
        false => deferred.any(|call| is_call_of(call, inner) || is_candidate(call)),
    };
    is_deferred.then_some(Site { function, node, is_returning: true })
}

/// Whether a call by another name could still reach `inner`, as one of a function value can.
fn may_call(call: Node, inner: &Frame) -> bool {
    let Some(called) = call.called() else { return false };
    if called.is("func_literal") {
        return inner.symbol().is_closure;
    }
    if let Some((package, _)) = qualified_call(call).filter(|(package, _)| is_standard_package(package)) {
        // The runtime's own frames are not shown, and some standard functions are linked by other names.
        return package == "runtime" || inner.symbol().package == package;
    }
    match resolve(called).and_then(Node::parent) {
        Some(function) if function.is_function() => function.child("body").is_none(),
        Some(declaration) => !matches!(declaration.kind(), "method_elem" | "type_spec"),
        None if called.is("identifier") => called.text() == "panic" || !is_builtin(called),
        None => true,
    }
}

fn may_range_over_channel(node: Node) -> bool {
    let known = || type_of(node.child("right")?)?.underlying();
    node.is("range_clause") && node.children_in("left").count() < 2 && known().is_none_or(|it| it.is("channel_type"))
}

/// Whether the compiler could give a node this line.
fn is_at(node: Node, line: u32) -> bool {
    node.line() == line || node.call_line() == line || (node.is("send_statement") && node.lines().contains(&line))
}

fn is_call_of(call: Node, inner: &Frame) -> bool {
    let Some(called) = call.called() else { return false };
    let name = FrameName::of(inner);
    match called.is("func_literal") {
        true => name.is_closure && called.lines().contains(&inner.line),
        false if name.is_wrapper => call.line() == inner.line,
        false => !name.is_closure && called.last_name().is_some_and(|called| name.parts.last() == Some(&called)),
    }
}

/// A frame's function name without its package, type arguments and numbers.
struct FrameName<'s> {
    /// The names of types and functions. If a closure's function was inlined, those of its callers come first.
    parts: Vec<&'s str>,
    is_closure: bool,
    /// The compiler made the function for a `go` or `defer` statement, or the body of a range over a function.
    is_wrapper: bool,
}

impl<'s> FrameName<'s> {
    fn of(frame: &'s Frame) -> FrameName<'s> {
        let local = frame.symbol().short.split_once('.').map_or("", |(_, local)| local);
        let mut name = FrameName { parts: Vec::new(), is_closure: false, is_wrapper: local.contains("-range") };
        for part in local.split('.').map(|part| part.split('-').next().unwrap_or(part)) {
            let part = part.trim_matches(['(', '*', ')', '[', ']']);
            let stem = part.trim_end_matches(|letter: char| letter.is_ascii_digit());
            match stem {
                _ if part.is_empty() => {}
                "" if name.parts == ["init"] && !name.is_closure => {}
                "" | "func" => name.is_closure = true,
                "gowrap" | "deferwrap" if stem != part => name.is_wrapper = true,
                _ => name.parts.push(part),
            }
        }
        name
    }

    fn is_within(&self, declaration: Node) -> bool {
        let Some(name) = declaration.child("name") else {
            return matches!(self.parts.first(), Some(&("init" | "glob" | "map")));
        };
        let declared: Vec<_> = declaration.receiver_name().into_iter().chain([name.text()]).collect();
        if self.is_closure || self.is_wrapper { self.parts.ends_with(&declared) } else { self.parts == declared }
    }
}
