use crate::common::dump::*;
use crate::common::series;
use crate::{assert_quiet, findings, steps, verdict};

#[test]
fn a_write_that_stays_blocked_is_a_hang() {
    assert_eq!(findings(&three(|_| vec![crowd(10, 3, "IO wait", &[WRITE, "main.push:20"])])), ["hang main.push"]);
    assert_quiet(&three(|moment| vec![crowd(10 + 3 * moment, 3, "IO wait", &[WRITE, "main.push:20"])]));
}

#[test]
fn an_unanswered_call_is_a_hang_but_a_long_poll_is_not() {
    let calls = |caller: &'static str| three(move |_| vec![crowd(10, 4, "select", &[ROUND_TRIP, caller, REQUEST])]);
    assert_eq!(findings(&calls("main.fetchRates:20")), ["hang main.fetchRates"]);
    assert_quiet(&calls("main.pollUpdates:20"));
}

#[test]
fn a_loop_caught_in_a_new_call_each_time_is_quiet() {
    assert_quiet(&three(|moment| {
        vec![crowd(10, 4, "select", &[ROUND_TRIP, &format!("main.scrape(0xc000{moment}000):20")])]
    }));
}

#[test]
fn a_keep_alive_connection_on_a_new_request_each_time_is_quiet() {
    assert_quiet(&three(|moment| {
        let helper = one(50 + moment, "IO wait", &[WATCH]);
        vec![
            one(10, "select", &[ROUND_TRIP, "main.proxy:20", REQUEST]),
            helper.started_by("net/http.(*connReader).startBackgroundRead", 10),
        ]
    }));
}

#[test]
fn a_request_may_rest_in_a_select_but_a_unary_call_may_not() {
    let unary = "google.golang.org/grpc.(*Server).processUnaryRPC:1400";
    assert_quiet(&three(|_| vec![crowd(10, 40, "select, 30 minutes", &["main.handleNews:20", REQUEST])]));
    assert_eq!(findings(&three(|_| vec![crowd(10, 2, "select", &["main.put:20", unary])])), ["hang main.put"]);
}

#[test]
fn a_full_semaphore_is_a_hang_unless_its_holders_are_at_work() {
    let queued = crowd(10, 9, "chan send", &["main.(*Till).charge:20", REQUEST]);
    let working = crowd(30, 5, "sleep", &[SLEEP, "main.(*Till).charge:22", REQUEST]);
    assert_eq!(findings(&three_counted(|_| vec![queued.clone()])), ["hang main.(*Till).charge"]);
    assert_quiet(&three_counted(|_| vec![queued.clone(), working.clone()]));
}

#[test]
fn a_send_whose_starter_is_gone_is_abandoned_but_a_generator_is_not() {
    let sender =
        |function: &'static str| three(move |_| vec![one(10, "chan send", &[function]).started_by("main.search", 77)]);
    assert_eq!(findings(&sender("main.search.func1:20")), ["hang main.search.func1"]);
    assert_quiet(&sender("main.serialNumbers:20"));
}

#[test]
fn back_pressure_is_quiet() {
    let stage = crowd(10, 12, "chan send", &["main.(*Line).pass:10", "main.(*Line).parse:20"]);
    assert_quiet(&three(|_| vec![stage.clone(), one(30, "sleep", &[SLEEP, "main.(*Line).commit:30"])]));
}

#[test]
fn a_huge_crowd_of_senders_needs_no_series() {
    assert_eq!(findings(&[debug2(0, &[crowd(10, 500, "chan send", &["main.compose:20"])])]), ["hang main.compose"]);
    assert_quiet(&[debug2(0, &[crowd(10, 500, "chan receive", &["main.work:20"])])]);
}

#[test]
fn a_parent_is_folded_with_the_child_that_it_waits_for() {
    let dumps = three(|_| {
        let child = one(11, "chan send", &["main.sum:30"]).started_by("main.closeBooks", 10);
        vec![one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.closeBooks:20"]), child]
    });
    assert_eq!(findings(&dumps), ["hang main.sum <- main.sum"]);
}

#[test]
fn a_stuck_event_loop_is_the_cause_of_the_callers_that_wait_for_it() {
    let callers = crowd(10, 6, "chan send", &["main.(*Hub).Post:20", REQUEST]);
    let dumps =
        three(|_| vec![callers.clone(), one(30, "chan send", &["main.(*Hub).evict:40", "main.(*Hub).loop:50"])]);
    assert_eq!(findings(&dumps), ["hang main.(*Hub).Post <- main.(*Hub).evict"]);
}

#[test]
fn a_wait_group_is_stuck_only_when_its_workers_are_gone() {
    let waiter = one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Batch).flush:20"]);
    let worker = one(11, "select", &["main.work:30"]).started_by("main.(*Batch).flush", 10);
    assert_eq!(findings(&three(|_| vec![waiter.clone()])), ["hang main.(*Batch).flush"]);
    assert_quiet(&three(|_| vec![waiter.clone(), worker.clone()]));
}

