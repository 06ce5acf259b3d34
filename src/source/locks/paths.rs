//! Follows one mutex along every path through one function.

use std::mem::take;
use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};

use crate::source::node::Node;
use crate::source::resolve::{is_builtin, qualified_call};

/// Paths multiply only by conditional locks and defers, and real functions have few of those.
const MOST_PATHS: usize = 64;

/// What a call or another expression does to the mutex.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Effect {
    Takes {
        is_shared: bool,
    },
    MayTake,
    Releases,
    MayRelease,
    /// The call waits on a `sync.Cond` of the mutex, which is released for the wait and then taken again.
    Suspends,
    MaySuspend,
    /// The expression gives the mutex, or a function that releases it, to code that may release it at any later time.
    Lends,
}

impl Effect {
    pub fn releases(self) -> bool {
        matches!(self, Effect::Releases | Effect::MayRelease)
    }

    /// The effect of a call that may have this effect, or none.
    pub fn doubted(self) -> Effect {
        if self.releases() { Effect::MayRelease } else { Effect::MayTake }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Hold<'p> {
    /// The call that took the mutex.
    pub call: Node<'p>,
    pub is_shared: bool,
    pub is_sure: bool,
}

/// What has happened to the mutex on one path through the function.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Trail<'p> {
    /// There are several if the function locks the same field of several objects.
    pub holds: Vec<Hold<'p>>,
    pub has_taken: bool,
    /// `Releases` or `MayRelease`, if the function has done that to a lock of its caller's and not taken it again.
    pub release: Option<Effect>,
    has_lent: bool,
    deferred: Vec<Node<'p>>,
}

/// Lines at which a goroutine can be stopped, with the mutex's state on one path to them.
pub struct Point<'p> {
    pub lines: RangeInclusive<u32>,
    /// The function is returning, and is in one of its deferred calls.
    pub is_returning: bool,
    pub trail: Trail<'p>,
}

#[derive(Default)]
pub struct Paths<'p> {
    pub points: Vec<Point<'p>>,
    /// Each `return`, or the body for its closing brace, with the mutex's state after the deferred calls.
    pub exits: Vec<(Node<'p>, Trail<'p>)>,
    /// Each `continue` that skips the `Unlock` at the end of its loop's body.
    pub skipped_releases: Vec<Node<'p>>,
}

impl<'p> Paths<'p> {
    /// `None` if there are too many paths.
    pub fn through(function: Node<'p>, effects: &HashMap<Node<'p>, Effect>) -> Option<Paths<'p>> {
        let body = function.child("body")?;
        let mut walk = Walk { effects, paths: Paths::default(), seen: HashMap::default(), jumps: Vec::new() };
        let mut trails = vec![Trail::default()];
        // A `goto` to an earlier label is picked up on the next pass.
        for _ in 0..MOST_PATHS {
            let ended = walk.statement(body, take(&mut trails))?;
            walk.exit(body, ended);
            if walk.jumps.is_empty() {
                return Some(walk.paths);
            }
        }
        None
    }
}

type Trails<'p> = Vec<Trail<'p>>;

/// Each method takes the trails that reach a piece of syntax, and returns those that go on after it.
struct Walk<'a, 'p> {
    effects: &'a HashMap<Node<'p>, Effect>,
    paths: Paths<'p>,
    /// The trails that have been followed from each statement. Loops end because none is followed twice.
    seen: HashMap<Node<'p>, HashSet<Trail<'p>>>,
    /// The trails that have left by a `break`, `continue` or `goto`, and have not yet arrived.
    jumps: Vec<(Node<'p>, Trail<'p>)>,
}

