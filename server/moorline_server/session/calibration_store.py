"""Keep what calibration learns in the statistics' file, which all windows share. It holds numbers, and no text."""

import logging
from dataclasses import astuple
from functools import partial

from moorline_indexer.errors import MoorlineError
from moorline_server import stats
from moorline_server.completion.scoring.calibration import Calibration, Calibrations, ForecastErrors
from moorline_server.session.background import in_background


def stored_calibrations(model: str) -> Calibrations:
    """Returns at once, and is filled in when the disk answers. Without the file, it lasts until the server ends."""
    known: dict[str, Calibration] = {}
    model = stats.name_of(model)

    def read() -> None:
        known.update({language: Calibration(*row) for language, row in stats.calibrations(model).items()})

    def write(language: str, errors: ForecastErrors) -> None:
        """From the stored numbers, so that another window's evidence and a reset both count."""
        try:
            row = stats.recalibrate(model, language, lambda old: astuple(Calibration(*old).after(errors)))
        except MoorlineError as error:
            logging.getLogger(__name__).warning("%s", error)
        else:
            known[language] = Calibration(*row)

    in_background("read calibration", read)
    return Calibrations(known, lambda *learned: in_background("store calibration", partial(write, *learned)))
