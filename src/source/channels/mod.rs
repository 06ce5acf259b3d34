//! The cases of a wait on channels: what each channel is, and who is on its other side.

mod flow;
mod goroutine;
mod origin;

use self::flow::Flow;
use self::origin::Origin;
use super::file::Node;
use super::location::dump_folder;
use super::loops::select_of;
use super::program::Program;
use super::site::is_receive;
use super::types::initial_value;
use crate::model::Frame;
use crate::model::code::{Case, ChannelKind, Direction, Peer};

/// `wait` is the select, send, receive or range clause that `frame` is at.
pub fn cases<'p>(program: &'p Program, wait: Node<'p>, frame: &Frame) -> Vec<Case> {
    let wait = select_of(wait).unwrap_or(wait);
    let operations: Vec<_> = match wait.kind() {
        "select_statement" => wait.children().filter_map(|case| case.child("communication")).collect(),
        _ => vec![wait],
    };
    let case = |(channel, direction)| case(program, channel, direction, frame);
    operations.into_iter().filter_map(channel_of).map(case).collect()
}

fn channel_of(operation: Node<'_>) -> Option<(Node<'_>, Direction)> {
    match operation.kind() {
        "send_statement" => Some((operation.child("channel")?, Direction::Send)),
        "range_clause" => Some((operation.child("right")?, Direction::Receive)),
        "receive_statement" => channel_of(operation.child("right")?),
        _ => Some((operation.child("operand").filter(|_| is_receive(operation))?, Direction::Receive)),
    }
}

fn case<'p>(program: &'p Program, channel: Node<'p>, direction: Direction, frame: &Frame) -> Case {
    let flow = Flow::of(program, channel, direction);
    let all = |test: fn(&Origin) -> bool| !flow.origins.is_empty() && flow.origins.iter().all(test);
    let is_followed = !flow.escapes && !flow.gets_signals && flow.origins.iter().all(|&it| it == Origin::Made);
    let is_only_closed = is_followed && !flow.other_side.is_empty() && flow.other_side.iter().copied().all(is_close);
    let kind = match flow.origins.first() {
        _ if direction == Direction::Send => ChannelKind::Data,
        _ if flow.gets_signals => ChannelKind::OsSignal,
        // A variable that holds a timer's channel may also be nil, so its length is no promise.
        Some(&Origin::Timer(length)) if origin::of(program, channel).is_some() || is_set_once(program, channel) => {
            ChannelKind::Timer(length)
        }
        _ if all(|it| matches!(it, Origin::Timer(_))) => ChannelKind::Timer(None),
        _ if all(|it| *it == Origin::Context) => ChannelKind::Context,
        _ if is_only_closed => ChannelKind::Closed,
        _ if !is_followed && origin::is_clock(program, channel) => ChannelKind::Timer(None),
        _ => ChannelKind::Data,
    };
    let is_local = !flow.is_stored && all(|it| *it == Origin::Made);
    let peers =
        || flow.other_side.iter().map(|&operation| peer(program, operation, channel, frame, is_local)).collect();
    Case { direction, name: name(channel), kind, peers: is_followed.then(peers).flatten(), is_local }
}

/// Whether a channel is a variable declared with `:=` and only ever received from.
fn is_set_once<'p>(program: &'p Program, channel: Node<'p>) -> bool {
    let name = program.resolve(channel).filter(|name| name.field() == "left");
    let is_direct = |&name: &Node<'p>| initial_value(name).is_some_and(|(it, _)| origin::of(program, it).is_some());
    let uses = name.filter(is_direct).and_then(|name| program.uses(name));
    uses.is_some_and(|uses| uses.into_iter().all(|used| used.parent().is_some_and(is_receive)))
}

fn peer<'p>(
    program: &'p Program,
    operation: Node<'p>,
    channel: Node<'p>,
    waiter: &Frame,
    is_local: bool,
) -> Option<Peer> {
    let function = operation.function()?;
    // Builds of one program may have different paths, and a peer is looked for in the waiter's.
    let at = match operation.file.folder == channel.file.folder {
        true => program.location_in(dump_folder(waiter), operation),
        false => program.location(operation),
    };
    Some(Peer {
        at,
        lines: function.lines(),
        is_close: is_close(operation),
        part: program.part(operation),
        is_goroutine: goroutine::is_goroutine(program, function, is_local),
        exits: program.exits(operation),
    })
}

fn is_close(operation: Node) -> bool {
    operation.is("call_expression")
}

/// The identifiers of an expression, since its literals may be private.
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
