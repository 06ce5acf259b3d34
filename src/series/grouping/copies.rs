//! Recognises a dump that the input shows more than once, so that it counts once.
//!
//! Two honest dumps of a still program can be equal, so equality alone never makes a copy.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::build::is_one_build;
use super::entry::{COMPARED, Entry, is_one_mail};
use super::name::unpacked;
use super::options::GroupBy;
use crate::model::{Extent, Form, Group, Snapshot, Tool, Wait, folder_and_file};

/// `curl -i` and the like put up to this many lines before a dump. A dump that starts further down is in a log.
const PREAMBLE_LINES: u64 = 12;
/// A log that was saved in the middle of a dump ends in one incomplete record, which need not match.
const TORN_RECORDS: usize = 1;

/// Returns the dumps that count.
pub fn remove(entries: Vec<Entry>, group_by: Option<&GroupBy>) -> Vec<Entry> {
    let mut search = Search::new(entries, group_by);
    search.doubled_outputs();
    search.unpacked_archives();
    search.copied_folders();
    search.records_of_a_watch();
    search.repeats_of_a_series();
    let logs = search.earlier_saves();
    search.overlapping_saves(&logs);
    search.unrepeatable_dumps();
    search.records_in_two_logs();
    search.quotations();
    search.repeated_reports();
    search.other_forms();
    search.entries.into_iter().zip(search.is_copy).filter(|(_, is_copy)| !is_copy).map(|(entry, _)| entry).collect()
}

struct Search {
    entries: Vec<Entry>,
    /// Idle replicas print equal dumps, so dumps are compared only where their paths allow one process.
    scopes: Vec<String>,
    fingerprints: Vec<u64>,
    is_copy: Vec<bool>,
}

/// The entries of one file.
type FileEntries = Range<usize>;

impl Search {
    fn new(entries: Vec<Entry>, group_by: Option<&GroupBy>) -> Search {
        let scope = |Entry { snapshot, name, .. }: &Entry| match group_by {
            Some(group_by) => group_by.process_of(&snapshot.source).to_owned(),
            None if name.file_names_instance => format!("{}{}", name.folder, name.stem),
            None => name.folder.clone(),
        };
        Search {
            scopes: entries.iter().map(scope).collect(),
            fingerprints: entries.iter().map(|entry| fingerprint(&entry.snapshot)).collect(),
            is_copy: vec![false; entries.len()],
            entries,
        }
    }

    fn remaining(&self) -> Vec<usize> {
        (0..self.entries.len()).filter(|&index| !self.is_copy[index]).collect()
    }

    fn dump(&self, index: usize) -> &Snapshot {
        &self.entries[index].snapshot
    }

    /// The folder and the name of a dump's file.
    fn path(&self, index: usize) -> (&str, &str) {
        folder_and_file(&self.dump(index).source)
    }

    fn shares_line(&self, index: usize) -> bool {
        let place = |index: usize| self.entries.get(index).map(|it| (&it.snapshot.source, it.snapshot.line));
        [index.wrapping_sub(1), index + 1].into_iter().any(|neighbour| place(neighbour) == place(index))
    }

    fn are_equal(&self, one: usize, other: usize) -> bool {
        self.fingerprints[one] == self.fingerprints[other] && self.dump(one).shows_the_same(self.dump(other))
    }

    fn are_all_equal(&self, some: &[usize], others: &[usize]) -> bool {
        some.iter().zip(others).all(|(&one, &other)| self.are_equal(one, other))
    }

