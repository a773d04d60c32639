//! Passing a host array through kernels, a piece at a time.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::MaybeUninit;

use clamber_driver::{Memory, PinnedMemory};

use super::lend::{lend, wrap, wraps};
use super::staging::{Pieces, QUEUED, Staging};
use super::{Route, bytes_of_uninit};
use crate::{Buffer, Device, Element, Result};

/// An array of up to so many staged pieces is one piece, since the launches for each would take
/// longer than overlapping them saves.
const FEW_PIECES: usize = 8;

/// The pieces of the input that are on the device at once: those that are on their way, and as
/// many that kernels may still be reading.
const RESIDENT_PIECES: usize = 2 * QUEUED + 1;

/// A piece of the input, and room for the same piece of the output.
type Pair = [Buffer<u8>; 2];
type Work<'a> = &'a mut dyn FnMut(Pair) -> Result<Pair>;

/// Calls `work` on consecutive pieces of `input`, with a buffer whose contents become the same piece
/// of `output`. That is as long as `input`, or empty. While kernels run on one piece, later ones
/// are uploaded and earlier ones downloaded.
///
/// The pieces depend only on the device, the types and the length. An empty input has none.
///
/// # Safety
/// `work` must fill its second buffer and not replace it. Its kernels must ask no more alignment of
/// either buffer than the elements have. It must make no large transfer, which would wait for this one.
pub unsafe fn stream<I: Element, O: Element>(
    device: &Device,
    input: &[I],
    output: &mut [MaybeUninit<O>],
    mut work: impl FnMut(&Buffer<I>, &mut Buffer<O>) -> Result<()>,
) -> Result<()> {
    assert!(output.is_empty() || output.len() == input.len());
    let mut typed = |[from, to]: Pair| {
        let (from, mut to) = (from.cast(), to.cast());
        work(&from, &mut to)?;
        Ok([from.cast(), to.cast()])
    };
    let (len, input) = (input.len(), bytemuck::cast_slice(input));
    // SAFETY: the caller's promise.
    unsafe { stream_bytes(device, len, input, bytes_of_uninit(output), &mut typed) }
}

/// # Safety
/// As for [`stream`].
unsafe fn stream_bytes(
    device: &Device,
    len: usize,
    input: &[u8],
    output: &mut [MaybeUninit<u8>],
    work: Work,
) -> Result<()> {
    if input.is_empty() {
        return Ok(());
    }
    let policy = device.0.transfers.policy();
    let (is_staged, widest) = (policy.route == Route::Staged, input.len().max(output.len()));
    let piece_len = match is_staged && widest <= FEW_PIECES * policy.piece_bytes {
        true => len,
        false => (policy.largest_piece(!output.is_empty()) / (widest / len)).max(1),
    };
    let pieces = |bytes| Pieces {
        bytes,
        step: (bytes / len * piece_len).max(1),
    };
    let (sent, received) = (pieces(input.len()), pieces(output.len()));
    if is_staged
        && sent.count() > 1
        && let Some(mut staging) = device.0.staging(pieces(widest))
    {
        return overlap(
            device,
            &mut staging,
            (input, sent),
            (output, received),
            work,
        );
    }
    for piece in 0..sent.count() {
        let target = &mut output[received.range(piece)];
        // SAFETY: both buffers are dropped in this iteration, and the caller vouches for `work`.
        let pair = unsafe {
            let to = match wraps(device, target.len()) {
                true => wrap(device, target.as_mut_ptr().cast(), target.len(), false)?,
                false => Buffer::unfilled(device, target.len())?,
            };
            [lend(device, &input[sent.range(piece)])?, to]
        };
        let [_from, to] = work(pair)?;
        to.read_uninit(0, target)?;
    }
    Ok(())
}

/// Uploads go through the staging's queue, and kernels and downloads through the main one.
fn overlap(
    device: &Device,
    staging: &mut Staging,
    (input, sent): (&[u8], Pieces),
    (output, received): (&mut [MaybeUninit<u8>], Pieces),
    work: Work,
) -> Result<()> {
    let (shared, uploads) = (&device.0, staging.queue.clone());
    let buffers = (0..RESIDENT_PIECES).map(|_| Buffer::<u8>::unfilled(device, sent.step));
    let buffers = buffers.collect::<Result<Vec<_>>>()?;
    // Each is free once its event has completed. At first that is for whoever had its memory before.
    let with_marker = |buffer| Ok((buffer, shared.submit(|queue| queue.marker())?));
    let idle = buffers.into_iter().map(with_marker);
    let idle = RefCell::new(idle.collect::<Result<VecDeque<_>>>()?);
    let arriving = RefCell::new(VecDeque::new());

    let mut send = |piece, chunk: &mut PinnedMemory| {
        let (mut buffer, last_use) = idle.borrow_mut().pop_front().expect("not all are arriving");
        last_use.wait()?;
        buffer.truncate(sent.range(piece).len());
        shared.with_memory(|| chunk.send(&uploads, memory(&buffer), 0, buffer.len()))?;
        arriving.borrow_mut().push_back(buffer);
        Ok(uploads.flush()?)
    };
    let mut receive = |piece, chunk: &mut PinnedMemory| {
        let from = arriving.borrow_mut().pop_front().expect("it has been sent");
        let to = Buffer::unfilled(device, received.range(piece).len())?;
        let [from, to] = work([from, to])?;
        idle.borrow_mut().push_back(with_marker(from)?);
        if !to.is_empty() {
            shared.submit(|queue| chunk.receive(queue, memory(&to), 0, to.len()))?;
        }
        Ok(())
    };
    staging.run((input, sent), &mut send, &mut receive, (output, received))?;
    shared.metrics.count_upload(sent.bytes);
    if received.bytes > 0 {
        shared.metrics.count_download(received.bytes);
    }
    Ok(())
}

fn memory(piece: &Buffer<u8>) -> &Memory {
    &piece.storage().expect("no piece is empty").memory
}
