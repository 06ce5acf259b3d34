//! Each kind of evidence for a lock's holder, or for another cause.

use serde_json::Value;

use crate::common::dump::*;
use crate::common::{array, series};
use crate::{findings, place, steps, verdict};

const LOCK: u64 = 0xc0001008;
const GET: &str = "main.(*Rates).get(0xc0001000):20";

fn waiters(count: u64) -> Crowd {
    crowd(1000, count, "sync.Mutex.Lock", &[&mutex(LOCK), GET, "main.(*Desk).quote:50", REQUEST])
}

fn locking(frames: &[&str]) -> Crowd {
    one(10, "sync.Mutex.Lock", &[&mutex(LOCK), &frames.join(" < ")])
}

fn writer(id: u64, frame: &str) -> Crowd {
    one(id, "IO wait", &[WRITE, frame])
}

/// The `chain` or the `candidates` of the first finding, each as `function: reason`.
fn links(dumps: &[String], field: &str) -> Vec<String> {
    let report = series(dumps).json(&["."]);
    let process = &report["processes"][0];
    let describe = |link: &Value| format!("{}: {}", place(process, &link["awaited"]), link["reason"].as_str().unwrap());
    array(&process["findings"][0][field]).iter().map(describe).collect()
}

#[track_caller]
fn assert_link(dumps: &[String], field: &str, function: &str, reason: &str) {
    let links = links(dumps, field);
    let fits = |link: &str| link.starts_with(&format!("{function}: ")) && link.contains(reason);
    assert!(matches!(links.as_slice(), [only] if fits(only)), "{links:?}");
}

#[track_caller]
fn assert_cause(crowds: &[Crowd], function: &str, reason: &str) {
    assert_link(&three(|_| crowds.to_vec()), "chain", function, reason);
}

#[test]
fn a_holder_is_named_with_the_best_evidence_that_there_is() {
    let best_first = [
        ("main.(*Rates).get", ":24", "got further in main.(*Rates).get"),
        ("main.(*Rates).saveLocked", "(0xc0001000):70", "whose name says that a lock is held"),
        ("main.(*Rates).save", "(0xc0001000):80", "on the same object"),
        ("main.(*Desk).quote", ":55", "got further in main.(*Desk).quote"),
        ("main.(*Rates).export", ":90", "same type, Rates"),
        ("main.audit", ":99", "the same package"),
    ];
    for (best, (function, _, reason)) in best_first.iter().enumerate() {
        let writers =
            best_first[best..].iter().zip(20..).map(|((name, rest, _), id)| writer(id, &format!("{name}{rest}")));
        assert_cause(&writers.chain([waiters(5)]).collect::<Vec<_>>(), function, reason);
    }
}

#[test]
fn a_waiter_is_its_own_holder_only_by_reentry_or_a_locked_function() {
    assert_cause(
        &[locking(&[GET, "main.notify:5", "main.(*Rates).set:30"])],
        "main.(*Rates).get",
        "still in main.(*Rates).set",
    );
    assert_cause(&[locking(&[GET, "main.(*Rates).setLocked:30"])], "main.(*Rates).get", "whose name says");
    let through_helper = three(|_| vec![locking(&[GET, "main.(*Rates).set:30"])]);
    assert_eq!(findings(&through_helper), ["hang main.(*Rates).get"]);
    assert_link(&through_helper, "candidates", "main.(*Rates).get", "same type, Rates");
}

#[test]
fn a_stranger_that_stopped_in_the_same_dumps_is_the_holder() {
    let at = |moment| if moment < 2 { vec![] } else { vec![waiters(5), writer(20, "example.com/audit.save:9")] };
    let dumps: Vec<_> = (0..5).map(|moment| debug2(moment, &at(moment))).collect();
    assert_link(&dumps, "chain", "example.com/audit.save", "stopped when the others did");
}

