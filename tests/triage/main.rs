//! Each kind of fault and its healthy look-alike, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod causes;
mod comparing;
mod crashes;
mod excuses;
mod graph;
mod hiding;
mod leaks;
mod live;
mod locks;
mod options;
mod programs;
mod proofs;
mod properties;
mod shutdowns;
mod source;
mod spins;
mod verdicts;
mod waits;
mod windows;

use common::{array, series};
use serde_json::Value;

/// Each finding as `kind function`, with ` <- cause` where it has one.
fn findings(dumps: &[String]) -> Vec<String> {
    findings_in(&series(dumps).json(&["."]))
}

fn findings_in(report: &Value) -> Vec<String> {
    let [process] = array(&report["processes"]) else { panic!("expected one process") };
    let describe = |finding: &Value| {
        let cause = if finding["cause"].is_null() {
            String::new()
        } else {
            format!(" <- {}", place(process, &finding["cause"]))
        };
        format!("{} {}{cause}", finding["kind"].as_str().unwrap(), place(process, &finding["bucket"]))
    };
    array(&process["findings"]).iter().map(describe).collect()
}

fn verdict(dumps: &[String]) -> String {
    series(dumps).json(&["."])["verdict"].as_str().unwrap().to_owned()
}

/// The lines of the first finding's chain.
fn steps(report: &Value) -> Vec<String> {
    let line = |step: &Value| format!("{} {}", step["who"].as_str().unwrap(), step["what"].as_str().unwrap());
    array(&report["processes"][0]["findings"][0]["steps"]).iter().map(line).collect()
}

fn place<'a>(process: &'a Value, id: &Value) -> &'a str {
    let bucket = array(&process["buckets"]).iter().find(|bucket| bucket["id"] == *id).unwrap();
    bucket["frames"][bucket["focus"].as_u64().unwrap() as usize]["function"].as_str().unwrap()
}

#[track_caller]
fn assert_quiet(dumps: &[String]) {
    assert_eq!(findings(dumps), [""; 0]);
}

#[test]
fn the_examples_are_judged_rightly() {
    assert_eq!(findings(&common::example_dumps("hang")), ["hang main.(*Catalog).priceList <- main.(*Catalog).refresh"]);
    assert_eq!(findings(&common::example_dumps("leak")), ["leak main.quoteShipping.func1"]);
    assert_quiet(&common::example_dumps("healthy"));
}

#[test]
fn only_three_whole_dumps_can_be_clear() {
    let dumps = common::example_dumps("healthy");
    let verdicts = [1, 2, 3].map(|count| series(&dumps[..count]).json(&["."])["verdict"].clone());
    assert_eq!(verdicts, ["inconclusive", "inconclusive", "clear"]);
}

#[test]
fn odd_waits_and_own_code_lead_the_parked_list() {
    use common::dump::{crowd, debug2, mutex, one};
    let crowds = [
        crowd(10, 8, "select", &["main.poll:10"]),
        crowd(20, 9, "select", &["k8s.io/client-go/unknown.run:10"]),
        one(30, "sync.Mutex.Lock", &[&mutex(0xc0001000), "main.save:20"]),
    ];
    let report = series(&[debug2(0, &crowds)]).json(&["."]);
    let process = &report["processes"][0];
    let parked: Vec<_> = array(&process["parked"]).iter().map(|id| place(process, id)).collect();
    assert_eq!(parked, ["main.save", "main.poll", "k8s.io/client-go/unknown.run"]);
}
