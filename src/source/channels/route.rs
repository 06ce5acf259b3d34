//! Follows a channel back to where it may come from, and from there on to every place that it may reach.

use foldhash::HashSet;

use super::creation::{self, Creation};
use crate::model::code::Direction;
use crate::source::node::Node;
use crate::source::resolve::{
    Mentions, Scope, Type, callee, entries, field_given, initial_value, is_builtin, is_callable_from_outside,
    is_public, only, qualified_call, referent, scope_of, type_named, type_of_variable, uses,
};

/// gdiff gives up on a channel that passes through more variables than this.
const MAX_CARRIERS: usize = 64;
/// Each peer is searched for in the package and in the dumps, and so many would tell a reader nothing.
const MAX_PEERS: usize = 64;
/// Nobody writes an unkeyed literal of a larger struct, and a search for one would parse all of its methods.
const MAX_UNKEYED_FIELDS: usize = 12;

/// Something that can hold a channel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Carrier<'p> {
    /// The identifier that declares a variable or field.
    Variable(Node<'p>),
    /// A function, and which of its results.
    Result(Node<'p>, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Way {
    /// Towards where the channel was made.
    Back,
    /// Towards where the channel is used.
    On,
}

pub struct Route<'p> {
    /// Whether the waiter sends or receives.
    direction: Direction,
    seen: HashSet<(Carrier<'p>, Way)>,
    pending: Vec<(Carrier<'p>, Way)>,
    pub creations: Vec<Creation>,
    /// The operations that could end the wait: sends and `close` for a receiver, receives and ranges for a sender.
    pub other_side: Vec<Node<'p>>,
    /// The channel goes where it cannot be followed.
    pub escapes: bool,
    /// The channel is given to `signal.Notify`.
    pub gets_signals: bool,
    /// The channel comes through a field or a package's variable.
    pub is_stored: bool,
}

impl<'p> Route<'p> {
    pub fn of(channel: Node<'p>, direction: Direction) -> Route<'p> {
        let (seen, pending, creations, other_side) = Default::default();
        let (escapes, gets_signals, is_stored) = Default::default();
        let mut route = Route { direction, seen, pending, creations, other_side, escapes, gets_signals, is_stored };
        route.comes_from(channel, 0);
        while let Some((carrier, way)) = route.pending.pop() {
            let is_affordable = route.seen.len() <= MAX_CARRIERS;
            match way {
                Way::Back if !is_affordable || route.back_from(carrier).is_none() => {
                    route.creations.push(Creation::Unknown)
                }
                Way::On if !is_affordable || route.on_from(carrier).is_none() => route.escapes = true,
                _ => {}
            }
        }
        route
    }

    fn visit(&mut self, carrier: Carrier<'p>, way: Way) {
        if self.seen.insert((carrier, way)) {
            self.pending.push((carrier, way));
        }
    }

    fn comes_from(&mut self, value: Node<'p>, result: usize) {
        if value.is("nil") {
            return;
        }
        if let Some(creation) = creation::of(value) {
            return self.creations.push(creation);
        }
        let carrier = match value.kind() {
            "call_expression" => callee(value).map(|function| Carrier::Result(function, result)),
            _ => referent(value).map(Carrier::Variable),
        };
        match carrier {
            Some(carrier) => self.visit(carrier, Way::Back),
            None => self.creations.push(Creation::Unknown),
        }
    }

    /// Finds every value that is assigned to a carrier. `None` if some assignment cannot be followed.
    fn back_from(&mut self, carrier: Carrier<'p>) -> Option<()> {
        self.visit(carrier, Way::On);
        match carrier {
            Carrier::Variable(name) => self.back_from_variable(name),
            Carrier::Result(function, index) => {
                let body = function.child("body").filter(|_| function.file.is_trusted())?;
                for statement in body.own_descendants().filter(|node| node.is("return_statement")) {
                    match only(statement.children()) {
                        Some(value) => self.comes_from(value, index),
                        None => statement.children().nth(index).into_iter().for_each(|it| self.comes_from(it, 0)),
                    }
                }
                let named = result_entry(function, index).and_then(|(name, _)| name);
                named.into_iter().for_each(|name| self.visit(Carrier::Variable(name), Way::Back));
                Some(())
            }
        }
    }

    fn back_from_variable(&mut self, name: Node<'p>) -> Option<()> {
        self.is_stored |= scope_of(name) != Scope::Local;
        for used in uses(name)? {
            match used.field() {
                "left" if used.is_assigned() => self.back_from_assignment(used)?,
                "key" => self.comes_from(used.parent()?.child("value")?, 0),
                "operand" if used.parent()?.operator() == "&" => return None,
                _ => {}
            }
        }
        let declaration = name.parent()?;
        match declaration.kind() {
            "field_declaration" => self.back_from_unkeyed_literals(name)?,
            "parameter_declaration" if declaration.parent()?.field() == "result" => {}
            "parameter_declaration" => {
                let list = declaration.parent().filter(|list| list.field() == "parameters")?;
                let index = entries(list).position(|(parameter, _)| parameter == Some(name))?;
                for call in calls(list.parent()?).filter(|calls| !calls.is_empty())? {
                    self.comes_from(call.children_in("arguments").nth(index)?, 0);
                }
            }
            "var_spec" if declaration.child("value").is_none() => {}
            _ => self.back_from_assignment(name)?,
        }
        (!is_public(name)).then_some(())
    }

    fn back_from_assignment(&mut self, target: Node<'p>) -> Option<()> {
        let is_plain = matches!(target.parent()?.kind(), "assignment_statement" | "short_var_declaration" | "var_spec");
        let (value, result) = initial_value(target).filter(|_| is_plain)?;
        self.comes_from(value, result);
        Some(())
    }

    /// Finds what literals such as `request{key, reply}` put in a field.
    fn back_from_unkeyed_literals(&mut self, field: Node<'p>) -> Option<()> {
        let body = field.parent()?.parent()?;
        // An anonymous struct is assignable to any identical struct, so its literals cannot all be found.
        let name = body.parent().filter(|spec| spec.is("type_spec"))?.child("name")?;
        if entries(body).count() > MAX_UNKEYED_FIELDS {
            return Some(());
        }
        let index = entries(body).position(|(name, _)| name == Some(field))?;
        let mut mentions = Mentions::in_package(name.program, name.file, name.text()).certain()?;
        mentions.retain(|&mention| mention != name);
        if mentions.iter().copied().any(hides_literals) {
            return None;
        }
        let literals = mentions.into_iter().filter_map(|it| it.ancestors().find(|it| it.is("composite_literal")));
        for literal in literals.flat_map(Node::descendants).filter(|node| node.is("literal_value")) {
            let value = literal.children().nth(index).filter(|value| !value.is("keyed_element"));
            if let Some(value) = value.filter(|&value| field_given(value) == Some(field)) {
                self.comes_from(value, 0);
            }
        }
        Some(())
    }

    /// Finds every use of the channel in a carrier. `None` if some use cannot be followed.
    fn on_from(&mut self, carrier: Carrier<'p>) -> Option<()> {
        if self.cannot_be_other_side(carrier) {
            return Some(());
        }
        let uses = match carrier {
            Carrier::Variable(name) => {
                let list = name.parent()?.parent().filter(|list| list.field() == "result");
                if let Some(list) = list {
                    let index = entries(list).position(|(result, _)| result == Some(name))?;
                    self.visit(Carrier::Result(list.parent()?, index), Way::On);
                }
                let is_in_unnamed_struct = scope_of(name) == Scope::Field && !name.ancestors().nth(2)?.is("type_spec");
                self.escapes |= is_public(name) || is_in_unnamed_struct;
                uses(name)?
            }
            Carrier::Result(function, _) => calls(function)?,
        };
        for used in uses {
            self.escapes |= self.follow(used, carrier).is_none();
            if self.other_side.len() > MAX_PEERS {
                return None;
            }
        }
        Some(())
    }

    fn follow(&mut self, used: Node<'p>, from: Carrier<'p>) -> Option<()> {
        let parent = used.parent()?;
        // In `a, b := f()` the call is the only value, and each result goes to its own variable.
        let index = used.position() + if let Carrier::Result(_, index) = from { index } else { 0 };
        let target = match (parent.kind(), used.field()) {
            ("send_statement", "channel") => return self.meets(parent, Direction::Send),
            ("range_clause", "right") => return self.meets(parent, Direction::Receive),
            _ if parent.is_receive() => return self.meets(parent, Direction::Receive),
            ("binary_expression" | "expression_statement" | "go_statement" | "defer_statement", _) | (_, "left") => {
                return Some(());
            }
            (_, "key") if scope_of(referent(used)?) == Scope::Field => return Some(()),
            ("call_expression", "arguments") => return self.follow_argument(parent, index),
            ("return_statement", _) => {
                self.visit(Carrier::Result(parent.function()?, index), Way::On);
                return Some(());
            }
            ("assignment_statement" | "short_var_declaration", _) => parent.children_in("left").nth(index)?,
            ("var_spec", _) => parent.children_in("name").nth(index)?,
            ("keyed_element" | "literal_value", _) => {
                self.visit(Carrier::Variable(field_given(used)?), Way::On);
                return Some(());
            }
            _ => return None,
        };
        if target.text() != "_" {
            self.visit(Carrier::Variable(referent(target)?), Way::On);
        }
        Some(())
    }

    fn follow_argument(&mut self, call: Node<'p>, index: usize) -> Option<()> {
        let called = call.called()?;
        match (qualified_call(call), called.text()) {
            (Some(("os/signal", "Notify")), _) => self.gets_signals = true,
            (Some(("os/signal", "Stop")), _) => {}
            (_, "close") if is_builtin(called) => self.meets(call, Direction::Send)?,
            (_, "len" | "cap") if is_builtin(called) => {}
            _ => {
                let function = callee(call).filter(|function| function.child("body").is_some())?;
                let (name, entry) = entries(function.child("parameters")?).nth(index)?;
                entry.is("parameter_declaration").then_some(())?;
                name.into_iter().for_each(|name| self.visit(Carrier::Variable(name), Way::On));
            }
        }
        Some(())
    }

    fn meets(&mut self, operation: Node<'p>, direction: Direction) -> Option<()> {
        if direction != self.direction && !self.other_side.contains(&operation) {
            self.other_side.push(operation);
        }
        Some(())
    }

    /// A `chan<- T` can never become a channel to receive from, nor a `<-chan T` one to send on.
    fn cannot_be_other_side(&self, carrier: Carrier<'p>) -> bool {
        let declared = match carrier {
            Carrier::Variable(name) => type_of_variable(name),
            Carrier::Result(function, index) => result_type(function, index),
        };
        let channel = declared.and_then(Type::underlying).filter(|it| it.is("channel_type"));
        channel.is_some_and(|channel| match self.direction {
            Direction::Receive => channel.text().starts_with("<-"),
            Direction::Send => channel.text().starts_with("chan<-"),
        })
    }
}

/// `None` if the function could be called from anywhere else.
fn calls(function: Node<'_>) -> Option<Vec<Node<'_>>> {
    let Some(name) = function.child("name") else { return Some(vec![function.call()?]) };
    if is_callable_from_outside(name) { None } else { uses(name)?.into_iter().map(Node::call).collect() }
}

/// Whether this mention of a struct's name lets its values be made without that name, as `type jobs []job`,
/// `list[job]` and the conversion `job(other)` do.
fn hides_literals(mention: Node) -> bool {
    let mut outer =
        mention.ancestors().take_while(|it| !matches!(it.kind(), "struct_type" | "function_type" | "interface_type"));
    mention.call().is_some() || outer.any(|it| matches!(it.kind(), "type_spec" | "type_alias" | "type_arguments"))
}

fn result_entry(function: Node<'_>, index: usize) -> Option<(Option<Node<'_>>, Node<'_>)> {
    entries(function.child("result").filter(|result| result.is("parameter_list"))?).nth(index)
}

fn result_type(function: Node<'_>, index: usize) -> Option<Type<'_>> {
    let listed = result_entry(function, index).and_then(|(_, entry)| entry.child("type"));
    type_named(listed.or(function.child("result"))?)
}
