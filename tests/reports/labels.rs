//! Counts for each profiler label, and `--label`.

use serde_json::{Value, json};

use crate::FORMS;
use crate::common::dump::*;
use crate::common::{Folder, array, fixture, has_note, series};

/// The large tenant comes last, in the dump and in the alphabet.
const TENANTS: [(&str, u64); 5] = [("a", 3), ("b", 3), ("c", 3), ("d", 3), ("zbig", 18)];

fn waiters(first_id: u64, count: u64, labels: &str) -> Crowd {
    let frames = [&mutex(0xc0001008), "main.(*Ledger).append(0xc0001000):20", REQUEST];
    crowd(first_id, count, &format!("sync.Mutex.Lock, 5 minutes labels:{labels}"), &frames)
}

fn set(tenant: &str) -> String {
    format!(r#"{{"route":"/get", "tenant":"{tenant}"}}"#)
}

fn tenants() -> Vec<Crowd> {
    TENANTS.iter().zip(1..).map(|(&(tenant, count), number)| waiters(100 * number, count, &set(tenant))).collect()
}

fn counted_tenants() -> String {
    let dump = debug1(0, &tenants());
    let mut records: Vec<String> = dump.split_inclusive("\n\n").map(str::to_owned).collect();
    for (record, (tenant, _)) in records.iter_mut().skip(2).zip(TENANTS) {
        *record = record.replacen('\n', &format!("\n# labels: {}\n", set(tenant)), 1);
    }
    records.concat()
}

fn labelled(report: &Value) -> Vec<&Value> {
    array(&report["processes"][0]["buckets"]).iter().filter(|bucket| bucket["label_counts"] != json!([])).collect()
}

#[test]
fn the_commonest_value_leads() {
    for dumps in [three(|_| tenants()), vec![counted_tenants()]] {
        let folder = series(&dumps);
        let report = folder.json(&[".", "--unredacted"]);
        let bucket = labelled(&report)[0];
        assert_eq!(bucket["label_counts"][1]["values"][0], json!({"value": "zbig", "goroutines": 18}));
        assert_eq!(bucket["labels"][0], set("zbig"));
        for form in ["terminal", "markdown", "html"] {
            let page = folder.run(&[".", "--unredacted", "--format", form]).stdout;
            assert!(page.contains("tenant: zbig (18), a (3)"), "{page}");
        }
    }
}

#[test]
fn the_labels_of_a_finding_are_not_folded_away() {
    let stuck = crowd(10, 3, r#"chan send (nil chan) labels:{"tenant": "acme"}"#, &["main.publish:30"]);
    let folder = series(&three(|_| vec![stuck.clone()]));
    for form in ["markdown", "html"] {
        let page = folder.run(&[".", "--unredacted", "--format", form]).stdout;
        assert!(page.split_once("<summary>Whole stack").unwrap().0.contains("tenant: acme (3)"), "{form}");
    }
}

#[test]
fn a_profile_gives_the_counts_that_its_text_gives() {
    let folder = Folder::new();
    folder.write("profile", fixture("go1.26.pb.gz")).write("text", fixture("go1.26-debug1.txt"));
    let counts = |file, extra: &[&str]| {
        let report = folder.json(&[&[file, "--unredacted"], extra].concat());
        let mut counts: Vec<_> = labelled(&report).iter().map(|bucket| bucket["label_counts"].clone()).collect();
        counts.sort_by_key(Value::to_string);
        counts
    };
    let all = counts("profile", &[]);
    assert_eq!(all, counts("text", &[]));
    let label = format!("{}={}", all[0][0]["key"].as_str().unwrap(), all[0][0]["values"][0]["value"].as_str().unwrap());
    assert_eq!(counts("profile", &["--label", &label]), counts("text", &["--label", &label]));
}

#[test]
fn a_request_id_does_not_hide_the_tenant_beside_it() {
    let waiter = |id: u64| {
        waiters(id, 1, &format!(r#"{{"request":"r{id}", "tenant":"{}"}}"#, if id < 1100 { "a" } else { "zbig" }))
    };
    let folder = series(&[debug2(0, &(100..3100).map(waiter).collect::<Vec<_>>())]);
    let report = folder.json(&[".", "--unredacted"]);
    let [request, tenant] = array(&labelled(&report)[0]["label_counts"]) else { panic!() };
    assert_eq!((&request["exact"], &request["others"]), (&json!(false), &json!(2980)));
    assert_eq!((&tenant["exact"], &tenant["values"][0]), (&json!(true), &json!({"value": "zbig", "goroutines": 2000})));
    assert!(has_note(&folder.json(&[".", "--label", "request=r2500"]), "--label hid 3,001 goroutines"));
}

#[test]
fn one_value_can_be_picked_without_being_printed() {
    for dumps in [three(|_| tenants()), vec![counted_tenants(); 3]] {
        let folder = series(&dumps);
        let report = folder.json(&[".", "--label", "tenant=zbig"]);
        let buckets = array(&report["processes"][0]["buckets"]);
        let kept: Vec<_> = buckets.iter().filter(|bucket| bucket["tier"] != "hidden").collect();
        assert_eq!((kept.len(), &kept[0]["counts"][0], &kept[0]["tier"]), (1, &json!(18), &json!("finding")));
        assert!(has_note(&report, "--label hid 14 goroutines"), "{}", report["notes"]);
        for form in FORMS {
            let page = folder.run(&[".", "--label", "tenant=zbig", "--explain", "append", "--format", form]).stdout;
            assert!(page.contains("append") && !page.contains("zbig"), "{page}");
        }
    }
}

#[test]
fn a_label_that_leaves_nothing_to_judge_is_an_error() {
    let (with, without) = (series(&three(|_| tenants())), series(&three(|_| lock_cycle())));
    for (folder, label, message) in [
        (&with, "tenant=zbi", "matches no goroutine"),
        (&with, "zbig", "KEY=VALUE"),
        (&without, "tenant=a", "no profiler labels"),
    ] {
        let outcome = folder.run(&[".", "--label", label]);
        assert!(outcome.code == 2 && outcome.stderr.contains(message), "{}", outcome.stderr);
    }
}
