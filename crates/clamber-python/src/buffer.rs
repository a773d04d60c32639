//! A buffer whose element type is known only at run time, and the primitives on it.

use clamber_algorithms::{Engine, Number, cl};
use clamber_runtime::Element;
use numpy::PyReadwriteArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::error::{Failure, Result};
use crate::view;

pub type Typed<T> = clamber_runtime::Buffer<T>;

pub enum Any {
    I8(Typed<i8>),
    U8(Typed<u8>),
    I16(Typed<i16>),
    U16(Typed<u16>),
    I32(Typed<i32>),
    U32(Typed<u32>),
    I64(Typed<i64>),
    U64(Typed<u64>),
    F32(Typed<f32>),
    F64(Typed<f64>),
}

#[pyclass(module = "clamber._native")]
pub struct Buffer(
    pub Any,
    /// The NumPy array that was lent to it, which is dropped second.
    pub Option<Py<PyAny>>,
);

/// An element type that a [`Buffer`] can have.
pub trait Dtype: Element {
    /// Its kind and bytes, as NumPy writes them.
    const CODE: &str;
    fn erase(buffer: Typed<Self>) -> Buffer;
    fn typed(buffer: &Buffer) -> Result<&Typed<Self>>;
    fn typed_mut(buffer: &mut Buffer) -> Result<&mut Typed<Self>>;
}

pub fn unsuitable() -> Failure {
    Failure::other("a buffer has a dtype that does not suit its use, which is a bug in Clamber")
}

macro_rules! dtypes {
    ($($variant:ident $rust:ident $code:literal,)*) => {$(
        impl Dtype for $rust {
            const CODE: &str = $code;

            fn erase(buffer: Typed<Self>) -> Buffer {
                Buffer(Any::$variant(buffer), None)
            }

            fn typed(buffer: &Buffer) -> Result<&Typed<Self>> {
                match &buffer.0 {
                    Any::$variant(buffer) => Ok(buffer),
                    _ => Err(unsuitable()),
                }
            }

            fn typed_mut(buffer: &mut Buffer) -> Result<&mut Typed<Self>> {
                match &mut buffer.0 {
                    Any::$variant(buffer) => Ok(buffer),
                    _ => Err(unsuitable()),
                }
            }
        }
    )*};
}

dtypes! {
    I8 i8 "i1", U8 u8 "u1", I16 i16 "i2", U16 u16 "u2", I32 i32 "i4", U32 u32 "u4",
    I64 i64 "i8", U64 u64 "u8", F32 f32 "f4", F64 f64 "f8",
}

/// Evaluates `$body` with `$name` as the type that has a dtype's code.
macro_rules! with_dtype {
    ($code:expr, $name:ident => $body:expr) => {
        with_dtype!($code, $name => $body, i8 u8 i16 u16 i32 u32 i64 u64 f32 f64)
    };
    ($code:expr, $name:ident => $body:expr, $($rust:ident)*) => {
        match $code {
            $(<$rust as $crate::buffer::Dtype>::CODE => {
                type $name = $rust;
                $body
            })*
            _ => Err($crate::buffer::unsuitable()),
        }
    };
}

/// Evaluates `$body` with `$it` bound to the typed buffer, whatever its type.
macro_rules! each {
    ($any:expr, $it:ident => $body:expr) => {
        each!($any, $it => $body, I8 U8 I16 U16 I32 U32 I64 U64 F32 F64)
    };
    ($any:expr, $it:ident => $body:expr, $($variant:ident)*) => {
        match $any {
            $($crate::buffer::Any::$variant($it) => $body,)*
        }
    };
}

/// The same for the types that the primitives take.
macro_rules! each_number {
    ($any:expr, $it:ident => $body:expr) => {
        each_number!($any, $it => $body, I32 U32 I64 U64 F32 F64)
    };
    ($any:expr, $it:ident => $body:expr, $($variant:ident)*) => {
        match $any {
            $(Any::$variant($it) => $body,)*
            _ => Err(unsuitable()),
        }
    };
}

pub(crate) use {each, with_dtype};

