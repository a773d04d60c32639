"""Runs OpenCV's filters, transforms and reductions on a small picture, through OpenCL."""

import cv2
import numpy as np

from digest import show


def main() -> None:
    if not cv2.ocl.useOpenCL():
        raise SystemExit("OpenCV found no OpenCL device")
    pixels = np.random.default_rng(1).integers(0, 256, (60, 84, 3), np.uint8)
    colour = cv2.UMat(pixels)
    gray = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    floats = cv2.UMat(pixels[:, :, 0].astype(np.float32))
    turn = cv2.getRotationMatrix2D((40, 30), 20, 1)
    blurred = cv2.GaussianBlur(gray, (5, 5), 1.2)
    pictures = {
        "gray": gray,
        "blur": blurred,
        "median": cv2.medianBlur(gray, 3),
        "sobel": cv2.Sobel(gray, cv2.CV_32F, 1, 0),
        "erode": cv2.erode(gray, np.ones((3, 3), np.uint8)),
        "resize": cv2.resize(colour, (50, 37)),
        "warp": cv2.warpAffine(gray, turn, (84, 60)),
        "threshold": cv2.threshold(gray, 120, 255, cv2.THRESH_BINARY)[1],
        "equalize": cv2.equalizeHist(gray),
        "integral": cv2.integral(gray),
        "pyramid": cv2.pyrDown(gray),
        "canny": cv2.Canny(blurred, 20, 60),
        "transpose": cv2.transpose(floats),
        "product": cv2.gemm(floats, floats, 1, None, 0, flags=cv2.GEMM_2_T),
    }
    for name, picture in pictures.items():
        show(name, picture.get())
    show("sum", cv2.sumElems(gray))
    show("extremes", cv2.minMaxLoc(floats)[:2])


if __name__ == "__main__":
    main()
