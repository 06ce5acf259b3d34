use crate::common::dump::*;
use crate::common::series;
use crate::{assert_quiet, findings, findings_in, steps};

const LOCK: u64 = 0xc0001008;

fn waiters(first_id: u64, count: u64) -> Crowd {
    crowd(first_id, count, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*Rates).get(0xc0001000):20", REQUEST])
}

#[test]
fn a_lock_held_across_a_read_names_its_holder_and_not_the_idle_loop() {
    let crowds = |_| {
        vec![
            waiters(10, 5),
            one(20, "select", &["main.(*Rates).run(0xc0001000):60"]),
            one(21, "IO wait", &[READ, "main.(*Rates).refresh(0xc0001000):40"]),
        ]
    };
    for dumps in [three(crowds), three_counted(crowds)] {
        assert_eq!(findings(&dumps), ["hang main.(*Rates).get <- main.(*Rates).refresh"]);
    }
}

#[test]
fn a_lock_held_across_a_retry_names_its_holder() {
    let retry = "github.com/cenkalti/backoff/v4.doRetryNotify[...]:112";
    let holder = one(21, "select", &[retry, "main.(*Rates).reconnect(0xc0001000):40", "main.(*Rates).keepAlive:30"]);
    let found = findings(&three(|_| vec![waiters(10, 5), holder.clone()]));
    assert_eq!(found, ["hang main.(*Rates).get <- main.(*Rates).reconnect"]);
}

#[test]
fn the_one_waiter_that_the_library_has_called_back_is_the_holder() {
    let asking = |first_id, count, callers: &str| {
        let granted = "github.com/acme/rbac.(*Roles).IsGranted:184";
        crowd(first_id, count, "sync.Mutex.Lock", &[&mutex(LOCK), granted, callers, REQUEST])
    };
    let callback = asking(30, 1, "main.list.func1:24 < github.com/acme/rbac.Walk:12 < main.list:23");
    let found = findings(&three(|_| vec![asking(10, 5, "main.check:19"), callback.clone()]));
    assert!(found[0].contains("main.list.func1"), "{found:?}");
}

#[test]
fn a_holder_that_is_gone_is_not_made_up() {
    assert_eq!(findings(&three(|_| vec![waiters(10, 3)])), ["hang main.(*Rates).get"]);
}

#[test]
fn no_holder_is_picked_among_equally_idle_loops() {
    let idle = |id, name| one(id, "chan receive", &[&format!("main.(*Rates).{name}(0xc0001000):60")]);
    assert_eq!(
        findings(&three(|_| vec![waiters(10, 3), idle(20, "errors"), idle(21, "results")])),
        ["hang main.(*Rates).get"]
    );
}

#[test]
fn waiters_at_several_call_sites_are_one_finding() {
    let others = crowd(30, 2, "sync.Mutex.Lock", &[&mutex(LOCK), "main.report:90"]);
    assert_eq!(findings(&three(|_| vec![waiters(10, 5), others.clone()])), ["hang main.(*Rates).get"]);
}

