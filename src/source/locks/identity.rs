//! Which mutex an expression is. A mutex is known by the identifier that declares its field or variable.

use crate::source::location::package_name;
use crate::source::node::Node;
use crate::source::resolve::{
    COND, Scope, Type, initial_value, is_cond, is_public, member, only, qualified_call, resolve, scope_of, type_named,
    type_of, type_of_variable, uses,
};

/// The mutex that a method such as `s.mu.Lock`, `s.Lock` or `s.cond.L.Lock` belongs to.
pub fn mutex_of_method(method: Node<'_>) -> Option<Node<'_>> {
    // A method with arguments, such as `Lock(key)`, picks one of many locks, so it names no single mutex.
    let has_arguments = method.call().is_some_and(|call| call.child("arguments").is_some());
    let receiver = method.child("operand").filter(|_| !has_arguments)?;
    match receiver.child("operand").filter(|&cond| receiver.last_name() == Some("L") && is_cond(cond)) {
        Some(cond) => mutex_of_cond(resolve(cond)?),
        None => mutex_of_value(receiver, method.last_name()?),
    }
}

/// The mutex that every `sync.NewCond` for the field or variable `name` is given. After `sync.NewCond(&sync.Mutex{})`
/// the mutex has no declaration of its own, so the Cond's is used.
pub fn mutex_of_cond(name: Node<'_>) -> Option<Node<'_>> {
    let given =
        uses(name).filter(|_| !is_parameter(name))?.into_iter().chain([name]).filter_map(|used| match used.field() {
            "key" => used.parent()?.child("value"),
            _ => initial_value(used).filter(|_| used == name || used.is_assigned()).map(|(value, _)| value),
        });
    let mut mutexes = given.map(|value| {
        let mutex = without_operator(value).child("arguments").filter(|&mutex| is_given_to_cond(mutex))?;
        if is_new(mutex) { Some(name) } else { mutex_of_value(mutex, "Lock") }
    });
    let first = mutexes.next()??;
    mutexes.all(|other| other == Some(first)).then_some(first)
}

/// Whether an expression is the argument of `sync.NewCond`, with or without `&`.
pub fn is_given_to_cond(value: Node) -> bool {
    let call = value.ancestors().find(|node| !node.is("unary_expression"));
    call.and_then(qualified_call) == Some(("sync", "NewCond"))
}

/// Whether the mutex may be locked under another name, whatever its own package does with it. An embedded mutex makes
/// its whole struct a `sync.Locker`.
pub fn may_have_alias(mutex: Node) -> bool {
    let declared = type_of_variable(mutex);
    let is_pointer = mutex.parent().and_then(|it| it.child("type")).is_some_and(|it| it.text().contains('*'));
    is_embedded(mutex)
        || is_public(mutex)
        || declared == Some(Type::Foreign("sync", "Locker"))
        || (is_pointer && declared != Some(COND))
}

pub fn is_embedded(mutex: Node) -> bool {
    mutex.is("type_identifier")
}

/// Whether `mutex` is the field inside a type that wraps a mutex, and so stands for every mutex of that type.
pub fn is_wrapped(mutex: Node) -> bool {
    mutex
        .ancestors()
        .find(|it| it.is("type_spec"))
        .and_then(|it| type_named(it.child("name")?))
        .is_some_and(Type::is_mutex)
}

/// Such as `example.com/shop/store.Store.mu`.
pub fn id(mutex: Node) -> String {
    // Two blocks of one function may each declare the same name.
    let line = if mutex.function().is_some() { format!("@{}", mutex.line()) } else { String::new() };
    format!("{}.{}{line}", package_name(mutex), path(mutex))
}

/// Such as `Store.mu`.
pub fn name(mutex: Node) -> String {
    if scope_of(mutex) == Scope::Local { mutex.text().to_owned() } else { path(mutex) }
}

/// The names from the top-level declaration down to the mutex.
fn path(mutex: Node) -> String {
    let mut names = vec![mutex.text()];
    for above in mutex.ancestors().skip(1) {
        names.extend(only(above.children_in("name")).map(Node::text));
        names.extend(above.receiver_name());
    }
    names.reverse();
    names.join(".")
}

fn mutex_of_value<'p>(value: Node<'p>, method: &str) -> Option<Node<'p>> {
    let (value, of) = (without_operator(value), type_of(value)?);
    if !of.is_mutex() {
        return member(of, method).filter(|&field| is_embedded(field));
    }
    let name = resolve(if value.is("index_expression") { value.child("operand")? } else { value })?;
    // After `mu := &s.mu` the variable may be given another mutex, so it is not followed.
    let is_alias = scope_of(name) == Scope::Local && initial_value(name).is_some_and(|(value, _)| !is_new(value));
    (!is_alias && !is_parameter(name)).then_some(name)
}

fn is_parameter(name: Node) -> bool {
    name.parent().is_some_and(|parent| parent.kind().ends_with("parameter_declaration"))
}

/// Whether an expression makes a new value.
fn is_new(value: Node) -> bool {
    let made = without_operator(value);
    made.is("composite_literal") || matches!(made.called_name(), "new" | "make")
}

/// The `x` of `&x` or `*x`.
fn without_operator(value: Node<'_>) -> Node<'_> {
    value.child("operand").filter(|_| matches!(value.operator(), "&" | "*")).unwrap_or(value)
}
