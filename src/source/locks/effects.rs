//! What each call in a function does to one mutex, given what is known of the functions that it calls.

use foldhash::HashMap;

use super::flow::{Effect, Outcome};
use super::graph::Graph;
use super::reading::Reading;
use super::step::{Answer, RELEASES, Step, TAKES, called_name, is_function_value};
use crate::source::file::Node;
use crate::source::names::local;
use crate::source::program::Program;
use crate::source::types::initial_value;

pub struct Reader<'a, 'p> {
    pub program: &'p Program,
    pub mutex: Node<'p>,
    pub readings: &'a HashMap<Node<'p>, Reading<'p>>,
    /// The named functions that have an effect.
    pub helpers: &'a [Node<'p>],
}

/// What a function does that its steps do not show.
#[derive(Default)]
struct Notes {
    has_doubt: bool,
    hands_back: bool,
}

impl<'p> Reader<'_, 'p> {
    /// Nothing if the function has nothing to do with the mutex.
    pub fn read(&self, function: Node<'p>) -> Option<Reading<'p>> {
        let mut notes = Notes::default();
        let nodes = function.own_descendants().skip(1);
        let found: HashMap<_, _> = nodes.filter_map(|node| Some((node, self.effect(node, &mut notes)?))).collect();
        if found.is_empty() && !notes.has_doubt && !notes.hands_back {
            return None;
        }
        let Some(graph) = Graph::of(function) else { return Some(Reading::default()) };
        let effect = |step: &Step<'p>| match step {
            Step::Call(node) | Step::Defer(node) | Step::Go(node) | Step::Value(node) => found.get(node).cloned(),
            _ => None,
        };
        let reading = Reading::of(&graph, &graph.steps.iter().map(effect).collect::<Vec<_>>());
        let hands_back = notes.hands_back && reading.effect.as_ref().is_some_and(Effect::takes);
        Some(Reading { hands_back, is_understood: reading.is_understood && !notes.has_doubt, ..reading })
    }

    fn effect(&self, node: Node<'p>, notes: &mut Notes) -> Option<Effect> {
        let parent = node.parent()?;
        if is_function_value(node) {
            let effect = self.effect_of_calling(node, notes)?;
            let is_named = |name: Node| name.is("identifier");
            let is_kept =
                parent.is("var_spec") || (node.field() == "right" && parent.children_in("left").all(is_named));
            if parent.is("return_statement") || is_kept {
                notes.hands_back |= effect.releases();
                return None;
            }
            return handed_over(&effect, notes);
        }
        let called = node.called().filter(|_| node.is("call_expression"))?;
        let Some(effect) = self.effect_of_calling(called, notes) else {
            let mut variables = node.children_in("arguments").filter(|argument| argument.is("identifier"));
            let passed = variables.find_map(|argument| self.effect_of_variable(argument, Use::Passed, notes))?;
            return handed_over(&passed, notes);
        };
        // A literal that releases on a condition may be what lets its function return with the lock held.
        notes.has_doubt |= called.is("func_literal") && effect == Effect::MayRelease;
        if parent.is("go_statement") { handed_over(&effect, notes) } else { Some(effect) }
    }

    fn effect_of_calling(&self, called: Node<'p>, notes: &mut Notes) -> Option<Effect> {
        match called.kind() {
            "func_literal" => self.readings.get(&called)?.effect.clone(),
            "call_expression" => self.reading_of_call(called)?.hands_back.then(|| Effect::always(-1, false)),
            "identifier" if local(called).is_some() => self.effect_of_variable(called, Use::Called, notes),
            _ => self.effect_of_named(called, notes),
        }
    }

    fn effect_of_named(&self, called: Node<'p>, notes: &mut Notes) -> Option<Effect> {
        let name = called.last_name()?;
        let is_lock_method = TAKES.contains(&name) || RELEASES.contains(&name);
        if is_lock_method && let Some(mutex) = self.program.mutex_of_method(called) {
            return (mutex == self.mutex).then(|| effect_of_method(name));
        }
        let receiver = called.child("operand");
        if name == "Wait"
            && let Some(cond) = receiver.and_then(|receiver| self.program.cond(receiver))
        {
            return match self.program.mutex_of_cond(cond) {
                Some(mutex) => (mutex == self.mutex).then_some(Effect::Suspend),
                None => Some(Effect::MaySuspend),
            };
        }
        let namesake = self.helper_named(name);
        let is_on_handle = name != "Error" && receiver.is_some_and(|receiver| self.is_handle(receiver));
        if !is_lock_method && !is_on_handle && namesake.is_none() {
            return None;
        }
        let declaration = self.program.resolve(called).and_then(Node::parent);
        if let Some(function) = declaration.filter(|declaration| declaration.is_function()) {
            return self.readings.get(&function)?.effect.clone();
        }
        // The call is through an interface, a function value, or a value of unknown type.
        if is_on_handle {
            return Some(Effect::MayRelease);
        }
        let receiver = receiver?;
        let may_be_ours = declaration.is_some() || self.program.type_of(receiver).is_none();
        let is_embedded = self.mutex.is("type_identifier");
        let is_alike = receiver.last_name().is_some_and(|name| name == self.mutex.text() || name == "L");
        let effect = match namesake {
            _ if is_lock_method && (is_alike || (is_embedded && may_be_ours)) => effect_of_method(name),
            Some(helper) if may_be_ours => self.readings.get(&helper)?.effect.clone()?,
            _ => return None,
        };
        notes.has_doubt |= effect.takes();
        (effect.releases() && (is_lock_method || declaration.is_some())).then_some(Effect::MayRelease)
    }

    /// The effect of calling the function that a local variable was given.
    fn effect_of_variable(&self, variable: Node<'p>, how: Use, notes: &mut Notes) -> Option<Effect> {
        values_of(variable).into_iter().find_map(|(value, is_only_result)| match value.kind() {
            "call_expression" if how == Use::Passed && !is_only_result => None,
            "identifier" => None,
            "call_expression" | "func_literal" => self.effect_of_calling(value, notes),
            _ if how == Use::Called || is_function_value(value) => self.effect_of_named(value, notes),
            _ => None,
        })
    }

    /// Whether a variable holds what a helper returned with the lock held, such as a transaction.
    fn is_handle(&self, variable: Node<'p>) -> bool {
        let takes = |value| self.reading_of_call(value).and_then(|it| it.effect.as_ref()).is_some_and(Effect::takes);
        !self.helpers.is_empty()
            && variable.is("identifier")
            && values_of(variable).into_iter().any(|(value, _)| takes(value))
    }

    fn helper_named(&self, name: &str) -> Option<Node<'p>> {
        self.helpers.iter().copied().find(|helper| helper.child("name").is_some_and(|it| it.text() == name))
    }

    fn reading_of_call(&self, call: Node<'p>) -> Option<&Reading<'p>> {
        self.helper_named(called_name(call))?;
        self.readings.get(&self.program.callee(call)?)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Called,
    Passed,
}

/// The effect of giving a function to a goroutine or to other code, which calls it at some unknown time.
fn handed_over(effect: &Effect, notes: &mut Notes) -> Option<Effect> {
    notes.has_doubt |= effect.releases();
    effect.releases().then_some(Effect::MayRelease)
}

fn effect_of_method(name: &str) -> Effect {
    let is_shared = name.contains('R');
    if name.starts_with("Try") {
        let outcomes = [(1, Answer::Something), (0, Answer::Nothing)];
        return Effect::Known(outcomes.map(|(change, answer)| Outcome { change, is_shared, answer }).to_vec());
    }
    Effect::always(if TAKES.contains(&name) { 1 } else { -1 }, is_shared)
}

/// What a local variable is declared with, or else assigned, and whether it takes that expression's only result.
fn values_of(variable: Node<'_>) -> Vec<(Node<'_>, bool)> {
    let Some(name) = local(variable).filter(|name| name.field() != "alias") else { return Vec::new() };
    let value = |name| {
        let (value, _) = initial_value(name)?;
        Some((value, name.parent()?.children_in(name.field()).nth(1).is_none()))
    };
    if let Some(initial) = value(name) {
        return vec![initial];
    }
    let is_assigned = |node: &Node| node.field() == "left" && node.text() == name.text();
    let is_parameter =
        name.parent().and_then(Node::parent).is_some_and(|list| matches!(list.field(), "parameters" | "receiver"));
    let scope = name.function().filter(|_| !is_parameter);
    scope.into_iter().flat_map(Node::descendants).filter(is_assigned).filter_map(value).collect()
}
