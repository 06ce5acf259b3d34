//! A restart is claimed only on firm evidence.

use crate::common::dump::{Crowd, crowd, debug2, one};
use crate::common::{Folder, totals};

/// How many runs gdiff sees in these dumps, which are named by their times.
fn runs(dumps: [String; 2]) -> usize {
    let folder = Folder::new();
    folder.write("2027-01-02T10-00-00Z.txt", &dumps[0]).write("2027-01-02T10-00-05Z.txt", &dumps[1]);
    totals(&folder.json(&["."])).len()
}

/// A dump whose own goroutine has this id.
fn dump(dumper: u64, crowds: &[Crowd]) -> String {
    debug2(0, crowds).replace("goroutine 900000 ", &format!("goroutine {dumper} "))
}

/// Twelve loops with consecutive ids, each a method of an object near `address`.
fn loops(first_id: u64, state: &str, address: u64) -> Vec<Crowd> {
    let frame = |index: u64| format!("main.(*Part{index}).run({:#x}):20", address + 0x100 * index);
    (0..12).map(|index| one(first_id + index, state, &[&frame(index)])).collect()
}

#[test]
fn one_hint_is_no_restart() {
    let before = || dump(9000, &loops(10, "select, 9 minutes", 0xc000100000));
    for (story, after) in [
        ("a collection shrinks every stack", dump(9001, &loops(10, "select, 9 minutes", 0xc004700000))),
        ("a broadcast wakes every loop", dump(9001, &loops(10, "select", 0xc000100000))),
        ("an idle P hands out an old id", dump(35, &loops(10, "select, 9 minutes", 0xc000100000))),
    ] {
        assert_eq!(runs([before(), after]), 1, "{story}");
    }
    let session = |dumper, first_id| dump(dumper, &loops(first_id, "select", 0xc000100000));
    assert_eq!(runs([session(70, 18), session(71, 34)]), 1, "a session is replaced, with ids from an idle P");
}

#[test]
fn a_crowd_that_changes_its_arguments_is_one_witness() {
    let at = |dumper, address: u64| {
        let workers = crowd(100, 200, "chan receive", &[&format!("main.(*Job).wait({address:#x}):20")]);
        dump(dumper, &[workers])
    };
    assert_eq!(runs([at(9000, 0xc000100000), at(35, 0xc000900000)]), 1);
}

#[test]
fn two_hints_or_a_proof_are_a_restart() {
    let before = || dump(9000, &loops(10, "select, 9 minutes", 0xc000100000));
    for (story, after) in [
        ("ages and ids fall", dump(35, &loops(10, "select", 0xc000100000))),
        ("ids fall and objects move", dump(35, &loops(10, "select, 9 minutes", 0xc004700000))),
        ("ids fall and loops are renumbered", dump(60, &loops(30, "select", 0xc000100000))),
        ("the heap is elsewhere", dump(9001, &loops(10, "select, 9 minutes", 0x2f4a5c100000))),
    ] {
        assert_eq!(runs([before(), after]), 2, "{story}");
    }
}

#[test]
fn a_listener_shows_the_restart_of_a_server_that_has_little_else() {
    let server = |dumper, listener: u64| {
        let accept = format!("internal/poll.(*FD).Accept({listener:#x}):613 < main.main:50");
        dump(dumper, &[one(1, "IO wait", &[&accept])])
    };
    assert_eq!(runs([server(40, 0x2f4a5c100000), server(41, 0x17c400200000)]), 2);
    assert_eq!(runs([server(9000, 0xc000100000), server(41, 0xc000200000)]), 2);
    assert_eq!(runs([server(9000, 0xc000100000), server(9001, 0xc000200000)]), 1);
}

#[test]
fn the_identity_of_a_process_overrules_every_hint() {
    let read = |run: u64, dump: String| {
        let build = "gdiff build go=go1.26.3 module= version= revision= modified=false";
        format!("{dump}{build}\ngdiff fact {{\"identity\":{{\"pid\":7,\"run\":{run}}}}}\ngdiff end\n")
    };
    let before = || dump(9000, &loops(10, "select, 9 minutes", 0xc000100000));
    assert_eq!(runs([read(1, before()), read(1, dump(35, &loops(10, "select", 0xc004700000)))]), 1);
    assert_eq!(runs([read(1, before()), read(2, before())]), 2);
}
