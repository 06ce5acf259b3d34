//! What triage makes of the facts that `--pid` proves.

use serde_json::{Value, json};

use crate::common::dump::*;
use crate::common::{Folder, has_note, series};
use crate::{findings_in, steps};

const REPLY: u64 = 0xc000100000;
const DONE: u64 = 0xc000200000;
const QUOTA: u64 = 0xc000300000;
const POOL: u64 = 0xc000400000;
const SIGNALS: u64 = 0xc000500000;
const LOCK: u64 = 0xc0001008;

/// Three dumps in which none of the crowds runs. Each has the channels that it receives from.
fn read(crowds: &[(Crowd, &[u64])], facts: &[Value]) -> Folder {
    series(&[0, 1, 2].map(|moment| dump(moment, crowds, facts)))
}

/// As [`read`], with this many seconds between the dumps.
fn watch(seconds_apart: u64, crowds: &[(Crowd, &[u64])], facts: &[Value]) -> Value {
    let folder = Folder::new();
    for moment in 0..3 {
        folder.write(&file_name(moment * seconds_apart), dump(moment, crowds, facts));
    }
    folder.json(&["."])
}

fn file_name(seconds: u64) -> String {
    format!("2027-01-03T12-{:02}-{:02}.txt", seconds / 60, seconds % 60)
}

fn dump(moment: u64, crowds: &[(Crowd, &[u64])], facts: &[Value]) -> String {
    let mut lines = vec![
        "gdiff build go=go1.26.3 module= version= revision= modified=false".to_owned(),
        format!("gdiff channel {QUOTA:#x} len=0 cap=1 elem=struct {{}}"),
        format!("gdiff channel {REPLY:#x} len=0 cap=1 elem=main.reply"),
        format!("gdiff channel {POOL:#x} len=0 cap=3 elem=*main.engine"),
        format!("gdiff channel {SIGNALS:#x} len=0 cap=1 elem=os.Signal"),
        format!("gdiff channel {DONE:#x} len=0 cap=0 elem=struct {{}}"),
    ];
    let has_main = crowds.iter().any(|(crowd, _)| crowd.first_id == 1);
    lines.extend((!has_main).then(|| format!("gdiff g 1 runs={moment}")));
    for (crowd, channels) in crowds {
        let waits: String = channels.iter().map(|channel| format!(" recv={channel:#x}")).collect();
        lines.extend((crowd.first_id..crowd.first_id + crowd.count).map(|id| format!("gdiff g {id} runs=0{waits}")));
    }
    lines
        .extend(facts.iter().chain([&json!({"done": {"addresses": [DONE]}})]).map(|fact| format!("gdiff fact {fact}")));
    let main = (!has_main).then(|| one(1, "chan receive", &["main.main:50"]));
    let stacks: String = main.iter().chain(crowds.iter().map(|(crowd, _)| crowd)).map(Crowd::records).collect();
    format!("{stacks}{}\ngdiff end\n", lines.join("\n"))
}

fn alarm(alarm: Value, ids: &[u64]) -> Value {
    json!({"alarm": {"alarm": alarm, "ids": ids}})
}

fn dead(channel: u64) -> Value {
    json!({"wakers": {"wakers": "nobody", "addresses": [channel]}})
}

fn confidence(report: &Value) -> &Value {
    &report["processes"][0]["findings"][0]["confidence"]
}

#[test]
fn a_dead_reply_channel_beside_a_live_context_is_a_likely_hang() {
    let request = [(one(10, "select", &["main.quote:44", REQUEST]), &[REPLY, DONE][..])];
    let never = alarm(json!("never"), &[10]);
    assert_eq!(read(&request, std::slice::from_ref(&never)).json(&["."])["verdict"], "clear");
    let report = read(&request, &[never, dead(REPLY)]).json(&["."]);
    assert_eq!((findings_in(&report), confidence(&report)), (vec!["hang main.quote".to_owned()], &json!("likely")));
}

#[test]
fn one_dead_case_of_an_idle_loop_is_no_fault() {
    let subscriber = [(one(10, "select", &["main.follow:44"]), &[REPLY, DONE][..])];
    assert_eq!(read(&subscriber, &[dead(REPLY)]).json(&["."])["verdict"], "clear");
}

#[test]
fn the_few_that_nothing_can_wake_are_told_from_their_healthy_twins() {
    let writers = [(crowd(10, 40, "chan receive", &["main.(*Session).write:75"]), &[][..])];
    let report = read(&writers, &[json!({"unwakeable": {"ids": [11, 12, 13, 14, 15, 16]}})]).json(&["."]);
    assert_eq!(findings_in(&report), ["leak main.(*Session).write"]);
    assert_eq!(confidence(&report), "certain");
    assert_eq!(steps(&report)[0], "6 of 40 goroutines are proved stuck, waiting to receive from a channel");
    let lone = read(&writers, &[json!({"unwakeable": {"ids": [11]}})]).json(&["."]);
    assert_eq!(lone["verdict"], "inconclusive");
}

/// Requests behind a lock whose holder, one of two like it, reads from a database.
fn held_lock(deadline: Value) -> Folder {
    let waiters = crowd(10, 3, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*Catalog).list:49", REQUEST]);
    let readers = crowd(19, 2, "IO wait", &[READ, "main.(*Syncer).pull:40"]);
    let peer = json!({"kind": "tcp", "name": "10.9.8.7:5432", "port": 5432, "state": "established"});
    let facts = [
        json!({"object": {"address": LOCK, "ids": [10, 11, 12]}}),
        json!({"holding": {"address": LOCK, "holding": {"holders": [20], "candidates": [], "readers": 0}}}),
        json!({"outside": {"outside": peer, "ids": [19, 20]}}),
        alarm(deadline, &[19, 20]),
    ];
    read(&[(waiters, &[]), (readers, &[])], &facts)
}

#[test]
fn the_chain_runs_from_the_requests_through_the_proved_holder_to_the_peer() {
    let folder = held_lock(json!("never"));
    let report = folder.json(&["."]);
    assert_eq!(confidence(&report), "likely");
    let [waiters, holder, peer] = &steps(&report)[..] else { panic!("{:?}", steps(&report)) };
    assert_eq!(
        [waiters, holder],
        ["3 HTTP requests wait for lock L1", "goroutine 20 holds L1, and waits to read from P1"]
    );
    assert!(peer.starts_with("P1 a TCP peer on port 5432") && peer.contains("the read has no deadline"), "{peer}");
    for form in ["terminal", "markdown", "html", "json"] {
        let shows = |options: &[&str]| {
            folder.run(&[options, &[".", "--explain", "20", "--format", form]].concat()).stdout.contains("10.9.8.7")
        };
        assert_eq!((shows(&[]), shows(&["--unredacted"])), (false, true), "{form}");
    }
}

#[test]
fn a_deadline_ahead_of_the_root_makes_a_hang_only_possible() {
    assert_eq!(confidence(&held_lock(json!({"deadline": {"in_ms": 9000}})).json(&["."])), "possible");
}

const GROUP: u64 = 0xc0002000;

fn due(address: u64, release: &str, ids: &[u64]) -> Value {
    json!({"due": {"address": address, "release": release, "ids": ids}})
}

fn in_group(id: u64, callers: &[&str]) -> Crowd {
    one(id, "sync.WaitGroup.Wait", &[&["sync.(*WaitGroup).Wait:206"], callers].concat())
}

#[test]
fn the_chain_follows_deferred_calls_to_the_goroutine_that_has_not_ended() {
    let crowds = [
        (one(10, "chan receive", &["main.(*Gateway).reload:50", "main.handle:20", REQUEST]), &[QUOTA][..]),
        (in_group(20, &["example.org/mux.(*Mux).Serve:158", "main.open.func1:29"]), &[]),
        (crowd(30, 4, "IO wait", &[READ, "example.org/mux.match:90"]), &[]),
    ];
    let object = json!({"object": {"address": GROUP, "ids": [20]}});
    let facts = [object, alarm(json!("never"), &[10, 20]), due(QUOTA, "close", &[20]), due(GROUP, "done", &[31])];
    assert_eq!(steps(&read(&crowds, &facts[..2]).json(&["."])).len(), 1);
    let steps = steps(&read(&crowds, &facts).json(&["."]));
    assert!(
        steps[1]
            .starts_with("goroutine 20 has yet to close the channel of goroutine 10, and waits on a sync.WaitGroup"),
        "{steps:?}"
    );
    assert!(steps[2].starts_with("at least 1 of 4 goroutines has yet to call Done"), "{steps:?}");
}

