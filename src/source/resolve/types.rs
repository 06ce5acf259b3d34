//! Light type inference: enough to tell which field `x.f` is and which function a call calls.
//!
//! Pointers and type arguments are ignored.

use foldhash::HashSet;

use super::names::{declaration, exported, imported_as, is_exported, methods, only, qualified_call};
use crate::source::node::Node;

/// The methods of `sync.RWMutex` that take or release it.
pub const LOCK_METHODS: [&str; 6] = ["Lock", "RLock", "TryLock", "TryRLock", "Unlock", "RUnlock"];
pub const COND: Type = Type::Foreign("sync", "Cond");
/// Structs are seldom embedded more deeply, and one may embed a pointer to itself.
const MAX_EMBEDDING: usize = 4;
/// Declarations may refer to each other in a circle, so one lookup may follow only this many of them.
const INFERENCE: Inference = Inference { steps_left: 16 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type<'p> {
    /// A declared type, by its `type_spec`.
    Named(Node<'p>),
    /// The import path and name of a type whose source is not read, such as `sync` and `Mutex`.
    Foreign(&'p str, &'p str),
    /// A type that is spelled out, such as a `channel_type` or a `struct_type`.
    Literal(Node<'p>),
}

impl<'p> Type<'p> {
    /// The spelled-out type behind this one.
    pub fn underlying(self) -> Option<Node<'p>> {
        INFERENCE.underlying(self)
    }

    /// Whether the type is `sync.Locker` or has a name that ends in `Mutex`, as wrappers of a mutex usually do.
    pub fn is_mutex(self) -> bool {
        match self {
            Type::Foreign(package, name) => name.ends_with("Mutex") || (package, name) == ("sync", "Locker"),
            Type::Named(spec) => spec.child("name").is_some_and(|name| name.text().ends_with("Mutex")),
            Type::Literal(_) => false,
        }
    }
}

pub fn type_of(expression: Node<'_>) -> Option<Type<'_>> {
    INFERENCE.value(expression, 0)
}

pub fn is_cond(value: Node) -> bool {
    type_of(value) == Some(COND)
}

/// The type that a piece of type syntax names.
pub fn type_named(syntax: Node<'_>) -> Option<Type<'_>> {
    INFERENCE.named(syntax)
}

/// The type of the variable or field that `name` declares.
pub fn type_of_variable(name: Node<'_>) -> Option<Type<'_>> {
    INFERENCE.variable(name)
}

/// The identifier that declares what `x`, `x.f` or `pkg.X` stands for: a variable, field, function or method.
pub fn resolve(expression: Node<'_>) -> Option<Node<'_>> {
    INFERENCE.resolve(expression)
}

/// The identifier that declares a type's field or method, which may be promoted. For the `Lock` of an embedded
/// mutex, and its like, that is the embedded field.
pub fn member<'p>(of: Type<'p>, name: &str) -> Option<Node<'p>> {
    INFERENCE.member(of, name)
}

/// The function, method or literal that a call calls, unless that is chosen as the program runs.
pub fn callee(call: Node<'_>) -> Option<Node<'_>> {
    let called = call.called()?;
    if called.is("func_literal") { Some(called) } else { resolve(called)?.parent().filter(|it| it.is_function()) }
}

/// The expression that a variable is declared with, and which of its results the variable takes.
pub fn initial_value(name: Node<'_>) -> Option<(Node<'_>, usize)> {
    let parent = name.parent()?;
    let field = if name.field() == "left" { "right" } else { "value" };
    match only(parent.children_in(field)) {
        Some(value) => Some((value, name.position())),
        None => Some((parent.children_in(field).nth(name.position())?, 0)),
    }
}

/// Each entry of a parameter list or a struct: its name if it has one, and its declaration.
pub fn entries(list: Node<'_>) -> impl Iterator<Item = (Option<Node<'_>>, Node<'_>)> {
    list.children().flat_map(|entry| {
        let unnamed = entry.child("name").is_none().then_some(None);
        entry.children_in("name").map(Some).chain(unnamed).map(move |name| (name, entry))
    })
}

#[derive(Clone, Copy)]
struct Inference {
    steps_left: u32,
}

impl<'p> Inference {
    fn deeper(self) -> Option<Inference> {
        Some(Inference { steps_left: self.steps_left.checked_sub(1)? })
    }

    /// The type of an expression's result number `result`.
    fn value(self, expression: Node<'p>, result: usize) -> Option<Type<'p>> {
        let this = self.deeper()?;
        let operand = || this.value(expression.child("operand")?, 0);
        match (expression.kind(), expression.operator()) {
            ("call_expression", _) => this.result(expression, result),
            _ if result > 0 => None,
            ("identifier" | "selector_expression", _) => this.variable(this.resolve(expression)?),
            ("unary_expression", "&" | "*") | ("slice_expression", _) => operand(),
            ("unary_expression", "<-") | ("index_expression", _) => this.element(operand()?),
            ("composite_literal" | "type_assertion_expression" | "type_conversion_expression", _) => {
                this.named(expression.child("type")?)
            }
            ("literal_value", _) => {
                let parent = expression.parent()?;
                match (parent.kind(), expression.field()) {
                    ("composite_literal", _) => this.value(parent, 0),
                    ("keyed_element", "value") => this.element(this.value(parent.parent()?, 0)?),
                    ("literal_value", _) => this.element(this.value(parent, 0)?),
                    _ => None,
                }
            }
            ("func_literal", _) => Some(Type::Literal(expression)),
            _ => None,
        }
    }

    fn result(self, call: Node<'p>, index: usize) -> Option<Type<'p>> {
        let called = call.called()?;
        if matches!(called.text(), "new" | "make") {
            return self.named(call.child("arguments")?);
        }
        match qualified_call(call) {
            Some(("time", "NewTimer" | "AfterFunc")) => return Some(Type::Foreign("time", "Timer")),
            Some(("time", "NewTicker")) => return Some(Type::Foreign("time", "Ticker")),
            Some(("sync", "NewCond")) => return Some(COND),
            Some(("context", _) | ("os/signal", "NotifyContext")) if index == 0 => {
                return Some(Type::Foreign("context", "Context"));
            }
            _ => {}
        }
        let name = self.resolve(called)?;
        let signature = match name.parent()? {
            spec if spec.is("type_spec") => return Some(Type::Named(spec)),
            function if function.is_function() || function.is("method_elem") => function,
            _ => self.underlying(self.variable(name)?)?,
        };
        match signature.child("result")? {
            list if list.is("parameter_list") => self.named(entries(list).nth(index)?.1.child("type")?),
            single => self.named(single),
        }
    }

    fn variable(self, name: Node<'p>) -> Option<Type<'p>> {
        let parent = name.parent()?;
        match (parent.kind(), parent.child("type")) {
            ("variadic_parameter_declaration" | "type_switch_statement" | "type_spec" | "type_alias", _) => None,
            // An embedded field is declared by its type's name.
            ("qualified_type" | "generic_type", _) => self.named(parent),
            (_, Some(syntax)) => self.named(syntax),
            ("range_clause", _) => {
                let over = self.underlying(self.value(parent.child("right")?, 0)?)?;
                match (over.kind(), name.position()) {
                    ("map_type", 0) => self.named(over.child("key")?),
                    ("channel_type", 0) | (_, 1) => self.element(Type::Literal(over)),
                    _ => None,
                }
            }
            _ => initial_value(name).and_then(|(value, result)| self.value(value, result)),
        }
    }

    fn element(self, of: Type<'p>) -> Option<Type<'p>> {
        let container = self.underlying(of)?;
        self.named(container.child("element").or(container.child("value"))?)
    }

    fn named(self, syntax: Node<'p>) -> Option<Type<'p>> {
        let this = self.deeper()?;
        let name = match syntax.kind() {
            "pointer_type" => return this.named(syntax.children().next()?),
            "generic_type" => return this.named(syntax.child("type")?),
            "type_identifier" | "identifier" => declaration(syntax)?,
            "qualified_type" => {
                let (path, name) = (imported_as(syntax.child("package")?)?, syntax.child("name")?.text());
                match exported(syntax, path, name) {
                    Some(name) => name,
                    None => return Some(Type::Foreign(path, name)),
                }
            }
            kind => return kind.ends_with("_type").then_some(Type::Literal(syntax)),
        };
        let spec = name.parent()?;
        match spec.kind() {
            "type_spec" => Some(Type::Named(spec)),
            "type_alias" => this.named(spec.child("type")?),
            _ => None,
        }
    }

    fn underlying(self, of: Type<'p>) -> Option<Node<'p>> {
        match of {
            Type::Named(spec) => self.deeper()?.underlying(self.named(spec.child("type")?)?),
            Type::Literal(syntax) => Some(syntax),
            Type::Foreign(..) => None,
        }
    }

    fn resolve(self, expression: Node<'p>) -> Option<Node<'p>> {
        match expression.kind() {
            "identifier" => declaration(expression),
            "selector_expression" => {
                let (operand, name) = (expression.child("operand")?, expression.last_name()?);
                match imported_as(operand) {
                    Some(path) => exported(expression, path, name),
                    None => self.member(self.value(operand, 0)?, name),
                }
            }
            _ => None,
        }
    }

    /// The shallowest member of that name wins, as in Go.
    fn member(self, of: Type<'p>, name: &str) -> Option<Node<'p>> {
        // The types at one depth, each with the field that embeds it.
        let mut level = vec![(of, None)];
        for _ in 0..MAX_EMBEDDING {
            let (mut found, mut below, mut may_be_hidden) = (Vec::new(), Vec::new(), false);
            for (owner, field) in level {
                if field.is_some() && owner.is_mutex() && LOCK_METHODS.contains(&name) {
                    found.extend(field);
                    continue;
                }
                let body = self.underlying(owner);
                may_be_hidden |= body.is_none() && !owner.is_mutex() && is_exported(name);
                let body = body.filter(|body| matches!(body.kind(), "struct_type" | "interface_type"));
                for (declared, entry) in body.into_iter().flat_map(entries) {
                    let embedded = entry.child("type").or(entry.children().next()).filter(|_| declared.is_none());
                    let field = embedded.and_then(|syntax| syntax.descendants().find(|it| it.is("type_identifier")));
                    found.extend(declared.or(field).filter(|declared| declared.text() == name));
                    below.extend(embedded.map(|syntax| (syntax, field)));
                }
                if let (Type::Named(spec), true) = (owner, found.is_empty()) {
                    found.extend(methods(spec, name));
                }
            }
            // A type whose source is not read may have the member, and so hide any that lies deeper.
            if !found.is_empty() || may_be_hidden {
                return only(found.into_iter());
            }
            // A type that is reached in several ways would otherwise multiply at each depth.
            let mut seen = HashSet::default();
            below.retain(|&(syntax, _)| seen.insert(syntax));
            level = below.into_iter().filter_map(|(syntax, field)| Some((self.named(syntax)?, field))).collect();
        }
        None
    }
}
