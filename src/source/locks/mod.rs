//! Says which mutex a frame asks for, which frames hold it, and where the program forgets to release it.
//!
//! Only a mutex that some frame asks for is studied, so a dump with no wait for a lock costs nothing.

mod effects;
mod flow;
mod graph;
mod identity;
mod reading;
mod step;
mod survey;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::flow::Hold;
use self::reading::{Point, Reading, Skip, Stage};
use self::step::{RELEASES, called_name};
use self::survey::Survey;
use super::file::Node;
use super::names::{Scope, scope_of};
use super::program::Program;
use super::site::{Doing, Sighting, Site};
use crate::model::Frame;
use crate::model::code::{CodeLine, Held, Leak, Mutex};

/// Fills in what is known of locks. `lines` has an entry for each of `sites`.
pub fn describe<'p>(program: &'p Program, sites: &[(Sighting, Site<'p>)], lines: &mut [CodeLine]) {
    let asked: Vec<_> = sites.iter().map(|(_, site)| asked_at(program, site)).collect();
    let functions: Vec<_> = sites.iter().map(|(_, site)| site.function).collect();
    let mut studied = Vec::new();
    for &declared in asked.iter().flatten() {
        if studied.contains(&declared) {
            continue;
        }
        studied.push(declared);
        let survey = Survey::of(program, declared, &functions);
        let standing = |(sighting, site): &(Sighting, Site<'p>)| {
            survey.readings.get(&site.function).map(|reading| Standing::at(reading, sighting, site)).unwrap_or_default()
        };
        let standings: Vec<_> = sites.iter().map(standing).collect();
        let mutex = Arc::new(Mutex {
            id: id_of(program, declared),
            name: name_of(declared),
            is_followed: survey.is_followed() && standings.iter().all(|standing| !standing.is_in_doubt),
            leaks: survey.skips().into_iter().map(|(function, skip)| leak(program, function, skip)).collect(),
        });
        for (index, (line, standing)) in lines.iter_mut().zip(standings).enumerate() {
            if asked[index] == Some(declared) || (standing.asks && line.asks.is_none()) {
                line.asks = Some(mutex.clone());
            }
            line.released.extend(standing.has_released.then(|| mutex.clone()));
            line.held.extend(standing.held.map(|hold| Held {
                mutex: mutex.clone(),
                is_shared: hold.is_shared,
                line: hold.line,
                excerpt: functions[index].file.excerpt(hold.line),
            }));
        }
    }
}

/// The mutex inside a wrapper is left to the wrapper's caller, which knows whose it is.
fn asked_at<'p>(program: &'p Program, site: &Site<'p>) -> Option<Node<'p>> {
    let method = site.node.called().filter(|_| is_request(called_name(site.node)))?;
    let is_in_wrapper = |mutex: &Node<'p>| mutex.ancestors().any(|it| it.is("type_spec") && program.is_wrapper(it));
    program.mutex_of_method(method).filter(|mutex| !is_in_wrapper(mutex))
}

fn is_request(method: &str) -> bool {
    matches!(method, "Lock" | "RLock")
}

/// How a frame stands to a mutex.
#[derive(Default)]
struct Standing {
    /// It asks through a `Lock` method of the program's own.
    asks: bool,
    held: Option<Hold>,
    has_released: bool,
    is_in_doubt: bool,
}

impl Standing {
    fn at(reading: &Reading, sighting: &Sighting, site: &Site) -> Standing {
        let inner = if let Doing::Calling(inner) = sighting.doing { inner.symbol().name } else { "" };
        let on_line = |stage| {
            let points = reading
                .points
                .iter()
                .filter(|point| point.stage == stage && point.lines.contains(&sighting.frame.line));
            points.filter(|point| point.callee == inner || !RELEASES.contains(&point.callee)).collect::<Vec<&Point>>()
        };
        let mut points = on_line(if site.is_returning { Stage::Returning } else { Stage::Waiting });
        if points.is_empty() {
            points = on_line(Stage::Running);
        } else if site.is_returning && points.iter().any(|point| point.callee == inner) {
            points.retain(|point| point.callee == inner);
        }
        let held = points.first().and_then(|first| first.held);
        let held = held.filter(|_| points.iter().all(|point| point.held.is_some()));
        let may_hold = |point: &Point| point.may_hold;
        let may_hold =
            if points.is_empty() { reading.points.iter().any(may_hold) } else { points.iter().copied().any(may_hold) };
        Standing {
            asks: is_request(called_name(site.node))
                && points.iter().any(|point| point.takes && is_request(point.callee)),
            held,
            has_released: points.iter().any(|point| point.has_released),
            is_in_doubt: held.is_none() && may_hold,
        }
    }
}

fn id_of(program: &Program, mutex: Node) -> String {
    // Two blocks of one function may each declare the same name.
    let place = if mutex.function().is_some() { format!("@{}", mutex.line()) } else { String::new() };
    format!("{}.{}{place}", program.package_name(mutex.file), identity::path_of(mutex))
}

fn name_of(mutex: Node) -> String {
    if scope_of(mutex) == Scope::Local { mutex.text().to_owned() } else { identity::path_of(mutex) }
}

fn leak(program: &Program, function: Node, Skip { line, lock_line }: Skip) -> Leak {
    let within = program.location(function.child("body").unwrap_or(function));
    let at = Arc::new(Frame::new(within.function.clone(), within.file.clone(), line));
    Leak { at, lock_line, excerpt: function.file.excerpt(line) }
}
