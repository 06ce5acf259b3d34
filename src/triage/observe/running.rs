//! Finds the goroutines that go round a loop: at another line in each dump, but never out of it.

use std::cell::LazyCell;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::model::{Frame, Wait};
use crate::series::TimeAtStack;
use crate::triage::cohort::{Basis, Cohort, Rest};
use crate::triage::scene::Scene;
use crate::triage::sizes::SERIES;

/// A loop that takes locks or sends is caught in a short wait by up to one dump in this many.
const MISSED_SHARE: usize = 4;

/// One cohort for each function that some goroutine runs in throughout, with the depth of the innermost such
/// function. A running goroutine is at another line each time, so its cohorts are joined by their functions.
pub fn always_running(scene: &Scene) -> HashMap<usize, u16> {
    if scene.process.recent().len() < SERIES {
        return HashMap::default();
    }
    let starters = LazyCell::new(|| recent_starters(scene));
    let mut by_function = HashMap::<u64, Vec<&Cohort>>::default();
    let is_running = |cohort: &&Cohort| cohort.wait == Wait::Running && cohort.recent.iter().any(|&count| count > 0);
    // A goroutine on a CPU may show only its entry function, which the rule tables can mistake for an idle connection.
    // A loop can spin on an `Accept` or on a library's wait that fails, too. A goroutine that has only just been woken
    // from one does not.
    let retries = |cohort: &Cohort| {
        let has_just_woken = cohort.stack.frames.first().is_some_and(|top| top.symbol().name.starts_with("runtime_"));
        let is_on_socket =
            cohort.is_in_package("net") && cohort.role.site.is_some() && !cohort.is_in_package("net/http");
        (is_on_socket || may_fail_at_once(cohort)) && !has_just_woken
    };
    let may_spin = |cohort: &&Cohort| cohort.role.rest.is_none() || cohort.is_stackless || retries(cohort);
    for cohort in scene.cohorts.iter().filter(is_running).filter(may_spin) {
        // `--pid` may miss the stack of a goroutine on a CPU in one dump, but never the `go` statement that started it.
        let start = cohort.stack.creator.as_deref().or(cohort.entry()).filter(|_| scene.process.is_live());
        let functions = cohort.stack.non_standard_frames().map(|frame| frame.function_key);
        let functions: HashSet<u64> = functions.chain(start.map(Frame::key)).collect();
        functions.into_iter().for_each(|function| by_function.entry(function).or_default().push(cohort));
    }
    let always_runs = |cohorts: &[&Cohort]| {
        let total = |position: usize| cohorts.iter().map(|cohort| cohort.recent[position]).sum::<u64>();
        match scene.basis {
            Basis::Ids => seen_throughout(scene, cohorts.iter().copied()).iter().any(|id| !starters.contains(id)),
            _ => total(0) > 0 && (1..SERIES).all(|position| total(position) == total(0)),
        }
    };
    let mut depths = HashMap::<usize, u16>::default();
    for (&function, cohorts) in by_function.iter().filter(|(_, cohorts)| always_runs(cohorts)) {
        let usual = cohorts.iter().find(|it| it.recent.iter().filter(|&&count| count > 0).count() == SERIES - 1);
        // `--pid` may also lose only the inner frames, and then shows the usual stack as far as one of its calls.
        let is_cut = |cohort: &Cohort| {
            let is_outer_part = |usual: &&Cohort| {
                usual.stack.frames.len() > cohort.stack.frames.len()
                    && usual.stack.frames.ends_with(&cohort.stack.frames)
            };
            cohort.is_stackless || (scene.process.is_live() && usual.is_some_and(is_outer_part))
        };
        let Some(lead) = cohorts.iter().max_by_key(|cohort| (!is_cut(cohort), cohort.present())) else { continue };
        let frames = &lead.stack.frames;
        let outermost = frames.len().saturating_sub(1);
        // A dump that lacks the goroutine's stack does not show that it has left a function.
        let has_gap = cohorts.iter().any(|cohort| is_cut(cohort));
        let is_common = |frame: &Frame| cohorts.iter().all(|it| is_cut(it) || it.frame_of(frame).is_some());
        let is_loop =
            |frame: &Arc<Frame>| frame.function_key == function || (has_gap && !frame.is_standard && is_common(frame));
        let depth = frames.iter().position(is_loop).unwrap_or(outermost) as u16;
        depths.entry(lead.index).and_modify(|least| *least = depth.min(*least)).or_insert(depth);
    }
    depths
}

