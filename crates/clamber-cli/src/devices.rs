//! `clamber devices`, and the `--device` option of the other commands.

use clamber::{Device, DeviceInfo, DeviceKind};
use indicatif::BinaryBytes;

use crate::failure::{Failure, Result};
use crate::memory;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print a JSON array with an object for each device
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct DeviceChoice {
    /// An index from `clamber devices`, `gpu`, `cpu` or part of a name
    /// [default: CLAMBER_DEVICE, else the best GPU, else a CPU]
    #[arg(long)]
    device: Option<String>,
}

impl DeviceChoice {
    pub fn is_named(&self) -> bool {
        self.device.is_some()
    }

    pub fn open(&self) -> Result<Device> {
        let open = || (self.device.as_deref()).map_or_else(Device::open, Device::select);
        Ok(memory::loading_driver(open)?)
    }
}

#[derive(clap::Args)]
pub struct DeviceChoices {
    /// An index from `clamber devices`, `gpu`, `cpu` or part of a name; repeat it, or list indices
    /// as in 0,1, to use several [default: CLAMBER_DEVICE, else the best GPU, else a CPU]
    #[arg(long)]
    device: Vec<String>,
}

impl DeviceChoices {
    /// At least one.
    pub fn open(&self) -> Result<Vec<Device>> {
        // A name may have a comma of its own.
        let is_list = |text: &str| text.split(',').all(|it| it.trim().parse::<usize>().is_ok());
        let mut selectors = Vec::new();
        for text in &self.device {
            match is_list(text) {
                true => selectors.extend(text.split(',').map(|it| Some(it.to_owned()))),
                false => selectors.push(Some(text.clone())),
            }
        }
        selectors.resize(selectors.len().max(1), None);
        (selectors
            .into_iter()
            .map(|device| DeviceChoice { device }.open()))
        .collect()
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let devices = clamber::devices()?;
    let text = if arguments.json {
        let json = serde_json::to_string_pretty(&devices);
        json.map_err(|error| Failure::System(error.to_string()))? + "\n"
    } else {
        devices.iter().map(describe).collect::<Vec<_>>().join("\n")
    };
    let mut output = Output::stdout();
    output.write(text.as_bytes())?;
    output.commit()
}

fn describe(device: &DeviceInfo) -> String {
    let kind = match device.kind {
        DeviceKind::Cpu => "CPU",
        DeviceKind::Gpu => "GPU",
        _ => "accelerator",
    };
    let facts = [
        ("vendor", device.vendor.clone()),
        (
            "driver",
            format!("{} {}", device.platform, device.driver_version),
        ),
        ("version", device.opencl_version.clone()),
        ("compute units", device.compute_units.to_string()),
        (
            "largest group",
            format!("{} work-items", device.max_group_size),
        ),
        (
            "global memory",
            BinaryBytes(device.global_memory).to_string(),
        ),
        (
            "largest buffer",
            BinaryBytes(device.max_allocation).to_string(),
        ),
        ("local memory", BinaryBytes(device.local_memory).to_string()),
        (
            "doubles",
            if device.has_doubles { "yes" } else { "no" }.to_owned(),
        ),
    ];
    let problem = device.why_unusable().map(|reason| ("unusable", reason));
    let lines: String = (facts.into_iter().chain(problem))
        .map(|(label, value)| format!("   {label:<16}{value}\n"))
        .collect();
    format!("{}: {} ({kind})\n{lines}", device.index, device.name)
}