#[test]
fn equally_likely_holders_are_three_candidates_and_no_cause() {
    let writers = (20..25).map(|id| writer(id, &format!("main.(*Rates).save{id}:80")));
    let dumps = three(|_| writers.clone().chain([waiters(5)]).collect());
    assert_eq!(findings(&dumps)[0], "hang main.(*Rates).get");
    assert_eq!(links(&dumps, "candidates").len(), 3);
}

#[test]
fn the_holder_is_found_among_hundreds_of_its_type() {
    let others = (100..600).map(|id| writer(id, &format!("main.(*Rates).save({:#x}):{id}", 0xc1000000 + 0x1000 * id)));
    let holder = writer(700, "main.(*Rates).sync(0xc0001000):700");
    assert_cause(&others.chain([waiters(5), holder]).collect::<Vec<_>>(), "main.(*Rates).sync", "on the same object");
}

#[test]
fn a_growing_queue_behind_a_stuck_lock_is_a_hang_that_is_piling_up() {
    let crowds = |moment| vec![waiters(20 + 20 * moment), writer(20, "main.(*Rates).get:24")];
    for dumps in [three(crowds), three_counted(crowds)] {
        assert_eq!(findings(&dumps), ["hang main.(*Rates).get <- main.(*Rates).get"]);
        assert!(series(&dumps).run(&["."]).stdout.contains("60 HTTP requests are piling up"));
    }
}

#[test]
fn callers_of_a_singleflight_wait_for_its_leader() {
    let call = |line| format!("golang.org/x/sync/singleflight.(*Group).Do:{line} < main.price:30 < {REQUEST}");
    let followers = crowd(10, 8, "sync.WaitGroup.Wait", &[WAIT_GROUP, &call(99)]);
    assert_cause(
        &[followers, one(30, "select", &[ROUND_TRIP, "main.load:40", &call(113)])],
        "main.load",
        "got further",
    );
}

#[test]
fn callers_of_a_full_pool_wait_for_those_that_have_its_slots() {
    let queue = crowd(10, 8, "chan send", &["main.render:30", REQUEST]);
    let users = crowd(30, 4, "select", &[ROUND_TRIP, "main.load:40", "main.render:33", REQUEST]);
    assert_cause(&[queue, users], "main.load", "got further");
}

#[test]
fn a_shutdown_waits_for_its_last_request() {
    let shutdown = one(1, "select", &["net/http.(*Server).Shutdown:3180", "main.main:50"]);
    let request = one(30, "chan receive", &["main.await:40", "main.export:33", REQUEST]);
    assert_cause(&[shutdown, request], "main.await", "still being served");
}

#[test]
fn a_close_waits_for_the_one_worker_of_its_type() {
    let closer = one(1, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Mailer).Close:30", "main.main:50"]);
    let worker = one(30, "chan receive", &["main.(*Mailer).deliver:40"]).started_by("main.NewMailer", 1);
    assert_cause(&[closer, worker], "main.(*Mailer).deliver", "same type, Mailer");
}

#[test]
fn a_helper_that_calls_an_exported_method_of_its_type_may_hold_that_methods_lock() {
    let asking = |id, callers: &str| one(id, "sync.Mutex.Lock", &[&mutex(0xc0001000), callers]);
    let mut crowds = vec![
        waiters(5),
        asking(30, "main.(*Rates).Pause(0xc0001000):86 < main.(*Rates).record:81 < main.(*Rates).run:49"),
        asking(31, "main.(*Rates).isPaused(0xc0001000):92 < main.(*Rates).sweep:17 < main.(*Rates).tend:11"),
    ];
    assert_cause(&crowds, "main.(*Rates).Pause", "still in main.(*Rates).record");
    crowds.push(one(32, "chan send", &["main.(*Rates).lead(0xc0001000):49"]));
    let report = crate::series(&three(|_| crowds.clone())).json(&["."]);
    let finding = &report["processes"][0]["findings"][0];
    assert_eq!((finding["cause"].is_null(), array(&finding["candidates"]).len()), (true, 2), "{finding:#}");
}

