//! Finds the buckets that a suspect drags along: its waiting parents, its children, and its twins.

use foldhash::HashMap;

use super::finding::{Link, Signal, Suspect, Tie};
use super::naming;
use super::scene::{RELATIVES, Scene, Spot};
use crate::model::Wait;

/// Links from parents to the children that they wait for, likeliest child first.
pub fn child_links<'a>(scene: &Scene<'a>, involved: &[bool]) -> Vec<Link> {
    let mut links = Vec::new();
    let mut queue: Vec<&Spot> = scene.spots.iter().filter(|spot| involved[spot.index]).collect();
    let mut is_queued = involved.to_vec();
    queue.sort_by_key(|spot| spot.stay.last);
    while let Some(child) = queue.pop() {
        for parent in scene.parents(child).filter(|parent| parent.waits_for_others() && parent.stay.present > 0) {
            // A supervisor rests beside its workers whatever they do, and could join unrelated faults.
            let is_held_up = involved[parent.index]
                || parent.role.work.is_some()
                || (parent.stay.last > 1 && parent.stay.last <= child.stay.last)
                || (parent.wait == Wait::WaitGroup && !parent.role.is_main);
            if is_held_up && child.role.rest.is_none() {
                links.push(Link {
                    waiter: parent.index,
                    awaited: child.index,
                    tie: Tie::Child,
                    reason: "it was started by the waiting goroutine".to_owned(),
                    is_firm: parent.wait == Wait::WaitGroup,
                });
                if !std::mem::replace(&mut is_queued[parent.index], true) {
                    queue.push(parent);
                }
            }
        }
    }
    for waiter in scene.spots.iter().filter(|spot| involved[spot.index]) {
        let link = leader_link(scene, waiter, involved).or_else(|| server_link(scene, waiter, involved));
        links.extend(link.or_else(|| worker_link(scene, waiter)));
    }
    links
}

/// Callers of a singleflight, a cache or a semaphore wait for those that got further in the same function.
fn leader_link<'a>(scene: &Scene<'a>, waiter: &Spot<'a>, involved: &[bool]) -> Option<Link> {
    let site = waiter
        .site()
        .filter(|_| (waiter.waits_for_others() && !waiter.role.is_calling()) || waiter.wait == Wait::Send)?;
    let is_further = |other: &&Spot| other.frame_of(site).is_some_and(|frame| frame.line != site.line);
    let is_stuck = |other: &&Spot| {
        other.stay.held > 0 && other.wait != Wait::Send && (involved[other.index] || other.oddness() >= 3)
    };
    let leader = scene.kin(waiter).filter(is_further).filter(is_stuck).find(|other| other.oddness() >= 2)?;
    let reason = format!("it got further in {}, and is stuck there", site.symbol().short);
    Some(Link { waiter: waiter.index, awaited: leader.index, tie: Tie::Server, reason, is_firm: false })
}

/// Callers that hand work to a type's own loop are stuck because that loop is.
fn server_link<'a>(scene: &Scene<'a>, waiter: &Spot<'a>, involved: &[bool]) -> Option<Link> {
    let uses_channel = matches!(waiter.wait, Wait::Send | Wait::Receive | Wait::Select) && !waiter.role.is_calling();
    let is_stuck_loop = |other: &&Spot| {
        let is_loop =
            other.role.work.is_none() && other.own_entry().map(|entry| entry.symbol().owner()) == waiter.owner();
        is_loop
            && other.entry() != waiter.entry()
            && other.stay.held > 0
            && other.oddness() >= 2
            && (involved[other.index] || other.wait != Wait::Read)
    };
    let server = scene
        .kin(waiter)
        .filter(|_| uses_channel)
        .filter(is_stuck_loop)
        .max_by_key(|other| (involved[other.index], other.oddness()))?;
    let reason = "it is that type's own goroutine, and is not at its usual wait".to_owned();
    Some(Link { waiter: waiter.index, awaited: server.index, tie: Tie::Server, reason, is_firm: false })
}

