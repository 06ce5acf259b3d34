//! One folder's or file's name, and which of its numbers counts moments. At most one does.

use super::tokens::{NameToken, is_address, tokens};
use super::words::{INSTANCE_WORDS, PROGRAM_WORDS, says_moment, unpacked};

pub struct PathName<'a> {
    pub tokens: Vec<NameToken<'a>>,
    /// The last word of the enclosing folder's name, as `nodes` in `nodes/1`.
    outer_word: &'a str,
    is_archive: bool,
}

impl<'a> PathName<'a> {
    /// `outer` is the enclosing folder.
    pub fn new(text: &'a str, outer: Option<&PathName<'a>>) -> PathName<'a> {
        let outer_word = outer.map_or("", |outer| outer.word_before(outer.tokens.len()));
        PathName { tokens: tokens(text), outer_word, is_archive: unpacked(text) != text }
    }

    /// Empty where the token before is no word.
    pub fn word_before(&self, index: usize) -> &'a str {
        match self.tokens[..index] {
            [] => self.outer_word,
            [.., NameToken::Word(word)] => word,
            _ => "",
        }
    }

    /// A file's last number counts moments, unless a word marks another or the name has a full time.
    pub fn counter_of_file(&self) -> Option<usize> {
        // The folder's word is left out, as `node/1.txt` and `node/2.txt` are a series.
        let candidates = || self.possible_counters("");
        let announced = candidates().rfind(|&index| index > 0 && says_moment(self.word_before(index)));
        let has_time = self.tokens.iter().any(|token| matches!(token, NameToken::Time(_)));
        if announced.is_some() || has_time { announced } else { candidates().next_back() }
    }

    /// A folder's number counts moments after a word such as `round`. If `file` has no count, so does a number
    /// that stands alone or in an archive's name, as in `packet (1).zip`.
    pub fn counter_of_folder(&self, file: &PathName) -> Option<usize> {
        let mut candidates = self.possible_counters(self.outer_word);
        let is_bare_number = matches!(self.tokens[..], [NameToken::Numbers(_)]);
        let file_counts = file.tokens.iter().any(|token| matches!(token, NameToken::Numbers(_) | NameToken::Time(_)));
        if is_bare_number {
            return candidates.next().filter(|_| !file_counts);
        }
        if self.is_archive && !file_counts {
            return self.counter_of_file();
        }
        candidates.rfind(|&index| says_moment(self.word_before(index)))
    }

    /// The numbers that may count moments, where `lead` stands before the first token.
    fn possible_counters(&self, lead: &str) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.tokens.len()).filter(move |&index| {
            let word = if index == 0 { lead } else { self.word_before(index) };
            matches!(&self.tokens[index], NameToken::Numbers(numbers) if may_count_moments(word, numbers))
        })
    }
}

/// The number in `server-101559` may count moments. An address does not, nor the number in `node2` or `server2`.
fn may_count_moments(word_before: &str, numbers: &[&str]) -> bool {
    let is_date_or_time = numbers.len() == 3 || numbers[0].len() == "hhmmss".len();
    let counts_instances =
        INSTANCE_WORDS.contains(word_before) || (PROGRAM_WORDS.contains(word_before) && !is_date_or_time);
    !is_address(numbers) && !counts_instances
}
