import json
import re


def test_every_reference_in_the_schema_resolves(cli):
    text = cli("schema").out
    references = set(re.findall(r'"\$ref": "([^"]*)"', text))
    assert references
    assert references <= {f"#/$defs/{name}" for name in json.loads(text)["$defs"]}
