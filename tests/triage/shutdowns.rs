//! What a `Close` that does not return is waiting for.

use crate::common::dump::*;
use crate::{findings, verdict};

const PACKAGE: &str = "github.com/acme/feed";

/// `main` is in the library's `Close`, and `inner` is what that has called.
fn closing(state: &str, inner: &str) -> Crowd {
    one(1, state, &[inner, &format!("{PACKAGE}.(*Feed).Close:40"), "main.main:50"])
}

fn in_library(id: u64, state: &str, frame: &str) -> Crowd {
    one(id, state, &[&format!("{PACKAGE}.{frame}")])
}

#[test]
fn close_waits_for_its_own_type_whatever_helper_it_waits_in() {
    let crowds = |_| {
        let in_helper = closing("chan receive", "github.com/acme/life.(*Group).Wait:12");
        vec![in_helper, in_library(20, "chan send", "(*Feed).deliver:70")]
    };
    for dumps in [three(crowds), three_counted(crowds)] {
        assert_eq!(findings(&dumps), [format!("hang main.main <- {PACKAGE}.(*Feed).deliver")]);
    }
}

#[test]
fn close_waits_for_the_goroutines_that_its_type_started() {
    let started_by = |creator: &str| {
        let runner = in_library(20, "select", "(*job).repeat:70").started_by(&format!("{PACKAGE}.{creator}"), 7);
        findings(&three(|_| vec![closing("sync.WaitGroup.Wait", WAIT_GROUP), runner.clone()]))
    };
    assert_eq!(started_by("(*Feed).add"), [format!("hang main.main <- {PACKAGE}.(*job).repeat")]);
    assert_eq!(started_by("(*Cache).add"), ["hang main.main"]);
}

#[test]
fn a_close_that_polls_waits_for_its_own_type_too() {
    let dumps =
        three(|_| vec![closing("sleep", SLEEP), one(20, "IO wait", &[READ, &format!("{PACKAGE}.(*Feed).pump:70")])]);
    assert_eq!(findings(&dumps), [format!("hang main.main <- {PACKAGE}.(*Feed).pump")]);
}

#[test]
fn without_ids_close_still_waits_for_a_loop_that_is_in_a_call() {
    let polling = one(20, "select", &[ROUND_TRIP, &format!("{PACKAGE}.(*Feed).refresh:70 < {PACKAGE}.(*Feed).run:60")]);
    let sending = one(1, "chan send", &[&format!("{PACKAGE}.(*Feed).Close:40"), "main.main:50"]);
    let dumps = three_counted(|_| vec![sending.clone(), polling.clone()]);
    assert_eq!(findings(&dumps), [format!("hang main.main <- {PACKAGE}.(*Feed).refresh")]);
}

#[test]
fn a_close_is_meant_to_return_however_deep_it_waits() {
    let under = |call: &str| {
        let inner = "a.io/db.readPacket:149 < a.io/db.readGreeting:31 < a.io/db.greet:118 < a.io/db.kill:891";
        verdict(&three(|_| vec![one(1, "IO wait", &[READ, inner, call, "main.main:47"])]))
    };
    assert_eq!([under("a.io/db.(*Syncer).Close:198"), under("a.io/db.(*Syncer).Sync:98")], ["suspect", "clear"]);
}

#[test]
fn close_waits_for_a_loop_of_its_type_in_a_wait_that_is_normal_in_itself() {
    let accept = "internal/poll.runtime_pollWait:351 < internal/poll.(*FD).Accept:613 < net.(*TCPListener).Accept:380";
    let beside = |others: Vec<Crowd>| {
        let closer = one(1, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Feed).Close:40", "main.main:50"]);
        let acceptor = one(20, "IO wait", &[accept, "main.(*Feed).listen:70"]);
        findings(&three(|_| [vec![closer.clone(), acceptor.clone()], others.clone()].concat()))
    };
    assert_eq!(beside(Vec::new()), ["hang main.(*Feed).Close <- main.(*Feed).listen"]);
    let stuck = one(21, "chan send", &["main.(*Feed).deliver:90"]);
    assert_eq!(beside(vec![stuck]), ["hang main.(*Feed).Close <- main.(*Feed).deliver"]);
}
