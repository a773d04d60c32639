"""Runs a small convolutional network forwards and backwards on tinygrad's OpenCL device."""

import numpy as np
from tinygrad import Tensor

from digest import show


def main() -> None:
    random = np.random.default_rng(1)

    def tensor(*shape: int) -> Tensor:
        return Tensor(random.standard_normal(shape, np.float32), device="CL")

    pictures, filters, weights = tensor(4, 1, 10, 10), tensor(4, 1, 3, 3), tensor(64, 5)
    scores = pictures.conv2d(filters).relu().max_pool2d().flatten(1) @ weights
    loss = -scores.log_softmax()[:, 0].mean()
    slope = loss.gradient(weights)[0]
    show("scores", scores.numpy())
    show("loss", loss.numpy())
    show("slope", slope.numpy())
    show("sum", tensor(4096).sum().numpy())


if __name__ == "__main__":
    main()
