//! A Go file, whose declarations are parsed when they are first needed, and the nodes of its syntax.

use std::cell::{Cell, OnceCell};
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use memchr::{memchr_iter, memmem};

use super::outline::{self, Section, is_word_byte};
use super::syntax::{Slot, Tree};
use crate::model::code::Excerpt;

/// How many lines an excerpt has on each side of its own.
const CONTEXT_LINES: u32 = 2;
/// An excerpt's lines are cut here, since no terminal is wider.
const EXCERPT_WIDTH: usize = 240;

pub struct File {
    pub folder: PathBuf,
    pub name: String,
    /// It is generated, or uses cgo or `//line`, so its lines may not be those that were compiled.
    pub is_generated: bool,
    /// A frame that names it does not fit it.
    pub misfits: Cell<bool>,
    text: String,
    sections: Vec<(Section, OnceCell<Option<Tree>>)>,
    line_starts: OnceCell<Vec<usize>>,
    imports: OnceCell<Vec<Import>>,
}

pub struct Import {
    pub alias: Option<String>,
    pub path: String,
}

impl File {
    /// Nothing if it is not shaped like Go.
    pub fn new(folder: PathBuf, name: String, text: &str) -> Option<File> {
        // The grammar needs a line's end after the last declaration.
        let text = format!("{}\n", text.trim_start_matches('\u{feff}'));
        let sections = outline::sections(&text)?;
        let is_mark = |line: &str| line.starts_with("// Code generated ") && line.ends_with(" DO NOT EDIT.");
        let uses_cgo = |section: &Section| section.keyword == "import" && text[section.bytes.clone()].contains("\"C\"");
        let is_generated = text[..sections[0].bytes.start].lines().any(is_mark)
            || sections.iter().any(uses_cgo)
            || ["\n//line ", "/*line "].iter().any(|mark| memmem::find(text.as_bytes(), mark.as_bytes()).is_some());
        let sections = sections.into_iter().map(|section| (section, OnceCell::new())).collect();
        let (misfits, line_starts, imports) = Default::default();
        Some(File { folder, name, is_generated, misfits, text, sections, line_starts, imports })
    }

    pub fn package_name(&self) -> &str {
        &self.text[self.sections[0].0.name.clone()]
    }

    /// Whether its lines can be taken for those of the running program.
    pub fn is_trusted(&self) -> bool {
        !self.is_generated && !self.misfits.get()
    }

    pub fn imports(&self) -> &[Import] {
        self.imports.get_or_init(|| {
            let sections = (0..self.sections.len()).filter(|&index| self.sections[index].0.keyword == "import");
            let import = |spec: Node| {
                let path = spec.child("path")?.text().trim_matches(['"', '`']).to_owned();
                Some(Import { alias: spec.child("name").map(|name| name.text().to_owned()), path })
            };
            sections.filter_map(|index| self.declaration(index)).flat_map(Node::children).filter_map(import).collect()
        })
    }

    /// The top-level declaration that a line is in, if it parses.
    pub fn declaration_at(&self, line: u32) -> Option<Node<'_>> {
        let index = self.sections.partition_point(|(section, _)| section.line <= line).checked_sub(1)?;
        self.declaration(index).filter(|declaration| declaration.lines().contains(&line))
    }

    /// The top-level declarations that may declare `name`, with nothing for one that does not parse.
    pub fn declarations_of<'p>(&'p self, name: &str) -> impl Iterator<Item = Option<Node<'p>>> {
        let may_declare = move |section: &Section| match section.name.is_empty() {
            true => section.keyword != "import" && words(&self.text[section.bytes.clone()], name).next().is_some(),
            false => self.text.as_bytes()[section.name.clone()] == *name.as_bytes(),
        };
        let indexes = (1..self.sections.len()).filter(move |&index| may_declare(&self.sections[index].0));
        indexes.map(|index| self.declaration(index))
    }

    /// Every identifier that is spelled `name`. Nothing if a declaration with that word does not parse.
    pub fn mentions(&self, name: &str) -> Option<Vec<Node<'_>>> {
        let mut mentions = Vec::new();
        for at in words(&self.text, name) {
            let index = self.sections.partition_point(|(section, _)| section.bytes.start <= at).saturating_sub(1);
            let section = &self.sections[index].0;
            let nearby = self.text.get(at.saturating_sub(EXCERPT_WIDTH)..at).unwrap_or_default();
            let before = nearby.rsplit_once('\n').map_or("", |(_, before)| before);
            let is_comment = before.trim_start().starts_with("//") && !before.contains(['`', '*']);
            if section.bytes.contains(&at) && !is_comment && !matches!(section.keyword, "package" | "import") {
                let root = self.declaration(index)?;
                let after = root.tree.0.partition_point(|slot| slot.bytes.start as usize <= at);
                let node = root.at(after.saturating_sub(1) as u32);
                if node.kind().ends_with("identifier") && node.start() == at {
                    mentions.push(node);
                }
            }
        }
        Some(mentions)
    }

    /// The lines around `line`.
    pub fn excerpt(&self, line: u32) -> Excerpt {
        let after_ends = || memchr_iter(b'\n', self.text.as_bytes()).map(|end| end + 1);
        let starts = self.line_starts.get_or_init(|| std::iter::once(0).chain(after_ends()).collect());
        let first_line = line.saturating_sub(CONTEXT_LINES).max(1);
        let rest = starts.get(first_line as usize - 1).map_or("", |&start| self.text[start..].trim_end());
        let lines = rest.lines().take((line + CONTEXT_LINES + 1 - first_line) as usize);
        Excerpt { first_line, lines: lines.map(|line| line.chars().take(EXCERPT_WIDTH).collect()).collect() }
    }

    fn declaration(&self, index: usize) -> Option<Node<'_>> {
        let (Section { bytes, line, .. }, tree) = &self.sections[index];
        let tree = tree.get_or_init(|| Tree::parse(&format!("{}\n", &self.text[bytes.clone()]), bytes.start, *line));
        Node { file: self, tree: tree.as_ref()?, index: 0 }.children().next()
    }
}

/// Where `word` stands by itself in `text`.
fn words(text: &str, word: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let is_edge = move |at: usize| !bytes.get(at).copied().is_some_and(is_word_byte);
    memmem::find_iter(bytes, word.as_bytes()).filter(move |&at| is_edge(at.wrapping_sub(1)) && is_edge(at + word.len()))
}

/// A piece of syntax. `syntax.rs` says what shape the tree has.
#[derive(Clone, Copy)]
pub struct Node<'p> {
    pub file: &'p File,
    tree: &'p Tree,
    index: u32,
}

impl<'p> Node<'p> {
    pub fn kind(self) -> &'static str {
        self.slot().kind
    }

    pub fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    /// The field of its parent that it fills, or an empty string.
    pub fn field(self) -> &'static str {
        self.slot().field
    }

    /// The operator of an expression or assignment, or the `:=` of whatever declares with one.
    pub fn operator(self) -> &'static str {
        self.slot().operator
    }

    pub fn text(self) -> &'p str {
        self.file.text.get(self.start()..self.end()).unwrap_or_default()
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

    /// Nothing for a top-level declaration.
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

    /// The `f` of `f` or of `x.f`.
    pub fn last_name(self) -> Option<&'p str> {
        if self.is("identifier") { Some(self.text()) } else { self.child("field").map(Node::text) }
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