#[test]
fn a_nil_channel_is_a_fault_unless_it_is_a_stop_signal() {
    let receiver = |function: &'static str| three(move |_| vec![one(10, "chan receive (nil chan)", &[function])]);
    assert_eq!(findings(&receiver("main.(*List).propagate:20")), ["hang main.(*List).propagate"]);
    assert_quiet(&receiver("main.(*List).Run:20"));
}

#[test]
fn main_stalls_in_start_up_and_shutdown_but_not_at_its_final_wait() {
    let main = |state: &'static str, frames: [&'static str; 2]| {
        three(move |_| {
            vec![
                one(1, state, &[frames[0], frames[1], "main.main:50"]),
                one(10, "chan receive", &["main.(*Outbox).forward:70"]),
            ]
        })
    };
    assert_eq!(findings(&main("sleep", [SLEEP, "main.connectDatabase:20"])), ["hang main.connectDatabase"]);
    let closing = main("sync.WaitGroup.Wait", [WAIT_GROUP, "main.(*Outbox).Close:20"]);
    assert_eq!(findings(&closing), ["hang main.(*Outbox).Close <- main.(*Outbox).forward"]);
    assert_quiet(&main("sleep", [SLEEP, "main.syncOnce:20"]));
    assert_quiet(&main("sync.WaitGroup.Wait", [WAIT_GROUP, "main.(*Outbox).Run:20"]));
}

#[test]
fn a_request_that_never_stops_running_is_a_spin_but_a_busy_worker_is_not() {
    let at = |moment: u64| format!("main.pickName:{}", 20 + moment);
    assert_eq!(findings(&three(|moment| vec![one(10, "runnable", &[&at(moment), REQUEST])])), ["spin main.pickName"]);
    assert_quiet(&three(|moment| vec![one(10 + moment, "runnable", &[&at(moment), REQUEST])]));
    assert_quiet(&three(|_| vec![crowd(10, 2, "runnable", &["crypto/sha256.Sum256:60", "main.hash:20"])]));
}

#[test]
fn a_spin_that_is_caught_starting_a_collection_is_still_a_spin() {
    let request = |moment| one(10, if moment == 1 { "semacquire" } else { "runnable" }, &["main.pickName:20", REQUEST]);
    assert_eq!(findings(&three(|moment| vec![request(moment)])), ["spin main.pickName"]);
}

#[test]
fn an_upload_that_stays_is_undecided_until_it_has_stalled_for_minutes() {
    let upload =
        |state| three(|_| vec![one(10, state, &[READ, "net/http.(*body).Read:845", "main.store:20", REQUEST])]);
    assert_eq!(crate::common::series(&upload("IO wait")).json(&["."])["verdict"], "inconclusive");
    assert_eq!(findings(&upload("IO wait, 9 minutes")), ["hang main.store"]);
}

#[test]
fn slots_whose_queue_drains_are_no_finding_without_ids() {
    let busy = crowd(10, 6, "select", &[ROUND_TRIP, "main.fetch:20", "main.preload.func1:12"]);
    let queue = |count| crowd(100, count, "chan send", &["main.preload.func1:10"]);
    assert_quiet(&three_counted(|moment| vec![busy.clone(), queue(300 - 100 * moment)]));
    assert_eq!(findings(&three_counted(|_| vec![busy.clone(), queue(300)])).len(), 1);
}

#[test]
fn a_response_that_is_read_whole_is_a_call_and_no_stream() {
    let verdict = |reader: &str| {
        let sync =
            one(10, "IO wait", &[READ, "net/http.(*bodyEOFSignal).Read:2989", reader, "main.get:20", "main.sync:9"]);
        crate::series(&three(|_| vec![sync.clone()])).json(&["."])["verdict"].clone()
    };
    assert_eq!([verdict("io.ReadAll:712"), verdict("bufio.(*Scanner).Scan:219")], ["inconclusive", "clear"]);
}

