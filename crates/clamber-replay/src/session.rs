//! One capture on one device: its kernel, and runs of it.

use std::rc::Rc;
use std::time::Duration;

use clamber_capture::{Capture, Contents};
use clamber_driver::{Kernel, KernelLimits, Program};
use clamber_report::units::{self, sides};

use crate::device::Device;
use crate::fault::{Fault, Result};
use crate::memories::Memories;
use crate::serve::announce;
use crate::tasks::{Phase, Shape, Sizes};

pub struct Session {
    pub capture: Rc<Capture>,
    pub memories: Memories,
    pub device: Rc<Device>,
}

/// A kernel that has its arguments and its sizes.
pub struct Ready {
    kernel: Kernel,
    limits: KernelLimits,
    pub shape: Shape,
    has_run: bool,
    _program: Rc<Program>,
}

fn shown(sizes: &[usize]) -> String {
    sides(&Vec::from_iter(sizes.iter().map(|&it| it as u64)))
}

impl Session {
    pub fn new(capture: Rc<Capture>, device: Rc<Device>) -> Result<Self> {
        let memories = Memories::new(device.clone(), &capture.launch)?;
        Ok(Self {
            capture,
            memories,
            device,
        })
    }

    pub fn ready(&self, program: Rc<Program>, sizes: &Sizes) -> Result<Ready> {
        let (launch, device) = (&self.capture.launch, &self.device);
        let symbols = program.symbols()?;
        let symbol = symbols
            .iter()
            .find(|it| clamber_driver::name_as_written(it) == launch.kernel);
        let missing = || Fault::Refused(format!("its program has no kernel `{}`", launch.kernel));
        let mut kernel = program.kernel(symbol.ok_or_else(missing)?)?;
        let limits = kernel.limits(device.id)?;
        let shape = sizes.shape(launch, limits.required_group)?;
        let local_memory = shape.local_memory.iter().map(|it| it.1 as u64);
        let own = if device.quirks.misreports_kernel_limits {
            0
        } else {
            limits.local_memory
        };
        let (needed, limit) = (
            local_memory.fold(own, u64::saturating_add),
            device.info.local_memory,
        );
        // PoCL would abort.
        if needed > limit {
            let [needed, limit] = [needed, limit].map(units::bytes);
            return Err(Fault::Refused(format!(
                "it needs {needed} of local memory, and the device has {limit}"
            )));
        }
        self.memories.bind(&mut kernel, launch, &shape)?;
        Ok(Ready {
            kernel,
            limits,
            shape,
            has_run: false,
            _program: program,
        })
    }

    /// What is wrong with the sizes of a launch that the driver has refused, if that can be seen.
    fn explain(&self, ready: &Ready) -> Option<String> {
        let (range, info) = (&ready.shape.range, self.device.info);
        let local = range.local_size.as_deref()?;
        let required = ready
            .limits
            .required_group
            .filter(|it| !it.starts_with(local));
        let most = match self.device.quirks.misreports_kernel_limits {
            true => info.max_group_size,
            false => ready.limits.max_group_size,
        };
        let cause = if let Some(required) = required {
            format!(
                "is not the kernel's required {}",
                shown(&required[..local.len()])
            )
        } else if range
            .global_size
            .iter()
            .zip(local)
            .any(|(global, local)| global % local != 0)
        {
            format!(
                "does not divide the global size {}",
                shown(&range.global_size)
            )
        } else if local.iter().product::<usize>() > most {
            format!("has more than the {most} work-items that the device allows")
        } else if local
            .iter()
            .zip(info.max_group_shape)
            .any(|(&side, most)| side > most)
        {
            format!("exceeds the device's {}", shown(&info.max_group_shape))
        } else {
            return None;
        };
        Some(format!("the local size {} {cause}", shown(local)))
    }

    /// Runs a kernel on the memory as it is, and returns the device's time in seconds.
    pub fn launch(&self, ready: &mut Ready) -> Result<f64> {
        let (queue, range) = (&self.device.queue, &ready.shape.range);
        let sizes = [
            range.global_offset.as_deref(),
            Some(&range.global_size),
            range.local_size.as_deref(),
        ];
        // SAFETY: the session keeps the memory. A kernel that strays from it harms only the runner.
        let event = unsafe { queue.launch_sizes(&ready.kernel, sizes) };
        let event =
            event.map_err(|it| Fault::Refused(self.explain(ready).unwrap_or(it.to_string())))?;
        if !std::mem::replace(&mut ready.has_run, true)
            && self.device.quirks.compiles_each_group_shape
        {
            queue.flush()?;
            while !event.has_started() {
                std::thread::sleep(Duration::from_micros(200));
            }
        }
        announce(Phase::Running);
        let time = event
            .duration()
            .map_err(|error| Fault::Failed(error.to_string()));
        announce(Phase::Preparing);
        Ok(time?.as_secs_f64())
    }

    /// Runs a kernel from an input, and returns its time and its output.
    pub fn run(&self, ready: &mut Ready, input: &Contents) -> Result<(f64, Contents)> {
        self.memories.upload(input)?;
        let seconds = self.launch(ready)?;
        let read = |(index, input): (usize, &Vec<u8>)| {
            let mut bytes = vec![0; input.len()];
            self.memories.read(index, &mut bytes).map(|()| bytes)
        };
        Ok((
            seconds,
            input.iter().enumerate().map(read).collect::<Result<_>>()?,
        ))
    }
}
