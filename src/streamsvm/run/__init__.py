"""Run a model over batches of rows. A job is all the state that lasts from one to the next."""