#[test]
fn a_response_that_stalls_half_way_is_never_clear() {
    let verdict = |framing: &str, callers: &str| {
        let body = "net/http.(*body).Read:837 < net/http.(*bodyEOFSignal).Read:2989";
        let frames = [READ, framing, body, "encoding/json.(*Decoder).Decode:65", callers];
        crate::verdict(&three(|_| vec![one(10, "IO wait", &frames)]))
    };
    let (chunked, with_length) = ("net/http/internal.(*chunkedReader).Read:125", "io.(*LimitedReader).Read:479");
    let (request, stream) = (format!("main.quote:20 < {REQUEST}"), format!("main.streamQuotes:20 < {REQUEST}"));
    let closing = "example.org/rpc.(*Stream).Close:170 < main.refresh:32 < main.sync:9";
    for callers in [&request, "main.fetchPrices:20 < main.sync:9", closing] {
        assert_ne!(verdict(chunked, callers), "clear", "{callers}");
    }
    for callers in [&stream, "main.next:20 < main.watchPrices:9", "main.prices:9"] {
        assert_eq!(verdict(chunked, callers), "clear", "{callers}");
    }
    assert_ne!(verdict(with_length, "main.prices:9"), "clear");
    let stalled = [READ, with_length, "net/http.(*body).Read:837 < net/http.(*bodyEOFSignal).Read:2989 < main.sync:9"];
    assert_eq!(findings(&three(|_| vec![one(10, "IO wait, 5 minutes", &stalled)])), ["hang main.sync"]);
    let proxy = format!("net/http/httputil.(*ReverseProxy).copyResponse:640 < {REQUEST}");
    assert_eq!([verdict(with_length, &proxy), verdict(chunked, &proxy)], ["inconclusive", "clear"]);
}

#[test]
fn a_read_for_a_reply_is_a_finding_with_others_or_after_minutes() {
    let frames = [READ, "net/smtp.(*dataCloser).Close:283", "main.deliver:51", "main.sendAll:23"];
    let verdict = |count, state| crate::verdict(&three(|_| vec![crowd(10, count, state, &frames)]));
    let verdicts = [verdict(1, "IO wait"), verdict(3, "IO wait"), verdict(1, "IO wait, 5 minutes")];
    assert_eq!(verdicts, ["inconclusive", "suspect", "suspect"]);
}

#[test]
fn a_queue_for_a_file_lock_that_only_lengthens_is_a_finding_without_ids() {
    let queue = |count| crowd(10, count, "syscall", &["syscall.Flock:821", "main.lease:20", REQUEST]);
    assert_eq!(findings(&three_counted(|moment| vec![queue(3 + 3 * moment)])), ["hang main.lease"]);
}

#[test]
fn an_http2_body_is_no_wait_for_another_goroutine() {
    let body = "sync.(*Cond).Wait:71 < net/http.(*http2pipe).Read:3928 < net/http.http2transportResponseBody.Read:9852";
    let reading = one(10, "sync.Cond.Wait", &[body, "encoding/json.(*Decoder).Decode:65", "main.profile:20", REQUEST]);
    assert_eq!(crate::verdict(&three(|_| vec![reading.clone()])), "inconclusive");
}

#[test]
fn a_few_requests_that_all_give_up_at_a_semaphore_are_not_clear() {
    let acquire = "golang.org/x/sync/semaphore.(*Weighted).Acquire:74";
    let dumps = three(|moment| vec![crowd(100 + 10 * moment, 3, "select", &[acquire, "main.thumbnail:31", REQUEST])]);
    assert_eq!(crate::verdict(&dumps), "inconclusive");
}

#[test]
fn a_crowd_that_gives_up_at_a_pool_that_nobody_uses_is_a_hang() {
    let queue =
        |moment| crowd(100 + 50 * moment, 20, "select", &["database/sql.(*DB).conn:1369", "main.find:26", REQUEST]);
    let user = |moment| one(40 + moment, "IO wait", &[READ, "database/sql.ctxDriverQuery:48", "main.export:12"]);
    assert_eq!(findings(&three(|moment| vec![queue(moment)])), ["hang main.find"]);
    assert_eq!(findings(&three(|moment| vec![queue(moment), user(moment)])), [""; 0]);
}

#[test]
fn a_read_deep_in_a_step_of_a_loop_is_for_a_reply() {
    let reading = |site: &str| {
        let frames = [READ, "bufio.(*Reader).ReadString:499", site, "main.handlePacket:28", "main.dispatch:44"];
        verdict(&three(|_| vec![one(10, "IO wait", &frames)]))
    };
    assert_eq!([reading("main.resolve:24"), reading("main.readLine:24")], ["inconclusive", "clear"]);
}

