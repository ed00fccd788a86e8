"""The parts of `Monitor` that run now and then; `core.monitor` has those that run for each row.

normal   what is normal: scales, whitening, the detector and its first scores
watcher  when the normal is built, rebuilt and replaced
events   alarmed rows, grouped
"""
