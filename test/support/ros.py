"""A ROS peer that knows only the contract, and scenes with known answers."""

import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest

from tea_perception.detection.model_info import ModelInfo
from tea_perception.settings import Settings
from tea_perception.simulation.row import SimulatedRow
from tea_perception.sources.source import Source

PATIENCE_S = 60
STANDING = {"sim_resolution": "VGA", "sim_speed_m_s": 0.0, "sim_depth_noise": False, "sim_seed": 3}
COMMAND = (sys.executable, "-m", "tea_perception")

needs_full_ros = pytest.mark.skipif(
    not all(map(find_spec, ("launch_ros", "message_filters", "tf2_ros", "vision_msgs"))),
    reason="needs a full ROS 2: the PyPI wheels lack launch, message_filters, tf2 and vision_msgs",
)


def wait_until(condition, meanwhile=lambda: None, period_s=0.03):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (outcome := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        meanwhile()
        time.sleep(period_s)
    return outcome


def stamp_ns(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def positions_m(array):
    return np.reshape([(p.position.x, p.position.y, p.position.z) for p in array.poses], (-1, 3))


def with_poses(arrays):
    return [array for array in list(arrays) if array.poses]


@cache
def scene():
    """The row, frame and truth of a machine that stands still."""
    row = SimulatedRow(Settings(**STANDING))
    return row, *row.capture(0)


def write_ideal_model(path):
    """Whatever it is shown, it gives the true detections of `scene`."""
    onnx = pytest.importorskip("onnx")
    found = scene()[2].detections()
    scores = np.linspace(0.9, 0.6, len(found))
    columns = found.boxes_xyxy, scores, found.cut_uv + 0.5, found.tip_uv + 0.5, 0 * scores + 0.7
    rows = np.column_stack([*columns, np.eye(3)[found.grades]]).astype(np.float32)[None]
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Identity", ["rows"], ["shoots"])],
        "ideal",
        [onnx.helper.make_tensor_value_info("image", onnx.TensorProto.UINT8, [1, "h", "w", 3])],
        [onnx.helper.make_tensor_value_info("shoots", onnx.TensorProto.FLOAT, rows.shape)],
        [onnx.numpy_helper.from_array(rows, "rows")],
    )
    opsets = [onnx.helper.make_opsetid("", 17)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8)
    classes = ["bud", "bud_one_leaf", "bud_two_leaves"]
    info = ModelInfo(network="ideal", input_size=672, stride=8, classes=classes)
    onnx.helper.set_model_props(model, info.to_metadata())
    onnx.save(model, str(path))
    return path


class StillCamera(Source):
    """Shows `scene` again and again, except while it is covered."""

    is_live = True

    def __init__(self, period_s=0.05):
        super().__init__()
        self.period_s, self.covered, self.stamps_ns = period_s, False, []

    def __iter__(self):
        while True:
            time.sleep(self.period_s)
            if not self.covered:
                self.stamps_ns.append(time.time_ns())
                yield replace(scene()[1], stamp_ns=self.stamps_ns[-1])


class Peer:
    """A plain rclpy node in a context of its own."""

    def __init__(self, namespace):
        import rclpy
        from diagnostic_msgs.msg import DiagnosticArray
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.signals import SignalHandlerOptions

        self.namespace, self._closing = namespace, False
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("peer", namespace=namespace, context=self._context)
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self):
        while not self._closing:
            self._executor.spin_once()

    def close(self):
        self._closing = True
        self._executor.create_task(lambda: None)
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def listen(self, message_type, topic):
        received = []
        self.node.create_subscription(message_type, topic, received.append, 100)
        return received

    def publisher(self, message_type, topic, qos=10):
        return self.node.create_publisher(message_type, topic, qos)

    def call(self, service_type, name, **fields):
        client = self.node.create_client(service_type, name)
        assert client.wait_for_service(PATIENCE_S), f"there is no service {name}"
        answer = client.call_async(service_type.Request(**fields))
        wait_until(answer.done)
        return answer.result()

    def change_state(self, node, **transition):
        from lifecycle_msgs.msg import Transition
        from lifecycle_msgs.srv import ChangeState

        wanted = Transition(**transition)
        return self.call(ChangeState, f"{node}/change_state", transition=wanted).success

    def set_parameter(self, node, name, value):
        from rcl_interfaces.srv import SetParameters
        from rclpy.parameter import Parameter

        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]

    def status(self, node, saying="", meanwhile=lambda: None):
        """The level, message and values of the node's next diagnostic that says this."""
        start, name = len(self._diagnostics), f"{self.namespace}/{node}"

        def matching():
            statuses = (each for array in self._diagnostics[start:] for each in array.status)
            return [each for each in statuses if each.name == name and saying in each.message]

        status = wait_until(matching, meanwhile)[0]
        return status.level[0], status.message, {each.key: each.value for each in status.values}


@contextmanager
def process(log, *command, env=None):
    """Ends the process as Ctrl-C does. Its output goes to the file `log`."""
    import psutil

    # A background job ignores SIGINT, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with log.open("w") as output:
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, env=env)
    try:
        yield child
    finally:
        if child.poll() is None:
            family = psutil.Process(child.pid).children(recursive=True)
            child.send_signal(signal.SIGINT)
            try:
                child.wait(PATIENCE_S)
            finally:
                child.kill()
                for member in psutil.wait_procs(family, 5)[1]:
                    member.kill()
        print(log.read_text())


def assignments(settings):
    return [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]


class ForeignCamera:
    """Another driver's three topics, and TF, each sent when a test says so."""

    def __init__(
        self, peer, topics=("rgb/image_rect", "depth/image_rect", "rgb/camera_info"), qos=5
    ):
        from sensor_msgs.msg import CameraInfo, Image
        from tf2_ros import TransformBroadcaster

        kinds = Image, Image, CameraInfo
        self.color, self.depth, self.info = map(peer.publisher, kinds, topics, [qos] * 3)
        self._tf = TransformBroadcaster(peer.node)

    def messages(self, frame, depth_delay_ns=0):
        from tea_perception.report.messages import header
        from tea_perception.ros.camera_outputs import image_message, info_message
        from tea_perception.ros.wire import make

        stamped = header(make, frame.stamp_ns, frame.frame_id)
        later = header(make, frame.stamp_ns + depth_delay_ns, frame.frame_id)
        info = info_message(frame.intrinsics, stamped)
        return image_message(frame.color, stamped), image_message(frame.depth, later), info

    def publish(self, color, depth, info):
        self.info.publish(info)
        self.color.publish(color)
        self.depth.publish(depth)

    def send(self, frame=None, depth_delay_ns=0):
        frame = frame or replace(scene()[1], stamp_ns=time.time_ns())
        self.publish(*self.messages(frame, depth_delay_ns))
        return frame.stamp_ns

    def send_tf(self, at_ns, parent, child, parent_from_child):
        from tea_perception.ros.transforms import stamped_transform

        self._tf.sendTransform(stamped_transform(at_ns, parent, child, parent_from_child))
