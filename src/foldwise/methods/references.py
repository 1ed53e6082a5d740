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
    """In alphabetical order."""
    works = tomllib.loads(files(__package__).joinpath("references.toml").read_text("utf-8"))
    return [Reference(year=int(label[-4:]), **own) for label, own in works.items() if label in text]
