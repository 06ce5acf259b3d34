use crate::common::dump::*;
use crate::common::{array, series};
use crate::{assert_quiet, findings, findings_in, verdict};

fn consumers(first_id: u64, count: u64) -> Crowd {
    crowd(first_id, count, "chan receive", &["main.consume:20"])
}

fn with_counts(counts: &[u64], form: fn(u64, &[Crowd]) -> String) -> Vec<String> {
    counts.iter().zip(0..).map(|(&count, moment)| form(moment, &[consumers(10, count)])).collect()
}

#[test]
fn steady_growth_is_a_leak_in_either_form() {
    for form in [debug2, debug1] {
        assert_eq!(findings(&with_counts(&[20, 30, 41], form)), ["leak main.consume"]);
    }
}

#[test]
fn chance_warm_up_and_a_burst_are_not() {
    for counts in [&[53, 54, 55][..], &[10, 40, 64, 64, 64], &[10, 12, 400], &[400, 200, 10]] {
        assert_quiet(&with_counts(counts, debug2));
        assert_quiet(&with_counts(counts, debug1));
    }
}

#[test]
fn growth_among_goroutines_that_end_is_traffic() {
    assert_quiet(&three(|moment| vec![consumers(100 * (moment + 1), 20 + 10 * moment)]));
}

#[test]
fn a_slow_leak_shows_in_a_long_series_under_noisy_traffic() {
    let dumps = |leaked: fn(u64) -> u64| {
        let mut random = fastrand::Rng::with_seed(7);
        let dump =
            |moment| debug2(moment, &[consumers(10, leaked(moment)), consumers(100 + 20 * moment, random.u64(5..13))]);
        (0..30).map(dump).collect::<Vec<_>>()
    };
    assert_eq!(findings(&dumps(|moment| moment / 2)), ["leak main.consume"]);
    assert_quiet(&dumps(|_| 5));
}

#[test]
fn the_helpers_that_grow_with_a_leak_are_folded_into_it() {
    let dumps = three(|moment| {
        let count = 10 + 10 * moment;
        let helpers = crowd(200, count, "select", &["net/http.(*persistConn).writeLoop:2600"]);
        vec![crowd(100, count, "select", &[ROUND_TRIP, "main.notifyPeer:20"]), helpers]
    });
    assert_eq!(findings(&dumps), ["leak main.notifyPeer"]);
}

#[test]
fn times_in_file_names_give_a_rate_per_minute() {
    let folder = crate::common::Folder::new();
    for (dump, time) in with_counts(&[20, 30, 40], debug2).iter().zip(["10-15-00", "10-15-30", "10-16-00"]) {
        folder.write(&format!("dump-2026-11-03T{time}.txt"), dump);
    }
    let report = folder.json(&["."]);
    let evidence = array(&report["processes"][0]["findings"][0]["evidence"]);
    assert_eq!(
        evidence[0],
        "The count at this stack, in main.consume, goes 20 → 30 → 40: on average up 10 with each dump, or 20 a minute. None of these has left."
    );
}

#[test]
fn a_cut_dump_makes_no_leak_and_no_departure() {
    let mut dumps = with_counts(&[40, 40, 40], debug2);
    for (dump, length) in dumps.iter_mut().zip([700, 2000]) {
        dump.truncate(dump[..length].rfind("created by").unwrap());
    }
    let report = series(&dumps).json(&["."]);
    assert_eq!(findings_in(&report), [""; 0]);
    assert_eq!(
        report["processes"][0]["buckets"][2]["turnover"],
        serde_json::json!({ "stayed": 3, "came": 0, "left": 0 })
    );
    assert!(report["processes"][0]["changes"].is_null());
}

#[test]
fn the_runtimes_proof_is_certain_but_spares_a_deliberate_wait() {
    let crowds = [
        one(10, "chan receive (leaked)", &["main.consume:20"]),
        one(11, "select (no cases) (leaked)", &["main.hold:30"]),
    ];
    let report = series(&[debug2(0, &crowds)]).json(&["."]);
    assert_eq!(findings_in(&report), ["leak main.consume"]);
    assert_eq!(report["processes"][0]["findings"][0]["confidence"], "certain");
}

