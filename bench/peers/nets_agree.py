#!/usr/bin/env python
"""Check that canward's nets compute what PyTorch and ONNX Runtime do. Exits with 1 if they do not.

From the same weights and batches it compares the loss at each of 40 Adam steps, and after each
batch of the published online training. From the same first points it compares each attack's
output; a slope near zero can take either sign, so a few values may differ. ONNX Runtime runs
the exported models.
"""

import base64
import json
import sys

import numpy as np
import onnx
import onnxruntime
import torch
from torch.nn.functional import cross_entropy, one_hot

from net_tables import BATCH, CLASSES, canward, parser, sonata, torch_net, windows


def from_onnx(model):
    """Return a PyTorch function with the model's weights, and its parameters."""
    graph = onnx.load_from_string(model).graph
    values = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    if graph.name == "dnn":
        net, body = torch_net("dnn"), [values["hidden.weight"], values["hidden.bias"]]
    elif graph.name == "cnn":
        padding = next(node for node in graph.node if node.op_type == "Conv").attribute[0].ints[1]
        net, body = torch_net("cnn", padding=padding), [values["convolution.weight"], values["convolution.bias"]]
    else:
        _, steps, inputs = values["sequence_shape"].tolist()
        net = torch_net("lstm", steps * inputs // 67, steps)
        gates_as_onnx = [values["lstm.input_weight"][0], values["lstm.hidden_weight"][0], *values["lstm.bias"][0].chunk(2)]
        body = [torch.cat([gates.chunk(4)[i] for i in (0, 2, 3, 1)]) for gates in gates_as_onnx]
    net.load_state_dict(dict(zip(net.state_dict(), [*body, values["head.weight"], values["head.bias"]], strict=True)))
    return lambda rows: net((rows - values.get("offset", 0)) * values.get("factor", 1)), list(net.parameters())


def loss_and_slope(net, rows, labels, log_odds):
    rows = rows.detach().requires_grad_()
    logits = net(rows)
    if log_odds:
        own = one_hot(labels, CLASSES).bool()
        losses = logits.masked_fill(own, -torch.inf).logsumexp(1) - logits[own]
    else:
        losses = cross_entropy(logits, labels, reduction="none")
    return losses.detach(), torch.autograd.grad(losses.sum(), rows)[0], logits.argmax(1) != labels


def attack(net, clean, labels, first, Method, Epsilon, Steps=10, StepSize=2 / 255, Loss=0, **_):
    def project(rows):
        return rows.clamp(clean - Epsilon, clean + Epsilon).clamp(0, 1)

    def judge(rows):
        return loss_and_slope(net, rows, labels, Loss)

    if Method == "apgd":
        return apgd(judge, project, first, Epsilon)
    if Method == "fgsm":
        first, Steps, StepSize = clean, 1, Epsilon
    for _ in range(Steps):
        first = project(first + StepSize * judge(first)[1].sign())
    return first


def apgd(judge, project, point, epsilon):
    """Return each row's point of highest loss in 100 steps, one that fools the net if any does."""
    loss, slope, fooled = judge(point)
    best, best_loss, best_slope = point, loss, slope
    kept, kept_rank = point, loss.double() + 1e6 * fooled
    size, previous = torch.full((len(point), 1), 2 * epsilon), point
    rises, halved, loss_at_check, last_check = 0, torch.ones_like(fooled), loss, 0
    for step in range(1, 101):
        share = 1 if step == 1 else 0.75
        aim = project(point + size * slope.sign())
        previous, point = point, project(point + share * (aim - point) + (1 - share) * (point - previous))
        before, (loss, slope, fooled) = loss, judge(point)
        rises, better, rank = rises + (loss > before), (loss > best_loss)[:, None], loss.double() + 1e6 * fooled
        best, best_slope, best_loss = point.where(better, best), slope.where(better, best_slope), loss.maximum(best_loss)
        kept, kept_rank = point.where((rank > kept_rank)[:, None], kept), rank.maximum(kept_rank)
        if step in (22, 41, 57, 70, 80, 87, 93, 99):
            halved = (rises <= 0.75 * (step - last_check)) | (~halved & (best_loss <= loss_at_check))
            back = halved[:, None]
            size, point, slope = (size / 2).where(back, size), best.where(back, point), best_slope.where(back, slope)
            rises, loss_at_check, last_check = 0, best_loss, step
    return kept


def training_losses(model, x, y, batches):
    net, parameters = from_onnx(model)
    adam = torch.optim.Adam(parameters, 1e-3)
    for rows, labels in zip(x.split(BATCH)[:batches], y.split(BATCH)):
        adam.zero_grad()
        loss = cross_entropy(net(rows), labels)
        loss.backward()
        adam.step()
        yield loss.item()


def online_losses(model, x, y, batches):
    net, parameters = from_onnx(model)
    adam = torch.optim.Adam(parameters, 1e-3)
    for batch, (rows, labels) in enumerate(zip(x.split(BATCH)[:batches], y.split(BATCH))):
        adam.zero_grad()
        for method in None, "bim", "fgsm":
            moved = attack(net, rows, labels, rows, method, 0.2 * batch / batches) if method else rows
            cross_entropy(net(moved), labels).backward()
            adam.step()
        yield cross_entropy(net(rows), labels).item()


def comparisons(trace, rows, labels):
    """Yield each check's name, its error, and the most that is allowed."""
    start, trained = (base64.b64decode(trace[name]) for name in ("Start", "Trained"))
    x, y = torch.tensor(rows), torch.tensor(labels)
    for name, repeat, model in ("Losses", training_losses, start), ("OnlineLosses", online_losses, trained):
        if ours := trace[name]:
            yield f"{name}: largest relative difference", np.abs(np.array([*repeat(model, x, y, len(ours))]) / ours - 1).max(), 1e-3

    onnx.checker.check_model(trained, full_check=True)
    theirs = onnxruntime.InferenceSession(trained).run(None, {"rows": rows})[0]
    yield "ONNX Runtime: largest difference", np.abs(theirs.ravel() - trace["Probabilities"]).max(), 1e-4

    net, _ = from_onnx(trained)
    for settings in trace["Attacks"]:
        first, ours = (torch.tensor(settings[name], dtype=torch.float32).view(-1, x.shape[1]) for name in ("From", "To"))
        clean, truth = x[: len(ours)], y[: len(ours)]
        theirs = attack(net, clean, truth, first, **settings)
        if settings["Method"] == "apgd":  # rounding decides between its many near ties, so compare what it achieves
            reached = [loss_and_slope(net, points, truth, True)[0].mean() for points in (ours, theirs)]
            yield "apgd: difference in mean loss", abs(reached[0] - reached[1]), 1e-2
        else:
            yield f"{settings['Method']}: share of values that differ", ((ours - theirs).abs() > 1e-5).float().mean(), 5e-3


if __name__ == "__main__":
    torch.set_num_threads(1)
    tables, labels = sonata(parser(__doc__).parse_args().samples, 4096)
    agreed = True
    for trace in canward("trace", tables, labels):
        for check, error, limit in comparisons(trace, *windows(tables[trace["Rows"]], labels, trace["Window"])):
            agreed &= bool(error <= limit)
            print(json.dumps({"net": trace["Name"], "check": check, "error": float(f"{error:.2g}"), "ok": bool(error <= limit)}), flush=True)
    sys.exit(not agreed)
