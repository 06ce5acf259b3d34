//! Decides which files are of the version that was running.

mod finder;
mod site;

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;

pub use self::site::{Doing, Sighting, Site};
use super::location::dump_folder;
use super::program::{File, Package, Program};
use crate::model::code::Fit;
use crate::model::{Frame, Stack, Wait};

/// How far an edit is likely to have moved lines while leaving them in the same function.
const LIKELY_SHIFT: i32 = 10;

/// One source path from the dumps: the frames that have it, and the file that was found for it.
struct Claim<'p, 's> {
    package: &'p Package,
    file: Option<&'p File>,
    sightings: Vec<Sighting<'s>>,
    /// One for each sighting, if all fit.
    sites: Option<Vec<Site<'p>>>,
}

/// The distinct frames that fit, with their sites. Marks each file as fitting or not.
pub fn fitting<'p, 's>(
    program: &'p Program,
    stacks: impl Iterator<Item = (&'s Stack, Wait)>,
) -> (Vec<(Sighting<'s>, Site<'p>)>, Fit) {
    let mut fit = Fit::default();
    let mut claims = Vec::new();
    for sightings in by_path(stacks).into_values() {
        let frames = sightings.iter().map(|sighting| sighting.frame);
        // An inlined closure may be named for another package, so any other frame is a better guide to the file.
        let guide = frames.min_by_key(|frame| frame.symbol().is_closure);
        let Some((frame, (package, name))) = guide.and_then(|it| Some((it, finder::find(program, it)?))) else {
            fit.missing += distinct_frames(&sightings);
            continue;
        };
        package.dump_folder.get_or_init(|| dump_folder(frame).to_owned());
        if !frame.symbol().is_closure {
            package.dump_name.get_or_init(|| frame.symbol().package.to_owned());
        }
        package.has_tests.set(package.has_tests.get() || name.ends_with("_test.go"));
        claims.push(Claim { package, file: program.file(package, name), sightings, sites: None });
    }
    let mut by_module = BTreeMap::<Option<&Path>, Vec<&Claim>>::new();
    claims.iter_mut().for_each(|claim| claim.sites = claim.sites_at(program, 0));
    for claim in claims.iter().filter(|claim| claim.file.is_some_and(|file| !file.is_generated)) {
        by_module.entry(claim.package.module.as_ref().map(|module| &*module.folder)).or_default().push(claim);
    }
    by_module.values().for_each(|claims| mark_files(program, claims));

    let mut found = Vec::new();
    for Claim { file, sightings, sites, .. } in claims {
        let count = distinct_frames(&sightings);
        let Some(sites) = sites.filter(|_| file.is_some_and(File::is_trusted)) else {
            fit.misfits += count;
            continue;
        };
        fit.fitting += count;
        let mut pairs: Vec<_> = sightings.into_iter().zip(sites).filter(|(it, _)| it.is_frame()).collect();
        // Of several sightings of one frame, keep one that waits: its state tells which operation on the line it is at.
        pairs.sort_by_key(|(it, _)| (it.frame.key(), !matches!(it.doing, Doing::Waiting(it) if it != Wait::Running)));
        pairs.dedup_by_key(|(it, _)| it.frame.key());
        found.extend(pairs);
    }
    (found, fit)
}

/// A file can fit by accident, as when an edit has moved another receive to its one frame's line. A file is *pinned*
/// if its frames would not also fit a few lines away. A file that is not pinned is believed only if every file
/// of its module fits and at least one is pinned.
fn mark_files(program: &Program, claims: &[&Claim]) {
    let is_pinned = |claim: &Claim| {
        let mut shifts = (-LIKELY_SHIFT..=LIKELY_SHIFT).filter(|&shift| shift != 0);
        let is_versioned = program.disk.module_cache.as_ref().is_some_and(|it| claim.package.folder.starts_with(it));
        claim.sites.is_some() && (is_versioned || shifts.all(|shift| claim.sites_at(program, shift).is_none()))
    };
    let all_fit = claims.iter().all(|claim| claim.sites.is_some()) && claims.iter().any(|claim| is_pinned(claim));
    for claim in claims {
        // Dumps of two builds can name one file by two paths, and it must fit both.
        let fits = all_fit || is_pinned(claim);
        claim.file.inspect(|file| file.fits.set(Some(fits && file.fits.get() != Some(false))));
    }
}

impl<'p> Claim<'p, '_> {
    fn sites_at(&self, program: &'p Program, shift: i32) -> Option<Vec<Site<'p>>> {
        let file = self.file.filter(|file| !file.is_generated)?;
        let site =
            |&sighting: &Sighting| site::site(program, file, sighting, sighting.frame.line.checked_add_signed(shift)?);
        self.sightings.iter().map(site).collect()
    }
}

fn by_path<'s>(stacks: impl Iterator<Item = (&'s Stack, Wait)>) -> BTreeMap<&'s str, Vec<Sighting<'s>>> {
    let mut paths = BTreeMap::<_, Vec<_>>::new();
    let mut seen = HashSet::default();
    for (stack, wait) in stacks {
        let frames = stack.frames.iter().enumerate().map(|(depth, frame)| (&**frame, doing(stack, wait, depth)));
        for (frame, doing) in frames.chain(stack.creator.as_deref().map(|creator| (creator, Doing::Starting))) {
            let detail = match doing {
                Doing::Waiting(wait) => (Some(wait), None),
                Doing::Calling(inner) => (None, Some(inner.function_key)),
                Doing::Starting | Doing::Unknown => (None, None),
            };
            let key = (frame.key(), &*frame.file, std::mem::discriminant(&doing), detail);
            if !frame.is_standard && frame.file.ends_with(".go") && seen.insert(key) {
                paths.entry(&*frame.file).or_default().push(Sighting { frame, doing });
            }
        }
    }
    paths
}

fn doing(stack: &Stack, wait: Wait, depth: usize) -> Doing<'_> {
    let Some(inner) = depth.checked_sub(1).map(|depth| &*stack.frames[depth]) else { return Doing::Waiting(wait) };
    // A panic runs the deferred closures of net/http and testing on top of whatever line it came from.
    let is_owner = |outer: &Frame| outer.symbol().owner() == inner.symbol().owner();
    let may_recover =
        inner.is_standard && inner.symbol().is_closure && stack.frames[depth..].iter().any(|outer| is_owner(outer));
    let follows_gap = stack.elided.is_some_and(|gap| gap.depth == depth);
    if may_recover || follows_gap { Doing::Unknown } else { Doing::Calling(inner) }
}

fn distinct_frames(sightings: &[Sighting]) -> usize {
    sightings.iter().filter(|it| it.is_frame()).map(|it| it.frame.key()).collect::<HashSet<_>>().len()
}
