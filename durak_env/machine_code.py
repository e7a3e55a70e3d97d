"""How Numba's functions become machine code: a kernel is optimised once, with all that it calls.

Left to itself, Numba optimises every function and makes machine code of it, and does both again in
each caller. Our functions are small and nest deeply, so that would be most of the first use.
"""

from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import codegen, compiler

_ENVIRONMENT = "_ZN08NumbaEnv"  # starts the name of a variable that Numba sets for each function

# Loops over a few cards or seats. Unrolling or vectorising them takes seconds and gains nothing.
_SHORT_LOOPS = (
    "durak_env.",
    "durak_agents.baselines.",
    "durak_agents.search.",
    "durak_agents.networks.cards.items",
)


class Pipeline(compiler.Compiler):
    """Numba's own passes, writing into one of the two libraries below."""

    def define_pipelines(self) -> Any:
        state = self.state
        kind = _Part if state.flags.no_cpython_wrapper else _Whole
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.has_long_loops = not state.func_id.modname.startswith(_SHORT_LOOPS)
        state.library.enable_object_caching()
        return super().define_pipelines()


class _Library(codegen.JITCodeLibrary):
    _final_module: Any
    has_long_loops = True

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _pass_builder(self) -> Any:
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_unrolling = tuning.loop_interleaving = self.has_long_loops
        tuning.loop_vectorization = self.has_long_loops
        tuning.slp_vectorization = False
        return llvm.create_pass_builder(self._codegen._tm, tuning)

    def _optimize_fully(self, module: Any) -> None:
        builder = self._pass_builder()
        builder.getModulePassManager().run(module, builder)


class _Whole(_Library):
    """A function that Python calls, with its own copy of each part."""

    def _optimize_final_module(self) -> None:
        # LLVM may change the arguments of a copy, so it must leave no symbol. The JIT would bind a
        # user's function to an internal one of the same name; a private one has none.
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.private
        self._optimize_fully(self._final_module)


class _Part(_Library):
    """A function that only compiled code calls. It is tidied for them, and has no machine code."""

    _has_switch = False

    def add_ir_module(self, module: Any) -> None:
        ends = (block.terminator for function in module.functions for block in function.blocks)
        self._has_switch = any(isinstance(end, ir.SwitchInstr) for end in ends)
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        super()._optimize_functions(module)
        # Indexing a tuple makes a switch. LLVM turns one into a table only among its last passes,
        # when a caller's loops would already have been built around it.
        if self._has_switch:
            self._optimize_fully(module)
            return
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, self._pass_builder())

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        """Keep the code for callers to link, and hand on only the variables that Numba sets."""
        code = self._final_module
        self._finalize_dynamic_globals()
        self._finalized = True
        self._get_module_for_linking()
        kept = (str(each) for each in code.global_variables if each.name.startswith(_ENVIRONMENT))
        self._final_module = llvm.parse_assembly("\n".join(kept))
        self._final_module.triple, self._final_module.data_layout = code.triple, code.data_layout
        super()._finalize_final_module()