#[test]
fn a_chain_of_locks_is_followed_to_its_root() {
    let dumps = three(|_| {
        vec![
            waiters(10, 5),
            one(20, "sync.Mutex.Lock", &[&mutex(0xc0005000), "main.(*Store).read:70", "main.(*Rates).reload:30"]),
            one(21, "IO wait", &[WRITE, "main.(*Store).flush:80"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*Rates).get <- main.(*Store).flush"]);
}

#[test]
fn opposite_lock_orders_are_a_deadlock_even_in_one_dump() {
    for dumps in [three(|_| lock_cycle()), vec![debug2(0, &lock_cycle())]] {
        assert_eq!(findings(&dumps), ["deadlock main.(*Ledger).append <- main.(*Ledger).compact"]);
    }
}

#[test]
fn two_objects_locked_in_either_order_are_a_deadlock() {
    let transfer =
        |id, lock| one(id, "sync.Mutex.Lock", &[&mutex(lock), "main.(*Account).credit:20", "main.transfer:40"]);
    let dumps = three(|_| vec![transfer(10, 0xc0001000), transfer(11, 0xc0002000)]);
    assert_eq!(findings(&dumps), ["deadlock main.(*Account).credit <- main.(*Account).credit"]);
}

#[test]
fn a_second_read_lock_behind_a_writer_leads_its_victims() {
    let dumps = three(|_| {
        vec![
            crowd(10, 5, "sync.RWMutex.RLock", &[READ_LOCK, "main.(*Menu).list:20", REQUEST]),
            one(20, "sync.RWMutex.Lock", &[WRITE_LOCK, "main.(*Menu).update:30", REQUEST]),
            one(21, "sync.RWMutex.RLock", &[READ_LOCK, "main.(*Menu).price:10", "main.(*Menu).list:23", REQUEST]),
        ]
    });
    assert_eq!(findings(&dumps), ["deadlock main.(*Menu).price <- main.(*Menu).price"]);
}

#[test]
fn readers_that_gather_behind_a_writer_do_not_hold_the_lock() {
    let dumps = three(|moment| {
        let reader = [READ_LOCK, "main.(*Menu).price:10", "main.(*Menu).list:23", REQUEST];
        vec![
            crowd(100, 20 + 10 * moment, "sync.RWMutex.RLock", &reader),
            one(20, "sync.RWMutex.Lock", &[WRITE_LOCK, "main.(*Menu).update:30"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*Menu).price"]);
}

#[test]
fn a_wrapped_mutex_is_seen_through() {
    let dumps = three(|_| {
        vec![
            crowd(10, 5, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*TimedMutex).Lock:5", "main.(*Log).print:20"]),
            one(20, "IO wait", &[WRITE, "main.(*Log).flush:40", "main.(*Log).print:24"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.(*Log).print <- main.(*Log).flush"]);
}

#[test]
fn contention_is_quiet_because_the_holder_changes() {
    let crowds = |moment: u64| {
        let waiting = |id| one(id, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*Tally).add:20", "main.count:40"]);
        let holding = |id| one(id, "sleep", &[SLEEP, "main.(*Tally).add:22", "main.count:40"]);
        (10..30).map(|id| if id == 10 + moment { holding(id) } else { waiting(id) }).collect()
    };
    assert_quiet(&three(crowds));
    assert_quiet(&three_counted(crowds));
}

#[test]
fn a_holder_on_the_lock_calls_own_line_shows_contention_too() {
    let waiting = crowd(10, 11, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*Tally).add:20"]);
    assert_quiet(&three_counted(|_| vec![waiting.clone(), crowd(30, 3, "sleep", &[SLEEP, "main.(*Tally).add:20"])]));
}

#[test]
fn in_one_dump_only_age_makes_a_lock_wait_a_finding() {
    let waiter = |state| debug2(0, &[one(10, state, &[&mutex(LOCK), "main.save:20"])]);
    assert_eq!(findings(&[waiter("sync.Mutex.Lock, 40 minutes")]), ["hang main.save"]);
    assert_quiet(&[waiter("sync.Mutex.Lock, 2 minutes")]);
}

#[test]
fn a_once_inside_its_own_function_waits_for_itself() {
    let frames = [
        &mutex(LOCK),
        "sync.(*Once).doSlow:74",
        "main.settings:10",
        "main.read:20",
        "sync.(*Once).doSlow:78",
        "main.settings:10",
    ];
    assert_eq!(
        findings(&three(|_| vec![one(10, "sync.Mutex.Lock", &frames)])),
        ["deadlock main.settings <- main.settings"]
    );
}

#[test]
fn readers_that_take_turns_at_one_socket_are_idle_and_writers_are_not() {
    let behind = |holder: &str, lock: &str| {
        let queue = format!(
            "internal/poll.runtime_Semacquire:76 < internal/poll.(*fdMutex).rwlock:154 < internal/poll.(*FD).{lock}:221"
        );
        three(|_| {
            vec![one(10, "IO wait", &[holder, "main.relay:20"]), crowd(11, 3, "semacquire", &[&queue, "main.relay:20"])]
        })
    };
    assert_eq!(crate::verdict(&behind(READ, "readLock")), "clear");
    assert_eq!(crate::verdict(&behind(WRITE, "writeLock")), "suspect");
}

#[test]
fn a_queue_that_is_served_more_slowly_than_it_grows_is_a_finding() {
    let queue = |moment: u64| {
        crowd(100 + 8 * moment, 12 + 14 * moment, "sync.Mutex.Lock", &[&mutex(0xc0001000), "main.job:66"])
    };
    let dumps: Vec<_> = (0..10).map(|moment| debug2(moment, &[queue(moment)])).collect();
    assert_eq!(findings(&dumps), ["hang main.job"]);
}

#[test]
fn the_latest_arrivals_at_a_stuck_lock_are_held_up_too() {
    let late = |moment| crowd(50, moment, "sync.Mutex.Lock", &[&mutex(LOCK), "main.(*Rates).status:30", REQUEST]);
    let report = series(&three_counted(|moment| vec![waiters(10, 20), late(moment)])).json(&["."]);
    assert_eq!(report["processes"][0]["findings"][0]["loss"], "22 HTTP requests are held up");
}

#[test]
fn a_callback_at_a_lock_is_not_told_of_a_missing_unlock() {
    let frames = "github.com/acme/clock.(*Timer).Stop:256 < main.arrive:36 < github.com/acme/clock.(*tick).run:79";
    let report = series(&three(|_| vec![one(10, "sync.Mutex.Lock", &[&mutex(LOCK), frames])])).json(&["."]);
    assert_eq!(
        steps(&report)[1],
        "L1 has no sure holder; clock.(*tick).run has called this code, and may have the lock"
    );
}

#[test]
fn the_code_that_always_holds_a_slow_lock_is_the_cause_of_its_queue() {
    let at = |moment: u64| {
        let queue = crowd(100 + 8 * moment, 12 + 14 * moment, "sync.Mutex.Lock", &[&mutex(0xc0001000), "main.job:66"]);
        debug2(moment, &[queue, one(99 + 8 * moment, "select", &[ROUND_TRIP, "main.post:30", "main.job:70"])])
    };
    let report = crate::common::series(&(0..10).map(at).collect::<Vec<_>>()).json(&["."]);
    assert_eq!(crate::findings_in(&report), ["hang main.job <- main.post"]);
    assert_eq!(report["processes"][0]["findings"][0]["loss"], "138 goroutines are piling up");
}

#[test]
fn each_writer_that_waits_for_readers_is_at_a_lock_of_its_own() {
    let writers = crowd(10, 5, "sync.RWMutex.Lock", &[WRITE_LOCK, "main.(*Shard).set:20", REQUEST]);
    let report = crate::common::series(&three(|_| vec![writers.clone()])).json(&["."]);
    assert_eq!(crate::steps(&report)[0], "5 HTTP requests wait to write-lock one of L1 to L5");
    let shortened = crowd(10, 5, "semacquire", &["sync.(*RWMutex).Lock:148 < main.(*Shard).set:20", REQUEST]);
    let report = crate::common::series(&three(|_| vec![shortened.clone()])).json(&["."]);
    assert_eq!(crate::steps(&report)[0], "5 HTTP requests wait to write-lock L1");
}

#[test]
fn nobody_is_asked_to_hold_a_sockets_own_lock_for_less_time() {
    let queued =
        "internal/poll.(*fdMutex).rwlock:154 < internal/poll.(*FD).writeLock:239 < internal/poll.(*FD).Write:367";
    let crowds = [
        crowd(10, 6, "semacquire", &[queued, "main.audit:20", REQUEST]),
        one(20, "IO wait", &[WRITE, "main.audit:20", REQUEST]),
    ];
    let report = crate::common::series(&three(|_| crowds.to_vec())).json(&["."]);
    let check = report["processes"][0]["findings"][0]["check"].to_string();
    assert!(check.contains("main.audit first") && !check.contains("hold the lock"), "{check}");
}

#[test]
fn a_goroutine_that_the_locks_library_started_for_a_waiter_is_a_possible_holder() {
    let dumps = three(|_| {
        let feeder = one(11, "select", &["github.com/acme/store.newIterator.func1:60"]);
        vec![
            one(10, "sync.Mutex.Lock", &[&mutex(0xc0001008), "github.com/acme/store.(*DB).Delete:80", "main.sweep:9"]),
            feeder.started_by("github.com/acme/store.newIterator", 10),
        ]
    });
    let report = series(&dumps).json(&["."]);
    assert_eq!(report["processes"][0]["findings"][0]["candidates"].as_array().unwrap().len(), 1);
}

#[test]
fn a_librarys_writer_waits_for_the_callback_that_is_stuck_in_a_read_transaction() {
    let commit = "a.io/kv.(*DB).remap:43 < a.io/kv.(*Tx).Commit:16 < a.io/kv.(*DB).Update:89 < main.put:17";
    let dumps = three(|_| {
        vec![
            one(10, "sync.RWMutex.Lock", &[WRITE_LOCK, commit, REQUEST]),
            one(20, "IO wait", &[WRITE, "main.backup.func1:35", "a.io/kv.(*DB).View:91", "main.backup:34"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.put <- main.backup.func1"]);
}

#[test]
fn workers_do_not_take_turns_at_a_once() {
    let once = format!("{} < sync.(*Once).doSlow:74 < sync.(*Once).Do:69", mutex(LOCK));
    let login = "main.login:30 < main.client.func1:33 < sync.(*Once).doSlow:78 < sync.(*Once).Do:69";
    let dumps = three_counted(|_| {
        vec![
            crowd(10, 4, "sync.Mutex.Lock", &[&once, "main.client:34", "main.work:50"]),
            one(20, "sleep", &[SLEEP, login, "main.client:34", "main.work:50"]),
        ]
    });
    assert_eq!(findings(&dumps), ["hang main.client <- main.login"]);
}

#[test]
fn a_reader_inside_a_write_lock_may_be_waiting_for_another_lock() {
    let writer = format!("{} < sync.(*RWMutex).Lock:150", mutex(LOCK));
    let dumps = three(|_| {
        vec![
            crowd(10, 5, "sync.Mutex.Lock", &[&writer, "main.(*Acl).set:24", REQUEST]),
            one(20, "sync.RWMutex.RLock", &[READ_LOCK, "main.(*Acl).exists:18", "main.(*Acl).set:27", REQUEST]),
        ]
    });
    let evidence = series(&dumps).json(&["."])["processes"][0]["findings"][0]["evidence"].to_string();
    assert!(evidence.contains("two locks of one type"), "{evidence}");
}

#[test]
fn a_queue_that_only_the_last_dump_shows_may_be_a_burst() {
    let queue = |counts: [u64; 3]| {
        move |moment: u64| {
            vec![crowd(10, counts[moment as usize], "sync.Mutex.Lock", &[&mutex(0xc0001008), "main.list:49", REQUEST])]
        }
    };
    for dumps in [three(queue([0, 0, 12])), three_counted(queue([0, 0, 12]))] {
        let report = series(&dumps).json(&["."]);
        assert_eq!(report["verdict"], "inconclusive");
        assert!(!report.to_string().contains("None of these has left"));
    }
    assert_eq!(findings(&three(queue([0, 6, 12]))), ["hang main.list"]);
}

#[test]
fn a_queue_for_a_pool_that_lengthens_is_no_burst_though_its_waiters_give_up() {
    let pool = "database/sql.(*DB).conn:1369 < database/sql.(*DB).QueryContext:1731";
    let dumps = three(|moment| {
        vec![crowd(100 * (moment + 1), [1, 5, 14][moment as usize], "select", &[pool, "main.list:49", REQUEST])]
    });
    assert_eq!(findings(&dumps), ["hang main.list"]);
}

#[test]
fn goroutines_that_start_in_a_function_with_two_locks_can_hold_each_other_up() {
    let at = |first_id, count, address, site| crowd(first_id, count, "sync.Mutex.Lock", &[&mutex(address), site]);
    let pair = [at(10, 1, 0xc0001008, "main.(*Account).pay:42"), at(11, 1, 0xc0002008, "main.(*Account).pay:42")];
    let behind = at(20, 5, 0xc0001008, "main.(*Account).pay:39");
    assert_eq!(
        findings(&three(|_| [&pair[..], std::slice::from_ref(&behind)].concat())),
        ["deadlock main.(*Account).pay <- main.(*Account).pay"]
    );
    // With no waiter at an earlier line, nothing shows that the function takes a first lock.
    let alone = series(&three(|_| pair.to_vec())).json(&["."]);
    assert_eq!(findings_in(&alone), ["hang main.(*Account).pay"]);
    assert!(alone.to_string().contains("has no holder in sight; their waiters may hold each other's locks"));
}

#[test]
fn a_few_waiters_that_are_not_shown_to_stay_are_no_hang_at_a_lock() {
    let waiters = |counts: [u64; 3]| {
        move |moment: u64| {
            let frames = [&*mutex(0xc0001008), "main.record:49"];
            vec![crowd(100 * (moment + 1), counts[moment as usize], "sync.Mutex.Lock", &frames)]
        }
    };
    for dumps in [three(waiters([0, 1, 6])), three_counted(waiters([1, 2, 3]))] {
        assert_eq!(findings(&dumps), [""; 0]);
    }
}
