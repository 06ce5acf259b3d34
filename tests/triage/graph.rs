//! Objects are told apart, work is seen without a framework, and a chain is followed to its root.

use crate::common::dump::*;
use crate::common::{array, series};
use crate::{assert_quiet, findings, place, steps, verdict};

#[test]
fn one_line_in_seven_objects_is_seven_locks() {
    let pair = |n: u64| {
        let (object, lock) = (0xc0010000 + 0x1000 * n, mutex(0xc0010008 + 0x1000 * n));
        let close = |line| format!("main.(*Link).Close({object:#x}):{line}");
        [
            one(10 + n, "sync.Mutex.Lock", &[&lock, &close(20), REQUEST]),
            one(30 + n, "chan receive", &[&close(26), "main.(*Link).read:60"]),
        ]
    };
    let report = series(&three(|_| (0..7).flat_map(pair).collect())).json(&["."]);
    assert_eq!(
        steps(&report)[..2],
        [
            "7 HTTP requests wait to lock one of L1 to L7",
            "7 goroutines probably hold one of L1 to L7, and wait to receive from a channel"
        ]
    );
}

#[test]
fn a_line_at_which_two_goroutines_stand_is_not_under_the_lock() {
    let (size, cache) = (mutex(0xc0001008), mutex(0xc0005000));
    let put = "main.(*Blocks).put(0xc0001000):30";
    let dumps = three(|_| {
        vec![
            one(10, "sync.Mutex.Lock", &[&size, "main.(*Blocks).evicted(0xc0001000):24", "a.io/lru.(*C).Add:43", put]),
            one(11, "sync.Mutex.Lock", &[&cache, "a.io/lru.(*C).Add:42", put]),
            one(12, "sync.Mutex.Lock", &[&cache, "a.io/lru.(*C).Len:90", "main.(*Blocks).usage(0xc0001000):46"]),
        ]
    });
    let [found] = &findings(&dumps)[..] else { panic!("expected one finding") };
    assert!(found.starts_with("deadlock") && found.contains("usage"), "{found}");
}

