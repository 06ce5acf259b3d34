//! Healthy goroutines, healthy dumps and a baseline neither hide a fault nor change whom it blames.

use crate::common::dump::*;
use crate::common::{Folder, array};
use crate::{assert_quiet, findings, findings_in, verdict};

const STORE: u64 = 0xc0100000;
const OTHER_STORE: u64 = 0xc0200000;

fn getters(first_id: u64, count: u64, store: u64) -> Crowd {
    crowd(first_id, count, "sync.Mutex.Lock", &[&mutex(store), &format!("main.(*Store).Get({store:#x}):30"), REQUEST])
}

fn reader(id: u64, method: &str, store: u64) -> Crowd {
    one(id, "IO wait", &[READ, &format!("main.(*Store).{method}({store:#x}):35"), "main.refresh:90"])
}

fn with_baseline(now: &[String], healthy: &[Crowd]) -> serde_json::Value {
    let folder = Folder::new();
    now.iter().zip(1..).for_each(|(dump, number)| _ = folder.write(&format!("now/dump{number}"), dump));
    folder.write("healthy", debug2(9, healthy));
    folder.json(&["now", "--baseline", "healthy"])
}

#[test]
fn healthy_dumps_before_a_deadlock_do_not_clear_it() {
    let from = |first| three(|moment| if moment < first { Vec::new() } else { lock_cycle() });
    assert_eq!(verdict(&from(2)), "inconclusive");
    assert_eq!(verdict(&from(1)), "suspect");
}

#[test]
fn a_queue_that_moves_on_another_object_does_not_serve_a_stuck_one() {
    let senders =
        |id, count, store: u64| crowd(id, count, "chan send", &[&format!("main.(*Store).Get({store:#x}):70"), REQUEST]);
    for waiters in [getters, senders] {
        let beside = |store| three(|moment| vec![waiters(10, 8, STORE), waiters(30, 2 * u64::from(moment < 2), store)]);
        assert_eq!(findings(&beside(OTHER_STORE)), ["hang main.(*Store).Get"]);
        assert_quiet(&beside(STORE));
    }
}

#[test]
fn a_holder_that_sleeps_does_not_clear_its_lock() {
    let behind_sleep = |nanoseconds: u64| {
        let sleep = format!("time.Sleep({nanoseconds:#x}):363");
        three(|_| {
            vec![
                crowd(10, 4, "sync.Mutex.Lock", &[&mutex(STORE), "main.(*Store).flush:30", "main.work:60"]),
                one(20, "sleep", &[&sleep, "main.(*Store).flush:35", "main.work:60"]),
            ]
        })
    };
    assert_eq!(findings(&behind_sleep(3_600_000_000_000)), ["hang main.(*Store).flush <- main.(*Store).flush"]);
    assert_eq!(verdict(&behind_sleep(1_000_000)), "inconclusive");
}

#[test]
fn contention_before_a_lock_stops_does_not_clear_it() {
    let dumps = three(|moment| match moment {
        0 => vec![getters(10, 9, STORE), reader(9, "Get", STORE)],
        _ => vec![getters(30, 4 + 4 * moment, STORE), reader(29, "Get", STORE)],
    });
    assert_eq!(verdict(&dumps), "suspect");
}

#[test]
fn a_launcher_that_other_goroutines_share_does_not_hide_a_leak() {
    let launcher = "sync.(*WaitGroup).Go.func1:239";
    let dumps = three(|moment| {
        vec![
            crowd(1000, 20 + 20 * moment, "chan receive", &["main.subscribe.func1:30", launcher]),
            crowd(100, 30 * u64::from(moment == 0), "sleep", &[SLEEP, "main.batch.func1:130", launcher]),
        ]
    });
    assert_eq!(findings(&dumps), ["leak main.subscribe.func1"]);
}

#[test]
fn an_uneven_rise_in_which_nothing_ends_is_not_clear() {
    let rise = |counts: [u64; 3]| three(|moment| vec![crowd(10, counts[moment as usize], "select", &["main.tend:30"])]);
    assert_eq!(verdict(&rise([1000, 1050, 1500])), "inconclusive");
    assert_eq!(verdict(&rise([1000, 1500, 1500])), "clear");
}

#[test]
fn a_name_clears_neither_a_nil_channel_in_a_request_nor_a_crowd_of_senders() {
    let stays = |count, state, frames: &[&str]| verdict(&three(|_| vec![crowd(10, count, state, frames)]));
    assert_eq!(stays(1, "chan receive (nil chan)", &["main.handlePoll:60", REQUEST]), "inconclusive");
    assert_eq!(stays(50, "chan send", &["main.(*Producer).flush:60"]), "inconclusive");
    assert_eq!(stays(1, "chan send", &["main.(*Producer).flush:60"]), "clear");
}

#[test]
fn a_request_in_an_empty_select_is_a_hang() {
    let dumps = three(|_| vec![one(10, "select (no cases)", &["main.fetch:30", REQUEST])]);
    assert_eq!(findings(&dumps), ["hang main.fetch"]);
}

