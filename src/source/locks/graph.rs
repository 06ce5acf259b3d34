//! The paths through one function, as a graph of its steps.

use std::mem::take;
use std::ops::Range;

use foldhash::HashMap;

use super::step::{self, Answer, Exit, Step};
use crate::source::file::Node;

/// The first step is the entry.
pub struct Graph<'t> {
    pub steps: Vec<Step<'t>>,
    pub next: Vec<Vec<usize>>,
    /// The bodies of the loops that lock or unlock each of their items, which are taken to run once.
    pub sweeps: Vec<Range<usize>>,
}

impl<'t> Graph<'t> {
    /// Nothing if the function has no body, or is not valid Go.
    pub fn of(function: Node<'t>) -> Option<Graph<'t>> {
        let body = function.child("body")?;
        let mut builder = Builder {
            graph: Graph { steps: vec![Step::Junction], next: vec![Vec::new()], sweeps: Vec::new() },
            last_result: last_result(function).map_or("", Node::text),
            final_statement: body.children().last(),
            open: vec![0],
            targets: Vec::new(),
            labels: HashMap::default(),
            answers: HashMap::default(),
        };
        builder.statement(body, None)?;
        builder.add(Step::Exit(Exit {
            line: body.last_line(),
            answer: Answer::Unknown,
            relays: None,
            is_failure: false,
        }));
        Some(builder.graph)
    }
}

fn last_result(function: Node) -> Option<Node> {
    let result = function.child("result")?;
    if result.is("parameter_list") { result.children().last()?.child("type") } else { Some(result) }
}

/// A statement that `break` can leave.
struct Target<'t> {
    label: Option<&'t str>,
    after: usize,
    /// A loop's body, and the step at which its next round starts.
    round: Option<(Range<usize>, usize)>,
}

struct Builder<'t> {
    graph: Graph<'t>,
    last_result: &'t str,
    final_statement: Option<Node<'t>>,
    /// The steps that lead to whatever is added next.
    open: Vec<usize>,
    targets: Vec<Target<'t>>,
    labels: HashMap<&'t str, usize>,
    /// The call whose last result each variable was last given.
    answers: HashMap<&'t str, usize>,
}

impl<'t> Builder<'t> {
    fn detached(&mut self, step: Step<'t>) -> usize {
        self.graph.steps.push(step);
        self.graph.next.push(Vec::new());
        self.graph.steps.len() - 1
    }

    fn jump_to(&mut self, step: usize) {
        for from in take(&mut self.open) {
            self.graph.next[from].push(step);
        }
    }

    fn go_on_at(&mut self, step: usize) -> usize {
        self.jump_to(step);
        self.open.push(step);
        step
    }

    fn add(&mut self, step: Step<'t>) -> usize {
        let step = self.detached(step);
        self.go_on_at(step)
    }

    fn evaluate(&mut self, node: Node<'t>) {
        self.add(Step::Start(node));
        for step in step::evaluation(node) {
            self.add(step);
        }
    }

    fn statement(&mut self, node: Node<'t>, label: Option<&'t str>) -> Option<()> {
        match node.kind() {
            "block" => node.children().try_for_each(|part| self.statement(part, None))?,
            "if_statement" => self.branch(node)?,
            "for_statement" => self.repeat(node, label)?,
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => self.choose(node, label)?,
            "labeled_statement" => {
                let (name, step) = self.label(node)?;
                self.go_on_at(step);
                node.children().skip(1).try_for_each(|part| self.statement(part, Some(name)))?;
            }
            "goto_statement" => {
                let (_, step) = self.label(node)?;
                self.jump_to(step);
            }
            "break_statement" | "continue_statement" => self.leave_round(node)?,
            "return_statement" => self.leave_function(node),
            "defer_statement" | "go_statement" => {
                let call = node.children().next()?;
                call.children().for_each(|input| self.evaluate(input));
                self.add(if node.is("go_statement") { Step::Go(call) } else { Step::Defer(call) });
            }
            _ => self.simple(node),
        }
        Some(())
    }

    fn field(&mut self, node: Node<'t>, name: &'static str) -> Option<()> {
        node.children_in(name).try_for_each(|part| self.statement(part, None))
    }

    fn simple(&mut self, node: Node<'t>) {
        self.evaluate(node);
        let last_of = |side| node.children_in(side).last();
        if let Some((variable, value)) = last_of("left").zip(last_of("right")) {
            self.answers.insert(variable.text(), value.end());
        }
        if node.is("expression_statement") && node.children().any(step::never_returns) {
            self.open.clear();
        }
    }

    fn label(&mut self, statement: Node<'t>) -> Option<(&'t str, usize)> {
        let name = statement.children().next()?.text();
        let step = self.labels.get(name).copied().unwrap_or_else(|| self.detached(Step::Junction));
        self.labels.insert(name, step);
        Some((name, step))
    }

    fn branch(&mut self, node: Node<'t>) -> Option<()> {
        self.field(node, "initializer")?;
        let otherwise = self.test(node.child("condition")?);
        self.field(node, "consequence")?;
        let after = std::mem::replace(&mut self.open, otherwise);
        self.field(node, "alternative")?;
        self.open.extend(after);
        self.add(Step::Junction);
        Some(())
    }

