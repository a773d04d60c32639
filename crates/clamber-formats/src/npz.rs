//! Writing NumPy's `.npz` archives from arrays that need not fit in memory.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::marker::PhantomData;
use std::path::Path;

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::input::BLOCK;

/// A number that can be stored in an array.
pub trait NpyElement: bytemuck::Pod + AutoSerialize {}

impl<T: bytemuck::Pod + AutoSerialize> NpyElement for T {}

/// An array that grows in a nameless temporary file. An archive takes its arrays one after
/// another, each after its shape, whereas results arrive for all of them at once.
pub struct SpooledArray<T> {
    file: BufWriter<File>,
    len: u64,
    element: PhantomData<T>,
}

impl<T: NpyElement> SpooledArray<T> {
    /// An empty array that takes its disk space from `directory`.
    pub fn new_in(directory: &Path) -> io::Result<Self> {
        Ok(Self {
            file: BufWriter::with_capacity(BLOCK, tempfile::tempfile_in(directory)?),
            len: 0,
            element: PhantomData,
        })
    }

    /// Appends values.
    pub fn extend(&mut self, values: impl IntoIterator<Item = T>) -> io::Result<()> {
        values.into_iter().try_for_each(|value| {
            self.len += 1;
            self.file.write_all(bytemuck::bytes_of(&value))
        })
    }
}

/// An uncompressed archive, as `numpy.savez` writes it.
pub struct NpzWriter<W: Write + Seek>(ZipWriter<W>);

impl<W: Write + Seek> NpzWriter<W> {
    /// Starts an archive.
    pub fn new(writer: W) -> Self {
        Self(ZipWriter::new(writer))
    }

    /// Stores an array as a matrix with rows of `width`, or as a vector if that is `None`.
    pub fn add<T: NpyElement>(
        &mut self,
        name: &str,
        array: SpooledArray<T>,
        width: Option<usize>,
    ) -> io::Result<()> {
        let shape = match width {
            Some(width) => vec![array.len / width as u64, width as u64],
            None => vec![array.len],
        };
        // `large_file` gives the entry 64-bit sizes, which it needs from 4 GiB on.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .large_file(true);
        self.0.start_file(format!("{name}.npy"), options)?;
        WriteOptions::new_header_only()
            .dtype(T::default_dtype())
            .shape(&shape)
            .writer(&mut self.0)
            .write_header_only()?;
        let mut file = array.file.into_inner()?;
        file.rewind()?;
        io::copy(&mut BufReader::with_capacity(BLOCK, file), &mut self.0)?;
        Ok(())
    }

    /// Writes the archive's directory.
    pub fn finish(self) -> io::Result<()> {
        self.0.finish()?.flush()
    }
}
