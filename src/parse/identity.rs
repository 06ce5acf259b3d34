//! The labels in which CockroachDB's build of Go gives each sample of a profile its goroutine.

use crate::model::Goroutine;

#[derive(Default)]
pub struct Identity<'a> {
    pub goroutine: Goroutine,
    pub state: Option<&'a [u8]>,
}

impl<'a> Identity<'a> {
    /// Takes in a label, whose value is a text or a number. Returns false for one of the program's own.
    pub fn absorb(&mut self, key: &[u8], text: &'a [u8], number: u64) -> bool {
        let Some(field) = key.strip_prefix(b"go::goroutine") else { return false };
        let number = str::from_utf8(text).ok().and_then(|text| text.parse().ok()).unwrap_or(number);
        match field {
            b"" => self.goroutine.id = number,
            b"_created_by" => self.goroutine.parent = number,
            b"_wait_minutes" => self.goroutine.minutes = u32::try_from(number).unwrap_or_default(),
            b"_state" => self.state = Some(text),
            _ => return false,
        }
        true
    }
}
