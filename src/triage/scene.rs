//! One process as the signals see it: each bucket's role and stay, and how buckets are related.

use std::sync::Arc;

use foldhash::HashMap;

use super::role::{Judge, Role};
use super::stay::{Basis, Stay};
use crate::model::{Extent, Frame, Goroutine, Stack, Symbol, Wait};
use crate::rules::RuleKind as Kind;
use crate::series::{Bucket, Process};

/// The most relatives that are looked at for one stack, which keeps every search linear.
pub const RELATIVES: usize = 48;

/// A package with a type, or with a function and its closures.
pub type Owner<'a> = (&'a str, &'a str);

pub struct Scene<'a> {
    pub process: &'a Process,
    pub basis: Basis,
    pub spots: Vec<Spot<'a>>,
    /// For each owner, the buckets that have one of its functions on their stack.
    by_owner: HashMap<Owner<'a>, Vec<usize>>,
    /// For each bucket, the buckets of the goroutines that it seems to have started.
    children: Vec<Vec<usize>>,
    parents: Vec<Vec<usize>>,
    /// For each function with a `go` statement, the buckets that it started.
    by_creator: HashMap<u64, Vec<usize>>,
}

/// One bucket with what has been worked out about it.
pub struct Spot<'a> {
    pub index: usize,
    pub stack: &'a Stack,
    pub wait: Wait,
    pub role: Role<'a>,
    pub stay: Stay,
}

impl<'a> Spot<'a> {
    pub fn site(&self) -> Option<&'a Frame> {
        Some(&self.stack.frames[self.role.site?])
    }

    pub fn owner(&self) -> Option<Owner<'a>> {
        Some(self.site()?.symbol().owner())
    }

    /// The function that the goroutine was started with.
    pub fn entry(&self) -> Option<&'a Frame> {
        self.stack.frames.last().map(Arc::as_ref)
    }

    pub fn frame_of(&self, function: &Frame) -> Option<&'a Frame> {
        self.stack.frames.iter().map(Arc::as_ref).find(|frame| frame.function_key == function.function_key)
    }

    /// The outermost function that is not a library's launcher, such as errgroup's.
    pub fn own_entry(&self) -> Option<&'a Frame> {
        self.stack.non_standard_frames().next_back()
    }

    /// Whether it is trying to hand something on, through a channel or an `io.Pipe`.
    pub fn is_sending(&self) -> bool {
        let is_pipe_write = |top: &Arc<Frame>| top.function.eq_ignore_ascii_case("io.(*pipe).write");
        self.wait.is_send() || self.stack.frames.first().is_some_and(is_pipe_write)
    }

    /// How unusual it is to rest in this wait, which is how likely it is to be holding others up.
    pub fn oddness(&self) -> i32 {
        match self.wait {
            _ if self.role.has_rule(Kind::Idle) || self.stack.is_taking_dump() => -4,
            _ if self.role.is_calling() || self.is_sending() => 3,
            Wait::Write => 3,
            wait if wait.is_lock() => 2,
            Wait::Read | Wait::Syscall | Wait::NilReceive => 2,
            Wait::Select | Wait::Range if self.stack.frames.len() == 1 => -2,
            Wait::WaitGroup | Wait::Receive | Wait::Running | Wait::Sleep | Wait::Select | Wait::Cond => 1,
            _ => 0,
        }
    }

    /// The short name of the function that a maintainer would open.
    pub fn place(&self) -> &'a str {
        self.stack.frames.get(self.role.focus).map_or("an unknown function", |frame| frame.symbol().short)
    }

    /// Whether it could be waiting for goroutines of its own program to finish something.
    pub fn waits_for_others(&self) -> bool {
        self.role.rest.is_none()
            && matches!(self.wait, Wait::Receive | Wait::Range | Wait::WaitGroup | Wait::Select | Wait::Cond)
    }
}

