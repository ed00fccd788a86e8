"""ORLS-SVDD: online robust least-squares support vector data description.

Problem
    Row i has a weight −uᵢ in (0, 1] and the regularisation Cᵢ = C·(−uᵢ). With k the diagonal of K
    and e a vector of ones, the centre Σαᵢφ(xᵢ) of the least-squares sphere is given by

    H = K + diag(1/(2Cᵢ))         α = ½ H⁻¹(k + ηe), with η such that eᵀα = 1
    d²(x) = k(x,x) − 2 Σαᵢ k(x,xᵢ) + αᵀKα         R² = the mean of d² over the stored rows

    An arriving row gets its weight by half-quadratic iteration, u ← −exp(−ν (d² − R²)²), and the
    weight is frozen from then on. So H only ever gains or loses a row and a column.

Invariants, between any two updates
    P + qqᵀ − ggᵀ = H⁻¹, where q and g are the last addition and removal, which wait for the next
    pass over P. v = H⁻¹e and w = H⁻¹k, so α = ½(w + ηv) with η = (2 − Σw)/Σv.

Modules, from the bottom up
    state     the buffers
    inverse   the pass over P, bordering, and removal
    weights   the frozen-weight iteration, and the automatic ν
    updates   scoring, learning and forgetting; checking and rebuilding P
    solver    the Python object that owns a state
    summary   α, radius, leave-one-out scores and the threshold, in NumPy
"""
