//! What needs a real Go program is checked by `.ci/proof`.

pub mod world;

use std::sync::{Arc, Mutex};

use world::{WAITING, World, process};

use super::frames::Frames;
use super::instructions::Instruction::{Call, Move};
use super::instructions::Place::{Register, Stack};
use super::instructions::Source::{Constant, Field, Global, Sum, Unknown};
use super::instructions::decode;
use super::{DumpedProcess, Goroutine, Prover, sockets};
use crate::live::module::Architecture::{Amd64, Arm64};
use crate::live::sites::Sites;
use crate::live::unwind::Traces;
use crate::live::{module, sample};
use crate::model::live::Build;
use crate::model::live::proof::{Outside, OutsideKind};

pub fn seeds() -> impl Iterator<Item = (u64, fastrand::Rng)> {
    let count = std::env::var("GDIFF_SEEDS").map_or(300, |seeds| seeds.parse().unwrap());
    (0..count).map(|seed| (seed, fastrand::Rng::with_seed(seed)))
}

/// Offers the first goroutine as a dump would, unless the world is too broken for a dump.
fn with_goroutine<T>(world: World, see: impl FnOnce(&DumpedProcess, &Goroutine) -> T) -> Option<T> {
    let (types, data) = (world.types()?, world.code.data.clone());
    let process = process(&world.share())?;
    let (memory, layout, mut addresses) = (&*process.memory, &process.layout, Vec::new());
    let mut sites = Sites::read(memory, module::find(memory, &[data]).ok()?.0).ok()?;
    process.list.extend(memory, &layout.g, &mut addresses).ok()?;
    let sample = sample::take_alone(memory, layout, *addresses.first()?).ok()?;
    let trace = Traces::default().of(memory, &mut sites, &sample)?;
    let (shared, list, build) = (&process.memory, &process.list, &Build::default());
    let dumped = DumpedProcess { pid: 0, memory, shared, list, now: 0, build, types: &types, layout, sites: &sites };
    Some(see(&dumped, &Goroutine { sample: &sample, trace: Some(&trace), is_shown: true }))
}

/// Object 0 is in a live slot, 1 in a dead one, 2 in a variable of `main.work`, and 3 is a deferred closure.
fn parked_world(is_variable_live: bool) -> World {
    let mut world = World::new(false);
    let [live, dead, variable, deferred] = [0, 1, 2, 3].map(|index| world.object(index));
    let pointer_to_variable = if is_variable_live { world.image.end() + 3 * 8 } else { 0 };
    world.add_goroutine(WAITING, [[live, dead], [variable, 0], [pointer_to_variable, 0]], deferred);
    world.add_goroutine(WAITING, [[0; 2]; 3], 0);
    world
}

#[test]
fn a_parked_goroutine_holds_its_live_slots_its_defers_and_the_variables_that_those_reach() {
    for (is_variable_live, expected) in [(false, vec![0, 3]), (true, vec![0, 2, 3])] {
        let world = parked_world(is_variable_live);
        let objects = [0, 1, 2, 3].map(|index| world.object(index));
        let words = with_goroutine(world, |dumped, it| Frames::new(dumped.types).unwrap().live_words(dumped, it));
        let words = words.unwrap().unwrap();
        assert_eq!(Vec::from_iter((0..4).filter(|&index| words.contains(&objects[index]))), expected);
    }
}

#[test]
fn a_known_shape_gives_the_live_slots_of_a_stack_with_the_same_callers_and_no_listed_defers() {
    with_goroutine(parked_world(false), |dumped, goroutine| {
        let (mut frames, sample) = (Frames::new(dumped.types).unwrap(), goroutine.sample);
        frames.live_words(dumped, goroutine).unwrap();
        let slots = |record: &[u8], stack: &[u8]| frames.shapes.live_slots(record, sample.g.stop.unwrap(), stack);
        let (without_defers, mut other_caller) = (vec![0; sample.record.len()], sample.stack.to_vec());
        other_caller[16] += 1;
        assert_eq!(slots(&without_defers, &sample.stack), Some(&[0, 24, 48][..]));
        assert_eq!(slots(&without_defers, &other_caller), None);
        assert_eq!(slots(&sample.record, &sample.stack), None);
    })
    .unwrap();
}

