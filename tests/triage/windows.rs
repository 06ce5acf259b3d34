//! Hangs that begin or end inside a series.

use crate::common::dump::*;
use crate::common::series;
use crate::findings_in;

#[test]
fn a_hang_is_reported_with_the_dumps_that_it_lasted() {
    let waiters = [crowd(10, 12, "sync.Mutex.Lock", &[&mutex(0xc0001000), "main.save:20", REQUEST])];
    for form in [debug2, debug1] {
        for (stuck, dumps, has_cleared) in [(4..8, "dumps 5 to 8", false), (2..6, "dumps 3 to 6", true)] {
            let dump = |moment| form(moment, if stuck.contains(&moment) { &waiters } else { &[] });
            let report = series(&(0..8).map(dump).collect::<Vec<_>>()).json(&["."]);
            assert_eq!(findings_in(&report), ["hang main.save"]);
            let evidence = report["processes"][0]["findings"][0]["evidence"].to_string();
            assert!(evidence.contains(dumps), "{evidence}");
            assert_eq!(evidence.contains("At the peak there were 12, and then it cleared"), has_cleared, "{evidence}");
        }
    }
}
