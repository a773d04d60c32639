//! The compressed points of a LAZ file: the position of the chunk table, the chunks, and the table.
//!
//! The decoders of `laz` size their buffers by what the file claims, and invent points if asked for
//! too many. So each is given one chunk, whose claims are checked first.

use std::io::Cursor;

use laz::laszip::{ChunkTable, CompressorType};
use laz::record::{
    LayeredPointRecordDecompressor, RecordDecompressor, SequentialPointRecordDecompressor,
};
use laz::{LazItemType, LazVlr};
use rayon::prelude::*;

use crate::error::{Error, Result};

/// A decoder takes kilobytes for each byte of a record.
const LONGEST_RECORD: usize = 4096;

struct Chunk<'a> {
    bytes: &'a [u8],
    points: u64,
}

/// Gives `take` the `count` records of `size` bytes in `data`, many at a time. `laszip` is the
/// record that describes the compression, and `start` is where `data` begins in the file.
pub(super) fn decompress(
    laszip: &[u8],
    data: &[u8],
    start: u64,
    count: u64,
    size: usize,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    if size > LONGEST_RECORD {
        return Err(Error::new(format!(
            "the compressed points have {size} bytes each; the limit is {LONGEST_RECORD}"
        )));
    }
    let vlr = LazVlr::from_buffer(laszip)
        .map_err(|error| Error::new(format!("the LASzip record is not valid: {error}")))?;
    let sizes = vlr.items().iter().map(|item| usize::from(item.size()));
    if sizes.clone().any(|size| size == 0) || sizes.sum::<usize>() != size {
        return Err(Error::new("the LASzip record does not fit the points"));
    }
    let damaged = || {
        Error::new(format!(
            "the compressed data is truncated or damaged: it does not hold the {count} points \
             that the header promises"
        ))
    };
    let is_chunked = !laszip.starts_with(&(CompressorType::PointWise as u16).to_le_bytes());
    let chunks = match is_chunked {
        true => split(&vlr, data, start, count).ok_or_else(damaged)?,
        false => vec![Chunk {
            bytes: data,
            points: count,
        }],
    };
    for batch in chunks.chunks(rayon::current_num_threads() * 2) {
        let decoded: Vec<_> = batch.par_iter().map(|it| decode(&vlr, it, size)).collect();
        for records in decoded {
            take(&records.ok_or_else(damaged)?)?;
        }
    }
    Ok(())
}

fn u32_at(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn split<'a>(vlr: &LazVlr, data: &'a [u8], start: u64, count: u64) -> Option<Vec<Chunk<'a>>> {
    // A writer that could not seek leaves -1 here, and puts the position at the end.
    let position = match i64::from_le_bytes(*data.first_chunk()?) {
        -1 => i64::from_le_bytes(*data.last_chunk()?),
        position => position,
    };
    let position = u64::try_from(position).ok()?.checked_sub(start)?;
    let (chunks, table) = data.split_at_checked(position.try_into().ok()?)?;
    let mut rest = chunks.get(ChunkTable::OFFSET_SIZE..)?;
    // A chunk begins with one whole record. The last may be empty.
    if u64::from(u32_at(table, 4)?) > rest.len() as u64 / vlr.items_size() + 1 {
        return None;
    }
    let sizes_vary = vlr.uses_variable_size_chunks();
    let table = ChunkTable::read(&mut Cursor::new(table), sizes_vary).ok()?;
    let (mut chunks, mut left) = (Vec::new(), count);
    for entry in table.as_ref() {
        let bytes = rest.split_off(..usize::try_from(entry.byte_count).ok()?)?;
        let points = match sizes_vary {
            true => entry.point_count,
            false => left.min(vlr.chunk_size().into()),
        };
        left = left.checked_sub(points)?;
        chunks.push(Chunk { bytes, points });
    }
    (left == 0).then_some(chunks)
}

/// The records of a chunk, if they take all of it.
fn decode(vlr: &LazVlr, chunk: &Chunk, size: usize) -> Option<Vec<u8>> {
    let source = Cursor::new(chunk.bytes);
    let mut decoder: Box<dyn RecordDecompressor<_>> = match vlr.items().first()?.version() {
        _ if chunk.points == 0 => return is_empty(chunk, size).then(Vec::new),
        ..=2 => Box::new(SequentialPointRecordDecompressor::new(source)),
        _ if layers_fit(vlr, chunk, size)? => Box::new(LayeredPointRecordDecompressor::new(source)),
        _ => return None,
    };
    decoder.set_fields_from(vlr.items()).ok()?;
    if decoder.record_size() != size {
        return None;
    }
    let mut records = Vec::new();
    for _ in 0..chunk.points {
        let end = records.len();
        records.resize(end + size, 0);
        decoder.decompress_next(&mut records[end..]).ok()?;
    }
    (decoder.get().position() == chunk.bytes.len() as u64).then_some(records)
}

/// Some writers end a file with a chunk of no points: a coder's closing bytes, or zeros.
fn is_empty(chunk: &Chunk, size: usize) -> bool {
    chunk.bytes.len() < size || chunk.bytes.iter().all(|byte| *byte == 0)
}

/// From LAS 1.4 on, a chunk has a record, the number of points, each layer's length and the layers.
fn layers_fit(vlr: &LazVlr, chunk: &Chunk, size: usize) -> Option<bool> {
    let layers_of = |item: &laz::LazItem| match item.item_type() {
        LazItemType::Point14 => 9,
        LazItemType::RGBNIR14 => 2,
        LazItemType::Byte14(bytes) => bytes.into(),
        _ => 1usize,
    };
    let layers: usize = vlr.items().iter().map(layers_of).sum();
    let number = |place: usize| u32_at(chunk.bytes, size + 4 * place).map(u64::from);
    let length: u64 = (1..=layers).map(number).sum::<Option<_>>()?;
    Some(number(0)? == chunk.points && length <= chunk.bytes.len() as u64)
}
