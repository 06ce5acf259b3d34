//! The compressions that gdiff reads, told apart by their first bytes.

use std::io::{self, Read};

use crate::limits;

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Zstd,
    Xz,
}

impl Compression {
    pub fn of(head: &[u8]) -> Option<Compression> {
        match head {
            [0x1f, 0x8b, ..] => Some(Compression::Gzip),
            // pzstd starts with a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Compression::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Compression::Xz),
            _ => None,
        }
    }

    /// Each decoder reads on through streams that were appended to one another.
    pub fn decoder<'a>(self, bytes: &'a mut dyn Read) -> io::Result<Box<dyn Read + 'a>> {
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
