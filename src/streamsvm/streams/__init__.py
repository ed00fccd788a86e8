"""Run the models over raw data, with lags and scaling taken from past rows only."""
