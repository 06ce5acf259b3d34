//! What a report says when there is no finding.

use crate::common::dump::*;
use crate::common::{example_dumps, series};

fn publishers() -> Crowd {
    crowd(10, 10, "select", &["main.(*Bus).Publish:44", "main.order:60", REQUEST])
}

#[test]
fn an_undecided_stack_is_inconclusive_and_passes_the_check() {
    let folder = series(&three(|_| vec![publishers()]));
    let report = folder.json(&["--check", "."]);
    let process = &report["processes"][0];
    assert_eq!(report["verdict"], "inconclusive");
    assert_eq!(crate::findings_in(&report), [""; 0]);
    assert_eq!(crate::place(process, &process["undecided"][0]["bucket"]), "main.(*Bus).Publish");
}

#[test]
fn every_form_says_what_was_seen_the_healthy_reading_and_the_next_step() {
    let folder = series(&three(|_| vec![publishers()]));
    for format in ["terminal", "markdown", "json", "html"] {
        let text = folder.run(&["--format", format, "."]).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        for part in ["1 stack needs a look", "10 HTTP requests are waiting in a select", "is a long poll", "--source"] {
            assert!(text.contains(part), "{format} lacks {part:?}");
        }
    }
}

fn looked_for(dumps: &[String]) -> Option<String> {
    series(dumps).json(&["."])["ruled_out"].as_str().map(str::to_owned)
}

#[test]
fn only_what_the_dumps_could_show_and_did_not_was_looked_for() {
    let workers = |_| vec![crowd(10, 4, "select", &["main.work:20"])];
    assert!(looked_for(&three(workers)).unwrap().contains("a stuck lock or request"));
    assert!(!looked_for(&three_counted(workers)).unwrap().contains("request"));
    assert_eq!(looked_for(&three(|_| vec![publishers()])), None);
}

#[test]
fn one_dump_or_excerpts_rule_nothing_out() {
    assert_eq!(looked_for(&example_dumps("healthy")[..1]), None);
    assert_eq!(looked_for(&[10, 11, 12].map(|id| one(id, "select", &["main.work:20"]).records())), None);
}

#[test]
fn every_goroutine_is_accounted_for_and_growth_is_named_though_it_is_no_leak() {
    let requests =
        |moment: u64| crowd(100 * (moment + 1), [4, 3, 7][moment as usize], "select", &["main.quote:30", REQUEST]);
    let folder = series(&three(|moment| vec![crowd(10, 30, "select", &["main.work:20"]), requests(moment)]));
    assert_eq!(folder.json(&["."])["verdict"], "clear");
    for format in ["terminal", "markdown"] {
        let text = folder.run(&["--format", format, "."]).stdout;
        assert!(text.contains("39 goroutines: 30 parked, 7 coming and going, 2 idle"), "{text}");
        assert!(text.split_once("More than at first").is_some_and(|(_, list)| list.contains("quote")), "{text}");
    }
}

#[test]
fn a_count_that_swings_is_not_named_as_growth() {
    let requests = |(moment, count): (u64, u64)| {
        debug2(moment, &[crowd(100 * (moment + 1), count, "select", &["main.quote:30", REQUEST])])
    };
    let text = series(&(0..).zip([0, 3, 1, 3]).map(requests).collect::<Vec<_>>()).run(&["."]).stdout;
    assert!(text.contains("Coming and going") && !text.contains("More than at first"), "{text}");
}

#[test]
fn a_sleep_older_than_its_length_shows_that_the_ages_are_false() {
    let beside_sleep_of = |minutes: u64| {
        let sleep = format!("time.Sleep({:#x}):363", minutes * 60_000_000_000);
        let waiter = one(10, "sync.Mutex.Lock, 40 minutes", &[&mutex(0xc0001000), "main.save:20"]);
        crate::findings(&[debug2(0, &[waiter, one(11, "sleep, 40 minutes", &[&sleep, "main.tick:30"])])])
    };
    assert_eq!(beside_sleep_of(60), ["hang main.save"]);
    assert_eq!(beside_sleep_of(1), [""; 0]);
}
