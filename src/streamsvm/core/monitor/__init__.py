"""What `Monitor` does for each row.

state      the buffers
expected   a row's features, what each sensor should read, and its residuals
evidence   residuals to ratios against their limits; the whole row's, by ORLS-SVDD; the blame
learning   what a row teaches
verdict    the loop: score, threshold, and what the policy does

`k` is always the record of constants that `streamsvm.monitor.constants` defines. Flags are
passed as `np.True_` and `np.False_`, since each literal would compile its callee once more.
"""
