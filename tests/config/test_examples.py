"""Every config file that the manual shows can be applied as it stands."""

import re
from pathlib import Path

import pytest

from replygate.apps.accounts.actors import Actor
from replygate.apps.config.applying import apply_config
from replygate.apps.config.files import read_config

ROOT = Path(__file__).parents[2]
EXAMPLES = [
    pytest.param(example, id=page.name)
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    for example in re.findall(r"```yaml\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_it_applies_the_example(example, organization, tmp_path):
    (path := tmp_path / "example.yaml").write_text(example, "utf-8")
    assert apply_config(Actor(organization, via="cli"), read_config(path))