    fn by_file<'a>(&self, indexes: &'a [usize]) -> impl Iterator<Item = &'a [usize]> {
        indexes.chunk_by(|&one, &other| self.entries[one].is_in_file_of(&self.entries[other]))
    }

    /// Ansible, and the exports of chats and trackers, hold each text twice. A program that changes is not caught
    /// unchanged exactly twice each time.
    fn doubled_outputs(&mut self) {
        let (count, firsts) = (self.entries.len(), || (0..self.entries.len()).step_by(2));
        let is_doubled = |first: usize| {
            let second = first + 1;
            second < count && self.entries[first].is_in_file_of(&self.entries[second]) && self.are_equal(first, second)
        };
        if firsts().all(is_doubled) && firsts().any(|first| !self.are_equal(0, first)) {
            self.is_copy.iter_mut().skip(1).step_by(2).for_each(|is_copy| *is_copy = true);
        }
    }

    /// Someone who looked into an archive often leaves its files lying beside it, in a folder of its name or in none.
    fn unpacked_archives(&mut self) {
        let mut firsts = HashMap::default();
        for index in self.remaining() {
            let dump = self.dump(index);
            let first = *firsts.entry((unpacked_path(&dump.source), dump.line, dump.writer)).or_insert(index);
            self.is_copy[index] = self.dump(first).source != dump.source && self.are_equal(first, index);
        }
        for index in self.remaining() {
            let dump = self.dump(index);
            let loose = firsts.get(&(unpacked_path(&without_archives(&dump.source)), dump.line, dump.writer));
            let is_copy = |&&loose: &&usize| self.dump(loose).source != dump.source && self.are_equal(loose, index);
            if let Some(&loose) = loose.filter(is_copy) {
                self.is_copy[loose] = true;
            }
        }
    }

    /// A bundle that is unpacked twice gives `dumps` and `dumps 2`. A program that changes does not change in just the
    /// same way twice.
    fn copied_folders(&mut self) {
        let remaining = self.remaining();
        let (mut firsts, mut copies) = (HashMap::default(), Vec::new());
        for folder in remaining.chunk_by(|&one, &other| self.path(one).0 == self.path(other).0) {
            let contents: Vec<_> = folder.iter().map(|&index| (self.path(index).1, self.fingerprints[index])).collect();
            // Files of different names may be of different programs, each of which stands still.
            let series = |index: usize| (&self.entries[index].name.stem, self.dump(index).form);
            let changes = folder.windows(2).any(|pair| {
                series(pair[0]) == series(pair[1]) && self.fingerprints[pair[0]] != self.fingerprints[pair[1]]
            });
            let first = *firsts.entry((&self.scopes[folder[0]], contents)).or_insert(folder);
            if changes && first != folder && self.are_all_equal(first, folder) {
                copies.extend_from_slice(folder);
            }
        }
        copies.into_iter().for_each(|index| self.is_copy[index] = true);
    }

    /// `--keep-going` copies dumps into a folder `finding-N`. A folder that is the only one to have some of its dumps
    /// is kept whole, since its finding may need them all.
    fn records_of_a_watch(&mut self) {
        let is_record =
            |&index: &usize| self.path(index).0.rsplit('/').next().is_some_and(|it| it.starts_with("finding-"));
        let (records, others): (Vec<usize>, Vec<usize>) = self.remaining().into_iter().partition(is_record);
        if records.is_empty() {
            return;
        }
        let key =
            |index: usize| Some((self.dump(index).time.or(self.entries[index].name.time)?, self.fingerprints[index]));
        let originals: HashMap<_, _> = others.into_iter().filter_map(|index| Some((key(index)?, index))).collect();
        let has_original = |&index: &usize| {
            key(index).and_then(|key| originals.get(&key)).is_some_and(|&it| self.are_equal(it, index))
        };
        let folders = records.chunk_by(|&one, &other| self.path(one).0 == self.path(other).0);
        let copies: Vec<usize> = folders.filter(|folder| folder.iter().all(has_original)).flatten().copied().collect();
        copies.into_iter().for_each(|index| self.is_copy[index] = true);
    }

    /// A file that only repeats numbered dumps was made from them: one that holds several different ones, as `cat` gives,
    /// or one whose ids cannot recur.
    fn repeats_of_a_series(&mut self) {
        let is_numbered = |&index: &usize| {
            let Entry { name, shares_file, .. } = &self.entries[index];
            !shares_file && !name.moment.is_empty() && name.stage() == 0
        };
        let (numbered, others): (Vec<usize>, Vec<usize>) = self.remaining().into_iter().partition(is_numbered);
        let key = |index: usize| (&self.scopes[index], self.fingerprints[index]);
        let originals: HashMap<_, _> = numbered.into_iter().map(|index| (key(index), index)).collect();
        let is_repeat = |&index: &usize| originals.get(&key(index)).is_some_and(|&it| self.are_equal(it, index));
        let is_copy = |file: &&[usize]| {
            let changes = file.iter().any(|&index| key(index) != key(file[0]));
            (changes || has_new_id(self.dump(file[0]))) && file.iter().all(is_repeat)
        };
        let files = self.by_file(&others);
        let copies: Vec<usize> = files.filter(is_copy).flatten().copied().collect();
        copies.into_iter().for_each(|index| self.is_copy[index] = true);
    }

    /// A log that was saved again and again starts the same way each time. Returns the files that are no such copy.
    fn earlier_saves(&mut self) -> Vec<FileEntries> {
        let remaining = self.remaining();
        let by_file = remaining.chunk_by(|&a, &b| a + 1 == b && self.entries[a].is_in_file_of(&self.entries[b]));
        let mut files: Vec<FileEntries> = by_file.map(|file| file[0]..file[0] + file.len()).collect();
        let fullness = |dump: &Snapshot| (dump.extent, dump.total());
        files.sort_by_cached_key(|file| Reverse((file.len(), fullness(self.dump(file.end - 1)))));
        let mut by_start = HashMap::<_, Vec<FileEntries>>::default();
        for file in files {
            let longer = by_start.entry((&self.scopes[file.start], self.dump(file.start).line)).or_default();
            match longer.iter().rev().take(COMPARED).any(|longer| self.is_earlier_save(&file, longer)) {
                true => self.is_copy[file].fill(true),
                false => longer.push(file),
            }
        }
        let mut files: Vec<FileEntries> = by_start.into_values().flatten().collect();
        files.sort_by_key(|file| file.start);
        files
    }

    fn is_earlier_save(&self, file: &FileEntries, longer: &FileEntries) -> bool {
        let pairs = || file.clone().zip(longer.clone());
        let is_in_place = |(one, other)| {
            let (one, other) = (self.dump(one), self.dump(other));
            one.line == other.line && one.logged == other.logged && one.time == other.time
        };
        let (last, counterpart) = (file.end - 1, longer.start + file.len() - 1);
        let (part, whole) = (self.dump(last), self.dump(counterpart));
        let is_same_log = file.len() > 1 || is_in_log(part);
        // In a leak, each whole dump also looks like the start of the next one, so another sign of a copy is needed.
        let is_known_part = || part.extent != Extent::Whole || part.logged.is_some() || has_new_id(part);
        let may_be_part = || (is_same_log && longer.len() > 1) || is_known_part();
        (is_same_log || longer.len() > 1)
            && pairs().all(is_in_place)
            && pairs().take(file.len() - 1).all(|(one, other)| self.are_equal(one, other))
            && (self.are_equal(last, counterpart) || (may_be_part() && is_start_of(part, whole)))
    }

    /// With `logs --tail` or `--since`, each save starts with the last dumps of the one before.
    fn overlapping_saves(&mut self, files: &[FileEntries]) {
        for (earlier, later) in files.iter().zip(files.iter().skip(1)) {
            if earlier.len() < 2 || later.len() < 2 || self.scopes[earlier.start] != self.scopes[later.start] {
                continue;
            }
            let pairs = |length: usize| (earlier.end - length..earlier.end).zip(later.clone());
            let is_repeat =
                |(one, other)| self.dump(one).logged == self.dump(other).logged && self.are_equal(one, other);
            let longest = earlier.len().min(later.len()).min(COMPARED);
            if let Some(length) = (1..=longest).rfind(|&length| pairs(length).all(is_repeat)) {
                self.is_copy[later.start..later.start + length].fill(true);
                self.join_files(earlier.start, later.start);
            }
        }
    }

    /// Equal dumps that cannot have been taken twice: they have one time, one crash, or one HTTP request's goroutine.
    fn unrepeatable_dumps(&mut self) {
        let mut firsts = HashMap::default();
        for index in self.remaining() {
            let dump = self.dump(index);
            let time = match dump.time.or(dump.logged) {
                _ if has_new_id(dump) => None,
                None if dump.ending.is_none() => continue,
                time => time,
            };
            let writer = if self.entries[index].shares_file { dump.writer.max(1) } else { 1 };
            // An export on one line is read as one record, so only the time nearest to each dump is its own.
            let own_time =
                dump.time_of_day.filter(|_| time.is_some() && self.shares_line(index)).map(|time| time.seconds);
            let key = (self.scopes[index].clone(), writer, self.fingerprints[index], time, own_time);
            let first = *firsts.entry(key).or_insert(index);
            let is_in_one_file = self.dump(first).source == dump.source;
            // A program in a crash loop can end the same way each time.
            let may_have_recurred = is_in_one_file && dump.ending.is_some() && time.is_none();
            self.is_copy[index] = first != index && !may_have_recurred && self.are_equal(first, index);
        }
    }

    /// A CI runner keeps a log of each job and one of each step, in different folders. Replicas may print equal dumps,
    /// but not each of them in the same fraction of a second.
    fn records_in_two_logs(&mut self) {
        let (remaining, mut firsts, mut copies) = (self.remaining(), HashMap::default(), Vec::new());
        for file in self.by_file(&remaining) {
            let exact_time = |index: usize| self.dump(index).logged.filter(|time| time.subsec_nanosecond() != 0);
            let record = |&index: &usize| Some((exact_time(index)?, self.fingerprints[index]));
            let Some(records) = file.iter().map(record).collect::<Option<Vec<_>>>() else { continue };
            let first = *firsts.entry(records).or_insert(file);
            let is_telling = file.len() > 1 || has_new_id(self.dump(file[0]));
            if is_telling && first != file && self.are_all_equal(first, file) {
                copies.extend_from_slice(file);
            }
        }
        copies.into_iter().for_each(|index| self.is_copy[index] = true);
    }

    /// A reply quotes a dump that its thread has shown already. A mail that quotes all before it shows each only once.
    fn quotations(&mut self) {
        let (remaining, mut copies) = (self.remaining(), Vec::new());
        let depth = |index: usize| self.dump(index).quote_depth;
        let threads = self.by_file(&remaining);
        for thread in threads.filter(|thread| !is_one_mail(thread.iter().map(|&index| self.dump(index)))) {
            let mut firsts = HashMap::default();
            copies.extend(thread.iter().filter(|&&index| {
                let first = *firsts.entry(self.fingerprints[index]).or_insert(index);
                depth(index) > depth(first) && self.are_equal(first, index)
            }));
        }
        copies.into_iter().for_each(|index: usize| self.is_copy[index] = true);
    }

    /// Ginkgo prints the goroutines of a spec that timed out up to three times, and says why only once.
    fn repeated_reports(&mut self) {
        let mut kept = None;
        for index in self.remaining() {
            let is_repeat = |&before: &usize| {
                let (one, other) = (self.dump(before), self.dump(index));
                let are_reports = one.tool == Some(Tool::Ginkgo) && one.source == other.source;
                are_reports && (one.ending.is_none() || other.ending.is_none()) && self.are_equal(before, index)
            };
            match kept.filter(is_repeat) {
                Some(before) if self.dump(before).ending.is_some() => self.is_copy[index] = true,
                Some(before) => (self.is_copy[before], kept) = (true, Some(index)),
                None => kept = Some(index),
            }
        }
    }

    /// Files that share a dump are of one process, whatever they are called.
    fn join_files(&mut self, original: usize, copy: usize) {
        let stem = self.entries[original].name.stem.clone();
        let number = self.entries[original].name.replica_number;
        let source = self.dump(copy).source.clone();
        for entry in self.entries[copy..].iter_mut().take_while(|entry| entry.snapshot.source == source) {
            (entry.name.stem, entry.name.replica_number) = (stem.clone(), number);
        }
    }

    /// `goroutine.pb.gz` beside `stacks.txt` is one moment, of which the richest form is kept.
    fn other_forms(&mut self) {
        let mut richest = HashMap::<_, usize>::default();
        for index in self.remaining() {
            let Entry { snapshot, name, shares_file, .. } = &self.entries[index];
            if *shares_file || snapshot.extent == Extent::Excerpt {
                continue;
            }
            let moment = (name.folder.clone(), name.stem.clone(), name.moment.clone());
            let kept = richest.entry((self.scopes[index].clone(), moment, snapshot.only_leaked)).or_insert(index);
            let (twin, other) = (*kept, self.dump(*kept));
            let is_other_form = other.form != snapshot.form && is_one_build(other, snapshot);
            if twin == index || !(is_other_form || self.are_equal(twin, index)) {
                *kept = index;
                continue;
            }
            let time = other.time.or(snapshot.time);
            let is_richer = (snapshot.extent, snapshot.form) > (other.extent, other.form);
            let (richer, poorer) = if is_richer { (index, twin) } else { (twin, index) };
            (*kept, self.is_copy[poorer], self.entries[richer].snapshot.time) = (richer, true, time);
        }
    }
}

