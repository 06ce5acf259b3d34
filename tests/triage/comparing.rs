//! Comparing dumps with a baseline, or with another build.

use serde_json::Value;

use crate::common::dump::*;
use crate::common::{Folder, array, has_note};

fn folder(sides: [(&str, Vec<String>); 2]) -> Folder {
    let folder = Folder::new();
    for (name, dumps) in sides {
        dumps.iter().zip(1..).for_each(|(dump, number)| _ = folder.write(&format!("{name}/dump{number}"), dump));
    }
    folder
}

fn differences(report: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{}: {}", it["function"].as_str().unwrap(), it["summary"].as_str().unwrap());
    array(&report["comparison"]["differences"]).iter().map(line).collect()
}

/// Loops that every build has, at lines that depend on the build.
fn loops(first_id: u64, shift: u64) -> Vec<Crowd> {
    let function = |(id, name)| one(id, "select", &[&format!("main.{name}:{}", 10 + shift)]);
    (first_id..).zip(["sweep", "gossip", "rotate"]).map(function).collect()
}

fn consumer() -> Crowd {
    one(5, "chan receive", &["main.(*Bus).consume:24"])
}

#[test]
fn a_baseline_shows_what_went_what_came_and_what_changed_by_much() {
    let workers = |count| crowd(100, count, "chan receive", &["main.work:30"]);
    let healthy = three(|_| [loops(10, 0), vec![consumer(), workers(4)]].concat());
    let now = three(|_| [loops(10, 3), vec![one(6, "select", &["main.migrate:70"]), workers(40)]].concat());
    let report = folder([("healthy", healthy), ("now", now)]).json(&["now", "--baseline", "healthy"]);
    let expected = [
        "main.(*Bus).consume: 1 goroutine before, gone after",
        "main.migrate: absent before, 1 goroutine after",
        "main.work: 4 goroutines before, 40 goroutines after",
    ];
    assert_eq!(differences(&report), expected);
}

#[test]
fn requests_that_wait_for_a_loop_that_has_gone_are_a_finding_even_if_clients_give_up() {
    let publishers =
        |moment| crowd(100 + 100 * moment, 30, "select", &["main.(*Bus).Publish:44", "main.order:60", REQUEST]);
    let findings = |now: Vec<String>| {
        let folder = folder([("healthy", three(|_| vec![consumer()])), ("now", now)]);
        crate::findings_in(&folder.json(&["now", "--baseline", "healthy"]))
    };
    assert_eq!(findings(three(|moment| vec![publishers(moment)])), ["hang main.(*Bus).Publish"]);
    assert_eq!(findings(three(|moment| vec![publishers(moment), consumer()])), [""; 0]);
}

#[test]
fn two_builds_are_compared_by_function_in_every_form() {
    let leak =
        |moment| crowd(100, 20 + 20 * moment, "chan send", &["main.quote.func1:61"]).started_by("main.quote", 99);
    // A fix need not move any line that a dump shows.
    for (names, shift) in [(["before", "after"], 0), (["v1", "v2"], 7)] {
        let before = three(|moment| [loops(10, 0), vec![leak(moment)]].concat());
        let folder = folder([(names[0], before), (names[1], three(|_| loops(20, shift)))]);
        assert_eq!(differences(&folder.json(&["."])), ["main.quote.func1: leaking before, gone after"]);
        for format in ["terminal", "markdown", "html"] {
            assert!(folder.run(&[".", "--format", format]).stdout.contains("leaking before, gone after"), "{format}");
        }
    }
}

#[test]
fn two_programs_are_not_compared() {
    let other =
        ["index", "merge", "crawl"].iter().zip(10..).map(|(name, id)| one(id, "select", &[&format!("main.{name}:9")]));
    let folder = folder([("shop", three(|_| loops(10, 0))), ("search", three(|_| other.clone().collect()))]);
    assert_eq!(folder.json(&["."])["comparison"], Value::Null);
}

#[test]
fn what_a_filter_hides_has_not_gone() {
    let folder = folder([("healthy", three(|_| loops(10, 0))), ("now", three(|_| loops(10, 0)))]);
    for filter in ["--ignore", "--focus"] {
        assert_eq!(differences(&folder.json(&["now", "--baseline", "healthy", filter, "sweep"])), [""; 0]);
    }
}