#[test]
fn a_leak_profile_beside_the_dumps_is_proof_and_no_snapshot() {
    let folder = series(&with_counts(&[2, 2, 2], debug2));
    let profile = debug1(0, &[consumers(10, 2)]);
    folder.write(
        "goroutineleak.txt",
        format!("goroutineleak profile: total 2\n{}", &profile[profile.find("2 @").unwrap()..]),
    );
    let report = folder.json(&["."]);
    assert_eq!(findings_in(&report), ["leak main.consume"]);
    assert_eq!(crate::common::totals(&report), [[4, 4, 4]]);
}

#[test]
fn one_goroutine_that_ends_does_not_hide_a_leak_of_connections() {
    let relays = |first_id, count| crowd(first_id, count, "IO wait", &[READ, "main.relay:71"]);
    let dumps = three(|moment| vec![relays(100, 31 + 8 * moment), relays(10, u64::from(moment == 0))]);
    assert_eq!(findings(&dumps), ["leak main.relay"]);
}

#[test]
fn connections_that_go_idle_as_their_requests_end_are_no_leak() {
    assert_quiet(&three(|moment| {
        vec![
            crowd(100, 18 + 6 * moment, "IO wait", &[READ, "bufio.(*Reader).Peek:152", "net/http.(*conn).serve:2103"]),
            crowd(118 + 6 * moment, 12 - 6 * moment, "sleep", &[SLEEP, "main.order:60", REQUEST]),
        ]
    }));
}

#[test]
fn one_survivor_does_not_make_a_leak_of_traffic_that_swells() {
    let waiting = |first_id, count| crowd(first_id, count, "chan receive", &["main.(*Log).Append:26", REQUEST]);
    let with_survivors = |survivors: u64| {
        three(|moment| match moment {
            0 => vec![waiting(10, 4)],
            1 => vec![waiting(100, 12)],
            _ => vec![waiting(100, survivors), waiting(200, 20 - survivors)],
        })
    };
    assert_quiet(&with_survivors(1));
    assert_eq!(findings(&with_survivors(12)).len(), 1);
}

#[test]
fn a_backlog_whose_oldest_goroutines_leave_is_not_clear() {
    let waiting = |moment: u64| crowd([100, 110, 140][moment as usize], 30 + 15 * moment, "select", &["main.send:30"]);
    assert_eq!(crate::verdict(&three(|moment| vec![waiting(moment)])), "inconclusive");
}

#[test]
fn goroutines_that_one_library_starts_together_are_one_leak() {
    let leaks = |extra: u64| {
        let kind = |first_id, count, name: &str| {
            let starter = format!("k8s.io/session.start{name}");
            crowd(first_id, count, "select", &[&format!("k8s.io/session.(*{name}).loop:20")]).started_by(&starter, 9)
        };
        findings(&three(|moment| {
            vec![kind(100, 10 + 20 * moment, "Reader"), kind(500, 10 + (20 + extra) * moment, "Pinger")]
        }))
        .len()
    };
    assert_eq!([leaks(0), leaks(3)], [1, 2]);
}

#[test]
fn without_ids_a_steady_rise_at_a_librarys_idle_stack_is_undecided() {
    let schedulers = |count| vec![crowd(10, count, "select", &["github.com/robfig/cron/v3.(*Cron).run:263"])];
    assert_eq!(verdict(&three_counted(|moment| schedulers([12, 14, 17][moment as usize]))), "inconclusive");
    assert_eq!(verdict(&three_counted(|moment| schedulers([12, 17, 14][moment as usize]))), "clear");
}

#[test]
fn senders_that_stay_while_their_number_rises_are_a_finding_though_one_gets_through() {
    let dumps = |counts: [u64; 3]| {
        three(|moment| {
            let senders = |first_id, count| crowd(first_id, count, "chan send", &["main.readRecords:21"]);
            vec![senders(10, counts[moment as usize]), senders(50, u64::from(moment == 1))]
        })
    };
    assert_eq!(findings(&dumps([10, 12, 14])), ["hang main.readRecords"]);
    assert_quiet(&dumps([10, 10, 10]));
}

