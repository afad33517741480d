"""Under the peers' Python, `run_peer.py stan|pymc FOLDER` prints each mean, sd and error."""

import json
import logging
import os
import runpy
import subprocess
import sys
from pathlib import Path

import arviz as az
import numpy as np


def stan_draws(folder):
    import cmdstanpy

    make = ["make", "O=3", str(folder / "model")]
    subprocess.run(make, cwd=os.environ["CMDSTAN"], check=True, stdout=subprocess.DEVNULL)
    logging.getLogger("cmdstanpy").disabled = True
    fit = cmdstanpy.CmdStanModel(exe_file=folder / "model").sample(
        data=str(folder / "model.data.json"),
        chains=2,
        parallel_chains=1,
        iter_warmup=500,
        iter_sampling=750,
        seed=1,
        show_progress=False,
    )
    return {k: v.reshape(2, 750, -1) for k, v in fit.stan_variables().items()}


def pymc_draws(folder):
    import pymc as pm

    with runpy.run_path(str(folder / "model_pymc.py"))["model"]:
        trace = pm.sample(750, tune=500, chains=2, cores=1, random_seed=1, progressbar=False)
    return {k: v.values.reshape(2, 750, -1) for k, v in trace.posterior.data_vars.items()}


if __name__ == "__main__":
    draws = {"stan": stan_draws, "pymc": pymc_draws}[sys.argv[1]](Path(sys.argv[2]))
    summary = {
        name: [
            [float(x.mean()), float(x.std()), float(az.mcse(x.astype(float))) if x.std() else 0.0]
            for x in np.moveaxis(values, 2, 0)
        ]
        for name, values in draws.items()
    }
    print("\n" + json.dumps(summary))
