"""The compiled mathematics. It trusts its input: validation belongs to the layers above."""
