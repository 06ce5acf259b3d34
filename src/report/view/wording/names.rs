//! The report's names for locks, channels and peers, in the order in which it mentions them.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::Wording;
use crate::series::{Departure, TimeAtStack};
use crate::triage::{Cohort, Graph, Probe, ResourceKind};

/// A stack that waits on more locks than this is given the range of them all, which is easier to read than a list.
const OBJECTS_NAMED: usize = 3;

pub struct Names {
    /// Addresses are private, so they are shown only under `--unredacted`.
    pub shows_private: bool,
    /// The number of each resource's first object.
    given: HashMap<usize, u64>,
    counts: HashMap<char, u64>,
}

impl Names {
    pub fn new(shows_private: bool) -> Names {
        Names { shows_private, given: HashMap::default(), counts: HashMap::default() }
    }

    /// `L1` for what a cohort waits for, or `L1 to L7` for one lock in each of seven objects.
    pub fn of(&mut self, graph: &Graph, cohort: usize) -> Option<String> {
        let ((letter, first), resource) = (self.first(graph, cohort)?, graph.awaited_by(cohort)?);
        let last = first + resource.objects - 1;
        Some(match (resource.objects, &resource.addresses[..]) {
            (1, [address]) if self.shows_private => format!("{letter}{first} ({address:#x})"),
            (1, _) => format!("{letter}{first}"),
            (2, _) => format!("{letter}{first} and {letter}{last}"),
            _ => format!("{letter}{first} to {letter}{last}"),
        })
    }

    /// The letter and the first number. A resource's objects are numbered in the order of their addresses.
    fn first(&mut self, graph: &Graph, cohort: usize) -> Option<(char, u64)> {
        let (index, resource) = (graph.index_for(cohort)?, graph.awaited_by(cohort)?);
        let letter = match resource.kind {
            ResourceKind::Lock => 'L',
            ResourceKind::Outside => 'P',
            ResourceKind::Channel => 'C',
            ResourceKind::WaitGroup | ResourceKind::Cond | ResourceKind::Library => return None,
        };
        let count = self.counts.entry(letter).or_default();
        let next = || std::mem::replace(count, *count + resource.objects) + 1;
        Some((letter, *self.given.entry(index).or_insert_with(next)))
    }
}

impl Wording<'_, '_> {
    /// A resource gets a name only if it is known to be one thing, or one thing in each object.
    pub(super) fn name(self, cohort: &Cohort, names: &mut Names) -> Option<Vec<String>> {
        let is_known = match self.triage.graph.awaited_by(cohort.index)?.kind {
            ResourceKind::Lock => true,
            ResourceKind::Outside => cohort.probed(|probe| probe.outside.is_some() && probe.has_one_peer),
            ResourceKind::Channel => {
                let is_one =
                    |probe: &Probe| probe.values().count() == 1 && probe.values().all(|case| case.channels == 1);
                super::library_call(cohort).is_none()
                    && cohort.cases().is_empty()
                    && cohort.role.site == Some(0)
                    && cohort.probed(is_one)
            }
            _ => false,
        };
        is_known.then(|| self.awaited_names(cohort, names))?
    }

    /// The name of each object that a cohort waits on, or else the one name of its whole resource.
    pub fn awaited_names(self, cohort: &Cohort, names: &mut Names) -> Option<Vec<String>> {
        let Some(own) = self.own_objects(cohort) else {
            return Some(vec![names.of(&self.triage.graph, cohort.index)?]);
        };
        let (letter, first) = names.first(&self.triage.graph, cohort.index)?;
        Some(own.iter().map(|&position| format!("{letter}{}", first + position as u64)).collect())
    }

    /// Which of its resource's several addresses a cohort waits at, if they are few and all known.
    pub(super) fn own_objects(self, cohort: &Cohort) -> Option<BTreeSet<usize>> {
        let resource = self.triage.graph.awaited_by(cohort.index)?;
        let addresses =
            Some(&resource.addresses).filter(|all| all.len() > 1 && all.len() as u64 == resource.objects)?;
        let position = |address| addresses.binary_search(&address).ok();
        if !cohort.wait.is_lock() {
            return Some([position(cohort.live.as_ref()?.object?)?].into());
        }
        let present = cohort.stays.iter().filter(|stay| stay.end == Departure::NotYet);
        let stays = cohort.history.members.iter().chain(present);
        let own: BTreeSet<_> = stays.map(|stay| position(self.lock_address(stay))).collect::<Option<_>>()?;
        (1..=OBJECTS_NAMED).contains(&own.len()).then_some(own)
    }

    /// Zero where the dump does not give it.
    pub(super) fn lock_address(self, stay: &TimeAtStack) -> u64 {
        let live = self.process.run.snapshots[stay.last as usize].live.as_deref();
        live.and_then(|live| live.proof.object(stay.goroutine.id)).unwrap_or(self.process.goroutine(stay).1.operand)
    }
}