#[test]
fn requests_that_pile_up_in_a_call_for_minutes_are_a_likely_hang() {
    let confidence = |gain: u64| {
        let calls = |first, count, state| crowd(first, count, state, &[ROUND_TRIP, "main.invoice:20", REQUEST]);
        let dumps = three(|moment| vec![calls(10, 8, "select, 5 minutes"), calls(100, gain * moment, "select")]);
        crate::series(&dumps).json(&["."])["processes"][0]["findings"][0]["confidence"].clone()
    };
    assert_eq!([confidence(6), confidence(0)], ["likely", "possible"]);
}

#[test]
fn a_callback_awaits_a_reply_in_either_form_of_receive() {
    let (called, caller) = ("github.com/acme/rpc.(*Server).Callback:420", "github.com/acme/rpc.(*Server).invoke:330");
    let dumps = three_counted(|_| vec![one(10, "chan receive", &[called, "main.checkFile:22", caller])]);
    // Only this hidden PC tells `reply, ok := <-ch` from `<-ch`. The last such record is the callback's.
    let with_ok = |dump: &String| {
        let (before, after) = dump.rsplit_once("0x418492").unwrap();
        format!("{before}0x4184b2{after}")
    };
    assert_eq!(findings(&dumps), ["hang main.checkFile"]);
    assert_eq!(findings(&dumps.iter().map(with_ok).collect::<Vec<_>>()), ["hang main.checkFile"]);
}

#[test]
fn a_main_that_keeps_making_one_call_is_not_clear() {
    let main = one(1, "chan receive", &["net.(*Resolver).LookupHost:194", "main.resolveDatabase:20", "main.main:9"]);
    let query = |id| one(id, "IO wait", &[READ, "net.(*Resolver).exchange:183"]).started_by("net.lookup", 1);
    assert_eq!(crate::verdict(&three(|moment| vec![main.clone(), query(100 + 50 * moment)])), "inconclusive");
}

#[test]
fn a_closure_that_a_constructor_made_is_no_start_up() {
    let sleeping_in = |caller: &str| three(|_| vec![one(1, "sleep", &["time.Sleep:363", caller, "main.main:9"])]);
    assert_eq!(findings(&sleeping_in("main.newServer:30")), ["hang main.newServer"]);
    assert_quiet(&sleeping_in("main.newCommand.func1:30"));
}

#[test]
fn a_rate_limit_that_has_given_no_turn_for_ages_is_not_clear() {
    let verdict = |state: &str| {
        let wait = "golang.org/x/time/rate.(*Limiter).wait:286";
        crate::verdict(&three(|_| vec![crowd(10, 3, state, &[wait, "main.crawl:25"])]))
    };
    assert_eq!([verdict("select, 45 minutes"), verdict("select, 4 minutes")], ["inconclusive", "clear"]);
}

#[test]
fn the_output_of_a_child_process_is_meant_to_come() {
    let waiting_in = |(method, callers): (&str, &str)| {
        let wait = "os.(*Process).Wait:340 < os/exec.(*Cmd).Wait:930";
        let frames = format!("{wait} < os/exec.(*Cmd).{method}:1018 < {callers}");
        crate::verdict(&three(|_| vec![one(10, "syscall", &[&frames])]))
    };
    let waits = [("Output", "main.cron:25"), ("Run", "main.convert:20 < main.cron:25"), ("Run", "main.supervise:25")];
    assert_eq!(waits.map(waiting_in), ["inconclusive", "inconclusive", "clear"]);
}

#[test]
fn main_is_in_the_middle_of_something_in_a_helper() {
    let main_in = |state: &str, frames: &str| three(|_| vec![one(1, state, &[frames, "main.main:9"])]);
    let dialling = format!("{READ} < net/smtp.NewClient:72 < net/smtp.Dial:65 < main.checkMailer:15");
    assert_eq!(findings(&main_in("IO wait", &dialling)), ["hang main.checkMailer"]);
    let reading = |reader: &str| main_in("IO wait", &format!("{READ} < {reader} < main.compile:16"));
    assert_eq!(verdict(&reading("io.ReadAll:712")), "inconclusive");
    assert_quiet(&reading("bufio.(*Scanner).Scan:219"));
    assert_eq!(verdict(&main_in("sleep", "time.Sleep:363 < main.acquireLock:17")), "inconclusive");
    assert_quiet(&main_in("sleep", "time.Sleep:363 < main.run:17"));
}

