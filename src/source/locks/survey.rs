//! Reads every function that names one mutex, and then the callers of each *helper*: a function that returns with the
//! mutex taken or released.

use foldhash::{HashMap, HashSet};

use super::identity::{COND, is_cond, is_embedded, is_given_to_cond, may_have_alias, mutex_of_cond, mutex_of_method};
use super::paths::{Effect, Hold, Paths, Trail};
use crate::source::node::Node;
use crate::source::resolve::{
    LOCK_METHODS, Mentions, Type, callee, is_public, qualified_call, resolve, type_of, type_of_variable,
};

/// A lock is followed through one helper fewer than this, each calling the next. People seldom nest more than two.
const ROUNDS: usize = 6;
/// Each helper's name is searched for in whole packages. A mutex with more helpers is not followed into their callers.
const MOST_HELPERS: usize = 64;

pub struct Survey<'p> {
    mutex: Node<'p>,
    /// For each function that has to do with the mutex: its paths, or nothing if they are too many.
    pub paths: HashMap<Node<'p>, Option<Paths<'p>>>,
    /// What a call of each helper or function literal does.
    effects: HashMap<Node<'p>, Effect>,
    /// The same by name, for calls that cannot be resolved.
    helpers: HashMap<&'p str, Effect>,
    /// The mutex of each condition that has been looked up, by the condition's declaration.
    conds: HashMap<Node<'p>, Option<Node<'p>>>,
    /// Code that does not name the mutex may lock it.
    has_alias: bool,
    has_cond: bool,
    /// Some function releases a lock that it did not take.
    has_releaser: bool,
    /// Every mention of the mutex and of its helpers was read.
    is_complete: bool,
}

