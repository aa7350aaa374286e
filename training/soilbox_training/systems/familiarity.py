"""How far a photo's vector lies from the training photos': a shrunk Mahalanobis distance."""

import numpy as np
import torch
from sklearn.covariance import ledoit_wolf_shrinkage
from torch import nn

from soilbox.model.preparation import Floats

MAX_AXES = 128
MIN_SHRINKAGE = 0.05
ROUNDING = 1e-6
"""Of a column's mean. A smaller spread is float32's own, as in the hue of greyscale photos."""


class Familiarity(nn.Module):
    """n × vector to n × 1 distances, near 1 for a typical training photo.

    The covariance is kept as its leading axes plus one variance for all the others, so that its
    size grows in line with the vector's.
    """

    mean: torch.Tensor
    gain: torch.Tensor
    axes: torch.Tensor
    stretch: torch.Tensor

    def __init__(self, vectors: Floats) -> None:
        super().__init__()
        values = vectors.astype(np.float64)
        mean, spread = values.mean(axis=0), values.std(axis=0)
        # A column that barely moves in training must not turn rounding noise into distance.
        varying = spread[spread > ROUNDING * np.abs(mean)]
        gain = 1 / np.maximum(spread, 0.05 * np.median(varying) if varying.size else 1)
        standard = (values - mean) * gain
        count, width = standard.shape

        shrinkage = max(ledoit_wolf_shrinkage(standard, assume_centered=True), MIN_SHRINKAGE)
        _, singular, axes = np.linalg.svd(standard, full_matrices=False)
        variances, kept = singular**2 / count, min(MAX_AXES, len(singular))
        floor = shrinkage * max(variances.sum() / width, 1e-6)
        others = floor + (1 - shrinkage) * variances[kept:].sum() / max(width - kept, 1)
        leading = floor + (1 - shrinkage) * variances[:kept]

        buffers = {
            "mean": mean,
            "gain": gain / np.sqrt(others * width),
            "axes": axes[:kept].T,
            "stretch": np.sqrt(others / leading) - 1,
        }
        for name, buffer in buffers.items():
            self.register_buffer(name, torch.tensor(buffer, dtype=torch.float32).contiguous())

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        standard = (vectors - self.mean) * self.gain
        whitened = standard + (standard @ self.axes * self.stretch) @ self.axes.T
        return (whitened * whitened).sum(dim=1, keepdim=True).sqrt()
