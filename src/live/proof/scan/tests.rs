use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::stacks::Stacks;
use super::{AGREEMENTS, MIN_DEPTH, Parked, Reachability, Scan, ScannedProcess};
use crate::live::proof::parking::ParkedWait;
use crate::live::proof::tests::seeds;
use crate::live::proof::tests::world::{OBJECTS, RUNNABLE, WAITING, World, process};
use crate::live::sample;
use crate::model::live::proof::Wakers;

/// A goroutine's record, and the objects that it waits on and that it holds, by number.
type Waiter = (u64, Vec<u64>, Vec<u64>);

fn start<'a>(world: &Mutex<World>, process: &'a ScannedProcess, waiters: &[Waiter]) -> Option<Scan<'a>> {
    let object = |index: &u64| world.lock().unwrap().object(*index);
    let parked = |(g, awaited, held): &Waiter| {
        let stay = ParkedWait::of(&sample::records(&*process.memory, &process.layout, &[*g]).1[0]?);
        let (objects, words) = (awaited.iter().map(object).collect(), held.iter().map(object).collect());
        Some(Parked { stay, words, stack: None, objects, wakes_by_itself: false, has_timer: false, needs_scan: true })
    };
    let mut stacks = Stacks::new(waiters.iter().filter_map(parked).collect());
    stacks.look(process, &mut |_, _| {})?;
    Scan::new(process, stacks, object(&0)).ok()
}

/// What is found of each object after some more sweeps.
fn sweep(world: &Mutex<World>, scan: &mut Scan, sweeps: u32) -> Vec<Option<Wakers>> {
    (0..sweeps).for_each(|_| _ = scan.sweep(&mut Reachability::default(), || true));
    let (mut wakers, world) = (scan.suspects.wakers(), world.lock().unwrap());
    (0..OBJECTS).map(|index| wakers.remove(&world.object(index))).collect()
}

fn park(world: &mut World, awaited: &[u64], held: &[u64]) -> Waiter {
    (world.add_goroutine(WAITING, [[0; 2]; 3], 0), awaited.to_vec(), held.to_vec())
}

/// A random heap with its waiters, and the waiters that a plain walk forwards from the roots never wakes.
fn random_world(random: &mut fastrand::Rng) -> (Arc<Mutex<World>>, Vec<Waiter>, BTreeSet<u64>) {
    const FREE: u64 = OBJECTS - 1;
    let mut world = World::new(false);
    let mut any = || random.u64(..FREE);
    let edges: Vec<_> = (0..30).map(|slot| (any(), slot % 8, any())).collect();
    let edges: Vec<_> = foldhash::HashMap::from_iter(edges.into_iter().map(|(from, slot, to)| ((from, slot), to)))
        .into_iter()
        .collect();
    for &((from, slot), to) in &edges {
        // Some point into the middle of an object.
        world.image.set(world.object(from) + 8 * slot, world.object(to) + 8 * (slot % 3));
    }
    let roots @ [global, finalized, closure, timed, on_stack] = [(); 5].map(|()| any());
    world.image.set(world.global(0), world.object(global));
    world.add_finalizer(finalized, world.object(closure));
    world.set_timer(world.object(timed));
    world.add_goroutine(RUNNABLE, [[0, world.object(on_stack)], [0; 2], [0; 2]], 0);
    let waiters: Vec<_> = (0..10).map(|index| park(&mut world, &[any(), any()][index % 2..], &[any()])).collect();
    // Neither a free object nor the runtime's own queue of waiters can wake anyone.
    world.free(FREE);
    world.image.set(world.object(FREE), world.object(waiters[0].1[0]));
    world.image.set(world.global(1), world.object(FREE));
    let sudog = world.add_sudog(waiters[1].0, world.object(waiters[1].1[0]));
    world.image.set(world.global(2), sudog);

    let mut reached = BTreeSet::from(roots);
    let is_woken = |reached: &BTreeSet<u64>, (_, awaited, _): &Waiter| awaited.iter().any(|it| reached.contains(it));
    for _ in 0..OBJECTS {
        let held = edges.iter().filter(|((from, _), _)| reached.contains(from)).map(|&(_, to)| to);
        let woken = waiters.iter().filter(|waiter| is_woken(&reached, waiter));
        let more: Vec<_> = held.chain(woken.flat_map(|(_, awaited, held)| [&awaited[..], held].concat())).collect();
        reached.extend(more);
    }
    let stuck = waiters.iter().filter(|waiter| !is_woken(&reached, waiter)).map(|waiter| waiter.0).collect();
    (world.share(), waiters, stuck)
}

