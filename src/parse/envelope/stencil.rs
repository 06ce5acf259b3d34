//! Remembers how each writer's records look around the dump's line, so that most log headers need no reading.
//!
//! A stencil is the text before and after the dump's line. A digit that has differed between two records of one
//! writer is part of a time or a counter, and not of the writer's name, so from then on any digit fits there.

use super::log_header::LogHeader;

/// Each stencil is tried in turn, so more would cost a crowded log more than they save.
const KEPT: usize = 32;

/// The stencil that fitted last comes first.
#[derive(Default)]
pub struct Stencils(Vec<Stencil>);

struct Stencil {
    prefix: ByteRanges,
    suffix: ByteRanges,
    log_header: LogHeader,
}

impl Stencils {
    /// Learns from a record that had this text around its only piece.
    pub fn learn(&mut self, prefix: &[u8], suffix: &[u8], log_header: &LogHeader) {
        let is_alike = |stencil: &&mut Stencil| {
            stencil.log_header.name == log_header.name
                && stencil.prefix.differs_only_in_digits(prefix)
                && stencil.suffix.differs_only_in_digits(suffix)
        };
        if let Some(stencil) = self.0.iter_mut().find(is_alike) {
            stencil.prefix.widen(prefix);
            stencil.suffix.widen(suffix);
            return;
        }
        self.0.truncate(KEPT - 1);
        let (prefix, suffix) = (ByteRanges::new(prefix), ByteRanges::new(suffix));
        self.0.insert(0, Stencil { prefix, suffix, log_header: log_header.clone() });
    }

    /// What a record holds inside a known stencil, and the log header that goes with that.
    pub fn fit<'a>(&mut self, record: &'a [u8]) -> Option<(&'a [u8], &LogHeader)> {
        let (index, inside) = self.0.iter().enumerate().find_map(|(index, one)| Some((index, one.inside(record)?)))?;
        if index > 0 {
            self.0[..=index].rotate_right(1);
        }
        Some((inside, &self.0[0].log_header))
    }
}

impl Stencil {
    fn inside<'a>(&self, record: &'a [u8]) -> Option<&'a [u8]> {
        let (prefix, rest) = record.split_at_checked(self.prefix.lowest.len())?;
        let (inside, suffix) = rest.split_at(rest.len().checked_sub(self.suffix.lowest.len())?);
        (self.prefix.matches(prefix) && self.suffix.matches(suffix)).then_some(inside)
    }
}

/// For each byte of a text, the range in which it may be.
struct ByteRanges {
    lowest: Box<[u8]>,
    highest: Box<[u8]>,
}

impl ByteRanges {
    fn new(text: &[u8]) -> ByteRanges {
        ByteRanges { lowest: text.into(), highest: text.into() }
    }

    fn matches(&self, text: &[u8]) -> bool {
        // With no early exit, the compiler checks many bytes at a time.
        let ranges = self.lowest.iter().zip(&self.highest);
        ranges.zip(text).fold(true, |all, ((lowest, highest), byte)| all & (lowest <= byte) & (byte <= highest))
    }

    fn differs_only_in_digits(&self, text: &[u8]) -> bool {
        let is_alike = |(then, now): (&u8, &u8)| then == now || (then.is_ascii_digit() && now.is_ascii_digit());
        self.lowest.len() == text.len() && self.lowest.iter().zip(text).all(is_alike)
    }

    fn widen(&mut self, text: &[u8]) {
        for ((lowest, highest), byte) in self.lowest.iter_mut().zip(&mut self.highest).zip(text) {
            if lowest != byte {
                (*lowest, *highest) = (b'0', b'9');
            }
        }
    }
}