    /// Leaves open the paths on which a condition is true, and returns the others.
    fn test(&mut self, condition: Node<'t>) -> Vec<usize> {
        let operands: Vec<_> = condition.children().collect();
        match (condition.operator(), operands.as_slice()) {
            ("!", &[inner]) => {
                let otherwise = self.test(inner);
                std::mem::replace(&mut self.open, otherwise)
            }
            ("&&", &[left, right]) => [self.test(left), self.test(right)].concat(),
            ("||", &[left, right]) => {
                let undecided = self.test(left);
                let decided = std::mem::replace(&mut self.open, undecided);
                let otherwise = self.test(right);
                self.open.extend(decided);
                otherwise
            }
            ("==", &[left, right]) if right.is("nil") => self.test_answer(left, Answer::Nothing),
            ("!=", &[left, right]) if right.is("nil") => self.test_answer(left, Answer::Something),
            _ => self.test_answer(condition, Answer::Something),
        }
    }

    fn test_answer(&mut self, value: Node<'t>, answer: Answer) -> Vec<usize> {
        self.evaluate(value);
        let call = self.call_behind(value);
        let fork = self.add(Step::Junction);
        let otherwise = self.add(Step::Assume { call, answer: answer.opposite() });
        self.open = vec![fork];
        self.add(Step::Assume { call, answer });
        vec![otherwise]
    }

    fn call_behind(&self, value: Node) -> usize {
        let assigned = (value.is("identifier")).then(|| self.answers.get(value.text()));
        assigned.flatten().copied().unwrap_or(value.end())
    }

    fn repeat(&mut self, node: Node<'t>, label: Option<&'t str>) -> Option<()> {
        let body = node.child("body")?;
        let clause = node.children().find(|&part| part != body);
        let of_kind = |kind| clause.filter(|clause| clause.is(kind));
        let (counted, range) = (of_kind("for_clause"), of_kind("range_clause"));
        let is_sweep = counted.or(range).is_some() && step::is_sweep(body);
        if let Some(clause) = counted.or(range) {
            self.field(clause, "initializer")?;
            self.field(clause, "right")?;
        }
        let head = self.add(range.map_or(Step::Junction, Step::Wait));
        let condition = counted.map_or(clause, |clause| clause.child("condition"));
        let (after, again) = (self.detached(Step::Junction), self.detached(Step::Junction));
        if is_sweep {
            self.graph.sweeps.push(body.start()..body.end());
        } else if let Some(condition) = condition {
            let finished = if range.is_some() { vec![head] } else { self.test(condition) };
            finished.into_iter().for_each(|step| self.graph.next[step].push(after));
        }
        self.targets.push(Target { label, after, round: Some((body.start()..body.end(), again)) });
        self.statement(body, None)?;
        self.targets.pop();
        if !is_sweep {
            self.add(Step::EndRound { line: body.last_line(), body: body.start()..body.end() });
        }
        self.go_on_at(again);
        counted.map_or(Some(()), |clause| self.field(clause, "update"))?;
        self.jump_to(if is_sweep { after } else { head });
        self.open.push(after);
        Some(())
    }

    fn choose(&mut self, node: Node<'t>, label: Option<&'t str>) -> Option<()> {
        self.field(node, "initializer")?;
        self.field(node, "value")?;
        let is_select = node.is("select_statement");
        let head = self.add(if is_select { Step::Wait(node) } else { Step::Junction });
        let after = self.detached(Step::Junction);
        let cases: Vec<_> = node.children().filter(|part| part.kind().ends_with("_case")).collect();
        if !is_select && cases.iter().all(|case| case.kind() != "default_case") {
            self.graph.next[head].push(after);
        }
        self.targets.push(Target { label, after, round: None });
        self.open.clear();
        for case in cases {
            self.open.push(head);
            self.field(case, "value")?;
            self.field(case, "communication")?;
            let statements = || case.children().filter(|part| part.field().is_empty());
            statements().try_for_each(|statement| self.statement(statement, None))?;
            let last = statements().last();
            if last.is_none_or(|last| last.kind() != "fallthrough_statement") {
                self.jump_to(after);
            }
        }
        self.targets.pop();
        self.go_on_at(after);
        Some(())
    }

    fn leave_round(&mut self, node: Node<'t>) -> Option<()> {
        let label = node.children().next().map(Node::text);
        let is_break = node.is("break_statement");
        let fits =
            |target: &&Target| if label.is_some() { target.label == label } else { is_break || target.round.is_some() };
        let target = self.targets.iter().rev().find(fits)?;
        let mut destination = target.after;
        if let Some((body, again)) = target.round.clone() {
            self.add(Step::EndRound { line: node.line(), body });
            destination = if is_break { destination } else { again };
        }
        self.jump_to(destination);
        Some(())
    }

    fn leave_function(&mut self, node: Node<'t>) {
        self.evaluate(node);
        let value = node.children().last();
        let is_error = self.last_result == "error";
        let answer = match value.map(|value| (value.kind(), value.text())) {
            Some(("nil" | "false", _)) => Answer::Nothing,
            Some(("true", _)) => Answer::Something,
            None => Answer::Unknown,
            Some(_) if self.last_result == "bool" => Answer::Unknown,
            Some((_, made)) if made.starts_with("errors.") || made.starts_with("fmt.") => Answer::Something,
            Some(("call_expression", _)) => Answer::Unknown,
            // An early `return err` follows a test of it, but the last one passes on whatever came.
            Some(_) if is_error && Some(node) == self.final_statement => Answer::Unknown,
            Some(_) => Answer::Something,
        };
        let is_failure = answer == if is_error { Answer::Something } else { Answer::Nothing };
        let relays = value.map(|value| self.call_behind(value));
        self.add(Step::Exit(Exit { line: node.line(), answer, relays, is_failure }));
        self.open.clear();
    }
}
