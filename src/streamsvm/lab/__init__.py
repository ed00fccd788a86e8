"""The Lab. Python computes every number, from the solvers' own traces; the page only draws.

server       the routes; `saved_work` keeps the user's histories
recording    the page, live or exported; `formulas` are typeset into it
player       from a request to a frame
scenes       what the Lab opens on: `examples`, or `own_rows` with their `origin`
svr_view     the frame of an SVR update
svdd_view    the frame of an ORLS-SVDD arrival, with `spheres` and `svdd_checks`
drawing      numbers cut down for a picture
"""