#[test]
fn a_baseline_without_labels_makes_no_labelled_stack_new() {
    let sweeper = |state: &str| three(|_| vec![one(10, state, &["main.sweep:10"])]);
    let folder = folder([("healthy", sweeper("select")), ("now", sweeper(r#"select labels:{"tenant":"a"}"#))]);
    let report = folder.json(&["now", "--baseline", "healthy", "--label", "tenant=a"]);
    assert_eq!(report["comparison"], Value::Null);
    assert!(has_note(&report, "baseline lacks the profiler labels"), "{}", report["notes"]);
}

#[test]
fn a_baseline_without_ages_does_not_excuse_a_call_that_has_lasted_for_minutes() {
    let call = |id, state: &str| {
        three(|_| vec![one(id, state, &["a.io/rpc.(*Client).Call:80 < main.report:30 < main.tick:9"])])
    };
    let verdict = |now: &str| {
        let folder = folder([("healthy", call(20, "select")), ("now", call(10, now))]);
        folder.json(&["now", "--baseline", "healthy"])["verdict"].take()
    };
    assert_eq!([verdict("select"), verdict("select, 12 minutes")], ["clear", "inconclusive"]);
}

#[test]
fn work_that_came_and_went_in_the_baseline_does_not_excuse_a_goroutine_that_stays() {
    let job = |id| one(id, "IO wait", &[READ, "main.runStep:40", "main.execute:59"]);
    let idlers = || crowd(5, 2, "chan receive", &["main.execute:58"]);
    let verdict = |step: u64| {
        let healthy = three(|moment| vec![idlers(), job(20 + step * moment)]);
        let folder = folder([("healthy", healthy), ("now", three(|_| vec![idlers(), job(10)]))]);
        folder.json(&["now", "--baseline", "healthy"])["verdict"].take()
    };
    assert_eq!([verdict(1), verdict(0)], ["inconclusive", "clear"]);
}

#[test]
fn a_wait_group_that_the_baseline_caught_in_passing_does_not_excuse_one_that_stays() {
    let waiting = |id, count| crowd(id, count, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.push:66", "main.tick:73"]);
    let worker = one(11, "select", &["main.push.func1:61"]).started_by("main.push", 10);
    let healthy = three(|moment| vec![waiting(20, moment % 2)]);
    let folder = folder([("healthy", healthy), ("now", three(|_| vec![waiting(10, 1), worker.clone()]))]);
    assert_eq!(folder.json(&["now", "--baseline", "healthy"])["verdict"], "inconclusive");
}

#[test]
fn a_select_in_the_baseline_does_not_excuse_a_receive_in_the_same_function() {
    let loops = |first_id| crowd(first_id, 9, "select", &["main.autosave:25"]);
    let now = three(|_| vec![loops(20), one(10, "chan receive", &["main.autosave:28"])]);
    let folder = folder([("healthy", three(|_| vec![loops(40)])), ("now", now)]);
    assert_eq!(folder.json(&["now", "--baseline", "healthy"])["verdict"], "inconclusive");
}

#[test]
fn a_loop_that_rests_in_the_baseline_does_not_excuse_a_send_in_the_same_function() {
    for rest in ["select", "chan receive"] {
        let healthy = three(|_| vec![one(40, rest, &["main.allocate:22"])]);
        let folder =
            folder([("healthy", healthy), ("now", three(|_| vec![one(10, "chan send", &["main.allocate:29"])]))]);
        assert_eq!(folder.json(&["now", "--baseline", "healthy"])["verdict"], "inconclusive", "{rest}");
    }
}

#[test]
fn a_parent_that_waits_in_the_baseline_too_is_excused_only_if_its_children_lasted_there() {
    let pull = |first_id| {
        let parent = one(10, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.pull:49", "main.sync:53"]);
        let children = crowd(first_id, 3, "select", &["main.takeSlot:21", "main.pullBlock:39"]);
        vec![parent, children.started_by("main.pull", 10)]
    };
    let verdict = |step: u64| {
        let folder =
            folder([("healthy", three(|moment| pull(100 + step * (moment / 2)))), ("now", three(|_| pull(20)))]);
        folder.json(&["now", "--baseline", "healthy"])["verdict"].take()
    };
    assert_eq!([verdict(10), verdict(0)], ["inconclusive", "clear"]);
}

fn behind(holder: &str, waiters: u64) -> Vec<String> {
    three(|_| {
        let queue = [&mutex(0xc0001000), "main.(*Menu).list(0xc0001000):20", REQUEST];
        let holder = one(5, "IO wait", &[WRITE, &format!("main.(*Menu).{holder}(0xc0001000):40")]);
        [loops(200, 0), vec![crowd(10, waiters, "sync.Mutex.Lock", &queue), holder]].concat()
    })
}

#[test]
fn a_fleet_shows_each_cause_of_one_stuck_stack_and_the_worst_process_for_each() {
    let shown = |second| {
        let report = folder([("node1", behind("publish", 6)), ("node2", behind(second, 120))]).json(&["."]);
        array(&report["faults"]).iter().map(|fault| fault["process"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!((shown("refresh"), shown("publish")), (vec![0, 1], vec![1]));
}

#[test]
fn a_function_that_is_still_part_of_a_fault_is_not_called_mended() {
    let lone_writer = three(|_| [loops(200, 0), vec![one(5, "IO wait", &[WRITE, "main.(*Menu).publish:40"])]].concat());
    let report =
        folder([("healthy", lone_writer), ("now", behind("publish", 6))]).json(&["now", "--baseline", "healthy"]);
    let lines = differences(&report);
    assert!(lines.contains(&"main.(*Menu).publish: hanging before, hanging after".to_owned()), "{lines:?}");
}
