//! What one function does with one mutex: for its callers, at each of its lines, and by mistake.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::flow::{Effect, Flow, Hold, Outcome, Path};
use super::graph::Graph;
use super::step::{Answer, Exit, Step, call_line, called_name};

#[derive(Default)]
pub struct Reading<'p> {
    /// What a call of the function does.
    pub effect: Option<Effect>,
    /// It returns a function that releases the mutex.
    pub hands_back: bool,
    pub points: Vec<Point<'p>>,
    pub skips: BTreeSet<Skip>,
    /// It has the shape of a helper that returns with the lock held, so its skips are mistakes only if nothing
    /// else would release it.
    pub may_mean_it: bool,
    /// Wherever it may wait, it either surely holds the mutex or surely does not.
    pub is_understood: bool,
}

/// A line that leaves the mutex locked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skip {
    pub line: u32,
    pub lock_line: u32,
}

/// A place at which a frame of the function can be.
pub struct Point<'p> {
    pub stage: Stage,
    pub lines: RangeInclusive<u32>,
    /// The name of what it calls, if it has one.
    pub callee: &'p str,
    pub takes: bool,
    pub only_releases: bool,
    /// The hold that every path to here has.
    pub held: Option<Hold>,
    pub may_hold: bool,
    /// Some path to here has released the lock of the function's caller.
    pub has_released: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// It runs, and calls nothing.
    Running,
    /// It is in a call or waits on a channel.
    Waiting,
    /// It is in one of its deferred calls.
    Returning,
}

impl<'p> Reading<'p> {
    pub fn of(graph: &Graph<'p>, effects: &[Option<Effect>]) -> Reading<'p> {
        let Some(flow) = Flow::of(graph, effects) else { return Reading::default() };
        let points = points(graph, effects, &flow);
        let is_clear = |point: &Point| {
            point.held.is_some() || !point.may_hold || point.only_releases || point.stage == Stage::Running
        };
        let sweeps_it = graph.steps.iter().zip(effects).any(|pair| match pair {
            (Step::Call(call), Some(_)) => graph.sweeps.iter().any(|body| body.contains(&call.start())),
            _ => false,
        });
        let is_understood = !sweeps_it && points.iter().all(is_clear);
        let has_impossible_paths = has_impossible_paths(&flow);
        let may_mean_it = flow.retaken.is_empty() && has_helper_shape(&flow);
        let skips = if has_impossible_paths || has_untold_outcomes(effects) {
            BTreeSet::new()
        } else {
            skips(graph, effects, &flow)
        };
        let is_mistake = |path: &Path| !may_mean_it && !skips.is_empty() && path.sure_holds().next().is_some();
        let exits = flow.exits.iter().filter(|(_, path)| !is_mistake(path));
        let effect = if has_impossible_paths { None } else { effect(exits) };
        Reading { effect, points, skips, may_mean_it, is_understood, hands_back: false }
    }
}

fn points<'p>(graph: &Graph<'p>, effects: &[Option<Effect>], flow: &Flow) -> Vec<Point<'p>> {
    let mut points = Vec::new();
    for (index, step) in graph.steps.iter().enumerate() {
        let (paths, effect) = (flow.before[index].iter().collect::<Vec<_>>(), effects[index].as_ref());
        match *step {
            Step::Call(call) => {
                points.push(point(
                    Stage::Waiting,
                    call_line(call)..=call_line(call),
                    called_name(call),
                    effect,
                    &paths,
                ));
            }
            Step::Wait(wait) if wait.is("select_statement") => {
                points.push(point(Stage::Waiting, wait.line()..=wait.line(), "", None, &paths));
            }
            Step::Wait(wait) => points.push(point(Stage::Waiting, wait.lines(), "", None, &paths)),
            Step::Start(node) if !node.is("func_literal") => {
                points.push(point(Stage::Running, node.lines(), "", None, &paths))
            }
            _ => {}
        }
    }
    let mut unwinding: Vec<_> = flow.unwinding.iter().collect();
    unwinding.sort();
    for runs in unwinding.chunk_by(|one, other| (one.0, one.1) == (other.0, other.1)) {
        let &(line, index, _) = runs[0];
        if let Step::Defer(call) = graph.steps[index] {
            let paths: Vec<_> = runs.iter().map(|(_, _, path)| path).collect();
            points.push(point(Stage::Returning, line..=line, called_name(call), effects[index].as_ref(), &paths));
        }
    }
    points
}

