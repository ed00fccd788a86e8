"""The exact models as users meet them: validation, ids, windows and traces around the core."""
