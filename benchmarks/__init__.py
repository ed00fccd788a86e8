"""Time streamsvm beside its peers, in the same run and on one thread.

Run ``python -m benchmarks --help`` from the root of the repository. To add a benchmark,
add a module to `benchmarks.suites`.
"""
