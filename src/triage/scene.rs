//! The cohorts of one process, and ways to look up those that are related.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use foldhash::{HashMap, HashSet};

use super::cohort::{self, Basis, Cohort, Owner, Roles, Variety, gather, naming};
use super::verdict;
use crate::model::code::{Code, Mutex};
use crate::model::{Extent, Frame, Goroutine, Symbol, Wait};
use crate::rules::RuleKind;
use crate::series::{Process, TimeAtStack};

/// A search for related cohorts looks at this many, likeliest first, which keeps triage linear.
pub const SEARCH_LIMIT: usize = 64;
/// A search that has a sure test for what it seeks looks further, since a busy function or package has many cohorts.
const WIDE_SEARCH_LIMIT: usize = SEARCH_LIMIT * SEARCH_LIMIT;

pub struct Scene<'a> {
    pub process: &'a Process,
    pub code: &'a Code,
    pub basis: Basis,
    pub cohorts: Vec<Cohort<'a>>,
    indexes: Indexes,
    /// One for each cohort.
    objects: Vec<OnceCell<Objects>>,
    /// Some goroutine was on a CPU, and its stack is not known.
    has_stackless: bool,
}

/// Counts of the goroutines whose `go` statements started a cohort's members.
#[derive(Clone, Copy)]
pub struct Starters {
    pub alive: u64,
    pub gone: u64,
}

impl Starters {
    pub fn are_gone(self) -> bool {
        self.alive == 0 && self.gone > 0
    }
}

/// The objects whose methods a cohort's members are in, each with the index of such a member. Sorted.
#[derive(Clone)]
pub struct Objects(Vec<(u64, u32)>);

impl Objects {
    pub fn all(&self) -> impl Iterator<Item = u64> {
        self.0.chunk_by(|a, b| a.0 == b.0).map(|users| users[0].0)
    }

    pub fn users(&self, object: u64) -> impl Iterator<Item = u32> {
        let from_first = &self.0[self.0.partition_point(|&(other, _)| other < object)..];
        from_first.iter().take_while(move |&&(other, _)| other == object).map(|&(_, member)| member)
    }

    pub fn has(&self, object: u64) -> bool {
        self.users(object).next().is_some()
    }

    /// Whether both cohorts have known objects, and none in common.
    pub fn are_apart_from(&self, other: &Objects) -> bool {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        !few.0.is_empty() && !few.all().any(|object| many.has(object))
    }
}

/// Each index is built when it is first needed, since a quiet program needs few of them.
#[derive(Default)]
struct Indexes {
    by_function: CohortIndex,
    by_owner: CohortIndex,
    by_unit: CohortIndex,
    by_held: CohortIndex,
    by_creator: CohortIndex,
    children: CohortIndex,
    by_window: CohortIndex,
    requests: CohortIndex,
    handles: CohortIndex,
    by_passed_site: CohortIndex,
    all_by_function: CohortIndex<WIDE_SEARCH_LIMIT>,
    all_by_unit: CohortIndex<WIDE_SEARCH_LIMIT>,
}

/// Lists of up to `LIMIT` cohorts by the hash of a key. Cohorts that stay, and in the oddest waits, come first.
#[derive(Default)]
struct CohortIndex<const LIMIT: usize = SEARCH_LIMIT>(OnceCell<HashMap<u64, Vec<u32>>>);

/// The code that was written together with a function: its package or, in `main`, its file.
pub fn unit(frame: &Frame) -> &str {
    Some(frame.symbol().package).filter(|package| *package != "main").unwrap_or(&frame.file)
}

impl<'a> Scene<'a> {
    pub fn new<'r: 'a>(process: &'a Process, code: &'a Code, roles: &mut Roles<'r>) -> Scene<'a> {
        let basis = Basis::of(process);
        let cohorts = gather(process, code, basis, roles);
        let has_stackless = cohorts.iter().any(|cohort| cohort.is_stackless && cohort.present() > 0);
        let objects = vec![OnceCell::new(); cohorts.len()];
        Scene { process, code, basis, cohorts, indexes: Indexes::default(), objects, has_stackless }
    }

    pub fn is_spaced_series(&self) -> bool {
        verdict::is_spaced_series(self.process)
    }

    /// Whether one goroutine is at the cohort's stack in every dump that has ids, though it may have run.
    pub fn has_one_throughout(&self, cohort: &Cohort) -> bool {
        cohort.stays.iter().any(|stay| self.process.is_throughout(stay))
    }

    /// Whether a goroutine that is not seen in some function is really not there.
    pub fn shows_everyone(&self) -> bool {
        self.process.is_whole() && !self.has_stackless
    }

    /// The single goroutines that stopped in exactly the same dumps as a waiter, if its hang began after the first
    /// dump.
    pub fn stopped_with(&self, waiter: &Cohort) -> impl Iterator<Item = &Cohort<'a>> {
        let keys = |cohort: &Cohort<'a>| cohort.history.window.filter(|_| cohort.size() == 1).into_iter().collect();
        let began = waiter.history.window.filter(|window| window.first > 0);
        began.into_iter().flat_map(move |window| self.look_up(&self.indexes.by_window, keys, window))
    }

