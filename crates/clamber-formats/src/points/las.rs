//! The ASPRS lidar format, LAS, and its compressed form, LAZ.
//!
//! `las::Reader` seeks, and sizes its buffers by what the file claims, so the parts of the file are
//! walked here in one pass.

use las::point::Format;
use las::raw::Header;

use super::binary::{Field, Gather, Scalar};
use super::{Coordinates, Points, laz, pick_named};
use crate::columns::Columns;
use crate::error::{Error, Result};
use crate::input::{BLOCK, Input};

/// The user and record ids of variable-length records.
type RecordId = (&'static [u8], u16);
const EXTRA_BYTES: RecordId = (b"LASF_Spec", 4);
const GEO_KEYS: RecordId = (b"LASF_Projection", 34735);
const LASZIP: RecordId = (b"laszip encoded", 22204);
const WKT: RecordId = (b"LASF_Projection", 2112);

/// The variable-length records that matter here.
#[derive(Default)]
struct Records(Vec<(RecordId, Vec<u8>)>);

impl Records {
    /// Reads `count` records, and returns how many bytes they take.
    fn read(&mut self, input: &mut Input, count: u32, extended: bool) -> Result<u64> {
        let cut = || Error::new("the file is truncated: it ends within a variable-length record");
        let (head_size, length_type) = match extended {
            true => (60, Scalar::U64),
            false => (54, Scalar::U16),
        };
        let mut total = 0;
        for _ in 0..count {
            let head = input.take(head_size)?;
            if head.len() < head_size {
                return Err(cut());
            }
            let length = field(length_type, 20).read(head) as u64;
            let id = (
                until_nul(&head[2..18]),
                u16::from_le_bytes([head[18], head[19]]),
            );
            let known = [EXTRA_BYTES, GEO_KEYS, LASZIP, WKT]
                .into_iter()
                .find(|it| *it == id);
            if let Some(id) = known.filter(|id| self.get(*id).is_none()) {
                self.0
                    .push((id, input.peek(length.min(BLOCK as u64) as usize)?.to_vec()));
            }
            if input.skip(length)? < length {
                return Err(cut());
            }
            total += head_size as u64 + length;
        }
        Ok(total)
    }

    fn get(&self, wanted: RecordId) -> Option<&[u8]> {
        let (_, data) = self.0.iter().find(|(id, _)| *id == wanted)?;
        Some(data)
    }
}

/// How a stored number becomes a column's value.
#[derive(Clone, Copy)]
enum Decoding {
    Plain,
    Bits {
        first: u8,
        count: u8,
    },
    Scaled {
        scale: f64,
        offset: f64,
        missing: Option<f64>,
    },
}

impl Decoding {
    fn scaled(scale: f64, offset: f64) -> Self {
        Self::Scaled {
            scale,
            offset,
            missing: None,
        }
    }

    fn apply(self, stored: f64) -> f64 {
        match self {
            Self::Plain => stored,
            Self::Bits { first, count } => (stored as u8 >> first & ((1 << count) - 1)).into(),
            Self::Scaled { missing, .. } if missing == Some(stored) => f64::NAN,
            Self::Scaled { scale, offset, .. } => stored * scale + offset,
        }
    }
}

/// The columns of a point record.
#[derive(Default)]
struct Layout {
    names: Vec<String>,
    fields: Vec<Field>,
    decodings: Vec<Decoding>,
}

impl Layout {
    fn add(&mut self, name: &str, scalar: Scalar, offset: usize, decoding: Decoding) {
        self.names.push(name.to_owned());
        self.fields.push(field(scalar, offset));
        self.decodings.push(decoding);
    }

    fn new(header: &Header, format: Format) -> Result<Self> {
        use Decoding::Plain;
        use Scalar::{F64, I8, I16, I32, U8, U16};
        let bits = |first, count| Decoding::Bits { first, count };
        let mut layout = Self::default();
        for (name, at, scale, offset) in [
            ("x", 0, header.x_scale_factor, header.x_offset),
            ("y", 4, header.y_scale_factor, header.y_offset),
            ("z", 8, header.z_scale_factor, header.z_offset),
        ] {
            if !scale.is_normal() || !offset.is_finite() {
                return Err(Error::new(format!(
                    "the LAS header is damaged: it scales {name} by {scale:?} and adds {offset:?}"
                )));
            }
            layout.add(name, I32, at, Decoding::scaled(scale, offset));
        }
        layout.add("intensity", U16, 12, Plain);
        let return_bits = if format.is_extended { 4 } else { 3 };
        layout.add("return_number", U8, 14, bits(0, return_bits));
        layout.add("number_of_returns", U8, 14, bits(return_bits, return_bits));
        if format.is_extended {
            layout.add("classification", U8, 16, Plain);
            layout.add("scan_angle", I16, 18, Decoding::scaled(0.006, 0.0));
        } else {
            layout.add("classification", U8, 15, bits(0, 5));
            layout.add("scan_angle", I8, 16, Plain);
        }
        layout.add("user_data", U8, 17, Plain);
        let mut offset = if format.is_extended { 20 } else { 18 };
        for (name, scalar, is_present) in [
            ("point_source_id", U16, true),
            ("gps_time", F64, format.has_gps_time),
            ("red", U16, format.has_color),
            ("green", U16, format.has_color),
            ("blue", U16, format.has_color),
            ("nir", U16, format.has_nir),
        ] {
            if is_present {
                layout.add(name, scalar, offset, Plain);
                offset += scalar.size();
            }
        }
        Ok(layout)
    }

    /// Adds the attributes that an Extra Bytes record declares between `offset` and `end`.
    fn add_extra_bytes(&mut self, descriptors: &[u8], mut offset: usize, end: usize) {
        use Scalar::{F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        for descriptor in descriptors.chunks_exact(192) {
            let (kind, options) = (usize::from(descriptor[2]), descriptor[3]);
            if kind == 0 {
                // Bytes of no type, whose number stands in place of the options.
                offset += usize::from(options);
                continue;
            }
            // Types 11 to 30 are pairs and triples. The name belongs to the first value.
            let scalar = [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64][(kind - 1) % 10];
            let mut name = String::from_utf8_lossy(until_nul(&descriptor[4..36]));
            for place in 0..kind.div_ceil(10) {
                if kind > 30 || offset + scalar.size() > end {
                    return;
                }
                let given = |bit: u8, scalar, at: usize| {
                    (options >> bit & 1 == 1)
                        .then(|| field(scalar, at + 8 * place).read(descriptor))
                };
                let widened = match scalar {
                    F32 | F64 => F64,
                    U8 | U16 | U32 | U64 => U64,
                    _ => I64,
                };
                let decoding = Decoding::Scaled {
                    scale: given(3, F64, 112).unwrap_or(1.0),
                    offset: given(4, F64, 136).unwrap_or(0.0),
                    missing: given(0, widened, 40),
                };
                self.add(&std::mem::take(&mut name), scalar, offset, decoding);
                offset += scalar.size();
            }
        }
    }
}

fn field(scalar: Scalar, offset: usize) -> Field {
    Field {
        scalar,
        big_endian: false,
        offset,
    }
}

fn until_nul(text: &[u8]) -> &[u8] {
    text.split(|byte| *byte == 0).next().unwrap_or(text)
}

pub(super) fn read(mut input: Input, columns: Option<&Columns>) -> Result<Points> {
    let input = &mut input;
    let (header, format, mut records) = read_header(input)?;
    let size = usize::from(header.point_data_record_length);
    let mut layout = Layout::new(&header, format)?;
    let descriptors = records.get(EXTRA_BYTES).unwrap_or_default();
    layout.add_extra_bytes(descriptors, format.len().into(), size);
    let columns = columns.filter(|columns| columns.applies_to(&layout.names));
    let picked = match columns {
        Some(_) => pick_named(columns, &layout.names)?,
        None => vec![0, 1, 2],
    };
    let check_units = |records: &Records| match columns {
        None if is_geographic(&header, records) => Err(Error::new(
            "the file's coordinate system is geographic, and distances in degrees of longitude and \
             latitude are not distances on the ground; project the points first, or pass \
             --columns x,y,z to search them as they are",
        )),
        _ => Ok(()),
    };
    // Checked early to save the wait, and again for the records that follow the points.
    let extended = header.evlr.filter(|it| it.number_of_evlrs > 0);
    if extended.is_none() {
        check_units(&records)?;
    }

    let start = u64::from(header.offset_to_point_data);
    let count = match (header.number_of_point_records, header.large_file) {
        (0, Some(large)) => large.number_of_point_records,
        (count, _) => count.into(),
    };
    let extended_start = extended.map_or(u64::MAX, |it| it.start_of_first_evlr);
    let mut gather = Gather::new(&layout.fields, &picked, &layout.names);
    let mut position = start;
    if format.is_compressed {
        let missing = || Error::new("the points are compressed, but the LASzip record is missing");
        let laszip = records.get(LASZIP).ok_or_else(missing)?;
        let len = extended_start.saturating_sub(start);
        let data = input.take(len.try_into().unwrap_or(usize::MAX))?;
        position += data.len() as u64;
        laz::decompress(laszip, data, start, count, size, |it| {
            gather.extend(it, size)
        })?;
    } else {
        gather.read(input, count, size)?;
        position += count * size as u64;
        let waveforms = header.start_of_waveform_data_packet_record;
        let next = extended_start.min(waveforms.filter(|it| *it >= position).unwrap_or(u64::MAX));
        // Less than a record may be padding, as may any number of zeros.
        let gap = input.peek(next.saturating_sub(position).min(BLOCK as u64) as usize)?;
        if position > next || (gap.len() >= size && gap.iter().any(|byte| *byte != 0)) {
            return Err(Error::new(format!(
                "the header promises {count} points, but the file holds another number"
            )));
        }
    }
    input.skip(extended_start.saturating_sub(position))?;
    records.read(input, extended.map_or(0, |it| it.number_of_evlrs), true)?;
    // Reaching the end also verifies a gzip checksum.
    input.skip(u64::MAX)?;
    check_units(&records)?;

    let mut values = gather.finish().into_f64();
    for point in values.chunks_exact_mut(picked.len()) {
        for (value, &column) in point.iter_mut().zip(&picked) {
            *value = layout.decodings[column].apply(*value);
        }
    }
    Ok(Points::new(
        Coordinates::F64(values),
        &picked,
        &layout.names,
    ))
}

/// Reads all that comes before the points.
fn read_header(input: &mut Input) -> Result<(Header, Format, Records)> {
    let invalid =
        |cause: &dyn std::fmt::Display| Error::new(format!("the LAS header is not valid: {cause}"));
    let cut = || Error::new("the file is truncated: it ends within the LAS header");
    let bytes = input.peek(BLOCK)?;
    let mut unread = bytes;
    let header = Header::read_from(&mut unread).map_err(|error| match error {
        las::Error::Io(_) => cut(),
        error => invalid(&error),
    })?;
    let header_size = (bytes.len() - unread.len()) as u64;
    input.skip(header_size)?;

    let format = Format::new(header.point_data_record_format).map_err(|it| invalid(&it))?;
    if header.point_data_record_format & 0x7f > 10 || header.point_data_record_length < format.len()
    {
        return Err(invalid(&format_args!(
            "there is no point format {} with records of {} bytes",
            header.point_data_record_format & 0x7f,
            header.point_data_record_length
        )));
    }
    let mut records = Records::default();
    let end = header_size + records.read(input, header.number_of_variable_length_records, false)?;
    let gap = (u64::from(header.offset_to_point_data).checked_sub(end))
        .ok_or_else(|| invalid(&"the points begin within it"))?;
    if input.skip(gap)? < gap {
        return Err(cut());
    }
    Ok((header, format, records))
}

fn is_geographic(header: &Header, records: &Records) -> bool {
    const PREFERS_WKT: u16 = 1 << 4;
    let by_wkt = records.get(WKT).and_then(wkt_is_geographic);
    let by_keys = records.get(GEO_KEYS).and_then(geo_keys_are_geographic);
    Some(true)
        == match header.global_encoding & PREFERS_WKT {
            0 => by_keys.or(by_wkt),
            _ => by_wkt.or(by_keys),
        }
}

/// The first word that tells decides: a projected system holds a geographic one as its base.
fn wkt_is_geographic(wkt: &[u8]) -> Option<bool> {
    let wkt = String::from_utf8_lossy(wkt).to_uppercase();
    let unquoted = wkt.split('"').step_by(2);
    let mut words = unquoted.flat_map(|it| it.split(|letter: char| !letter.is_ascii_alphabetic()));
    words.find_map(|word| match word {
        "GEOGCS" | "GEOGCRS" | "GEOGRAPHICCRS" | "ELLIPSOIDAL" => Some(true),
        "PROJCS" | "PROJCRS" | "PROJECTEDCRS" | "GEOCCS" | "CARTESIAN" => Some(false),
        _ => None,
    })
}

/// GeoTIFF's directory has four numbers for its header and for each key: id first, value last.
fn geo_keys_are_geographic(directory: &[u8]) -> Option<bool> {
    const MODEL_TYPE: u16 = 1024;
    const GEOGRAPHIC_SYSTEM: u16 = 2048;
    const PROJECTION_KEYS: std::ops::Range<u16> = 3072..3076;
    let keys = (directory.chunks_exact(8).skip(1))
        .map(|key| [0, 6].map(|at| u16::from_le_bytes([key[at], key[at + 1]])))
        .filter(|[_, value]| *value != 0);
    match keys.clone().find(|[id, _]| *id == MODEL_TYPE) {
        Some([_, model @ 1..=3]) => Some(model == 2),
        _ if keys.clone().any(|[id, _]| PROJECTION_KEYS.contains(&id)) => Some(false),
        _ => keys
            .clone()
            .any(|[id, _]| id == GEOGRAPHIC_SYSTEM)
            .then_some(true),
    }
}
