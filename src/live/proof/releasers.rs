//! Who is due to end the wait on a WaitGroup or a channel, from the calls that goroutines have deferred.

use foldhash::{HashMap, HashSet};

use super::closures::{self, Pointer};
use super::frames::{Deferred, StackFirst};
use super::{DumpedProcess, Goroutine, Waiter};
use crate::live::memory::Memory;
use crate::model::live::proof::Release;

const FUNCTIONS: [(&str, Release); 5] = [
    ("sync.(*WaitGroup).Done", Release::Done),
    ("runtime.closechan", Release::Close),
    ("runtime.chansend1", Release::Send),
    ("runtime.chanrecv1", Release::Receive),
    ("runtime.chanrecv2", Release::Receive),
];
/// Each deferred release may take a read of the heap, so later ones in a dump are left out.
const MAX_RELEASES: usize = 1 << 15;

#[derive(Default)]
pub struct Releasers {
    /// By the address of a closure's code.
    by_code: HashMap<u64, Vec<(Release, Pointer)>>,
    /// The address of an object with what is due to it, and the id of the goroutine that has deferred that.
    due: Vec<((u64, Release), u64)>,
}

impl Releasers {
    pub fn clear(&mut self) {
        self.due.clear();
    }

    pub fn see(&mut self, process: &DumpedProcess, goroutine: &Goroutine, deferred: &[Deferred]) {
        let memory: &dyn Memory = &StackFirst(goroutine, process.memory);
        for &Deferred { closure, code, .. } in deferred.iter().take(MAX_RELEASES.saturating_sub(self.due.len())) {
            let releases = self.by_code.entry(code).or_insert_with(|| releases(process, code));
            let due = releases.iter().filter_map(|(release, at)| Some((at.resolve(memory, closure)?, *release)));
            self.due.extend(due.map(|due| (due, goroutine.sample.g.id)));
        }
    }

    /// The releases of the objects that have a waiter.
    pub fn awaited_by(&mut self, waiters: &[Waiter]) -> impl Iterator<Item = ((u64, Release), u64)> {
        self.due.sort_unstable();
        self.due.dedup();
        let released: HashSet<u64> = self.due.iter().map(|&((object, _), _)| object).collect();
        let objects = waiters.iter().flat_map(|waiter| waiter.parking.objects());
        let awaited: HashSet<u64> = objects.copied().filter(|object| released.contains(object)).collect();
        self.due.iter().copied().filter(move |((object, _), _)| awaited.contains(object))
    }
}

fn releases(process: &DumpedProcess, code: u64) -> Vec<(Release, Pointer)> {
    let release = |call: closures::Call| {
        // `Done` is usually inlined, as `Add(-1)`.
        let inlined = (call.function == "sync.(*WaitGroup).Add" && call.passes_minus_one).then_some(Release::Done);
        let named = FUNCTIONS.iter().find(|(name, _)| *name == call.function).map(|&(_, release)| release);
        Some((inlined.or(named)?, call.object?))
    };
    closures::calls(process, code).into_iter().filter_map(release).collect()
}
