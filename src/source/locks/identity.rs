//! Which mutex an expression is. A mutex is known by the identifier that declares its field or variable.

use super::step::called_name;
use crate::source::file::Node;
use crate::source::names::{Scope, only, scope_of};
use crate::source::program::Program;
use crate::source::types::{Type, entries, initial_value};

/// A variable is seldom an alias of an alias, and declarations may refer to each other in a circle.
const MOST_ALIASES: usize = 4;

const COND: Type = Type::Foreign("sync", "Cond");

impl Program {
    /// The mutex that a method such as `s.mu.Lock` belongs to, unless that is the program's own method.
    pub(super) fn mutex_of_method<'p>(&'p self, method: Node<'p>) -> Option<Node<'p>> {
        self.mutex(method.child("operand")?, method.last_name()?, MOST_ALIASES)
    }

    fn mutex<'p>(&'p self, value: Node<'p>, method: &str, aliases: usize) -> Option<Node<'p>> {
        let aliases = aliases.checked_sub(1)?;
        if value.is("unary_expression") {
            return self.mutex(value.child("operand")?, method, aliases + 1);
        }
        if let Some(cond) =
            value.child("operand").filter(|_| value.last_name() == Some("L")).and_then(|it| self.cond(it))
        {
            return self.mutex_given_to(cond, aliases);
        }
        let of = self.type_of(value)?;
        if !self.is_mutex_type(of) {
            return self.embedded_mutex(of, method);
        }
        let name = self.resolve(if value.is("index_expression") { value.child("operand")? } else { value })?;
        match initial_value(name).map(|(value, _)| value) {
            _ if name.parent()?.kind().ends_with("parameter_declaration") => None,
            Some(value) if scope_of(name) == Scope::Local && !is_fresh(value) => self.mutex(value, method, aliases),
            _ => Some(name),
        }
    }

    fn embedded_mutex<'p>(&'p self, of: Type<'p>, method: &str) -> Option<Node<'p>> {
        let is_mutex = |field: &Node<'p>| self.type_of_variable(*field).is_some_and(|of| self.is_mutex_type(of));
        match self.member(of, method) {
            Some(declared) => self.member(of, declared.parent()?.receiver_name()?).filter(is_mutex),
            None => ["Mutex", "RWMutex", "Locker"].into_iter().filter_map(|name| self.member(of, name)).find(is_mutex),
        }
    }

