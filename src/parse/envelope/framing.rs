//! Remembers where in a log's records the dump's line lies, so that most records need no search.

/// How many bytes on either side of the line must be as they were.
const EDGE: usize = 3;
/// The fields after a line vary a little in length. Much more could be further lines.
const SUFFIX_SLACK: usize = 12;

pub struct Framing {
    start: usize,
    before: Box<[u8]>,
    after: Box<[u8]>,
    suffix_length: usize,
}

/// The text of a record before and after the dump's line.
pub struct Surroundings<'a> {
    pub prefix: &'a [u8],
    pub suffix: &'a [u8],
}

/// Drops the indentation of a line that is still escaped.
pub fn unindented(line: &[u8]) -> &[u8] {
    line.strip_prefix(br"\t").unwrap_or(line).trim_ascii_start()
}

impl Framing {
    /// Learns from a record whose only piece was a call of `function`.
    pub fn learn(record: &[u8], function: &[u8]) -> Option<Framing> {
        let start = memchr::memmem::find(record, function).filter(|&start| start > 0)?;
        let arguments = start + function.len();
        let suffix = &record[arguments + memchr::memchr(b')', &record[arguments..])? + 1..];
        let (before, after) = (&record[start.saturating_sub(EDGE)..start], &suffix[..suffix.len().min(EDGE)]);
        Some(Framing { start, before: before.into(), after: after.into(), suffix_length: suffix.len() })
    }

    /// `record` is the record from which the framing was learnt.
    pub fn surroundings<'a>(&self, record: &'a [u8]) -> Surroundings<'a> {
        Surroundings { prefix: &record[..self.start], suffix: &record[record.len() - self.suffix_length..] }
    }

    /// The part of a record that would be the dump's line, without its indentation. It is only a
    /// guess, to be taken when it turns out to be a line that is already known.
    pub fn guess<'a>(&self, record: &'a [u8]) -> Option<&'a [u8]> {
        let (prefix, rest) = record.split_at_checked(self.start)?;
        let is_alike = |(now, then): (&u8, &u8)| now == then || (now.is_ascii_digit() && then.is_ascii_digit());
        if !prefix[self.start - self.before.len()..].iter().zip(&self.before).all(is_alike) {
            return None;
        }
        let rest = unindented(rest);
        let Some(&closer) = self.after.first() else { return Some(rest) };
        let (line, suffix) = rest.split_at(memchr::memchr(closer, rest)?);
        (suffix.starts_with(&self.after) && suffix.len() <= self.suffix_length + SUFFIX_SLACK).then_some(line)
    }
}
