"""Features that count pixels by colour or by brightness."""

import numpy as np
from numpy.typing import NDArray

from soilbox.imaging.features.compiled import INTEGER, array, compiled, inlined
from soilbox.imaging.photos import Pixels

Floats = NDArray[np.float64]
BYTES = array("uint8", 1)
LANES = 12
CHUNK_PX = 1024


def rgb_histogram(pixels: Pixels) -> Floats:
    """3 × 256: the share of each channel's pixels at each intensity."""
    counts = _count_bytes(pixels.ravel())
    return counts.reshape(-1, 3, 256).sum(axis=0, dtype=np.uint32) / (pixels.size // 3)


def hsv_histogram(pixels: Pixels) -> Floats:
    """Shares of 8 × 8 × 8 bins of OpenCV's 8-bit hue, saturation and value, in that order."""
    return _count_colours(pixels.ravel()) / (pixels.size // 3)


def particle_shares(grey: NDArray[np.uint8], threshold: int) -> Floats:
    """The shares of pixels brighter than Otsu's threshold, and brighter than `threshold`."""
    return _shares_above(_count_bytes(grey.ravel()), threshold)


@inlined
def _fixed_point_ratio(part: np.float32, whole: np.float32, scale: int) -> np.float32:
    """part · scale / whole, rounded as OpenCV does it, through a 12-bit reciprocal.

    Every step is a whole number below 2²⁴, so float32 holds it exactly.
    """
    reciprocal = np.rint(np.float32(scale * 4096) / max(whole, np.float32(1)))
    return np.floor(part * reciprocal * np.float32(1 / 4096) + np.float32(0.5))


@compiled(BYTES)
def _count_colours(rgb: NDArray[np.uint8]) -> NDArray[np.int64]:
    f32 = np.float32
    counts = np.zeros((2, 512), np.int64)
    bins = np.empty(CHUNK_PX, np.uint32)
    for start in range(0, len(rgb), 3 * CHUNK_PX):
        chunk = rgb[start : start + 3 * CHUNK_PX]
        for x in range(len(chunk) // 3):
            red, green, blue = chunk[3 * x], chunk[3 * x + 1], chunk[3 * x + 2]
            value = f32(max(red, green, blue))
            spread = value - f32(min(red, green, blue))
            r, g, b = f32(red), f32(green), f32(blue)
            turn = b - r + f32(2) * spread if value == g else r - g + f32(4) * spread
            hue = _fixed_point_ratio(g - b if value == r else turn, spread, 30)
            hue += f32(180) if hue < 0 else f32(0)
            saturation = _fixed_point_ratio(spread, value, 255)
            coarse = f32(8) * np.floor(hue * f32(8 / 180)) + np.floor(saturation * f32(1 / 32))
            bins[x] = np.int32(f32(8) * coarse + value * f32(1 / 32))
        for x in range(len(chunk) // 3):
            counts[x & 1, bins[x]] += 1
    return counts[0] + counts[1]


@inlined
def _otsu(counts: NDArray[np.int64]) -> int:
    """The lowest level that best parts the histogram in two; 0 for a flat picture."""
    total = total_sum = dark = dark_sum = best = 0.0
    for level in range(256):
        total += counts[level]
        total_sum += level * counts[level]
    chosen = 0
    for level in range(256):
        dark += counts[level]
        dark_sum += level * counts[level]
        if 0 < dark < total:
            between = (dark * total_sum - total * dark_sum) ** 2 / (dark * (total - dark))
            if between > best:
                best, chosen = between, level
    return chosen


@compiled(array("uint32", 2), INTEGER)
def _shares_above(lanes: NDArray[np.uint32], threshold: int) -> Floats:
    counts = np.zeros(256, np.int64)
    for lane in range(LANES):
        for level in range(256):
            counts[level] += lanes[lane, level]
    above = np.array([sum(counts[_otsu(counts) + 1 :]), sum(counts[threshold + 1 :])])
    return above / sum(counts)


@compiled(BYTES)
def _count_bytes(values: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """A histogram for each position modulo LANES, so that equal neighbours do not queue."""
    counts = np.zeros((LANES, 256), np.uint32)
    whole = len(values) // LANES * LANES
    words = values[:whole].view(np.uint32)  # four bytes a load, the first lowest
    for group in range(len(words) // 3):
        for word in range(3):
            four = words[3 * group + word]
            for byte in range(4):
                counts[4 * word + byte, np.uint8(four >> 8 * byte)] += 1
    for index in range(whole, len(values)):
        counts[index % LANES, values[index]] += 1
    return counts
