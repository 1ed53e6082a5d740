"""Finding, checking and merging named columns."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.io.cells import refuse_misread_numbers
from foldwise.io.identifiers import UNNAMED, keys

_MAX_LISTED = 12
_INITIALS = ({"f", "m"}, {"l", "r"}, {"n", "y"})


def find_name(name: str, columns: Collection[str]) -> str | None:
    """Return the column called `name`, overlooking letter case and spaces, or None."""
    if name in columns:
        return name
    wanted = loose_name(name)
    found = [column for column in columns if loose_name(column) == wanted]
    if len(set(found)) > 1:
        raise InputError(f'"{name}" could mean {listed(found)}. Spell it exactly.')
    return found[0] if found else None


def require_name(name: str, columns: Collection[str]) -> str:
    """Return the column called `name`, or raise with the nearest names."""
    found = find_name(name, columns)
    if found is not None:
        return found
    by_loose = {loose_name(column): column for column in columns}
    near = [by_loose[match] for match in difflib.get_close_matches(loose_name(name), by_loose)]
    if near:
        hint = f"Did you mean {listed(near, ' or ')}?"
    elif by_loose:
        hint = f"The columns are {listed(list(by_loose.values()))}."
    else:
        hint = "The data have no named columns: give a table, or the values themselves."
    raise InputError(f'There is no column "{name}". {hint}')


def require_names(names: Iterable[str], columns: Collection[str]) -> list[str]:
    """As `require_name` for each, where a pattern such as "trans_*" names all that it fits."""
    found: list[str] = []
    for name in names:
        found += matching_names(name, columns) or [require_name(name, columns)]
    return list(dict.fromkeys(found))


def matching_names(name: str, columns: Collection[str]) -> list[str]:
    if (found := find_name(name, columns)) is not None:
        return [found]
    return [column for column in columns if fnmatchcase(loose_name(column), loose_name(name))]


def listed(names: list[str], joint: str = ", ") -> str:
    shown = joint.join(f'"{name}"' for name in names[:_MAX_LISTED])
    return shown + (f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else "")


def loose_name(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


def with_text_names(frame: pd.DataFrame, what: str) -> pd.DataFrame:
    """Return a view of `frame` whose column names are distinct strings."""
    view = frame.copy(deep=False)
    view.columns = pd.Index([str(name) for name in frame.columns.tolist()])
    if view.columns.has_duplicates:
        name = view.columns[view.columns.duplicated()][0]
        raise InputError(f'There are two columns named "{name}" in {what}. Rename one.')
    return view


def checked(column: pd.Series, *, may_be_numbers: bool = True) -> pd.Series:
    """Spell each label in its commonest way, and refuse numbers that a slip turned into labels."""
    if column.dtype.kind != "O":
        return column
    if may_be_numbers:
        refuse_misread_numbers(column)
    counts = column.value_counts()
    spellings: dict[str, list[str]] = {}
    for label in counts.index[counts > 0]:
        spellings.setdefault(loose_label(label), []).append(label)
    usual: dict[str, str] = {}
    for key, (common, *others) in spellings.items():
        # Letters and genotypes may differ in case alone, and so may the only two labels.
        code = len(key) < 3 and set(spellings) not in _INITIALS
        if others and (len(spellings) == 1 or (code and 3 * counts[others[0]] > counts[common])):
            raise InputError(
                f'Column "{column.name}" has both "{common}" and "{others[0]}", which differ only '
                "in letter case or spaces. Spell them alike, or rename one if they are two labels."
            )
        usual |= dict.fromkeys(others, common)
    return column.astype(object).replace(usual) if usual else column


def loose_label(label: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(label)).split()).casefold().removesuffix(".")


def first_conflict(ours: pd.Series, theirs: pd.Series) -> int | None:
    """Return the first row in which both columns have a value and the values differ."""
    if ours.dtype.kind in "iuf" and theirs.dtype.kind in "iuf":
        left, right = (side.to_numpy(dtype=float, na_value=np.nan) for side in (ours, theirs))
        same = np.isclose(left, right, rtol=1e-7, atol=0)  # single precision is enough
    else:
        same = np.array([a == b for a, b in zip(keys(ours), keys(theirs), strict=True)])
    differs = ~same & ours.notna().to_numpy() & theirs.notna().to_numpy()
    return int(differs.argmax()) if differs.any() else None


def merge(
    ours: pd.DataFrame, theirs: pd.DataFrame, what: str, ignore: Collection[str] = ()
) -> pd.DataFrame:
    """Put two frames with the same rows side by side. A column that both have counts once."""
    if ours.columns.empty or theirs.columns.empty:
        return theirs if ours.columns.empty else ours
    by_loose = {loose_name(name): name for name in ours.columns}
    ignored = {loose_name(name) for name in (*ignore, UNNAMED)}
    shared = [name for name in theirs.columns if loose_name(name) in by_loose]
    merged = pd.concat([ours, theirs.drop(columns=shared)], axis=1)
    for name in shared:
        own = name if name in ours.columns else by_loose[loose_name(name)]
        row = None if loose_name(name) in ignored else first_conflict(ours[own], theirs[name])
        if row is not None:
            raise InputError(
                f'Column "{name}" differs between {what}: for sample {row + 1} it is '
                f"{ours[own].iloc[row]} and {theirs[name].iloc[row]}. Rename or remove one."
            )
        if ours[own].hasnans:
            filled = ours[own].astype(object).where(ours[own].notna(), theirs[name].astype(object))
            merged[own] = filled.infer_objects()
    return merged
