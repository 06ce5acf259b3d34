//! What a bare identifier stands for, by Go's rules of scope.

use crate::model::{Symbol, is_version};
use crate::source::node::Node;
use crate::source::program::{File, Program};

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

/// `golang.org/x` does not count as standard: its source is read like any dependency's.
pub fn is_standard_package(path: &str) -> bool {
    !path.contains('.') && Symbol::new(&format!("{path}.f")).is_standard()
}

/// Whether code in other packages can name what `name` declares.
pub fn is_public(name: Node) -> bool {
    is_exported(name.text()) && scope_of(name) != Scope::Local && name.file.package_name() != "main"
}

/// Like `is_public`, for a function. Even in package main, a library can call an exported method through an interface.
pub fn is_callable_from_outside(name: Node) -> bool {
    is_public(name) || (name.has_parent("method_declaration") && is_exported(name.text()))
}

/// Whether an identifier is one of Go's own functions or basic types.
pub fn is_builtin(identifier: Node) -> bool {
    const BUILTINS: &str = "append cap clear close copy delete len make max min new panic print println recover \
        bool byte rune string int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr float32 float64";
    BUILTINS.split(' ').any(|name| name == identifier.text()) && local(identifier).is_none()
}

/// The declaration of an identifier, which may be the identifier itself.
pub fn declaration(identifier: Node<'_>) -> Option<Node<'_>> {
    local(identifier).or_else(|| top_level(identifier.program, identifier.file, identifier.text()))
}

/// What declares `name` in the package that the file of `from` imports by `path`.
pub fn exported<'p>(from: Node<'p>, path: &str, name: &str) -> Option<Node<'p>> {
    let file = (!is_standard_package(path)).then(|| from.program.import(from.file, path))??;
    top_level(from.program, file, name)
}

/// The identifiers that declare a method of the type in `spec`. There are several if build tags choose between them.
pub fn methods<'p>(spec: Node<'p>, name: &str) -> impl Iterator<Item = Node<'p>> {
    let is_of_type = move |method: &Node| method.receiver_name() == spec.child("name").map(Node::text);
    declarations(spec.program, spec.file, name).filter(is_of_type).filter_map(|method| method.child("name"))
}

/// The import path of the package that an identifier names, if it names one.
pub fn imported_as(identifier: Node<'_>) -> Option<&str> {
    let Node { program, file, .. } = identifier;
    let name = identifier.kind().ends_with("identifier").then(|| identifier.text())?;
    let declarations = file.import_sections().filter_map(|section| Node::of_section(program, file, section));
    let path = declarations.flat_map(Node::children).find_map(|import| {
        let path = import.child("path")?.text().trim_matches(['"', '`']);
        (import.child("name").map_or(usual_name(path), Node::text) == name).then_some(path)
    })?;
    local(identifier).is_none().then_some(path)
}

/// The package and name of what a call such as `time.After(d)` calls.
pub fn qualified_call(call: Node<'_>) -> Option<(&str, &str)> {
    let called = call.called().filter(|called| called.is("selector_expression"))?;
    Some((imported_as(called.child("operand")?)?, called.last_name()?))
}

/// What the package of `file` declares as `name`. `None` if build tags choose between several.
fn top_level<'p>(program: &'p Program, file: &'p File, name: &str) -> Option<Node<'p>> {
    only(declarations(program, file, name).flat_map(declared_by).filter(|declared| declared.text() == name))
}

fn declarations<'p>(program: &'p Program, file: &'p File, name: &str) -> impl Iterator<Item = Node<'p>> {
    program.declaring(file, name).filter_map(|(file, section)| Node::of_section(program, file, section))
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
        // A name's first `:=` in a scope declares it, and a later one only assigns.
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
    let last = path.rsplit('/').find(|element| !is_version(element)).unwrap_or(path);
    last.trim_start_matches("go-").split(['.', '-']).next().unwrap_or(last)
}
