"""What it takes to run an experiment again."""

import yaml

from stressbench.runs.run import Run


def provenance(run: Run) -> dict[str, str]:
    manifest, about = run.manifest, run.manifest.dataset.about
    machine = manifest.machine
    facts = {
        "Started": f"{manifest.started:%Y-%m-%d %H:%M} UTC",
        "Data": "; ".join(filter(None, [about.name, about.citation, about.publisher])),
        "Terms": about.terms,
        "Seed": str(manifest.seed),
        "Versions": ", ".join(f"{name} {version}" for name, version in manifest.versions.items()),
        "Machine": f"{machine['system']}, {machine['processor']}, {machine['cores']} cores",
        "Data hash": manifest.dataset.data_hash,
        "Inputs hash": manifest.inputs_hash,
    }
    return {name: fact for name, fact in facts.items() if fact}


def compact_config(run: Run) -> str:
    """The same config in fewer lines."""
    return yaml.safe_dump(
        run.manifest.config.model_dump(mode="json"),
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=100,
    )
