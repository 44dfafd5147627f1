"""From the planes of a 4:2:0 picture to RGB, touching only the pixels that are wanted."""

from functools import cache

import av
import cv2
import numpy as np

# What nearly every camera sends.
FORMATS = ("yuv420p", "yuvj420p")
# The shares of red and blue in luma, by FFmpeg's number for the colour space. All others are taken as BT.601.
_LUMA_SHARES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}
_FULL_RANGE = 2


@cache
def _to_rgb(colour_space: int, full_range: bool) -> np.ndarray:
    red, blue = _LUMA_SHARES.get(colour_space, (0.299, 0.114))
    green = 1 - red - blue
    from_blue, from_red = 2 * (1 - blue), 2 * (1 - red)
    mixing = np.array([[1, 0, from_red], [1, -from_blue * blue / green, -from_red * red / green], [1, from_blue, 0]])
    mixing *= (1, 1, 1) if full_range else (255 / 219, 255 / 224, 255 / 224)
    return np.column_stack([mixing, -mixing @ (0 if full_range else 16, 128, 128)])


def shrunk(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Halving first averages every pixel in, several times faster than OpenCV's area filter."""
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
    return pixels if pixels.shape[1::-1] == size else cv2.resize(pixels, size)


def rgb_of(image: av.VideoFrame, window: tuple[int, int, int, int], size: tuple[int, int]) -> np.ndarray:
    """The part of `image` inside (left, top, right, bottom), as (height, width, 3) of `size`."""
    left, top, right, bottom = window
    channels = []
    for plane, step in zip(image.planes, (1, 2, 2), strict=True):
        pixels = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
        channels.append(shrunk(pixels[top // step : -(-bottom // step), left // step : -(-right // step)], size))
    full_range = image.color_range == _FULL_RANGE or image.format.name == "yuvj420p"
    return cv2.transform(cv2.merge(channels), _to_rgb(image.colorspace, full_range))
