//! `--watch` takes dumps until there is a finding, and keeps only a few.

use std::path::Path;
use std::sync::mpsc;

use serde_json::Value;

use crate::common::dump::{Crowd, crowd, debug2, lock_cycle, one};
use crate::common::{array, has_note, totals};
use crate::mock::{self, Mock, Reply, ok, playing};
use crate::open_ended;
use crate::outages::report;

/// Twelve recent dumps and 24 older ones.
const WINDOW: usize = 36;

pub fn workers(count: u64) -> Crowd {
    crowd(100, count, "select", &["main.work:40"])
}

pub fn healthy(moment: u64) -> Reply {
    let requests = fastrand::Rng::with_seed(moment).u64(0..8);
    ok(debug2(moment, &[workers(4), crowd(1000 + 10 * moment, requests, "select", &["main.handle:70"])]))
}

fn deadlocked_from(start: u64) -> Mock {
    playing(move |moment| if moment < start { healthy(moment) } else { ok(debug2(moment, &lock_cycle())) })
}

fn watch(arguments: &[&str], code: i32) -> Value {
    report(&open_ended(&[&["--watch", "--check"], arguments].concat()).run(), code)
}

fn files_in(folder: &Path) -> usize {
    std::fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_long_watch_keeps_a_bounded_window_and_all_that_it_did_not_write() {
    let run = open_ended(&["--watch", "--count=200", "--save=kept"]);
    let theirs = "kept/goroutines-2020-01-01T00-00-00.000Z.txt";
    let (mut run, (sizes, seen)) = (run.file(theirs, "mine"), mpsc::channel());
    let folder = run.home.path().join("kept");
    let server = playing(move |moment| {
        sizes.send(files_in(&folder)).unwrap();
        healthy(moment)
    });
    run.command.arg(server.url());
    let outcome = run.run();
    assert!(has_note(&outcome.json(), "took 200 dumps"), "{}", outcome.stdout);
    assert!(seen.try_iter().max().unwrap() <= WINDOW + ["theirs", "the log"].len());
    assert_eq!(outcome.home.read(theirs), "mine");
}

#[test]
fn a_finding_in_one_target_stops_them_all() {
    let report = watch(&[&playing(healthy).url(), &deadlocked_from(40).url()], 1);
    assert!(has_note(&report, "until there was a finding") && has_note(&report, "until another target"), "{report}");
    assert_eq!(report["faults"].as_array().unwrap().len(), 1);
}

#[test]
fn a_filter_applies_to_what_stops_the_watch() {
    let outcome = open_ended(&[&deadlocked_from(0).url(), "--watch", "--ignore=Ledger", "--count=20"]).run();
    assert!(has_note(&outcome.json(), "took 20 dumps"));
}

#[test]
fn a_leak_too_slow_for_the_recent_dumps_is_found() {
    let server = playing(|moment| ok(debug2(moment, &[workers(4 + moment / 15)])));
    let report = watch(&[&server.url(), "--count=600"], 1);
    assert_eq!(report["processes"][0]["findings"][0]["kind"], "leak");
    assert!(has_note(&report, "a possible finding had lasted"), "{report}");
}

#[test]
fn a_possible_finding_that_passes_does_not_stop_the_watch() {
    let warming = || playing(|moment| ok(debug2(moment, &[workers(10 + 10 * moment.min(3))])));
    watch(&[&warming().url(), "--count=4"], 1);
    assert!(has_note(&watch(&[&warming().url(), "--count=40"], 0), "took 40 dumps"));
}

/// The healthy program in its run number `run`, which a dump tells from any other.
pub fn reborn(moment: u64, run: u64) -> Reply {
    ok(debug2(moment, &[workers(4).started_by(&format!("main.reload{run}"), 1)]))
}

#[test]
fn a_restart_begins_a_fresh_series_and_keeps_the_old_one() {
    for silence in [0, 3] {
        let server = playing(move |moment| match moment {
            0..8 => healthy(moment),
            _ if moment < 8 + silence => mock::status(502),
            _ => reborn(moment, 1),
        });
        let outcome = open_ended(&[&server.url(), "--watch", "--check", "--count=18"]).run();
        let report = report(&outcome, 1);
        assert_eq!(report["outages"][0], "the program restarted 1 time during the watch");
        assert_eq!(totals(&report).iter().map(Vec::len).collect::<Vec<_>>(), [8, 10]);
        assert!(outcome.stderr.contains("has restarted"), "{}", outcome.stderr);
    }
}

#[test]
fn a_fault_that_a_restart_cut_short_is_reported() {
    // A leak this young is only possible, and has not lasted long enough to stop the watch.
    let server = playing(|moment| match moment {
        0..4 => ok(debug2(moment, &[workers(10 + 10 * moment)])),
        4 => mock::status(502),
        _ => reborn(moment, 1),
    });
    let report = watch(&[&server.url(), "--count=100"], 1);
    assert_eq!(report["processes"][0]["findings"][0]["kind"], "leak");
    assert!(has_note(&report, "took 5 dumps"), "{report}");
}

#[test]
fn a_crash_loop_keeps_one_earlier_run_and_that_is_the_most_telling() {
    let stuck = || one(7, "chan send", &["main.(*Shop).forward:20"]);
    let server = playing(move |moment| match moment {
        0..5 => ok(debug2(moment, &[workers(4), stuck()])),
        _ if moment % 5 == 0 => mock::status(502),
        _ => reborn(moment, moment / 5),
    });
    let outcome = open_ended(&[&server.url(), "--watch", "--check", "--count=45"]).run();
    let report = report(&outcome, 1);
    assert_eq!(report["outages"][0], "the program restarted 10 times during the watch");
    assert_eq!((outcome.dumps().len(), array(&report["questions"]).len()), (5 + 4, 1));
}

#[test]
fn a_series_outlives_a_silence_only_if_ids_go_on_rising() {
    for (first_id_after, series) in [(200, &[10][..]), (0, &[5, 5])] {
        let server = playing(move |moment| match moment {
            0..5 => ok(debug2(100 + moment, &[workers(4)])),
            5 => mock::status(502),
            _ => ok(debug2(first_id_after + moment, &[workers(4)])),
        });
        let report = watch(&[&server.url(), "--count=10"], 0);
        assert!(has_note(&report, "fell silent and came back"));
        assert_eq!(totals(&report).iter().map(Vec::len).collect::<Vec<_>>(), series);
    }
}

#[test]
fn a_refusal_that_passes_does_not_end_the_watch() {
    for status in [401, 403, 404, 408, 429] {
        let server = playing(move |moment| match moment {
            4 | 5 => mock::status(status),
            0..10 => healthy(moment),
            _ => ok(debug2(moment, &lock_cycle())),
        });
        assert!(has_note(&watch(&[&server.url()], 1), "until there was a finding"), "{status}");
    }
}

#[test]
fn a_refusal_that_lasts_does_not_pass_the_check() {
    let server = playing(|moment| if moment < 5 { healthy(moment) } else { mock::status(403) });
    let outcome = open_ended(&[&server.url(), "--watch", "--check", "--timeout=1s"]).run();
    assert_eq!(outcome.code, Some(2), "{}", outcome.stderr);
    assert!(outcome.stdout.contains(r#""verdict":"inconclusive""#) && outcome.stderr.contains("could not go on"));
}

#[test]
fn a_target_that_never_answers_does_not_pass_the_check() {
    let (well, absent) = (playing(healthy), playing(|_| mock::status(502)));
    let outcome = open_ended(&[&well.url(), &absent.url(), "--watch", "--check", "--count=4"]).run();
    assert_eq!(outcome.code, Some(2), "{}", outcome.stderr);
}

#[test]
fn a_program_that_stays_silent_or_frozen_is_an_outage() {
    let endings: [fn() -> Reply; 2] = [|| Reply::Stall(Vec::new()), || Reply::Last(Vec::new())];
    for ending in endings {
        let server = playing(move |moment| if moment < 5 { healthy(moment) } else { ending() });
        let report = watch(&[&server.url(), "--timeout=1s"], 1);
        assert_eq!(report["outages"][0], "the program gave 5 dumps and then no more");
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_and_sigterm_give_the_report() {
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        let (moments, seen) = mpsc::channel();
        let server = playing(move |moment| {
            _ = moments.send(moment);
            healthy(moment)
        });
        let outcome = open_ended(&[&server.url(), "--watch", "--check"]).run_while(|gdiff| {
            seen.iter().find(|&moment| moment == 5);
            crate::signal(gdiff, signal);
        });
        assert!(has_note(&report(&outcome, 0), "until it was interrupted"));
    }
}

#[test]
#[cfg(unix)]
fn a_signal_during_a_silence_is_named_as_the_end_of_the_watch() {
    let (moments, seen) = mpsc::channel();
    let server = playing(move |moment| {
        _ = moments.send(moment);
        if moment < 3 { healthy(moment) } else { mock::status(502) }
    });
    let outcome = open_ended(&[&server.url(), "--watch", "--check"]).run_while(|gdiff| {
        seen.iter().find(|&moment| moment == 4);
        crate::signal(gdiff, signal_hook::consts::SIGTERM);
    });
    assert!(has_note(&report(&outcome, 1), "until it was interrupted"));
}

#[test]
#[cfg(unix)]
fn a_command_can_be_watched() {
    let dump = debug2(0, &lock_cycle());
    let outcome = open_ended(&["--watch", "--exec=cat dump"]).file("dump", &dump).run();
    assert!(has_note(&outcome.json(), "until there was a finding"));
}

#[test]
fn a_watch_says_once_that_its_filter_hides_everything() {
    for (focus, warnings) in [("--focus=nowhere", 1), ("--focus=main", 0)] {
        let server = Mock::new(mock::pprof("/debug/pprof"));
        let outcome = crate::capture(&[&server.url(), "--watch", "--count=3", focus]).run();
        assert_eq!(outcome.stderr.matches("hides every goroutine").count(), warnings, "{}", outcome.stderr);
    }
}