    /// The requests and the streams that are being served.
    pub fn open_requests(&self) -> impl Iterator<Item = &Cohort<'a>> {
        let is_open = |cohort: &Cohort| {
            cohort.is_request()
                || cohort.role.serves_stream
                || (cohort.role.has_rule(RuleKind::Stream) && cohort.role.depth() > 0)
        };
        self.look_up(&self.indexes.requests, move |cohort| is_open(cohort).then_some(()).into_iter().collect(), ())
    }

    /// Whether requests come and go at this line, and none stays there.
    pub fn is_passed_by_requests(&self, site: &Frame) -> bool {
        let passes = |it: &Cohort| it.is_request() && it.history.has_departures && it.history.window.is_none();
        let keys =
            move |cohort: &Cohort<'a>| cohort.site().filter(|_| passes(cohort)).map(Frame::key).into_iter().collect();
        self.look_up(&self.indexes.by_passed_site, keys, site.key()).next().is_some()
    }

    /// The libraries' goroutines that stay to look after something which should soon be closed, such as a transaction.
    pub fn open_handles(&self) -> impl Iterator<Item = &Cohort<'a>> {
        let is_open = |it: &Cohort| it.role.minds_handle() && it.history.window.is_some();
        self.look_up(&self.indexes.handles, move |cohort| is_open(cohort).then_some(()).into_iter().collect(), ())
    }

    /// The cohorts that have this function on their stacks.
    pub fn in_function(&self, frame: &Frame) -> impl Iterator<Item = &Cohort<'a>> {
        self.look_up(&self.indexes.by_function, functions, frame.function_key)
    }

    pub fn all_in_function(&self, frame: &Frame) -> impl Iterator<Item = &Cohort<'a>> {
        self.look_up(&self.indexes.all_by_function, functions, frame.function_key)
    }

    /// The cohorts that are in a method of this type, or in this function or its closures.
    pub fn of_owner(&self, owner: Owner<'a>) -> impl Iterator<Item = &Cohort<'a>> {
        let keys = |cohort: &Cohort<'a>| cohort.stack.frames.iter().map(|frame| frame.symbol().owner()).collect();
        self.look_up(&self.indexes.by_owner, keys, owner)
    }

    pub fn in_unit(&self, frame: &'a Frame) -> impl Iterator<Item = &Cohort<'a>> {
        self.look_up(&self.indexes.by_unit, units, unit(frame))
    }

    pub fn all_in_unit(&self, frame: &'a Frame) -> impl Iterator<Item = &Cohort<'a>> {
        self.look_up(&self.indexes.all_by_unit, units, unit(frame))
    }

    /// The cohorts that hold this mutex field, in any struct, by the source.
    pub fn holding(&self, mutex: &'a Mutex) -> impl Iterator<Item = &Cohort<'a>> {
        let keys = |cohort: &Cohort<'a>| self.code.held_by(cohort.stack).map(|(_, held)| &*held.mutex.id).collect();
        self.look_up(&self.indexes.by_held, keys, &*mutex.id)
    }

    /// A cohort's kin are the other cohorts that have a method of the same type on their stacks as its site is in.
    pub fn kin(&self, cohort: &Cohort<'a>) -> impl Iterator<Item = &Cohort<'a>> {
        let index = cohort.index;
        let all = cohort.owner().into_iter().flat_map(|owner| self.of_owner(owner));
        all.filter(move |other| other.index != index)
    }

    /// The other cohorts that were started by the same function of the program.
    pub fn siblings(&self, cohort: &Cohort<'a>) -> impl Iterator<Item = &Cohort<'a>> {
        let creator = |cohort: &Cohort<'a>| cohort.stack.non_standard_creator().map(|creator| creator.function_key);
        let keys = move |cohort: &Cohort<'a>| creator(cohort).into_iter().collect();
        let index = cohort.index;
        let all = creator(cohort).into_iter().flat_map(move |key| self.look_up(&self.indexes.by_creator, keys, key));
        all.filter(move |other| other.index != index)
    }

    pub fn children(&self, cohort: &Cohort) -> impl Iterator<Item = &Cohort<'a>> {
        let keys = |child: &Cohort<'a>| self.parents(child).iter().map(|parent| parent.index).collect();
        self.look_up(&self.indexes.children, keys, cohort.index)
    }

    /// The cohorts whose goroutines started this one's, by the best evidence that the dumps have.
    pub fn parents(&self, child: &Cohort<'a>) -> Vec<&Cohort<'a>> {
        let creator = child.stack.non_standard_creator();
        let mut parents: Vec<&Cohort> = match self.goroutines(child).any(|goroutine| goroutine.parent != 0) {
            // A connection's or a worker's goroutine goes on to other requests, so it counts only while still in the
            // code that started the child.
            true => (self.parents_by_id(child))
                .filter(|parent| parent.role.work.is_none() || creator.is_none_or(|it| parent.is_in_owner_of(it)))
                .collect(),
            false => self.parents_by_name(child),
        };
        parents.sort_by_key(|parent| parent.index);
        parents.dedup_by_key(|parent| parent.index);
        parents.retain(|parent| parent.index != child.index);
        parents
    }

    /// The cohort whose goroutines have each started one of `child`'s, and are all still there.
    pub fn paired_parent(&self, child: &Cohort<'a>) -> Option<&Cohort<'a>> {
        let parent = self.parents_by_id(child).next()?;
        let is_paired = parent.size() == child.size() && self.starters(child).alive == child.history.stayed;
        Some(parent).filter(|_| is_paired && parent.index != child.index && !parent.role.is_main)
    }

    /// The cohorts whose members are named as the starters of this one's.
    pub fn parents_by_id(&self, child: &Cohort<'a>) -> impl Iterator<Item = &Cohort<'a>> {
        let mut starters: Vec<_> =
            child.history.members.iter().take(SEARCH_LIMIT).map(|stay| self.starter(stay)).collect();
        starters.dedup();
        starters.into_iter().filter_map(|(dump, parent)| {
            let reference = self.process.run.snapshots[dump].find(parent)?;
            // The children of goroutines that pass through say nothing about the goroutines that stay.
            let is_member = |parent: &&Cohort| {
                parent.history.members.binary_search_by_key(&reference.id, |stay| stay.goroutine.id).is_ok()
            };
            self.cohort_of(dump, reference.group as usize).filter(is_member)
        })
    }

    /// With no creator, the outermost function stands in: a closure is named for where it was written.
    fn parents_by_name(&self, child: &Cohort<'a>) -> Vec<&Cohort<'a>> {
        let creator = child.stack.non_standard_creator();
        let Some(starter) = creator.or(child.own_entry()).filter(|_| child.role.work.is_none()) else {
            return Vec::new();
        };
        let starter = starter.symbol();
        let is_parent = |parent: &&Cohort<'a>| {
            let Some(site) = parent.site().map(Frame::symbol).filter(|site| site.owner() == starter.owner()) else {
                return false;
            };
            match creator.is_some() || starter.is_closure {
                true => site.name == starter.name && parent.entry() != child.entry(),
                // One step of a loop does not wait for all the goroutines of its type, as `Run` or `Close` may.
                false => {
                    parent.wait == Wait::WaitGroup
                        && (!parent.role.is_in_helper
                            || parent.role.is_named_to_rest
                            || naming::is_stopping(&site)
                            || parent.is_request())
                }
            }
        };
        self.of_owner(starter.owner()).filter(is_parent).collect()
    }

    /// The last dump of a stay, and the id of the goroutine's starter.
    fn starter(&self, stay: &TimeAtStack) -> (usize, u64) {
        (stay.last as usize, self.process.goroutine(stay).1.parent)
    }

    pub fn cohort_of(&self, dump: usize, group: usize) -> Option<&Cohort<'a>> {
        let variety = Variety::of(&self.process.run.snapshots[dump].groups[group]);
        self.at_bucket(self.process.bucket_of(dump, group)).find(|cohort| cohort.variety == variety)
    }

    /// The cohort that a goroutine is in, in the last dump.
    pub fn cohort_with(&self, id: u64) -> Option<&Cohort<'a>> {
        let last = self.process.run.snapshots.len() - 1;
        self.cohort_of(last, self.process.run.snapshots[last].find(id)?.group as usize)
    }

    pub fn at_bucket(&self, bucket: usize) -> impl Iterator<Item = &Cohort<'a>> {
        cohort::at_bucket(&self.cohorts, bucket).iter()
    }

    pub fn goroutines(&self, cohort: &Cohort<'a>) -> impl Iterator<Item = &'a Goroutine> + Clone {
        cohort.history.members.iter().map(|stay| self.process.goroutine(stay).1)
    }

    /// A dump gives only the receivers that it is sure of.
    pub fn objects(&self, cohort: &Cohort) -> &Objects {
        self.objects[cohort.index].get_or_init(|| {
            let members = cohort.history.members.iter().map(|stay| self.process.goroutine(stay)).zip(0..);
            let uses =
                members.flat_map(|((group, it), member)| group.receivers(it).iter().map(move |&at| (at, member)));
            let mut uses: Vec<_> = uses.collect();
            uses.sort_unstable();
            Objects(uses)
        })
    }

    /// Whether a cohort is in the type of `method`, and the dumps show on which object. They do not say which type a
    /// receiver has, so they must give one for every type whose pointer methods the cohort is in.
    pub fn shows_object(&self, cohort: &Cohort, method: &Frame) -> bool {
        if !method.symbol().has_pointer_receiver() || !cohort.is_in_owner_of(method) {
            return false;
        }
        let methods = cohort.stack.non_standard_frames().map(Frame::symbol).filter(Symbol::has_pointer_receiver);
        let types: HashSet<_> = methods.map(|method| method.owner()).collect();
        let mut members = cohort.history.members.iter().take(SEARCH_LIMIT).map(|stay| self.process.goroutine(stay));
        !cohort.history.members.is_empty() && members.all(|(group, it)| group.receivers(it).len() >= types.len())
    }

    /// Whether a cohort is in the type in which a waiter waits, and is known to have no object in common with it.
    /// Comparing objects takes time in proportion to the goroutines, so crowds are not compared.
    pub fn is_on_other_object(&self, cohort: &Cohort, waiter: &Cohort) -> bool {
        cohort.history.members.len() <= SEARCH_LIMIT
            && waiter.site().is_some_and(|site| self.shows_object(cohort, site) && self.shows_object(waiter, site))
            && self.objects(cohort).are_apart_from(self.objects(waiter))
    }

    /// How many different goroutines started its members: those that are alive, and those that have ended.
    /// Go names a goroutine's starter since 1.21.
    pub fn starters(&self, cohort: &Cohort<'a>) -> Starters {
        let snapshots = &self.process.run.snapshots;
        let is_named = |&(dump, parent): &(usize, u64)| parent != 0 && snapshots[dump].extent == Extent::Whole;
        let mut all: Vec<(usize, u64)> =
            cohort.history.members.iter().map(|stay| self.starter(stay)).filter(is_named).collect();
        all.sort_unstable();
        all.dedup();
        let alive = all.iter().filter(|&&(dump, parent)| snapshots[dump].find(parent).is_some()).count();
        Starters { alive: alive as u64, gone: (all.len() - alive) as u64 }
    }

    fn look_up<'s, Key: Hash, Keys: Fn(&Cohort<'a>) -> Vec<Key>, const LIMIT: usize>(
        &'s self,
        index: &'s CohortIndex<LIMIT>,
        keys: Keys,
        key: Key,
    ) -> impl Iterator<Item = &'s Cohort<'a>> + use<'s, 'a, Key, Keys, LIMIT> {
        let index = index.0.get_or_init(|| self.index(keys, LIMIT));
        index.get(&hash(key)).into_iter().flatten().map(|&cohort| &self.cohorts[cohort as usize])
    }

    fn index<Key: Hash>(&self, keys: impl Fn(&Cohort<'a>) -> Vec<Key>, limit: usize) -> HashMap<u64, Vec<u32>> {
        let is_relevant = |cohort: &&Cohort| cohort.persists() || cohort.recent.iter().any(|&count| count > 0);
        let mut cohorts: Vec<&Cohort> = self.cohorts.iter().filter(is_relevant).collect();
        cohorts.sort_by_cached_key(|cohort| Reverse((cohort.history.window.is_some(), cohort.oddness())));
        let mut index = HashMap::<u64, Vec<u32>>::default();
        for cohort in cohorts {
            for key in keys(cohort) {
                let list = index.entry(hash(key)).or_default();
                if list.len() < limit && list.last() != Some(&(cohort.index as u32)) {
                    list.push(cohort.index as u32);
                }
            }
        }
        index
    }
}

fn functions(cohort: &Cohort) -> Vec<u64> {
    cohort.stack.frames.iter().map(|frame| frame.function_key).collect()
}

fn units<'a>(cohort: &Cohort<'a>) -> Vec<&'a str> {
    cohort.stack.non_standard_frames().map(unit).collect()
}

fn hash(key: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(key)
}
