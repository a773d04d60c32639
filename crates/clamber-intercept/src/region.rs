//! Sets of bytes that a command can name: a range, or the rows of a rectangular transfer.

use std::ops::Range;

/// Rows of equal width at regular distances.
///
/// The numbers may come from a call that the driver has yet to reject, so sums saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    start: u64,
    /// Bytes in a row, rows in a slice, and slices.
    size: [u64; 3],
    /// From one row to the next, and from one slice to the next.
    pitch: [u64; 2],
}

impl From<Range<u64>> for Region {
    fn from(bytes: Range<u64>) -> Self {
        let width = bytes.end.saturating_sub(bytes.start);
        Self::rect([bytes.start, 0, 0], [width, 1, 1], [0, 0])
    }
}

impl Region {
    /// As `clEnqueueReadBufferRect` takes it, where a pitch of 0 means no gap.
    pub fn rect(origin: [u64; 3], size: [u64; 3], pitch: [u64; 2]) -> Self {
        let or = |pitch, packed| if pitch == 0 { packed } else { pitch };
        let row = or(pitch[0], size[0]);
        let slice = or(pitch[1], row.saturating_mul(size[1]));
        let pitch = [row, slice];
        Self {
            start: offset(origin, pitch),
            size,
            pitch,
        }
    }

    /// The same shape, so many bytes later.
    pub fn shifted(self, bytes: u64) -> Self {
        Self {
            start: self.start.saturating_add(bytes),
            ..self
        }
    }

    /// From its first byte to its last.
    pub fn hull(&self) -> Range<u64> {
        if self.size.contains(&0) {
            return self.start..self.start;
        }
        let [width, rows, slices] = self.size;
        let length = offset([width, rows - 1, slices - 1], self.pitch);
        self.start..self.start.saturating_add(length)
    }

    /// Whether it leaves out bytes between its first and last.
    pub fn has_gaps(&self) -> bool {
        let hull = self.hull();
        self.bytes() < hull.end - hull.start
    }

    pub fn bytes(&self) -> u64 {
        self.size.into_iter().fold(1, u64::saturating_mul)
    }

    pub fn row_count(&self) -> u64 {
        self.size[1].saturating_mul(self.size[2])
    }

    /// Its rows, in rising order.
    pub fn rows(self) -> impl Iterator<Item = Range<u64>> {
        (0..self.row_count()).map(move |row| {
            let place = [self.start, row % self.size[1], row / self.size[1]];
            let start = offset(place, self.pitch);
            start..start.saturating_add(self.size[0])
        })
    }

    /// The first run of bytes that is in both.
    pub fn overlap(&self, other: &Self) -> Option<Range<u64>> {
        let hulls = common(&self.hull(), &other.hull())?;
        if !self.has_gaps() && !other.has_gaps() {
            return Some(hulls);
        }
        let (mut ours, mut theirs) = (self.rows().peekable(), other.rows().peekable());
        loop {
            let (our, their) = (ours.peek()?, theirs.peek()?);
            if let Some(bytes) = common(our, their) {
                return Some(bytes);
            }
            if our.end <= their.end {
                ours.next();
            } else {
                theirs.next();
            }
        }
    }

    /// True only if every byte of `other` is in this.
    pub fn covers(&self, other: &Self) -> bool {
        let (outer, inner) = (self.hull(), other.hull());
        self == other || !self.has_gaps() && outer.start <= inner.start && inner.end <= outer.end
    }
}

fn offset([x, y, z]: [u64; 3], [row, slice]: [u64; 2]) -> u64 {
    x.saturating_add(y.saturating_mul(row))
        .saturating_add(z.saturating_mul(slice))
}

/// The bytes that two ranges share, if any.
pub fn common(a: &Range<u64>, b: &Range<u64>) -> Option<Range<u64>> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|bytes| !bytes.is_empty())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn random(rng: &mut fastrand::Rng) -> (Region, BTreeSet<u64>) {
        let size = [rng.u64(1..5), rng.u64(1..4), rng.u64(1..3)];
        let origin = [rng.u64(0..9), rng.u64(0..3), rng.u64(0..2)];
        let row = size[0] + rng.u64(0..4);
        let slice = row * (size[1] + rng.u64(0..2));
        let mut bytes = BTreeSet::new();
        for z in origin[2]..origin[2] + size[2] {
            for y in origin[1]..origin[1] + size[1] {
                bytes.extend((0..size[0]).map(|x| origin[0] + x + y * row + z * slice));
            }
        }
        (Region::rect(origin, size, [row, slice]), bytes)
    }

    #[test]
    fn regions_agree_with_sets_of_bytes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let ((a, in_a), (b, in_b)) = (random(&mut rng), random(&mut rng));
            let first = in_a.intersection(&in_b).next().copied();
            assert_eq!(a.overlap(&b).map(|bytes| bytes.start), first, "{a:?} {b:?}");
            assert!(!a.covers(&b) || in_a.is_superset(&in_b), "{a:?} {b:?}");
            assert_eq!(a.hull().end, in_a.last().unwrap() + 1);
        }
    }

    #[test]
    fn absurd_numbers_saturate() {
        let region = Region::rect([1, u64::MAX, 2], [u64::MAX; 3], [0, 0]);
        assert_eq!(region.shifted(9).hull().end, u64::MAX);
    }
}
