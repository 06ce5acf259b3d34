//! What the ELF headers say. All else is read from memory, where it is already relocated.

use std::ops::Range;

use object::elf::{EM_X86_64, FileHeader64, PF_W, PT_LOAD};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian, ReadCache, ReadRef};

use super::error::Error;
use super::process::Process;

/// UPX signs a binary just after the program headers.
const PACKER_MARK: &[u8] = b"UPX!";
const PACKER_MARK_WITHIN: u64 = 1024;

pub struct Binary {
    /// Where its initialised data lies in memory, last segment first: Go's own data is in that one.
    pub data: Vec<Range<u64>>,
    pub is_packed: bool,
    pub has_go_section: bool,
}

impl Binary {
    pub fn read(process: &Process) -> Result<Self, Error> {
        let file = &ReadCache::new(&process.binary);
        let header = FileHeader64::<LittleEndian>::parse(file).ok();
        let header = header.filter(|header| header.e_machine(LittleEndian) == EM_X86_64);
        let header = header.ok_or(Error::Architecture(process.pid))?;
        let bias = process.entry.wrapping_sub(header.e_entry(LittleEndian));
        let segments = header.program_headers(LittleEndian, file).unwrap_or_default().iter().rev();
        let data = segments
            .filter(|segment| segment.p_type(LittleEndian) == PT_LOAD && segment.p_flags(LittleEndian).contains(PF_W))
            .map(|segment| {
                let start = segment.p_vaddr(LittleEndian).wrapping_add(bias);
                start..start.saturating_add(segment.p_filesz(LittleEndian))
            });
        let head = file.read_bytes_at(0, PACKER_MARK_WITHIN).unwrap_or_default();
        let sections = header.sections(LittleEndian, file);
        Ok(Self {
            data: data.collect(),
            is_packed: memchr::memmem::find(head, PACKER_MARK).is_some(),
            has_go_section: sections.is_ok_and(|all| all.section_by_name(LittleEndian, b".gopclntab").is_some()),
        })
    }
}
