//! Tells whether dumps come from one build: the same functions at the same lines.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::model::Snapshot;

/// Keeps the work linear when every dump is of another program.
const BUILDS_COMPARED: usize = 200;
/// A shape is a stack's functions without their lines. With fewer shapes than this, a share is too noisy to use.
const ENOUGH_SHAPES: usize = 3;
/// If more than one shape in this many is at other lines, the code has changed. Busy goroutines explain fewer.
const MOVED_ONE_IN: usize = 3;
/// Dumps of one build share at least one in this many of the program's own shapes, however the load changes.
const SHARED_ONE_IN: usize = 4;

/// The number of each snapshot's build, counted from zero in order of appearance.
pub fn number_builds<'a>(snapshots: impl Iterator<Item = &'a Snapshot>) -> Vec<usize> {
    let mut builds: Vec<BuildStacks> = Vec::new();
    let number = |snapshot| {
        let build = BuildStacks::of(snapshot);
        let recent = builds.len().saturating_sub(BUILDS_COMPARED);
        match builds[recent..].iter().position(|known| known.admits(&build)) {
            Some(index) => {
                builds[recent + index].absorb(build);
                recent + index
            }
            None => {
                builds.push(build);
                builds.len() - 1
            }
        }
    };
    snapshots.map(number).collect()
}

pub fn is_one_build(one: &Snapshot, other: &Snapshot) -> bool {
    BuildStacks::of(one).admits(&BuildStacks::of(other))
}

/// What the dumps of one build have shown so far.
#[derive(Default)]
struct BuildStacks {
    /// For each chain of functions, whether it has a frame outside the standard library.
    shapes: HashMap<u64, bool>,
    /// The shape of each signature.
    signatures: HashMap<u64, u64>,
    own_shapes: usize,
    main_file: Option<Arc<str>>,
}

impl BuildStacks {
    fn of(snapshot: &Snapshot) -> BuildStacks {
        let mut build = BuildStacks::default();
        for stack in snapshot.groups.iter().map(|group| &group.stack) {
            let shape = stack.inner_shape();
            build.add_shape(shape, stack.non_standard_frames().next().is_some());
            build.signatures.insert(stack.inner_signature(), shape);
            if let Some(main) = stack.main_frame() {
                build.main_file = Some(main.file.clone());
            }
        }
        build
    }

    fn add_shape(&mut self, shape: u64, is_own: bool) {
        let is_new = self.shapes.insert(shape, is_own).is_none();
        if is_new && is_own {
            self.own_shapes += 1;
        }
    }

    fn admits(&self, other: &BuildStacks) -> bool {
        if self.main_file.as_ref().zip(other.main_file.as_ref()).is_some_and(|(mine, theirs)| mine != theirs) {
            return false;
        }
        let known = other.signatures.iter().filter(|(signature, _)| self.signatures.contains_key(signature));
        let agreeing: HashSet<u64> = known.map(|(_, &shape)| shape).collect();
        let shared = |own: bool| {
            other.shapes.iter().filter(move |&(shape, &is_own)| is_own == own && self.shapes.contains_key(shape))
        };
        // A shape has moved if it is never at the same lines in both builds.
        let have_moved = |own: bool| {
            let moved = shared(own).filter(|(shape, _)| !agreeing.contains(shape)).count();
            moved >= ENOUGH_SHAPES && moved * MOVED_ONE_IN > shared(own).count()
        };
        let fewer = self.own_shapes.min(other.own_shapes);
        let shares_enough = fewer < ENOUGH_SHAPES || shared(true).count() * SHARED_ONE_IN >= fewer;
        shares_enough && !have_moved(true) && !have_moved(false)
    }

    fn absorb(&mut self, other: BuildStacks) {
        other.shapes.into_iter().for_each(|(shape, is_own)| self.add_shape(shape, is_own));
        self.signatures.extend(other.signatures);
        self.main_file = self.main_file.take().or(other.main_file);
    }
}
