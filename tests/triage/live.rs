//! What the facts from a running process settle.

use std::fmt::Write;

use crate::common::dump::*;
use crate::common::series;
use crate::{assert_quiet, findings};

const CHANNELS: &str = "\
gdiff channel 0xc000100000 len=4 cap=4 elem=main.job
gdiff channel 0xc000200000 len=0 cap=0 elem=struct {}
gdiff channel 0xc000300000 len=0 cap=1 elem=time.Time
";
const OFFER: &str = " send=0xc000100000 recv=0xc000200000";

/// Three dumps of these crowds, each with how often it runs between dumps and its channels.
fn read_live(crowds: &[(Crowd, u64, &str)]) -> Vec<String> {
    let dump = |moment: u64| {
        let mut text = one(1, "chan receive", &["main.main:50"]).records();
        text.extend(crowds.iter().map(|(crowd, ..)| crowd.records()));
        write!(text, "gdiff build go=go1.26.3 module= version= revision= modified=false\n{CHANNELS}").unwrap();
        writeln!(text, "gdiff g 1 runs={moment}").unwrap();
        for (crowd, runs, waits) in crowds {
            let ids = crowd.first_id..crowd.first_id + crowd.count;
            ids.for_each(|id| writeln!(text, "gdiff g {id} runs={}{waits}", runs * moment).unwrap());
        }
        text + "gdiff end\n"
    };
    (0..3).map(dump).collect()
}

fn downloads(first_id: u64, count: u64) -> Crowd {
    crowd(first_id, count, "IO wait", &[WRITE, "main.send:30", REQUEST])
}

#[test]
fn a_slow_download_is_told_from_a_stalled_one() {
    let slow = (downloads(10, 8), 7, "");
    assert_eq!(series(&read_live(std::slice::from_ref(&slow))).json(&["."])["verdict"], "clear");
    let report = series(&read_live(&[slow, (downloads(30, 2), 0, "")])).json(&["."]);
    assert_eq!(crate::findings_in(&report), ["hang main.send"]);
    let summary = report["processes"][0]["findings"][0]["summary"].as_str().unwrap();
    assert!(summary.starts_with("2 of 10 HTTP requests"), "{summary}");
}

#[test]
fn a_select_that_offers_a_value_and_never_runs_is_a_hang() {
    let publishers = crowd(10, 10, "select", &["main.(*Bus).Publish:44", "main.order:60", REQUEST]);
    let report = series(&read_live(&[(publishers.clone(), 0, OFFER)])).json(&["."]);
    assert_eq!(crate::findings_in(&report), ["hang main.(*Bus).Publish"]);
    assert_eq!(
        crate::steps(&report),
        ["10 HTTP requests wait to send on channel C1", "C1 a channel of main.job, which holds 4 of 4"]
    );
    assert_quiet(&read_live(&[(publishers, 3, OFFER)]));
}

#[test]
fn a_limiter_that_offers_its_next_permit_is_idle() {
    let offering = |entry: &str| {
        let limiter = one(10, "select", &["main.(*Limiter).permit:216", entry]);
        findings(&read_live(&[(limiter, 0, " send=0xc000200000")]))
    };
    assert_eq!([offering("main.(*Limiter).loop:89").len(), offering("main.export:89").len()], [0, 1]);
}

#[test]
fn a_call_whose_body_keeps_moving_is_no_hang() {
    let writer = "net/http.(*transferWriter).writeBody:370 < net/http.(*persistConn).writeLoop:2655";
    let uploads = |runs| {
        let call = crowd(10, 2, "select", &[ROUND_TRIP, "main.upload:22"]);
        findings(&read_live(&[(call, 0, ""), (crowd(20, 2, "IO wait", &[WRITE, writer]), runs, "")]))
    };
    assert_eq!([uploads(7).len(), uploads(0).len()], [0, 1]);
}

#[test]
fn senders_on_one_channel_are_one_fault() {
    let senders = |first_id, function| (crowd(first_id, 5, "chan send", &[function, REQUEST]), 0, " send=0xc000100000");
    assert_eq!(findings(&read_live(&[senders(10, "main.order:10"), senders(20, "main.refund:20")])).len(), 1);
}

