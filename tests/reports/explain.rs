//! `--explain`, and names pasted from a report.

use serde_json::Value;

use crate::common::dump::*;
use crate::common::{Folder, array, example, series};
use crate::{FORMS, render};

const CONSUME: &str = "example.com/shop/events.(*Bus).consume:30";

/// Goroutine 20 moves on in the last dump, and 21 stays.
fn shop() -> Folder {
    series(&three(|moment| {
        let mover = if moment < 2 { CONSUME } else { "main.flush:70" };
        let rest = [
            one(20, "chan receive, 4 minutes", &[mover]),
            one(21, "chan receive, 9 minutes", &[CONSUME]),
            one(22, "select", &["example.com/shop/pkg.(*Q[...]).Pop:12"]),
            one(23, "select", &["github.com/gocolly/colly/v2.(*Collector).Visit:400"]),
        ];
        lock_cycle().into_iter().chain(rest).collect()
    }))
}

/// The terminal's report with its lines unwrapped.
fn told(folder: &Folder, arguments: &[&str]) -> String {
    let outcome = folder.run(arguments);
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    outcome.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn outcome_of<'a>(stack: &'a Value, fault: &str) -> &'a Value {
    &array(&stack["signals"]).iter().find(|signal| signal["looks_for"].as_str().unwrap().contains(fault)).unwrap()["outcome"]
}

#[test]
fn a_function_gets_its_stack_its_tier_and_every_signal() {
    let folder = shop();
    let report = folder.json(&[".", "--explain", "main.(*Ledger).append", "--explain", "consume"]);
    let [waiter, consumer] = [0, 1].map(|index| &report["explanations"][index]["stacks"][0]);
    assert_eq!(outcome_of(waiter, "does not end"), "fired");
    assert_eq!(outcome_of(consumer, "does not end"), "did_not_fire");
    assert!(waiter["standing"].as_str().unwrap().contains("finding (deadlock"), "{waiter}");
    let text = told(&folder, &[".", "--explain", "main.(*Ledger).append"]);
    let (_, answer) = text.split_once("About main.(*Ledger).append: 1 stack").unwrap();
    for part in [
        "net/http.(*conn).serve",
        "started by main.main",
        "Looks like a wait that does not end",
        "part of a deadlock",
        "seems to wait for",
    ] {
        assert!(answer.contains(part), "{part}: {answer}");
    }
    for form in FORMS {
        let page = folder.run(&[".", "--explain", "consume", "--format", form]).stdout;
        let page = if form == "markdown" { render(&page) } else { page };
        assert!(page.contains("Parked: it stays put"), "{page}");
    }
}

#[test]
fn goroutines_are_followed_through_the_dumps() {
    let text = told(&shop(), &[".", "--explain", "events.(*Bus).consume"]);
    assert!(text.contains("Goroutine 21: here in dumps 1 to 3, waiting for 9 minutes."), "{text}");
    assert!(text.contains("Goroutine 20: here in dumps 1 to 2, waiting for 4 minutes; at main.flush"), "{text}");
    let text = told(&shop(), &[".", "--explain", "20"]);
    assert!(text.contains("About goroutine 20: 2 stacks main.flush") && !text.contains("Goroutine 21:"), "{text}");
}

#[test]
fn a_pasted_name_and_a_regex_both_work_in_every_option() {
    let folder = shop();
    for name in [
        "events.(*Bus).consume",
        "pkg.(*Q[...]).Pop",
        "github.com/gocolly/colly/v2.(*Collector).Visit",
        "colly.(*Collector).Visit",
        r"^example.*\(\*Bus\)\.(consume|other)$",
    ] {
        let report = folder.json(&[".", "--explain", name]);
        let [stack] = array(&report["explanations"][0]["stacks"]) else { panic!("{name}") };
        for (option, is_hidden) in [("--ignore", true), ("--focus", false)] {
            let report = folder.json(&[".", option, name]);
            for bucket in array(&report["processes"][0]["buckets"]) {
                assert_eq!((bucket["tier"] == "hidden") == is_hidden, bucket["id"] == stack["bucket"], "{name}");
            }
        }
    }
}

#[test]
fn what_matches_nothing_is_an_error_with_near_names() {
    let counted = series(&three_counted(|_| lock_cycle()));
    for (folder, what, advice) in [
        (&shop(), "events.(*Bus).consumer", "events.(*Bus).consume\n"),
        (&shop(), "cosnume", "events.(*Bus).consume\n"),
        (&shop(), "77", "no goroutine with that id"),
        (&counted, "10", "no goroutine ids"),
    ] {
        let outcome = folder.run(&[".", "--explain", what]);
        assert!(outcome.code == 2 && outcome.stderr.contains(advice), "{}", outcome.stderr);
    }
}

#[test]
fn a_function_that_only_the_baseline_has_is_gone() {
    let folder = series(&three(|_| lock_cycle()));
    folder.write("healthy", debug2(9, &[crowd(20, 2, "chan receive", &[CONSUME])]));
    let text = told(&folder, &["dump1", "dump2", "dump3", "--baseline", "healthy", "--explain", "(*Bus).consume"]);
    assert!(text.contains("It has gone: the baseline has 2 goroutines here"), "{text}");
}

#[test]
fn source_lines_are_as_private_as_those_of_a_finding() {
    let (folder, dumps) = (Folder::new(), example("leak"));
    let examples = dumps.parent().unwrap().parent().unwrap();
    let arguments = [dumps.to_str().unwrap(), "--source", examples.to_str().unwrap(), "--explain", r"^main\."];
    let text = told(&folder, &[&arguments[..], &["--unredacted"]].concat());
    assert!(text.split_once("About ").unwrap().1.contains("Waits at"), "{text}");
    for (extra, is_posted) in [("--all", false), ("--unredacted", true)] {
        for form in ["markdown", "html"] {
            let page = folder.run(&[&arguments[..], &[extra, "--format", form]].concat()).stdout;
            assert_eq!(page.contains("Waits at"), is_posted, "{form}");
        }
        let report = folder.json(&[&arguments[..], &[extra]].concat());
        assert_eq!(!array(&report["explanations"][0]["stacks"][0]["source"]).is_empty(), is_posted);
    }
}

#[test]
fn a_busy_stack_is_explained_before_an_idle_one() {
    let idle = crowd(10, 9, "select", &["net/http.(*persistConn).writeLoop:2600"]);
    let folder = series(&three(|moment| vec![idle.clone(), one(30 + moment, "running", &["main.writeLoop:7"])]));
    let report = folder.json(&[".", "--explain", "writeLoop"]);
    let stacks = array(&report["explanations"][0]["stacks"]);
    let standings: Vec<_> = stacks.iter().map(|stack| &stack["standing"].as_str().unwrap()[..4]).collect();
    assert_eq!(standings, ["Busy", "Idle"]);
}
