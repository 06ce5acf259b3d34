//! Where the goroutines of one stack were in each dump.

use std::cmp::Reverse;

use indexmap::IndexSet;

use crate::report::view::Analysis;
use crate::report::view::types::{Bucket, GoroutineTrail, TrailStop};
use crate::series::{Departure, Process};

/// Each goroutine that has been at the bucket, once. The ones still there come first, oldest first.
pub fn visitors(Analysis { process, triage, .. }: &Analysis, bucket: usize) -> Vec<u64> {
    let mut stays: Vec<_> = triage.cohorts_at(bucket).iter().flat_map(|cohort| &cohort.stays).collect();
    stays.sort_by_key(|stay| {
        (stay.end != Departure::NotYet, Reverse(process.goroutine(stay).1.minutes), stay.came, stay.goroutine.id)
    });
    stays.into_iter().map(|stay| stay.goroutine.id).collect::<IndexSet<_>>().into_iter().collect()
}

pub fn trails(process: &Process, buckets: &[Bucket], ids: &[u64]) -> Vec<GoroutineTrail> {
    let outline = |stop: &TrailStop| (stop.last, stop.bucket, stop.minutes);
    let mut trails: Vec<GoroutineTrail> = Vec::new();
    for &id in ids {
        let stops = stops(process, buckets, id);
        match trails.iter_mut().find(|trail| trail.stops.iter().map(outline).eq(stops.iter().map(outline))) {
            Some(trail) => trail.goroutines.push(id),
            None => trails.push(GoroutineTrail { goroutines: vec![id], stops }),
        }
    }
    trails
}

pub fn stops(process: &Process, buckets: &[Bucket], id: u64) -> Vec<TrailStop> {
    let mut stops: Vec<TrailStop> = Vec::new();
    for &dump in &process.stays.dumps {
        let snapshot = &process.run.snapshots[dump];
        let reference = snapshot.find(id);
        let bucket = reference.map(|reference| buckets[process.bucket_of(dump, reference.group as usize)].id);
        let minutes = reference.map_or(0, |reference| snapshot.at(reference).1.minutes);
        match stops.last_mut().filter(|stop| stop.bucket == bucket) {
            Some(stop) => (stop.last, stop.minutes) = (dump, minutes),
            None => stops.push(TrailStop { first: dump, last: dump, bucket, minutes }),
        }
    }
    stops
}
