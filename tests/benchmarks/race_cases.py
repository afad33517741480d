"""More cases for the race, on simulated data: kinds of model that the shared cases lack.

The peers' programs are written as an expert would write them, non-centred where that helps.
"""

import csv
import json
from dataclasses import dataclass, field
from textwrap import dedent

import numpy as np
from scipy.special import expit


@dataclass
class Case:
    columns: dict
    model: str
    stan: str
    pymc: str  # the body of a `with pm.Model()` block
    score: list
    levels: dict = field(default_factory=dict)

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        with open(folder / "data.csv", "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(self.columns)
            writer.writerows(
                zip(*(np.round(c, 5).tolist() for c in self.columns.values()), strict=True)
            )
        body = "".join(f"        {line}\n" for line in dedent(self.pymc).strip().splitlines())
        program = f"import pymc as pm\n\ndef build(df):\n    with pm.Model() as model:\n{body}"
        reference = {"score": self.score, "levels": self.levels, "params": {}}
        (folder / "model.model").write_text(dedent(self.model), encoding="utf-8")
        (folder / "model.stan").write_text(dedent(self.stan), encoding="utf-8")
        (folder / "model_pymc.py").write_text(program + "    return model\n", encoding="utf-8")
        (folder / "reference.json").write_text(json.dumps(reference), encoding="utf-8")


def curve(rng):
    dose = np.tile(np.geomspace(0.1, 100, 20), 4)
    return Case(
        {"dose": dose, "y": 5 + 40 / (1 + (6 / dose) ** 1.3) + rng.normal(0, 3, len(dose))},
        """
        y ~ Normal(base + rise / (1 + (half / dose)^hill), sigma)
        base ~ Normal(0, 20)
        rise ~ Normal(0, 50)
        half ~ LogNormal(1, 2)
        hill ~ LogNormal(0, 0.5)
        sigma ~ Exponential(0.2)
        """,
        """
        data { int N; vector[N] dose, y; }
        parameters { real base, rise; real<lower=0> half, hill, sigma; }
        model {
          base ~ normal(0, 20); rise ~ normal(0, 50); half ~ lognormal(1, 2);
          hill ~ lognormal(0, 0.5); sigma ~ exponential(0.2);
          y ~ normal(base + rise * inv_logit(hill * (log(dose) - log(half))), sigma);
        }
        """,
        """
        base, rise = pm.Normal("base", 0, 20), pm.Normal("rise", 0, 50)
        half, hill = pm.LogNormal("half", 1, 2), pm.LogNormal("hill", 0, 0.5)
        mu = base + rise / (1 + (half / df.dose.values) ** hill)
        pm.Normal("y", mu, pm.Exponential("sigma", 0.2), observed=df.y.values)
        """,
        ["base", "rise", "half", "hill", "sigma"],
    )


def regression(rng, rows, width, correlation):
    shared = rng.normal(size=(rows, 1))
    x = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=(rows, width))
    numbers = range(1, width + 1)
    names = [f"x{k}" for k in numbers]
    return Case(
        {"y": 1 + x @ rng.normal(0, 0.5, width) + rng.normal(size=rows)}
        | dict(zip(names, x.T, strict=True)),
        f"y ~ Normal(a + {' + '.join(f'b{k} * x{k}' for k in numbers)}, sigma)\n"
        f"c(a, {', '.join(f'b{k}' for k in numbers)}) ~ Normal(0, 2)\nsigma ~ Exponential(1)\n",
        f"""
        data {{ int N; vector[N] y, {", ".join(names)}; }}
        transformed data {{ matrix[N, {width}] X = [{", ".join(f"{n}'" for n in names)}]'; }}
        parameters {{ real a; vector[{width}] b; real<lower=0> sigma; }}
        model {{
          a ~ normal(0, 2); b ~ normal(0, 2); sigma ~ exponential(1);
          y ~ normal_id_glm(X, a, b, sigma);
        }}
        generated quantities {{ {" ".join(f"real b{k} = b[{k}];" for k in numbers[::10])} }}
        """,
        f"""
        a, b = pm.Normal("a", 0, 2), pm.Normal("b", 0, 2, shape={width})
        for k in range(0, {width}, 10):
            pm.Deterministic(f"b{{k + 1}}", b[k])
        mu = a + pm.math.dot(df.drop(columns="y").values, b)
        pm.Normal("y", mu, pm.Exponential("sigma", 1), observed=df.y.values)
        """,
        ["a", "sigma", *(f"b{k}" for k in numbers[::10])],
    )


def overdispersed(rng):
    x, w = rng.normal(size=600), rng.uniform(0, 10, 600)
    return Case(
        {"x": x, "w": w, "y": rng.poisson(rng.gamma(2, np.exp(1 + 0.5 * x + 0.1 * w) / 2))},
        """
        y ~ NegBinomial(mu, phi)
        log(mu) = a + bx * x + bw * w
        c(a, bx, bw) ~ Normal(0, 2)
        phi ~ Gamma(2, 0.5)
        """,
        """
        data { int N; vector[N] x, w; array[N] int y; }
        parameters { real a, bx, bw; real<lower=0> phi; }
        model {
          [a, bx, bw] ~ normal(0, 2); phi ~ gamma(2, 0.5);
          y ~ neg_binomial_2_log(a + bx * x + bw * w, phi);
        }
        """,
        """
        a, bx, bw = (pm.Normal(name, 0, 2) for name in ("a", "bx", "bw"))
        mu = pm.math.exp(a + bx * df.x.values + bw * df.w.values)
        pm.NegativeBinomial("y", mu=mu, alpha=pm.Gamma("phi", 2, 0.5), observed=df.y.values)
        """,
        ["a", "bx", "bw", "phi"],
    )


