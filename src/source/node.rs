//! A place in a syntax tree, and the ways to move from it. `program/syntax.rs` says what shape the tree has.

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use super::program::{File, Program, Slot, Tree};

#[derive(Clone, Copy)]
pub struct Node<'p> {
    pub program: &'p Program,
    pub file: &'p File,
    tree: &'p Tree,
    index: u32,
}

impl<'p> Node<'p> {
    /// The top-level declaration in one of a file's sections, if it parses.
    pub fn of_section(program: &'p Program, file: &'p File, section: usize) -> Option<Node<'p>> {
        Node { program, file, tree: file.tree(section)?, index: 0 }.children().next()
    }

    /// The identifier that starts at a byte of this node's declaration.
    pub fn identifier_at(self, byte: usize) -> Option<Node<'p>> {
        let index = self.tree.0.partition_point(|slot| slot.bytes.start as usize <= byte).checked_sub(1)?;
        Some(self.at(index as u32)).filter(|node| node.kind().ends_with("identifier") && node.start() == byte)
    }

    pub fn kind(self) -> &'static str {
        self.slot().kind
    }

    pub fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    /// The name that tree-sitter-go gives to its role in its parent, such as `left` or `body`. It may be empty.
    pub fn field(self) -> &'static str {
        self.slot().field
    }

    /// The operator of an expression or assignment, or `:=` for a statement or clause that declares with it.
    pub fn operator(self) -> &'static str {
        self.slot().operator
    }

    pub fn text(self) -> &'p str {
        self.file.text().get(self.start()..self.end()).unwrap_or_default()
    }

    pub fn start(self) -> usize {
        self.slot().bytes.start as usize
    }

    pub fn end(self) -> usize {
        self.slot().bytes.end as usize
    }

    pub fn line(self) -> u32 {
        self.slot().line
    }

    pub fn last_line(self) -> u32 {
        self.slot().last_line
    }

    pub fn lines(self) -> RangeInclusive<u32> {
        self.line()..=self.last_line()
    }

    /// `None` for a top-level declaration.
    pub fn parent(self) -> Option<Node<'p>> {
        Some(self.at(self.slot().parent)).filter(|parent| parent.index != 0)
    }

    /// Innermost first, without itself.
    pub fn ancestors(self) -> impl Iterator<Item = Node<'p>> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Node<'p>> {
        let within = move |index: u32| (index < self.slot().end).then(|| self.at(index));
        std::iter::successors(within(self.index + 1), move |child| within(child.slot().end))
    }

    pub fn children_in(self, field: &'static str) -> impl Iterator<Item = Node<'p>> {
        self.children().filter(move |child| child.field() == field)
    }

    pub fn child(self, field: &'static str) -> Option<Node<'p>> {
        self.children_in(field).next()
    }

    /// How many children of its parent fill the same field before it.
    pub fn position(self) -> usize {
        self.parent().map_or(0, |parent| parent.children_in(self.field()).take_while(|&child| child != self).count())
    }

    /// In the order of the text, starting with itself.
    pub fn descendants(self) -> impl Iterator<Item = Node<'p>> {
        (self.index..self.slot().end).map(move |index| self.at(index))
    }

    /// Like `descendants`, but without the insides of the function literals below it.
    pub fn own_descendants(self) -> impl Iterator<Item = Node<'p>> {
        std::iter::successors(Some(self), move |&node| {
            let next = if node != self && node.is("func_literal") { node.slot().end } else { node.index + 1 };
            (next < self.slot().end).then(|| self.at(next))
        })
    }

    /// Whether `other` is this node or lies below it.
    pub fn contains(self, other: Node) -> bool {
        std::ptr::eq(self.tree, other.tree) && (self.index..self.slot().end).contains(&other.index)
    }

    pub fn is_function(self) -> bool {
        matches!(self.kind(), "function_declaration" | "method_declaration" | "func_literal")
    }

    pub fn is_receive(self) -> bool {
        self.is("unary_expression") && self.operator() == "<-"
    }

    pub fn has_parent(self, kind: &str) -> bool {
        self.parent().is_some_and(|parent| parent.is(kind))
    }

    /// Whether the node is the call of a `go` or `defer` statement.
    pub fn runs_later(self) -> bool {
        self.has_parent("go_statement") || self.has_parent("defer_statement")
    }

    /// Whether the node is on the left of `=` or `:=`.
    pub fn is_assigned(self) -> bool {
        self.field() == "left" && !self.has_parent("binary_expression")
    }

    /// The innermost function, method or function literal around it.
    pub fn function(self) -> Option<Node<'p>> {
        self.ancestors().find(|node| node.is_function())
    }

    /// The name of a method's receiver type.
    pub fn receiver_name(self) -> Option<&'p str> {
        Some(self.child("receiver")?.descendants().find(|node| node.is("type_identifier"))?.text())
    }

    /// What a call calls, without its type arguments.
    pub fn called(self) -> Option<Node<'p>> {
        let function = self.child("function")?;
        if function.is("index_expression") { function.child("operand") } else { Some(function) }
    }

    /// The line that Go gives to a call: that of its opening parenthesis. For any other node, its first line.
    pub fn call_line(self) -> u32 {
        self.child("function").map_or(self.line(), Node::last_line)
    }

    /// `Unlock` for the call `s.mu.Unlock()`. It is empty for the call of a literal, and for all but calls.
    pub fn called_name(self) -> &'p str {
        self.called().and_then(Node::last_name).unwrap_or_default()
    }

    /// The call that calls this expression. `None` if the expression is used as a value.
    pub fn call(self) -> Option<Node<'p>> {
        self.ancestors().take(2).find(|call| call.called() == Some(self))
    }

    /// The `f` of `f` or of `x.f`.
    pub fn last_name(self) -> Option<&'p str> {
        if self.is("identifier") { Some(self.text()) } else { self.child("field").map(Node::text) }
    }

    /// `s.mu` for the name `mu` in that selector. Any other node stands for itself.
    pub fn with_operand(self) -> Option<Node<'p>> {
        if self.field() == "field" { self.parent() } else { Some(self) }
    }

    /// The condition or clause of a `for` statement.
    pub fn loop_head(self) -> Option<Node<'p>> {
        self.children().find(|child| child.field() != "body")
    }

    /// The label that a `break`, `continue` or `goto` names.
    pub fn jump_label(self) -> Option<&'p str> {
        self.children().next().map(Node::text)
    }

    fn slot(self) -> &'p Slot {
        &self.tree.0[self.index as usize]
    }

    fn at(self, index: u32) -> Node<'p> {
        Node { index, ..self }
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.slot(), other.slot())
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.slot(), state);
    }
}
