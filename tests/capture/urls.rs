//! What is asked of a server, and what is kept.

use std::fs;

use crate::capture;
use crate::common::dump::{crowd, debug2};
use crate::common::{fixture, has_note};
use crate::mock::{self, HANG, Mock, counted, ok, pprof};

#[test]
fn counts_before_each_dump_and_asks_for_nothing_else() {
    let server = Mock::new(pprof("/debug/pprof"));
    let outcome = capture(&[&server.url()]).run();
    outcome.assert_found_the_hang();
    outcome.assert_reports("debug=2");
    let expected = ["/debug/pprof/goroutine?debug=1", "/debug/pprof/goroutine?debug=2"].repeat(3);
    assert_eq!(server.targets(), expected);
    let last_lines: Vec<_> = outcome.stderr.lines().collect();
    assert!(matches!(last_lines[..], [safe, raw] if safe.ends_with("report.md") && raw.contains("not redacted")));
}

#[test]
fn finds_pprof_from_any_kind_of_address() {
    for (index, typed) in [
        ("/debug/pprof", ""),
        ("/debug/pprof", "/debug/pprof/goroutine"),
        ("/admin/pprof", "/admin/pprof/"),
        ("/profiles", "/profiles"),
        ("/app/debug/pprof", "/app"),
    ] {
        let server = Mock::new(pprof(index));
        capture(&[&format!("127.0.0.1:{}{typed}", server.port)]).run().assert_found_the_hang();
    }
}

#[test]
fn leaves_out_what_a_pasted_page_asked_for() {
    for (index, typed) in [
        ("/debug/pprof", "/profile?seconds=30&token=a%20b"),
        ("/debug/pprof", "/heap?gc=1&token=a%20b&debug=1"),
        ("/debug/pprof", "/goroutine?token=a%20b&seconds=5"),
        ("/admin/pprof", "/trace?seconds=5&token=a%20b"),
        ("/profiles", "/allocs?debug=1&token=a%20b"),
    ] {
        let server = Mock::new(pprof(index));
        capture(&[&format!("{}{index}{typed}", server.url())]).run().assert_found_the_hang();
        assert_eq!(server.targets()[..2], [1, 2].map(|form| format!("{index}/goroutine?token=a%20b&debug={form}")));
    }
}

#[test]
fn takes_a_handler_of_the_programs_own() {
    let server = Mock::new(|target| if target == "/stacks" { ok(HANG[0]) } else { mock::status(404) });
    assert_eq!(capture(&[&format!("{}/stacks", server.url())]).run().dumps(), [HANG[0]; 3]);
}

#[test]
fn obeys_a_form_named_in_the_url() {
    let server = Mock::new(pprof("/debug/pprof"));
    capture(&[&format!("{}/debug/pprof/goroutine?debug=2", server.url())]).run().assert_found_the_hang();
    assert_eq!(server.targets()[..3], ["/debug/pprof/goroutine?debug=2"; 3]);
}

#[test]
fn spares_a_large_program_the_pause() {
    for (counts, forms) in [([10_001, 5, 5], "000"), ([10_000, 20_000, 20_001], "220")] {
        let mut counts = counts.into_iter();
        let server = Mock::new(move |target| match target {
            "/debug/pprof/goroutine?debug=1" => ok(counted("goroutine", counts.next().unwrap())),
            "/debug/pprof/goroutine?debug=0" => ok(fixture("go1.26.pb.gz")),
            _ => ok(debug2(0, &[crowd(100, 10_000, "select", &["main.work:40"])])),
        });
        capture(&[&server.url()]).run().assert_reports("as protobuf");
        let asked = server.targets().iter().filter_map(|target| target.chars().last()).collect::<String>();
        assert_eq!(asked.replace('1', ""), forms);
    }
}

/// That profile can crash a program that uses weak pointers.
#[test]
fn the_leak_profile_is_not_requested_even_from_its_own_address() {
    let server = Mock::new(pprof("/debug/pprof"));
    capture(&[&format!("{}/debug/pprof/goroutineleak?debug=1", server.url())]).run().assert_found_the_hang();
    assert!(!server.targets().concat().contains("leak"));
}

#[test]
fn a_leak_profile_in_the_folder_is_kept_apart_from_the_dumps() {
    for profile in [counted("goroutineleak", 4), "goroutineleak profile: total 0\n".to_owned()] {
        let outcome = capture(&[&Mock::new(pprof("/debug/pprof")).url()]).run();
        fs::write(outcome.folder().join("goroutineleak.txt"), profile).unwrap();
        let later = outcome.home.json(&[outcome.folder().to_str().unwrap()]);
        assert_eq!(later["processes"][0]["snapshots"].as_array().unwrap().len(), 3);
    }
}