#[test]
fn a_deferred_call_that_cannot_end_the_wait_names_no_cause() {
    let crowds = [
        (one(10, "chan receive", &["main.fetch:50", "main.handle:20", REQUEST]), &[REPLY][..]),
        (one(20, "IO wait", &[READ, "main.pump:90"]), &[]),
    ];
    for (release, id, cause) in [("send", 20, " <- main.pump"), ("receive", 20, ""), ("close", 10, "")] {
        let report = read(&crowds, &[due(REPLY, release, &[id])]).json(&["."]);
        assert_eq!(findings_in(&report), [format!("hang main.fetch{cause}")], "{release}");
    }
}

#[test]
fn workers_that_are_due_to_release_their_supervisor_are_no_fault() {
    let crowds =
        [(in_group(10, &["main.(*Pool).Run:30"]), &[][..]), (crowd(20, 3, "IO wait", &[READ, "main.work:9"]), &[])];
    let object = json!({"object": {"address": GROUP, "ids": [10]}});
    let facts = [object, alarm(json!("never"), &[10, 20, 21, 22]), due(GROUP, "done", &[20, 21, 22])];
    assert_eq!(read(&crowds, &facts).json(&["."])["verdict"], "clear");
}

#[test]
fn a_waiter_with_a_deferred_done_is_no_deadlock_by_itself() {
    let kinds = |child_group: u64| {
        let waiter = |id| (in_group(id, &["main.walk:30", "main.walk.func1:26"]), &[][..]);
        let object = |address, id| json!({"object": {"address": address, "ids": [id]}});
        let facts = [object(GROUP, 10), object(child_group, 11), due(GROUP, "done", &[11])];
        findings_in(&read(&[waiter(10), waiter(11)], &facts).json(&["."])).join(" ")
    };
    assert_eq!([kinds(GROUP).contains("<-"), kinds(GROUP + 64).contains("<-")], [false, false]);
}

#[test]
fn an_undecided_wait_names_the_goroutine_that_is_due_to_end_it() {
    let crowds = [
        (in_group(10, &["main.round:44", "main.schedule:9"]), &[][..]),
        (one(20, "sleep", &[SLEEP, "main.retry:70"]), &[]),
    ];
    let facts = [json!({"object": {"address": GROUP, "ids": [10]}}), due(GROUP, "done", &[20])];
    let report = read(&crowds, &facts).json(&["."]);
    let summary = report["processes"][0]["undecided"][0]["summary"].as_str().unwrap_or_default();
    assert!(summary.contains("The wait is for main.retry, which is sleeping"), "{summary}");
}

#[test]
fn a_process_out_of_descriptors_is_not_clear_and_an_unknown_fact_is_noted() {
    let vitals = |used: u64| json!({"vitals": {"interval_ms": 5000, "descriptors": {"used": used, "limit": 1024}}});
    assert_eq!(read(&[], &[vitals(30)]).json(&["."])["verdict"], "clear");
    let report = read(&[], &[vitals(1024), json!({"unknown": {"topic": "wakers", "reason": "budget"}})]).json(&["."]);
    assert_eq!(report["verdict"], "inconclusive");
    assert!(
        has_note(&report, "1,024 open descriptors") && has_note(&report, "Who can still wake"),
        "{}",
        report["notes"]
    );
}

#[test]
fn two_locks_of_one_object_are_two_faults_though_every_waiter_can_reach_both() {
    let lock = |address, at: &str| crowd(address % 100 * 10, 5, "sync.Mutex.Lock", &[&mutex(address), at]);
    let [first, second] = [LOCK, LOCK + 8];
    let (flushers, writers) = (lock(first, "main.(*Store).flush:15"), lock(second, "main.(*Store).note:21"));
    let ids = |crowd: &Crowd| (crowd.first_id..crowd.first_id + crowd.count).collect::<Vec<_>>();
    let facts = [
        json!({"object": {"address": first, "ids": ids(&flushers)}}),
        json!({"object": {"address": second, "ids": ids(&writers)}}),
        json!({"holding": {"address": second, "holding": {"holders": [], "candidates": [5], "readers": 0}}}),
    ];
    let holder = one(5, "chan send", &["main.(*Store).flush:16"]);
    let report = read(&[(flushers, &[][..]), (writers, &[]), (holder, &[])], &facts).json(&["."]);
    let mut found = findings_in(&report);
    found.sort();
    assert_eq!(found, ["hang main.(*Store).flush <- main.(*Store).flush", "hang main.(*Store).note"]);
}

#[test]
fn quiet_streams_beside_a_few_busy_ones_are_no_finding() {
    let streams = [(crowd(10, 80, "select", &["main.handle:34", REQUEST]), &[REPLY, DONE][..])];
    let passing = |passed: u64| {
        let flow = json!({"passed": passed, "may_have_passed": 0, "median_ms": 50, "longest_ms": 90});
        let facts =
            [alarm(json!("never"), &(10..90).collect::<Vec<_>>()), json!({"stack_flow": {"like": 10, "flow": flow}})];
        findings_in(&read(&streams, &facts).json(&["."]))
    };
    assert!(passing(11).is_empty());
    assert_eq!(passing(500), ["hang main.handle"]);
}

#[test]
fn a_plain_receive_from_a_stopped_timer_is_no_idle_loop() {
    let batcher = [(one(10, "chan receive", &["main.batch:97"]), &[][..])];
    let stopped = alarm(json!("stopped"), &[10]);
    assert_eq!(read(&batcher, std::slice::from_ref(&stopped)).json(&["."])["verdict"], "inconclusive");
    let report = read(&batcher, &[stopped, json!({"unwakeable": {"ids": [10]}})]).json(&["."]);
    assert_eq!(findings_in(&report), ["hang main.batch"]);
}

#[test]
fn a_round_that_waits_for_a_slow_child_process_is_never_likely() {
    let crowds = [
        (crowd(10, 3, "IO wait", &[READ, "main.runStep:64", "main.execute:30"]), &[][..]),
        (crowd(20, 2, "chan receive", &["main.execute:29"]), &[][..]),
    ];
    let flow = json!({"stack_flow": {"like": 10, "flow": {"passed": 8, "median_ms": 100, "longest_ms": 400}}});
    let report = read(&crowds, &[alarm(json!("never"), &[10, 11, 12]), flow]).json(&["."]);
    assert_eq!(report["verdict"], "inconclusive");
}

#[test]
fn a_wait_that_a_librarys_idle_reader_can_end_is_on_no_cycle() {
    let quota = "google.golang.org/grpc/internal/transport.(*writeQuota).get:59 < main.forward:246";
    let reader = "google.golang.org/grpc/internal/transport.(*http2Server).HandleStreams:640";
    let crowds = [
        (one(10, "select", &[quota]), &[QUOTA][..]),
        (one(11, "chan send", &["main.(*watcher).loop:43"]), &[REPLY][..]),
        (one(12, "IO wait", &[READ, reader]), &[][..]),
    ];
    let reached =
        |address: u64, ids: &[u64]| json!({"wakers": {"wakers": {"goroutines": ids}, "addresses": [address]}});
    let report = read(&crowds, &[reached(QUOTA, &[11, 12]), reached(REPLY, &[10])]).json(&["."]);
    assert_eq!(findings_in(&report), ["hang main.forward <- main.forward"]);
}

#[test]
fn a_busy_child_does_not_clear_a_request_that_has_no_deadline() {
    let crowds = [
        (one(10, "chan receive", &["main.reload:50", REQUEST]), &[][..]),
        (one(11, "sleep", &[SLEEP, "main.reload.func1:45"]).started_by("main.reload", 10), &[][..]),
    ];
    assert_eq!(read(&crowds, &[alarm(json!("never"), &[10])]).json(&["."])["verdict"], "inconclusive");
}

