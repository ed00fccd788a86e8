"""Exact online support vector regression.

Problem
    Minimise ½ θᵀKθ − yᵀθ + ε Σ|θᵢ| subject to Σθᵢ = 0 and |θᵢ| ≤ Cᵢ.

Optimality
    With f(x) = Σ θᵢ k(xᵢ, x) + b and the margin hᵢ = f(xᵢ) − yᵢ, each row is in one set:

    Remaining   θᵢ = 0            −ε ≤ hᵢ ≤ ε
    Support     0 < |θᵢ| < Cᵢ     hᵢ = −ε·sign θᵢ
    Error       |θᵢ| = Cᵢ         hᵢ·sign θᵢ ≤ −ε

    So θᵢ and Cᵢ give hᵢ an interval, and a row whose margin is outside it is *invalid*.

Invariants, between any two moves
    Σθᵢ = 0. Every θᵢ is within its bounds, but for one *overdrawn* row whose bound was just
    lowered. RᵀR = K_SS + ρ11ᵀ over the Support rows S, and w₁ = R⁻ᵀ1.

Modules, from the bottom up
    state     the buffers
    margins   the margins of all rows, and the kernel columns that keep them
    watch     the rows near their margin, whose margins follow every move
    support   rows joining and leaving S
    moves     one step along the solution path
    settle    which row to drive next, and when to stop
    updates   learning and forgetting, as changes that are then settled
    batch     a rough start for many rows at once
    solver    the Python object that owns a state

Source
    Ma, Theiler and Perkins, "Accurate On-line Support Vector Regression", Neural Computation 15
    (2003), with a Cholesky factor in place of their explicit inverse.
"""
