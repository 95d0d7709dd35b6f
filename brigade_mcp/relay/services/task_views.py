from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire.tasks import Task, TaskRef, Tasks, TasksQuery


def list_tasks(tx: Tx, caller: Caller, request: TasksQuery) -> Tasks:
    raise NotImplementedError


def one_task(tx: Tx, caller: Caller, request: TaskRef) -> Task:
    raise NotImplementedError