#[test]
fn a_call_into_a_library_does_not_wait_for_the_programs_own_goroutines() {
    let call = "github.com/acme/radio.(*Conn).Subscribe:336";
    let request = one(10, "chan receive", &[call, "main.open:26", REQUEST]);
    let is_blamed = |child: &str, creator| {
        let child = one(11, "chan send", &[child]).started_by(creator, 10);
        let report = series(&three(|_| vec![request.clone(), child.clone()])).json(&["."]);
        steps(&report).iter().any(|step| step.starts_with("goroutine 11 has not finished"))
    };
    assert!(!is_blamed("main.host:38", "main.open"));
    assert!(is_blamed("github.com/acme/radio.relay:38", "github.com/acme/radio.(*Conn).Subscribe"));
}

#[test]
fn two_callers_at_one_line_of_a_library_do_not_blame_each_other() {
    let ping =
        |id, caller| one(id, "select", &["github.com/acme/socket.(*Conn).Ping:238", "main.(*Feed).measure:24", caller]);
    let dumps = three(|_| vec![ping(10, "main.(*Feed).read:40"), ping(11, "main.(*Feed).keepAlive:30")]);
    assert_eq!((findings(&dumps), verdict(&dumps)), (vec![], "inconclusive".to_owned()));
}

#[test]
fn a_lock_that_changes_hands_too_slowly_shows_where_its_holders_are() {
    let dumps = three(|moment| {
        vec![
            crowd(100 + 2 * moment, 10 + 20 * moment, "sync.Mutex.Lock", &[&mutex(8), "main.(*Reporter).send:118"]),
            one(10 + moment, "select", &[ROUND_TRIP, "main.(*Reporter).send:146"]),
        ]
    });
    let report = series(&dumps).run(&["."]).stdout;
    assert!(report.contains("too slowly") && report.contains("Possible holder of L1: goroutine 12"), "{report}");
}

#[test]
fn the_closure_that_launches_a_task_is_not_taken_for_a_locks_holder() {
    let asks = "github.com/acme/group.(*Group).Go:122 < main.poll:23";
    let under = |outer: &str| findings(&three(|_| vec![one(10, "sync.Mutex.Lock", &[&mutex(8), asks, outer])]));
    assert_eq!(under("github.com/acme/group.(*Group).start.func1:206"), ["hang main.poll"]);
    assert_eq!(under("github.com/acme/group.(*Group).Each:60 < main.work:9"), ["deadlock main.poll <- main.poll"]);
}

#[test]
fn a_request_in_close_waits_for_the_loops_of_its_type() {
    let closer = one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Writer).Close:57", "main.reload:41", REQUEST]);
    let batcher = one(11, "chan receive", &["main.(*Queue).get:95", "main.(*Writer).spawn.func1:54"]);
    let report = series(&three(|_| vec![closer.clone(), batcher.clone()])).json(&["."]);
    assert_eq!(steps(&report)[1], "goroutine 11 may be holding up goroutine 10, and waits to receive from a channel");
}

#[test]
fn the_programs_middleware_is_not_where_a_librarys_handler_waits() {
    let handler = "github.com/acme/limit.(*Limiter).Max:182 < net/http.HandlerFunc.ServeHTTP:2286";
    let waiters = crowd(10, 6, "sync.Mutex.Lock", &[&mutex(8), handler, "main.logged.func1:81", REQUEST]);
    assert_eq!(findings(&three(|_| vec![waiters.clone()])), ["hang github.com/acme/limit.(*Limiter).Max"]);
}

