"""Models that between them use the notation that the reference cases leave out."""

import numpy as np

from core.data.table import Table
from core.distributions import FAMILIES


def tour_table():
    rng = np.random.default_rng(7)
    site = np.repeat(["north", "so'uth", 'x"""\n#', "west"], 10)
    x = rng.normal(size=40)
    return Table.of(
        {
            "site": site.tolist(),
            "arm": np.tile([1, 2], 20),
            "soil": np.repeat([0.2, 0.9, 0.4, 1.5], 10),
            "kcal.per g": x,
            "dose": np.tile([0, 1, 2, 4], 10),
            "y": 1 + x + rng.normal(size=40),
            "t": rng.weibull(1.5, 40) * 2 + 0.01,
            "died": rng.random(40) < 0.7,
            "k": rng.poisson(2, 40) * (rng.random(40) < 0.7),
            "m": 1 + rng.poisson(2, 40),
            "share": rng.beta(2, 3, 40),
            "grade": rng.choice(["low", "mid", "top"], 40).tolist(),
        }
    )


_PRIORS = [
    f"p{name} ~ {name}({', '.join(str(argument.default) for argument in family.arguments)})"
    + (" T[-3, 6]" if "Cauchy" in name or "Student" in name or name == "InvGamma" else "")
    for name, family in FAMILIES.items()
    if family.proper and not family.discrete
]
TOURS = {
    "priors": "\n".join(_PRIORS)
    + """
peaked ~ Density(exp(-5 * abs(peaked - 0.5)), 0, 1)
drawn ~ Sketch(1, 3, [1, 2, 5, 1])
either ~ Mixture(0.3, Exponential(2), HalfNormal(2))
blend ~ Mixture(0.4, Normal(0.5, 1), Density(1 - blend^2, -1, 1))
edge = pNormal / 2 + 1 / 2
above ~ Normal(0, 1) T[edge, ]
folded ~ StudentT(5, 0, 1 + pBeta) T[0, 5]
boxed ~ Flat() T[pBeta, 2]
(u, v) ~ MVNormal([0, 1], [1, 2], 0.5)
big = (u > 0 and not v < 1) / 2 + ifelse(u > 1, -u^2, 2^-1)
""",
    "levels": """
keep row > 2
y ~ Normal(mu, σ) if site != "west"
y ~ StudentT(4, mu + lambda, σ) if site == "west"
mu = a[site] + g[site, arm] + `in` * `kcal.per g` + ifelse(dose > 0, b * log(dose), 0) + slow
slow = r * lag(y, 1, by=site)
level = g0 + g1 * soil
a[site] ~ Normal(level, tau)
g[site, arm] = 0.3 * z[site, arm]
z[site, arm] ~ Normal(0, 1)
c(g0, g1, `in`, b, r, lambda) ~ Normal(0, 1)
tau ~ Gamma(4, 8)
σ ~ Normal(1, 1)
gap = a["north"] - a["west"] + g["north", 2]
""",
    "outcomes": """
t ~ Weibull(shape, scale) censored if died == 0
log(scale) = s0 + s1 * dose
shape ~ Gamma(2, 1)
k ~ ZeroInflated(zero, NegBinomial(rate, 3))
m ~ Poisson(rate) T[1, ] censored if m >= 4
dose ~ Geometric(chance)
logit(share) ~ Normal(s2, 1)
died ~ Bernoulli(p)
cloglog(p) = s3 + e[row]
e[row] ~ Normal(0, 0.2)
levels grade = ["low", "mid", "top"]
grade ~ OrderedLogistic(s2, cut)
cut ~ Ordered(Normal(0, 1.5))
c(s0, s1, s2, s3) ~ Normal(0, 1)
c(zero, chance) ~ Beta(2, 2)
rate ~ LogNormal(0, 1)
span = cut[2] - cut[1]
""",
    "correlated": """
y ~ Normal(a[arm] + b[arm] * `kcal.per g` + d[arm] * soil, 0.3)
(a, b, d)[arm] ~ MVNormal([0, 0, 0], [sa, 2, 2], Rho)
sa ~ Gamma(8, 4)
Rho ~ LKJ(3)
levels grade = ["low", "mid", "top"]
grade ~ OrderedLogistic(w * dose, cut)
cut ~ Ordered(Uniform(-3, 3))
w ~ Normal(0, 1)
t ~ HalfStudentT(4, width) censored if died == 0
width ~ HalfFlat() T[0.1, ]
r = Rho[1, 3]
""",
}
