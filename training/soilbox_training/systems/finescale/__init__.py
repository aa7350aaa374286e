"""`finescale`: each channel's mean and spread in a pretrained network, and a ridge head.

Nothing but the head learns from soil. Photos keep their physical scale and meet only the early
stages, which see fine detail. Where the scale is unknown, detail has no size to compare, so the
whole photo goes through every stage of a light network instead.

For fractions, each tile's colours are balanced, so that the light's strength cannot move an answer.
It is then seen twice: in grey, and with its colours stretched, because clean grains differ in
colour where silt and clay coat everything alike. The head keeps the view that predicts better.
"""

from soilbox_training.systems.finescale.system import Finescale

__all__ = ["Finescale"]