#[test]
fn a_command_waits_for_the_writer_that_takes_its_output() {
    let waiter = one(10, "syscall", &["os.(*Process).wait:60 < os/exec.(*Cmd).Wait:922 < main.convert:30", REQUEST]);
    let copier = one(11, "chan send", &["main.(*Lines).Write:14 < os/exec.(*Cmd).writerDescriptor.func1:596"]);
    let found =
        |parent| findings(&three(|_| vec![waiter.clone(), copier.clone().started_by("os/exec.(*Cmd).Start", parent)]));
    assert_eq!(found(10), ["hang main.convert <- main.(*Lines).Write"]);
    assert_eq!(found(77), [""; 0], "the writer belongs to another command");
}

#[test]
fn a_pool_waits_for_the_goroutines_that_have_transactions_open() {
    let dumps = |opener: u64| {
        three(|_| {
            vec![
                crowd(100, 6, "select", &["database/sql.(*DB).conn:1369 < main.balance:20", REQUEST]),
                one(10, "chan receive", &["main.settle:44"]),
                one(11, "chan receive", &["database/sql.(*Tx).awaitDone:2212"])
                    .started_by("database/sql.(*DB).beginDC", opener),
            ]
        })
    };
    assert_link(&dumps(10), "chain", "main.settle", "has opened a transaction");
    assert!(!findings(&dumps(77)).concat().contains("main.settle"));
}

