"""What the names of functions say: their endings, their old spellings, and the ones that jigo does not have."""

import re

from jigo.messages import typecheck as say

DENSITY_ENDINGS = ("_lpdf", "_lpmf")
CDF_ENDINGS = ("_cdf", "_lcdf", "_lccdf")

_RENAMED = {
    "multiply_log": "lmultiply",
    "binomial_coefficient_log": "lchoose",
    "cov_exp_quad": "gp_exp_quad_cov",
    "fabs": "abs",
    "integrate_ode": "integrate_ode_rk45",
}
_OLD_ENDINGS = {"_cdf_log": ("_lcdf",), "_ccdf_log": ("_lccdf",), "_log": DENSITY_ENDINGS}
_UNSUPPORTED = {
    say.COMPLEX_NUMBERS: r"to_complex|get_real|get_imag|conj|polar|proj|arg|norm|(inv_)?fft2?|complex_schur_\w+"
    r"|eigen(values|vectors|decompose)",
    say.DAES: r"dae(_tol)?",
    say.GAUSS_KRONROD: r"integrate_1d_gauss_kronrod(_tol)?",
    say.WIENER: r"wiener_lc?cdf_unnorm",
    say.EMBEDDED_LAPLACE: r"laplace_(marginal|latent)\w*|generate_laplace_options",
}


def modern_names(name: str) -> list[str]:
    """What a function of Stan before 2.33 may be called today."""
    if name in _RENAMED:
        return [_RENAMED[name]]
    old = next((ending for ending in _OLD_ENDINGS if name.endswith(ending)), None)
    return [name.removesuffix(old) + ending for ending in _OLD_ENDINGS[old]] if old else []


def missing_feature(name: str) -> str | None:
    """The part of Stan, left out of jigo, to which a function belongs."""
    return next((feature for feature, pattern in _UNSUPPORTED.items() if re.fullmatch(pattern, name)), None)