/// The elements of an array that Python passes as bytes.
pub fn elements<T: Element>(bytes: &[u8]) -> Result<&[T]> {
    match bytes {
        [] => Ok(&[]),
        _ => bytemuck::try_cast_slice(bytes).map_err(Failure::value),
    }
}

pub fn elements_mut<T: Element>(bytes: &mut [u8]) -> Result<&mut [T]> {
    match bytes {
        [] => Ok(&mut []),
        _ => bytemuck::try_cast_slice_mut(bytes).map_err(Failure::value),
    }
}

fn engine<T>(buffer: &Typed<T>) -> Engine {
    Engine::new(buffer.device())
}

fn code<T: Dtype>(_: &Typed<T>) -> &'static str {
    T::CODE
}

fn argsort<K: Number, I: Number + Dtype>(keys: &mut Typed<K>) -> Result<Buffer> {
    let mut order = view::counting::<I>(keys.device(), keys.len())?;
    clamber_algorithms::sort_pairs(keys, &mut order)?;
    Ok(I::erase(order))
}

#[pymethods]
impl Buffer {
    pub fn __len__(&self) -> usize {
        each!(&self.0, it => it.len())
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        each!(&self.0, it => code(it))
    }

    /// Downloads as many elements as fill `data`.
    fn read(&self, py: Python, mut data: PyReadwriteArray1<u8>) -> Result<()> {
        let bytes = data.as_slice_mut()?;
        py.detach(|| each!(&self.0, it => Ok(it.read(0, elements_mut(bytes)?)?)))
    }

    fn sum(&self, py: Python) -> Result<Py<PyAny>> {
        each_number!(&self.0, it => Ok(py.detach(|| engine(it).sum(it))?.into_py_any(py)?))
    }

    fn wide_sum(&self, py: Python) -> Result<u64> {
        py.detach(|| each_number!(&self.0, it => Ok(engine(it).wide_sum(it)?), I32 U32))
    }

    fn extremes(&self, py: Python) -> Result<Py<PyAny>> {
        each_number!(&self.0, it => {
            let both = || Result::Ok((engine(it).min(it)?, engine(it).max(it)?));
            Ok(py.detach(both)?.into_py_any(py)?)
        }, I64 U64)
    }

    fn scan_into(&self, py: Python, sums: &mut Self, exclusive: bool) -> Result<()> {
        py.detach(|| {
            each_number!(&self.0, it => {
                Ok(engine(it).scan_into(it, Dtype::typed_mut(sums)?, !exclusive)?)
            })
        })
    }

    fn sort(&mut self, py: Python) -> Result<()> {
        py.detach(|| each_number!(&mut self.0, it => Ok(engine(it).sort(it)?)))
    }

    /// Sorts the buffer, and returns where each element came from.
    fn argsort(&mut self, py: Python) -> Result<Self> {
        py.detach(|| {
            each_number!(&mut self.0, it => match u32::try_from(it.len()) {
                Ok(_) => argsort::<_, u32>(it),
                Err(_) => argsort::<_, u64>(it),
            })
        })
    }

    fn top_k_into(
        &self,
        py: Python,
        values: &mut Self,
        indices: &mut Self,
        largest: bool,
    ) -> Result<()> {
        py.detach(|| {
            each_number!(&self.0, it => {
                let top = (Dtype::typed_mut(values)?, u64::typed_mut(indices)?);
                Ok(engine(it).select_into(it, !largest, top)?)
            })
        })
    }

    /// The row of each of a compressed matrix's `count` entries, given its row offsets.
    fn line_numbers(&self, py: Python, count: usize) -> Result<Self> {
        let offsets = u64::typed(self)?;
        py.detach(|| {
            let engine = engine(offsets);
            let mut lines = engine.scratch::<u32>(count)?;
            let builder = engine
                .program(engine.tuning.map_group)
                .file(cl!("lines.cl"));
            let kernel = builder.build()?.get("line_numbers")?;
            let launch = kernel.items(count).arg(offsets).arg(offsets.len() as u64);
            // SAFETY: each work-item bisects within the offsets, and writes its own element.
            unsafe { launch.arg(&mut lines).arg(count as u64).run()? };
            Ok(Dtype::erase(lines))
        })
    }
}