#[test]
fn requests_that_pile_up_at_a_plain_receive_wait_for_those_further_on() {
    let dumps = three(|moment| {
        vec![
            crowd(100, 10 + 10 * moment, "chan receive", &["main.render:28", REQUEST]),
            crowd(20, 3, "IO wait", &[ROUND_TRIP, "main.fetch:12", "main.render:36", REQUEST]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.render <- main.fetch"]);
}

#[test]
fn senders_wait_for_a_loop_of_their_package_that_is_stuck_in_a_write() {
    let senders = crowd(100, 6, "chan send", &["main.(*Hub).tell:28", REQUEST]);
    assert_cause(&[senders, writer(10, "main.(*Client).pump:60")], "main.(*Client).pump", "the same package");
}

#[test]
fn candidates_that_came_to_one_line_by_different_calls_are_one_cause() {
    let senders = crowd(100, 6, "chan send", &["main.(*Mailer).queue:28", REQUEST]);
    let beside = |second: &str| {
        let first = writer(10, "main.(*Mailer).deliver:60 < main.(*Mailer).work:40");
        findings(&three(|_| {
            vec![senders.clone(), first.clone(), writer(11, &format!("{second} < main.(*Mailer).work:45"))]
        }))
    };
    assert_eq!(beside("main.(*Mailer).deliver:60")[0], "hang main.(*Mailer).queue <- main.(*Mailer).deliver");
    assert_eq!(beside("main.(*Mailer).archive:80")[0], "hang main.(*Mailer).queue");
}

#[test]
fn a_growing_queue_at_a_cond_waits_for_the_loop_that_is_away() {
    let dumps = three(|moment| {
        vec![
            crowd(100, 10 + 10 * moment, "sync.Cond.Wait", &["sync.(*Cond).Wait:71 < main.(*Log).append:28", REQUEST]),
            one(10, "select", &["main.(*Log).replicate:70", "main.(*Log).flush:50"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*Log).append <- main.(*Log).replicate"]);
}

#[test]
fn slow_calls_that_keep_every_slot_in_use_are_the_cause_of_a_growing_queue() {
    let dumps = three(|moment| {
        vec![
            crowd(100, 20 + 20 * moment, "chan send", &["main.process:19"]),
            crowd(10 + 3 * moment, 3, "IO wait", &[READ, "main.resize:12", "main.process:21"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.process <- main.resize"]);
}

#[test]
fn a_lock_whose_growing_queue_turns_over_is_said_to_change_hands() {
    let dumps = three(|moment| {
        let queue = [&mutex(LOCK), GET, "main.refresh:50"];
        vec![
            crowd(1000 + 8 * moment, 12 + 12 * moment, "sync.Mutex.Lock", &queue),
            one(999 + 8 * moment, "IO wait", &[READ, "main.fetch:12", "main.(*Rates).get:24", "main.refresh:50"]),
        ]
    });
    let steps = steps(&series(&dumps).json(&["."]));
    assert!(steps[1].starts_with("L1 changes hands") && steps[1].contains("main.fetch"), "{steps:?}");
}

#[test]
fn a_missing_unlock_is_not_blamed_while_a_goroutine_is_stopped_in_the_locked_type() {
    let main = one(1, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Rates).Wait:90", "main.main:50"]);
    let dumps = three(|_| vec![waiters(3), main.clone()]);
    assert_link(&dumps, "candidates", "main.main", "the same type, Rates");
    assert_eq!(findings(&dumps), ["hang main.(*Rates).get"]);
    assert_eq!(steps(&series(&dumps).json(&["."]))[1], "L1 has no sure holder; the possible ones are below");
}

#[test]
fn without_addresses_a_type_that_grows_in_step_with_the_waiters_holds_their_locks() {
    let dumps = three_counted(|moment| {
        let count = 6 + 9 * moment;
        vec![
            crowd(100, count, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*Meter).watch:30"]),
            crowd(200, count, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Meter).finish:60", "main.probe:9", REQUEST]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*Meter).watch <- main.(*Meter).finish"]);
}

#[test]
fn a_lone_receive_of_the_senders_type_is_a_candidate_but_an_idle_loop_is_not() {
    let beside = |count, state| {
        let senders = crowd(100, 6, "chan send", &["main.(*Digest).raise:39", REQUEST]);
        three(|_| vec![senders.clone(), crowd(10, count, state, &["main.(*Digest).gather:26"])])
    };
    assert_link(&beside(1, "chan receive"), "candidates", "main.(*Digest).gather", "a guess");
    assert_eq!(findings(&beside(1, "chan receive")), ["hang main.(*Digest).raise"]);
    for idle in [beside(1, "select"), beside(4, "chan receive")] {
        assert_eq!(links(&idle, "candidates"), [""; 0]);
    }
}

#[test]
fn an_http2_request_waits_for_its_writer_while_that_has_no_stream() {
    let (call, slot) =
        ("net/http.(*http2ClientConn).roundTrip", "net/http.(*http2ClientConn).awaitOpenSlotForStreamLocked");
    let writer = format!("sync.(*Cond).Wait:71 < {slot}:80 < net/http.(*http2clientStream).writeRequest:90");
    let dumps = three(|_| {
        vec![
            crowd(10, 3, "select", &[&format!("{call}:70"), "main.fetch:12", REQUEST]),
            one(20, "sync.Cond.Wait", &[&writer]).started_by(call, 10),
        ]
    });
    assert_eq!(findings(&dumps), [format!("hang main.fetch <- {slot}")]);
}

#[test]
fn requests_that_time_out_behind_a_loop_which_is_stuck_in_a_call_are_a_hang() {
    let dumps = |called: &str| {
        let called = format!("sync.(*Cond).Wait:71 < github.com/acme/files.(*Watcher).{called}:58");
        three(|moment| {
            vec![
                crowd(100 + 40 * moment, 40, "select", &["main.(*Box).upload:54", REQUEST]),
                one(20, "sync.Cond.Wait", &[&called, "main.(*Box).index:41", "main.(*Box).work:30"]),
            ]
        })
    };
    assert_eq!(findings(&dumps("Remove")), ["hang main.(*Box).upload <- main.(*Box).index"]);
    assert_eq!(findings(&dumps("Next")), [""; 0]);
}

#[test]
fn a_callback_that_reads_again_is_the_holder_and_not_the_writer_that_came_between() {
    let db = |frames: &str| frames.replace("db.", "github.com/acme/db.");
    let reader = db("db.(*DB).begin:60 < db.(*DB).View:70 < main.size:12 < main.index.func1:20 < db.(*DB).View:77");
    let writer = db("db.(*DB).grow:33 < db.(*Tx).Commit:90 < db.(*DB).Update:50 < main.put:30");
    let crowds =
        [one(7, "sync.RWMutex.RLock", &[READ_LOCK, &reader]), one(9, "sync.RWMutex.Lock", &[WRITE_LOCK, &writer])];
    assert_cause(&crowds, "main.size", "while it is still in db.(*DB).View");
}

#[test]
fn of_two_waiters_the_one_that_came_through_a_helper_is_only_a_candidate() {
    let through_helper = locking(&["main.(*Rates).isOpen:70", "main.(*Rates).Publish:84", "main.bid:34"]);
    assert_eq!(findings(&three(|_| vec![waiters(1), through_helper.clone()])).concat().matches("<-").count(), 0);
    assert_cause(&[waiters(4), through_helper], "main.(*Rates).isOpen", "a guess");
}

#[test]
fn a_stuck_loop_of_another_object_is_not_blamed() {
    let beside = |object: &str| {
        let senders = crowd(100, 6, "chan send", &["main.(*Mailer).queue(0xc0001000):28", REQUEST]);
        findings(&three(|_| vec![senders.clone(), writer(10, &format!("main.(*Mailer).work({object}):60"))]))
    };
    assert_eq!(beside("0xc0001000")[0], "hang main.(*Mailer).queue <- main.(*Mailer).work");
    assert!(beside("0xc0009000").contains(&"hang main.(*Mailer).queue".to_owned()));
}

#[test]
fn a_call_whose_body_is_still_being_sent_waits_for_that_body() {
    let beside = |state: &str, source: &str| {
        let body = "net/http.(*transferWriter).writeBody:370 < net/http.(*persistConn).writeLoop:2655";
        let writers = crowd(20, 3, state, &[source, body]).started_by("net/http.(*Transport).dialConn", 5);
        findings(&three(|_| vec![crowd(10, 3, "select", &[ROUND_TRIP, "main.backUp:52"]), writers.clone()]))
    };
    assert_eq!(
        beside(
            "select",
            "golang.org/x/time/rate.(*Limiter).wait:300 < golang.org/x/time/rate.(*Limiter).WaitN:250 < main.throttled.Read:20"
        ),
        [""; 0]
    );
    assert_eq!(beside("chan receive", "main.(*Archive).Read:20"), ["hang main.backUp <- main.(*Archive).Read"]);
}

#[test]
fn a_librarys_pipeline_is_not_read_backwards() {
    let stage = |id, name: &str| one(id, "chan send", &[&format!("github.com/Shopify/sarama.{name}")]);
    let last = stage(28, "(*asyncProducer).returnSuccesses:1314 < github.com/Shopify/sarama.(*broker).run:990");
    let crowds = [stage(26, "(*partition).dispatch:705"), last.started_by("github.com/Shopify/sarama.newBroker", 26)];
    let found = findings(&three(|_| crowds.to_vec()));
    assert!(found[0].contains("returnSuccesses") && !found[0].contains("dispatch"), "{found:?}");
}

#[test]
fn waiters_without_addresses_are_not_said_to_share_one_lock() {
    let evidence = |dumps: &[String]| series(dumps).json(&["."])["processes"][0]["findings"][0]["evidence"].to_string();
    assert!(evidence(&three_counted(|_| vec![waiters(8)])).contains("several locks"));
    assert!(!evidence(&three(|_| vec![waiters(8)])).contains("several locks"));
}

#[test]
fn a_callback_may_ask_for_its_librarys_lock_through_another_type() {
    let clock = |frames: &str| frames.replace("clock.", "github.com/acme/clock.");
    let queue = crowd(100, 6, "sync.Mutex.Lock", &[&mutex(LOCK), &clock("clock.(*Mock).Now:159 < main.report:41")]);
    let callback =
        locking(&[&clock("clock.(*Timer).Stop:256 < main.arrive:36 < clock.(*Mock).Add:79 < main.advance:21")]);
    assert_eq!(findings(&three(|_| vec![queue.clone(), callback.clone()])), ["deadlock main.arrive <- main.arrive"]);
}

#[test]
fn an_upload_does_not_excuse_another_call() {
    let body =
        "main.throttled.Read:20 < net/http.(*transferWriter).writeBody:370 < net/http.(*persistConn).writeLoop:2655";
    let dumps = three(|_| {
        vec![
            one(10, "select", &[ROUND_TRIP, "main.backUp:52"]),
            one(11, "sleep", &[SLEEP, body]).started_by("net/http.(*Transport).dialConn", 5),
            one(12, "select", &[ROUND_TRIP, "main.fetchRates:20", REQUEST]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.fetchRates"]);
}

#[test]
fn requests_that_queue_wait_for_the_worker_that_stays_in_its_job() {
    let dumps = three(|moment| {
        vec![
            crowd(100, 7 + 9 * moment, "chan send", &["main.(*Lanes).accept:24", REQUEST]),
            crowd(20, 3, "chan receive", &["main.drain:28"]),
            one(23, "select", &["k8s.io/retry.Do:103", "main.drain:29"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*Lanes).accept <- main.drain"]);
}

#[test]
fn a_step_that_waits_for_its_group_waits_for_the_child_that_stays_in_a_read() {
    let dumps = three(|moment| {
        vec![
            crowd(100, 1 + 5 * moment, "chan send", &["main.(*Backup).request:57", REQUEST]),
            one(21, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Backup).copyAll:39 < main.(*Backup).Run:26"]),
            one(
                60,
                "IO wait",
                &[READ, "encoding/gob.(*Decoder).Decode:206 < main.freeze:52 < main.(*Backup).copyAll.func1:37"],
            )
            .started_by("main.(*Backup).copyAll", 21),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*Backup).request <- main.freeze"]);
}

#[test]
fn a_crowd_that_is_past_a_write_lock_does_not_hold_it() {
    let dumps = three(|_| {
        vec![
            one(20, "sync.RWMutex.Lock", &[WRITE_LOCK, "main.(*Store).set:391", REQUEST]),
            crowd(100, 30, "chan send", &["main.(*Store).note:345 < main.(*Store).set:399", REQUEST]),
        ]
    });
    let findings = findings(&dumps);
    assert!(findings.contains(&"hang main.(*Store).set".to_owned()), "{findings:?}");
}

#[test]
fn a_wait_group_waits_for_recursive_work_whose_starters_have_ended() {
    let dumps = three(|_| {
        vec![
            one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.crawlSite:35", "main.schedule:60"]),
            crowd(20, 4, "chan send", &["main.crawl:17", "main.crawl.func1:24"]).started_by("main.crawl", 15),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.crawl <- main.crawl"]);
}

fn advice(dumps: &[String]) -> String {
    series(dumps).json(&["."])["processes"][0]["findings"][0]["check"].as_str().unwrap().to_owned()
}

#[test]
fn a_queued_callback_is_not_taken_for_the_holder_of_its_librarys_lock() {
    let dumps = three(|_| {
        let callback = [
            &mutex(0xc0001000),
            "a.io/mq.(*Conn).Url(0xc0001000):10",
            "main.complain:21",
            "a.io/mq.(*Conn).refuse.func1:90",
            "a.io/mq.(*Conn).dispatch(0xc0001000):50",
        ];
        vec![
            crowd(
                10,
                8,
                "sync.Mutex.Lock",
                &[&mutex(0xc0001000), "a.io/mq.(*Conn).Publish(0xc0001000):20", "main.post:5"],
            ),
            one(30, "sync.Mutex.Lock", &callback),
            one(31, "chan send", &["a.io/mq.(*Conn).refuse(0xc0001000):90", "a.io/mq.(*Conn).read(0xc0001000):70"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.post <- a.io/mq.(*Conn).refuse"]);
}

#[test]
fn a_crowd_of_parents_waits_for_the_children_that_each_of_them_has() {
    let dumps = three(|_| {
        let family = |number: u64| {
            let child = |id: u64, state: &str, frames: &[&str]| {
                one(id + number, state, frames).started_by("main.play", 100 + number)
            };
            let reader = (number < 3).then(|| child(300, "IO wait", &[READ, "main.readFrame:60", "main.inbound:50"]));
            let parent = one(100 + number, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.play:30", REQUEST]);
            [parent, child(200, "chan receive", &["main.outbound:40"])].into_iter().chain(reader)
        };
        (0..20).flat_map(family).collect()
    });
    assert_eq!(findings(&dumps), ["hang main.play <- main.outbound"]);
}

#[test]
fn a_wait_group_is_not_called_deserted_while_its_worker_waits_for_a_lock() {
    let dumps = three(|_| {
        vec![
            crowd(10, 3, "sync.Mutex.Lock", &[&mutex(0xc0001000), "main.(*Pool).save(0xc0001000):16", "main.tail:27"]),
            one(20, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Pool).Reload(0xc0001000):48", "main.onChange:54"]),
        ]
    });
    let steps = steps(&series(&dumps).json(&["."]));
    assert!(steps.iter().any(|step| step.contains("may form a cycle")), "{steps:?}");
}

#[test]
fn senders_behind_a_second_send_of_their_own_call_are_told_of_the_second_slot() {
    let dumps = three(|_| {
        vec![
            crowd(100, 60, "chan send", &["main.(*Store).putObject:19", "main.upload:28"]),
            crowd(10, 4, "chan send", &["main.(*Store).putPart:13", "main.(*Store).putObject:22", "main.upload:28"]),
        ]
    });
    assert!(advice(&dumps).contains("second slot"), "{}", advice(&dumps));
}

#[test]
fn only_a_writer_that_waits_for_readers_shows_a_second_read_lock() {
    let dumps = |writer: &str| {
        let reader = [READ_LOCK, "main.(*Menu).price:10", "main.(*Menu).walk:33", REQUEST];
        three(|_| {
            vec![
                one(20, "sync.Mutex.Lock", &[writer, "main.(*Menu).walk:30", REQUEST]),
                one(21, "sync.RWMutex.RLock", &reader),
            ]
        })
    };
    assert!(advice(&dumps(WRITE_LOCK)).contains("read-locks twice"));
    let behind_a_writer = advice(&dumps(&format!("{} < sync.(*RWMutex).Lock:150", mutex(0xc0001000))));
    assert!(behind_a_writer.contains("while it still holds it"), "{behind_a_writer}");
}

#[test]
fn a_flight_that_asks_for_its_own_key_waits_for_itself() {
    let flight = "golang.org/x/sync/singleflight.(*Group).Do";
    let nested = format!("{flight}:99 < main.resolve:21 < main.flatten:31 < {flight}:113 < main.resolve:21");
    let dumps = three(|_| vec![one(20, "sync.WaitGroup.Wait", &[WAIT_GROUP, &nested, REQUEST])]);
    assert!(advice(&dumps).contains("asks again for what it already holds"), "{}", advice(&dumps));
}

#[test]
fn workers_that_wait_for_tasks_in_their_own_queue_are_told_so() {
    let dumps = three(|moment| {
        vec![
            crowd(100, 20 + 10 * moment, "chan send", &["main.(*Pool).Submit:28", "main.query:51", REQUEST]),
            crowd(10, 4, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Engine).fanOut:47", "main.(*Pool).worker:24"]),
        ]
    });
    assert!(advice(&dumps).contains("its own queue"), "{}", advice(&dumps));
}
