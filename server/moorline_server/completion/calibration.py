"""The old place of `scoring.calibration`."""

from moorline_server.completion.scoring.calibration import Calibrations

__all__ = ["Calibrations"]
