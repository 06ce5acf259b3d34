//! Says which mutex a frame asks for, which frames hold it, and where the program forgets to release it.
//!
//! Only a mutex that some frame asks for is studied, so a dump with no wait for a lock costs nothing.

mod effects;
mod identity;
mod paths;
mod survey;

use std::sync::Arc;

use foldhash::HashSet;

use self::paths::{Effect, Hold, Paths, Trail};
use self::survey::Survey;
use super::fit::{Sighting, Site};
use super::location::{folder, location};
use super::node::Node;
use crate::model::code::{CodeLine, Held, Leak, Mutex};

/// Fills in what is known of locks. `lines` has an entry for each of `sites`.
pub fn describe(sites: &[(Sighting, Site)], lines: &mut [CodeLine]) {
    let asked: Vec<_> = sites.iter().map(|(_, site)| asked_at(site.node)).collect();
    let functions: Vec<_> = sites.iter().map(|(_, site)| site.function).collect();
    let mut studied = HashSet::default();
    for &declared in asked.iter().flatten().filter(|&&declared| studied.insert(declared)) {
        let survey = Survey::of(declared, &functions);
        let holding = |&(sighting, site): &(Sighting, Site)| match survey.paths.get(&site.function) {
            Some(Some(paths)) => Holding::at(paths, sighting, site),
            Some(None) => Holding::UNKNOWN,
            None => Holding::default(),
        };
        let holdings: Vec<_> = sites.iter().map(holding).collect();
        // A skipped `Unlock` is the cause only if no goroutine holds the mutex, so none is reported while one may.
        let is_settled = holdings.iter().all(|holding| !holding.is_in_doubt);
        let mutex = Arc::new(Mutex {
            id: identity::id(declared),
            name: identity::name(declared),
            is_followed: is_settled && survey.is_exhaustive(),
            leaks: if is_settled { survey.leaks().into_iter().map(leak).collect() } else { Vec::new() },
        });
        for (((line, holding), &asked), (sighting, _)) in lines.iter_mut().zip(holdings).zip(&asked).zip(sites) {
            if asked == Some(declared) {
                line.asks = Some(mutex.clone());
            }
            line.released.extend(holding.may_have_released.then(|| mutex.clone()));
            line.held.extend(holding.hold.map(|Hold { call, is_shared, .. }| Held {
                frame: sighting.frame.clone(),
                mutex: mutex.clone(),
                is_shared,
                line: call.call_line(),
                excerpt: call.file.excerpt(call.call_line()),
            }));
        }
    }
}

/// The mutex that a call locks. Inside a type that wraps a mutex there is none, as only the caller shows which
/// field is being locked.
fn asked_at(call: Node<'_>) -> Option<Node<'_>> {
    let method = call.called().filter(|_| matches!(call.called_name(), "Lock" | "RLock"))?;
    identity::mutex_of_method(method).filter(|&mutex| !identity::is_wrapped(mutex))
}

/// What a frame has done with a mutex, by every path to its line.
#[derive(Default)]
struct Holding<'p> {
    hold: Option<Hold<'p>>,
    /// This frame may have unlocked a mutex that one of its callers locked.
    may_have_released: bool,
    /// The frame may or may not hold the mutex.
    is_in_doubt: bool,
}

impl<'p> Holding<'p> {
    const UNKNOWN: Holding<'p> = Holding { hold: None, may_have_released: true, is_in_doubt: true };

    fn at(paths: &Paths<'p>, sighting: Sighting, site: Site) -> Holding<'p> {
        let mut holding = Holding::on_line(paths, sighting.frame.line, site.is_returning);
        // The body of a range over a function has its own frame. The enclosing function's frame stays at the `for`
        // line, so only the body's frame shows whether this iteration has unlocked.
        if sighting.is_range_body() {
            let mut loops = site.node.ancestors().filter(|node| node.is("for_statement"));
            holding.may_have_released |= loops.any(|head| Holding::on_line(paths, head.line(), false).hold.is_some());
        }
        holding
    }

    fn on_line(paths: &Paths<'p>, line: u32, is_returning: bool) -> Holding<'p> {
        let points =
            paths.points.iter().filter(|point| point.is_returning == is_returning && point.lines.contains(&line));
        let trails: Vec<&Trail> = points.map(|point| &point.trail).collect();
        if trails.is_empty() {
            return Holding::UNKNOWN;
        }
        let holds: Option<Vec<Hold>> = trails.iter().map(|trail| trail.sure_hold()).collect();
        let holds = holds.filter(|holds| holds.iter().all(|hold| hold.is_shared == holds[0].is_shared));
        let hold = holds.and_then(|holds| holds.into_iter().min_by_key(|hold| hold.call.start()));
        let may_have_released = trails.iter().any(|trail| trail.release.is_some());
        let has_released = trails.iter().all(|trail| trail.release == Some(Effect::Releases));
        let may_hold = trails.iter().any(|trail| !trail.holds.is_empty());
        Holding {
            hold,
            may_have_released,
            is_in_doubt: may_hold != hold.is_some() || may_have_released != has_released,
        }
    }
}

fn leak(jump: Node) -> Leak {
    // A function's body stands for its closing brace.
    let line = if jump.is("block") { jump.last_line() } else { jump.line() };
    Leak { at: location(&folder(jump), jump, line), excerpt: jump.file.excerpt(line) }
}
