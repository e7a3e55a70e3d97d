"""Calling an agent's compiled function from the engine, by its address.

An address, unlike a function, is a plain integer: one cached kernel then serves every agent.
"""

import functools
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from durak_env.compiler import kernel
from durak_env.engine.knowledge import redact
from durak_env.engine.legal import is_legal
from durak_env.engine.many import Array, log_and_play
from durak_env.engine.seating import CALLER
from durak_env.engine.state import STATE, States, copy_state, is_over, snapshot
from durak_env.errors import AgentError


@functools.cache  # which also keeps the function, and so its code, alive
def address_of(function: Any) -> int:
    dispatcher = getattr(getattr(function, "_numba_type_", None), "dispatcher", None)
    if dispatcher is not None:
        result = dispatcher.get_compile_result(types.int64(numba.from_dtype(STATE)))
        if result.signature.return_type == types.int64:
            return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
    raise AgentError("act_compiled must be a Numba function from a position to an int64 action")


@intrinsic
def call(typing: Any, address: Any, state: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention = context.call_conv
        form = convention.get_function_type(types.int64, [state])
        function = builder.inttoptr(args[0], form.as_pointer())
        status, action = convention.call_function(builder, function, types.int64, [state], args[1:])
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return action

    return types.int64(types.int64, state), generate


@kernel
def play_compiled(
    games: tuple[States, Array, Array, bool], which: Array, seated: Array, addresses: Array
) -> None:
    """Play on while an agent with an address is to play, showing it only its seat's view.

    A full log or an illegal action stops that game, and is left to the caller's usual way.
    """
    states, logs, lengths, skip_forced = games
    for i in which:
        state, view = states[i], snapshot(states[i])
        while not is_over(state) and lengths[i] + 1 < logs.shape[1]:
            agent = seated[i, state.to_play]
            if agent == CALLER or not addresses[agent]:
                break
            copy_state(state, view)
            redact(view, view.to_play)
            action = call(addresses[agent], view)
            if not is_legal(state, action):
                break
            lengths[i] = log_and_play(state, action, skip_forced, logs[i], lengths[i])
