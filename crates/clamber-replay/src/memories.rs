//! A launch's memory and arguments on a device.

use std::rc::Rc;

use clamber_capture::{self as format, Addresses, Contents, Launch, Value, View};
use clamber_driver::{Access, Error, Image, Kernel, Memory, Sampler, SharedMemory};

use crate::device::Device;
use crate::fault::{Fault, Result};
use crate::tasks::Shape;

enum Storage {
    /// With its size.
    Buffer(Memory, usize),
    Image(Image),
    Shared(SharedMemory),
}

/// An object that an argument needs beside the launch's memories.
enum Object {
    None,
    Buffer(Memory),
    Image(Image),
    Sampler(Sampler),
}

pub struct Memories {
    /// One for each argument. They come first, so that they are dropped before what they lie in.
    objects: Vec<Object>,
    storage: Vec<Storage>,
    /// Where shared memory was in the capture, and where it is now.
    addresses: [Addresses; 2],
    device: Rc<Device>,
}

fn access(memory: &format::Memory) -> Access {
    match memory.access {
        format::Access::ReadWrite => Access::ReadWrite,
        format::Access::ReadOnly => Access::ReadOnly,
        format::Access::WriteOnly => Access::WriteOnly,
    }
}

impl Device {
    fn cannot_make(&self, what: &str, name: &str) -> impl Fn(Error) -> Fault {
        move |error| {
            Fault::System(format!(
                "{} cannot make {what} for `{name}`: {error}",
                self.info.name
            ))
        }
    }

    fn image(
        &self,
        memory: &format::Memory,
        image: &format::Image,
        buffer: Option<&Memory>,
    ) -> Result<Image> {
        let constants = image.constants().map_err(Fault::Input)?.map(|it| it.1);
        let what = format!(
            "an image of {} and {}",
            image.channel_order, image.channel_type
        );
        let made = Image::new(
            &self.context,
            access(memory),
            constants,
            &image.size,
            buffer,
        );
        made.map_err(self.cannot_make(&what, &memory.name))
    }

    fn storage(&self, memory: &format::Memory) -> Result<Storage> {
        Ok(match (&memory.image, memory.address) {
            (Some(image), _) => Storage::Image(self.image(memory, image, None)?),
            (None, Some(_)) => Storage::Shared(
                SharedMemory::new(&self.context, self.id, memory.bytes)
                    .map_err(self.cannot_make("shared virtual memory", &memory.name))?,
            ),
            (None, None) => Storage::Buffer(
                Memory::with_access(&self.context, memory.bytes, access(memory))
                    .map_err(self.cannot_make("a buffer", &memory.name))?,
                memory.bytes,
            ),
        })
    }
}

impl Memories {
    pub fn new(device: Rc<Device>, launch: &Launch) -> Result<Self> {
        let storage = launch
            .memory
            .iter()
            .map(|it| device.storage(it))
            .collect::<Result<Vec<_>>>()?;
        let address = |index: usize| match &storage[index] {
            Storage::Shared(memory) => Some(memory.address()),
            _ => None,
        };
        let mut memories = Self {
            objects: Vec::new(),
            addresses: [Addresses::of(launch), Addresses::new(launch, address)],
            storage,
            device,
        };
        let objects = launch
            .arguments
            .iter()
            .map(|it| memories.object(launch, it));
        memories.objects = objects.collect::<Result<_>>()?;
        Ok(memories)
    }

    fn buffer(&self, launch: &Launch, view: View, name: &str) -> Result<Memory> {
        let whole = match &self.storage[view.memory] {
            // SAFETY: the buffer is live.
            Storage::Buffer(buffer, _) => unsafe { Memory::retain(buffer.raw()) },
            // SAFETY: shared memory outlasts the objects that lie in it.
            Storage::Shared(memory) => unsafe { memory.buffer() },
            Storage::Image(_) => return Err(Fault::Input(format!("`{name}` is an image"))),
        }?;
        if view.bytes == launch.memory[view.memory].bytes {
            return Ok(whole);
        }
        let what = format!("a sub-buffer at byte {}", view.offset);
        whole
            .part(view.offset, view.bytes)
            .map_err(self.device.cannot_make(&what, name))
    }