#[test]
fn two_locks_of_one_object_are_two_faults() {
    let dumps = three(|_| {
        vec![
            crowd(10, 5, "sync.Mutex.Lock", &[&mutex(0xc0001000), "main.(*Store).flush(0xc0001000):14"]),
            one(20, "chan send", &["main.(*Store).flush(0xc0001000):15"]),
            crowd(30, 6, "sync.Mutex.Lock", &[&mutex(0xc0001008), "main.(*Store).note(0xc0001000):20"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*Store).flush <- main.(*Store).flush", "hang main.(*Store).note"]);
}

#[test]
fn a_name_excuses_no_plain_receive() {
    let crowd = crowd(10, 40, "chan receive, 45 minutes", &["main.watchStatus:20", "main.handle:30", REQUEST]);
    assert_eq!(verdict(&three(|_| vec![crowd.clone()])), "inconclusive");
}

#[test]
fn a_function_named_stop_that_waits_for_a_signal_is_no_finding() {
    let main = one(1, "chan receive", &["main.(*App).Stop:20", "main.main:50"]);
    assert_quiet(&three(|_| vec![main.clone(), one(10, "select", &["main.(*App).tend:70"])]));
}

#[test]
fn a_goroutine_past_the_line_where_its_siblings_rest_is_in_the_middle_of_work() {
    let resting = crowd(10, 4, "IO wait", &[READ, "main.(*Peer).next:10", "main.(*Peer).converse:40"]);
    let away = crowd(20, 2, "chan receive", &["main.(*Peer).ask:25", "main.(*Peer).converse:44"]);
    assert_eq!(findings(&three(|_| vec![resting.clone(), away.clone()])), ["hang main.(*Peer).ask"]);
    assert_quiet(&three(|_| vec![away.clone()]));
}

#[test]
fn connections_of_which_none_reads_are_not_clear() {
    let accept = "internal/poll.runtime_pollWait:351 < internal/poll.(*FD).Accept:613 < net.(*TCPListener).Accept:380";
    let listener = one(5, "IO wait", &[accept, "main.admit:12"]);
    let connections = crowd(10, 30, "select", &["main.confirm:20", "main.talk:40"]).started_by("main.admit", 5);
    assert_eq!(verdict(&three(|_| vec![listener.clone(), connections.clone()])), "inconclusive");
    let server = one(5, "IO wait", &[accept, "net/http.Serve:2971", "main.admit:12"]);
    assert_eq!(verdict(&three(|_| vec![server.clone(), connections.clone()])), "clear");
}

#[test]
fn a_select_in_a_librarys_call_is_no_long_poll() {
    let writers = crowd(10, 3, "select", &["github.com/acme/kv.(*DB).Put:330", "main.save:17", REQUEST]);
    assert_eq!(findings(&three(|_| vec![writers.clone()])), ["hang main.save"]);
}

#[test]
fn callers_that_time_out_and_retry_are_not_clear() {
    let calls = |first_id| crowd(first_id, 3, "select", &[ROUND_TRIP, "main.forward:20", REQUEST]);
    assert_eq!(verdict(&three(|moment| vec![calls(if moment < 2 { 10 } else { 20 })])), "inconclusive");
    assert_eq!(verdict(&three(|moment| vec![calls(10 + 10 * moment)])), "clear");
}

#[test]
fn a_queue_for_slots_and_stalled_uploads_in_those_slots_are_one_finding() {
    let upload = "net/http.(*body).Read:845 < main.parse:30 < main.limit:44 < main.insert:60";
    let holders = crowd(10, 8, "IO wait", &[READ, upload, REQUEST]);
    let queue = crowd(30, 5, "select", &["main.limit:47", "main.insert:60", REQUEST]);
    let [found] = &findings(&three(|_| vec![holders.clone(), queue.clone()]))[..] else { panic!("expected one") };
    assert!(found.ends_with("<- main.parse"), "{found}");
}

#[test]
fn an_idle_loop_is_not_dragged_along_and_an_idle_pool_is_not_in_doubt() {
    let dumps = three(|_| {
        vec![
            crowd(10, 6, "select", &[ROUND_TRIP, "main.(*Gate).forward:20", REQUEST]),
            crowd(20, 4, "select, 18 minutes", &["main.(*Gate).Accept:83", "main.(*Gate).serve:90"]),
            crowd(100, 300, "select, 18 minutes", &["main.(*Jobs).work:30"]).started_by("main.(*Jobs).resize", 7),
        ]
    });
    let report = series(&dumps).json(&["."]);
    let process = &report["processes"][0];
    assert_eq!((array(&process["findings"][0]["related"]).len(), array(&process["undecided"]).len()), (0, 0));
}

#[test]
fn a_package_of_golang_org_x_is_a_library_like_any_other() {
    let list = "golang.org/x/crypto/ssh.(*forwardList)";
    let closing = [&mutex(0xc0001000), &format!("{list}.remove:20"), "main.stop:30", REQUEST];
    let dumps =
        three(|_| vec![one(10, "sync.Mutex.Lock", &closing), one(11, "chan send", &[&format!("{list}.forward:40")])]);
    assert_eq!(findings(&dumps), [format!("hang main.stop <- {list}.forward")]);
}

#[test]
fn a_crowd_in_one_c_call_or_at_one_pool_shows_in_one_dump() {
    let in_c =
        series(&[debug1(0, &[crowd(10, 640, "syscall", &["main._Cfunc_draw:96", "main.render:33"])])]).json(&["."]);
    assert_eq!(place(&in_c["processes"][0], &in_c["processes"][0]["undecided"][0]["bucket"]), "main._Cfunc_draw");
    let at_pool = crowd(10, 900, "select", &["database/sql.(*DB).conn:1369", "main.load:20"]);
    assert_eq!(findings(&[debug1(0, &[at_pool])]), ["hang main.load"]);
}

#[test]
fn a_wrapper_of_a_connection_is_not_the_frame_to_open() {
    let uploads =
        crowd(10, 3, "IO wait", &[WRITE, "net.(*conn).Write:208", "main.(*meter).Write:12", "main.export:40"]);
    assert_eq!(findings(&three(|_| vec![uploads.clone()])), ["hang main.export"]);
}

#[test]
fn requests_and_background_loops_are_counted_apart() {
    let names = "main.(*Roster).Names:44";
    let dump = debug2(
        0,
        &[
            one(10, "sync.RWMutex.RLock, 35 minutes", &[READ_LOCK, names, REQUEST]),
            one(11, "sync.RWMutex.RLock, 410 minutes", &[READ_LOCK, names, "main.sweep:19"]),
        ],
    );
    let finding = &series(&[dump]).json(&["."])["processes"][0]["findings"][0];
    assert_eq!(finding["loss"], "1 HTTP request has waited 35 minutes by Go's estimate");
    assert!(finding["evidence"].to_string().contains("has lasted 410 minutes"), "{finding:#}");
}

#[test]
fn a_callback_that_waits_in_its_own_library_is_the_root_of_the_stages_behind_it() {
    let [wait, route, read, decode] = ["(*Token).Wait:73", "(*Router).route:171", "read.func1:131", "decode.func1:219"]
        .map(|function| format!("github.com/acme/mq.{function}"));
    let dumps = three(|_| {
        vec![
            one(10, "chan receive", &[&wait, "main.onCommand:21", &route]),
            one(11, "chan send", &[&read]),
            one(12, "chan send", &[&decode]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.onCommand <- main.onCommand"]);
}

#[test]
fn a_reader_that_calls_back_into_its_library_is_said_to_risk_waiting_for_itself() {
    let [call, handling, reading] =
        ["Call:428", "read:553", "read:540"].map(|function| format!("github.com/acme/rpc.(*Conn).{function}"));
    let dumps = three(|_| {
        vec![one(10, "select", &[&call, "main.handle:19", &handling]), one(11, "IO wait", &[READ, &reading])]
    });
    let steps = crate::steps(&series(&dumps).json(&["."]));
    assert!(steps[1].contains("rpc.(*Conn).read called main.handle") && steps[1].ends_with("for itself"), "{steps:?}");
}

#[test]
fn a_lone_goroutine_that_stays_in_one_call_to_a_library_is_not_clear() {
    let lone = |state, frames: &[&str]| three(|_| vec![one(10, state, frames)]);
    let dial = lone("IO wait", &[READ, "github.com/acme/ftp.Dial:164", "main.refresh:22", "main.watch:34"]);
    assert_eq!(findings(&dial), ["hang main.refresh"]);
    let wait = "github.com/acme/pool.(*Task).Wait:165";
    assert_eq!(verdict(&lone("chan receive", &[wait, "main.sendAll:42", "main.dispatch:28"])), "inconclusive");
    assert_eq!(verdict(&lone("chan receive", &[wait, "main.run:42", "main.launch:28"])), "clear");
    assert_eq!(verdict(&lone("IO wait", &[READ, "github.com/acme/mq.Next:9", "main.pull:22", "main.a:34"])), "clear");
}

#[test]
fn a_sender_waits_for_the_stuck_request_that_started_it() {
    let pair = |n: u64| {
        [
            one(10 + n, "IO wait", &[WRITE, "main.(*API).query:44", REQUEST]),
            one(
                20 + n,
                "chan send",
                &["example.com/shop/plan.(*Plan).Send:107", "example.com/shop/plan.(*Plan).run:334"],
            )
            .started_by("example.com/shop/plan.(*Plan).Start", 10 + n),
        ]
    };
    assert_eq!(findings(&three(|_| (0..4).flat_map(pair).collect())), ["hang main.(*API).query <- main.(*API).query"]);
}

#[test]
fn goroutines_that_match_stuck_requests_one_for_one_are_the_same_fault() {
    let beside = |sessions: u64| {
        three(|moment| {
            vec![
                crowd(100, 25 + 5 * moment, "chan receive", &["main.fetch:49", "main.cat:60", REQUEST]),
                crowd(300, sessions + 5 * moment, "select", &["github.com/acme/swap.(*Session).run:319"]),
            ]
        })
    };
    assert_eq!(findings(&beside(26)), ["hang main.fetch"]);
    assert_eq!(findings(&beside(60)).len(), 2);
}

#[test]
fn a_transaction_inside_a_transaction_is_its_own_holder() {
    let view = "a.io/db.(*DB).Begin:1117 < a.io/db.(*DB).managed:989 < main.count:24";
    let update = "a.io/db.(*DB).Begin:1115 < a.io/db.(*DB).managed:989 < main.add:17";
    let dumps = three(|_| {
        vec![
            crowd(10, 5, "sync.RWMutex.RLock", &[READ_LOCK, view, REQUEST]),
            one(20, "sync.RWMutex.RLock", &[READ_LOCK, view, "a.io/db.(*DB).managed:1011 < main.list:40", REQUEST]),
            one(21, "sync.RWMutex.Lock", &[WRITE_LOCK, update]),
        ]
    });
    assert_eq!(findings(&dumps), ["deadlock main.count <- main.count"]);
}

#[test]
fn a_stuck_loop_is_a_better_cause_than_another_client_that_is_further_on() {
    let dumps = three(|moment| {
        vec![
            crowd(100, 2 + 4 * moment, "select", &["a.io/mux.(*Session).Open:106", "main.forward:20", REQUEST]),
            one(10, "select", &["a.io/mux.(*Stream).Write:117", "main.forward:23", REQUEST]),
            one(11, "IO wait", &[WRITE, "a.io/mux.(*Session).sendLoop:317"]),
        ]
    });
    assert_eq!(findings(&dumps)[0], "hang main.forward <- a.io/mux.(*Session).sendLoop");
}

#[test]
fn the_callers_of_one_pool_wait_for_the_one_that_asks_twice() {
    let acquire = "sync.(*Cond).Wait:71 < main.(*Pool).Acquire:36";
    let waiting = |id, count, callers| crowd(id, count, "sync.Cond.Wait", &[acquire, callers, REQUEST]);
    let crowds = [
        waiting(100, 30, "main.list:15"),
        waiting(200, 9, "main.reserve:24"),
        waiting(10, 4, "main.exec:8 < main.reserve:33"),
    ];
    let report = series(&three(|_| crowds.to_vec())).json(&["."]);
    assert_eq!(array(&report["processes"][0]["findings"]).len(), 1);
    assert!(steps(&report).iter().any(|step| step.starts_with("4 HTTP requests probably have what the waiters in")));
}

#[test]
fn a_librarys_shutdown_that_keeps_polling_is_a_hang() {
    let main = one(1, "sleep", &[SLEEP, "a.io/web.(*Server).Shutdown:1839", "main.main:28"]);
    assert_eq!(findings(&three(|_| vec![main.clone()])), ["hang main.main"]);
}

#[test]
fn jobs_that_stay_in_a_librarys_select_are_not_clear_as_a_pool_would_be() {
    let job = |id, starter| {
        one(id, "select", &["a.io/sem.(*Sem).Acquire:120", "main.resize:29"]).started_by("main.submit", starter)
    };
    assert_eq!(verdict(&three(|_| vec![job(10, 5), job(11, 6)])), "inconclusive");
    assert_eq!(verdict(&three(|_| vec![job(10, 1), job(11, 1)])), "clear");
}
