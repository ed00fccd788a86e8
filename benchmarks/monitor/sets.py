"""The optional public data, in its own units."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.data import Array

SKAB_FAULT_FREE, TEP_TRAINING, TEP_FAULT_FREE = "anomaly-free", "d00_train", "d00_te"
QUICK_ROWS = 700

Flags = NDArray[np.bool_]
Times = NDArray[np.datetime64]


class Run(NamedTuple):
    """Rows, which of them are known to be faulty, and their times if they have any."""

    X: Array
    faulty: Flags
    at: Times | None = None


class Sets(NamedTuple):
    """A folder of data, if there is one. When `quick`, only the first rows of a run are read."""

    folder: Path | None
    quick: bool = False

    def runs(self, group: str, labelled: bool = True, names: str = "*") -> dict[str, Run]:
        """Return a subfolder's files by name. If `labelled`, the last column marks the faults."""
        runs = {}
        for path in self._files(f"{group}/{names}.csv"):
            frame = pd.read_csv(path, nrows=QUICK_ROWS if self.quick else None)
            at = pd.to_datetime(frame.pop("time")).to_numpy() if "time" in frame else None
            faulty = frame.pop(frame.columns[-1]) > 0 if labelled else np.zeros(len(frame), bool)
            runs[path.stem] = Run(frame.to_numpy(float), np.asarray(faulty), at)
        return runs

    def engines(self) -> dict[str, Array]:
        """Return each engine's cycles, up to its failure."""
        return self.grouped("field/engines.csv", "unit")

    def grouped(self, file: str, by: str) -> dict[str, Array]:
        """Return a file's rows for each value of one column."""
        return {
            str(name): rows.drop(columns=by).to_numpy(float)
            for path in self._files(file)
            for name, rows in pd.read_csv(path).groupby(by)
        }

    def _files(self, pattern: str) -> list[Path]:
        return sorted(self.folder.glob(pattern)) if self.folder else []