impl<'p> Walk<'_, 'p> {
    fn statement(&mut self, node: Node<'p>, mut trails: Trails<'p>) -> Option<Trails<'p>> {
        if let Some(label) = node.child("label") {
            let is_goto = |jump: Node| jump.is("goto_statement") && jump.jump_label() == Some(label.text());
            trails.extend(self.jumps.extract_if(.., |(jump, _)| is_goto(*jump)).map(|(_, trail)| trail));
        }
        let seen = self.seen.entry(node).or_default();
        trails.retain(|trail| seen.insert(trail.clone()));
        if seen.len() > MOST_PATHS {
            return None;
        }
        match node.kind() {
            "block" | "labeled_statement" => self.parts(node, "", trails),
            "if_statement" => {
                let trails = self.parts(node, "initializer", trails)?;
                let trails = self.parts(node, "condition", trails)?;
                let then = self.parts(node, "consequence", trails.clone())?;
                Some([then, self.parts(node, "alternative", trails)?].concat())
            }
            "for_statement" => self.repeat(node, trails),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => self.choose(node, trails),
            "break_statement" | "continue_statement" | "goto_statement" => {
                self.jumps.extend(trails.into_iter().map(|trail| (node, trail)));
                Some(Vec::new())
            }
            "return_statement" => {
                let trails = self.evaluate(node, trails);
                self.exit(node, trails);
                Some(Vec::new())
            }
            _ => {
                let trails = self.evaluate(node, trails);
                Some(if node.is("expression_statement") && node.children().any(never_returns) {
                    Vec::new()
                } else {
                    trails
                })
            }
        }
    }

    /// Walks the children of `node` that fill a field. Statements in a list fill none.
    fn parts(&mut self, node: Node<'p>, field: &'static str, trails: Trails<'p>) -> Option<Trails<'p>> {
        node.children_in(field).try_fold(trails, |trails, part| self.statement(part, trails))
    }

    fn repeat(&mut self, node: Node<'p>, mut trails: Trails<'p>) -> Option<Trails<'p>> {
        let head = node.loop_head();
        let clause = head.filter(|head| head.kind().ends_with("_clause"));
        let condition = clause.map_or(head, |clause| clause.child("condition"));
        let range = clause.filter(|clause| clause.is("range_clause"));
        if let Some(clause) = clause {
            trails = self.parts(clause, if range.is_some() { "right" } else { "initializer" }, trails)?;
        }
        let mut after = Vec::new();
        loop {
            if let Some(condition) = condition {
                trails = self.statement(condition, trails)?;
            }
            range.inspect(|range| self.mark(range.lines(), false, &trails));
            if condition.or(range).is_some() {
                after.extend(trails.clone());
            }
            trails = self.parts(node, "body", trails)?;
            let continuing = self.continuing(node, &trails);
            trails.extend(continuing);
            after.extend(self.arrivals(node, "break_statement").into_iter().map(|(_, trail)| trail));
            if let Some(clause) = clause {
                trails = self.parts(clause, "update", trails)?;
            }
            if trails.is_empty() {
                return Some(after);
            }
        }
    }

    /// The trails that reach a loop's next round by `continue`. `finished` have reached the end of its body.
    fn continuing(&mut self, around: Node<'p>, finished: &[Trail<'p>]) -> Trails<'p> {
        let has_let_go = |trail: &Trail| trail.has_taken && trail.holds.is_empty();
        let round_releases = !finished.is_empty() && finished.iter().all(has_let_go);
        let mut trails = Vec::new();
        for (jump, mut trail) in self.arrivals(around, "continue_statement") {
            let skipped = trail.holds.pop_if(|hold| round_releases && hold.is_sure && around.contains(hold.call));
            self.paths.skipped_releases.extend(skipped.map(|_| jump));
            trails.push(trail);
        }
        trails
    }

    fn choose(&mut self, node: Node<'p>, trails: Trails<'p>) -> Option<Trails<'p>> {
        let trails = self.parts(node, "initializer", trails)?;
        let trails = self.parts(node, "value", trails)?;
        self.mark(node.line()..=node.line(), false, &trails);
        let takes_a_case = node.is("select_statement") || node.children().any(|case| case.is("default_case"));
        let (mut after, mut falling) = (if takes_a_case { Vec::new() } else { trails.clone() }, Vec::new());
        for case in node.children().filter(|child| child.kind().ends_with("_case")) {
            let chosen = self.parts(
                case,
                if case.is("communication_case") { "communication" } else { "value" },
                trails.clone(),
            )?;
            let ended = self.parts(case, "", [chosen, take(&mut falling)].concat())?;
            let falls = case.children().last().is_some_and(|last| last.is("fallthrough_statement"));
            if falls { falling = ended } else { after.extend(ended) }
        }
        after.extend(self.arrivals(node, "break_statement").into_iter().map(|(_, trail)| trail));
        Some(after)
    }

    /// Removes and returns the `break`s or `continue`s that go to `target`. Those of inner loops are gone already.
    fn arrivals(&mut self, target: Node<'p>, kind: &str) -> Vec<(Node<'p>, Trail<'p>)> {
        let label = target.parent().and_then(|parent| parent.child("label")).map(Node::text);
        let arrives =
            |jump: Node| jump.is(kind) && target.contains(jump) && jump.jump_label().is_none_or(|it| Some(it) == label);
        self.jumps.extract_if(.., |(jump, _)| arrives(*jump)).collect()
    }

    /// Walks an expression or a simple statement.
    fn evaluate(&mut self, node: Node<'p>, mut trails: Trails<'p>) -> Trails<'p> {
        let may_block = |step: Node| step.is("call_expression") || step.is("send_statement") || step.is_receive();
        let mut steps: Vec<_> =
            node.own_descendants().filter(|it| may_block(*it) || self.effects.contains_key(it)).collect();
        // An operand is evaluated before the expression around it, which may end at the same byte.
        steps.sort_by_key(|step| (step.end(), step.end() - step.start()));
        if steps.iter().all(|step| step.runs_later() || !may_block(*step)) {
            self.mark(node.lines(), false, &trails);
        }
        for step in steps {
            if step.has_parent("defer_statement") {
                let first_time = trails.iter_mut().filter(|trail| !trail.deferred.contains(&step));
                first_time.for_each(|trail| trail.deferred.push(step));
            } else {
                self.run(step, node.lines(), false, &mut trails);
            }
        }
        trails
    }

    fn exit(&mut self, at: Node<'p>, trails: Trails<'p>) {
        let lines = if at.is("block") { at.last_line()..=at.last_line() } else { at.lines() };
        for mut trail in trails {
            let deferred = take(&mut trail.deferred);
            let mut trails = [trail];
            deferred.into_iter().rev().for_each(|call| self.run(call, lines.clone(), true, &mut trails));
            self.paths.exits.extend(trails.map(|trail| (at, trail)));
        }
    }

    /// Records the mutex's state for a goroutine that is blocked in `step`, and then applies the step's effect.
    fn run(&mut self, step: Node<'p>, lines: RangeInclusive<u32>, is_returning: bool, trails: &mut [Trail<'p>]) {
        let effect = self.effects.get(&step).copied();
        // No goroutine stays in an `Unlock`, so a deferred one must not make the other deferred calls uncertain.
        let is_brief = is_returning && step.called_name().ends_with("Unlock");
        for trail in trails {
            let mut during = trail.clone();
            match effect {
                Some(Effect::Suspends) => during.apply(Effect::Releases, step),
                Some(Effect::MaySuspend) => during.apply(Effect::MayRelease, step),
                Some(effect) => trail.apply(effect, step),
                None => {}
            }
            if !is_brief {
                self.mark(lines.clone(), is_returning, &[during]);
            }
        }
    }

    fn mark(&mut self, lines: RangeInclusive<u32>, is_returning: bool, trails: &[Trail<'p>]) {
        self.paths.points.extend(trails.iter().map(|trail| Point {
            lines: lines.clone(),
            is_returning,
            trail: trail.clone(),
        }));
    }
}

