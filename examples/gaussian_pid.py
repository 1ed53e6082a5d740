"""Figure 1 of the conference paper on comparing models by PID, by Daube, Ince and colleagues.

Two predictions each correlate 0.5 with the data. Where they are unrelated, co-information is
negative and commonality is 0, because both subtract synergy from what is shared.

python examples/gaussian_pid.py [FOLDER] [--quick]
"""

import sys
from pathlib import Path

import foldwise as fw


def main(folder: Path, quick: bool = False):
    similarities = [0, 0.9] if quick else [0, 0.25, 0.5, 0.75, 0.9]
    covariances = [[[1, p, 0.5], [p, 1, 0.5], [0.5, 0.5, 1]] for p in similarities]
    table = fw.info.pid_gaussian(covariances).to_pandas()
    table["common variance"] = fw.info.commonality(covariances).sel(part="1&2")
    table = table.set_axis(similarities).rename_axis("similarity")
    print(table.round(4))
    folder.mkdir(parents=True, exist_ok=True)
    fw.info.plot_gaussian(0.5, 0.5).savefig(folder / "gaussian_pid.png", dpi=150)
    return table


if __name__ == "__main__":
    folders = [word for word in sys.argv[1:] if word != "--quick"]
    main(Path(folders[0] if folders else "out/examples"), "--quick" in sys.argv)
