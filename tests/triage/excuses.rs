//! Goroutines that only look busy, and names that only sound idle, excuse nothing.

use crate::common::dump::*;
use crate::common::series;
use crate::{assert_quiet, findings, steps, verdict};

#[test]
fn a_loop_that_sleeps_for_seconds_is_not_taken_for_a_queues_receiver() {
    let beside_sleep = |nanoseconds: u64| {
        let sleep = format!("time.Sleep({nanoseconds:#x}):363");
        three(|_| {
            vec![
                crowd(10, 6, "chan send", &["main.(*Queue).retry:90", "main.(*Queue).work:80"]),
                one(20, "sleep", &[&sleep, "main.(*Queue).report:41"]),
            ]
        })
    };
    assert_eq!(findings(&beside_sleep(30_000_000_000)), ["hang main.(*Queue).retry"]);
    assert_quiet(&beside_sleep(50_000_000));
}

#[test]
fn requests_that_give_up_in_a_select_do_not_serve_a_sender() {
    let dumps = three(|moment| {
        vec![
            one(10, "chan send", &["main.(*Client).receive:80", "main.(*Client).maintain:32"]),
            crowd(100 + 10 * moment, 3, "select", &["main.(*Client).Call:102", "main.lookUp:17", REQUEST]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*Client).receive"]);
}

#[test]
fn senders_pile_up_behind_the_loop_of_their_type_and_not_behind_each_other() {
    let dumps = three(|moment| {
        vec![
            crowd(100, 10 + 10 * moment, "chan send", &["main.(*Hub).serve:103"]),
            crowd(50, 3, "chan send", &["main.(*Hub).serve.func1:104", "main.(*Hub).serve:99"]),
            one(200 + moment, "runnable", &["main.(*Hub).serve:102"]),
            one(10, "chan send", &["main.(*Hub).run:47"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*Hub).serve <- main.(*Hub).run"]);
}

#[test]
fn a_send_that_is_followed_by_a_wait_for_the_reply_takes_no_slot() {
    let dumps = three(|moment| {
        vec![
            crowd(100, 20 + 10 * moment, "chan send", &["main.(*Lobby).seat:56", "main.(*Lobby).Play:70"]),
            one(20, "chan receive", &["main.(*Lobby).seat:57", "main.(*Lobby).Play:70"]),
            crowd(30, 12, "IO wait", &[READ, "main.(*Lobby).Play:73"]),
            one(10, "select", &["main.(*Match).headCount:52", "main.(*Lobby).Run:41"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*Lobby).seat <- main.(*Match).headCount"]);
}

#[test]
fn requests_at_a_full_queue_are_tied_to_the_workers_of_their_package() {
    let dumps = three(|moment| {
        vec![
            crowd(100, 4 * moment, "chan send", &["main.enqueue:24", REQUEST]),
            crowd(10, 3, "select", &[ROUND_TRIP, "main.deliver:30"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.deliver <- main.deliver"]);
    assert_eq!(steps(&series(&dumps).json(&["."]))[0], "8 HTTP requests wait to send on a channel");
}

#[test]
fn children_that_pile_up_are_a_leak_and_do_not_hold_up_a_passing_parent() {
    let dumps = three_counted(|moment| {
        vec![
            crowd(100, 14 + 9 * moment, "chan send", &["github.com/acme/limit.(*Limit).Run.func1:35"]),
            one(10, "select", &["github.com/acme/limit.(*Limit).Run:38", "main.checkOut:30", REQUEST]),
        ]
    });
    assert_eq!(findings(&dumps)[0], "leak github.com/acme/limit.(*Limit).Run.func1");
}

#[test]
fn one_step_of_a_loop_does_not_wait_for_the_other_loops_of_its_type() {
    let beside_loops = |frames: &'static str| {
        move |_| {
            vec![
                one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, frames]),
                crowd(20, 12, "select", &["main.(*Cron).runJob:44"]),
            ]
        }
    };
    let step = beside_loops("main.(*Cron).sweepRegions:126 < main.(*Cron).Sweep:110");
    assert_eq!(findings(&three(step)), ["hang main.(*Cron).sweepRegions"]);
    assert_eq!(verdict(&three_counted(step)), "inconclusive");
    assert_eq!(verdict(&three(beside_loops("main.(*Cron).Run:126"))), "clear");
}

#[test]
fn a_helper_that_stays_in_a_plain_receive_is_not_clear() {
    let lone = |frames: &str| verdict(&three(|_| vec![one(10, "chan receive", &[frames])]));
    assert_eq!(lone("main.build.func1:40 < main.build:43 < main.executor:30"), "inconclusive");
    assert_eq!(lone("main.waitForSignal:40 < main.executor:30"), "clear");
}

#[test]
fn a_function_may_wait_for_as_long_as_its_goroutines_read_a_connection() {
    let relay = one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.relay:20", "main.accept:9"]);
    let copier = crowd(20, 2, "IO wait", &[READ, "main.relay.func1:15"]).started_by("main.relay", 10);
    assert_eq!(verdict(&three(|_| vec![relay.clone(), copier.clone()])), "clear");
}

#[test]
fn a_name_does_not_clear_a_nil_channel_in_a_helper() {
    let lone = |frames: &str| verdict(&three(|_| vec![one(10, "chan receive (nil chan)", &[frames])]));
    assert_eq!(lone("main.awaitTurn:71 < main.fetch:75"), "inconclusive");
    assert_eq!(lone("main.Run:71"), "clear");
}

#[test]
fn a_function_that_waits_for_the_pipe_writer_that_it_started_is_a_hang() {
    let write = "io.(*pipe).write:86 < io.(*PipeWriter).Write:161 < main.statement:125 < main.archive.func1:110";
    let dumps = three(|_| {
        vec![
            one(1, "chan receive", &["main.archive:116", "main.main:148"]),
            one(10, "select", &[write]).started_by("main.archive", 1),
        ]
    });
    let report = series(&dumps).json(&["."]);
    assert_eq!(
        steps(&report),
        [
            "the main goroutine waits to receive from a channel",
            "goroutine 10 has not finished, and waits for the other end of an io.Pipe"
        ]
    );
}

#[test]
fn a_writer_that_standard_code_calls_is_no_generator() {
    let copier = one(10, "chan send", &["main.(*Lines).Write:35 < io.copyBuffer:431 < io.Copy:388"]);
    assert_eq!(findings(&three(|_| vec![copier.clone()])), ["hang main.(*Lines).Write"]);
}

#[test]
fn without_ids_a_steady_rise_in_the_background_is_not_clear() {
    let counts = [9, 11, 14];
    let sleepers = |moment: u64| vec![crowd(10, counts[moment as usize], "sleep", &[SLEEP, "main.heartbeat:50"])];
    assert_eq!(verdict(&three_counted(sleepers)), "inconclusive");
}

#[test]
fn without_ids_a_queue_of_requests_that_only_grows_is_a_hang() {
    let queue = |moment| crowd(10, 2 + 2 * moment, "chan send", &["main.(*Sink).Put:259", REQUEST]);
    assert_eq!(findings(&three_counted(|moment| vec![queue(moment)])), ["hang main.(*Sink).Put"]);
}

#[test]
fn a_line_in_a_library_that_requests_pass_through_is_no_place_to_rest() {
    let call = "github.com/acme/zk.(*Conn).request:968";
    let stuck = one(10, "chan receive", &[call, "main.refreshFlags:48"]);
    let beside_requests =
        three(|moment| vec![stuck.clone(), one(20 + moment, "chan receive", &[call, "main.setting:56", REQUEST])]);
    assert_eq!(findings(&beside_requests), ["hang main.refreshFlags"]);
    assert_quiet(&three(|_| vec![stuck.clone()]));
}

#[test]
fn without_ids_a_locks_waiters_are_counted_together() {
    let dumps = three_counted(|moment| {
        let waiting =
            |id, count, caller| crowd(id, count, "sync.Mutex.Lock", &[&mutex(8), "main.(*DB).Txn:73", caller, REQUEST]);
        vec![
            waiting(10, [2, 3, 5][moment as usize], "main.putUser:19"),
            waiting(30, 1 + 2 * moment, "main.putGroup:25"),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*DB).Txn"]);
}

#[test]
fn without_ids_one_request_that_waits_for_its_calls_is_no_finding() {
    let parent = one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.gather:82", REQUEST]);
    let child = one(11, "select", &[ROUND_TRIP, "main.gather.func1:55"]).started_by("main.gather", 10);
    let crowds = |_| vec![parent.clone(), child.clone()];
    assert_quiet(&three_counted(crowds));
    assert_eq!(findings(&three(crowds)), ["hang main.gather <- main.gather.func1"]);
}

#[test]
fn a_select_in_one_call_to_a_library_is_not_clear() {
    let lone = |frames: &[&str]| verdict(&three(|_| vec![one(10, "select", frames)]));
    let call = "github.com/acme/socket.(*Conn).Ping:212";
    assert_eq!(lone(&[call, "main.checkPeer:40", "main.keepAlive:30"]), "inconclusive");
    assert_eq!(lone(&["github.com/acme/socket.(*Conn).Next:90", "main.consume:30"]), "clear");
}

#[test]
fn a_function_that_a_once_runs_is_meant_to_return() {
    let lone = |frames: &str| verdict(&three(|_| vec![one(10, "select", &[frames])]));
    let inner = "github.com/acme/proxy.(*Conn).greet:150";
    let once = "sync.(*Once).doSlow:78 < sync.(*Once).Do:69";
    assert_eq!(lone(&format!("{inner} < {once} < github.com/acme/proxy.(*Conn).Addr:120")), "inconclusive");
    assert_eq!(lone(&format!("{inner} < github.com/acme/proxy.(*Conn).Addr:120")), "clear");
}
