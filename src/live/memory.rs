//! Bounded reads of memory that may hold anything. Sums of addresses wrap, and then fail to read.

use std::cell::Cell;
use std::ops::Range;

pub const WORD: usize = 8;

/// Copying this many unwanted bytes costs about as much as one more system call.
const MAX_GAP: u64 = 2048;
const SCAN_CHUNK: usize = 1 << 18;
/// No section of a Go binary is larger: the linker refuses it.
pub const MAX_SECTION: u64 = 2 << 30;
/// Most names and tables end within this many bytes.
const STREAM_CHUNK: usize = 256;

/// Enough for the stacks of one batch of goroutines.
const MAX_SPARE_COPY: usize = 2 << 20;

thread_local! {
    /// The buffer of the last `gather`. Clearing a new one each time would cost a fifth as much as the copying.
    static SPARE_COPY: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub trait Memory: Send + Sync {
    /// Fills as much of `buffer` as can be read from `address` on, and returns how much that is.
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize;

    /// Fills `buffer` with one `(address, length)` span after another, if there is a quicker way than to read each.
    /// Returns whether all of it was filled.
    fn read_in_bulk(&self, _spans: &[(u64, usize)], _buffer: &mut [u8]) -> bool {
        false
    }
}

impl dyn Memory + '_ {
    /// The caller bounds `length`.
    pub fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        (self.read(address, &mut bytes) == length).then_some(bytes)
    }

    pub fn words<const N: usize>(&self, address: u64) -> Option<[u64; N]> {
        let mut words = [[0; WORD]; N];
        (self.read(address, words.as_flattened_mut()) == N * WORD).then(|| words.map(u64::from_le_bytes))
    }

    pub fn u32(&self, address: u64) -> Option<u32> {
        self.bytes(address, 4).map(|bytes| half_word(&bytes, 0))
    }

    /// Up to `limit` bytes, read as they are needed.
    pub fn stream(&self, address: u64, limit: usize) -> impl Iterator<Item = u8> {
        let chunks = (0..limit).step_by(STREAM_CHUNK).scan(true, move |is_unbroken, offset| {
            let mut chunk = [0; STREAM_CHUNK];
            let length = is_unbroken.then(|| self.read(address.wrapping_add(offset as u64), &mut chunk))?;
            *is_unbroken = length == STREAM_CHUNK;
            Some(chunk.into_iter().take(length))
        });
        chunks.flatten().take(limit)
    }

    /// Offers each run of `N` words in `range`, with its address, until `find` takes one.
    pub fn scan<const N: usize, T>(
        &self,
        range: &Range<u64>,
        mut find: impl FnMut(u64, &[u64; N]) -> Option<T>,
    ) -> Option<T> {
        let end = range.end.min(range.start.saturating_add(MAX_SECTION));
        let mut buffer = vec![0; SCAN_CHUNK + (N - 1) * WORD];
        for start in (range.start.checked_next_multiple_of(WORD as u64)?..end).step_by(SCAN_CHUNK) {
            let wanted = buffer.len().min((end - start) as usize);
            let length = self.read(start, &mut buffer[..wanted]);
            let words: Vec<u64> = words(&buffer[..length]).collect();
            let mut runs = words.array_windows().enumerate();
            let found = runs.find_map(|(index, run)| find(start + (index * WORD) as u64, run));
            if found.is_some() || length < wanted {
                return found;
            }
        }
        None
    }

    /// Copies many `(address, length)` pieces, with one read for those that lie close together.
    pub fn gather(&self, pieces: impl Iterator<Item = (u64, usize)>) -> Gathered {
        let span = |(address, length): (u64, usize)| address..address.saturating_add(length as u64);
        let mut wanted: Vec<_> = pieces.map(span).enumerate().collect();
        let mut places = vec![None; wanted.len()];
        // The last byte of a large piece is tried first, so that a wild length allocates nothing.
        let is_there =
            |piece: &Range<u64>| piece.end - piece.start <= SCAN_CHUNK as u64 || self.bytes(piece.end - 1, 1).is_some();
        wanted.retain(|(_, piece)| !piece.is_empty() && is_there(piece));
        wanted.sort_unstable_by_key(|(_, piece)| piece.start);
        let groups = wanted.chunk_by(|(_, low), (_, high)| high.start.saturating_sub(low.end) <= MAX_GAP);
        let size = |group: &[(usize, Range<u64>)]| {
            (group.iter().fold(0, |end, (_, piece)| piece.end.max(end)) - group[0].1.start) as usize
        };
        // A gap is smaller than a page, so it can be read whenever the pieces around it can.
        let spans: Vec<_> = groups.clone().map(|group| (group[0].1.start, size(group))).collect();
        let (mut copy, total, mut base) = (SPARE_COPY.take(), spans.iter().map(|(_, size)| size).sum(), 0);
        copy.resize(copy.len().max(total), 0);
        let has_all = self.read_in_bulk(&spans, &mut copy[..total]);
        // Most of what lies between stacks is not wanted, so only the pieces are kept.
        let mut bytes = Vec::with_capacity(wanted.iter().map(|(_, piece)| (piece.end - piece.start) as usize).sum());
        for (group, (start, size)) in groups.zip(spans) {
            let span = &mut copy[base..base + size];
            let length = if has_all { size } else { self.read(start, span) };
            let offset = |address: u64| (address - start) as usize;
            for (index, piece) in group.iter().filter(|(_, piece)| offset(piece.end) <= length) {
                let place = bytes.len();
                bytes.extend_from_slice(&span[offset(piece.start)..offset(piece.end)]);
                places[*index] = Some(place..bytes.len());
            }
            base += size;
        }
        SPARE_COPY.set(if copy.len() <= MAX_SPARE_COPY { copy } else { Vec::new() });
        Gathered { bytes, places }
    }
}

