"""Prints the training errors that tree.rs expects, from scikit-learn's tree."""

from sklearn.tree import DecisionTreeClassifier  # type: ignore[import-untyped]


def draws(count: int) -> list[int]:
    """The same stream as `table` in main.rs."""
    state, out = 1, []
    for _ in range(count):
        state = state * 48271 % 2147483647
        out.append(state % 1000)
    return out


stream = draws(600 * 8)
rows = [stream[at : at + 8] for at in range(0, len(stream), 8)]
x = [
    [r[0] - 500, r[1], r[2] < 300, r[3] < 500, (r[4] - 150) * (r[4] < 400), r[5] % 5]
    for r in rows
]
first = [
    f[0] + 400 * f[2] + 2 * f[4] + r[6] > 700 for f, r in zip(x, rows, strict=True)
]
second = [f[1] * f[3] + 90 * f[5] + r[7] > 900 for f, r in zip(x, rows, strict=True)]
sets = [a + 2 * b for a, b in zip(first, second, strict=True)]

for depth, leaf in [(1, 1), (2, 1), (3, 1), (4, 10), (30, 25), (30, 1)]:
    errors = []
    for y in (first, second, sets):
        # Ties between splits fall at random, so keep only cases where no seed matters.
        found = set()
        for seed in range(20):
            tree = DecisionTreeClassifier(
                max_depth=depth, min_samples_leaf=leaf, random_state=seed
            )
            found.add(int((tree.fit(x, y).predict(x) != y).sum()))
        (error,) = found
        errors.append(error)
    print(f"({depth}, {leaf}, {errors}),")