#[test]
fn waking_on_a_timer_is_no_sign_of_progress() {
    let pollers = crowd(10, 10, "select", &["main.settle:44", "main.order:60", REQUEST]);
    let dumps = read_live(&[(pollers, 5, " recv=0xc000300000 recv=0xc000200000")]);
    assert_eq!(series(&dumps).json(&["."])["verdict"], "inconclusive");
}

#[test]
fn a_goroutine_that_is_always_on_a_cpu_is_not_clear() {
    let dumps = read_live(&[(one(10, "running", &["net/http.(*conn).serve:1"]), 50, "")]);
    assert_eq!(series(&dumps).json(&["."])["verdict"], "inconclusive");
}

#[test]
fn streams_are_known_by_those_that_wake_and_come_back_to_their_own_channels() {
    let own = |id: u64| format!(" recv={:#x} recv=0xc000200000", 0xc000400000 + id);
    let waits: Vec<String> = (10..20).map(own).collect();
    let dumps = |busy: u64| {
        let stream = |id: u64| one(id, "select", &["main.quote:44", REQUEST]);
        let streams = (10..20).zip(&waits).map(|(id, waits)| (stream(id), u64::from(id < 10 + busy), &**waits));
        let crowds: Vec<_> = streams.chain([(crowd(30, 10, "IO wait", &[WATCH]), 0, "")]).collect();
        let channels: String = (10..20)
            .map(|id| format!("gdiff channel {:#x} len=0 cap=0 elem=string\n", 0xc000400000_u64 + id))
            .collect();
        read_live(&crowds).iter().map(|dump| dump.replace(CHANNELS, &(channels.clone() + CHANNELS))).collect::<Vec<_>>()
    };
    assert_eq!(series(&dumps(1)).json(&["."])["verdict"], "clear");
    assert_eq!(series(&dumps(0)).json(&["."])["verdict"], "inconclusive");
}

#[test]
fn a_request_that_wakes_and_goes_back_to_wait_for_its_reply_is_not_clear() {
    let caller = one(10, "chan receive", &["main.(*Call).result:31", "main.order:60", REQUEST]);
    let watcher = one(11, "IO wait", &[WATCH]).started_by("net/http.(*connReader).startBackgroundRead", 10);
    let dumps = read_live(&[(caller, 7, " recv=0xc000100000"), (watcher, 0, "")]);
    assert_eq!(series(&dumps).json(&["."])["verdict"], "inconclusive");
}

#[test]
fn a_dump_that_misses_a_spinners_stack_does_not_move_the_spin_outwards() {
    let text = |frames: &[&str]| read_live(&[(one(10, "running", frames), 50, "")]);
    let seen = text(&["main.parse:76", "main.upload:20", REQUEST]);
    for missed in [text(&["net/http.(*conn).serve:1"]), text(&["main.upload:20", REQUEST])] {
        let report = series(&[seen[0].clone(), seen[1].clone(), missed[2].clone()]).json(&["."]);
        let summary = report["processes"][0]["findings"][0]["summary"].to_string();
        assert!(summary.contains("running in main.parse"), "{summary}");
    }
}

#[test]
fn a_known_wait_that_polls_is_not_cleared_by_its_own_wakings() {
    let frames = "k8s.io/apimachinery/pkg/util/wait.waitForWithContext:205 < \
                  k8s.io/client-go/tools/cache.WaitForCacheSync:328 < main.(*Controller).Run:67";
    let verdict = |motion: &str| {
        let facts = format!(
            "gdiff fact {{\"motion\":{{\"id\":10,\"motion\":\"{motion}\"}}}}\n\
             gdiff fact {{\"stack_flow\":{{\"like\":10,\"flow\":{{\"passed\":50,\"median_ms\":80,\"longest_ms\":90}}}}}}\n\
             gdiff end\n"
        );
        let dumps = read_live(&[(one(10, "select", &[frames]), 50, " recv=0xc000200000")]);
        crate::verdict(&dumps.iter().map(|dump| dump.replace("gdiff end\n", &facts)).collect::<Vec<_>>())
    };
    assert_eq!([verdict("woke"), verdict("moved")], ["inconclusive", "clear"]);
}
