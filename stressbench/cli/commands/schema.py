import json


def command() -> None:
    """Print the JSON Schema of a config, for editors."""
    from stressbench.config.schema import schema

    print(json.dumps(schema(), indent=2))
