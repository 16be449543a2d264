"""These tests need the extra `encoders`, and are left out without it."""

from importlib.util import find_spec

from histobench.inputs.encoder import EXTRA

collect_ignore_glob = [] if all(map(find_spec, EXTRA)) else ["*.py"]
