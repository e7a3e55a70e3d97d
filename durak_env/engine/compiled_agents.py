"""Calling an agent's compiled function from the engine, by its address.

An address, unlike a function, is a plain integer: one cached kernel then serves every agent.
"""

import functools
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from durak_env.compiler import compiled, kernel, with_machine_code
from durak_env.engine.knowledge import redact
from durak_env.engine.legal import is_legal
from durak_env.engine.many import Array, log_and_play
from durak_env.engine.randomness import derive
from durak_env.engine.seating import CALLER
from durak_env.engine.state import STATE, State, States, is_over, snapshot
from durak_env.errors import AgentError

# The agents' addresses; then by game and seat, who sits there, its seed and its decisions so far.
CompiledLineup = tuple[Array, Array, Array, Array]


@functools.cache  # which also keeps the function, and so its code, alive
def address_of(function: Any) -> int:
    dispatcher = with_machine_code(function)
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


@compiled
def play_while_compiled(
    state: State, skip_forced: bool, log: Array, length: int, lineup: CompiledLineup, i: int
) -> int:
    """Play game i on while an agent with an address is to play, showing it only its seat's view.

    A full log or an illegal action stops the game, and is left to the caller's usual way.
    Returns the log's new length.
    """
    addresses, seated, seeds, decisions = lineup
    while not is_over(state) and length + 1 < len(log):
        seat = state.to_play
        agent = seated[i, seat]
        if agent == CALLER or not len(addresses) or not addresses[agent]:
            break
        view = snapshot(state)
        redact(view, seat)
        view.random = derive(seeds[i, seat], decisions[i, seat])
        action = call(addresses[agent], view)
        if not is_legal(state, action):
            break
        decisions[i, seat] += 1
        length = log_and_play(state, action, skip_forced, log, length)
    return length


@kernel
def play_compiled(
    games: tuple[States, Array, Array, bool], which: Array, lineup: CompiledLineup
) -> None:
    states, logs, lengths, skip_forced = games
    for i in which:
        lengths[i] = play_while_compiled(states[i], skip_forced, logs[i], lengths[i], lineup, i)
