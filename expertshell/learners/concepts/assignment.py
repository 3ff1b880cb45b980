"""The assignment problem, by shortest augmenting paths (the Hungarian method)."""

import math


def cheapest_assignment(costs: list[list[float]]) -> list[int]:
    """A different column for each row, at the least total cost. There must be enough columns."""
    columns = range(len(costs[0]))
    owner: list[int | None] = [None] * len(columns)
    price = [0.0] * len(columns)
    assigned = [0] * len(costs)
    for start in range(len(costs)):
        distance, via = [math.inf] * len(columns), [start] * len(columns)
        waiting, reached = list(columns), []
        row: int | None = start
        offset = 0.0
        while row is not None:
            own = costs[row]
            for x in waiting:
                if (through := offset + own[x] - price[x]) < distance[x]:
                    distance[x], via[x] = through, row
            column = min((distance[x], owner[x] is not None, x) for x in waiting)[2]
            waiting.remove(column)
            reached.append(column)
            if (row := owner[column]) is not None:
                offset = distance[column] - costs[row][column] + price[column]
        for x in reached:
            price[x] += distance[x] - distance[column]
        while row != start:
            row = owner[column] = via[column]
            assigned[row], column = column, assigned[row]
    return assigned
