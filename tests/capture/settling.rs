//! Without `--count`, a capture goes on while more dumps could settle something.

use crate::common::dump::{REQUEST, ROUND_TRIP, crowd, debug2, one};
use crate::common::{has_note, totals};
use crate::mock::{Mock, ok, playing};
use crate::open_ended;
use crate::outages::report;
use crate::watching::reborn;

/// A pool that gains ten workers in each dump, up to `most`.
fn growing(most: u64) -> Mock {
    playing(move |moment| ok(debug2(moment, &[crowd(100, (10 + 10 * moment).min(most), "select", &["main.work:40"])])))
}

#[test]
fn a_warm_up_is_settled_early() {
    let outcome = open_ended(&[&growing(30).url(), "--check"]).run();
    assert!(has_note(&report(&outcome, 0), "left 1 possible finding, so gdiff took 3 more dumps, which settled that"));
    assert!(outcome.stderr.contains("takes up to 12 more"), "{}", outcome.stderr);
}

#[test]
fn a_leak_is_followed_to_the_limit() {
    let server = growing(u64::MAX);
    let outcome = open_ended(&[&server.url(), "--check"]).run();
    assert!(has_note(&report(&outcome, 1), "12 more dumps, which did not settle that"));
    assert_eq!(outcome.dumps().len(), 15);
}

#[test]
fn a_leak_that_misses_an_interval_is_not_cleared() {
    let size = |moment: u64| 10 + 10 * (moment - u64::from(moment >= 3));
    let server = playing(move |moment| ok(debug2(moment, &[crowd(100, size(moment), "select", &["main.work:40"])])));
    assert_eq!(open_ended(&[&server.url()]).run().json()["processes"][0]["findings"][0]["kind"], "leak");
}

#[test]
fn a_slow_call_is_followed_until_it_returns() {
    let call = |moment| crowd(100, u64::from(moment < 5), "select", &[ROUND_TRIP, "main.fetch:20", REQUEST]);
    let server = playing(move |moment| ok(debug2(moment, &[call(moment)])));
    assert!(has_note(&open_ended(&[&server.url()]).run().json(), "left 1 undecided stack"));
}

#[test]
fn a_count_a_filter_or_a_question_of_intent_leaves_it_at_three() {
    for option in ["--count=3", "--ignore=main.work"] {
        assert_eq!(open_ended(&[&growing(u64::MAX).url(), option]).run().dumps().len(), 3);
    }
    let server = playing(|moment| ok(debug2(moment, &[one(100, "chan send", &["main.(*Shop).forward:20"])])));
    let outcome = open_ended(&[&server.url()]).run();
    assert_eq!((outcome.json()["questions"].as_array().unwrap().len(), outcome.dumps().len()), (1, 3));
}

#[test]
fn a_doubt_that_time_cannot_settle_is_not_called_settled() {
    let call = |moment| crowd(100, u64::from(moment < 4), "select", &[ROUND_TRIP, "main.fetch:20", REQUEST]);
    let sender = one(50, "chan send", &["main.(*Shop).forward:20"]);
    let server = playing(move |moment| ok(debug2(moment, &[call(moment), sender.clone()])));
    assert!(has_note(&open_ended(&[&server.url()]).run().json(), "What is still undecided needs more than time"));
}

#[test]
fn replicas_that_take_turns_each_get_a_series_and_are_no_restart() {
    for turns in [[0, 1, 0, 1], [0, 0, 1, 1]] {
        let replicas = playing(move |moment| reborn(moment, turns[moment as usize % turns.len()]));
        let settled = report(&open_ended(&[&replicas.url(), "--interval=5ms", "--check"]).run(), 0);
        assert!(matches!(&totals(&settled)[..], [one, other] if one.len().min(other.len()) >= 3), "{settled}");
    }
}

#[test]
fn a_late_restart_is_followed_until_it_is_one() {
    let server = playing(|moment| reborn(moment, (moment >= 2).into()));
    let report = report(&open_ended(&[&server.url(), "--interval=5ms", "--check"]).run(), 1);
    assert_eq!(
        report["outages"][0],
        "the program restarted, or another instance took its place, while the dumps were taken"
    );
}
