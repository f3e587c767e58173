def bowl(v):
    return (v["x"] - 1) ** 2 + 3 * (v["y"] - v["x"]) ** 2 + abs(v["y"]) ** 0.5


def two(v):
    return [bowl(v), (v["x"] + 1) ** 2]


def left(v):
    return v["x"] - 0.5


def low(v):
    return v["y"] - 0.25
