"""WarpQuEST for PennyLane: `Device`, which `pennylane.device("warpquest.qubit")` makes too."""

from .._extras import require

require("pennylane", "PennyLane")

from ._device import Device

__all__ = ["Device"]
