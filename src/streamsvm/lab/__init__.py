"""What runs in a browser: the Lab, and the reports of a run.

Python computes every number, from the solvers' own traces. The pages only draw.
"""
