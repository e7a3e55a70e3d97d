"""SOAP (Vyas et al., arXiv 2409.11321): Adam, in the eigenvectors of each matrix's gradients.

Torch has none. On small matrices it costs little, and learns much more from each decision.

Departures: the bases start as the identity, not as the first gradient's eigenvectors, and are not
sorted by their eigenvalues; instead they are turned at every step of a warm-up. And Adam's ratio is
clipped to 1: a turn can bring momentum into a direction that has had almost no gradient, and the
step there would be thousands of times the rate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_LONGEST_SIDE = 512  # A longer side of a matrix is left as it is, as is a vector.


class Soap(torch.optim.Optimizer):
    """The SOAP optimiser. A parameter's last two axes are its matrix, so it may be a stack.

    `betas` are Adam's. The rate rises over `period` steps, in which the bases are turned at each,
    and later once in so many.
    """

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float,
        weight_decay: float = 0.0,
        betas: tuple[float, float] = (0.9, 0.99),
        period: int = 20,
    ) -> None:
        super().__init__(
            parameters, {"lr": lr, "weight_decay": weight_decay, "betas": betas, "period": period}
        )
        for weights in (weights for group in self.param_groups for weights in group["params"]):
            state = self.state[weights]
            state["step"] = torch.zeros(())
            state["exp_avg"], state["exp_avg_sq"] = (
                torch.zeros_like(weights),
                torch.zeros_like(weights),
            )
            sides = zip(("rows", "columns"), weights.shape[-2:], strict=False)
            for side, size in sides if weights.ndim > 1 else ():
                if 1 < size <= _LONGEST_SIDE:
                    basis = torch.eye(size).to(weights).repeat(*weights.shape[:-2], 1, 1)
                    state[side], state[f"{side}_moment"] = basis, torch.zeros_like(basis)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group, weights in ((g, weights) for g in self.param_groups for weights in g["params"]):
            if (gradient := weights.grad) is None:
                continue
            state = self.state[weights]
            (beta1, beta2), period = group["betas"], group["period"]
            step = int(state["step"].add_(1))
            for side, oriented in (
                ("rows", gradient),
                ("columns", gradient.transpose(-1, -min(2, gradient.ndim))),
            ):
                if side in state:
                    moment = state[f"{side}_moment"].lerp_(oriented @ oriented.mT, 1 - beta2)
                    if step < period or step % period == 0:  # one round of power iteration
                        state[side] = torch.linalg.qr(moment @ state[side]).Q.contiguous()

            state["exp_avg"].lerp_(gradient, 1 - beta1)
            state["exp_avg_sq"].lerp_(_turned(gradient, state).square(), 1 - beta2)
            spread = (state["exp_avg_sq"] / (1 - beta2**step)).sqrt_().add_(1e-8)
            ratio = (_turned(state["exp_avg"], state) / spread).clamp_(-1, 1)
            change = _turned(ratio, state, back=True)
            rate = group["lr"] * min(1, step / period)
            weights.mul_(1 - rate * group["weight_decay"])
            weights.sub_(change, alpha=rate / (1 - beta1**step))


def _turned(matrix: Tensor, state: dict[str, Tensor], back: bool = False) -> Tensor:
    if "rows" in state:
        matrix = (state["rows"] if back else state["rows"].mT) @ matrix
    if "columns" in state:
        matrix = matrix @ (state["columns"].mT if back else state["columns"])
    return matrix
