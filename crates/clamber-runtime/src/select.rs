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

/// The index of the best device that `selector` matches. An empty selector matches all.
pub(crate) fn choose(devices: &[DeviceInfo], selector: &str) -> Result<usize> {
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
    let best = devices
        .iter()
        .filter(matches)
        .max_by_key(|device| capability(device));
    best.map(|device| device.index)
        .ok_or_else(|| Error::UnknownDevice {
            selector: selector.to_owned(),
            available: devices
                .iter()
                .map(|device| format!("{}: {}", device.index, device.name))
                .collect(),
        })
}

/// Integrated GPUs count their compute units generously, so being discrete comes first.
fn capability(device: &DeviceInfo) -> impl Ord + use<> {
    let kind = match device.kind {
        DeviceKind::Gpu => 2,
        DeviceKind::Cpu => 1,
        _ => 0,
    };
    (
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
        Ok(())
    }
}
