"""Two real series, both in the public domain, as the statsmodels package distributes them."""

from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Series(NamedTuple):
    """A series of shape (rows,), oldest first, with the credit to show beside it."""

    title: str
    credit: str
    values: NDArray[np.float64]


def mauna_loa_co2() -> Series:
    """Weekly atmospheric CO2 at Mauna Loa, Hawaii, from March 1958 to December 2001.

    The 59 weeks without a measurement are left out, which leaves 2,225 values.

    Keeling, C. D. and T. P. Whorf (2004). Atmospheric CO2 concentrations derived from flask air
    samples at sites in the SIO network. In *Trends: A Compendium of Data on Global Change*.
    Carbon Dioxide Information Analysis Center, Oak Ridge National Laboratory.
    """
    return Series(
        "Weekly CO2 (ppm)",
        "CO2: Mauna Loa, 1958-2001; Keeling and Whorf (2004). Public domain.",
        _read_values("co2.csv"),
    )


def sunspots() -> Series:
    """The 309 yearly sunspot numbers of 1700 to 2008, from the National Geophysical Data Center."""
    return Series(
        "Yearly sunspots",
        "Sunspots: 1700-2008; National Geophysical Data Center. Public domain.",
        _read_values("sunspots.csv"),
    )


def _read_values(name: str) -> NDArray[np.float64]:
    with (files("streamsvm.datasets") / name).open(encoding="utf-8") as lines:
        return np.loadtxt(lines, delimiter=",", skiprows=1, usecols=1)
