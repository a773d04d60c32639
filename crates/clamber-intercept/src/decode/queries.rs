//! The program's calls of the `clGet*Info` functions.

use opencl_sys::*;

use super::{Call, tell};
use crate::driver::{self, Device, InfoQuery, Out, Plain};
use crate::{Request, Tool};

pub struct Query<'a, T: Tool> {
    call: &'a Call<'a, T>,
    pub object: InfoQuery<'a>,
    pub name: cl_uint,
    out: Out,
}

impl<T: Tool> Query<'_, T> {
    /// How many bytes the program has room for, unless it only asks for the size.
    pub fn room(&self) -> Option<usize> {
        (!self.out.1.is_null()).then_some(self.out.0)
    }

    /// Forwards the call, and gives the beginning of what the driver has answered.
    pub fn answer<V: Plain>(&self) -> Option<V> {
        self.call.forward().ok()?;
        // SAFETY: the program's buffer has this much room.
        (self.room()? >= size_of::<V>()).then(|| unsafe { self.out.1.cast::<V>().read_unaligned() })
    }

    /// Forwards a query for a program's binaries, and gives those that the program has got.
    pub fn binaries(&self) -> Option<Vec<(Device, &[u8])>> {
        (matches!(self.object, InfoQuery::Program(_)) && self.name == CL_PROGRAM_BINARIES)
            .then_some(())?;
        self.call.forward().ok()?;
        let lengths: Vec<usize> = self.object.list(CL_PROGRAM_BINARY_SIZES);
        let count = (self.room()? / size_of::<*const u8>()).min(lengths.len());
        // SAFETY: the answer is an array of pointers, and the driver has just written a binary of
        // that length at each that is not null.
        unsafe {
            let starts = driver::array(self.out.1.cast::<*const u8>(), count as cl_uint).iter();
            let all = starts.zip(lengths).zip(self.object.devices());
            let given = all.filter(|((start, length), _)| !start.is_null() && *length > 0);
            Some(
                given
                    .map(|((&start, length), device)| {
                        (device, std::slice::from_raw_parts(start, length))
                    })
                    .collect(),
            )
        }
    }
}

pub(super) fn query<'a, T: Tool>(
    call: &'a Call<'a, T>,
    object: InfoQuery<'a>,
    name: cl_uint,
    out: Out,
) -> Option<()> {
    tell::<T>(
        call,
        Request::Query(&Query {
            call,
            object,
            name,
            out,
        }),
    )
}