#[test]
fn a_producer_is_served_by_the_busy_workers_that_it_started() {
    let producer = one(10, "chan send", &["main.convertAll:25", "main.nightly:9"]);
    let workers =
        |state: &str, top: &str| crowd(20, 3, state, &[top, "main.resize:11"]).started_by("main.convertAll", 10);
    assert_eq!(findings(&three(|_| vec![producer.clone()])), ["hang main.convertAll"]);
    assert_eq!(findings(&three(|_| vec![producer.clone(), workers("sleep", "time.Sleep:363")])), [""; 0]);
}

#[test]
fn a_loop_named_like_a_stream_does_not_excuse_its_wait_for_a_reply() {
    let watching = |helper: &str| verdict(&three(|_| vec![one(10, "chan receive", &[helper, "main.watch:37"])]));
    assert_eq!([watching("main.reload:28"), watching("main.nextEvent:28")], ["inconclusive", "clear"]);
}

#[test]
fn callers_that_keep_giving_up_do_not_serve_the_loop_that_they_call() {
    let actor = one(8, "chan send", &["main.(*Ledger).loop:22"]);
    let caller = |id| one(id, "select", &["main.(*Ledger).Balance:27", "main.audit:45"]);
    assert_eq!(verdict(&three(|moment| vec![actor.clone(), caller(20 + moment)])), "inconclusive");
}

#[test]
fn a_dial_of_the_standard_library_is_meant_to_return() {
    let inside = |call: &str| three(|_| vec![one(10, "IO wait", &[READ, call, "main.ship:30", "main.forward:12"])]);
    assert_eq!(findings(&inside("crypto/tls.(*Conn).Handshake:1520 < crypto/tls.Dial:190")), ["hang main.ship"]);
    assert_quiet(&inside("crypto/tls.(*Conn).Read:1383"));
}

#[test]
fn only_the_takers_of_a_queue_rest_on_its_cond() {
    let waiting = |id, frames: &str| one(id, "sync.Cond.Wait", &["sync.(*Cond).Wait:71", frames]);
    let beside_a_taker = |frames: &str| {
        verdict(&three(|_| vec![waiting(10, "main.(*Ring).take(0xc0001000):40 < main.drain:9"), waiting(11, frames)]))
    };
    assert_eq!(beside_a_taker("main.(*Ring).put(0xc0001000):25 < main.fill:19"), "inconclusive");
    assert_eq!(beside_a_taker("main.(*Ring).take(0xc0001000):40 < main.index:29"), "clear");
}

#[test]
fn a_call_that_later_goroutines_get_past_is_a_hang() {
    let call = one(10, "select", &["a.io/rpc.(*Client).Call:80", "main.accept.func1:20"]).started_by("main.accept", 5);
    let job = |id, line: u64| {
        one(id, "sleep", &[SLEEP, &format!("main.accept.func1:{line}")]).started_by("main.accept", 1000 + id)
    };
    let mut second = call.clone().started_by("main.accept", 6);
    second.first_id = 11;
    let beside_jobs_at =
        |line| three(|moment| vec![call.clone(), second.clone(), job(100 + moment, line), job(200 + moment, line)]);
    assert_eq!(findings(&beside_jobs_at(24)), ["hang main.accept.func1"]);
    assert_quiet(&beside_jobs_at(16));
}

#[test]
fn without_ids_a_lone_call_in_every_dump_is_not_taken_for_traffic() {
    assert_eq!(verdict(&three_counted(|_| vec![one(10, "select", &[ROUND_TRIP, "main.report:30"])])), "inconclusive");
}

#[test]
fn a_name_does_not_clear_a_wait_group_that_one_dump_shows_with_no_worker() {
    let job = one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Office).runPayroll:41", "main.fire:58"]);
    let beside_a_loop_in = |dumps: &[u64]| {
        let other = |moment| crowd(11, u64::from(dumps.contains(&moment)), "select", &["main.(*Office).refresh:45"]);
        verdict(&three(|moment| vec![job.clone(), other(moment)]))
    };
    assert_eq!([beside_a_loop_in(&[1]), beside_a_loop_in(&[0, 1, 2])], ["inconclusive", "clear"]);
}