#[test]
fn several_peers_get_no_common_name() {
    let client = |id: u64| {
        let peer = json!({"kind": "tcp", "name": format!("10.0.0.{id}:5000"), "is_inbound": true});
        json!({"outside": {"outside": peer, "ids": [id]}})
    };
    let writers = [(crowd(10, 2, "IO wait", &[WRITE, "main.send:30", REQUEST]), &[][..])];
    let [requests, why] = &steps(&read(&writers, &[client(10), client(11)]).json(&["."]))[..] else { panic!() };
    assert_eq!(requests, "2 HTTP requests wait to write to a connection, pipe or file");
    assert!(why.starts_with("Why the oldest wait is for a TCP client"), "{why}");
}

#[test]
fn the_idle_timer_of_a_reused_connection_is_no_deadline_for_its_call() {
    let call = [(one(10, "select", &[ROUND_TRIP, "main.fetch:16", "main.refresh:31"]), &[REPLY][..])];
    let findings = |deadline: Value| {
        let peer = json!({"outside": {"outside": {"kind": "tcp", "name": "10.0.0.7:80"}, "ids": [10]}});
        let idle_timer = json!({"wakers": {"wakers": "timer", "addresses": [REPLY]}});
        findings_in(&watch(35, &call, &[peer, idle_timer, alarm(deadline, &[10])]))
    };
    assert_eq!(findings(json!("never")), ["hang main.fetch"]);
    assert_eq!(findings(json!({"context": {"in_ms": 200_000}})), [""; 0]);
}

#[test]
fn requests_at_an_empty_buffered_channel_wait_for_its_borrowers() {
    let borrowers = crowd(20, 3, "IO wait", &[ROUND_TRIP, "main.run:12", "main.quote:36", REQUEST]);
    let waiting_on = |channel: u64| {
        let waiters = crowd(10, 6, "chan receive", &["main.quote:28", REQUEST]);
        let report = read(&[(waiters, &[channel]), (borrowers.clone(), &[])], &[]).json(&["."]);
        steps(&report).iter().any(|step| step.contains("probably have what the waiters in main.quote need"))
    };
    assert_eq!((waiting_on(POOL), waiting_on(REPLY)), (true, false));
}

#[test]
fn a_closer_and_an_idle_loop_that_can_reach_each_other_are_no_cycle() {
    let closer = one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Writer).Close:57", REQUEST]);
    let idler = one(11, "chan receive", &["main.(*Queue).get:95", "main.(*Batcher).write:101"]);
    let facts = [
        json!({"object": {"address": LOCK, "ids": [10]}}),
        json!({"wakers": {"wakers": {"stuck": [11]}, "addresses": [LOCK]}}),
        json!({"wakers": {"wakers": {"stuck": [10]}, "addresses": [REPLY]}}),
        json!({"unwakeable": {"ids": [10, 11]}}),
    ];
    let report = read(&[(closer, &[]), (idler, &[REPLY])], &facts).json(&["."]);
    assert_eq!(findings_in(&report), ["hang main.(*Writer).Close <- main.(*Queue).get"]);
}

fn ticker(ids: &[u64]) -> Value {
    alarm(json!({"ticker": {"in_ms": 30_000, "period_ms": 60_000}}), ids)
}

#[test]
fn a_goroutine_that_only_has_a_ticker_serves_nobody() {
    let parent = one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.rotate:20", "main.manage:9"]);
    let child = one(11, "select", &["main.rotate.func1:15"]).started_by("main.rotate", 10);
    let verdict =
        |alarm| read(&[(parent.clone(), &[]), (child.clone(), &[DONE])], &[alarm]).json(&["."])["verdict"].take();
    assert_eq!(verdict(ticker(&[11])), "inconclusive");
    assert_eq!(verdict(alarm(json!({"timer": {"in_ms": 30_000}}), &[11])), "clear");
}

#[test]
fn a_ticker_does_not_end_the_loops_that_requests_left_behind() {
    let left = |id| (one(id, "select", &["main.track.func1:15"]).started_by("main.track", 1000 + id), &[DONE][..]);
    let (crowds, ids): (Vec<_>, Vec<_>) = (10..160).map(|id| (left(id), id)).unzip();
    assert_eq!(read(&crowds, &[ticker(&ids)]).json(&["."])["verdict"], "inconclusive");
    assert_eq!(read(&crowds, &[alarm(json!({"timer": {"in_ms": 30_000}}), &ids)]).json(&["."])["verdict"], "clear");
}

#[test]
fn a_cond_has_no_deadline_in_health_either() {
    let polls = crowd(10, 8, "sync.Cond.Wait", &["sync.(*Cond).Wait:71", "main.(*Board).next:30", REQUEST]);
    let report = read(&[(polls, &[])], &[alarm(json!("never"), &Vec::from_iter(10..18))]).json(&["."]);
    assert_eq!(confidence(&report), "possible");
}

#[test]
fn a_loop_that_spins_is_not_cleared_by_a_lock_on_its_way_round() {
    let spinner = [(one(10, "running", &["main.add:12", "main.consume:18"]), &[][..])];
    let report = read(&spinner, &[json!({"motion": {"id": 10, "motion": "moved"}})]).json(&["."]);
    assert_eq!(report["verdict"], "inconclusive");
}

#[test]
fn a_shutdown_waits_for_a_stream_that_cannot_reach_its_cond() {
    let stop = "sync.(*Cond).Wait:71 < google.golang.org/grpc.(*Server).GracefulStop:1695 < main.stop:18";
    let serve = "google.golang.org/grpc.(*Server).processStreamingRPC:1457";
    let crowds = [
        (one(10, "sync.Cond.Wait", &[stop]), &[][..]),
        (one(11, "select", &["main.(*Feed).Watch:92", serve]), &[DONE]),
        (one(12, "select", &["main.tend:30"]), &[DONE]),
    ];
    let facts = [
        json!({"object": {"address": LOCK, "ids": [10]}}),
        json!({"wakers": {"wakers": {"goroutines": [12]}, "addresses": [LOCK]}}),
    ];
    assert_eq!(findings_in(&read(&crowds, &facts).json(&["."])), ["hang main.stop <- main.(*Feed).Watch"]);
}

#[test]
fn main_may_block_for_ever_on_a_signal_but_not_on_a_result() {
    let found = |channel: u64| {
        let crowds =
            [(one(1, "chan receive", &["main.main:50"]), &[channel][..]), (one(5, "sleep", &["main.tick:9"]), &[])];
        watch(5, &crowds, &[dead(channel), json!({"unwakeable": {"ids": [1]}})])
    };
    assert_eq!(steps(&found(REPLY))[0], "the main goroutine waits to receive from a channel");
    assert_eq!(found(QUOTA)["verdict"], "clear");
}

#[test]
fn a_helper_of_main_that_nothing_can_wake_is_never_clear() {
    let main = one(1, "chan receive", &["main.(*Cache).Start:33", "main.main:40"]);
    let crowds = [(main, &[QUOTA][..]), (one(5, "sleep", &["main.tick:9"]), &[])];
    assert_eq!(watch(5, &crowds, &[dead(QUOTA), json!({"unwakeable": {"ids": [1]}})])["verdict"], "inconclusive");
    let main = one(1, "chan receive", &["main.printResults:14", "main.main:40"]);
    let crowds = [(main, &[REPLY][..]), (one(5, "sleep", &["main.tick:9"]), &[])];
    assert_eq!(confidence(&watch(5, &crowds, &[dead(REPLY), json!({"unwakeable": {"ids": [1]}})])), "certain");
}

#[test]
fn workers_that_keep_waking_do_not_clear_a_sender_that_has_not_run() {
    let workers = crowd(20, 3, "sleep", &["time.Sleep:363", "main.retry:16", "main.upload.func1:26"]);
    let crowds = [(one(10, "chan send", &["main.upload:31"]), &[][..]), (workers, &[])];
    assert_eq!(watch(5, &crowds, &[alarm(json!("never"), &[10])])["verdict"], "inconclusive");
}

