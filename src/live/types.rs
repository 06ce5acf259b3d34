//! Go's type descriptors (`internal/abi/type.go`), which give the runtime's layouts by field name.

use std::ops::{Range, RangeInclusive};

use super::error::Mismatch;
use super::memory::{MAX_SECTION, Memory, Region, WORD, half_word, length_prefixed, little_endian, without_controls};

const FLAGS_OFFSET: usize = 20;
const KIND_OFFSET: usize = 23;
const NAME_OFFSET: usize = 40;
/// Where a pointer's descriptor has the type that it points to.
const ELEMENT_OFFSET: u64 = 48;
/// Where a struct's descriptor has its slice of fields.
const FIELDS_OFFSET: u64 = 56;
const FIELD_SIZE: u64 = 24;
const KIND_MASK: u8 = 31;
const KIND_CHANNEL: u8 = 18;
const KIND_POINTER: u8 = 22;
const KIND_STRUCT: u8 = 25;
/// The name is shared with the pointer type, so it starts with a star that is no part of it.
const EXTRA_STAR: u8 = 2;
const MAX_NAME: usize = 4096;
/// The runtime's records are several times smaller, and have several times fewer fields.
const MAX_STRUCT: u64 = 1 << 16;
const MAX_FIELDS: u64 = 256;

/// The packages whose structs can be found by name.
const PACKAGES: [&str; 4] = ["runtime.", "context.", "maps.", "http."];

/// The name of the type described at `address`, in the module whose types start at `base`.
pub fn type_name(memory: &dyn Memory, base: u64, address: u64) -> Option<String> {
    let descriptor = memory.bytes(address, NAME_OFFSET + 4)?;
    let name = name_at(memory, base.wrapping_add(half_word(&descriptor, NAME_OFFSET).into()))?;
    let skipped = usize::from(descriptor[FLAGS_OFFSET] & EXTRA_STAR != 0);
    Some(without_controls(name.get(skipped..)?))
}

/// What the pointer type described at `address` points to.
pub fn pointee(memory: &dyn Memory, address: u64) -> Option<u64> {
    let [element] = memory.words(address.wrapping_add(ELEMENT_OFFSET))?;
    (kind(memory, address)? == KIND_POINTER).then_some(element)
}

pub fn is_channel(memory: &dyn Memory, address: u64) -> bool {
    kind(memory, address) == Some(KIND_CHANNEL)
}

fn kind(memory: &dyn Memory, address: u64) -> Option<u8> {
    Some(memory.bytes(address, KIND_OFFSET + 1)?[KIND_OFFSET] & KIND_MASK)
}

fn name_at(memory: &dyn Memory, address: u64) -> Option<Vec<u8>> {
    // A byte of flags comes first.
    length_prefixed(&mut memory.stream(address.wrapping_add(1), MAX_NAME))
}

/// A number within a struct.
#[derive(Clone, Copy)]
pub struct Field {
    pub offset: usize,
    size: usize,
}

impl Field {
    pub fn of(self, record: &[u8]) -> u64 {
        little_endian(record, self.offset, self.size).unwrap_or(0)
    }

    /// Reads only this field of the struct at `address`.
    pub fn read(self, memory: &dyn Memory, address: u64) -> Option<u64> {
        little_endian(&memory.bytes(address.wrapping_add(self.offset as u64), self.size)?, 0, self.size)
    }

    fn first_words(self) -> [Self; 2] {
        [self.offset, self.offset + WORD].map(|offset| Self { offset, size: WORD })
    }
}

pub struct Types {
    section: Region,
    /// The descriptors of the structs of [`PACKAGES`].
    structs: Vec<(String, u64)>,
    /// Go 1.18 keeps a flag in the lowest bit of each field's offset.
    offset_shift: u32,
}

