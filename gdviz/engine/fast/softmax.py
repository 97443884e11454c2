"""The gradient of `Softmax`, one row at a time. Each class's weights are a linear model of their own."""

from gdviz.engine.compiling import Array, exp, rule
from gdviz.engine.fast.gradients import add_row, linear_prediction
from gdviz.engine.fast.work import Loss, Work


@rule
def softmax_gradient(g: Array, w: Array, row: Array, work: Work, loss: Loss, room: Array) -> None:
    """`room` has a row for each class's score, and two more."""
    classes, lanes, each = len(room) - 2, w.shape[1], len(row)
    z, top, total = work.z, room[classes], room[classes + 1]

    for k in range(classes):
        linear_prediction(w[k * each : (k + 1) * each], row, work)
        for lane in range(lanes):
            room[k, lane] = z[lane]
            top[lane] = max(top[lane], z[lane]) if k else z[lane]
    for k in range(classes):
        for lane in range(lanes):
            room[k, lane] = exp(room[k, lane] - top[lane])
            total[lane] = total[lane] + room[k, lane] if k else room[k, lane]
    for k in range(classes):
        for lane in range(lanes):
            z[lane] = room[k, lane] / total[lane] - (row[each - 1] == k)
        add_row(g[k * each : (k + 1) * each], row, work)
