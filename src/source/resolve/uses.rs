//! Where a variable, field or function is used.

use super::names::{Scope, imported_as, scope_of};
use super::types::{Type, entries, member, resolve, type_of};
use crate::source::node::Node;
use crate::source::program::{File, Program};

/// The identifiers of one spelling.
pub struct Mentions<'p> {
    pub found: Vec<Node<'p>>,
    /// No mention can be missing: every file of the package is readable and fits the dumps, and every declaration
    /// that holds the word parses.
    pub is_complete: bool,
}

impl<'p> Mentions<'p> {
    /// Searches the package of `file`.
    pub fn in_package(program: &'p Program, file: &'p File, word: &str) -> Mentions<'p> {
        let mut mentions = Mentions { found: Vec::new(), is_complete: is_one_version(program, file) };
        for file in program.siblings(file).flatten() {
            for (section, byte) in file.occurrences(word) {
                match Node::of_section(program, file, section) {
                    Some(declaration) => mentions.found.extend(declaration.identifier_at(byte)),
                    None => mentions.is_complete = false,
                }
            }
        }
        mentions
    }

    /// Searches the function or the package in which `name` is declared.
    pub fn in_scope_of(name: Node<'p>) -> Mentions<'p> {
        let Some(function) = name.function().filter(|_| scope_of(name) == Scope::Local) else {
            return Mentions::in_package(name.program, name.file, name.text());
        };
        let found = function.descendants().filter(|node| node.is("identifier") && node.text() == name.text()).collect();
        Mentions { found, is_complete: is_one_version(name.program, name.file) }
    }

    /// The mentions, if the source is known to be complete and of the version that was running.
    pub fn certain(self) -> Option<Vec<Node<'p>>> {
        (self.is_complete && self.found.iter().all(|mention| mention.file.is_trusted())).then_some(self.found)
    }
}

/// The expressions and keys of struct literals, in its own package, that stand for what `name` declares.
/// `None` if gdiff cannot tell what some identifier of that spelling stands for.
pub fn uses(name: Node<'_>) -> Option<Vec<Node<'_>>> {
    let (mentions, is_member) = (Mentions::in_scope_of(name).certain()?, name.is("field_identifier"));
    let mut uses = Vec::new();
    for mention in mentions.into_iter().filter(|&mention| mention != name) {
        let used = mention.with_operand()?;
        let may_be = match mention.field() {
            "name" => false,
            "field" => is_member,
            "key" if mention.is("identifier") => is_member != is_map_key(mention),
            _ => !is_member,
        };
        if may_be && is_use_of(used, name)? {
            uses.push(used);
        }
    }
    Some(uses)
}

/// The identifier that declares what an expression, or a key in a struct literal, stands for.
pub fn referent(used: Node<'_>) -> Option<Node<'_>> {
    if is_field_key(used) { member(type_of(used.parent()?.parent()?)?, used.text()) } else { resolve(used) }
}

/// The field that a value in a struct literal is given to, by key or by position.
pub fn field_given(value: Node<'_>) -> Option<Node<'_>> {
    let parent = value.parent()?;
    if parent.is("keyed_element") {
        return referent(parent.child("key").filter(|&key| key != value && is_field_key(key))?);
    }
    let body = type_of(parent)?.underlying().filter(|body| body.is("struct_type"))?;
    entries(body).nth(value.position())?.0
}

fn is_use_of<'p>(used: Node<'p>, name: Node<'p>) -> Option<bool> {
    let Some(found) = referent(used) else {
        let operand = used.child("operand")?;
        let is_foreign = matches!(type_of(operand), Some(Type::Foreign(..))) || imported_as(operand).is_some();
        return is_foreign.then_some(false);
    };
    // A call through an interface may reach any method of its name.
    let may_dispatch = found.has_parent("method_elem") && name.has_parent("method_declaration");
    (!may_dispatch).then_some(found == name)
}

fn is_field_key(node: Node) -> bool {
    node.field() == "key" && !is_map_key(node)
}

fn is_map_key(key: Node) -> bool {
    let literal = key.parent().and_then(Node::parent).and_then(|literal| type_of(literal)?.underlying());
    literal.is_some_and(|literal| !literal.is("struct_type"))
}

fn is_one_version(program: &Program, file: &File) -> bool {
    program.siblings(file).all(|file| file.is_some_and(|file| file.fits.get() != Some(false)))
}
