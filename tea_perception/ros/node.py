"""What the three nodes share: lifecycle, parameters, diagnostics and the watchdog."""

import traceback
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, closing
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from tea_perception.errors import BadFrame, InputError
from tea_perception.ros.health import Health
from tea_perception.ros.parameters import Parameters, namespace_defaults
from tea_perception.ros.worker import Item, Worker
from tea_perception.settings import Settings
from tea_perception.settings.graph import GraphSettings

_TICK_S = 0.5


class StageNode(LifecycleNode):  # type: ignore[misc]
    """A subclass acquires things in `load` and `start`; each stack releases them in reverse."""

    def __init__(self, name: str, names: Collection[str], given: Mapping[str, Any]) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.is_configured = self.is_active = False
        self._loaded, self._started = ExitStack(), ExitStack()
        self._failure: Exception | None = None
        self._starting_itself = False
        self._workers: list[Worker[Any]] = []
        self._tunable = Parameters(
            self,
            {*names, *GraphSettings.model_fields},
            {**namespace_defaults(self.get_namespace()), **given},
            lambda: self.is_configured,
            self.retune,
        )
        self.health = Health(lambda sentence: self.get_logger().warning(sentence))
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        # A ROS timer stands still under use_sim_time when /clock does.
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_TICK_S, self._tick, clock=self.steady_clock)
        self._change_state = self._service_change_state.callback
        self._service_change_state.callback = self._change_state_if_legal

    @property
    def settings(self) -> Settings:
        return self._tunable.settings

    def load(self, stack: ExitStack) -> None:
        """Open models and cameras, and make publishers."""

    def start(self, stack: ExitStack) -> None:
        """Subscribe, and start threads."""

    def retune(self, settings: Settings) -> None:
        """Take up changed live settings."""

    def why_blind(self) -> str:
        return ""

    def summary(self) -> tuple[bool, str]:
        """Whether all is well with a node that sees, and its state in a few words."""
        return True, "Running"

    def details(self) -> dict[str, object]:
        return {}

    def publisher(self, stack: ExitStack, message_type: Any, topic: str, qos: Any) -> Any:
        publisher = self.create_publisher(message_type, topic, qos)
        stack.callback(self.destroy_publisher, publisher)
        return publisher

    def worker(self, stack: ExitStack, work: Callable[[Item], None]) -> Worker[Item]:
        worker = Worker(self.get_name(), work, self.skip, self.health.count)
        self._workers.append(worker)
        stack.callback(self._workers.remove, worker)
        return stack.enter_context(closing(worker))

    def drain(self) -> None:
        """Waits until the frames under way are done."""
        for worker in self._workers[::-1]:
            worker.drain()

    def skip(self, error: Exception) -> None:
        """Counts and names the fault of one frame; the next frame gets its chance."""
        if isinstance(error, InputError):
            reason = error.reason if isinstance(error, BadFrame) else "bad_input"
            self.health.fault(reason, str(error))
        else:
            self.health.warn("traceback", "".join(traceback.format_exception(error)))
            self.health.fault("internal_error", f"A frame failed with {error!r}; report this.")

    def start_itself(self, trigger: Callable[[], Any]) -> None:
        """Nobody manages a node that starts itself, so its failure must end the process."""
        self._starting_itself = True
        trigger()
        self._starting_itself = False
        if self._failure:
            raise self._failure

    def on_configure(self, state: Any) -> Any:
        self.is_configured = self._acquire(self.load, self._loaded)
        return _outcome(self.is_configured)

    def on_activate(self, state: Any) -> Any:
        self.health.restart_watchdog()
        self.is_active = self._acquire(self.start, self._started)
        return _outcome(self.is_active)

    def on_deactivate(self, state: Any) -> Any:
        self.is_active = False
        self._started.close()
        return _outcome(True)

    def on_cleanup(self, state: Any = None) -> Any:
        try:
            self.on_deactivate(state)
        finally:
            self.is_configured = False
            self._loaded.close()
        return _outcome(True)

    on_shutdown = on_error = on_cleanup

    def _acquire(self, acquire: Callable[[ExitStack], None], stack: ExitStack) -> bool:
        self._failure = None
        try:
            acquire(stack)
        except Exception as error:  # rclpy would swallow it without a word
            self._failure = error
            stack.close()
            if not self._starting_itself:
                explained = isinstance(error, InputError)
                self.get_logger().error(str(error) if explained else traceback.format_exc())
        return self._failure is None

    def _change_state_if_legal(self, request: Any, response: Any) -> Any:
        """Up to Jazzy, rclpy lets an illegal request end the process."""
        legal = {number: label for number, label, *_ in self._state_machine.available_transitions}
        wanted = request.transition.label or request.transition.id
        if wanted in legal or wanted in legal.values():
            return self._change_state(request, response)
        self.get_logger().error(
            f"The transition '{wanted}' is not possible while the node is "
            f"{self._state_machine.current_state[1]}; ask for {' or '.join(legal.values())}."
        )
        response.success = False
        return response

    def _tick(self) -> None:
        level, message = self._verdict()
        if not self._diagnostics.get_subscription_count():
            return
        values = self.health.values() | (self.details() if self.is_active else {})
        status = DiagnosticStatus(
            level=level,
            name=self.get_fully_qualified_name(),
            hardware_id=self.settings.source,
            message=message,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(array)

    def _verdict(self) -> tuple[bytes, str]:
        if not self.is_active:
            if self._failure:
                return DiagnosticStatus.ERROR, str(self._failure)
            return DiagnosticStatus.WARN, f"Not active: {self._state_machine.current_state[1]}"
        fault = self.health.recent_fault
        if self.health.silent_s > self.settings.blind_after_s:
            message = f"Blind: {fault or self.why_blind() or 'No frames arrive.'}"
            if not fault:
                self.health.warn("blind", message)
            return DiagnosticStatus.ERROR, message
        if fault:
            return DiagnosticStatus.WARN, fault
        well, message = self.summary()
        return (DiagnosticStatus.OK if well else DiagnosticStatus.WARN), message


def _outcome(succeeded: bool) -> Any:
    return TransitionCallbackReturn.SUCCESS if succeeded else TransitionCallbackReturn.FAILURE
