//! Follows each goroutine from dump to dump by its id.

use std::collections::BTreeMap;

use crate::model::{Extent, Group, Seat, Snapshot, Wait};

/// What ids tell about the goroutines of a process.
#[derive(Default)]
pub struct Tracks {
    /// The snapshots that were followed: the compared ones that have ids.
    pub snapshots: Vec<usize>,
    /// One for each bucket.
    pub turnover: Vec<Turnover>,
    /// How many goroutines went from one bucket to another between two dumps.
    pub moves: BTreeMap<(usize, usize), u64>,
}

#[derive(Clone, Default)]
pub struct Turnover {
    /// Its goroutines in the last dump that was followed.
    pub present: Vec<Track>,
    pub came: u64,
    pub left: u64,
    /// Of those that came, how many had just been started.
    pub started: u64,
    /// Of those that left, how many ended.
    pub ended: u64,
    /// The latest step, counted in followed dumps, at which one left.
    pub last_departure: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Track {
    pub seat: Seat,
    /// The first followed dump that has it.
    pub born: u32,
    /// In how many dumps running it has been in this bucket.
    pub seen: u32,
    /// In how many dumps running it has shown no sign of having run.
    pub still: u32,
    /// The latest step at which it had started a new goroutine, or zero.
    pub last_child: u32,
    /// How often its arguments changed while it was in this bucket.
    changes: u32,
}

impl Track {
    /// A collection can move a stack, and with it the arguments, once. Twice means new work.
    pub fn is_restless(&self) -> bool {
        self.changes >= 2 || (self.changes == 1 && self.seen == 2)
    }
}

impl Tracks {
    pub fn follow(all: &[Snapshot], followed: Vec<usize>, buckets_of: &[Vec<usize>], bucket_count: usize) -> Tracks {
        let mut tracks =
            Tracks { snapshots: Vec::new(), turnover: vec![Turnover::default(); bucket_count], moves: BTreeMap::new() };
        let Some((&first, &last)) = followed.first().zip(followed.last()) else { return tracks };
        let mut current: Vec<Track> = all[first]
            .seats
            .iter()
            .map(|&seat| Track { seat, born: 0, seen: 1, still: 1, last_child: 0, changes: 0 })
            .collect();
        for (pair, step) in followed.windows(2).zip(1..) {
            let [earlier, later] = [pair[0], pair[1]].map(|index| (&all[index], buckets_of[index].as_slice()));
            current = tracks.step(step, &current, earlier, later);
        }
        for track in current {
            tracks.turnover[buckets_of[last][track.seat.group as usize]].present.push(track);
        }
        Tracks { snapshots: followed, ..tracks }
    }

    fn step(
        &mut self,
        step: u32,
        before: &[Track],
        (earlier, was_in): (&Snapshot, &[usize]),
        (later, is_in): (&Snapshot, &[usize]),
    ) -> Vec<Track> {
        let prints_alike = earlier.prints_like(later);
        let mut is_alive = vec![false; before.len()];
        let mut parents = Vec::new();
        let mut tracks = Vec::with_capacity(later.seats.len());
        for (seat, index) in later.seats_in(earlier) {
            let (bucket, (group, goroutine)) = (is_in[seat.group as usize], later.at(seat));
            let mut track = Track { seat, born: step, seen: 1, still: 1, last_child: 0, changes: 0 };
            if let Some(index) = index {
                let old = before[index];
                is_alive[index] = true;
                (track.born, track.last_child) = (old.born, old.last_child);
                let (old_bucket, (old_group, was)) = (was_in[old.seat.group as usize], earlier.at(old.seat));
                if old_bucket == bucket {
                    let got_younger = goroutine.minutes < was.minutes && !group.leaked;
                    let woke = group.wait == Wait::Running || old_group.wait == Wait::Running;
                    let has_run = got_younger || woke || (goroutine.lock != was.lock && prints_alike);
                    track.seen = old.seen + 1;
                    track.still = if has_run { 1 } else { old.still + 1 };
                    track.changes = old.changes + u32::from(goroutine.arguments != was.arguments && prints_alike);
                } else if !is_torn(later, group) && !is_torn(earlier, old_group) {
                    *self.moves.entry((old_bucket, bucket)).or_default() += 1;
                    self.turnover[bucket].came += 1;
                    self.turnover[old_bucket].depart(step);
                }
            } else if earlier.extent == Extent::Whole {
                self.turnover[bucket].came += 1;
                self.turnover[bucket].started += 1;
                parents.push(goroutine.parent);
            }
            tracks.push(track);
        }
        // Only a running goroutine can start another. This exposes a keep-alive connection's goroutine
        // that is caught in the same place on each new request.
        for parent in parents {
            if let Ok(index) = tracks.binary_search_by_key(&parent, |track| track.seat.id) {
                (tracks[index].still, tracks[index].last_child) = (1, step);
            }
        }
        for (old, _) in before.iter().zip(is_alive).filter(|(_, is_alive)| !is_alive && later.extent == Extent::Whole) {
            let turnover = &mut self.turnover[was_in[old.seat.group as usize]];
            turnover.ended += 1;
            turnover.depart(step);
        }
        tracks
    }
}

/// Whether a group may be the record at which a dump was cut, with only part of its stack.
fn is_torn(snapshot: &Snapshot, group: &Group) -> bool {
    snapshot.extent != Extent::Whole && group.stack.creator.is_none()
}

impl Turnover {
    fn depart(&mut self, step: u32) {
        self.left += 1;
        self.last_departure = Some(step);
    }
}
