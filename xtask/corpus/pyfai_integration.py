"""Integrates a small diffraction image with each of pyFAI's OpenCL methods."""

import numpy as np
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

from digest import show


def main() -> None:
    detector = Detector(1e-4, 1e-4, max_shape=(48, 64))
    integrator = AzimuthalIntegrator(
        dist=0.1, poni1=2e-3, poni2=3e-3, detector=detector, wavelength=1e-10
    )
    image = np.random.default_rng(1).poisson(100, (48, 64)).astype(np.int32)
    csr = ("bbox", "csr", "opencl")
    results = {
        "csr": integrator.integrate1d(image, 20, method=csr, error_model="poisson"),
        "lut": integrator.integrate1d(image, 20, method=("bbox", "lut", "opencl")),
        "histogram": integrator.integrate1d(
            image, 20, method=("no", "histogram", "opencl")
        ),
        "cake": integrator.integrate2d(image, 10, 8, method=csr),
        "clipped": integrator.sigma_clip(
            image, 20, method=("no", "csr", "opencl"), error_model="azimuthal"
        ),
    }
    for name, result in results.items():
        if result.method.impl_lower != "opencl":
            raise SystemExit(f"pyFAI did not use OpenCL for `{name}`")
        show(name, result.intensity)


if __name__ == "__main__":
    main()