def growth(rng):
    subject = np.repeat(np.arange(40), 6)
    age = 8 + np.tile(np.arange(6), 40) + rng.uniform(0, 1, 240)
    mean = rng.normal(100, 8, 40)[subject] + rng.normal(5, 1, 40)[subject] * age
    return Case(
        {"subject": subject + 1, "age": age, "y": mean + rng.normal(0, 2, 240)},
        """
        y ~ Normal(a[subject] + b[subject] * age, sigma)
        a[subject] ~ Normal(a_bar, sd_a)
        b[subject] ~ Normal(b_bar, sd_b)
        a_bar ~ Normal(100, 50)
        b_bar ~ Normal(0, 10)
        c(sd_a, sd_b, sigma) ~ HalfNormal(10)
        """,
        """
        data { int N, n_subject; vector[N] age, y; array[N] int subject_id; }
        parameters { real a_bar, b_bar; real<lower=0> sd_a, sd_b, sigma; vector[n_subject] a, b; }
        model {
          a_bar ~ normal(100, 50); b_bar ~ normal(0, 10); [sd_a, sd_b, sigma] ~ normal(0, 10);
          a ~ normal(a_bar, sd_a); b ~ normal(b_bar, sd_b);
          y ~ normal(a[subject_id] + b[subject_id] .* age, sigma);
        }
        """,
        """
        sd_a, sd_b, sigma = (pm.HalfNormal(name, 10) for name in ("sd_a", "sd_b", "sigma"))
        a = pm.Normal("a", pm.Normal("a_bar", 100, 50), sd_a, shape=40)
        b = pm.Normal("b", pm.Normal("b_bar", 0, 10), sd_b, shape=40)
        who = df.subject.values - 1
        pm.Normal("y", a[who] + b[who] * df.age.values, sigma, observed=df.y.values)
        """,
        ["a_bar", "b_bar", "sd_a", "sd_b", "sigma", "a", "b"],
        {"a": "subject", "b": "subject"},
    )


def row_effects(rng):
    x = rng.normal(size=300)
    return Case(
        {"x": x, "y": rng.poisson(np.exp(1.5 + 0.4 * x + rng.normal(0, 0.6, 300)))},
        """
        y ~ Poisson(exp(a + b * x + e[row]))
        e[row] ~ Normal(0, tau)
        c(a, b) ~ Normal(0, 2)
        tau ~ HalfNormal(1)
        """,
        """
        data { int N; vector[N] x; array[N] int y; }
        parameters { real a, b; real<lower=0> tau; vector[N] z; }
        transformed parameters { vector[N] e = tau * z; }
        model {
          [a, b] ~ normal(0, 2); tau ~ normal(0, 1); z ~ std_normal();
          y ~ poisson_log(a + b * x + e);
        }
        """,
        """
        a, b = pm.Normal("a", 0, 2), pm.Normal("b", 0, 2)
        e = pm.Deterministic("e", pm.HalfNormal("tau", 1) * pm.Normal("z", shape=len(df)))
        pm.Poisson("y", pm.math.exp(a + b * df.x.values + e), observed=df.y.values)
        """,
        ["a", "b", "tau", "e"],
    )


def large_multilevel(rng, rows=100_000, groups=1000):
    group, x = rng.permutation(rows) % groups, rng.normal(size=rows)
    chance = expit(rng.normal(-0.5, 0.8, groups)[group] + 0.5 * x)
    return Case(
        {"g": group + 1, "x": x, "y": rng.binomial(1, chance)},
        """
        y ~ Bernoulli(p)
        logit(p) = a[g] + b * x
        a[g] ~ Normal(a_bar, tau)
        c(a_bar, b) ~ Normal(0, 2)
        tau ~ HalfNormal(1)
        """,
        """
        data { int N, n_g; vector[N] x; array[N] int y, g_id; }
        transformed data { matrix[N, 1] X = to_matrix(x); }
        parameters { real a_bar, b; real<lower=0> tau; vector[n_g] a; }
        model {
          [a_bar, b] ~ normal(0, 2); tau ~ normal(0, 1); a ~ normal(a_bar, tau);
          y ~ bernoulli_logit_glm(X, a[g_id], [b]');
        }
        """,
        f"""
        a = pm.Normal("a", pm.Normal("a_bar", 0, 2), pm.HalfNormal("tau", 1), shape={groups})
        odds = a[df.g.values - 1] + pm.Normal("b", 0, 2) * df.x.values
        pm.Bernoulli("y", logit_p=odds, observed=df.y.values)
        """,
        ["a_bar", "b", "tau", "a"],
        {"a": "g"},
    )


KINDS = {
    "curve": curve,
    "collinear": lambda rng: regression(rng, 300, 30, 0.95),
    "overdispersed": overdispersed,
    "growth": growth,
    "row_effects": row_effects,
}
LARGE = {
    "predictors_200": lambda rng: regression(rng, 2000, 200, 0.3),
    "rows_100000": large_multilevel,
}


def write_cases(makers, folder):
    for name, make in makers.items():
        make(np.random.default_rng(2027)).write(folder / name)
