"""Sentences that several analyses share: rows, folds, confounds and corrections."""

from foldwise.results.words import Settings, counted, joined, number

_FOLDS = {
    "stratified": "{n}-fold cross-validation on shuffled samples, stratified by {strata}",
    "leave_one_out": "leave-one-out cross-validation ({n} folds)",
    "leave_one_group_out": "cross-validation that held out one {unit} at a time ({n} folds)",
    "group_sets": "{n}-fold cross-validation that held out whole {unit}s",
    "contiguous": "{n}-fold cross-validation on contiguous spans of samples",
    "contiguous_by_class": "{n}-fold cross-validation that held out a contiguous span of every "
    "class",
    "train_and_test": "a single split into training and test samples",
}


def software(settings: Settings) -> str:
    seed = settings["random_state"]
    seeded = f" (random seed {seed})" * (seed is not None)
    return f"the analysis was run with foldwise {settings['foldwise']}{seeded}"


def left_out(counts: dict[str, int]) -> str:
    """`counts` has the number of samples under each reason."""
    parts = [f"{counted(count, 'sample')} {reason}" for reason, count in counts.items() if count]
    verb = "was" if sum(counts.values()) == 1 else "were"
    return f"{joined(parts)} {verb} left out" if parts else ""


def folds(settings: Settings, arguments: dict[str, str]) -> str:
    """A phrase. Only the call's `arguments` tell where the user's own folds came from."""
    count, cv = settings["n_folds"], arguments.get("cv", "[")
    if settings["folds"] != "custom":
        text = _FOLDS[settings["folds"]].format(
            n=count,
            unit="group" if settings["n_groups"] else "block",
            strata="class" if settings.get("classes") else "the target's rank",
        )
    elif cv.startswith(("ConfoundIsolating", "'confound-isolating'")):
        text = (
            f"{count} confound-isolating splits, whose test samples were chosen to make target and "
            "confound independent (Chyzhyk et al., 2022)"
        )
    else:
        source = "given by the user" if cv[0] in "[(<" else f"made by {cv}"
        text = f"{counted(count, 'split')} into training and test samples, {source}"
    repeats = settings.get("n_repeats", 1)
    return f"{text}, repeated {repeats} times" if repeats > 1 else text


def confounds(settings: Settings, subject: str) -> list[str]:
    names, categorical = settings["confounds"], settings.get("categorical", [])
    if not names:
        return ["no confounds were controlled"]
    total = settings["n_folds"] * settings.get("n_repeats", 1)
    n_splines, splines = settings["n_spline_folds"], "natural cubic splines"
    if n_splines in (0, total):
        shape = f"as {splines}" if n_splines else "linearly"
    else:
        shape = f"as {splines} in {n_splines} of the {total} folds and linearly in the others"
    if settings["confound_model"] not in ("linear", "spline"):
        shape += " (each fold chose between lines and splines, from its training samples)"
    named = f"{'s' * (len(names) > 1)} {joined(names)}" * (names != ["confound"])
    terms = [f"{joined(categorical)} entered as categories"] * bool(categorical)
    if len(categorical) < len(names):
        terms.append(f"{'other ' * bool(categorical)}numeric confounds entered {shape}")
    return [
        f"in each fold, {subject} regressed on the confound{named} in the training samples, "
        "and the fitted part was subtracted from training and test samples alike "
        "(Snoek et al., 2019)",
        "; ".join(terms) if terms[0].startswith("numeric") else f"of these, {'; '.join(terms)}",
    ]


def correction(settings: Settings, statistic: str) -> str:
    """`statistic` names the value whose clusters or maximum were taken."""
    control = "the family-wise error over the map was controlled"
    if settings["correction"] == "fdr":
        return "the false discovery rate over the map was controlled (Benjamini & Hochberg, 1995)"
    if settings["correction"] == "max":
        return f"{control} by the null distribution of the maximum (Nichols & Holmes, 2002)"
    if settings["correction"] == "tfce":
        step = f"steps of {settings['tfce_step']:g}" if settings["tfce_step"] else "exact integral"
        return (
            f"{control} by the null distribution of the maximum after threshold-free cluster "
            f"enhancement (E = {settings['tfce_extent_power']:g}, "
            f"H = {settings['tfce_height_power']:g}, {step}; Smith & Nichols, 2009)"
        )
    threshold = settings["cluster_threshold"]
    beyond = "the threshold" if threshold is None else number(threshold)
    return (
        f"{control} by the null distribution of the greatest cluster mass (Maris & Oostenveld, "
        f"2007), where adjacent cells formed a cluster if their {statistic} beat {beyond}"
    )
