"""The works that a methods paragraph may cite."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Reference:
    authors: str
    year: int
    title: str
    source: str
    doi: str = ""

    @property
    def link(self) -> str:
        return self.doi and f"https://doi.org/{self.doi}"

    @property
    def text(self) -> str:
        return f"{self.authors} ({self.year}). {self.title}. {self.source}."


def cited_in(text: str) -> list[Reference]:
    """In alphabetical order. A work is cited as "(Haufe et al., 2014)" or "Haufe et al. (2014)"."""
    works = tomllib.loads(files(__package__).joinpath("references.toml").read_text("utf-8"))
    return [
        Reference(year=int(label[-4:]), **own)
        for label, own in works.items()
        if label in text or f"{label[:-6]} ({label[-4:]})" in text
    ]
