"""The defaults of `Monitor`, which the command reads without importing NumPy."""

WINDOW = 256
WARMUP = 256
FALSE_ALARM_RATE = 0.01
POLICY = "hold"
POLICIES = ("hold", "learn", "frozen")
LAGS = "auto"
