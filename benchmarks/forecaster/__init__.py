"""The Forecaster with its defaults beside its peers: seasons, soft sensors and M4's hourly series.

No default may be chosen on the data that is set aside, which each table also reports apart.
"""
