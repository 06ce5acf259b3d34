//! Follows a channel back to where it may come from, and from there on to every place that it may reach.

use foldhash::HashSet;

use super::origin::{self, Origin};
use crate::model::code::Direction;
use crate::source::file::Node;
use crate::source::names::{Scope, is_exported, only, scope_of};
use crate::source::program::Program;
use crate::source::site::{is_builtin, is_receive};
use crate::source::types::{Type, entries, initial_value};
use crate::source::uses::call_of;

/// A channel that passes through more places than this is given up on.
const MAX_PLACES: usize = 64;
/// Literals of larger structs name their fields, and looking for one that does not would parse every method.
const MAX_UNNAMED_FIELDS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place<'p> {
    /// The identifier that declares a variable or field.
    Variable(Node<'p>),
    /// A function, and which of its results.
    Result(Node<'p>, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Way {
    Back,
    On,
}

pub struct Flow<'p> {
    program: &'p Program,
    /// What the waiter does. The other side is what is looked for.
    direction: Direction,
    seen: HashSet<(Place<'p>, Way)>,
    pending: Vec<(Place<'p>, Way)>,
    pub origins: Vec<Origin>,
    /// Sends and calls of `close`, or else receives and range clauses.
    pub other_side: Vec<Node<'p>>,
    /// It goes where it cannot be followed.
    pub escapes: bool,
    pub gets_signals: bool,
    /// It comes through a field or a package's variable.
    pub is_stored: bool,
}

impl<'p> Flow<'p> {
    pub fn of(program: &'p Program, channel: Node<'p>, direction: Direction) -> Flow<'p> {
        let (seen, pending, origins, other_side) = Default::default();
        let (escapes, gets_signals, is_stored) = Default::default();
        let mut flow =
            Flow { program, direction, seen, pending, origins, other_side, escapes, gets_signals, is_stored };
        flow.comes_from(channel, 0);
        while let Some((place, way)) = flow.pending.pop() {
            let is_affordable = flow.seen.len() <= MAX_PLACES;
            match way {
                Way::Back if !is_affordable || flow.back_from(place).is_none() => flow.origins.push(Origin::Unknown),
                Way::On if !is_affordable || flow.on_from(place).is_none() => flow.escapes = true,
                _ => {}
            }
        }
        flow
    }

    fn visit(&mut self, place: Place<'p>, way: Way) {
        if self.seen.insert((place, way)) {
            self.pending.push((place, way));
        }
    }

    fn comes_from(&mut self, value: Node<'p>, result: usize) {
        if value.is("nil") {
            return;
        }
        if let Some(origin) = origin::of(self.program, value) {
            return self.origins.push(origin);
        }
        let place = match value.kind() {
            "call_expression" => self.program.callee(value).map(|function| Place::Result(function, result)),
            _ => self.program.referent(value).map(Place::Variable),
        };
        match place {
            Some(place) => self.visit(place, Way::Back),
            None => self.origins.push(Origin::Unknown),
        }
    }

    /// Finds all that is put in a place. Nothing if some of it cannot be found.
    fn back_from(&mut self, place: Place<'p>) -> Option<()> {
        self.visit(place, Way::On);
        match place {
            Place::Variable(name) => self.back_from_variable(name),
            Place::Result(function, index) => {
                let body = function.child("body").filter(|_| function.file.is_trusted())?;
                for statement in body.own_descendants().filter(|node| node.is("return_statement")) {
                    match only(statement.children()) {
                        Some(value) => self.comes_from(value, index),
                        None => statement.children().nth(index).into_iter().for_each(|it| self.comes_from(it, 0)),
                    }
                }
                let named = result_entry(function, index).and_then(|(name, _)| name);
                named.into_iter().for_each(|name| self.visit(Place::Variable(name), Way::Back));
                Some(())
            }
        }
    }

    fn back_from_variable(&mut self, name: Node<'p>) -> Option<()> {
        self.is_stored |= scope_of(name) != Scope::Local;
        for used in self.program.uses(name)? {
            match used.field() {
                "left" if !used.parent()?.is("binary_expression") => self.is_assigned(used)?,
                "key" => self.comes_from(used.parent()?.child("value")?, 0),
                "operand" if used.parent()?.operator() == "&" => return None,
                _ => {}
            }
        }
        let declaration = name.parent()?;
        match declaration.kind() {
            "field_declaration" => self.back_from_unnamed_fields(name)?,
            "parameter_declaration" if declaration.parent()?.field() == "result" => {}
            "parameter_declaration" => {
                let list = declaration.parent().filter(|list| list.field() == "parameters")?;
                let index = entries(list).position(|(parameter, _)| parameter == Some(name))?;
                for call in self.calls(list.parent()?).filter(|calls| !calls.is_empty())? {
                    self.comes_from(call.children_in("arguments").nth(index)?, 0);
                }
            }
            "var_spec" if declaration.child("value").is_none() => {}
            _ => self.is_assigned(name)?,
        }
        (!self.program.is_public(name)).then_some(())
    }

    fn is_assigned(&mut self, target: Node<'p>) -> Option<()> {
        let is_plain = matches!(target.parent()?.kind(), "assignment_statement" | "short_var_declaration" | "var_spec");
        let (value, result) = initial_value(target).filter(|_| is_plain)?;
        self.comes_from(value, result);
        Some(())
    }

    /// Finds what literals such as `request{key, reply}` put in a field.
    fn back_from_unnamed_fields(&mut self, field: Node<'p>) -> Option<()> {
        let body = field.parent()?.parent()?;
        // Values of a struct with no name pass to any other that is spelled alike.
        let spec = body.parent().filter(|spec| spec.is("type_spec"))?;
        if entries(body).count() > MAX_UNNAMED_FIELDS {
            return Some(());
        }
        let index = entries(body).position(|(name, _)| name == Some(field))?;
        let mentions = self.program.mentions(field.file, spec.child("name")?.text())?;
        let literals = mentions.into_iter().filter_map(|it| it.ancestors().find(|it| it.is("composite_literal")));
        for literal in literals.flat_map(Node::descendants).filter(|node| node.is("literal_value")) {
            let value = literal.children().nth(index).filter(|value| !value.is("keyed_element"));
            if let Some(value) = value.filter(|&value| self.program.field_given(value) == Some(field)) {
                self.comes_from(value, 0);
            }
        }
        Some(())
    }

    /// Finds all that is done with what is in a place. Nothing if some of it cannot be followed.
    fn on_from(&mut self, place: Place<'p>) -> Option<()> {
        if self.cannot_be_other_side(place) {
            return Some(());
        }
        let uses = match place {
            Place::Variable(name) => {
                let list = name.parent()?.parent().filter(|list| list.field() == "result");
                if let Some(list) = list {
                    let index = entries(list).position(|(result, _)| result == Some(name))?;
                    self.visit(Place::Result(list.parent()?, index), Way::On);
                }
                let is_in_unnamed_struct = scope_of(name) == Scope::Field && !name.ancestors().nth(2)?.is("type_spec");
                self.escapes |= self.program.is_public(name) || is_in_unnamed_struct;
                self.program.uses(name)?
            }
            Place::Result(function, _) => self.calls(function)?,
        };
        for used in uses {
            self.escapes |= self.follow(used, place).is_none();
        }
        Some(())
    }

    fn follow(&mut self, used: Node<'p>, from: Place<'p>) -> Option<()> {
        let parent = used.parent()?;
        // A call with several results stands alone, and fills as many places.
        let index = used.position() + if let Place::Result(_, index) = from { index } else { 0 };
        let target = match (parent.kind(), used.field()) {
            ("send_statement", "channel") => return self.meets(parent, Direction::Send),
            ("range_clause", "right") => return self.meets(parent, Direction::Receive),
            _ if is_receive(parent) => return self.meets(parent, Direction::Receive),
            ("binary_expression" | "expression_statement" | "go_statement" | "defer_statement", _) | (_, "left") => {
                return Some(());
            }
            (_, "key") if scope_of(self.program.referent(used)?) == Scope::Field => return Some(()),
            ("call_expression", "arguments") => return self.is_passed(parent, index),
            ("return_statement", _) => {
                self.visit(Place::Result(parent.function()?, index), Way::On);
                return Some(());
            }
            ("assignment_statement" | "short_var_declaration", _) => parent.children_in("left").nth(index)?,
            ("var_spec", _) => parent.children_in("name").nth(index)?,
            ("keyed_element" | "literal_value", _) => {
                self.visit(Place::Variable(self.program.field_given(used)?), Way::On);
                return Some(());
            }
            _ => return None,
        };
        if target.text() != "_" {
            self.visit(Place::Variable(self.program.referent(target)?), Way::On);
        }
        Some(())
    }

    fn is_passed(&mut self, call: Node<'p>, index: usize) -> Option<()> {
        let called = call.called()?;
        match (self.program.qualified_call(call), called.text()) {
            (Some(("os/signal", "Notify")), _) => self.gets_signals = true,
            (Some(("os/signal", "Stop")), _) => {}
            (_, "close") if is_builtin(called) => self.meets(call, Direction::Send)?,
            (_, "len" | "cap") if is_builtin(called) => {}
            _ => {
                let function = self.program.callee(call).filter(|function| function.child("body").is_some())?;
                let (name, entry) = entries(function.child("parameters")?).nth(index)?;
                entry.is("parameter_declaration").then_some(())?;
                name.into_iter().for_each(|name| self.visit(Place::Variable(name), Way::On));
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

    /// A channel that is narrowed to the waiter's own direction can never be widened again.
    fn cannot_be_other_side(&self, place: Place<'p>) -> bool {
        let declared = match place {
            Place::Variable(name) => self.program.type_of_variable(name),
            Place::Result(function, index) => result_type(self.program, function, index),
        };
        let channel = declared.and_then(|it| self.program.underlying(it)).filter(|it| it.is("channel_type"));
        channel.is_some_and(|channel| match self.direction {
            Direction::Receive => channel.text().starts_with("<-"),
            Direction::Send => channel.text().starts_with("chan<-"),
        })
    }

    /// Nothing if the function could be called from anywhere else.
    fn calls(&self, function: Node<'p>) -> Option<Vec<Node<'p>>> {
        let Some(name) = function.child("name") else { return Some(vec![call_of(function)?]) };
        // Even in package main, a library can call an exported method through an interface.
        if self.program.is_public(name) || (function.is("method_declaration") && is_exported(name.text())) {
            return None;
        }
        self.program.uses(name)?.into_iter().map(call_of).collect()
    }
}

fn result_entry(function: Node<'_>, index: usize) -> Option<(Option<Node<'_>>, Node<'_>)> {
    entries(function.child("result").filter(|result| result.is("parameter_list"))?).nth(index)
}

fn result_type<'p>(program: &'p Program, function: Node<'p>, index: usize) -> Option<Type<'p>> {
    let listed = result_entry(function, index).and_then(|(_, entry)| entry.child("type"));
    program.type_named(listed.or(function.child("result"))?)
}
