"""Reports of a run, as pages that work offline."""