#[test]
fn a_goroutine_on_another_object_is_no_holder() {
    let waiting = |others: &[Crowd]| findings(&three(|_| [&[getters(10, 8, STORE)], others].concat()));
    assert_eq!(waiting(&[reader(20, "Get", OTHER_STORE)]), ["hang main.(*Store).Get"]);
    assert_eq!(
        waiting(&[reader(20, "Get", OTHER_STORE), reader(21, "reload", STORE)]),
        ["hang main.(*Store).Get <- main.(*Store).reload"]
    );
}

#[test]
fn a_goroutine_that_was_born_after_the_waiters_stopped_is_no_holder() {
    let born_at = |birth| {
        let holder = |moment| (moment >= birth).then(|| reader(99, "Get", STORE));
        let crowds = |moment| Vec::from_iter([getters(10, 8, STORE)].into_iter().chain(holder(moment)));
        findings(&Vec::from_iter((0..5).map(|moment| debug2(moment, &crowds(moment)))))
    };
    assert_eq!(born_at(2), ["hang main.(*Store).Get"]);
    assert_eq!(born_at(0), ["hang main.(*Store).Get <- main.(*Store).Get"]);
}

#[test]
fn a_baseline_excuses_only_the_stacks_that_it_has() {
    let known = |id| crowd(id, 2, "chan receive", &["main.(*Queue).get:30", "main.index:80"]);
    let now = three(|_| vec![known(10), one(12, "chan receive", &["main.(*Queue).get:35", "main.export:80"])]);
    let report = with_baseline(&now, &[known(510)]);
    assert_eq!((&report["verdict"], array(&report["processes"][0]["undecided"]).len()), (&"inconclusive".into(), 1));
    assert_eq!(with_baseline(&three(|_| vec![known(10)]), &[known(510)])["verdict"], "clear");
}

#[test]
fn a_short_wait_in_a_baseline_with_ages_does_not_excuse_a_long_one() {
    let waiter = |id, state| one(id, state, &["main.(*Queue).get:30", "main.index:80"]);
    let now = three(|_| vec![waiter(10, "chan receive, 30 minutes")]);
    let old_loop = one(500, "select, 9 minutes", &["main.tend:30"]);
    assert_eq!(with_baseline(&now, &[waiter(510, "chan receive"), old_loop.clone()])["verdict"], "inconclusive");
    assert_eq!(with_baseline(&now, &[waiter(510, "chan receive, 8 minutes"), old_loop])["verdict"], "clear");
}

#[test]
fn a_baseline_keeps_a_finding_and_its_cause() {
    let idle_loop = |id, method: &str| one(id, "select", &[&format!("main.(*Feed).{method}:40")]);
    let dials = three(|_| {
        let dial = "github.com/acme/db.Dial:30 < main.(*Feed).sync:50 < main.(*Feed).pump:42";
        vec![one(10, "IO wait", &[READ, dial])]
    });
    let writes = three(|_| {
        vec![
            crowd(20, 6, "chan send", &["main.(*Feed).put:70", REQUEST]),
            one(10, "IO wait", &[WRITE, "main.(*Feed).pump:42"]),
        ]
    });
    for now in [dials, writes] {
        let report = with_baseline(&now, &[idle_loop(510, "pump"), idle_loop(511, "warmUp")]);
        assert_eq!((findings_in(&report), findings(&now).len()), (findings(&now), 1));
    }
}

#[test]
fn without_ids_passing_requests_do_not_hide_one_that_may_be_stuck() {
    let verdict = |counts: [u64; 3]| {
        let requests = |moment: u64| {
            crowd(10, counts[moment as usize], "chan receive", &["main.next:17", "main.total:26", REQUEST])
        };
        crate::verdict(&three_counted(|moment| vec![requests(moment)]))
    };
    assert_eq!([verdict([1, 2, 1]), verdict([1, 2, 0])], ["inconclusive", "clear"]);
}

#[test]
fn children_that_are_busy_clear_their_parent_only_if_some_end() {
    let verdict = |children: [u64; 3]| {
        crate::verdict(&three(|moment| {
            let read = format!("example.org/snmp.(*Client).Walk({:#x}):47", 0xc0001000 + moment * 64);
            let child = crowd(
                20,
                children[moment as usize],
                "IO wait",
                &[READ, &read, "main.survey:31", "main.round.func1:46"],
            );
            let parent = one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.round:49", "main.schedule:56"]);
            vec![parent, child.started_by("main.round", 10)]
        }))
    };
    assert_eq!([verdict([1, 1, 1]), verdict([4, 3, 1])], ["inconclusive", "clear"]);
}

#[test]
fn a_supervisor_of_loops_is_clear_though_none_of_them_ends() {
    let dumps = three(|moment| {
        let child = |id, state, frames: &str| {
            one(id, state, &[frames, "main.supervise.func1:84"]).started_by("main.supervise", 10)
        };
        vec![
            one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.supervise:86", "main.segments:88"]),
            child(11, "select", "main.flushes:60"),
            child(12, "sleep", &format!("{SLEEP} < main.compact({:#x}):70", 0xc0001000 + 64 * moment)),
        ]
    });
    assert_eq!(crate::verdict(&dumps), "clear");
}
