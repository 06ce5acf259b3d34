//! Follows one mutex along every path through a function.

use std::collections::BTreeSet;

use super::graph::Graph;
use super::step::{Answer, Exit, Step, call_line};
use crate::source::file::Node;

/// Paths multiply only by conditional locks and defers, and real functions have few of those.
const MOST_PATHS: usize = 64;

/// A function seldom holds more than two mutexes of one type, and a loop must not count for ever.
const MOST_RELEASES: u8 = 4;

/// What a step does to the mutex.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// One of these comes about.
    Known(Vec<Outcome>),
    /// It may release the mutex, now or later.
    MayRelease,
    /// It waits on a condition whose lock the mutex is, and so does not hold it meanwhile.
    Suspend,
    /// It waits on a condition whose lock is unknown.
    MaySuspend,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outcome {
    /// How many more times the mutex is held afterwards.
    pub change: i8,
    pub is_shared: bool,
    pub answer: Answer,
}

impl Effect {
    pub fn always(change: i8, is_shared: bool) -> Effect {
        Effect::Known(vec![Outcome { change, is_shared, answer: Answer::Unknown }])
    }

    pub fn takes(&self) -> bool {
        matches!(self, Effect::Known(outcomes) if outcomes.iter().any(|outcome| outcome.change > 0))
    }

    pub fn suspends(&self) -> bool {
        matches!(self, Effect::Suspend | Effect::MaySuspend)
    }

    pub fn releases(&self) -> bool {
        !self.suspends() && !self.takes()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hold {
    pub line: u32,
    pub is_shared: bool,
    pub is_sure: bool,
    /// Where the call that took it ends.
    pub byte: usize,
    /// The line at which the round of the loop that took it ended.
    pub outlasted_round: Option<u32>,
}

/// What has happened to the mutex on the way to a step.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub holds: Vec<Hold>,
    /// How many times it has released a lock that it did not take.
    pub released: u8,
    pub may_have_released: bool,
    pub has_taken: bool,
    deferred: Vec<usize>,
    /// The last call whose effect depends on its answer.
    answered: Option<(usize, Answer)>,
}

#[derive(Default)]
pub struct Flow {
    /// The paths that arrive at each step.
    pub before: Vec<BTreeSet<Path>>,
    /// The line of an exit, a `defer` that runs there, and a path on which its call starts.
    pub unwinding: Vec<(u32, usize, Path)>,
    /// The paths on which the function has returned.
    pub exits: Vec<(Exit, Path)>,
    /// The holds of a loop's earlier round that are still there when it takes the mutex again.
    pub retaken: Vec<Hold>,
}

impl Flow {
    /// `effects` has an entry for each step. Nothing if there are too many paths.
    pub fn of(graph: &Graph, effects: &[Option<Effect>]) -> Option<Flow> {
        let mut flow = Flow { before: vec![BTreeSet::new(); graph.steps.len()], ..Flow::default() };
        let mut pending = vec![(0, Path::default())];
        while let Some((step, path)) = pending.pop() {
            if !flow.before[step].insert(path.clone()) {
                continue;
            }
            if flow.before[step].len() > MOST_PATHS {
                return None;
            }
            for path in flow.advance(graph, effects, step, path)? {
                pending.extend(graph.next[step].iter().map(|&next| (next, path.clone())));
            }
        }
        Some(flow)
    }

    fn advance(&mut self, graph: &Graph, effects: &[Option<Effect>], step: usize, mut path: Path) -> Option<Vec<Path>> {
        match &graph.steps[step] {
            Step::Call(call) | Step::Go(call) | Step::Value(call) => {
                let defers_release = || path.deferred.iter().any(|&step| effects[step].is_some());
                if let Some(hold) = path.holds.iter().find(|hold| hold.byte == call.end())
                    && !defers_release()
                {
                    self.retaken.push(*hold);
                }
                return Some(path.after(*call, effects[step].as_ref()));
            }
            Step::Defer(_) if !path.deferred.contains(&step) => path.deferred.push(step),
            Step::Assume { call, answer } if path.answered == Some((*call, answer.opposite())) => {
                return Some(Vec::new());
            }
            Step::EndRound { line, body } => {
                for hold in path.holds.iter_mut().filter(|hold| body.contains(&hold.byte)) {
                    hold.outlasted_round.get_or_insert(*line);
                }
            }
            Step::Exit(exit) => self.unwind(graph, effects, *exit, path.clone())?,
            _ => {}
        }
        Some(vec![path])
    }

    fn unwind(&mut self, graph: &Graph, effects: &[Option<Effect>], mut exit: Exit, mut path: Path) -> Option<()> {
        if let Some((_, answer)) = path.answered.filter(|&(call, _)| Some(call) == exit.relays) {
            exit.answer = answer;
        }
        let deferred = std::mem::take(&mut path.deferred);
        let mut paths = BTreeSet::from([path]);
        for &step in deferred.iter().rev() {
            let Step::Defer(call) = graph.steps[step] else { continue };
            self.unwinding.extend(paths.iter().map(|path| (exit.line, step, path.clone())));
            paths = paths.into_iter().flat_map(|path| path.after(call, effects[step].as_ref())).collect();
            if paths.len() > MOST_PATHS {
                return None;
            }
        }
        self.exits.extend(paths.into_iter().map(|path| (exit, path)));
        Some(())
    }
}

impl Path {
    fn after(mut self, call: Node, effect: Option<&Effect>) -> Vec<Path> {
        match effect {
            Some(Effect::Known(outcomes)) => {
                let follow = |outcome: &Outcome| {
                    let mut path = self.clone();
                    path.change(call, outcome);
                    if outcomes.len() > 1 {
                        path.answered = Some((call.end(), outcome.answer));
                    }
                    path
                };
                return outcomes.iter().map(follow).collect();
            }
            Some(Effect::MayRelease) => match self.holds.last_mut() {
                Some(hold) => hold.is_sure = false,
                None => self.may_have_released |= !self.has_taken,
            },
            Some(Effect::Suspend | Effect::MaySuspend) | None => {}
        }
        vec![self]
    }

    fn change(&mut self, call: Node, &Outcome { change, is_shared, .. }: &Outcome) {
        let byte = call.end();
        self.holds.retain(|hold| hold.byte != byte);
        for _ in 0..change {
            if self.released > 0 {
                self.released -= 1;
            } else {
                self.has_taken = true;
                self.holds.push(Hold { line: call_line(call), is_shared, is_sure: true, byte, outlasted_round: None });
            }
        }
        for _ in change..0 {
            let of_same_kind = self.holds.iter().rposition(|hold| hold.is_shared == is_shared);
            match of_same_kind.or(self.holds.len().checked_sub(1)) {
                Some(index) => drop(self.holds.remove(index)),
                None => self.released = MOST_RELEASES.min(self.released + 1),
            }
        }
    }

    pub fn sure_holds(&self) -> impl DoubleEndedIterator<Item = &Hold> {
        self.holds.iter().filter(|hold| hold.is_sure)
    }
}
