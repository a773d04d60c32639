//! Follows what a process's buffers hold, to find uploads that the device did not need.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use clamber_report::Location;

use super::uploads::{Claim, Needless, Waste};
use crate::digest::{Digest, Likeness};
use crate::event::{Content, Id, Operation, Payload, Region};
use crate::recent::Recent;

const REMEMBERED: usize = 4096;
const MOST_PIECES_OF_A_BUFFER: usize = 1024;

/// Whether any copy of some data has been overwritten. If so, the copies are working storage, which
/// the program needs separately and may have to restore.
type Overwritten = Rc<Cell<bool>>;

/// Uploaded data that nothing has written over.
struct Resident {
    bytes: u64,
    digest: Digest,
    overwritten: Overwritten,
    /// Set if it duplicates other data. That is reported unless a copy is overwritten while this
    /// one exists.
    claim: Option<Claim>,
}

struct Upload {
    digest: Digest,
    overwritten: Overwritten,
    /// The process's launches before the first upload of this data.
    launches: u64,
}

#[derive(Default)]
pub struct Contents {
    /// By buffer and offset. They do not overlap.
    residents: HashMap<Id, BTreeMap<u64, Resident>>,
    /// By context and sample, since only the host can carry data from one context to another.
    uploads: Recent<(Id, u64), Upload, REMEMBERED>,
    downloads: Recent<(Id, u64), (Payload, Digest), REMEMBERED>,
    launches: u64,
}

impl Contents {
    pub fn launched(&mut self, writes: &[Region]) {
        self.launches += 1;
        writes.iter().for_each(|&region| self.changed(region));
    }

    pub fn changed(&mut self, region: Region) {
        let Some(residents) = self.residents.get_mut(&region.buffer) else {
            return;
        };
        let end = region.offset.saturating_add(region.bytes);
        while let Some((&offset, resident)) = residents.range(..end).next_back()
            && offset.saturating_add(resident.bytes) > region.offset
        {
            resident.overwritten.set(true);
            residents.remove(&offset);
        }
    }

    pub fn downloaded(&mut self, payload: Payload) {
        if let Content::Hashed(digest) = payload.content {
            let key = (payload.context, digest.sample);
            self.downloads.put(key, (payload, digest));
        }
    }

    /// With `shares_context`, several devices may each want a copy of their own.
    pub fn uploaded(&mut self, upload: Payload, shares_context: bool, needless: &mut Needless) {
        let region = upload.region;
        let digest = match upload.content {
            Content::Hashed(digest) => digest,
            Content::ReadFrom(source) => {
                let claim = round_trip(&upload, Likeness::Same, Operation::Read, source, None);
                needless.add(claim);
                return self.changed(region);
            }
        };
        let key = (upload.context, digest.sample);
        let resident = (self.residents.get_mut(&region.buffer))
            .and_then(|residents| residents.get_mut(&region.offset))
            .filter(|resident| resident.bytes == region.bytes);
        let in_place = resident.as_ref().map(|it| it.digest.compare(&digest));
        let is_in_place = matches!(in_place, Some(Likeness::Same | Likeness::Alike));

        let mut is_explained = false;
        if let Some((download, its_digest)) = self.downloads.pop(&key) {
            let likeness = its_digest.compare(&digest);
            let is_same_array = download.address == upload.address;
            // A mapping that was only read.
            if is_same_array && upload.operation == Operation::Unmap && download.region == region {
                return self.changed(region);
            }
            // Otherwise a result may just happen to equal an input, or to be all zeros.
            if is_same_array || !(is_in_place || digest.is_blank) {
                let (operation, line) = (download.operation, download.location);
                let claim = round_trip(&upload, likeness, operation, download.region, line);
                needless.add(claim);
                is_explained = likeness != Likeness::Different;
            }
        }
        if let Some((resident, likeness)) = resident.zip(in_place) {
            if !is_explained {
                needless.add(repeat(&upload, likeness, true));
            }
            if is_in_place {
                resident.digest.full = digest.full.or(resident.digest.full);
                return;
            }
        }
        self.changed(region);
        self.settle_in(&upload, digest, !(is_explained || shares_context), needless);
    }

    /// Notes data that is new to its place, though perhaps not to the device.
    fn settle_in(&mut self, upload: &Payload, digest: Digest, judge: bool, to: &mut Needless) {
        let key = (upload.context, digest.sample);
        let mut record = Upload {
            digest,
            overwritten: Overwritten::default(),
            launches: self.launches,
        };
        let mut claim = None;
        if let Some(earlier) = self.uploads.pop(&key)
            && !earlier.overwritten.get()
        {
            let likeness = earlier.digest.compare(&digest);
            // Buffers that are set up together may well start out equal.
            if judge && earlier.launches < self.launches {
                claim = Some(repeat(upload, likeness, false));
            }
            if likeness != Likeness::Different {
                record.overwritten = earlier.overwritten;
                record.launches = earlier.launches;
                record.digest.full = digest.full.or(earlier.digest.full);
            } else if let Some(refuted) = claim.take() {
                to.add(refuted);
            }
        }
        let residents = self.residents.entry(upload.region.buffer).or_default();
        if residents.len() < MOST_PIECES_OF_A_BUFFER {
            let resident = Resident {
                bytes: upload.region.bytes,
                digest,
                overwritten: record.overwritten.clone(),
                claim,
            };
            residents.insert(upload.region.offset, resident);
            self.uploads.put(key, record);
        }
    }

    pub fn released(&mut self, buffer: Id, needless: &mut Needless) {
        let residents = self.residents.remove(&buffer).unwrap_or_default();
        let intact = residents.into_values().filter(|it| !it.overwritten.get());
        for claim in intact.filter_map(|resident| resident.claim) {
            needless.add(claim);
        }
    }

    pub fn finish(mut self, needless: &mut Needless) {
        let mut buffers = Vec::from_iter(self.residents.keys().copied());
        buffers.sort_unstable();
        for buffer in buffers {
            self.released(buffer, needless);
        }
    }
}

fn repeat(upload: &Payload, likeness: Likeness, is_same_buffer: bool) -> Claim {
    let line = upload.location.as_ref();
    Claim {
        waste: Waste::Repeat,
        likeness,
        is_same_buffer,
        bytes: upload.region.bytes,
        operations: vec![upload.operation],
        locations: Vec::from_iter(line.map(|it| it.labelled("uploaded again here"))),
    }
}

fn round_trip(
    upload: &Payload,
    likeness: Likeness,
    download: Operation,
    source: Region,
    line: Option<Location>,
) -> Claim {
    let mut claim = repeat(upload, likeness, source == upload.region);
    claim.waste = Waste::RoundTrip;
    claim.operations.push(download);
    (claim.locations).extend(line.map(|it| it.labelled("read back here")));
    claim
}