/// Whether the program's call of a library has got no further than the library's outer package. A call that fails at once
/// returns from there, as on a stream that has ended, while a busy one goes on to read and to decode.
fn may_fail_at_once(cohort: &Cohort) -> bool {
    let inside = cohort.stack.frames.iter().take(cohort.role.focus).filter(|frame| !frame.is_standard);
    let packages: HashSet<&str> = inside.map(|frame| frame.symbol().package).collect();
    let is_in_known_wait = cohort.role.is_own() && matches!(cohort.role.rest, Some(Rest::Known { .. }));
    is_in_known_wait && packages.len() <= 1 && !cohort.is_in_package("net") && !cohort.is_in_package("net/http")
}

/// In a long series, the latest cohort of each goroutine that nearly every dump shows running, but not all the recent
/// ones. Without this, one more dump could hide a spin that the dumps before it showed.
pub fn mostly_running(scene: &Scene) -> Vec<usize> {
    let dumps = scene.process.stays.dumps.len();
    let is_running = |cohort: &&Cohort| dumps > SERIES && cohort.wait == Wait::Running && cohort.role.rest.is_none();
    let mut sightings = HashMap::<u64, Vec<(&TimeAtStack, &Cohort)>>::default();
    for cohort in scene.cohorts.iter().filter(is_running) {
        cohort.stays.iter().for_each(|stay| sightings.entry(stay.goroutine.id).or_default().push((stay, cohort)));
    }
    let starters = LazyCell::new(|| recent_starters(scene));
    let latest = |(id, seen): (u64, Vec<(&TimeAtStack, &Cohort)>)| {
        let count: usize = seen.iter().map(|(stay, _)| (stay.last - stay.first) as usize + 1).sum();
        let is_steady = dumps.saturating_sub(count) * MISSED_SHARE <= dumps && scene.cohort_with(id).is_some();
        let is_news = is_steady && !starters.contains(&id) && !seen.iter().any(|(_, cohort)| cohort.course.always_runs);
        seen.iter().max_by_key(|(stay, _)| stay.last).filter(|_| is_news).map(|(_, cohort)| cohort.index)
    };
    sightings.into_iter().filter_map(latest).collect()
}

/// The ids of the goroutines that are in bounded work in every recent dump, and asleep in some, as in a retry loop.
pub fn retriers(scene: &Scene) -> Vec<u64> {
    let in_work = || scene.cohorts.iter().filter(|cohort| cohort.role.work.is_some() && cohort.role.is_bounded);
    let sleeps = in_work().filter(|cohort| cohort.wait == Wait::Sleep).flat_map(|cohort| &cohort.stays);
    let throughout = LazyCell::new(|| seen_throughout(scene, in_work()));
    let is_recent = |stay: &&&TimeAtStack| stay.last as usize >= scene.process.recent()[0];
    sleeps.filter(is_recent).map(|stay| stay.goroutine.id).filter(|id| throughout.contains(id)).collect()
}

/// The ids of the goroutines that are in one or another of these cohorts in every recent dump.
fn seen_throughout<'s, 'a: 's>(scene: &Scene, cohorts: impl Iterator<Item = &'s Cohort<'a>>) -> HashSet<u64> {
    let mut sightings = HashMap::<u64, usize>::default();
    for stay in cohorts.flat_map(|cohort| &cohort.stays) {
        let is_within = |dump: &&usize| (stay.first..=stay.last).contains(&(**dump as u32));
        *sightings.entry(stay.goroutine.id).or_default() += scene.process.recent().iter().filter(is_within).count();
    }
    sightings.into_iter().filter(|&(_, seen)| seen == SERIES).map(|(id, _)| id).collect()
}

/// The goroutines that have started another of late. A keep-alive connection does so for each request, which shows that
/// it is not spinning.
fn recent_starters(scene: &Scene) -> HashSet<u64> {
    let newcomers = scene.process.stays.all.iter().filter(|stay| stay.born as usize > scene.process.recent()[0]);
    newcomers.map(|stay| scene.process.goroutine(stay).1.parent).collect()
}