#[test]
fn the_folder_gives_the_same_analysis_later() {
    let server = Mock::new(pprof("/debug/pprof"));
    let outcome = capture(&[&server.url()]).run();
    let later = outcome.home.json(&[outcome.folder().to_str().unwrap()]);
    assert_eq!(later["processes"], outcome.json()["processes"]);
    assert!(!later.to_string().contains("report.md"), "{later}");
}

#[cfg(unix)]
#[test]
fn only_the_user_can_read_what_is_kept() {
    use std::os::unix::fs::PermissionsExt;

    let outcome = capture(&[&Mock::new(pprof("/debug/pprof")).url()]).run();
    for path in outcome.files("goroutines-").into_iter().chain([outcome.folder()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_folder_in_use_loses_only_its_report() {
    let server = Mock::new(pprof("/debug/pprof"));
    let outcome = capture(&[&server.url(), "--save=kept"]).file("kept/report.md", "old").file("kept/mine", "old").run();
    outcome.assert_found_the_hang();
    let read = |name| fs::read_to_string(outcome.folder().join(name)).unwrap();
    assert!(read("mine") == "old" && read("report.md") != "old");
}

#[test]
fn a_fleet_outlives_one_of_its_members() {
    let servers =
        [Mock::new(pprof("/debug/pprof")), Mock::new(|_| mock::status(403)), Mock::new(pprof("/debug/pprof"))];
    let outcome = capture(&[&servers[0].url(), &servers[1].url(), &servers[2].url()]).run();
    assert_eq!(outcome.json()["processes"].as_array().unwrap().len(), 2);
    outcome.assert_reports("target-2: Took 0 of 3 dumps");
    assert_eq!(fs::read_dir(outcome.folder().join("target-3")).unwrap().count(), 4);
}

#[test]
fn a_restart_between_two_dumps_is_not_compared_across() {
    // A new process has the same stacks and perhaps the same ids, with its objects at other addresses.
    let restarted = HANG[2].replace("0x2e91", "0x17c4");
    let mut dumps = [HANG[0].to_owned(), HANG[1].to_owned(), restarted].into_iter();
    let server = Mock::new(move |_| dumps.next().map_or(mock::status(404), ok));
    let outcome = capture(&[&format!("{}/?debug=2", server.url())]).run();
    assert_eq!(outcome.json()["processes"].as_array().unwrap().len(), 2);
    outcome.assert_reports("restart");
}

#[cfg(unix)]
#[test]
fn a_file_wins_over_an_address() {
    let server = Mock::new(pprof("/debug/pprof"));
    let name = format!("localhost:{}", server.port);
    crate::common::Folder::new().write(&name, HANG[0]).json(&[&name]);
    assert!(server.requests().is_empty());
}

#[test]
fn an_option_that_matches_nothing_does_not_cost_the_report() {
    for option in ["--explain=nowhere", "--focus=nowhere", "--label=tenant=nobody"] {
        let server = Mock::new(pprof("/debug/pprof"));
        let outcome = capture(&[&server.url(), option]).run();
        assert_eq!(outcome.code, Some(2), "{}", outcome.stderr);
        assert!(outcome.stderr.contains("report.md"), "{}", outcome.stderr);
        assert!(fs::read_to_string(outcome.folder().join("report.md")).unwrap().contains("HANG"), "{option}");
    }
}

#[test]
fn a_form_that_the_server_did_not_send_is_not_claimed() {
    for typed in ["", "/debug/pprof/goroutine?debug=2"] {
        let server =
            Mock::new(|target| if target == "/moved" { ok(fixture("go1.26.pb.gz")) } else { mock::redirect("/moved") });
        let report = capture(&[&(server.url() + typed)]).run().json();
        assert!(has_note(&report, "did not send the form") && !has_note(&report, "Dumps were taken"), "{report}");
    }
}

#[test]
fn a_report_may_go_into_the_folder_that_the_capture_makes() {
    let outcome = capture(&[&Mock::new(pprof("/debug/pprof")).url(), "--save=./kept", "-o", "kept/page.html"]).run();
    assert_eq!((outcome.code, outcome.files("page.html").len()), (Some(0), 1), "{}", outcome.stderr);
}