fn point<'p>(
    stage: Stage,
    lines: RangeInclusive<u32>,
    callee: &'p str,
    effect: Option<&Effect>,
    paths: &[&Path],
) -> Point<'p> {
    let is_suspended = effect.is_some_and(Effect::suspends);
    let holds: Option<Vec<&Hold>> = paths.iter().map(|path| path.sure_holds().next()).collect();
    let held = holds.filter(|holds| holds.iter().all(|hold| hold.is_shared == holds[0].is_shared));
    Point {
        lines,
        stage,
        callee,
        takes: effect.is_some_and(Effect::takes),
        only_releases: effect.is_some_and(Effect::releases),
        held: held.filter(|_| !is_suspended).and_then(|holds| holds.into_iter().min().copied()),
        may_hold: effect != Some(&Effect::Suspend) && paths.iter().any(|path| !path.holds.is_empty()),
        has_released: paths
            .iter()
            .any(|path| path.released > 0 || path.may_have_released || (is_suspended && path.holds.is_empty())),
    }
}

/// A function that both takes the mutex and releases it once too often ties its branches together by a flag.
fn has_impossible_paths(flow: &Flow) -> bool {
    let paths = || flow.before.iter().flatten().chain(flow.exits.iter().map(|(_, path)| path));
    paths().any(|path| path.released > 0) && paths().any(|path| path.has_taken)
}

/// Whether some call may or may not take the mutex, with no answer to tell which.
fn has_untold_outcomes(effects: &[Option<Effect>]) -> bool {
    let are_alike = |one: &Outcome, other: &Outcome| one.answer == other.answer || one.answer == Answer::Unknown;
    effects.iter().flatten().any(|effect| match effect {
        Effect::Known(outcomes) => {
            outcomes.iter().any(|one| outcomes.iter().any(|other| one.change != other.change && are_alike(one, other)))
        }
        _ => false,
    })
}

fn exits_holding(flow: &Flow) -> impl Iterator<Item = (&Exit, &Hold)> {
    flow.exits.iter().filter_map(|(exit, path)| Some((exit, path.sure_holds().next_back()?)))
}

fn exits_after_release(flow: &Flow) -> impl Iterator<Item = &Exit> {
    flow.exits.iter().filter(|(_, path)| path.has_taken && path.sure_holds().next().is_none()).map(|(exit, _)| exit)
}

/// It releases the mutex only when it fails or gives up early, and keeps it only when it does not fail.
fn has_helper_shape(flow: &Flow) -> bool {
    let last_holding = exits_holding(flow).map(|(exit, _)| exit.line).max().unwrap_or(0);
    exits_holding(flow).all(|(exit, _)| !exit.is_failure)
        && exits_after_release(flow).all(|exit| exit.is_failure || exit.line < last_holding)
}

fn skips(graph: &Graph, effects: &[Option<Effect>], flow: &Flow) -> BTreeSet<Skip> {
    let release_lines = graph.steps.iter().zip(effects).filter_map(|pair| match pair {
        (Step::Call(call) | Step::Defer(call), Some(effect)) if effect.releases() => Some(call_line(*call)),
        _ => None,
    });
    let Some(last_release) = release_lines.max() else { return BTreeSet::new() };
    let in_loops = flow.retaken.iter().filter(|hold| hold.is_sure);
    let mut skips: BTreeSet<_> =
        in_loops.filter_map(|hold| Some(Skip { line: hold.outlasted_round?, lock_line: hold.line })).collect();
    if exits_after_release(flow).next().is_some() {
        skips.extend(exits_holding(flow).map(|(exit, hold)| {
            let line = hold.outlasted_round.filter(|_| exit.line > last_release).unwrap_or(exit.line);
            Skip { line, lock_line: hold.line }
        }));
    }
    skips
}

fn effect<'a>(exits: impl Iterator<Item = &'a (Exit, Path)>) -> Option<Effect> {
    let mut outcomes = BTreeSet::new();
    for (exit, path) in exits {
        if path.may_have_released {
            return Some(Effect::MayRelease);
        }
        let change = path.sure_holds().count().min(i8::MAX as usize) as i8 - path.released as i8;
        let is_shared = path.sure_holds().any(|hold| hold.is_shared);
        outcomes.insert(Outcome { change, is_shared, answer: exit.answer });
    }
    let (least, most) = (*outcomes.first()?, *outcomes.last()?);
    match (least.change, most.change) {
        (0, 0) => None,
        _ if (least.change, least.is_shared) == (most.change, most.is_shared) => {
            Some(Effect::always(most.change, most.is_shared))
        }
        (..0, _) => Some(Effect::MayRelease),
        _ => Some(Effect::Known(outcomes.into_iter().collect())),
    }
}
