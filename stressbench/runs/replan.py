"""The plan of a finished run, for fitting its models again."""

from stressbench.config.loading import Config
from stressbench.engine.manifest import Manifest
from stressbench.engine.plan import Plan, make_plan
from stressbench.errors import UserError
from stressbench.runs.run import Run


def plan_again(run: Run, config: Config) -> Plan:
    """`config` is the run's saved one. Data or folds that the run's scores do not describe are refused."""
    with config.located():
        plan = make_plan(config.experiment)
    then = run.manifest
    now = Manifest.of(plan, then.started)
    if now.dataset.data_hash != then.dataset.data_hash:
        raise UserError(
            f"the data have changed since the run in {run.folder}, so its models cannot be fitted again. "
            "Restore the data, or run the config again."
        )
    if (now.seed, now.splits, now.models) != (then.seed, then.splits, then.models):
        raise UserError(f"{run.config_path} no longer gives the run's models and folds. Run it again.")
    return plan