#[test]
fn a_job_that_reads_a_socket_for_minutes_is_a_hang() {
    let after = |state: &str, read: &str| {
        let job = one(10, state, &[read, "main.submit:39", "main.consume:55"]);
        verdict(&three(|_| vec![job.clone(), crowd(11, 2, "chan receive", &["main.consume:54"])]))
    };
    let pipe = "internal/poll.runtime_pollWait:351 < internal/poll.(*FD).Read:165 < os.(*File).Read:144";
    assert_eq!(after("IO wait, 4 minutes", READ), "suspect");
    assert_eq!([after("IO wait", READ), after("IO wait, 4 minutes", pipe)], ["inconclusive"; 2]);
}

#[test]
fn without_ids_a_full_pool_of_callers_and_slow_downloads_are_only_undecided() {
    for (state, frames) in
        [("select", [ROUND_TRIP, "main.geocode:20", "main.work:9"]), ("IO wait", [WRITE, "main.download:30", REQUEST])]
    {
        let level = |_| vec![crowd(10, 6, state, &frames)];
        assert_eq!([verdict(&three_counted(level)), verdict(&three(level))], ["inconclusive", "suspect"]);
        assert_eq!(verdict(&three_counted(|moment| vec![crowd(10, 6 + 20 * moment, state, &frames)])), "suspect");
    }
}

#[test]
fn one_child_process_may_take_its_time() {
    let after = |state: &str| verdict(&three(|_| vec![one(10, state, &[CHILD, "main.backUp:20", REQUEST])]));
    assert_eq!([after("syscall"), after("syscall, 9 minutes")], ["inconclusive", "suspect"]);
}

#[test]
fn a_late_arrival_at_a_level_count_is_not_said_to_stay() {
    let reading = |id, count| crowd(id, count, "IO wait", &[READ, "main.submit:39", "main.consume:55"]);
    let dumps =
        three(|moment| vec![reading(10, 1), reading(20, moment / 2), one(5, "chan receive", &["main.consume:54"])]);
    let report = crate::common::series(&dumps).json(&["."]);
    let summary = report["processes"][0]["undecided"][0]["summary"].as_str().unwrap();
    assert!(summary.starts_with("1 of 2 goroutines is waiting"), "{summary}");
}

#[test]
fn without_ids_several_goroutines_in_one_librarys_call_are_not_cleared() {
    let callers = |count| {
        three_counted(|_| {
            vec![crowd(10, count, "select", &["github.com/acme/sem.(*Sem).Acquire:120", "main.resize:29"])]
        })
    };
    assert_eq!([verdict(&callers(3)), verdict(&callers(1))], ["inconclusive", "clear"]);
}

#[test]
fn one_loop_in_a_later_receive_is_odd_where_more_rest_in_the_select() {
    let beside = |resting| {
        verdict(&three(|_| {
            vec![one(10, "chan receive", &["main.autosave:28"]), crowd(20, resting, "select", &["main.autosave:25"])]
        }))
    };
    assert_eq!([beside(9), beside(1)], ["inconclusive", "clear"]);
}

#[test]
fn workers_that_all_stay_in_a_read_are_clear_only_if_they_asked_for_input() {
    for (called, expected) in
        [("net/smtp.(*Client).Mail", ["suspect", "inconclusive"]), ("encoding/json.(*Decoder).Decode", ["clear"; 2])]
    {
        let crowds =
            |_| vec![crowd(10, 3, "IO wait", &[READ, &format!("{called}:60"), "main.deliver:51", "main.sendAll:23"])];
        assert_eq!([verdict(&three(crowds)), verdict(&three_counted(crowds))], expected, "{called}");
    }
}

#[test]
fn a_read_of_a_net_pipe_is_not_called_a_select() {
    let frames = ["net.(*pipe).read:159 < net.(*pipe).Read:142 < main.history:44", REQUEST];
    let report = series(&three(|moment| vec![crowd(10, 20 + 20 * moment, "select", &frames)])).json(&["."]);
    assert_eq!(steps(&report)[0], "60 HTTP requests wait for the other end of a net.Pipe");
}

#[test]
fn a_file_watcher_that_waits_to_send_an_event_is_not_idle() {
    let reader = "github.com/fsnotify/fsnotify.(*Watcher).readEvents:266";
    assert_eq!(verdict(&three(|_| vec![one(10, "select", &[reader])])), "suspect");
    assert_eq!(verdict(&three(|_| vec![one(10, "IO wait", &[READ, reader])])), "clear");
}

/// The verdict on one goroutine that stays in a wait.
fn verdict_on(id: u64, state: &str, frames: &str) -> String {
    crate::verdict(&three(|_| vec![one(id, state, &[frames])]))
}

