"""Tables in and results out. Nothing here knows a model."""
