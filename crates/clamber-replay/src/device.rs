//! A runner's devices, and the programs that it has built on them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use clamber_cache::cache_key;
use clamber_capture::{Capture, Sources};
use clamber_driver::{
    Context, DeviceId, DeviceInfo, DeviceKind, Program, Queue, Quirks, Vendor, with_source_named,
    without_noise,
};
use clamber_runtime::internal::choose_device;

use crate::code::{Headers, with_options};
use crate::fault::{Fault, Result};
use crate::tasks::Found;

/// How many programs are kept for further launches.
const KEPT_PROGRAMS: usize = 256;

pub struct Device {
    /// By a hash of what each was made from, with the oldest first.
    programs: RefCell<VecDeque<(String, Result<Rc<Program>>)>>,
    pub queue: Queue,
    pub context: Context,
    pub id: DeviceId,
    pub info: &'static DeviceInfo,
    pub quirks: Quirks,
}

/// The devices that have been opened.
#[derive(Default)]
pub struct Devices(Vec<Rc<Device>>);

/// The index of the device that a launch was captured on, if this machine has it.
pub fn own_device(own: &clamber_capture::Device) -> Result<Option<usize>> {
    let is_it = |it: &&DeviceInfo| (&it.name, &it.platform) == (&own.name, &own.platform);
    let alike = || {
        Ok::<_, Fault>(
            clamber_driver::devices()?
                .iter()
                .map(|it| &it.1)
                .filter(is_it),
        )
    };
    let same = alike()?.find(|it| it.driver_version == own.driver_version);
    Ok(same.or(alike()?.next()).map(|it| it.index))
}

/// The index of the device that a selector names, or else of the launch's own, or else of the best.
pub fn choose(own: Option<&clamber_capture::Device>, selector: Option<&str>) -> Result<usize> {
    if let (None, Some(index)) = (selector, own.map(own_device).transpose()?.flatten()) {
        return Ok(index);
    }
    let all = Vec::from_iter(clamber_driver::devices()?.iter().map(|it| it.1.clone()));
    choose_device(&all, selector.unwrap_or_default()).map_err(|error| match error {
        clamber_runtime::Error::UnknownDevice { .. } => Fault::Input(error.to_string()),
        _ => Fault::System(error.to_string()),
    })
}

pub fn describe(index: usize) -> Result<Found> {
    let info = &clamber_driver::devices()?[index].1;
    let facts = clamber_capture::Device {
        name: info.name.clone(),
        platform: info.platform.clone(),
        driver_version: info.driver_version.clone(),
        opencl_version: info.opencl_version.clone(),
        is_cpu: info.kind == DeviceKind::Cpu,
        global_memory: info.global_memory,
        max_group_size: info.max_group_size,
        max_group_shape: info.max_group_shape,
    };
    Ok(Found { index, facts })
}

impl Devices {
    pub fn open(&mut self, index: usize) -> Result<Rc<Device>> {
        if let Some(device) = self.0.iter().find(|it| it.info.index == index) {
            return Ok(device.clone());
        }
        let (id, info) = &clamber_driver::devices()?[index];
        let context = Context::new(*id)?;
        self.0.push(Rc::new(Device {
            programs: RefCell::default(),
            queue: Queue::with_timing(&context, *id)?,
            quirks: Quirks::of(*id, info),
            id: *id,
            context,
            info,
        }));
        self.open(index)
    }
}

impl Device {
    pub fn vendor(&self) -> Vendor {
        Vendor::of(&self.info.platform)
    }

    fn remembered(
        &self,
        key: String,
        make: impl FnOnce() -> Result<Program>,
    ) -> Result<Rc<Program>> {
        let mut programs = self.programs.borrow_mut();
        if let Some((_, program)) = programs.iter().find(|it| it.0 == key) {
            return program.clone();
        }
        if programs.len() == KEPT_PROGRAMS {
            programs.pop_front();
        }
        let program = make().map(Rc::new);
        programs.push_back((key, program.clone()));
        program
    }

    /// The program of a binary that this device's driver has made.
    pub fn load(&self, binary: &[u8]) -> Result<Rc<Program>> {
        self.remembered(cache_key([binary]), || {
            // SAFETY: it comes from a worker, or from a capture on such a device. Should the driver
            // crash on it, only the runner ends.
            let mut program = unsafe { Program::from_binary(&self.context, self.id, binary) }?;
            Ok(program.build(self.id, "").map(|()| program)?)
        })
    }

    /// The capture's program, or that of other sources, with options added.
    pub fn program(
        &self,
        capture: &Capture,
        sources: Option<Sources>,
        options: &str,
    ) -> Result<Rc<Program>> {
        if let Some(sources) = sources.map_or_else(|| capture.sources(), |it| Ok(Some(it)))? {
            return self.build(capture, &with_options(sources, options, self.vendor()));
        }
        let own = &capture.launch.device;
        let is_own = [&own.name, &own.platform, &own.driver_version]
            == [
                &self.info.name,
                &self.info.platform,
                &self.info.driver_version,
            ];
        if !is_own || !options.trim().is_empty() {
            return Err(Fault::Input(format!(
                "its program is a binary whose source is not known, so it runs only as it was built, \
                 on {} with driver {}",
                own.name, own.driver_version
            )));
        }
        self.load(&capture.binary()?.unwrap_or_default())
    }

    fn build(&self, capture: &Capture, sources: &Sources) -> Result<Rc<Program>> {
        let texts = sources.texts().map(|it| &it.text);
        let options = sources
            .units
            .iter()
            .map(|it| &it.1)
            .chain(&sources.link_options);
        self.remembered(cache_key(texts.chain(options)), || {
            let (headers, mut objects) = (Headers::of(capture, sources)?, Vec::new());
            for ((text, options), (file, _)) in
                headers.units(sources).into_iter().zip(&sources.units)
            {
                let mut program = Program::from_source(&self.context, text)?;
                let built = match sources.link_options {
                    Some(_) => program.compile(self.id, options),
                    None => program.build(self.id, options),
                };
                if let Err(error) = built {
                    let log = String::from_utf8_lossy(&program.log(self.id)?).into_owned();
                    return Err(build_fault(&log, &file.name, &error.to_string()));
                }
                objects.push(program);
            }
            match &sources.link_options {
                Some(options) => Program::link(&self.context, self.id, &objects, options)
                    .map_err(|error| Fault::Build(error.to_string())),
                None => Ok(objects.remove(0)),
            }
        })
    }
}

/// A build's log with the source called `name`, or `otherwise` if the log says nothing.
pub fn build_fault(log: &str, name: &str, otherwise: &str) -> Fault {
    let log = with_source_named(&without_noise(log), name);
    Fault::Build(
        Some(log.trim())
            .filter(|it| !it.is_empty())
            .unwrap_or(otherwise)
            .to_owned(),
    )
}
