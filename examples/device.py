"""Gives the PyOpenCL examples the device that Clamber's commands would use."""

import os
from typing import Any

import pyopencl as cl


def choose_device() -> Any:
    """CLAMBER_DEVICE is an index, `gpu`, `cpu` or part of a name. A GPU comes first."""
    wanted = os.environ.get("CLAMBER_DEVICE", "").lower()
    devices = [it for platform in cl.get_platforms() for it in platform.get_devices()]
    if wanted.isdigit() and int(wanted) < len(devices):
        return devices[int(wanted)]
    devices.sort(key=lambda device: not device.type & cl.device_type.GPU)
    for device in devices:
        kind = "gpu" if device.type & cl.device_type.GPU else "cpu"
        if wanted == kind or wanted in f"{device.name}\n{device.platform.name}".lower():
            return device
    raise SystemExit(f"no OpenCL device matches {wanted!r}")
