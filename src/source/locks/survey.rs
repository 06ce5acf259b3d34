//! Reads every function that names one mutex, and then the callers of each *helper*: a function that returns with the
//! mutex taken or released.

use foldhash::{HashMap, HashSet};

use super::effects::Effects;
use super::identity::is_embedded;
use super::paths::{Effect, Hold, Paths, Trail};
use crate::source::node::Node;
use crate::source::resolve::{LOCK_METHODS, Mentions, field_given, is_public, referent};

/// Each round follows the mutex through one more layer of helpers. People seldom nest more than two.
const ROUNDS: usize = 6;
/// Each helper's name is searched for in whole packages, so a round follows only so many into their callers.
const MOST_HELPERS: usize = 64;

pub struct Survey<'p> {
    /// For each function that has to do with the mutex: its paths, or `None` if they are too many.
    pub paths: HashMap<Node<'p>, Option<Paths<'p>>>,
    effects: Effects<'p>,
    /// Some function releases a lock that it did not take.
    has_releaser: bool,
    /// Every mention of the mutex and of its helpers was read.
    is_complete: bool,
}

impl<'p> Survey<'p> {
    /// `on_stacks` are the functions that the dumps show. Helpers are followed into their packages too.
    pub fn of(mutex: Node<'p>, on_stacks: &[Node<'p>]) -> Survey<'p> {
        let Mentions { found: mut places, is_complete } = Mentions::in_scope_of(mutex);
        let effects = Effects::new(mutex, &places);
        let mut survey = Survey { paths: HashMap::default(), effects, has_releaser: false, is_complete };
        // `s.Lock()` and `cond.L.Lock()` reach a mutex without naming it.
        let methods = LOCK_METHODS.into_iter().filter(|_| is_embedded(mutex));
        for word in methods.chain(survey.effects.has_cond.then_some("L")) {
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
            survey.is_complete &= changed.len() <= MOST_HELPERS;
            for name in changed.into_iter().take(MOST_HELPERS) {
                for file in if is_public(name) { &packages[..] } else { std::slice::from_ref(&name.file) } {
                    places.extend(survey.keep(Mentions::in_package(mutex.program, file, name.text())));
                }
            }
        }
        survey.is_complete = false;
        survey
    }

    /// Whether every function that can hold the mutex is in `paths`.
    pub fn is_exhaustive(&self) -> bool {
        let is_understood = |function| self.exits(function).all(|trail| trail.holds.iter().all(|hold| hold.is_sure));
        self.is_complete
            && !self.effects.has_alias
            && self.paths.iter().all(|(&function, paths)| paths.is_some() && is_understood(function))
    }

    /// Each `return`, `continue` or closing brace that leaves the mutex locked by mistake, in the order of the source.
    pub fn leaks(&self) -> Vec<Node<'p>> {
        let mut leaks = Vec::new();
        for (&function, paths) in self.paths.iter().filter(|(function, _)| function.file.is_trusted()) {
            let Some(paths) = paths.as_ref().filter(|paths| !has_impossible_path(paths)) else { continue };
            leaks.extend(paths.skipped_releases.iter().copied().chain(self.leaking_exits(function, paths)));
        }
        leaks.sort_by_key(|jump| (&jump.file.folder, &jump.file.name, jump.end()));
        leaks.dedup();
        leaks
    }

    fn exits(&self, function: Node<'p>) -> impl Iterator<Item = &Trail<'p>> {
        self.paths[&function].iter().flat_map(|paths| &paths.exits).map(|(_, trail)| trail)
    }

    fn keep(&mut self, mentions: Mentions<'p>) -> Vec<Node<'p>> {
        self.is_complete &= mentions.is_complete;
        mentions.found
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
            let effects: HashMap<_, _> = nodes.filter_map(|node| Some((node, self.effects.of(node)?))).collect();
            // A field that is given a function which releases the mutex is called as a helper would be.
            let lent = effects.iter().filter(|(_, effect)| **effect == Effect::Lends);
            for field in lent.filter_map(|(&value, _)| field_given_function(value)) {
                changed.extend(field.child("name").filter(|_| self.effects.learn(field, Some(Effect::MayRelease))));
            }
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
        // Once some function is known to unlock for its callers, any return with the mutex held may be deliberate.
        if self.has_releaser && !had_releaser {
            functions = self.paths.keys().copied().collect();
            functions.sort_by_key(|function| (&function.file.folder, &function.file.name, function.start()));
        }
        for function in functions {
            changed.extend(function.child("name").filter(|_| self.update_effect(function)));
        }
        self.effects.index_helpers();
        changed
    }

    /// Returns whether the function's effect has changed.
    fn update_effect(&mut self, function: Node<'p>) -> bool {
        let effect = self.effect_of_calling(function);
        self.effects.learn(function, effect)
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
    fn leaking_exits(&self, function: Node<'p>, paths: &Paths<'p>) -> Vec<Node<'p>> {
        let holding: Vec<_> = paths.exits.iter().filter_map(|(exit, trail)| trail.sure_hold().map(|_| *exit)).collect();
        let releasing = paths.exits.iter().filter(|(_, trail)| trail.has_taken && trail.holds.is_empty());
        let Some(last_release) = releasing.map(|(exit, _)| exit.end()).max() else { return Vec::new() };
        // A helper such as `Begin` keeps the lock when it succeeds, and its result says so.
        let gives_up_early = |exit: &Node| {
            let is_error = |result: Node| result.text().trim_end_matches(')').ends_with("error");
            let fails = |result| is_error(result) && exit.children().last().is_some_and(|value| !value.is("nil"));
            exit.end() < last_release && function.child("result").is_none_or(fails)
        };
        let nobody_releases_later = self.is_complete && !self.has_releaser;
        if nobody_releases_later || holding.iter().all(gives_up_early) { holding } else { Vec::new() }
    }
}

/// The declaration of the field or variable that gets a function, as `done` does in `s.done = s.mu.Unlock`.
fn field_given_function(value: Node<'_>) -> Option<Node<'_>> {
    let is_function = value.is("func_literal") || value.last_name()?.ends_with("Unlock");
    let assigned = || referent(value.parent()?.children_in("left").nth(value.position())?);
    is_function.then(|| assigned().or_else(|| field_given(value)))??.parent()
}

/// With `if locked { mu.Lock() }` and later `if locked { mu.Unlock() }`, two of the four paths cannot be taken. Such a
/// function both takes the mutex and releases it once too often.
fn has_impossible_path(paths: &Paths) -> bool {
    let trails = || paths.points.iter().map(|point| &point.trail).chain(paths.exits.iter().map(|(_, trail)| trail));
    trails().any(|trail| trail.has_taken) && trails().any(|trail| trail.release == Some(Effect::Releases))
}