#[test]
fn sweeping_backwards_finds_just_the_goroutines_that_a_walk_forwards_never_wakes() {
    let mut counts = [0, 0];
    for (seed, mut random) in seeds().step_by(3) {
        let (world, waiters, expected) = random_world(&mut random);
        let process = process(&world).unwrap();
        let mut scan = start(&world, &process, &waiters).unwrap();
        while !scan.suspects.are_settled() {
            assert_eq!(scan.sweep(&mut Reachability::default(), || true), Some(true), "seed {seed}");
        }
        let wakers = sweep(&world, &mut scan, 0);
        let is_dead = |index: &u64| matches!(wakers[*index as usize], Some(Wakers::Nobody | Wakers::Stuck(_)));
        let stuck = waiters.iter().filter(|(_, awaited, _)| awaited.iter().all(is_dead));
        assert_eq!(BTreeSet::from_iter(stuck.map(|waiter| waiter.0)), expected, "seed {seed}");
        counts = [counts[0] + expected.len(), counts[1] + waiters.len() - expected.len()];
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}

#[test]
fn each_kind_of_waker_is_told_apart() {
    let mut world = World::new(false);
    world.image.set(world.global(0), world.object(0));
    world.set_timer(world.object(1));
    let waits: [(&[u64], &[u64]); 7] =
        [(&[0, 2], &[3]), (&[1], &[]), (&[3], &[]), (&[4], &[5]), (&[5], &[]), (&[0, 6], &[]), (&[6], &[])];
    let waiters = waits.map(|(awaited, held)| park(&mut world, awaited, held));
    let world = world.share();
    let process = process(&world).unwrap();
    let wakers = sweep(&world, &mut start(&world, &process, &waiters).unwrap(), AGREEMENTS);
    let expected = [
        Wakers::Anyone,
        Wakers::Timer,
        Wakers::Nobody,
        Wakers::Goroutines(vec![1]),
        Wakers::Nobody,
        Wakers::Stuck(vec![4]),
        // One waiter could be woken by its other case, and then wake the other.
        Wakers::Goroutines(vec![6, 7]),
    ];
    assert_eq!(wakers[..7], expected.map(Some));
}

#[test]
fn a_pointer_that_slips_past_all_sweeps_but_one_prevents_a_proof() {
    let mut world = World::new(false);
    let waiters = [park(&mut world, &[0], &[]), park(&mut world, &[1], &[])];
    let (holder, channel) = (world.object(2), world.object(0));
    let world = world.share();
    let process = process(&world).unwrap();
    let mut scan = start(&world, &process, &waiters).unwrap();
    assert_eq!(sweep(&world, &mut scan, AGREEMENTS - 1)[..2], [None, None]);
    world.lock().unwrap().image.set(holder, channel);
    assert_eq!(sweep(&world, &mut scan, 1)[..2], [None, Some(Wakers::Nobody)]);
    world.lock().unwrap().image.set(holder, 0);
    assert_eq!(sweep(&world, &mut scan, AGREEMENTS - 1)[0], None);
    // A pointer that comes and goes is never proved out of reach, however long it then stays away.
    for (value, sweeps) in [(channel, 1), (0, 2), (channel, 1), (0, 2 * AGREEMENTS)] {
        world.lock().unwrap().image.set(holder, value);
        sweep(&world, &mut scan, sweeps);
    }
    assert_eq!(sweep(&world, &mut scan, 0)[0], Some(Wakers::Anyone));
}

#[test]
fn nothing_is_proved_while_some_memory_cannot_be_read() {
    let mut world = World::new(false);
    let waiters = [park(&mut world, &[0], &[]), park(&mut world, &[1], &[])];
    let world = world.share();
    let mut process = process(&world).unwrap();
    process.globals.push((0x7000_0000..0x7000_0008, 0));
    assert_eq!(sweep(&world, &mut start(&world, &process, &waiters).unwrap(), AGREEMENTS)[..2], [None, None]);
}

#[test]
fn a_heap_that_is_corrupted_between_sweeps_gives_no_panic() {
    let mut answers = 0;
    for (_, mut random) in seeds() {
        let (world, waiters, _) = random_world(&mut random);
        world.lock().unwrap().corrupt(&mut random);
        let Some(process) = process(&world) else { continue };
        let Some(mut scan) = start(&world, &process, &waiters) else { continue };
        for _ in 0..MIN_DEPTH {
            answers += sweep(&world, &mut scan, 1).iter().flatten().count();
            world.lock().unwrap().corrupt(&mut random);
        }
    }
    assert!(answers > 100, "{answers}");
}