/// Context 0 has the children 1, 2 and 3, and 3 has 4. Context 5 is apart. Each has the channel 100 above its number.
fn family(has_swiss_maps: bool) -> World {
    let mut world = World::new(has_swiss_maps);
    for (index, children) in [&[1, 2, 3][..], &[], &[], &[4], &[], &[]].into_iter().enumerate() {
        let children: Vec<_> = children.iter().map(|&child| world.object(child)).collect();
        world.add_context(index as u64, 100 + index as u64, &children);
    }
    world.set_timer(world.object(0));
    (0..2).for_each(|_| _ = world.add_goroutine(WAITING, [[0; 2]; 3], 0));
    world
}

#[test]
fn a_context_has_the_first_deadline_among_its_ancestors_with_either_kind_of_map() {
    for has_swiss_maps in [false, true] {
        let world = family(has_swiss_maps);
        let timed = vec![(70, world.object(3)), (50, world.object(0)), (30, world.object(1))];
        let process = process(&world.share()).unwrap();
        let mut deadlines = Vec::from_iter(process.contexts.unwrap().inherit(&*process.memory, timed).unwrap());
        deadlines.sort_unstable();
        assert_eq!(deadlines, [(100, 50), (101, 30), (102, 50), (103, 50), (104, 50)]);
    }
}

#[test]
fn corrupt_frames_give_few_words_and_no_panic() {
    let mut read = 0;
    for (seed, mut random) in seeds() {
        let mut world = parked_world(true);
        world.corrupt(&mut random);
        let words = with_goroutine(world, |dumped, goroutine| {
            let mut prover = Prover::default();
            prover.begin(dumped, 1, false);
            prover.see(dumped, goroutine);
            prover.finish(dumped);
            Frames::new(dumped.types).ok()?.live_words(dumped, goroutine)
        });
        let Some(words) = words.flatten() else { continue };
        assert!(words.len() < 1000, "seed {seed}");
        read += 1;
    }
    assert!(read > 30, "{read}");
}

#[test]
fn corrupt_contexts_and_timers_give_few_deadlines_and_no_panic() {
    let mut read = 0;
    for (seed, mut random) in seeds() {
        let world: Arc<Mutex<World>> = family(random.bool()).share();
        let (process, root) = (process(&world).unwrap(), world.lock().unwrap().object(0));
        (0..4).for_each(|_| world.lock().unwrap().corrupt(&mut random));
        let timers = process.timers.pending(&*process.memory).unwrap_or_default();
        let deadlines = process.contexts.unwrap().inherit(&*process.memory, vec![(1, root)]).unwrap_or_default();
        assert!(timers.len() < 1000 && deadlines.len() < 100, "seed {seed}");
        read += usize::from(deadlines.len() > 1);
    }
    assert!(read > 30, "{read}");
}

const TCP: &str = "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 00000000:9F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 10 1
   1: 0100007F:9F90 0200007F:C350 01 00000010:00000020 00:00000000 00000000  1000        0 11 1
   2: 0100007F:C351 0500000A:1538 02 00000001:00000000 01:00000064 00000001  1000        0 12 1
   3: 0000000000000000FFFF00000100007F:01BB 0000000000000000FFFF00000200007F:C352 08 00000000:00000001 00:00000000 \
      00000000 0 0 13 1
   4: B80D0120000000000000000001000000:C353 B80D0120000000000000000002000000:01BB 01 00000000:00000000 00:00000000 \
      00000000 0 0 14 1";
const UNIX: &str = "Num       RefCount Protocol Flags    Type St Inode Path
0000000000000000: 00000002 00000000 00010000 0001 01 20 /run/my shop.sock
0000000000000000: 00000003 00000000 00000000 0001 03 21";