#[test]
fn a_main_that_waits_for_its_group_after_the_signal_is_not_clear() {
    let verdict = |awaited: u64| {
        let crowds = [
            (one(1, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.main:37"]), &[][..]),
            (one(5, "syscall", &["os/signal.signal_recv:152", "os/signal.loop:23"]), &[]),
            (one(6, "chan receive", &["main.collect:20"]).started_by("main.main", 1), &[awaited]),
        ];
        watch(5, &crowds, &[alarm(json!("never"), &[1])])["verdict"].clone()
    };
    assert_eq!([verdict(SIGNALS), verdict(REPLY)], ["clear", "inconclusive"]);
}

#[test]
fn a_lock_that_only_a_timer_can_reach_may_yet_be_unlocked() {
    let confidence_with = |wakers: &str| {
        let waiter = [(one(10, "sync.Mutex.Lock", &[&mutex(LOCK), "main.pause:15", REQUEST]), &[][..])];
        let object = json!({"object": {"address": LOCK, "ids": [10]}});
        let wakers = json!({"wakers": {"wakers": wakers, "addresses": [LOCK]}});
        confidence(&read(&waiter, &[object, wakers, alarm(json!("never"), &[10])]).json(&["."])).clone()
    };
    assert_eq!(["timer", "anyone"].map(confidence_with), ["possible", "likely"]);
}

#[test]
fn main_can_hold_a_lock_in_a_wait_that_never_returns() {
    let [wait, go] =
        ["Wait(0xc0001000):99", "Go(0xc0001000):122"].map(|call| format!("example.org/group.(*Group).{call}"));
    let launcher = "example.org/group.(*Group).start.func1:206";
    let crowds = [
        (one(1, "sync.WaitGroup.Wait", &[WAIT_GROUP, &wait, "main.main:41"]), &[][..]),
        (one(20, "sync.Mutex.Lock", &[&mutex(LOCK), &go, "main.poll:23", launcher]), &[]),
    ];
    let steps = steps(&read(&crowds, &[json!({"unwakeable": {"ids": [1, 20]}})]).json(&["."]));
    assert!(steps.iter().any(|step| step.starts_with("the main goroutine probably holds L1")), "{steps:?}");
    let unproved = read(&crowds, &[]).json(&["."]);
    let process = &unproved["processes"][0];
    let candidates = process["findings"][0]["candidates"].as_array().unwrap();
    let places: Vec<_> = candidates.iter().map(|link| crate::place(process, &link["awaited"])).collect();
    assert_eq!(places, ["main.main"], "a launcher holds no lock");
}

#[test]
fn a_request_that_only_a_spinning_goroutine_can_wake_belongs_to_that_spin() {
    let crowds = [
        (one(10, "chan receive", &["github.com/acme/tpl.Parse:28", "main.preview:15", REQUEST]), &[REPLY][..]),
        (one(41, "running", &["main.lex:472", "main.scan:104"]).started_by("main.preview", 10), &[]),
    ];
    let wakers = json!({"wakers": {"wakers": {"goroutines": [41]}, "addresses": [REPLY]}});
    let report =
        read(&crowds, &[wakers, json!({"motion": {"id": 41, "motion": "busy"}}), alarm(json!("never"), &[10])])
            .json(&["."]);
    assert_eq!(
        (findings_in(&report), &report["processes"][0]["undecided"]),
        (vec!["spin main.lex".into()], &json!([]))
    );
    assert!(steps(&report)[1].starts_with("1 HTTP request waits"), "{report:#}");
}

#[test]
fn an_undecided_wait_says_that_it_has_not_woken() {
    let caller = [(
        one(10, "select", &["github.com/acme/ws.(*Conn).Ping:213", "main.measure:24", "main.refresh:30"]),
        &[REPLY][..],
    )];
    let report = read(&caller, &[alarm(json!("never"), &[10])]).json(&["."]);
    let summary = report["processes"][0]["undecided"][0]["summary"].as_str().unwrap();
    assert!(summary.ends_with("It has not woken, and has no timer or deadline"), "{summary}");
}

#[test]
fn a_healthy_twin_at_the_stack_of_a_cause_is_not_called_a_cause() {
    let crowds = [
        (one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Writer).Close:573", REQUEST]), &[][..]),
        (crowd(20, 2, "chan receive", &["main.(*Writer).take:953", "main.(*Writer).flush:1013"]), &[]),
    ];
    let facts = [
        json!({"object": {"address": LOCK, "ids": [10]}}),
        json!({"wakers": {"wakers": {"stuck": [20]}, "addresses": [LOCK]}}),
        json!({"unwakeable": {"ids": [10, 20]}}),
    ];
    let report = read(&crowds, &facts).json(&["."]);
    assert_eq!(report["processes"][0]["findings"][0]["chain"][0]["role"], "Probably waited for, one of");
}

#[test]
fn a_minute_with_no_run_and_no_deadline_counts_as_an_age() {
    let writer = [(one(10, "IO wait", &[WRITE, "main.ship:30"]), &[][..])];
    let after = |seconds_apart, deadline| confidence(&watch(seconds_apart, &writer, &[alarm(deadline, &[10])])).clone();
    assert_eq!(after(5, json!("never")), "possible");
    assert_eq!(after(30, json!("never")), "likely");
    assert_eq!(after(30, json!({"deadline": {"in_ms": 900_000}})), "possible");
}

#[test]
fn a_request_that_computes_for_a_minute_is_a_likely_spin() {
    let request = [(one(10, "running", &["main.render:30", REQUEST]), &[][..])];
    let busy = [json!({"motion": {"id": 10, "motion": "busy"}})];
    let reports = [5, 30].map(|seconds_apart| watch(seconds_apart, &request, &busy));
    assert_eq!(reports.each_ref().map(confidence), ["possible", "likely"]);
}

#[test]
fn a_spin_is_not_lost_when_one_dump_misses_its_stack() {
    let busy = [json!({"motion": {"id": 10, "motion": "busy"}})];
    let at = |moment: u64| {
        let frames = if moment == 1 { "main.start.gowrap1:9" } else { "main.next:14 < main.drain:30" };
        dump(moment, &[(one(10, "running", &[frames]).started_by("main.start", 1), &[])], &busy)
    };
    assert_eq!(findings_in(&series(&[0, 1, 2].map(at)).json(&["."])), ["spin main.next"]);
}

#[test]
fn a_handlers_own_receive_is_a_hang_once_it_has_lasted_and_is_no_context() {
    let handler = one(10, "chan receive", &["main.submit:44", REQUEST]);
    let idler = one(11, "select", &["main.tend:30"]);
    let verdict_on = |channel: u64, seconds_apart| {
        let wakers = json!({"wakers": {"wakers": {"goroutines": [11]}, "addresses": [REPLY]}});
        let crowds = [(handler.clone(), &[channel][..]), (idler.clone(), &[QUOTA][..])];
        watch(seconds_apart, &crowds, &[wakers, alarm(json!("never"), &[10])])["verdict"] == "suspect"
    };
    assert_eq!([verdict_on(REPLY, 30), verdict_on(REPLY, 5), verdict_on(DONE, 30)], [true, false, false]);
}

#[test]
fn connections_that_wait_to_be_accepted_at_every_dump_are_not_clear() {
    let waiting = |counts: [u64; 3]| {
        let at = |moment: u64| {
            dump(moment, &[], &[json!({"vitals": {"interval_ms": 5000, "unaccepted": counts[moment as usize]}})])
        };
        series(&[0, 1, 2].map(at)).json(&["."])
    };
    assert_eq!(waiting([3, 0, 2])["verdict"], "clear");
    let report = waiting([3, 9, 14]);
    assert_eq!(report["verdict"], "inconclusive");
    assert!(has_note(&report, "waiting for the process to accept them"), "{}", report["notes"]);
}

#[test]
fn traffic_at_the_stack_of_the_only_waker_does_not_serve_a_sender() {
    let reachable_by = |waker: u64| {
        let at = |moment: u64| {
            let crowds = [
                (one(10, "chan send", &["main.(*Feed).put:20", "main.pump:9"]), &[][..]),
                (one(12, "syscall", &["os.(*Process).wait:60", "main.convert:30"]), &[]),
                (one(100 + moment, "syscall", &["os.(*Process).wait:60", "main.convert:30"]), &[]),
            ];
            let wakers = json!({"wakers": {"wakers": {"goroutines": [waker]}, "addresses": [REPLY]}});
            dump(moment, &crowds, &[wakers]).replace("g 10 runs=0", &format!("g 10 runs=0 send={REPLY:#x}"))
        };
        series(&[0, 1, 2].map(at)).json(&["."])["verdict"].take()
    };
    assert_eq!([reachable_by(12), reachable_by(102)], ["suspect", "inconclusive"]);
}

#[test]
fn a_worker_that_never_rejoins_its_siblings_queue_is_in_one_job() {
    let with_motion = |motion: &str| {
        let at = |moment: u64| {
            let step = format!("a.io/img.step{moment}:10 < a.io/img.Decode:20 < main.work:31");
            let crowds =
                [(one(10, "running", &[&step]), &[][..]), (one(20 + moment, "chan receive", &["main.work:30"]), &[])];
            dump(moment, &crowds, &[json!({"motion": {"id": 10, "motion": motion}})])
        };
        findings_in(&series(&[0, 1, 2].map(at)).json(&["."]))
    };
    assert_eq!(with_motion("busy"), ["spin main.work"]);
    assert!(with_motion("woke").is_empty());
}

#[test]
fn a_level_queue_behind_slow_work_outside_is_likely_only_once_it_has_lasted() {
    let behind = |(state, work): (&str, &str), seconds_apart: u64| {
        let folder = Folder::new();
        let queue = crowd(10, 5, "select", &["main.build:19", REQUEST]);
        let holders = crowd(20, 3, state, &[work, "main.run:12", "main.build:25", REQUEST]);
        for moment in 0..3 {
            let facts = [alarm(json!("never"), &[10, 11, 12, 13, 14])];
            let text = dump(moment, &[(queue.clone(), &[QUOTA, DONE]), (holders.clone(), &[])], &facts);
            folder.write(
                &file_name(moment * seconds_apart),
                text.replace(&format!("recv={QUOTA:#x}"), &format!("send={QUOTA:#x}")),
            );
        }
        confidence(&folder.json(&["."])).clone()
    };
    let (peer, child) = (("IO wait", READ), ("syscall", CHILD));
    assert_eq!([behind(peer, 5), behind(peer, 30), behind(child, 30)], ["possible", "likely", "possible"]);
}

#[test]
fn a_name_does_not_excuse_a_request_that_never_leaves_the_cpu() {
    let with_motion = |motion: &str| {
        let at = |moment: u64| {
            let request = one(10, "running", &[&format!("main.(*Stream).step{moment}:79"), "main.load:23", REQUEST]);
            dump(moment, &[(request, &[])], &[json!({"motion": {"id": 10, "motion": motion}})])
        };
        series(&[0, 1, 2].map(at)).json(&["."])["verdict"].take()
    };
    assert_eq!([with_motion("busy"), with_motion("woke")], ["suspect", "inconclusive"]);
}

#[test]
fn a_lone_call_that_is_watched_for_a_minute_is_a_hang() {
    let caller = [(one(10, "IO wait", &[READ, "crypto/tls.(*Conn).Handshake:1520", "main.ask:30"]), &[][..])];
    let after = |seconds_apart| watch(seconds_apart, &caller, &[alarm(json!("never"), &[10])])["verdict"].take();
    assert_eq!([after(5), after(30)], ["inconclusive", "suspect"]);
}

#[test]
fn a_parent_that_only_reaches_its_childs_channel_closes_no_deadlock() {
    let under = |parent: &str| {
        let child = one(11, "chan send", &["main.list.func1.1:61"]).started_by(parent, 10);
        let crowds =
            [(one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, &format!("{parent}:67")]), &[][..]), (child, &[REPLY])];
        let facts = [
            json!({"object": {"address": LOCK, "ids": [10]}}),
            json!({"wakers": {"wakers": {"stuck": [11]}, "addresses": [LOCK]}}),
            json!({"wakers": {"wakers": {"stuck": [10]}, "addresses": [REPLY]}}),
            json!({"unwakeable": {"ids": [10, 11]}}),
        ];
        let report =
            series(&[0, 1, 2].map(|moment| dump(moment, &crowds, &facts).replace(" recv=", " send="))).json(&["."]);
        assert_eq!(report["processes"][0]["findings"][0]["kind"], "hang");
        assert!(report["processes"][0]["findings"][0]["check"].to_string().contains("who should receive"));
        steps(&report).concat().contains("only these goroutines could end each other's waits")
    };
    assert!(under("main.list"));
    assert!(!under("main.list.func1"), "a closure that waits in order to close the channel never receives");
}