    fn object(&self, launch: &Launch, argument: &format::Argument) -> Result<Object> {
        let (device, name) = (&self.device, &argument.name);
        Ok(match &argument.value {
            Value::Buffer(view) => Object::Buffer(self.buffer(launch, *view, name)?),
            Value::BufferImage { view, image } => {
                let buffer = self.buffer(launch, *view, name)?;
                Object::Image(device.image(&launch.memory[view.memory], image, Some(&buffer))?)
            }
            Value::Sampler(it) => {
                let addressing = it.addressing().map_err(Fault::Input)?.1;
                let made =
                    Sampler::new(&device.context, it.is_normalized, addressing, it.is_linear);
                Object::Sampler(made.map_err(device.cannot_make("a sampler", name))?)
            }
            _ => Object::None,
        })
    }

    /// Sets all of a kernel's arguments.
    pub fn bind(&self, kernel: &mut Kernel, launch: &Launch, shape: &Shape) -> Result<()> {
        let (expected, given) = (kernel.parameter_count()? as usize, launch.arguments.len());
        if expected != given {
            return Err(Fault::Refused(format!(
                "it has {expected} parameters, and the capture {given} arguments"
            )));
        }
        let mut local_memory = shape.local_memory.iter().map(|it| it.1);
        for (index, (argument, object)) in launch.arguments.iter().zip(&self.objects).enumerate() {
            let storage = argument
                .value
                .place()
                .map(|(memory, offset)| (&self.storage[memory], offset));
            let mut bytes = argument.value.bytes().unwrap_or_default();
            self.addresses[0].translate(&mut bytes, &self.addresses[1]);
            // SAFETY: the objects are live. An edited source may take a value for a handle, and
            // then the driver crashes only the runner.
            let set = unsafe {
                match (object, storage, &argument.value) {
                    (Object::Buffer(buffer), ..) => kernel.set_memory(index, buffer.raw()),
                    (Object::Image(image), ..) | (_, Some((Storage::Image(image), _)), _) => {
                        kernel.set_memory(index, image.memory().raw())
                    }
                    (Object::Sampler(sampler), ..) => kernel.set_sampler(index, sampler),
                    (_, Some((Storage::Shared(memory), offset)), _) => {
                        kernel.set_shared(index, memory, offset)
                    }
                    (.., Value::Local { .. }) => {
                        kernel.set_local(index, local_memory.next().unwrap_or(0))
                    }
                    (.., Value::Null) => kernel.set_memory(index, std::ptr::null_mut()),
                    _ => kernel.set_value(index, &bytes),
                }
            };
            set.map_err(|error| Fault::Refused(format!("argument `{}`: {error}", argument.name)))?;
        }
        let shared = Vec::from_iter(self.storage.iter().filter_map(|it| match it {
            Storage::Shared(memory) => Some(memory),
            _ => None,
        }));
        // A driver that does not take the list has no need of it.
        let _ = (!shared.is_empty()).then(|| kernel.allow_shared(&shared));
        Ok(())
    }

    /// Replaces the contents of one memory.
    pub fn write(&self, index: usize, bytes: &[u8]) -> clamber_driver::Result<()> {
        let (queue, [captured, current]) = (&self.device.queue, &self.addresses);
        let mut bytes = std::borrow::Cow::from(bytes);
        if !captured.is_empty() {
            captured.translate(bytes.to_mut(), current);
        }
        match &self.storage[index] {
            Storage::Buffer(buffer, _) => queue.write(buffer, 0, &bytes),
            Storage::Image(image) => image.write(queue, &bytes),
            Storage::Shared(memory) => memory.write(queue, &bytes),
        }
    }

    /// Replaces the contents of all.
    pub fn upload(&self, input: &Contents) -> Result<()> {
        Ok((input.iter().enumerate()).try_for_each(|(index, bytes)| self.write(index, bytes))?)
    }

    /// Copies one memory into `bytes`, which have its size.
    pub fn read(&self, index: usize, bytes: &mut [u8]) -> Result<()> {
        let (queue, [captured, current]) = (&self.device.queue, &self.addresses);
        match &self.storage[index] {
            Storage::Buffer(buffer, _) => queue.read(buffer, 0, bytes),
            Storage::Image(image) => image.read(queue, bytes),
            Storage::Shared(memory) => memory.read(queue, bytes),
        }
        .map_err(|error| Fault::Failed(error.to_string()))?;
        current.translate(bytes, captured);
        Ok(())
    }

    /// Each memory and its size, if it is a plain buffer.
    pub fn buffers(&self) -> impl Iterator<Item = Option<(&Memory, usize)>> {
        self.storage.iter().map(|it| match it {
            Storage::Buffer(buffer, bytes) => Some((buffer, *bytes)),
            _ => None,
        })
    }
}
