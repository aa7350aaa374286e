"""Familiarity in two parts. Among hundreds of columns, an odd texture or colour would drown."""

import torch
from torch import Tensor, nn

from soilbox.model.preparation import Floats
from soilbox_training.systems.familiarity import Familiarity
from soilbox_training.systems.finescale.design import COLOURS, Design
from soilbox_training.systems.finescale.ridge import soft_root

COLOUR_WEIGHT = 0.6
"""So few columns scatter widely by chance, and at full weight they would set the limit alone."""


class Strangeness(nn.Module):
    """The larger of two distances: of the colours with the first view past its stem, and alone."""

    def __init__(self, vectors: Floats, design: Design) -> None:
        super().__init__()
        self.design = design
        self.checks = nn.ModuleList(
            Familiarity(part.numpy()) for part in self._parts(torch.tensor(vectors))
        )

    def forward(self, vectors: Tensor) -> Tensor:
        texture, *colour = (
            check(part) for check, part in zip(self.checks, self._parts(vectors), strict=True)
        )
        return torch.maximum(texture, COLOUR_WEIGHT * colour[0]) if colour else texture

    def _parts(self, vectors: Tensor) -> list[Tensor]:
        design = self.design
        values = soft_root(vectors) if design.roots else vectors
        first = values.reshape(len(values), 2, -1)[:, :, design.views(values.shape[1])[0]]
        texture = first[:, :, design.stem_channels :].flatten(1)
        colours = values[:, :COLOURS]
        return [torch.cat([colours, texture], dim=1), colours] if design.stretches else [texture]