#[test]
fn a_cond_in_a_helper_is_a_rest_only_where_the_helper_takes_input() {
    let on = |method: &str| {
        verdict_on(10, "sync.Cond.Wait", &format!("sync.(*Cond).Wait:71 < main.(*Window).{method}:41 < main.upload:46"))
    };
    assert_eq!([on("reserve"), on("Pop")], ["inconclusive", "clear"]);
}

#[test]
fn main_rests_in_a_select_only_near_the_top_of_its_stack_or_where_a_name_says_so() {
    let under_main = |frames: &str| verdict_on(1, "select", &format!("{frames} < main.main:71"));
    assert_eq!(under_main("main.acquireLease:47 < main.runMigrations:54"), "inconclusive");
    assert_eq!([under_main("main.dispatch:47"), under_main("main.serve:47 < main.execute:54")], ["clear"; 2]);
}

#[test]
fn a_name_like_a_streams_does_not_excuse_a_shutdown() {
    let frames = format!("{SLEEP} < main.(*Watcher).Shutdown:34 < main.finish:37 < main.main:71");
    assert_eq!(verdict_on(1, "sleep", &frames), "inconclusive");
}

#[test]
fn the_leader_of_a_singleflight_is_meant_to_return() {
    let frames = format!("{SLEEP} < main.refresh:49 < golang.org/x/sync/singleflight.(*Group).doCall:200");
    assert_eq!(verdict_on(10, "sleep", &frames), "inconclusive");
}

#[test]
fn a_retry_is_doubtful_only_while_the_same_goroutine_is_in_it() {
    let frames = "github.com/cenkalti/backoff/v4.doRetryNotify:112 < main.deliver:61 < main.outbox:70";
    let verdict =
        |turnover: u64| crate::verdict(&three(|moment| vec![one(10 + turnover * moment, "select", &[frames])]));
    assert_eq!([verdict(0), verdict(1)], ["inconclusive", "clear"]);
    let counted =
        |counts: [u64; 3]| three_counted(|moment| vec![crowd(10, counts[moment as usize], "select", &[frames])]);
    assert_eq!([[1, 1, 1], [1, 0, 1]].map(|counts| crate::verdict(&counted(counts))), ["inconclusive", "clear"]);
}

#[test]
fn a_worker_that_broadcasts_keep_waking_is_stuck_beside_idle_workers() {
    let verdict = |turnover: u64| {
        crate::verdict(&three(|moment| {
            let wait = format!("sync.runtime_notifyListWait(0xc0001010, {moment:#x}):617 < sync.(*Cond).Wait:71");
            let job = "main.(*Budget).Reserve(0xc0001000):20 < main.convert:29 < main.worker:36";
            let is_in_job = |id: u64| id == 10 + turnover * moment;
            let worker = |id| match is_in_job(id) {
                true => one(id, "sync.Cond.Wait", &[&wait, job]),
                false => one(id, "chan receive", &["main.worker:35"]),
            };
            (10..14).map(worker).collect()
        }))
    };
    assert_eq!([verdict(0), verdict(1)], ["suspect", "clear"]);
}

#[test]
fn a_loop_that_stays_where_requests_only_pass_is_doubtful() {
    let verdict = |requests: u64| {
        crate::verdict(&three(|moment| {
            vec![
                one(10, "select", &["main.(*Room).ask:52 < main.(*Room).onJoin:58 < main.(*Room).loop:47"]),
                crowd(100 + 10 * moment, requests, "select", &["main.(*Room).ask:52 < main.members:62", REQUEST]),
            ]
        }))
    };
    assert_eq!([verdict(2), verdict(0)], ["inconclusive", "clear"]);
}

#[test]
fn a_helper_that_is_named_to_wait_rests_only_if_the_loop_itself_calls_it() {
    let under = |callers: &str| {
        verdict_on(10, "sync.Cond.Wait", &format!("sync.(*Cond).Wait:71 < main.(*Sequencer).awaitTurn:24 < {callers}"))
    };
    assert_eq!([under("main.apply:33 < main.applier:39"), under("main.applier:39")], ["inconclusive", "clear"]);
}

#[test]
fn requests_that_are_all_in_one_helpers_select_and_turn_over_are_undecided() {
    let dumps = |others| {
        three(|moment| {
            let queue = crowd(100 * (moment + 1), 7, "select", &["main.acquire:14", "main.solve:22", REQUEST]);
            vec![queue, crowd(100 * (moment + 1) + 50, others, "runnable", &["main.solve:25", REQUEST])]
        })
    };
    assert_eq!(crate::verdict(&dumps(0)), "inconclusive");
    assert_eq!(crate::verdict(&dumps(2)), "clear");
}

