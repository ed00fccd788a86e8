"""Any mix of operations, on degenerate data, leaves each model exact after every step."""

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests import soak
from tests.models.scenarios import SCENARIOS
from tests.models.sequences import FEATURES, KERNELS, TARGETS, Source, SVRScenario

SETTINGS = settings(
    max_examples=100,
    stateful_step_count=30,
    derandomize=True,
    database=None,
    deadline=None,  # the first example may have to compile
    suppress_health_check=[HealthCheck.too_slow],
)
seeds = st.integers(0, 2**32)


def starts(kind):
    """Return the rule that chooses the data and the first parameters."""
    choices = {name: st.sampled_from(values) for name, values in kind.choices.items()}

    @initialize(
        features=st.sampled_from(FEATURES),
        target_kind=st.sampled_from(TARGETS),
        kernel=st.sampled_from(KERNELS),
        parameters=st.fixed_dictionaries(choices),
        seed=seeds,
    )
    def start(self, features, target_kind, kernel, parameters, seed):
        source = Source(np.random.default_rng(seed), features, target_kind)
        self.scenario = kind(source, parameters | kernel, self.path)

    return start


def applies(name):
    """Return the rule that calls one operation of the scenario."""

    def operation(self, seed):
        getattr(self.scenario, name)(np.random.default_rng(seed))

    operation.__name__ = name
    return rule(seed=seeds)(operation)


class Machine(RuleBasedStateMachine):
    def __init__(self, path):
        super().__init__()
        self.path = path

    learn = applies("learn")
    stream = applies("stream")
    fit = applies("fit")
    forget = applies("forget")
    partial_fit = applies("partial_fit")
    forget_many = applies("forget_many")
    retune = applies("retune")
    save_and_load = applies("save_and_load")

    @invariant()
    def is_exact(self):
        self.scenario.check()


@pytest.mark.parametrize("kind", SCENARIOS.values(), ids=SCENARIOS)
def test_every_step_of_any_sequence_is_exact(kind, tmp_path):
    own = {"update": applies("update")} if hasattr(kind, "update") else {}
    machine = type(kind.__name__, (Machine,), {"start": starts(kind), **own})
    run_state_machine_as_test(lambda: machine(tmp_path / "model"), settings=SETTINGS)


@pytest.mark.parametrize("arguments", [["sequences", "50", "--first", "7"], ["steps", "1000"]])
def test_a_short_soak_passes(arguments, capsys):
    assert soak.main(arguments) == 0
    assert "0 failed" in capsys.readouterr().out


def test_the_soak_names_the_seed_of_a_wrong_result(monkeypatch, capsys):
    monkeypatch.setattr(SVRScenario.estimator, "intercept_", np.array([123.0]))
    assert soak.main(["sequences", "1", "--first", "2", "--model", "svr"]) == 1
    assert "seed 2 " in capsys.readouterr().out