/// Equal for equal dumps, and quick however many goroutines they have.
fn fingerprint(dump: &Snapshot) -> u64 {
    let outline =
        |group: &Group| (group.stack.signature, group.count, group.goroutines.iter().next_back().map(|last| last.id));
    foldhash::fast::FixedState::default().hash_one(dump.groups.iter().map(outline).collect::<Vec<_>>())
}

fn unpacked_path(path: &str) -> String {
    let mut parts: Vec<&str> = path.split('/').map(unpacked).collect();
    parts.dedup();
    parts.join("/")
}

/// Where a file would lie if its archives were unpacked with no folder of their own.
fn without_archives(path: &str) -> String {
    let (folders, file) = folder_and_file(path);
    let folders = folders.split_terminator('/').filter(|folder| unpacked(folder) == *folder);
    folders.chain([file]).collect::<Vec<_>>().join("/")
}

/// Whether an HTTP handler took the dump. A traceback starts with the goroutine that takes it.
fn is_fetched(dump: &Snapshot) -> bool {
    let first = dump.groups.first().filter(|first| dump.form == Form::Traceback && first.wait == Wait::Running);
    let taker = dump.groups.iter().find(|group| group.stack.is_taking_dump()).or(first);
    taker.filter(|_| dump.live.is_none()).is_some_and(|Group { stack, .. }| {
        stack.frames.iter().chain(&stack.creator).any(|frame| frame.function.starts_with("net/http."))
    })
}

