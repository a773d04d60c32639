//! The least host that can run a kernel, as written or with checks.

mod checked;
mod deadline;
mod memory;

use std::sync::OnceLock;

use clamber_driver::{Context, DeviceId, DeviceInfo, Grid, Kernel, NO_WARNINGS, Program, Queue};

pub use checked::{Checked, Disguise, read};
pub use memory::Allocation;
use memory::Window;

/// What a parameter is set to.
pub enum Value {
    Buffer(Window),
    Local(usize),
    Scalar(Vec<u8>),
    Null,
}

pub struct Host {
    device: DeviceId,
    pub info: &'static DeviceInfo,
    context: Context,
    queue: Queue,
}

/// Panics if there is no device.
pub fn host() -> &'static Host {
    static HOST: OnceLock<Host> = OnceLock::new();
    HOST.get_or_init(|| {
        let wanted = std::env::var("CLAMBER_DEVICE")
            .unwrap_or_default()
            .to_lowercase();
        let mut devices = clamber_driver::devices().unwrap().iter();
        let found = devices.find(|it| it.1.name.to_lowercase().contains(&wanted));
        let (device, info) = found.expect("a device that CLAMBER_DEVICE names");
        let context = Context::new(*device).unwrap();
        Host {
            device: *device,
            info,
            queue: Queue::new(&context, *device).unwrap(),
            context,
        }
    })
}

/// A launch in one dimension.
pub fn line(groups: usize, group_size: usize) -> Grid {
    Grid {
        dimensions: 1,
        offset: [0; 3],
        size: [groups * group_size, 1, 1],
        group: [group_size, 1, 1],
    }
}

impl Host {
    pub fn build(&self, text: &str, options: &str, name: &str) -> Kernel {
        let text = format!("{NO_WARNINGS}\n{text}");
        let mut program = Program::from_source(&self.context, &text).unwrap();
        if program.build(self.device, options).is_err() {
            let log = program.log(self.device).unwrap();
            panic!("{text}\n{}", String::from_utf8_lossy(&log));
        }
        program.kernel(name).unwrap()
    }

    /// Sets the first arguments, launches, and waits.
    pub fn run(&self, kernel: &mut Kernel, values: &[Value], grid: &Grid) {
        for (index, value) in values.iter().enumerate() {
            match value {
                // SAFETY: the buffer is borrowed until the launch has ended.
                Value::Buffer(window) => unsafe { kernel.set_memory(index, window.memory.raw()) },
                Value::Local(bytes) => kernel.set_local(index, *bytes),
                // SAFETY: the tests give scalars only to scalar parameters.
                Value::Scalar(bytes) => unsafe { kernel.set_value(index, bytes) },
                // SAFETY: any buffer may be null.
                Value::Null => unsafe { kernel.set_memory(index, std::ptr::null_mut()) },
            }
            .unwrap();
        }
        // SAFETY: the buffers are live. The tests run a kernel that strays only with checks in it.
        unsafe { self.queue.launch(kernel, grid) }.unwrap();
        deadline::within_limit(|| self.queue.finish().unwrap());
    }
}
