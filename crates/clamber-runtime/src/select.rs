//! Listing devices and choosing among them.

use std::cmp::Reverse;

use crate::{DeviceInfo, DeviceKind, Error, Result};

/// Describes every OpenCL device. If there is none, the error says what to install.
pub fn devices() -> Result<Vec<DeviceInfo>> {
    Ok(clamber_driver::devices()?
        .iter()
        .map(|(_, info)| info.clone())
        .collect())
}

/// Fails unless one of `candidates` can build Clamber's kernels.
pub(crate) fn require_usable(candidates: &[&DeviceInfo]) -> Result<()> {
    let mut advice = String::from("Clamber needs a device that can build OpenCL C 1.2.\n");
    for device in candidates {
        let Some(reason) = device.why_unusable() else {
            return Ok(());
        };
        let (index, name, platform) = (device.index, &device.name, &device.platform);
        advice += &format!("  {index}: {name} ({platform}) cannot: {reason}\n");
    }
    advice += "Choose another device, or install another driver, such as PoCL for the CPU.";
    Err(Error::NoDevice { advice })
}

/// The index of the best usable device that `selector` matches. An empty selector matches all.
pub fn choose(devices: &[DeviceInfo], selector: &str) -> Result<usize> {
    let wanted = selector.trim().to_lowercase();
    // A number is an index, unless it is too large for one and can only be a model, like 4090.
    let index = wanted
        .parse::<usize>()
        .ok()
        .filter(|&number| number < devices.len().max(100));
    let matches = |device: &&DeviceInfo| match (index, wanted.as_str()) {
        (Some(index), _) => device.index == index,
        (None, "gpu") => device.kind == DeviceKind::Gpu,
        (None, "cpu") => device.kind == DeviceKind::Cpu,
        (None, part) => [&device.name, &device.platform]
            .iter()
            .any(|name| name.to_lowercase().contains(part)),
    };
    let matching = Vec::from_iter(devices.iter().filter(matches));
    let Some(best) = matching.iter().max_by_key(|device| capability(device)) else {
        return Err(Error::UnknownDevice {
            selector: selector.to_owned(),
            available: devices
                .iter()
                .map(|device| format!("{}: {}", device.index, device.name))
                .collect(),
        });
    };
    require_usable(&matching)?;
    Ok(best.index)
}

/// Integrated GPUs count their compute units generously, so being discrete comes first.
fn capability(device: &DeviceInfo) -> impl Ord + use<> {
    let kind = match device.kind {
        DeviceKind::Gpu => 2,
        DeviceKind::Cpu => 1,
        _ => 0,
    };
    (
        device.why_unusable().is_none(),
        kind,
        !device.shares_host_memory,
        device.compute_units,
        Reverse(device.index),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_pick_the_best_match() -> Result<()> {
        let template = devices()?.remove(0);
        let machine = [
            ("Xeon 1", DeviceKind::Cpu, true, 128),
            ("Iris", DeviceKind::Gpu, true, 96),
            ("RTX 4090", DeviceKind::Gpu, false, 64),
            ("RTX 4090", DeviceKind::Gpu, false, 64),
        ];
        let mut listed = Vec::new();
        for (index, (name, kind, shares_host_memory, compute_units)) in
            machine.into_iter().enumerate()
        {
            let mut device = template.clone();
            (device.index, device.name, device.kind) = (index, name.into(), kind);
            (device.shares_host_memory, device.compute_units) = (shares_host_memory, compute_units);
            listed.push(device);
        }
        for (selector, index) in [
            ("", 2),
            ("GPU", 2),
            ("cpu", 0),
            ("1", 1),
            ("iris", 1),
            ("4090", 2),
        ] {
            assert_eq!(choose(&listed, selector)?, index, "{selector}");
        }
        for selector in ["4", "radeon"] {
            let message = choose(&listed, selector).unwrap_err().to_string();
            assert!(message.contains("0: Xeon 1; 1: Iris"), "{message}");
        }
        assert!(choose(&listed[..1], "gpu").is_err());

        listed[2].has_compiler = false;
        assert_eq!(choose(&listed, "4090")?, 3);
        listed[3].is_available = false;
        assert_eq!(choose(&listed, "")?, 1);
        listed[1].opencl_c_version = "OpenCL C 1.1 Mesa 22.3.6".into();
        assert_eq!(choose(&listed, "")?, 0);
        let message = choose(&listed, "gpu").unwrap_err().to_string();
        for reason in ["1: Iris", "only OpenCL C 1.1", "no compiler", "unavailable"] {
            assert!(message.contains(reason), "{message}");
        }
        let message = choose(&listed, "2").unwrap_err().to_string();
        assert!(message.contains("no compiler") && !message.contains("Iris"));
        Ok(())
    }
}
