import itertools
import os
from contextlib import ExitStack
from unittest import mock

import pytest
from support.ros import Peer, write_ideal_model

from tea_perception.ros.environment import private_environment, transport_environment
from tea_perception.ros.stopping import Stop

# Humble always checks field types. Message modules read this when they are imported.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
_NUMBERS = itertools.count()


@pytest.fixture(autouse=True)
def private_ros(tmp_path):
    with mock.patch.dict(os.environ, private_environment(), ROS_HOME=str(tmp_path / "ros")):
        os.environ.update(transport_environment(os.environ))
        yield


@pytest.fixture(scope="session")
def ideal_model(tmp_path_factory):
    return str(write_ideal_model(tmp_path_factory.mktemp("model") / "ideal.onnx"))


@pytest.fixture
def peer(private_ros):
    pytest.importorskip("rclpy")
    peer = Peer(f"/test_{os.getpid()}_{next(_NUMBERS)}")
    yield peer
    peer.close()


@pytest.fixture
def start(peer, ideal_model):
    """Starts nodes in this process, in the peer's namespace."""
    from tea_perception.ros.graph import Graph, namespace_arguments

    def start(camera=None, nodes=(None,), arguments=(), **settings):
        remap = ["test", *namespace_arguments(peer.namespace), *arguments]
        graph = stack.enter_context(Graph(Stop(), remap))
        given = {"model": ideal_model, "threads": 1, "source": "sim", **settings}
        for alone in nodes:
            graph.add_stages(given, alone, camera and (lambda _: camera))
        graph.start()
        return graph

    with ExitStack() as stack:
        yield start
