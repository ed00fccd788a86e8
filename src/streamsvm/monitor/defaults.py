"""The defaults of `Monitor`, which the command reads without importing NumPy."""

WINDOW = 128
WARMUP = 256
FALSE_ALARM_RATE = 0.001
POLICY = "hold"
POLICIES = ("hold", "learn", "frozen")
LAGS = "auto"
