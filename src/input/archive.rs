//! Reads compressed files, tar and zip in place, telling them apart by content.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::rc::Rc;

use super::Visitor;
use super::meter::Meter;
use crate::limits::{self, Limit};

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const TAR_MAGIC: &[u8] = b"ustar";
const TAR_MAGIC_OFFSET: usize = 257;
const HEAD_BYTES: u64 = 1024;

pub struct Unpacker<'a> {
    visitor: &'a mut dyn Visitor,
    meter: Rc<Meter>,
    held_bytes: usize,
    members: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Nesting {
    archives: usize,
    /// Layers of compression directly around this stream.
    compressions: usize,
    /// Some layer around this stream already counts its bytes.
    is_metered: bool,
}

impl<'a> Unpacker<'a> {
    pub fn new(meter: Rc<Meter>, visitor: &'a mut dyn Visitor) -> Unpacker<'a> {
        Unpacker { visitor, meter, held_bytes: 0, members: 0 }
    }

    pub fn is_compressed(file: &mut File) -> io::Result<bool> {
        let (head, _) = read_head(file);
        file.rewind().map(|()| Compression::of(&head).is_some() || head.starts_with(ZIP_MAGIC))
    }

    /// A zip on disk is read through its index, so it need not fit in memory.
    pub fn file(&mut self, name: &str, mut file: File) -> Result<(), Limit> {
        let (head, _) = read_head(&mut file);
        if head.starts_with(ZIP_MAGIC) && file.rewind().is_ok() {
            let outcome = self.zip(name, BufReader::new(file), Nesting::default());
            return self.settle(name, outcome);
        }
        self.stream(name, &mut Cursor::new(head).chain(file), Nesting::default())
    }

    pub fn stream(&mut self, name: &str, bytes: &mut dyn Read, nesting: Nesting) -> Result<(), Limit> {
        let (head, damage) = read_head(bytes);
        let bytes = &mut head.as_slice().chain(Failed(damage)).chain(bytes);
        let outcome = if let Some(compression) = Compression::of(&head) {
            self.decompress(name, compression, bytes, nesting)
        } else if head.starts_with(ZIP_MAGIC) {
            self.held_zip(name, bytes, nesting)
        } else if head.get(TAR_MAGIC_OFFSET..).is_some_and(|magic| magic.starts_with(TAR_MAGIC)) {
            self.tar(name, bytes, nesting)
        } else if nesting.is_metered {
            self.visitor.file(name, &head, bytes).map_err(Into::into)
        } else {
            let mut bytes = self.meter.wrap(bytes);
            self.visitor.file(name, &head, &mut bytes).map_err(Into::into)
        };
        self.settle(name, outcome)
    }

    fn decompress(
        &mut self,
        name: &str,
        compression: Compression,
        bytes: &mut dyn Read,
        nesting: Nesting,
    ) -> io::Result<()> {
        Limit::ArchiveDepth.check(nesting.compressions >= limits::ARCHIVE_DEPTH)?;
        let nesting = Nesting { compressions: nesting.compressions + 1, is_metered: true, ..nesting };
        Ok(self.stream(name, &mut self.meter.wrap(compression.decoder(bytes)?), nesting)?)
    }

    fn tar(&mut self, name: &str, bytes: &mut dyn Read, nesting: Nesting) -> io::Result<()> {
        for entry in tar::Archive::new(bytes).entries()? {
            let mut entry = entry?;
            // A symbolic link counts as an empty file, so that a dump left outside the archive is missed.
            if entry.header().entry_type().is_file() || entry.header().entry_type().is_symlink() {
                let path = entry.path_bytes().into_owned();
                self.member(name, &path, &mut entry, nesting)?;
            }
        }
        Ok(())
    }

    /// A zip keeps its index at the end, so one that arrives as a stream has to be held.
    fn held_zip(&mut self, name: &str, bytes: &mut dyn Read, nesting: Nesting) -> io::Result<()> {
        let room = limits::HELD_BYTES - self.held_bytes;
        let mut held = Vec::new();
        let outcome = bytes.take(room as u64).read_to_end(&mut held);
        Limit::InnerZipBytes.check(held.len() == room)?;
        self.held_bytes += held.len();
        let members = self.zip(name, Cursor::new(&held), nesting);
        self.held_bytes -= held.len();
        members.and(outcome.map(drop))
    }

    fn zip(&mut self, name: &str, mut bytes: impl Read + Seek, nesting: Nesting) -> io::Result<()> {
        let nesting = Nesting { is_metered: false, ..nesting };
        let Ok(mut archive) = zip::ZipArchive::new(&mut bytes) else {
            // A cut zip has no index, but the members before the cut are still there.
            bytes.rewind()?;
            while let Some(mut entry) = zip::read::read_zipfile_from_stream(&mut bytes)? {
                self.zip_member(name, &mut entry, nesting)?;
            }
            return Err(io::Error::other("the index of the zip is damaged"));
        };
        for index in 0..archive.len() {
            match archive.by_index(index) {
                Ok(mut entry) => self.zip_member(name, &mut entry, nesting)?,
                Err(error) => self.visitor.damaged(name, &error.into()),
            }
        }
        Ok(())
    }

    fn zip_member(
        &mut self,
        name: &str,
        entry: &mut zip::read::ZipFile<impl Read>,
        nesting: Nesting,
    ) -> Result<(), Limit> {
        if entry.is_dir() {
            return Ok(());
        }
        let path = entry.name_raw().to_owned();
        self.member(name, &path, &mut self.meter.wrap(entry), Nesting { is_metered: true, ..nesting })
    }

    fn member(&mut self, archive: &str, path: &[u8], bytes: &mut dyn Read, nesting: Nesting) -> Result<(), Limit> {
        self.members += 1;
        Limit::Members.check(self.members > limits::MEMBERS)?;
        Limit::ArchiveDepth.check(nesting.archives >= limits::ARCHIVE_DEPTH)?;
        let path = String::from_utf8_lossy(path).replace('\\', "/");
        let name = format!("{archive}/{}", path.trim_start_matches("./"));
        self.stream(&name, bytes, Nesting { archives: nesting.archives + 1, compressions: 0, ..nesting })
    }

    /// A limit ends the run; any other failure costs only the rest of this file.
    fn settle(&mut self, name: &str, outcome: io::Result<()>) -> Result<(), Limit> {
        self.meter.check()?;
        let Err(error) = outcome else { return Ok(()) };
        match Limit::within(&error) {
            Some(limit) => return Err(limit),
            None => self.visitor.damaged(name, &error),
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Compression {
    Gzip,
    Zstd,
    Xz,
}

impl Compression {
    fn of(head: &[u8]) -> Option<Compression> {
        match head {
            [0x1f, 0x8b, ..] => Some(Compression::Gzip),
            // pzstd starts with a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Compression::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Compression::Xz),
            _ => None,
        }
    }

    /// Each decoder reads on through streams that were appended to one another.
    fn decoder<'a>(self, bytes: &'a mut dyn Read) -> io::Result<Box<dyn Read + 'a>> {
        const WINDOW_KIB: u32 = (limits::HELD_BYTES >> 10) as u32;
        Ok(match self {
            Compression::Gzip => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
            Compression::Zstd => Box::new(zstd::Decoder::new(bytes)?),
            Compression::Xz => {
                Box::new(lzma_rust2::XzReader::new_mem_limit(io::BufReader::new(bytes), true, WINDOW_KIB))
            }
        })
    }
}

fn read_head(bytes: &mut dyn Read) -> (Vec<u8>, Option<io::Error>) {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    let damage = bytes.take(HEAD_BYTES).read_to_end(&mut head).err();
    (head, damage)
}

/// Gives back an error that was met while peeking, once the bytes before it have been read.
struct Failed(Option<io::Error>);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