/// `net/http` starts a goroutine for every request, so no two dumps that it served have the same ids.
/// A cut dump may have lost that goroutine.
fn has_new_id(dump: &Snapshot) -> bool {
    dump.form == Form::Traceback && dump.extent == Extent::Whole && is_fetched(dump)
}

/// Whether the dump is part of a log, where its line number identifies it. A dump in its own file starts at the top.
fn is_in_log(dump: &Snapshot) -> bool {
    let is_pasted = dump.extent == Extent::Excerpt && dump.ending.is_none();
    // A program that prints its own dump is running. A debugger stops it, and puts a banner above its listing.
    let is_stopped = dump.groups.iter().all(|group| group.wait != Wait::Running);
    let is_from_debugger = dump.form == Form::Traceback && dump.ending.is_none() && is_stopped;
    !is_pasted && (dump.line > PREAMBLE_LINES || (dump.line > 1 && !is_fetched(dump) && !is_from_debugger))
}

/// Whether `part` is what a log held while `whole` was still being written.
fn is_start_of(part: &Snapshot, whole: &Snapshot) -> bool {
    if part.form != whole.form || part.announced != whole.announced || part.total() > whole.total() {
        return false;
    }
    if part.form != Form::Traceback {
        let records: HashSet<_> = whole.groups.iter().map(|group| (group.stack.signature, group.count)).collect();
        let mut finished = part.groups.iter().rev().skip(TORN_RECORDS);
        return finished.all(|group| records.contains(&(group.stack.signature, group.count)));
    }
    let mut changed = 0;
    part.matched_in(whole).all(|(reference, index)| {
        let Some(index) = index else { return false };
        let ((group, goroutine), (whole_group, original)) = (part.at(reference), whole.at(whole.by_id[index]));
        let is_same = group.stack.signature == whole_group.stack.signature && goroutine.minutes == original.minutes;
        changed += usize::from(!is_same);
        changed <= TORN_RECORDS
    })
}
