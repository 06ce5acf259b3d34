//! A crash: a panic, a fatal error, a fatal log call or a test timeout. SIGQUIT is none; it is only
//! a way to take a dump.

use crate::model::{Ending, Snapshot, Wait};
use crate::triage::finding::{Confidence, Finding, Kind, Link, Signal, Tie, activity};
use crate::triage::scene::{Scene, Spot};

const TESTS_NAMED: usize = 5;

pub fn judge(scene: &Scene) -> Option<Finding> {
    let number = scene.process.run.snapshots.len() - 1;
    let snapshot = &scene.process.run.snapshots[number];
    let Some(Ending::Crash(message)) = &snapshot.ending else { return None };
    let spot_of = |group: usize| &scene.spots[scene.process.bucket_of(number, group)];
    let spots = || (0..snapshot.groups.len()).map(spot_of);
    let failing = spots().next()?;

    let is_timeout = message.contains("test timed out");
    let is_all_asleep = message.contains("all goroutines are asleep");
    // The tests that only wait for other tests are idle, which leaves those that hold the run up.
    let is_test = |spot: &&Spot| spot.role.work.is_some() && spot.stack.find("testing.tRunner").is_some();
    let mut tests: Vec<&Spot> = spots().filter(|_| is_timeout || is_all_asleep).filter(is_test).collect();
    tests.sort_by_key(|test| (test.wait.ends_by_itself(), std::cmp::Reverse(test.stay.minutes), test.index));
    tests.dedup_by_key(|test| test.index);
    let lead = tests.first().copied().unwrap_or(failing);
    let test_name = |test: &Spot| test.own_entry().map_or("A test", |frame| frame.symbol().short).to_owned();
    let others = tests.iter().skip(1);
    let evidence = others
        .clone()
        .take(TESTS_NAMED)
        .map(|test| format!("{} had not finished either; it was {}.", test_name(test), activity(test)))
        .collect();
    let mut chain = Vec::new();
    let (what, check) = if is_timeout {
        let check = "what the test waits for; if it is only slow, raise -timeout";
        (format!("{} timed out while {}", test_name(lead), activity(lead)), check)
    } else if is_all_asleep {
        let what = format!(
            "Every goroutine is blocked, so the runtime ended the program; {} was {}",
            lead.place(),
            activity(lead)
        );
        (what, "what the marked line waits for, and who should have provided it")
    } else if message.contains("concurrent map") {
        chain.extend(other_party(snapshot, failing, spot_of));
        (
            format!(
                "Two goroutines used one map at once in {}",
                failing.site().map_or(failing.place(), |site| site.symbol().short)
            ),
            "which lock should guard that map; a build with -race names both sides",
        )
    } else {
        (format!("The program crashed in {}", failing.place()), "the marked line, and the values that reach it")
    };
    let (kind, confidence, signal) = (Kind::Crash, Confidence::Certain, Signal::Crash);
    let cause = chain.first().map(|link| link.awaited);
    Some(Finding {
        kind,
        confidence,
        signal,
        bucket: lead.index,
        cause,
        chain,
        related: others.map(|test| test.index).collect(),
        summary: what,
        message: Some(message.clone()).filter(|message| !message.ends_with(':')),
        evidence,
        check: check.to_owned(),
    })
}

/// The goroutine that was at work on the same object as the one that noticed the race.
fn other_party<'s, 'a: 's>(
    snapshot: &Snapshot,
    failing: &Spot,
    spot_of: impl Fn(usize) -> &'s Spot<'a>,
) -> Option<Link> {
    let first = snapshot.groups.first()?;
    let object = first.receivers(first.goroutines.first()?).first();
    let owner = failing.owner()?;
    let running = snapshot.groups.iter().enumerate().skip(1).filter(|(_, group)| group.wait == Wait::Running);
    let (is_same_object, _, spot) = running
        .map(|(index, group)| {
            let is_same_object = object.is_some_and(|object| {
                group.goroutines.iter().any(|goroutine| group.receivers(goroutine).contains(object))
            });
            let depth = group.stack.frames.iter().position(|frame| frame.symbol().owner() == owner);
            (is_same_object, depth.map(std::cmp::Reverse), spot_of(index))
        })
        .filter(|(is_same_object, depth, _)| *is_same_object || depth.is_some())
        .max_by_key(|&(is_same_object, depth, _)| (is_same_object, depth))?;
    let method = spot.stack.frames.iter().map(|frame| frame.symbol()).find(|symbol| symbol.owner() == owner);
    let object = if is_same_object { format!(", on the very same {}", owner.1) } else { String::new() };
    let reason = format!("it was running in {}{object}", method.map_or(spot.place(), |method| method.short));
    Some(Link { waiter: failing.index, awaited: spot.index, tie: Tie::OtherParty, reason, is_firm: is_same_object })
}
