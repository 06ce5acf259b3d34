//! The reports of go-deadlock, laid out as version 0.3 prints them.

use gdiff::model::{Ending, Extent, Snapshot, Tool, Wait};

use crate::common::dump::{READ_LOCK, debug2, one};
use crate::other_tools::{goroutines, in_every_log};
use crate::snapshots;

const FIRE: &str = "pot/kiln.go:19 pot.(*Kiln).fire { k.mu.Lock() } <<<<<\npot/kiln.go:70 pot.run { k.fire() }\n\n";
const HEAT: &str = "pot/kiln.go:33 pot.(*Kiln).Heat { k.mu.RLock() } <<<<<
pot/kiln.go:32 pot.(*Kiln).Heat { func (k *Kiln) Heat() { }
/usr/local/go/src/net/http/server.go:2072 http.(*conn).serve ???\n\n";
const OTHERS: &str =
    "Other goroutines holding locks:\ngoroutine 20 lock 0xc0002000\n~/pot/rack.go:8 pot.stack ??? <<<<<\n\n";

fn timeout(holder_now: &str) -> String {
    format!(
        "POTENTIAL DEADLOCK:\nPrevious place where the lock was grabbed\ngoroutine 5 lock 0xc0001000\n{FIRE}\
         Have been trying to lock it again for more than 2m0s\ngoroutine 6 lock 0xc0001000\n{HEAT}{holder_now}{OTHERS}"
    )
}

fn holder_now() -> String {
    format!("Here is what goroutine 5 doing now\n{}", one(5, "select", &["pot.(*Kiln).fire:21"]).records())
}

/// Each lock with its holder and the line at which that took it.
fn held(report: &Snapshot) -> Vec<(u64, u64, u32)> {
    report.held_locks.iter().map(|held| (held.lock, held.holder, held.taken_at.as_ref().unwrap().line)).collect()
}

fn wait_of(report: &Snapshot, id: u64) -> (Wait, u64) {
    let (group, goroutine) = report.at(report.find(id).unwrap());
    (group.wait, goroutine.operand)
}

#[test]
fn a_timeout_gives_the_waiter_and_the_holders() {
    let quiet = "serving\n".repeat(500);
    for reports in in_every_log(&(quiet + &timeout(&holder_now()))) {
        let [report] = &reports[..] else { panic!("{reports:?}") };
        let expected = [(5, "pot.(*Kiln).fire", "select", 0), (6, "pot.(*Kiln).Heat", "sync.RWMutex.RLock", 2)];
        assert_eq!((report.tool, goroutines(report)), (Some(Tool::GoDeadlock), expected.to_vec()));
        assert_eq!(wait_of(report, 6), (Wait::ReadLock, 0xc0001000));
        assert_eq!(held(report), [(0xc0001000, 5, 19), (0xc0002000, 20, 8)]);
        let functions: Vec<_> = report.groups[0].stack.frames.iter().map(|frame| &*frame.function).collect();
        assert_eq!(functions, ["pot.(*Kiln).Heat", "net/http.(*conn).serve"]);
    }
}

#[test]
fn a_holder_that_has_exited_is_named_but_is_no_goroutine() {
    let report = snapshots(timeout("")).remove(0);
    assert_eq!((report.total(), held(&report)[0]), (1, (0xc0001000, 5, 19)));
}

#[test]
fn the_whole_dump_after_a_timeout_is_part_of_its_report_and_the_next_dump_is_not() {
    let crowds =
        [one(5, "select", &["pot.(*Kiln).fire:21"]), one(6, "sync.RWMutex.RLock", &[READ_LOCK, "pot.Heat:33"])];
    let text = timeout(&holder_now()) + "All current goroutines:\n" + &debug2(0, &crowds) + &debug2(1, &crowds);
    let [report, next] = &snapshots(text)[..] else { panic!() };
    assert_eq!((report.extent, report.total(), wait_of(report, 6)), (Extent::Whole, 4, (Wait::ReadLock, 0xc0001000)));
    assert_eq!((held(report).len(), next.total(), next.tool), (2, 4, None));
}

#[test]
fn a_goroutine_that_locks_twice_holds_what_it_waits_for() {
    let text = format!(
        "POTENTIAL DEADLOCK: Recursive locking:\ncurrent goroutine 8 lock 0xc0001000\n{HEAT}\
         Previous place where the lock was grabbed (same goroutine)\n{FIRE}"
    );
    for reports in in_every_log(&text.repeat(2)) {
        assert_eq!(reports.len(), 2);
        assert_eq!(
            (wait_of(&reports[1], 8), held(&reports[1])),
            ((Wait::ReadLock, 0xc0001000), vec![(0xc0001000, 8, 19)])
        );
    }
}

#[test]
fn locks_taken_in_both_orders_give_the_two_second_steps() {
    let library = "~/deadlock.go:85 go-deadlock.(*Mutex).Lock { lock(m.mu.Lock, m) } <<<<<\n";
    let stack = |function| format!("{library}pot/kiln.go:9 pot.{function} ???\n\n");
    let [load, fire, sweep, unload] = ["load", "fire", "sweep", "unload"].map(stack);
    let text = format!(
        "POTENTIAL DEADLOCK: Inconsistent locking. saw this ordering in one goroutine:\nhappened before\n{load}\
         happened after\n{fire}in another goroutine: happened before\n{sweep}happened after\n{unload}{OTHERS}"
    );
    for reports in in_every_log(&text) {
        let innermost: Vec<_> = reports[0].groups.iter().map(|group| &*group.stack.frames[0].function).collect();
        assert_eq!(innermost, ["pot.unload", "pot.fire"]);
        assert!(matches!(&reports[0].ending, Some(Ending::Crash(message)) if message.contains("both orders")));
    }
}
