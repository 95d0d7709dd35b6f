from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.tasks import Assignment, NewTask, Task, TaskStep


def add(tx: Batch, caller: Caller, request: NewTask) -> Task:
    raise NotImplementedError


def take(tx: Batch, caller: Caller, request: TaskStep) -> Task:
    raise NotImplementedError


def release(tx: Batch, caller: Caller, request: TaskStep) -> Task:
    raise NotImplementedError


def finish(tx: Batch, caller: Caller, request: TaskStep) -> Task:
    raise NotImplementedError


def fail(tx: Batch, caller: Caller, request: TaskStep) -> Task:
    raise NotImplementedError


def assign(tx: Batch, caller: Caller, request: Assignment) -> Task:
    raise NotImplementedError


def close(tx: Batch, caller: Caller, request: TaskStep) -> Task:
    raise NotImplementedError
