//! Streams text through one buffer, in blocks of whole lines.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::limits::{self, Limit};

/// Small enough to stay in the processor's cache between the read and the parse.
const BLOCK_BYTES: usize = 128 << 10;

/// Hands over blocks that end in a line break, except perhaps the last. When reading fails, what
/// came before the failure is handed over first.
pub fn for_each_block(
    bytes: &mut dyn Read,
    buffer: &mut Vec<u8>,
    mut block: impl FnMut(&[u8]) -> Result<(), Limit>,
) -> io::Result<()> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    buffer.resize(BLOCK_BYTES, 0);
    buffer.shrink_to_fit();
    let mut filled = 0;
    loop {
        if filled == buffer.len() {
            Limit::LineBytes.check(filled >= limits::HELD_BYTES)?;
            buffer.resize(filled + (filled / 4).min(limits::HELD_BYTES - filled), 0);
        }
        let count = match text.read(&mut buffer[filled..]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(count) if count > 0 => count,
            end => {
                block(&buffer[..filled])?;
                return end.map(drop);
            }
        };
        let last_break = memchr::memrchr(b'\n', &buffer[filled..filled + count]).map(|at| filled + at);
        filled += count;
        if let Some(last_break) = last_break {
            block(&buffer[..=last_break])?;
            buffer.copy_within(last_break + 1..filled, 0);
            filled -= last_break + 1;
        }
    }
}
