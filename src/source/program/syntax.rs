//! The syntax tree of one declaration, copied out of tree-sitter into a flat list.
//!
//! Kinds and fields have tree-sitter-go's names. Comments and punctuation are dropped, and so are the
//! wrappers in `SPLICED`, whose children take their place and their field. So a block's children are its
//! statements, `a, b = c, d` has two `left` children and two `right`, and a call has many `arguments`.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use tree_sitter::{Language, Parser};

const SPLICED: [&str; 9] = [
    "statement_list",
    "expression_list",
    "argument_list",
    "parenthesized_expression",
    "parenthesized_type",
    "literal_element",
    "field_declaration_list",
    "var_spec_list",
    "import_spec_list",
];
/// A deeper tree counts as one that does not parse, so code may recurse over any tree that it is given.
const MAX_DEPTH: usize = 200;

static GO: LazyLock<Language> = LazyLock::new(|| tree_sitter_go::LANGUAGE.into());
static KINDS: LazyLock<Vec<&str>> =
    LazyLock::new(|| (0..GO.node_kind_count() as u16).map(|id| GO.node_kind_for_id(id).unwrap_or("")).collect());
static FIELDS: LazyLock<Vec<&str>> =
    LazyLock::new(|| (0..=GO.field_count() as u16).map(|id| GO.field_name_for_id(id).unwrap_or("")).collect());

thread_local!(static PARSER: RefCell<Parser> = RefCell::default());

/// Nodes in the order of the text, each before its children. The first is the root.
pub struct Tree(pub Vec<Slot>);

pub struct Slot {
    pub kind: &'static str,
    pub field: &'static str,
    pub operator: &'static str,
    pub parent: u32,
    /// The index after its last descendant.
    pub end: u32,
    pub bytes: Range<u32>,
    pub line: u32,
    pub last_line: u32,
}

impl Tree {
    /// Parses the part of a file that starts at byte `offset`, on `first_line`.
    pub fn parse(text: &str, offset: usize, first_line: u32) -> Option<Tree> {
        // The grammar predates Go 1.26, where `new` may be given a value as any other function is.
        let parsed = parse_cleanly(text).or_else(|| parse_cleanly(&text.replace("new(", "New(")))?;
        let mut slots: Vec<Slot> = Vec::new();
        // For each node above the cursor: the slot that takes its children, and the field that they inherit.
        let mut above: Vec<(usize, &str)> = Vec::new();
        let mut cursor = parsed.walk();
        loop {
            let node = cursor.node();
            let kind = *KINDS.get(usize::from(node.kind_id()))?;
            let (parent, inherited) = above.last().copied().unwrap_or((0, ""));
            let field = cursor.field_id().map_or(inherited, |id| FIELDS[usize::from(id.get())]);
            let mut below = (parent, field);
            if !node.is_named() {
                if field == "operator" || kind == ":=" {
                    slots[parent].operator = kind;
                }
            } else if kind != "comment" && !SPLICED.contains(&kind) {
                below = (slots.len(), "");
                slots.push(Slot {
                    kind,
                    field,
                    operator: "",
                    parent: parent as u32,
                    end: slots.len() as u32 + 1,
                    bytes: (offset + node.start_byte()) as u32..(offset + node.end_byte()) as u32,
                    line: first_line + node.start_position().row as u32,
                    last_line: first_line + node.end_position().row as u32,
                });
            }
            if cursor.goto_first_child() {
                above.push(below);
                if above.len() > MAX_DEPTH {
                    return None;
                }
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some((finished, _)) = above.pop() else { return Some(Tree(slots)) };
                slots[finished].end = slots.len() as u32;
                cursor.goto_parent();
            }
        }
    }
}

fn parse_cleanly(text: &str) -> Option<tree_sitter::Tree> {
    PARSER.with_borrow_mut(|parser| {
        parser.set_language(&GO).ok()?;
        parser.parse(text, None).filter(|tree| !tree.root_node().has_error())
    })
}
