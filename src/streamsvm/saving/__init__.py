"""One serialiser, the model file, and migrations from earlier formats."""
