"""The exact online solver of one quadratic programme (QP), to which each model gives its terms.

Problem
    Minimise ½ θᵀKθ − yᵀθ + ε Σ|θᵢ| subject to lowerᵢ ≤ θᵢ ≤ upperᵢ and Σθᵢ = ν Σ upperᵢ.

    Each box holds zero. For a row of weight w:

                        yᵢ       box                 ε     ν
    regression          target   [−Cw, Cw]           any   0
    quantile τ          target   [(τ − 1)Cw, τCw]    any   0
    two classes         ±1       [0, Cw], [−Cw, 0]   0     0
    one class           0        [0, w]              0     in (0, 1]

Optimality
    With f(x) = Σ θᵢ k(xᵢ, x) + b and the margin hᵢ = f(xᵢ) − yᵢ, raising θᵢ lowers the objective if
    hᵢ < −ε (for θᵢ < 0, if hᵢ < ε), and lowering it does if hᵢ > ε (for θᵢ > 0, if hᵢ > −ε).
    At the optimum no box allows such a change. So θᵢ and its box give hᵢ an interval, and a row
    whose margin is outside it is *invalid*. The rows fall into three sets:

    Remaining   θᵢ = 0
    Support     θᵢ ≠ 0, inside its box     hᵢ = −ε·sign θᵢ
    Error       θᵢ ≠ 0, at an end of it

Invariants, between any two moves
    Every θᵢ is within its box, but for one *overdrawn* row whose box has just shrunk. A drive keeps
    Σθ; aligning takes it to the right-hand side, which moves with the boxes if ν > 0.
    RᵀR = K_SS + ρ11ᵀ over the Support rows S, and w₁ = R⁻ᵀ1.

Modules, from the bottom up
    state     the buffers
    margins   the margins of all rows, and the kernel columns that keep them
    watch     the rows near their margin, whose margins follow every move
    support   rows joining and leaving S
    moves     one step along the solution path
    settle    which row to drive next, and when to stop
    updates   learning and forgetting, as changes that are then settled
    batch     a rough start for many rows at once
    many      when that is quicker than updates; a stream on several cores
    solver    the Python object that owns a state

Source
    Ma, Theiler and Perkins, "Accurate On-line Support Vector Regression", Neural Computation 15
    (2003), with a Cholesky factor in place of their explicit inverse.
"""