pub struct Gathered {
    bytes: Vec<u8>,
    places: Vec<Option<Range<usize>>>,
}

impl Gathered {
    /// The piece asked for at `index`, unless it is empty or could not be read.
    pub fn get(&self, index: usize) -> Option<&[u8]> {
        self.bytes.get(self.places.get(index)?.clone()?)
    }
}

/// The number in the `size` bytes at `offset`.
#[inline]
pub fn little_endian(bytes: &[u8], offset: usize, size: usize) -> Option<u64> {
    let rest = bytes.get(offset..).filter(|rest| size <= rest.len().min(WORD))?;
    let by_bytes = || rest.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
    let word = rest.first_chunk().map_or_else(by_bytes, |&word| u64::from_le_bytes(word));
    Some(word & !u64::MAX.unbounded_shl(u8::BITS * size as u32))
}

/// Zero beyond the end of `bytes`.
pub fn word(bytes: &[u8], offset: usize) -> u64 {
    little_endian(bytes, offset, WORD).unwrap_or(0)
}

/// Zero beyond the end of `bytes`.
pub fn half_word(bytes: &[u8], offset: usize) -> u32 {
    little_endian(bytes, offset, 4).unwrap_or(0) as u32
}

pub fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
}

pub fn varint(bytes: &mut impl Iterator<Item = u8>) -> Option<u32> {
    let mut value = 0;
    for shift in (0..u32::BITS).step_by(7) {
        let byte = bytes.next()?;
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

pub fn length_prefixed(bytes: &mut impl Iterator<Item = u8>) -> Option<Vec<u8>> {
    let length = varint(bytes)? as usize;
    let taken: Vec<u8> = bytes.take(length).collect();
    (taken.len() == length).then_some(taken)
}

/// Text that cannot break out of its line.
pub fn without_controls(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(char::is_control, "")
}

/// A copy of one stretch of memory.
#[derive(Clone)]
pub struct Region {
    pub start: u64,
    pub bytes: Vec<u8>,
}

impl Memory for Region {
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        let rest = self.bytes.get(address.wrapping_sub(self.start) as usize..).unwrap_or_default();
        let length = rest.len().min(buffer.len());
        buffer[..length].copy_from_slice(&rest[..length]);
        length
    }
}
