//! Grades the waits that can never end. Healthy programs make some of them on purpose.

use super::assessment::Assessment;
use super::assessment::Ground::*;
use super::assessment::Level::*;
use crate::model::{Tool, Wait};
use crate::triage::cohort::{Cohort, Growth, Probe};
use crate::triage::scene::Scene;
use crate::triage::sizes::SEVERAL;

/// `None` if the wait may yet end. `is_at_standstill` says that nothing could wake any goroutine of the process.
pub fn assess(scene: &Scene, cohort: &Cohort, is_at_standstill: bool) -> Option<Assessment> {
    let is_from_goleak = scene.process.run.snapshots[0].tool == Some(Tool::Goleak);
    let role = &cohort.role;
    let is_unwakeable = cohort.probed(Probe::is_unwakeable);
    let is_final_receive = role.is_main && cohort.task.is_none() && cohort.wait == Wait::Receive && is_unwakeable;
    let awaits_tests =
        role.rest.is_some() && cohort.stack.frames.first().is_some_and(|top| top.symbol().package == "testing");
    Some(match cohort.wait {
        // The runtime reports every `select {}` as leaked, but goleak only those that a test has left behind.
        Wait::Forever if !cohort.is_request() && !is_from_goleak => Quiet.because(Rests),
        Wait::NilReceive if let Some(grade) = of_stop_signal(cohort) => grade,
        // Whatever waits for other tests is stuck only because one of them is.
        _ if awaits_tests => Quiet.because(Rests),
        _ if is_final_receive && !is_at_standstill && (role.rest.is_some() || !cohort.is_leaked) => of_main(cohort),
        // A debug=1 profile prints `select {}` as a select, but `main` is the one that does it on purpose.
        _ if role.is_main && role.rest.is_some() && !is_at_standstill => Quiet.because(Rests),
        Wait::NilSend | Wait::NilRange => Certain.because(NilChannel),
        _ if cohort.is_leaked && cohort.present() > 0 => Certain.because(Reported),
        Wait::Forever => Likely.because(OddWait),
        Wait::NilReceive if cohort.is_request() || cohort.probed(|probe| probe.is_still) => Likely.because(NilChannel),
        Wait::NilReceive => Possible.because(NilChannel),
        _ if is_unwakeable => if is_harmless(cohort) { Doubt } else { Certain }.because(Unwakeable),
        _ => return None,
    })
}

/// The grade of a receive from a nil channel, if it could be `<-ctx.Done()`. That channel is nil for a context that is
/// never cancelled, in `Run` and in closures that wait to clean up.
fn of_stop_signal(cohort: &Cohort) -> Option<Assessment> {
    let role = &cohort.role;
    let is_launched = cohort.site().is_some_and(|site| site.symbol().is_closure) || role.is_named_to_rest;
    let is_background = cohort.task.is_none() && (role.is_main || !role.is_own() || is_launched);
    // Only a name says that this request or helper waits for a stop signal.
    let is_only_named = cohort.is_request() || (role.is_in_helper && role.is_own() && !role.is_main);
    let grade = if is_only_named { Doubt.because(NilChannel) } else { Quiet.because(Rests) };
    (role.rest.is_some() || role.may_last || is_background).then_some(grade)
}

/// `<-make(chan struct{})` is one way to keep `main` from returning. The values of such a channel say nothing.
fn of_main(main: &Cohort) -> Assessment {
    let awaits_result = main.probed(|probe| probe.values().any(|case| &*case.channel.element != "bool"));
    let is_step = main.role.is_in_helper && !main.role.is_named_to_rest;
    match () {
        () if main.is_test_main() || (awaits_result && is_step) => Certain.because(Unwakeable),
        () if awaits_result => Possible.because(Unwakeable),
        () if main.role.is_in_helper => Doubt.because(Unwakeable),
        () => Quiet.because(Rests),
    }
}

/// A few loops that rest for ever, with nobody behind them, cost only their stacks.
fn is_harmless(cohort: &Cohort) -> bool {
    let is_loop = cohort.task.is_none() && !cohort.role.is_in_helper && !cohort.is_sending;
    let rests = (cohort.wait.is_receive() || cohort.wait == Wait::Select) && !cohort.probed(Probe::is_timer_stopped);
    is_loop && rests && cohort.size() < SEVERAL && cohort.course.growth == Growth::None
}
