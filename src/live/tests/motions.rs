//! What sampling makes of a goroutine whose record is changed between looks.

use super::image::*;
use super::{Running, facts};
use crate::live::module::TableFormat;
use crate::model::live::Live;
use crate::model::live::activity::{Flow, Motion};

const WORKER: u64 = 7;
const RUNNING: u64 = 2;
const WAITING: u64 = 4;

/// A process that has been dumped once.
fn dumped() -> Running {
    let mut running = Running::open(Image::new(TableFormat::Go120, 1)).unwrap();
    assert_eq!(facts(&running.dump().unwrap()).activity, Default::default());
    running
}

impl Running {
    fn set_worker(&self, offset: u64, value: u64) {
        self.change(|image| image.set(image.worker + offset, value));
    }

    fn next_facts(&mut self) -> Live {
        facts(&self.dump().unwrap())
    }

    fn next_motion(&mut self) -> Option<Motion> {
        self.next_facts().activity.motion(WORKER)
    }

    fn channels(&self) -> [u64; 2] {
        self.image.lock().unwrap().channels
    }
}

#[test]
fn a_goroutine_whose_stack_the_collector_moves_is_still() {
    let mut running = dumped();
    running.change(Image::move_worker_stack);
    running.set_worker(G_STATUS, WAITING | 0x1000);
    running.sample();
    running.set_worker(G_STATUS, WAITING);
    let activity = running.next_facts().activity;
    assert_eq!(activity.motion(WORKER), Some(Motion::Still));
    assert_eq!(activity.stack_flows, [(1, Flow::default()), (WORKER, Flow::default())]);
    assert_eq!(activity.flow_through(running.channels()[0]), Some(&Flow::default()));
}

#[test]
fn runs_that_leave_the_count_as_it_was_are_found() {
    let mut running = dumped();
    running.set_worker(G_RUNS, 134);
    running.sample();
    running.set_worker(G_RUNS, 6);
    assert_eq!(running.next_motion(), Some(Motion::Woke));
    assert_eq!(running.next_motion(), Some(Motion::Still));
    running.change(|image| image.set(image.worker_sp(), 0xfeed));
    assert_eq!(running.next_motion(), Some(Motion::Woke));
    running.set_worker(G_SINCE, 0);
    assert_eq!(running.next_motion(), Some(Motion::Woke));
}

#[test]
fn a_wait_elsewhere_between_dumps_is_a_move() {
    let mut running = dumped();
    for (runs, pc) in [(7, pc("runtime.gopark") + 1), (8, pc("runtime.gopark"))] {
        running.set_worker(G_RUNS, runs);
        running.set_worker(G_PC, pc);
        running.sample();
    }
    assert_eq!(running.next_motion(), Some(Motion::Moved));
}

#[test]
fn a_new_goroutine_in_an_old_record_has_no_motion() {
    let mut running = dumped();
    running.set_worker(G_ID, 8);
    let activity = running.next_facts().activity;
    assert_eq!([1, 8].map(|id| activity.motion(id)), [Some(Motion::Still), None]);
}

#[test]
fn a_select_passes_only_a_channel_that_shows_traffic() {
    let mut running = dumped();
    let [buffered, unbuffered] = running.channels();
    (0..3).for_each(|_| running.sample());
    running.set_worker(G_RUNS, 7);
    running.sample();
    running.change(|image| image.set(buffered + CHANNEL_CURSOR, 1));
    running.set_worker(G_RUNS, 8);
    let activity = running.next_facts().activity;
    let flow = Flow { passed: 1, median_ms: 0, longest_ms: 0 };
    assert_eq!(activity.flow_through(buffered), Some(&flow));
    assert_eq!(activity.flow_through(unbuffered), Some(&Flow::default()));
    let both = Flow { passed: 2, median_ms: 3 * Running::STEP_MS, longest_ms: 3 * Running::STEP_MS };
    assert!(activity.stack_flows.contains(&(WORKER, both)));
}

#[test]
fn one_system_call_after_another_is_a_run() {
    let mut running = dumped();
    running.set_worker(G_STATUS, 3);
    running.dump().unwrap();
    assert_eq!(running.next_motion(), Some(Motion::Still));
    running.change(|image| image.set(image.thread + THREAD_SYSTEM_CALLS, 1));
    assert_eq!(running.next_motion(), Some(Motion::Woke));
}

#[test]
fn system_calls_that_each_last_under_a_round_are_no_waits() {
    let mut running = dumped();
    running.set_worker(G_STATUS, 3);
    running.dump().unwrap();
    for calls in 1..=3 {
        running.change(|image| image.set(image.thread + THREAD_SYSTEM_CALLS, calls));
        running.sample();
    }
    running.change(|image| image.set(image.thread + THREAD_SYSTEM_CALLS, 4));
    let activity = running.next_facts().activity;
    assert_eq!(activity.motion(WORKER), Some(Motion::Busy));
    assert!(activity.stack_flows.contains(&(WORKER, Flow::default())));
    assert_eq!(running.next_motion(), Some(Motion::Still));
}

#[test]
fn a_goroutine_on_a_cpu_has_the_stack_of_its_last_signal() {
    let mut running = dumped();
    running.change(Image::interrupt_worker);
    running.set_worker(G_STATUS, RUNNING);
    assert_eq!(running.next_motion(), Some(Motion::Moved));
    let text = running.dump().unwrap();
    assert!(
        text.contains("goroutine 7 [running]:\nmain.send(...)\n\t/src/main.go:12\nmain.work[...](0xc0de"),
        "{text}"
    );
    assert_eq!(facts(&text).activity.motion(WORKER), Some(Motion::Busy));
    assert!(!text.contains("running_stacks"));
}
