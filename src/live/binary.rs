//! The executables and libraries that a process has loaded, as its mappings show them.
//!
//! Go code need not be in the process's own executable: it may be in a library, or run by `ld.so` or an emulator.

use std::ops::Range;

use foldhash::HashMap;
use object::elf::{EM_AARCH64, EM_X86_64, FileHeader64};
use object::read::elf::FileHeader;
use object::{LittleEndian, ReadCache, ReadRef};

use super::memory::{Memory, without_controls};
use super::process::Process;

/// UPX signs a binary just after the program headers.
const PACKER_MARK: &[u8] = b"UPX!";
const PACKER_MARK_WITHIN: u64 = 1024;

type Header = FileHeader64<LittleEndian>;

pub struct Binary {
    pub name: String,
    /// Where the start of the file is loaded.
    pub start: u64,
    /// Where its initialised variables are, last mapping first: Go's own data is in that one.
    pub data: Vec<Range<u64>>,
    /// The file holds the entry point that Linux started the process at.
    pub is_executable: bool,
}

impl Binary {
    /// The mapped ELF files that have a writable segment. That leaves out nearly all files that are mapped as data.
    pub fn all(process: &Process) -> Vec<Self> {
        let is_elf =
            |binary: &Self| <dyn Memory>::bytes(process, binary.start, 4).is_some_and(|magic| magic == b"\x7fELF");
        from_mappings(&process.text("maps"), process.entry).into_iter().filter(is_elf).collect()
    }

    pub fn is_for_known_processor(&self, memory: &dyn Memory) -> bool {
        let bytes = memory.bytes(self.start, size_of::<Header>()).unwrap_or_default();
        Header::parse(&*bytes).is_ok_and(|header| [EM_X86_64, EM_AARCH64].contains(&header.e_machine(LittleEndian)))
    }
}

pub fn is_packed(process: &Process) -> bool {
    let file = &ReadCache::new(&process.executable);
    memchr::memmem::find(file.read_bytes_at(0, PACKER_MARK_WITHIN).unwrap_or_default(), PACKER_MARK).is_some()
}

/// Before Go 1.13 nothing else marks a Go program.
pub fn has_go_section(process: &Process) -> bool {
    let file = &ReadCache::new(&process.executable);
    let sections = Header::parse(file).and_then(|header| header.sections(LittleEndian, file));
    sections.is_ok_and(|sections| sections.section_by_name(LittleEndian, b".gopclntab").is_some())
}

/// Reads lines such as `00400000-0052b000 r-xp 00000000 fe:00 1234   /usr/bin/shop`.
fn from_mappings(mappings: &str, entry: u64) -> Vec<Binary> {
    let mut binaries = Vec::new();
    let mut latest_of_file = HashMap::default();
    for line in mappings.lines() {
        let fields: Vec<_> = line.splitn(6, ' ').collect();
        let [range, rights, offset, device, inode, path] = fields[..] else { continue };
        let Some(range) = addresses(range).filter(|_| inode != "0") else { continue };
        // Variables are never at the start of a file, but in a tiny one they may be in its first page.
        if u64::from_str_radix(offset, 16) == Ok(0) && rights != "rw-p" {
            let name = without_controls(path.rsplit('/').next().unwrap_or(path).as_bytes());
            latest_of_file.insert((device, inode), binaries.len());
            binaries.push(Binary { name, start: range.start, data: Vec::new(), is_executable: false });
        }
        let Some(&index) = latest_of_file.get(&(device, inode)) else { continue };
        binaries[index].is_executable |= range.contains(&entry);
        if rights == "rw-p" {
            binaries[index].data.insert(0, range);
        }
    }
    binaries.retain(|binary| !binary.data.is_empty());
    binaries
}

fn addresses(range: &str) -> Option<Range<u64>> {
    let (start, end) = range.split_once('-')?;
    Some(u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loaded_files_are_binaries() {
        let mappings = "1000-2000 r--p 00000000 fe:00 7      /usr/bin/python3\n\
                        2000-3000 r-xp 00001000 fe:00 7      /usr/bin/python3\n\
                        3000-4000 rw-p 00002000 fe:00 7      /usr/bin/python3\n\
                        4000-5000 rw-p 00000000 00:00 0 \n\
                        5000-6000 rw-s 00000000 fe:00 8      /tmp/being linked\n\
                        6000-7000 r-xp 00000000 fe:00 9      /opt/my lib.so (deleted)\n\
                        7000-8000 rw-p 00001000 fe:00 9      /opt/my lib.so (deleted)\n";
        let found = from_mappings(mappings, 0x2010);
        let found: Vec<_> =
            found.iter().map(|one| (&*one.name, one.start, one.data[0].start, one.is_executable)).collect();
        assert_eq!(found, [("python3", 0x1000, 0x3000, true), ("my lib.so (deleted)", 0x6000, 0x7000, false)]);
    }
}
