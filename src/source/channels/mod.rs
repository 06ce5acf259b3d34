//! The cases of a wait on channels: what each channel is, and who is on its other side.

mod creation;
mod route;

use self::creation::Creation;
use self::route::Route;
use super::location::{dump_folder, folder, location};
use super::loops::{exits, is_wait, open_loop, part, select_of};
use super::node::Node;
use super::resolve::{initial_value, is_callable_from_outside, resolve, uses};
use crate::model::Frame;
use crate::model::code::{Case, ChannelKind, Direction, Part, Peer};

/// `wait` is the select, send, receive or range clause that `frame` is at.
pub fn cases(wait: Node, frame: &Frame) -> Vec<Case> {
    let wait = select_of(wait).unwrap_or(wait);
    let operations: Vec<_> = match wait.kind() {
        "select_statement" => wait.children().filter_map(|case| case.child("communication")).collect(),
        _ => vec![wait],
    };
    let case = |(channel, direction)| case(channel, direction, frame);
    operations.into_iter().filter_map(channel_of).map(case).collect()
}

fn channel_of(operation: Node<'_>) -> Option<(Node<'_>, Direction)> {
    match operation.kind() {
        "send_statement" => Some((operation.child("channel")?, Direction::Send)),
        "range_clause" => Some((operation.child("right")?, Direction::Receive)),
        "receive_statement" => channel_of(operation.child("right")?),
        _ => Some((operation.child("operand").filter(|_| operation.is_receive())?, Direction::Receive)),
    }
}

fn case(channel: Node, direction: Direction, frame: &Frame) -> Case {
    let route = Route::of(channel, direction);
    let all = |test: fn(&Creation) -> bool| !route.creations.is_empty() && route.creations.iter().all(test);
    let is_followed = !route.escapes && !route.gets_signals && route.creations.iter().all(|&it| it == Creation::Made);
    let is_only_closed = is_followed && !route.other_side.is_empty() && route.other_side.iter().copied().all(is_close);
    let creation = creation::of(channel).or_else(|| creation::of(fixed_value(channel)?));
    let kind = match creation {
        _ if direction == Direction::Send => ChannelKind::Data,
        _ if route.gets_signals => ChannelKind::OsSignal,
        Some(Creation::Timer(length)) => ChannelKind::Timer(length),
        // A variable that is assigned more than once may be nil here, so the wait may outlast the timer.
        _ if all(|it| matches!(it, Creation::Timer(_))) => ChannelKind::Timer(None),
        _ if all(|it| *it == Creation::Context) => ChannelKind::Context,
        _ if is_only_closed => ChannelKind::Closed,
        _ if !is_followed && creation::is_clock(channel) => ChannelKind::Timer(None),
        _ => ChannelKind::Data,
    };
    let is_local = !route.is_stored && all(|it| *it == Creation::Made);
    let peers = || route.other_side.iter().map(|&operation| peer(operation, channel, frame, is_local)).collect();
    let is_optional_timer = kind == ChannelKind::Timer(None) && creation.is_none();
    Case { direction, name: name(channel), kind, peers: is_followed.then(peers).flatten(), is_local, is_optional_timer }
}

/// The value of a variable that is declared with `:=` and then only received from.
fn fixed_value(channel: Node<'_>) -> Option<Node<'_>> {
    let name = resolve(channel).filter(|name| name.is_assigned())?;
    let is_only_received = uses(name)?.into_iter().all(|used| used.parent().is_some_and(Node::is_receive));
    initial_value(name).filter(|_| is_only_received).map(|(value, _)| value)
}

fn peer(operation: Node, channel: Node, waiter: &Frame, is_local: bool) -> Option<Peer> {
    let function = operation.function()?;
    // Peers are matched to frames by path. Two builds may have different paths, so the waiter's own is used.
    let is_beside_waiter = operation.file.folder == channel.file.folder;
    let folder = if is_beside_waiter { dump_folder(waiter).to_owned() } else { folder(operation) };
    Some(Peer {
        at: location(&folder, operation, operation.line()),
        lines: function.lines(),
        is_close: is_close(operation),
        part: part(operation),
        is_goroutine: is_goroutine(function, is_local),
        exits: exits(operation),
    })
}

/// Whether a function runs only as a goroutine of its own, so that its absence from a dump means it has ended.
fn is_goroutine(function: Node, is_channel_local: bool) -> bool {
    // Code that is not read could call an exported function. But an event loop such as `Run` that its own package
    // starts is not started from elsewhere too.
    let is_event_loop = || function.own_descendants().any(|node| is_wait(node) && part(node) == Part::Intake);
    let references = match function.child("name") {
        Some(name) if is_callable_from_outside(name) && !is_event_loop() => None,
        Some(name) => uses(name),
        None => Some(vec![function]),
    };
    // A loop that starts the goroutine may start another, which would serve the same channel unless that is local.
    let is_only_start = |used: Node| {
        used.call().is_some_and(|call| call.has_parent("go_statement"))
            && (is_channel_local || open_loop(used).is_none())
    };
    references.is_some_and(|uses| !uses.is_empty() && uses.into_iter().all(is_only_start))
}

fn is_close(operation: Node) -> bool {
    operation.is("call_expression")
}

/// An expression such as `s.queues[]`, without indexes or arguments, since literals may be private.
fn name(channel: Node) -> String {
    let of = |field| channel.child(field).map(name).unwrap_or_default();
    match channel.kind() {
        "identifier" | "field_identifier" => channel.text().to_owned(),
        "selector_expression" => format!("{}.{}", of("operand"), of("field")),
        "call_expression" => format!("{}()", of("function")),
        "index_expression" => format!("{}[]", of("operand")),
        "func_literal" => "func".to_owned(),
        _ => channel.child("operand").map_or("_".to_owned(), name),
    }
}