impl<'p> Trail<'p> {
    pub fn sure_hold(&self) -> Option<Hold<'p>> {
        self.holds.iter().copied().find(|hold| hold.is_sure)
    }

    fn apply(&mut self, effect: Effect, call: Node<'p>) {
        match effect {
            Effect::Takes { .. } | Effect::MayTake if self.release.is_some() => self.release = None,
            Effect::Takes { is_shared } => self.push(Hold { call, is_shared, is_sure: !self.has_lent }),
            Effect::MayTake => self.push(Hold { call, is_shared: false, is_sure: false }),
            // A call that may unlock is paired with the last call that may have locked.
            Effect::Releases | Effect::MayRelease => match self.holds.last_mut() {
                Some(hold) if hold.is_sure && effect == Effect::MayRelease => hold.is_sure = false,
                Some(_) => drop(self.holds.pop()),
                None => self.release = Some(effect),
            },
            Effect::Lends => {
                self.has_lent = true;
                self.holds.iter_mut().for_each(|hold| hold.is_sure = false);
            }
            Effect::Suspends | Effect::MaySuspend => {}
        }
    }

    /// A call in a loop is listed once, or every iteration would make a new trail.
    fn push(&mut self, hold: Hold<'p>) {
        self.has_taken |= hold.is_sure;
        self.holds.retain(|other| other.call != hold.call);
        self.holds.push(hold);
    }
}

/// Only standard functions count. A function of the program's, such as `PanicIfErr`, may return despite its name.
fn never_returns(call: Node) -> bool {
    match qualified_call(call) {
        Some(("log", name)) => name.starts_with("Fatal") || name.starts_with("Panic"),
        Some(name) => matches!(name, ("os", "Exit") | ("runtime", "Goexit")),
        None => call.called().is_some_and(|called| called.text() == "panic" && is_builtin(called)),
    }
}
