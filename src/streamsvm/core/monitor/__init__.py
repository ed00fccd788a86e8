"""What `Monitor` does for each row, around an ORLS-SVDD.

state    the buffers, and the record that is kept of a row
sensors  a raw row's record and its place in the model; checks on single sensors
verdict  score, p-value, cause, and what the policy then learns
"""
