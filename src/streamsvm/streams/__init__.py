"""Where release 0.1.0 had the result types, which `streamsvm` now exports itself."""
