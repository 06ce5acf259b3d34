//! A program that falls silent or restarts during a capture is never clear, at once or later.

use serde_json::Value;

use crate::common::dump::{crowd, debug2};
use crate::mock::{self, Mock, Reply, ok};
use crate::{Outcome, capture};

/// A healthy program, whose answer to each request for a dump `twist` may replace.
fn program(mut twist: impl FnMut(u64) -> Option<Reply> + Send + 'static) -> Mock {
    let mut dumps = 0;
    Mock::new(move |target| {
        dumps += u64::from(target.ends_with("debug=2"));
        match twist(dumps) {
            Some(reply) => reply,
            None if target.ends_with("debug=1") => ok(mock::counted("goroutine", 6)),
            None => ok(debug2(dumps, &[crowd(10, 4, "select", &["main.work:40"])])),
        }
    })
}

/// The report, which the saved folder must give again, with the same exit code.
pub fn report(outcome: &Outcome, code: i32) -> Value {
    let later = outcome.home.run(&["--check", "--format=json", outcome.folder().to_str().unwrap()]);
    assert_eq!((outcome.code, later.code), (Some(code), code), "{}", outcome.stderr);
    let [now, later] = [&outcome.stdout, &later.stdout].map(|text| serde_json::from_str::<Value>(text).unwrap());
    for field in ["verdict", "headline", "outages", "unjudged", "faults"] {
        assert_eq!(now[field], later[field]);
    }
    now
}

#[test]
fn a_program_that_freezes_or_dies_fails_the_check() {
    let endings: [fn() -> Reply; 5] = [
        || Reply::Stall(Vec::new()),
        || Reply::Last(Vec::new()),
        || mock::status(502),
        || ok(""),
        || ok("<html>We will be back soon</html>"),
    ];
    for ending in endings {
        let server = program(move |dumps| (dumps > 3).then(ending));
        let report = report(&capture(&[&server.url(), "--count=5", "--timeout=2s", "--check"]).run(), 1);
        assert_eq!(report["verdict"], "suspect");
        assert!(report["headline"].as_str().unwrap().contains("gave 3 dumps and then no more"), "{report}");
    }
}

#[test]
fn a_restart_between_two_dumps_fails_the_check() {
    let reborn = |dumps| debug2(dumps, &[crowd(10, 4, "select", &["main.work:40"]).started_by("main.reload", 1)]);
    let mut last = 0;
    let server =
        program(move |dumps| (std::mem::replace(&mut last, dumps) < dumps && dumps > 3).then(|| ok(reborn(dumps))));
    let report = report(&capture(&[&server.url(), "--count=6", "--interval=5ms", "--check"]).run(), 1);
    assert_eq!(
        report["outages"][0],
        "the program restarted, or another instance took its place, while the dumps were taken"
    );
}

#[test]
fn a_target_that_never_answers_is_unjudged() {
    let (healthy, absent) = (program(|_| None), Mock::new(|_| Reply::Last(Vec::new())));
    let report = report(&capture(&[&healthy.url(), &absent.url(), "--interval=800ms", "--check"]).run(), 0);
    assert_eq!((&report["verdict"], &report["processes"][0]["verdict"]), (&"inconclusive".into(), &"clear".into()));
    assert_eq!(report["unjudged"][0], "target-2");
}

/// A program whose dumps hold six goroutines, and whose counts are `count`, numbered from 0.
fn counting(mut count: impl FnMut(u64) -> u64 + Send + 'static) -> Mock {
    let (mut counts, mut dumps) = (0.., 0..);
    Mock::new(move |target| match target.ends_with("debug=1") {
        true => ok(mock::counted("goroutine", count(counts.next().unwrap()))),
        false => ok(debug2(dumps.next().unwrap(), &[crowd(10, 4, "select", &["main.work:40"])])),
    })
}

#[test]
fn a_dump_that_lacks_most_of_the_goroutines_counted_is_never_clear() {
    capture(&[&counting(|_| 66).url()]).run().assert_failed(&["only 6 of the 66 goroutines"]);
    let server = counting(|number| if number < 3 { 6 } else { 66 });
    let report = report(&capture(&[&server.url(), "--count=4", "--check"]).run(), 0);
    assert_eq!((&report["verdict"], &report["unjudged"][0]), (&"inconclusive".into(), &"the program".into()));
}

#[test]
fn a_crowd_that_leaves_after_the_count_costs_no_dump() {
    let outcome = capture(&[&counting(|number| if number < 2 { 66 } else { 6 }).url()]).run();
    assert_eq!((outcome.dumps().len(), &outcome.json()["unjudged"]), (3, &serde_json::json!([])));
}

#[test]
fn a_login_page_is_no_outage() {
    let login = || ok("<!doctype html><html>Sign in</html>");
    let elsewhere = [Mock::new(move |_| login()), Mock::new(|_| mock::status(500))].map(|server| server.url());
    for place in [None].into_iter().chain(elsewhere.map(Some)) {
        let server =
            program(move |dumps| (dumps > 1).then(|| place.as_ref().map_or(login(), |url| mock::redirect(url))));
        assert_eq!(report(&capture(&[&server.url(), "--check"]).run(), 0)["verdict"], "inconclusive");
    }
}

#[test]
#[cfg(unix)]
fn a_command_that_fails_is_an_outage_unless_it_lacks_rights() {
    for (then, code) in [
        ("echo 'error: You must be logged in to the server (Unauthorized)' >&2; exit 1", 0),
        ("echo 'Permission denied (publickey).' >&2; exit 255", 0),
        ("echo '<html>Sign in</html>'", 0),
        ("echo 'access denied: token expired'", 0),
        ("echo 'Unauthorized use is forbidden. curl: (7) Failed to connect' >&2; exit 7", 1),
        ("echo 'cannot read .bashrc: Permission denied\ncurl: (7) Connection refused' >&2; exit 7", 1),
        ("echo 'Warning: cannot write known_hosts: Permission denied' >&2; exit 7", 1),
        ("echo '<html>502 Bad Gateway</html>'", 1),
        ("true", 1),
    ] {
        let command = format!("if [ -e dump ]; then cat dump; rm dump; else {then}; fi");
        report(&capture(&["--exec", &command, "--check"]).file("dump", &debug2(0, &[])).run(), code);
    }
}
