import json

import pytest

from histobench.commands.audit import audit


@pytest.fixture
def audited(tmp_path, capsys):
    """Run the command on a text: each row's name, verdict and suspects, or else what it prints."""

    def call(text, name="table.csv", as_json=True, **options):
        if text is not None:
            (tmp_path / name).write_text(text, encoding="utf-8")
        audit(tmp_path / name, as_json=as_json, **options)
        output = capsys.readouterr().out
        return [(r["row"], r["verdict"], r["suspects"]) for r in json.loads(output)] if as_json else output

    return call