#[test]
fn a_socket_has_its_peer_the_port_of_the_server_and_its_queues() {
    let sockets = sockets::parse(TCP, "", UNIX);
    let summary = |inode| {
        let Outside { kind, name, port, is_inbound, state, unsent } = &sockets[&inode];
        (*kind, name.as_str(), *port, *is_inbound, state.as_deref(), *unsent)
    };
    let tcp = OutsideKind::Tcp;
    assert_eq!(summary(10), (OutsideKind::Listener, "0.0.0.0:40848", Some(40848), false, None, None));
    assert_eq!(summary(11), (tcp, "127.0.0.2:50000", Some(40848), true, Some("established"), Some(16)));
    assert_eq!(summary(12), (tcp, "10.0.0.5:5432", Some(5432), false, Some("syn-sent"), None));
    assert_eq!(summary(13), (tcp, "127.0.0.2:50002", Some(443), true, Some("close-wait"), None));
    assert_eq!(summary(14), (tcp, "[2001:db8::2]:443", Some(443), false, Some("established"), Some(0)));
    assert_eq!(summary(20), (OutsideKind::Listener, "/run/my shop.sock", None, false, None, None));
    assert_eq!(summary(21), (OutsideKind::UnixSocket, "21", None, false, None, None));
}

#[test]
fn corrupt_tables_of_sockets_give_clean_names() {
    for (seed, mut random) in seeds() {
        let mut corrupt = |table: &str| -> String {
            let odd = ['é', ' ', ':', 'F', '0', '\n', '\x1b'];
            table.chars().map(|it| if random.u8(..40) == 0 { *random.choice(&odd).unwrap() } else { it }).collect()
        };
        let sockets = sockets::parse(&corrupt(TCP), &corrupt(TCP), &corrupt(UNIX));
        assert!(sockets.values().all(|socket| !socket.name.contains(char::is_control)), "seed {seed}");
    }
}

#[test]
fn amd64_instructions_that_move_a_pointer() {
    for (code, expected) in [
        (&[0x4c, 0x8b, 0x42, 0x10][..], Move(Register(8), Field(Register(2), 16))), // MOVQ 16(DX), R8
        (&[0x48, 0x89, 0x4c, 0x24, 0x18], Move(Stack(24), Sum(Register(1), 0))),    // MOVQ CX, 24(SP)
        (&[0x48, 0x83, 0xe8, 0x80], Move(Register(0), Sum(Register(0), 128))),      // SUBQ $-128, AX
        (&[0x48, 0x8d, 0x05, 0xf0, 0xff, 0xff, 0xff], Move(Register(0), Constant(0xff7))), // LEAQ -16(IP), AX
        (&[0x48, 0x8b, 0x05, 0x10, 0, 0, 0], Move(Register(0), Global(0x1017))),    // MOVQ 16(IP), AX
        (&[0xe8, 0xf0, 0xff, 0xff, 0xff], Call(0xff5)),
    ] {
        assert_eq!(decode(Amd64, 0x1000, code)[0], expected, "{code:x?}");
    }
}

#[test]
fn arm64_instructions_that_move_a_pointer() {
    let pair = [Move(Register(1), Field(Register(0), 16)), Move(Register(0), Field(Register(0), 8))];
    for (word, expected) in [
        (0xb000_0020_u32, &[Move(Register(0), Constant(0x1_6000))][..]), // ADRP of five pages on
        (0xf0ff_ffe0, &[Move(Register(0), Constant(0x1_0000))]),         // ADRP of one page back
        (0x9104_a000, &[Move(Register(0), Sum(Register(0), 0x128))]),    // ADD $0x128, R0, R0
        (0xf940_0fe1, &[Move(Register(1), Sum(Stack(24), 0))]),          // MOVD 24(RSP), R1
        (0xa940_8400, &pair),                                            // LDP 8(R0), (R0, R1)
        (0x9280_0001, &[Move(Register(1), Constant(u64::MAX))]),         // MOVD $-1, R1
        (0x8b01_1840, &[Move(Register(0), Unknown)]),                    // ADD R1<<6, R2, R0
        (0x97ff_fffc, &[Call(0x1_1000)]),
    ] {
        assert_eq!(decode(Arm64, 0x1_1010, &word.to_le_bytes()), expected, "{word:x}");
    }
}