    fn is_mutex_type<'p>(&'p self, of: Type<'p>) -> bool {
        match of {
            Type::Foreign(..) => is_foreign_mutex(of),
            Type::Named(spec) => self.is_wrapper(spec),
            Type::Literal(_) => false,
        }
    }

    /// Whether a type is there only to be a mutex, so that each field of that type is a mutex of its own.
    pub(super) fn is_wrapper<'p>(&'p self, spec: Node<'p>) -> bool {
        let (Some(name), Some(body)) = (spec.child("name"), spec.child("type")) else { return false };
        let holds_mutex = || {
            let types =
                body.children().filter_map(|field| field.child("type").filter(|it| it.text().ends_with("Mutex")));
            types.filter_map(|syntax| self.type_named(syntax)).any(is_foreign_mutex)
        };
        let is_embedded = || only(entries(body)).is_some_and(|(name, _)| name.is_none());
        let has_lock = || self.methods(spec.file, "Lock").any(|method| method.receiver_name() == Some(name.text()));
        let is_named_so =
            ["Mutex", "mutex", "Mu", "Lock", "lock", "Locker"].iter().any(|end| name.text().ends_with(end));
        body.is("struct_type")
            && is_named_so
            && !name.text().ends_with("Block")
            && holds_mutex()
            && (is_embedded() || has_lock())
    }

    /// The field or variable of the `sync.Cond` that a value is or embeds.
    pub(super) fn cond<'p>(&'p self, value: Node<'p>) -> Option<Node<'p>> {
        match self.type_of(value)? {
            of if of == COND => self.resolve(value).or(Some(value)),
            of => self.member(of, "Cond").filter(|&field| self.type_of_variable(field) == Some(COND)),
        }
    }

    /// A condition that was given a mutex of its own stands for that mutex.
    pub(super) fn mutex_of_cond<'p>(&'p self, cond: Node<'p>) -> Option<Node<'p>> {
        self.mutex_given_to(cond, MOST_ALIASES)
    }

    fn mutex_given_to<'p>(&'p self, cond: Node<'p>, aliases: usize) -> Option<Node<'p>> {
        let mentions = ["NewCond", "L"].map(|name| self.mentions(cond.file, name));
        let mentions = mentions.into_iter().collect::<Option<Vec<_>>>()?;
        let gifts: Vec<_> = mentions.into_iter().flatten().filter_map(|mention| self.gift(mention)).collect();
        let is_named = gifts.iter().any(|&(to, _)| to == Some(cond));
        let given = gifts.into_iter().filter(|&(to, _)| to == is_named.then_some(cond));
        let mut mutexes = given.map(|(_, value)| match is_fresh(value) {
            true => Some(cond).filter(|cond| cond.parent().is_some_and(|it| !it.is("parameter_declaration"))),
            false => self.mutex(value, "Lock", aliases).filter(|_| is_named),
        });
        let first = mutexes.next()??;
        mutexes.all(|other| other == Some(first)).then_some(first)
    }

    /// For the `NewCond` or `L` with which a condition is given its lock: the condition if it is known, and the lock.
    pub(super) fn gift<'p>(&'p self, mention: Node<'p>) -> Option<(Option<Node<'p>>, Node<'p>)> {
        let parent = mention.parent()?;
        let above = parent.parent()?;
        match (mention.text(), mention.field(), parent.field()) {
            ("NewCond", _, "function") => Some((self.stored_in(above), above.child("arguments")?)),
            ("L", "field", "left") => {
                Some((self.cond(parent.child("operand")?), above.children_in("right").nth(parent.position())?))
            }
            ("L", "key", _) => Some((self.stored_in(above.parent()?), parent.child("value")?)),
            _ => None,
        }
    }

    fn stored_in<'p>(&'p self, value: Node<'p>) -> Option<Node<'p>> {
        let parent = value.parent()?;
        match parent.kind() {
            "unary_expression" => self.stored_in(parent),
            "keyed_element" => self.member(self.type_of(parent.parent()?)?, parent.child("key")?.text()),
            "literal_value" => entries(self.underlying(self.type_of(parent)?)?).nth(value.position())?.0,
            "var_spec" => parent.children_in("name").nth(value.position()),
            _ => self.resolve(parent.children_in("left").nth(value.position())?),
        }
    }

    /// Whether a mutex may be locked under another name, as through a pointer to it.
    pub(super) fn escapes<'p>(&'p self, mutex: Node<'p>, mentions: &[Node<'p>]) -> bool {
        let declared = self.type_of_variable(mutex);
        let is_pointer = mutex.ancestors().take(2).any(|it| it.child("type").is_some_and(|it| it.text().contains('*')));
        let may_be_shared = declared == Some(Type::Foreign("sync", "Locker")) || (is_pointer && declared != Some(COND));
        let uses = mentions.iter().filter(|&&mention| mention != mutex).filter_map(|&mention| match mention.field() {
            "field" => mention.parent(),
            _ => Some(mention).filter(|it| it.is("identifier") && scope_of(mutex) != Scope::Field),
        });
        let mut passed_on = uses.filter(|&value| is_passed_on(value));
        may_be_shared || passed_on.any(|value| self.resolve(value).is_none_or(|name| name == mutex))
    }
}

fn is_foreign_mutex(of: Type) -> bool {
    matches!(of, Type::Foreign(_, "Mutex" | "RWMutex") | Type::Foreign("sync", "Locker"))
}

/// Whether an expression makes a new value.
fn is_fresh(value: Node) -> bool {
    let made = if value.operator() == "&" { value.child("operand") } else { Some(value) };
    made.is_some_and(|made| made.is("composite_literal") || matches!(called_name(made), "new" | "make"))
}

fn is_passed_on(value: Node) -> bool {
    let Some(parent) = value.parent() else { return false };
    match (parent.kind(), value.field()) {
        ("selector_expression", _) => parent.last_name() == Some("RLocker"),
        ("unary_expression" | "index_expression", "operand") => is_passed_on(parent),
        ("call_expression", _) => !matches!(called_name(parent), "NewCond" | "len"),
        ("assignment_statement", "right") => parent.child("left").and_then(Node::last_name) != Some("L"),
        (_, field) => !matches!(field, "left" | "key" | "name"),
    }
}

/// The names from the top-level declaration down to a mutex, such as `Store.mu`.
pub fn path_of(mutex: Node) -> String {
    let mut names = vec![mutex.text()];
    for above in mutex.ancestors() {
        names.extend(above.child("name").filter(|&name| name != mutex).map(Node::text));
        names.extend(above.receiver_name());
    }
    names.reverse();
    names.join(".")
}