/// Requests in a helper's select. `watched` says whether `net/http` watches a request's connection at a moment.
fn with_clients(count: u64, watched: impl Fn(u64, u64) -> bool) -> Vec<String> {
    three(|moment| {
        let watcher = |request: u64| {
            one(100 + request, "IO wait", &[WATCH])
                .started_by("net/http.(*connReader).startBackgroundRead", 10 + request)
        };
        let requests = crowd(10, count, "select", &["main.(*Quotes).ask:31", "main.order:60", REQUEST]);
        (0..count).filter(|&request| watched(request, moment)).map(watcher).chain([requests]).collect()
    })
}

#[test]
fn a_doubtful_request_that_outstays_its_client_is_a_hang() {
    let left = with_clients(3, |request, moment| request < 2 && moment == 0);
    assert_eq!(findings(&left), ["hang main.(*Quotes).ask"]);
    let evidence = series(&left).json(&["."])["processes"][0]["findings"][0]["evidence"].to_string();
    assert!(evidence.contains("at least 2 clients seem to have hung up"), "{evidence}");
}

#[test]
fn a_missing_watcher_alone_makes_no_hang() {
    assert_eq!(verdict(&with_clients(1, |_, moment| moment == 0)), "inconclusive", "one may leave any long job");
    assert_eq!(verdict(&with_clients(3, |_, _| false)), "inconclusive", "their bodies are unread");
    assert_eq!(verdict(&with_clients(3, |_, moment| moment < 2)), "inconclusive", "they have only just left");
    assert_eq!(verdict(&with_clients(3, |request, moment| request > 0 || moment == 0)), "inconclusive", "most remain");
}

#[test]
fn streams_that_far_outnumber_the_readers_of_their_connections_are_not_clear() {
    let with = |readers: &[&str]| {
        let streams = crowd(1000, 200, "select", &["main.streamPrices:42", REQUEST]);
        let crowds = [streams, crowd(2000, 190, "IO wait", readers)];
        [three(|_| crowds.to_vec()), three_counted(|_| crowds.to_vec())].map(|dumps| verdict(&dumps))
    };
    assert_eq!(with(&[WATCH]), ["clear"; 2]);
    assert_eq!(with(&[READ, "main.readPump:30"]), ["clear"; 2], "the handlers have taken over their connections");
    assert_eq!(with(&[READ, "net/http.(*persistConn).readLoop:2330"]), ["inconclusive"; 2]);
}

#[test]
fn a_read_to_the_end_of_a_pipe_is_not_cleared_by_its_callers_name() {
    let with = |read| {
        let pipe = "internal/poll.runtime_pollWait:351 < internal/poll.(*FD).Read:165 < os.(*File).Read:144";
        verdict(&three(|_| {
            vec![one(10, "IO wait", &[pipe, read, "main.(*Agent).runHook:51", "main.(*Agent).dispatch:39"])]
        }))
    };
    assert_eq!(["io.ReadAll:722", "bufio.(*Scanner).Scan:219"].map(with), ["inconclusive", "clear"]);
}

#[test]
fn senders_pile_up_behind_a_loop_of_their_type_that_keeps_retrying() {
    let retry = "github.com/cenkalti/backoff/v4.doRetryNotify:112 < main.(*Outbox).deliver:17 < main.(*Outbox).run:21";
    let crowds = |moment| {
        vec![crowd(100, 3 + 4 * moment, "chan send", &["main.(*Outbox).add:14", REQUEST]), one(10, "select", &[retry])]
    };
    for dumps in [three(crowds), three_counted(crowds)] {
        assert_eq!(findings(&dumps), ["hang main.(*Outbox).add <- main.(*Outbox).deliver"]);
    }
}

#[test]
fn a_read_before_the_go_statement_of_an_accept_loop_is_doubtful() {
    // Every `go` statement of these dumps is on line 9.
    let verdict = |line: u32| {
        let sessions = crowd(20, 4, "IO wait", &[READ, "main.session:26"]).started_by("main.serve", 10);
        let greeter = one(10, "IO wait", &[READ, &format!("main.greet:17 < main.serve:{line}")]);
        crate::verdict(&three(|_| vec![sessions.clone(), greeter.clone()]))
    };
    assert_eq!([verdict(7), verdict(12)], ["inconclusive", "clear"]);
}
