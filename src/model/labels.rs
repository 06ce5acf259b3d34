//! Profiler labels, counted in bounded memory.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::str::FromStr;

use super::label_set::pairs;

/// More than a program has routes or, as a rule, busy tenants. Past this many, the rarer half of the texts are only
/// counted.
const TEXTS_KEPT: usize = 1024;
/// Programs set a handful. The labels of any further keys are counted together, under `FURTHER_KEYS`.
const KEYS_KEPT: usize = 32;
const FURTHER_KEYS: &str = "(further keys)";

/// The `KEY=VALUE` of `--label`.
#[derive(Clone, Debug)]
pub struct Label {
    key: String,
    value: String,
}

impl FromStr for Label {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Label, Self::Err> {
        let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE, such as tenant=acme")?;
        Ok(Label { key: key.to_owned(), value: value.to_owned() })
    }
}

impl Label {
    pub fn is_in(&self, set: &str) -> bool {
        pairs(set).any(|(key, value)| key == self.key && value == self.value)
    }
}

/// How many goroutines have each text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// In the order of the texts.
    counts: Vec<(Box<str>, u64)>,
    /// The goroutines whose texts were let go. While there are none, the counts are exact.
    pub unnamed: u64,
}

impl Tally {
    /// Returns the texts that were dropped to make room.
    fn add(&mut self, text: &str, count: u64) -> Vec<(Box<str>, u64)> {
        match self.counts.binary_search_by(|(known, _)| (**known).cmp(text)) {
            Ok(index) => self.counts[index].1 += count,
            Err(index) => self.counts.insert(index, (text.into(), count)),
        }
        if self.counts.len() <= TEXTS_KEPT {
            return Vec::new();
        }
        self.counts.sort_by_key(|&(_, count)| Reverse(count));
        let rare = self.counts.split_off(TEXTS_KEPT / 2);
        self.counts.sort_unstable();
        self.unnamed += rare.iter().map(|(_, count)| count).sum::<u64>();
        rare
    }

    pub fn largest_first(&self) -> Vec<(&str, u64)> {
        let mut counts: Vec<_> = self.counts.iter().map(|(text, count)| (&**text, *count)).collect();
        counts.sort_by_key(|&(_, count)| Reverse(count));
        counts
    }
}

/// The labels of some goroutines. Most have none, and then this takes one word in each group of each dump.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels(Option<Box<Tallies>>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Tallies {
    /// Whole sets, as printed. Counting these spares taking each goroutine's set apart.
    sets: Tally,
    /// The values in the sets that were let go, so that a request id does not hide the tenant beside it.
    spilled: BTreeMap<String, Tally>,
}

impl Labels {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whole sets with their counts, largest first.
    pub fn sets(&self) -> Vec<(&str, u64)> {
        self.0.as_ref().map_or_else(Vec::new, |tallies| tallies.sets.largest_first())
    }

    pub fn add(&mut self, set: &str, count: u64) {
        let Tallies { sets, spilled } = &mut **self.0.get_or_insert_default();
        for (rare, count) in sets.add(set, count) {
            add_values(spilled, &rare, count);
        }
    }

    pub fn merge(&mut self, other: &Labels) {
        let Some(other) = &other.0 else { return };
        other.sets.counts.iter().for_each(|(set, count)| self.add(set, *count));
        let spilled = &mut self.0.get_or_insert_default().spilled;
        for (key, values) in &other.spilled {
            values.counts.iter().for_each(|(value, count)| add_value(spilled, key, value, *count));
            tally_of(spilled, key).unnamed += values.unnamed;
        }
    }

    pub fn by_key(&self) -> BTreeMap<String, Tally> {
        let Some(tallies) = &self.0 else { return BTreeMap::new() };
        let mut keys = tallies.spilled.clone();
        tallies.sets.counts.iter().for_each(|(set, count)| add_values(&mut keys, set, *count));
        keys
    }
}

fn add_values(keys: &mut BTreeMap<String, Tally>, set: &str, count: u64) {
    pairs(set).for_each(|(key, value)| add_value(keys, &key, &value, count));
}

fn add_value(keys: &mut BTreeMap<String, Tally>, key: &str, value: &str, count: u64) {
    let text = if has_room(keys, key) { value } else { &format!("{key}={value}") };
    tally_of(keys, key).add(text, count);
}

fn tally_of<'a>(keys: &'a mut BTreeMap<String, Tally>, key: &str) -> &'a mut Tally {
    keys.entry(if has_room(keys, key) { key } else { FURTHER_KEYS }.to_owned()).or_default()
}

fn has_room(keys: &BTreeMap<String, Tally>, key: &str) -> bool {
    keys.len() < KEYS_KEPT || keys.contains_key(key) || key == FURTHER_KEYS
}