impl<'a> Scene<'a> {
    pub fn new<'r: 'a>(process: &'a Process, judge: &mut Judge<'r>) -> Scene<'a> {
        let basis = Basis::of(process);
        let main_file = process.buckets.iter().find_map(|bucket| bucket.stack.main_frame());
        let spot = |(index, bucket): (usize, &'a Bucket)| Spot {
            index,
            stack: &bucket.stack,
            wait: bucket.wait,
            role: judge.role(&bucket.stack, bucket.wait, main_file.map(|frame| &frame.file)),
            stay: Stay::of(process, basis, index),
        };
        let spots: Vec<Spot> = process.buckets.iter().enumerate().map(spot).collect();
        let mut by_owner = HashMap::<Owner, Vec<usize>>::default();
        for spot in &spots {
            for frame in &spot.stack.frames {
                let members = by_owner.entry(frame.symbol().owner()).or_default();
                if members.last() != Some(&spot.index) {
                    members.push(spot.index);
                }
            }
        }
        // In a crowded type, the odd ones out must not be the ones that a bounded search misses.
        for members in by_owner.values_mut().filter(|members| members.len() > RELATIVES) {
            members.sort_by_key(|&index| {
                (spots[index].role.rest.is_some(), spots[index].wait.is_lock(), spots[index].wait == Wait::Select)
            });
        }
        let mut by_creator = HashMap::<u64, Vec<usize>>::default();
        for (spot, creator) in spots.iter().filter_map(|spot| Some((spot, spot.stack.creator.as_ref()?))) {
            by_creator.entry(creator.function_key).or_default().push(spot.index);
        }
        let children = vec![Vec::new(); spots.len()];
        let mut scene = Scene { process, basis, spots, by_owner, children, parents: Vec::new(), by_creator };
        scene.parents = scene.spots.iter().map(|child| scene.parents_of(child)).collect();
        for (child, parents) in scene.parents.iter().enumerate() {
            parents.iter().for_each(|&parent| scene.children[parent].push(child));
        }
        scene
    }

    pub fn of_owner(&self, owner: Owner<'a>) -> impl Iterator<Item = &Spot<'a>> {
        self.by_owner.get(&owner).into_iter().flatten().take(RELATIVES).map(|&index| &self.spots[index])
    }

    /// The other buckets that are in a method of the same type, or in the same function or its closures.
    pub fn kin(&self, spot: &Spot<'a>) -> impl Iterator<Item = &Spot<'a>> {
        let index = spot.index;
        spot.owner().into_iter().flat_map(|owner| self.of_owner(owner)).filter(move |other| other.index != index)
    }

    pub fn children(&self, spot: &Spot) -> impl Iterator<Item = &Spot<'a>> {
        self.children[spot.index].iter().map(|&index| &self.spots[index])
    }

    pub fn parents(&self, spot: &Spot) -> impl Iterator<Item = &Spot<'a>> {
        self.parents[spot.index].iter().map(|&index| &self.spots[index])
    }

    /// The other buckets that were started by the same function.
    pub fn siblings(&self, spot: &Spot) -> impl Iterator<Item = &Spot<'a>> {
        let started = spot.stack.creator.as_ref().and_then(|creator| self.by_creator.get(&creator.function_key));
        let index = spot.index;
        started
            .into_iter()
            .flatten()
            .take(RELATIVES)
            .filter(move |&&other| other != index)
            .map(|&other| &self.spots[other])
    }

    /// Whether other goroutines get work done in the very function in which this one waits.
    pub fn is_passed_by(&self, spot: &Spot<'a>) -> bool {
        spot.site()
            .is_some_and(|site| self.kin(spot).any(|other| other.stay.is_moving && other.frame_of(site).is_some()))
    }

    pub fn goroutines(&self, spot: &Spot) -> impl Iterator<Item = &'a Goroutine> + Clone + use<'a> {
        self.process.present(spot.index).map(|(.., goroutine)| goroutine)
    }

    /// Whether the goroutines that started these have all ended. Go says who started one since 1.21.
    pub fn is_orphaned(&self, spot: &Spot) -> bool {
        let Some((_, latest)) = self.process.latest_traceback().filter(|(_, latest)| latest.extent == Extent::Whole)
        else {
            return false;
        };
        let mut parents = self.goroutines(spot).take(RELATIVES).map(|goroutine| goroutine.parent).peekable();
        parents.peek().is_some() && parents.all(|parent| parent != 0 && latest.seat_of(parent).is_none())
    }

    /// The buckets whose goroutines started this one's, by the best evidence that the dump has.
    fn parents_of(&self, child: &Spot<'a>) -> Vec<usize> {
        let creator = child.stack.non_standard_creator();
        let mut ids =
            self.goroutines(child).take(8).map(|goroutine| goroutine.parent).filter(|&parent| parent != 0).peekable();
        let mut parents: Vec<usize> = match (ids.peek(), self.process.latest_traceback()) {
            (Some(_), Some((number, latest))) => {
                // A connection's or a worker's goroutine goes on to other work, and outlives its interest.
                let is_same_work = |&parent: &usize| {
                    let parent = &self.spots[parent];
                    let has_creator = |creator: Symbol| {
                        parent.stack.frames.iter().any(|frame| frame.symbol().owner() == creator.owner())
                    };
                    parent.role.work.is_none() || creator.map(Frame::symbol).is_none_or(has_creator)
                };
                let seats = ids.filter_map(|id| latest.seat_of(id));
                seats.map(|seat| self.process.bucket_of(number, seat.group as usize)).filter(is_same_work).collect()
            }
            _ => {
                // With no creator, the outermost function that is not a library's launcher stands in.
                let Some(starter) = creator.or(child.own_entry()) else {
                    return Vec::new();
                };
                let symbol = starter.symbol();
                let is_named = creator.is_some() || symbol.is_closure;
                let started = |parent: &&Spot<'a>| {
                    let site = parent.site().map(Frame::symbol).filter(|site| site.owner() == symbol.owner());
                    site.is_some_and(
                        |site| if is_named { site.name == symbol.name } else { parent.wait == Wait::WaitGroup },
                    )
                };
                self.of_owner(symbol.owner()).filter(started).map(|parent| parent.index).collect()
            }
        };
        parents.sort_unstable();
        parents.dedup();
        parents.retain(|&parent| parent != child.index);
        parents
    }
}