#[test]
fn parents_that_pile_up_with_their_readers_are_a_leak_behind_those() {
    let dumps = three(|moment| {
        let pair = |number| {
            let parent = one(100 + number, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.(*Proxy).serve:32"]);
            let reader = one(500 + number, "IO wait", &[READ, "io.Copy:388", "main.relay:14"]);
            [parent, reader.started_by("main.(*Proxy).serve", 100 + number)]
        };
        (0..20 + 10 * moment).flat_map(pair).collect()
    });
    assert_eq!(findings(&dumps), ["leak main.relay <- main.relay"]);
}

#[test]
fn a_generator_for_each_of_a_rising_number_of_sessions_is_no_finding() {
    let session = |id| {
        let generator = one(100 + id, "chan send", &["main.count:12"]).started_by("main.session", id);
        [one(id, "IO wait", &[READ, "main.session:20"]), generator]
    };
    assert_quiet(&three(|moment| (10..15 + moment).flat_map(session).collect()));
}

#[test]
fn without_ids_a_small_rise_of_idle_connections_is_still_clear() {
    let idle =
        |count| vec![crowd(10, count, "IO wait", &[READ, "bufio.(*Reader).Peek:148", "net/http.(*conn).serve:2127"])];
    assert_eq!(verdict(&three_counted(|moment| idle(6 + 3 * moment))), "clear");
}

#[test]
fn a_rise_at_an_idle_stack_leads_a_level_doubt() {
    let dumps = three_counted(|moment| {
        let schedulers = crowd(10, 12 + 3 * moment, "select", &["github.com/robfig/cron/v3.(*Cron).run:263"]);
        vec![
            schedulers,
            one(50, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.consume:25", "main.start:9"]),
            one(51, "select", &["main.consume.func1:20"]),
        ]
    });
    let process = series(&dumps).json(&["."])["processes"][0].take();
    let undecided: Vec<_> =
        array(&process["undecided"]).iter().map(|it| crate::place(&process, &it["bucket"])).collect();
    assert_eq!(undecided, ["github.com/robfig/cron/v3.(*Cron).run", "main.consume"]);
}

#[test]
fn open_response_bodies_that_far_outnumber_their_possible_readers_are_not_clear() {
    let with = |state: &str, readers: u64| {
        let bodies = crowd(1000, 200, state, &["net/http.(*persistConn).readLoop:2450"]);
        [bodies, crowd(2000, readers, "select", &["main.follow:30"])].to_vec()
    };
    for form in [three_counted(|_| with("select", 0)), three(|_| with("select", 0))] {
        assert_eq!(verdict(&form), "inconclusive");
    }
    assert_eq!(findings(&three(|_| with("select, 90 minutes", 0))), ["leak net/http.(*persistConn).readLoop"]);
    assert_eq!(verdict(&three(|_| with("select, 90 minutes", 200))), "clear");
}

#[test]
fn without_ids_a_slow_and_steady_rise_of_background_loops_is_undecided() {
    let with = |counts: [u64; 3]| {
        verdict(&three_counted(|moment| {
            vec![crowd(10, counts[moment as usize], "select", &["main.(*Cache).sweep:34"])]
        }))
    };
    assert_eq!([[4, 5, 6], [4, 7, 7], [4, 7, 5]].map(with), ["inconclusive", "clear", "clear"]);
}

#[test]
fn a_slow_rise_of_unread_bodies_is_undecided_unless_ids_show_that_they_come_and_go() {
    let bodies = |first_id, moment: u64| {
        vec![crowd(first_id, 7 + 2 * moment, "select", &["net/http.(*persistConn).readLoop:2450"])]
    };
    assert_eq!(verdict(&three(|moment| bodies(10, moment))), "inconclusive");
    assert_eq!(verdict(&three_counted(|moment| bodies(10, moment))), "inconclusive");
    assert_eq!(verdict(&three(|moment| bodies(100 * (moment + 1), moment))), "clear");
}

#[test]
fn a_count_that_rises_through_many_dumps_is_not_clear_however_unevenly() {
    let with = |counts: &[u64]| {
        let pollers = |(moment, &count)| debug1(moment, &[crowd(10, count, "sleep", &[SLEEP, "main.awaitReady:29"])]);
        verdict(&(0..).zip(counts).map(pollers).collect::<Vec<_>>())
    };
    assert_eq!(with(&[7, 13, 15, 18, 19, 23, 26]), "inconclusive");
    assert_eq!(with(&[7, 13, 15, 18, 18, 18, 18]), "clear");
}

/// Of forty seeded series of this many dumps, how many get `wanted`. Each interval has twenty draws. One in ten starts a
/// goroutine that leaks, if `leaks`, and one in two a goroutine that lives for up to `lifetime` dumps.
fn random_series_with(wanted: &str, dumps: u64, leaks: bool, lifetime: u64) -> usize {
    const WARM_UP: u64 = 40;
    let verdict_of = |seed| {
        let (mut random, mut alive, mut texts) = (fastrand::Rng::with_seed(seed), Vec::new(), Vec::new());
        for moment in 0..WARM_UP + dumps {
            for id in (0..20).map(|draw| 100 + 20 * moment + draw) {
                match random.u8(0..10) {
                    0 if leaks && moment + 5 > WARM_UP => alive.push((id, u64::MAX)),
                    5.. => alive.push((id, moment + random.u64(0..lifetime))),
                    _ => {}
                }
            }
            alive.retain(|&(_, last_moment)| last_moment >= moment);
            let crowds: Vec<_> = alive.iter().map(|&(id, _)| one(id, "select", &["main.follow:20"])).collect();
            texts.extend((moment >= WARM_UP).then(|| debug2(moment, &crowds)));
        }
        verdict(&texts)
    };
    (0..40).filter(|&seed| verdict_of(seed) == wanted).count()
}

#[test]
fn ids_show_a_leak_that_comes_at_random_beside_traffic() {
    let cleared = random_series_with("clear", 7, true, 1);
    assert!(cleared <= 4, "{cleared}");
}

#[test]
fn a_leak_beside_sessions_is_found_in_a_long_series() {
    let suspected = random_series_with("suspect", 20, true, 5);
    assert!(suspected >= 30, "{suspected}");
}

#[test]
fn a_rising_load_whose_goroutines_all_end_is_no_leak() {
    let load =
        |moment: u64| debug2(moment, &[crowd(100 * (moment + 1), 3 * moment, "sleep", &[SLEEP, "main.poll:20"])]);
    assert_eq!(verdict(&(0..10).map(load).collect::<Vec<_>>()), "clear");
}

#[test]
fn long_lived_goroutines_that_come_and_go_at_random_are_seldom_a_finding() {
    let suspected = random_series_with("suspect", 14, false, 30);
    assert!(suspected <= 2, "{suspected}");
}

#[test]
fn ages_show_a_leak_that_is_too_slow_for_the_dumps() {
    let with = |minutes: fn(u64) -> u64| {
        let waiter = |n| one(100 + 50 * n, &format!("select, {} minutes", minutes(n)), &["main.(*Sub).follow:20"]);
        series(&three(|_| (0..40).map(waiter).collect())).json(&["."])
    };
    let leak = with(|n| 600 - 15 * n);
    assert_eq!(leak["verdict"], "inconclusive");
    assert!(leak["processes"][0]["undecided"].to_string().contains("They came one by one"), "{leak}");
    assert_eq!(with(|n| 13.min(22 - n / 2))["verdict"], "inconclusive", "the first collection came late");
    assert_eq!(with(|n| if n < 20 { 600 } else { 30 })["verdict"], "clear", "a pool that was enlarged");
    assert_eq!(with(|_| 600)["verdict"], "clear", "a pool");
    assert_eq!(with(|n| 600 - n)["verdict"], "clear", "a start-up that took a while");
    assert_eq!(with(|n| 3 + n * 17 % 40 * 15)["verdict"], "clear", "sessions that each wake now and then");
    assert_eq!(with(|n| 10 - n / 5)["verdict"], "clear", "long polls");
}

#[test]
fn a_closer_with_a_name_is_not_said_to_lack_the_workers_that_were_started_with_it() {
    let dumps = three(|moment| {
        let closers = crowd(100, 7 + 2 * moment, "sync.WaitGroup.Wait", &[WAIT_GROUP, "main.closeAfter:22"]);
        let workers = crowd(200, 14 + 4 * moment, "chan send", &["main.checkLink:17"]);
        [closers, workers].map(|crowd| crowd.started_by("main.checkPage", 50)).into()
    });
    let report = series(&dumps).json(&["."]);
    assert_eq!(report["verdict"], "suspect");
    assert!(!report.to_string().contains("due to call Done"), "{report}");
}
