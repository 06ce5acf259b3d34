//! Streams text in blocks of whole lines.

use std::io::{self, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::limits::{self, Limit};

/// Small enough to stay in the processor's cache between the read and the parse.
pub const BLOCK_BYTES: usize = 128 << 10;
/// How far before the end of a block a blank line is looked for.
const PARAGRAPH_BYTES: usize = 8 << 10;

pub struct TextBlocks<'a> {
    text: DecodeReaderBytes<&'a mut dyn Read, Vec<u8>>,
    /// What was read beyond the end of the latest block.
    unfinished: Vec<u8>,
    /// How the text ended, once it has.
    end: Option<io::Result<()>>,
}

impl<'a> TextBlocks<'a> {
    pub fn new(bytes: &'a mut dyn Read) -> TextBlocks<'a> {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        TextBlocks { text, unfinished: Vec::new(), end: None }
    }

    /// Reads at least `least` bytes. Each block but the last ends in a line break. When reading fails, what
    /// came before the failure is the last block.
    pub fn next_block<'b>(&mut self, buffer: &'b mut Vec<u8>, least: usize) -> Option<&'b [u8]> {
        let (mut filled, mut last_break) = (self.unfinished.len(), None);
        buffer.resize(BLOCK_BYTES.max(least).max(filled), 0);
        buffer.shrink_to_fit();
        buffer[..filled].copy_from_slice(&self.unfinished);
        while self.end.is_none() {
            if let Some(last_break) = last_break.filter(|_| filled >= least) {
                let end = late_blank_line(&buffer[..=last_break]).unwrap_or(last_break);
                buffer[end + 1..filled].clone_into(&mut self.unfinished);
                return Some(&buffer[..=end]);
            }
            if filled == limits::HELD_BYTES {
                self.end = Some(Err(Limit::LineBytes.into()));
                break;
            }
            if filled == buffer.len() {
                buffer.resize(limits::HELD_BYTES.min(filled + filled / 4), 0);
            }
            match self.text.read(&mut buffer[filled..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(count @ 1..) => {
                    let found = memchr::memrchr(b'\n', &buffer[filled..filled + count]);
                    (last_break, filled) = (found.map(|at| filled + at).or(last_break), filled + count);
                }
                end => {
                    self.end = Some(end.map(drop));
                    return Some(&buffer[..filled]);
                }
            }
        }
        None
    }

    /// The failure that ended the text, if one did.
    pub fn finish(self) -> io::Result<()> {
        self.end.unwrap_or(Ok(()))
    }
}

/// The last blank line near the end of a text. A paragraph is quicker to read in one piece, so a block ends there.
fn late_blank_line(text: &[u8]) -> Option<usize> {
    let start = text.len().saturating_sub(PARAGRAPH_BYTES);
    memchr::memmem::find_iter(&text[start..], b"\n\n").last().map(|pair| start + pair + 1)
}