impl Types {
    pub fn read(memory: &dyn Memory, range: Range<u64>) -> Option<Self> {
        let length = range.end.checked_sub(range.start).filter(|&length| length <= MAX_SECTION)?;
        // Its last byte is tried first, so that a wild length allocates nothing.
        memory.bytes(range.end.wrapping_sub(1), 1)?;
        let section = Region { start: range.start, bytes: memory.bytes(range.start, length as usize)? };
        let kinds = section.bytes.iter().skip(KIND_OFFSET).step_by(WORD);
        let structs = range
            .step_by(WORD)
            .zip(kinds)
            .filter(|&(_, kind)| kind & KIND_MASK == KIND_STRUCT)
            .filter_map(|(address, _)| Some((type_name(&section, section.start, address)?, address)))
            .filter(|(name, _)| PACKAGES.iter().any(|package| name.starts_with(package)))
            .collect();
        let mut types = Self { section, structs, offset_shift: 0 };
        let (_, second_word) = types.member(types.find("runtime.stack", "hi").ok()?.address, "hi")?;
        types.offset_shift = u32::from(second_word == 2 * WORD as u64);
        Some(types)
    }

    /// `known_field` tells it from a type in another package that is also called `runtime`.
    pub fn find(&self, name: &'static str, known_field: &str) -> Result<Struct<'_>, Mismatch> {
        let candidates = self.structs.iter().filter(|(found, _)| found == name);
        candidates
            .filter(|&&(_, address)| self.member(address, known_field).is_some())
            .find_map(|&(_, address)| Some(Struct { types: self, name, address, size: self.size(address)? }))
            .ok_or_else(|| Mismatch(format!("it does not describe {name}")))
    }

    fn size(&self, descriptor: u64) -> Option<usize> {
        let [size] = <dyn Memory>::words(&self.section, descriptor)?;
        (size <= MAX_STRUCT).then_some(size as usize)
    }

    /// The type and offset of a struct's field.
    fn member(&self, descriptor: u64, wanted: &str) -> Option<(u64, u64)> {
        let memory: &dyn Memory = &self.section;
        if kind(memory, descriptor)? != KIND_STRUCT {
            return None;
        }
        let [fields, count] = memory.words(descriptor.wrapping_add(FIELDS_OFFSET))?;
        (0..count.min(MAX_FIELDS)).find_map(|index| {
            let [name, kind, offset] = memory.words(fields.wrapping_add(index * FIELD_SIZE))?;
            (name_at(memory, name)? == wanted.as_bytes()).then_some((kind, offset >> self.offset_shift))
        })
    }
}

pub struct Struct<'a> {
    types: &'a Types,
    name: &'static str,
    pub address: u64,
    pub size: usize,
}

impl Struct<'_> {
    /// The number at a path such as `sched.sp`.
    pub fn field(&self, path: &str) -> Result<Field, Mismatch> {
        self.sized(path, 1..=WORD)
    }

    /// The address and the length of a slice.
    pub fn slice(&self, path: &str) -> Result<[Field; 2], Mismatch> {
        self.sized(path, 3 * WORD..=3 * WORD).map(Field::first_words)
    }

    /// The type and the value of an interface, or the start and the length of a string.
    pub fn two_words(&self, path: &str) -> Result<[Field; 2], Mismatch> {
        self.sized(path, 2 * WORD..=2 * WORD).map(Field::first_words)
    }

    /// The bytes that a field of any size takes up.
    pub fn extent(&self, path: &str) -> Result<Range<usize>, Mismatch> {
        self.sized(path, 0..=self.size).map(|Field { offset, size }| offset..offset + size)
    }

    /// The descriptor of a field's type.
    pub fn type_of(&self, path: &str) -> Result<u64, Mismatch> {
        self.locate(path).map(|(descriptor, _)| descriptor).ok_or_else(|| self.lacks(path))
    }

    fn sized(&self, path: &str, sizes: RangeInclusive<usize>) -> Result<Field, Mismatch> {
        self.locate(path)
            .and_then(|(kind, offset)| Some(Field { offset, size: self.types.size(kind)? }))
            .filter(|field| sizes.contains(&field.size) && field.offset + field.size <= self.size)
            .ok_or_else(|| self.lacks(path))
    }

    fn locate(&self, path: &str) -> Option<(u64, usize)> {
        path.split('.').try_fold((self.address, 0), |(descriptor, base), name| {
            let (kind, offset) = self.types.member(descriptor, name)?;
            (offset <= MAX_STRUCT).then(|| (kind, base + offset as usize))
        })
    }

    fn lacks(&self, path: &str) -> Mismatch {
        Mismatch(format!("{} has no usable field {path}", self.name))
    }
}
