"""Every scenario that the state machines and the soak runs drive, by name."""

from tests.models.sequences import OneClassScenario, ORLSScenario, QuantileScenario, SVRScenario
from tests.models.svc_sequences import SVCScenario

SCENARIOS = {
    "svr": SVRScenario,
    "orls": ORLSScenario,
    "quantile": QuantileScenario,
    "one-class": OneClassScenario,
    "svc": SVCScenario,
}
