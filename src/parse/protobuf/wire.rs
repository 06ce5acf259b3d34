//! Walks the fields of a protobuf message one at a time, copying nothing.

use micropb::{DecodeError, PbDecoder, WIRE_TYPE_LEN, WIRE_TYPE_VARINT};

/// The bytes are not the message that was expected.
pub struct Malformed;

impl<E> From<DecodeError<E>> for Malformed {
    fn from(_: DecodeError<E>) -> Malformed {
        Malformed
    }
}

pub enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
    /// No field of a profile has a fixed width, so its value is not read.
    Fixed,
}

/// Calls `visit` with each field's tag and value.
pub fn for_each_field<'a, E: From<Malformed>>(
    mut message: &'a [u8],
    mut visit: impl FnMut(u32, Field<'a>) -> Result<(), E>,
) -> Result<(), E> {
    while !message.is_empty() {
        let (tag, field) = take_field(&mut message)?;
        visit(tag, field)?;
    }
    Ok(())
}

impl<'a> Field<'a> {
    pub fn number(self) -> Result<u64, Malformed> {
        let Field::Number(number) = self else { return Err(Malformed) };
        Ok(number)
    }

    pub fn bytes(self) -> Result<&'a [u8], Malformed> {
        let Field::Bytes(bytes) = self else { return Err(Malformed) };
        Ok(bytes)
    }

    /// A repeated number comes in a field of its own, or packed with others.
    pub fn add_to(self, numbers: &mut Vec<u64>) -> Result<(), Malformed> {
        match self {
            Field::Bytes(packed) => {
                let mut decoder = PbDecoder::new(packed);
                while !decoder.as_reader().is_empty() {
                    numbers.push(decoder.decode_varint64()?);
                }
            }
            single => numbers.push(single.number()?),
        }
        Ok(())
    }
}

#[inline]
fn take_field<'a>(message: &mut &'a [u8]) -> Result<(u32, Field<'a>), Malformed> {
    let mut decoder = PbDecoder::new(*message);
    let tag = decoder.decode_tag()?;
    if tag.field_num() == 0 {
        return Err(Malformed);
    }
    let field = match tag.wire_type() {
        WIRE_TYPE_VARINT => Field::Number(decoder.decode_varint64()?),
        WIRE_TYPE_LEN => {
            let length = usize::try_from(decoder.decode_varint64()?).or(Err(Malformed))?;
            let bytes = decoder.as_reader().get(..length).ok_or(Malformed)?;
            decoder.skip_bytes(length)?;
            Field::Bytes(bytes)
        }
        other => {
            decoder.skip_wire_value(other)?;
            Field::Fixed
        }
    };
    *message = decoder.into_reader();
    Ok((tag.field_num(), field))
}
