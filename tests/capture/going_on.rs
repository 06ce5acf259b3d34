//! `--keep-going` and `--on-finding`.

use std::fs;

use serde_json::Value;

use crate::common::dump::{Crowd, REQUEST, crowd, debug2, lock_cycle};
use crate::common::{array, has_note};
use crate::mock::{self, HANG, ok, playing};
use crate::watching::{healthy, reborn, workers};
use crate::{Outcome, capture, open_ended};

const NOTE_PATH: &str = r#"--on-finding=echo "$1" >>alerts"#;

/// Requests that hang for good in a function of their own.
fn hang(number: u64) -> Crowd {
    crowd(5000 + 10 * number, 3, "chan receive (nil chan)", &[&format!("main.step{number}:20"), REQUEST])
}

fn keep_going(url: &str, arguments: &[&str]) -> Outcome {
    open_ended(&[&[url, "--watch", "--keep-going", "--check", "--save=kept", NOTE_PATH], arguments].concat()).run()
}

fn alerts(outcome: &Outcome) -> Vec<String> {
    outcome.home.read("alerts").lines().map(str::to_owned).collect()
}

fn last_report(outcome: &Outcome) -> Value {
    assert_eq!(outcome.code, Some(1), "{}", outcome.stderr);
    serde_json::from_str(outcome.stdout.lines().last().unwrap()).unwrap()
}

#[test]
fn each_new_finding_is_recorded_once_in_a_folder_of_its_own() {
    let server = playing(|moment| {
        let hangs = [(5, hang(1)), (20, hang(2))].into_iter().filter(|(start, _)| moment >= *start);
        ok(debug2(moment, &hangs.map(|(_, hang)| hang).chain([workers(4)]).collect::<Vec<_>>()))
    });
    let outcome = keep_going(&server.url(), &["--count=40"]);
    assert!(has_note(&last_report(&outcome), "took 40 dumps"));
    assert_eq!(alerts(&outcome), ["kept/finding-1/report.md", "kept/finding-2/report.md"]);
    assert!(outcome.home.read("kept/finding-2/report.md").contains("step2"));
    assert_eq!(array(&outcome.home.json(&["kept/finding-1"])["faults"]).len(), 1);
}

#[test]
fn the_copies_in_a_record_are_no_further_process() {
    let server = playing(|moment| ok(debug2(moment, &[workers(4), hang(1)])));
    let outcome = keep_going(&server.url(), &["--count=12"]);
    assert_eq!(alerts(&outcome), ["kept/finding-1/report.md"]);
    let report = outcome.home.json(&["kept"]);
    assert_eq!((array(&report["processes"]).len(), array(&report["faults"]).len()), (1, 1));
}

#[test]
fn a_finding_that_has_passed_still_heads_the_last_report() {
    let server = playing(|moment| match moment {
        0..6 => ok(debug2(moment, &[workers(4), hang(1)])),
        6 => mock::status(502),
        _ => reborn(moment, 1),
    });
    let outcome = keep_going(&server.url(), &["--count=30"]);
    assert_eq!((array(&last_report(&outcome)["faults"]).len(), alerts(&outcome).len()), (1, 1));
}

#[test]
fn only_the_first_and_the_last_findings_are_kept() {
    // Each run of the program deadlocks anew.
    let server = playing(|moment| match moment % 5 {
        4 => mock::status(502),
        _ => ok(debug2(
            moment,
            &[lock_cycle(), vec![workers(4).started_by(&format!("main.run{}", moment / 5), 1)]].concat(),
        )),
    });
    let outcome = keep_going(&server.url(), &["--count=52"]);
    let is_kept = |number| outcome.home.path().join(format!("kept/finding-{number}")).exists();
    assert_eq!(alerts(&outcome).len(), 13 + 12, "deadlocks and restarts");
    assert_eq!((1..=25).filter(|&number| !is_kept(number)).collect::<Vec<_>>(), [11, 12, 13, 14, 15]);
}

#[test]
fn a_lasting_outage_is_recorded_and_the_watch_outlives_it() {
    let mut run =
        open_ended(&["--watch", "--keep-going", "--check", "--save=kept", NOTE_PATH, "--count=8", "--timeout=1s"]);
    let alerts_file = run.home.path().join("alerts");
    let server =
        playing(move |moment| if moment < 4 || alerts_file.exists() { healthy(moment) } else { mock::status(502) });
    run.command.arg(server.url());
    let outcome = run.run();
    assert!(has_note(&last_report(&outcome), "took 8 dumps"));
    assert_eq!(alerts(&outcome), ["kept/finding-1/report.md"]);
    assert!(outcome.home.read("kept/finding-1/report.md").contains("gave 4 dumps and then no more"));
}

#[test]
fn a_restart_raises_an_alert_and_is_one_outage_in_the_folder() {
    let server = playing(|moment| if moment == 5 { mock::status(502) } else { reborn(moment, (moment > 5).into()) });
    let outcome = keep_going(&server.url(), &["--count=10"]);
    assert_eq!(alerts(&outcome), ["kept/finding-1/report.md"]);
    assert!(outcome.home.read("kept/finding-1/report.md").contains("restarted"));
    assert_eq!(outcome.home.json(&["kept"])["outages"], last_report(&outcome)["outages"]);
}

#[test]
fn a_finding_too_young_to_be_recorded_raises_an_alert_at_the_end() {
    let server = playing(|moment| ok(debug2(moment, &[workers(10 + 10 * moment)])));
    assert_eq!(alerts(&keep_going(&server.url(), &["--count=4"])), ["kept/report.md"]);
}

fn alert(command: &str, save: &str) -> Outcome {
    let server = mock::Mock::new(mock::pprof("/debug/pprof"));
    capture(&[&server.url(), "--save", save, "--on-finding", command, "--timeout=3s"]).run()
}

#[test]
fn the_path_reaches_the_command_as_data() {
    let folder = "a b'; touch hacked; '$(touch hacked)";
    for command in ["tar -cf copy", r#"cat "$1" >copy"#, r#"cat "$GDIFF_REPORT" | cat >copy"#] {
        let outcome = alert(command, folder);
        assert!(outcome.home.read("copy").contains("1 hang"), "{command}");
        assert!(outcome.files("hacked").is_empty() && outcome.json()["verdict"] == "suspect");
    }
}

#[test]
fn a_failed_alert_is_told_and_changes_nothing_else() {
    for (command, words) in
        [("echo said; exit 3", "failed (exit status: 3)"), ("sleep 600; true", "was ended after 3s")]
    {
        let outcome = alert(command, "kept");
        assert!(outcome.stderr.contains(words), "{}", outcome.stderr);
        assert_eq!(
            (outcome.json()["verdict"].as_str(), outcome.dumps()),
            (Some("suspect"), HANG.map(str::to_owned).into())
        );
    }
}

#[test]
fn a_healthy_program_raises_no_alert() {
    let outcome = capture(&[&playing(healthy).url(), NOTE_PATH]).run();
    assert!(outcome.json()["verdict"] != "suspect" && !fs::exists(outcome.home.path().join("alerts")).unwrap());
}