/// A stuck parent may wait for a worker that looks idle, because it was never told to stop.
fn worker_link<'a>(scene: &Scene<'a>, parent: &Spot<'a>) -> Option<Link> {
    if !parent.waits_for_others() || parent.wait == Wait::Select {
        return None;
    }
    let is_worker =
        |other: &Spot| other.stay.present > 0 && other.role.rest.is_none() && other.stack.shape != parent.stack.shape;
    // Nearly every goroutine is main's child, so there it takes more than that.
    let is_telling = |child: &&Spot| !parent.role.is_main || (child.oddness() >= 3 && child.stay.held > 0);
    let started = scene.children(parent).filter(is_telling).take(RELATIVES).map(|child| (child, true));
    let is_stopping = parent.site().is_some_and(|site| naming::is_stopping(&site.symbol()));
    let waits_for_kin = is_stopping || (parent.role.work.is_none() && parent.wait == Wait::WaitGroup);
    let of_callers =
        parent.stack.non_standard_frames().take(3).flat_map(|frame| scene.of_owner(frame.symbol().owner()));
    let is_kin = |other: &&Spot<'a>| other.owner() == parent.owner() || other.oddness() >= 3;
    let kin = of_callers.filter(is_kin).filter(|_| waits_for_kin).map(|other| (other, false));
    let package = |spot: &Spot<'a>| spot.owner().map(|(package, _)| package);
    let neighbours = scene.spots.iter().take(if parent.role.is_main { usize::MAX } else { 0 });
    let neighbours =
        neighbours.filter(|other| other.is_sending() && other.stay.held > 0 && package(other) == package(parent));
    let candidates =
        started.chain(kin).chain(neighbours.map(|other| (other, false))).filter(|(other, _)| is_worker(other));
    let (worker, is_child) = candidates
        .max_by_key(|&(other, is_child)| (is_child, other.oddness(), other.wait != Wait::Select, other.stay.last))?;
    let reason = if is_child {
        "it was started by the waiting goroutine and has not ended"
    } else {
        "it works for the same code and has not ended"
    };
    Some(Link {
        waiter: parent.index,
        awaited: worker.index,
        tie: Tie::Child,
        reason: reason.to_owned(),
        is_firm: false,
    })
}

/// Pairs of suspect buckets that are one fault though neither waits for the other.
pub fn twins(scene: &Scene, suspects: &[Suspect]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    let mut first_with = HashMap::default();
    for suspect in suspects {
        let spot = &scene.spots[suspect.bucket];
        // One unanswered dependency, or one full pool, stops every caller that reaches it.
        let through =
            spot.role.rule.filter(|_| spot.role.is_calling()).map(|rule| std::ptr::from_ref(rule).addr() as u64);
        let function =
            spot.site().filter(|_| suspect.signal != Signal::Lock).map_or(spot.stack.shape, |site| site.function_key);
        pairs.push((suspect.bucket, *first_with.entry(through.unwrap_or(function)).or_insert(suspect.bucket)));
    }
    let mut leaks: Vec<&Spot> = suspects
        .iter()
        .filter(|suspect| suspect.signal == Signal::Leak)
        .map(|suspect| &scene.spots[suspect.bucket])
        .collect();
    leaks.sort_by_key(|spot| (scene.process.gain(spot.index), spot.index));
    let is_leak = |spot: &&Spot| {
        leaks
            .binary_search_by_key(&(scene.process.gain(spot.index), spot.index), |leak| {
                (scene.process.gain(leak.index), leak.index)
            })
            .is_ok()
    };
    for (position, &leak) in leaks.iter().enumerate() {
        let relatives =
            scene.parents(leak).chain(scene.siblings(leak).filter(|_| leak.stack.non_standard_creator().is_some()));
        let in_step =
            leaks[position + 1..].iter().copied().take(RELATIVES).filter(|other| grow_together(scene, leak, other));
        pairs.extend(relatives.filter(is_leak).chain(in_step).map(|other| (leak.index, other.index)));
    }
    pairs
}

/// Whether every step of `larger` is the same multiple of `smaller`'s, as when each request leaves several.
fn grow_together(scene: &Scene, smaller: &Spot, larger: &Spot) -> bool {
    let gains = [smaller, larger].map(|spot| scene.process.gain(spot.index) as f64);
    // A library's helpers belong to someone's leak, and other traffic blurs their counts.
    let is_helper = smaller.role.rest.is_some() || larger.role.rest.is_some();
    let ratio = (gains[1] / gains[0]).round();
    let slack = if is_helper { 2.0 + 0.35 * gains[1] } else { 0.5 + 0.08 * gains[1] };
    let [small, large] = [smaller, larger].map(|spot| {
        let counts = scene.process.counts(spot.index);
        let first = counts.clone().next().unwrap_or(0);
        counts.map(move |count| count as f64 - first as f64)
    });
    let is_related = is_helper || smaller.owner() == larger.owner() || {
        // Two leaks can share a rate by chance, but hardly their totals too.
        (larger.stay.last as f64 - ratio * smaller.stay.last as f64).abs() <= slack
            || !smaller.role.is_own()
            || !larger.role.is_own()
    };
    is_related && small.zip(large).all(|(small, large)| (large - ratio * small).abs() <= slack)
}