impl<'p> Survey<'p> {
    /// `on_stacks` are the functions that the dumps show. Helpers are followed into their packages too.
    pub fn of(mutex: Node<'p>, on_stacks: &[Node<'p>]) -> Survey<'p> {
        let mut survey = Survey::empty(mutex);
        let mut places = survey.keep(Mentions::in_scope_of(mutex));
        let uses: Vec<_> = places.iter().filter_map(|&mention| survey.use_at(mention)).collect();
        survey.has_cond |= uses.iter().any(|&used| is_given_to_cond(used));
        survey.has_alias |= uses.into_iter().any(is_handed_on);
        // These reach the mutex without naming it.
        let methods = LOCK_METHODS.into_iter().filter(|_| is_embedded(mutex));
        for word in methods.chain(survey.has_cond.then_some("L")) {
            places.extend(survey.keep(Mentions::in_package(mutex.program, mutex.file, word)));
        }
        let mut packages: Vec<_> = on_stacks.iter().map(|function| function.file).chain([mutex.file]).collect();
        packages.sort_by_key(|file| &file.folder);
        packages.dedup_by_key(|file| &file.folder);

        for _ in 0..ROUNDS {
            let changed = survey.read(places.iter().chain(on_stacks).copied());
            if changed.is_empty() {
                return survey;
            }
            places.clear();
            for name in changed.into_iter().take(MOST_HELPERS) {
                for file in if is_public(name) { &packages[..] } else { std::slice::from_ref(&name.file) } {
                    places.extend(survey.keep(Mentions::in_package(mutex.program, file, name.text())));
                }
            }
            survey.is_complete &= survey.helpers.len() <= MOST_HELPERS;
        }
        survey.is_complete = false;
        survey
    }

    /// Whether every function that can hold the mutex is in `paths`.
    pub fn is_exhaustive(&self) -> bool {
        let is_understood = |function| self.exits(function).all(|trail| trail.holds.iter().all(|hold| hold.is_sure));
        self.is_complete
            && !self.has_alias
            && self.paths.iter().all(|(&function, paths)| paths.is_some() && is_understood(function))
    }

    /// Each jump that leaves the mutex locked by mistake, with the hold that it leaves, in the order of the source.
    pub fn leaks(&self) -> Vec<(Node<'p>, Hold<'p>)> {
        let mut leaks = Vec::new();
        for (&function, paths) in self.paths.iter().filter(|(function, _)| function.file.is_trusted()) {
            let Some(paths) = paths.as_ref().filter(|paths| !has_impossible_path(paths)) else { continue };
            leaks.extend(paths.skipped_releases.iter().copied().chain(self.leaking_exits(function, paths)));
        }
        leaks.sort_by_key(|(jump, hold)| (&jump.file.folder, &jump.file.name, jump.end(), hold.call.start()));
        leaks.dedup_by_key(|(jump, _)| *jump);
        leaks
    }

    fn empty(mutex: Node<'p>) -> Survey<'p> {
        let (paths, effects, helpers, conds) = Default::default();
        let (has_alias, has_cond) = (may_have_alias(mutex), type_of_variable(mutex) == Some(COND));
        Survey { mutex, paths, effects, helpers, conds, has_alias, has_cond, has_releaser: false, is_complete: true }
    }

    fn exits(&self, function: Node<'p>) -> impl Iterator<Item = &Trail<'p>> {
        self.paths[&function].iter().flat_map(|paths| &paths.exits).map(|(_, trail)| trail)
    }

    fn keep(&mut self, mentions: Mentions<'p>) -> Vec<Node<'p>> {
        self.is_complete &= mentions.is_complete;
        mentions.found
    }

    /// The expression around an identifier, if it may stand for the mutex.
    fn use_at(&self, mention: Node<'p>) -> Option<Node<'p>> {
        let used = if mention.field() == "field" { mention.parent()? } else { mention };
        let is_value = used.last_name() == Some(self.mutex.text()) && !matches!(used.field(), "name" | "key");
        (is_value && resolve(used).is_none_or(|name| name == self.mutex)).then_some(used)
    }

    /// Reads the top-level declarations around `places`, and returns the names of the helpers whose effect changed.
    fn read(&mut self, places: impl Iterator<Item = Node<'p>>) -> Vec<Node<'p>> {
        let mut seen = HashSet::default();
        let declarations = places.map(|place| place.ancestors().last().unwrap_or(place)).filter(|&it| seen.insert(it));
        let mut functions: Vec<_> = declarations.flat_map(Node::descendants).filter(|it| it.is_function()).collect();
        // A literal is read before the function around it.
        functions.sort_by_key(|function| (function.child("name").is_some(), function.end()));
        let (mut changed, had_releaser) = (Vec::new(), self.has_releaser);
        for &function in &functions {
            let nodes = function.child("body").into_iter().flat_map(Node::own_descendants);
            let effects: HashMap<_, _> = nodes.filter_map(|node| Some((node, self.effect_of(node)?))).collect();
            self.paths.remove(&function);
            if !effects.is_empty() {
                self.paths.insert(function, Paths::through(function, &effects));
                self.has_releaser |=
                    function.call().is_none() && self.exits(function).any(|trail| trail.release.is_some());
            }
            if function.is("func_literal") {
                self.update_effect(function);
            }
        }
        // A first releaser changes the meaning of functions that were read before it.
        if self.has_releaser && !had_releaser {
            functions = self.paths.keys().copied().collect();
            functions.sort_by_key(|function| (&function.file.folder, &function.file.name, function.start()));
        }
        for function in functions {
            changed.extend(function.child("name").filter(|_| self.update_effect(function)));
        }
        let named =
            self.effects.iter().filter_map(|(function, &effect)| Some((function.child("name")?.text(), effect)));
        let mut named: Vec<_> = named.collect();
        // Of helpers with one name, one that releases comes last and counts, since it can only withdraw a claim.
        named.sort_by_key(|(_, effect)| effect.releases());
        self.helpers = named.into_iter().collect();
        changed
    }

    /// Returns whether the effect has changed.
    fn update_effect(&mut self, function: Node<'p>) -> bool {
        let effect = self.effect_of_calling(function);
        effect
            != match effect {
                Some(effect) => self.effects.insert(function, effect),
                None => self.effects.remove(&function),
            }
    }

    fn effect_of_calling(&self, function: Node<'p>) -> Option<Effect> {
        let paths = self.paths.get(&function)?.as_ref()?;
        // A leak is reported where it is. Its function's callers go on as if the lock had been released.
        if has_impossible_path(paths) || !self.leaking_exits(function, paths).is_empty() {
            return None;
        }
        let effect_of = |trail: &Trail| {
            trail.sure_hold().map(|Hold { is_shared, .. }| Effect::Takes { is_shared }).or(trail.release)
        };
        let mut effects = paths.exits.iter().map(|(_, trail)| effect_of(trail));
        let effect = effects.clone().flatten().next()?;
        Some(if function.file.is_trusted() && effects.all(|it| it == Some(effect)) { effect } else { effect.doubted() })
    }

    /// The returns that keep the mutex, in a function that releases it on other paths and does not mean to keep it.
    fn leaking_exits(&self, function: Node<'p>, paths: &Paths<'p>) -> Vec<(Node<'p>, Hold<'p>)> {
        let holding: Vec<_> =
            paths.exits.iter().filter_map(|(exit, trail)| Some((*exit, trail.sure_hold()?))).collect();
        let releasing = paths.exits.iter().filter(|(_, trail)| trail.has_taken && trail.holds.is_empty());
        let Some(last_release) = releasing.map(|(exit, _)| exit.end()).max() else { return Vec::new() };
        // A helper such as `Begin` keeps the lock when it succeeds, and its result says so.
        let gives_up_early = |&(exit, _): &(Node, Hold)| {
            let is_error = |result: Node| result.text().trim_end_matches(')').ends_with("error");
            let fails = |result| is_error(result) && exit.children().last().is_some_and(|value| !value.is("nil"));
            exit.end() < last_release && function.child("result").is_none_or(fails)
        };
        let nobody_releases_later = self.is_complete && !self.has_releaser;
        if nobody_releases_later || holding.iter().all(gives_up_early) { holding } else { Vec::new() }
    }

    fn effect_of(&mut self, node: Node<'p>) -> Option<Effect> {
        match node.kind() {
            "call_expression" if node.has_parent("go_statement") => {
                self.effect_of_call(node)?.releases().then_some(Effect::Lends)
            }
            "call_expression" => self.effect_of_call(node),
            _ if node.call().is_some() => None,
            _ => self.effect_of_value(node),
        }
    }

    /// The effect of storing or passing on the mutex, or a function that takes or releases it.
    fn effect_of_value(&self, value: Node<'p>) -> Option<Effect> {
        let function = match value.last_name() {
            None => value,
            Some(name) if LOCK_METHODS.contains(&name) => return self.may_be_ours(value).then_some(Effect::Lends),
            Some(name) if self.helpers.contains_key(name) => resolve(value)?.parent()?,
            Some(_) => return self.use_at(value).filter(|&used| is_handed_on(used)).map(|_| Effect::Lends),
        };
        Some(if self.effects.get(&function)?.releases() { Effect::Lends } else { Effect::MayTake })
    }

    fn effect_of_call(&mut self, call: Node<'p>) -> Option<Effect> {
        let (called, name) = (call.called()?, call.called_name());
        let by_name = match name {
            "Lock" | "RLock" => Some(Effect::Takes { is_shared: name == "RLock" }),
            "TryLock" | "TryRLock" => Some(Effect::MayTake),
            "Unlock" | "RUnlock" => Some(Effect::Releases),
            "Wait" => return self.effect_of_wait(called.child("operand").filter(|&it| is_cond(it))?),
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
            return self.effects.get(&function).copied();
        }
        // The call is through an interface or on a value of unknown type.
        let is_foreign = || {
            qualified_call(call).is_some()
                || matches!(called.child("operand").and_then(type_of), Some(Type::Foreign(..)))
        };
        by_name.filter(|_| self.may_be_ours(called)).or(by_helper.filter(|_| !is_foreign())).map(Effect::doubted)
    }

    fn effect_of_wait(&mut self, cond: Node<'p>) -> Option<Effect> {
        let mutex = resolve(cond).and_then(|name| *self.conds.entry(name).or_insert_with(|| mutex_of_cond(name)));
        match mutex {
            Some(mutex) => (mutex == self.mutex).then_some(Effect::Suspends),
            None => (self.has_cond || self.has_alias).then_some(Effect::MaySuspend),
        }
    }

    /// Whether a method such as `x.Unlock` may be this mutex's.
    fn may_be_ours(&self, method: Node<'p>) -> bool {
        let Some(receiver) = method.child("operand") else { return false };
        let is_alike = self.use_at(receiver).is_some() || (self.has_cond && receiver.last_name() == Some("L"));
        mutex_of_method(method).map_or(is_alike || self.has_alias, |mutex| mutex == self.mutex)
    }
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

/// With `if locked { mu.Lock() }` and later `if locked { mu.Unlock() }`, two of the four paths cannot be taken. Such a
/// function both takes the mutex and releases it once too often.
fn has_impossible_path(paths: &Paths) -> bool {
    let trails = || paths.points.iter().map(|point| &point.trail).chain(paths.exits.iter().map(|(_, trail)| trail));
    trails().any(|trail| trail.has_taken) && trails().any(|trail| trail.release == Some(Effect::Releases))
}
