//! The report's names for locks, channels and peers, in the order in which it mentions them.

use foldhash::HashMap;

use crate::triage::{Graph, ResourceKind};

pub struct Names {
    /// Addresses are private, so they are shown only under `--unredacted`.
    pub shows_private: bool,
    given: HashMap<usize, String>,
    counts: HashMap<char, u64>,
}

impl Names {
    pub fn new(shows_private: bool) -> Names {
        Names { shows_private, given: HashMap::default(), counts: HashMap::default() }
    }

    /// `L1` for what a cohort waits for, or `L1 to L7` for one lock in each of seven objects.
    pub fn of(&mut self, graph: &Graph, cohort: usize) -> Option<String> {
        let (index, resource) = (graph.index_for(cohort)?, graph.awaited_by(cohort)?);
        let letter = match resource.kind {
            ResourceKind::Lock => 'L',
            ResourceKind::Outside => 'P',
            ResourceKind::Channel => 'C',
            ResourceKind::WaitGroup | ResourceKind::Cond | ResourceKind::Library => return None,
        };
        let Names { shows_private, given, counts } = self;
        let new = || {
            let count = counts.entry(letter).or_default();
            let first = *count + 1;
            *count += resource.objects;
            match (resource.objects, &resource.addresses[..]) {
                (1, [address]) if *shows_private => format!("{letter}{first} ({address:#x})"),
                (1, _) => format!("{letter}{first}"),
                (2, _) => format!("{letter}{first} and {letter}{count}"),
                _ => format!("{letter}{first} to {letter}{count}"),
            }
        };
        Some(given.entry(index).or_insert_with(new).clone())
    }
}