fn first_finding(report: &Value) -> &Value {
    &report["processes"][0]["findings"][0]
}

#[test]
fn the_advice_for_a_sender_follows_what_its_channel_carries() {
    let check = |channel: u64| {
        let senders = [(crowd(10, 6, "chan send", &["main.admit:20", REQUEST]), &[channel][..])];
        let text = |moment| dump(moment, &senders, &[]).replace(" recv=", " send=").replace("cap=1", "cap=4");
        first_finding(&series(&[0, 1, 2].map(text)).json(&["."]))["check"].to_string()
    };
    assert!(check(QUOTA).contains("who has taken the channel's slots"), "{}", check(QUOTA));
    assert!(!check(REPLY).contains("slot"), "{}", check(REPLY));
}

#[test]
fn a_parent_is_no_candidate_for_holding_up_the_children_that_it_waits_for() {
    let children =
        crowd(11, 2, "chan send", &["main.count:27", "main.collect.func1:37"]).started_by("main.collect", 10);
    let crowds = [(one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.collect:39"]), &[][..]), (children, &[QUOTA])];
    let facts = [
        json!({"wakers": {"wakers": {"stuck": [10]}, "addresses": [QUOTA]}}),
        json!({"unwakeable": {"ids": [10, 11, 12]}}),
    ];
    let report = series(&[0, 1, 2].map(|at| dump(at, &crowds, &facts).replace(" recv=", " send="))).json(&["."]);
    assert_eq!(first_finding(&report)["candidates"], json!([]));
}

#[test]
fn a_loop_that_could_answer_a_request_and_only_sleeps_is_a_candidate() {
    let request = one(10, "chan receive", &["main.next:17", "main.total:26", REQUEST]);
    let crowds = [(request, &[REPLY][..]), (one(20, "sleep", &[SLEEP, "main.(*Source).pump:84"]), &[])];
    let facts =
        [alarm(json!("never"), &[10]), json!({"wakers": {"wakers": {"goroutines": [20]}, "addresses": [REPLY]}})];
    let text = |moment| dump(moment, &crowds, &facts).replace("g 20 runs=0", &format!("g 20 runs={moment}"));
    let report = series(&[0, 1, 2].map(text)).json(&["."]);
    let candidate = &first_finding(&report)["candidates"][0]["awaited"];
    assert_eq!(crate::place(&report["processes"][0], candidate), "main.(*Source).pump");
}

#[test]
fn goroutines_that_nothing_can_wake_and_that_pile_up_in_pairs_are_a_leak() {
    let text = |moment: u64| {
        let count = 10 + 20 * moment;
        let feeders = crowd(100, count, "select", &["main.(*Decoder).feed:71"]);
        let takers = crowd(200, count, "chan receive", &["main.take:9", "main.(*Decoder).feed.func1:65"]);
        let facts = [
            json!({"wakers": {"wakers": {"stuck": [100]}, "addresses": [REPLY]}}),
            json!({"unwakeable": {"ids": (100..100 + count).chain(200..200 + count).collect::<Vec<_>>()}}),
        ];
        dump(moment, &[(feeders, &[]), (takers, &[REPLY])], &facts)
    };
    let report = series(&[0, 1, 2].map(text)).json(&["."]);
    assert!(!first_finding(&report)["cause"].is_null());
    assert_eq!(first_finding(&report)["kind"], "leak");
}

#[test]
fn a_worker_on_a_reply_channel_of_its_own_is_not_idle() {
    let verdict = |channel: u64| {
        let worker = one(10, "select", &["main.awaitResult:28", "main.process:33", "main.worker:36"]);
        read(&[(worker, &[channel, DONE])], &[alarm(json!("never"), &[10])]).json(&["."])["verdict"].clone()
    };
    assert_eq!([verdict(REPLY), verdict(POOL)], ["inconclusive", "clear"]);
}

#[test]
fn a_turn_at_a_rate_limit_that_is_hours_away_is_doubtful() {
    let folder = |in_ms: u64| {
        let sender = one(10, "select", &["golang.org/x/time/rate.(*Limiter).wait:285", "main.push:86"]);
        read(&[(sender, &[])], &[alarm(json!({"timer": {"in_ms": in_ms}}), &[10])])
    };
    assert_eq!(folder(20_000).json(&["."])["verdict"], "clear");
    let far = folder(7_200_000);
    let undecided = far.json(&["."])["processes"][0]["undecided"][0].to_string();
    assert!(undecided.contains("fires within 2h") && !undecided.contains("--baseline"), "{undecided}");
    far.write(".gdiff.toml", "[[paced]]\nfunctions = [\"main.push\"]\nreason = \"its hourly turn\"\n");
    assert_eq!(far.json(&["dump1", "dump2", "dump3"])["verdict"], "clear");
}

#[test]
fn senders_that_all_leave_after_the_same_time_are_timing_out() {
    let verdict = |median_ms: u64| {
        let text = |moment: u64| {
            let first_id = 10 + 20 * moment;
            let senders = crowd(first_id, 6, "select", &["main.acquire:38", "main.render:39", REQUEST]);
            let flow = json!({"passed": 20, "median_ms": median_ms, "longest_ms": 2000});
            let facts = [json!({"stack_flow": {"like": first_id, "flow": flow}})];
            dump(moment, &[(senders, &[QUOTA])], &facts).replace(" recv=", " send=")
        };
        series(&[0, 1, 2].map(text)).json(&["."])["verdict"].clone()
    };
    assert_eq!([verdict(1980), verdict(1100)], ["inconclusive", "clear"]);
}

#[test]
fn one_goroutine_of_the_same_type_is_not_blamed_for_several_read_locks() {
    let finding = |readers: u64| {
        let writers = one(10, "sync.RWMutex.Lock", &[WRITE_LOCK, "main.(*Flags).set:49", REQUEST]);
        let poller = one(19, "select", &[ROUND_TRIP, "main.(*Flags).fetch:40"]);
        let facts = [
            json!({"object": {"address": LOCK, "ids": [10]}}),
            json!({"holding": {"address": LOCK, "holding": {"holders": [], "candidates": [], "readers": readers}}}),
        ];
        first_finding(&read(&[(writers, &[]), (poller, &[])], &facts).json(&["."])).clone()
    };
    assert_eq!([finding(1)["cause"].is_null(), finding(3)["cause"].is_null()], [false, true]);
    assert!(finding(1)["check"].to_string().contains("If it does not hold the lock"));
}

#[test]
fn a_wait_to_send_a_signal_is_not_called_a_receive() {
    let job = one(10, "select", &["main.(*KeyLock).acquire:68", "main.charge:77", "main.bill:91"]);
    let text = |moment| {
        let facts = [alarm(json!("never"), &[10])];
        dump(moment, &[(job.clone(), &[QUOTA, DONE])], &facts)
            .replace(&format!("recv={QUOTA:#x}"), &format!("send={QUOTA:#x}"))
    };
    assert_eq!(steps(&series(&[0, 1, 2].map(text)).json(&["."]))[0], "goroutine 10 waits to send on channel C1");
}

#[test]
fn a_clear_report_tells_of_a_core_that_is_busy_for_no_request() {
    let is_told = |cpu_ms: u64| {
        let vitals = json!({"vitals": {"interval_ms": 5000, "cpu_ms": cpu_ms, "throttled_ms": 0, "unaccepted": 0}});
        has_note(&read(&[], &[vitals]).json(&["."]), "take a CPU profile")
    };
    assert_eq!([is_told(4700), is_told(200)], [true, false]);
}

const SOCKET_READ: [&str; 3] = [READ, "net.(*conn).Read:196", "github.com/gorilla/websocket.(*Conn).NextReader:980"];

/// A handler that waits in a helper, and what it has started there.
fn session(state: &'static str, top: &[&str], children: &[&[&str]], is_hijacked: bool) -> Value {
    let handler = one(10, state, &[top, &["main.attend:30", "main.handle:20", REQUEST]].concat());
    let children =
        children.iter().zip(20..).map(|(frames, id)| one(id, "IO wait", frames).started_by("main.attend", 10));
    let crowds: Vec<_> = [handler].into_iter().chain(children).map(|crowd| (crowd, &[][..])).collect();
    let hijacked = json!({"hijacked": {"ids": if is_hijacked { vec![10] } else { vec![] }}});
    read(&crowds, &[alarm(json!("never"), &[10]), hijacked]).json(&["."])["verdict"].clone()
}

#[test]
fn a_handler_may_wait_for_as_long_as_the_connection_that_it_has_hijacked() {
    let reader = [&SOCKET_READ[..], &["main.pump:40"]].concat();
    let relay = |function| [READ, "net.(*conn).Read:196", "io.copyBuffer:429", function];
    let (up, down) = (relay("main.attend.func1:26"), relay("main.attend.func2:27"));
    for (state, top) in [("chan receive", &[][..]), ("sync.WaitGroup.Wait", &["sync.(*WaitGroup).Wait:206"])] {
        assert_eq!(session(state, top, &[&reader], true), "clear", "{state}");
        assert_eq!(session(state, top, &[&up, &down], true), "clear", "{state}");
        assert_eq!(session(state, top, &[&up], true), "inconclusive", "half a tunnel, {state}");
        assert_eq!(session(state, top, &[&reader], false), "inconclusive", "not known to be hijacked, {state}");
        let watcher = [WATCH];
        assert_eq!(session(state, top, &[&reader, &watcher], false), "suspect", "a plain request, {state}");
    }
    assert_eq!(session("chan send", &[], &[&reader], true), "suspect");
}

#[test]
fn a_nested_serve_http_is_a_handler_and_no_helper() {
    let verdict = |site| {
        let handler = one(10, "chan receive", &[site, "example.org/io.(*session).pass:209", REQUEST]);
        read(&[(handler, &[])], &[alarm(json!("never"), &[10])]).json(&["."])["verdict"].clone()
    };
    assert_eq!(verdict("example.org/io.(*conn).ServeHTTP:69"), "inconclusive");
    assert_eq!(verdict("example.org/io.(*conn).ask:69"), "suspect");
}

#[test]
fn a_minute_in_the_usual_wait_of_a_long_poll_is_only_a_possible_hang() {
    let grade = |state, frames: &[&str]| {
        let polls = [(crowd(10, 3, state, &[frames, &[REQUEST]].concat()), &[REPLY][..])];
        let reach = json!({"wakers": {"wakers": "anyone", "addresses": [REPLY]}});
        confidence(&watch(40, &polls, &[alarm(json!("never"), &[10, 11, 12]), reach])).clone()
    };
    assert_eq!(grade("sync.Cond.Wait", &["sync.(*Cond).Wait:71", "main.after:30", "main.get:20"]), "possible");
    assert_eq!(grade("chan receive", &["main.task:20"]), "possible");
    assert_eq!(grade("chan receive", &["main.ask:30", "main.task:20"]), "likely");
}

#[test]
fn a_handler_on_its_way_to_the_same_send_is_neither_the_cause_nor_held_up() {
    let crowds = [
        (crowd(10, 3, "chan send", &["main.ingest:77", REQUEST]), &[REPLY][..]),
        (crowd(20, 2, "IO wait", &[READ, "net/http.(*body).Read:840", "main.ingest:74", REQUEST]), &[]),
    ];
    let reach = json!({"wakers": {"wakers": {"goroutines": [20, 21]}, "addresses": [REPLY]}});
    let report = read(&crowds, &[reach]).json(&["."]);
    assert_eq!(findings_in(&report)[0], "hang main.ingest");
    assert_eq!(steps(&report).iter().filter(|step| step.contains("HTTP request")).count(), 1, "{:?}", steps(&report));
}

#[test]
fn a_stream_at_rest_is_not_the_cause_of_what_it_can_reach() {
    let crowds = [
        (crowd(10, 3, "chan receive", &["main.ask:30", "main.quote:20", REQUEST]), &[REPLY][..]),
        (one(20, "select", &["main.logs:74", REQUEST]), &[]),
    ];
    let reach = json!({"wakers": {"wakers": {"goroutines": [20]}, "addresses": [REPLY]}});
    assert_eq!(findings_in(&read(&crowds, &[reach]).json(&["."])), ["hang main.ask"]);
}

#[test]
fn a_terminal_may_wait_for_its_shell_and_an_rpc_connection_for_a_call() {
    let shell =
        one(10, "syscall, 5 minutes", &["os.(*Process).Wait:50", "os/exec.(*Cmd).Wait:930", "main.attach:88", REQUEST]);
    let verdict = |facts: &[Value]| read(&[(shell.clone(), &[])], facts).json(&["."])["verdict"].clone();
    assert_eq!([verdict(&[]), verdict(&[json!({"hijacked": {"ids": [10]}})])], ["suspect", "inconclusive"]);
    let idle = crowd(10, 5, "IO wait", &[READ, "net/rpc.(*Server).readRequestHeader:590", REQUEST]);
    assert_eq!(read(&[(idle, &[])], &[]).json(&["."])["verdict"], "clear");
}

#[test]
fn a_loop_that_goes_on_working_does_not_excuse_the_stop_that_waits_for_it() {
    let crowds = [
        (one(10, "chan receive", &["main.(*Flusher).Stop:30", "main.rotate:37"]), &[QUOTA][..]),
        (one(20, "select", &["main.(*Flusher).loop:17"]), &[]),
    ];
    let facts = [
        alarm(json!("never"), &[10]),
        json!({"wakers": {"wakers": {"goroutines": [20]}, "addresses": [QUOTA]}}),
        json!({"motion": {"id": 20, "motion": "moved"}}),
    ];
    assert_eq!(read(&crowds, &facts).json(&["."])["verdict"], "inconclusive");
}

#[test]
fn requests_behind_a_holders_retries_are_a_likely_hang_only_after_a_minute() {
    let waiters = crowd(10, 3, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*Vault).status:32", REQUEST]);
    let crowds = [(waiters, &[][..]), (one(20, "sleep", &[SLEEP, "main.retry:17", "main.(*Vault).save:9"]), &[])];
    let facts = [
        json!({"object": {"address": LOCK, "ids": [10, 11, 12]}}),
        json!({"holding": {"address": LOCK, "holding": {"holders": [20], "candidates": [], "readers": 0}}}),
        json!({"motion": {"id": 20, "motion": "woke"}}),
        alarm(json!("never"), &[10, 11, 12]),
        alarm(json!({"sleep": {"in_ms": 900}}), &[20]),
    ];
    assert_eq!([5, 40].map(|seconds| confidence(&watch(seconds, &crowds, &facts)).clone()), ["possible", "likely"]);
}

#[test]
fn a_pointer_to_a_lock_closes_no_deadlock() {
    let crowds = [
        (crowd(10, 3, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*Mailer).record:16", "main.deliver:29"]), &[][..]),
        (one(20, "chan send", &["main.pollOutbox:34", "main.run:12"]), &[REPLY]),
    ];
    let facts = [
        json!({"object": {"address": LOCK, "ids": [10, 11, 12]}}),
        json!({"holding": {"address": LOCK, "holding": {"holders": [], "candidates": [20], "readers": 0}}}),
        json!({"wakers": {"wakers": {"stuck": [10, 11, 12]}, "addresses": [REPLY]}}),
        json!({"unwakeable": {"ids": [10, 11, 12, 20]}}),
    ];
    let report = read(&crowds, &facts).json(&["."]);
    let finding = &report["processes"][0]["findings"][0];
    assert_eq!(finding["kind"], "hang");
    assert!(finding["check"].as_str().unwrap().contains("returns or panics with the lock held"), "{finding}");
}

#[test]
fn a_level_queue_behind_a_slow_write_or_a_throttled_stage_is_only_a_possible_hang() {
    let facts = [
        json!({"object": {"address": LOCK, "ids": [10, 11]}}),
        json!({"holding": {"address": LOCK, "holding": {"holders": [20], "candidates": [], "readers": 0}}}),
        alarm(json!("never"), &[10, 11, 20]),
    ];
    let grade = |seconds, others: &[Crowd]| {
        let waiters = crowd(10, 2, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*Packs).save:69", "main.work:9"]);
        let crowds: Vec<_> = others.iter().cloned().chain([waiters]).map(|crowd| (crowd, &[][..])).collect();
        confidence(&watch(seconds, &crowds, &facts)).clone()
    };
    let writer = [one(20, "IO wait", &[WRITE, "main.(*Packs).save:75", "main.work:9"])];
    assert_eq!([grade(5, &writer), grade(40, &writer)], ["possible", "likely"]);
    let sender = one(20, "chan send", &["main.(*Uploads).queue:52", "main.(*Packs).save:75", "main.work:9"]);
    let stage =
        one(30, "sleep", &["time.Sleep(0x1000):195", "github.com/acme/limit.(*Bucket).Wait:171", "main.upload:37"]);
    assert_eq!([grade(40, std::slice::from_ref(&sender)), grade(40, &[sender, stage])], ["likely", "possible"]);
}

#[test]
fn streams_that_only_wait_for_their_contexts_are_not_behind_a_stuck_method_of_their_type() {
    let is_counted = |channel| {
        let streams =
            crowd(10, 9, "chan receive", &["main.(*Fleet).join:126", "main.(*Fleet).Enroll:20", "main.run:9"]);
        let writer = one(30, "IO wait", &[WRITE, "main.(*Fleet).announce:98", "main.run:12"]);
        let report = read(&[(streams, &[channel][..]), (writer, &[])], &[]).json(&["."]);
        steps(&report).iter().any(|step| step.starts_with("9 goroutines"))
    };
    assert!(is_counted(REPLY));
    assert!(!is_counted(DONE));
}

#[test]
fn every_form_puts_a_hang_of_requests_before_a_certain_leak_that_holds_nothing_up() {
    let idlers = crowd(30, 6, "chan receive", &["main.sendMail:19"]);
    let waiters = crowd(10, 3, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*Catalog).list:49", REQUEST]);
    let folder = read(&[(idlers, &[]), (waiters, &[])], &[json!({"unwakeable": {"ids": [30, 31, 32, 33, 34, 35]}})]);
    assert_eq!(findings_in(&folder.json(&["."])), ["hang main.(*Catalog).list", "leak main.sendMail"]);
    for format in ["terminal", "markdown"] {
        let text = folder.run(&[".", "--format", format]).stdout;
        assert!(text.find("Catalog").unwrap() < text.find("sendMail").unwrap(), "{text}");
    }
}

/// The report on a count that goes 10, 20, 30 within this many seconds. `facts` is given the ids of the goroutines.
fn growing(
    seconds: u64,
    crowds: impl Fn(u64) -> Vec<(Crowd, &'static [u64])>,
    facts: impl Fn(&[u64]) -> Vec<Value>,
) -> Value {
    let folder = Folder::new();
    for (moment, count) in (0..).zip([10, 20, 30]) {
        let text = dump(moment, &crowds(count), &facts(&Vec::from_iter(100..100 + count)));
        folder.write(&file_name(moment * seconds / 2), text);
    }
    folder.json(&["."])
}

fn evidence(report: &Value) -> String {
    report["processes"][0]["findings"][0]["evidence"].to_string()
}

fn reached_by(ids: &[u64], channels: &[u64]) -> Value {
    json!({"wakers": {"wakers": {"goroutines": ids}, "addresses": channels}})
}

#[test]
fn loops_that_have_lost_their_stop_signal_are_a_likely_leak_after_a_minute() {
    let with = |seconds, channels: &'static [u64], timer: &str, wakers: Value| {
        let loops = |count| vec![(crowd(100, count, "select", &["main.(*Cache).sweep:21"]), channels)];
        let timed = |ids: &[u64]| alarm(json!({timer: {"in_ms": 90_000, "period_ms": 120_000}}), ids);
        growing(seconds, loops, |ids| vec![timed(ids), wakers.clone()])
    };
    let lost = with(60, &[QUOTA], "ticker", reached_by(&[100, 101], &[QUOTA]));
    assert_eq!(confidence(&lost), "likely");
    assert!(evidence(&lost).contains("a stop signal that only its waiters have a reference to"));
    assert_eq!(confidence(&with(60, &[QUOTA], "ticker", dead(QUOTA))), "likely");
    for (report, reason) in [
        (with(10, &[QUOTA], "ticker", dead(QUOTA)), "they may end after a few ticks"),
        (with(60, &[QUOTA], "timer", dead(QUOTA)), "their timers will end them"),
        (with(60, &[QUOTA], "ticker", reached_by(&[1, 100], &[QUOTA])), "main can close it"),
        (with(60, &[QUOTA, DONE], "ticker", dead(QUOTA)), "their contexts can end them"),
    ] {
        assert_eq!(confidence(&report), "possible", "{reason}");
    }
}

#[test]
fn goroutines_that_wait_to_be_cancelled_are_no_likely_leak_while_the_sessions_that_started_them_last() {
    let with = |has_sessions: bool| {
        let crowds = |count: u64| {
            let closer = |n| one(100 + n, "chan receive", &["main.serve.func1:31"]).started_by("main.serve", 200 + n);
            let sessions = crowd(200, count * u64::from(has_sessions), "IO wait", &[READ, "main.serve:36"]);
            (0..count).map(|n| (closer(n), &[DONE][..])).chain([(sessions, &[][..])]).collect()
        };
        confidence(&growing(10, crowds, |ids| vec![alarm(json!("never"), ids)])).clone()
    };
    assert_eq!([with(false), with(true)], ["likely", "possible"]);
}

#[test]
fn idle_connections_that_only_their_own_library_can_reach_are_a_likely_leak_after_a_minute() {
    let connections = |count| {
        let writers = crowd(100, count, "select", &["net/http.(*persistConn).writeLoop:2652"]);
        let readers = crowd(200, count, "IO wait", &[READ, "net/http.(*persistConn).readLoop:2330"]);
        vec![(writers, &[REPLY, QUOTA][..]), (readers, &[][..])]
    };
    let with = |seconds, ids: &'static [u64], is_inbound: bool| {
        let peer = json!({"outside": {"outside": {"kind": "tcp", "is_inbound": is_inbound}, "ids": [200]}});
        confidence(&growing(seconds, connections, |_| vec![reached_by(ids, &[REPLY, QUOTA]), peer.clone()])).clone()
    };
    assert_eq!(with(60, &[200], false), "likely");
    assert_eq!(with(10, &[200], false), "possible");
    assert_eq!(with(60, &[1, 200], false), "possible", "the program still has the Transport");
    assert_eq!(with(60, &[200], true), "possible", "a client will close it");
}

#[test]
fn relays_that_pile_up_with_connections_that_have_ended_are_a_likely_leak_after_a_minute() {
    let relays = |count| vec![(crowd(100, count, "IO wait", &[READ, "main.relay:30"]), &[][..])];
    let with = |seconds, state: &str, ended: fn(usize) -> usize| {
        growing(seconds, relays, |ids| {
            let backend = json!({"outside": {"outside": {"kind": "tcp", "state": state}, "ids": ids}});
            vec![backend, json!({"ended_connections": {"count": ended(ids.len())}})]
        })
    };
    let in_step = with(60, "established", |relays| relays + 2);
    assert_eq!(confidence(&in_step), "likely");
    assert!(evidence(&in_step).contains("but not by the process, goes 12 → 22 → 32"));
    assert_eq!(confidence(&with(10, "established", |relays| relays)), "possible");
    assert_eq!(confidence(&with(60, "fin-wait-2", |relays| relays)), "possible", "the close was passed on");
    assert_eq!(confidence(&with(60, "established", |_| 40)), "possible");
    assert_eq!(confidence(&with(60, "established", |relays| 50 * relays)), "possible", "they are not the relays'");
}

#[test]
fn a_loop_that_never_waits_is_a_likely_spin_if_its_input_has_ended() {
    let reads = |count: u64| json!({"vitals": {"interval_ms": 5000, "empty_reads": count}});
    let spin = |frames: &[&str], motion: &str, fact: Value| {
        let motion = json!({"motion": {"id": 10, "motion": motion}});
        read(&[(one(10, "running", frames), &[])], &[motion, reads(0), fact]).json(&["."])
    };
    let closed = json!({"closed_channel": {"ids": [10]}});
    let (receiver, reader) = (["main.follow:20"], ["syscall.read:736", "internal/poll.(*FD).Read:161", "main.pump:20"]);
    let report = spin(&receiver, "busy", closed.clone());
    assert_eq!(confidence(&report), "likely");
    assert!(evidence(&report).contains("a closed channel"));
    assert_eq!(confidence(&spin(&receiver, "moved", closed)), "possible");
    assert!(evidence(&spin(&reader, "busy", reads(900_000))).contains("900,000 of the process's reads"));
    assert_eq!(confidence(&spin(&reader, "busy", reads(900_000))), "likely");
    assert_eq!(confidence(&spin(&reader, "busy", reads(0))), "possible");
    assert_eq!(confidence(&spin(&receiver, "busy", reads(900_000))), "possible", "the reads are another goroutine's");
}

#[test]
fn streams_without_clients_are_a_leak_only_if_as_many_connections_have_ended() {
    let streams = [(crowd(100, 40, "select", &["main.streamPrices:42", REQUEST]), &[REPLY, QUOTA][..])];
    let with = |count: u64| read(&streams, &[json!({"ended_connections": {"count": count}})]).json(&["."]);
    assert_eq!(findings_in(&with(38)), ["leak main.streamPrices"]);
    assert_eq!(with(0)["verdict"], "clear");
}

#[test]
fn a_loop_that_is_always_caught_in_a_system_call_spins_if_its_reads_return_nothing() {
    let with = |motion: &str, empty_reads: u64| {
        let reader = one(10, "syscall", &["syscall.read:736", "internal/poll.(*FD).Read:161", "main.console:11"]);
        let vitals = json!({"vitals": {"interval_ms": 5000, "empty_reads": empty_reads}});
        findings_in(&read(&[(reader, &[])], &[json!({"motion": {"id": 10, "motion": motion}}), vitals]).json(&["."]))
    };
    assert_eq!(with("woke", 900_000), ["spin main.console"]);
    assert_eq!(with("woke", 0), [""; 0]);
    assert_eq!(with("still", 900_000), [""; 0]);
}

#[test]
fn a_level_queue_behind_a_child_process_is_a_likely_hang_only_after_a_minute() {
    let waiters = crowd(10, 3, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*Tools).path:32", REQUEST]);
    let crowds = [(waiters, &[][..]), (one(20, "syscall", &[CHILD, "main.(*Tools).build:9"]), &[])];
    let facts = [
        json!({"object": {"address": LOCK, "ids": [10, 11, 12]}}),
        json!({"holding": {"address": LOCK, "holding": {"holders": [20], "candidates": [], "readers": 0}}}),
        alarm(json!("never"), &[10, 11, 12, 20]),
    ];
    assert_eq!([5, 40].map(|seconds| confidence(&watch(seconds, &crowds, &facts)).clone()), ["possible", "likely"]);
}
