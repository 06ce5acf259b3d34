//! What each call or other expression does to one mutex, given what is known so far of the program's functions.

use foldhash::HashMap;

use super::identity::{is_given_to_cond, may_have_alias, mutex_of_cond, mutex_of_method};
use super::paths::Effect;
use crate::source::node::Node;
use crate::source::resolve::{
    COND, LOCK_METHODS, Type, callee, is_cond, qualified_call, resolve, type_of, type_of_variable,
};

pub struct Effects<'p> {
    mutex: Node<'p>,
    /// Code that does not name the mutex may lock it.
    pub has_alias: bool,
    /// The mutex is the lock of some `sync.Cond`.
    pub has_cond: bool,
    /// What a call of each helper or function literal does.
    of_functions: HashMap<Node<'p>, Effect>,
    /// The effects of the named helpers by name, for calls that cannot be resolved.
    helpers: HashMap<&'p str, Effect>,
    /// The mutex of each `sync.Cond` that has been looked up, by the Cond's declaration.
    conds: HashMap<Node<'p>, Option<Node<'p>>>,
}

impl<'p> Effects<'p> {
    /// `mentions` are the identifiers that are spelled like the mutex.
    pub fn new(mutex: Node<'p>, mentions: &[Node<'p>]) -> Effects<'p> {
        let uses: Vec<_> = mentions.iter().filter_map(|&mention| use_at(mutex, mention)).collect();
        Effects {
            mutex,
            has_alias: may_have_alias(mutex) || uses.iter().copied().any(is_handed_on),
            has_cond: type_of_variable(mutex) == Some(COND) || uses.iter().copied().any(is_given_to_cond),
            of_functions: HashMap::default(),
            helpers: HashMap::default(),
            conds: HashMap::default(),
        }
    }

    /// Records what calling a function does, and returns whether that has changed.
    pub fn learn(&mut self, function: Node<'p>, effect: Option<Effect>) -> bool {
        let known = self.of_functions.remove(&function);
        self.of_functions.extend(effect.map(|effect| (function, effect)));
        known != effect
    }

    /// Makes the helpers that have been learnt known by their names.
    pub fn index_helpers(&mut self) {
        let named = |(function, &effect): (&Node<'p>, &Effect)| Some((function.child("name")?.text(), effect));
        let mut helpers: Vec<_> = self.of_functions.iter().filter_map(named).collect();
        // Where helpers share a name, the one that unlocks is kept: a wrong guess then cannot blame a goroutine.
        helpers.sort_by_key(|(_, effect)| effect.releases());
        self.helpers = helpers.into_iter().collect();
    }

    pub fn of(&mut self, node: Node<'p>) -> Option<Effect> {
        match node.kind() {
            "call_expression" if node.has_parent("go_statement") => {
                self.of_call(node)?.releases().then_some(Effect::Lends)
            }
            "call_expression" => self.of_call(node),
            _ if node.call().is_some() => None,
            _ => self.of_value(node),
        }
    }

    /// The effect of storing or passing on the mutex, or a function that takes or releases it.
    fn of_value(&self, value: Node<'p>) -> Option<Effect> {
        let function = match value.last_name() {
            None => value,
            Some(name) if LOCK_METHODS.contains(&name) => return self.may_be_ours(value).then_some(Effect::Lends),
            Some(name) if self.helpers.contains_key(name) => resolve(value)?.parent()?,
            Some(_) => return use_at(self.mutex, value).filter(|&used| is_handed_on(used)).map(|_| Effect::Lends),
        };
        Some(if self.of_functions.get(&function)?.releases() { Effect::Lends } else { Effect::MayTake })
    }

    fn of_call(&mut self, call: Node<'p>) -> Option<Effect> {
        let (called, name) = (call.called()?, call.called_name());
        let by_name = match name {
            "Lock" | "RLock" => Some(Effect::Takes { is_shared: name == "RLock" }),
            "TryLock" | "TryRLock" => Some(Effect::MayTake),
            "Unlock" | "RUnlock" => Some(Effect::Releases),
            "Wait" => return self.of_wait(called.child("operand").filter(|&it| is_cond(it))?),
            _ => None,
        };
        if by_name.is_some()
            && let Some(mutex) = mutex_of_method(called)
        {
            return by_name.filter(|_| mutex == self.mutex);
        }
        let by_helper = self.helpers.get(name).copied();
        if by_name.or(by_helper).is_none() && !called.is("func_literal") {
            return None;
        }
        if let Some(function) = callee(call) {
            return self.of_functions.get(&function).copied();
        }
        // The call is through an interface or on a value of unknown type.
        let is_foreign = || {
            qualified_call(call).is_some()
                || matches!(called.child("operand").and_then(type_of), Some(Type::Foreign(..)))
        };
        by_name.filter(|_| self.may_be_ours(called)).or(by_helper.filter(|_| !is_foreign())).map(Effect::doubted)
    }

    fn of_wait(&mut self, cond: Node<'p>) -> Option<Effect> {
        let mutex = resolve(cond).and_then(|name| *self.conds.entry(name).or_insert_with(|| mutex_of_cond(name)));
        match mutex {
            Some(mutex) => (mutex == self.mutex).then_some(Effect::Suspends),
            None => (self.has_cond || self.has_alias).then_some(Effect::MaySuspend),
        }
    }

    /// Whether a method such as `x.Unlock` may be this mutex's.
    fn may_be_ours(&self, method: Node<'p>) -> bool {
        let Some(receiver) = method.child("operand") else { return false };
        let is_alike = use_at(self.mutex, receiver).is_some() || (self.has_cond && receiver.last_name() == Some("L"));
        mutex_of_method(method).map_or(is_alike || self.has_alias, |mutex| mutex == self.mutex)
    }
}

/// The expression around an identifier, if it may stand for the mutex.
fn use_at<'p>(mutex: Node<'p>, mention: Node<'p>) -> Option<Node<'p>> {
    let used = mention.with_operand()?;
    let is_value = used.last_name() == Some(mutex.text()) && !matches!(used.field(), "name" | "key");
    (is_value && resolve(used).is_none_or(|name| name == mutex)).then_some(used)
}

/// Whether the mutex that an expression names goes to other code, as in `f(&s.mu)`.
fn is_handed_on(value: Node) -> bool {
    let Some(parent) = value.parent() else { return false };
    match (parent.kind(), parent.last_name()) {
        ("index_expression", _) | (_, Some("L")) => is_handed_on(parent),
        (_, Some(method)) => method == "RLocker" || parent.call().is_none(),
        _ => !value.is_assigned() && !is_given_to_cond(value) && parent.called_name() != "len",
    }
}
