//! What a bare identifier stands for, by Go's rules of scope.
//!
//! A variable, field, constant, type or function is known by the identifier that declares it.

use super::file::{File, Node};
use super::program::Program;
use crate::model::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Field,
    Package,
    /// Parameters, results and receivers too.
    Local,
}

/// Where the thing that `name` declares lives.
pub fn scope_of(name: Node) -> Scope {
    match name.parent() {
        Some(parent) if parent.is("field_declaration") => Scope::Field,
        _ if name.function().is_some_and(|function| function.child("name") != Some(name)) => Scope::Local,
        _ => Scope::Package,
    }
}

pub fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

pub fn is_standard_package(path: &str) -> bool {
    !path.contains('.') && Symbol::new(&format!("{path}.f")).is_standard()
}

impl Program {
    /// The identifier that declares the one given, which may be itself.
    pub fn declaration<'p>(&'p self, identifier: Node<'p>) -> Option<Node<'p>> {
        local(identifier).or_else(|| self.top_level(identifier.file, identifier.text()))
    }

    /// What the package of `file` declares as `name`. Nothing if build tags choose between several.
    pub fn top_level<'p>(&'p self, file: &'p File, name: &str) -> Option<Node<'p>> {
        only(self.declarations(file, name).flat_map(declared_by).filter(|declared| declared.text() == name))
    }

    /// The methods called `name` in the package of `file`, of whatever type.
    pub fn methods<'p>(&'p self, file: &'p File, name: &str) -> impl Iterator<Item = Node<'p>> {
        self.declarations(file, name).filter(|declaration| declaration.is("method_declaration"))
    }

    /// The import path of the package that an identifier names, if it names one.
    pub fn imported_as<'p>(&self, identifier: Node<'p>) -> Option<&'p str> {
        let name = identifier.kind().ends_with("identifier").then(|| identifier.text())?;
        let mut imports = identifier.file.imports().iter();
        let import = imports.find(|import| import.alias.as_deref().unwrap_or(usual_name(&import.path)) == name)?;
        local(identifier).is_none().then_some(&import.path)
    }

    /// The package and name of what a call such as `time.After(d)` calls.
    pub fn qualified_call<'p>(&self, call: Node<'p>) -> Option<(&'p str, &'p str)> {
        let called = call.called().filter(|called| called.is("selector_expression"))?;
        Some((self.imported_as(called.child("operand")?)?, called.last_name()?))
    }

    fn declarations<'p>(&'p self, file: &'p File, name: &str) -> impl Iterator<Item = Node<'p>> {
        self.declaring(file, name).flat_map(move |file| file.declarations_of(name)).flatten()
    }
}

/// The item, if there is exactly one.
pub fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// The declaration of an identifier within the functions around it.
pub fn local(identifier: Node<'_>) -> Option<Node<'_>> {
    if identifier.field() == "name" && identifier.parent()?.kind().ends_with("parameter_declaration") {
        return Some(identifier);
    }
    let is_same = |declared: &Node| declared.text() == identifier.text();
    identifier.ancestors().find_map(|scope| {
        // The first in a scope declares it, since a later `:=` there only assigns.
        let mut before = scope.children().take_while(|child| child.start() <= identifier.start());
        let in_child = |child| match Node::field(child) {
            "alias" => Some(child).filter(|alias| is_same(alias) && !is_switched_on(scope, identifier)),
            _ => declared_by(child).filter(is_same).find(|&name| name == identifier || !child.contains(identifier)),
        };
        // A function's parameters are in the scope of its outermost block.
        let function = scope.parent().filter(|parent| parent.is_function() && scope.field() == "body");
        let lists =
            function.into_iter().flat_map(Node::children).filter(|list| list.kind().ends_with("parameter_list"));
        let mut parameters = lists.flat_map(Node::children).flat_map(|parameter| parameter.children_in("name"));
        parameters.find(is_same).or_else(|| before.find_map(in_child))
    })
}

fn is_switched_on(switch: Node, identifier: Node) -> bool {
    switch.child("value").is_some_and(|value| value.contains(identifier))
}

/// The names that a statement or clause declares for what comes after it.
fn declared_by<'p>(node: Node<'p>) -> Box<dyn Iterator<Item = Node<'p>> + 'p> {
    match node.kind() {
        "var_declaration" | "const_declaration" | "type_declaration" => {
            Box::new(node.children().flat_map(|spec| spec.children_in("name")))
        }
        "function_declaration" => Box::new(node.children_in("name")),
        "for_clause" | "labeled_statement" => Box::new(node.children().flat_map(declared_by)),
        _ if node.operator() == ":=" => Box::new(node.children_in("left")),
        _ => Box::new(std::iter::empty()),
    }
}

/// The name that a package has by convention, such as `yaml` for `gopkg.in/yaml.v3`.
fn usual_name(path: &str) -> &str {
    let is_version = |element: &&str| element.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|element| !is_version(element)).unwrap_or(path);
    last.trim_start_matches("go-").split(['.', '-']).next().unwrap_or(last)
}
