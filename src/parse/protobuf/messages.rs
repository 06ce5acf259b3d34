//! The messages of pprof's `profile.proto`, with only the fields that are read.

use super::wire::{Field, Malformed, for_each_field};

pub trait Message: Default {
    /// Takes in one field, by its tag in `profile.proto`.
    fn set(&mut self, tag: u32, field: Field) -> Result<(), Malformed>;

    fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut message = Self::default();
        for_each_field(bytes, |tag, field| message.set(tag, field))?;
        Ok(message)
    }
}

#[derive(Default)]
pub struct ValueType {
    pub name: u64,
}

impl Message for ValueType {
    fn set(&mut self, tag: u32, field: Field) -> Result<(), Malformed> {
        if tag == 1 {
            self.name = field.number()?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Sample {
    pub locations: Vec<u64>,
    pub values: Vec<u64>,
    pub labels: Vec<Label>,
}

impl Message for Sample {
    fn set(&mut self, tag: u32, field: Field) -> Result<(), Malformed> {
        match tag {
            1 => field.add_to(&mut self.locations)?,
            2 => field.add_to(&mut self.values)?,
            3 => self.labels.push(Label::decode(field.bytes()?)?),
            _ => {}
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Label {
    pub key: u64,
    pub text: u64,
    pub number: u64,
}

impl Message for Label {
    fn set(&mut self, tag: u32, field: Field) -> Result<(), Malformed> {
        match tag {
            1 => self.key = field.number()?,
            2 => self.text = field.number()?,
            3 => self.number = field.number()?,
            _ => {}
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Location {
    pub id: u64,
    pub address: u64,
    pub lines: Vec<Line>,
}

impl Message for Location {
    fn set(&mut self, tag: u32, field: Field) -> Result<(), Malformed> {
        match tag {
            1 => self.id = field.number()?,
            3 => self.address = field.number()?,
            4 => self.lines.push(Line::decode(field.bytes()?)?),
            _ => {}
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Line {
    pub function: u64,
    pub line: u32,
}

impl Message for Line {
    fn set(&mut self, tag: u32, field: Field) -> Result<(), Malformed> {
        match tag {
            1 => self.function = field.number()?,
            2 => self.line = field.number()? as u32,
            _ => {}
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Function {
    pub id: u64,
    pub name: u64,
    pub file: u64,
    pub start_line: u32,
}

impl Message for Function {
    fn set(&mut self, tag: u32, field: Field) -> Result<(), Malformed> {
        match tag {
            1 => self.id = field.number()?,
            2 => self.name = field.number()?,
            4 => self.file = field.number()?,
            5 => self.start_line = field.number()? as u32,
            _ => {}
        }
        Ok(())
    }
}
