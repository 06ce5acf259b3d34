//! Reads every function that touches one mutex, and then their callers for as long as the lock's state leaves them.

use foldhash::{HashMap, HashSet};

use super::effects::Reader;
use super::flow::Effect;
use super::reading::{Reading, Skip};
use super::step::{RELEASES, TAKES};
use crate::source::file::{File, Node};
use crate::source::names::{Scope, is_exported, scope_of};
use crate::source::program::Program;

/// A lock is followed through one helper fewer than this, each calling the next. People seldom nest more than two.
const ROUNDS: usize = 6;

pub struct Survey<'p> {
    pub readings: HashMap<Node<'p>, Reading<'p>>,
    /// No use of the mutex can have been missed.
    is_complete: bool,
    /// What each function does for its callers is final.
    is_settled: bool,
}

impl<'p> Survey<'p> {
    /// `on_stacks` are the functions that the dumps show. Helpers are followed into their packages too.
    pub fn of(program: &'p Program, mutex: Node<'p>, on_stacks: &[Node<'p>]) -> Survey<'p> {
        let mut survey = Survey { readings: HashMap::default(), is_complete: true, is_settled: false };
        let mut packages: Vec<&File> = on_stacks.iter().map(|function| function.file).chain([mutex.file]).collect();
        packages.sort_by_key(|file| &file.folder);
        packages.dedup_by_key(|file| &file.folder);

        let mut places = survey.uses(program, mutex);
        let mut helpers = Vec::new();
        places.extend(on_stacks);
        for _ in 0..ROUNDS {
            let changed = survey.read(program, mutex, &places, &mut helpers);
            places.clear();
            for name in changed.iter().filter_map(|function| function.child("name")) {
                let own = [name.file];
                for file in if is_exported(name.text()) { &packages[..] } else { &own } {
                    places.extend(survey.mentions(program, file, name.text()));
                }
            }
            // A function whose package could not be searched may still be a caller.
            places.extend(on_stacks);
            survey.is_settled = changed.is_empty();
            if survey.is_settled {
                break;
            }
        }
        survey
    }

    pub fn is_followed(&self) -> bool {
        self.is_complete && self.is_settled && self.readings.values().all(|reading| reading.is_understood)
    }

    /// The functions that leave the mutex locked by mistake, in the order of their files and lines.
    pub fn skips(&self) -> Vec<(Node<'p>, Skip)> {
        let readings = self.readings.iter().filter(|(function, reading)| {
            let is_meant = || reading.may_mean_it && (!self.is_complete || self.may_be_released_after(**function));
            self.is_settled && function.file.is_trusted() && !reading.skips.is_empty() && !is_meant()
        });
        let mut skips: Vec<_> =
            readings.flat_map(|(&function, reading)| reading.skips.iter().map(move |&skip| (function, skip))).collect();
        skips.sort_by_key(|(function, skip)| (&function.file.folder, &function.file.name, *skip));
        skips.dedup_by_key(|(function, skip)| (*function, skip.line));
        skips
    }

    /// Whether anything suggests that the lock with which a function returns is its caller's to release.
    fn may_be_released_after(&self, function: Node) -> bool {
        let Some(name) = function.child("name").map(Node::text) else {
            return function.parent().and_then(Node::parent).is_none_or(|statement| !statement.is("go_statement"));
        };
        let releases_for_others =
            |reading: &Reading| reading.hands_back || reading.effect.as_ref().is_some_and(Effect::releases);
        let calls_and_releases = |reading: &Reading| {
            reading.points.iter().any(|point| point.callee == name && point.takes)
                && reading.points.iter().any(|point| point.only_releases)
        };
        name.starts_with("lock")
            || name.contains("Lock")
            || self.readings.values().any(|reading| releases_for_others(reading) || calls_and_releases(reading))
    }

    fn uses(&mut self, program: &'p Program, mutex: Node<'p>) -> Vec<Node<'p>> {
        let is_local = scope_of(mutex) == Scope::Local;
        let mut uses = if is_local {
            let is_mention = |node: &Node| node.is("identifier") && node.text() == mutex.text();
            mutex.function().into_iter().flat_map(Node::descendants).filter(is_mention).collect()
        } else {
            self.mentions(program, mutex.file, mutex.text())
        };
        self.is_complete &= !program.escapes(mutex, &uses);
        if !is_local {
            // These lock it without naming it.
            let is_embedded = mutex.is("type_identifier");
            let methods = TAKES.iter().chain(&RELEASES).filter(|_| is_embedded);
            for name in methods.chain(&["L"]) {
                uses.extend(self.mentions(program, mutex.file, name));
            }
        }
        uses
    }

    fn mentions(&mut self, program: &'p Program, file: &'p File, name: &str) -> Vec<Node<'p>> {
        let mentions = program.mentions(file, name);
        self.is_complete &= mentions.is_some();
        let in_trusted_files = || program.siblings(file).flatten().filter(|file| file.is_trusted());
        mentions.unwrap_or_else(|| in_trusted_files().filter_map(|file| file.mentions(name)).flatten().collect())
    }

    /// Reads the declarations around `places`, and returns the named functions whose effect is now another.
    fn read(
        &mut self,
        program: &'p Program,
        mutex: Node<'p>,
        places: &[Node<'p>],
        helpers: &mut Vec<Node<'p>>,
    ) -> Vec<Node<'p>> {
        let mut seen = HashSet::default();
        let declarations = places.iter().map(|&place| place.ancestors().last().unwrap_or(place));
        let mut changed = Vec::new();
        for declaration in declarations.filter(|&declaration| seen.insert(declaration)) {
            let mut functions: Vec<_> = declaration.descendants().filter(|node| node.is_function()).collect();
            // A literal is read before whatever can call it.
            functions.sort_by_key(|function| function.end());
            for function in functions {
                let reading = Reader { program, mutex, readings: &self.readings, helpers }.read(function);
                let outward = |reading: &Reading| Some((reading.effect.clone()?, reading.hands_back));
                let (old, new) =
                    (self.readings.remove(&function).as_ref().and_then(outward), reading.as_ref().and_then(outward));
                if old != new && function == declaration {
                    changed.push(function);
                    helpers.retain(|&helper| helper != function);
                    helpers.extend(new.map(|_| function));
                }
                self.readings.extend(reading.map(|reading| (function, reading)));
            }
        }
        changed
    }
}
